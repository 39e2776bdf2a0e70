"""Telling the system's failures, which HDF5 passes on as text, from a file's damage."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A missing name, or an address that damage has made absurd, says nothing of the system.
NOT_OF_THE_SYSTEM = (0, errno.ENOENT, errno.ENOTDIR, errno.EINVAL, errno.EOVERFLOW)


@contextmanager
def reading(path: Path, damage: str) -> Iterator[None]:
    """Raise OSError if the system fails to read `path`, and else ValueError(damage)."""
    try:
        yield
    except (OSError, KeyError, RuntimeError) as error:
        # An inner call, for a part, has already made this error.
        if isinstance(error, OSError) and error.filename:
            raise
        found = re.search(r"(?:errno =|Errno) (\d+)", str(error))
        number = int(found[1]) if found else 0
        if number in NOT_OF_THE_SYSTEM:
            raise ValueError(f"{damage} ({error})") from error
        cause = os.strerror(number)
        if number == errno.EAGAIN:
            cause = "Another program has locked it for writing; close it there"
        raise OSError(number, cause, str(path)) from error
