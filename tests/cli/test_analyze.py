import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from reviewapp.cli.analyze import analyze
from reviewapp.stats.exports import tidy_tables, workbook
from reviewapp.stats.report import build_report
from tests.stats.examples import ct_rows, ct_study

TABLE = "case,reader,round,source,preferred,edits\nc1,ann,1,auto,1,none\nc1,ann,1,manual,0,major\n"


def run(*arguments):
    return CliRunner().invoke(analyze, list(map(str, arguments)))


def test_the_ct_studys_table_3(shared):
    result = run(shared / "oracles" / "table3_ratings.csv", "--json")
    keys = ("reads", "rule", "outcome", "source")
    found = {tuple(map(vote.get, keys)): vote for vote in json.loads(result.stdout)["votes"]}
    lines = (shared / "oracles" / "table3_expected.csv").read_text().splitlines()
    expected = list(csv.DictReader(lines))
    assert len(expected) == 32
    for cell in expected:
        vote = found[tuple(map(cell.get, keys))]
        assert (vote["count"], vote["cases"]) == (float(cell["count"]), int(cell["cases"])), cell


def test_tables_are_printed_without_loading_what_is_slow(tmp_path):
    (tmp_path / "study.csv").write_text(TABLE)
    script = (
        "import sys; from reviewapp.cli.analyze import analyze; analyze(standalone_mode=False); "
        "assert not {'django', 'pandas', 'scipy.stats', 'torch', 'matplotlib'} & set(sys.modules)"
    )
    command = [sys.executable, "-X", "utf8", "-c", script, tmp_path / "study.csv"]
    output = subprocess.check_output(command, encoding="utf-8")
    assert "Preferred 100% (1/1), CI 21–100% 0% (0/1), CI 0–79%" in " ".join(output.split())


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (f"{TABLE}c1,ann,1,auto,1,none", "row 4")]
)
def test_a_failure_is_one_line_with_the_file_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "study.csv"
    if content:
        path.write_text(content)
    result = run(path, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"Error: {path}: {cause}")


def test_the_ct_studys_preference_is_not_established(shared):
    found = json.loads(run(shared / "oracles" / "table3_ratings.csv", "--json").stdout)
    assert "in 31 of 50 cases (62%; 95% CI 48–74%); this does not establish" in found["lead"]
    assert found["lead"].endswith("p = 0.12).")


@pytest.mark.parametrize("name", ["ratings.csv", "study.xlsx"])
def test_an_export_gives_the_pages_numbers(tmp_path, name):
    study = ct_study()
    tables = tidy_tables(study, ct_rows(), free_text=True)
    (tmp_path / name).write_bytes(
        workbook(tables) if "xlsx" in name else tables["ratings"].to_csv()
    )
    options = "--test", "network", "--reference", "MANUAL", "--margin", 0.1
    found = json.loads(run(tmp_path / name, "--json", *options).stdout)
    page = build_report(study)
    shared_keys = ["lead", *page.results.analysis.to_json()]
    assert {key: found[key] for key in shared_keys} == {
        key: page.to_json()[key] for key in shared_keys
    }
    assert found["paired"][0]["non_inferior"] is True


def test_a_report_is_written_beside_the_json(tmp_path):
    (tmp_path / "study.csv").write_text(TABLE)
    result = run(tmp_path / "study.csv", "--json", "--report", tmp_path / "out.pdf")
    assert json.loads(result.stdout)["preference"][0]["for_test"] == 1
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--test", "unet"], "has no source 'unet', only auto, manual"),
        (["--test", "auto", "--reference", "Auto"], "are both 'auto'"),
        (["--test", "auto", "--margin", "10"], "give a share"),
        (["--margin", "0.1"], "needs --test"),
        (["--report", "study.csv"], "would overwrite the ratings"),
        (["--report", "absent/out.pdf"], "out.pdf: No such file"),
    ],
)
def test_a_bad_option_is_one_line(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.csv").write_text(TABLE)
    result = run("study.csv", *options)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout, cause in line) == (1, "", True)
