/** Calls to the REST API. */
import { idleHeader } from "./idle.js";

const TIMEOUT_MS = 20_000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 when the server could not be reached
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may yet succeed. */
  get passing() {
    return isSignedOut(this.status) || [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** @param {number} status */
export const isSignedOut = (status) => status === 401 || status === 403;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Read each time, because signing in again changes it. */
const csrfToken = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "";

/**
 * Files and bytes may take any time, and count as activity so that a long upload can finish.
 * Anything else is sent as JSON, and gives up after a while.
 * @param {object | undefined} body
 * @returns {RequestInit}
 */
function carrying(body) {
  const headers = { "X-CSRFToken": csrfToken() };
  if (body instanceof FormData || body instanceof Blob) return { headers, body };
  return {
    headers: { ...headers, ...idleHeader(), "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
}

/**
 * @param {string} method
 * @param {string} url
 * @param {object} [body]
 * @returns {Promise<any>} the reply's JSON, or else its bytes
 */
export async function call(method, url, body) {
  let response, reply;
  try {
    response = await fetch(url, { method, ...carrying(body) });
    const json = response.headers.get("Content-Type")?.includes("json") && response.status !== 204;
    reply = await (json ? response.json() : response.arrayBuffer());
  } catch {
    throw new ApiError(0, "The server cannot be reached. Try again in a moment.");
  }
  if (response.ok) return reply;
  const detail = isSignedOut(response.status)
    ? "Your sign-in has expired. Sign in again in another tab, then repeat this."
    : reply.detail;
  throw new ApiError(response.status, detail || `The server failed (${response.status}).`);
}

/** Random hexadecimal digits. Plain HTTP has no crypto.randomUUID. */
export function randomKey() {
  const words = crypto.getRandomValues(new Uint32Array(3));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}
