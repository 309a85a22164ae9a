/** The form on which files are dropped or picked. */
import { messageOf } from "../api.js";
import { find } from "../find.js";
import { showProblem } from "../pages/forms.js";
import { dropped, picked } from "./dropping.js";
import { send } from "./sending.js";

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });

/** @param {Event} event */
const prevent = (event) => event.preventDefault();

/**
 * @param {HTMLFormElement} form
 * @param {Promise<import("./dropping.js").Chosen[]> | import("./dropping.js").Chosen[]} listing
 */
async function upload(form, listing) {
  const sending = find(HTMLElement, "#sending");
  const bar = find(HTMLProgressElement, "progress", sending);
  const status = find(HTMLElement, "[role=status]", sending);
  showProblem(form, "");
  [form.ariaBusy, sending.hidden, status.textContent] = ["true", false, "Listing the files…"];
  addEventListener("beforeunload", prevent);
  try {
    const chosen = await listing;
    if (!chosen.length) throw new Error("There is no file in that.");
    await send(form.dataset.imports ?? "", chosen, (value, max, trouble) => {
      document.querySelector("#unfinished")?.remove();
      Object.assign(bar, { max, value });
      status.textContent = `${megabytes(value)} of ${megabytes(max)} MB sent. ${trouble}`;
    });
    removeEventListener("beforeunload", prevent);
    location.reload();
  } catch (error) {
    removeEventListener("beforeunload", prevent);
    showProblem(form, messageOf(error));
    [form.ariaBusy, sending.hidden] = [null, true];
    form.reset();
  }
}

/** @param {HTMLFormElement} form */
export function takeFiles(form) {
  form.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) upload(form, picked(target));
  });
  // Anywhere on the page, since a browser would open a file that just misses the frame.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dragging");
  });
  addEventListener("dragleave", () => form.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("dragging");
    if (event.dataTransfer && !form.ariaBusy) upload(form, dropped(event.dataTransfer));
  });
}
