/** Keeps a sitting's mask and clock events: in this browser at once, then on the server. */
/** @import { Clock } from "./clock.js" */
import { ApiError, call } from "../api.js";
import * as shelf from "../shelf.js";

const PREFIX = "segjury.correction.";
const EVERY_MS = 700;
const QUIET_MS = 2000;

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  let text = "";
  for (let at = 0; at < bytes.length; at += 0x8000) {
    text += String.fromCharCode(...bytes.subarray(at, at + 0x8000));
  }
  return btoa(text);
}

/** @param {string} text */
export const fromBase64 = (text) => Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));

/**
 * Send what closed or crashed tabs left behind.
 * @param {typeof call} send
 * @param {() => void} [tell] that edits were refused; without it they are kept for a page that can
 */
export async function sendLeftovers(send, tell) {
  for (const [key, { url, work }] of shelf.all(PREFIX)) {
    try {
      await send("POST", url, work);
    } catch (error) {
      if (!(error instanceof ApiError) || error.passing) throw error;
      // A 404 is for someone else's, who also uses this browser. A 410 is for an erased case.
      const worthTelling = work.snapshot && error.status !== 410;
      if (error.status === 404 || (worthTelling && !tell)) continue;
      if (worthTelling) tell?.();
    }
    shelf.remove(key);
  }
}

/** Whether a 404 means that the case is gone, not that someone else signed in from another tab. */
async function isSameUser() {
  const account = await call("GET", "/api/account/").catch(() => null);
  return account?.username === document.body.dataset.user;
}

/** Fires "state", and "refused" (detail: why) when the server will take no more from this tab. */
export class Keeper extends EventTarget {
  /** @type {number | null} */
  trouble = null;
  /** Whether the server lacks an edit. */
  unsaved = false;
  /** Whether that edit is not in the browser's storage either. */
  fragile = false;
  refused = false;
  #edited = false;
  /** @type {string | null} */
  #snapshot = null;
  /** @type {string[]} */
  #seeds = [];
  #number = 0;
  #sentAt = 0;
  #shelving = Promise.resolve();
  /** @type {Promise<void> | null} */
  #sending = null;
  #timer = 0;

  /**
   * @param {{ url: string, sitting: string, clock: Clock, snapshots: () => Promise<Uint8Array[]> }} of
   */
  constructor(of) {
    super();
    this.of = of;
    this.start();
  }

  start() {
    this.#timer = setInterval(() => this.#save(), EVERY_MS);
  }

  edited() {
    const news = !this.unsaved;
    this.#edited = this.unsaved = this.fragile = true;
    if (news) this.dispatchEvent(new Event("state"));
  }

  /** A slow or hanging request never holds up the copy in the browser. */
  async #save() {
    this.of.clock.checkPresence();
    await this.shelve();
    const { clock } = this.of;
    const due = this.#snapshot || clock.events.length || clock.now - this.#sentAt > QUIET_MS;
    if (due && !this.refused) this.#sendOnce();
  }

  #sendOnce() {
    return (this.#sending ??= this.#send().finally(() => (this.#sending = null)));
  }

  shelve() {
    this.#shelving = this.#shelving.then(async () => {
      if (this.#edited) {
        this.#edited = false;
        [this.#snapshot, ...this.#seeds] = (await this.of.snapshots()).map(toBase64);
        this.#number += 1;
      }
      if (this.refused || !(this.#snapshot || this.of.clock.events.length)) return;
      const stored = shelf.put(this.#key, { url: this.of.url, work: this.#work });
      this.fragile = this.#edited || (this.unsaved && !stored);
    });
    return this.#shelving;
  }

  /** Resolves when the server has all, up to now, or has refused it. */
  async drain() {
    const until = this.of.clock.now;
    while (!this.refused && (this.unsaved || this.#sentAt < until)) {
      await this.shelve();
      await this.#sendOnce();
      if (this.trouble !== null) await new Promise((retry) => setTimeout(retry, EVERY_MS));
    }
  }

  stop() {
    clearInterval(this.#timer);
  }

  get #key() {
    return PREFIX + this.of.sitting;
  }

  get #work() {
    const { sitting, clock } = this.of;
    const mask = { snapshot: this.#snapshot, seeds: this.#seeds, snapshot_number: this.#number };
    return { sitting, now_ms: clock.now, events: [...clock.events], ...mask };
  }

  async #send() {
    const work = this.#work;
    try {
      await call("POST", this.of.url, work);
      this.trouble = null;
      this.#sentAt = work.now_ms;
      this.of.clock.events.splice(0, work.events.length);
      if (work.snapshot_number === this.#number) {
        [this.#snapshot, this.#seeds] = [null, []];
        shelf.remove(this.#key);
      }
      this.unsaved = this.#edited || this.#snapshot !== null;
      this.fragile &&= this.unsaved;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.passing) this.trouble = error.status;
      else if (error.status !== 404) this.#refuse(error.message);
      else if (await isSameUser()) this.#refuse("This case is no longer one of yours.");
      else this.trouble = 401;
    }
    this.dispatchEvent(new Event("state"));
  }

  /** @param {string} why */
  #refuse(why) {
    this.refused = true;
    this.trouble = null;
    this.fragile = false;
    shelf.remove(this.#key);
    this.dispatchEvent(new CustomEvent("refused", { detail: why }));
  }
}
