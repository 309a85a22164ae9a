/** The display grid and its planes. Axes i, j and k run to the patient's right, front and head. */
/** @import { Box, Header } from "./wire.js" */

/**
 * Radiological convention makes both `across` (to the screen's right) and `down` run against
 * their axis in every plane.
 * @typedef {{ name: string, across: number, down: number, through: number }} Plane
 * @type {Record<string, Plane>}
 */
export const PLANES = {
  axial: { name: "Axial", across: 0, down: 1, through: 2 },
  coronal: { name: "Coronal", across: 0, down: 2, through: 1 },
  sagittal: { name: "Sagittal", across: 1, down: 2, through: 0 },
};

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(a: number[], b: number[]) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: number[], b: number[]) => number[]} */
export const minus = (a, b) => a.map((value, axis) => value - b[axis]);

/** @type {(a: number[], factor: number) => number[]} */
export const times = (a, factor) => a.map((value) => value * factor);

/** @type {(a: number[], b: number[]) => number[]} */
export const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

/**
 * The anatomical letters of a direction in RAS, the strongest first. A lone "A" is spelt out, since
 * it would read as a contour's name.
 * @param {number[]} direction
 */
export function lettersOf(direction) {
  const letters = [0, 1, 2]
    .filter((axis) => Math.abs(direction[axis]) > 0.35 * Math.hypot(...direction))
    .sort((a, b) => Math.abs(direction[b]) - Math.abs(direction[a]))
    .map((axis) => (direction[axis] > 0 ? "RAS" : "LPI")[axis])
    .join("");
  return { A: "Ant", P: "Post" }[letters] ?? letters;
}

const MARGIN_MM = 30;

export class Grid {
  /**
   * @param {Header} header
   * @param {Box | null} box round all the case's contours
   */
  constructor(header, box) {
    this.axes = header.axes;
    this.shape = header.levels[0].shape;
    this.spacing = header.axes.map((step) => Math.hypot(...step));
    /** @type {Box} */
    this.box = box ?? { start: [0, 0, 0], stop: this.shape };
    const { start, stop } = this.box;
    this.middle = start.map((first, axis) => (first + stop[axis] - 1) / 2);
  }

  /**
   * The part of a plane that is framed at first: its middle and its size, across and down.
   * @param {Plane} plane
   */
  crop({ across, down }) {
    return [across, down].map((axis) => {
      const margin = MARGIN_MM / this.spacing[axis];
      const low = Math.max(0, this.box.start[axis] - margin);
      const high = Math.min(this.shape[axis], this.box.stop[axis] + margin);
      return { axis, middle: (low + high - 1) / 2, mm: (high - low) * this.spacing[axis] };
    });
  }

  /**
   * RAS mm from the centre of the first voxel.
   * @param {number[]} voxel
   */
  toMm(voxel) {
    const [i, j, k] = this.axes;
    return [0, 1, 2].map((axis) => dot(voxel, [i[axis], j[axis], k[axis]]));
  }

  /** @param {number[]} mm */
  fromMm(mm) {
    const [i, j, k] = this.axes;
    const volume = dot(i, cross(j, k));
    return [cross(j, k), cross(k, i), cross(i, j)].map((row) => dot(row, mm) / volume);
  }

  /**
   * The voxel of the scan that is nearest a point of the grid.
   * @param {number[]} point
   */
  nearest(point) {
    return point.map((value, axis) => clamp(Math.round(value), 0, this.shape[axis] - 1));
  }

  /** @param {number[]} point */
  holds(point) {
    return point.every((value, axis) => value >= -0.5 && value < this.shape[axis] - 0.5);
  }
}
