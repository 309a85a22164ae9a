/** What the light pages do in the browser. */
import { call } from "../api.js";
import { sendLeftovers } from "../correction/keeper.js";
import { find } from "../find.js";
import { Outbox } from "../room/outbox.js";
import { watchSession } from "../session.js";
import { sendForm, showSaved, showWhatApplies } from "./forms.js";
import { keepLive } from "./live.js";
import { upload } from "./upload.js";

/** Drafts that an earlier page could not send go first, so that no round is finished without them. */
const leftovers =
  document.querySelector("[data-worklists]") &&
  Promise.all([new Outbox().flush(), sendLeftovers(call)]).catch(() => {});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !(form.dataset.api || form.dataset.upload)) return;
  event.preventDefault();
  await leftovers;
  await (form.dataset.api ? sendForm(form) : upload(form));
});

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  const form = target.closest("form");
  if (form) showWhatApplies(form);
  if (target instanceof HTMLSelectElement && target.dataset.fills && target.value) {
    const row = target.closest("[data-item]") ?? document;
    find(HTMLInputElement, target.dataset.fills, row).value = target.selectedOptions[0].text;
  }
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  if (target.dataset.adds) {
    const row = find(HTMLTemplateElement, target.dataset.adds);
    row.before(row.content.cloneNode(true));
    row.previousElementSibling?.querySelector("input")?.focus();
  }
  if ("removes" in target.dataset) target.closest("[data-item]")?.remove();
});

// Fetch the reading room's code now, while the reader looks at the list.
if (document.querySelector("[data-worklists] section")) import("../room/rating.js");

for (const form of document.forms) showWhatApplies(form);
showSaved();
keepLive();
watchSession();
