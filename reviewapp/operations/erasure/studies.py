"""Archiving a finished study, and deleting one."""

from django.db import transaction
from django.db.models import Model, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment, Block, Slot
from reviewapp.audit import services as audit
from reviewapp.cases.models import Exposure, Mask
from reviewapp.cases.status import WORKING, case_statuses
from reviewapp.coordination.models import Demo, Reminder
from reviewapp.corrections.models import Correction, Event, Sitting, WorkingMask
from reviewapp.errors import Refusal
from reviewapp.imports import services as imports
from reviewapp.imports.models import Import
from reviewapp.operations.erasure import scrubbing
from reviewapp.operations.erasure.cases import cancel_work, remember_coordinators
from reviewapp.operations.evidence.verification import STUDY_DELETED
from reviewapp.reading.models import Answer, Attendee, Draft, Meeting, Submission
from reviewapp.reports import figures
from reviewapp.reports.measuring import measuring
from reviewapp.studies.access import hold, lock
from reviewapp.studies.models import Study

UNFINISHED = "The study is not finished. Unblind it first."


@transaction.atomic
def archive_study(*, study: Study, by: User) -> None:
    """Make it read-only, and take it off the start page's list."""
    lock(study)
    if study.stage != Study.Stage.UNBLINDED:
        raise Refusal(UNFINISHED)
    if Import.objects.filter(study=study).exists():
        raise Refusal("The last import's files or list are still on the server. End it first.")
    if measuring(study).under_way or any(each.state == WORKING for each in case_statuses(study)):
        raise Refusal("Some cases are still being prepared or measured. Wait until they are done.")
    study.archived_at = timezone.now()
    study.save(update_fields=["archived_at"])
    audit.record(by, "study archived", study.pk)


@transaction.atomic
def bring_back_study(*, study: Study, by: User) -> None:
    hold(study)
    if not study.archived_at:
        raise Refusal("The study is not archived.")
    study.archived_at = None
    study.save(update_fields=["archived_at"])
    audit.record(by, "study brought back", study.pk)


def delete_study(*, study: Study, by: User) -> bool:
    """A draft, or a finished study. Returns whether the disk has been cleared of it yet."""
    with transaction.atomic():
        hold(study)
        if study.stage not in (Study.Stage.DRAFT, Study.Stage.UNBLINDED):
            raise Refusal(UNFINISHED)
        held_patients = study.cases.exists() or Import.objects.filter(study=study).exists()
        while batch := Import.objects.filter(study=study).first():  # one that is adding stops first
            imports.end(batch=batch, by=by, list_saved=True)
        cancel_work(study.cases.all())
        masks = Mask.objects.filter(case__study=study)
        if held_patients:  # or else it is not worth the site's snapshots
            folders = [rows.values_list("folder", flat=True) for rows in (study.cases, masks)]
            scrubbing.note_leftovers([*folders[0], *folders[1]])
        _keep_panel_sights(study)
        remember_coordinators(study, set(study.cases.values_list("fingerprint", flat=True)) - {""})
        Study.objects.filter(follows=study).update(follows=None)
        masks.update(parent=None)
        study.arms.update(base=None)
        audit.record(by, STUDY_DELETED, study.pk)
        for rows in _rows_of(study):
            rows.delete()
    figures.forget()
    return scrubbing.scrub()


def _keep_panel_sights(study: Study) -> None:
    """They are known as a panel's by its assignments, which are about to go."""
    tokens = Assignment.objects.filter(round__study=study, reader=None).values("token")
    marked = Concat(Value(Exposure.FORMER_PANEL), "occasion")
    Exposure.objects.filter(occasion__in=tokens).update(occasion=marked)


def _rows_of(study: Study) -> list[QuerySet[Model]]:
    """Each comes before what it refers to, since the foreign keys protect it."""
    assignments = Assignment.objects.filter(round__study=study)
    of_assignments = (Submission, Draft, Sitting, Correction, WorkingMask, Slot)
    return [
        Answer.objects.filter(submission__assignment__in=assignments),
        Event.objects.filter(sitting__assignment__in=assignments),
        *(model.objects.filter(assignment__in=assignments) for model in of_assignments),
        assignments,
        Attendee.objects.filter(meeting__round__study=study),
        Meeting.objects.filter(round__study=study),
        Block.objects.filter(round__study=study),
        Mask.objects.filter(case__study=study),
        Reminder.objects.filter(reader__study=study),
        Demo.objects.filter(study=study),
        study.cases.all(),
        study.rounds.all(),
        study.invitations.all(),
        study.deviations.all(),
        study.questions.all(),
        study.arms.all(),
        study.members.all(),
        Study.objects.filter(pk=study.pk),
    ]
