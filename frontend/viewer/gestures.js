/** Turns a mouse, a trackpad, a pen and fingers into the few gestures that panes answer to. */

/**
 * @typedef {object} Drag Points are in CSS pixels from the element's corner.
 * @property {number[]} from where it began
 * @property {number[]} to
 * @property {number[]} by since the last call
 * @property {"main" | "touch" | "pan" | "window"} kind
 *
 * @typedef {object} Gestures
 * @property {(at: number[]) => void} tap
 * @property {(drag: Drag) => void} drag
 * @property {(factor: number, about: number[], shift: number[]) => void} pinch
 * @property {(steps: number, at: number[]) => void} scroll positive is down; may be fractional
 * @property {(at: number[] | null) => void} hover
 */
import { minus, times } from "./grid.js";

const TAP_SLACK = { mouse: 3, other: 8 };
const PIXELS_PER_STEP = 30;
const WHEEL_PAUSE_MS = 200;

/**
 * @param {HTMLElement} element
 * @param {MouseEvent} event
 */
export function pointIn(element, event) {
  const { left, top } = element.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * A wheel's notch is one step whatever the system makes of it; a trackpad gives fractions.
 * @param {Pick<WheelEvent, "deltaMode" | "deltaY">} event
 */
export function wheelSteps({ deltaMode, deltaY }) {
  return deltaMode || Math.abs(deltaY) >= PIXELS_PER_STEP
    ? Math.sign(deltaY)
    : deltaY / PIXELS_PER_STEP;
}

/** Adds up fractions of a step and gives out the whole ones. */
export class Steps {
  #rest = 0;

  /** @param {number} amount */
  take(amount) {
    if (amount * this.#rest < 0) this.#rest = 0;
    this.#rest += amount;
    const whole = Math.trunc(this.#rest * (1 + 1e-9));
    this.#rest -= whole;
    return whole;
  }
}

/**
 * @param {PointerEvent} event
 * @returns {Drag["kind"]}
 */
function kindOf({ button, shiftKey, pointerType }) {
  if (button === 2) return "window";
  if (button === 1 || shiftKey) return "pan";
  return pointerType === "touch" ? "touch" : "main";
}

export class GestureReader {
  /** @type {Map<number, number[]>} */
  #pointers = new Map();
  /**
   * Null once a second finger has landed, so that lifting it does not start a drag.
   * @type {{ from: number[], kind: Drag["kind"], moved: boolean } | null}
   */
  #press = null;
  #lastWheel = -Infinity;
  #element;
  #gestures;

  /**
   * @param {HTMLElement} element
   * @param {Gestures} gestures
   */
  constructor(element, gestures) {
    this.#element = element;
    this.#gestures = gestures;
    element.addEventListener("pointerdown", (event) => this.#down(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#up(event));
    element.addEventListener("pointercancel", (event) => this.#up(event));
    element.addEventListener("pointerleave", () => gestures.hover(null));
    element.addEventListener("contextmenu", (event) => event.preventDefault());
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const from = pointIn(this.#element, event);
    // Else the middle button scrolls the page, and a tap takes the focus after it has been handled.
    if (event.button === 1 || event.pointerType === "touch") event.preventDefault();
    this.#element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, from);
    this.#press = this.#pointers.size === 1 ? { from, kind: kindOf(event), moved: false } : null;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const to = pointIn(this.#element, event);
    const last = this.#pointers.get(event.pointerId);
    const press = this.#press;
    if (event.pointerType !== "touch") this.#gestures.hover(to);
    if (!last) return;
    if (press) {
      const slack = event.pointerType === "mouse" ? TAP_SLACK.mouse : TAP_SLACK.other;
      if (!press.moved && Math.hypot(...minus(to, press.from)) <= slack) return;
      press.moved = true;
      this.#gestures.drag({ from: press.from, to, by: minus(to, last), kind: press.kind });
    } else if (this.#pointers.size === 2) {
      const other = [...this.#pointers.values()].find((point) => point !== last) ?? last;
      const [before, after] = [last, to].map((end) => Math.hypot(...minus(end, other)) || 1);
      const between = to.map((value, n) => (value + other[n]) / 2);
      this.#gestures.pinch(1, between, times(minus(to, last), 0.5));
      this.#gestures.pinch(after / before, between, [0, 0]);
    }
    this.#pointers.set(event.pointerId, to);
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const press = this.#press;
    this.#pointers.delete(event.pointerId);
    this.#press = null;
    if (event.type === "pointerup" && event.button === 0 && press && !press.moved) {
      this.#gestures.tap(press.from);
    }
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const at = pointIn(this.#element, event);
    const steps = wheelSteps(event);
    // Some mice send only a few pixels for a slow notch, which must still be a step.
    const first = event.timeStamp - this.#lastWheel > WHEEL_PAUSE_MS;
    this.#lastWheel = event.timeStamp;
    // Browsers report a trackpad's pinch as a wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey) this.#gestures.pinch(1.25 ** -steps, at, [0, 0]);
    else this.#gestures.scroll(first ? Math.sign(steps) : steps, at);
  }
}
