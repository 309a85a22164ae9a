"""Ratings tables for the tests: small ones written out, and random ones."""

from hypothesis import strategies as st

from reviewapp.stats.analysis import analyze
from reviewapp.stats.ratings import COLUMNS, ratings_from_rows


def row(case="c1", reader="ann", source="auto", **rest):
    key = {"case": case, "reader": reader, "round": 1, "source": source}
    return dict.fromkeys(COLUMNS) | key | rest


def graded(*cases):
    """One source. Each case is its readers' grades, with `.` for a missing read."""
    return [
        row(f"c{case}", f"r{reader}", edits=None if grade == "." else grade)
        for case, grades in enumerate(cases)
        for reader, grade in enumerate(grades.split())
    ]


def analysed(rows):
    return analyze(ratings_from_rows(rows))


def pick(entries, **wanted):
    (found,) = (e for e in entries if all(getattr(e, k) == v for k, v in wanted.items()))
    return found


@st.composite
def studies(draw):
    """Valid rows, in any order, with repeats and with missing, unreadable and partial reads."""
    sources = ["auto", "manual", "level set"][: draw(st.integers(2, 3))]
    marked = draw(st.booleans())
    assignment = st.tuples(st.integers(1, 5), st.integers(1, 4), st.sampled_from([1, 2, 10]))
    rows = []
    for case, reader, round in draw(st.lists(assignment, unique=True, min_size=6, max_size=30)):
        state = draw(st.sampled_from(["answered"] * 4 + ["ungraded", "missing", "unreadable"]))
        choice = draw(st.sampled_from([*sources, "neither", "not asked"]))
        for source in sources:
            new = row(f"c{case}", f"r{reader}", source, round=round, group=f"g{case % 2}")
            new["unreadable"] = int(state == "unreadable")
            new["primary"] = int(round == 1) if marked else None
            if state in ("answered", "ungraded") and choice != "not asked":
                new["preferred"] = int(choice == source)
            if state == "answered":
                new["edits"] = draw(st.sampled_from(["none", "minor", "major"]))
                new["ready"] = draw(st.sampled_from([1, 0, None]))
            rows.append(new)
    return draw(st.permutations(rows))
