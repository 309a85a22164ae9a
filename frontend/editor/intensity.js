/** Holding a brush to a range of the scan's values. */
/** @import { Bench } from "./bench.js" */
/** @import { Settings } from "./settings.js" */
/** @import { TakeRun } from "./shapes.js" */

const TAIL = 0.02;

/**
 * Pass on only the parts of each run whose values are allowed.
 * @type {(bench: Bench, settings: Settings, take: TakeRun) => TakeRun}
 */
export function heldToRange(bench, { intensity, low, high }, take) {
  if (intensity === "any") return take;
  const { scan, header, grid } = bench.scene.data;
  const [least, most] = [Math.min(low, high), Math.max(low, high)].map(
    (value, n) => (value - header.offset) / header.step + (n ? 1e-6 : -1e-6),
  );
  const within = intensity === "within";
  /** @type {(Uint16Array | null)[]} */
  const slices = [];
  return (first, stop, j, k) => {
    if (stop <= first) return;
    const codes = (slices[k] ??= scan.slice(k));
    if (!codes) bench.notice = "Slices that have not loaded were left as they are.";
    const row = j * grid.shape[0];
    for (let i = first, from = first; codes && i <= stop; i++) {
      if (i < stop && (codes[row + i] >= least && codes[row + i] <= most) === within) continue;
      if (i > from) take(from, i, j, k);
      from = i + 1;
    }
  };
}

/**
 * The range of most of the contour in the axial slice, or if it has none there, the window's.
 * @param {Bench} bench
 */
export function typicalRange({ mask, scene }) {
  const { start, stop } = mask.box;
  const values = [];
  for (let j = start[1]; j < stop[1]; j++) {
    for (let i = start[0]; i < stop[0]; i++) {
      const voxel = [i, j, scene.position[2]];
      const value = mask.at(voxel) ? scene.data.scan.valueAt(voxel) : null;
      if (value !== null) values.push(value);
    }
  }
  const sorted = Float64Array.from(values).sort();
  const { level, width } = scene.window;
  const [low, high] = [TAIL, 1 - TAIL]
    .map((share) => sorted[Math.floor(share * sorted.length)] ?? level + (share - 0.5) * width)
    .map((value) => (width < 20 ? Number(value.toPrecision(3)) : Math.round(value)));
  return { low, high };
}
