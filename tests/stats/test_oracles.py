"""Published answers. expected.json names the source of each."""

import json

import numpy as np
import pandas as pd
import pytest

from reviewapp.stats import icc
from reviewapp.stats.agreement import STATISTICS
from reviewapp.stats.coefficients import Tally, crossed
from reviewapp.stats.intervals import wilson
from reviewapp.stats.significance import sign_test

# Forms that no report gives.
NOT_REPORTED = ("alpha_interval", "alpha_ratio", "mcnemar_mid_p", "icc_3_", "icc_1_k", "icc_2_k")


def wide(table):
    return table.pivot(index="case", columns="reader", values="rating").to_numpy(float)


def splits(table):
    counts = pd.crosstab(table["case"], table["rating"]).to_numpy(float)
    return Tally(counts, np.ones(len(counts)))


def square(table):
    first, second = wide(table).T
    scale = np.unique(table["rating"])
    return np.array([[((first == a) & (second == b)).sum() for b in scale] for a in scale], float)


def value(statistic):
    return lambda table: STATISTICS[statistic](splits(table)).value


def error(statistic):
    return lambda table: STATISTICS[statistic](splits(table)).standard_error


def cohen(statistic):
    return lambda table: STATISTICS[statistic](crossed(square(table))).value


def table_error(statistic):
    """Published errors of two readers' tables divide by n, where ours divide by n − 1."""

    def found(table):
        counts = square(table)
        return STATISTICS[statistic](crossed(counts)).standard_error * (1 - 1 / counts.sum()) ** 0.5

    return found


def category(rating):
    return lambda table: value("fleiss_kappa")(table.assign(rating=table["rating"] == rating))


def intraclass(form, part):
    return lambda table: getattr(form(wide(table)), part)


OURS = {
    "fleiss_kappa": value("fleiss_kappa"),
    "fleiss_kappa_missing": value("fleiss_kappa"),
    "fleiss_kappa_missing_se": error("fleiss_kappa"),
    **{f"fleiss_kappa_category_{rating}": category(rating) for rating in range(1, 6)},
    "alpha_nominal": value("krippendorff_alpha"),
    "alpha_ordinal": value("krippendorff_alpha_ordinal"),
    "ac1": value("gwet_ac1"),
    "ac1_se": error("gwet_ac1"),
    "ac1_se_table_form": table_error("gwet_ac1"),
    "ac2_quadratic": value("gwet_ac2"),
    "ac2_quadratic_se": error("gwet_ac2"),
    "ac2_quadratic_se_table_form": table_error("gwet_ac2"),
    **{name: cohen(name) for name in STATISTICS if name.startswith("cohen")},
    **{f"{name}_se": table_error(name) for name in STATISTICS if name.startswith("cohen")},
    **{
        name + suffix: intraclass(form, part)
        for name, form in [("icc_1_1", icc.one_way), ("icc_2_1", icc.two_way)]
        for suffix, part in [("", "value"), ("_ci95_low", "low"), ("_ci95_high", "high")]
    },
    "mcnemar_exact_p": lambda table: sign_test(*np.fliplr(square(table)).diagonal().astype(int)),
    "wilson95_low": lambda table: wilson(table["rating"].sum(), len(table))[0],
    "wilson95_high": lambda table: wilson(table["rating"].sum(), len(table))[1],
}


def test_every_published_value_of_a_statistic_that_is_reported(shared):
    folder = shared / "oracles" / "agreement"
    oracles = json.loads((folder / "expected.json").read_text())["oracles"]
    wanted = [oracle for oracle in oracles if not oracle["statistic"].startswith(NOT_REPORTED)]
    assert {oracle["statistic"] for oracle in wanted} == set(OURS)
    for oracle in wanted:
        found = OURS[oracle["statistic"]](pd.read_csv(folder / oracle["file"]))
        assert found == pytest.approx(oracle["value"], abs=oracle["tolerance"]), oracle
