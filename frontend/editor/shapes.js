/** The voxels whose centres lie in a shape, as runs along i. */
/** @import { Box } from "../viewer/wire.js" */
import { dot, minus } from "../viewer/grid.js";

/** @typedef {(first: number, stop: number, j: number, k: number) => void} TakeRun */

const NOWHERE = [Infinity, -Infinity];

/**
 * All that a ball covers on its way along a straight line. The voxels that its centre passes
 * always count, so that a brush finer than a voxel still leaves an unbroken line.
 * @param {{ from: number[], to: number[], radiusMm: number, spacing: number[] }} sweep
 * @param {Box} box the part of the grid that may be touched
 * @param {TakeRun} take
 */
export function sweepBall({ from, to, radiusMm, spacing }, box, take) {
  const [low, high] = [-1, 1].map((side) =>
    spacing.map((mm, n) => side * Math.max(side * from[n], side * to[n]) + (side * radiusMm) / mm),
  );
  const start = low.map((value, n) => Math.max(box.start[n], Math.ceil(value)));
  const stop = high.map((value, n) => Math.min(box.stop[n], Math.floor(value) + 1));
  const along = minus(to, from).map((voxels, n) => voxels * spacing[n]);
  for (let k = start[2]; k < stop[2]; k++) {
    for (let j = start[1]; j < stop[1]; j++) {
      const [y, z] = [(j - from[1]) * spacing[1], (k - from[2]) * spacing[2]];
      const [left, right] = capsuleChord(y, z, along, radiusMm);
      const first = Math.max(start[0], Math.ceil(from[0] + left / spacing[0]));
      take(first, Math.min(stop[0], Math.floor(from[0] + right / spacing[0]) + 1), j, k);
    }
  }
  const steps = Math.max(1, Math.ceil(Math.max(...minus(to, from).map(Math.abs))));
  for (let step = 0; step <= steps; step++) {
    const voxel = from.map((value, n) => Math.round(value + ((to[n] - value) * step) / steps));
    const [i, j, k] = voxel;
    if (voxel.every((at, n) => at >= box.start[n] && at < box.stop[n])) take(i, i + 1, j, k);
  }
}

/**
 * Where the line at y and z enters and leaves a capsule that runs from the origin to `along`.
 * @type {(y: number, z: number, along: number[], radius: number) => number[]}
 */
function capsuleChord(y, z, along, radius) {
  const near = Math.sqrt(radius ** 2 - y ** 2 - z ** 2);
  const far = Math.sqrt(radius ** 2 - (y - along[1]) ** 2 - (z - along[2]) ** 2);
  let [left, right] = tubeChord(y, z, along, radius);
  if (near >= 0) [left, right] = [Math.min(left, -near), Math.max(right, near)];
  if (far >= 0) [left, right] = [Math.min(left, along[0] - far), Math.max(right, along[0] + far)];
  return [left, right];
}

/** @type {typeof capsuleChord} */
function tubeChord(y, z, along, radius) {
  const [dx, dy, dz] = along;
  const aside = dy ** 2 + dz ** 2;
  if (aside < 1e-12) return NOWHERE; // along the line itself, the two ends span the tube
  const length2 = dot(along, along);
  const ahead = y * dy + z * dz;
  const half = Math.sqrt(length2 * (aside * radius ** 2 - (y * dz - z * dy) ** 2)) / aside;
  let [left, right] = [(dx * ahead) / aside - half, (dx * ahead) / aside + half];
  if (dx) {
    const [a, b] = [-ahead / dx, (length2 - ahead) / dx];
    [left, right] = [Math.max(left, Math.min(a, b)), Math.min(right, Math.max(a, b))];
  } else if (ahead < 0 || ahead > length2) return NOWHERE;
  return left <= right ? [left, right] : NOWHERE;
}

/**
 * The voxels that are seen inside a closed line, or outside it, in a slice or in the 3D view.
 * A line that overlaps itself encloses all that it goes round.
 * @param {{ points: number[][], flatten: (voxel: number[]) => number[], outside: boolean }} loop
 *   `flatten` is a parallel projection from the grid to the plane of the points
 * @param {Box} box
 * @param {TakeRun} take
 */
export function fillLoop({ points, flatten, outside }, { start, stop }, take) {
  // Turned so that every row of voxels runs along x, or is seen end on.
  const origin = flatten([0, 0, 0]);
  const [alongI, alongJ, alongK] = [0, 1, 2].map((n) =>
    minus(flatten([0, 0, 0].with(n, 1)), origin),
  );
  const pitch = Math.max(1e-9, Math.hypot(...alongI));
  const [cos, sin] = pitch > 1e-9 ? alongI.map((value) => value / pitch) : [1, 0];
  /** @param {number[]} point */
  const turn = ([x, y]) => [(x * cos + y * sin) / pitch, y * cos - x * sin];
  const edges = new Edges(points.map((point) => turn(minus(point, origin))));
  const [[xj, yj], [xk, yk]] = [turn(alongJ), turn(alongK)];
  for (let k = start[2]; k < stop[2]; k++) {
    for (let j = start[1]; j < stop[1]; j++) {
      let [first, winding] = [start[0], 0];
      for (const [x, turns] of edges.crossings(j * yj + k * yk)) {
        const i = Math.min(stop[0], Math.max(start[0], Math.ceil(x - j * xj - k * xk)));
        if ((winding === 0) === outside) take(first, i, j, k);
        [first, winding] = [i, winding + turns];
      }
      if (outside) take(first, stop[0], j, k);
    }
  }
}

/** A closed line's edges, sorted into bands of y so that a row meets only a few. */
class Edges {
  /** @type {number[][][]} */
  #bands;
  #top;
  #bandHeight;

  /** @param {number[][]} points */
  constructor(points) {
    const ys = points.map(([, y]) => y);
    this.#top = ys.reduce((a, b) => Math.min(a, b));
    const height = ys.reduce((a, b) => Math.max(a, b)) - this.#top;
    this.#bandHeight = height / Math.min(points.length, 256) || 1;
    this.#bands = Array.from({ length: this.#band(this.#top + height) + 1 }, () => []);
    points.forEach((from, n) => {
      const to = points[(n + 1) % points.length];
      const [first, last] = [this.#band(from[1]), this.#band(to[1])].sort((a, b) => a - b);
      for (let band = first; band <= last; band++) this.#bands[band].push([...from, ...to]);
    });
  }

  /**
   * @param {number} y
   * @returns {number[][]} from the left, each crossing's x and its direction, 1 or -1
   */
  crossings(y) {
    const found = [];
    for (const [x0, y0, x1, y1] of this.#bands[this.#band(y)] ?? []) {
      if (y0 <= y === y1 <= y) continue;
      found.push([x0 + ((y - y0) * (x1 - x0)) / (y1 - y0), Math.sign(y1 - y0)]);
    }
    return found.sort((a, b) => a[0] - b[0]);
  }

  /** @param {number} y */
  #band(y) {
    return Math.floor((y - this.#top) / this.#bandHeight);
  }
}
