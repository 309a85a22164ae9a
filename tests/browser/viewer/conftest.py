import pytest

from tests.browser.viewer.harness import Harness
from tests.browser.viewer.phantom import BOX, IMAGE, LEAKY, LIVER, volume
from tests.browser.viewer.screen import Screen


@pytest.fixture(scope="module")
def server():
    with Harness() as server:
        yield server


@pytest.fixture(scope="module")
def case(server):
    """Contour A is a ball; B is the same ball, and the bright spot too."""
    masks = [volume(LIVER, "LPS"), volume(LEAKY, "LPS")]
    return server.add("phantom", volume(IMAGE, "LPS"), masks) | {"box": BOX}


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}, has_touch=True) as context:
        context.set_default_timeout(15_000)
        yield context.new_page()


@pytest.fixture
def screen(tab, server):
    """An empty viewer. An uncaught error or a breach of the security policy fails the test."""
    errors = []
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: "Security Policy" in message.text and errors.append(message),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(server.page_url)
    server.requests.clear()
    yield Screen(tab)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not errors


@pytest.fixture
def shown(screen, case):
    screen.show(case)
    return screen
