/** @import { Plane } from "./grid.js" */
/** @import { Scan } from "./scan.js" */
/** @import { GreyWindow } from "./wire.js" */
import { contextOf, Inputs, make } from "./dom.js";
import { release } from "./wire.js";

/** One plane of the scan in grey, a pixel for each voxel, in the grid's own order. */
export class SlicePicture {
  canvas = make("canvas", {});
  /** How much of the plane is there: all of it, some from the overview, or not all. */
  state = /** @type {"exact" | "rough" | "missing"} */ ("missing");
  /** Goes up whenever the canvas changes. */
  version = 0;
  #context = contextOf(this.canvas);
  #cutFrom = new Inputs();
  #paintedFrom = new Inputs();
  #scanVersion = 0;
  #scan;
  #plane;
  #codes;
  #image;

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
    this.#codes = new Uint16Array(this.canvas.width * this.canvas.height);
    this.#image = new ImageData(new Uint8ClampedArray(4 * this.#codes.length), this.canvas.width);
  }

  /**
   * @param {number} index along the axis that runs through the plane
   * @param {GreyWindow} window
   */
  update(index, window) {
    const moved = this.#cutFrom.changed(index);
    const arrived = this.state !== "exact" && this.#scanVersion !== this.#scan.version;
    if (moved || arrived) this.#cut(index);
    if (this.#paintedFrom.changed(window) || moved || arrived) this.#paint(window);
  }

  dispose() {
    this.canvas.width = this.canvas.height = 0;
    release(this.#codes);
    release(this.#image.data);
  }

  /** @param {number} index */
  #cut(index) {
    const { width, height } = this.#image;
    const axial = this.#plane.through === 2;
    const voxel = [index, index, index];
    this.#scanVersion = this.#scan.version;
    this.state = "exact";
    for (let row = 0; row < height; row++) {
      voxel[this.#plane.down] = row;
      const out = this.#codes.subarray(row * width, (row + 1) * width);
      if (this.#cutRow(voxel, 0, out)) continue;
      // An axial slice is what the reader is held to have seen, so it is exact or not there.
      if (!axial && this.#cutRow(voxel, 1, out)) {
        if (this.state === "exact") this.state = "rough";
      } else {
        out.fill(0);
        this.state = "missing";
      }
    }
  }

  /**
   * @param {number[]} voxel any voxel of the row
   * @param {number} level
   * @param {Uint16Array} out
   * @returns {boolean} whether that level has the row
   */
  #cutRow(voxel, level, out) {
    const codes = this.#scan.slice(voxel[2], level);
    if (!codes) return false;
    const { shape, stride } = this.#scan.header.levels[level];
    const { across } = this.#plane;
    const fixed = 1 - across;
    const jump = [1, shape[0]];
    const first =
      Math.min(Math.round(voxel[fixed] / stride[fixed]), shape[fixed] - 1) * jump[fixed];
    const [step, thinned, last] = [jump[across], stride[across], shape[across] - 1];
    if (step === 1 && thinned === 1) out.set(codes.subarray(first, first + out.length));
    else {
      for (let n = 0; n < out.length; n++) {
        out[n] = codes[first + step * Math.min(last, (n / thinned + 0.5) | 0)];
      }
    }
    return true;
  }

  /** @param {GreyWindow} window */
  #paint({ level, width }) {
    const { offset, step } = this.#scan.header;
    const gain = (255 * step) / width;
    const bias = (255 * (offset - level)) / width + 128;
    const codes = this.#codes;
    const pixels = new Int32Array(this.#image.data.buffer);
    for (let n = 0; n < codes.length; n++) {
      const grey = Math.min(255, Math.max(0, (codes[n] * gain + bias) | 0));
      pixels[n] = (255 << 24) | (grey * 0x010101);
    }
    this.#context.putImageData(this.#image, 0, 0);
    this.version++;
  }
}
