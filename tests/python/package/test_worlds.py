"""What only the Python package does: changes, copies, threads and signals."""

import copy
import io
import multiprocessing
import pickle
import re
import subprocess
import sys
import threading
import unicodedata
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import h5py
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import rps_hpc as rps
from conftest import ROOT, run, wait_for
from PIL import Image

CONTACT = {"rule": ["A -> 0 @ 1", "A 0 -> A A @ birth"], "size": 16, "seed": 1}


def test_copies_are_independent_and_damage_spreads_from_one_cell():
    world = rps.Ecology(size=64, exchange=1, seed=1)
    world.advance(5)
    for twin in [world.copy(), copy.copy(world), copy.deepcopy(world)]:
        cells = twin.cells
        cells[32, 32] = cells[32, 32] % 3 + 1
        assert twin.digest == world.digest and type(twin) is rps.Ecology
        twin.cells = cells
        assert twin.digest != world.digest and twin.step == 5
    world.advance(1)
    twin.advance(1)
    assert np.abs(np.argwhere(world.cells != twin.cells) - 32).max(initial=0) < 12


def test_set_gives_the_bits_of_a_world_that_began_so():
    for make, before, change, after in [
        (rps.Rules, {"param": {"birth": 1}}, {"birth": 3}, {"param": {"birth": 3}}),
        (rps.Rules, {"param": {"birth": 1}}, *[{"param": {"birth": 3}}] * 2),
        (rps.Ecology, {"exchange": 2}, *[{"mobility": 1e-3}] * 2),
        (rps.Ecology, {}, {"selection.paper": 2}, {"selection": [1, 2, 1]}),
        (
            rps.Ecology,
            {"species": 5},
            {"beats": [1, 3]},
            {"species": 5, "beats": "1,3"},
        ),
        (rps.Bots, {"counts": 9}, {"speed": 2}, {"counts": 9, "speed": 2}),
    ]:
        common = CONTACT if make is rps.Rules else {"size": 16, "seed": 1}
        world, expected = make(**common, **before), make(**common, **after)
        world.set(**change)
        assert world.config == expected.config
        world.advance(5)
        expected.advance(5)
        assert world.digest == expected.digest


def test_run_obeys_stop_and_advance_does_not():
    world = rps.Rules(param={"birth": 0.1}, **CONTACT)
    record = world.run(500)
    assert record.status == "absorbed" and record.step[-1] == world.step < 100
    end = world.step
    world.advance(3)
    assert world.run(4, stop="never").step.values.tolist() == [*range(end + 3, end + 8)]
    world.cells = np.ones((16, 16))
    assert world.run(1, stop="extinction").status == "steps"


def test_a_change_of_rates_chooses_the_schedule_again():
    world = pickle.loads(pickle.dumps(rps.Ecology(size=128, accuracy=2, seed=1)))
    assert 'schedule = "parallel"' in world.config
    world.set(death=0.1)
    assert 'schedule = "exact"' in world.config
    world.set(death=0)
    assert world.config == rps.Ecology(size=128, accuracy=2, seed=1).config
    world.set(schedule="exact")
    world.set(selection=2)
    assert 'schedule = "exact"' in world.config


def test_a_bad_rate_leaves_the_world_before_its_step():
    world = rps.Rules(rule="A -> 0 @ 3 - t", size=8)
    with pytest.raises(ValueError, match="3 - t"):
        world.advance(10)
    assert world.step == 3


def test_bots_can_be_moved_and_converted():
    world = rps.Bots(size=20, counts=2, seed=1)
    world.position = np.arange(12).reshape(6, 2)
    world.heading = np.full(6, -np.pi)
    world.bot_species = [2] * 6
    assert world.counts == {"rock": 0, "paper": 6, "scissors": 0}
    assert world.position[5].tolist() == [10, 11] and world.heading[0] == np.pi


def test_a_world_goes_to_another_process():
    world = rps.Grid(size=32, seed=1)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context) as pool:
        record = pool.submit(rps.Grid.run, world, 5).result(60)
    world.advance(5)
    assert np.array_equal(record.cells[-1], world.cells)


