"""The progress bar of a long call."""

import sys
import time
from typing import Any

# Seconds before a bar appears.
DELAY = 1.0


class Progress:
    """A bar that the engine calls a few times a second. Logs and pipes get none."""

    def __init__(self, unit: str, quiet: bool) -> None:
        self.unit = unit
        self.quiet = quiet
        self.began = time.monotonic()
        self.bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self.bar is not None:
            self.bar.update(done - self.bar.n)
        elif not self.quiet and time.monotonic() - self.began >= DELAY:
            from tqdm import tqdm

            disable = False if "ipykernel" in sys.modules else None
            self.bar = tqdm(
                initial=done, total=total, unit=self.unit, leave=False, disable=disable
            )

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
