"""Snapshots that lie in parts, read from the files that the catalogue names.

HDF5's virtual datasets search for a part in several folders, take any file of that
name, and read one that they cannot open as the fill value. So they are not used.
"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from ._faults import reading

FRAMES = ["cells", "position", "heading", "bot_species"]


@dataclass(frozen=True)
class Part:
    """One writer's file, and what it holds of some consecutive snapshots."""

    path: Path
    # The attributes set_id and part that the file must have.
    identity: tuple[int, int]
    # The run's indices of the snapshots, and the file's own index of the first.
    snapshots: range
    first: int
    # Each block is a range of chunks along each axis of a snapshot.
    blocks: list[list[range]]

    @contextmanager
    def dataset(self, name: str) -> Iterator[Any]:
        """Open a dataset. The file is checked each time, since a new run may replace it."""
        refusal = (
            f"the part {self.path} is missing, short, spoilt or of another run; put the "
            "right one back, or if the run was replaced, open it again"
        )
        with reading(self.path, refusal), h5py.File(self.path) as file:
            identity = file.attrs["set_id"], file.attrs["part"]
            is_whole = len(file[name]) >= self.first + len(self.snapshots)
            if identity != self.identity or not is_whole:
                raise ValueError(refusal)
            yield file[name]


def checked_parts(path: Path, file: Any, listed: int) -> dict[str, list[Part]]:
    """For each virtual dataset of a run `file`, the parts of its `listed` snapshots."""
    names = [name for name in FRAMES if name in file and file[name].is_virtual]
    if "parts" not in file or not names:
        return {}
    parts, start = [], 0
    for span in json.loads(file["parts/catalogue"][()].tobytes())["spans"]:
        count = listed - start if span["count"] is None else span["count"]
        snapshots, start = range(start, min(start + count, listed)), start + count
        for number, name in enumerate(span["files"] if snapshots else []):
            blocks = [
                [
                    range(block[side]["start"], block[side]["end"])
                    if side in block
                    else range(1)
                    for side in ["rows", "columns", "third"]
                ]
                for block in span["bands"][number]
            ]
            identity = span["id"], number
            parts.append(
                Part(path.parent / name, identity, snapshots, span["first"], blocks)
            )
    for part in parts:
        with part.dataset(names[0]):
            pass
    return dict.fromkeys(names, parts)


class PartsArray(BackendArray):
    """One dataset of all the snapshots. Only one part is open at a time."""

    def __init__(
        self, name: str, shape: tuple[int, ...], dtype: Any, parts: list[Part]
    ) -> None:
        self.name, self.shape, self.dtype, self.parts = name, shape, dtype, parts

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.OUTER_1VECTOR
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.read)

    def read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        """Each entry of the `key` is a number, or a slice or an array that ascends."""
        wanted = [
            indices(entry, length)
            for entry, length in zip(key, self.shape, strict=True)
        ]
        values = np.empty([len(axis) for axis in wanted], self.dtype)
        for part in self.parts:
            times = within(wanted[0], part.snapshots.start, part.snapshots.stop)
            if times.start < times.stop:
                with part.dataset(self.name) as dataset:
                    copy(part, dataset, wanted, times, values)
        return values.squeeze(
            tuple(axis for axis, entry in enumerate(key) if np.isscalar(entry))
        )


def copy(
    part: Part, dataset: Any, wanted: list[Any], times: slice, values: NDArray[Any]
) -> None:
    """Fill in the `values` that the `part` holds of the snapshots at some `times`."""
    shifts = [part.first - part.snapshots.start, 0, 0, 0]
    for block in part.blocks:
        # A bot's heading and species have only the first axis of a block.
        sides = zip(wanted[1:], block, dataset.chunks[1:], strict=False)
        target = (
            times,
            *(
                within(axis, chunks.start * side, chunks.stop * side)
                for axis, chunks, side in sides
            ),
        )
        if values[target].size:
            source = zip(wanted, target, shifts, strict=False)
            values[target] = dataset[
                tuple(selection(axis[piece], shift) for axis, piece, shift in source)
            ]


def indices(entry: Any, length: int) -> range | NDArray[Any]:
    if isinstance(entry, np.ndarray):
        return entry
    chosen: int | range = range(length)[entry]
    return chosen if isinstance(chosen, range) else range(chosen, chosen + 1)


def within(axis: Any, start: int, end: int) -> slice:
    """Which of the ascending indices of an `axis` lie from `start` to before `end`."""
    return slice(bisect_left(axis, start), bisect_left(axis, end))


def selection(axis: range | NDArray[Any], shift: int) -> slice | NDArray[Any]:
    if isinstance(axis, range):
        return slice(axis.start + shift, axis[-1] + shift + 1, axis.step)
    return np.asarray(axis + shift)
