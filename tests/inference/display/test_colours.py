from itertools import combinations

import numpy as np
import pytest
from skimage.color import rgb2lab

from inference.display.colours import COLOUR_SETS

SETS = [colours for sets in COLOUR_SETS.values() for colours in sets]
# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deutan": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}


def linear(colour):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def lab(colour, vision="normal"):
    seen = np.clip(np.array(VISIONS[vision]) @ linear(colour), 0, 1)
    return rgb2lab(np.where(seen < 0.0031308, seen * 12.92, 1.055 * seen ** (1 / 2.4) - 0.055))


def test_there_is_a_choice_of_sets_for_one_to_four_contours():
    for count in (1, 2, 3, 4):
        assert len(COLOUR_SETS[count]) > 1
        assert {len(colours) for colours in COLOUR_SETS[count]} == {count}


@pytest.mark.parametrize("colours", SETS)
def test_colours_are_equally_bright_far_from_grey_and_readable_as_text(colours):
    for colour in colours:
        lightness, *hue = lab(colour)
        assert lightness == pytest.approx(72, abs=0.5)
        assert np.hypot(*hue) > 30
        text, button = (linear(c) @ [0.2126, 0.7152, 0.0722] + 0.05 for c in (colour, "#242d34"))
        assert text / button > 4.5


@pytest.mark.parametrize("vision", VISIONS)
def test_colours_stay_apart_for_colour_blind_readers(vision):
    least = {2: 75, 3: 40, 4: 30}
    for colours in SETS:
        for first, second in combinations(colours, 2):
            assert np.linalg.norm(lab(first, vision) - lab(second, vision)) > least[len(colours)]
