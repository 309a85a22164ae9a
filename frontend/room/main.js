/** Starts the reading room. */
import { find } from "../find.js";
import { part } from "./frame.js";
import { listenForKeys } from "./keys.js";
import { Room } from "./room.js";

const SAVE_EVERY_MS = 5000;

const room = new Room();
listenForKeys(room);

const clicks = {
  proceed: () => room.proceed(),
  skip: () => room.skip(),
  previous: () => room.step(-1),
  next: () => room.step(1),
  "show-keys": () => find(HTMLDialogElement, "#keys").showModal(),
  "full-screen": () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen(),
};
for (const [id, act] of Object.entries(clicks)) part(id).addEventListener("click", act);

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
