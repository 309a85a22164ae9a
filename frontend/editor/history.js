/** @import { Difference, EditableMask } from "./editable-mask.js" */

/** @typedef {{ differences: Difference[], bytes: number }} Step */

const LEAST_STEPS = 100;
const MOST_STEPS = 1000;
const SPARE_BYTES = 32 * 2 ** 20;

/** Undo and redo. Steps beyond the last hundred are kept only while they take little memory. */
export class History {
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];
  #masks;

  /** @param {EditableMask[]} masks a step may change any of them */
  constructor(masks) {
    this.#masks = masks;
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  /** Make one step of what has changed since the last, if anything has. */
  record() {
    const differences = this.#masks.map((mask) => mask.endStep());
    const bytes = differences.flatMap((d) => [...d.values()]).reduce((n, r) => n + r.byteLength, 0);
    if (!bytes) return;
    const done = this.#done;
    done.push({ differences, bytes });
    this.#undone = [];
    let total = done.reduce((sum, step) => sum + step.bytes, 0);
    while (done.length > (total > SPARE_BYTES ? LEAST_STEPS : MOST_STEPS)) {
      total -= done.shift()?.bytes ?? 0;
    }
  }

  undo() {
    this.#move(this.#done, this.#undone);
  }

  redo() {
    this.#move(this.#undone, this.#done);
  }

  /** @type {(from: Step[], to: Step[]) => void} */
  #move(from, to) {
    const step = from.pop();
    if (!step) return;
    step.differences.forEach((difference, n) => this.#masks[n].toggle(difference));
    to.push(step);
  }
}
