"""Sweeps over the parameters of rules, and over single entries of lists and of the matrix."""

import csv
from pathlib import Path

import numpy as np
import pytest
from conftest import refused, run, summary

ECOLOGY = "ecology --size 16 --steps 15 --stop never"
RULES = "rules --rule 'A -> 0 @ d' --rule 'A 0 -> A A @ D + birth_Rate' --steps 15"


def rows(name="runs.csv"):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def assert_replays(row, command):
    counts = summary(0, f"{command} --seed {row['seed']} --no-output")["counts"]
    assert counts == {name: int(row[f"count_{name}"]) for name in counts}


@pytest.mark.parametrize(
    "fixed, key, flag",
    [
        ("--replacement 0.5", "replacement.rock", "--replacement {},0.5,0.5"),
        ("--names a,b.c,d", "death.b.c", "--death 0,{},0"),
        ("", "dominance.rock.2", "--dominance [[0,{},1],[1,0,0],[0,1,0]]"),
        ("--dominance web.csv", "dominance.fox.hen", "--dominance [[0,{}],[0.5,0]]"),
        ("--counts 50", "counts.Paper", "--counts 50,{},50"),
    ],
)
def test_an_entry_is_varied_alone(fixed, key, flag):
    Path("web.csv").write_text("fox,hen\n0,1\n0.5,0\n")
    sweep = f"sweep --vary {key}=1:3:3 -o runs.csv {ECOLOGY} {fixed}"
    run(2, f"{sweep} --runs 1")
    assert summary(0, f"{sweep} --runs 2")["played"] == 3
    assert [row[f"vary_{key}"] for row in rows()] == list("112233")
    assert_replays(rows()[3], f"ecology --config runs.csv.toml {flag.format(2)}")
    run(0, f"plot runs.csv --across {key}")


def test_parameters_are_varied_by_their_own_names():
    axes = "--vary d=1/4,1 --vary birth_Rate=-0.5,2 --vary neighbours=4,all"
    sweep = f"sweep --seed 1 {axes} -o runs.csv {RULES} --size 16 --param D=1"
    run(3, f"{sweep} --runs 1")
    assert (
        summary(0, "sweep --config runs.csv.toml --runs 2 -o runs.csv")["played"] == 8
    )
    points = summary(0, "analyze runs.csv")["points"]
    assert points[1]["values"] == {"d": 0.25, "birth_Rate": -0.5, "neighbours": "all"}
    replay = "rules --config runs.csv.toml --param d=0.25 --neighbours all"
    refused(0, f"{replay} --seed 1", "--param birth_Rate")
    assert_replays(rows()[2], f"{replay} --param birth_Rate=-0.5")
    assert {row["stop"] for row in rows()} == {"steps", "absorbed"}
    refused(0, f"{sweep} --runs 2 --param D=2", "param is")
    run(0, "plot runs.csv")


def test_a_config_varies_a_class_of_its_habitat():
    np.save("land.npy", np.tile([1, 2], (16, 8)))
    config = "habitat = 'land.npy'\n[param]\nd = [1, 0.5]\nD = 1\nbirth_Rate = 1\n"
    Path("study.toml").write_text(f"{config}[vary]\nd.2 = [0, 2]\nD = '1,2/3,4/'\n")
    run(2, f"sweep --runs 1 -o runs.csv {RULES} --config study.toml")
    assert [(row["vary_d.2"], row["vary_D"]) for row in rows()][2] == ("2", "1,2")
    replay = "rules --config runs.csv.toml --param d=1,2 --param D=1,2"
    assert_replays(rows()[2], replay)


def test_a_slash_that_may_divide_or_part_lists_is_refused_with_both_spellings():
    np.save("land.npy", np.tile([1, 2], (16, 8)))
    sweep = "sweep --runs 1 -o runs.csv rules --rule 'A -> 0 @ b' --habitat land.npy"
    both = ["'0,(1/3),1' for 3 numbers", "0,1/3,1/ for 2 lists"]
    refused(2, f"{sweep} --vary b=0,1/3,1", *both)
    Path("numbers.toml").write_text("[vary]\nb = [0, '1/3', 1]\n")
    Path("lists.toml").write_text("[vary]\nb = [[0, '1/4'], [3, 1]]\n")
    for flags, values in [
        ("--vary b=0,(1/3),1", ["0", str(1 / 3), "1"]),
        ("--config numbers.toml", ["0", str(1 / 3), "1"]),
        ("--config lists.toml", ["0,0.25", "3,1"]),
        ("--vary b=1,2/0,3", ["1,2", "0,3"]),
        ("--vary b=0,1/3,1/", ["0,1", "3,1"]),
    ]:
        run(0, f"{sweep} {flags} --force")
        assert [row["vary_b"] for row in rows()] == values
    # The settings that a sweep writes have no fractions, so there a slash parts lists.
    assert '"b=0,1/3,1"' in Path("runs.csv.toml").read_text()
    assert (
        summary(0, "sweep --config runs.csv.toml --runs 2 -o runs.csv")["played"] == 2
    )


def test_a_slash_divides_unless_it_parts_lists():
    np.save("land.npy", np.tile([1, 2], (16, 8)))
    axes = "--vary d=1/4,1/2 --vary D=2/4 --vary birth_Rate=-0.5:0.5:3"
    run(0, f"sweep --runs 1 -o runs.csv {axes} {RULES} --habitat land.npy")
    assert [list(row.values())[:3] for row in rows()][2:4] == [
        ["0.25", "0.5", "0.5"],
        ["0.5", "0.5", "-0.5"],
    ]


@pytest.mark.parametrize(
    "flags, phrase",
    [
        (f"--vary replacement.fox=1 {ECOLOGY}", "one of rock, paper, scissors"),
        (f"--vary dominance.1.1=1 {ECOLOGY}", "dominance.PREDATOR.PREY"),
        (f"--vary dominance=1 {ECOLOGY}", "one entry of the matrix"),
        (f"--vary death.1=1 --vary death.rock=1 {ECOLOGY}", "set the same thing"),
        (f"--vary exchange=1/4 {ECOLOGY}", "1/4 may be a fraction or two values"),
        (f"--vary death=0,1,1/2 {ECOLOGY}", "1/2 may be a fraction"),
        (f"--vary death.1=-1 {ECOLOGY}", "from 0 to"),
        (f"--vary birth_rate=1 {RULES}", "the nearest is birth_Rate"),
        (f"--vary d.2=1 {RULES}", "add --habitat"),
        (f"--vary d=1,-1 {RULES} --param D=1 --param birth_Rate=1", "at d=-1: rule 1"),
    ],
)
def test_a_bad_axis_is_refused(flags, phrase):
    refused(2, f"sweep --runs 1 -o runs.csv {flags}", phrase)
