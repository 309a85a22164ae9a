"""Taking in a mask that was corrected in another program."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files import File

from inference.editing.snapshots import encode_snapshot
from inference.errors import ImagingError
from inference.files import suffix_among
from inference.formats import SUFFIXES, read_mask
from inference.volume import place_on
from reviewapp.allocation.models import Assignment
from reviewapp.cases.storage import read_stored


def snapshot_of_upload(assignment: Assignment, upload: File[Any]) -> bytes:
    """Its voxels on the scan's grid. The file itself is not kept."""
    original = read_stored(read_mask, assignment.slots.get().mask.voxel_file)
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        path = Path(scratch, "upload" + suffix_among(SUFFIXES, upload.name or ""))
        with path.open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        corrected = place_on(read_mask(path), original)
    # Accepting is final, so what is surely the wrong file is not taken.
    if not corrected.array.any():
        raise ImagingError("the mask is empty")
    if original.array.any() and not (corrected.array & original.array).any():
        raise ImagingError("the mask does not overlap the one that you downloaded")
    return encode_snapshot(corrected)
