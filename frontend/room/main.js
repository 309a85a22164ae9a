/** Starts the reading room. */
import { listenForKeys, shortcutMaker } from "./keys.js";
import { start } from "./page.js";
import { ratingIn, ratingTask } from "./rating.js";
import { Room } from "./room.js";

const room = new Room(ratingTask);
const shortcut = shortcutMaker(room);
const panel = () => ratingIn(room)?.panel;

/** Only the keys that this case has a use for are listed. */
function contourKeys() {
  const { slots = [], preference, flaggers = {} } = panel() ?? {};
  const letters = slots.map(({ letter }) => letter.toLowerCase());
  return [
    shortcut(preference ? letters : [], "Choose that contour", (key) =>
      panel()?.prefer(key.toUpperCase()),
    ),
    shortcut(Object.keys(flaggers), "Flag this slice for that contour", (key) => flaggers[key]()),
  ].filter(({ keys }) => keys.length);
}

const answers = () => [
  shortcut("0123456789", "Answer the highlighted question", (key) => panel()?.choose(key)),
  shortcut("nu", "Highlight the next or previous question", (key) =>
    panel()?.moveHighlight(key === "n" ? 1 : -1),
  ),
  ...contourKeys(),
  shortcut("p", "Pin a comment to a point", () => panel()?.addPin()),
  shortcut("m", "Write a comment; Escape leaves it", () =>
    panel()?.element.querySelector("textarea[name=comment]")?.closest("label")?.click(),
  ),
  shortcut("x", "Mark the case unreadable", () => panel()?.unreadableBox?.click()),
  shortcut(["Enter"], "Go on, or submit", () => room.proceed()),
  { ...shortcut(["Enter"], "The same, while typing", () => room.proceed()), ctrl: true },
  shortcut("s", "Skip this case for now", () => room.skip()),
];

listenForKeys(room, () => ({ Answers: answers() }));
start(room);
