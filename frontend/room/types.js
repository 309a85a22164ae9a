/**
 * The API's bodies, as the reading room uses them.
 *
 * @typedef {{ value: string, label: string, help: string }} Option
 * @typedef {{ key: string, text: string, help: string, kind: string, scope: string,
 *   options: Option[], required: boolean }} Question
 * @typedef {{ letter: string, colour: string }} Slot
 * @typedef {{ point: number[], reason: string, contour: string | null, text: string }} Pin
 * @typedef {Record<string, any>} Values
 *
 * @typedef {object} Reading
 * @property {string} alias
 * @property {boolean} practice
 * @property {"individual" | "panel"} kind
 * @property {boolean} pilot
 * @property {boolean} allow_snap
 * @property {string} structure
 * @property {string} standard
 * @property {boolean} show_differences
 * @property {Slot[]} slots
 * @property {Question[]} questions
 * @property {import("../viewer/wire.js").Header} header
 * @property {import("../viewer/wire.js").Box | null} box
 * @property {number[] | null} position
 *
 * @typedef {{ token: string, alias: string, practice: boolean, state: string,
 *   wait: string | null }} Entry
 * @typedef {{ study: string, round: number, task: string, entries: Entry[] }} Worklist
 */
export {};
