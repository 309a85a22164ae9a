"""One axial slice with its contours. Every arm has the same colour, so the picture names none."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageFilter

from inference.volume import Array, Volume
from reviewapp.imports.naming import LESION, REFERENCE

SIDE = 288
CT_WINDOW_HU = (-160, 240)
ARM_COLOUR = "#ffd23f"
COLOURS = {REFERENCE: "#4cc9f0", LESION: "#ff6ec7"}


def draw(image: Volume, modality: str, masks: Mapping[str, Volume]) -> bytes:
    """The slice with the most contour on it, as a PNG, seen from the feet."""
    image = image.canonical()
    arrays = {target: mask.canonical().array for target, mask in masks.items()}
    areas = np.sum([array.sum(axis=(0, 1)) for array in arrays.values()], axis=0)
    index = int(areas.argmax()) if areas.any() else image.array.shape[2] // 2
    plane = image.array[:, :, index]
    extent_mm = np.multiply(plane.shape, image.spacing_mm[:2])
    width, height = (max(1, round(SIDE * side / extent_mm.max())) for side in extent_mm)

    def picture(values: Array) -> Image.Image:
        grey = Image.fromarray(values[::-1, ::-1].T.astype(np.uint8))
        return grey.resize((width, height), Image.Resampling.BILINEAR)

    low, high = CT_WINDOW_HU if modality == "CT" else np.percentile(plane, [1, 99.5])
    result = picture(np.interp(plane, (low, high), (0, 255))).convert("RGB")
    for target, array in arrays.items():
        filled = picture(array[:, :, index] * 255)
        inner = filled.filter(ImageFilter.MinFilter(5))
        outline = (np.asarray(filled) > 127) & (np.asarray(inner) <= 127)
        result.paste(COLOURS.get(target, ARM_COLOUR), mask=Image.fromarray(outline))
    png = io.BytesIO()
    result.save(png, "PNG")
    return png.getvalue()
