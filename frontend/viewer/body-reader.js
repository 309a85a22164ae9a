const CHUNK_BYTES = 1 << 16;

/**
 * Where the stream allows it, every chunk comes in the same small buffer. Chunks of the
 * browser's own making would linger, a whole scan's worth, until a full collection.
 * @param {ReadableStream<Uint8Array>} stream
 * @returns {() => Promise<Uint8Array | undefined>} gives the next chunk, which spoils the last
 */
function chunksOf(stream) {
  try {
    const reader = stream.getReader({ mode: "byob" });
    let buffer = new ArrayBuffer(CHUNK_BYTES);
    return async () => {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return undefined;
      buffer = value.buffer;
      return value;
    };
  } catch {
    const reader = stream.getReader();
    return async () => (await reader.read()).value;
  }
}

/** Reads a body piece by piece while the rest is still on its way. */
export class BodyReader {
  #nextChunk;
  #onProgress;
  /** @type {Uint8Array} */
  #rest = new Uint8Array();

  /**
   * @param {ReadableStream<Uint8Array>} body
   * @param {() => void} onProgress
   */
  constructor(body, onProgress) {
    this.#nextChunk = chunksOf(body);
    this.#onProgress = onProgress;
  }

  /** @param {number} length */
  async bytes(length) {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length;) {
      const chunk = this.#rest.length ? this.#rest : await this.#nextChunk();
      if (!chunk) throw new Error("The body ended early");
      this.#onProgress();
      const piece = chunk.subarray(0, length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      this.#rest = chunk.subarray(piece.length);
    }
    return bytes;
  }

  async number() {
    return new DataView((await this.bytes(4)).buffer).getUint32(0, true);
  }

  /** A gzip file behind its length, unzipped. */
  async section() {
    const zipped = await this.bytes(await this.number());
    // A gzip file ends with the length of its content.
    const length = new DataView(zipped.buffer).getUint32(zipped.length - 4, true);
    const { readable, writable } = new DecompressionStream("gzip");
    const writer = writable.getWriter();
    const content = new BodyReader(readable, this.#onProgress).bytes(length);
    await Promise.all([content, writer.write(zipped), writer.close()]);
    return (await content).buffer;
  }

  /** Read to the end, so that the connection can be used again. */
  async finish() {
    if (this.#rest.length || (await this.#nextChunk())) throw new Error("The body is too long");
  }
}
