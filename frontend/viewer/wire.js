/** Decoding what `inference.display` writes. The format is set out in docs/viewer.md. */

/**
 * @typedef {{ shape: number[], stride: number[], slab_slices: number }} Level
 * @typedef {{ level: number, width: number }} GreyWindow
 * @typedef {{ start: number[], stop: number[] }} Box
 *
 * @typedef {object} Header
 * @property {number[][]} axes one step along i, j and k, in RAS mm
 * @property {Level[]} levels the scan, then an overview if the scan is large
 * @property {number} resident_slices
 * @property {number} offset
 * @property {number} step
 * @property {string} modality
 * @property {GreyWindow} window
 *
 * @typedef {object} Mesh Each array holds all first components, then all second, then all third.
 * @property {number[]} origin
 * @property {number} step
 * @property {Uint16Array} positions
 * @property {Uint8Array} normals
 * @property {Uint8Array} openness
 * @property {Uint32Array} faces
 */

/**
 * Undo the byte shuffle, the zigzag code and the differences.
 * @template {Uint8Array | Uint16Array | Uint32Array} T
 * @param {Uint8Array} bytes
 * @param {T} values filled and returned
 */
export function unpack(bytes, values) {
  const count = values.length;
  const width = values.BYTES_PER_ELEMENT;
  for (let n = 0, value = 0; n < count; n++) {
    let code = bytes[n];
    if (width > 1) code |= bytes[count + n] << 8;
    if (width > 2) code |= (bytes[2 * count + n] << 16) | (bytes[3 * count + n] << 24);
    value = (value + ((code >>> 1) ^ -(code & 1))) | 0;
    values[n] = value;
  }
  return values;
}

/**
 * Give memory back now, where the browser can, and not at some later collection. Only for
 * arrays that no browser interface has touched: it keeps those, and would then stop counting them.
 * @param {ArrayBufferView | null | undefined} array
 */
export function release(array) {
  const buffer = /** @type {{ transfer?: (size: number) => void } | undefined} */ (array?.buffer);
  if (array?.byteLength) buffer?.transfer?.(0);
}

/**
 * @param {ArrayBuffer} buffer
 * @returns {Mesh}
 */
export function decodeMesh(buffer) {
  const [vertices, faces] = new Uint32Array(buffer, 0, 2);
  const [x, y, z, step] = new Float32Array(buffer, 8, 4);
  const bytes = new Uint8Array(buffer, 24);
  const mesh = {
    origin: [x, y, z],
    step,
    positions: unpack(bytes, new Uint16Array(3 * vertices)),
    normals: unpack(bytes.subarray(6 * vertices), new Uint8Array(3 * vertices)),
    openness: unpack(bytes.subarray(9 * vertices), new Uint8Array(vertices)),
    faces: unpack(bytes.subarray(10 * vertices), new Uint32Array(3 * faces)),
  };
  release(bytes);
  return mesh;
}
