/** The editor's keys. The page listens for keys and runs these before the viewer's. */
/** @import { Shortcut } from "../viewer/shortcuts.js" */
/** @import { Hand } from "./hand.js" */
/** @import { Pointers } from "./pointers.js" */

/**
 * @typedef {Shortcut & { ctrl?: boolean }} EditorShortcut `ctrl` stands for Ctrl or Cmd
 * @typedef {{ hand: Hand, pointers: Pointers }} Parts
 * @typedef {object} Key
 * @property {string[]} keys
 * @property {string} label
 * @property {(parts: Parts, event: KeyboardEvent) => void} act
 * @property {boolean} [ctrl]
 * @property {boolean} [repeats]
 */

/** @type {Key["act"]} */
function chooseByKey({ hand }, { key }) {
  hand.choose(hand.tools.find((tool) => tool.key === key) ?? null);
}

/** @type {Key[]} */
const KEYS = [
  { keys: ["1", "2"], label: "Paint or erase", act: chooseByKey },
  { keys: ["3", "4", "5"], label: "Polygon, freehand or scissors", act: chooseByKey },
  { keys: ["6", "7", "8", "9"], label: "Islands, fill holes, smooth or margin", act: chooseByKey },
  { keys: ["0"], label: "Fill between slices", act: chooseByKey },
  { keys: ["s"], label: "Grow from seeds", act: chooseByKey },
  { keys: ["n"], label: "Snap to edge", act: chooseByKey },
  { keys: [" "], label: "The tool before this one", act: ({ hand }) => hand.chooseLast() },
  { keys: ["x"], label: "Swap adding and removing", act: ({ hand }) => hand.swap() },
  {
    keys: ["a", "d"],
    label: "Smaller or larger brush; also Shift with the wheel",
    act: ({ hand }, { key }) => hand.resize(key === "d" ? 1 : -1),
    repeats: true,
  },
  { keys: ["b"], label: "Disc or ball", act: ({ hand }) => hand.cycle("tip") },
  {
    keys: ["c"],
    label: "Click with the tool at the crosshair",
    act: ({ pointers }) => pointers.clickAtCrosshair(),
  },
  { keys: ["Enter"], label: "Apply the tool", act: ({ hand }) => hand.act(0) },
  { keys: ["Backspace"], label: "Take a corner back", act: ({ hand }) => hand.dropCorner() },
  { keys: ["Escape"], label: "Cancel, or put the tool down", act: ({ hand }) => hand.escape() },
  {
    keys: ["z", "Z"],
    label: "Undo; with Shift, redo",
    act: ({ hand }, { shiftKey }) => (shiftKey ? hand.bench.travel("redo") : hand.undo()),
    ctrl: true,
    repeats: true,
  },
  {
    keys: ["y"],
    label: "Redo",
    act: ({ hand }) => hand.bench.travel("redo"),
    ctrl: true,
    repeats: true,
  },
];

/** @param {KeyboardEvent} event */
function pressesControl({ key, target }) {
  const pressing = key === " " || key === "Enter";
  return pressing && target instanceof Element && target.matches("a, button, summary, input");
}

/** @type {(current: () => Parts | null, allowSnap: boolean) => EditorShortcut[]} */
export function shortcutsFor(current, allowSnap) {
  const offered = KEYS.filter(({ keys }) => allowSnap || !keys.includes("n"));
  return offered.map(({ act, repeats, ...listed }) => ({
    ...listed,
    run(event) {
      const parts = current();
      if (!parts || parts.hand.bench.locked || pressesControl(event)) return;
      event.preventDefault();
      if (repeats || !event.repeat) act(parts, event);
    },
  }));
}
