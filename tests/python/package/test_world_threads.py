"""A world on several threads is the world on one."""

import multiprocessing
import pickle

import numpy as np
import pytest
import rps_hpc as rps
import xarray as xr

CONTACT = {"rule": ["A -> 0 @ 1", "A 0 -> A A @ birth"], "param": {"birth": [3, 1]}}
COAST = np.where(np.arange(300 * 260).reshape(300, 260) % 11 == 0, np.nan, 1)
COAST[100:200] *= 2


@pytest.mark.parametrize(
    "model, settings, change",
    [
        (rps.Grid, {"size": (300, 200)}, {"accuracy": 2}),
        (rps.Ecology, {"size": 200, "exchange": 20}, {"selection": 0.5}),
        (rps.Rules, {"habitat": COAST} | CONTACT, {"birth": [2, 4]}),
        (rps.Bots, {"size": 200, "counts": 900}, {"speed": 2}),
    ],
)
def test_all_that_a_world_does_gives_the_same_bits(model, settings, change):
    def history(threads):
        world = model(seed=3, threads=threads, **settings)
        world.advance(3)
        if model is rps.Bots:
            world.position, measure = world.position[::-1], "density"
        else:
            world.cells = np.where(world.cells == 0, 0, world.cells.max())
            measure = "density,unlike,clusters,covariance"
        world.set(**change)
        copies = [world.copy(), pickle.loads(pickle.dumps(world))]
        record = world.run(4, stop="never", measure=measure, snapshot_every=2)
        for copy in copies:
            copy.set(threads=2)
            copy.advance(4)
            assert (copy.digest, copy.counts) == (world.digest, world.counts)
        return record, world.config

    (alone, config), (split, config_of_split) = history(1), history(3)
    xr.testing.assert_identical(split, alone)
    assert config_of_split == config


def test_a_bad_rate_leaves_all_threads_before_its_step():
    rule = ["0 -> A @ 0.05", "A -> 0 @ 0.1 - share(A) / 2"]
    ends = set()
    for threads in [1, 2]:
        settings = {"size": 300, "counts": 0, "seed": 1, "update": "synchronous"}
        world = rps.Rules(rule=rule, threads=threads, **settings)
        with pytest.raises(ValueError, match="negative"):
            world.advance(99)
        ends.add((world.step, world.digest))
    assert len(ends) == 1 and world.step > 0


WORLD = rps.Grid(size=256, seed=1, threads=2)


def advanced(steps):
    WORLD.advance(steps)
    return WORLD.digest


def test_a_forked_child_can_advance_its_parents_world():
    WORLD.advance(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(advanced, [5]).get(60) == advanced(5)


def test_a_number_of_threads_is_checked():
    with pytest.raises(ValueError, match="threads.*1 to 1024"):
        rps.Grid(threads=0)
