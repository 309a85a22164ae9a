/** Every view control as a key. The page listens for keys and runs these. */
/** @import { Choices, Scene } from "./scene.js" */

/**
 * @typedef {(scene: Scene, which: number, event: KeyboardEvent) => void} Action
 *   `which` is the place of the pressed key among the shortcut's keys
 * @typedef {{ keys: string[], label: string, run: (event: KeyboardEvent) => void }} Shortcut
 */

export const SLOT_KEYS = ["q", "w", "e", "r"];
const TURN_DEGREES = 15;
const CROSSHAIR_MM = 2;
const PAN_MM = 15;
/** Up, left, down and right on the screen. */
const DIRECTIONS = [
  [0, -1],
  [-1, 0],
  [0, 1],
  [1, 0],
];
/** @type {Choices["layout"][]} */
const LAYOUTS = ["review", "axial", "models", "coronal", "sagittal"];

/** @param {number} which */
const sign = (which) => (which ? -1 : 1);
/** @param {Scene} scene */
const largePane = (scene) => (scene.choices.layout === "models" ? null : scene.mainPlane);
/** @type {<T>(values: T[], value: T, step?: number) => T} */
const after = (values, value, step = 1) =>
  values[(values.indexOf(value) + step + values.length) % values.length];

/** @type {Action} */
function stepOrTilt(scene, which, { shiftKey }) {
  if (shiftKey || !largePane(scene)) scene.turn(0, -sign(which) * TURN_DEGREES);
  else scene.step(scene.mainPlane.through, sign(which));
}

/** @type {Action} */
function goToEnd(scene, which) {
  const { through } = scene.mainPlane;
  const { start, stop } = scene.grid.box;
  scene.moveTo(scene.position.with(through, which ? start[through] : stop[through] - 1));
}

/** @type {Action} */
function moveCrosshair(scene, which) {
  [scene.mainPlane.across, scene.mainPlane.down].forEach((axis, n) => {
    const voxels = Math.max(1, Math.round(CROSSHAIR_MM / scene.grid.spacing[axis]));
    scene.step(axis, -DIRECTIONS[which][n] * voxels);
  });
}

/** @type {Action} */
function zoom(scene, _, { key }) {
  const plane = largePane(scene);
  scene.reframe(
    plane,
    key === "-" ? 0.8 : 1.25,
    plane ? scene.offsetIn(plane, scene.position) : [0, 0],
  );
}

/** @type {Action} */
function pan(scene, which) {
  const { zoom } = scene.frameOf(largePane(scene));
  const shift = DIRECTIONS[which].map((step) => (step * PAN_MM) / zoom);
  scene.reframe(largePane(scene), 1, [0, 0], shift);
}

/** @type {Action} */
function measure(scene) {
  const { position, mainPlane: plane, measuring, ruler } = scene;
  if (measuring) scene.update({ measuring: false });
  else if (ruler) scene.update({ ruler: null });
  else scene.update({ measuring: true, ruler: { plane, from: position, to: position } });
}

/** @type {[keys: string[], label: string, action: Action][]} */
const ACTIONS = [
  [["ArrowUp", "ArrowDown"], "One slice up or down; with Shift, tilt the models", stepOrTilt],
  [
    ["PageUp", "PageDown"],
    "Five slices up or down",
    (scene, which) => scene.step(scene.mainPlane.through, 5 * sign(which)),
  ],
  [["Home", "End"], "Top or bottom of the contours", goToEnd],
  [["i", "j", "k", "l"], "Move the crosshair up, left, down or right", moveCrosshair],
  [["I", "J", "K", "L"], "Pan up, left, down or right", pan],
  [["+", "=", "-"], "Zoom in or out", zoom],
  [["t"], "Flip between the contours", (scene) => scene.flip()],
  [SLOT_KEYS, "Show or hide the first to fourth contour", (scene, which) => scene.toggle(which)],
  [["h"], "Show or hide all contours", (scene) => scene.toggleAll()],
  [
    ["o"],
    "Outlines or faint fills",
    (scene) => scene.choose({ style: after(["outline", "fill"], scene.choices.style) }),
  ],
  [
    ["O"],
    "Overlaid or side by side",
    (scene) => scene.choose({ arrangement: after(["overlay", "side"], scene.choices.arrangement) }),
  ],
  [
    ["g"],
    "Next window preset",
    (scene) => {
      const names = Object.keys(scene.presets);
      const present = names.find((name) => scene.presets[name] === scene.window);
      scene.choose({ preset: after(names, present ?? "") });
    },
  ],
  [[">", "<"], "Brighter or darker", (scene, which) => scene.adjustWindow(0, -0.05 * sign(which))],
  [
    [")", "("],
    "Wider or narrower window",
    (scene, which) => scene.adjustWindow(0.1 * sign(which), 0),
  ],
  [["R"], "Start, fix or remove a ruler at the crosshair", measure],
  [
    ["ArrowLeft", "ArrowRight"],
    "Turn the models",
    (scene, which) => scene.turn(-sign(which) * TURN_DEGREES, 0),
  ],
  [
    [".", ","],
    "Next or previous standard 3D view",
    (scene, which) => scene.lookFrom(scene.standardView < 0 ? 0 : scene.standardView + sign(which)),
  ],
  [
    ["v", "V"],
    "Next or previous layout",
    (scene, which) => scene.choose({ layout: after(LAYOUTS, scene.choices.layout, sign(which)) }),
  ],
  [["z"], "Reset zoom, window and 3D view", (scene) => scene.reset()],
];

/**
 * @param {() => Scene | null} currentScene
 * @returns {Shortcut[]}
 */
export function shortcutsFor(currentScene) {
  return ACTIONS.map(([keys, label, action]) => ({
    keys,
    label,
    run(event) {
      const scene = currentScene();
      event.preventDefault();
      if (scene) action(scene, keys.indexOf(event.key), event);
    },
  }));
}
