/** A view as a figure for a paper: panels above a legend. Lengths are in points. */
/** @import { Pin, Scene } from "../viewer/scene.js" */
import { STANDARD_VIEWS } from "../viewer/camera.js";
import { clamp, PLANES } from "../viewer/grid.js";
import { modelPanel, PIXELS_PER_POINT, sheet, slicePanel } from "./panels.js";

/**
 * @typedef {{ text: string, colour?: string }} Entry
 * @typedef {Pin & { reason: string }} NamedPin
 */

/** 170 mm, the width of a journal's page of text. */
const WIDTH = 482;
const GAP = 3;
const LINE = 13;
const SWATCH = 22;
const PANEL_LETTERS = "abcd";

/**
 * @param {Scene} scene
 * @param {string} view a plane's key, or "models"
 * @param {{ caption: string, pins: NamedPin[] }} options
 */
export function drawFigure(scene, view, { caption, pins }) {
  const plane = view === "models" ? null : PLANES[view];
  const visible = scene.slots.map((_, slot) => slot).filter((slot) => scene.visible[slot]);
  if (!plane && !visible.length) throw new Error("Show at least one contour.");
  const apart = visible.length > 1 && (!plane || scene.choices.arrangement === "side");
  const groups = apart ? visible.map((slot) => [slot]) : [visible];
  const columns = groups.length === 4 ? 2 : groups.length;
  const [across, down] = plane ? scene.grid.crop(plane).map(({ mm }) => mm) : [1, 0.9];
  const width = (WIDTH - GAP * (columns - 1)) / columns;
  const size = [width, width * clamp(down / across, 0.5, 1.1)];
  /** @type {Entry[]} */
  const legend = visible.map((slot, n) => ({
    text: (apart ? `(${PANEL_LETTERS[n]}) ` : "") + scene.slots[slot].letter,
    colour: plane ? scene.slots[slot].colour : undefined,
  }));
  const inView = pins.filter(
    ({ point }) => !plane || point[plane.through] === scene.position[plane.through],
  );
  legend.push(...pinEntries(inView), { text: `${caption} · ${description(scene, view)}` });

  const top = (size[1] + GAP) * (groups.length / columns);
  const context = sheet([WIDTH, top + LINE * legend.length + GAP], "#fff");
  groups.forEach((slots, n) => {
    const content = { size, slots, pins: inView };
    const panel = plane ? slicePanel(scene, plane, content) : modelPanel(scene, content);
    const at = [n % columns, Math.floor(n / columns)].map((step, a) => step * (size[a] + GAP));
    place(context, panel, at, apart ? `(${PANEL_LETTERS[n]})` : "");
  });
  legend.forEach((entry, n) => drawEntry(context, entry, top + LINE * (n + 0.5)));
  return context.canvas;
}

/** By reason: what a reader typed stays out of a figure. @param {NamedPin[]} pins */
function pinEntries(pins) {
  return [...new Set(pins.map(({ reason }) => reason))].map((reason) => {
    const labels = pins.filter((pin) => pin.reason === reason).map(({ label }) => label);
    return { text: `${labels.length > 1 ? "Pins" : "Pin"} ${labels.join(", ")}: ${reason}` };
  });
}

/** @type {(scene: Scene, view: string) => string} */
function description({ camera, standardView, position, grid, window }, view) {
  if (view === "models") {
    const turned = `turned ${Math.round(camera.azimuth)}°, tilted ${Math.round(camera.elevation)}°`;
    return `3D view, ${STANDARD_VIEWS[standardView]?.name.toLowerCase() ?? turned}`;
  }
  const { name, through } = PLANES[view];
  const [width, level] = [window.width, window.level].map((value) => +value.toPrecision(4));
  const slice = `${name} slice ${position[through] + 1} of ${grid.shape[through]}`;
  return `${slice} · window ${width}, level ${level}`;
}

/**
 * On whole pixels, so that the panel is not resampled.
 * @param {CanvasRenderingContext2D} context
 * @param {HTMLCanvasElement} panel
 * @param {number[]} at
 * @param {string} label
 */
function place(context, panel, [x, y], label) {
  context.save();
  context.resetTransform();
  context.drawImage(panel, Math.round(x * PIXELS_PER_POINT), Math.round(y * PIXELS_PER_POINT));
  context.restore();
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000", lineWidth: 2 });
  context.strokeText(label, x + 5, y + 9);
  context.fillText(label, x + 5, y + 9);
}

/** @type {(context: CanvasRenderingContext2D, entry: Entry, y: number) => void} */
function drawEntry(context, { text, colour }, y) {
  if (colour) {
    context.fillStyle = colour;
    context.fillRect(GAP, y - 2, SWATCH - 6, 3);
  }
  const left = GAP + (colour ? SWATCH : 0);
  context.fillStyle = "#000";
  context.fillText(text, left, y, WIDTH - left);
}
