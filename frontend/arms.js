/** On the new study's page, each arm asks for a model only if a network makes its masks. */
import { find } from "./find.js";

function showModels() {
  /** @type {NodeListOf<HTMLFieldSetElement>} */
  const choices = document.querySelectorAll("fieldset[data-model]");
  for (const choice of choices) {
    const source = find(HTMLSelectElement, "[name=source]", choice.parentElement ?? document);
    choice.hidden = choice.disabled = source.value === "uploaded";
  }
}

document.addEventListener("change", showModels);
window.addEventListener("pageshow", showModels); // going back restores the fields
