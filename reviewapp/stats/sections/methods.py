"""The methods, written from the protocol."""

from collections.abc import Mapping

from reviewapp.stats.cells import key
from reviewapp.stats.comparisons import resolved
from reviewapp.stats.document import Section, section
from reviewapp.stats.planning import POWER, cases_needed
from reviewapp.stats.protocol import Protocol, Round
from reviewapp.stats.results import Results
from reviewapp.stats.sections.conduct import analysed_cases
from reviewapp.stats.wording import CLOCKS, counted, listed, percent, sentences, time_span

DESIGNS = {"preference": "preference study", "panel": "surgical planning panel"}

_NO_PROTOCOL = (
    "This report was made from a table of ratings alone, which does not say how cases were "
    "chosen{blind}. Each reader counts once per case: the read marked primary or, without marks, "
    "the latest."
)
_VOTES = (
    "Preference is tested by an exact sign test on the cases’ majorities, with ties left out and "
    "counted. Agreement is given as percent agreement, Fleiss’ kappa and Gwet’s AC1. Each interval "
    "is Student’s on the linearised standard error, after adding 1½ unanimous and 1½ evenly split "
    "cases. This adjustment is SegJury’s own: it is unpublished and rests on simulation, in which "
    "the usual interval was far too narrow when one answer was rare. Other programs will give the "
    "same estimates with other limits. Where the cases do not vary, as at perfect agreement, a "
    "coefficient has no interval, and percent agreement of 0 or 100% has Wilson’s."
)
_TIMES = (
    "Times are compared within corrector and case, by the mean difference with Student’s interval "
    "and by Wilcoxon’s signed-rank test. Where the order varies, its effect comes from a "
    "regression of each case’s difference on its order. Self-reported times are analysed apart."
)
_CLOCK = (
    "The first change is the first use of a tool, and a mask accepted with no edit takes zero "
    "minutes from it. No time includes pauses or the time between sittings. After five minutes "
    "without input the editor pauses itself, counted from the last input."
)


def methods_section(results: Results) -> tuple[Section, ...]:
    protocol, (_, single) = results.study.protocol, results.analysis.reads
    statistics = analysis_plan(bool(results.analysis.votes), bool(results.times), len(results.arms))
    if protocol is None:
        blind = "" if results.study.pilot else " or whether readers were blind"
        return section("Methods", _NO_PROTOCOL.format(blind=blind), statistics)
    cases = counted(len(analysed_cases(results)), "case")
    readers = f", and {counted(single.readers, 'individual reader')}" if single.readers else ""
    return section(
        "Methods",
        sentences(
            design(protocol),
            None
            if results.study.primary_withheld
            else f"It has {cases} in its primary analysis{readers}.",
            procedure(protocol),
        ),
        sentences(primary_outcome(protocol, results.arms), sample_size(protocol)),
        statistics,
    )


def design(protocol: Protocol) -> str:
    arms = listed(f"{arm.name} ({arm.origin})" if arm.origin else arm.name for arm in protocol.arms)
    kind = "pilot" if protocol.pilot else "blinded"
    sources = f" from {counted(len(protocol.arms), 'source')}: {arms}" if arms else ""
    subject = f"segmentations of the {protocol.structure}{sources}"
    return f"This {kind} {DESIGNS[protocol.design]} compares {subject}."


def procedure(protocol: Protocol) -> str:
    tasks = {task for round in protocol.rounds for task in round.tasks}
    individual = any(r.kind == "individual" and "rate" in r.tasks for r in protocol.rounds)
    specialties = listed(f"a {name.replace('_', ' ')}" for name in protocol.required_specialties)
    return sentences(
        protocol.standard and f"The contouring standard is: “{protocol.standard}”",
        "Contours are shown under letters, with the letters and the order of cases drawn at random "
        "for each reader and round.",
        *map(_round, protocol.rounds),
        "The slices in which the contours differ are marked."
        if protocol.show_differences
        else None,
        "Each reader grades each contour as needing no, minor or major edits, and says whether it "
        "is ready for surgical planning."
        if individual
        else None,
        "They also say which contour they prefer, if any."
        if individual and protocol.asks_preference
        else None,
        "They do not see all of a case’s contours at once, and are asked for no preference."
        if individual and not protocol.asks_preference
        else None,
        f"Each case goes to {counted(protocol.readers_per_case, 'reader')}."
        if protocol.readers_per_case
        else None,
        specialties and f"A panel must include {specialties}.",
        _corrections(protocol) if "correct" in tasks else None,
        "Afterwards, readers guess on sampled cases which contour is the machine’s."
        if protocol.ask_machine
        else None,
    )


