"""Takes a user's functions out of the keyword `measure`."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from . import _engine, _values

Function = Callable[[Any], float]


def checked(name: str, function: Any) -> Function:
    """Wrap a `function`, so that a result that is no single number is explained."""
    if not callable(function):
        raise TypeError(
            f"measure {name!a} needs a function of the cells; for a built-in measure "
            'beside it, write a list such as ["density", {"name": function}]'
        )

    def measure(cells: Any) -> float:
        value = function(cells)
        if isinstance(value, Real) or (
            np.ndim(value) == 0 and np.asarray(value).dtype.kind in "biuf"
        ):
            return float(value)
        raise TypeError(
            f"measure {name!a} returned {type(value).__name__}; return one number"
        )

    return measure


def split(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Function]]:
    """Return the `settings` with only names in `measure`, and the functions by name."""
    given = settings.get("measure")
    entries = given if isinstance(given, (list, tuple)) else [given]
    if not any(isinstance(entry, Mapping) or callable(entry) for entry in entries):
        return dict(settings), {}
    names: list[Any] = []
    functions = {}
    for entry in entries:
        if callable(entry):
            raise TypeError('name the function, as in measure={"name": function}')
        if not isinstance(entry, Mapping):
            names += entry.split(",") if isinstance(entry, str) else [entry]
            continue
        for key, function in entry.items():
            name = _values.text("measure", key).strip()
            if name.lower().replace("-", "_") in _engine.MEASURES.split(", "):
                raise ValueError(f"measure {name!a} is built in; choose another name")
            functions[name] = checked(name, function)
    return {**settings, "measure": [*names, *functions] or "none"}, functions
