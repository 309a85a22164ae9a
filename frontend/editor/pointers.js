/** @import { ModelPane } from "../viewer/model-pane.js" */
/** @import { Guest } from "../viewer/scene.js" */
/** @import { SlicePane } from "../viewer/slice-pane.js" */
/** @import { Hand } from "./hand.js" */
import { pointIn, Steps, wheelSteps } from "../viewer/gestures.js";
import { Sheet } from "./sheet.js";
import { apart } from "./strokes.js";

const [MAIN_BUTTON, RIGHT_BUTTON, PEN_ERASER] = [0, 2, 5];
const CLICK_PIXELS = 4;

/**
 * Takes a mouse's or a pen's plain drags in the viewer's panes for the tool in hand. All else,
 * fingers included, still reaches the viewer.
 * @implements {Guest}
 */
export class Pointers {
  /** @type {Map<SlicePane | ModelPane, Sheet>} */
  #sheets = new Map();
  /** @type {{ sheet: Sheet, id: number, reversed: boolean } | null} */
  #down = null;
  /** @type {number[] | null} */
  #rightDown = null;
  #wheel = new Steps();
  #listening = new AbortController();
  #hand;

  /** @param {Hand} hand */
  constructor(hand) {
    this.#hand = hand;
    // On the window, since a change of layout in mid-stroke takes the pane away.
    const options = { signal: this.#listening.signal };
    addEventListener("pointermove", (event) => this.#drag(event), options);
    addEventListener("pointerup", (event) => this.#up(event), options);
    addEventListener("pointercancel", (event) => this.#up(event), options);
  }

  get drawing() {
    return this.#hand.bench.drawing;
  }

  /** @param {SlicePane | ModelPane} pane */
  draw(pane) {
    const hand = this.#hand;
    // Choosing one of the viewer's own tools puts the editor's down.
    if (hand.tool?.stroke && pane.scene.choices.tool !== "edit") hand.choose(null);
    (this.#sheets.get(pane) ?? this.#cover(pane)).draw();
  }

  /** A click with the tool at the crosshair of the large view, for the keyboard. */
  clickAtCrosshair() {
    const { position, mainPlane } = this.#hand.bench.scene;
    const sheet = [...this.#sheets.values()].findLast(({ plane }) => plane === mainPlane);
    if (!sheet?.usable || !sheet.pane.element.isConnected || this.drawing) return;
    this.#hand.press({ sheet, at: sheet.pane.toPane(position), reversed: false });
    this.#hand.release();
  }

  dispose() {
    this.#listening.abort();
    for (const sheet of this.#sheets.values()) sheet.dispose();
  }

  /** @param {SlicePane | ModelPane} pane */
  #cover(pane) {
    for (const old of this.#sheets.keys()) if (!old.element.isConnected) this.#sheets.delete(old);
    const sheet = new Sheet(pane, this.#hand);
    this.#sheets.set(pane, sheet);
    const { element } = pane;
    const options = { signal: this.#listening.signal, capture: true, passive: false };
    /** @param {PointerEvent} event */
    const hover = (event) => {
      const away = event.type === "pointerleave" || event.pointerType === "touch";
      sheet.pointer = away ? null : pointIn(element, event);
      sheet.draw();
    };
    element.addEventListener("pointerdown", (event) => this.#press(sheet, event), options);
    element.addEventListener("wheel", (event) => this.#resize(event), options);
    element.addEventListener("pointermove", hover, options);
    element.addEventListener("pointerleave", hover, options);
    return sheet;
  }

  /** @type {(sheet: Sheet, event: PointerEvent) => void} */
  #press(sheet, event) {
    // A palm that lands beside the pen must not scroll the slice away.
    if (this.drawing) return event.stopPropagation();
    const { button, pointerId: id } = event;
    this.#rightDown = button === RIGHT_BUTTON ? [event.clientX, event.clientY] : null;
    if (!sheet.usable || event.pointerType === "touch" || sheet.pane.scene.onPick) return;
    if (event.shiftKey || event.ctrlKey || event.metaKey) return;
    if (button !== MAIN_BUTTON && button !== PEN_ERASER) return;
    event.stopPropagation();
    sheet.pane.canvas.setPointerCapture(id);
    const reversed = event.altKey || (button === PEN_ERASER && this.#hand.adds);
    this.#down = { sheet, id, reversed };
    this.#hand.press({ sheet, at: pointIn(sheet.pane.element, event), reversed });
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    if (this.#down?.id !== event.pointerId) return;
    const { sheet, reversed } = this.#down;
    const { element } = sheet.pane;
    if (!element.isConnected) return this.#hand.interrupt();
    // The browser merges moves into one for each frame. A quick curve needs them all.
    const merged = event.getCoalescedEvents?.() ?? [];
    const moves = merged.length ? merged : [event];
    this.#hand.drag(moves.map((move) => ({ sheet, at: pointIn(element, move), reversed })));
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const hand = this.#hand;
    const from = this.#rightDown;
    this.#rightDown = null;
    if (from && hand.lasso && apart(from, [event.clientX, event.clientY]) <= CLICK_PIXELS)
      hand.act(0);
    if (this.#down?.id !== event.pointerId) return;
    this.#down = null;
    if (event.type === "pointerup") hand.release();
    else hand.interrupt();
  }

  /** @param {WheelEvent} event */
  #resize(event) {
    if (!event.shiftKey || !this.#hand.tool?.size) return;
    event.preventDefault();
    event.stopPropagation();
    // Some systems turn the wheel sideways while Shift is held.
    const steps = wheelSteps({ deltaMode: event.deltaMode, deltaY: event.deltaY || event.deltaX });
    this.#hand.resize(-this.#wheel.take(steps));
  }
}
