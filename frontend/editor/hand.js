/** @import { Bench } from "./bench.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Contact } from "./strokes.js" */
/** @import { Tool } from "./tools.js" */
import { clamp } from "../viewer/grid.js";
import { typicalRange } from "./intensity.js";
import { SETTINGS } from "./settings.js";
import { Lasso } from "./strokes.js";
import { toolsFor } from "./tools.js";

const SIZE_FACTOR = 1.2;

/** The tool that the reader holds, its settings, and the stroke that is under way. */
export class Hand {
  /** @type {Tool | null} */
  tool = null;
  /** @type {Tool | null} */
  #previous = null;
  #ranged = false;

  /**
   * @param {Bench} bench
   * @param {boolean} allowSnap
   * @param {Settings} settings changed in place, so that they can outlast the case
   */
  constructor(bench, allowSnap, settings) {
    // One scan's range of intensities means nothing in the next.
    this.settings = Object.assign(settings, { intensity: "any" });
    this.bench = bench;
    this.tools = toolsFor(bench, this.settings, allowSnap);
  }

  /** The line that is being drawn, if there is one. */
  get lasso() {
    const stroke = this.tool?.stroke;
    return stroke instanceof Lasso && stroke.points.length ? stroke : null;
  }

  /** Whether the tool, as it is set, adds to the contour. A pen's eraser reverses only those. */
  get adds() {
    return this.tool?.adds?.() ?? false;
  }

  /** @param {Tool | null} tool */
  choose(tool) {
    if (tool === this.tool) return;
    this.interrupt();
    [this.#previous, this.tool] = [this.tool, tool];
    const { scene } = this.bench;
    if (tool?.stroke) scene.choose({ tool: "edit" });
    else if (scene.choices.tool === "edit") scene.choose({ tool: "crosshair" });
    this.bench.notice = "";
    this.bench.update();
  }

  chooseLast() {
    this.choose(this.#previous);
  }

  /** @type {(name: keyof Settings, value: string | number) => void} */
  set(name, value) {
    const { limits } = SETTINGS[name];
    Object.assign(this.settings, { [name]: limits ? clamp(+value, limits[0], limits[1]) : value });
    if (name === "intensity" && !this.#ranged) {
      Object.assign(this.settings, typicalRange(this.bench));
      this.#ranged = true;
    }
    this.bench.update();
  }

  /** @param {keyof Settings | undefined} name a setting to move on to its next choice */
  cycle(name) {
    if (!name || !this.tool?.settings.includes(name)) return;
    const values = Object.keys(SETTINGS[name].choices ?? {});
    this.set(name, values[(values.indexOf(String(this.settings[name])) + 1) % values.length]);
  }

  /** Paint for Erase and back; any other tool's first choice. */
  swap() {
    if (this.tool?.size !== "diameter") return this.cycle(this.tool?.swaps);
    this.choose(this.tools[this.tool === this.tools[0] ? 1 : 0]);
  }

  /** @param {number} steps positive for a larger brush */
  resize(steps) {
    const name = this.tool?.size;
    if (!name || !steps) return;
    const halves = 2 * this.settings[name] * SIZE_FACTOR ** steps;
    const least = 2 * this.settings[name] + Math.sign(steps);
    this.set(name, (steps > 0 ? Math.max : Math.min)(least, Math.round(halves)) / 2);
  }

  /** @param {number} index of one of the tool's buttons */
  act(index) {
    if (this.bench.free) Object.values(this.tool?.actions ?? {})[index]?.();
  }

  /** @param {Contact} contact */
  press(contact) {
    const { bench } = this;
    if (!bench.free) return;
    bench.dispatchEvent(new Event("begin"));
    bench.drawing = true;
    bench.notice = "";
    this.tool?.stroke?.press(contact);
    bench.show();
  }

  /** @param {Contact[]} contacts */
  drag(contacts) {
    if (!this.bench.drawing) return;
    for (const contact of contacts) this.tool?.stroke?.drag?.(contact);
    this.bench.show();
  }

  release() {
    if (!this.bench.drawing) return;
    this.bench.drawing = false;
    this.tool?.stroke?.release?.();
    this.bench.commit();
  }

  /** End the stroke where it is. What a brush has painted stays; an open line is forgotten. */
  interrupt() {
    const { bench } = this;
    bench.drawing = false;
    this.tool?.stroke?.drop?.();
    if (!bench.busy) bench.stopWaiting();
    bench.commit();
  }

  /** Give up the nearest thing: the wait, the stroke, or else the tool. */
  escape() {
    if (this.bench.busy) this.bench.stopWaiting();
    else if (this.bench.drawing || this.lasso) this.interrupt();
    else this.choose(null);
  }

  dropCorner() {
    this.lasso?.points.pop();
    this.bench.update();
  }

  undo() {
    if (this.lasso && this.bench.free) this.dropCorner();
    else this.bench.travel("undo");
  }
}
