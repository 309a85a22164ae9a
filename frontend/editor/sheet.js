/** @import { ModelPane } from "../viewer/model-pane.js" */
/** @import { EditableMask } from "./editable-mask.js" */
/** @import { Hand } from "./hand.js" */
import { Inputs, make, setText } from "../viewer/dom.js";
import { trace } from "../viewer/outline.js";
import { SlicePane } from "../viewer/slice-pane.js";
import { apart, Polygon } from "./strokes.js";

/** @type {(tag: string, name: string) => SVGElement} */
function svg(tag, name) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.setAttribute("class", name);
  return element;
}

/** @param {number[][]} points */
const line = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

/** @type {(centre: number[], radius: number) => string} */
const circle = ([x, y], r) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** @type {(path: SVGElement, d: string) => void} */
function setPath(path, d) {
  if (path.getAttribute("d") !== d) path.setAttribute("d", d);
}

/** What the editor draws over one of the viewer's panes, and how the pane's points map to voxels. */
export class Sheet {
  /**
   * Where the pointer is, in the pane.
   * @type {number[] | null}
   */
  pointer = null;
  #root = svg("svg", "editor-sheet");
  #painted = ["inside", "outside", "region"].map((name) => svg("path", `editor-${name}`));
  #lines = ["rim", "ink"].map((name) => svg("path", `editor-${name}`));
  #note = make("span", { class: "editor-note" });
  #tracedFrom = new Inputs();
  #hand;

  /**
   * @param {SlicePane | ModelPane} pane
   * @param {Hand} hand
   */
  constructor(pane, hand) {
    this.pane = pane;
    this.plane = pane.framed;
    this.#hand = hand;
    this.#root.ariaHidden = "true";
    this.#root.append(...this.#painted, ...this.#lines);
    pane.element.append(this.#root, this.#note);
  }

  /** Whether the tool in hand works here. */
  get usable() {
    const { tool } = this.#hand;
    return Boolean(tool?.stroke && (this.plane || tool.inModel));
  }

  /** @param {number[]} at in a slice's pane */
  toGrid(at) {
    return this.pane instanceof SlicePane ? this.pane.toGrid(at) : at;
  }

  /**
   * Flat coordinates are voxels across and down in a slice, and the pane's pixels in the 3D view.
   * @param {number[]} voxel
   */
  flatten(voxel) {
    return this.plane
      ? [voxel[this.plane.across], voxel[this.plane.down]]
      : this.pane.toPane(voxel);
  }

  /** @param {number[]} at */
  flatFromPane(at) {
    return this.plane ? this.flatten(this.toGrid(at)) : at;
  }

  /** @param {ArrayLike<number>} flat */
  flatToPane(flat) {
    const { plane } = this;
    if (!plane) return [flat[0], flat[1]];
    return this.pane.toPane([0, 0, 0].with(plane.across, flat[0]).with(plane.down, flat[1]));
  }

  draw() {
    const { bench } = this.#hand;
    const lines = this.usable && !bench.locked ? this.#brush() + this.#lasso() : "";
    for (const path of this.#lines) setPath(path, lines);
    const cursor = bench.busy ? "wait" : this.usable ? "tool" : "none";
    if (this.pane.element.dataset.editor !== cursor) this.pane.element.dataset.editor = cursor;
    if (this.plane)
      return this.#drawPainted([bench.seeds.inside, bench.seeds.outside, bench.region]);
    const { behind, trouble } = bench.model;
    setText(this.#note, behind ? (trouble ? `Out of date. ${trouble}` : "Updating…") : "");
  }

  dispose() {
    this.#root.remove();
    this.#note.remove();
    delete this.pane.element.dataset.editor;
  }

  #brush() {
    const { tool, settings, bench } = this.#hand;
    if (!tool?.size || !this.pointer || !this.plane) return "";
    const voxels = settings[tool.size] / 2 / bench.scene.grid.spacing[this.plane.across];
    return circle(this.pointer, apart(this.flatToPane([voxels, 0]), this.flatToPane([0, 0])));
  }

  #lasso() {
    const { lasso } = this.#hand;
    if (!lasso || lasso.begun?.sheet.plane !== this.plane) return "";
    const points = lasso.points.map((point) => this.flatToPane(point));
    if (!(lasso instanceof Polygon)) return `${line(points)}Z`;
    const corners = points.map((point, n) => circle(point, n ? 1.5 : 5)).join("");
    return line(this.pointer ? [...points, this.pointer] : points) + corners;
  }

  /** @param {EditableMask[]} masks */
  #drawPainted(masks) {
    const { plane, pane } = this;
    const { scene } = pane;
    if (!plane) return;
    const index = scene.position[plane.through];
    const versions = masks.map((mask) => mask.version);
    if (!this.#tracedFrom.changed(...versions, index, pane.size, scene.frameOf(plane))) return;
    masks.forEach((mask, n) => {
      const loops = trace(mask, plane, index).map((loop) =>
        Array.from({ length: loop.length / 2 }, (_, m) => this.flatToPane(loop.subarray(2 * m))),
      );
      setPath(this.#painted[n], loops.map((points) => `${line(points)}Z`).join(""));
    });
  }
}
