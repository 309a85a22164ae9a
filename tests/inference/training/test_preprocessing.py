import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import resize

from inference import ImagingError, Volume
from inference.networks.preprocessing import Preprocessing, predict_probability, resized
from inference.training.augmentation import NAMES, Augmentation, deformed
from tests.inference.shapes import ball, grid, stored_as

SIDES = st.tuples(*[st.integers(1, 12)] * 3)


@given(SIDES, SIDES)
def test_resampling_equals_scikit_images(before, after):
    voxels = np.random.default_rng(0).random(before, np.float32)
    expected = resize(voxels, after, order=1, mode="edge", anti_aliasing=False)
    np.testing.assert_allclose(resized(torch.from_numpy(voxels), after), expected, atol=1e-5)


@given(
    st.permutations(range(3)),
    st.tuples(*[st.booleans()] * 3),
    st.sampled_from(
        [{}, {"patch": [5, 16, 4]}, {"dimensions": 2}, {"dimensions": 2, "patch": [6, 6]}]
    ),
)
def test_each_voxel_gets_its_own_answer_however_the_scan_is_stored(order, flips, layout):
    values = np.random.default_rng(0).normal(80, 42, (9, 7, 6)).astype(np.float32)
    scan = stored_as(Volume(values, grid()), order, flips)
    steps = {"intensity": "fixed", "mean": 80, "sd": 42, "multiple": 4, **layout}

    def forward(batch):
        assert not any(side % 4 for side in batch.shape[2:])
        return batch

    found = predict_probability(scan, forward, Preprocessing.from_dict(steps), "cpu")
    np.testing.assert_allclose(found.array, 1 / (1 + np.exp((80 - scan.array) / 42)), atol=1e-5)
    np.testing.assert_array_equal(found.affine, scan.affine)


@pytest.mark.parametrize(
    ("steps", "seen"),
    [({"shape": [30, 20, 0]}, (30, 20, 30)), ({"spacing_mm": [2, 3, 1.5]}, (30, 25, 60))],
)
def test_a_ball_comes_back_in_its_place(steps, seen):
    organ = ball((60, 50, 30), grid(origin=(0, 0, 0)), (22, 45, 38), 18)

    def forward(batch):
        assert batch.shape == (1, 1, *seen)
        return torch.cat([0.5 + 0 * batch, batch], dim=1)

    found = predict_probability(organ, forward, Preprocessing.from_dict(steps), "cpu").array > 0.5
    assert (found != organ.array).sum() < 0.04 * organ.array.sum()
    centres = (np.argwhere(mask).mean(0) for mask in (found, organ.array))
    np.testing.assert_allclose(*centres, atol=0.1)


def test_a_network_that_changes_the_size_is_refused():
    scan = Volume(np.ones((8, 8, 8)), grid())
    with pytest.raises(ImagingError, match="same size"):
        predict_probability(scan, lambda batch: batch[..., :4], Preprocessing(), "cpu")


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("name", NAMES)
def test_an_augmentation_changes_the_image_and_keeps_its_label_on_it(name, dimensions):
    label = torch.zeros((1, 20, 20, 20)[: dimensions + 1])
    label[:, 3:11, 5:17] = 1
    label[..., :6] = 0
    image = label + 0.01 * torch.rand(label.shape)
    before = image.clone()
    made, moved = Augmentation(**{name: 1.0}).apply(image, label, np.random.default_rng(0))
    assert torch.equal(image, before)  # it may lie in the cache
    assert made.shape == image.shape
    assert not torch.equal(made, image)
    if name in ("flip", "rotate", "zoom", "elastic"):
        torch.testing.assert_close(made, moved, atol=0.011, rtol=0)
    else:
        assert torch.equal(moved, label)


def test_the_elastic_deformation_equals_monais():
    sample = {"image": torch.rand(1, 44, 20, 12), "label": torch.rand(1, 44, 20, 12)}
    ours, theirs = (Augmentation().transform("elastic", 3, 1).set_random_state(5) for _ in range(2))
    expected = {key: each.as_tensor() for key, each in theirs(sample).items()}
    torch.testing.assert_close(deformed(ours, sample), expected, atol=1e-4, rtol=0)
