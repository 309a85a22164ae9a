/** @import { CaseData } from "./case-data.js" */
/** @import { Choices, Marks, Slot } from "./scene.js" */
import { Inputs, make } from "./dom.js";
import { PinPrompt } from "./pin-prompt.js";
import { Scene } from "./scene.js";
import { shortcutsFor } from "./shortcuts.js";
import { Stage } from "./stage.js";

/**
 * @typedef {Partial<Pick<Choices, "layout" | "arrangement" | "style">>} Look
 * @typedef {Look & { slots: Slot[], position?: number[] | null, showDifferences?: boolean }} Showing
 */

const REST_MS = 150;

/**
 * Slices and 3D models of one case at a time; see docs/viewer.md.
 * Fires "move", "seen" (detail: k) and "trouble" (detail: an HTTP status, 0 or null).
 */
export class Viewer extends EventTarget {
  /** For the page to dispatch and to list. */
  shortcuts = shortcutsFor(() => this.#scene);
  /** @type {Choices} */
  #choices = {
    layout: "review",
    arrangement: "overlay",
    style: "outline",
    tool: "crosshair",
    preset: "",
    showDifferences: false,
  };
  /** @type {Scene | null} */
  #scene = null;
  /** @type {Stage | null} */
  #stage = null;
  /** @type {PinPrompt | null} */
  #pick = null;
  /** @type {number | null} */
  #trouble = null;
  /** @type {number | null} */
  #seen = null;
  #position = new Inputs();
  #camera = new Inputs();
  #still = false;
  #frame = 0;
  #restTimer = 0;
  #onShown = () => {};
  #root = make("div", { class: "viewer", tabindex: "-1" });

  /** @param {HTMLElement} element */
  constructor(element) {
    super();
    element.append(this.#root);
    // A clicked button must not keep the focus, or the page's Enter would press it again.
    this.#root.addEventListener("mousedown", (event) => {
      event.preventDefault();
      this.#root.focus();
    });
  }

  /**
   * Resolves when the large view is drawn with its contours, or when the case is taken away.
   * @param {CaseData} data
   * @param {Showing} showing
   * @returns {Promise<void>}
   */
  show(data, { slots, position, showDifferences, ...look }) {
    if (slots.length < 1 || slots.length > 4) throw new RangeError("A case has 1 to 4 contours");
    this.clear();
    this.set(look);
    this.#choices.showDifferences = showDifferences ?? this.#choices.showDifferences;
    const scene = new Scene(data, slots, this.#choices, () => this.#changed());
    if (position) scene.position = scene.grid.nearest(position);
    this.#position.changed(scene.position);
    data.scan.centreOn(scene.position[2], false);
    data.addEventListener("change", this.#changed);
    this.#scene = scene;
    this.#stage = new Stage(scene, this.#root, this.#changed);
    return new Promise((resolve) => {
      this.#onShown = resolve;
      this.#changed();
    });
  }

  /** Empty the viewer. The case's data stays its owner's to dispose of. */
  clear() {
    this.#pick?.finish(null);
    this.#scene?.data.removeEventListener("change", this.#changed);
    this.#stage?.dispose();
    this.#scene = this.#stage = this.#pick = this.#seen = null;
    this.#camera = new Inputs();
    this.#onShown();
    this.#reportTrouble(null);
  }

  /** @param {Look} look */
  set({ layout, arrangement, style }) {
    const choices = this.#choices;
    choices.layout = layout ?? choices.layout;
    choices.arrangement = arrangement ?? choices.arrangement;
    choices.style = style ?? choices.style;
    this.#changed();
  }

  /** The case in view, for the editor. */
  get scene() {
    return this.#scene;
  }

  /** The crosshair's voxel, or null with no case. */
  get position() {
    return this.#scene && [...this.#scene.position];
  }

  /** @param {number[]} voxel */
  goTo(voxel) {
    this.#scene?.moveTo(voxel);
  }

  /** @param {Partial<Marks>} marks replace those of the case in view */
  setMarks({ flags = {}, pins = [] }) {
    const marks = JSON.stringify({ flags, pins });
    if (marks !== JSON.stringify(this.#scene?.marks))
      this.#scene?.update({ marks: JSON.parse(marks) });
  }

  /** @returns {Promise<number[] | null>} the voxel that the reader points at, or null */
  async pickPoint() {
    this.#pick?.finish(null);
    this.#pick = this.#scene && new PinPrompt(this.#scene, this.#root);
    return this.#pick?.result ?? null;
  }

  /** Events go out at once; drawing waits for the next frame, so that changes share it. */
  #changed = () => {
    const scene = this.#scene;
    if (!scene) return;
    if (!this.#frame) this.#frame = requestAnimationFrame(() => this.#draw());
    this.#reportTrouble(scene.data.trouble);
    if (this.#position.changed(scene.position)) {
      scene.data.scan.centreOn(scene.position[2], false);
      this.#emit("move", this.position);
    }
  };

  #draw() {
    this.#frame = 0;
    const scene = this.#scene;
    if (!scene || !this.#stage) return;
    if (this.#camera.changed(scene.camera, scene.data.meshes, scene.choices.layout)) this.#stir();
    const { axial, main } = this.#stage.draw(this.#still && !scene.guest?.drawing);
    const seen = axial ? scene.position[2] : null;
    const fresh = seen !== null && seen !== this.#seen;
    this.#seen = seen;
    if (main) this.#onShown();
    if (fresh) this.#emit("seen", seen);
  }

  /** Draw the models quickly for now, and smoothly once they rest. */
  #stir() {
    this.#still = false;
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => {
      this.#still = true;
      this.#changed();
    }, REST_MS);
  }

  /** @param {number | null} trouble */
  #reportTrouble(trouble) {
    if (trouble === this.#trouble) return;
    this.#trouble = trouble;
    this.#emit("trouble", trouble);
  }

  /** @type {(type: string, detail: unknown) => void} */
  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
