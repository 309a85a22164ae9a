"""Every number of a study's report."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from reviewapp.stats import cells, geometry, panel, times
from reviewapp.stats.analysis import Analysis, analyze, plain
from reviewapp.stats.arrays import grouped
from reviewapp.stats.blinding import BlindCheck, machine_guessed
from reviewapp.stats.comparisons import PairedMeans, Scores, resolved
from reviewapp.stats.geometry import Lesions, MetricSet, Prediction
from reviewapp.stats.panel import PanelRound, QuestionResult
from reviewapp.stats.study import PanelVerdict, StudyData
from reviewapp.stats.times import ArmSummary, Times
from reviewapp.stats.votes import mean_answers


@dataclass(frozen=True)
class Results:
    """`panel` and `times` start with the primary round and clock, where those have data.

    `arms` and `cases` map the names in the results to their spelling for display.
    """

    study: StudyData = field(repr=False)
    analysis: Analysis = field(repr=False)
    arms: Mapping[str, str] = field(repr=False)
    cases: Mapping[str, str] = field(repr=False)
    panel: tuple[PanelRound, ...]
    questions: tuple[QuestionResult, ...]
    machine_guessed: BlindCheck | None
    times: tuple[Times, ...]
    missing_corrections: Mapping[str, int]
    edit_sizes: tuple[ArmSummary, ...]
    geometry: tuple[MetricSet, ...]
    paired_geometry: tuple[PairedMeans, ...]
    lesions: tuple[Lesions, ...]
    correction_geometry: tuple[MetricSet, ...]
    predictions: tuple[Prediction, ...]

    @property
    def arm_names(self) -> list[str]:
        """In the order that gives each arm its colour, with the readers' sources first."""
        order = dict.fromkeys([*self.analysis.sources, *sorted(self.arms)])
        return [self.arms[arm] for arm in order]

    @property
    def primary_times(self) -> Times | None:
        """The first clock on which a corrector did both of the planned arms of some case."""
        planned = self.analysis.comparison.test, self.analysis.comparison.reference
        return next((found for found in self.times if planned in found.matched), None)

    def to_json(self) -> dict[str, Any]:
        return {**self.analysis.to_json(), **plain(self)}


def results_of(study: StudyData) -> Results:
    arms, cases = _names(study)
    protocol = study.protocol
    comparison = resolved(study.compared, study.ratings.sources or arms)
    # The margin belongs to the primary round alone: the readers' grades or the panel's verdict.
    secondary = replace(comparison, margin=None)
    panel_first = protocol.primary_round if protocol and study.primary_outcome == "panel" else None
    analysis = analyze(study.ratings, comparison if panel_first is None else secondary)
    rounds = grouped(study.verdicts, lambda verdict: verdict.round)
    verdicts = [rounds[n] for n in sorted(rounds, key=lambda n: (n != panel_first, n))]
    clock = protocol.primary_time if protocol else times.CLOCKS[0]
    timed = sorted(times.times(study.timed_corrections, comparison), key=lambda t: t.clock != clock)
    metrics = tuple(geometry.against_reference(study.geometry))
    whole = [found for found in metrics if not found.border]
    return Results(
        study,
        analysis,
        arms,
        cases,
        panel=tuple(
            panel.panel_round(given, comparison if given[0].round == panel_first else secondary)
            for given in verdicts
        ),
        questions=tuple(r for asked in study.questions for r in panel.question_results(asked)),
        machine_guessed=machine_guessed(study.guesses),
        times=tuple(timed),
        missing_corrections=Counter(cells.key(each.arm) for each in study.missing_corrections),
        edit_sizes=tuple(times.edit_sizes(study.corrections)),
        geometry=metrics,
        paired_geometry=geometry.paired_metrics(whole, comparison),
        lesions=tuple(geometry.lesion_coverage(study.lesions)),
        correction_geometry=tuple(geometry.against_corrections(study.correction_geometry)),
        predictions=tuple(geometry.predictions(whole, _targets(analysis, verdicts, timed))),
    )


def _targets(
    analysis: Analysis, verdicts: list[list[PanelVerdict]], timed: list[Times]
) -> dict[str, Scores]:
    """What the clinicians made of each mask."""
    grades = {arm: mean_answers(analysis.grid, "edits", arm) for arm in analysis.sources}
    return {
        "grade": grades,
        "verdict": panel.verdict_scores(verdicts[0]) if verdicts else {},
        "time": timed[0].by_case if timed else {},
    }


def _names(study: StudyData) -> tuple[dict[str, str], dict[str, str]]:
    rows: list[Any] = [*study.verdicts, *study.corrections, *study.geometry, *study.lesions]
    rows += [*study.correction_geometry, *study.missing_corrections]
    arms = [arm.name for arm in study.protocol.arms] if study.protocol else []
    arms += [row.arm for row in rows] + [row.other_arm for row in study.correction_geometry]
    arms += [reply.arm for question in study.questions for reply in question.replies]
    cases = [row.case for row in (*rows, *study.cohort)]

    def spelled(names: list[str], known: Mapping[str, str]) -> dict[str, str]:
        return {**{cells.key(name): name for name in dict.fromkeys(names) if name}, **known}

    return spelled(arms, study.ratings.sources), spelled(cases, study.ratings.cases)