def fresh_seed():
    return re.search(r"seed = (\d+)", rps.Grid(size=4).config)[1]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_draw_seeds_of_their_own():
    seeds = [fresh_seed()]
    for _ in range(3):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            seeds.append(pool.submit(fresh_seed).result(60))
    assert len({*seeds, fresh_seed()}) == 5


def test_a_keyword_matches_its_parameter_although_python_normalises_it():
    micro = "\N{MICRO SIGN}"
    normalised = unicodedata.normalize("NFKC", micro)
    rules = {"rule": f"A -> 0 @ {micro}", "size": 8, "seed": 1}
    worlds = [rps.Rules(param={name: 1}, **rules) for name in [micro, normalised]]
    assert worlds[0].config == worlds[1].config
    worlds[0].set(**{normalised: 2})
    worlds[1].set(param={normalised: 2})
    assert (
        worlds[0].config
        == worlds[1].config
        == rps.Rules(param={micro: 2}, **rules).config
    )
    rows = rps.sweep("rules", runs=1, steps=1, vary={normalised: [0, 99]}, **rules)
    assert rows.count_A.tolist() == [48, 0]


def test_nan_in_an_array_is_an_empty_cell():
    world = rps.Grid(init=[[1, np.nan], [2, 3]])
    assert world.cells.tolist() == [[1, 0], [2, 3]]
    world.cells = np.array([[np.nan, 1], [2, 3]], "f4")
    assert world.cells.tolist() == [[0, 1], [2, 3]]


def test_numpys_print_options_round_nothing():
    bots = pd.DataFrame({"x": [1 / 3] * 3, "y": 1.0, "species": [1, 2, 3]})
    with np.printoptions(legacy="1.13"):
        world = rps.Ecology(size=4, exchange=np.float64(1 / 3), death=np.float32(0.1))
        assert rps.Bots(size=9, init=bots).position[0, 0] == 1 / 3
    assert f"exchange = {1 / 3}\n" in world.config and "death = [0.1," in world.config


def test_the_values_of_a_list_stay_apart():
    rules = {"rule": "A -> 0 @ b", "habitat": np.tile([1, 2], (4, 2)), "steps": 0}
    rows = rps.sweep("rules", runs=1, vary={"b": [0, "1/3", 1]}, **rules)
    assert rows.vary_b.tolist() == [0, 1 / 3, 1]


def test_labelled_counts_are_taken_in_their_own_order_only():
    counts = rps.Ecology(size=4, counts=[1, 2, 3]).run(0).counts[-1]
    expected = {"rock": 1, "paper": 2, "scissors": 3}
    assert rps.Ecology(size=4, counts=counts).counts == expected
    names = ["scissors", "paper", "rock"]
    assert rps.Ecology(size=4, counts=counts[::-1], names=names).counts == expected
    with pytest.raises(TypeError, match="counts would lose its labels"):
        rps.Ecology(size=4, counts=counts[::-1])
    with pytest.raises(TypeError, match="counts would lose its labels"):
        rps.sweep("grid", runs=1, size=4, vary={"counts": [counts, counts[::-1]]})
    rules = {"rule": ["paper -> rock @ 1", "scissors -> rock @ 1"], "size": 4}
    with pytest.raises(TypeError, match="counts would lose its labels"):
        rps.Rules(counts=counts, **rules)
    assert rps.Rules(counts=counts[[1, 0, 2]], **rules).counts == expected


def is_at_work(world):
    try:
        return world.step < 0
    except RuntimeError as error:
        return "busy" in str(error)


def test_two_threads_advance_two_worlds_at_once():
    # The rate ends each of them, and a call that kept the GIL would be over before it was seen.
    rule = ["A -> B @ 1", "B -> A @ min(1, 4000 - t)"]
    worlds = [rps.Rules(rule=rule, size=256, seed=1) for _ in range(2)]

    def play(world):
        with pytest.raises(ValueError, match="4000"):
            world.advance(10**9)

    threads = [threading.Thread(target=play, args=[world]) for world in worlds]
    for thread in threads:
        thread.start()
    wait_for(lambda: all(map(is_at_work, worlds)), 10)
    for thread in threads:
        thread.join()
    assert worlds[0].digest == worlds[1].digest


