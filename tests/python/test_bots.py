"""The bots' run file, checked against the rule with numpy alone."""

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import summary


@pytest.mark.parametrize("encounter", ["any", "closest"])
@pytest.mark.parametrize("boundary", ["walls", "periodic"])
def test_each_snapshot_follows_from_the_one_before(boundary, encounter):
    size, speed, reach = np.array([60, 40.5]), 1.5, 3
    summary(
        4,
        f"bots --size 60x40.5 --counts 90,60,30 --speed {speed} --range {reach} --turn 20 "
        f"--boundary {boundary} --encounter {encounter} --steps 19 --stop never -o run.h5",
    )
    with h5py.File("run.h5") as run:
        position, heading = run["position"][:], run["heading"][:]
        species, counts = run["bot_species"][:], run["counts"][:]
    assert (position.shape, heading.shape) == ((20, 180, 2), (20, 180))
    assert (position.dtype, heading.dtype, species.dtype) == ("f8", "f8", "u1")
    assert ((position >= 0) & (position <= size)).all()
    assert counts.tolist() == [
        np.bincount(row, minlength=4)[1:].tolist() for row in species
    ]

    for step in range(1, 20):
        # Walk backwards along the heading, through the boundary if need be.
        direction = np.column_stack([np.cos(heading[step]), np.sin(heading[step])])
        origin = position[step] - speed * direction
        if boundary == "walls":
            direction[(origin < 0) | (origin > size)] *= -1
            origin = size - abs(size - abs(origin))
        assert np.allclose(origin % size, position[step - 1], rtol=0, atol=1e-9)
        turn = np.angle(direction @ [1, 1j] / np.exp(1j * heading[step - 1]), deg=True)
        assert 18 < abs(turn).max() <= 20

        gaps = abs(position[step][:, None] - position[step])
        if boundary == "periodic":
            gaps = np.minimum(gaps, size - gaps)
        before = species[step - 1]
        predator = before % 3 + 1
        distance = np.where(before[:, None] != before, (gaps**2).sum(axis=2), np.inf)
        threatens = (distance <= reach**2) & (before == predator[:, None])
        if encounter == "closest":
            converted = threatens[np.arange(180), distance.argmin(axis=1)]
        else:
            converted = threatens.any(axis=1)
        assert (species[step] == np.where(converted, predator, before)).all()


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray_names_the_axes(engine):
    summary(0, "bots --size 100x10 --counts 7 --steps 4 -o run.h5")
    with xr.open_dataset("run.h5", engine=engine) as run:
        assert run.position.dims == ("snapshot_step", "bot", "axis")
        assert run.heading.dims == run.bot_species.dims == ("snapshot_step", "bot")
        assert run.position.sel(axis="y").max() <= 10 < run.position.sel(axis="x").max()
