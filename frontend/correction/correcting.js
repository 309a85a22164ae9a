/** Correcting one contour against the clock. */
/** @import { Room, Task } from "../room/room.js" */
/** @import { Reading } from "../room/types.js" */
import { Editor } from "../editor/editor.js";
import { FIRST_SETTINGS } from "../editor/settings.js";
import { insist } from "../room/fetching.js";
import { part, showMessage, showSaving } from "../room/frame.js";
import { on, urlOf } from "../room/room.js";
import { button, setText } from "../viewer/dom.js";
import { AWAY_MINUTES, Clock } from "./clock.js";
import { fromBase64, Keeper, sendLeftovers } from "./keeper.js";

const OVERTAKEN =
  "This browser had edits that it could not send. They were dropped, because that correction " +
  "has since been changed or accepted elsewhere.";
const CONFIRM = "Accept this contour? It cannot be changed afterwards.";
/** They last from case to case, or setting the brush again would be part of every time. */
const settings = { ...FIRST_SETTINGS };

/** @typedef {{ sitting: string, snapshot: string | null, seeds: string[], clock: Clock }} Opened */

export class Correcting {
  #room;
  #url;
  #sitting;
  #clock;
  #ready = false;
  #over = false;

  /**
   * @param {Room} room
   * @param {Reading} reading
   * @param {Opened} opened
   * @param {Promise<void>} shown
   */
  constructor(room, reading, { sitting, snapshot, seeds, clock }, shown) {
    const url = urlOf(room.token);
    this.#room = room;
    this.#url = url;
    this.#sitting = sitting;
    this.#clock = clock;
    this.editor = new Editor(room.viewer, {
      run: (name, body) =>
        insist("POST", `${url}tools/${name}/`, new Blob([/** @type {BlobPart} */ (body)])),
      allowSnap: reading.allow_snap,
      settings,
    });
    const { editor } = this;
    this.keeper = new Keeper({
      url: `${url}work/`,
      sitting,
      clock,
      snapshots: async () =>
        (await Promise.all([editor.snapshot(), editor.seedSnapshots()])).flat(),
    });
    on(editor, "wait", (waiting) => clock.note(waiting ? "wait" : "ready"));
    on(editor, "begin", () => clock.noteFirst("begin"));
    on(clock, "away", () => this.#cover(`Nothing happened for ${AWAY_MINUTES} minutes.`));
    on(this.keeper, "state", () => showSaving(this.keeper.unsaved, this.keeper.trouble));
    on(this.keeper, "refused", (why) => this.#over || this.#giveWay(why));
    this.#uncover();
    this.#start(shown, snapshot, seeds);
  }

  /** @type {(shown: Promise<void>, snapshot: string | null, seeds: string[]) => Promise<void>} */
  async #start(shown, snapshot, seeds) {
    await shown;
    if (this.#over) return;
    await this.editor.start(snapshot === null ? null : fromBase64(snapshot), seeds.map(fromBase64));
    if (this.#over) return;
    on(this.editor, "change", () => {
      this.#clock.noteFirst("change");
      this.keeper.edited();
    });
    on(this.editor, "seeds", () => this.keeper.edited());
    part("answers").replaceChildren(this.editor.element);
    this.#clock.start();
    this.#ready = true;
  }

  get paused() {
    return this.#clock.paused;
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    if (!this.#ready) return;
    this.#clock.setPaused(paused);
    if (paused) this.#cover("");
    else this.#uncover();
  }

  /** @param {string} why */
  #cover(why) {
    setText(part("paused-why"), `${why} The clock is stopped, and your work is kept.`);
    setText(part("pause"), "Resume");
    part("paused").hidden = false;
    this.editor.locked = true;
  }

  #uncover() {
    setText(part("pause"), "Pause");
    part("paused").hidden = true;
    this.editor.locked = false;
  }

  /** Another tab has newer work, which this one must not overwrite. @param {string} why */
  async #giveWay(why) {
    await this.#room.end(why);
    part("answers").append(button("Reload it here", () => location.reload()));
  }

  save() {
    if (!this.#over) this.keeper.shelve();
  }

  async leave() {
    if (this.#over) return;
    this.#over = this.editor.locked = true;
    this.#clock.stop();
    this.keeper.stop();
    await this.keeper.drain();
    this.editor.dispose();
    part("paused").hidden = true;
  }

  proceed() {
    if (!this.#ready || this.paused) return showMessage(this.paused ? "Resume first." : "");
    if (this.editor.busy) return showMessage("Wait until the tool has finished.");
    const body = { sitting: this.#sitting, at_ms: this.#clock.now };
    if (confirm(CONFIRM)) this.handIn(() => insist("POST", `${this.#url}accept/`, body));
  }

  /** @param {() => Promise<{ late: boolean }>} request */
  handIn(request) {
    return this.#room.alone(async () => {
      const wasLocked = this.editor.locked;
      this.editor.locked = true;
      this.keeper.stop();
      try {
        await this.keeper.drain();
        if (this.keeper.refused) return;
        const receipt = await request();
        this.keeper.refused = true; // it has nothing more to send
        await this.#room.goOn(receipt);
      } finally {
        if (!this.#over) {
          this.editor.locked = wasLocked;
          this.keeper.start();
        }
      }
    });
  }
}

/** @param {Room} room */
export const correctingIn = (room) => (room.work instanceof Correcting ? room.work : null);

/**
 * @param {Room} room
 * @returns {Task}
 */
export const correctionTask = (room) => ({
  async open(token) {
    await sendLeftovers(insist, () => showMessage(OVERTAKEN));
    const opened = await insist("POST", `${urlOf(token)}sittings/`);
    return { ...opened, clock: new Clock() };
  },
  begin: (reading, opened, shown) => new Correcting(room, reading, opened, shown),
});
