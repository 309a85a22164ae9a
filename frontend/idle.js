/** How long this page has had no input. The server is told, so that polling keeps nobody signed in. */

// The date, not the tab's timer, which stops while a laptop sleeps.
let lastInput = Date.now();

for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(type, () => (lastInput = Date.now()), { capture: true, passive: true });
}

export const idleHeader = () => ({
  "Idle-Seconds": String(Math.max(0, Math.round((Date.now() - lastInput) / 1000))),
});
