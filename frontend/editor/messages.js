/** What goes to `inference.editing` and comes back; see docs/editor.md. */
/** @import { EditableMask } from "./editable-mask.js" */
import { BodyReader } from "../viewer/body-reader.js";

/** @typedef {(name: string, body: Uint8Array<ArrayBuffer>) => Promise<ArrayBuffer>} Transport */

/** The browser zips on the page's own thread, and this much takes it about a millisecond. */
const CHUNK_BYTES = 1 << 16;

/** Let a frame be drawn. Unlike a timer, this is not slowed in a hidden tab. */
function giveWay() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/**
 * The mask as it is at the call, zipped between frames.
 * @param {EditableMask} mask
 */
export async function snapshotOf(mask) {
  const bytes = mask.pack();
  const { readable, writable } = new CompressionStream("gzip");
  const zipped = new Response(readable).arrayBuffer();
  const writer = writable.getWriter();
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    await giveWay();
    await writer.write(bytes.subarray(at, at + CHUNK_BYTES));
  }
  await writer.close();
  return new Uint8Array(await zipped);
}

/** @param {Uint8Array[]} parts */
function joinSections(parts) {
  const body = new Uint8Array(parts.reduce((sum, part) => sum + 4 + part.length, 0));
  let at = 0;
  for (const part of parts) {
    new DataView(body.buffer).setUint32(at, part.length, true);
    body.set(part, at + 4);
    at += 4 + part.length;
  }
  return body;
}

/** @param {BodyInit} body one zipped section */
function readSection(body) {
  return new BodyReader(new Response(body).body ?? new ReadableStream(), () => {}).section();
}

/** @param {Uint8Array} snapshot */
export function unzipSnapshot(snapshot) {
  return readSection(joinSections([snapshot]));
}

/**
 * @param {Transport} run
 * @param {string} name
 * @param {object} values
 * @param {EditableMask[]} masks the contour, then any seeds or region
 * @returns {Promise<ArrayBuffer>} a mask or a mesh in the viewer's wire format
 */
export async function ask(run, name, values, masks) {
  const snapshots = await Promise.all(masks.map(snapshotOf));
  const text = new TextEncoder().encode(JSON.stringify(values));
  return readSection(await run(name, joinSections([text, ...snapshots])));
}

/** @param {unknown} error */
export function sentenceFor(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}
