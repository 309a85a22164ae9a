"""The editor's speed on a 512×512×120 CT, in Chromium with no GPU. Takes about 90 s.

    SEGJURY_TEST_DATA=... python -m benchmarks.editor

Operations run in this process, behind a loopback server, so the job queue's time is not counted.
"""

import os
import shutil
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.viewer.speed import HERE, LAPTOP, NO_WEBGL, real_case, report, spread
from inference.editing.operations import warm_up
from inference.volume import Volume
from tests.browser.editor.desk import Desk
from tests.browser.editor.harness import EditorHarness

STROKE_FRAMES = 240
REPEATS = 3
LATE_MS = 25  # a frame at 60 Hz that took this long missed its turn

# A spiral keeps meeting fresh voxels. A draft is taken every second, as the page does.
STROKE = """async ([view, count]) => {
  const { timeFrames } = await import("/benchmark/frames.js");
  const canvas = document.querySelector(`[data-view=${view}] canvas`);
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const send = (type, n) => {
    const radius = 0.48 * (1 - n / (count + 20));
    const clientX = x + width * (0.5 + radius * Math.cos(n / 18));
    const clientY = y + height * (0.5 + radius * Math.sin(n / 18));
    const how = { clientX, clientY, pointerId: 1, pointerType: "mouse", bubbles: true };
    canvas.dispatchEvent(new PointerEvent(type, how));
  };
  const saving = setInterval(() => editor.snapshot(), 1000);
  events.change.length = 0;
  send("pointerdown", 0);
  const times = await timeFrames((n) => send("pointermove", n), count);
  send("pointerup", count);
  clearInterval(saving);
  return { times, changes: events.change.length };
}"""
# Until the frame after the one that drew the change begins, which is after it was composited.
TIMED = """async (action) => {
  const drawn = () => frame().then(() => new Promise(requestAnimationFrame));
  const { meshes } = data;
  const start = performance.now();
  events.change.length = 0;
  if (action.key) document.body.dispatchEvent(new KeyboardEvent("keydown", action));
  else if (action.text) {
    const buttons = [...document.querySelectorAll(".editor-options button")];
    buttons.find((button) => button.textContent.startsWith(action.text)).click();
  } else dispatchEvent(new PointerEvent("pointerup", { pointerId: 1 }));
  while (editor.busy) await new Promise((done) => setTimeout(done, 1));
  await drawn();
  const mask = performance.now() - start;
  if (!events.change.length) throw new Error(`Nothing changed: ${JSON.stringify(action)}`);
  while (data.meshes === meshes) await new Promise((done) => setTimeout(done, 1));
  await drawn();
  return { mask, model: performance.now() - start };
}"""
UNDO = {"key": "z", "ctrlKey": True, "bubbles": True}
LIFT: dict[str, Any] = {}


