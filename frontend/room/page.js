/** Ties a room to its page's buttons and to the tab's life, and shows the first case. */
/** @import { Room } from "./room.js" */
import { watchSession } from "../session.js";
import { part } from "./frame.js";

const SAVE_EVERY_MS = 5000;

/** @param {Room} room */
export function start(room) {
  const clicks = {
    proceed: () => room.proceed(),
    skip: () => room.skip(),
    previous: () => room.step(-1),
    next: () => room.step(1),
    "full-screen": () =>
      document.fullscreenElement
        ? document.exitFullscreen()
        : document.documentElement.requestFullscreen(),
  };
  for (const [id, act] of Object.entries(clicks)) part(id).addEventListener("click", act);
  part("back").addEventListener("click", (event) => {
    if (room.busy || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    room.back();
  });

  watchSession();
  setInterval(() => room.save(), SAVE_EVERY_MS);
  document.addEventListener("visibilitychange", () => room.save(!document.hidden));
  addEventListener("focus", () => room.save(true));
  addEventListener("online", () => room.outbox.flush());
  addEventListener("pagehide", () => room.save());
  addEventListener("beforeunload", (event) => {
    room.save();
    if (room.outbox.fragile) event.preventDefault();
  });

  const { token = "", preview } = document.body.dataset;
  if (preview) room.preview(preview);
  else room.open(token);
}
