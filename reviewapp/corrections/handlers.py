"""The workers' side of corrections: the editor's tools, and storing what was accepted."""

from dataclasses import asdict
from functools import lru_cache, partial

from inference.editing import operations
from inference.editing.sizes import edit_sizes
from inference.editing.snapshots import decode_snapshot
from inference.errors import ImagingError
from inference.formats import read_image, read_mask
from inference.volume import Volume
from reviewapp.cases.handlers import fresh_folder, store_mask_files
from reviewapp.cases.models import Case, Mask
from reviewapp.cases.seals import log_stored
from reviewapp.cases.storage import read_stored
from reviewapp.corrections.models import Correction, ToolRun, WorkingMask
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.jobs.leases import Attempt, LeaseLostError


@lru_cache(maxsize=4)  # stored scans never change, and a few people correct at a time
def _scan(name: str) -> Volume:
    return read_stored(read_image, name)


def warm_up(attempt: Attempt, case_id: int) -> None:
    """Load what the tools need while the reader is still looking at the case."""
    operations.warm_up()
    _scan(Case.objects.get(pk=case_id).image_file)
    with attempt.finishing():
        pass


def run_tool(attempt: Attempt, run_id: int) -> None:
    run = ToolRun.objects.select_related("assignment__case").filter(pk=run_id).first()
    if run is None:
        raise LeaseLostError
    case = run.assignment.case
    try:
        load_image = partial(_scan, case.image_file)
        reply = operations.run(run.name, bytes(run.request), case.display_header, load_image)
    except ImagingError as error:
        raise Refusal(error.cause) from None
    with attempt.finishing():
        ToolRun.objects.filter(pk=run_id).update(reply=reply)


def store_correction(attempt: Attempt, correction_id: int) -> None:
    """A new mask version, whose parent stays as it was."""
    correction = Correction.objects.get(pk=correction_id)
    assignment = correction.assignment
    parent = assignment.slots.get().mask
    before = read_stored(read_mask, parent.voxel_file)
    snapshot = WorkingMask.objects.get(assignment=assignment).snapshot
    after = before if snapshot is None else decode_snapshot(bytes(snapshot), before)
    correction.sizes = asdict(edit_sizes(before, after))
    with fresh_folder("masks") as folder:
        mask = Mask(case=parent.case, kind=Mask.Kind.CORRECTION, arm=parent.arm, parent=parent)
        mask.author, mask.folder = str(assignment.reader), folder
        store_mask_files(mask, after)
        with attempt.finishing():
            mask.save()
            log_stored(parent.case, mask)
            correction.mask = mask
            correction.save(update_fields=["mask", "sizes"])
            jobs.enqueue("measure", case_id=parent.case_id)
