import pytest

from tests.browser.editor.desk import Desk
from tests.browser.editor.harness import EditorHarness
from tests.browser.editor.phantom import CONTOUR, EMPTY, IMAGE, stored
from tests.browser.viewer.conftest import screen, tab  # noqa: F401


@pytest.fixture(scope="module")
def server():
    with EditorHarness() as server:
        yield server


@pytest.fixture(scope="module")
def cases(server):
    masks = {"blank": EMPTY, "organ": CONTOUR}
    return {name: server.add(name, IMAGE, [stored(mask)]) for name, mask in masks.items()}


@pytest.fixture
def blank(screen, cases):  # noqa: F811
    """An editor on an empty contour."""
    desk = Desk(screen.page)
    desk.edit(cases["blank"], IMAGE)
    return desk


@pytest.fixture
def desk(screen, cases):  # noqa: F811
    """An editor on the organ's contour, which has a cavity and a speck."""
    desk = Desk(screen.page)
    desk.edit(cases["organ"], IMAGE)
    return desk
