/** @import { Scene } from "./scene.js" */
import { ButtonGroup, choiceControl } from "./controls.js";
import { make } from "./dom.js";
import { SLOT_KEYS } from "./shortcuts.js";

export class Toolbar {
  #scene;
  #always;
  #forSlices;

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
    const reset = { text: "Reset", hint: "Reset the views (z)", run: () => scene.reset() };
    this.#always = [layouts(scene), contours(scene), new ButtonGroup("Views", [reset])];
    this.#forSlices = [drawing(scene), windows(scene), tools(scene)];
    const groups = this.#always.toSpliced(2, 0, ...this.#forSlices);
    this.element = make("div", { class: "viewer-toolbar" }, ...groups.map((g) => g.element));
  }

  draw() {
    const hidden = this.#scene.choices.layout === "models";
    for (const { element } of this.#forSlices) {
      if (element.hidden !== hidden) element.hidden = hidden;
    }
    for (const group of [...this.#always, ...this.#forSlices]) group.draw();
  }
}

/** @param {Scene} scene */
function layouts(scene) {
  return new ButtonGroup("Layout", [
    choiceControl(scene, "layout", ["review", "All views", "Three planes and the models (v)"]),
    choiceControl(scene, "layout", ["axial", "Axial", "Axial slices alone (v)"]),
    choiceControl(scene, "layout", ["models", "3D", "The models alone (v)"]),
  ]);
}

/** @param {Scene} scene */
function contours(scene) {
  const each = scene.slots.map(({ letter, colour }, slot) => ({
    text: letter,
    hint: `Show or hide contour ${letter} (${SLOT_KEYS[slot]})`,
    colour,
    run: () => scene.toggle(slot),
    on: () => scene.visible[slot],
  }));
  const flip = { text: "Flip", hint: "One contour at a time (t)", run: () => scene.flip() };
  return new ButtonGroup("Contours", each.length > 1 ? [...each, flip] : each);
}

/** @param {Scene} scene */
function drawing(scene) {
  const controls = [
    choiceControl(scene, "arrangement", [
      "side",
      "Side by side",
      "A pane each (Shift+O)",
      "overlay",
    ]),
    choiceControl(scene, "style", ["fill", "Fill", "Faint fills (o)", "outline"]),
  ];
  return new ButtonGroup("Drawing", controls.slice(scene.slots.length > 1 ? 0 : 1));
}

/** @param {Scene} scene */
function windows(scene) {
  const controls = Object.entries(scene.presets).map(([preset, window]) => ({
    text: preset,
    hint: "Window preset (g)",
    run: () => scene.choose({ preset }),
    on: () => scene.window === window,
  }));
  return new ButtonGroup("Window preset", controls);
}

/** @param {Scene} scene */
function tools(scene) {
  return new ButtonGroup("What dragging does", [
    choiceControl(scene, "tool", ["crosshair", "Point", "Drag to move the crosshair"]),
    choiceControl(scene, "tool", ["window", "Window", "Drag to window (or the right button)"]),
    choiceControl(scene, "tool", ["pan", "Pan", "Drag to pan (or hold Shift)"]),
    choiceControl(scene, "tool", ["ruler", "Ruler", "Drag to measure (Shift+R)", "crosshair"]),
  ]);
}
