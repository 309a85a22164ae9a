import { Mask } from "../viewer/mask.js";

/**
 * For each axial slice that changed, its words' exclusive-or as pairs of a value and a count.
 * Applying it twice gives the mask back, so it serves both undo and redo.
 * @typedef {Map<number, Uint32Array>} Difference
 */

const CORNER_BYTES = 24;

/** A mask that can change anywhere in the scan, and that the viewer draws like any other. */
export class EditableMask extends Mask {
  /** Goes up whenever a voxel changes. */
  version = 0;
  /**
   * The slices that the present step has changed, as they were before it.
   * @type {Map<number, Uint32Array>}
   */
  #before = new Map();
  /**
   * For each slice, a box that holds its voxels: i, j, and one past the last i and j.
   * @type {(number[] | null)[]}
   */
  #extents;
  #shape;
  #rowWords;
  #words;

  /** @param {number[]} shape */
  constructor(shape) {
    super(new ArrayBuffer(CORNER_BYTES));
    this.#shape = shape;
    this.#rowWords = Math.ceil(shape[0] / 32);
    this.#words = new Uint32Array(this.#rowWords * shape[1] * shape[2]);
    this.#extents = Array(shape[2]).fill(null);
  }

  get empty() {
    return this.box.stop[2] === 0;
  }

