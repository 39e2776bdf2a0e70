"""The four models, and the state that each has."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _values
from ._world import World


class _Lattice(World):
    __slots__ = ()

    @property
    def cells(self) -> NDArray[np.uint8]:
        """A copy of the cells, by row and column: 0 if empty, or a species from 1.

        A cubic lattice has its layers as the first axis, and a graph has a value for
        each node. To change them, assign a whole array, of any type of number.
        """
        return self._engine.cells()

    @cells.setter
    def cells(self, cells: ArrayLike) -> None:
        self._engine.set_cells(_values.lattice("cells", cells))


class _Process(_Lattice):
    __slots__ = ()

    @property
    def edges(self) -> NDArray[np.int64] | None:
        """On a graph, the two nodes of each edge, as indices into `cells`."""
        return self._engine.edges()


class Grid(_Lattice):
    """The war game: gestures move about a table, and the winner of a meeting converts.

    The keywords are the keys of `rps-hpc grid`, such as size, density or counts,
    boundary, schedule and seed. `init` takes an array of cells, or a file.
    """

    __slots__ = ()
    _model = "grid"


class Ecology(_Process):
    """The May-Leonard and Lotka-Volterra lattices. A step is a generation.

    The keywords are the keys of `rps-hpc ecology`, such as size, mobility or exchange,
    selection, replacement, reproduction, species, beats, neighbours, schedule and
    seed. `init`, `habitat` and `dominance` take arrays, or files. `graph` takes a
    generator, a file, a NetworkX graph, a sparse matrix or an array of edges.
    """

    __slots__ = ()
    _model = "ecology"


class Rules(_Process):
    """A lattice with rules of your own. A step is a generation.

    The keywords are the keys of `rps-hpc rules`: rule=["A -> 0 @ 1", "A 0 -> A A @ b"],
    param={"b": 2}, let={"crowd": "n(A) / 4"}, update, size, density, neighbours,
    schedule, seed and so on. `init` and `habitat` take arrays, or files. `graph` takes
    a generator, a file, a NetworkX graph, a sparse matrix or an array of edges.
    """

    __slots__ = ()
    _model = "rules"


class Bots(World):
    """Bots that wander in continuous space, and convert the bots that they beat.

    The keywords are the keys of `rps-hpc bots`, such as size, counts, speed, range,
    turn and seed. `init` takes rows of x, y, species and maybe heading, as an array, a
    DataFrame or a file. A bot keeps its place in the arrays, which are copies: to change
    one, assign it whole.
    """

    __slots__ = ()
    _model = "bots"

    @property
    def position(self) -> NDArray[np.float64]:
        """Each bot's x and y, from the top left corner."""
        return self._engine.bots()[0]

    @position.setter
    def position(self, position: ArrayLike) -> None:
        self._replace(0, "position", _values.numbers("position", position))

    @property
    def heading(self) -> NDArray[np.float64]:
        """Each bot's heading, in radians from +x towards +y."""
        return self._engine.bots()[1]

    @heading.setter
    def heading(self, heading: ArrayLike) -> None:
        self._replace(1, "heading", _values.numbers("heading", heading))

    @property
    def bot_species(self) -> NDArray[np.uint8]:
        """Each bot's species: 1 for rock, 2 for paper and 3 for scissors."""
        return self._engine.bots()[2]

    @bot_species.setter
    def bot_species(self, species: ArrayLike) -> None:
        self._replace(2, "bot_species", _values.states("bot_species", species))

    def _replace(self, index: int, name: str, array: NDArray[Any]) -> None:
        bots = self._engine.bots()
        if array.shape != (shape := bots[index].shape):
            raise ValueError(f"{name} has the shape {shape}, not {array.shape}")
        bots[index][...] = array
        self._engine.set_bots(*bots)
