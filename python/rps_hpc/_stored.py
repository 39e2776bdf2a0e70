"""A run file, or a sweep's means, as a Dataset that reads its arrays when they are used."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import h5netcdf
import h5py
import numpy as np
import xarray
from xarray.backends import CachingFileManager, H5NetCDFStore
from xarray.core import indexing

from . import _engine
from ._faults import reading
from ._parts import Part, PartsArray, checked_parts

# The lists of steps. Each labels the first dimension of the datasets that grow with it.
SERIES = ["step", "snapshot_step", "measure_step", "sample_step"]

# The file managers that Datasets still read through, each with the path of its file.
OPEN: WeakKeyDictionary[Any, Path] = WeakKeyDictionary()

# The name and the length of each series, when the file was first opened.
Lengths = tuple[tuple[str, int], ...]


class RunStore(H5NetCDFStore):
    """An xarray store that reads the snapshots from the run's `parts`, if it has any."""

    __slots__ = ("parts",)
    parts: dict[str, list[Part]]

    def open_store_variable(self, name: str, var: Any) -> xarray.Variable:
        variable: xarray.Variable = super().open_store_variable(name, var)  # type: ignore[no-untyped-call]
        if name not in self.parts:
            return variable
        array = PartsArray(name, variable.shape, variable.dtype, self.parts[name])
        lazy = indexing.LazilyIndexedArray(array)
        return xarray.Variable(variable.dims, lazy, variable.attrs, variable.encoding)


def open_hdf5(name: Path) -> xarray.Dataset:
    """Open a run file or a sweep's means, cut to the steps that are complete."""
    path = name.resolve()
    # While a file is open, HDF5 shows it as it was when it was opened. So earlier
    # Datasets of this file are closed. They open it again when they are read.
    for manager, open_path in list(OPEN.items()):
        if open_path == path:
            manager.close()
    damage = f"{name} is damaged, and rps-hpc resume may rebuild it"
    with reading(name, damage), h5py.File(path) as file:
        if "format_version" not in file.attrs or "config" not in file.attrs:
            raise ValueError(f"{name} is another program's HDF5 file")
        if (version := np.max(file.attrs["format_version"])) > _engine.FORMAT_VERSION:
            raise ValueError(
                f"{name} has format version {version}; use a newer rps-hpc"
            )
        # A step is listed after its data has been written, so the lists are read first.
        whole = {series: len(file[series]) for series in SERIES if series in file}
        lengths, listed = tuple(whole.items()), whole.get("snapshot_step", 0)
        manager = CachingFileManager(
            reopen, path, lengths, fingerprint(file, lengths), mode="r"
        )
        parts = checked_parts(path, file, listed)
        OPEN[manager] = path
        store = RunStore(manager, mode="r")
        store.parts = parts
        run = xarray.open_dataset(store)
    run = run.isel({series: slice(length) for series, length in lengths})
    run.set_close(manager.close)
    return run


def reopen(path: Path, lengths: Lengths, expected: tuple[Any, ...], mode: str) -> Any:
    """Open the file for xarray, unless its fingerprint is not the `expected` one.

    xarray calls this again after the file was closed, pickled, or evicted from its cache.
    """
    changed = f"{path} has been replaced or changed since it was opened; open it again"
    with reading(path, changed):
        opened = h5netcdf.File(
            str(path), mode, decode_vlen_strings=True, phony_dims="access"
        )
        try:
            with h5py.File(path) as file:
                if fingerprint(file, lengths) != expected:
                    raise ValueError(changed)
        except BaseException:
            opened.close()
            raise
    return opened


def fingerprint(file: Any, lengths: Lengths) -> tuple[Any, ...]:
    """A value that stays the same while a job only appends beyond these `lengths`.

    The inode is not enough, since the system reuses the inode of a deleted file.
    """
    status = os.fstat(file.id.get_vfd_handle())
    # A sweep's means and a saved world are only ever replaced whole.
    if "counts" not in file or np.all(file.attrs.get("status") == _engine.SAVED):
        return status.st_ino, status.st_size, status.st_mtime_ns
    # A resume may move the end, and adds the stream version to a file of the first release.
    config = re.sub(
        r"(?m)^(steps|stop|stream-version\S*) = .*\n", "", str(file.attrs["config"])
    )
    ends = [file[name][max(length - 1, 0) : length] for name, length in lengths]
    rows = dict(lengths)["step"]
    ends.append(file["counts"][max(rows - 1, 0) : rows])
    return status.st_ino, config, *(end.tobytes() for end in ends)
