/** @import { Hand } from "./hand.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Tool } from "./tools.js" */
import { button, Inputs, make, setText } from "../viewer/dom.js";
import { SETTINGS } from "./settings.js";

/** @typedef {{ element: HTMLElement, draw: () => void }} Part */

/** @type {(text: string, key: string, action: () => void) => HTMLButtonElement} */
function keyedButton(text, key, action) {
  const element = button(text, action, { "aria-keyshortcuts": key.replace("Ctrl", "Control") });
  element.append(make("kbd", { "aria-hidden": "true" }, key));
  return element;
}

/** @type {(hand: Hand, name: keyof Settings) => Part} */
function choiceField(hand, name) {
  const { label, choices = {} } = SETTINGS[name];
  const values = Object.keys(choices);
  const buttons = values.map((value) => button(choices[value], () => hand.set(name, value)));
  const group = make("div", { class: "editor-choices" }, ...buttons);
  return {
    element: make("div", { role: "group", "aria-label": label }, make("span", {}, label), group),
    draw: () =>
      buttons.forEach((b, n) => (b.ariaPressed = String(hand.settings[name] === values[n]))),
  };
}

/** @type {(hand: Hand, name: keyof Settings) => Part} */
function numberField(hand, name) {
  const { label, unit = "", limits, slider } = SETTINGS[name];
  const [min, max, step] = limits?.map(String) ?? ["", "", "any"];
  const inputs = (slider ? ["range", "number"] : ["number"]).map((type) =>
    make("input", { type, min, max, step, "aria-label": unit ? `${label} in ${unit}` : label }),
  );
  /** @param {HTMLInputElement} [typedIn] is left as it is, so that "1" can become "1.5" */
  const draw = (typedIn) => {
    for (const input of inputs) if (input !== typedIn) input.value = String(hand.settings[name]);
  };
  /** @type {HTMLInputElement | undefined} */
  let typing;
  for (const input of inputs) {
    input.addEventListener("input", () => {
      typing = input;
      if (Number.isFinite(input.valueAsNumber)) hand.set(name, input.valueAsNumber);
    });
    for (const type of ["change", "blur"])
      input.addEventListener(type, () => draw((typing = undefined)));
    // Keys go to the tools only while no field has the focus.
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.ctrlKey || event.metaKey) return;
      event.stopPropagation();
      input.blur();
    });
    if (input.type === "range") input.addEventListener("pointerup", () => input.blur());
  }
  const field = make("div", { class: "editor-number" }, ...inputs, unit);
  return { element: make("div", {}, make("span", {}, label), field), draw: () => draw(typing) };
}

/** @type {(hand: Hand, tool: Tool) => Part[]} */
function partsOf(hand, tool) {
  const fields = tool.settings.map((name) => {
    const { choices, applies } = SETTINGS[name];
    const { element, draw } = (choices ? choiceField : numberField)(hand, name);
    element.className = "editor-field";
    const drawIfApplies = () => {
      element.hidden = applies?.(hand.settings) === false;
      draw();
    };
    return { element, draw: drawIfApplies };
  });
  const buttons = Object.keys(tool.actions ?? {}).map((text, n) =>
    n ? button(text, () => hand.act(n)) : keyedButton(text, "Enter", () => hand.act(n)),
  );
  const actions = {
    element: make("div", { class: "editor-actions" }, ...buttons),
    draw: () => buttons.forEach((each) => (each.disabled = hand.bench.busy)),
  };
  return buttons.length ? [...fields, actions] : fields;
}

/** Every tool at once, and beneath them the settings of the one in hand. */
export class Panel {
  /** @type {Part[]} */
  #parts = [];
  #builtFor = new Inputs();
  #options = make("div", { class: "editor-options" });
  #hint = make("p", { class: "hint" });
  #status = make("p", { class: "editor-status", role: "status" });
  #hand;
  #tools;
  #undo;
  #redo;

  /** @param {Hand} hand */
  constructor(hand) {
    this.#hand = hand;
    this.#tools = hand.tools.map((tool) =>
      keyedButton(tool.name, tool.key, () => hand.choose(hand.tool === tool ? null : tool)),
    );
    this.#undo = keyedButton("Undo", "Ctrl+Z", () => hand.undo());
    this.#redo = keyedButton("Redo", "Ctrl+Y", () => hand.bench.travel("redo"));
    this.element = make(
      "fieldset",
      { "aria-label": "Editing tools" },
      make("div", { class: "editor-actions" }, this.#undo, this.#redo),
      make("div", { class: "editor-tools" }, ...this.#tools),
      this.#options,
      this.#status,
      this.#hint,
    );
    // A clicked button must not take the focus, or Space and Enter would press it again.
    this.element.addEventListener("mousedown", (event) => {
      if (!(event.target instanceof Element) || !event.target.closest("button")) return;
      event.preventDefault();
      if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    });
  }

  draw() {
    const hand = this.#hand;
    const { tool, bench } = hand;
    if (this.#builtFor.changed(tool)) {
      this.#parts = tool ? partsOf(hand, tool) : [];
      this.#options.replaceChildren(...this.#parts.map((part) => part.element));
      this.#tools.forEach((each, n) => (each.ariaPressed = String(hand.tools[n] === tool)));
      setText(this.#hint, tool?.hint ?? "Choose a tool to correct the contour.");
    }
    for (const part of this.#parts) part.draw();
    this.element.disabled = bench.locked;
    this.#undo.disabled = bench.busy || !(bench.history.canUndo || hand.lasso);
    this.#redo.disabled = bench.busy || !bench.history.canRedo;
    setText(this.#status, bench.busy ? "Working… Escape stops waiting." : bench.notice);
  }
}
