/** @import { Downloads } from "./download.js" */
/** @import { Header, Level } from "./wire.js" */
import { release, unpack } from "./wire.js";

const PARALLEL_REQUESTS = 3;

/** @param {Level} level */
const slabCount = (level) => Math.ceil(level.shape[2] / level.slab_slices);

/** A scan's voxels: the slabs nearest the reader's slice, and a large scan's overview. */
export class Scan {
  /** Goes up whenever a slab arrives. */
  version = 0;
  /** @type {Map<number, Uint16Array>} */
  #slabs = new Map();
  /** @type {Set<number>} */
  #requested = new Set();
  /** @type {number[]} */
  #wanted = [];
  #slabUrl;
  #downloads;

  /**
   * @param {Header} header
   * @param {(slab: number) => string} slabUrl
   * @param {Downloads} downloads
   */
  constructor(header, slabUrl, downloads) {
    this.header = header;
    this.#slabUrl = slabUrl;
    this.#downloads = downloads;
  }

  get loading() {
    return this.#wanted.some((slab) => !this.#slabs.has(slab));
  }

  /**
   * Fetch outwards from slice k, and drop what no longer fits in memory.
   * @param {number} k
   * @param {boolean} alone fetch only the slab that holds the slice
   */
  centreOn(k, alone) {
    const [full, overview] = this.header.levels;
    const room = Math.max(3, Math.ceil(this.header.resident_slices / full.slab_slices));
    const near = nearestFirst(full, k).slice(0, alone ? 1 : room);
    const rough = overview && !alone ? nearestFirst(overview, k) : [];
    // The overview comes after the first few slabs: it completes the other planes soonest.
    near.splice(5, 0, ...rough.map((slab) => slab + slabCount(full)));
    this.#want(near);
  }

  dispose() {
    this.#want([]);
  }

  /**
   * The codes of axial slice k, i running fastest, or null if they have not arrived.
   * @param {number} k
   * @param {number} level 0 for the scan, 1 for its overview
   */
  slice(k, level = 0) {
    const { levels } = this.header;
    if (level >= levels.length) return null;
    const { shape, stride, slab_slices: depth } = levels[level];
    const slice = Math.min(Math.round(k / stride[2]), shape[2] - 1);
    const slab = this.#slabs.get(Math.floor(slice / depth) + level * slabCount(levels[0]));
    const size = shape[0] * shape[1];
    return slab?.subarray((slice % depth) * size, ((slice % depth) + 1) * size) ?? null;
  }

  /**
   * The scan's own value, or null if its slice has not arrived.
   * @param {number[]} voxel
   */
  valueAt([i, j, k]) {
    const { levels, offset, step } = this.header;
    const codes = this.slice(k);
    return codes && offset + step * codes[j * levels[0].shape[0] + i];
  }

  /** @param {number[]} slabs */
  #want(slabs) {
    this.#wanted = slabs;
    for (const [slab, codes] of this.#slabs) {
      if (slabs.includes(slab)) continue;
      release(codes);
      this.#slabs.delete(slab);
    }
    this.#pump();
  }

  #pump() {
    const [first] = this.#wanted;
    for (const slab of this.#wanted) {
      // The slab in view waits for no other, and has the line to itself.
      const limit = slab === first ? PARALLEL_REQUESTS + 1 : PARALLEL_REQUESTS;
      if (this.#requested.size >= limit || (slab !== first && !this.#slabs.has(first))) return;
      if (!this.#slabs.has(slab) && !this.#requested.has(slab)) this.#fetch(slab);
    }
  }

  /** @param {number} slab */
  async #fetch(slab) {
    let arrived = false;
    this.#requested.add(slab);
    await this.#downloads.get(this.#slabUrl(slab), async (body) => {
      const voxels = this.#voxelsIn(slab);
      const bytes = await body.bytes(2 * voxels);
      if (this.#wanted.includes(slab))
        this.#slabs.set(slab, unpack(bytes, new Uint16Array(voxels)));
      release(bytes);
      this.version++;
      arrived = true;
    });
    // A slab that was refused for good stays requested, so that it is not asked for again.
    if (arrived) this.#requested.delete(slab);
    this.#pump();
  }

  /** @param {number} slab */
  #voxelsIn(slab) {
    const [full, overview] = this.header.levels;
    const rough = slab >= slabCount(full);
    const { shape, slab_slices: depth } = rough ? overview : full;
    const firstSlice = (rough ? slab - slabCount(full) : slab) * depth;
    return shape[0] * shape[1] * Math.min(depth, shape[2] - firstSlice);
  }
}

/**
 * @param {Level} level
 * @param {number} k
 */
function nearestFirst(level, k) {
  const here = (k / level.stride[2] + 0.5) / level.slab_slices - 0.5;
  const slabs = Array.from({ length: slabCount(level) }, (_, slab) => slab);
  return slabs.sort((a, b) => Math.abs(a - here) - Math.abs(b - here));
}
