/** Calls to the REST API. */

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
    return isSignedOut(this.status) || this.status === 0 || this.status >= 500;
  }
}

/** @param {number} status */
export const isSignedOut = (status) => status === 401 || status === 403;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Read each time, because signing in again changes it. */
const csrfToken = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "";

/**
 * @param {string} method
 * @param {string} url
 * @param {object} [body] sent as JSON, unless it is FormData
 * @returns {Promise<any>}
 */
export async function call(method, url, body) {
  const files = body instanceof FormData;
  let response, text;
  try {
    response = await fetch(url, {
      method,
      headers: {
        "X-CSRFToken": csrfToken(),
        ...(!files && { "Content-Type": "application/json" }),
      },
      body: files ? body : JSON.stringify(body),
      signal: files ? null : AbortSignal.timeout(TIMEOUT_MS),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, "The server cannot be reached. Try again in a moment.");
  }
  const json = response.headers.get("Content-Type")?.includes("json") && text && JSON.parse(text);
  if (response.ok) return json;
  const detail = isSignedOut(response.status)
    ? "Your sign-in has expired. Sign in again in another tab, then repeat this."
    : json?.detail;
  throw new ApiError(response.status, detail || `The server failed (${response.status}).`);
}

/** Random hexadecimal digits. Plain HTTP has no crypto.randomUUID. */
export function randomKey() {
  const words = crypto.getRandomValues(new Uint32Array(3));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}
