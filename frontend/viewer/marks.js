/** The crosshair, the ruler and pins, drawn in CSS pixels over a picture. */
import { contextOf, make } from "./dom.js";

const CROSSHAIR_SIDE = 33;
const INK = "#ffffff";
const RIM = "#000000";

/**
 * A light line on a dark one, to show on any tissue.
 * @type {(context: CanvasRenderingContext2D, lines: number[][], alpha: number) => void}
 */
function drawLines(context, lines, alpha) {
  context.save();
  for (const [strokeStyle, lineWidth, share] of /** @type {const} */ ([
    [RIM, 3, 0.6],
    [INK, 1, 1],
  ])) {
    Object.assign(context, { strokeStyle, lineWidth, globalAlpha: alpha * share });
    for (const [x0, y0, x1, y1] of lines) {
      context.beginPath();
      context.moveTo(x0, y0);
      context.lineTo(x1, y1);
      context.stroke();
    }
  }
  context.restore();
}

/** Short arms round an open centre. It has a canvas of its own, so moving it redraws nothing. */
export class Crosshair {
  element = make("canvas", { class: "viewer-crosshair", "aria-hidden": "true", hidden: "" });

  constructor() {
    const context = contextOf(this.element, true);
    const middle = CROSSHAIR_SIDE / 2;
    this.element.width = this.element.height = Math.round(CROSSHAIR_SIDE * devicePixelRatio);
    this.element.style.width = this.element.style.height = `${CROSSHAIR_SIDE}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    const arms = [-1, 1].flatMap((side) => [
      [middle + 5 * side, middle, middle + middle * side, middle],
      [middle, middle + 5 * side, middle, middle + middle * side],
    ]);
    drawLines(context, arms, 1);
  }

  /** @param {number[] | null} at null hides it */
  moveTo(at) {
    this.element.toggleAttribute("hidden", !at);
    if (!at) return;
    this.element.style.translate = at
      .map((v) => `${Math.round(v - CROSSHAIR_SIDE / 2)}px`)
      .join(" ");
  }
}

/** @type {(context: CanvasRenderingContext2D, from: number[], to: number[], mm: number) => void} */
export function drawRuler(context, [x0, y0], [x1, y1], mm) {
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [dx, dy] = [(5 * (y0 - y1)) / length, (5 * (x1 - x0)) / length];
  const ends = [
    [x0 - dx, y0 - dy, x0 + dx, y0 + dy],
    [x1 - dx, y1 - dy, x1 + dx, y1 + dy],
  ];
  drawLines(context, [[x0, y0, x1, y1], ...ends], 1);
  context.save();
  Object.assign(context, { font: "600 13px system-ui", textAlign: "center", lineJoin: "round" });
  Object.assign(context, { fillStyle: INK, strokeStyle: RIM, lineWidth: 4 });
  context.strokeText(lengthText(mm), x1, y1 + (y1 < y0 ? -18 : 28));
  context.fillText(lengthText(mm), x1, y1 + (y1 < y0 ? -18 : 28));
  context.restore();
}

/** @param {number} mm */
export const lengthText = (mm) => `${mm.toFixed(1)} mm`;

/**
 * A numbered head on a stalk, so that the point itself stays in view.
 * @type {(context: CanvasRenderingContext2D, at: number[], label: string, faint: boolean) => void}
 */
export function drawPin(context, [x, y], label, faint) {
  const [headX, headY] = [x + 16, y - 16];
  const alpha = faint ? 0.4 : 1;
  drawLines(context, [[x, y, headX - 6, headY + 6]], alpha);
  context.save();
  Object.assign(context, { globalAlpha: alpha, fillStyle: INK, strokeStyle: RIM, lineWidth: 1 });
  context.beginPath();
  context.arc(headX, headY, 9, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
  Object.assign(context, { font: "700 11px system-ui", textAlign: "center", fillStyle: RIM });
  context.fillText(label, headX, headY + 4, 16);
  context.restore();
}
