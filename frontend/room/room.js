/** One person's way through a worklist: show a case, keep its draft, submit, go on. */
/** @import { Entry, Values, Worklist } from "./types.js" */
import { ApiError, randomKey } from "../api.js";
import { Viewer } from "../viewer/viewer.js";
import { Activity } from "./activity.js";
import { AnswerPanel } from "./answer-panel.js";
import { Draft, same } from "./draft.js";
import { Fetcher, insist } from "./fetching.js";
import { part, showDraftState, showMessage, showNotice, showTitles, showTrouble } from "./frame.js";
import { Outbox } from "./outbox.js";
import { Steps } from "./steps.js";

const LATE =
  "This round had closed. Your answer is stored and marked late, and will not be in the results.";
const MERGED = "Answers from another tab were merged in. Check them, then submit again.";

/** @param {string} token */
const urlOf = (token) => `/api/readings/${token}/`;

/** @type {(target: EventTarget, type: string, handle: (detail: any) => void) => void} */
const on = (target, type, handle) =>
  target.addEventListener(type, (event) => handle(/** @type {CustomEvent} */ (event).detail));

export class Room {
  viewer = new Viewer(part("viewer"));
  outbox = new Outbox();
  /** @type {AnswerPanel | null} */
  panel = null;
  busy = false;
  /** Empty in a preview, and between cases. */
  #token = "";
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Steps | null} */
  #steps = null;
  #activity = new Activity();
  #fetcher = new Fetcher();

  constructor() {
    on(this.viewer, "seen", (slice) => this.#activity.saw(slice));
    on(this.viewer, "trouble", (status) => showTrouble("pictures", status));
    on(this.viewer, "move", (position) => {
      this.#activity.movedTo(position);
      this.panel?.update();
    });
    on(this.outbox, "state", () => showDraftState(this.outbox));
    on(
      this.outbox,
      "refused",
      ({ token, message }) => token === this.#token && showMessage(message),
    );
    on(this.outbox, "merged", ({ token, values }) => {
      if (token === this.#token) this.panel?.draft.adopt(values);
    });
  }

  /** Hand the outbox all that only this page knows. @param {boolean} always to hear of other tabs */
  save(always = false) {
    if (!this.#token) return;
    this.panel?.draft.commit();
    const content = this.#activity.take();
    if (content || always) this.outbox.add(this.#token, content ?? {});
  }

  /** @param {string} url */
  preview(url) {
    return this.#alone(async () => {
      showNotice("Making the phantom…");
      const fetched = await this.#fetcher.take(url).catch((error) => {
        if (error.status !== 409) throw error;
        setTimeout(() => this.preview(url), 1000);
      });
      if (fetched) this.#present(fetched, {}, null);
    });
  }

  /** @param {string} token */
  open(token) {
    return this.#alone(() => this.#open(token));
  }

  /** @param {string} token */
  async #open(token) {
    this.save();
    this.#token = "";
    this.panel = this.#steps = null;
    this.viewer.clear();
    part("answers").replaceChildren();
    history.replaceState(null, "", `/read/${token}/`);
    do await this.outbox.flush();
    while (this.outbox.waiting(token) && (await insist("GET", urlOf(token))));
    const fetched = await this.#fetcher.take(urlOf(token));
    const { values, worklist } = await insist("POST", `${urlOf(token)}open/`);
    this.#token = token;
    this.#present(fetched, values, worklist);
  }

  /**
   * @param {import("./fetching.js").Fetched} fetched
   * @param {Values} values
   * @param {Worklist | null} worklist
   */
  async #present({ reading, data }, values, worklist) {
    const token = this.#token;
    const { slots, position, show_differences: showDifferences } = reading;
    this.#entries = worklist?.entries ?? [];
    showTitles(reading, worklist, this.#entries[this.#index]);
    const shown = this.viewer.show(data, { slots, position, showDifferences });
    const draft = new Draft(values, (edits) => token && this.outbox.add(token, { edits }));
    draft.addEventListener("change", () => showMessage(""));
    this.panel = new AnswerPanel(reading, draft, this.viewer);
    this.#steps = new Steps(this.viewer, this.panel, reading.kind === "panel");
    part("answers").replaceChildren(this.panel.element);
    part("answers").scrollTop = 0;
    await shown;
    if (token !== this.#token) return;
    this.#activity.restartClock();
    document.body.dataset.shown = token || "preview";
    const next = this.#nextToDo();
    if (next) this.#fetcher.fetchAhead(urlOf(next.token));
  }

  get #index() {
    return this.#entries.findIndex(({ token }) => token === this.#token);
  }

  /** The next unanswered case, coming round to skipped ones unless they were for practice. */
  #nextToDo() {
    const skipped = this.#entries.slice(0, this.#index).filter(({ practice }) => !practice);
    const others = [...this.#entries.slice(this.#index + 1), ...skipped];
    return others.find(({ state, wait }) => state !== "answered" && !wait);
  }

  async #goOn() {
    const next = this.#nextToDo();
    if (next) return this.#open(next.token);
    this.save();
    await this.outbox.flush();
    location.assign(part("back").getAttribute("href") ?? "/");
  }

  skip() {
    return this.#alone(() => this.#goOn());
  }

  /** @param {number} direction 1 or -1, along the list */
  step(direction) {
    const entries = direction > 0 ? this.#entries : this.#entries.toReversed();
    const here = entries.findIndex(({ token }) => token === this.#token);
    const entry = entries.slice(here + 1).find(({ wait }) => !wait);
    if (entry) this.open(entry.token);
  }

  proceed() {
    const panel = this.panel;
    if (!panel || this.busy || (!panel.unreadableBox?.checked && this.#steps?.advance())) return;
    if (!panel.checkComplete()) showMessage("Answer the marked questions first.");
    else if (!this.#token) showMessage("A reader would now get the next case.");
    else this.#alone(() => this.#submit(panel.draft));
  }

  /** @param {Draft} draft */
  async #submit(draft) {
    const { values } = draft;
    this.save(true);
    await this.outbox.flush();
    while (this.outbox.waiting(this.#token)) {
      await new Promise((sent) => this.outbox.addEventListener("state", sent, { once: true }));
    }
    if (!same(values, draft.values)) return showMessage(MERGED);
    const body = { values, key: randomKey() };
    const { late } = await insist("POST", `${urlOf(this.#token)}answers/`, body);
    if (!late) return this.#goOn();
    this.viewer.clear();
    this.panel = null;
    showNotice(LATE);
  }

  /**
   * One move at a time, with the answers held still, so that a double click submits once.
   * @param {() => Promise<unknown>} move
   */
  async #alone(move) {
    if (this.busy) return;
    this.busy = part("answers").inert = true;
    showMessage("");
    try {
      await move();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      (this.panel ? showMessage : showNotice)(error.message);
    } finally {
      this.busy = part("answers").inert = false;
    }
  }
}
