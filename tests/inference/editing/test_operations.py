import gzip
import json

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure, morphology

from inference import refine
from inference.display.bundle import section
from inference.display.contour import encode_contour
from inference.display.scan import encode_scan
from inference.editing.names import OPERATIONS
from inference.editing.operations import run, warm_up
from inference.editing.snapshots import decode_snapshot, encode_snapshot
from inference.errors import ImagingError
from inference.volume import Volume

SHAPE = (61, 50, 23)
SPACING = np.array([0.8, 1.1, 2.5])
AFFINE = np.diag([*SPACING, 1])
GRID = Volume(np.zeros(SHAPE, np.int16), AFFINE)
HEADER = encode_scan(GRID, "CT").header
EMPTY = np.zeros(SHAPE, bool)
SEEDS = range(6)


def body_of(masks, values):
    snapshots = [encode_snapshot(Volume(mask, AFFINE)) for mask in masks]
    return b"".join(map(section, [json.dumps(values).encode(), *snapshots]))


def operate(name, *masks, scan=None, **values):
    def load_image():
        assert scan is not None, "this tool needs no scan"
        return Volume(scan[::-1].transpose(1, 2, 0), (AFFINE * [-1, 1, 1, 1])[:, [1, 2, 0, 3]])

    return decode_snapshot(run(name, body_of(masks, values), HEADER, load_image)[4:], GRID).array


def blobs(seed):
    """Islands, holes and specks. Even seeds reach the scan's ends; odd ones lie well inside."""
    rng = np.random.default_rng(seed)
    mask = (ndimage.gaussian_filter(rng.normal(size=SHAPE), 3) > 0) ^ (rng.random(SHAPE) < 0.004)
    return np.pad(mask[11:-9, 8:-7, 4:-3], [(11, 9), (8, 7), (4, 3)]) if seed % 2 else mask


def ball(centre, radius_mm):
    return radius_mm >= np.linalg.norm((np.indices(SHAPE).T - centre) * SPACING, axis=-1).T


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.mark.parametrize("seed", SEEDS)
def test_islands_are_scikit_images(seed):
    mask = blobs(seed)
    labels = measure.label(mask, connectivity=1)
    largest = max(measure.regionprops(labels), key=lambda region: region.area).label
    assert np.array_equal(operate("keep-largest", mask), labels == largest)
    large = morphology.remove_small_objects(mask, max_size=int(30 / SPACING.prod()))
    assert np.array_equal(operate("remove-small", mask, volume=0.03), large)
    i, j, k = np.argwhere(mask)[seed * 97].tolist()
    picked = labels == labels[i, j, k]
    assert np.array_equal(operate("keep-island", mask, i=i, j=j, k=k), picked)
    assert np.array_equal(operate("remove-island", mask, i=i, j=j, k=k), mask & ~picked)


@pytest.mark.parametrize("seed", SEEDS)
def test_filled_holes_are_scipys(seed):
    mask = blobs(seed)
    assert np.array_equal(operate("fill-holes", mask), ndimage.binary_fill_holes(mask))
    for axis in range(3):
        slices = [ndimage.binary_fill_holes(plane) for plane in np.moveaxis(mask, axis, 0)]
        assert np.array_equal(operate("fill-holes", mask, axis=axis), np.stack(slices, axis))


