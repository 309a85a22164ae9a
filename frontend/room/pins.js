/** Comments pinned to points, and the dialog in which one is written. */
/** @import { Viewer } from "../viewer/viewer.js" */
/** @import { Control } from "./controls.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Pin, Question, Slot } from "./types.js" */
import { button, Inputs, make } from "../viewer/dom.js";
import { MAX_TEXT } from "./controls.js";
import { cleanText } from "./draft.js";

const MAX_PINS = 200;

/**
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
function select(options, chosen) {
  const element = make("select", {}, ...options.map(([value, label]) => new Option(label, value)));
  element.value = chosen;
  return element;
}

/**
 * Edits a pin where it stands in the draft, so that a half-written one survives a reload.
 * @param {Pin} pin
 * @param {{ question: Question, slots: Slot[], replace: (pin: Pin) => void }} context
 */
function editPin(pin, { question, slots, replace }) {
  const reason = select(
    question.options.map(({ value, label }) => [value, label]),
    pin.reason,
  );
  /** @type {[string, string][]} */
  const letters = slots.map(({ letter }) => [letter, `Contour ${letter}`]);
  const contour = select([["", "All contours"], ...letters], pin.contour ?? "");
  const text = make("input", { maxlength: String(MAX_TEXT), value: pin.text });
  const form = make(
    "form",
    { method: "dialog", class: "stack" },
    make("h2", {}, `Pin on slice ${pin.point[2] + 1}`),
    make("label", {}, "Reason", reason),
    make("label", {}, "Concerns", contour),
    make("label", {}, "Note (optional)", text),
    make("button", { class: "primary" }, "Done"),
  );
  form.addEventListener("input", () => {
    const written = { reason: reason.value, contour: contour.value || null };
    replace({ ...pin, ...written, text: cleanText(text.value) });
  });
  const dialog = make("dialog", { "aria-label": "Pin" }, form);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Draft} draft
 * @param {Question} question
 * @param {Slot[]} slots
 * @param {Viewer} viewer
 * @returns {Control & { add: () => void }}
 */
export function pinsControl(draft, question, slots, viewer) {
  /** @returns {Pin[]} */
  const pins = () => draft.values[question.key] ?? [];
  /** One pin to a voxel, which is how a pin is known again. @param {Pin} pin */
  const indexOf = (pin) => pins().findIndex(({ point }) => point.join() === pin.point.join());
  /** @param {Pin} pin */
  const replace = (pin) => {
    const all = indexOf(pin) < 0 ? [...pins(), pin] : pins().with(indexOf(pin), pin);
    draft.set(question.key, all, { typing: true });
  };
  /** @param {Pin} pin */
  const edit = (pin) => editPin(pin, { question, slots, replace });
  const add = async () => {
    const point = pins().length < MAX_PINS && (await viewer.pickPoint());
    if (!point) return;
    const fresh = { point, reason: question.options.at(-1)?.value ?? "", contour: null, text: "" };
    const pin = pins()[indexOf(fresh)] ?? fresh;
    replace(pin);
    edit(pin);
  };
  /** @type {(pin: Pin, n: number) => HTMLElement} */
  const row = (pin, n) => {
    const reason = question.options.find(({ value }) => value === pin.reason)?.label;
    const title = `${n + 1}. ${reason}${pin.contour ? ` (${pin.contour})` : ""} ${pin.text}`;
    const remove = () => draft.set(question.key, pins().toSpliced(n, 1));
    return make(
      "li",
      {},
      button(title, () => viewer.goTo(pin.point), { class: "link" }),
      button("Edit", () => edit(pin), { class: "small", "aria-label": `Edit pin ${n + 1}` }),
      button("Remove", remove, { class: "small", "aria-label": `Remove pin ${n + 1}` }),
    );
  };
  const list = make("ul", { class: "pins" });
  const shown = new Inputs();
  return {
    element: make("div", {}, button("Pin a comment to a point", add, { class: "small" }), list),
    update() {
      if (shown.changed(draft.values[question.key])) list.replaceChildren(...pins().map(row));
    },
    add,
  };
}
