"""The Python package against the command."""

import pickle
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rps_hpc as rps
import xarray as xr
from conftest import ROOT, run, stored, summary

CONTACT = {"rule": ["A -> 0 @ 1", "A 0 -> A A @ birth"], "param": {"birth": 3}}
VOTE = {
    "rule": ["A -> B @ sway", "B -> A @ 1 - sway"],
    "let": {"sway": "1 / (1 + exp(birth * (n(A) - n(B)) / 9))"},
    "param": {"birth": 3},
}
WORLDS = [
    *(
        ("grid", {"size": (40, 24), "schedule": schedule})
        for schedule in ["parallel", "exact"]
    ),
    ("bots", {"size": 60, "counts": 90}),
    *(
        (model, {"size": 24, "schedule": schedule} | parameters)
        for model, parameters in [("ecology", {"exchange": 1}), ("rules", CONTACT)]
        for schedule in ["parallel", "exact", "ensemble"]
    ),
    ("rules", {"size": 24, "schedule": "ensemble"} | VOTE),
    ("rules", {"size": 24, "update": "synchronous"} | VOTE),
]
MODELS = [WORLDS[index] for index in [0, 2, 3, 8]]
MEASURES = "density,unlike,pairs,correlation,clusters"


def make(model, **settings):
    return getattr(rps, model.title())(**settings)


def read_csv(path):
    averages = pd.read_csv(path).filter(regex="^(mean|sd)_")
    return pd.read_csv(path, converters=dict.fromkeys(averages, float))


def flags(settings):
    words = []
    for key, value in settings.items():
        if isinstance(value, dict):
            value = [f"{name}={number}" for name, number in value.items()]
        if isinstance(value, tuple):
            value = "x".join(map(str, value))
        for entry in value if isinstance(value, list) else [value]:
            words += [f"--{key.replace('_', '-')}", str(entry)]
    return shlex.join(words)


@pytest.mark.parametrize("model, settings", WORLDS)
def test_a_world_its_config_and_its_saved_file_give_the_commands_bits(model, settings):
    world = make(model, seed=5, **settings)
    Path("world.toml").write_text(world.config)
    world.advance(7)
    world.save("saved.h5")
    assert summary(0, "info saved.h5")["status"] == "saved"
    twin = pickle.loads(pickle.dumps(world))
    for simulation in [world, twin]:
        simulation.advance(13)
    for words in [
        f"{model} {flags(settings)} --seed 5 --no-output",
        f"{model} --config world.toml --no-output",
        "resume saved.h5",
    ]:
        end = summary(0, f"{words} --steps 20 --stop never")
        assert end["digest"] == world.digest == twin.digest
        assert end["counts"] == world.counts
    assert list(stored("saved.h5")["step"]) == list(range(7, 21))
    assert sorted(path.name for path in Path().iterdir()) == ["saved.h5", "world.toml"]


@pytest.mark.parametrize("model, settings", MODELS)
def test_a_run_is_laid_out_like_the_run_file(model, settings):
    recording = {"steps": 20, "snapshot_every": 6, "count_every": 3, "measure_every": 4}
    recording["measure"] = "density" if model == "bots" else MEASURES
    run(0, f"{model} {flags(settings | recording)} --seed 5 -o run.h5")
    found = make(model, seed=5, **settings).run(**recording)
    with rps.open("run.h5") as expected:
        xr.testing.assert_identical(found, expected)
        for name, variable in expected.variables.items():
            assert variable.dtype.kind in "OU" or found[name].dtype == variable.dtype


def test_a_run_has_the_default_stop_and_the_samples_of_the_command():
    settings = {"size": 8, "steps": 900, "measure": "density,unlike", "seed": 5}
    run(0, f"ecology {flags(settings)} --exchange 1 --reproduction 0.05 -o run.h5")
    found = make("ecology", exchange=1, reproduction=0.05, **settings).run()
    assert found.status == "frozen" and found.sample_step.size > 10
    with rps.open("run.h5") as expected:
        xr.testing.assert_identical(found, expected)
    with pytest.warns(UserWarning, match="missing steps are then left out"):
        rps.sweep("ecology", runs=1, stop="winner", **settings)


@pytest.mark.parametrize("step, first", [(700, 2500), (4000, 4000)])
def test_a_saved_world_is_averaged_over_the_run_that_it_is_resumed_to(step, first):
    world = make("rules", size=16, seed=1, measure="density,unlike", **CONTACT)
    world.advance(step)
    world.save("saved.h5")
    report = summary(0, "resume saved.h5 --steps 5000")
    assert (report["average_from"], report["average_to"]) == (first, 5000)
    densities = stored("saved.h5")["counts"][first - step :] / 256
    assert report["mean_density_A"]["mean"] == pytest.approx(densities.mean())
    assert report["mean_unlike"]["mean"] == 0


def test_one_mutant_may_be_given_by_its_count_or_as_an_invader():
    rules = {"rule": ["M W -> M M @ 2", "W M -> W W @ 1"], "size": 4}
    assert rps.Rules(counts=[1, "rest"], **rules).counts == {"M": 1, "W": 15}
    with pytest.warns(UserWarning, match="one W invades a sea of M"):
        rps.Rules(start="invader", **rules)


