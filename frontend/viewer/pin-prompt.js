/** @import { Scene } from "./scene.js" */
import { button, make } from "./dom.js";

/** Pin mode: a prompt that takes the focus until a point is given or refused. */
export class PinPrompt {
  /** @type {(voxel: number[] | null) => void} */
  #resolve = () => {};
  /** @type {Promise<number[] | null>} */
  result = new Promise((resolve) => (this.#resolve = resolve));
  #focused = document.activeElement;
  #listening = new AbortController();
  #scene;
  #prompt;

  /**
   * @param {Scene} scene
   * @param {HTMLElement} root
   */
  constructor(scene, root) {
    this.#scene = scene;
    const take = button("Use the crosshair (Enter)", () => this.finish(scene.position));
    const cancel = button("Cancel (Esc)", () => this.finish(null));
    const text = "Click or tap the point to pin";
    const attributes = {
      class: "viewer-prompt",
      role: "group",
      tabindex: "-1",
      "aria-label": text,
    };
    this.#prompt = make("div", attributes, text, take, cancel);
    root.append(this.#prompt);
    root.addEventListener("keydown", (event) => this.#key(event, cancel), {
      signal: this.#listening.signal,
    });
    scene.update({ onPick: (voxel) => this.finish(voxel) });
    this.#prompt.focus();
  }

  /** @param {number[] | null} voxel */
  finish(voxel) {
    if (this.#listening.signal.aborted) return;
    this.#listening.abort();
    this.#prompt.remove();
    this.#scene.update({ onPick: null });
    if (this.#focused instanceof HTMLElement) this.#focused.focus();
    this.#resolve(voxel && [...voxel]);
  }

  /** @type {(event: KeyboardEvent, cancel: HTMLElement) => void} */
  #key(event, cancel) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    this.finish(event.key === "Enter" && event.target !== cancel ? this.#scene.position : null);
  }
}
