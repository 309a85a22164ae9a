/** What surrounds the viewer and the questions: titles, buttons and messages. */
/** @import { Entry, Reading, Worklist } from "./types.js" */
import { isSignedOut } from "../api.js";
import { find } from "../find.js";
import { make, setText } from "../viewer/dom.js";

/** @param {string} id */
export const part = (id) => find(HTMLElement, `#${id}`);

/** @type {Map<string, number | null>} */
const troubles = new Map();

/**
 * One banner for all that cannot reach the server.
 * @param {string} source
 * @param {number | null} status
 */
export function showTrouble(source, status) {
  troubles.set(source, status);
  const statuses = [...troubles.values()].filter((each) => each !== null);
  const signedOut = statuses.some(isSignedOut);
  part("signed-out").hidden = !signedOut;
  part("offline").hidden = signedOut || statuses.length === 0;
  find(HTMLAnchorElement, "#signed-out a").search = `next=${location.pathname}`;
}

/**
 * @param {boolean} waiting whether the server lacks some of the work
 * @param {number | null} trouble
 * @param {boolean} amended whether the draft differs from a submitted answer
 */
export function showSaving(waiting, trouble, amended = false) {
  showTrouble("draft", trouble);
  const unsaved = trouble === null ? "Saving…" : "Not saved yet";
  setText(part("draft-state"), waiting ? unsaved : "Draft saved");
  part("amended").hidden = !amended;
}

/** @param {string} text */
export function showMessage(text) {
  setText(part("message"), text);
}

/** Say something in place of a case. @param {string} text */
export function showNotice(text) {
  part("answers").replaceChildren(make("p", { class: "notice", role: "alert" }, text));
  part("actions").hidden = true;
}

/**
 * @param {Reading} reading
 * @param {Worklist | null} worklist
 * @param {Entry | undefined} entry
 */
export function showTitles(reading, worklist, entry) {
  const alike = worklist?.entries.filter(({ practice }) => practice === reading.practice) ?? [];
  const counted = worklist?.task === "correct" ? "Correction" : "Case";
  const kind = reading.practice ? "Practice case" : counted;
  const title = entry ? `${kind} ${alike.indexOf(entry) + 1} of ${alike.length}` : "Preview";
  const notes = [
    entry ? reading.alias : "A phantom with made-up contours; nothing is saved",
    reading.practice && "does not count",
    (entry?.state === "answered" || entry?.state === "changed") && "answered, can be amended",
    reading.pilot && "pilot, not blind",
  ];
  setText(part("title"), title);
  setText(part("subtitle"), notes.filter(Boolean).join(" · "));
  setText(part("standard-title"), `Standard for the ${reading.structure}:`);
  setText(part("standard"), reading.standard);
  document.title = `${title} · SegJury`;
  document.body.classList.toggle("projected", reading.kind === "panel");
  part("actions").hidden = false;
  part("draft-state").hidden = !entry;
}
