"""A scripted reader, who knows each case and its manual contour only by the shape on the screen."""

import base64
import io
import re
from collections.abc import Iterator
from operator import itemgetter

import numpy as np
from PIL import Image
from playwright.sync_api import Page
from scipy.spatial import KDTree

from benchmarks.browsing import submit
from benchmarks.rehearsal_export import Patient
from inference.volume import Array

# By patient number, the published rating of "manual" and of "auto".
Script = dict[int, dict[str, dict[str, str]]]

SAME_WITHIN_VOXELS = 1.5
GRADE_KEYS = {"none": "1", "minor": "2", "major": "3"}
SCREEN = """async () => {
  await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
  const view = document.querySelector("[data-view=axial]");
  const panes = [...view.querySelectorAll(".viewer-pane")].map((pane) => [
    pane.querySelector(".viewer-letter").textContent,
    pane.querySelector(".viewer-overlay").toDataURL(),
  ]);
  return [view.querySelector(".viewer-status").textContent, Object.fromEntries(panes)];
}"""
NEXT = """(last) => {
  const shown = document.body?.dataset.shown;
  return location.pathname === "/" ? "/" : shown !== last && shown;
}"""


def misfit(pixels: Array, loops: list[Array]) -> float:
    """The Hausdorff distance, in voxels, once an outline on the screen is laid over the loops.

    The patient's right and front are at the screen's left and top, and at the far end of our axes.
    """
    drawn, seen = np.concatenate(loops), -pixels.astype(float)
    seen = (seen - seen.min(axis=0)) / np.ptp(seen, axis=0) * np.ptp(drawn, axis=0) + drawn.min(0)
    return float(max(KDTree(drawn).query(seen)[0].max(), KDTree(seen).query(drawn)[0].max()))


def _lit_pixels(data_url: str) -> Array:
    picture = Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))
    return np.argwhere(np.asarray(picture.getchannel("A")).T > 127)


def recognise(page: Page, patients: list[Patient]) -> tuple[int, str]:
    """The patient's number and the manual contour's letter. In doubt it tries the next slice."""
    for _ in range(10):
        caption, panes = page.evaluate(SCREEN)
        number, slices = map(int, re.findall(r"\d+", caption)[:2])
        outlines = {letter: _lit_pixels(picture) for letter, picture in panes.items()}
        fits = [
            (patient.number, letter)
            for patient in patients
            if len(patient.outlines) == slices and (loops := patient.outlines[number - 1])
            for letter, pixels in outlines.items()
            if len(pixels) and misfit(pixels, loops) < SAME_WITHIN_VOXELS
        ]
        if len(fits) == 1:
            return fits[0]
        page.keyboard.press("ArrowUp")
    raise SystemExit("No contour on the screen is one that was exported.")


def answer(page: Page, manual: str, rating: dict[str, dict[str, str]]) -> None:
    """By the keys in the readers' guide. The paper did not ask about planning: not major is yes."""
    given = [rating["manual" if letter == manual else "auto"] for letter in "AB"]
    preferred = list(map(itemgetter("preferred"), given))
    keys = ["ab"[preferred.index("1")] if "1" in preferred else "3"]
    for each in given:
        keys += [GRADE_KEYS[each["edits"]], "2" if each["edits"] == "major" else "1"]
    for key in (*keys, "Enter"):
        page.keyboard.press(key)


def read_round(page: Page, patients: list[Patient], script: Script) -> Iterator[None]:
    """Yields after each case, so that several readers can take turns."""
    left, shown = dict(script), "/"
    while left:
        if shown == "/":  # also after a wait for the washout, which the page ends by itself
            page.get_by_role("link", name=re.compile("(Start|Continue) reading")).first.click()
            shown = page.wait_for_selector("body[data-shown]").get_attribute("data-shown")
            toolbar = page.locator(".viewer-toolbar")
            for name in ("Axial", "Side by side"):
                button = toolbar.get_by_role("button", name=name, exact=True)
                if button.get_attribute("aria-pressed") != "true":
                    button.click()
        number, manual = recognise(page, patients)
        answer(page, manual, left.pop(number))
        yield
        shown = page.wait_for_function(NEXT, arg=shown).json_value()
    submit(page, "Finish this round")
