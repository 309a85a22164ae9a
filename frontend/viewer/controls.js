/** Rows of buttons whose pressed state follows the scene. */
/** @import { Choices, Scene } from "./scene.js" */
import { STANDARD_VIEWS } from "./camera.js";
import { button, make } from "./dom.js";

/**
 * @typedef {object} Control
 * @property {string} text
 * @property {string} hint
 * @property {() => void} run
 * @property {() => boolean} [on]
 * @property {string} [colour]
 */

export class ButtonGroup {
  #controls;
  #buttons;

  /**
   * @param {string} name
   * @param {Control[]} controls
   */
  constructor(name, controls) {
    this.#controls = controls;
    this.#buttons = controls.map(({ text, hint, run, colour }) => {
      const element = button(text, run, { title: hint });
      if (colour) {
        element.className = "viewer-slot";
        element.ariaLabel = `Show contour ${text}`;
        element.style.setProperty("--slot", colour);
      }
      return element;
    });
    const attributes = { class: "viewer-buttons", role: "group", "aria-label": name };
    this.element = make("div", attributes, ...this.#buttons);
  }

  draw() {
    this.#controls.forEach(({ on }, n) => {
      const pressed = on ? String(on()) : null;
      if (this.#buttons[n].ariaPressed !== pressed) this.#buttons[n].ariaPressed = pressed;
    });
  }
}

/**
 * A button that makes one choice, and if `otherwise` is given, unmakes it.
 * @template {keyof Choices} Name
 * @param {Scene} scene
 * @param {Name} name
 * @param {[value: Choices[Name], text: string, hint: string, otherwise?: Choices[Name]]} choice
 * @returns {Control}
 */
export function choiceControl(scene, name, [value, text, hint, otherwise = value]) {
  const on = () => scene.choices[name] === value;
  return { text, hint, on, run: () => scene.choose({ [name]: on() ? otherwise : value }) };
}

/** @param {Scene} scene */
export function standardViewButtons(scene) {
  const controls = STANDARD_VIEWS.map(({ name }, index) => ({
    text: name,
    hint: "Standard view (, and .)",
    run: () => scene.lookFrom(index),
    on: () => scene.standardView === index,
  }));
  return new ButtonGroup("See the models from", controls);
}