@pytest.mark.parametrize("seed", SEEDS[:2])
@pytest.mark.parametrize(("mm", "kernel"), [(1, 1), (3, (3, 3, 1)), (9, (11, 9, 3))])
def test_the_median_is_scipys(seed, mm, kernel):
    expected = ndimage.median_filter(blobs(seed), kernel, mode="nearest")
    assert np.array_equal(operate("median", blobs(seed), size=mm), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_margins_are_thresholds_of_scipys_distance_map(seed):
    mask = blobs(seed)
    outside, inside = (ndimage.distance_transform_edt(m, SPACING) for m in (~mask, mask))
    for mm in (0.5, 2.4, 2.5, 5, np.random.default_rng(seed).uniform(1, 20)):
        assert np.array_equal(operate("margin", mask, margin=mm), outside <= mm + 1e-6)
        assert np.array_equal(operate("margin", mask, margin=-mm), inside > mm + 1e-6)


@pytest.mark.parametrize("axis", range(3))
def test_filling_between_blends_scipys_signed_distances(axis):
    mask, pixel_mm = blobs(2), np.delete(SPACING, axis)
    slices = np.moveaxis(mask, axis, 0)
    slices[:2] = slices[3:7] = slices[-1] = False
    padded = np.pad(slices[[2, 7]], [(0, 0), (1, 1), (1, 1)])
    edt = ndimage.distance_transform_edt
    low, high = ((edt(s, pixel_mm) - edt(~s, pixel_mm))[1:-1, 1:-1] for s in padded)
    filled = np.moveaxis(operate("fill-between", mask, axis=axis), axis, 0)
    for index in range(3, 7):
        blend = (7 - index) * low + (index - 2) * high
        clear = np.abs(blend) > 1e-6
        assert np.array_equal(filled[index][clear], blend[clear] > 0)
    filled[3:7] = False
    assert np.array_equal(filled, slices)


def test_shapes_that_do_not_meet_slide_between_their_slices():
    slanted = EMPTY.copy()
    for k in range(2, 9):
        slanted[3 * k : 3 * k + 6, 40 - 2 * k : 45 - 2 * k, k] = True
    ends = slanted.copy()
    ends[..., 3:8] = False
    assert np.array_equal(operate("fill-between", ends, axis=2), slanted)


def test_edits_are_carried_across_the_slices_between_them_and_nowhere_else():
    before = EMPTY.copy()
    before[10:50, 10:30, 1:22] = True
    before[44:48, 30:34, 4] = True  # a detail that only a slice between has
    wanted = before.copy()
    wanted[12:20, 30:38, 2:7] = True
    wanted[25:31, 10:16, 2:7] = False
    wanted[12:20, 30:38, 20] = True  # too far from the last edit to be joined to it
    drawn = wanted.copy()
    drawn[..., 3:6] = before[..., 3:6]
    assert np.array_equal(operate("fill-edits", drawn, before, axis=2), wanted)


ORGAN = ball([24, 24, 11], 13)
SCAN = (100 * ORGAN + np.random.default_rng(0).normal(0, 8, SHAPE)).astype(np.int16)


@pytest.mark.parametrize(("contested", "least_dice"), [(10**6, 0.95), (12_000, 0.9)])
def test_seeds_grow_to_the_edges_within_their_reach(monkeypatch, contested, least_dice):
    monkeypatch.setattr("inference.editing.edges._MOST_CONTESTED_VOXELS", contested)
    leak, far = ball([46, 24, 11], 5), ball([60, 49, 22], 3)
    inside, outside = ball([24, 24, 11], 2), ball([46, 24, 11], 2)
    grown = operate("grow-seeds", leak | far, inside, outside, scan=SCAN, reach=20)
    assert grown[far].all()
    assert not (grown & leak & ~ndimage.binary_dilation(ORGAN)).any()
    assert dice(grown & ~far, ORGAN) > least_dice


def test_seeds_of_one_kind_only_add_or_only_remove():
    mask, seed = ball([30, 24, 11], 11), ball([41, 24, 11], 2) | ball([16, 24, 11], 2)
    added = operate("grow-seeds", mask, seed, EMPTY, scan=SCAN, reach=12)
    removed = operate("grow-seeds", mask, EMPTY, seed, scan=SCAN, reach=12)
    assert added[mask | seed].all()
    assert not removed[~mask | seed].any()


def test_snapping_is_the_level_set_within_the_region_alone():
    scan, short = (100 * ORGAN).astype(np.int16), ball([24, 24, 11], 10)
    region = ball([38, 24, 11], 6)
    snapped = operate("snap", short, region, scan=scan)
    whole = refine(Volume(scan, AFFINE), Volume(short, AFFINE), modality="CT").array
    assert np.array_equal(snapped[~region], short[~region])
    assert dice(snapped[region], whole[region]) > 0.97
    assert dice(snapped[region], ORGAN[region]) > dice(short[region], ORGAN[region])


@pytest.mark.parametrize("mask", [ORGAN, EMPTY])
def test_the_mesh_is_the_reading_rooms(mask):
    warm_up()
    mesh = run("mesh", body_of([mask], {}), HEADER, None)
    assert encode_contour(Volume(mask, AFFINE)).data.endswith(mesh)
    assert any(gzip.decompress(mesh[4:])) == mask.any()


def test_speckle_gets_no_mesh():
    grid = Volume(np.random.default_rng(0).random((128, 128, 100)) < 0.5, AFFINE)
    header = HEADER | {"levels": [{"shape": grid.array.shape}]}
    with pytest.raises(ImagingError, match="too ragged"):
        run("mesh", body_of([grid.array], {}), header, None)


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("mask", [EMPTY, ~EMPTY], ids=["empty", "full"])
def test_every_named_operation_copes_with_an_empty_or_full_mask(name, mask):
    values = {"volume": 1, "size": 3, "margin": -2, "reach": 5, "axis": 0, "i": 0, "j": 0, "k": 0}
    refusals = ("no empty slice", "edit two slices", "not inside", "seeds first", "pick a region")
    try:
        answer = run(name, body_of([mask] * 3, values), HEADER, lambda: Volume(SCAN, AFFINE))
    except ImagingError as error:
        answer = error.cause
    assert isinstance(answer, bytes) or any(words in answer for words in refusals)


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("sharpen", body_of([ORGAN], {}), "no such operation"),
        ("mesh", b"", "damaged"),
        ("mesh", body_of([], {}), "damaged"),
        ("mesh", body_of([ORGAN], []), "damaged"),
        ("mesh", body_of([ORGAN], {})[:-1], "damaged"),
        ("mesh", body_of([EMPTY] * 4, {}), "damaged"),
        ("mesh", section(b"\xff{") + section(b""), "damaged"),
        ("snap", body_of([ORGAN], {}), "damaged"),
        ("margin", body_of([ORGAN], {}), "from -20 to 20"),
        *[
            ("margin", body_of([ORGAN], {"margin": value}), "from -20 to 20")
            for value in (21, float("nan"), "2", True, 10**400)
        ],
        ("fill-holes", body_of([ORGAN], {"axis": 1.5}), "whole number"),
        ("keep-island", body_of([ORGAN], {"i": -1, "j": 0, "k": 0}), "whole number"),
        ("keep-island", body_of([ORGAN], {"i": 0, "j": 0, "k": 0}), "not inside"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_in_one_line(name, body, words):
    with pytest.raises(ImagingError, match=words):
        run(name, body, HEADER, lambda: GRID)
