"""The primary result in one sentence, and what the data cannot show."""

from collections.abc import Iterator, Mapping

from reviewapp.stats.agreement import FEWEST_CASES
from reviewapp.stats.analysis import ONE_PER_READER
from reviewapp.stats.document import Section, section
from reviewapp.stats.results import Results
from reviewapp.stats.sections.conduct import analysed_cases
from reviewapp.stats.sections.contrasts import preference_sentence
from reviewapp.stats.sections.corrections import times_sentence
from reviewapp.stats.times import SELF_REPORTED
from reviewapp.stats.wording import LABELS, counted, listed, sentences, share_words

NO_RESULT = "There is no primary result: no case has an answer for the primary outcome."
NO_PAIRED_TIMES = "There is no primary result: no corrector has a time for both arms of a case."
WITHHELD = "There is no primary result yet: the primary round is still blind."
PILOT = "This is a pilot and was not blind: its readers may have known the source of each contour."


def lead(results: Results, arms: Mapping[str, str]) -> str:
    """No other outcome stands in for the one that a protocol names."""
    study, analysis = results.study, results.analysis
    planned = analysis.comparison.test, analysis.comparison.reference
    if study.primary_withheld:
        return WITHHELD
    if study.primary_outcome == "panel":
        judged = results.panel[0].arms if study.primary_verdicts else ()
        shares = listed(f"{share_words(a.ready)} with {arms[a.arm]}" for a in judged if a.ready)
        found = "The panel found the contour ready for surgical planning in"
        return f"{found} {shares}." if shares else NO_RESULT
    if study.primary_outcome == "time":
        timed = results.primary_times
        return (times_sentence(timed, arms) if timed else None) or NO_PAIRED_TIMES
    if study.primary_outcome == "preferred":
        if any((found.test, found.reference) == planned for found in analysis.preference):
            return preference_sentence(analysis.preference, arms)
        if study.protocol:
            return NO_RESULT
    for outcome in ("usable", "ready"):
        wanted = ONE_PER_READER, "majority", outcome
        votes = [v for v in analysis.votes if (v.reads, v.rule, v.outcome) == wanted]
        if shares := listed(f"{share_words(vote)} with {arms[vote.source]}" for vote in votes):
            return f"By majority, readers found the contour {LABELS[outcome].lower()} in {shares}."
    return NO_RESULT


def warnings(results: Results) -> Iterator[str]:
    study, cases = results.study, len(analysed_cases(results))
    if study.pilot:
        yield PILOT
    if study.conduct and study.conduct.interim:
        yield "These are interim results, of released rounds only. Geometry waits for unblinding."
    if study.conduct:
        yield from filter(None, (*study.conduct.training_overlap, study.conduct.repeats))
    if study.unmeasured:
        yield f"Geometry is incomplete: {counted(study.unmeasured, 'case')} not yet fully measured."
    size = study.protocol.sample_size if study.protocol else None
    if size and cases < size.cases and not study.primary_withheld:
        yield f"Only {cases} of the {counted(size.cases, 'planned case')} had an answer."
    if 0 < cases < FEWEST_CASES:
        yield (
            f"With {counted(cases, 'case')}, every estimate is rough. The intervals’ coverage has "
            f"been checked only from {FEWEST_CASES} cases on."
        )
    if study.primary_outcome == "time" and (timed := results.primary_times):
        if timed.clock == SELF_REPORTED:
            yield "No case has measured times for both arms, so this rests on self-reported ones."
        if confounded := timed.order[0].reason:
            yield confounded
    guessed = results.machine_guessed
    if guessed and guessed.share.low > guessed.chance:
        yield "Readers told the machine’s contour more often than by chance: the blind was partial."
    if any(meeting.written_by_coordinator for meeting in study.meetings):
        yield "A coordinator, who may have known the sources, wrote for the panel without a vote."


def limits_section(results: Results) -> tuple[Section, ...]:
    if not (results.analysis.votes or results.panel or results.times):
        return ()
    _, single = results.analysis.reads
    lost = single.missing + single.unreadable + single.partial
    return section(
        "What these data cannot show",
        sentences(
            "The results apply to these readers. The intervals allow for the choice of cases, not "
            "of readers, and assume that each case is a different patient. Other clinicians, "
            "scanners or patients may give other results.",
            "A test that finds no difference does not show that the arms are equivalent.",
            "Results other than the primary one are exploratory, and are not corrected for the "
            "number of outcomes.",
            f"{lost} of {single.total} reads are missing, unfinished or unreadable; if those were "
            "the harder cases, the results are too kind."
            if lost
            else None,
            "A panel gives one joint verdict, which says nothing of how far its members agreed."
            if results.panel
            else None,
            "Judgements of contours say nothing of the outcome for patients.",
        ),
    )
