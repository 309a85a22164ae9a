"""Each server tool, through its own control. tests/inference/editing checks them more widely."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from inference.errors import ImagingError
from tests.browser.editor.phantom import (
    CAVITY,
    CONTOUR,
    IMAGE,
    MIDDLE,
    ORGAN,
    SPACING,
    SPECK,
    distance_mm,
)
from tests.browser.viewer.screen import red_shapes


@pytest.fixture
def hold(server):
    """Makes the server sit on an operation until the returned event is set."""
    yield lambda operation: server.held.setdefault(operation, threading.Event())
    while server.held:
        server.held.popitem()[1].set()


def gives(desk, expected):
    assert (expected != CONTOUR).any()
    assert_array_equal(desk.mask(), expected)
    assert desk.events("wait") == [True, False]
    desk.choose("Undo")


def test_islands(desk):
    desk.choose("Islands", "Keep largest")
    gives(desk, CONTOUR & ~SPECK)
    desk.field("Small below in mL", 0.1)
    desk.choose("Remove small")
    assert desk.status == "Nothing changed."
    desk.events("wait")
    desk.field("Small below in mL", 2)
    desk.choose("Remove small")
    gives(desk, CONTOUR & ~SPECK)
    desk.draw("coronal", [MIDDLE])
    gives(desk, SPECK)
    desk.choose("Keeps only")
    desk.draw("sagittal", [[70, 12, 22]])
    gives(desk, SPECK)
    desk.draw("axial", [[15, 20, 15]])
    assert desk.status == "That point is not inside the contour."


def test_holes_smoothing_and_margins(desk):
    desk.choose("Fill holes", "Fill")
    gives(desk, CONTOUR | CAVITY)
    desk.choose("Smooth")
    desk.field("Kernel in mm", 7)
    desk.press("Enter")
    gives(desk, ndimage.median_filter(CONTOUR, (7, 5, 3)))
    desk.choose("Margin")
    desk.field("Margin in mm", 3.5)
    desk.choose("Grow")
    gives(desk, ndimage.distance_transform_edt(~CONTOUR, SPACING) <= 3.5)
    desk.choose("Shrink")
    gives(desk, ndimage.distance_transform_edt(CONTOUR, SPACING) > 3.5)


def test_two_equal_discs_fill_to_a_cylinder(blank):
    blank.choose("Paint")
    for j in (20, 31):
        blank.draw("coronal", [[30.3, j, 12.2]])
    blank.choose("Fill between", "Fill empty slices")
    assert "no empty slice" in blank.status
    blank.choose("Coronal", "Fill empty slices")
    assert_array_equal(blank.mask(), cylinder())


def test_edits_since_the_last_server_tool_are_carried_across(blank):
    blank.choose("Paint", "Ball")
    blank.draw("coronal", [[65, 26, 22]])
    blank.choose("Margin", "Grow")
    ball = blank.mask()
    blank.choose("Paint", "Disc")
    for j in (20, 31):
        blank.draw("coronal", [[30.3, j, 12.2]])
    blank.choose("Fill between", "Coronal")
    for _ in range(2):  # undoing it must also bring back what counts as edited
        blank.choose("Carry edits")
        assert_array_equal(blank.mask(), ball | cylinder())
        blank.choose("Undo")


def cylinder():
    filled = np.zeros_like(ORGAN)
    filled[:, 20:32] = (distance_mm([30.3, 20, 12.2]) <= 6)[:, 20:21]
    return filled


def test_seeds_grow_into_the_organ_and_come_back_with_undo(blank):
    blank.choose("Seeds")
    blank.field("Reach in mm", 30)
    blank.draw("axial", [[33, 35, 15], [49, 35, 15]])
    blank.choose("Outside")
    blank.draw("axial", [[8, 20, 15], [8, 50, 15]])
    assert blank.events("change") == []
    blank.choose("Grow seeds")
    mask = blank.mask()
    assert 2 * (mask & ORGAN).sum() / (mask.sum() + ORGAN.sum()) > 0.95
    seeds = blank.panes("axial").locator(".editor-inside")
    blank.press()
    assert not seeds.get_attribute("d")
    blank.press("Control+z")
    assert seeds.get_attribute("d")
    assert not blank.mask().any()


def test_snapping_moves_the_picked_part_alone_and_only_where_allowed(desk, cases):
    desk.choose("Margin", "Shrink")
    before, point = desk.mask(), [22.2, 35.3, 15]
    desk.choose("Snap to edge", "Ball")
    desk.draw("axial", [point])
    after, region = desk.mask(), distance_mm(point) <= 15
    assert_array_equal(after[~region], before[~region])
    assert (after != ORGAN).sum() < (before != ORGAN).sum()
    desk.edit(cases["organ"], IMAGE, allowSnap=False)
    assert desk.page.get_by_role("button", name="Snap to edge").count() == 0
    assert not desk.run("editor.shortcuts.some(({ keys }) => keys.includes('n'))")


def test_nothing_is_edited_during_a_wait_and_an_abandoned_answer_is_dropped(desk, hold):
    answer = hold("keep-largest")
    desk.choose("Islands", "Keep largest", "Erase")
    assert desk.run("editor.busy")
    desk.draw("axial", [MIDDLE])
    assert desk.events("change") == []
    desk.press("Escape")
    assert desk.events("wait") == [True, False]
    with desk.page.expect_request_finished(lambda request: "keep-largest" in request.url):
        answer.set()
    desk.choose("Fill holes", "Fill")
    assert_array_equal(desk.mask(), CONTOUR | CAVITY)


def test_a_model_that_cannot_be_built_says_so_and_recovers(desk, server, monkeypatch):
    def refuse(*_):
        raise ImagingError("the worker is away")

    with monkeypatch.context() as patch:
        patch.setattr(server, "operate", refuse)
        desk.press("2", "c")
        desk.page.get_by_text("Out of date. The worker is away.").wait_for()
    desk.go_to([70, 12, 22])
    desk.press("b", "c")
    assert len(red_shapes(desk.model())) == 1


def test_the_model_catches_up_with_edits_made_while_it_was_being_built(blank, server, hold):
    mesh = hold("mesh")
    blank.choose("Paint", "Ball")
    for i in (15, 40, 65):
        blank.draw("axial", [[i, 35, 15]])
    assert blank.events("wait") == []
    mesh.set()
    assert len(red_shapes(blank.model())) == 3
    assert server.requests.count("/run/blank/mesh") == 2
