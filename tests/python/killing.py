"""Ways to kill a job."""

import contextlib
import itertools
import random
import signal
import time
from collections import Counter
from pathlib import Path

from conftest import Job, clear, finish_after_kill, is_killed_at, wait_for, was_killed


def kill_at_random_moments(kills, draw_job, seconds, expected, digest):
    """Kills jobs that run for about `seconds`, and checks that a resume finishes each.

    `draw_job` takes a random generator, and returns the number of ranks, the arguments,
    and the ranks to kill.
    """
    draws, outcomes = random.Random(7), Counter()
    while outcomes.total() < kills:
        clear()
        # Now and then, the other ranks get time to go on without the one that died.
        grace = int(outcomes.total() % 8 == 7)
        ranks, arguments, victims = draw_job(draws)
        with Job(ranks, arguments, grace=grace) as job:
            wait_for(Path("run.h5").exists)
            time.sleep(draws.uniform(0, seconds))
            for rank in victims:
                with contextlib.suppress(ProcessLookupError):
                    job.signal(rank, signal.SIGKILL)
            is_kill = was_killed(job.finish())
        outcome = finish_after_kill(draws.choice([0, 2, 3]), expected, digest)
        outcomes[outcome] += is_kill
    print(dict(outcomes))


def kills_before_writes(arguments, stride, sabotage, files=None):
    """Kills a command before every `stride`-th write, and yields after each kill.

    The command starts each time with these `files`, which map names to contents.
    """
    for write in itertools.count(1, stride):
        clear()
        for name, data in (files or {}).items():
            Path(name).write_bytes(data)
        if not is_killed_at(write, arguments, sabotage):
            return
        yield


def resume_after_each(kills, expected, digest):
    """Checks that a resume finishes the run after each kill that left a run file.

    Returns the number of those kills.
    """
    outcomes = Counter(
        finish_after_kill(0, expected, digest) for _ in kills if Path("run.h5").exists()
    )
    print(dict(outcomes))
    return outcomes.total()
