/** Mending a case with one file. It is sent under its role's name, since its own may be a patient's. */
import { call, messageOf } from "../api.js";
import { find } from "../find.js";
import { showProblem } from "./forms.js";
import { refresh } from "./live.js";

/** @param {HTMLFormElement} form marked `data-upload`, whose file field has a `data-as` */
export async function upload(form) {
  const input = find(HTMLInputElement, "[data-as]", form);
  const file = input.files?.[0];
  if (form.ariaBusy || !file) return;
  const body = new FormData();
  body.append("files", file, `${input.dataset.as}${/(\.[^.]*(\.gz)?)?$/i.exec(file.name)?.[0]}`);
  form.ariaBusy = "true";
  try {
    showProblem(form, "");
    await call("POST", form.dataset.upload ?? "", body);
    form.closest("details")?.removeAttribute("open");
  } catch (error) {
    showProblem(form, messageOf(error));
  } finally {
    form.ariaBusy = null;
  }
  await refresh();
}
