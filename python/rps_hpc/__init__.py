"""Spatial rock-paper-scissors, and lattice models with rules of your own.

Make a `Grid`, `Bots`, `Ecology` or `Rules` world and advance it, simulate many runs
with `sweep`, or `open` a file of the `rps-hpc` command. Keywords are that command's
config keys, with _ for -. The same settings and seed give the same bits as the command.
"""

from ._engine import VERSION as _VERSION
from ._files import open
from ._models import Bots, Ecology, Grid, Rules
from ._sweep import Sweep, sweep
from ._world import World

__all__ = ["Bots", "Ecology", "Grid", "Rules", "Sweep", "World", "open", "sweep"]
__version__: str = _VERSION
