"""Rates that read the cells, and synchronous updating, through the command."""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, assert_same, refused, run, stored, summary
from test_scale import NOTE_PEAK_MEMORY


def example(name):
    return f"rules --config {ROOT}/examples/{name}.toml"


def around(values, boundary):
    """The values at each site's eight neighbours. Those behind a wall are 0."""
    padded = np.pad(values, 1, "wrap" if boundary == "periodic" else "constant")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
    return np.delete(windows.reshape(*values.shape, 9), 4, axis=2)


def life(cells, boundary):
    alive = around(cells, boundary).sum(axis=2)
    return (alive == 3) | ((alive == 2) & (cells == 1))


def nowak_may(cells, boundary):
    partners = around(cells == 1, boundary).sum(axis=2)
    earned = [(cells == 1) * (partners + 1), (cells == 2) * 1.9 * partners]
    best = [np.maximum(own, around(own, boundary).max(axis=2)) for own in earned]
    return np.select([best[0] > best[1], best[0] < best[1]], [1, 2], cells.astype(int))


@pytest.mark.parametrize("boundary", ["periodic", "walls"])
@pytest.mark.parametrize("name, step", [("life", life), ("nowak-may", nowak_may)])
def test_a_synchronous_game_is_that_of_numpy(name, step, boundary):
    flags = f"--size 530x200 --boundary {boundary} --steps 4 --snapshot-every 1"
    end = summary(3, f"{example(name)} {flags} -o run.h5")
    cells = stored("run.h5")["cells"]
    assert end["ranks_used"] > 1 and len(cells) == 5
    for before, after in pairwise(cells):
        assert (before != after).any() and (after == step(before, boundary)).all()


def test_one_defector_grows_into_a_kaleidoscope():
    flags = "--start invader --density 1 --size 31 --steps 12 -o run.h5"
    said = run(0, f"{example('nowak-may')} {flags}").stderr
    assert "one D invades a sea of C" in said
    last = stored("run.h5")["cells"][-1]
    assert (last == 2).sum() > 50 and (last == np.rot90(last)).all()


@pytest.mark.parametrize(
    "model",
    [
        f"{example('goods')} --param r=4,5 --exchange 0.1",
        f"{example('loners')} --param b=1.2,1.6 --let 'adopt=(payoff < other(payoff)) * K * (2 + sin(t))'",
        f"{example('dilemma')} --param b=1.2,1.6 --update synchronous --neighbours 8",
        f"{example('goods')} --param r=4,5 --schedule ensemble --boundary walls",
    ],
    ids=["goods", "in time", "synchronous", "ensemble"],
)
def test_a_game_has_the_same_bits_on_any_ranks_and_across_a_stop(model, stop_at):
    np.save("land.npy", np.random.default_rng(1).integers(1, 3, (270, 640), "u1"))
    flags = f"{model} --habitat land.npy --seed 3 --steps 4 --measure density,unlike"
    whole = summary(0, f"{flags} -o whole.h5")
    stop_at(2, 2, f"{flags} -o run.h5")
    Path("land.npy").unlink()
    assert summary(7, "resume run.h5")["digest"] == whole["digest"]
    assert_same(stored("run.h5"), stored("whole.h5"))
    again = summary(0, "rules --config run.h5 --kernel portable --no-output")
    assert again["digest"] == whole["digest"]


@pytest.mark.parametrize(
    "model, digest",
    [
        (f"{example('dilemma')} --size 256", "de348577ca802491"),
        (f"{example('dilemma')} --size 40", "6fa45a89e5b5ff73"),
        (f"{example('goods')} --size 400x200", "c6255c738d5988d7"),
        (f"{example('goods')} --schedule ensemble", "fc1990af1b853803"),
        (f"{example('fixation')} --size 30 --counts 450", "2f079bf779062b18"),
        (f"{example('ising')} --update synchronous", "52d4a0b45108c384"),
    ],
    ids=range(6),
)
def test_digests_are_pinned(model, digest):
    assert summary(0, f"{model} --seed 1 --steps 5 --no-output")["digest"] == digest


def test_a_name_overrides_only_itself_and_is_stored_as_text():
    flags = "--size 16 --steps 1 --let 'pot=r * (n(C) == 4)' -o run.h5"
    run(0, f"{example('goods')} {flags}")
    file = stored("run.h5")
    assert file["let"].splitlines()[2:] == [
        "payoff = pot + sum(pot) - members * is(C)",
        "pot = r * (n(C) == 4)",
    ]
    assert "update" not in file


@pytest.mark.parametrize("schedule", ["exact", "ensemble"])
def test_a_fixation_study_stops_at_fixation_and_its_rows_replay(schedule):
    flags = f"--runs 640 --seed 1 --schedule {schedule} -o runs.csv"
    run(2, f"sweep {flags} {example('fixation')}")
    rows = pd.read_csv("runs.csv")
    assert set(rows.stop) == {"absorbed"} and set(rows.count_C) == {0, 36}
    assert rows.steps.max() < 1000
    won = rows[rows.count_C == 36].iloc[0]
    replay = summary(0, f"rules --config runs.csv.toml --seed {won.seed} --no-output")
    assert (replay["steps"], replay["counts"]["C"]) == (won.steps, 36)


