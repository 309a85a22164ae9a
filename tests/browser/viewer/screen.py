"""The viewer as a reader has it: pixels, text, keys and a pointer."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from tests.browser.viewer.phantom import MIDDLE, SPOT

FLATTEN = """(pane) => {
  const layers = [...pane.querySelectorAll("canvas:not(.viewer-crosshair)")];
  const sheet = new OffscreenCanvas(layers[0].width, layers[0].height);
  layers.forEach((layer) => sheet.getContext("2d").drawImage(layer, 0, 0));
  return sheet.convertToBlob().then((b) => b.arrayBuffer()).then((b) => new Uint8Array(b).join());
}"""


class Screen:
    def __init__(self, page):
        self.page = page

    def show(self, case, **options):
        self.page.evaluate("([c, options]) => show(c, options).then(settle)", [case, options])

    def run(self, script, argument=None):
        result = self.page.evaluate(script, argument)
        self.page.evaluate("frame()")
        return result

    def go_to(self, voxel):
        self.run("(voxel) => viewer.goTo(voxel)", voxel)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.page.evaluate("frame()")

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.page.evaluate("frame()")

    def drag(self, start, end, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up(button=button)
        self.page.evaluate("frame()")

    @property
    def position(self):
        return self.page.evaluate("frame().then(() => viewer.position)")

    def panes(self, view):
        return self.page.locator(f"[data-view={view}] .viewer-pane")

    def text(self, view, part):
        self.page.evaluate("frame()")
        return self.page.locator(f"[data-view={view}] .viewer-{part}").first.text_content()

    def letters(self, view):
        """At the left, right, top and bottom."""
        return self.panes(view).first.locator(".viewer-edge").all_text_contents()

    def pixels(self, view, pane=0):
        """Indexed by x, then y."""
        self.page.evaluate("frame()")
        png = bytes(map(int, self.panes(view).nth(pane).evaluate(FLATTEN).split(",")))
        return np.array(Image.open(io.BytesIO(png)).convert("RGB"), int).swapaxes(0, 1)

    def bar(self):
        png = self.page.get_by_role("slider").screenshot()
        return np.array(Image.open(io.BytesIO(png)).convert("RGB"), int).swapaxes(0, 1)

    def on_page(self, view, point, pane=0):
        box = self.panes(view).nth(pane).bounding_box()
        return np.add(point, [box["x"], box["y"]]).tolist()

    def landmarks(self, view):
        """The middle of the body and of the bright spot, in a pane whose slice cuts both."""
        pixels = self.pixels(view)
        body = ndimage.binary_fill_holes(pixels.max(axis=2) > 60)
        return centre(body), centre(pixels.min(axis=2) > 250)

    def spot_on_page(self, view="axial"):
        """Leaves the crosshair in the spot's axial slice, above the middle of the body."""
        self.go_to(SPOT)
        points = [self.on_page(view, point) for point in self.landmarks(view)]
        self.go_to([*MIDDLE[:2], SPOT[2]])
        return points


def centre(region):
    assert region.any()
    return np.argwhere(region).mean(axis=0) + 0.5


def coloured(pixels, colour):
    return np.abs(pixels - list(bytes.fromhex(colour[1:]))).max(axis=2) < 40


def red_shapes(pixels):
    """The separate parts of a model, the largest first."""
    labels, count = ndimage.label(pixels[..., 0] > 2 * pixels[..., 1] + 5)
    parts = [ndimage.binary_fill_holes(labels == n + 1) for n in range(count)]
    return sorted((part for part in parts if part.sum() > 20), key=np.sum, reverse=True)
