/** @import { Box } from "./wire.js" */

const BITS_SET = Uint8Array.from({ length: 256 }, (_, n) => n.toString(2).split("1").length - 1);

/** A contour's voxels on the display grid, one bit each, stored within a box. */
export class Mask {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    const corners = [...new Uint32Array(buffer, 0, 6)];
    /** @type {Box} */
    this.box = { start: corners.slice(0, 3), stop: corners.slice(3) };
    this.bits = new Uint8Array(buffer, 24);
    this.rowBytes = Math.ceil((corners[3] - corners[0]) / 8);
  }

  /**
   * The eight voxels of the byte that holds voxel (i, j, k).
   * @param {number} i
   * @param {number} j
   * @param {number} k
   */
  byte(i, j, k) {
    const { start, stop } = this.box;
    if (k < start[2] || k >= stop[2] || j < start[1] || j >= stop[1]) return 0;
    if (i < start[0] || i >= stop[0]) return 0;
    const row = (k - start[2]) * (stop[1] - start[1]) + j - start[1];
    return this.bits[row * this.rowBytes + ((i - start[0]) >> 3)];
  }

  /**
   * 1 inside the contour, else 0.
   * @param {number[]} voxel
   */
  at(voxel) {
    return (this.byte(voxel[0], voxel[1], voxel[2]) >> (voxel[0] & 7)) & 1;
  }

  /** @param {number} k */
  touchesSlice(k) {
    const { start, stop } = this.box;
    if (k < start[2] || k >= stop[2]) return false;
    const size = (stop[1] - start[1]) * this.rowBytes;
    return this.bits.subarray((k - start[2]) * size, (k - start[2] + 1) * size).some(Boolean);
  }
}

/**
 * For each axial slice, the number of voxels that some of the masks hold and others do not.
 * @param {Mask[]} masks
 * @param {Box} box holds them all
 */
export function differencesBySlice(masks, { start, stop }) {
  const counts = new Uint32Array(stop[2]);
  for (let k = start[2]; k < stop[2]; k++) {
    for (let j = start[1]; j < stop[1]; j++) {
      for (let i = start[0] & ~7; i < stop[0]; i += 8) {
        let some = 0;
        let all = 255;
        for (const mask of masks) {
          const byte = mask.byte(i, j, k);
          some |= byte;
          all &= byte;
        }
        counts[k] += BITS_SET[some ^ all];
      }
    }
  }
  return counts;
}
