/** Reading time without idle gaps, the slices seen, and where the reader is. */
/** @import { Content } from "./outbox.js" */

const IDLE_MS = 60_000;

export class Activity {
  #activeMs = 0;
  /** @type {number | null} */
  #last = null;
  /** @type {Set<number>} */
  #seen = new Set();
  /** @type {number[] | null} */
  #position = null;

  constructor() {
    for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
      addEventListener(type, () => this.#tick(), { capture: true, passive: true });
    }
    document.addEventListener("visibilitychange", () => (this.#last = null));
  }

  /** The time up to each input counts, unless the one before was too long ago. */
  #tick() {
    const now = performance.now();
    if (this.#last !== null && now - this.#last < IDLE_MS) this.#activeMs += now - this.#last;
    this.#last = now;
  }

  /** A case has come on screen. The wait for it is not reading. */
  restartClock() {
    this.#activeMs = 0;
    this.#last = performance.now();
  }

  /** @param {number} slice */
  saw(slice) {
    this.#seen.add(slice);
  }

  /** @param {number[]} position */
  movedTo(position) {
    this.#position = position;
  }

  /** @returns {Content | null} what has happened since the last call */
  take() {
    const content = {
      active_ms: Math.round(this.#activeMs),
      slices_seen: [...this.#seen],
      position: this.#position,
    };
    this.#activeMs = 0;
    this.#seen.clear();
    this.#position = null;
    return content.active_ms || content.slices_seen.length || content.position ? content : null;
  }
}
