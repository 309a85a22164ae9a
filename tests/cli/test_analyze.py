import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from reviewapp.cli.analyze import analyze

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
        "assert not {'django', 'pandas', 'scipy.stats', 'torch'} & set(sys.modules)"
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
