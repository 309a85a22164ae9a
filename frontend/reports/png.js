/** A canvas as a PNG file that states its resolution. */

export const DPI = 300;
const SIGNATURE_BYTES = 8;
/** A chunk's length, type and checksum. */
const FRAME_BYTES = 12;

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

function resolutionChunk() {
  const chunk = new Uint8Array(FRAME_BYTES + 9);
  const view = new DataView(chunk.buffer);
  const perMetre = Math.round(DPI / 0.0254);
  view.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  view.setUint32(8, perMetre);
  view.setUint32(12, perMetre);
  view.setUint8(16, 1); // the unit is the metre
  view.setUint32(17, crc32(chunk.subarray(4, 17)));
  return chunk;
}

/** @param {HTMLCanvasElement} canvas */
export async function printablePng(canvas) {
  /** @type {Blob | null} */
  const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
  if (!blob) throw new Error("The browser could not make the picture.");
  const file = await blob.arrayBuffer();
  const parts = [new Uint8Array(file, 0, SIGNATURE_BYTES)];
  for (let at = SIGNATURE_BYTES; at < file.byteLength;) {
    const chunk = new Uint8Array(file, at, FRAME_BYTES + new DataView(file).getUint32(at));
    const type = String.fromCharCode(...chunk.subarray(4, 8));
    if (type !== "pHYs") parts.push(chunk);
    if (type === "IHDR") parts.push(resolutionChunk());
    at += chunk.length;
  }
  return new Blob(parts, { type: "image/png" });
}
