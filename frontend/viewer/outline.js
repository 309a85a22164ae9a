/** Tracing a mask in a plane, and drawing several contours so that none buries another. */
/** @import { Plane } from "./grid.js" */
/** @import { Mask } from "./mask.js" */
import { release } from "./wire.js";

/**
 * @typedef {Float32Array} Loop x, y, x, y and so on round a closed line, in voxels across and down
 * @typedef {{ x: number, y: number, across: number, down: number }} Placement
 *   a voxel's centre lies at x + across × its index, and likewise down
 * @typedef {{ loops: Loop[], colour: string }} Contour
 */

/** Shared out among the contours, so that the tissue shows through where all overlap. */
const FILL_ALPHA = 0.36;
const TURN_PIXELS = 9;
const STEP_X = [1, 0, -1, 0];
const STEP_Y = [0, 1, 0, -1];

/**
 * Reused by every walk, since garbage made in each frame makes the browser enlarge its heap.
 * @type {number[]}
 */
const walked = [];

/**
 * The mask's borders, through the middle of each voxel side that has the mask on one hand.
 * @param {Mask} mask
 * @param {Plane} plane
 * @param {number} index
 * @returns {Loop[]}
 */
export function trace(mask, { across, down, through }, index) {
  const { start, stop } = mask.box;
  if (index < start[through] || index >= stop[through]) return [];
  const [left, top] = [start[across] - 1, start[down] - 1];
  const [width, height] = [stop[across] - left + 1, stop[down] - top + 1];
  const cells = new Uint8Array(width * height);
  const voxel = [index, index, index];
  for (let y = 1; y < height - 1; y++) {
    voxel[down] = top + y;
    for (let x = 1; x < width - 1; x++) {
      voxel[across] = left + x;
      cells[y * width + x] = mask.at(voxel);
    }
  }
  const loops = [];
  for (let at = width; at < cells.length; at++) {
    if (cells[at] === 1 && !cells[at - width]) loops.push(follow(cells, width, at, left, top));
  }
  release(cells);
  return loops;
}

/**
 * Walk round from the top side of a cell with the mask on the right hand, marking top sides done.
 * @type {(cells: Uint8Array, width: number, first: number, left: number, top: number) => Loop}
 */
function follow(cells, width, first, left, top) {
  const jump = [1, width, -1, -width];
  let length = 0;
  let at = first;
  let heading = 0;
  do {
    const outwards = (heading + 3) & 3;
    if (heading === 0) cells[at] = 2;
    walked[length++] = left + (at % width) + STEP_X[outwards] / 2;
    walked[length++] = top + Math.floor(at / width) + STEP_Y[outwards] / 2;
    const ahead = at + jump[heading];
    if (!cells[ahead]) heading = (heading + 1) & 3;
    else if (cells[ahead + jump[outwards]]) {
      at = ahead + jump[outwards];
      heading = outwards;
    } else at = ahead;
  } while (at !== first || heading !== 0);
  const loop = new Float32Array(length);
  for (let n = 0; n < length; n++) loop[n] = walked[n];
  return loop;
}

// Paths are built on the context itself: a Path2D's memory lingers until a full collection.

/** @type {(context: CanvasRenderingContext2D, loops: Loop[], placement: Placement) => void} */
function addLoops(context, loops, { x, y, across, down }) {
  context.beginPath();
  for (const loop of loops) {
    context.moveTo(x + loop[0] * across, y + loop[1] * down);
    for (let n = 2; n < loop.length; n += 2) {
      context.lineTo(x + loop[n] * across, y + loop[n + 1] * down);
    }
    // Not closePath, which in Chromium takes longer the more loops the path already has.
    context.lineTo(x + loop[0] * across, y + loop[1] * down);
  }
}

/**
 * Only the pieces that lie in some squares of a chequerboard that moves with the scan.
 * @param {CanvasRenderingContext2D} context
 * @param {Loop[]} loops
 * @param {Placement} placement
 * @param {boolean[]} wanted for each kind of square, which repeat
 */
function addPieces(context, loops, { x, y, across, down }, wanted) {
  context.beginPath();
  for (const loop of loops) {
    let joined = false;
    for (let n = 0, last = loop.length - 2; n < loop.length; last = n, n += 2) {
      const column = (Math.abs((loop[last] + loop[n]) * across) / (2 * TURN_PIXELS)) | 0;
      const row = (Math.abs((loop[last + 1] + loop[n + 1]) * down) / (2 * TURN_PIXELS)) | 0;
      const drawn = wanted[(column + 3 * row) % wanted.length];
      if (drawn && !joined) context.moveTo(x + loop[last] * across, y + loop[last + 1] * down);
      if (drawn) context.lineTo(x + loop[n] * across, y + loop[n + 1] * down);
      joined = drawn;
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Contour[]} contours
 * @param {Placement} placement
 * @param {{ fill: boolean, lineWidth: number }} look
 */
export function drawContours(context, contours, placement, { fill, lineWidth }) {
  context.save();
  context.lineJoin = "bevel";
  for (const { loops, colour } of contours) {
    addLoops(context, loops, placement);
    if (fill) {
      // Adding, unlike painting over, gives the same colour in any order.
      context.globalCompositeOperation = "lighter";
      context.globalAlpha = FILL_ALPHA / (contours.length + 1);
      context.fillStyle = colour;
      context.fill("evenodd");
    } else if (lineWidth > 1) {
      // A dark rim keeps the line clear where the tissue is as bright as it is.
      Object.assign(context, { strokeStyle: "#0007", lineWidth: lineWidth + 1.5 });
      context.stroke();
    }
  }
  Object.assign(context, { globalCompositeOperation: "source-over", globalAlpha: 1 });
  context.lineWidth = fill ? Math.min(1, lineWidth) : lineWidth;
  strokeInTurn(context, contours, placement);
  context.restore();
}

/**
 * The order of drawing changes from square to square, so lines that coincide show as dashes of
 * each colour. Every rotation of the order is used forwards and backwards: fair to each pair.
 * @type {(context: CanvasRenderingContext2D, contours: Contour[], placement: Placement) => void}
 */
function strokeInTurn(context, contours, placement) {
  const count = contours.length;
  /** @type {(slot: number, square: number) => number} */
  const rankOf = (slot, square) => {
    const rank = (slot + (count > 2 ? square >> 1 : 0)) % count;
    return square & 1 ? count - 1 - rank : rank;
  };
  for (let rank = 0; rank < count; rank++) {
    contours.forEach(({ loops, colour }, slot) => {
      const wanted = Array.from({ length: 2 * count }, (_, n) => rankOf(slot, n) === rank);
      addPieces(context, loops, placement, wanted);
      context.strokeStyle = colour;
      context.stroke();
    });
  }
}
