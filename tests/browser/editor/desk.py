"""The editor as a reader has it: buttons, keys and a pointer."""

import numpy as np

from inference.editing.snapshots import decode_snapshot
from tests.browser.viewer.screen import Screen

# Across, down and through.
AXES = {"axial": (0, 1, 2), "coronal": (0, 2, 1), "sagittal": (1, 2, 0)}


class Desk(Screen):
    def edit(self, case, image, **options):
        self.image = image
        self.page.evaluate("([c, options]) => edit(c, options)", [case, options])

    def field(self, name, value):
        field = self.page.get_by_role("spinbutton", name=name)
        field.fill(str(value))
        field.press("Enter")

    def choose(self, *names):
        tools = self.page.get_by_role("group", name="Editing tools")
        for name in names:
            tools.get_by_role("button", name=name, exact=True).click()

    def spots(self, view, points):
        """Where points of the grid lie on the page, by the view's framing as it is documented."""
        self.page.evaluate("frame()")
        canvas = self.panes(view).locator("canvas").first.bounding_box()
        size = np.array([canvas["width"], canvas["height"]])
        grid = self.page.evaluate("({ ...data.grid })")
        axes = list(AXES[view][:2])
        spacing, shape = (np.take(grid[name], axes) for name in ("spacing", "shape"))
        low = np.maximum(0, np.take(grid["box"]["start"], axes) - 30 / spacing)
        high = np.minimum(shape, np.take(grid["box"]["stop"], axes) + 30 / spacing)
        scale = ((size - 8) / ((high - low) * spacing)).min()
        offsets = ((low + high - 1) / 2 - np.array(points)[:, axes]) * spacing * scale
        return (offsets + size / 2 + [canvas["x"], canvas["y"]]).tolist()

    def draw(self, view, points, lift=True):
        """Go to the first point's slice and drag through them all, with one event for each."""
        self.go_to(list(points[0]))
        self.trace(self.spots(view, points), lift)

    def trace(self, spots, lift=True):
        self.page.mouse.move(*spots[0])
        self.page.mouse.down()
        for spot in spots[1:]:
            self.page.mouse.move(*spot)
        if lift:
            self.page.mouse.up()

    def snapshot(self):
        self.page.wait_for_function("() => !editor.busy")
        return bytes.fromhex(self.page.evaluate("editor.snapshot().then(hex)"))

    def decoded(self, snapshot):
        """In RAS order, by way of the scan's own."""
        return decode_snapshot(snapshot, self.image).canonical().array

    def mask(self):
        return self.decoded(self.snapshot())

    def model(self):
        """The 3D view's pixels, once it has caught up."""
        self.page.evaluate("frame()")
        self.page.wait_for_function(
            "() => !document.querySelector('[data-view=models] .editor-note').textContent"
        )
        return self.pixels("models")

    def events(self, name):
        return self.page.evaluate("name => events[name].splice(0)", name)

    @property
    def status(self):
        self.page.wait_for_function("() => !editor.busy")
        return self.page.get_by_role("status").text_content()
