"""Checking the audit log, the rows that it vouches for, and the stored files."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db.models import Value
from django.utils.module_loading import import_string

from inference.progress import Progress
from reviewapp.allocation.blocks import commitment
from reviewapp.allocation.models import Block
from reviewapp.audit import chain, guards
from reviewapp.audit.models import Entry
from reviewapp.audit.registry import WITNESSES
from reviewapp.cases import seals
from reviewapp.cases.models import Case, Mask, case_code
from reviewapp.cases.storage import folder_checksum
from reviewapp.operations import folders
from reviewapp.operations.consistency import one_moment
from reviewapp.operations.evidence import witnesses

CASE_ERASED, STUDY_DELETED = "case erased", "study deleted"
CUT = "No audit entry has the earlier head's hash: the log was cut short or rewritten."
_BATCH = 500


@dataclass
class Findings:
    head: chain.Head = field(default_factory=chain.Head)
    checked: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def verify(*, earlier_head: str = "", progress: Progress = lambda _: None) -> Findings:
    """It can run beside a site in use. `earlier_head` is a hash that was noted elsewhere."""
    found = Findings()
    chain.link_waiting()
    with one_moment():
        found.head = chain.head()
        found.problems += chain.breaks()
        if earlier_head and not chain.linked().filter(digest=earlier_head).exists():
            found.problems.append(CUT)
        found.problems += [f"The database lacks the trigger {name}." for name in guards.missing()]
        found.problems += [*_unlogged_removals(), *_unlogged_files()]
        for action, path in WITNESSES.items():
            found.problems += _against_log(action, import_string(path), found.checked)
        stored = folders.referred_to()
    with ThreadPoolExecutor(4) as pool, ExitStack() as on_leaving:
        on_leaving.callback(pool.shutdown, cancel_futures=True)  # so that Ctrl-C need not wait
        for done, (folder, fault) in enumerate(zip(stored, pool.map(_fault, stored), strict=True)):
            progress(done / len(stored))
            if fault and folders.in_use(folder.name):  # or else it was erased meanwhile
                found.problems.append(f"{folder} {fault}.")
    found.checked["folder"] = len(stored)
    return found


def _fault(folder: folders.Folder) -> str:
    try:
        if folder_checksum(folder.name) == folder.checksum:
            return ""
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return "does not match its checksum" if folders.listing(folder.name)[1] else "is missing"


def _logged(*actions: str) -> Iterator[tuple[str, dict[str, Any]]]:
    entries = Entry.objects.filter(action__in=actions).order_by("pk")
    return entries.values_list("action", "details").iterator()


def _unlogged_removals() -> Iterator[str]:
    """A case leaves the results by an exclusion or an erasure, and returns only from the first."""
    logged = _logged(CASE_ERASED, "case excluded", "case restored")
    last = {details.get("case"): action for action, details in logged}
    states = {CASE_ERASED: "erased", "case excluded": "excluded"}
    for case in Case.objects.only("study", "number", "erased_at", "excluded_reason").iterator():
        state = "erased" if case.erased_at else "excluded" if case.excluded_reason else "in use"
        if state != states.get(last.get(case.pk, ""), "in use"):
            yield f"Study {case.study_id}, {case}: it is {state}, but the log does not say so."


def _unlogged_files() -> Iterator[str]:
    """Only the first entry counts, since a row's files never change."""
    logged: dict[tuple[int | None, str], str] = {}
    for _, details in _logged(seals.FILES_STORED):
        for name, seal in details.get("seals", {}).items():
            logged.setdefault((details.get("case"), name), seal)
    cases = Case.objects.filter(erased_at=None)
    scans = cases.values_list("pk", "study", "number", Value(seals.SCAN), "folder", "checksum")
    masks = Mask.objects.filter(case__in=cases).values_list(
        "case", "case__study", "case__number", "pk", "folder", "checksum"
    )
    for rows in (scans, masks):
        for case, study, number, name, folder, checksum in rows.iterator():
            if logged.get((case, str(name)), "") != (folder and seals.seal(folder, checksum)):
                what = "its scan" if name == seals.SCAN else f"mask {name}"
                yield f"Study {study}, {case_code(number)}: {what} is not the one in the audit log."


def _against_log(action: str, witness: witnesses.Witness, checked: Counter[str]) -> Iterator[str]:
    """Each entry has its row, unchanged, and each row has its entry."""
    rows = witness.model._default_manager
    unlogged = set(rows.values_list("pk", flat=True))
    erased = set()
    if witness.model is not Block:
        erased = set(rows.exclude(assignment__case__erased_at=None).values_list("pk", flat=True))
    deleted = Entry.objects.filter(action=STUDY_DELETED, study_id__isnull=False).values("study_id")
    entries = Entry.objects.filter(action=action).exclude(study_id__in=deleted)
    listed = entries.order_by("pk").values_list("position", "study_id", "details").iterator()
    while batch := list(islice(listed, _BATCH)):
        stored = _as_stored(witness, [details.get(witness.key) for _, _, details in batch])
        for position, study, logged in batch:
            pk = logged.get(witness.key)
            unlogged.discard(pk)
            checked[witness.key] += 1
            if fault := _difference(logged, stored.get(pk), pk in erased):
                yield f"Study {study}: {witness.key} {pk}, of audit entry {position}, {fault}."
    for pk in sorted(unlogged):
        yield f"{witness.key.capitalize()} {pk} is not in the audit log."


def _as_stored(witness: witnesses.Witness, ids: list[int]) -> witnesses.Digests:
    digests = witness.digests(ids)
    if witness.model is Block:
        for block in Block.objects.filter(pk__in=ids):
            drawn = commitment(block)
            # The report prints the block's own copy, so that must hold too.
            digests[block.pk]["commitment"] = drawn if drawn == block.commitment else ""
    return digests


def _difference(logged: dict[str, Any], stored: dict[str, str] | None, erased: bool) -> str:
    if stored is None:
        return "is missing"
    changed = [
        name
        for name, digest in stored.items()
        if logged.get(name) != digest and not (erased and name in witnesses.ERASABLE)
    ]
    return f"differs in its {' and '.join(changed)}" if changed else ""
