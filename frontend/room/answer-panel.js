/** The questions of one reading, and answering them by keyboard. */
/** @import { Viewer } from "../viewer/viewer.js" */
/** @import { Control } from "./controls.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Pin, Question, Reading, Slot } from "./types.js" */
import { make } from "../viewer/dom.js";
import { choiceControl, flagControl, textControl, tinted, unreadableControl } from "./controls.js";
import { pinsControl } from "./pins.js";

/** The remarks that come after the questions, and that a panel can make at any step. */
const REMARKS = ["pins", "comment", "unreadable"];

/** @param {Question[]} questions */
function definitions(questions) {
  /** @type {(term: string, meaning: string) => HTMLElement[]} */
  const entry = (term, meaning) => (meaning ? [make("p", {}, make("b", {}, term), meaning)] : []);
  const entries = questions.flatMap(({ text, help, options }) => [
    ...entry(`${text} `, help),
    ...options.flatMap((option) => entry(`${option.label}: `, option.help)),
  ]);
  return make("div", { class: "definitions" }, ...entries);
}

export class AnswerPanel {
  /** @type {Control[]} */
  #controls = [];
  /** The question that the number keys answer. @type {Control | undefined} */
  #active;
  /** @type {Record<string, () => void>} */
  flaggers = {};
  addPin = () => {};
  /** @type {HTMLInputElement | undefined} */
  unreadableBox;

  /**
   * @param {Reading} reading
   * @param {Draft} draft
   * @param {Viewer} viewer
   */
  constructor({ questions, slots }, draft, viewer) {
    this.draft = draft;
    this.viewer = viewer;
    this.slots = slots;
    const asked = questions.filter(({ key }) => !REMARKS.includes(key));
    /** @type {(list: Question[], scope: string, slot?: Slot) => HTMLElement[]} */
    const build = (list, scope, slot) =>
      list.filter((each) => each.scope === scope).map((each) => this.#add(each, slot));
    const perContour = asked.some(({ scope }) => scope === "contour") ? slots : [];
    this.questions = make(
      "div",
      { class: "stack" },
      ...build(asked, "case"),
      ...perContour.map((slot) => {
        const legend = make("legend", {}, `Contour ${slot.letter}`);
        const parts = build(asked, "contour", slot);
        return tinted(make("fieldset", { class: "contour" }, legend, ...parts), slot);
      }),
      definitions(asked),
    );
    const remarks = questions.filter(({ key }) => REMARKS.includes(key));
    this.element = make("div", { class: "stack" }, this.questions, ...build(remarks, "case"));
    draft.addEventListener("change", () => this.#showDraft());
    this.#activate(this.#choices.find(({ field = "" }) => !(field in draft.values)));
    this.#showDraft();
  }

  /** @type {(question: Question, slot?: Slot) => HTMLElement} */
  #add(question, slot) {
    const control = this.#controlFor(question, slot);
    this.#controls.push(control);
    if (control.choices) control.element.addEventListener("click", () => this.#moveOn(control));
    return control.element;
  }

  /** @type {(question: Question, slot?: Slot) => Control} */
  #controlFor(question, slot) {
    const { draft, viewer, slots } = this;
    const field = slot ? `${question.key}.${slot.letter}` : question.key;
    if (question.kind === "slices") {
      const control = flagControl(draft, field, viewer);
      this.flaggers[slot?.letter ?? ""] = control.toggle;
      return control;
    }
    if (question.kind === "pins") {
      const control = pinsControl(draft, question, slots, viewer);
      this.addPin = control.add;
      return control;
    }
    if (question.key === "unreadable") {
      const control = unreadableControl(draft, question);
      this.unreadableBox = control.box;
      return control;
    }
    if (question.kind === "text") return textControl(draft, field, question);
    return choiceControl(draft, field, question, slots);
  }

  get #choices() {
    return this.#controls.filter(({ choices }) => choices);
  }

  /** The crosshair moved, so "this slice" did. */
  update() {
    for (const control of this.#controls) control.update();
  }

  #showDraft() {
    const { values } = this.draft;
    this.update();
    for (const { element, field = "" } of this.#controls) {
      if (field in values) element.classList.remove("missing");
    }
    /** @type {Pin[]} */
    const pins = values.pins ?? [];
    this.viewer.setMarks({
      flags: Object.fromEntries(
        this.slots.map((s) => [s.letter, values[`flags.${s.letter}`] ?? []]),
      ),
      pins: pins.map(({ point }, n) => ({ point, label: String(n + 1) })),
    });
  }

  /** @param {Control | undefined} control */
  #activate(control) {
    this.#active?.element.classList.remove("active");
    this.#active = control;
    control?.element.classList.add("active");
  }

  /** @param {Control} answered */
  #moveOn(answered) {
    this.#activate(this.#choices[this.#choices.indexOf(answered) + 1]);
  }

  /** @param {number} step to the next question, or with -1 to the one before */
  moveHighlight(step) {
    const all = this.#choices;
    const from = this.#active ? all.indexOf(this.#active) : Math.min(0, -step);
    this.#activate(all.at((from + step) % all.length));
    this.#active?.element.scrollIntoView({ block: "nearest" });
  }

  /** Answer the highlighted question. @param {string} key */
  choose(key) {
    this.#answer(this.#active, this.#active?.choices?.[key]);
  }

  /** The question whose choices are the contours, if one is asked. */
  get preference() {
    return this.#choices.find(({ field }) => field === "preferred" || field === "machine");
  }

  /** @param {string} letter */
  prefer(letter) {
    const control = this.preference;
    this.#answer(
      control,
      Object.values(control?.choices ?? {}).includes(letter) ? letter : undefined,
    );
  }

  /** @type {(control?: Control, value?: string) => void} */
  #answer(control, value) {
    if (!control?.field || value === undefined || this.questions.hidden) return;
    this.draft.set(control.field, value);
    this.#moveOn(control);
    this.#active?.element.scrollIntoView({ block: "nearest" });
  }

  /** Marks what must still be answered, and says whether that is nothing. */
  checkComplete() {
    const needed = this.#controls.filter(({ field, required }) =>
      this.unreadableBox?.checked ? field === "unreadable" : required,
    );
    const missing = needed.filter(({ field = "" }) => !this.draft.values[field]?.trim());
    for (const control of this.#controls) {
      control.element.classList.toggle("missing", missing.includes(control));
    }
    if (missing[0]?.choices) this.#activate(missing[0]);
    else missing[0]?.element.querySelector("textarea")?.focus();
    missing[0]?.element.scrollIntoView({ block: "nearest" });
    return missing.length === 0;
  }
}
