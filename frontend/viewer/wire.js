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
 * Give memory back now, where the browser can, and not at some later collection.
 * @param {ArrayBufferView | null | undefined} array
 */
export function release(array) {
  const buffer = /** @type {{ transfer?: (size: number) => void } | undefined} */ (array?.buffer);
  if (array?.byteLength) buffer?.transfer?.(0);
}

/** Reads a body piece by piece while the rest is still on its way. */
export class BodyReader {
  #reader;
  #onProgress;
  /** @type {Uint8Array} */
  #rest = new Uint8Array();

  /**
   * @param {ReadableStream<Uint8Array>} body
   * @param {() => void} onProgress
   */
  constructor(body, onProgress) {
    this.#reader = body.getReader();
    this.#onProgress = onProgress;
  }

  /** @param {number} length */
  async bytes(length) {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length;) {
      if (!this.#rest.length) {
        release(new Uint8Array(this.#rest.buffer));
        const { value } = await this.#reader.read();
        if (!value) throw new Error("The body ended early");
        this.#rest = value;
        this.#onProgress();
      }
      const piece = this.#rest.subarray(0, length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      this.#rest = this.#rest.subarray(piece.length);
    }
    return bytes;
  }

  async number() {
    return new DataView((await this.bytes(4)).buffer).getUint32(0, true);
  }

  /** A gzip file behind its length, unzipped. */
  async section() {
    const zipped = new Response(await this.bytes(await this.number()));
    return new Response(zipped.body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  }

  /** Read to the end, so that the connection can be used again. */
  async finish() {
    if (this.#rest.length || !(await this.#reader.read()).done) {
      throw new Error("The body is too long");
    }
  }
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
