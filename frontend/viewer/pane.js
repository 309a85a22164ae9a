/** @import { Plane } from "./grid.js" */
/** @import { Scene } from "./scene.js" */
import { contextOf, make, setText } from "./dom.js";
import { lettersOf, times } from "./grid.js";
import { Crosshair } from "./marks.js";

/** Beyond this, a dense screen's extra pixels cost more frames than they add detail. */
const MOST_PIXELS = 1_500_000;

/** What slice and model panes share: a canvas that fills its cell, with letters round the edge. */
export class Pane {
  /** In CSS pixels. */
  size = [1, 1];
  /** Canvas pixels per CSS pixel. */
  density = 1;
  crosshair = new Crosshair();

  /**
   * @param {Scene} scene
   * @param {Plane | null} plane null for a 3D model
   * @param {number | null} slot the one contour that it shows, or null for all
   */
  constructor(scene, plane, slot) {
    this.scene = scene;
    this.slot = slot;
    this.framed = plane;
    const letter = slot === null ? null : scene.slots[slot].letter;
    const name = `${plane ? `${plane.name} slice` : "3D model"}${letter ? `, contour ${letter}` : ""}`;
    this.canvas = make("canvas", { role: "img", "aria-label": name });
    this.context = contextOf(this.canvas);
    this.edges = ["left", "right", "top", "bottom"].map((side) =>
      make("span", { class: `viewer-edge viewer-edge-${side}` }),
    );
    this.notice = make("span", { class: "viewer-notice" });
    /** Canvases that fill the pane, from the bottom up. */
    this.layers = [this.canvas];
    this.element = make("div", { class: "viewer-pane" }, this.canvas, this.crosshair.element);
    this.element.append(...this.edges, this.notice);
    if (slot !== null) {
      const badge = make("span", { class: "viewer-letter" }, scene.slots[slot].letter);
      badge.style.color = scene.slots[slot].colour;
      this.element.append(badge);
    }
  }

  /** Fit the canvases to the cell. */
  measure() {
    const { width, height } = this.element.getBoundingClientRect();
    const affordable = Math.max(1, Math.sqrt(MOST_PIXELS / (width * height)));
    const density = Math.min(devicePixelRatio, affordable);
    const size = [width, height].map((length) => Math.max(1, Math.floor(length)));
    if (size[0] === this.size[0] && size[1] === this.size[1] && density === this.density) return;
    this.size = size;
    this.density = density;
    for (const canvas of this.layers) {
      this.resize(canvas, density);
      [canvas.style.width, canvas.style.height] = size.map((length) => `${length}px`);
    }
  }

  /** @type {(canvas: HTMLCanvasElement, density: number) => void} */
  resize(canvas, density) {
    const [width, height] = this.size.map((length) => Math.round(length * density));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
  }

  /**
   * @param {number[]} right the direction of the screen's right, in RAS
   * @param {number[]} up
   */
  orient(right, up) {
    [times(right, -1), right, up, times(up, -1)].forEach((direction, side) =>
      setText(this.edges[side], lettersOf(direction)),
    );
  }

  /**
   * Zoom about a point of the pane, then pan.
   * @param {number} scale CSS pixels per mm
   * @param {number} factor
   * @param {number[]} about
   * @param {number[]} shift
   */
  reframe(scale, factor, about, shift) {
    const aboutMm = about.map((pixels, n) => (pixels - this.size[n] / 2) / scale);
    this.scene.reframe(this.framed, factor, aboutMm, times(shift, 1 / scale));
  }

  dispose() {
    for (const canvas of this.layers) canvas.width = canvas.height = 0;
    this.element.remove();
  }
}
