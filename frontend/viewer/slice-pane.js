/** @import { Drag } from "./gestures.js" */
/** @import { Plane } from "./grid.js" */
/** @import { Loop, Placement } from "./outline.js" */
/** @import { Scene } from "./scene.js" */
/** @import { SlicePicture } from "./slice-picture.js" */
import { Inputs, make, setText } from "./dom.js";
import { GestureReader, Steps } from "./gestures.js";
import { minus, times } from "./grid.js";
import { drawCrosshair, drawPin, drawRuler, lengthText } from "./marks.js";
import { drawContours, trace } from "./outline.js";
import { Pane } from "./pane.js";

const MARGIN_MM = 30;
const PIN_REACH_MM = 6;
const SWIPE_PIXELS_PER_SLICE = 10;
const WINDOW_PIXELS = 300;

/** One plane of the scan with its contours. */
export class SlicePane extends Pane {
  /** @type {Loop[][]} */
  #loops = [];
  /** @type {number[] | null} */
  #pointer = null;
  #tracedFrom = new Inputs();
  #drawnFrom = new Inputs();
  #steps = new Steps();
  #readout = make("span", { class: "viewer-readout" });

  /**
   * @param {Scene} scene
   * @param {Plane} plane
   * @param {number | null} slot
   * @param {SlicePicture} picture
   */
  constructor(scene, plane, slot, picture) {
    super(scene, plane, slot);
    this.plane = plane;
    this.picture = picture;
    this.element.append(this.#readout);
    this.orient(times(scene.grid.axes[plane.across], -1), scene.grid.axes[plane.down]);
    new GestureReader(this.canvas, {
      tap: (at) => this.#tap(at),
      drag: (drag) => this.#drag(drag),
      pinch: (...how) => this.reframe(this.#scale(), ...how),
      scroll: (steps) => this.#scroll(steps),
      hover: (at) => {
        this.#pointer = at;
        this.#showValue();
      },
    });
  }

  /** @returns {boolean} whether the slice is all there, with its contours */
  draw() {
    const { scene, picture, plane } = this;
    const { masks } = scene.data;
    const index = scene.position[plane.through];
    picture.update(index, scene.window);
    if (this.#tracedFrom.changed(masks, index)) {
      this.#loops = (masks ?? []).map((mask, n) =>
        this.#shows(n) ? trace(mask, plane, index) : [],
      );
    }
    const { position, visible, ruler, marks, choices } = scene;
    const inputs = [picture.version, masks, position, visible, ruler, marks, choices.style];
    if (this.#drawnFrom.changed(...inputs, this.size, scene.frameOf(plane))) this.#paint();
    const complete = masks !== null && picture.state !== "missing";
    const rough = picture.state === "rough" ? "Coarse away from the axial slice" : "";
    setText(this.notice, complete ? rough : "Loading…");
    this.#showValue();
    return complete;
  }

  /** @param {number} slot */
  #shows(slot) {
    return this.slot === null || this.slot === slot;
  }

  /** The part of the scan that is framed at first, across and down: its middle and its size. */
  #crop() {
    const { box, shape, spacing } = this.scene.grid;
    return [this.plane.across, this.plane.down].map((axis) => {
      const margin = MARGIN_MM / spacing[axis];
      const low = Math.max(0, box.start[axis] - margin);
      const high = Math.min(shape[axis], box.stop[axis] + margin);
      return { middle: (low + high - 1) / 2, mm: (high - low) * spacing[axis] };
    });
  }

