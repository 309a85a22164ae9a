"""What a reader waits for on a real server, in Chromium with no GPU, on a 512×512×120 CT.

SEGJURY_TEST_DATA=... python -m benchmarks.room
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.viewer.speed import LINE, NO_WEBGL, real_case
from inference.formats import write_volume
from tests.browser.pilot import ARMS, api, open_pilot
from tests.server import running

CASES = 6
TOOLS = {"6": "Keep largest", "7": "Fill holes", "8": "Smooth", "9": "Margin"}


def seconds_until_shown(page: Page, act: Callable[[], Any]) -> float:
    """By the browser's clock, to the frame after the case is drawn."""
    before = page.evaluate("document.body.dataset.shown ?? ''")
    start = time.time()
    act()
    drawn = page.wait_for_function(
        "before => (document.body?.dataset.shown ?? before) !== before && Date.now()", arg=before
    )
    return drawn.json_value() / 1000 - start


def read(page: Page, scan: Path) -> None:
    line = page.context.new_cdp_session(page)
    line.send("Network.enable")
    line.send("Network.clearBrowserCache")
    line.send("Network.emulateNetworkConditions", LINE)
    whole = scan.stat().st_size / LINE["downloadThroughput"]
    for state in ("first visit", "second visit"):
        page.goto("/")
        page.wait_for_timeout(1000)
        first = seconds_until_shown(page, lambda: page.click("text=/(Start|Continue) reading/"))
        print(f"First slice, {state}: {first:.2f} s; file {whole:.2f} s")
    waits = []
    for _ in range(CASES - 1):
        page.wait_for_timeout(6000)  # a very quick reader
        for key in "a1111":
            page.keyboard.press(key)
        waits.append(seconds_until_shown(page, lambda: page.keyboard.press("Enter")))
    print(f"Next case: median {statistics.median(waits):.2f} s, most {max(waits):.2f} s")
    line.send("Network.disable")
    line.send("Performance.enable")
    for count in range(1, 51):
        key = "[" if (count - 1) // (CASES - 1) % 2 == 0 else "]"
        seconds_until_shown(page, lambda key=key: page.keyboard.press(key))
        if count in (10, 50):
            page.wait_for_timeout(1000)
            line.send("HeapProfiler.collectGarbage")
            used = {m["name"]: m["value"] for m in line.send("Performance.getMetrics")["metrics"]}
            heap = f"{used['JSHeapUsedSize'] / 1e6:.1f} MB"
            print(f"After {count} cases: a heap of {heap}, and {used['Nodes']:.0f} nodes")
    token = page.evaluate("document.body.dataset.shown")
    api(page, "POST", f"readings/{token}/finish/", {"leave_unanswered": True})


def correct(page: Page) -> None:
    page.goto("/")
    page.click("text=Start correcting")
    page.wait_for_selector(".editor fieldset")
    page.wait_for_timeout(8000)  # the reader looks at the case while the worker warms up
    for key, name in TOOLS.items():
        page.keyboard.press(key)
        start = time.perf_counter()
        with page.expect_response("**/tools/*/"):
            page.keyboard.press("Enter")
        page.wait_for_selector(".editor-status:not(:has-text('Working'))", state="attached")
        applied = time.perf_counter() - start
        page.wait_for_function(
            "() => !document.querySelector('[data-view=models] .editor-note').textContent"
        )
        print(f"{name}: applied in {applied:.2f} s, model by {time.perf_counter() - start:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        files = [Path(scratch, f"{name}.nii.gz") for name in ("image", *ARMS)]
        for volume, path in zip(real_case(120), files, strict=True):
            write_volume(volume, path)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=NO_WEBGL
        )
        with running("serve", home=Path(scratch, "home")) as server:
            page = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 900})
            open_pilot(page, server, files, CASES)
            page.wait_for_timeout(30_000)  # the worker measures the cases for the results
            read(page, files[0])
            correct(page)


if __name__ == "__main__":
    main()
