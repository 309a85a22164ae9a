/** @import { Scene } from "../viewer/scene.js" */
/** @import { Transport } from "./messages.js" */
import { Inputs } from "../viewer/dom.js";
import { Mask } from "../viewer/mask.js";
import { EditableMask } from "./editable-mask.js";
import { History } from "./history.js";
import { ask, sentenceFor } from "./messages.js";
import { ModelFollower } from "./model-follower.js";

/**
 * The masks of one case, and all that may change them.
 * Fires "begin" (a step towards an edit), "change" (the contour's voxels), "seeds", "wait", and
 * "update" (anything that the panel shows).
 */
export class Bench extends EventTarget {
  /** A line for the reader about the last thing that they did. */
  notice = "";
  /** A pointer is down with a tool. */
  drawing = false;
  locked = false;
  closed = false;
  /** @type {object | null} */
  #awaited = null;
  #announced;
  #seedsAnnounced = new Inputs();

  /**
   * @param {Scene} scene whose one contour has arrived
   * @param {Transport} run
   * @param {Mask | null} draft to go on from, in place of that contour
   * @param {Mask[]} seeds the draft's, inside and outside
   */
  constructor(scene, run, draft, seeds) {
    super();
    this.scene = scene;
    this.run = run;
    const blank = () => new EditableMask(scene.grid.shape);
    this.mask = blank();
    this.seeds = { inside: blank(), outside: blank() };
    this.region = blank();
    this.mask.replace(scene.data.masks?.[0]);
    this.model = new ModelFollower(this);
    if (draft) this.mask.replace(draft);
    /** The mask as it was opened, or as the server last left it: what differs was drawn. */
    this.undrawn = blank();
    this.undrawn.replace(draft ?? scene.data.masks?.[0]);
    Object.values(this.seeds).forEach((mask, n) => mask.replace(seeds[n]));
    const undoable = [this.mask, this.undrawn, this.seeds.inside, this.seeds.outside];
    for (const mask of undoable) mask.endStep();
    this.history = new History(undoable);
    this.#seedsChanged();
    this.#announced = this.mask.version;
    scene.data.masks = [this.mask];
    this.model.follow();
  }

  get busy() {
    return this.#awaited !== null;
  }

  /** Whether a new edit may begin. */
  get free() {
    return !this.busy && !this.locked && !this.closed && !this.drawing;
  }

  #seedsChanged() {
    return this.#seedsAnnounced.changed(this.seeds.inside.version, this.seeds.outside.version);
  }

  /** Draw what has changed so far, and tell the page. */
  show() {
    this.scene.update({});
    if (this.#seedsChanged()) this.dispatchEvent(new Event("seeds"));
    if (this.#announced === this.mask.version) return;
    this.#announced = this.mask.version;
    // A new list, since the viewer tells by identity what to draw again. No edit is made unseen.
    this.scene.data.masks = [this.mask];
    if (!this.scene.visible[0]) this.scene.toggle(0);
    this.dispatchEvent(new Event("change"));
  }

  /** End an edit, as one step to undo. */
  commit() {
    this.history.record();
    this.show();
    this.update();
  }

  /** @param {"undo" | "redo"} way */
  travel(way) {
    if (!this.free) return;
    this.notice = "";
    this.history[way]();
    this.commit();
  }

  /**
   * Have the server edit the mask. Nothing else can change it meanwhile.
   * @param {string} name
   * @param {object} values
   * @param {EditableMask[]} painted further masks to send, which success uses up
   */
  async operate(name, values = {}, painted = []) {
    if (!this.free) return;
    this.dispatchEvent(new Event("begin"));
    const request = ask(this.run, name, values, [this.mask, ...painted]);
    this.notice = "";
    this.#await(request);
    const outcome = await request.then((buffer) => new Mask(buffer)).catch(sentenceFor);
    if (this.#awaited !== request) return;
    if (outcome instanceof Mask) {
      const { version } = this.mask;
      this.mask.replace(outcome);
      if (this.mask.version === version) this.notice = "Nothing changed.";
      else {
        for (const mask of painted) mask.replace();
        this.undrawn.replace(outcome);
      }
      this.commit();
    } else this.notice = outcome;
    this.stopWaiting();
  }

  /** An answer that comes after this is dropped. */
  stopWaiting() {
    this.region.replace();
    this.region.endStep();
    if (this.busy) this.#await(null);
  }

  update() {
    this.model.follow();
    this.scene.update({});
    this.dispatchEvent(new Event("update"));
  }

  /** @param {object | null} request */
  #await(request) {
    this.#awaited = request;
    this.update();
    this.dispatchEvent(new CustomEvent("wait", { detail: this.busy }));
  }
}