  /** CSS pixels per mm. */
  #scale() {
    const fits = this.#crop().map(({ mm }, n) => this.size[n] / mm);
    return Math.min(...fits) * this.scene.frameOf(this.plane).zoom;
  }

  /** @returns {Placement} */
  #placement() {
    const scale = this.#scale();
    const { pan } = this.scene.frameOf(this.plane);
    const { spacing } = this.scene.grid;
    const steps = [this.plane.across, this.plane.down].map((axis) => -spacing[axis] * scale);
    const [x, y] = this.#crop().map(
      ({ middle }, n) => this.size[n] / 2 + pan[n] * scale - middle * steps[n],
    );
    return { x, y, across: steps[0], down: steps[1] };
  }

  /** @param {number[]} point on the grid */
  #toPane(point) {
    const { x, y, across, down } = this.#placement();
    return [x + point[this.plane.across] * across, y + point[this.plane.down] * down];
  }

  /** @param {number[]} at in the pane */
  #toGrid(at) {
    const { x, y, across, down } = this.#placement();
    return this.scene.position
      .with(this.plane.across, (at[0] - x) / across)
      .with(this.plane.down, (at[1] - y) / down);
  }

  #paint() {
    const { context, scene, density, picture } = this;
    const placement = this.#placement();
    const { x, y, across, down } = placement;
    context.setTransform(density, 0, 0, density, 0, 0);
    context.fillStyle = "#000";
    context.fillRect(0, 0, this.size[0], this.size[1]);
    // The scan waits for its contours, lest a reader take a slice to have none.
    if (!scene.data.masks) return;
    context.save();
    context.transform(across, 0, 0, down, x, y);
    context.drawImage(picture.canvas, -0.5, -0.5);
    context.restore();
    const contours = scene.slots
      .map(({ colour }, slot) => ({ colour, loops: this.#loops[slot] ?? [] }))
      .filter((_, slot) => scene.visible[slot] && this.#shows(slot));
    const lineWidth = Math.min(...this.size) > 400 ? 1.75 : 1.25;
    drawContours(context, contours, placement, { fill: scene.choices.style === "fill", lineWidth });
    this.#paintMarks();
  }

  #paintMarks() {
    const { context, scene, plane } = this;
    const index = scene.position[plane.through];
    drawCrosshair(context, this.#toPane(scene.position), this.size);
    for (const { point, label } of scene.marks.pins) {
      const away = Math.abs(point[plane.through] - index) * scene.grid.spacing[plane.through];
      if (away <= PIN_REACH_MM) drawPin(context, this.#toPane(point), String(label), away > 0);
    }
    const ruler = this.#ruler();
    if (ruler) drawRuler(context, this.#toPane(ruler.from), this.#toPane(ruler.to), ruler.mm);
  }

  /** The ruler, if it ends in this slice. */
  #ruler() {
    const { ruler, position, grid } = this.scene;
    const { through } = this.plane;
    if (ruler?.plane !== this.plane || ruler.to[through] !== position[through]) return null;
    return { ...ruler, mm: Math.hypot(...grid.toMm(minus(ruler.to, ruler.from))) };
  }

  /** The value under the pointer; with no pointer, the large pane gives the crosshair's. */
  #showValue() {
    const { grid, data, position, mainPlane } = this.scene;
    const resting = this.plane === mainPlane ? position : null;
    const point = this.#pointer ? this.#toGrid(this.#pointer) : resting;
    const value = point && grid.holds(point) ? data.scan.valueAt(grid.nearest(point)) : null;
    const { modality, step } = data.header;
    const decimals = Number.isInteger(step) ? 2 : Math.max(1, Math.ceil(-Math.log10(step)));
    const unit = modality.toUpperCase() === "CT" ? " HU" : "";
    const ruler = this.#ruler();
    const parts = [
      value === null ? "" : `${Number(value.toFixed(Math.min(decimals, 20)))}${unit}`,
      ruler ? lengthText(ruler.mm) : "",
    ];
    setText(this.#readout, parts.filter(Boolean).join(" · "));
  }

  /** @param {number[]} at */
  #tap(at) {
    const { scene } = this;
    const point = this.#toGrid(at);
    if (scene.choices.tool === "ruler" && !scene.onPick) scene.update({ ruler: null });
    else if (scene.grid.holds(point)) scene.point(point);
  }

  /** @param {number} steps down goes to the feet, the back or the patient's left */
  #scroll(steps) {
    this.scene.step(this.plane.through, -this.#steps.take(steps));
  }

  /** @param {Drag} drag */
  #drag({ from, to, by, kind }) {
    const { scene, plane } = this;
    const tool = kind === "pan" || kind === "window" ? kind : scene.choices.tool;
    if (tool === "pan") this.reframe(this.#scale(), 1, to, by);
    else if (tool === "window") scene.adjustWindow(by[0] / WINDOW_PIXELS, by[1] / WINDOW_PIXELS);
    else if (tool === "ruler") {
      const ruler = { plane, from: this.#toGrid(from), to: this.#toGrid(to) };
      scene.update({ ruler, measuring: false });
    } else if (kind === "touch") this.#scroll(by[1] / SWIPE_PIXELS_PER_SLICE);
    else scene.moveTo(this.#toGrid(to));
  }
}
