"""A scripted panel and corrector, who judge and repair what is on screen by the expert's mask."""

import gzip
import re
import struct
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from playwright.sync_api import Page
from scipy import ndimage
from skimage.measure import find_contours

from benchmarks.browsing import submit
from benchmarks.rehearsal_reader import NEXT
from inference.volume import Array
from tests.browser.editor.desk import Desk

# The experts' masks by their folders' names, with axes to the patient's right, front and head.
Experts = dict[str, Array]

READY_DICE, DISPUTED_DICE = 0.9, 0.85
VERDICT_KEYS = {"yes": "1", "no": "2", "cannot_agree": "3"}
LOOPS, CORNERS_PER_LOOP, PAUSE_SECONDS = 3, 12, 5


class Sight(NamedTuple):
    """Whose liver is on screen, and the contours in the order of their letters."""

    patient: str
    masks: list[Array]


@dataclass
class Stopwatch:
    """Each moment is known only to lie between the sending of an input and its return."""

    least: float = 0
    most: float = 0

    def mark(self, act, *, starts: bool) -> None:
        before = time.monotonic()
        act()
        after = time.monotonic()
        self.least += -after if starts else before
        self.most += -before if starts else after


@dataclass
class Repair:
    sight: Sight
    seconds: Stopwatch = field(default_factory=Stopwatch)


def dice(a: Array, b: Array) -> float:
    return float(2 * (a & b).sum() / (a.sum() + b.sum()))


def _masks(body: bytes, shape: list[int]) -> list[Array]:
    """Decoded from the viewer's manual, not by the product's own code."""
    masks, at = [], 4
    for _ in range(struct.unpack_from("<I", body)[0]):
        (length,) = struct.unpack_from("<I", body, at)
        part = gzip.decompress(body[at + 4 : at + 4 + length])
        i0, j0, k0, i1, j1, k1 = struct.unpack_from("<6I", part)
        rows = np.frombuffer(part, np.uint8, offset=24).reshape(k1 - k0, j1 - j0, -1)
        mask = np.zeros(shape, bool)
        mask[i0:i1, j0:j1, k0:k1] = np.unpackbits(rows, 2, i1 - i0, "little").T
        masks.append(mask)
        at += 4 + length
    return masks


def _look(page: Page, token: str, experts: Experts) -> Sight:
    """Also gives the page the two globals by which a `Desk` finds a voxel on the screen."""
    url = page.url.partition("/read/")[0] + f"/api/readings/{token}/"
    reading = page.request.get(url).json()
    shape = reading["header"]["levels"][0]["shape"]
    spacing = np.linalg.norm(reading["header"]["axes"], axis=1).tolist()
    page.evaluate(
        "grid => void Object.assign(window, "
        "{ data: { grid }, frame: () => new Promise(requestAnimationFrame) })",
        {"shape": shape, "spacing": spacing, "box": reading["box"]},
    )
    masks = _masks(page.request.get(url + "contours/").body(), shape)
    alike = [name for name, expert in experts.items() if expert.shape == tuple(shape)]
    return Sight(max(alike, key=lambda name: dice(experts[name], masks[0])), masks)


def _after(page: Page, token: str | None) -> str:
    """The next case's token, or "/" once the room has gone back to the start page."""
    return page.wait_for_function(NEXT, arg=token).json_value()


def verdict_on(mask: Array, expert: Array) -> str:
    score = dice(mask, expert)
    return "yes" if score >= READY_DICE else "cannot_agree" if score >= DISPUTED_DICE else "no"


