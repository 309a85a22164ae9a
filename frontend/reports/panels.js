/** A figure's panels, traced and rendered afresh at print size. Lengths are in points. */
/** @import { Plane } from "../viewer/grid.js" */
/** @import { Pin, Scene } from "../viewer/scene.js" */
import { Projection } from "../viewer/camera.js";
import { contextOf, make } from "../viewer/dom.js";
import { lettersOf, times } from "../viewer/grid.js";
import { drawPin } from "../viewer/marks.js";
import { drawContours, trace } from "../viewer/outline.js";
import { Raster } from "../viewer/raster.js";
import { SlicePicture } from "../viewer/slice-picture.js";
import { DPI } from "./png.js";

/** @typedef {{ size: number[], slots: number[], pins: Pin[] }} Content */

export const PIXELS_PER_POINT = DPI / 72;
const FONT = "9px Arial, Helvetica, sans-serif";
const PIN_SCALE = 0.6;
const LOADING = "The view is still loading. Try again in a moment.";

/** @type {(size: number[], colour: string) => CanvasRenderingContext2D} */
export function sheet(size, colour) {
  const [width, height] = size.map((points) => String(Math.round(points * PIXELS_PER_POINT)));
  // With alpha, so that text is not given the coloured fringes that suit a screen.
  const context = contextOf(make("canvas", { width, height }), true);
  context.fillStyle = colour;
  context.fillRect(0, 0, +width, +height);
  context.scale(PIXELS_PER_POINT, PIXELS_PER_POINT);
  return Object.assign(context, { font: FONT, textBaseline: "middle" });
}

/** @type {(scene: Scene, plane: Plane, content: Content) => HTMLCanvasElement} */
export function slicePanel(scene, plane, { size, slots, pins }) {
  const { grid, data } = scene;
  const { masks } = data;
  const index = scene.position[plane.through];
  const picture = new SlicePicture(data.scan, plane);
  picture.update(index, scene.window);
  if (!masks || picture.state === "missing") throw new Error(LOADING);
  const fits = grid.crop(plane).map(({ mm }, n) => size[n] / mm);
  const scale = Math.min(...fits) * scene.frameOf(plane).zoom;
  const { x, y, across, down } = scene.placement(plane, size, scale);
  const context = sheet(size, "#000");
  context.save();
  context.transform(across, 0, 0, down, x, y);
  context.drawImage(picture.canvas, -0.5, -0.5);
  context.restore();
  const contours = slots.map((slot) => ({
    colour: scene.slots[slot].colour,
    loops: trace(masks[slot], plane, index),
  }));
  const fill = scene.choices.style === "fill";
  drawContours(context, contours, { x, y, across, down }, { fill, lineWidth: 1.1 });
  for (const { point, label } of pins) {
    pinAt(context, [x + point[plane.across] * across, y + point[plane.down] * down], label, false);
  }
  annotate(context, size, scale, times(grid.axes[plane.across], -1), grid.axes[plane.down]);
  if (picture.state === "rough") write(context, "Coarse in part", 40, size[1] - 10);
  picture.dispose();
  return context.canvas;
}

/** @type {(scene: Scene, content: Content) => HTMLCanvasElement} */
export function modelPanel({ camera, data, grid }, { size, slots, pins }) {
  const mesh = data.meshes?.[slots[0]];
  if (!mesh) throw new Error(LOADING);
  const context = sheet(size, "#000");
  const { width, height } = context.canvas;
  const projection = new Projection(camera, grid, width, height);
  const raster = new Raster(width, height);
  context.putImageData(raster.draw(mesh, projection, true), 0, 0);
  for (const { point, label } of pins) {
    const [x, y, nearness] = projection.project(grid.toMm(point));
    const under = (raster.nearnessAt(x, y) ?? -Infinity) - nearness;
    const hidden = under > 2 + Math.max(...grid.spacing);
    pinAt(context, times([x, y], 1 / PIXELS_PER_POINT), label, hidden);
  }
  raster.dispose();
  annotate(context, size, projection.scale / PIXELS_PER_POINT, projection.right, projection.up);
  return context.canvas;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} at
 * @param {string | number} label
 * @param {boolean} faint
 */
function pinAt(context, at, label, faint) {
  context.save();
  context.scale(PIN_SCALE, PIN_SCALE);
  context.textBaseline = "alphabetic";
  drawPin(context, times(at, 1 / PIN_SCALE), String(label), faint);
  context.restore();
}

/** @type {(context: CanvasRenderingContext2D, text: string, x: number, y: number) => void} */
function write(context, text, x, y) {
  Object.assign(context, { textAlign: "center", lineJoin: "round", lineWidth: 2 });
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/**
 * The patient's sides and a scale bar.
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} size
 * @param {number} scale points per mm
 * @param {number[]} right the direction of the picture's right, in RAS
 * @param {number[]} up
 */
function annotate(context, [width, height], scale, right, up) {
  write(context, lettersOf(times(right, -1)), 10, height / 2);
  write(context, lettersOf(right), width - 10, height / 2);
  write(context, lettersOf(up), width / 2, 9);
  write(context, lettersOf(times(up, -1)), width / 2, height - 9);
  const mm = [100, 50, 20, 10, 5, 2].find((length) => length * scale < width / 4) ?? 1;
  const [left, length] = [width - 10 - mm * scale, mm * scale];
  context.strokeRect(left, height - 10, length, 1.5);
  context.fillRect(left, height - 10, length, 1.5);
  write(context, `${mm} mm`, left + length / 2, height - 17);
}
