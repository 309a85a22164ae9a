/** Shows the cases needed while the expected preference and ties are typed. */
import { call, messageOf } from "../api.js";
import { find } from "../find.js";

const form = find(HTMLFormElement, "[data-cases-needed]");
const output = find(HTMLOutputElement, "output", form);
const preference = find(HTMLInputElement, "[name=expected_preference]", form);
const ties = find(HTMLInputElement, "[name=expected_ties]", form);
let latest = 0;

async function sentence() {
  if (![preference, ties].every((field) => field.value && field.validity.valid)) return "";
  const query = new URLSearchParams({ preference: preference.value, ties: ties.value });
  const { cases } = await call("GET", `${form.dataset.casesNeeded}?${query}`);
  return `Cases needed: ${cases}, for 80% power with the two-sided sign test at the 5% level.`;
}

async function update() {
  const asked = ++latest;
  const text = await sentence().catch(messageOf);
  if (asked !== latest) return;
  output.value = text;
  output.hidden = !text;
}

for (const field of [preference, ties]) field.addEventListener("input", update);
update();
