import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.stats.analysis import analyze
from reviewapp.stats.ratings import COLUMNS, RatingsError, ratings_from_rows, read_ratings
from reviewapp.stats.tables import MAX_MEGABYTES
from tests.stats.studies import analysed, row, studies

HEADER = "case,reader,round,source,preferred,edits"
SPELLINGS = {1: ["1", "1.0", "yes", "TRUE"], 0: ["0", "0,0", "No", "false"], None: ["", "NA"]}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("ratings") / "study.csv"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_ratings(path)

    return read


@given(studies(), st.randoms(use_true_random=True))
def test_a_file_as_people_save_it_gives_the_clean_result(read, rows, random):
    def typed(column, value):
        if column in ("preferred", "ready", "primary", "unreadable"):
            value = random.choice(SPELLINGS[value])
        case = random.choice([str.lower, str.upper, str.title])
        text = case("" if value is None else str(value))
        return random.choice(["", " "]) + text + random.choice(["", " ", "\N{NO-BREAK SPACE}"])

    columns = random.sample([*COLUMNS, "comment"], len(COLUMNS) + 1)
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=random.choice(",;\t"),
        lineterminator=random.choice(["\n", "\r\n", "\r"]),
        quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows(random.choice([[], [["Liver study; reads, by case"], []]]))
    writer.writerow(typed("", column) for column in columns)
    for values in random.sample(rows, len(rows)):
        values = values | {"comment": 'dome, "cut";\r\nsee slice 4'}
        writer.writerow(typed(column, values[column]) for column in columns)
        writer.writerows(random.choice([[], [], [[]], [[""] * len(columns)]]))
    content = text.getvalue().encode(random.choice(["utf-8", "utf-8-sig"]))
    assert analyze(read(content)).to_json() == analysed(rows).to_json()


@given(st.lists(st.sampled_from([*'",;\n\r 01\0é', "none", "c1,ann,1,auto,", HEADER])))
def test_any_text_is_read_or_refused_in_one_line(read, pieces):
    try:
        lines = [str(analyze(read(f"{HEADER}\n{''.join(pieces)}")).reads)]
    except RatingsError as error:
        lines = str(error).splitlines()
    assert len(lines) == 1


@pytest.mark.parametrize(
    ("second_row", "message"),
    [
        ("C1,Ann,1.0,AUTO,1,none", "row 5: repeats the case, reader, round and source of row 3"),
        ("c1,ann,1,manual,1,none", "row 5: contradicts row 3: one read prefers two sources"),
        ("c1,ann,1,manual,0,moderate", "row 5: edits 'moderate' is not a grade"),
        ("c1,ann,1,manual,0,0", "row 5: edits '0' is not a grade"),
        ("c1,ann,1,manual,None,none", "row 5: preferred 'None' is not yes or no"),
        ("c1,ann,1.5,manual,0,none", "row 5: round '1.5' is not a whole number"),
        ("c1,anne,1,manual,0,none", "row 3: holds a preference, but no other source"),
        (",ann,1,manual,0,none", "row 5: case is empty"),
        ("c1,ann,1,manual,0,none,1", "row 5: more cells than the header"),
        ('c1,ann,1,manual,0,"none\nc2,ann,1,auto,0,none', "row 5: a quote is misplaced"),
    ],
)
def test_a_bad_row_is_refused_with_its_number(read, second_row, message):
    with pytest.raises(RatingsError, match=f"study.csv: {message}"):
        read(f"Title\n{HEADER}\nc1,ann,1,auto,1,none\n\n{second_row}\n")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"primary": 1}, {"primary": 0, "source": "manual"}, "primary differs within one read"),
        ({"primary": 1}, {"primary": 1, "round": 2}, "two primary reads"),
        ({"slot": "A", "preferred": 1}, {"slot": "a", "source": "manual"}, "in one slot"),
        ({"source_role": "test"}, {"source_role": "Test", "source": "manual"}, "another test"),
        ({}, {"source_role": "best", "source": "manual"}, "must be test, reference or empty"),
        ({}, {"planned_margin": "10%", "source": "manual"}, "must be a share"),
        ({"unreadable": 1}, {"source": "manual"}, "unreadable differs within one read"),
        ({"group": "hcc"}, {"group": "metastases", "reader": "bo"}, "another group"),
        ({}, {"reader": "bo", "unreadable": 1, "ready": 0}, "yet it holds an answer"),
    ],
)
def test_contradictions_are_refused(first, second, message):
    with pytest.raises(RatingsError, match=f"^row 3: .*{message}"):
        ratings_from_rows([row(**first), row(**second)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found no header"),
        (bytes(range(256)), "found no header"),
        (HEADER.encode("utf-16"), "save the file as CSV UTF-8"),
        (f"{HEADER}\nc1,Zoë,1,auto,1,none".encode("cp1252"), "row 2: reader .* is not UTF-8"),
        ("\ncase;reader;round;source;prefered;edits", "row 2: the header has no column preferred"),
        (f"{HEADER},Edits", "the column edits more than once"),
        (HEADER + "".join(f"\nc{n},ann,1,s{n},," for n in range(21)), "21 different sources"),
    ],
    ids=["empty", "binary", "utf-16", "code page", "misspelt", "column twice", "sources"],
)
def test_a_file_that_is_no_ratings_table_is_refused(read, content, message):
    with pytest.raises(RatingsError, match=message):
        read(content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_MEGABYTES * 1_000_000 + 1)
    with pytest.raises(RatingsError, match=f"limit of {MAX_MEGABYTES} MB"):
        read_ratings(tmp_path / "huge.csv")


def test_harmless_slips_are_read(read):
    clean = f"{HEADER},comment\nc1,ann,1,auto,1,none,\nc1,ann,1,manual,0,minor,\n"
    slips = (
        f'{HEADER},comment\n"c1" , ann,1,auto,1,No edits,dôme\n'
        f"{HEADER},comment\nc1,ann\0,1,manual.,,minor edits"
    )
    assert read(slips.encode("cp1252")).reads == read(clean).reads


def test_a_source_is_shown_in_its_commonest_spelling():
    rows = [row(case, source=name) for case, name in enumerate(["u-net ", "U-Net", "U-Net"])]
    assert ratings_from_rows(rows).sources == {"u-net": "U-Net"}
