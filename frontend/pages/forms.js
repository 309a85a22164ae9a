/**
 * Sends a form to the API: `<form data-api="POST /api/…">`.
 *
 * `data-confirm` asks first. Afterwards the page reloads, or goes to `data-next` (with `{id}` from
 * the reply), or shows the reply's `data-reveal` field. A field named `a[]` adds to a list, and
 * the fields within an element marked `data-item="a"` make one object of a list.
 */
import { call, messageOf } from "../api.js";
import { find } from "../find.js";
import { make } from "../viewer/dom.js";
import { refresh } from "./live.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

/** @param {Field} field */
function valueOf(field) {
  if (field.type === "checkbox") return /** @type {HTMLInputElement} */ (field).checked;
  if ("lines" in field.dataset) return field.value.split("\n").filter((line) => line.trim());
  if (field.value === "" && ["number", "date", "select-one"].includes(field.type)) return null;
  return field.type === "number" ? Number(field.value) : field.value;
}

/**
 * @param {HTMLElement} scope
 * @returns {Record<string, unknown>}
 */
function bodyOf(scope) {
  /** @type {Record<string, any>} */
  const body = {};
  /** @type {NodeListOf<Field>} */
  const fields = scope.querySelectorAll("[name]:enabled");
  for (const field of fields) {
    const checked = !(field instanceof HTMLInputElement) || field.checked;
    if ((field.closest("[data-item]") ?? scope) !== scope) continue;
    if (field.name.endsWith("[]")) {
      (body[field.name.slice(0, -2)] ??= []).push(...(checked ? [field.value] : []));
    } else if (field.type !== "radio" || checked) body[field.name] = valueOf(field);
  }
  for (const item of scope.querySelectorAll("[data-item]:not(:disabled *)")) {
    const element = /** @type {HTMLElement} */ (item);
    (body[element.dataset.item ?? ""] ??= []).push(bodyOf(element));
  }
  return body;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} text
 */
export function showProblem(form, text) {
  form.querySelector(":scope > .problem")?.remove();
  if (text) form.append(make("p", { class: "problem", role: "alert" }, text));
}

/**
 * A secret is shown once, so it stays on the page while the rest is renewed.
 * @param {HTMLFormElement} form
 * @param {string} secret
 */
function reveal(form, secret) {
  const label = form.dataset.label || form.querySelector("input")?.value || "Link";
  const field = make("input", { readonly: "", "aria-label": label, value: secret });
  const copy = make("button", { type: "button" }, "Copy");
  copy.addEventListener("click", async () => {
    field.select();
    await navigator.clipboard.writeText(secret);
    copy.textContent = "Copied";
  });
  find(HTMLElement, "[data-revealed]").append(make("li", {}, make("b", {}, label), field, copy));
  copy.focus(); // it may be far from the form
  form.reset();
  refresh();
}

/** @param {HTMLFormElement} form */
export async function sendForm(form) {
  const { api = "", confirm, next, reveal: revealed } = form.dataset;
  if (form.ariaBusy || (confirm && !window.confirm(confirm))) return;
  const [method, url] = api.split(" ");
  form.ariaBusy = "true";
  try {
    showProblem(form, "");
    const reply = await call(method, url, bodyOf(form));
    if (revealed) reveal(form, reply[revealed]);
    else if (next) location.assign(next.replace("{id}", reply?.id));
    else {
      const place = [...document.forms].indexOf(form);
      if (["PATCH", "PUT"].includes(method)) history.replaceState({ saved: [place, api] }, "");
      location.reload();
    }
  } catch (error) {
    showProblem(form, messageOf(error));
  } finally {
    form.ariaBusy = null;
  }
}

/** After the reload, a form that looks as it did before says that it was saved. */
export function showSaved() {
  if (!history.state?.saved) return;
  const [place, api] = history.state.saved;
  history.replaceState(null, "");
  const form = document.forms[place];
  const button = form?.dataset.api === api ? [...form.querySelectorAll("button")].at(-1) : null;
  if (!button?.textContent?.startsWith("Save")) return;
  const note = make("span", { class: "saved", role: "status" }, "Saved");
  button.after(note);
  form.addEventListener("input", () => note.remove(), { once: true });
}

/**
 * Shows and enables each `data-when="name=one|other"` part only for those values of that field.
 * @param {HTMLFormElement} form
 */
export function showWhatApplies(form) {
  const values = new FormData(form);
  /** @type {NodeListOf<HTMLFieldSetElement>} */
  const parts = form.querySelectorAll("fieldset[data-when]");
  for (const part of parts) {
    const [name, wanted] = (part.dataset.when ?? "").split("=");
    part.hidden = part.disabled = !wanted.split("|").includes(String(values.get(name)));
  }
}
