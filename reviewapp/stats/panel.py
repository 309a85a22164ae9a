"""A panel's verdicts, and the answers to added questions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewapp.stats.arrays import grouped
from reviewapp.stats.cells import key
from reviewapp.stats.comparisons import PairedShares, Scores, paired_shares
from reviewapp.stats.intervals import Share, share, share_by_case
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.study import AddedQuestion, PanelVerdict

# "Cannot agree" is a verdict, and it is not "ready": it scores as a tie among readers does.
_SCORES = {"yes": 1, "cannot_agree": 0.5, "no": 0}


@dataclass(frozen=True)
class ArmVerdicts:
    """`ready` is the share of yes among yes, no and cannot agree."""

    arm: str
    yes: int
    no: int
    cannot_agree: int
    missing: int
    unreadable: int
    ready: Share | None


@dataclass(frozen=True)
class PanelRound:
    round: int
    arms: tuple[ArmVerdicts, ...]
    paired: tuple[PairedShares, ...]


@dataclass(frozen=True)
class OptionCount:
    option: str
    answers: int
    share: Share | None


@dataclass(frozen=True)
class QuestionResult:
    text: str
    round: int
    arm: str
    answered: int
    unanswered: int
    options: tuple[OptionCount, ...]


def verdict_scores(verdicts: Sequence[PanelVerdict]) -> Scores:
    """Of one round."""
    return {
        arm: {key(v.case): _SCORES[v.verdict] for v in given if v.verdict in _SCORES}
        for arm, given in grouped(verdicts, lambda verdict: key(verdict.arm)).items()
    }


def panel_round(verdicts: Sequence[PanelVerdict], comparison: Comparison) -> PanelRound:
    arms = []
    for arm, given in sorted(grouped(verdicts, lambda verdict: key(verdict.arm)).items()):
        n = Counter(verdict.verdict for verdict in given)
        judged = n["yes"], n["no"], n["cannot_agree"]
        ready = share(n["yes"], sum(judged))
        arms.append(ArmVerdicts(arm, *judged, n["missing"], n["unreadable"], ready))
    paired = paired_shares("ready", verdict_scores(verdicts), comparison, comparison.margin)
    return PanelRound(verdicts[0].round, tuple(arms), paired)


def question_results(question: AddedQuestion) -> Iterator[QuestionResult]:
    for arm, replies in sorted(grouped(question.replies, lambda reply: key(reply.arm)).items()):
        given = [(key(reply.case), reply.value) for reply in replies if reply.value]
        counts = Counter(value for _, value in given)
        # An answer outside the options is shown too, so that the counts add up.
        listed = dict.fromkeys([*question.options, *sorted(counts)]) if question.options else {}
        options = tuple(
            OptionCount(option, counts[option], share_by_case((c, v == option) for c, v in given))
            for option in listed
        )
        unanswered = len(replies) - len(given)
        yield QuestionResult(question.text, question.round, arm, len(given), unanswered, options)
