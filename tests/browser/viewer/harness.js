/** The least that a page must do round the viewer, with the room that the reading page gives it. */
import { loadCase } from "/frontend/viewer/case-data.js";
import { Viewer } from "/frontend/viewer/viewer.js";

const main = document.querySelector("main");
Object.assign(main.style, { position: "fixed", inset: "48px 340px 0 0" });
Object.assign(document.querySelector("h1").style, { margin: "12px", fontSize: "16px" });

const viewer = new Viewer(main);
const events = { move: [], seen: [], trouble: [] };
for (const type of Object.keys(events)) {
  viewer.addEventListener(type, (event) => events[type].push(event.detail));
}
document.addEventListener("keydown", (event) => {
  viewer.shortcuts.find(({ keys }) => keys.includes(event.key))?.run(event);
});

const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

function load({ name, header, box }, options = {}) {
  const slabUrl = (n) => `/cases/${name}/${n}`;
  return loadCase({ header, box, slabUrl, contoursUrl: `/cases/${name}/contours`, ...options });
}

/** Wait until all that the viewer wants has arrived and is drawn. */
async function settle() {
  while (window.data.scan.loading || !window.data.meshes) await frame();
  await frame();
}

function show(source, options = {}, data = load(source)) {
  viewer.clear();
  window.data?.dispose();
  window.data = data;
  return viewer.show(data, { slots: source.slots, ...options });
}

Object.assign(window, { viewer, events, frame, load, settle, show });
