"""No input makes the Python package panic, or changes a world that refuses it."""

import contextlib
import warnings
from pathlib import Path

import h5py
import hypothesis
import numpy as np
import pandas as pd
import pytest
import rps_hpc as rps
from conftest import ROOT
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays


def grid():
    return rps.Grid(size=4)


def bots():
    return rps.Bots(size=9, counts=1)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: rps.Ecology(mobilty=1), TypeError, "mobilty.*nearest is mobility"),
        (lambda: rps.Grid(snapshot_evry=1), TypeError, "nearest is snapshot_every"),
        (lambda: rps.Grid(speed=1), TypeError, "speed is a key of bots"),
        (lambda: rps.Grid(output="a.h5"), TypeError, "does not take this output"),
        (lambda: rps.Grid(config="a.toml"), TypeError, "keys as keywords"),
        (lambda: rps.Grid(size=object()), TypeError, "size cannot take object"),
        (lambda: rps.Grid(size=-1), ValueError, "'-1' for size"),
        (lambda: rps.Grid(seed=2**64), ValueError, "seed has a number beyond"),
        (lambda: rps.Grid(counts=1, density=1), ValueError, "counts cannot be used"),
        (lambda: rps.Grid(steps=1, rounds=2), ValueError, "rounds sets steps a second"),
        (lambda: rps.Grid(init=[[1, 7]]), ValueError, "init.npy: row 1, column 2: 7"),
        (lambda: rps.Grid(init=[[1, 1.5]]), ValueError, r"init has 1.5 at \(0, 1\)"),
        (lambda: rps.Grid(init=[[1], [1, 2]]), ValueError, "init is no array"),
        (lambda: rps.Grid(size=10**7), MemoryError, "TB of memory.*lower size$"),
        (lambda: rps.Bots(counts=10**12), MemoryError, "lower counts$"),
        (lambda: rps.Grid(counts=pd.Series({"paper": 2})), TypeError, "counts.*labels"),
        (lambda: setattr(grid(), "boundary", "walls"), AttributeError, "boundary"),
        (lambda: grid().set(boundary=None), TypeError, "boundary"),
        (
            lambda: rps.Ecology(size=4).set(species=4),
            ValueError,
            "species cannot change",
        ),
        (lambda: rps.World(), TypeError, "make a Grid"),
        (lambda: grid().advance(-1), ValueError, "'-1' for steps"),
        (lambda: grid().run(1e15, stop="never"), MemoryError, "count_every"),
        (lambda: grid().run(1, size=8), TypeError, "run does not take this size"),
        (lambda: grid().set(size=8), ValueError, "size.*cannot change"),
        (lambda: grid().set(density=1), ValueError, "density is for a world's start"),
        (lambda: setattr(grid(), "cells", [[1]]), ValueError, r"cells.*\(4, 4\)"),
        (lambda: setattr(grid(), "cells", np.eye(4) * 4), ValueError, "cells.* 4;"),
        (
            lambda: setattr(grid(), "cells", np.eye(4) * 257),
            ValueError,
            "cells has 257",
        ),
        (lambda: setattr(bots(), "position", [[1, 99]] * 3), ValueError, "outside"),
        (lambda: setattr(bots(), "heading", [np.nan] * 3), ValueError, "heading"),
        (lambda: setattr(bots(), "bot_species", [0] * 3), ValueError, "bot_species"),
        (lambda: bots().run(1, measure="unlike"), ValueError, "only density"),
        (lambda: rps.sweep("duel", runs=1), ValueError, "no model"),
        (lambda: rps.sweep("grid", runs=0), ValueError, "'0' for runs"),
        (lambda: rps.sweep("grid", runs=1, vary={"size": []}), ValueError, "vary size"),
        (lambda: rps.sweep("grid", runs=1, size=1e7), MemoryError, "lower size$"),
        (
            lambda: rps.sweep("grid", runs=1, measure=["pairs"]),
            ValueError,
            "measure pairs has no time average",
        ),
        (
            lambda: rps.Rules(rule="A->0@1", habitat=[[np.nan, np.nan]]),
            ValueError,
            "no data",
        ),
        (
            lambda: rps.Rules(rule="A->B@1", size=4).set(names=["B", "A"]),
            ValueError,
            "names would move B",
        ),
        (lambda: rps.open("."), ValueError, "folder"),
        (lambda: rps.open("none.h5"), FileNotFoundError, "none.h5"),
        (lambda: rps.open(ROOT / "README.md"), ValueError, "neither"),
        (lambda: grid().save("none/a.h5"), FileNotFoundError, "none is no folder"),
    ],
)
def test_a_refusal_names_the_keyword(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_files_are_neither_lost_nor_misread():
    grid().save("a.h5")
    before = Path("a.h5").read_bytes()
    with pytest.raises(FileExistsError, match="force=True"):
        grid().save("a.h5")
    Path("a.h5.lock").touch()
    with pytest.raises(FileExistsError, match="running or unfinished"):
        grid().save("a.h5", force=True)
    with pytest.raises(ValueError, match=r"rps_hpc.open"):
        rps.Grid(init="a.h5")
    assert Path("a.h5").read_bytes() == before
    Path("short.h5").write_bytes(before[:2000])
    with pytest.raises(ValueError, match="damaged"):
        rps.open("short.h5")
    with h5py.File("a.h5", "a") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ValueError, match="newer"):
        rps.open("a.h5")