class Benchmark:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.undos: list[float] = []
        self.models: list[float] = []

    def timed(self, action: dict[str, Any]) -> dict[str, float]:
        self.desk.model()
        self.desk.page.wait_for_timeout(250)  # the model's smooth drawing
        times: dict[str, float] = self.desk.page.evaluate(TIMED, action)
        return times

    def undo(self) -> None:
        times = self.timed(UNDO)
        self.undos.append(times["mask"])
        self.models.append(times["model"])

    def stroke(self, view: str, diameter_mm: int, *options: str) -> None:
        self.desk.press("1")
        self.desk.choose(*options)
        self.desk.field("Diameter", diameter_mm)
        self.desk.model()
        result = self.desk.page.evaluate(STROKE, [view, STROKE_FRAMES])
        late = sum(time > LATE_MS for time in result["times"])
        report(
            f"Frames, {diameter_mm} mm {' '.join(options).lower()}, {view}",
            f"{spread(result['times'])}; {late} of {len(result['times'])} late; "
            f"{result['changes']} edits",
        )
        self.undo()

    def tool(self, what: str, action: dict[str, Any], repeats: int = REPEATS) -> None:
        runs = []
        for _ in range(repeats):
            runs.append(self.timed(action))
            self.undo()
        mask, model = (np.median([run[part] for run in runs]) for part in ("mask", "model"))
        report(what, f"slices {mask:.0f} ms, with the model {model:.0f} ms")

    def brushes(self) -> None:
        self.stroke("axial", 12, "Disc", "Any")
        self.stroke("sagittal", 12, "Disc", "Any")
        self.stroke("axial", 50, "Ball", "Any")
        self.stroke("axial", 30, "Ball", "Beyond")

    def whole_volume_tools(self) -> None:
        desk = self.desk
        for tool, field, value, button in [
            ("Islands", None, None, "Keep largest"),
            ("Fill holes", None, None, "Fill"),
            ("Smooth", "Kernel", 5, "Apply"),
            ("Margin", "Margin", 3, "Shrink"),
            (None, "Margin", 20, "Grow"),
            ("Fill between", None, None, "Fill empty"),
        ]:
            desk.choose(*[tool] if tool else [])
            if field:
                desk.field(field, value)
            self.tool(f"{tool or field}: {button} {value or ''}", {"text": button})

    def pointed_tools(self) -> None:
        desk = self.desk
        box = desk.panes("models").bounding_box()
        turns = np.exp(2j * np.pi * np.arange(40) / 40) * box["height"] / 3
        ring = np.column_stack([turns.real + box["width"] / 2, turns.imag + box["height"] / 2])
        desk.choose("Scissors", "Erase outside")
        desk.trace([desk.on_page("models", point) for point in ring], lift=False)
        self.tool("Scissors through the 3D view", LIFT, repeats=1)
        desk.page.mouse.up()
        line = np.add(desk.position, [[-60, 0, 0], [60, 40, 0]]).tolist()
        desk.choose("Snap to edge", "Ball")
        desk.draw("axial", line, lift=False)
        self.tool("Snap to edge, a 30 mm ball along 90 mm", LIFT, repeats=1)
        desk.page.mouse.up()
        desk.choose("Seeds")
        desk.field("Reach", 40)
        desk.draw("axial", line)
        self.tool("Grow from seeds, 40 mm round 90 mm", {"text": "Grow"})
        desk.choose("Clear seeds", "Erase", "Disc", "Any")
        for k in range(-24, 25, 8):
            desk.draw("axial", np.add(line, [0, 0, k]).tolist())
        desk.choose("Fill between")
        self.tool("Carry edits between seven slices", {"text": "Carry"})


def flawed(mask: Volume) -> Volume:
    """With a speck, a cavity and empty slices, so that every tool has something to do."""
    array = mask.canonical().array.copy()
    held = np.argwhere(array)
    i, j, k = np.median(held, axis=0).astype(int)
    array[i - 2 : i + 2, j - 2 : j + 2, k - 1 : k + 1] = 0
    array[..., held[:, 2].min() + 5 : held[:, 2].min() + 9] = 0
    array[100:104, 100:104, k] = 1
    return Volume(array, mask.canonical().affine)


def main() -> None:
    image, mask, _ = real_case(120)
    warm_up()
    print(f"{os.cpu_count()} cores; a mask of {np.count_nonzero(mask.array):,} voxels")
    with EditorHarness() as server, sync_playwright() as playwright:
        server.folders["benchmark"] = HERE
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=NO_WEBGL
        )
        desk = Desk(browser.new_page(viewport={"width": LAPTOP[0], "height": LAPTOP[1]}))
        desk.page.goto(server.page_url)
        desk.edit(server.add("ct", image, [flawed(mask)]), image)
        benchmark = Benchmark(desk)
        benchmark.brushes()
        benchmark.whole_volume_tools()
        benchmark.pointed_tools()
        for what, times in (("Undo", benchmark.undos), ("The 3D model", benchmark.models)):
            report(f"{what}, after each of those", f"{spread(times)}, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
