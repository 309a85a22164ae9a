"""The entry point: from all that a study knows to its report."""

from dataclasses import dataclass, field
from typing import Any

from reviewapp.stats.document import Document
from reviewapp.stats.results import Results, results_of
from reviewapp.stats.sections import (
    conduct,
    corrections,
    findings,
    methods,
    metrics,
    readers,
    verdicts,
)
from reviewapp.stats.study import StudyData


@dataclass(frozen=True)
class Report(Document):
    results: Results = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Names are in lower case, so that their spelling changes nothing."""
        lead = findings.lead(self.results, {arm: arm for arm in self.results.arms})
        return {"lead": lead, "warnings": list(self.warnings), **self.results.to_json()}


def build_report(study: StudyData) -> Report:
    results = results_of(study)
    analysis, protocol = results.analysis, study.protocol
    judgements = [readers.comparison_section(analysis), verdicts.panel_section(results)]
    if study.primary_outcome == "panel":
        judgements.reverse()
    times, times_first = corrections.times_section(results), study.primary_outcome == "time"
    return Report(
        title=protocol.name if protocol else "Review of segmentations",
        subtitle="Results of a pilot, not blind" if study.pilot else "Results",
        lead=findings.lead(results, results.arms),
        warnings=tuple(findings.warnings(results)),
        sections=(
            *conduct.cases_section(results),
            *(times if times_first else ()),
            *judgements[0],
            *judgements[1],
            *readers.votes_section(analysis),
            *readers.agreement_section(analysis),
            *verdicts.questions_section(results),
            *(() if times_first else times),
            *metrics.geometry_section(results),
            *verdicts.blinding_section(results),
            *conduct.conduct_section(study),
            *findings.limits_section(results),
            *methods.methods_section(results),
        ),
        appendix=(
            *readers.appendix(analysis),
            *verdicts.case_verdicts(results),
            *corrections.appendix(results),
            *metrics.appendix(results),
            *conduct.provenance(study),
        ),
        results=results,
    )
