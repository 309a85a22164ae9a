/** @import { CaseData } from "../viewer/case-data.js" */
/** @import { Viewer } from "../viewer/viewer.js" */
/** @import { Transport } from "./messages.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Parts } from "./shortcuts.js" */
import { make } from "../viewer/dom.js";
import { Mask } from "../viewer/mask.js";
import { Bench } from "./bench.js";
import { Hand } from "./hand.js";
import { snapshotOf, unzipSnapshot } from "./messages.js";
import { Panel } from "./panel.js";
import { Pointers } from "./pointers.js";
import { FIRST_SETTINGS } from "./settings.js";
import { shortcutsFor } from "./shortcuts.js";

/**
 * Edits the one contour that a viewer shows; see docs/editor.md.
 * Fires "begin" (a step towards an edit), "change" (voxels changed), "seeds" (they changed) and
 * "wait" (detail: whether the reader waits for the server).
 */
export class Editor extends EventTarget {
  /** The tool panel, for the page to place. */
  element = make("div", { class: "editor" });
  /** @type {Parts | null} */
  #parts = null;
  #locked = false;
  #life = new AbortController();
  #viewer;
  #run;
  #allowSnap;
  #settings;

  /**
   * @param {Viewer} viewer
   * @param {{ run: Transport, allowSnap?: boolean, settings?: Settings }} options
   */
  constructor(viewer, { run, allowSnap = false, settings = { ...FIRST_SETTINGS } }) {
    super();
    this.#viewer = viewer;
    this.#run = run;
    this.#allowSnap = allowSnap;
    this.#settings = settings;
    /** For the page to dispatch and to list. */
    this.shortcuts = shortcutsFor(() => this.#parts, allowSnap);
  }

  /**
   * Resolves when editing can begin, or when the editor has been disposed of.
   * @param {Uint8Array | null} snapshot a draft to go on from
   * @param {Uint8Array[]} seedSnapshots its seeds
   */
  async start(snapshot, seedSnapshots = []) {
    const { scene } = this.#viewer;
    if (scene?.slots.length !== 1) throw new Error("The viewer must show one contour");
    const draft = snapshot && new Mask(await unzipSnapshot(snapshot));
    const seeds = (await Promise.all(seedSnapshots.map(unzipSnapshot))).map((b) => new Mask(b));
    await arrival(scene.data, this.#life.signal);
    if (this.#life.signal.aborted) return;
    if (this.#parts) throw new Error("An editor starts only once");
    const bench = new Bench(scene, this.#run, draft, seeds);
    const hand = new Hand(bench, this.#allowSnap, this.#settings);
    const panel = new Panel(hand);
    this.#parts = { hand, pointers: new Pointers(hand) };
    bench.addEventListener("update", () => panel.draw());
    for (const type of ["begin", "change", "seeds"]) {
      bench.addEventListener(type, () => this.dispatchEvent(new Event(type)));
    }
    bench.addEventListener("wait", () =>
      this.dispatchEvent(new CustomEvent("wait", { detail: bench.busy })),
    );
    this.element.append(panel.element);
    scene.guest = this.#parts.pointers;
    bench.locked = this.#locked;
    bench.update();
  }

  /** The mask as it is at the call, even in mid-stroke or after `dispose`. */
  async snapshot() {
    if (!this.#parts) throw new Error("The editor has not started");
    return snapshotOf(this.#parts.hand.bench.mask);
  }

  /** The seeds that have not been grown yet, inside and outside. */
  seedSnapshots() {
    return Promise.all(Object.values(this.#parts?.hand.bench.seeds ?? {}).map(snapshotOf));
  }

  /** Whether a tool that runs on the server is under way. */
  get busy() {
    return this.#parts?.hand.bench.busy ?? false;
  }

  get locked() {
    return this.#locked;
  }

  /** Locking ends a stroke and gives up a wait, so that no voxel changes until it is lifted. */
  set locked(locked) {
    if (locked === this.#locked) return;
    this.#locked = locked;
    if (!this.#parts) return;
    const { hand } = this.#parts;
    hand.bench.locked = locked;
    hand.bench.stopWaiting();
    if (hand.bench.drawing) hand.interrupt();
    hand.bench.update();
  }

  dispose() {
    this.#life.abort();
    this.element.remove();
    if (!this.#parts) return;
    const { hand, pointers } = this.#parts;
    hand.bench.closed = true;
    this.locked = true;
    hand.choose(null);
    pointers.dispose();
    hand.bench.scene.update({ guest: null });
  }
}

/**
 * Until the mesh is there too, a repeated download could still replace the mask.
 * @type {(data: CaseData, signal: AbortSignal) => Promise<void>}
 */
function arrival(data, signal) {
  return new Promise((resolve) => {
    const check = () => (data.meshes || signal.aborted) && resolve();
    data.addEventListener("change", check, { signal });
    signal.addEventListener("abort", check);
    check();
  });
}
