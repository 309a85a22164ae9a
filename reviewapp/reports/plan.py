"""A study's protocol, in the terms of the statistics."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from reviewapp.stats import protocol as stats
from reviewapp.stats.planning import cases_needed
from reviewapp.studies.models import Arm, Round, Study, Task


def compared_arms(study: Study, arms: Sequence[Arm]) -> tuple[Arm | None, Arm | None]:
    """The test and the reference: as chosen, else a machine's against a person's, else a later
    arm against an earlier one.
    """
    by_key: dict[int | None, Arm] = {arm.pk: arm for arm in arms}
    test, reference = by_key.get(study.test_arm_id), by_key.get(study.reference_arm_id)
    free = [arm for arm in arms if arm not in (test, reference)]
    reference = reference or min(free, key=lambda arm: arm.by_machine, default=None)
    free = [arm for arm in free if arm != reference]
    return test or max(free, key=lambda arm: arm.by_machine, default=None), reference


def person_drawn(study: Study) -> Arm | None:
    """The arm that stands in for a reference mask, where a case has none."""
    arms = list(study.arms.filter(compared=True))
    _, reference = compared_arms(study, arms)
    return next((arm for arm in (reference, *arms) if arm and not arm.by_machine), None)


def protocol_of(study: Study) -> stats.Protocol:
    arms = list(study.arms.filter(compared=True).select_related("base"))
    rounds = list(study.rounds.all())
    test, reference = (arm.name if arm else "" for arm in compared_arms(study, arms))
    correcting = [round.washout_days for round in rounds if round.task == Task.CORRECT]
    panel = any(round.kind == Round.Kind.PANEL for round in rounds)
    protocol = stats.Protocol(
        name=study.name,
        design=cast(Any, study.design),
        arms=tuple(stats.Arm(arm.name, _origin(arm)) for arm in arms),
        structure=study.structure,
        standard=study.standard,
        rounds=tuple(map(_round, rounds)),
        primary_round=next(round.number for round in rounds if round.primary),
        pilot=study.pilot,
        comparison=stats.Comparison(test, reference, study.margin),
        primary_time=cast(stats.Clock, study.primary_time),
        correction_order="fixed" if study.fixed_order else "crossover",
        correction_washout_days=min(correcting, default=0),
        allow_snap=study.allow_snap,
        readers_per_case=study.readers_per_case,
        required_specialties=tuple(study.required_specialties) if panel else (),
        added_questions=tuple(study.questions.filter(added=True).values_list("text", flat=True)),
        ask_machine=study.ask_machine,
        show_differences=study.show_differences,
        asks_preference=len(arms) <= study.contours_per_reading,
    )
    # The calculation is for the sign test, so it says nothing of another primary outcome.
    if study.expected_preference is None or protocol.primary_outcome != "preferred":
        return protocol
    expected = study.expected_preference, study.expected_ties
    return replace(protocol, sample_size=stats.SampleSize(cases_needed(*expected), *expected))


def _round(round: Round) -> stats.Round:
    kind, task = cast(Any, round.kind), cast(Any, round.task)
    return stats.Round(round.number, kind, (task,), round.washout_days, round.together)


def _origin(arm: Arm) -> str:
    if arm.base:
        hidden = f"the masks of {arm.base.model}" if arm.base.model else "a network’s mask"
        return f"a level set on {arm.base.name if arm.base.compared else hidden}"
    if arm.source == Arm.Source.NETWORK:
        return f"made by the model {arm.model}" if arm.model else "made by a network"
    return "made by another program" if arm.by_machine else "drawn by a person"