  /** @type {Mask["byte"]} */
  byte(i, j, k) {
    return (this.#words[this.#row(j, k) + (i >> 5)] >>> (i & 24)) & 255;
  }

  /** @param {number} k */
  touchesSlice(k) {
    return this.#extents[k] !== null;
  }

  /**
   * Set or clear the voxels of a row from `first` up to, but without, `stop`.
   * @type {(first: number, stop: number, j: number, k: number, inside: boolean) => void}
   */
  setRun(first, stop, j, k, inside) {
    if (stop <= first) return;
    const row = this.#row(j, k);
    const [firstWord, lastWord] = [first >> 5, (stop - 1) >> 5];
    const { version } = this;
    for (let n = firstWord; n <= lastWord; n++) {
      let run = n === firstWord ? -1 << (first & 31) : -1;
      if (n === lastWord) run &= -1 >>> (31 - ((stop - 1) & 31));
      const word = this.#words[row + n] | 0;
      const changed = inside ? word | run : word & ~run;
      if (changed === word) continue;
      this.#open(k);
      this.#words[row + n] = changed;
    }
    if (inside && this.version !== version) this.#extend(k, first & ~7, j, stop, j + 1);
  }

  /** @param {Mask} [source] a mask as the server sends it; without one, every voxel is cleared */
  replace(source = new Mask(new ArrayBuffer(CORNER_BYTES))) {
    const { start, stop } = source.box;
    const words = new Uint32Array(this.#rowWords * this.#shape[1]);
    const bytes = new Uint8Array(words.buffer);
    for (let k = 0, from = 0; k < this.#shape[2]; k++) {
      const sent = k >= start[2] && k < stop[2];
      if (!sent && !this.touchesSlice(k)) continue;
      words.fill(0);
      for (let j = start[1]; sent && j < stop[1]; j++) {
        const to = 4 * j * this.#rowWords + (start[0] >> 3);
        for (let n = 0; n < source.rowBytes; n++) bytes[to + n] = source.bits[from++];
      }
      if (same(words, this.#slice(k))) continue;
      this.#open(k);
      this.#slice(k).set(words);
    }
    this.#fit(this.#before.keys());
  }

  /** @returns {Difference} all that has changed since the last call */
  endStep() {
    const difference = new Map();
    for (const [k, before] of this.#before) difference.set(k, runsBetween(before, this.#slice(k)));
    this.#before.clear();
    this.#fit(difference.keys());
    return difference;
  }

  /** @param {Difference} difference */
  toggle(difference) {
    for (const [k, runs] of difference) {
      const words = this.#slice(k);
      for (let n = 0, at = 0; n < runs.length; at += runs[n + 1], n += 2) {
        for (let step = 0; runs[n] && step < runs[n + 1]; step++) words[at + step] ^= runs[n];
      }
      this.version++;
    }
    this.#fit(difference.keys());
  }

  /** A copy in the wire format, not yet zipped. */
  pack() {
    const { start, stop } = this.box;
    const rowBytes = Math.ceil((stop[0] - start[0]) / 8);
    const rows = (stop[1] - start[1]) * (stop[2] - start[2]);
    const packed = new Uint8Array(CORNER_BYTES + rows * rowBytes);
    new Uint32Array(packed.buffer, 0, 6).set([...start, ...stop]);
    const bytes = new Uint8Array(this.#words.buffer);
    for (let k = start[2], to = CORNER_BYTES; k < stop[2]; k++) {
      for (let j = start[1]; j < stop[1]; j++) {
        const from = 4 * this.#row(j, k) + (start[0] >> 3);
        for (let n = 0; n < rowBytes; n++) packed[to++] = bytes[from + n];
      }
    }
    return packed;
  }

  /** @type {(j: number, k: number) => number} */
  #row(j, k) {
    return (k * this.#shape[1] + j) * this.#rowWords;
  }

  /** @param {number} k */
  #slice(k) {
    return this.#words.subarray(this.#row(0, k), this.#row(0, k + 1));
  }

  /** @param {number} k a slice that is about to change */
  #open(k) {
    if (!this.#before.has(k)) this.#before.set(k, this.#slice(k).slice());
    this.version++;
  }

  /** @type {(k: number, i0: number, j0: number, i1: number, j1: number) => void} */
  #extend(k, i0, j0, i1, j1) {
    const extent = (this.#extents[k] ??= [i0, j0, i1, j1]);
    if (this.empty) this.box = { start: [i0, j0, k], stop: [i1, j1, k + 1] };
    const { start, stop } = this.box;
    start[0] = Math.min(start[0], (extent[0] = Math.min(extent[0], i0)));
    start[1] = Math.min(start[1], (extent[1] = Math.min(extent[1], j0)));
    start[2] = Math.min(start[2], k);
    stop[0] = Math.max(stop[0], (extent[2] = Math.max(extent[2], i1)));
    stop[1] = Math.max(stop[1], (extent[3] = Math.max(extent[3], j1)));
    stop[2] = Math.max(stop[2], k + 1);
  }

  /**
   * Tighten the box, which tracing and saving go through.
   * @param {Iterable<number>} slices those that have changed
   */
  #fit(slices) {
    for (const k of slices) this.#extents[k] = extentOf(this.#slice(k), this.#rowWords);
    this.box = { start: [0, 0, 0], stop: [0, 0, 0] };
    this.#extents.forEach((e, k) => e && this.#extend(k, e[0], e[1], e[2], e[3]));
  }
}

/** @type {(a: Uint32Array, b: Uint32Array) => boolean} */
function same(a, b) {
  for (let n = 0; n < a.length; n++) if (a[n] !== b[n]) return false;
  return true;
}

/** @type {(before: Uint32Array, after: Uint32Array) => Uint32Array} */
function runsBetween(before, after) {
  const runs = [];
  for (let at = 0, first = 0; at < before.length; first = at) {
    const value = before[at] ^ after[at];
    while (at < before.length && (before[at] ^ after[at]) === value) at++;
    runs.push(value, at - first);
  }
  return new Uint32Array(runs);
}

/** @type {(words: Uint32Array, rowWords: number) => number[] | null} */
function extentOf(words, rowWords) {
  const first = words.findIndex(Boolean);
  if (first < 0) return null;
  let [low, high, last] = [rowWords * 32, 0, first];
  for (let at = first; at < words.length; at++) {
    const word = words[at];
    if (!word) continue;
    const end = 32 * (at % rowWords) + 32;
    low = Math.min(low, end - 1 - Math.clz32(word & -word));
    high = Math.max(high, end - Math.clz32(word));
    last = at;
  }
  return [low & ~7, Math.floor(first / rowWords), high, Math.floor(last / rowWords) + 1];
}
