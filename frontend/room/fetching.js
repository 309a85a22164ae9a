/** Getting a reading's description and pictures, ahead of time where possible. */
/** @import { CaseData } from "../viewer/case-data.js" */
/** @import { Reading } from "./types.js" */
import { ApiError, call } from "../api.js";
import { loadCase } from "../viewer/case-data.js";
import { showTrouble } from "./frame.js";

const RETRY_MS = 1500;

/** @typedef {{ reading: Reading, data: CaseData }} Fetched */

/**
 * Repeats a request until the server answers it, one way or the other.
 * @type {typeof call}
 */
export async function insist(method, url, body) {
  try {
    for (;;) {
      try {
        return await call(method, url, body);
      } catch (error) {
        if (!(error instanceof ApiError && error.passing)) throw error;
        showTrouble("request", error.status);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  } finally {
    showTrouble("request", null);
  }
}

/**
 * @param {string} url of a reading in the API
 * @param {boolean} ahead
 * @returns {Promise<Fetched>}
 */
async function fetchReading(url, ahead) {
  /** @type {Reading} */
  const reading = await (ahead ? call : insist)("GET", url);
  const data = loadCase({
    header: reading.header,
    box: reading.box,
    slabUrl: (index) => `${url}scan/${index}/`,
    contoursUrl: `${url}contours/`,
    slice: reading.position?.[2],
    ahead,
  });
  return { reading, data };
}

/** Holds at most the case in view and the one after it. */
export class Fetcher {
  /** @type {Fetched | null} */
  #current = null;
  /** @type {{ url: string, result: Promise<Fetched | null> } | null} */
  #ahead = null;

  /** @param {string} url */
  fetchAhead(url) {
    this.#dropAhead();
    this.#ahead = { url, result: fetchReading(url, true).catch(() => null) };
  }

  /** @param {string} url */
  async take(url) {
    this.#current?.data.dispose();
    this.#current = null;
    if (this.#ahead?.url !== url) this.#dropAhead();
    const ready = await this.#ahead?.result;
    this.#ahead = null;
    // What failed while it was fetched ahead gets a fresh start.
    const sound = ready?.data.trouble === null;
    if (!sound) ready?.data.dispose();
    this.#current = sound ? ready : await fetchReading(url, false);
    return this.#current;
  }

  #dropAhead() {
    this.#ahead?.result.then((fetched) => fetched?.data.dispose());
    this.#ahead = null;
  }
}
