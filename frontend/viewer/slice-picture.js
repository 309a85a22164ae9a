/** @import { Plane } from "./grid.js" */
/** @import { Scan } from "./scan.js" */
/** @import { GreyWindow } from "./wire.js" */
import { contextOf, Inputs, make, scratchImage } from "./dom.js";
import { release } from "./wire.js";

const [EXACT, ROUGH, MISSING] = [0, 1, 2];
const NO_ROWS = [Infinity, -1];

/** One plane of the scan in grey, a pixel for each voxel, in the grid's own order. */
export class SlicePicture {
  canvas = make("canvas", {});
  /** Goes up whenever the canvas changes. */
  version = 0;
  #context = contextOf(this.canvas);
  #cutFrom = new Inputs();
  #paintedFrom = new Inputs();
  #arrivedFrom = new Inputs();
  #scan;
  #plane;
  #codes;
  /** The level that each row came from. */
  #rows;

  /**
   * @param {Scan} scan
   * @param {Plane} plane
   */
  constructor(scan, plane) {
    const { shape } = scan.header.levels[0];
    this.#scan = scan;
    this.#plane = plane;
    this.canvas.width = shape[plane.across];
    this.canvas.height = shape[plane.down];
    this.#rows = new Uint8Array(this.canvas.height);
    this.#codes = new Uint16Array(this.canvas.width * this.canvas.height);
  }

  /**
   * @param {number} index along the axis that runs through the plane
   * @param {GreyWindow} window
   */
  update(index, window) {
    const rows = this.#rows;
    const moved = this.#cutFrom.changed(index);
    if (moved) {
      rows.fill(MISSING);
      this.#codes.fill(0);
    }
    let [first, last] = NO_ROWS;
    if (this.#arrivedFrom.changed(this.#scan.version) || moved) {
      [first, last] = this.#plane.through === 2 ? this.#copy(index) : this.#cut(index);
    }
    if (this.#paintedFrom.changed(window) || moved) [first, last] = [0, rows.length - 1];
    if (first <= last) this.#paint(window, first, last);
  }

  /** How much of the plane is there: all of it, some only from the overview, or not all. */
  get state() {
    if (this.#rows.includes(MISSING)) return "missing";
    return this.#rows.includes(ROUGH) ? "rough" : "exact";
  }

  dispose() {
    this.canvas.width = this.canvas.height = 0;
    release(this.#codes);
  }

  /**
   * An axial slice is what the reader is held to have seen, so it is exact or not there.
   * @param {number} k
   * @returns {number[]} the first and last rows that changed
   */
  #copy(k) {
    const codes = this.#scan.slice(k);
    if (!codes || this.#rows[0] === EXACT) return NO_ROWS;
    this.#codes.set(codes);
    this.#rows.fill(EXACT);
    return [0, this.#rows.length - 1];
  }

  /**
   * An upright plane takes one row from each axial slice, and improves as more of them arrive.
   * @param {number} index
   * @returns {number[]} the first and last rows that changed
   */
  #cut(index) {
    const rows = this.#rows;
    let [first, last] = NO_ROWS;
    for (let k = 0; k < rows.length; k++) {
      for (let level = EXACT; level < rows[k]; level++) {
        if (!this.#cutRow(index, k, level)) continue;
        rows[k] = level;
        first = Math.min(first, k);
        last = k;
      }
    }
    return [first, last];
  }

  /**
   * @param {number} index
   * @param {number} k
   * @param {number} level
   * @returns {boolean} whether that level has the row
   */
  #cutRow(index, k, level) {
    const codes = this.#scan.slice(k, level);
    if (!codes) return false;
    const { shape, stride } = this.#scan.header.levels[level];
    const { across, through } = this.#plane;
    const { width } = this.canvas;
    const line = Math.min(Math.round(index / stride[through]), shape[through] - 1);
    const first = across ? line : line * shape[0];
    const step = across ? shape[0] : 1;
    const share = 1 / stride[across];
    const last = shape[across] - 1;
    const out = this.#codes;
    for (let n = 0; n < width; n++) {
      out[k * width + n] = codes[first + step * Math.min(last, (n * share + 0.5) | 0)];
    }
    return true;
  }

  /** @type {(window: GreyWindow, firstRow: number, lastRow: number) => void} */
  #paint({ level, width }, firstRow, lastRow) {
    const { offset, step } = this.#scan.header;
    const gain = (255 * step) / width;
    const bias = (255 * (offset - level)) / width + 128;
    const columns = this.canvas.width;
    const codes = this.#codes.subarray(firstRow * columns, (lastRow + 1) * columns);
    const { image, pixels } = scratchImage({ width: columns, height: lastRow + 1 - firstRow });
    for (let n = 0; n < codes.length; n++) {
      const grey = Math.min(255, Math.max(0, (codes[n] * gain + bias) | 0));
      pixels[n] = (255 << 24) | (grey * 0x010101);
    }
    this.#context.putImageData(image, 0, firstRow);
    this.version++;
  }
}
