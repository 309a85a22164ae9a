/**
 * Make one change in each frame, and give the times between frames. The browser holds the next
 * frame back until it has drawn and composited the earlier ones, so these are whole frames.
 * A slow viewer is stopped after 20 s.
 */
export async function timeFrames(change, count) {
  const WARM_UP = 4;
  const deadline = performance.now() + 20_000;
  const frame = () => new Promise((done) => requestAnimationFrame(() => done(performance.now())));
  const times = [];
  for (let n = 0, last = await frame(); n < WARM_UP + count; n++) {
    await change(n);
    const now = await frame();
    times.push(now - last);
    last = now;
    if (now > deadline && times.length >= 3) break;
  }
  return times.slice(Math.min(WARM_UP, times.length >> 1));
}

/** Up and down through the 60 slices round `middle`, one at a time. */
export const sweep = (middle, n) => middle - 30 + Math.abs(((n + 30) % 120) - 60);

/** SegJury's viewer is driven by the events that a mouse sends. */
export function mouse(view) {
  const canvas = document.querySelector(`[data-view=${view}] canvas`);
  const { left, top } = canvas.getBoundingClientRect();
  canvas.setPointerCapture = () => {}; // only a real pointer can be captured
  const send = (type, x, button) =>
    canvas.dispatchEvent(
      new PointerEvent(type, {
        clientX: left + x,
        clientY: top + 99,
        button,
        pointerType: "mouse",
      }),
    );
  return {
    wheel: (deltaY) => canvas.dispatchEvent(new WheelEvent("wheel", { deltaY })),
    press: (button) => send("pointerdown", 0, button),
    moveTo: (x) => send("pointermove", x, -1),
  };
}
