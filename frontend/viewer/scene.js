/** @import { Camera } from "./camera.js" */
/** @import { CaseData } from "./case-data.js" */
/** @import { Plane } from "./grid.js" */
/** @import { ModelPane } from "./model-pane.js" */
/** @import { Placement } from "./outline.js" */
/** @import { SlicePane } from "./slice-pane.js" */
/** @import { GreyWindow, Header } from "./wire.js" */
import { FIRST_CAMERA, STANDARD_VIEWS } from "./camera.js";
import { clamp, PLANES } from "./grid.js";

/**
 * @typedef {{ letter: string, colour: string }} Slot
 * @typedef {{ point: number[], label: string | number }} Pin
 * @typedef {{ flags: Record<string, number[]>, pins: Pin[] }} Marks
 * @typedef {{ plane: Plane, from: number[], to: number[] }} Ruler
 * @typedef {{ zoom: number, pan: number[] }} Frame pan is in mm, to the right and down
 *
 * @typedef {object} Guest Something that works in the panes, as the editor does.
 * @property {(pane: SlicePane | ModelPane) => void} draw called after each pane is drawn
 * @property {boolean} drawing while it is, the viewer puts off slow work
 *
 * @typedef {object} Choices What the reader chose, kept from case to case.
 * @property {"review" | "axial" | "coronal" | "sagittal" | "models"} layout
 * @property {"overlay" | "side"} arrangement
 * @property {"outline" | "fill"} style
 * @property {"crosshair" | "window" | "pan" | "ruler" | "edit"} tool
 * @property {string} preset
 * @property {boolean} showDifferences
 */

/** @type {Frame} */
const FIRST_FRAME = { zoom: 1, pan: [0, 0] };
const ZOOM_LIMITS = /** @type {const} */ ([0.25, 16]);

/**
 * @param {Header} header
 * @returns {Record<string, GreyWindow>}
 */
function presetsFor({ modality, window }) {
  if (modality.toUpperCase() !== "CT") return { "Auto window": window };
  return { "Soft tissue": { level: 40, width: 400 }, Liver: { level: 85, width: 170 } };
}

/**
 * All that decides what is on screen for one case. Values are replaced, never edited, so that a
 * pane can tell by identity what it need not draw again.
 */
export class Scene {
  /** @type {Marks} */
  marks = { flags: {}, pins: [] };
  /** @type {Ruler | null} */
  ruler = null;
  /** True while a ruler that was begun by key follows the crosshair. */
  measuring = false;
  /** @type {Record<string, Frame>} */
  frames = {};
  /** @type {Camera} */
  camera = FIRST_CAMERA;
  /** @type {((voxel: number[]) => void) | null} */
  onPick = null;
  /** @type {Guest | null} */
  guest = null;
  #onChange;

  /**
   * @param {CaseData} data
   * @param {Slot[]} slots
   * @param {Choices} choices
   * @param {() => void} onChange
   */
  constructor(data, slots, choices, onChange) {
    this.data = data;
    this.grid = data.grid;
    this.slots = slots;
    this.choices = choices;
    this.position = data.start;
    this.visible = slots.map(() => true);
    this.presets = presetsFor(data.header);
    this.window = this.#presetWindow();
    this.#onChange = onChange;
  }

  /** The plane that keys act on. */
  get mainPlane() {
    return PLANES[this.choices.layout] ?? PLANES.axial;
  }

  /** @param {Partial<Scene>} changes */
  update(changes) {
    Object.assign(this, changes);
    this.#onChange();
  }

  /** @param {Partial<Choices>} choices */
  choose(choices) {
    Object.assign(this.choices, choices);
    this.update(choices.preset ? { window: this.presets[choices.preset] } : {});
  }

  /** @param {number[]} point */
  moveTo(point) {
    const position = this.grid.nearest(point);
    if (position.every((value, axis) => value === this.position[axis])) return;
    const ruler = this.measuring && this.ruler ? { ...this.ruler, to: position } : this.ruler;
    this.update({ position, ruler });
  }

  /** @type {(axis: number, voxels: number) => void} */
  step(axis, voxels) {
    this.moveTo(this.position.with(axis, this.position[axis] + voxels));
  }

