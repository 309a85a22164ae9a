"""The workers' side of a case: reading uploads, the network and the level set."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from inference.display.bundle import union_box
from inference.display.contour import encode_contour
from inference.display.scan import encode_scan
from inference.errors import ImagingError
from inference.formats import load_image, load_mask, read_image, read_mask, write_volume
from inference.formats.records import RESAMPLED, Loaded
from inference.networks.cards import Card
from inference.networks.folders import installed_card, installed_models, models_folder
from inference.phantom import make_phantom
from inference.volume import Volume, fingerprint, resolve_modality
from reviewapp.cases import pipeline
from reviewapp.cases.models import Case, Mask, Step
from reviewapp.cases.preview import INDEX_FILE
from reviewapp.cases.seals import log_stored
from reviewapp.cases.storage import (
    delete_folder,
    folder_checksum,
    local_copy,
    new_folder,
    read_stored,
    staging,
)
from reviewapp.errors import Refusal
from reviewapp.jobs.leases import Attempt, LeaseLostError
from reviewapp.studies.access import lock
from reviewapp.studies.models import Arm


def run_step(attempt: Attempt, step_id: int) -> None:
    step = Step.objects.select_related("case__study", "arm").filter(pk=step_id).first()
    if step is None:
        raise LeaseLostError
    try:
        with fresh_folder("scans" if step.kind == Step.SCAN else "masks") as folder:
            (_make_scan if step.kind == Step.SCAN else _make_mask)(attempt, step, folder)
    except ImagingError as error:
        with _finishing(attempt, step, error=error.cause):
            pass


@contextmanager
def fresh_folder(kind: str) -> Iterator[str]:
    folder = new_folder(kind)
    try:
        yield folder
    except (ImagingError, LeaseLostError, Refusal, OSError, MemoryError):
        # Not after a database error: the commit may have gone through.
        delete_folder(folder)
        raise


@contextmanager
def _finishing(attempt: Attempt, step: Step, error: str = "") -> Iterator[None]:
    with transaction.atomic():
        lock(step.case.study)  # before the job's row, in the order that the services take them
        with attempt.finishing(error):
            yield
            step.done = not error
            step.save(update_fields=["done", "mask"])
            pipeline.unstage(step)
            pipeline.advance(Case.objects.get(pk=step.case_id))


def _store(volume: Volume, name: str) -> None:
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        path = Path(scratch, Path(name).name)
        write_volume(volume, path)
        with path.open("rb") as file:
            default_storage.save(name, File(file))


def _store_display(image: Volume, case: Case) -> None:
    scan = encode_scan(image, case.modality)
    case.display_header, case.slab_count = scan.header, 0
    for slab in scan.slabs:
        default_storage.save(case.slab_file(case.slab_count), ContentFile(slab))
        case.slab_count += 1


def store_scan_files(case: Case, scan: Loaded) -> None:
    """Write the voxels and what the viewer draws into the case's folder."""
    case.modality = resolve_modality(scan.volume, case.modality or None)
    case.fingerprint = case.fingerprint or fingerprint(scan.volume)
    case.notes = list(scan.notes)
    _store(scan.volume, case.image_file)
    _store_display(scan.volume, case)
    case.checksum = folder_checksum(case.folder)


def _make_scan(attempt: Attempt, step: Step, folder: str) -> None:
    case = step.case
    with local_copy(step.staged, staging()) as path:
        scan = load_image(path)
    attempt.report(0.4)
    case.folder = folder
    store_scan_files(case, scan)
    stored = "folder checksum modality fingerprint notes display_header slab_count"
    with _finishing(attempt, step):
        case.save(update_fields=stored.split())
        log_stored(case, case)


def _make_mask(attempt: Attempt, step: Step, folder: str) -> None:
    image = read_stored(read_image, step.case.image_file)
    mask = Mask(case=step.case, kind=step.kind, arm=step.arm, author=step.author, folder=folder)
    make = {Arm.Source.NETWORK.value: _by_network, Arm.Source.LEVEL_SET.value: _by_level_set}.get(
        step.arm.source if step.arm else "", _from_upload
    )
    voxels, mask.provenance = make(attempt, step, image, mask)
    store_mask_files(mask, voxels)
    with _finishing(attempt, step):
        mask.save()
        log_stored(step.case, mask)
        step.mask = mask


def store_mask_files(mask: Mask, voxels: Volume) -> None:
    """Write the voxels and what the viewer draws, by the one recipe for every source."""
    mask.provenance = {**mask.provenance, "software": _software()}
    _store(voxels, mask.voxel_file)
    contour = encode_contour(voxels)
    default_storage.save(mask.contour_file, ContentFile(contour.data))
    mask.box, mask.checksum = contour.box, folder_checksum(mask.folder)


