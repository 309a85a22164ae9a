"""The panel, the added questions and the checks on the blind."""

from collections import Counter
from collections.abc import Iterator

from reviewapp.stats.arrays import grouped
from reviewapp.stats.blinding import BlindCheck
from reviewapp.stats.cells import key, natural
from reviewapp.stats.charts import Forest
from reviewapp.stats.document import Block, Figure, Section, Table, filled, section
from reviewapp.stats.layout import shortened
from reviewapp.stats.panel import PanelRound
from reviewapp.stats.results import Results
from reviewapp.stats.sections import contrasts
from reviewapp.stats.sections.readers import MAX_CASES
from reviewapp.stats.wording import NOTHING, counted, limits, listed, percent, sentences, share_cell

_PASSING = "A case counts for an arm when the panel said yes; “cannot agree” does not."


def panel_section(results: Results) -> tuple[Section, ...]:
    blocks = [block for found in results.panel for block in _round(results, found)]
    return section("Panel verdicts", *blocks, _panel_figure(results), _meetings(results))


def _round(results: Results, found: PanelRound) -> Iterator[Block | str | None]:
    rows = tuple(
        (
            results.arms[arm.arm],
            share_cell(arm.ready),
            *map(str, (arm.yes, arm.no, arm.cannot_agree, arm.missing, arm.unreadable)),
        )
        for arm in found.arms
    )
    yield Table(
        f"Ready for surgical planning, by the panel in round {found.round}",
        ("Arm", "Ready", "Yes", "No", "Cannot agree", "Missing", "Unreadable"),
        rows,
        "The share is of the cases that the panel judged, “cannot agree” included, with its Wilson "
        "95% confidence interval. Missing and unreadable cases are left out, never taken as “no”.",
    )
    yield contrasts.shares_sentences(found.paired, results.arms)
    yield contrasts.shares_table(found.paired, results.arms, _PASSING, "Disputed")


def _panel_figure(results: Results) -> Figure | None:
    shares: dict[str, dict[str, tuple[float, float, float]]] = {}
    for found in results.panel:
        for arm in found.arms:
            if ready := arm.ready:
                by_round = shares.setdefault(results.arms[arm.arm], {})
                by_round[f"Round {found.round}"] = ready.count / ready.cases, ready.low, ready.high
    title, note = "Cases that the panel found ready", "With Wilson 95% confidence intervals."
    return Figure("panel", title, note, Forest(results.arm_names, shares)) if shares else None


def _meetings(results: Results) -> Table | None:
    rows = tuple(
        (
            meeting.name,
            listed(
                counted(number, "other member" if name == "other" else name.replace("_", " "))
                for name, number in sorted(Counter(meeting.specialties).items())
            ),
            "A coordinator, without a vote" if meeting.written_by_coordinator else "A member",
        )
        for meeting in results.study.meetings
    )
    return filled(Table("The panel’s meetings", ("Meeting", "Present", "Written by"), rows))


def case_verdicts(results: Results) -> tuple[Section, ...]:
    tables = []
    for round, verdicts in sorted(grouped(results.study.verdicts, lambda v: v.round).items()):
        found = {(key(v.case), key(v.arm)): v.verdict.replace("_", " ") for v in verdicts}
        arms = sorted({arm for _, arm in found})
        cases = sorted({case for case, _ in found}, key=natural)
        rows = tuple(
            (results.cases[case], *(found.get((case, arm), NOTHING) for arm in arms))
            for case in cases[:MAX_CASES]
        )
        note = f"These are the first {MAX_CASES} of {len(cases)} cases; exports have all."
        title = f"Ready for surgical planning, round {round}"
        columns = ("Case", *(results.arms[arm] for arm in arms))
        links = tuple(row[0] for row in rows)
        tables.append(Table(title, columns, rows, note if len(cases) > len(rows) else "", links))
    return section("The panel’s verdict on each case", *tables)


def questions_section(results: Results) -> tuple[Section, ...]:
    blocks: list[Table | str] = []
    for found in results.questions:
        about = f", for {results.arms[found.arm]}" if found.arm else ""
        title = f"“{found.text}” (round {found.round}{about})"
        counts = f"Answers: {found.answered}. Left unanswered: {found.unanswered}."
        if not found.options:
            blocks.append(f"{title} took free text. {counts}")
            continue
        rows = tuple((o.option, str(o.answers), share_cell(o.share)) for o in found.options)
        note = (
            f"{counts} A case scores the share of its readers who gave the answer, so it counts "
            "once. The Wilson 95% interval is then on the wide side."
        )
        blocks.append(shortened(Table(title, ("Answer", "Times given", "Cases"), rows, note)))
    return section("Added questions", *blocks)


def blinding_section(results: Results) -> tuple[Section, ...]:
    slot, guessed = results.analysis.first_slot, results.machine_guessed
    texts = _slot(slot) if slot else None, _guessed(guessed) if guessed else None
    return section("Checks on the blind", *texts)


def _slot(check: BlindCheck) -> str:
    return sentences(
        f"The contour shown as A was chosen in {check.hits} of the "
        f"{counted(check.answers, 'read')} with a preference, over all rounds:",
        _against_chance(check),
        "With letters allocated at random, a liking for one adds noise and favours no arm.",
    )


def _guessed(check: BlindCheck) -> str:
    return sentences(
        f"Asked which contour was the machine’s, readers were right in {check.hits} of "
        f"{check.answers} guesses on {counted(check.share.cases, 'case')}. "
        "With each case counted once, that is",
        _against_chance(check),
        "Readers could often tell the source, which may have swayed their answers."
        if check.share.low > check.chance
        else "A check of this size cannot prove that the blind held.",
    )


def _against_chance(check: BlindCheck) -> str:
    found = check.share
    relation = "compatible with"
    if not found.low <= check.chance <= found.high:
        relation = "more than" if found.low > check.chance else "less than"
    return (
        f"{percent(found.count / found.cases)}% (95% CI {limits(found.low, found.high)}), "
        f"{relation} the {percent(check.chance)}% of chance."
    )
