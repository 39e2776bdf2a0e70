"""The figures that docs/validation.md takes from benches/baseline/rules.c are those that it gives.

The program is seeded, so they are the same each time. tests/library holds rps-hpc to them.
"""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

KERR = "10:11@1 20:22@1 30:33@1 1:0@0.3333333333 2:0@0.3125 3:0@0.25 13:10@0.75"


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """Gives the rows of a command, with the walls and the counts as shares of the sites."""
    program = tmp_path_factory.mktemp("baseline") / "rules"
    source = ROOT / "benches/baseline/rules.c"
    subprocess.check_call(["cc", "-O3", "-ffp-contract=off", "-o", program, source])

    def play(arguments):
        words = arguments.split()
        text = subprocess.check_output([program, *words], text=True, timeout=900)
        return (
            pd.read_csv(io.StringIO(text), index_col="steps")
            / int(words[0])
            / int(words[1])
        )

    return play


def assert_documented(mean, error, digits):
    figure = f"{mean:.{digits}f} ± {max(error, 10**-digits):.{digits}f}"
    print(figure)
    assert figure in (ROOT / "docs/validation.md").read_text()


def assert_mean_documented(values, digits):
    assert_documented(values.mean(), values.sem(), digits)


def test_the_baseline_meets_the_voter_models_derived_figures(baseline):
    rows = baseline("256 256 4 32768,32768 1,10 24 12:11@1 21:22@1")
    for step, derived in [(1, 0.37809), (10, 0.26047)]:
        walls = rows.walls[step]
        assert abs(walls.mean() - derived) < 4 * walls.sem() < 0.003


@pytest.mark.slow
def test_the_contact_process(baseline):
    rows = baseline("256 256 4 65536 200 40 1:0@1 10:11@2")
    assert_mean_documented(rows.count_1, 4)


@pytest.mark.slow
@pytest.mark.parametrize(("infection", "generations"), [(3.5, 150), (6, 100)])
def test_the_epidemic(infection, generations, baseline):
    rows = baseline(f"200 200 4 39960,40,0 {generations} 60 21:22@{infection} 2:3@1")
    assert rows.count_2.max() == 0
    assert_mean_documented(rows.count_3, 3)


@pytest.mark.slow
def test_kerrs_strains(baseline):
    rows = baseline(f"250 250 8 15625,15625,15625 1000 40 {KERR}")
    for strain in [1, 2, 3]:
        assert_mean_documented(rows[f"count_{strain}"], 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("species", "cells", "early"), [(3, 99_999, 100), (4, 20_000, 400), (5, 8000, 400)]
)
def test_domains_on_a_ring(species, cells, early, baseline):
    states = range(1, species + 1)
    rules = " ".join(f"{a}{a % species + 1}:{a}{a}@1" for a in states)
    counts = ",".join(str(cells // species) for _ in states)
    walls = baseline(f"{cells} 1 2 {counts} {early},{10 * early} 40 {rules}").walls
    before, after = walls[early], walls[10 * early]
    print(f"walls: {before.mean():.5f} and {after.mean():.5f}")
    # The two figures of a run are correlated, so the error is that of their ratio.
    ratios = after.to_numpy() / after.mean() - before.to_numpy() / before.mean()
    error = pd.Series(ratios).sem() / np.log(10)
    assert_documented(np.log10(before.mean() / after.mean()), error, 3)
