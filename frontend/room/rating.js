/** Rating a case: its draft, its questions, and submitting them. */
/** @import { Room, Task } from "./room.js" */
/** @import { Reading, Values } from "./types.js" */
import { randomKey } from "../api.js";
import { AnswerPanel } from "./answer-panel.js";
import { Draft, same } from "./draft.js";
import { insist } from "./fetching.js";
import { part, showMessage, showSaving } from "./frame.js";
import { on, urlOf } from "./room.js";
import { Steps } from "./steps.js";

const MERGED = "Answers from another tab were merged in. Check them, then submit again.";

export class Rating {
  #room;
  #steps;
  #state;
  #opened;

  /**
   * @param {Room} room
   * @param {Reading} reading
   * @param {Values} values
   */
  constructor(room, reading, values) {
    const { token, outbox, viewer } = room;
    this.#room = room;
    this.draft = new Draft(values, (edits) => token && outbox.add(token, { edits }));
    this.draft.addEventListener("change", () => showMessage(""));
    this.panel = new AnswerPanel(reading, this.draft, viewer);
    this.#steps = new Steps(viewer, this.panel, reading.kind === "panel");
    part("answers").replaceChildren(this.#steps.hint, this.panel.element);
    this.#state = room.entry?.state;
    this.#opened = values;
    this.showState();
  }

  showState() {
    const { outbox } = this.#room;
    const edited = this.#state === "answered" && !same(this.draft.values, this.#opened);
    showSaving(outbox.waiting(), outbox.trouble, edited || this.#state === "changed");
  }

  save() {
    this.draft.commit();
  }

  leave() {
    showSaving(false, null);
  }

  proceed() {
    if (!this.panel.unreadableBox?.checked && this.#steps.advance()) return;
    if (!this.panel.checkComplete()) showMessage("Answer the marked questions first.");
    else if (!this.#room.token) showMessage("A reader would now get the next case.");
    else this.#room.alone(() => this.#submit());
  }

  async #submit() {
    const { token, outbox } = this.#room;
    const { values } = this.draft;
    this.#room.save(true);
    await outbox.sent(token);
    if (!same(values, this.draft.values)) return showMessage(MERGED);
    const body = { values, key: randomKey() };
    await this.#room.goOn(await insist("POST", `${urlOf(token)}answers/`, body));
  }
}

/** @param {Room} room */
export const ratingIn = (room) => (room.work instanceof Rating ? room.work : null);

/**
 * @param {Room} room
 * @returns {Task}
 */
export function ratingTask(room) {
  const { outbox, viewer } = room;
  on(viewer, "move", () => ratingIn(room)?.panel.update());
  on(outbox, "state", () => ratingIn(room)?.showState());
  on(outbox, "refused", ({ token, message }) => token === room.token && showMessage(message));
  on(outbox, "merged", ({ token, values }) => {
    if (token === room.token) ratingIn(room)?.draft.adopt(values);
  });
  return {
    open: (token) => insist("POST", `${urlOf(token)}open/`),
    begin: (reading, { values }) => new Rating(room, reading, values),
  };
}
