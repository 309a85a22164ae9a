/** @import { Grid } from "./grid.js" */
import { cross, dot, minus } from "./grid.js";

/**
 * A turntable, so that the patient's head stays up. Angles are in degrees.
 * @typedef {{ azimuth: number, elevation: number, zoom: number, pan: number[] }} Camera
 */

export const STANDARD_VIEWS = [
  { name: "Front", azimuth: 0, elevation: 0 },
  { name: "Right", azimuth: 90, elevation: 0 },
  { name: "Back", azimuth: 180, elevation: 0 },
  { name: "Left", azimuth: 270, elevation: 0 },
  { name: "Above", azimuth: 0, elevation: 90 },
  { name: "Below", azimuth: 0, elevation: -90 },
];

/** @type {Camera} */
export const FIRST_CAMERA = { azimuth: 0, elevation: 0, zoom: 1, pan: [0, 0] };

/** Parallel projection between RAS mm and a picture's pixels. */
export class Projection {
  /**
   * @param {Camera} camera
   * @param {Grid} grid
   * @param {number} width
   * @param {number} height
   */
  constructor({ azimuth, elevation, zoom, pan }, grid, width, height) {
    const [turn, tilt] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180);
    this.right = [-Math.cos(turn), Math.sin(turn), 0];
    this.towards = [
      Math.sin(turn) * Math.cos(tilt),
      Math.cos(turn) * Math.cos(tilt),
      Math.sin(tilt),
    ];
    this.up = cross(this.towards, this.right);
    const { start, stop } = grid.box;
    const sides = grid.spacing.map((mm, axis) => mm * (stop[axis] - start[axis]));
    // An organ does not reach its box's corners, so the full diagonal would waste room.
    const span = Math.max(1.12 * Math.max(...sides), 0.8 * Math.hypot(...sides));
    this.centre = grid.toMm(grid.middle);
    /** Pixels per mm. */
    this.scale = (zoom * Math.min(width, height)) / span;
    this.x = width / 2 + pan[0] * this.scale;
    this.y = height / 2 + pan[1] * this.scale;
  }

  /**
   * @param {number[]} mm
   * @returns {number[]} x and y in pixels, and nearness in mm
   */
  project(mm) {
    const offset = minus(mm, this.centre);
    return [
      this.x + dot(offset, this.right) * this.scale,
      this.y - dot(offset, this.up) * this.scale,
      dot(offset, this.towards),
    ];
  }

  /** @param {number[]} projected */
  unproject([x, y, nearness]) {
    const along = [(x - this.x) / this.scale, (this.y - y) / this.scale, nearness];
    const { right, up, towards } = this;
    return this.centre.map((mm, n) => mm + dot(along, [right[n], up[n], towards[n]]));
  }
}
