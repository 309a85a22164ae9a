/** Uploading cases. Folder names often name patients, so they stay in this browser. */
import { ApiError, call, messageOf } from "../api.js";
import { find } from "../find.js";
import { make } from "../viewer/dom.js";
import { showProblem } from "./forms.js";
import { refresh } from "./live.js";

/** Other files are no part of a case, and are never sent. */
const OF_A_CASE = /^[^.].*\.nii(\.gz)?$|^case\.json$/i;

/** @type {string[][]} */
const linkingList = [];

/**
 * The chosen files by case folder. A field with `data-as` gives its file that name.
 * @param {HTMLFormElement} form
 */
function foldersOf(form) {
  /** @type {Map<string, File[]>} */
  const folders = new Map();
  /** @type {NodeListOf<HTMLInputElement>} */
  const inputs = form.querySelectorAll("input[type=file]:enabled");
  let single = "";
  for (const input of inputs) {
    for (const file of input.files ?? []) {
      const role = input.dataset.as;
      if (!role && !OF_A_CASE.test(file.name)) continue;
      const folder = role
        ? (single ||= file.name)
        : file.webkitRelativePath.replace(/\/[^/]*$/, "");
      const suffix = /(\.[^.]*(\.gz)?)?$/i.exec(file.name)?.[0];
      const named = new File([file], role ? role + suffix : file.name);
      folders.set(folder, [...(folders.get(folder) ?? []), named]);
    }
  }
  return [...folders].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
}

/**
 * @param {HTMLFormElement} form
 * @param {File[]} files
 * @returns {Promise<{ code: string, unused: string[] }>}
 */
function send(form, files) {
  const body = new FormData(form);
  body.delete("how");
  for (const file of files) body.append("files", file);
  return call("POST", form.dataset.upload ?? "", body);
}

/**
 * A cell that a spreadsheet shows as text.
 * @param {string} text
 */
const cell = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

function offerLinkingList() {
  const rows = [["case", "folder"], ...linkingList].map((row) => row.map(cell).join(","));
  const link = find(HTMLAnchorElement, "#linking-list");
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob(["\ufeff", rows.join("\r\n")], { type: "text/csv" }));
}

/**
 * @param {HTMLFormElement} form
 * @param {string} folder
 * @param {File[]} files
 * @returns {Promise<HTMLElement>} what became of the folder
 */
async function addCase(form, folder, files) {
  try {
    const { code, unused } = await send(form, files);
    linkingList.push([code, folder]);
    offerLinkingList();
    const note = unused.length ? `; not used, as no arm has that name: ${unused.join(", ")}` : "";
    return make("li", {}, `${folder} is ${code}${note}`);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return make("li", { class: "problem" }, `${folder} was not added. ${error.message}`);
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {[string, File[]][]} folders
 */
async function addCases(form, folders) {
  const report = find(HTMLElement, "#uploaded");
  const bar = find(HTMLProgressElement, "progress", report);
  /** @param {Event} event */
  const stay = (event) => event.preventDefault();
  addEventListener("beforeunload", stay);
  Object.assign(bar, { max: folders.length, value: 0, hidden: false });
  report.hidden = false;
  for (const [folder, files] of folders) {
    find(HTMLElement, "ul", report).append(await addCase(form, folder, files));
    bar.value += 1;
    refresh();
  }
  removeEventListener("beforeunload", stay);
  bar.hidden = true;
  for (const input of form.querySelectorAll("input")) if (input.type === "file") input.value = "";
}

/** @param {HTMLFormElement} form marked `data-upload`, and `data-replaces` if it mends a case */
export async function upload(form) {
  if (form.ariaBusy) return;
  const folders = foldersOf(form);
  form.ariaBusy = "true";
  try {
    showProblem(form, folders.length ? "" : "There is no NIfTI file (.nii or .nii.gz) to upload.");
    if (folders.length && "replaces" in form.dataset) {
      await send(form, folders[0][1]);
      form.closest("details")?.removeAttribute("open");
    } else if (folders.length) await addCases(form, folders);
  } catch (error) {
    showProblem(form, messageOf(error));
  } finally {
    form.ariaBusy = null;
  }
  await refresh();
}
