/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(text, action, attributes = {}) {
  const element = make("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * Leaves the page alone, and so costs no layout, when the text is the same.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * A context that stays on the processor, where it is fast with or without a GPU.
 * @param {HTMLCanvasElement} canvas
 * @param {boolean} alpha whether what lies beneath shows through
 */
export function contextOf(canvas, alpha = false) {
  const context = canvas.getContext("2d", { alpha, willReadFrequently: true });
  if (!context) throw new Error("This browser cannot draw on a canvas");
  return context;
}

let scratch = new Uint8ClampedArray();

/**
 * Pixels to fill and put on a canvas at once: every caller gets the same memory, not cleared.
 * @param {{ width: number, height: number }} size
 */
export function scratchImage({ width, height }) {
  const length = 4 * width * height;
  if (scratch.length < length) scratch = new Uint8ClampedArray(length);
  const image = new ImageData(scratch.subarray(0, length), width);
  return { image, pixels: new Uint32Array(scratch.buffer, 0, width * height) };
}

/** Tells whether what a picture was made from has changed since it was last asked. */
export class Inputs {
  /** @type {unknown[]} */
  #last = [];

  /** @param {unknown[]} values compared by identity */
  changed(...values) {
    const last = this.#last;
    this.#last = values;
    return values.length !== last.length || values.some((value, n) => value !== last[n]);
  }
}
