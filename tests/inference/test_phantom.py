import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from inference.phantom import make_phantom
from tests.inference.references import dice


def centre(mask, affine):
    return apply_affine(affine, np.argwhere(mask).mean(axis=0))


def test_the_organs_are_where_a_patients_are(phantom):
    hu, affine, liver = phantom.image.array, phantom.image.affine, phantom.liver.array
    assert centre(liver, affine)[0] > 40  # right
    assert centre(hu > 400, affine)[1] < -15  # the spine is behind
    assert centre((hu > -900) & (hu < -750), affine)[2] > 40  # the lungs are above
    assert 1200 < liver.sum() * np.prod(phantom.liver.spacing_mm) / 1000 < 2400
    assert 90 < np.median(hu[liver]) < 125
    assert ndimage.label(liver)[1] == 1


def test_the_seed_decides_the_patient(phantom):
    assert np.array_equal(make_phantom(0).image.array, phantom.image.array)
    assert dice(make_phantom(1).liver.array, phantom.liver.array) < 0.97
