/** An unblinded case: choosing its masks, going to pins, and exporting a figure. */
/** @import { CaseData } from "../viewer/case-data.js" */
/** @import { Box, Header } from "../viewer/wire.js" */
import { call, isSignedOut, messageOf } from "../api.js";
import { find } from "../find.js";
import { watchSession } from "../session.js";
import { loadCase } from "../viewer/case-data.js";
import { make, setText } from "../viewer/dom.js";
import { Viewer } from "../viewer/viewer.js";
import { drawFigure } from "./figure.js";
import { printablePng } from "./png.js";

/**
 * @typedef {object} Case
 * @property {string} code
 * @property {boolean} pilot
 * @property {Header} header
 * @property {Box | null} box
 * @property {string[][]} colours for one mask, for two, and so on
 * @property {{ id: number, name: string, kind: string }[]} masks
 * @property {Read[]} reads
 *
 * @typedef {object} Read
 * @property {{ arm: string, slices: number[] }[]} flags
 * @property {{ point: number[], reason: string }[]} pins
 */

/** @type {Case} */
const shown = JSON.parse(find(HTMLScriptElement, "#case").text);
watchSession();
const url = document.body.dataset.api;
const viewer = new Viewer(find(HTMLElement, "#viewer"));
const form = find(HTMLFormElement, "#actions");
const viewChoice = find(HTMLSelectElement, "select", form);
const boxes = shown.masks.map(({ id }) => find(HTMLInputElement, `#masks [value="${id}"]`));
const pins = shown.reads.flatMap((read) => read.pins).map((pin, n) => ({ ...pin, label: n + 1 }));
/** @type {Record<string, number[]>} */
const flags = Object.create(null);
for (const { arm, slices } of shown.reads.flatMap((read) => read.flags)) {
  (flags[arm] ??= []).push(...slices);
}
/** @type {CaseData | null} */
let data = null;

/** Show the ticked masks, from where the last ones were seen. */
async function showMasks() {
  const chosen = shown.masks.filter((_, n) => boxes[n].checked);
  const colours = shown.colours[chosen.length - 1];
  boxes.forEach((box, n) => {
    box.disabled = chosen.length === (box.checked ? 1 : shown.colours.length);
    box.parentElement?.style.setProperty("--slot", colours[chosen.indexOf(shown.masks[n])] ?? "");
  });
  const [before, position] = [viewer.scene, viewer.position];
  viewer.clear();
  data?.dispose();
  data = loadCase({
    header: shown.header,
    box: shown.box,
    slabUrl: (index) => `${url}scan/${index}/`,
    contoursUrl: `${url}contours/?${chosen.map(({ id }) => `mask=${id}`).join("&")}`,
    slice: position?.[2],
  });
  const slots = chosen.map(({ name }, n) => ({ letter: name, colour: colours[n] }));
  const drawn = viewer.show(data, { slots, position });
  if (before) {
    viewer.scene?.update({ frames: before.frames, camera: before.camera, window: before.window });
  }
  viewer.setMarks({ flags, pins });
  await drawn;
}

/** @param {number[]} voxel */
function goTo(voxel) {
  if (viewer.scene?.choices.layout === "models") viewer.set({ layout: "review" });
  viewer.goTo(voxel);
}

async function exportFigure() {
  if (!viewer.scene) return;
  const view = viewChoice.value;
  const caption = [shown.code, ...(shown.pilot ? ["Pilot, not blind"] : [])].join(" · ");
  const pinned = find(HTMLInputElement, "[name=pins]", form).checked ? pins : [];
  const png = await printablePng(drawFigure(viewer.scene, view, { caption, pins: pinned }));
  await call("POST", `${url}figure/`);
  const href = URL.createObjectURL(png);
  const download = `${shown.code}-${view}${shown.pilot ? "-pilot-not-blind" : ""}.png`;
  make("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The figure is of the large view, unless another is chosen afterwards. */
function followLayout() {
  const layout = viewer.scene?.choices.layout;
  if (!layout || layout === viewChoice.dataset.layout) return;
  viewChoice.dataset.layout = layout;
  viewChoice.value = layout === "review" ? "axial" : layout;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const message = find(HTMLElement, "#message");
  setText(message, "");
  exportFigure().catch((error) => setText(message, messageOf(error)));
});
find(HTMLElement, "#masks").addEventListener("change", showMasks);
document.querySelectorAll(".pin").forEach((pin, n) => {
  pin.addEventListener("click", () => goTo(pins[n].point));
});
for (const flag of document.querySelectorAll("[data-slice]")) {
  const slice = Number(flag.getAttribute("data-slice"));
  flag.addEventListener("click", () => goTo((viewer.position ?? [0, 0, 0]).with(2, slice)));
}
document.addEventListener("click", followLayout);
document.addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, altKey, metaKey } = event;
  if (event.defaultPrevented || metaKey || ctrlKey !== altKey || target === viewChoice) return;
  viewer.shortcuts.find(({ keys }) => keys.includes(key))?.run(event);
  followLayout();
});
viewer.addEventListener("trouble", (event) => {
  const status = /** @type {CustomEvent<number | null>} */ (event).detail;
  const text = isSignedOut(status ?? 0)
    ? "Your sign-in has expired. Reload the page."
    : "The scan or its masks cannot be fetched.";
  setText(find(HTMLElement, "#trouble"), status === null ? "" : text);
});

shown.masks.forEach(({ kind }, n) => {
  boxes[n].checked = kind === "arm" && n < shown.colours.length;
});
showMasks();
