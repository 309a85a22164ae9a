import { idleHeader } from "../idle.js";
import { BodyReader } from "./body-reader.js";

const STALL_MS = 20_000;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 4000;

/** @param {number} status 0 for a lost connection */
const worthRetrying = (status) => [0, 401, 403, 408, 429].includes(status) || status >= 500;

/** One case's requests: retries them, and knows whether any is failing. */
export class Downloads {
  #stop = new AbortController();
  /** @type {Map<string, number>} */
  #failing = new Map();
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** The HTTP status of a failing request, 0 for no connection, or null when all is well. */
  get trouble() {
    return this.#failing.size ? Math.max(...this.#failing.values()) : null;
  }

  abort() {
    this.#stop.abort();
  }

  /**
   * Fetch until `read` has taken the whole body, unless that is hopeless or no longer wanted.
   * @param {string} url
   * @param {(body: BodyReader) => Promise<void>} read
   */
  async get(url, read) {
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      const failure = await this.#attempt(url, read);
      if (this.#stop.signal.aborted) return;
      if (failure === null) this.#failing.delete(url);
      else this.#failing.set(url, failure);
      this.#onChange();
      if (failure === null || !worthRetrying(failure)) return;
      await new Promise((resume) => setTimeout(resume, wait));
    }
  }

  /**
   * @param {string} url
   * @param {(body: BodyReader) => Promise<void>} read
   * @returns {Promise<number | null>} the failure's status, or null
   */
  async #attempt(url, read) {
    if (this.#stop.signal.aborted) return 0;
    const request = new AbortController();
    const abort = () => request.abort();
    let watchdog = 0;
    const alive = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(abort, STALL_MS);
    };
    this.#stop.signal.addEventListener("abort", abort);
    try {
      alive();
      const response = await fetch(url, { signal: request.signal, headers: idleHeader() });
      if (!response.ok || !response.body) return response.status;
      // A proxy that wants a new sign-in answers with its own page.
      if (response.headers.get("Content-Type")?.includes("html")) return 401;
      const body = new BodyReader(response.body, alive);
      await read(body);
      await body.finish();
      return null;
    } catch {
      return 0;
    } finally {
      clearTimeout(watchdog);
      this.#stop.signal.removeEventListener("abort", abort);
      abort();
    }
  }
}
