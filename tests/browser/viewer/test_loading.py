import numpy as np
import pytest

from inference.display import scan
from inference.volume import Volume
from tests.browser.viewer.phantom import IMAGE, LEAKY, volume

HELD_SLICES = "[...Array(data.grid.shape[2]).keys()].filter((k) => data.scan.slice(k)).length"


def fetched(server):
    return [path.split("/")[-1] for path in server.requests if path.startswith("/cases/")]


def wait_until(screen, condition):
    screen.page.evaluate(f"""async () => {{
      for (const end = performance.now() + 15000; !({condition}); await frame()) {{
        if (performance.now() > end) throw new Error("Timed out");
      }}
    }}""")


def test_every_value_arrives_exactly(screen, server):
    voxels = np.random.default_rng(0).integers(-32768, 32768, (13, 7, 19), dtype=np.int16)
    screen.show(server.add("noise", Volume(voxels, np.eye(4)), [Volume(voxels > 0, np.eye(4))]))
    everywhere = np.argwhere(np.ones(voxels.shape)).tolist()
    values = screen.run(
        "(all) => all.map((v) => [data.scan.valueAt(v), data.masks[0].at(v)])", everywhere
    )
    assert values == [[value, value > 0] for value in voxels.ravel().tolist()]


def test_a_case_fetched_ahead_takes_one_slab_and_is_not_seen(screen, server, case):
    script = """(source) => {
      window.asked = [];
      const slabUrl = (n) => asked.push(n) && `/cases/phantom/${n}`;
      window.data = load(source, { ahead: true, slice: 35, slabUrl });
    }"""
    screen.run(script, case)
    screen.run("settle()")
    assert sorted(fetched(server)) == ["4", "contours"]
    assert screen.run("events.seen") == []
    screen.run("(c) => viewer.show(data, { slots: c.slots }).then(settle)", case)
    assert screen.run("events.seen") == [35]
    assert screen.run("asked") == [4, 3, 5, 2, 1, 0]


def test_the_first_slice_does_not_wait_for_the_models(screen, server, case, monkeypatch):
    path = "/cases/phantom/contours"
    monkeypatch.setitem(server.pause_at, path, len(server.bodies[path]) - 100)
    screen.run("(c) => show(c)", case)
    assert screen.run("events.seen") == [20]
    assert screen.text("models", "notice") == "Loading…"
    server.resume.set()
    screen.run("settle()")
    assert screen.text("models", "notice") == ""


@pytest.mark.parametrize(("part", "status"), [("2", 0), ("2", 401), ("0", 403), ("contours", 503)])
def test_it_retries_by_itself(screen, server, case, monkeypatch, part, status):
    refusals = [status] * 50
    monkeypatch.setitem(server.refuse, f"/cases/phantom/{part}", refusals)
    screen.run("(c) => void (window.shown = show(c))", case)
    wait_until(screen, "events.trouble.length")
    refusals.clear()
    screen.run("shown.then(settle)")
    assert screen.run("events.trouble") == [status, None]
    assert screen.run(HELD_SLICES) == 41


def test_a_slice_that_never_came_is_not_seen(screen, server, case, monkeypatch):
    monkeypatch.setitem(server.refuse, "/cases/phantom/0", [404])
    screen.run("(c) => show(c)", case)
    wait_until(screen, "events.trouble.length")
    screen.go_to([50, 60, 3])
    screen.page.wait_for_timeout(400)
    assert screen.run("[events.seen, events.trouble]") == [[20], [404]]
    assert screen.text("axial", "notice") == "Loading…"
    assert not screen.pixels("axial").any()
    assert fetched(server).count("0") == 1


def test_no_slice_is_seen_behind_the_models(screen, case):
    screen.show(case, layout="models")
    screen.go_to([50, 60, 22])
    assert screen.run("events.seen") == []
    screen.click("Axial")
    assert screen.run("events.seen") == [22]


def test_a_long_scan_is_held_in_part_and_shown_whole(screen, server, monkeypatch):
    monkeypatch.setattr(scan, "RESIDENT_VOXELS", 24 * 101 * 121)
    monkeypatch.setattr(scan, "OVERVIEW_VOXELS", 100_000)
    screen.show(server.add("long", volume(IMAGE), [volume(LEAKY)]), position=[50, 60, 0])
    assert screen.text("coronal", "notice") == "Coarse away from the axial slice"
    pixels = screen.pixels("coronal")
    assert pixels[len(pixels) // 2, 15, 0] == pytest.approx(128, abs=1)  # far above what is held
    for k in (38, 1):
        screen.run("(k) => settle(viewer.goTo([50, 60, k]))", k)
        assert screen.text("axial", "readout") == "40 HU"
        assert screen.run(HELD_SLICES) <= 24


def test_disposing_stops_the_requests_and_settles_the_promise(screen, server, case, monkeypatch):
    monkeypatch.setitem(server.refuse, "/cases/phantom/2", [503] * 50)
    screen.run("(c) => void (window.shown = show(c))", case)
    wait_until(screen, "events.trouble.length")
    screen.run("viewer.clear(), data.dispose(), shown")
    asked = len(server.requests)
    screen.page.wait_for_timeout(700)
    assert len(server.requests) == asked
    assert screen.run("[events.trouble, viewer.position]") == [[503, None], None]
    screen.press("ArrowUp", "t")


def test_a_case_that_is_put_away_is_freed(shown):
    shown.run("""() => {
      window.voxels = data.scan.slice(20).buffer;
      window.gone = [data, ...document.querySelectorAll("canvas")].map((x) => new WeakRef(x));
      viewer.clear();
      data.dispose();
      window.data = null;
    }""")
    shown.page.request_gc()
    assert shown.run("[voxels.byteLength, gone.filter((x) => x.deref()).length]") == [0, 0]
    assert shown.page.locator(".viewer *").count() == 0
