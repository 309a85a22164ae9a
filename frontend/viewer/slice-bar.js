/** @import { Scene } from "./scene.js" */
import { contextOf, Inputs, make } from "./dom.js";
import { GestureReader, Steps } from "./gestures.js";
import { differencesBySlice } from "./mask.js";

const LANE = 7;
const EDGE = 4;

/** The axial slices from head to feet, with a lane for each contour, its flags and the pins. */
export class SliceBar {
  #canvas = make("canvas", { "aria-hidden": "true" });
  #thumb = make("span", { class: "viewer-thumb" });
  element = make(
    "div",
    { class: "viewer-bar", role: "slider", tabindex: "0", "aria-label": "Axial slice" },
    this.#canvas,
    this.#thumb,
  );
  #drawnFrom = new Inputs();
  #countedFrom = new Inputs();
  #differences = new Uint32Array();
  #height = 1;
  #scene;

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
    this.slices = scene.grid.shape[2];
    this.element.ariaOrientation = "vertical";
    this.element.ariaValueMin = "1";
    this.element.ariaValueMax = String(this.slices);
    this.element.addEventListener("keydown", (event) => this.#key(event));
    const steps = new Steps();
    new GestureReader(this.element, {
      tap: (at) => this.#goTo(at),
      drag: ({ to }) => this.#goTo(to),
      scroll: (amount) => scene.step(2, -steps.take(amount)),
      pinch: () => {},
      hover: () => {},
    });
    const lanes = scene.slots.length + (this.#showsDifferences() ? 1 : 0);
    this.width = Math.max(24, lanes * LANE + 2 * EDGE + 6);
    this.element.style.width = `${this.width}px`;
  }

  measure() {
    this.#height = Math.max(1, this.element.clientHeight);
  }

  draw() {
    const { data, marks, position, slots } = this.#scene;
    const k = position[2];
    if (this.#drawnFrom.changed(data.masks, marks, this.#height)) this.#paint();
    this.#thumb.style.translate = `0 ${Math.round(this.#top(k - 0.5))}px`;
    const flagged = slots.filter(({ letter }) => marks.flags[letter]?.includes(k));
    const notes = flagged.map(({ letter }) => `, flagged for ${letter}`).join("");
    this.element.ariaValueNow = String(k + 1);
    this.element.ariaValueText = `Slice ${k + 1} of ${this.slices}${notes}`;
  }

  #showsDifferences() {
    return this.#scene.choices.showDifferences && this.#scene.slots.length > 1;
  }

  /** @param {number} k */
  #top(k) {
    return (this.#height * (this.slices - 1 - k)) / this.slices;
  }

  #paint() {
    const { data, slots, marks, grid } = this.#scene;
    const context = contextOf(this.#canvas);
    this.#canvas.width = Math.round(this.width * devicePixelRatio);
    this.#canvas.height = Math.round(this.#height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    /** @type {(k: number, left: number, width: number, colour: string, least?: number) => void} */
    const mark = (k, left, width, colour, least = 1) => {
      const [top, bottom] = [Math.round(this.#top(k)), Math.round(this.#top(k - 1))];
      context.fillStyle = colour;
      context.fillRect(left, top, width, Math.max(least, bottom - top));
    };
    context.fillStyle = getComputedStyle(this.element).backgroundColor;
    context.fillRect(0, 0, this.width, this.#height);
    slots.forEach(({ letter, colour }, slot) => {
      const left = EDGE + slot * LANE;
      for (let k = 0; k < this.slices; k++) {
        if (data.masks?.[slot]?.touchesSlice(k)) mark(k, left + 2, 3, colour);
      }
      for (const k of marks.flags[letter] ?? []) mark(k, left, LANE, "#fff", 3);
    });
    if (this.#showsDifferences() && data.masks) {
      if (this.#countedFrom.changed(data.masks)) {
        this.#differences = differencesBySlice(data.masks, grid.box);
      }
      const most = Math.max(...this.#differences);
      this.#differences.forEach((count, k) => {
        const width = Math.ceil(((LANE - 1) * count) / most);
        if (count) mark(k, EDGE + slots.length * LANE + 1, width, "#a3b0b9");
      });
    }
    context.fillStyle = "#fff";
    for (const { point } of marks.pins) {
      context.beginPath();
      context.arc(this.width - 4, this.#top(point[2] - 0.5), 3, 0, 2 * Math.PI);
      context.fill();
    }
  }

  /** @param {number[]} at */
  #goTo([, y]) {
    this.#scene.moveTo(this.#scene.position.with(2, this.slices * (1 - y / this.#height) - 0.5));
  }

  /**
   * A slider answers to these keys whatever the page does with them.
   * @param {KeyboardEvent} event
   */
  #key(event) {
    /** @type {Record<string, number>} */
    const moves = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    event.stopPropagation();
    this.#scene.step(2, moves[event.key]);
  }
}
