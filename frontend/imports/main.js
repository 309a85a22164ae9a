/** The import page, and the Cases tab's sheet and search. A choice is saved as it is made. */
import { call, messageOf } from "../api.js";
import { find } from "../find.js";
import { showProblem } from "../pages/forms.js";
import { refresh } from "../pages/live.js";
import { takeFiles } from "./drop-zone.js";

let turn = Promise.resolve();

/**
 * Requests go one by one, so that confirming never overtakes a choice.
 * @param {HTMLFormElement} form
 * @param {() => Promise<unknown>} request
 */
function inTurn(form, request) {
  turn = turn.then(async () => {
    try {
      showProblem(form, "");
      await request();
      await refresh();
    } catch (error) {
      showProblem(form, messageOf(error));
    }
  });
}

/** @param {HTMLInputElement | HTMLSelectElement} field */
function choiceOf(field) {
  if (field instanceof HTMLInputElement) {
    return { [field.name]: field.type === "checkbox" ? field.checked : field.value };
  }
  if (field.dataset.name === undefined) {
    return { [field.name]: "json" in field.dataset ? JSON.parse(field.value) : field.value };
  }
  const target = "asRule" in field.selectedOptions[0].dataset ? null : field.value;
  return { rule: [{ name: field.dataset.name, target }] };
}

/** @param {HTMLFormElement} form */
async function sendSheet(form) {
  const body = new FormData(form);
  form.reset(); // so that the same file can be chosen again once it is mended
  const { cases, unmatched_rows: rows } = await call("POST", form.dataset.sheet ?? "", body);
  if (!rows) return;
  const unmatched = rows.length ? ` Rows that name no case: ${rows.join(", ")}.` : "";
  find(HTMLOutputElement, "output", form).textContent = `Cases updated: ${cases}.${unmatched}`;
}

/** @param {HTMLFormElement} form */
async function findPatient(form) {
  const body = Object.fromEntries(new FormData(form));
  const { codes } = await call("POST", form.dataset.finds ?? "", body);
  find(HTMLOutputElement, "output", form).textContent = codes.join(", ") || "No case has that ID.";
}

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  const { form } = target;
  const { saves, sheet } = form?.dataset ?? {};
  if (form && saves) inTurn(form, () => call("PATCH", saves, choiceOf(target)));
  if (form && sheet && target.value) inTurn(form, () => sendSheet(form));
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  const { confirms, finds, saves } = form.dataset;
  if (confirms || finds || saves) event.preventDefault();
  if (confirms) inTurn(form, () => call("POST", confirms, {}));
  if (finds) inTurn(form, () => findPatient(form));
});

const drop = document.querySelector("#drop");
if (drop instanceof HTMLFormElement) takeFiles(drop);