@pytest.mark.parametrize(
    "call",
    [
        "world.advance(10**12)",
        "world.run(10**12, stop='extinction')",
        "rps.sweep('grid', runs=9, steps=10**12, stop='never')",
        "rps.sweep('ecology', runs=9, size=9, steps=1e12, stop='never', schedule='ensemble')",
    ],
)
def test_ctrl_c_ends_a_long_call_at_a_whole_step(call):
    script = f"""
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
import rps_hpc as rps
world = rps.Ecology(size=256, seed=1)
twin = world.copy()
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    twin.advance(world.step)
    print(twin.digest == world.digest, world.step > 0)
"""
    out = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert out == f"True {call.startswith('world')}\n"


def test_playing_loads_no_mpi_or_hdf5_and_handles_no_signal():
    script = """
import re
def handled():
    # Those from 32 up are the C library's own.
    return int(re.search(r"SigCgt:\\s*(\\w+)", open("/proc/self/status").read())[1], 16) % 2**31
before = handled()
import rps_hpc as rps
rps.Grid(size=9).advance(3)
print(handled() == before, re.findall("libmpi|libhdf5", open("/proc/self/maps").read()))
"""
    out = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert out == "True []\n"


def test_a_world_shows_itself():
    world = rps.Grid(init=[[0, 1], [2, 3]], seed=4)
    assert repr(world).startswith("<Grid 2x2, seed 4, step 0: {'rock': 1")
    picture = np.asarray(Image.open(io.BytesIO(world._repr_png_())))
    assert picture.shape == (512, 512)
    assert picture[::256, ::256].tolist() == world.cells.tolist()


def test_an_unfinished_file_opens_with_its_whole_steps():
    run(0, "grid --size 8 --steps 4 --stop never --snapshot-every 2 -o run.h5")
    with h5py.File("run.h5", "a") as file:
        file["step"].resize([3])
        file["snapshot_step"].resize([2])
    with rps.open("run.h5") as file:
        assert file.counts.step.values.tolist() == [0, 1, 2]
        assert file.cells.shape == (2, 8, 8)


def test_opening_again_shows_what_a_resume_has_added():
    run(0, "grid --size 8 --steps 4 --stop never -o run.h5")
    earlier = rps.open("run.h5").cells
    assert earlier[0].values.any()
    run(0, "resume run.h5 --steps 9")
    with rps.open("run.h5") as file:
        assert file.step[-1] == 9 and file.cells[-1].values.any()
        assert np.array_equal(earlier, file.cells[:5])


def test_the_public_names_are_few_and_documented():
    names = [name for name in dir(rps) if not name.startswith("_")]
    assert names == [
        "Bots",
        "Ecology",
        "Grid",
        "Rules",
        "Sweep",
        "World",
        "open",
        "sweep",
    ]
    for public in (getattr(rps, name) for name in names):
        members = [
            getattr(public, name) for name in dir(public) if not name.startswith("_")
        ]
        assert all(member.__doc__ for member in [public, *members])


def test_the_notebook_runs_and_its_last_command_carries_the_study_on():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    assert code[0].source in (ROOT / "README.md").read_text()
    nbclient.NotebookClient(notebook, timeout=120).execute()
    assert "image/png" in code[0].outputs[-1].data
    words = re.search(r"rps-hpc (resume .*) --steps", notebook.cells[-1].source)[1]
    assert run(0, f"{words} --steps 1500").stdout and Path("study.h5").exists()


def test_set_changes_one_name_and_prefers_a_parameter_to_a_new_setting():
    def world(name):
        names = {"a": f"{name} * b", "b": "n(A) >= 0"}
        return rps.Rules(rule="A -> 0 @ a", let=names, param={name: 0}, size=8, seed=1)

    plain, namesake = world("k"), world("update")
    plain.set(update="synchronous", k=1, let={"b": "n(A) > 9"})
    plain.advance(1)
    assert plain.counts["A"] == 48
    plain.set(let={"b": 1})
    namesake.set(update=1000)
    for emptied in [plain, namesake]:
        emptied.advance(1)
        assert emptied.counts["A"] == 0
