"""Checks Python's values, and converts them to the types that the engine reads."""

import csv
import io
import os
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine, _graphs

# The deepest nesting that a setting has: a matrix, or a dict of lists.
DEEPEST = 2
# The most values in a list. That is more than a sweep has points, and few enough that a
# mistake is refused at once.
LONGEST = 1_000_000
# The settings that have a value for each species.
RATES = ["selection", "replacement", "reproduction", "death", "mutation"]
BY_SPECIES = ["counts", "dominance", *RATES]


def plain(name: str, value: object, depth: int = 0) -> Any:
    """Convert a value to the numbers, texts, lists and dicts of a config file."""
    if isinstance(value, (np.floating, float)):
        # A float32 stands for its shortest decimal, as a float does. Unlike str, this
        # does not follow NumPy's print options.
        return float(np.format_float_scientific(value, unique=True))
    if isinstance(value, (np.bool_, bool)):
        return bool(value)
    if isinstance(value, (np.integer, int)) and not isinstance(value, np.timedelta64):
        if abs(int(value)) >= 2**63:
            raise ValueError(f"{name} has a number beyond 2**63 - 1; lower it")
        return int(value)
    if isinstance(value, Fraction):
        return str(value) if name == "density" else float(value)
    if isinstance(value, (str, Decimal, os.PathLike)):
        return text(name, os.fspath(value) if isinstance(value, os.PathLike) else value)
    axes = value.axes if hasattr(value, "iloc") and hasattr(value, "axes") else []
    labels = [label for axis in axes for label in axis[:1]]
    if any(isinstance(label, str) for label in labels):
        raise TypeError(
            f"{name} would lose its labels; give its values in the order of the "
            "species, with to_numpy()"
        )
    if hasattr(value, "__array__") and not isinstance(value, (np.generic, type)):
        value = np.asarray(value)
        if value.ndim == 0 and value.dtype != object:
            return plain(name, value[()], depth)
        value = value if value.ndim else None
    if not isinstance(value, (Mapping, list, tuple, range, np.ndarray)):
        raise TypeError(
            f"{name} cannot take {type(value).__name__}; give numbers or texts"
        )
    if depth == DEEPEST or (isinstance(value, range) and value[LONGEST:]):
        raise ValueError(f"{name} is too deep or too long; give a value or a list")
    if len(value) > LONGEST:
        raise ValueError(f"{name} is over the limit of {LONGEST:,} values")
    if isinstance(value, Mapping):
        return {
            text(name, key): plain(name, entry, depth + 1)
            for key, entry in value.items()
        }
    return [plain(name, entry, depth + 1) for entry in value]


def text(name: str, value: object) -> str:
    try:
        return str(value).encode().decode()
    except UnicodeError:
        raise ValueError(f"{name!a} has a text that is not Unicode") from None


def keywords(settings: Mapping[str, object]) -> list[tuple[str, Any]]:
    """Convert all `settings`, and leave out any that is None, which means the default."""
    given = {
        text(key, key): value for key, value in settings.items() if value is not None
    }
    return [(name, plain(name, value)) for name, value in given.items()]


def check_labels(name: str, value: object, species: Callable[[], list[str]]) -> None:
    """Refuse an xarray whose labels are not the `species` in order: it is read by position."""
    indexes = getattr(value, "indexes", None)
    if name.lower() not in BY_SPECIES or not isinstance(indexes, Mapping):
        return
    for labels in map(list, indexes.values()):
        # Settings that give no species are refused later, with a better message.
        if labels and isinstance(labels[0], str) and species() not in ([], labels):
            raise TypeError(
                f"{name} would lose its labels {', '.join(labels)}; give those as names, "
                "or give its values in the order of the species, with to_numpy()"
            )


def numbers(name: str, value: object) -> NDArray[Any]:
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; fill them in")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is no array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} takes an array of numbers, not of {array.dtype}")
    return array


