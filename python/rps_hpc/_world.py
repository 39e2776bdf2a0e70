"""What the worlds of all models have in common."""

from __future__ import annotations

import os
from contextlib import closing
from typing import TYPE_CHECKING, Any, ClassVar

from . import _engine, _files, _measures, _values
from ._progress import Progress

if TYPE_CHECKING:
    import xarray
    from typing_extensions import Self


class World:
    """A running model: a `Grid`, `Bots`, `Ecology` or `Rules`.

    A step's random numbers depend only on the seed and the step's number, so a copy or
    a pickle goes on with the same ones. A world serves one call at a time, and other
    threads run meanwhile. The keyword `threads` splits a large world over several cores,
    and changes no result.
    """

    # Slots make world.selection = 2 an error, so that it is not mistaken for set().
    __slots__ = ("__weakref__", "_engine")
    _model: ClassVar[str]

    def __init__(self, /, **settings: Any) -> None:
        if not hasattr(self, "_model"):
            raise TypeError("World has no model; make a Grid, Bots, Ecology or Rules")
        keywords, arrays = _values.with_arrays(self._model, settings)
        self._engine = _engine.World(self._model, keywords, arrays)

    @property
    def step(self) -> int:
        """How many steps have been simulated."""
        return self._engine.step()

    @property
    def counts(self) -> dict[str, int]:
        """The count of each species by its name, in the order of the species' numbers."""
        return self._engine.counts()

    @property
    def digest(self) -> str:
        """A hash of the whole state, as the command prints it."""
        return self._engine.digest()

    @property
    def config(self) -> str:
        """The present settings and the seed, as TOML for the command's --config."""
        return self._engine.config()

    def advance(self, steps: int = 1, *, quiet: bool = False) -> None:
        """Simulate this number of steps, even after a species has died out.

        Ctrl-C leaves the world at a whole step. `quiet` hides the progress bar.
        """
        with closing(Progress("step", quiet)) as progress:
            self._engine.advance(_values.plain("steps", steps), progress)

    def run(
        self, /, steps: int | None = None, *, quiet: bool = False, **settings: Any
    ) -> xarray.Dataset:
        """Simulate more steps, or fewer if `stop` holds first, and return the record.

        The record is laid out like a run file, and begins at the present step. Without
        `steps` the run goes on to the world's own limit. The `settings` hold for this
        run alone: stop, snapshot_every, count_every, measure and the measures' keys.
        `measure` also takes {"name": function}, where the function gets the cells and
        returns a number.
        """
        settings, functions = _measures.split(settings)
        keywords = _values.keywords({"steps": steps, **settings})
        with closing(Progress("step", quiet)) as progress:
            return _files.dataset(*self._engine.run(keywords, functions, progress))

    def set(self, /, **settings: Any) -> None:
        """Change rates, parameters of rules, or the seed, from the next step on.

        Any setting can change but the start, the habitat, the size, the graph and the
        number of species. A call that fails changes nothing.
        """
        for name in (name for name, value in settings.items() if value is None):
            raise TypeError(f"set needs a value for {name!a}, not None")
        for name, value in settings.items():
            _values.check_labels(name, value, lambda: list(self.counts))
        self._engine.set(_values.keywords(settings))

    def copy(self) -> Self:
        """An independent world that goes on with the same random numbers."""
        twin = object.__new__(type(self))
        getattr(twin, "__dict__", {}).update(getattr(self, "__dict__", {}))
        twin._engine = self._engine.copy()
        return twin

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the present step as a run file, which `rps-hpc resume` can resume.

        A file that is there already is replaced only with `force`.
        """
        run = _files.dataset(*self._engine.moment(Progress("step", quiet=True)))
        _files.save(run.assign_attrs(status=_engine.SAVED), path, force)

    def __copy__(self) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        # A copy, so that another thread cannot advance it between the reads.
        engine = self._engine.copy()
        state = engine.bots() if self._model == "bots" else engine.cells()
        history = engine.step(), engine.first_extinction()
        return {
            "engine": (engine.parts(), state, history),
            "own": getattr(self, "__dict__", {}),
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        parts, state, history = stored["engine"]
        engine = _engine.World.from_parts(self._model, parts)
        if self._model == "bots":
            engine.set_bots(*state)
        else:
            engine.set_cells(state)
        engine.set_history(*history)
        getattr(self, "__dict__", {}).update(stored["own"])
        self._engine = engine

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self._engine.size()}, seed {self._engine.seed()}, "
            f"step {self.step}: {self.counts}>"
        )

    def _repr_png_(self) -> bytes | None:
        return self._engine.picture()
