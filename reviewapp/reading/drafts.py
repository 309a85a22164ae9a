"""Keeping a reading's draft as changes arrive, late, twice or from two tabs."""

from typing import Any

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment
from reviewapp.cases.exposures import prolong_sight
from reviewapp.reading.access import watchers
from reviewapp.reading.answers import held_draft, submitted_values
from reviewapp.reading.models import Draft
from reviewapp.reading.questionnaire import (
    Kind,
    Questionnaire,
    is_blank,
    questionnaire_of,
    without_blanks,
)


def merge(kind: str, stored: Any, base: Any, value: Any) -> Any:
    """Apply a tab's edit from `base` to `value`, keeping what another tab stored meanwhile.

    Lists take the edit's additions and removals. Two texts are both kept. Of two choices the
    later one stands. None is a blank.
    """
    if stored == base:
        return value
    if kind in (Kind.SLICES, Kind.PINS):
        stored, base, value = stored or [], base or [], value or []
        kept = [item for item in stored if item in value or item not in base]
        items = kept + [item for item in value if item not in base and item not in kept]
        return sorted(items) if kind == Kind.SLICES else items
    if kind != Kind.TEXT or stored is None or stored in (value or ""):
        return value
    if base and base in stored:  # the other tab wrote round this tab's text
        return stored.replace(base, value or "", 1)
    return f"{stored}\n{value}" if value else stored


@transaction.atomic
def apply_changes(*, assignment: Assignment, user: User, changes: list[dict[str, Any]]) -> Draft:
    """Each tab numbers its changes, so one that is sent again is applied once."""
    draft = held_draft(assignment)
    questionnaire = questionnaire_of(assignment)
    looking = False
    for change in sorted(changes, key=lambda change: change["number"]):
        if change["number"] > draft.writers.get(change["writer"], 0):
            draft.writers[change["writer"]] = change["number"]
            _apply(draft, change, questionnaire)
            looking = True
    draft.unsaved = without_blanks(draft.values) != submitted_values(assignment)
    draft.save()
    if looking and (people := watchers(assignment.round, user)):
        prolong_sight(user_ids=people, occasion=assignment.token)
    return draft


def _apply(draft: Draft, change: dict[str, Any], questionnaire: Questionnaire) -> None:
    for edit in change["edits"]:
        name = edit["field"]
        base, value = (questionnaire.clean(name, edit[side]) for side in ("base", "value"))
        kind = questionnaire.fields()[name][0].kind
        merged = merge(kind, draft.values.pop(name, None), base, value)
        if not is_blank(merged):
            draft.values[name] = merged
    draft.active_ms += change["active_ms"]
    seen = {index for index in change["slices_seen"] if index < questionnaire.grid[2]}
    draft.slices_seen = sorted(seen.union(draft.slices_seen))
    draft.position = change["position"] or draft.position
