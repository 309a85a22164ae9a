"""What the page relies on: drafts, events, undo, locking, and a viewer that still answers."""

import pytest
from numpy.testing import assert_array_equal

from inference.editing.snapshots import encode_snapshot
from tests.browser.conftest import violations
from tests.browser.editor.phantom import CONTOUR, IMAGE, MIDDLE, SPECK, distance_mm, stored
from tests.browser.viewer.screen import red_shapes

SPOT = [20.3, 30.2, 15]


def test_an_untouched_mask_comes_back_as_it_is_and_only_real_changes_are_told(desk, server):
    desk.choose("Erase")
    desk.draw("axial", [[14, 10, 15]])
    assert desk.page.get_by_role("button", name="Undo").is_disabled()
    assert desk.events("change") == []
    assert_array_equal(desk.mask(), CONTOUR)
    assert not [path for path in server.requests if path.startswith("/run")]
    desk.choose("Ball")
    desk.draw("axial", [SPOT], lift=False)
    assert len(desk.events("change")) == 1
    assert_array_equal(desk.mask(), CONTOUR & (distance_mm(SPOT) > 6))
    desk.page.mouse.up()
    for keys in ("Control+z", "Control+y", "Control+z", "Control+Shift+Z"):
        desk.press(keys)
    assert len(desk.events("change")) == 4


def test_a_snapshot_is_the_mask_at_the_call(desk):
    desk.press("2", "c")
    erased = desk.mask()
    script = """() => {
      const snapshot = editor.snapshot();
      const undo = { key: "z", ctrlKey: true, bubbles: true };
      document.body.dispatchEvent(new KeyboardEvent("keydown", undo));
      return snapshot.then(hex);
    }"""
    assert_array_equal(desk.decoded(bytes.fromhex(desk.run(script))), erased)
    assert_array_equal(desk.mask(), CONTOUR)


def test_a_draft_is_resumed_with_its_model(desk, cases):
    draft = CONTOUR & ~SPECK
    draft[0, 0, 0] = draft[-1, -1, -1] = True
    desk.edit(cases["organ"], IMAGE, draft=list(encode_snapshot(stored(draft))))
    assert_array_equal(desk.mask(), draft)
    desk.edit(cases["organ"], IMAGE, draft=list(encode_snapshot(stored(SPECK))))
    assert len(red_shapes(desk.model())) == 1
    assert desk.events("change") == []


PRESS = """([keys, options]) => {
  for (const key of keys) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, ...options }));
  }
}"""


def test_undo_and_redo_go_through_more_than_a_hundred_steps(blank):
    blank.press("1")
    blank.field("Diameter in mm", 0.5)
    blank.go_to([80, 60, 3])
    blank.run(PRESS, [[*"cl" * 30, "ArrowUp", *"cj" * 30, "ArrowUp"] * 2, {}])
    whole = blank.mask()
    assert whole.sum() == 120
    blank.run(PRESS, [["z"] * 119, {"ctrlKey": True}])
    assert blank.mask().nonzero() == (80, 60, 3)
    blank.run(PRESS, [["y"] * 119, {"ctrlKey": True}])
    assert_array_equal(blank.mask(), whole)
    blank.press("Control+z", "ArrowUp", "c")
    assert blank.page.get_by_role("button", name="Redo").is_disabled()


def test_heavy_steps_are_forgotten_beyond_the_last_hundred(blank):
    script = """async () => {
      const { History } = await import("/frontend/editor/history.js");
      const heavy = new Map([[0, new Uint32Array(2 ** 18)]]);
      const history = new History([{ endStep: () => heavy, toggle() {} }]);
      for (let n = 0; n < 150; n++) history.record();
      let steps = 0;
      for (; history.canUndo; steps++) history.undo();
      return steps;
    }"""
    assert blank.run(script) == 100


def test_locking_ends_the_stroke_and_blocks_every_edit(desk):
    desk.choose("Erase")
    desk.draw("axial", [SPOT], lift=False)
    desk.run("editor.locked = true")
    held = desk.mask()
    desk.page.mouse.move(*desk.spots("axial", [MIDDLE])[0])
    desk.page.mouse.up()
    desk.draw("axial", [MIDDLE])
    desk.press("c", "Control+z", "7", "Enter")
    assert desk.page.get_by_role("button", name="Undo").is_disabled()
    assert_array_equal(desk.mask(), held)
    desk.run("editor.locked = false")
    desk.press("Control+z")
    assert_array_equal(desk.mask(), CONTOUR)


def test_the_viewer_still_answers_while_a_tool_is_in_hand(desk):
    desk.choose("Erase")
    spot, other = desk.spots("axial", [SPOT, MIDDLE])
    k, window = desk.position[2], desk.text("axial", "status").split("·")[1]
    desk.drag(spot, other, "right")
    assert desk.text("axial", "status").split("·")[1] != window
    desk.page.mouse.wheel(0, 120)
    assert desk.position[2] == k - 1
    desk.page.keyboard.down("Shift")
    desk.page.mouse.wheel(0, -120)
    desk.page.keyboard.up("Shift")
    assert desk.position[2] == k - 1
    assert desk.page.get_by_role("spinbutton", name="Diameter").input_value() == "14.5"
    desk.page.keyboard.down("Control")
    desk.page.mouse.click(*spot)
    desk.page.keyboard.up("Control")
    assert desk.position[:2] == [20, 30]
    desk.click("Pan")
    desk.drag(spot, other)
    assert desk.page.get_by_role("button", name="Erase").get_attribute("aria-pressed") == "false"
    assert desk.events("change") == []


def test_disposing_leaves_a_plain_viewer(desk):
    desk.choose("Erase")
    desk.run("editor.dispose()")
    desk.page.mouse.click(*desk.spots("axial", [SPOT])[0])
    assert desk.position[:2] == [20, 30]
    assert desk.page.locator(".editor, .editor-sheet").count() == 0
    assert_array_equal(desk.mask(), CONTOUR)


@pytest.mark.parametrize("names", [["Paint", "Within"], ["Scissors"], ["Seeds"]])
def test_the_tallest_panels_fit_a_laptop_and_pass_axe(desk, names):
    desk.choose(*names)
    assert desk.page.locator(".editor").bounding_box()["height"] < 500
    assert violations(desk.page) == []
