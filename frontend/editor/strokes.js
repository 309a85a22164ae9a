/** What a pointer does with each kind of tool. */
/** @import { Plane } from "../viewer/grid.js" */
/** @import { Box } from "../viewer/wire.js" */
/** @import { Bench } from "./bench.js" */
/** @import { TakeRun } from "./shapes.js" */
/** @import { Sheet } from "./sheet.js" */
import { minus } from "../viewer/grid.js";
import { fillLoop, sweepBall } from "./shapes.js";

/**
 * @typedef {object} Contact
 * @property {Sheet} sheet
 * @property {number[]} at in the pane, in CSS pixels
 * @property {boolean} reversed by Alt, or by a pen's eraser
 *
 * @typedef {object} Stroke
 * @property {(contact: Contact) => void} press
 * @property {(contact: Contact) => void} [drag]
 * @property {() => void} [release]
 * @property {() => void} [drop] forget what is not yet applied
 *
 * @typedef {{ inside: boolean, outside?: boolean, depth?: string }} Filling
 *   `inside` is what the voxels become; `outside` takes those beyond the line
 */

const CLOSING_PIXELS = 8;
const SAME_CORNER_PIXELS = 3;

/**
 * The part of the scan that a tool reaches from the slice in view.
 * @type {(bench: Bench, plane: Plane | null, depth: string) => Box}
 */
function reachFrom({ scene }, plane, depth) {
  const [start, stop] = [[0, 0, 0], [...scene.grid.shape]];
  if (plane && depth !== "all") {
    if (depth !== "down") start[plane.through] = scene.position[plane.through];
    if (depth !== "up") stop[plane.through] = scene.position[plane.through] + 1;
  }
  return { start, stop };
}

/** @implements {Stroke} */
export class Brush {
  /** @type {number[] | null} */
  #last = null;
  #bench;
  #tip;

  /**
   * @param {Bench} bench
   * @param {(reversed: boolean) => { diameter: number, ball: boolean, take: TakeRun }} tip
   * @param {() => void} [release]
   */
  constructor(bench, tip, release) {
    this.#bench = bench;
    this.#tip = tip;
    this.release = release;
  }

  /** @param {Contact} contact */
  press(contact) {
    this.#last = null;
    this.drag(contact);
  }

  /** @param {Contact} contact */
  drag({ sheet, at, reversed }) {
    const { plane } = sheet;
    if (!plane) return;
    const to = sheet.toGrid(at);
    // Scrolling in mid-stroke must not draw through the slices between.
    const from = this.#last?.[plane.through] === to[plane.through] ? this.#last : to;
    const { diameter, ball, take } = this.#tip(reversed);
    const { spacing } = this.#bench.scene.grid;
    const box = reachFrom(this.#bench, plane, ball ? "all" : "slice");
    sweepBall({ from, to, radiusMm: diameter / 2, spacing }, box, take);
    this.#last = to;
  }
}

/**
 * A line that is drawn in one go, and filled when the pointer lifts.
 * @implements {Stroke}
 */
export class Lasso {
  /**
   * In the sheet's flat coordinates, which in a slice outlast zooming and panning.
   * @type {number[][]}
   */
  points = [];
  /** @type {Contact | null} */
  begun = null;
  #bench;
  #filling;

  /**
   * @param {Bench} bench
   * @param {() => Filling} filling
   */
  constructor(bench, filling) {
    this.#bench = bench;
    this.#filling = filling;
  }

  /** @param {Contact} contact */
  press(contact) {
    if (contact.sheet.plane !== this.begun?.sheet.plane) this.drop();
    this.begun = contact;
    this.points.push(contact.sheet.flatFromPane(contact.at));
  }

  /** @param {Contact} contact */
  drag({ sheet, at }) {
    this.points.push(sheet.flatFromPane(at));
  }

  release() {
    // A click that slips must not erase all that lies outside it.
    const at = this.points.map((point) => this.begun?.sheet.flatToPane(point) ?? point);
    if (at.some((point) => apart(point, at[0]) > CLOSING_PIXELS)) this.close();
    else this.drop();
  }

  close() {
    const { begun, points } = this;
    this.drop();
    if (!begun || points.length < 3) return;
    const { sheet, reversed } = begun;
    const { inside, outside = false, depth = "slice" } = this.#filling();
    const { mask } = this.#bench;
    const loop = { points, outside, flatten: (/** @type {number[]} */ v) => sheet.flatten(v) };
    fillLoop(loop, reachFrom(this.#bench, sheet.plane, depth), (first, stop, j, k) =>
      mask.setRun(first, stop, j, k, inside !== reversed),
    );
  }

  drop() {
    this.points = [];
    this.begun = null;
  }
}

/** A corner for each click. A click on the first corner, or a second on the last, closes it. */
export class Polygon extends Lasso {
  /** @param {Contact} contact */
  press(contact) {
    const { sheet, at } = contact;
    const corners = sheet.plane === this.begun?.sheet.plane ? this.points : [];
    const gaps = corners.map((corner) => apart(sheet.flatToPane(corner), at));
    const again = gaps[gaps.length - 1] <= SAME_CORNER_PIXELS;
    if (gaps.length > 2 && (again || gaps[0] <= CLOSING_PIXELS)) this.close();
    else if (!again) super.press(contact);
  }

  /** @param {Contact} contact */
  drag({ sheet, at }) {
    if (this.points.length) this.points[this.points.length - 1] = sheet.flatFromPane(at);
  }

  release() {}
}

/** @type {(a: number[], b: number[]) => number} */
export const apart = (a, b) => Math.hypot(...minus(a, b));
