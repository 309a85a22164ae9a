/** @import { Plane } from "./grid.js" */
/** @import { Scan } from "./scan.js" */
/** @import { GreyWindow } from "./wire.js" */
import { contextOf, Inputs, make, scratchImage } from "./dom.js";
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
  }

  /**
   * @param {number} index along the axis that runs through the plane
   * @param {GreyWindow} window
   */
  update(index, window) {
    const moved = this.#cutFrom.changed(index);
    const arrived = this.state !== "exact" && this.#scanVersion !== this.#scan.version;
    this.#scanVersion = this.#scan.version;
    if (moved || arrived) {
      if (this.#plane.through === 2) this.#copy(index);
      else this.#cut(index);
    }
    if (this.#paintedFrom.changed(window) || moved || arrived) this.#paint(window);
  }

  dispose() {
    this.canvas.width = this.canvas.height = 0;
    release(this.#codes);
  }

  /**
   * An axial slice is what the reader is held to have seen, so it is exact or not there.
   * @param {number} k
   */
  #copy(k) {
    const codes = this.#scan.slice(k);
    if (codes) this.#codes.set(codes);
    else this.#codes.fill(0);
    this.state = codes ? "exact" : "missing";
  }

  /**
   * An upright plane takes one row from each axial slice.
   * @param {number} index
   */
  #cut(index) {
    const { width, height } = this.canvas;
    this.state = "exact";
    for (let k = 0; k < height; k++) {
      if (this.#cutRow(index, k, 0)) continue;
      if (!this.#cutRow(index, k, 1)) {
        this.#codes.fill(0, k * width, (k + 1) * width);
        this.state = "missing";
      } else if (this.state === "exact") this.state = "rough";
    }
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

  /** @param {GreyWindow} window */
  #paint({ level, width }) {
    const { offset, step } = this.#scan.header;
    const gain = (255 * step) / width;
    const bias = (255 * (offset - level)) / width + 128;
    const codes = this.#codes;
    const { image, pixels } = scratchImage(this.canvas);
    for (let n = 0; n < codes.length; n++) {
      const grey = Math.min(255, Math.max(0, (codes[n] * gain + bias) | 0));
      pixels[n] = (255 << 24) | (grey * 0x010101);
    }
    this.#context.putImageData(image, 0, 0);
    this.version++;
  }
}