def _round(round: Round) -> str:
    who = "a panel" if round.kind == "panel" else "readers"
    doing = listed(f"{task}{'s' * (round.kind == 'panel')}" for task in round.tasks)
    how = (
        "" if round.kind == "panel" else " sitting together" if round.together else " on their own"
    )
    washout = ""
    if round.washout_days:
        washout = f", at least {time_span(round.washout_days)} after last seeing the scan"
    return f"In round {round.number}, {who} {doing} the contours{how}{washout}."


def _corrections(protocol: Protocol) -> str:
    order = {"crossover": "in a crossover", "fixed": "in a fixed order"}[protocol.correction_order]
    days = protocol.correction_washout_days
    washout = f", with at least {time_span(days)} between a case’s arms" if days else ""
    return (
        f"Arms are corrected one at a time, {order}{washout}. The primary measure of effort is "
        f"{CLOCKS[protocol.primary_time]}. {_CLOCK} The editor’s level-set tool is "
        f"{'offered' if protocol.allow_snap else 'switched off'}."
    )


def primary_outcome(protocol: Protocol, arms: Mapping[str, str]) -> str:
    planned = resolved(protocol.comparison, arms)
    test = arms.get(planned.test, protocol.comparison.test or "the test arm")
    reference = arms.get(planned.reference, protocol.comparison.reference or "the reference arm")
    panel = protocol.primary_outcome == "panel"
    passing = "ready for surgical planning" if panel else "clinically usable (no or minor edits)"
    outcome = {
        "preferred": (
            f"the share of cases in which most readers prefer {test} to {reference}, among those "
            "with a majority for either"
        ),
        "usable": f"the share of cases that most readers find {passing}, for each arm",
        "panel": f"the share of cases that the panel finds {passing}, for each arm",
        "time": f"the difference in correction time between {test} and {reference}",
    }[protocol.primary_outcome]
    return sentences(
        f"The primary outcome is {outcome}, in round {protocol.primary_round}.",
        f"Non-inferiority of {test} to {reference}, in the share of cases that are {passing}, "
        f"needs the 95% interval’s lower limit to lie above −{100 * planned.margin:g} percentage "
        "points."
        if planned.margin
        else None,
    )


def arm_names(protocol: Protocol) -> dict[str, str]:
    return {key(arm.name): arm.name for arm in protocol.arms}


def sample_size(protocol: Protocol) -> str:
    size = protocol.sample_size
    if size is None:
        return "No sample size is fixed in the protocol."
    planned = f"The planned size is {counted(size.cases, 'case')}"
    if size.preference is None:
        return f"{planned}, which rests on no calculation of power."
    needed = cases_needed(size.preference, size.ties)
    return sentences(
        f"{planned}. If {percent(size.ties)}% of cases are ties and {percent(size.preference)}% of "
        f"the rest favour one arm, the two-sided sign test at the 5% level keeps {POWER:.0%} power "
        f"from {needed} cases on.",
        "The planned size falls short of that." if size.cases < needed else None,
        "That is for one comparison, before Holm’s correction." if len(protocol.arms) > 2 else None,
    )


def analysis_plan(readers: bool, times: bool, arms: int) -> str:
    return sentences(
        "The case is the unit of analysis. Shares of cases have Wilson intervals; paired shares "
        "are compared by McNemar’s exact test, with Tango’s interval.",
        _VOTES if readers else None,
        _TIMES if times else None,
        "Tests of several pairs of arms have Holm’s correction." if arms > 2 else None,
        "Missing and unreadable answers are counted and left out, never imputed. Intervals are "
        "95%, and tests are two-sided at the 5% level.",
    )
