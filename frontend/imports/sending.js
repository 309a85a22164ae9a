/** Uploading many files as one run of bytes, in pieces, so that a break costs one piece at most. */
import { ApiError, call, isSignedOut } from "../api.js";

const FIRST_PIECE_BYTES = 2 ** 18;
const LARGEST_PIECE_BYTES = 2 ** 23;
const QUICK_MS = 2000;
const RETRY_MS = 2000;

/** @typedef {(sent: number, size: number, trouble: string) => void} Report */

/**
 * A browser reports a file that it cannot read as a network failure, which would be tried for ever.
 * @param {Blob} piece
 */
async function inMemory(piece) {
  try {
    return new Blob([await piece.arrayBuffer()], { type: "application/octet-stream" });
  } catch {
    throw new Error("A file was changed or moved, or cannot be read. Choose the files again.");
  }
}

/**
 * @param {string} url the study's imports
 * @param {import("./dropping.js").Chosen[]} chosen
 * @param {Report} report
 */
export async function send(url, chosen, report) {
  // In one order however they were chosen, so that the server knows them again.
  chosen.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  const files = chosen.map(({ name, file }) => ({
    name,
    size: file.size,
    modified: file.lastModified,
  }));
  const listing = new Blob([JSON.stringify({ files })], { type: "application/json" });
  let state = await call("POST", url, listing);
  const whole = new Blob(chosen.map(({ file }) => file));
  let length = FIRST_PIECE_BYTES;
  report(state.received, state.size, "");
  while (state.stage === "uploading") {
    const { id, received, size } = state;
    const piece = await inMemory(whole.slice(received, received + length));
    const started = performance.now();
    try {
      state = await call("PUT", `${url}${id}/bytes/?offset=${received}`, piece);
      const quick = performance.now() - started < QUICK_MS;
      if (quick) length = Math.min(2 * length, LARGEST_PIECE_BYTES);
      report(state.received, size, "");
    } catch (error) {
      if (!(error instanceof ApiError && error.passing)) throw error;
      const lost = "The connection is lost. The upload goes on when it is back.";
      report(received, size, isSignedOut(error.status) ? "Sign in again in another tab." : lost);
      length = FIRST_PIECE_BYTES;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
