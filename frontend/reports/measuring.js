/** Counts down the cases that are still being measured. The reader chooses when to reload. */
import { call } from "../api.js";
import { find } from "../find.js";
import { button, setText } from "../viewer/dom.js";

const EVERY_MS = 2000;

/** @param {HTMLElement} notice */
async function follow(notice) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    const state = await call("GET", notice.dataset.measuring ?? "").catch(() => null);
    if (state?.under_way.length === 0) break;
    if (state) setText(find(HTMLElement, "b", notice), String(state.under_way.length));
  }
  const reload = button("Reload the results", () => location.reload(), { class: "link" });
  notice.replaceChildren("Measuring has ended. ", reload);
}

const notice = document.querySelector("[data-measuring]");
if (notice instanceof HTMLElement) follow(notice);