@pytest.mark.parametrize("model, settings", WORLDS)
def test_a_sweep_gives_the_rows_of_the_csv(model, settings):
    settings = settings | {"steps": 12, "seed": 3, "runs": 70, "measure": "density"}
    settings["vary"] = {"counts": [[9, 9, 9], [20, 5, 5]]}
    vary = "--vary counts=9,9,9/20,5,5"
    settings.pop("counts", None)
    if model == "rules":
        settings["vary"] = {"birth": np.array([1.0, 2]), "size": [8, (12, 6)]}
        vary = "--vary birth=1:2:2 --vary size=8,12x6"
        del settings["size"]
    fixed = {key: value for key, value in settings.items() if key != "vary"}
    run(0, f"sweep {model} {flags(fixed)} {vary} -o runs.csv")
    expected = read_csv("runs.csv")
    assert len(expected) >= 140
    for found in [rps.sweep(model, threads=3, **settings), rps.open("runs.csv")]:
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.mark.parametrize("schedule", ["parallel", "ensemble"])
def test_arrays_count_as_the_files_that_hold_them(schedule):
    draw = np.random.default_rng(1).integers
    init, habitat = draw(0, 2, (12, 20)), draw(1, 3, (12, 20))
    np.save("init.npy", init)
    np.save("habitat.npy", habitat)
    settings = CONTACT | {"param": {"birth": "1,4"}, "schedule": schedule, "seed": 2}
    words = f"rules {flags(settings)} --init init.npy --habitat habitat.npy --steps 9"
    expected = summary(0, f"{words} --no-output")["digest"]
    for form in [
        lambda cells: cells.tolist(),
        lambda cells: np.asfortranarray(cells, ">f4"),
        lambda cells: cells.astype("f2").repeat(2, 1)[:, ::2],
        lambda cells: xr.DataArray(cells.astype("u8")),
    ]:
        world = rps.Rules(init=form(init), habitat=form(habitat), **settings)
        world.cells = form(init)
        world.advance(4)
        world = pickle.loads(pickle.dumps(world))
        world.save("saved.h5", force=True)
        world.advance(5)
        assert world.digest == expected
    world = rps.Rules(init=Path("init.npy"), habitat="habitat.npy", **settings)
    assert world.run(9).habitat.values.tolist() == habitat.tolist()
    assert world.digest == expected
    run(0, f"sweep {words} --runs 5 -o runs.csv")
    rows = rps.sweep("rules", init=init, habitat=habitat, steps=9, runs=5, **settings)
    pd.testing.assert_frame_equal(rows, pd.read_csv("runs.csv"))
    Path("habitat.npy").unlink()
    assert summary(0, "resume saved.h5 --steps 9")["digest"] == expected


def test_a_matrix_and_bots_may_be_arrays():
    matrix = np.roll(np.eye(5, dtype="f4"), -1, 1)
    world = rps.Ecology(size=16, dominance=np.asfortranarray(matrix), seed=1)
    assert world.config == rps.Ecology(size=16, species=5, seed=1).config
    bots = rps.Bots(size=50, counts=30, seed=1)
    rows = np.column_stack([bots.position, bots.bot_species, bots.heading])
    for init in [rows, pd.DataFrame(rows, columns=["x", "y", "species", "heading"])]:
        assert rps.Bots(size=50, init=init, seed=1).digest == bots.digest


def test_a_changed_world_goes_on_in_the_command_on_any_ranks_and_is_measured():
    world = rps.Ecology(size=256, exchange=1, seed=1, steps=30, measure="unlike")
    world.advance(11)
    world.cells = np.where(world.cells == 1, 0, world.cells)
    world.set(selection=0.5, mutation=0.01, seed=2)
    world.save("saved.h5")
    run(0, "plot saved.h5")
    record = world.run()
    assert summary(2, "resume saved.h5")["digest"] == world.digest
    assert summary(0, "resume saved.h5 --steps 31")["steps"] == 31
    with rps.open("saved.h5") as file:
        xr.testing.assert_equal(file.unlike[:-1], record.unlike)
        assert file.measure_step[0] == 11


@pytest.mark.parametrize("model, settings", MODELS[:2])
def test_a_saved_world_goes_on_in_parts_and_none_may_be_missing(model, settings):
    world = make(model, seed=1, snapshot_every=2, stop="never", **settings)
    world.advance(2)
    world.save("run.h5")
    run(2, "resume run.h5 --steps 6 --writers 2")
    expected = world.run(4)
    with rps.open("run.h5") as file:
        xr.testing.assert_equal(file, expected)
    Path("run.h5.parts/job2-writer0.h5").unlink()
    with pytest.raises(ValueError, match="job2-writer0.h5 is missing"):
        rps.open("run.h5")


@pytest.mark.parametrize(
    "path",
    sorted((ROOT / "tests/fixtures").glob("*/*.h5")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_every_released_file_opens_lazily(path):
    expected = stored(path)
    with rps.open(path) as file:
        assert not any(array.variable._in_memory for array in file.data_vars.values())
        assert file.data_vars and pickle.loads(pickle.dumps(file)).identical(file)
        for name, array in file.data_vars.items():
            values = array.fillna(255).values if name == "habitat" else array.values
            if name == "node_label" and expected[name].ndim == 2:
                expected[name] = np.array(
                    [b"".join(row).decode() for row in expected[name]]
                )
            np.testing.assert_array_equal(
                values.astype(expected[name].dtype), expected[name]
            )


@pytest.mark.parametrize("version", [1, 2])
def test_a_sweep_opens_however_it_was_saved(version):
    path = ROOT / f"tests/fixtures/format-{version}/sweep.csv"
    expected = read_csv(path)
    pd.testing.assert_frame_equal(rps.open(path), expected, check_exact=True)
    for options in [
        {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"},
        {"sep": "\t", "encoding": "utf-16", "na_rep": "NA", "lineterminator": "\r\n"},
    ]:
        expected.to_csv("saved.csv", **options)
        pd.testing.assert_frame_equal(rps.open("saved.csv"), expected, check_exact=True)
