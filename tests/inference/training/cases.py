"""Small labelled cases, and a recipe that learns them in a second."""

import json

import numpy as np

from inference import Volume, write_volume
from tests.inference.shapes import ball, grid

RECIPE = """
[network]
architecture = "unet"
first_channels = 4
levels = 2

[preprocessing]
shape = [16, 16, 16]

[augmentation]
scale = 0.5
flip = 0.5
rotate = 0.3

[training]
learning_rate = 0.03
epochs = 4
samples_per_case = 2
"""


def small_case(seed):
    """A bright ball in fat, with noise."""
    rng, affine = np.random.default_rng(seed), grid((4, 4, 5), (0, 0, 0))
    liver = ball((24, 24, 20), affine, rng.uniform(40, 52, 3), rng.uniform(24, 32))
    scan = 180 * liver.array - 100 + rng.normal(0, 10, liver.array.shape)
    return Volume(scan.astype(np.int16), affine), liver


def write_case(folder, seed, masks=("manual",), **details):
    folder.mkdir(parents=True)
    image, liver = small_case(seed)
    write_volume(image, folder / "image.nii.gz")
    for name in masks:
        write_volume(liver, folder / f"{name}.nii.gz")
    if details:
        (folder / "case.json").write_text(json.dumps(details))
    return image, liver
