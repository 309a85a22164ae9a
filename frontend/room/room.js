/** One person's way through a worklist. Its task says what is done with each case. */
/** @import { Fetched } from "./fetching.js" */
/** @import { Entry, Reading, Worklist } from "./types.js" */
import { ApiError } from "../api.js";
import { Viewer } from "../viewer/viewer.js";
import { Activity } from "./activity.js";
import { Fetcher } from "./fetching.js";
import { part, showMessage, showNotice, showTitles, showTrouble } from "./frame.js";
import { Outbox } from "./outbox.js";

const LATE =
  "This round had closed. Your work is stored and marked late, and will not be in the results.";

/** @param {string} token */
export const urlOf = (token) => `/api/readings/${token}/`;

/** @type {(target: EventTarget, type: string, handle: (detail: any) => void) => void} */
export const on = (target, type, handle) =>
  target.addEventListener(type, (event) => handle(/** @type {CustomEvent} */ (event).detail));

/**
 * @typedef {object} Work What is done with the case on screen.
 * @property {() => void} proceed the main button
 * @property {() => void} save
 * @property {() => Promise<void> | void} leave
 *
 * @typedef {object} Task
 * @property {(token: string) => Promise<any>} open tells the server; the reply has `worklist`
 * @property {(reading: Reading, opened: any, shown: Promise<void>) => Work} begin
 */

export class Room {
  viewer = new Viewer(part("viewer"));
  outbox = new Outbox();
  /** @type {Work | null} */
  work = null;
  busy = false;
  /** Empty in a preview, and between cases. */
  token = "";
  /** @type {Entry[]} */
  #entries = [];
  #activity = new Activity();
  #fetcher = new Fetcher();
  #task;

  /** @param {(room: Room) => Task} taskFor */
  constructor(taskFor) {
    on(this.viewer, "seen", (slice) => this.#activity.saw(slice));
    on(this.viewer, "move", (position) => this.#activity.movedTo(position));
    on(this.viewer, "trouble", (status) => {
      const final = status >= 400 && !new ApiError(status, "").passing;
      showTrouble("pictures", final ? null : status);
      if (final) showMessage("This case can no longer be shown. Reload the page to see why.");
    });
    on(this.outbox, "state", () => showTrouble("outbox", this.outbox.trouble));
    this.#task = taskFor(this);
  }

  /** Hand over all that only this page knows. @param {boolean} always to hear of other tabs */
  save(always = false) {
    if (!this.token) return;
    this.work?.save();
    const content = this.#activity.take();
    if (content || always) this.outbox.add(this.token, content ?? {});
  }

  /** @param {string} url */
  preview(url) {
    return this.alone(async () => {
      showNotice("Making the phantom…");
      const fetched = await this.#fetcher.take(url).catch((error) => {
        if (error.status !== 409) throw error;
        setTimeout(() => this.preview(url), 1000);
      });
      if (fetched) this.#present(fetched, { values: {}, worklist: null });
    });
  }

  /** @param {string} token */
  open(token) {
    return this.alone(() => this.#open(token));
  }

  /** @param {string} token */
  async #open(token) {
    if (!this.token) await this.outbox.flush(); // what an earlier page left unsent
    await this.#putAway();
    history.replaceState(null, "", `/read/${token}/`);
    await this.outbox.sent(token);
    const fetched = await this.#fetcher.take(urlOf(token));
    const opened = await this.#task.open(token);
    this.token = token;
    this.#present(fetched, opened);
  }

  async #putAway() {
    this.save();
    await this.work?.leave();
    this.token = "";
    this.work = null;
    this.viewer.clear();
    part("answers").replaceChildren();
  }

  /** Take the case off the screen, and say why. @param {string} notice */
  async end(notice) {
    await this.#putAway();
    showNotice(notice);
  }

  /**
   * @param {Fetched} fetched
   * @param {{ worklist: Worklist | null, [more: string]: unknown }} opened
   */
  async #present({ reading, data }, opened) {
    const { token } = this;
    const { slots, position, show_differences: showDifferences } = reading;
    this.#entries = opened.worklist?.entries ?? [];
    showTitles(reading, opened.worklist, this.entry);
    const shown = this.viewer.show(data, { slots, position, showDifferences });
    this.work = this.#task.begin(reading, opened, shown);
    part("answers").scrollTop = 0;
    await shown;
    if (token !== this.token) return;
    this.#activity.restartClock();
    document.body.dataset.shown = token || "preview";
    const next = this.#nextToDo();
    if (next) this.#fetcher.fetchAhead(urlOf(next.token));
  }

  /** @returns {Entry | undefined} */
  get entry() {
    return this.#entries[this.#index];
  }

  get #index() {
    return this.#entries.findIndex(({ token }) => token === this.token);
  }

  /** The next unanswered case, coming round to skipped ones unless they were for practice. */
  #nextToDo() {
    const skipped = this.#entries.slice(0, this.#index).filter(({ practice }) => !practice);
    const others = [...this.#entries.slice(this.#index + 1), ...skipped];
    return others.find(({ state, wait }) => state !== "answered" && !wait);
  }

  /** @param {{ late: boolean }} [receipt] for the work that was just handed in */
  async goOn(receipt) {
    if (receipt?.late) return this.end(LATE);
    const next = this.#nextToDo();
    return next ? this.#open(next.token) : this.#goBack();
  }

  async #goBack() {
    await this.#putAway();
    await this.outbox.flush();
    location.assign(part("back").getAttribute("href") ?? "/");
  }

  back() {
    return this.alone(() => this.#goBack());
  }

  skip() {
    return this.alone(() => this.goOn());
  }

  /** @param {number} direction 1 or -1, along the list */
  step(direction) {
    const entries = direction > 0 ? this.#entries : this.#entries.toReversed();
    const here = entries.findIndex(({ token }) => token === this.token);
    const entry = entries.slice(here + 1).find(({ wait }) => !wait);
    if (entry) this.open(entry.token);
  }

  proceed() {
    if (!this.busy) this.work?.proceed();
  }

  /**
   * One move at a time, with the side panel held still, so that a double click submits once.
   * @param {() => Promise<unknown>} move
   */
  async alone(move) {
    if (this.busy) return;
    this.busy = part("answers").inert = true;
    showMessage("");
    try {
      await move();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      (this.work ? showMessage : showNotice)(error.message);
    } finally {
      this.busy = part("answers").inert = false;
    }
  }
}
