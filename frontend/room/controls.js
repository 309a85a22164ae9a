/** One control for each kind of question. Each shows the draft and writes to it. */
/** @import { Viewer } from "../viewer/viewer.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Question, Slot } from "./types.js" */
import { button, make, setText } from "../viewer/dom.js";
import { cleanText } from "./draft.js";

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => void} update show the draft's value
 * @property {string} [field]
 * @property {boolean} [required]
 * @property {Record<string, string>} [choices] the values, by the number key that gives each
 */

export const MAX_TEXT = 4000;

/**
 * @param {HTMLElement} element
 * @param {Slot | undefined} slot
 */
export function tinted(element, slot) {
  if (slot) element.style.setProperty("--slot", slot.colour);
  return element;
}

/**
 * @param {Draft} draft
 * @param {string} field
 * @param {Question} question
 * @param {Slot[]} slots
 * @returns {Control}
 */
export function choiceControl(draft, field, question, slots) {
  const letters = question.kind === "contour" ? slots : [];
  const options = [
    ...letters.map(({ letter }) => ({ value: letter, label: letter })),
    ...question.options,
  ];
  const inputs = options.map(({ value }) => make("input", { type: "radio", name: field, value }));
  // On a scale the key is the value, or a scale from 0 would be answered one too low.
  const keys = options.map(({ value }, n) => (question.kind === "scale" ? value : String(n + 1)));
  const labels = options.map(({ label }, n) => {
    inputs[n].addEventListener("click", () => {
      const undo = !question.required && draft.values[field] === inputs[n].value;
      draft.set(field, undo ? null : inputs[n].value);
    });
    const key = make(
      "kbd",
      { "aria-hidden": "true" },
      keys[n].length > 1 || question.kind === "scale" ? "" : keys[n],
    );
    return tinted(make("label", {}, inputs[n], make("span", {}, label, key)), letters[n]);
  });
  const legend = make("legend", {}, question.text, question.required ? "" : " (optional)");
  return {
    element: make("fieldset", { class: "choice" }, legend, make("div", {}, ...labels)),
    update: () => inputs.forEach((input) => (input.checked = input.value === draft.values[field])),
    field,
    required: question.required,
    choices: Object.fromEntries(options.map(({ value }, n) => [keys[n], value])),
  };
}

/**
 * @param {Draft} draft
 * @param {string} field
 * @param {Question} question
 * @returns {Control}
 */
export function textControl(draft, field, question) {
  const area = make("textarea", { name: field, rows: "2", maxlength: String(MAX_TEXT) });
  area.addEventListener("input", () => draft.set(field, cleanText(area.value), { typing: true }));
  return {
    element: make("label", { class: "text" }, question.text, area),
    update() {
      if (area.value !== (draft.values[field] ?? "")) area.value = draft.values[field] ?? "";
    },
    field,
    required: question.required,
  };
}

/**
 * A tick box that opens the field for the reason. Unticking it clears the reason.
 * @param {Draft} draft
 * @param {Question} question
 * @returns {Control & { box: HTMLInputElement }}
 */
export function unreadableControl(draft, question) {
  const reason = textControl(draft, question.key, question);
  const box = make("input", { type: "checkbox" });
  const update = () => {
    reason.update();
    box.checked ||= question.key in draft.values;
    reason.element.hidden = !box.checked;
  };
  box.addEventListener("change", () => {
    if (!box.checked) draft.set(question.key, null);
    update();
    if (box.checked) reason.element.querySelector("textarea")?.focus();
  });
  const label = make("label", { class: "tick" }, box, "This case cannot be read");
  return { element: make("div", {}, label, reason.element), update, field: question.key, box };
}

/**
 * @param {Draft} draft
 * @param {string} field
 * @param {Viewer} viewer
 * @returns {Control & { toggle: () => void }}
 */
export function flagControl(draft, field, viewer) {
  /** @returns {number[]} */
  const flagged = () => draft.values[field] ?? [];
  const slice = () => viewer.position?.[2] ?? 0;
  const toggle = () => {
    const others = flagged().filter((each) => each !== slice());
    const slices = others.length < flagged().length ? others : [...others, slice()];
    slices.sort((a, b) => a - b);
    draft.set(field, slices);
  };
  const flag = button("", toggle, { class: "small" });
  const count = make("span", { class: "muted" });
  return {
    element: make("p", { class: "flags" }, flag, count),
    update() {
      setText(flag, flagged().includes(slice()) ? "Unflag this slice" : "Flag this slice");
      setText(count, `${flagged().length} slice${flagged().length === 1 ? "" : "s"} flagged`);
    },
    toggle,
  };
}
