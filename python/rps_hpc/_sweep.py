"""Many runs at once."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from . import _engine, _files, _values
from ._progress import Progress

if TYPE_CHECKING:
    import pandas


def sweep(
    model: str,
    *,
    runs: int,
    vary: Mapping[str, Any] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **settings: Any,
) -> pandas.DataFrame:
    """Simulate `runs` runs at each point, and return the rows of `rps-hpc sweep`.

    `model` is "grid", "bots", "ecology" or "rules", and the `settings` are its keywords,
    with seed, steps, stop and measure. `vary` gives settings, entries such as
    "replacement.rock", or parameters of rules, each with a list of values or a range
    such as "1e-5:1e-3:7:log". Several make a product. The rows have only time
    averages of measures, so "pairs", which has none, is refused.

    It uses all cores, or the given number of `threads`, and the rows do not depend on
    that number. To repeat the sweep, pass the result's attrs["seed"] as its seed.
    """
    if runs is None:
        raise TypeError("runs is the number of runs of each point")
    if not isinstance(model, str):
        raise TypeError('model is a name such as "ecology"')
    if not isinstance(vary := {} if vary is None else vary, Mapping):
        raise TypeError('vary is a dict such as {"size": [20, 40]}')
    model = _values.text("model", model).lower()
    sweep_settings = {"runs": _values.plain("runs", runs), "threads": threads}
    keywords, arrays = _values.with_arrays(model, settings | sweep_settings)
    axes = [
        (_values.text("vary", key), _values.plain(f"vary {key!a}", values))
        for key, values in vary.items()
    ]
    for (key, points), given in zip(axes, vary.values(), strict=True):
        for point in given if isinstance(points, list) else []:
            _values.check_labels(
                key, point, lambda: _engine.species_of(model, keywords)
            )
    with closing(Progress("run", quiet)) as progress:
        csv, seed = _engine.sweep(model, keywords, arrays, axes, progress)
    rows = _files.table(csv.decode())
    rows.attrs["seed"] = seed
    return rows
