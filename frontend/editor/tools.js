/** Every tool: its key, its settings, and what its pointer and its buttons do. */
/** @import { Bench } from "./bench.js" */
/** @import { Settings } from "./settings.js" */
/** @import { TakeRun } from "./shapes.js" */
/** @import { Stroke } from "./strokes.js" */
import { heldToRange } from "./intensity.js";
import { Brush, Lasso, Polygon } from "./strokes.js";

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} key
 * @property {string} hint
 * @property {(keyof Settings)[]} settings
 * @property {Stroke} [stroke]
 * @property {Record<string, () => void>} [actions] buttons by their text; Enter presses the first
 * @property {"diameter" | "seedDiameter" | "regionDiameter"} [size] the setting of its brush
 * @property {keyof Settings} [swaps] the choice that one key goes through
 * @property {() => boolean} [adds]
 * @property {boolean} [inModel] it also works in the 3D view
 *
 * @typedef {(bench: Bench, settings: Settings) => Tool[]} Tools
 */

/** @type {Tools} */
function brushes(bench, settings) {
  return [true, false].map((adds) => ({
    name: adds ? "Paint" : "Erase",
    key: adds ? "1" : "2",
    hint: `Drag in a slice. Shift and the wheel size the brush. Alt ${adds ? "erases" : "paints"}.`,
    settings: ["diameter", "tip", "intensity", "low", "high"],
    size: "diameter",
    adds: () => adds,
    stroke: new Brush(bench, (reversed) => ({
      diameter: settings.diameter,
      ball: settings.tip === "ball",
      take: heldToRange(bench, settings, (first, stop, j, k) =>
        bench.mask.setRun(first, stop, j, k, adds !== reversed),
      ),
    })),
  }));
}

/** @type {Tools} */
function loops(bench, settings) {
  const adds = () => settings.fill === "add";
  const fills = () => settings.cut.startsWith("fill");
  const filling = () => ({ inside: adds() });
  const polygon = new Polygon(bench, filling);
  const close = () => {
    polygon.close();
    bench.commit();
  };
  return [
    {
      name: "Polygon",
      key: "3",
      hint: "Click each corner. Enter, a right click or a double click fills it. Backspace takes a corner back.",
      settings: ["fill"],
      swaps: "fill",
      adds,
      stroke: polygon,
      actions: { "Close the polygon": close },
    },
    {
      name: "Freehand",
      key: "4",
      hint: "Draw round an area in a slice. Alt does the opposite.",
      settings: ["fill"],
      swaps: "fill",
      adds,
      stroke: new Lasso(bench, filling),
    },
    {
      name: "Scissors",
      key: "5",
      hint: "Draw round an area. In the 3D view the cut goes right through; Ctrl and drag turns the model.",
      settings: ["cut", "depth"],
      swaps: "cut",
      adds: fills,
      inModel: true,
      stroke: new Lasso(bench, () => ({
        inside: fills(),
        outside: settings.cut.endsWith("outside"),
        depth: settings.depth,
      })),
    },
  ];
}

/** @type {Tools} */
function islands(bench, settings) {
  /** @type {number[] | null} */
  let picked = null;
  /** @type {Stroke} */
  const stroke = {
    press: ({ sheet, at }) => (picked = bench.scene.grid.nearest(sheet.toGrid(at))),
    drop: () => (picked = null),
    release() {
      if (picked) bench.operate(settings.pick, { i: picked[0], j: picked[1], k: picked[2] });
    },
  };
  return [
    {
      name: "Islands",
      key: "6",
      hint: "An island is a part that shares no voxel face with the rest. Click one in a slice, or use a button.",
      settings: ["pick", "smallest"],
      swaps: "pick",
      stroke,
      actions: {
        "Keep largest": () => bench.operate("keep-largest"),
        "Remove small": () => bench.operate("remove-small", { volume: settings.smallest }),
      },
    },
  ];
}

/** @type {Tools} */
function wholeMask(bench, settings) {
  const across = () => ({ axis: Number(settings.across) });
  const holes = () => ({ axis: settings.holes === "all" ? null : Number(settings.holes) });
  return [
    {
      name: "Fill holes",
      key: "7",
      hint: "3D fills closed cavities. A plane fills all that each of its slices encloses, such as vessels.",
      settings: ["holes"],
      actions: { Fill: () => bench.operate("fill-holes", holes()) },
    },
    {
      name: "Smooth",
      key: "8",
      hint: "A median filter over the whole contour.",
      settings: ["kernel"],
      actions: { Apply: () => bench.operate("median", { size: settings.kernel }) },
    },
    {
      name: "Margin",
      key: "9",
      hint: "Moves the whole surface. Along an axis whose voxels are longer than the margin, it stays.",
      settings: ["margin"],
      actions: {
        Grow: () => bench.operate("margin", { margin: settings.margin }),
        Shrink: () => bench.operate("margin", { margin: -settings.margin }),
      },
    },
    {
      name: "Fill between",
      key: "0",
      hint: "Correct every few slices, then carry the edits across those between. Or fill slices that are empty.",
      settings: ["across"],
      actions: {
        "Carry edits": () => bench.operate("fill-edits", across(), [bench.undrawn]),
        "Fill empty slices": () => bench.operate("fill-between", across()),
      },
    },
  ];
}

/** @type {Tools} */
function seeds(bench, settings) {
  const { inside, outside } = bench.seeds;
  const stroke = new Brush(bench, (reversed) => {
    const within = (settings.seed === "inside") !== reversed;
    /** @type {TakeRun} */
    const take = (first, stop, j, k) => {
      inside.setRun(first, stop, j, k, within);
      outside.setRun(first, stop, j, k, !within);
    };
    return { diameter: settings.seedDiameter, ball: false, take };
  });
  const clear = () => {
    for (const mask of [inside, outside]) mask.replace();
    bench.commit();
  };
  return [
    {
      name: "Seeds",
      key: "s",
      hint: "Mark what is missing as inside, and with Alt a leak as outside. Seeds spread to the nearest edges within their reach.",
      settings: ["seed", "seedDiameter", "reach"],
      size: "seedDiameter",
      swaps: "seed",
      adds: () => settings.seed === "inside",
      stroke,
      actions: {
        "Grow seeds": () =>
          bench.operate("grow-seeds", { reach: settings.reach }, [inside, outside]),
        "Clear seeds": clear,
      },
    },
  ];
}

/** @type {Tools} */
function snap(bench, settings) {
  const { region } = bench;
  /** @type {TakeRun} */
  const take = (first, stop, j, k) => region.setRun(first, stop, j, k, true);
  const tip = () => ({ diameter: settings.regionDiameter, ball: settings.tip === "ball", take });
  return [
    {
      name: "Snap to edge",
      key: "n",
      hint: "Brush over a part of the contour. The level set moves that part alone.",
      settings: ["regionDiameter", "tip"],
      size: "regionDiameter",
      stroke: new Brush(bench, tip, () => bench.operate("snap", {}, [region])),
    },
  ];
}

/** @type {(bench: Bench, settings: Settings, allowSnap: boolean) => Tool[]} */
export function toolsFor(bench, settings, allowSnap) {
  const kinds = [brushes, loops, islands, wholeMask, seeds, ...(allowSnap ? [snap] : [])];
  return kinds.flatMap((tools) => tools(bench, settings));
}
