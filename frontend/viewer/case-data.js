/** @import { BodyReader } from "./body-reader.js" */
/** @import { Box, Header, Mesh } from "./wire.js" */
import { Downloads } from "./download.js";
import { Grid } from "./grid.js";
import { Mask } from "./mask.js";
import { Scan } from "./scan.js";
import { decodeMesh, release } from "./wire.js";

/**
 * @typedef {object} CaseSource
 * @property {Header} header
 * @property {Box | null} box round all the case's arms; the only source of the framing
 * @property {(slab: number) => string} slabUrl
 * @property {string} contoursUrl
 * @property {number | null} [slice] the axial slice to fetch first
 * @property {boolean} [ahead] fetch only what the first picture needs, until the case is shown
 */

/** One reading's scan, masks and meshes. Fires "change" as they arrive or fail to. */
export class CaseData extends EventTarget {
  /**
   * Null until every slot's has arrived, so that no slot shows before another.
   * @type {Mask[] | null}
   */
  masks = null;
  /** @type {Mesh[] | null} */
  meshes = null;
  #disposed = false;
  #downloads = new Downloads(() => this.#announce());

  /** @param {CaseSource} source */
  constructor({ header, box, slabUrl, contoursUrl, slice, ahead = false }) {
    super();
    this.header = header;
    this.grid = new Grid(header, box);
    const [i, j, k] = this.grid.middle;
    /** Where the crosshair starts. */
    this.start = this.grid.nearest([i, j, slice ?? k]);
    this.scan = new Scan(header, slabUrl, this.#downloads);
    this.scan.centreOn(this.start[2], ahead);
    this.#downloads.get(contoursUrl, (body) => this.#readContours(body));
  }

  get trouble() {
    return this.#downloads.trouble;
  }

  /** Stop fetching and free the memory. */
  dispose() {
    this.#disposed = true;
    this.#downloads.abort();
    this.scan.dispose();
    for (const mask of this.masks ?? []) release(mask.bits);
    for (const mesh of this.meshes ?? []) {
      [mesh.positions, mesh.normals, mesh.openness, mesh.faces].forEach(release);
    }
    this.masks = this.meshes = null;
    this.#announce();
  }

  /** @param {BodyReader} body */
  async #readContours(body) {
    const slots = await body.number();
    const sections = async () => {
      const buffers = [];
      while (buffers.length < slots) buffers.push(await body.section());
      if (this.#disposed) throw new Error("The case was put away");
      return buffers;
    };
    this.masks = (await sections()).map((buffer) => new Mask(buffer));
    this.#announce();
    this.meshes = (await sections()).map(decodeMesh);
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * Start fetching a case.
 * @param {CaseSource} source
 */
export function loadCase(source) {
  return new CaseData(source);
}
