import codecs
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.stats.ratings import COLUMNS, ratings_from_rows, read_ratings
from reviewapp.stats.tables import write_csv
from tests.stats.studies import studies


def test_pandas_reads_the_values_and_types():
    text = 'Zoë said "no",\nthen yes'
    content = write_csv(
        ["a", "b", "c", "d"], [{"a": text, "b": -1.5, "c": True}, ["none", 2, 0, 1]]
    )
    assert content.startswith(codecs.BOM_UTF8)
    table = pd.read_csv(io.BytesIO(content))
    assert table[["a", "b", "c"]].to_numpy().tolist() == [[text, -1.5, 1], ["none", 2, 0]]
    assert table["d"].isna().tolist() == [True, False]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_text_never_becomes_a_formula(text):
    table = pd.read_csv(io.BytesIO(write_csv([text], [[text]])))
    assert [table.columns[0], table.iloc[0, 0]] == [f"'{text}"] * 2


@given(studies(), st.text("=+-@'\",; \t\r\nÅ", max_size=3))
def test_an_export_reads_back_as_its_rows(tmp_path_factory, rows, prefix):
    named = ("case", "reader", "source", "group")
    rows = [row | {column: prefix + row[column] for column in named} for row in rows]
    path = tmp_path_factory.getbasetemp() / "export.csv"
    path.write_bytes(write_csv(COLUMNS, rows))
    assert read_ratings(path) == ratings_from_rows(rows)