def test_whole_groups_have_the_dilemmas_share():
    flags = "--runs 128 --seed 1 --schedule ensemble -o runs.csv"
    run(2, f"sweep {flags} {example('dilemma')} --size 128")
    # The reference has an error of 0.0009, and these runs one of about 0.001.
    assert abs(pd.read_csv("runs.csv").count_C.mean() / 128**2 - 0.5205) < 0.005


def test_a_synchronous_sweep_has_whole_steps_and_independent_runs():
    sweep = f"sweep --runs 3 --seed 1 {example('life')} --size 8 --steps 9"
    (point,) = summary(0, f"{sweep} --schedule ensemble -o a.csv")["points"]
    assert point["schedule"] == "exact" and point.get("mean_time") is None
    run(0, f"{sweep} -o b.csv")
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    run(0, f"{sweep} --vary update=random,synchronous -o both.csv")
    assert len(set(pd.read_csv("both.csv").vary_update)) == 2


@pytest.mark.parametrize("name", ["n", "sum", "is", "if", "log", "update", "let"])
def test_a_parameter_may_be_named_like_a_new_term_or_flag(name):
    def rows(name, more=""):
        model = f"rules --rule 'A -> 0 @ {name}' --size 9 --steps 1 {more}"
        run(
            0,
            f"sweep --runs 2 --seed 1 --vary {name}=0.2,1 --force -o runs.csv {model}",
        )
        assert len(summary(0, "analyze runs.csv")["points"]) == 2
        table = pd.read_csv("runs.csv")
        flags = f"--seed {table.seed[0]} --param {name}=0.2 --no-output"
        replay = summary(0, f"rules --config runs.csv.toml {flags}")
        assert replay["counts"]["A"] == table.count_A[0]
        return list(table.count_A)

    assert rows(name)[0] > rows(name)[3] > 0
    assert rows(name, "--update synchronous")[3] == 0


@pytest.mark.parametrize(
    "flags, phrases",
    [
        ("--rule 'A -> 0 @ x' --let x=y --let y=x", ["--let y", "column 1", "cycle"]),
        ("--rule 'A -> 0 @ other(1)'", ["rule 1", "column 10", "no neighbour"]),
        ("--rule 'A -> 0 @ sum(sum(sum(sum(n(A)))))'", ["column 26", "limit of 4"]),
        ("--rule 'A -> 0 @ 3 - n(A)'", ["column 10", "negative (-1)", "n(A) = 4"]),
        ("--rule 'A -> 0 @ 4 - n(A) - t'", ["rule 1", "n(A) = 4", "negative"]),
        ("--rule 'A -> 0 @ most(is(A))' --schedule parallel", ["rule 1", "most(...)"]),
        ("--rule 'A -> 0 @ x' --let x=1 --param x=1", ["--param and --let"]),
        ("--rule 'A -> 0 @ 2' --update synchronous", ["add up to 2"]),
        (
            "--rule 'A -> 0 @ 1' --update synchronous --schedule parallel",
            ["leave out --schedule"],
        ),
    ],
)
def test_bad_rules_are_refused_before_the_run(flags, phrases):
    refused(2 * ("n(A)" in flags), f"rules {flags}", *phrases)


@pytest.mark.parametrize(
    "ranks, flags",
    [(3, "--update synchronous"), (2, ""), (0, "--schedule ensemble --size 40")],
)
def test_a_rate_that_turns_invalid_on_the_way_loses_nothing(ranks, flags):
    rules = "--rule '0 -> A @ 0.05' --rule 'A -> 0 @ 0.1 - share(A) / 2'"
    model = f"rules {rules} --size 300 --counts 0 --seed 1 {flags}"
    said = run(ranks, f"{model} -o run.h5", 1).stderr
    assert said.count("error: ") == 1
    assert "rule 2" in said and "negative" in said and "share(A) = 0.2" in said
    step = int(said.split("in step ")[1].split(":")[0]) - 1
    expected = summary(0, f"{model} --steps {step} --no-output")["digest"]
    assert summary(0, f"resume run.h5 --steps {step}")["digest"] == expected
    said = run(ranks, f"sweep --runs 3 -o runs.csv {model}", 1).stderr
    assert said.count("error: ") == 1 and "rule 2" in said


@pytest.mark.slow
def test_a_game_takes_under_four_bytes_a_cell():
    np.save("land.npy", np.tile(np.arange(1, 3, dtype="u1"), (12000, 6000)))
    flags = f"{example('goods')} --param r=4,5 --habitat land.npy --steps 1 --no-output"
    summary(2, flags, [sys.executable, "-c", NOTE_PEAK_MEMORY])
    Path("land.npy").unlink()
    peaks = [int(note.read_text()) for note in Path().glob("*.peak")]
    print(f"bytes a cell: {sum(peaks) / 12000**2}")
    assert len(peaks) == 2 and sum(peaks) < 4 * 12000**2


def test_a_loose_bound_gets_a_note_and_a_tight_one_none():
    for rate, is_loose in [("exp(x - x)", True), ("exp(x)", False)]:
        model = f"rules --rule 'A -> 0 @ {rate}' --let 'x=5 * share(A)' --size 8"
        said = run(0, f"{model} --steps 1 --no-output").stderr
        assert ("min(BOUND, ...)" in said) == is_loose
