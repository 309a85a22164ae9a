/** @import { Drag } from "./gestures.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Mesh } from "./wire.js" */
import { Projection } from "./camera.js";
import { Inputs, setText } from "./dom.js";
import { GestureReader } from "./gestures.js";
import { times } from "./grid.js";
import { drawPin } from "./marks.js";
import { Pane } from "./pane.js";
import { Raster } from "./raster.js";

const DEGREES_PER_PANE = 200;

/** One contour's 3D model. All of them share the scene's camera. */
export class ModelPane extends Pane {
  /** @type {Raster | null} */
  #raster = null;
  #smooth = false;
  #sizedFor = new Inputs();
  #renderedFrom = new Inputs();
  #slot;

  /**
   * @param {Scene} scene
   * @param {number} slot
   */
  constructor(scene, slot) {
    super(scene, null, slot);
    this.#slot = slot;
    new GestureReader(this.canvas, {
      tap: (at) => this.#tap(at),
      drag: (drag) => this.#drag(drag),
      pinch: (...how) => this.#pinch(...how),
      scroll: (steps, at) => this.#pinch(1.15 ** -steps, at, [0, 0]),
      hover: () => {},
    });
  }

  /**
   * @param {boolean} still the camera has come to rest, so there is time for smooth edges
   * @returns {boolean} whether the model is there
   */
  draw(still) {
    const { camera, position, marks, data } = this.scene;
    const mesh = data.meshes?.[this.#slot];
    setText(this.notice, mesh ? (mesh.faces.length ? "" : "This contour is empty") : "Loading…");
    if (!mesh) return false;
    const changed = this.#renderedFrom.changed(mesh, camera, this.size, marks);
    if (changed || (still && !this.#smooth)) this.#render(mesh, still);
    const { at, under } = this.#locate(position);
    this.crosshair.moveTo(Math.abs(under) <= 1 ? at : null);
    return true;
  }

  /** @param {number[]} voxel */
  toPane(voxel) {
    return this.#locate(voxel).at;
  }

  dispose() {
    this.#raster?.dispose();
    super.dispose();
  }

  /** To the canvas's own pixels. */
  #projection() {
    const { camera, grid } = this.scene;
    return new Projection(camera, grid, this.canvas.width, this.canvas.height);
  }

  /** @type {(mesh: Mesh, smooth: boolean) => void} */
  #render(mesh, smooth) {
    if (this.#sizedFor.changed(this.size) || !this.#raster) {
      this.#raster?.dispose();
      this.#raster = new Raster(this.canvas.width, this.canvas.height);
    }
    const projection = this.#projection();
    this.context.putImageData(this.#raster.draw(mesh, projection, smooth), 0, 0);
    this.#paintPins();
    this.#smooth = smooth;
    this.orient(projection.right, projection.up);
  }

  #paintPins() {
    const { context, scene, density } = this;
    context.setTransform(density, 0, 0, density, 0, 0);
    for (const { point, label } of scene.marks.pins) {
      const { at, under } = this.#locate(point);
      drawPin(context, at, String(label), under > 1);
    }
  }

  /**
   * Where a voxel falls in the pane, and how far under the visible surface it lies, in units of
   * the depth to which a voxel can be placed.
   * @param {number[]} voxel
   */
  #locate(voxel) {
    const { grid } = this.scene;
    const [x, y, nearness] = this.#projection().project(grid.toMm(voxel));
    const surface = this.#raster?.nearnessAt(x, y) ?? -Infinity;
    const under = (surface - nearness) / (2 + Math.max(...grid.spacing));
    return { at: times([x, y], 1 / this.density), under };
  }

  /** @param {number[]} at */
  #tap(at) {
    const [x, y] = times(at, this.density);
    const nearness = this.#raster?.nearnessAt(x, y) ?? null;
    if (nearness === null) return;
    this.scene.point(this.scene.grid.fromMm(this.#projection().unproject([x, y, nearness])));
  }

  /** @type {(factor: number, about: number[], shift: number[]) => void} */
  #pinch(factor, about, shift) {
    this.reframe(this.#projection().scale / this.density, factor, about, shift);
  }

  /** @param {Drag} drag */
  #drag({ to, by, kind }) {
    if (kind === "pan" || kind === "window") return this.#pinch(1, to, by);
    const [right, down] = times(by, DEGREES_PER_PANE / Math.max(300, Math.min(...this.size)));
    this.scene.turn(right, down);
  }
}
