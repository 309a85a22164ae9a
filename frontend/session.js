/** Keeps a page that is in use signed in, and takes one that is signed out off the screen. */
import { ApiError, call, isSignedOut } from "./api.js";
import { make } from "./viewer/dom.js";

const EVERY_MS = 60_000;
const TICK_MS = 1500;

/** The page stays as it is underneath, so signing in from another tab loses nothing at all. */
function makeCover() {
  const link = { class: "button primary", href: "/sign-in/?next=/account/back/", target: "_blank" };
  const cover = make(
    "dialog",
    { class: "signed-out", "aria-label": "Signed out", closedby: "none" },
    make("h1", {}, "You have been signed out"),
    make("p", {}, "Your work is kept. Leave this tab open, and it goes on where you were."),
    make("a", link, "Sign in to go on"),
  );
  cover.addEventListener("cancel", (event) => event.preventDefault());
  return cover;
}

/** @type {HTMLDialogElement | null} */
let cover = null;

/** @param {boolean} covered */
function setCovered(covered) {
  if (covered) {
    cover ??= document.body.appendChild(makeCover());
    if (!cover.open) cover.showModal();
    dispatchEvent(new Event("signed-out"));
  } else {
    cover?.remove();
    cover = null;
  }
}

export async function watchSession() {
  for (let askedAt = Date.now(); document.body.dataset.user;) {
    await new Promise((resolve) => setTimeout(resolve, TICK_MS));
    if (document.hidden || (!cover && Math.abs(Date.now() - askedAt) < EVERY_MS)) continue;
    askedAt = Date.now();
    try {
      const { username } = await call("GET", "/api/account/");
      setCovered(username !== document.body.dataset.user);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isSignedOut(error.status)) setCovered(true);
    }
  }
}
