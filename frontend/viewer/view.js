/** @import { ButtonGroup } from "./controls.js" */
/** @import { Choices, Scene } from "./scene.js" */
import { standardViewButtons } from "./controls.js";
import { button, Inputs, make, setText } from "./dom.js";
import { PLANES } from "./grid.js";
import { ModelPane } from "./model-pane.js";
import { SliceBar } from "./slice-bar.js";
import { SlicePane } from "./slice-pane.js";
import { SlicePicture } from "./slice-picture.js";

/** @typedef {Exclude<Choices["layout"], "review">} ViewName */

/** One plane, or the models: a heading and as many panes as the layout calls for. */
export class View {
  /** @type {(SlicePane | ModelPane)[]} */
  #panes = [];
  #cells = make("div", { class: "viewer-cells" });
  #status = make("span", { class: "viewer-status" });
  #builtFor = new Inputs();
  /** @type {ButtonGroup | null} */
  #standardViews = null;
  /** @type {SliceBar | null} */
  #bar = null;
  #scene;
  #name;
  #picture;
  #title;

  /**
   * @param {Scene} scene
   * @param {ViewName} name
   */
  constructor(scene, name) {
    this.#scene = scene;
    this.#name = name;
    this.plane = name === "models" ? null : PLANES[name];
    this.#picture = this.plane && new SlicePicture(scene.data.scan, this.plane);
    if (name === "axial") this.#bar = new SliceBar(scene);
    if (name === "models") this.#standardViews = standardViewButtons(scene);
    const enlarge = () => scene.choose({ layout: scene.choices.layout === name ? "review" : name });
    this.#title = button(this.plane?.name ?? "3D", enlarge, {
      class: "viewer-title",
      title: "Enlarge this view, or go back to all views",
    });
    this.element = make(
      "div",
      { class: "viewer-view", "data-view": name },
      make(
        "div",
        { class: "viewer-heading" },
        this.#title,
        this.#standardViews?.element ?? this.#status,
      ),
      this.#cells,
      this.#bar?.element ?? "",
    );
  }

  /** @returns {boolean} whether the panes have changed, and so need measuring */
  arrange() {
    const slots = this.#slotsOfPanes();
    if (!this.#builtFor.changed(this.#scene.choices.layout, ...slots)) return false;
    const [scene, plane, picture] = [this.#scene, this.plane, this.#picture];
    for (const pane of this.#panes) pane.dispose();
    this.#panes = slots.map((slot) =>
      plane && picture
        ? new SlicePane(scene, plane, slot, picture)
        : new ModelPane(scene, slot ?? 0),
    );
    this.#cells.append(...this.#panes.map((pane) => pane.element));
    this.element.hidden = !slots.length;
    this.#title.ariaPressed = String(scene.choices.layout === this.#name);
    return true;
  }

  /** Choose the rows and columns that make the panes largest, and fit the canvases to them. */
  measure() {
    const count = this.#panes.length;
    if (!count) return;
    const { clientWidth: width, clientHeight: height } = this.#cells;
    /** @param {number} columns */
    const side = (columns) => Math.min(width / columns, height / Math.ceil(count / columns));
    // Side by side is the habit, so stacking must gain something to be chosen.
    const columns = [count, 2, 1].reduce((best, n) => (side(n) > 1.15 * side(best) ? n : best));
    this.#cells.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
    for (const pane of this.#panes) pane.measure();
    this.#bar?.measure();
  }

  /**
   * @param {boolean} still whether the 3D camera is at rest
   * @returns {boolean} whether the view is on screen with nothing missing
   */
  draw(still) {
    if (!this.#panes.length) return false;
    this.#bar?.draw();
    this.#standardViews?.draw();
    setText(this.#status, this.#statusText());
    const complete = this.#panes.map((pane) => pane.draw(still)).every(Boolean);
    for (const pane of this.#panes) this.#scene.guest?.draw(pane);
    return complete;
  }

  dispose() {
    for (const pane of this.#panes) pane.dispose();
    this.#picture?.dispose();
  }

  /** @returns {(number | null)[]} for each pane its one slot, or null for all overlaid */
  #slotsOfPanes() {
    const { choices, slots, visible, mainPlane } = this.#scene;
    const alone = choices.layout === this.#name;
    if (!alone && choices.layout !== "review") return [];
    const all = slots.map((_, slot) => slot);
    if (this.plane)
      return choices.arrangement === "side" && this.plane === mainPlane ? all : [null];
    // Flipping the large models shows each in the same place.
    return alone && visible.includes(true) ? all.filter((slot) => visible[slot]) : all;
  }

  #statusText() {
    const { position, grid, window, mainPlane, marks, slots } = this.#scene;
    if (!this.plane) return "";
    const { through } = this.plane;
    const parts = [`Slice ${position[through] + 1} of ${grid.shape[through]}`];
    if (this.plane === mainPlane) {
      /** @param {number} value */
      const brief = (value) => (window.width < 20 ? value.toPrecision(3) : Math.round(value));
      parts.push(`W ${brief(window.width)} L ${brief(window.level)}`);
    }
    const flagged = slots.filter(({ letter }) => marks.flags[letter]?.includes(position[2]));
    if (through === 2 && flagged.length) {
      parts.push(`Flagged for ${flagged.map(({ letter }) => letter).join(", ")}`);
    }
    return parts.join(" · ");
  }
}
