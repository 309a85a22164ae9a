/** The tools' settings, and the controls that the panel gives them. */

/**
 * @typedef {typeof FIRST_SETTINGS} Settings
 * @typedef {object} Setting
 * @property {string} label
 * @property {Record<string, string>} [choices] the text for each value; without, it is a number
 * @property {[least: number, most: number, step: number]} [limits]
 * @property {string} [unit]
 * @property {boolean} [slider]
 * @property {(settings: Settings) => boolean} [applies]
 */

export const FIRST_SETTINGS = {
  diameter: 12,
  tip: "disc",
  intensity: "any",
  low: 0,
  high: 0,
  fill: "add",
  cut: "erase-inside",
  depth: "slice",
  smallest: 1,
  pick: "remove-island",
  holes: "all",
  kernel: 3,
  margin: 2,
  across: "2",
  seed: "inside",
  seedDiameter: 5,
  reach: 10,
  regionDiameter: 30,
};

const PLANES = { 2: "Axial", 1: "Coronal", 0: "Sagittal" };
/** @type {Setting} */
const DIAMETER = { label: "Diameter", unit: "mm", limits: [0.5, 100, 0.5], slider: true };
/** @param {Settings} settings */
const ranged = ({ intensity }) => intensity !== "any";

/** @type {Record<keyof Settings, Setting>} */
export const SETTINGS = {
  diameter: DIAMETER,
  tip: { label: "Brush", choices: { disc: "Disc", ball: "Ball" } },
  intensity: { label: "Intensity", choices: { any: "Any", within: "Within", beyond: "Beyond" } },
  low: { label: "From", applies: ranged },
  high: { label: "To", applies: ranged },
  fill: { label: "Inside", choices: { add: "Add", remove: "Remove" } },
  cut: {
    label: "Action",
    choices: {
      "erase-inside": "Erase inside",
      "erase-outside": "Erase outside",
      "fill-inside": "Fill inside",
      "fill-outside": "Fill outside",
    },
  },
  depth: {
    label: "Depth",
    choices: { slice: "This slice", all: "All slices", up: "And above", down: "And below" },
  },
  smallest: { label: "Small below", unit: "mL", limits: [0, 1000, 0.5] },
  pick: { label: "A click", choices: { "remove-island": "Removes", "keep-island": "Keeps only" } },
  holes: { label: "Closed in", choices: { all: "3D", ...PLANES } },
  kernel: { label: "Kernel", unit: "mm", limits: [1, 15, 0.5], slider: true },
  margin: { label: "Margin", unit: "mm", limits: [0.5, 20, 0.5], slider: true },
  across: { label: "Slices", choices: PLANES },
  seed: { label: "Seeds", choices: { inside: "Inside", outside: "Outside" } },
  seedDiameter: DIAMETER,
  reach: { label: "Reach", unit: "mm", limits: [1, 40, 1], slider: true },
  regionDiameter: DIAMETER,
};
