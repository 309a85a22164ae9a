/** The least that a page must do round the editor. */
import { Editor } from "/frontend/editor/editor.js";
import { loadCase } from "/frontend/viewer/case-data.js";
import { Viewer } from "/frontend/viewer/viewer.js";

const viewer = new Viewer(document.querySelector("#viewer"));
const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input") || !window.editor) return;
  const ctrl = event.ctrlKey || event.metaKey;
  [...window.editor.shortcuts, ...viewer.shortcuts]
    .find((shortcut) => shortcut.keys.includes(event.key) && Boolean(shortcut.ctrl) === ctrl)
    ?.run(event);
});

async function edit({ name, header, box, slots }, { draft = null, allowSnap = true } = {}) {
  window.editor?.dispose();
  viewer.clear();
  window.data?.dispose();
  const slabUrl = (n) => `/cases/${name}/${n}`;
  const data = loadCase({ header, box, slabUrl, contoursUrl: `/cases/${name}/contours` });
  async function run(operation, body) {
    const response = await fetch(`/run/${name}/${operation}`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    return response.arrayBuffer();
  }
  const editor = new Editor(viewer, { run, allowSnap });
  const events = { change: [], wait: [] };
  for (const type of Object.keys(events)) {
    editor.addEventListener(type, (event) => events[type].push(event.detail));
  }
  Object.assign(window, { data, editor, events });
  document.querySelector("#answers").append(editor.element);
  viewer.show(data, { slots });
  await editor.start(draft && new Uint8Array(draft));
  do await frame();
  while (data.scan.loading);
}

const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

Object.assign(window, { viewer, frame, edit, hex });
