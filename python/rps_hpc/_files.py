"""Run files as xarray Datasets, and sweeps as pandas DataFrames.

Those two packages take a second to import, so each is imported when it is first needed.
"""

from __future__ import annotations

import errno
import io
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _engine

if TYPE_CHECKING:
    import pandas
    import xarray


def dataset(
    datasets: dict[str, tuple[list[str], Any]], attributes: list[tuple[str, Any]]
) -> xarray.Dataset:
    """Build a Dataset from a recording. An axis without labels is numbered from 0."""
    import xarray

    run = xarray.Dataset(datasets, attrs=dict(attributes))
    if "habitat" in run and (run.habitat == _engine.NO_DATA).any():
        run["habitat"] = run.habitat.where(run.habitat != _engine.NO_DATA)
    unlabelled = [axis for axis in run.dims if axis not in run.coords]
    return run.assign_coords({axis: np.arange(run.sizes[axis]) for axis in unlabelled})


def table(csv: str) -> pandas.DataFrame:
    """Parse the text of a sweep's CSV."""
    import pandas

    def read(**options: Any) -> Any:
        # Only an empty cell is a missing value, since a species may be called None.
        blanks: Any = {"keep_default_na": False, "na_values": [""]}
        return pandas.read_csv(io.StringIO(csv), low_memory=False, **blanks, **options)

    # The parser of some releases of pandas misses a number's last digit.
    rows: pandas.DataFrame = read()
    if reals := list(rows.select_dtypes("float").columns):
        rows[reals] = read(usecols=reals, dtype=object).astype(float)
    return rows


def save(run: xarray.Dataset, path: str | os.PathLike[str], force: bool) -> None:
    """Write a run file, which appears whole or not at all."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file")
    if path.exists() and not force:
        raise FileExistsError(f"{path} exists; choose another name, or add force=True")
    for other in (Path(f"{path}.{suffix}") for suffix in ["lock", "checkpoint"]):
        if other.exists():
            raise FileExistsError(
                f"{other} belongs to a running or unfinished run; choose another name"
            )
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path.parent} is no folder; make it first")
    compression = {"zlib": True, "complevel": 1, "fletcher32": True, "_FillValue": None}
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
        unfinished = Path(folder, "run.h5")
        encoding: dict[Any, Any] = dict.fromkeys(run.data_vars, compression)
        if "habitat" in run and run.habitat.dtype.kind == "f":
            gaps = {"dtype": "u1", "_FillValue": _engine.NO_DATA}
            encoding["habitat"] = compression | gaps
        if "node_label" in run and run.node_label.dtype.kind in "UO":
            encoding["node_label"] = compression | {"dtype": "S1"}
        run.to_netcdf(unfinished, engine="h5netcdf", encoding=encoding)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut, where the folder can be read and synced."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP):
            raise


def open(path: str | os.PathLike[str]) -> Any:
    """Read a file that the command has written.

    A run file, or a sweep's RUNS.csv.h5, gives an xarray.Dataset that reads its arrays
    when they are used; close it, or use `with`. If the run is going on or was killed,
    the Dataset has the complete steps. If the file is replaced meanwhile, a read
    gives the old values or raises ValueError. A sweep's CSV gives a pandas.DataFrame.
    """
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a folder, a pipe or a device; name a file")
    with path.open("rb") as file:
        is_hdf5 = file.read(4) == b"\x89HDF"
    if is_hdf5:
        from ._stored import open_hdf5

        return open_hdf5(path)
    if (csv := _engine.read_sweep(path)) is None:
        raise ValueError(f"{path} is neither a run file nor a sweep's CSV")
    return table(csv)