Made = tuple[Volume, dict[str, Any]]


def _from_upload(attempt: Attempt, step: Step, image: Volume, mask: Mask) -> Made:
    with local_copy(step.staged, staging()) as path:
        return as_uploaded(mask, load_mask(path, image))


def as_uploaded(mask: Mask, given: Loaded) -> Made:
    mask.notes = list(given.notes)
    return given.volume, {"resampled": RESAMPLED in given.notes}


def _by_network(attempt: Attempt, step: Step, image: Volume, mask: Mask) -> Made:
    from inference.networks.prediction import segment_and_record

    assert step.arm
    card = _card_of(step.arm)
    _require_version(step.arm, card.version)
    scratch = settings.FILE_UPLOAD_TEMP_DIR
    voxels, record = _made_before(step.case, card) or segment_and_record(
        image, models_folder() / card.name, step.case.modality, attempt.report, scratch
    )
    _require_version(step.arm, record["version"])  # it may have been replaced meanwhile
    if step.case.fingerprint in card.training_scans:
        record["trained_on_scan"] = True
    if "warning" in record:  # without its volume, which nobody may see before unblinding
        mask.notes = ["the network may have found no whole liver: check that the scan shows one"]
    return voxels, record


def _made_before(case: Case, card: Card) -> Made | None:
    """What this model made of this very scan for another case. The new mask gets its own files.

    The checksum covers the scan's geometry, which its fingerprint does not.
    """
    if card.kind == "command":  # its version covers the card, and the program may have changed
        return None
    earlier = Mask.objects.filter(
        case__fingerprint=case.fingerprint,
        case__checksum=case.checksum,
        case__modality=case.modality,
        kind=Mask.Kind.ARM,
        arm__source=Arm.Source.NETWORK,
        provenance__model=card.name,
        provenance__version=card.version,
        provenance__software=_software(),
    ).first()
    with suppress(FileNotFoundError, ImagingError):  # it may be erased at any moment
        if earlier and folder_checksum(earlier.folder) == earlier.checksum:
            earlier.provenance.pop("trained_on_scan", None)  # today's card decides that
            return read_stored(read_mask, earlier.voxel_file), earlier.provenance
    return None


def _software() -> str:
    return f"segjury {settings.VERSION}"


def _card_of(arm: Arm) -> Card:
    from inference.networks.default_model import install_default

    if not arm.model:
        return installed_card(install_default().name)
    if arm.model not in [folder.name for folder in installed_models()]:
        raise ImagingError(
            f"the model {arm.model} is not registered on the worker's machine: "
            "ask the operator to add it, then try again"
        )
    return installed_card(arm.model)


def _require_version(arm: Arm, version: str) -> None:
    """An arm has none if the web server lacked the default model: the first worker's then holds."""
    row = Arm.objects.filter(pk=arm.pk)
    if not arm.model_version:
        row.filter(model_version="").update(model_version=version)
    if pinned := row.exclude(model_version=version).values_list("model_version", flat=True).first():
        raise ImagingError(
            f"this arm uses version {pinned[:12]} of its model, and the worker has {version[:12]}: "
            "ask the operator to register the first again"
        )


def _by_level_set(attempt: Attempt, step: Step, image: Volume, mask: Mask) -> Made:
    from inference.levelset.refinement import refine_and_record

    base = step.arm and step.case.steps.filter(arm=step.arm.base_id, done=True).first()
    if not (step.arm and base and base.mask):  # its base was replaced since the job was claimed
        raise LeaseLostError
    mask.parent, preset = base.mask, step.arm.preset
    start = read_stored(read_mask, base.mask.voxel_file)
    voxels, record = refine_and_record(image, start, preset, step.case.modality, attempt.report)
    return voxels, {"preset": preset, **record}


def make_preview(attempt: Attempt) -> None:
    phantom = make_phantom(0)
    with fresh_folder("preview") as folder:
        case = Case(folder=folder, modality=Case.Modality.CT)
        _store_display(phantom.image, case)
        boxes = []
        for index, shift in enumerate([(0, 0, 0), (2, 1, 0), (-2, 0, 1), (0, -2, -1)]):
            moved = np.roll(phantom.liver.array, shift, axis=(0, 1, 2))
            contour = encode_contour(Volume(moved, phantom.liver.affine))
            default_storage.save(f"{folder}/contour-{index}", ContentFile(contour.data))
            boxes.append(contour.box)
        index_entry = {
            "folder": folder,
            "header": case.display_header,
            "slabs": case.slab_count,
            "box": union_box(boxes),
        }
        with attempt.finishing():
            default_storage.delete(INDEX_FILE)
            default_storage.save(INDEX_FILE, ContentFile(json.dumps(index_entry).encode()))