# Numbers are small, or too large to be accepted, so that what is accepted is quick.
NUMBERS = st.integers(-2, 9) | st.sampled_from(
    [0.5, -0.0, 1e-300, 1e300, np.nan, np.inf, 2**63 - 1, 2**64, True, 1j]
)
WORDS = st.text(st.characters(exclude_categories=["N"]), max_size=6) | st.sampled_from(
    [
        "exact",
        "ensemble",
        "walls",
        "all",
        "log",
        "never",
        "pairs",
        "clusters",
        "1/3",
        "4x2",
        "A->0@b",
        "�",
        "\x00",
    ]
)
ARRAYS = arrays.arrays(
    st.sampled_from(["u1", "i8", ">f4", "?"]),
    arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4),
    elements=st.integers(0, 1),
)
VALUES = st.recursive(
    NUMBERS | WORDS | st.none() | ARRAYS,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=2)
    ),
    max_leaves=6,
)
KEYS = """size counts density boundary schedule accuracy start stream_version seed stop kernel init
    init_step habitat speed range turn encounter species beats dominance names selection death
    replacement exchange mobility neighbours rule param b b.1 selection.rock dominance.1.2 model
    measure measure_every average_from correlation_range snapshot_every count_every"""
KEYWORDS = st.dictionaries(st.sampled_from(KEYS.split()) | WORDS, VALUES, max_size=2)
SMALL = {
    "grid": {"size": 4},
    "bots": {"size": 4, "counts": 1},
    "ecology": {"size": 4},
    "rules": {"size": 4, "rule": "A 0 -> A A @ b", "param": {"b": 1}},
}


@contextlib.contextmanager
def refusing(world=None):
    before = world and (world.digest, world.config)
    try:
        yield
    except (ValueError, TypeError, MemoryError):
        assert before == (world and (world.digest, world.config))


@hypothesis.seed(1)
@hypothesis.settings(
    max_examples=600,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
@hypothesis.given(st.sampled_from(list(SMALL)), KEYWORDS, VALUES)
def test_any_input_is_taken_or_refused(model, keywords, value):
    warnings.simplefilter("ignore", UserWarning)
    make = getattr(rps, model.title())
    with refusing():
        make(**SMALL[model] | keywords).advance(1)
    with refusing():
        rps.sweep(model, runs=2, steps=1, **SMALL[model] | keywords)
    with refusing():
        rps.sweep(model, runs=2, steps=1, vary=keywords, **SMALL[model])
    world = make(**SMALL[model])
    with refusing(world):
        world.set(**keywords)
    with refusing(world):
        world.run(1, **keywords)
    for name in (
        ["position", "heading", "bot_species"] if model == "bots" else ["cells"]
    ):
        with refusing(world):
            setattr(world, name, value)
    world.advance(1)
    assert world._repr_png_()
