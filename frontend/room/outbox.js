/** Draft changes on their way to the server. They wait in local storage until it has them. */
import { ApiError, call, randomKey } from "../api.js";
import * as shelf from "../shelf.js";

/**
 * @typedef {{ field: string, base: unknown, value: unknown }} Edit
 * @typedef {{ edits?: Edit[], active_ms?: number, slices_seen?: number[],
 *   position?: number[] | null }} Content
 * @typedef {{ token: string, change: Content & { writer: string, number: number } }} Letter
 */

const PREFIX = "segjury.unsent.";
const BATCH = 50;
const RETRY_MS = 2000;

/** Fires "state" when `trouble` or `waiting` changes, "merged" with a draft, and "refused". */
export class Outbox extends EventTarget {
  /**
   * The HTTP status that is holding changes up (0: no connection), or null.
   * @type {number | null}
   */
  trouble = null;
  /** Whether a change exists only in this page, because the browser would not store it. */
  fragile = false;
  #writer = randomKey();
  #number = 0;
  /** @type {Map<string, Letter>} */
  #letters = new Map();
  /** Readings of someone else who uses this browser. Their changes wait for them. */
  #foreign = new Set();
  #sending = Promise.resolve();
  #retry = 0;

  /** @param {string} [token] */
  waiting(token) {
    return [...this.#letters.values()].some((letter) => !token || letter.token === token);
  }

  /**
   * @param {string} token
   * @param {Content} content
   */
  add(token, content) {
    const change = { ...content, writer: this.#writer, number: ++this.#number };
    const key = `${PREFIX}${this.#writer}.${String(this.#number).padStart(9, "0")}`;
    this.#letters.set(key, { token, change });
    if (!shelf.put(key, { token, change })) this.fragile = true;
    this.#emit("state");
    this.flush();
  }

  /** Try once to send all that waits, from this page or any other. */
  flush() {
    this.#sending = this.#sending.then(() => this.#sendAll());
    return this.#sending;
  }

  /** Resolves when none of a reading's changes is waiting. @param {string} token */
  async sent(token) {
    while (this.waiting(token)) {
      await new Promise((changed) => this.addEventListener("state", changed, { once: true }));
    }
  }

  async #sendAll() {
    clearTimeout(this.#retry);
    this.#adoptStored();
    this.trouble = null;
    while (this.#letters.size && this.trouble === null) {
      const letters = [...this.#letters].sort(([a], [b]) => (a < b ? -1 : 1));
      const { token } = letters[0][1];
      await this.#send(token, letters.filter(([, each]) => each.token === token).slice(0, BATCH));
    }
    if (this.trouble === null) this.fragile = false;
    else this.#retry = setTimeout(() => this.flush(), RETRY_MS);
    this.#emit("state");
  }

  /**
   * @param {string} token
   * @param {[string, Letter][]} batch
   */
  async #send(token, batch) {
    let values = null;
    try {
      const changes = batch.map(([, letter]) => letter.change);
      ({ values } = await call("POST", `/api/readings/${token}/changes/`, { changes }));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.passing) return void (this.trouble = error.status);
      if (error.status === 404) this.#foreign.add(token);
      else if (batch.length > 1) return this.#sendSingly(token, batch);
      this.#emit("refused", { token, message: error.message });
    }
    for (const [key] of batch) this.#forget(key, token);
    if (values && !this.waiting(token)) this.#emit("merged", { token, values });
  }

  /**
   * So that one bad change does not take the others with it.
   * @param {string} token
   * @param {[string, Letter][]} batch
   * @returns {Promise<void>}
   */
  async #sendSingly(token, batch) {
    for (const letter of batch) if (this.trouble === null) await this.#send(token, [letter]);
  }

  #adoptStored() {
    for (const [key, letter] of shelf.all(PREFIX)) {
      if (!this.#foreign.has(letter.token)) this.#letters.set(key, letter);
    }
  }

  /** @type {(key: string, token: string) => void} */
  #forget(key, token) {
    this.#letters.delete(key);
    if (!this.#foreign.has(token)) shelf.remove(key);
  }

  /** @type {(type: string, detail?: object) => void} */
  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
