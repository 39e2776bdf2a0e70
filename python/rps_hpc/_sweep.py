"""Many runs at once."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from . import _engine, _files, _measures, _values
from ._progress import Progress

if TYPE_CHECKING:
    import pandas
    import xarray


class Sweep(NamedTuple):
    """All the results of a sweep."""

    #: A row for each run.
    runs: pandas.DataFrame
    #: A row for each point, with the numbers of `rps-hpc sweep --json`.
    points: pandas.DataFrame
    #: The measures against time, as in RUNS.csv.h5. It is empty if there are none.
    means: xarray.Dataset


@overload
def sweep(
    model: str,
    *,
    runs: int,
    vary: Mapping[str, Any] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    full: Literal[False] = False,
    **settings: Any,
) -> pandas.DataFrame: ...
@overload
def sweep(
    model: str,
    *,
    runs: int,
    vary: Mapping[str, Any] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    full: Literal[True],
    **settings: Any,
) -> Sweep: ...
def sweep(
    model: str,
    *,
    runs: int,
    vary: Mapping[str, Any] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    full: bool = False,
    **settings: Any,
) -> pandas.DataFrame | Sweep:
    """Simulate `runs` runs at each point, and return the rows of `rps-hpc sweep`.

    `model` is "grid", "bots", "ecology" or "rules", and the `settings` are its keywords,
    with seed, steps, stop and measure. `vary` gives settings, entries such as
    "replacement.rock", or parameters of rules, each with a list of values or a range
    such as "1e-5:1e-3:7:log". Several make a product. `measure` also takes
    {"name": function}, where the function gets the cells and returns a number.

    With `full` it returns the rows, the points' summaries and the means against time.
    Only those have the measures that have no time average, such as "pairs".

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
    settings, functions = _measures.split(settings)
    sweep_settings = {
        "runs": _values.plain("runs", runs),
        "threads": threads,
        "full": full,
    }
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
        csv, seed, summary = _engine.sweep(
            model, keywords, arrays, functions, axes, progress
        )
    rows = _files.table(csv.decode())
    rows.attrs["seed"] = seed
    if summary is None:
        return rows
    means = _files.dataset(summary[1], [("seed", seed)])
    varied = [name for name in means.data_vars if str(name).startswith("vary_")]
    return Sweep(rows, table_of_points(summary[0]), means.set_coords(varied))


def table_of_points(text: str) -> pandas.DataFrame:
    """Flatten the JSON of the points. The varied settings are named as in the rows."""
    import pandas

    points: pandas.DataFrame = pandas.json_normalize(json.loads(text))
    varied = [name for name in points.columns if name.startswith("values.")]
    # Where one point lacks an estimate, its parts are blank, and need no other column.
    parents = {name.rpartition(".")[0] for name in points.columns}
    others = [name for name in points.columns if name not in {*varied, *parents}]
    names = {name: "vary_" + name.removeprefix("values.") for name in varied}
    return points[varied + others].rename(columns=names)
