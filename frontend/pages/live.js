/** Keeps the parts marked `data-live` up to date, from the server's own rendering of the page. */
import { idleHeader } from "../idle.js";

const WHILE_WORKING_MS = 1000;
const OTHERWISE_MS = 10_000;
let leaving = false;

/** @param {Element} part */
const inUse = (part) =>
  part.querySelector("details[open], [aria-busy], form > .problem") !== null ||
  (part.contains(document.activeElement) && document.activeElement?.matches(":focus-visible"));

export async function refresh() {
  const request = new Request(location.href, { headers: idleHeader(), redirect: "manual" });
  const response = await fetch(request).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const twin = fresh.getElementById(part.id);
    if (leaving || !twin || twin.isEqualNode(part) || inUse(part)) continue;
    // Another stage is another page. Shown here first, it would take input that the reload loses.
    leaving = twin.getAttribute("data-stage") !== part.getAttribute("data-stage");
    if (leaving) location.reload();
    else part.replaceWith(twin);
  }
}

export async function keepLive() {
  for (let waited = 0; document.querySelector("[data-live]"); waited += WHILE_WORKING_MS) {
    await new Promise((resolve) => setTimeout(resolve, WHILE_WORKING_MS));
    const due = waited >= OTHERWISE_MS || document.querySelector("[data-working]");
    if (due && !document.hidden) {
      waited = 0;
      await refresh();
    }
  }
}
