/** @import { Scene } from "./scene.js" */
import { Inputs, make } from "./dom.js";
import { Toolbar } from "./toolbar.js";
import { View } from "./view.js";

/** The toolbar and the four views of one case. */
export class Stage {
  #arrangedFor = new Inputs();
  #resized = true;
  #scene;
  #toolbar;
  #views;
  #grid;
  #observer;

  /**
   * @param {Scene} scene
   * @param {HTMLElement} parent
   * @param {() => void} redraw
   */
  constructor(scene, parent, redraw) {
    this.#scene = scene;
    this.#toolbar = new Toolbar(scene);
    const names = /** @type {const} */ (["axial", "models", "coronal", "sagittal"]);
    this.#views = names.map((name) => new View(scene, name));
    this.#grid = make("div", { class: "viewer-views" }, ...this.#views.map((v) => v.element));
    parent.prepend(this.#toolbar.element, this.#grid);
    this.#observer = new ResizeObserver(() => {
      this.#resized = true;
      redraw();
    });
    this.#observer.observe(this.#grid);
  }

  /**
   * @param {boolean} still whether the 3D camera is at rest
   * @returns {{ axial: boolean, main: boolean }} which are on screen with nothing missing
   */
  draw(still) {
    const { layout, arrangement, tool } = this.#scene.choices;
    const split = arrangement === "side" && this.#scene.slots.length > 1;
    this.#toolbar.draw();
    const cursor = this.#scene.onPick ? "pick" : tool;
    if (this.#arrangedFor.changed(layout, split, cursor)) {
      Object.assign(this.#grid.dataset, { layout, split, cursor });
    }
    if (this.#views.map((view) => view.arrange()).includes(true) || this.#resized) {
      this.#resized = false;
      for (const view of this.#views) view.measure();
    }
    const complete = this.#views.map((view) => view.draw(still));
    return {
      axial: complete[0],
      main: layout === "review" ? complete[0] : complete.includes(true),
    };
  }

  dispose() {
    this.#observer.disconnect();
    for (const view of this.#views) view.dispose();
    this.#toolbar.element.remove();
    this.#grid.remove();
  }
}
