/** The reading room's keys, and the list of them. */
/** @import { Shortcut } from "../viewer/shortcuts.js" */
/** @import { Room } from "./room.js" */
import { find } from "../find.js";
import { make } from "../viewer/dom.js";

const ARROWS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };

/**
 * @param {Room} room
 * @returns {Shortcut[]}
 */
function answerKeys(room) {
  /** @type {(keys: string | string[], label: string, run: (key: string) => void) => Shortcut} */
  const shortcut = (keys, label, run) => ({
    keys: [...keys],
    label,
    run(event) {
      event.preventDefault();
      if (!event.repeat && !room.busy) run(event.key);
    },
  });
  return [
    shortcut("123456789", "Answer the highlighted question", (key) => room.panel?.choose(+key - 1)),
    shortcut("nu", "Highlight the next or previous question", (key) =>
      room.panel?.moveHighlight(key === "n" ? 1 : -1),
    ),
    shortcut("abcd", "Prefer that contour", (key) => room.panel?.prefer(key.toUpperCase())),
    shortcut("ABCD", "Flag this slice for that contour", (key) => room.panel?.flaggers[key]?.()),
    shortcut("p", "Pin a comment to a point", () => room.panel?.addPin()),
    shortcut("m", "Write a comment; Escape leaves it", () =>
      room.panel?.element.querySelector("textarea[name=comment]")?.closest("label")?.click(),
    ),
    shortcut("x", "Mark the case unreadable", () => room.panel?.unreadableBox?.click()),
    shortcut(["Enter"], "Submit and go on; with Ctrl while typing", () => room.proceed()),
    shortcut("s", "Skip this case for now", () => room.skip()),
    shortcut("[]", "Previous or next case in the list", (key) => room.step(key === "]" ? 1 : -1)),
    shortcut("f", "Full screen", () => find(HTMLElement, "#full-screen").click()),
    shortcut("?", "Show these keys", () => find(HTMLDialogElement, "#keys").showModal()),
  ];
}

/** @param {string} key */
function keyName(key) {
  const name = ARROWS[/** @type {keyof typeof ARROWS} */ (key)];
  return name ?? (/^[A-Z]$/.test(key) ? `⇧${key}` : key);
}

/** @type {(title: string, shortcuts: Shortcut[]) => HTMLElement} */
function keyTable(title, shortcuts) {
  const rows = shortcuts.map(({ keys, label }) => {
    const names = keys.length > 4 ? [`${keys[0]}–${keys.at(-1)}`] : keys.map(keyName);
    const cell = make("th", { scope: "row" }, ...names.map((name) => make("kbd", {}, name)));
    return make("tr", {}, cell, make("td", {}, label));
  });
  return make("table", {}, make("caption", {}, title), make("tbody", {}, ...rows));
}

/**
 * Whether the focused control has its own use for the key.
 * @param {KeyboardEvent} event
 */
function belongsToControl({ target, key, ctrlKey, metaKey }) {
  if (!(target instanceof HTMLElement)) return false;
  if (target.matches("textarea")) return !(key === "Enter" && (ctrlKey || metaKey));
  if (target.matches("select, input[type=radio]") && key.startsWith("Arrow")) return true;
  return target.matches("a, button, summary, select") && key === "Enter";
}

/** @param {Room} room */
export function listenForKeys(room) {
  const groups = { Answers: answerKeys(room), Views: room.viewer.shortcuts };
  find(HTMLElement, "#key-list").append(
    ...Object.entries(groups).map(([title, shortcuts]) => keyTable(title, shortcuts)),
  );
  const all = Object.values(groups).flat();
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && event.target instanceof HTMLElement) event.target.blur();
    // AltGr, which some keyboards need for brackets, reports itself as Ctrl with Alt.
    const command = event.metaKey || event.ctrlKey !== event.altKey;
    if (belongsToControl(event) || (command && event.key !== "Enter")) return;
    all.find(({ keys }) => keys.includes(event.key))?.run(event);
  });
  // After a click the arrows must scroll slices. On a focused radio they would change the answer.
  document.addEventListener("pointerup", () =>
    setTimeout(() => {
      const focused = document.activeElement;
      if (focused instanceof HTMLElement && focused.matches(":is(input, button):not(dialog *)")) {
        focused.blur();
      }
    }),
  );
}
