/** A panel's way through a case: the models, then the faint overlay, then the verdicts. */
/** @import { Look, Viewer } from "../viewer/viewer.js" */
/** @import { AnswerPanel } from "./answer-panel.js" */
import { button, make, setText } from "../viewer/dom.js";
import { part } from "./frame.js";

/** @type {{ name: string, look: Look, hint?: string }[]} */
const STEPS = [
  {
    name: "3D models",
    look: { layout: "models" },
    hint: "Drag to turn the models, and look for missing parts and leaks. The slices come next.",
  },
  {
    name: "Slices",
    look: { layout: "axial", arrangement: "side", style: "fill" },
    hint: "Scroll through the slices from top to bottom. The verdict comes next.",
  },
  { name: "Verdict", look: { layout: "review" } },
];

export class Steps {
  #at = 0;
  #reached = 0;
  /** What to do in this step, for the page to place. */
  hint = make("p", { class: "notice", hidden: "" });

  /**
   * @param {Viewer} viewer
   * @param {AnswerPanel} panel
   * @param {boolean} guided false for a single reader, who has the questions at once
   */
  constructor(viewer, panel, guided) {
    this.viewer = viewer;
    this.panel = panel;
    this.buttons = STEPS.map(({ name }, n) => button(`${n + 1}. ${name}`, () => this.#go(n)));
    part("steps").replaceChildren(...(guided ? this.buttons : []));
    const hasVerdict = Object.keys(panel.draft.values).some((field) => field.startsWith("ready."));
    if (guided) this.#go(hasVerdict ? STEPS.length - 1 : 0);
    else this.#label((this.#at = STEPS.length - 1));
  }

  /** Go to the next step, if there is one. */
  advance() {
    if (this.#at === STEPS.length - 1) return false;
    this.#go(this.#at + 1);
    return true;
  }

  /** @param {number} step */
  #go(step) {
    this.#at = step;
    this.#reached = Math.max(this.#reached, step);
    this.viewer.set(STEPS[step].look);
    this.panel.questions.hidden = this.#reached < STEPS.length - 1;
    this.hint.hidden = !this.panel.questions.hidden;
    setText(this.hint, STEPS[step].hint ?? "");
    this.buttons.forEach((each, n) => {
      each.ariaCurrent = n === step ? "step" : null;
      each.disabled = n > this.#reached + 1;
    });
    this.#label(step);
  }

  /** @param {number} step */
  #label(step) {
    const next = STEPS[step + 1];
    setText(part("proceed"), next ? `Next: ${next.name.toLowerCase()}` : "Submit and next");
  }
}
