"""The viewer's speed and memory in Chromium with no GPU, beside NiiVue's and Cornerstone3D's.

    npm install --no-package-lock --prefix benchmarks/viewer
    SEGJURY_TEST_DATA=... python -m benchmarks.viewer.speed [PART ...]

The parts are frames, peers, loading, memory and long. Linux only, since memory is read from /proc.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from PIL import Image
from playwright.sync_api import Page, Playwright, sync_playwright

from benchmarks.viewer.memory import watch
from inference.formats import read_image, read_mask
from inference.volume import Volume, place_on
from tests.browser.viewer.harness import Harness

HERE = Path(__file__).parent
NO_WEBGL = ["--disable-gpu", "--disable-3d-apis"]
SOFTWARE_WEBGL = ["--disable-gpu", "--enable-unsafe-swiftshader"]
# Width, height and device pixels per CSS pixel.
LAPTOP, DENSE_LAPTOP, PROJECTOR = (1440, 900, 1), (1440, 900, 2), (1920, 1080, 1)
LINE = {"offline": False, "latency": 20, "downloadThroughput": 50e6 / 8, "uploadThroughput": -1}

OURS = """async ([source, layout, gesture]) => {
  const { timeFrames, sweep, mouse } = await import("/benchmark/frames.js");
  await show(source, { layout }).then(settle);
  await new Promise((done) => setTimeout(done, 500));
  const hand = mouse(gesture === "turn" ? "models" : "axial");
  if (gesture !== "slice") hand.press(gesture === "window" ? 2 : 0);
  const change = {
    slice: (n) => hand.wheel(100 * (sweep(0, n) - sweep(0, n + 1))),
    window: (n) => hand.moveTo(100 + 3 * sweep(0, n)),
    turn: (n) => hand.moveTo(10 * (n + 1)),
  }[gesture];
  const times = await timeFrames(change, 300);
  if (gesture === "slice" && events.seen.length < times.length) throw new Error("Slices skipped");
  return times;
}"""
THEIRS = """async ([gesture, middle]) => {
  const { timeFrames, sweep } = await import("/benchmark/frames.js");
  const start = gesture === "slice" ? middle : 400;
  return timeFrames((n) => peer[gesture](sweep(start, n)), 40);
}"""
NEXT_CASE = """async ([source, layout]) => {
  const next = load(source, { ahead: true });
  while (next.scan.loading || !next.meshes) await frame();
  const start = performance.now();
  await show(source, { layout }, next).then(frame);
  return performance.now() - start;
}"""


def real_case(slices: int, padding: int = 0) -> list[Volume]:
    """A real CT and two masks of it, with its slices repeated evenly up to the wanted number."""
    folder = Path(os.environ["SEGJURY_TEST_DATA"]) / "data/ct-full/chaos_ct_03"
    image = read_image(folder / "image.nii.gz")
    names = ("manual.nii.gz", "sample_submission.nii.gz")
    masks = [place_on(read_mask(folder / name), image) for name in names]
    share = image.array.shape[2] / slices
    taken = (np.arange(slices) * share).astype(int)
    ends = [(0, 0), (0, 0), (padding, padding)]
    arrays = [np.pad(image.array[:, :, taken].astype(np.int16), ends, "reflect")]
    arrays += [np.pad(mask.array[:, :, taken].astype(np.uint8), ends) for mask in masks]
    return [Volume(array, image.affine @ np.diag([1, 1, share, 1])) for array in arrays]


def report(what: str, figure: str) -> None:
    print(f"{what:<58} {figure:<44} load {os.getloadavg()[0]:.1f}", flush=True)


def spread(times: list[float]) -> str:
    median, high = np.percentile(times, [50, 95])
    return f"mean {np.mean(times):.1f}, median {median:.1f}, p95 {high:.1f} ms"


def require_picture(page: Page, name: str) -> None:
    """A viewer that draws nothing is very fast. The picture is kept, to check by eye too."""
    path = Path(tempfile.gettempdir()) / f"viewer-{name}.png"
    page.screenshot(path=path)
    grey = np.array(Image.open(path).convert("L"))
    if np.mean((grey > 80) & (grey < 230)) < 0.05:
        raise RuntimeError(f"{name} drew no scan: see {path}")


class Benchmark:
    def __init__(self, playwright: Playwright, server: Harness, folder: Path) -> None:
        self.playwright, self.server, self.folder = playwright, server, folder
        self.image, *masks = real_case(120)
        self.source = server.add("ct", self.image, masks)
        for name, volume in zip(("image", "0", "1"), (self.image, *masks), strict=True):
            nifti = nibabel.Nifti1Image(volume.array, volume.affine)
            nibabel.save(nifti, folder / f"{name}.nii")
            subprocess.run(["gzip", "-6", folder / f"{name}.nii"], check=True)
        server.folders |= {"benchmark": HERE, "files": folder, "peers": folder}
        server.policy = None

    @contextmanager
    def page(
        self, size: tuple[int, int, int] = LAPTOP, *, peer: bool = False, slow: bool = False
    ) -> Iterator[Page]:
        flags = SOFTWARE_WEBGL if peer else NO_WEBGL
        program = shutil.which("chromium")
        with self.playwright.chromium.launch(executable_path=program, args=flags) as browser:
            page = browser.new_page(
                viewport={"width": size[0], "height": size[1]}, device_scale_factor=size[2]
            )
            if slow:
                session = page.context.new_cdp_session(page)
                session.send("Network.enable")
                session.send("Network.emulateNetworkConditions", LINE)
            page.goto(
                self.server.url + ("/benchmark/peers.html" if peer else "/harness/harness.html")
            )
            yield page

    def frames(self) -> None:
        runs = [
            (LAPTOP, "review"),
            (LAPTOP, "axial"),
            (PROJECTOR, "review"),
            (DENSE_LAPTOP, "review"),
        ]
        plan = [(*run, gesture) for gesture in ("slice", "window") for run in runs]
        for size, layout, gesture in [
            *plan,
            (LAPTOP, "models", "turn"),
            (PROJECTOR, "models", "turn"),
        ]:
            with self.page(size) as page:
                times = page.evaluate(OURS, [self.source, layout, gesture])
            report(
                f"SegJury, {gesture}, {layout} layout, {size[0]}×{size[1]} at {size[2]}×",
                spread(times),
            )

    def peers(self) -> None:
        bundler = HERE / "node_modules/.bin/esbuild"
        options = ["--bundle", "--format=esm", "--log-level=error", f"--outdir={self.folder}"]
        subprocess.run([bundler, HERE / "peers.js", *options], check=True)
        grid = {"shape": self.image.array.shape, "spacing": self.image.spacing_mm}
        for name in ("NiiVue", "Cornerstone3D"):
            with self.page(peer=True) as page:
                page.evaluate("async ([n, g]) => { window.peer = await peers[n](g) }", [name, grid])
                for gesture in ("slice", "window"):
                    times = page.evaluate(THEIRS, [gesture, 60])
                    report(
                        f"{name}, {gesture}, axial alone, {LAPTOP[0]}×{LAPTOP[1]}", spread(times)
                    )
                require_picture(page, name)

    def loading(self) -> None:
        timed = (
            "async (s) => { const t = performance.now(); await %s; return [t, performance.now()] }"
        )
        runs: list[Any] = []
        for _ in range(3):
            with self.page(slow=True) as page:
                start, shown = page.evaluate(timed % "show(s).then(frame)", self.source)
                rest = page.evaluate(timed % "settle()")[1] - start
                ahead = [page.evaluate(NEXT_CASE, [self.source, v]) for v in ("review", "models")]
                page.evaluate("viewer.clear(), data.dispose()")
                whole = page.evaluate(timed % "(await fetch('/files/image.nii.gz')).arrayBuffer()")
                runs.append([whole[1] - whole[0], shown - start, shown, rest, *ahead])
        megabytes = (self.folder / "image.nii.gz").stat().st_size / 1e6
        names = [
            f"The whole .nii.gz ({megabytes:.1f} MB) at 50 Mbit/s",
            "First slice with contours",
            "The same, counting the page and its uncached scripts",
            "Every slab and both models",
            "Next case, fetched ahead",
            "Next case, fetched ahead, 3D layout",
        ]
        for name, times in zip(names, np.transpose(runs), strict=True):
            report(name, f"median {np.median(times):.0f}, worst {times.max():.0f} ms")

    def watch(self, source: dict[str, Any]) -> tuple[list[tuple[str, float]], float]:
        (self.folder / "source.json").write_text(json.dumps(source))
        return watch(self.server, [*NO_WEBGL, "--window-size={},{}".format(*PROJECTOR[:2])])

    def memory(self) -> None:
        steps, peak = self.watch(self.source)
        sizes = [size for _, size in steps]
        tens = ", ".join(f"{ten.mean():.0f}" for ten in np.reshape(sizes, (5, 10)))
        report(
            "Memory after cases 1 and 50; peak", f"{sizes[0]:.0f}, {sizes[-1]:.0f}; {peak:.0f} MB"
        )
        report("Memory, mean of each ten cases", f"{tens} MB")

    def long(self) -> None:
        image, *masks = real_case(240, padding=480)
        source = self.server.add("long", image, masks)
        with self.page() as page:
            report("1,200 slices, slice", spread(page.evaluate(OURS, [source, "review", "slice"])))
            require_picture(page, "long")
        steps, peak = self.watch(source)
        column = image.canonical().array[300, 250]
        right = sum(step == f"{(k := int(step.split('/')[0]))}/{column[k]}" for step, _ in steps)
        report(
            "1,200 slices, end to end", f"peak {peak:.0f} MB, {right} of {len(steps)} values right"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Harness() as server, sync_playwright() as driver:
        benchmark = Benchmark(driver, server, Path(folder))
        for part in sys.argv[1:] or ["frames", "peers", "loading", "memory", "long"]:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
