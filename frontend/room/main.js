/** Starts the reading room. */
import { listenForKeys, shortcutMaker } from "./keys.js";
import { start } from "./page.js";
import { ratingIn, ratingTask } from "./rating.js";
import { Room } from "./room.js";

const room = new Room(ratingTask);
const shortcut = shortcutMaker(room);
const panel = () => ratingIn(room)?.panel;

const answers = [
  shortcut("0123456789", "Answer the highlighted question", (key) => panel()?.choose(key)),
  shortcut("nu", "Highlight the next or previous question", (key) =>
    panel()?.moveHighlight(key === "n" ? 1 : -1),
  ),
  shortcut("abcd", "Prefer that contour", (key) => panel()?.prefer(key.toUpperCase())),
  shortcut("ABCD", "Flag this slice for that contour", (key) => panel()?.flaggers[key]?.()),
  shortcut("p", "Pin a comment to a point", () => panel()?.addPin()),
  shortcut("m", "Write a comment; Escape leaves it", () =>
    panel()?.element.querySelector("textarea[name=comment]")?.closest("label")?.click(),
  ),
  shortcut("x", "Mark the case unreadable", () => panel()?.unreadableBox?.click()),
  shortcut(["Enter"], "Submit and go on", () => room.proceed()),
  { ...shortcut(["Enter"], "The same, while typing", () => room.proceed()), ctrl: true },
  shortcut("s", "Skip this case for now", () => room.skip()),
];

listenForKeys(room, () => ({ Answers: answers }));
start(room);
