/** @import { Mesh } from "../viewer/wire.js" */
/** @import { Bench } from "./bench.js" */
import { decodeMesh } from "../viewer/wire.js";
import { ask, sentenceFor } from "./messages.js";

const RETRY_MS = 5000;

/** Keeps the 3D model up with the mask, one request at a time, and out of the reader's way. */
export class ModelFollower {
  /** Why the last request failed, if it did. */
  trouble = "";
  #asking = false;
  /** @type {{ mesh: Mesh, version: number } | null} */
  #arrived = null;
  #retry = 0;
  #shown;
  #bench;

  /** @param {Bench} bench whose mask the viewer's model shows at present */
  constructor(bench) {
    this.#bench = bench;
    this.#shown = bench.mask.version;
  }

  get behind() {
    return this.#shown !== this.#bench.mask.version;
  }

  /** Drawing a model takes a frame or two, so nothing happens in mid-stroke. */
  follow() {
    const bench = this.#bench;
    if (bench.drawing || bench.closed) return;
    if (this.#arrived) {
      bench.scene.data.meshes = [this.#arrived.mesh];
      this.#shown = this.#arrived.version;
      this.#arrived = null;
      bench.scene.update({});
    }
    if (this.behind && !this.#asking && !bench.busy) this.#ask();
  }

  async #ask() {
    const { mask, run, scene } = this.#bench;
    const { version } = mask;
    clearTimeout(this.#retry);
    this.#asking = true;
    const outcome = await ask(run, "mesh", {}, [mask]).then(decodeMesh).catch(sentenceFor);
    this.#asking = false;
    this.trouble = typeof outcome === "string" ? outcome : "";
    if (typeof outcome !== "string") this.#arrived = { mesh: outcome, version };
    if (this.trouble) this.#retry = setTimeout(() => this.follow(), RETRY_MS);
    else this.follow();
    scene.update({});
  }
}
