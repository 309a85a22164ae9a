/** Starts the room for timed corrections. */
import { call, messageOf } from "../api.js";
import { find } from "../find.js";
import { part } from "../room/frame.js";
import { listenForKeys, shortcutMaker } from "../room/keys.js";
import { start } from "../room/page.js";
import { Room, urlOf } from "../room/room.js";
import { setText } from "../viewer/dom.js";
import { correctingIn, correctionTask } from "./correcting.js";

const room = new Room(correctionTask);
const work = () => correctingIn(room);
const togglePause = () => work()?.setPaused(!work()?.paused);

part("pause").addEventListener("click", togglePause);
part("resume").addEventListener("click", togglePause);
addEventListener("signed-out", () => work()?.paused || work()?.setPaused(true));
addEventListener("beforeunload", (event) => work()?.keeper.fragile && event.preventDefault());

const outside = find(HTMLDialogElement, "#outside");
const outsideWork = find(HTMLFormElement, "#outside-work");

part("show-outside").addEventListener("click", () => {
  if (!work()) return;
  work()?.setPaused(true);
  for (const name of ["scan", "mask"]) {
    find(HTMLAnchorElement, `#download-${name}`).href = `${urlOf(room.token)}${name}.nii.gz`;
  }
  outsideWork.reset();
  setText(part("outside-problem"), "");
  outside.showModal();
});

outsideWork.addEventListener("submit", (event) => {
  event.preventDefault();
  work()?.handIn(async () => {
    try {
      const receipt = await call("POST", `${urlOf(room.token)}outside/`, new FormData(outsideWork));
      outside.close();
      return receipt;
    } catch (error) {
      setText(part("outside-problem"), messageOf(error));
      throw error;
    }
  });
});

const shortcut = shortcutMaker(room);
const own = [
  shortcut("p", "Pause or resume", togglePause),
  { ...shortcut(["Enter"], "Accept", () => room.proceed()), ctrl: true },
];
listenForKeys(room, () => ({ Editing: [...own, ...(work()?.editor.shortcuts ?? [])] }));
start(room);
