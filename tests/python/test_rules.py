"""The command rules: its files, its habitats, its stops and its refusals."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import ROOT, assert_same, refused, run, stored, summary
from PIL import Image

CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ birth'"
SEASONAL = (
    "rules --rule 'A -> 0 @ death * (1 + sin(t))' --rule 'A 0 -> A A @ 2' "
    "--rule '* B -> B * @ 0.3' --rule '0 -> B @ 0.01' --param death=0.2,1,1/3 "
    "--habitat land.npy --seed 3 --steps 8 --snapshot-every 3"
)


def land(shape=(200, 600)):
    classes = np.random.default_rng(1).integers(1, 4, shape, dtype="u1")
    np.save("land.npy", classes)
    return classes


@pytest.mark.parametrize(
    "world, ranks",
    [
        ("", 4),
        ("--schedule parallel", 4),
        ("--boundary walls --neighbours 8", 3),
        ("--neighbours all", 0),
        ("--schedule ensemble", 0),
    ],
)
def test_a_habitat_is_stored_and_resumes_without_its_file(world, ranks, stop_at):
    classes = land()
    whole = summary(0, f"{SEASONAL} {world} -o whole.h5 --kernel portable")
    stop_at(5, ranks, f"{SEASONAL} {world} -o run.h5")
    os.remove("land.npy")
    assert summary(ranks // 2, "resume run.h5")["digest"] == whole["digest"]
    assert_same(stored("run.h5"), stored("whole.h5"))
    again = summary(ranks, "rules --config run.h5 --no-output")
    assert again["digest"] == whole["digest"]
    with xr.open_dataset("run.h5") as file:
        assert file.habitat.dims == ("y", "x") and file.habitat.dtype == "u1"
        assert np.array_equal(file.habitat, classes)
        assert file.rule.splitlines()[1] == "A 0 -> A A @ 2"
    with h5py.File("run.h5") as file:
        assert list(file["param"].attrs["death"]) == [0.2, 1, 1 / 3]


def test_a_lost_run_file_is_rebuilt_with_the_habitats_own_file(stop_at):
    classes = land((64, 64))
    whole = summary(0, f"{SEASONAL} --no-output")
    stop_at(5, 0, f"{SEASONAL} -o run.h5")
    Path("run.h5").write_bytes(b"")
    os.rename("land.npy", "moved.npy")
    refused(0, "resume run.h5", "habitat", "put land.npy back")
    os.rename("moved.npy", "land.npy")
    assert summary(0, "resume run.h5")["digest"] == whole["digest"]
    assert np.array_equal(stored("run.h5")["habitat"], classes)


def test_batch_carries_a_habitat_on(stop_at):
    land((64, 64))
    whole = summary(0, f"{SEASONAL} --no-output")
    stop_at(5, 0, f"{SEASONAL} -o run.h5")
    refused(0, f"batch {SEASONAL} -o run.h5 -- --param death=1", "another run")
    os.remove("land.npy")
    assert summary(2, f"batch {SEASONAL} -o run.h5")["digest"] == whole["digest"]


@pytest.mark.parametrize("schedule", ["parallel", "exact", "ensemble"])
@pytest.mark.parametrize("name", ["land.npy", "land.csv", "land.png"])
def test_the_class_of_the_actor_decides(name, schedule):
    classes = land((40, 300))
    np.savetxt("land.csv", classes, fmt="%d", delimiter=",")
    Image.fromarray(classes).save("land.png")
    np.save("start.npy", np.ones_like(classes))
    rules = "rules --rule 'A * -> B * @ k' --param k=0,30,0 --init start.npy"
    run(0, f"{rules} --habitat {name} --schedule {schedule} --steps 1 -o run.h5")
    assert np.array_equal(stored("run.h5")["cells"][-1] == 2, classes == 2)


def test_a_run_ends_when_no_count_can_change():
    end = summary(2, f"{CONTACT} --param birth=0.5 --size 16x256 -o run.h5")
    assert (end["stop"], end["counts"], end["winner"]) == ("absorbed", {"A": 0}, None)
    counts = stored("run.h5")["counts"][:, 0]
    assert counts[-2] > 0 and stored("run.h5")["first_extinction"] == end["steps"]
    assert "no count can change" in run(0, "resume run.h5").stdout
    assert "no count can change" in run(0, "info run.h5").stdout
    for command in ["plot", "movie", "analyze", "export"]:
        run(0, f"{command} run.h5")


def test_a_species_may_start_at_0_and_a_rate_at_any_time():
    end = summary(
        0, "rules --rule '0 -> A @ 9*(t >= 5)' --density 0 --size 8 -o run.h5"
    )
    assert (end["stop"], end["winner"]) == ("absorbed", "A")
    assert list(stored("run.h5")["counts"][5:7, 0] > 0) == [False, True]
    mutants = "ecology --size 16 --counts 200,0,0 --mutation 0.1 --steps 20 --no-output"
    assert summary(0, mutants)["stop"] == "steps"


def test_species_that_ignore_each_other_get_no_advice_to_play_on():
    still = "ecology --species 4 --counts 30,0,30,0 --size 10 --exchange 0 --no-output"
    assert "--stop absorbed" in run(0, still).stdout
    assert "--steps" not in run(0, still).stdout
    end = summary(0, f"{still} --stop absorbed")
    assert end["stop"] == "absorbed" and sum(end["counts"].values()) == 100


def test_a_rate_that_fails_late_stops_all_ranks_and_loses_nothing():
    # So long a rule is checked only a little way ahead.
    padding = "+0*t" * 120
    rules = (
        f"--rule 'A -> A @ 1{padding}' " * 20
        + "--rule 'A -> 0 @ 0*(t > 0) - (t >= 1200)'"
    )
    job = run(2, f"rules {rules} --size 8x256 --steps 2000 -q -o run.h5", 1)
    assert job.stderr.count("error: rule 21") == 1 and "t = 1200" in job.stderr
    assert stored("run.h5")["status"] == "bad-rate"
    refused(0, "resume run.h5", "rule 21", "--steps 1200")
    assert summary(0, "resume run.h5 --steps 1200")["stop"] == "steps"


def test_a_ring_is_drawn_against_time():
    voter = f"rules --config {ROOT}/examples/voter.toml --neighbours 2 --size 600x1"
    digest = summary(0, f"{voter} --seed 1 -o run.h5")["digest"]
    assert summary(2, f"{voter} --seed 1 --no-output")["digest"] == digest
    assert len(stored("run.h5")["snapshot_step"]) == 501
    run(0, "plot run.h5 --panel snapshots -o ring.png")
    picture = np.asarray(Image.open("ring.png").convert("RGB"))
    is_first = (picture == (213, 94, 0)).all(axis=2)
    lines = is_first[is_first.sum(axis=1) > 100]
    edges = (lines[:, 1:] != lines[:, :-1]).sum(axis=1)
    assert len(lines) > 600 and edges[5] > 3 * edges[-5] > 0


@pytest.mark.parametrize(
    "flags, phrases",
    [
        ("", ["rule 2", "column 14", "--param birth=VALUE"]),
        ("--param brith=2", ["birth has no value", "no rule uses brith"]),
        ("--param birth=2 --param k=1", ["no rule uses the parameter k"]),
        ("--param birth=2 --param size=1", ["size is named like a flag"]),
        ("--param birth=2 --param A=1", ["named like a species"]),
        ("--param birth=-1", ["rule 2", "t = 0", "negative"]),
        ("--param birth=2,3", ["--habitat", "point for decimals"]),
        ("--param birth=2 --names B", ["rule 1", "column 1", "not in --names"]),
        (
            "--param birth=2 --rule 'A -> 0 @ 1 - t/50'",
            ["rule 3", "t = 50 ", "--steps 50"],
        ),
        ("--param birth=2 --rule 'A empty -> A A @ 1'", ["column 3", "write 0"]),
        ("--param birth=2 --size 100x1", ["for a ring, use --neighbours 2"]),
        (
            "--param birth=2 --size 101x1 --neighbours 2 --schedule parallel",
            ["--size 102x1"],
        ),
        ("--param birth=2 --rule 'A -> 0 @ t == 9'", ["column 10", "floor(t) == 100"]),
        ("--param birth=2,3 --habitat land.npy", ["2 values", "up to 3"]),
        ("--param birth=2 --habitat land.npy --size 8", ["contradicts land.npy"]),
        ("--param birth=2 --habitat zeros.txt", ["2 cells with no class", "add 1"]),
        ("--param birth=2 --habitat high.txt", ["no class of habitat"]),
    ],
)
def test_a_mistake_gets_one_message(flags, phrases):
    land((4, 4))
    Path("zeros.txt").write_text("0 1\n1 0\n")
    Path("high.txt").write_text("1,2\n16,1\n")
    refused(2, f"{CONTACT} {flags}", *phrases)


def test_a_word_for_a_vacancy_is_a_species_only_if_it_is_listed():
    for word in ["None", "ø", "vacancy"]:
        rules = f"rules --rule 'A -> {word} @ 1' --size 8 --steps 1 --force -o run.h5"
        refused(0, rules, f"{word} would be a species; write 0", "--names")
    assert list(summary(0, f"{rules} --names A,{word}")["counts"]) == ["A", word]
    assert summary(0, "resume run.h5 --steps 2")["steps"] == 2


@pytest.mark.parametrize("command", ["rules", "sweep --runs 1 -o runs.csv rules"])
def test_a_star_that_may_be_meant_as_a_vacancy_is_explained(command):
    rules = "--rule '* -> CO @ 1' --rule '* * -> O O @ 1' --rule '* -> 0 @ 1'"
    notes = run(
        2, f"{command} {rules} --rule 'O * -> * O @ 1' --size 8x256 --steps 1 -q"
    ).stderr
    assert notes.count("* is every state") == 2
    assert 'rule 1, "* -> CO @ 1"' in notes and "write 0" in notes


def test_a_parameter_has_one_name_in_any_unicode_form():
    micro, mu = "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"
    Path("c.toml").write_text(f'rule = "A -> 0 @ {micro}"\nparam = {{"{micro}" = 1}}')
    rules = "rules --config c.toml --size 8 --seed 1 --steps 1"
    for name in [micro, mu]:
        run(0, f"{rules} --param {name}=0.25 -o {name}.h5")
    assert_same(stored(f"{mu}.h5"), stored(f"{micro}.h5"))
    # Rates that have both forms keep them apart.
    both = f"--rule 'A -> 0 @ {micro} - {mu}' --param {micro}=3 --param {mu}=3"
    assert summary(0, f"{rules} {both} --no-output")["counts"] == {"A": 48}


def test_too_many_rules_are_refused():
    Path("many.toml").write_text(f"rule = {['A -> 0 @ 1'] * 2001}")
    refused(0, "rules --config many.toml", "the limit is 2000 rules")


def test_a_parameter_displaces_only_its_namesake():
    seasons = f"rules --config {ROOT}/examples/seasons.toml --size 16 --steps 1"
    job = run(0, f"{seasons} --param swing=0.1 -o run.h5")
    assert "1 species (A)" in job.stderr
    with h5py.File("run.h5") as file:
        assert dict(file["param"].attrs) == {"birth": 2.2, "swing": 0.1, "year": 100}


def test_rings_are_measured_along_their_rows():
    run(0, "ecology --neighbours 2 --size 300x4 --steps 30 -o run.h5")
    cells = stored("run.h5")["cells"][-1]
    left, right = cells, np.roll(cells, -1, 1)
    expected = (left != right)[(left > 0) & (right > 0)].mean()
    last = summary(0, "analyze run.h5")["snapshots"][-1]
    assert last["unlike"] == pytest.approx(expected) and last["wavelength"] is None
