/** The room's keys, and the list of them. */
/** @import { Room } from "./room.js" */
import { find } from "../find.js";
import { make } from "../viewer/dom.js";
import { part } from "./frame.js";

/** @typedef {import("../viewer/shortcuts.js").Shortcut & { ctrl?: boolean }} Shortcut */

/** @type {Record<string, string>} */
const NAMES = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", " ": "Space" };

/**
 * Makes shortcuts that do not repeat, and wait while the room changes case.
 * @param {Room} room
 * @returns {(keys: string | string[], label: string, run: (key: string) => void) => Shortcut}
 */
export const shortcutMaker = (room) => (keys, label, run) => ({
  keys: [...keys],
  label,
  run(event) {
    event.preventDefault();
    if (!event.repeat && !room.busy) run(event.key);
  },
});

/** @type {(title: string, shortcuts: Shortcut[]) => HTMLElement} */
function keyTable(title, shortcuts) {
  const rows = shortcuts.map(({ keys, label, ctrl }) => {
    const each = keys.map((key) => NAMES[key] ?? key.replace(/^[A-Z]$/, "⇧$&"));
    const names = keys.length > 4 ? [`${each[0]}–${each.at(-1)}`] : each;
    const caps = names.map((name) => make("kbd", {}, ctrl ? `Ctrl+${name}` : name));
    return make("tr", {}, make("th", { scope: "row" }, ...caps), make("td", {}, label));
  });
  return make("table", {}, make("caption", {}, title), make("tbody", {}, ...rows));
}

/**
 * Whether the focused control has its own use for the key.
 * @param {KeyboardEvent} event
 */
function belongsToControl({ target, key, ctrlKey, metaKey }) {
  if (!(target instanceof HTMLElement) || (key === "Enter" && (ctrlKey || metaKey))) return false;
  if (target.closest("dialog")) return false; // it has just closed, and the focus lags behind
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return true;
  if (target.matches("input")) return key === " " || key.startsWith("Arrow");
  return target.matches("a, button, summary") && (key === "Enter" || key === " ");
}

/** After a click the arrows must scroll slices. On a focused radio they would change the answer. */
function dropFocusAfterClicks() {
  const clicked = ":is(button, [type=radio], [type=checkbox], [type=range]):not(dialog *)";
  document.addEventListener("pointerup", () =>
    setTimeout(() => {
      const focused = document.activeElement;
      if (focused instanceof HTMLElement && focused.matches(clicked)) focused.blur();
    }),
  );
}

/**
 * @param {Room} room
 * @param {() => Record<string, Shortcut[]>} own the task's keys by heading; they come first
 */
export function listenForKeys(room, own) {
  const shortcut = shortcutMaker(room);
  const page = [
    shortcut("[]", "Previous or next case in the list", (key) => room.step(key === "]" ? 1 : -1)),
    shortcut("f", "Full screen", () => part("full-screen").click()),
    shortcut("?", "Show these keys", () => part("show-keys").click()),
  ];
  const groups = () => Object.entries({ ...own(), Views: [...room.viewer.shortcuts, ...page] });
  part("show-keys").addEventListener("click", () => {
    part("key-list").replaceChildren(...groups().map(([title, keys]) => keyTable(title, keys)));
    find(HTMLDialogElement, "#keys").showModal();
  });
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && event.target instanceof HTMLElement) event.target.blur();
    // AltGr, which some keyboards need for brackets, reports itself as Ctrl with Alt.
    if (belongsToControl(event) || (event.altKey && !event.ctrlKey)) return;
    const chord = event.metaKey || (event.ctrlKey && !event.altKey);
    const all = groups().flatMap(([, shortcuts]) => /** @type {Shortcut[]} */ (shortcuts));
    all.find(({ keys, ctrl }) => keys.includes(event.key) && !!ctrl === chord)?.run(event);
  });
  dropFocusAfterClicks();
}
