/** @import { Edit } from "./outbox.js" */
/** @import { Values } from "./types.js" */

const TYPING_MS = 300;

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => canonical(a) === canonical(b);

/** Databases may reorder an object's keys. @param {unknown} value */
function canonical(value) {
  return JSON.stringify(value ?? null, (_, inner) =>
    inner?.constructor === Object ? Object.fromEntries(Object.entries(inner).sort()) : inner,
  );
}

/** What the server would refuse in a pasted text. @param {string} text */
export const cleanText = (text) => text.replaceAll("\0", "").replace(/\p{Surrogate}/gu, "\ufffd");

/** The answers on screen. Fires "change" whenever they do. */
export class Draft extends EventTarget {
  /** @type {Values} */
  values;
  /** As far as the outbox has been told. @type {Values} */
  #sent;
  #send;
  #timer = 0;

  /**
   * @param {Values} values
   * @param {(edits: Edit[]) => void} send
   */
  constructor(values, send) {
    super();
    this.values = this.#sent = values;
    this.#send = send;
  }

  /**
   * @param {string} field
   * @param {any} value null, "" or [] for no answer
   * @param {{ typing?: boolean }} how keystrokes are gathered for a moment
   */
  set(field, value, { typing = false } = {}) {
    this.values = { ...this.values, [field]: value };
    if (value === null || value.length === 0) delete this.values[field];
    if (typing) this.#timer ||= setTimeout(() => this.commit(), TYPING_MS);
    else this.commit();
    this.dispatchEvent(new Event("change"));
  }

  commit() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const [before, now] = [this.#sent, this.values];
    this.#sent = now;
    const edits = Object.keys({ ...before, ...now })
      .filter((field) => !same(before[field], now[field]))
      .map((field) => ({ field, base: before[field] ?? null, value: now[field] ?? null }));
    if (edits.length) this.#send(edits);
  }

  /** Take the server's draft, which has other tabs' edits too. @param {Values} values */
  adopt(values) {
    if (this.#timer || same(values, this.values)) return;
    this.values = this.#sent = values;
    this.dispatchEvent(new Event("change"));
  }
}
