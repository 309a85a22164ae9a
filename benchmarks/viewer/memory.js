/** Reads cases unattended, and asks for /done/… after each step so that it can be measured. */
import "/harness/harness.js";

const source = await (await fetch("/files/source.json")).json();
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

async function done(what) {
  await fetch(`/done/${what}`);
  await pause(100);
}

async function readCases() {
  for (let count = 0, next; count < 50; count++) {
    await show(source, { layout: "review" }, next).then(settle);
    next = load(source, { ahead: true });
    const [i, j, k] = viewer.position;
    for (let n = -15; n < 15; n++) await frame(viewer.goTo([i + n, j + n, k + n]));
    viewer.set({ layout: "models" });
    await pause(300);
    await done("case");
  }
}

async function scrollThrough() {
  await show(source);
  for (let k = 0; k < source.header.levels[0].shape[2]; k += 109) {
    await settle(viewer.goTo([300, 250, k]));
    await done(`${k}/${parseInt(document.querySelector(".viewer-readout").textContent)}`);
  }
}

await (source.name === "long" ? scrollThrough() : readCases());
await done("all");
