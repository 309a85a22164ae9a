"""An import's course: upload, review, confirmation, and the end of what it staged."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import Http404

from inference.cases.layout import plain
from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal
from reviewapp.imports import sheets
from reviewapp.imports.buckets import shared_workspaces
from reviewapp.imports.models import Import
from reviewapp.imports.naming import UNUSED, Targets
from reviewapp.imports.outcomes import linking_list, outcomes_in
from reviewapp.imports.plans import Choices
from reviewapp.imports.records import found_in
from reviewapp.imports.table import COMPLETES, KNOWN, NEW, UNCHECKED, Table
from reviewapp.imports.unpacking import MANIFEST, require_room
from reviewapp.jobs import services as jobs
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Study

Stage = Import.Stage
_NOT_NOW: dict[str, str] = {
    Stage.UPLOADING: "The upload is not finished.",
    Stage.SORTING: "The files are still being sorted.",
    Stage.REVIEW: "The import has not been confirmed.",
    Stage.ADDING: "The cases are being added.",
    Stage.DONE: "The import has ended.",
}


def require_stage(batch: Import, *stages: str) -> None:
    if batch.stage not in stages:
        raise Refusal(_NOT_NOW[batch.stage])


def _hold(batch: Import, *stages: str, blinded: bool = True) -> None:
    lock(batch.study, *(BLINDED if blinded else ()))
    try:
        batch.refresh_from_db()
    except Import.DoesNotExist:
        raise Http404 from None
    require_stage(batch, *(stages or Stage.values))


def queue_work(batch: Import) -> None:
    """Start the stage's job afresh. What an earlier one finished is not done again."""
    if batch.job:
        jobs.cancel(job=batch.job)
    batch.job = jobs.enqueue("import", import_id=batch.pk)
    batch.save()


@transaction.atomic
def start(*, study: Study, by: User, files: list[dict[str, Any]]) -> Import:
    """A new import, or the unfinished upload of these very files."""
    lock(study, *BLINDED)
    if batch := Import.objects.filter(study=study).first():
        if batch.stage == Stage.DONE or list(batch.workspace.read_lines(MANIFEST)) != files:
            raise Refusal("These are not the files of the import under way. Finish or discard it.")
        return batch
    size = sum(file["size"] for file in files)
    if not size:
        raise Refusal("These files are empty.")
    require_room(len(files), size, 0 if settings.STAGING_IN_S3 else size)
    space = shared_workspaces().create()
    space.write_lines(MANIFEST, files)
    batch = Import.objects.create(study=study, by=by, folder=space.name, size=size)
    audit.record(by, "import started", study.pk, files=len(files))
    return batch


def receive(*, batch: Import, offset: int, content: bytes) -> None:
    """A piece that was sent twice does no harm, and one that would leave a gap is ignored."""
    if batch.stage != Stage.UPLOADING or offset > batch.received:
        return
    if offset + len(content) > batch.size:
        raise Refusal("That is more than the files hold.")
    batch.workspace.receive(offset, content)  # outside the lock: others need not wait
    with transaction.atomic():
        _hold(batch)
        batch.received = max(batch.received, offset + len(content))
        if batch.stage == Stage.UPLOADING and batch.received == batch.size:
            batch.stage = Stage.SORTING
            queue_work(batch)
        batch.save()


def ruled(rule: dict[str, str], changes: list[dict[str, Any]], targets: Targets) -> dict[str, str]:
    """The rule with these changes. A target of None takes a name out of it."""
    merged: dict[str, str | None] = dict(rule)
    for change in changes:
        given = change["target"]
        target = given if given in (None, UNUSED) else targets.chosen(given)
        if given and not target:
            raise Refusal(f"“{given}” is none of {', '.join(targets.roles)}.")
        merged[plain(change["name"])] = target
    return {name: target for name, target in merged.items() if target is not None}


@transaction.atomic
def choose(*, batch: Import, rule: list[dict[str, Any]] | None = None, **for_all: Any) -> None:
    _hold(batch, Stage.REVIEW)
    choices = Choices.read(batch.workspace)
    choices.rule = ruled(choices.rule, rule or [], Targets.of(batch.study))
    vars(choices).update(for_all)
    _save_choices(batch, choices)


@transaction.atomic
def choose_for_case(
    *, batch: Import, number: int, rule: list[dict[str, Any]] | None = None, **given: Any
) -> None:
    _hold(batch, Stage.REVIEW)
    found = next(found_in(batch.workspace, number), None)
    if found is None:
        raise Http404
    if (given.get("acquisition") or 0) > len(found.sources):
        raise Refusal(f"The acquisitions are numbered from 1 to {len(found.sources)}.")
    choices = Choices.read(batch.workspace)
    own = choices.of(found) | given
    own["rule"] = ruled(own.get("rule", {}), rule or [], Targets.of(batch.study))
    choices.cases[str(number)] = {key: value for key, value in own.items() if value is not None}
    _save_choices(batch, choices)


def _save_choices(batch: Import, choices: Choices) -> None:
    choices.write(batch.workspace)
    if UNCHECKED in _verdicts(batch):
        queue_work(batch)
    batch.save()


def _verdicts(batch: Import) -> set[str]:
    return {row.verdict for row in Table(batch.study, batch.workspace).rows()}


@transaction.atomic
def retry(*, batch: Import) -> None:
    _hold(batch, Stage.SORTING, Stage.REVIEW, Stage.ADDING)
    if batch.working:
        raise Refusal("The import is still running.")
    queue_work(batch)


@transaction.atomic
def confirm(*, batch: Import, by: User) -> None:
    _hold(batch, Stage.REVIEW)
    verdicts = _verdicts(batch)
    if UNCHECKED in verdicts:
        raise Refusal("Some cases are still being checked. Look at them, then confirm.")
    if not verdicts & {NEW, COMPLETES, KNOWN}:
        raise Refusal("There is no case to import.")
    sheets.apply_sheet(study=batch.study, by=by, lines=Table(batch.study, batch.workspace).sheet)
    batch.stage, batch.by = Stage.ADDING, by
    queue_work(batch)
    audit.record(by, "import confirmed", batch.study_id)


def hand_over_list(*, batch: Import, by: User) -> bytes:
    require_stage(batch, Stage.DONE)
    audit.record(by, "linking list downloaded", batch.study_id)
    return linking_list(outcomes_in(batch.workspace))


@transaction.atomic
def end(*, batch: Import, by: User | None, list_saved: bool = False) -> None:
    """Delete what was staged. Once cases were added, their list stays until it has been saved."""
    _hold(batch, blinded=False)
    space = batch.workspace
    if batch.job:
        jobs.cancel(job=batch.job)
    if batch.stage == Stage.ADDING:
        batch.stage, batch.job = Stage.DONE, None
        batch.save()
        transaction.on_commit(space.keep_only_outcomes)
        audit.record(by, "import stopped", batch.study_id)
        return
    has_list = any(outcome.code for outcome in outcomes_in(space))
    if has_list and by and not list_saved:
        raise Refusal(
            "Save the list that links the codes to the patients, and confirm that you have."
        )
    audit.record(by, "linking list deleted" if has_list else "import discarded", batch.study_id)
    batch.delete()
    transaction.on_commit(space.delete)