def meet(page: Page, experts: Experts) -> list[Sight]:
    page.get_by_role("link", name="Start a meeting").click()
    page.wait_for_url("**/meeting/")
    for row, name in enumerate(("Scripted radiologist", "Scripted surgeon")):
        page.locator("[data-item]").nth(row).get_by_label("Name").fill(name)
    submit(page, "Start the meeting")
    sights, token = [], _after(page, None)
    while token != "/":
        sights.append(sight := _look(page, token, experts))
        verdicts = [verdict_on(mask, experts[sight.patient]) for mask in sight.masks]
        for key in ("ArrowRight", "Enter", "ArrowUp", "Enter", *map(VERDICT_KEYS.get, verdicts)):
            page.keyboard.press(key)
        page.keyboard.press("Enter")
        token = _after(page, token)
    page.wait_for_load_state()
    submit(page, "Finish this round")
    return sights


def _worst_faults(mask: Array, expert: Array) -> list[tuple[bool, list[list[float]]]]:
    """The largest wrong areas in axial slices: whether each is missing, and a loop round it."""
    faults = []
    for k in range(mask.shape[2]):
        for missing, wrong in ((True, expert & ~mask), (False, mask & ~expert)):
            labels, count = ndimage.label(ndimage.binary_opening(wrong[..., k]))
            if count:
                area = labels == np.bincount(labels.ravel())[1:].argmax() + 1
                faults.append((int(area.sum()), k, missing, area))
    loops = []
    for _, k, missing, area in sorted(faults, key=lambda fault: -fault[0])[:LOOPS]:
        outline = max(find_contours(np.pad(area, 1), 0.5), key=len) - 1
        corners = outline[np.linspace(0, len(outline) - 1, CORNERS_PER_LOOP).astype(int)]
        loops.append((missing, [[i, j, k] for i, j in corners]))
    return loops


def _go_to_slice(desk: Desk, k: int) -> None:
    steps = k + 1 - int(re.findall(r"\d+", desk.text("axial", "status"))[0])
    fives, ones = divmod(abs(steps), 5)
    way = "Up" if steps > 0 else "Down"
    desk.press(*[f"Page{way}"] * fives, *[f"Arrow{way}"] * ones)


def _edit(desk: Desk, repair: Repair, expert: Array) -> None:
    """Freehand loops for what is missing or too much, the last with a stroke of the brush."""
    mouse = desk.page.mouse
    desk.choose("Freehand")
    for number, (missing, loop) in enumerate(_worst_faults(repair.sight.masks[0], expert)):
        _go_to_slice(desk, int(loop[0][2]))
        desk.choose("Add" if missing else "Remove")
        spots = desk.spots("axial", loop)
        mouse.move(*spots[0])
        if number:
            mouse.down()
        else:
            repair.seconds.mark(mouse.down, starts=True)
        for spot in spots[1:]:
            mouse.move(*spot)
        mouse.up()
    desk.choose("Paint" if missing else "Erase")
    desk.field("Diameter in mm", 3)
    desk.trace(spots[:4])


def _pause(page: Page, seconds: Stopwatch) -> None:
    seconds.mark(lambda: page.keyboard.press("p"), starts=False)
    time.sleep(PAUSE_SECONDS)
    seconds.mark(lambda: page.keyboard.press("p"), starts=True)


def _keep_largest(desk: Desk) -> None:
    desk.choose("Islands")
    with desk.page.expect_response("**/tools/keep-largest/"):
        desk.page.keyboard.press("Enter")
    desk.page.get_by_text("Escape stops waiting").wait_for(state="hidden")


def correct(page: Page, experts: Experts, done: list[Repair]) -> None:
    """Adds to `done` until nothing is open. Some have a pause, and some a server tool."""
    page.get_by_role("link", name=re.compile("(Start|Continue) correcting")).click()
    desk = Desk(page)
    token = page.wait_for_selector("body[data-shown]").get_attribute("data-shown")
    while token != "/":
        repair = Repair(_look(page, token, experts))
        _edit(desk, repair, experts[repair.sight.patient])
        if len(done) % 4 == 0:
            _pause(page, repair.seconds)
        if len(done) % 4 == 1:
            _keep_largest(desk)
        repair.seconds.mark(lambda: page.keyboard.press("Control+Enter"), starts=False)
        done.append(repair)
        token = _after(page, token)
