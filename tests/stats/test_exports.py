import io
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from reviewapp.stats import xlsx_reader, xlsx_writer
from reviewapp.stats.exports import tidy_tables, workbook
from reviewapp.stats.ratings import REQUIRED, RatingsError, ratings_from_rows, read_ratings
from reviewapp.stats.report import build_report
from reviewapp.stats.sections.findings import PILOT
from reviewapp.stats.study import AddedQuestion, Reply, StudyData
from tests.stats.examples import ct_rows, mr_study
from tests.stats.studies import row

SECRET = "=Mrs Doe"
MR = mr_study(3)
STUDY = replace(
    MR,
    verdicts=[replace(verdict, comment=SECRET) for verdict in MR.verdicts],
    questions=[AddedQuestion("Why?", (), (Reply("C001", "R1", SECRET),))],
)
ROWS = [given | {"comment": SECRET, "notes": SECRET} for given in ct_rows(3)]


def test_csv_and_xlsx_hold_the_same_described_columns():
    tables = tidy_tables(STUDY, ROWS)
    sheets = pd.read_excel(io.BytesIO(workbook(tables)), sheet_name=None)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(
            pd.read_csv(io.BytesIO(table.to_csv())), sheets[name], check_dtype=False
        )
    described = sheets.pop("dictionary").groupby("table")["column"].agg(list).to_dict()
    assert described == {name: list(sheet.columns) for name, sheet in sheets.items()}
    assert list(sheets["times"]["minutes_active"]) == pytest.approx(
        [c.minutes_active for c in MR.corrections]
    )
    assert sheets["geometry"]["dice"][0] == pytest.approx(MR.geometry[0].metrics["dice"])
    assert set(sheets["panel"]["specialties"]) == {"radiologist surgeon surgeon"}


def test_free_text_is_left_out_unless_asked_for_and_is_never_a_formula():
    assert not any(b"Doe" in table.to_csv() for table in tidy_tables(STUDY, ROWS).values())
    book = openpyxl.load_workbook(io.BytesIO(workbook(tidy_tables(STUDY, ROWS, free_text=True))))
    found = {
        (s.title, c.data_type) for s in book for cells in s for c in cells if c.value == SECRET
    }
    assert found == {("ratings", "s"), ("panel", "s"), ("questions", "s")}


def test_a_pilots_tables_say_so():
    pilot = replace(STUDY, protocol=replace(STUDY.protocol, pilot=True))
    times = pd.read_csv(io.BytesIO(tidy_tables(pilot, ROWS)["times"].to_csv()))
    assert set(times["pilot"]) == {1}


@pytest.mark.parametrize("pilot", [True, False])
def test_the_report_from_an_export_says_whether_it_was_a_pilot(tmp_path, pilot):
    study = replace(STUDY, protocol=replace(STUDY.protocol, pilot=pilot))
    (tmp_path / "ratings.csv").write_bytes(tidy_tables(study, ROWS)["ratings"].to_csv())
    report = build_report(StudyData(read_ratings(tmp_path / "ratings.csv")))
    assert (PILOT in report.to_json()["warnings"]) == pilot
    assert ("not blind" in report.subtitle) == pilot
    assert ("whether readers were blind" in " ".join(report.to_text().split())) != pilot


def test_a_long_table_goes_on_in_further_sheets_and_odd_text_survives(monkeypatch):
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 3)
    rows = [
        ["a", "b"],
        [" <b>&", True],
        ["x\x00y", 1e-7],
        [None, float("nan")],
        ["肝", -2],
        ["z", 0],
    ]
    book = openpyxl.load_workbook(io.BytesIO(xlsx_writer.write_xlsx({"long": rows})))
    assert {sheet.title: list(sheet.values) for sheet in book} == {
        "long": [("a", "b"), (" <b>&", 1), ("x y", 1e-7)],
        "long 2": [("a", "b"), (None, None), ("肝", -2)],
        "long 3": [("a", "b"), ("z", 0)],
    }


@pytest.fixture
def read(tmp_path):
    def read(**sheets):
        (tmp_path / "study.xlsx").write_bytes(xlsx_writer.write_xlsx(sheets))
        return read_ratings(tmp_path / "study.xlsx")

    return read


TYPED = [
    ["Liver study"],
    [],
    [None, *(f" {column.upper()}" for column in REQUIRED)],
    [None, 7, "ann ", 1.0, "auto", "TRUE", "None", "a note beside the table"],
    [],
    [None, "7", "ann", "1", "manual", 0, "#N/A"],
]


def test_a_workbook_as_people_save_it_gives_the_clean_result(read):
    clean = [row(7, preferred=1, edits="none"), row(7, source="manual", preferred=0)]
    assert read(Notes=[["See the next sheet"]], Empty=[], Data=TYPED) == ratings_from_rows(clean)


def test_a_workbook_is_refused_with_the_row_or_the_sheets(read):
    with pytest.raises(RatingsError, match=r"row 7: repeats .* of row 4"):
        read(Data=[*TYPED, TYPED[3]])
    with pytest.raises(RatingsError, match="'Ann' and 'Bo' both hold ratings"):
        read(Ann=TYPED, Bo=TYPED)


def test_an_archive_that_is_no_workbook_or_too_large_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "study.ods", "w") as archive:
        archive.writestr("content.xml", "<a/>")
    with pytest.raises(RatingsError, match="not a readable workbook"):
        read_ratings(tmp_path / "study.ods")
    monkeypatch.setattr(xlsx_reader, "MAX_UNPACKED_MEGABYTES", 0)
    with pytest.raises(RatingsError, match="unpacks to more than"):
        read_ratings(tmp_path / "study.ods")
