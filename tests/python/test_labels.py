"""Species are matched by name, not by position, or else the input is refused."""

import csv
from pathlib import Path

import numpy as np
import pytest
from conftest import refused, run, summary

WEB = "ecology --size 8 --steps 0 --dominance web.csv"


@pytest.fixture(autouse=True)
def web(in_scratch_folder):
    Path("web.csv").write_text(
        ",grass,hare,lynx\ngrass,0,0,0\nhare,1,0,0\nlynx,0,2,0\n"
    )


def attacks(name):
    """The weights of a run file or a sweep, by the names of predator and prey."""
    config = summary(0, f"info {name}")["config"]
    names = [name.lower() for name in config["names"]]
    rows = zip(names, config["dominance"], strict=True)
    return {(a, b): w for a, row in rows for b, w in zip(names, row, strict=True) if w}


@pytest.mark.parametrize("names", ["lynx,hare,grass", "Hare,lynx,grass"])
def test_names_that_are_a_matrixs_labels_only_reorder_it(names):
    run(2, f"{WEB} --names {names} -o run.h5")
    run(0, f"sweep --runs 1 --vary exchange=0,1 -o runs.csv {WEB} --names {names}")
    for name in ["run.h5", "runs.csv"]:
        assert attacks(name) == {("hare", "grass"): 1, ("lynx", "hare"): 2}
    header = next(csv.reader(Path("runs.csv").read_text().splitlines()))
    assert header[-3:] == [f"count_{name}" for name in names.split(",")]


def test_a_matrixs_weights_keep_every_bit_on_several_ranks():
    weights = np.random.default_rng(1).random((12, 12)) * (1 - np.eye(12))
    np.savetxt("weights.csv", weights, delimiter=",")
    run(2, "ecology --dominance weights.csv --size 8 --steps 0 -o run.h5")
    assert summary(0, "info run.h5")["config"]["dominance"] == weights.tolist()


def test_other_names_rename_and_a_mixture_is_refused():
    run(0, f"{WEB} --names a,b,c -o run.h5")
    assert attacks("run.h5") == {("b", "a"): 1, ("c", "b"): 2}
    refused(
        2, f"{WEB} --names lynx,hare,moss", '"moss" is not one', "grass, hare, lynx"
    )


def test_names_do_not_reorder_the_species_under_a_configs_lists():
    run(0, f"{WEB} -o run.h5")
    Path("c.toml").write_text('names = ["a", "b", "c"]\ncounts = [1, 2, 3]\nsize = 8\n')
    for command in ["ecology", "sweep --runs 1 -o runs.csv ecology"]:
        moved = f"{command} --config run.h5 --names lynx,hare,grass"
        refused(0, moved, "moves lynx", "--dominance")
        refused(0, f"{command} --config c.toml --names b,a,c", "moves b", "--counts")
    given = "ecology --config c.toml --names b,a,c --counts 2,1,3 --steps 0"
    assert summary(0, given)["counts"] == {"a": 1, "b": 2, "c": 3}


@pytest.mark.parametrize(
    ("model", "config", "names"),
    [
        ("ecology", 'dominance = "web.csv"', "lynx,hare,grass"),
        ("ecology", "", "scissors,paper,rock"),
        ("rules", 'rule = ["A -> B @ 1", "B -> C @ 1"]', "C,B,A"),
    ],
)
def test_names_do_not_reorder_species_that_a_config_only_implies(model, config, names):
    Path("c.toml").write_text(f"{config}\ncounts = [1, 2, 3]\nsize = 8\nsteps = 0\n")
    refused(2, f"{model} --config c.toml --names {names}", "moves", "--counts")


def test_two_unicode_forms_of_a_parameter_are_not_two_axes():
    axes = "--vary \u03bc=0,5 --vary \u00b5=0.1"
    rules = "rules --rule 'A -> 0 @ \u00b5' --size 4"
    refused(0, f"sweep --runs 1 {axes} -o runs.csv {rules}", "the same thing")


def test_a_start_is_not_taken_in_order_against_the_names_that_it_shares():
    run(0, f"{WEB} --counts 1,2,3 -o run.h5")
    start = "ecology --init run.h5 --steps 0 --no-output --names"
    refused(0, f"{start} hare,grass,fox", "only some, and grass in another place")
    counts = summary(0, f"{start} grass,hare,fox")["counts"]
    assert counts == {"grass": 1, "hare": 2, "fox": 3}


def test_a_cell_that_may_be_a_name_or_a_number_is_refused():
    Path("start.txt").write_text("1 1 2 3\n" * 4)
    refused(0, "ecology --init start.txt --names 2,1,3", "a name or a number")
