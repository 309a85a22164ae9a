/** What happens in one sitting, on the tab's steady timer. The server derives the times. */

/** @typedef {{ number: number, at_ms: number, kind: string }} ClockEvent */

const NOTE_INPUT_EVERY_MS = 5000;
export const AWAY_MINUTES = 5;

/** Fires "away" when it has paused itself. */
export class Clock extends EventTarget {
  /** Those that the server does not have yet. @type {ClockEvent[]} */
  events = [];
  paused = false;
  // Not the date and time, which may be wrong or be changed.
  #zero = performance.now();
  #count = 0;
  #lastInput = 0;
  #lastNoted = 0;
  #firsts = new Set();
  #listening = new AbortController();

  get now() {
    return Math.round(performance.now() - this.#zero);
  }

  /** The case is on screen. */
  start() {
    const options = { capture: true, passive: true, signal: this.#listening.signal };
    for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
      addEventListener(type, () => this.#input(), options);
    }
    const visibility = () => this.note(document.hidden ? "hide" : "show");
    document.addEventListener("visibilitychange", visibility, options);
    this.#lastInput = this.#lastNoted = this.now;
    this.note("open");
    if (document.hidden) visibility();
  }

  stop() {
    this.#listening.abort();
  }

  /** @type {(kind: string, at?: number) => void} */
  note(kind, at = this.now) {
    this.events.push({ number: ++this.#count, at_ms: at, kind });
  }

  /** Only a sitting's first of these matters. @param {"begin" | "change"} kind */
  noteFirst(kind) {
    if (!this.#firsts.has(kind)) this.note(kind);
    this.#firsts.add(kind);
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    if (paused !== this.paused) this.note(paused ? "pause" : "resume");
    this.paused = paused;
    this.#lastInput = this.now;
  }

  /** A reader who has walked away, or whose laptop slept, was paused from their last input. */
  checkPresence() {
    if (!this.#count || this.paused || this.now - this.#lastInput < AWAY_MINUTES * 60_000) return;
    this.note("input", this.#lastInput);
    this.note("away", this.#lastInput);
    this.paused = true;
    this.dispatchEvent(new Event("away"));
  }

  #input() {
    this.checkPresence();
    if (this.paused) return;
    const { now } = this;
    // Both ends of a gap are noted, so that the server can tell exactly how long it was.
    const afterGap = now - this.#lastInput > NOTE_INPUT_EVERY_MS;
    if (afterGap && this.#lastInput > this.#lastNoted) this.note("input", this.#lastInput);
    if (now - this.#lastNoted > NOTE_INPUT_EVERY_MS) this.note("input", (this.#lastNoted = now));
    this.#lastInput = now;
  }
}
