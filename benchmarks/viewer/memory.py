"""A tab's memory, read from /proc. Playwright is not used: the developer tools' protocol keeps
copies of the responses inside the tab, which would count as ours."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.browser.viewer.harness import Harness

LIMIT_S = 400


def footprint_mb(browser: int) -> float:
    """The largest renderer without its code, which all tabs share: what Chromium's task manager
    calls its footprint, plus the shared memory that its pictures are drawn into."""
    sizes = [0]
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(process.name)) != browser:
                continue
            if b"--type=renderer" in (process / "cmdline").read_bytes():
                lines = (process / "status").read_text().splitlines()
                counted = ("RssAnon", "RssShmem", "VmSwap")
                sizes.append(sum(int(x.split()[1]) for x in lines if x.startswith(counted)))
    return max(sizes) * 1024 / 1e6


def watch(server: Harness, flags: list[str]) -> tuple[list[tuple[str, float]], float]:
    """Run memory.html. Gives each step that it reports with the size then, and the peak."""
    server.requests.clear()
    steps: list[tuple[str, float]] = []
    peak, deadline = 0.0, time.monotonic() + LIMIT_S
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        quiet = ["--headless", "--no-sandbox", "--no-first-run", "--disable-background-networking"]
        command = [str(shutil.which("chromium")), *quiet, *flags, f"--user-data-dir={profile}"]
        browser = subprocess.Popen(
            [*command, f"{server.url}/benchmark/memory.html"],
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            while "/done/all" not in server.requests:
                if time.monotonic() > deadline or browser.poll() is not None:
                    raise RuntimeError(f"The page stopped after {len(steps)} steps")
                size = footprint_mb(browser.pid)
                peak = max(peak, size)
                done = [path[6:] for path in server.requests if path.startswith("/done/")]
                steps += [(step, size) for step in done[len(steps) :] if step != "all"]
                time.sleep(0.05)
        finally:
            os.killpg(browser.pid, signal.SIGTERM)
            browser.wait()
    return steps, peak