  /**
   * What a click or a tap on a point does.
   * @param {number[]} point
   */
  point(point) {
    this.moveTo(point);
    this.onPick?.(this.position);
  }

  /**
   * Amounts are shares of the present width, so a drag feels the same on CT and on MR.
   * @type {(wider: number, darker: number) => void}
   */
  adjustWindow(wider, darker) {
    const { step } = this.data.header;
    const width = clamp(this.window.width * Math.exp(wider), 2 * step, 2 ** 17 * step);
    this.update({ window: { width, level: this.window.level + darker * width } });
  }

  /** @param {Plane | null} plane null for the 3D models */
  frameOf(plane) {
    return plane ? (this.frames[plane.name] ?? FIRST_FRAME) : this.camera;
  }

  /**
   * Where a point of the grid lies in a plane's panes, in mm right and down from their middle.
   * @type {(plane: Plane, point: number[]) => number[]}
   */
  offsetIn(plane, point) {
    const { pan } = this.frameOf(plane);
    const { grid } = this;
    return grid
      .crop(plane)
      .map(({ axis, middle }, n) => pan[n] + (middle - point[axis]) * grid.spacing[axis]);
  }

  /**
   * Where a plane's voxels fall in a picture of this size, with `scale` of its units to the mm.
   * @type {(plane: Plane, size: number[], scale: number) => Placement}
   */
  placement(plane, size, scale) {
    const [x, y] = this.offsetIn(plane, [0, 0, 0]).map((mm, n) => size[n] / 2 + mm * scale);
    const { spacing } = this.grid;
    return { x, y, across: -spacing[plane.across] * scale, down: -spacing[plane.down] * scale };
  }

  /**
   * Zoom about a point, then pan; both are in mm from the middle of the pane.
   * @type {(plane: Plane | null, factor: number, about?: number[], shift?: number[]) => void}
   */
  reframe(plane, factor, about = [0, 0], shift = [0, 0]) {
    const before = this.frameOf(plane);
    const zoom = clamp(before.zoom * factor, ...ZOOM_LIMITS);
    const pan = before.pan.map((mm, n) => mm + shift[n] + about[n] * (before.zoom / zoom - 1));
    if (plane) this.update({ frames: { ...this.frames, [plane.name]: { zoom, pan } } });
    else this.update({ camera: { ...this.camera, zoom, pan } });
  }

  /** @type {(degreesRight: number, degreesDown: number) => void} */
  turn(degreesRight, degreesDown) {
    const azimuth = (((this.camera.azimuth + degreesRight) % 360) + 360) % 360;
    const elevation = clamp(this.camera.elevation + degreesDown, -90, 90);
    this.update({ camera: { ...this.camera, azimuth, elevation } });
  }

  /** The index of the standard view that the models are seen from, or -1. */
  get standardView() {
    const { azimuth, elevation } = this.camera;
    return STANDARD_VIEWS.findIndex((v) => v.azimuth === azimuth && v.elevation === elevation);
  }

  /** @param {number} index into the standard views, which go round */
  lookFrom(index) {
    const { azimuth, elevation } = STANDARD_VIEWS.at(index % STANDARD_VIEWS.length) ?? FIRST_CAMERA;
    this.update({ camera: { ...this.camera, azimuth, elevation, pan: [0, 0] } });
  }

  /** @param {number} slot */
  toggle(slot) {
    if (slot >= this.slots.length) return;
    this.update({ visible: this.visible.with(slot, !this.visible[slot]) });
  }

  toggleAll() {
    const show = this.visible.includes(false);
    this.update({ visible: this.visible.map(() => show) });
  }

  /** Show the next contour alone; with only one, blink it. */
  flip() {
    if (this.slots.length === 1) return this.toggle(0);
    const alone = this.visible.filter(Boolean).length === 1;
    const next = alone ? (this.visible.indexOf(true) + 1) % this.slots.length : 0;
    this.update({ visible: this.visible.map((_, slot) => slot === next) });
  }

  reset() {
    this.update({
      frames: {},
      camera: FIRST_CAMERA,
      ruler: null,
      measuring: false,
      visible: this.slots.map(() => true),
      window: this.#presetWindow(),
    });
  }

  #presetWindow() {
    return this.presets[this.choices.preset] ?? Object.values(this.presets)[0];
  }
}