def states(name: str, value: object) -> NDArray[np.uint8]:
    """Convert an array of any type and memory order to a byte for each entry."""
    array = numbers(name, value)
    with np.errstate(invalid="ignore"):
        small = np.asarray(array, np.uint8, order="C")
    if array.dtype != np.uint8 and not np.array_equal(small, array):
        place = tuple(map(int, np.argwhere(small != array)[0]))
        raise ValueError(f"{name} has {array[place]} at {place}, which is no state")
    return small


def lattice(name: str, value: object) -> NDArray[np.uint8]:
    """Convert an array of cells. A ring may be a single row, and NaN is an empty cell."""
    array = numbers(name, value)
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), 0, array)
    cells = states(name, array)
    if cells.ndim not in (1, 2, 3):
        raise ValueError(f"{name} has the shape {cells.shape}; give it 1, 2 or 3 axes")
    return np.atleast_2d(cells)


def habitat(value: Any) -> NDArray[Any]:
    """Convert an array of classes. An entry that is NaN or masked has no data."""
    array = numbers(
        "habitat", np.ma.getdata(value) if np.ma.is_masked(value) else value
    )
    is_missing = np.ma.getmaskarray(value) | np.isnan(array)
    classes = lattice("habitat", np.where(is_missing, 0, array))
    if not is_missing.any():
        return classes
    return np.where(is_missing, np.float32("nan"), classes).astype(np.float32)


def bots_table(value: Any) -> bytes:
    if hasattr(value, "to_csv"):
        # pandas writes floats under NumPy's print options, which may round them.
        with np.printoptions(legacy=False):
            return str(value.to_csv(index=False)).encode()
    rows = numbers("init", value)
    if rows.ndim != 2 or rows.shape[1] not in (3, 4):
        raise ValueError(
            f"init has the shape {rows.shape}; give each bot a row of x, y, species "
            "and, if you like, a heading"
        )
    header = ",".join(["x", "y", "species", "heading"][: rows.shape[1]])
    table = io.BytesIO()
    np.savetxt(table, rows, "%.17g", ",", header=header, comments="")
    return table.getvalue()


def is_by_label(value: Any) -> bool:
    """Whether it is a dict, or a pandas Series whose index does more than count."""
    is_series = hasattr(value, "iloc") and value.ndim == 1
    return isinstance(value, Mapping) or (
        is_series and list(value.index) != list(range(len(value)))
    )


def nodes_table(name: str, value: Any) -> bytes:
    """Write the values of a graph's nodes as a line for each, with its label."""
    labels, values = zip(*value.items(), strict=True) if len(value) else ((), ())
    table = io.StringIO()
    rows = zip(map(str, labels), lattice(name, values).ravel().tolist(), strict=True)
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows([("node", name), *rows])
    return table.getvalue().encode()


def with_arrays(
    model: str, settings: Mapping[str, object]
) -> tuple[list[tuple[str, Any]], dict[str, bytes]]:
    """Return the keywords, and the contents of the files that stand in for arrays."""
    settings, files = dict(settings), {}
    for key in ["init", "habitat", "graph"]:
        value = settings.get(key)
        if value is None or isinstance(value, (str, os.PathLike)):
            continue
        if model == "bots" and key == "init":
            settings[key], files[key] = "init.csv", bots_table(value)
        elif key == "graph":
            settings[key], files[key] = "edges", _graphs.to_bytes(value)
        elif settings.get("graph") is not None and is_by_label(value):
            settings[key], files[key] = key, nodes_table(key, value)
        else:
            cells = habitat(value) if key == "habitat" else lattice(key, value)
            np.save(file := io.BytesIO(), cells)
            settings[key], files[key] = f"{key}.npy", file.getvalue()
    plain_settings = keywords(settings)
    for name, value in settings.items():
        check_labels(name, value, lambda: _engine.species_of(model, plain_settings))
    return plain_settings, files
