/** @import { Drag } from "./gestures.js" */
/** @import { Plane } from "./grid.js" */
/** @import { Loop } from "./outline.js" */
/** @import { Scene } from "./scene.js" */
/** @import { SlicePicture } from "./slice-picture.js" */
import { contextOf, Inputs, make, setText } from "./dom.js";
import { GestureReader, Steps } from "./gestures.js";
import { clamp, minus, times } from "./grid.js";
import { drawPin, drawRuler, lengthText } from "./marks.js";
import { drawContours, trace } from "./outline.js";
import { Pane } from "./pane.js";

const FOLLOW_PIXELS = 30;
const PADDING_PIXELS = 4;
const PIN_REACH_MM = 6;
const SPECKLED_CORNERS = 4000;
const SWIPE_PIXELS_PER_SLICE = 10;
const WINDOW_PIXELS = 300;

/** One plane of the scan with its contours. */
export class SlicePane extends Pane {
  /** @type {Loop[][]} */
  #loops = [];
  /** @type {number[] | null} */
  #pointer = null;
  #tracedFrom = new Inputs();
  #followedFrom = new Inputs();
  #scanFrom = new Inputs();
  #overlayFrom = new Inputs();
  /** Lines cost more to draw than the scan, so windowing leaves them be on a layer of their own. */
  #overlay = contextOf(make("canvas", { class: "viewer-overlay", "aria-hidden": "true" }), true);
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
    this.layers.push(this.#overlay.canvas);
    this.canvas.after(this.#overlay.canvas);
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
    this.#followCrosshair();
    picture.update(index, scene.window);
    if (this.#tracedFrom.changed(masks, index)) {
      this.#loops = (masks ?? []).map((mask, n) =>
        this.#shows(n) ? trace(mask, plane, index) : [],
      );
    }
    const frame = [this.size, scene.frameOf(plane)];
    if (this.#scanFrom.changed(...frame, !masks, picture.version)) this.#paintScan();
    const { visible, ruler, marks, choices } = scene;
    if (this.#overlayFrom.changed(...frame, masks, index, visible, ruler, marks, choices.style)) {
      this.#paintContours();
      this.#paintMarks();
    }
    this.crosshair.moveTo(masks && this.toPane(scene.position));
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

  /** When zoomed in, pan just enough to keep a crosshair that has moved in sight. */
  #followCrosshair() {
    const { scene, plane } = this;
    const moved = this.#followedFrom.changed(
      scene.position[plane.across],
      scene.position[plane.down],
    );
    if (!moved || scene.frameOf(plane).zoom <= 1) return;
    const at = this.toPane(scene.position);
    const shift = at.map((v, n) => clamp(v, FOLLOW_PIXELS, this.size[n] - FOLLOW_PIXELS) - v);
    if (shift.some(Boolean)) this.reframe(this.#scale(), 1, at, shift);
  }

  /** CSS pixels per mm. */
  #scale() {
    const fits = this.scene.grid
      .crop(this.plane)
      .map(({ mm }, n) => Math.max(1, this.size[n] - 2 * PADDING_PIXELS) / mm);
    return Math.min(...fits) * this.scene.frameOf(this.plane).zoom;
  }

  #placement() {
    return this.scene.placement(this.plane, this.size, this.#scale());
  }

  /** @param {number[]} point on the grid */
  toPane(point) {
    const { x, y, across, down } = this.#placement();
    return [x + point[this.plane.across] * across, y + point[this.plane.down] * down];
  }

  /** @param {number[]} at in the pane */
  toGrid(at) {
    const { x, y, across, down } = this.#placement();
    return this.scene.position
      .with(this.plane.across, (at[0] - x) / across)
      .with(this.plane.down, (at[1] - y) / down);
  }

  #paintScan() {
    const { context } = this;
    const { x, y, across, down } = this.#placement();
    // A dense screen's extra pixels add nothing to voxels that are already magnified.
    const density = Math.min(-across, -down) < 1 ? this.density : 1;
    this.resize(this.canvas, density);
    context.setTransform(density, 0, 0, density, 0, 0);
    context.fillStyle = "#000";
    context.fillRect(0, 0, this.size[0], this.size[1]);
    // The scan waits for its contours, lest a reader take a slice to have none.
    if (!this.scene.data.masks) return;
    context.transform(across, 0, 0, down, x, y);
    context.drawImage(this.picture.canvas, -0.5, -0.5);
  }

  #paintContours() {
    const { scene, density } = this;
    const context = this.#overlay;
    context.reset();
    context.scale(density, density);
    const contours = scene.slots
      .map(({ colour }, slot) => ({ colour, loops: this.#loops[slot] ?? [] }))
      .filter((_, slot) => scene.visible[slot] && this.#shows(slot));
    const usual = Math.min(...this.size) > 400 ? 1.75 : 1.25;
    // Painting by intensity leaves speckle, which only a hairline draws within a frame.
    const corners = this.#loops.flat().reduce((sum, loop) => sum + loop.length / 2, 0);
    const lineWidth = scene.guest && corners > SPECKLED_CORNERS ? 1 / Math.max(1, density) : usual;
    const fill = scene.choices.style === "fill";
    drawContours(context, contours, this.#placement(), { fill, lineWidth });
  }

  #paintMarks() {
    const { scene, plane } = this;
    const context = this.#overlay;
    const index = scene.position[plane.through];
    for (const { point, label } of scene.marks.pins) {
      const away = Math.abs(point[plane.through] - index) * scene.grid.spacing[plane.through];
      if (away <= PIN_REACH_MM) drawPin(context, this.toPane(point), String(label), away > 0);
    }
    const ruler = this.#ruler();
    if (ruler) drawRuler(context, this.toPane(ruler.from), this.toPane(ruler.to), ruler.mm);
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
    const point = this.#pointer ? this.toGrid(this.#pointer) : resting;
    const value = point && grid.holds(point) ? data.scan.valueAt(grid.nearest(point)) : null;
    const { modality, step } = data.header;
    const decimals = Number.isInteger(step) ? 2 : Math.max(1, Math.ceil(-Math.log10(step)));
    const [name, unit] = modality.toUpperCase() === "CT" ? ["", " HU"] : ["Signal ", ""];
    const ruler = this.#ruler();
    const parts = [
      value === null ? "" : `${name}${Number(value.toFixed(Math.min(decimals, 20)))}${unit}`,
      ruler ? lengthText(ruler.mm) : "",
    ];
    setText(this.#readout, parts.filter(Boolean).join(" · "));
  }

  /** @param {number[]} at */
  #tap(at) {
    const { scene } = this;
    const point = this.toGrid(at);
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
      const ruler = { plane, from: this.toGrid(from), to: this.toGrid(to) };
      scene.update({ ruler, measuring: false });
    } else if (kind === "touch") this.#scroll(by[1] / SWIPE_PIXELS_PER_SLICE);
    else scene.moveTo(this.toGrid(to));
  }
}
