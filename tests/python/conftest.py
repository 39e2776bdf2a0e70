import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("RPS_HPC", ROOT / "target/debug/rps-hpc")).resolve()
# As SLURM starts a job, and starts it again.
IN_JOB = ["env", "SLURM_JOB_ID=7"]
REQUEUED = [*IN_JOB, "SLURM_RESTART_COUNT=1"]
# Root reads any file, unless it gives that up.
WITHOUT_PRIVILEGES = [] if os.geteuid() else ["setpriv", "--bounding-set=-all"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Python's readline exports a width, which would wrap the tables and their notes.
    os.unsetenv("COLUMNS")


def command(ranks, arguments, wrapper=()):
    """The words that start a job with a time limit; 0 ranks means no launcher."""
    launcher = [str(ROOT / "tests/launch.sh"), str(ranks)]
    return [*launcher, *wrapper, str(BINARY), *shlex.split(arguments)]


def summary(ranks, arguments, wrapper=()):
    words = command(ranks, f"{arguments} --json", wrapper)
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def run(ranks, arguments, status=0, wrapper=()):
    words = command(ranks, arguments, wrapper)
    job = subprocess.run(words, check=False, capture_output=True, text=True)
    assert job.returncode == status, job
    return job


def refused(ranks, arguments, *phrases, status=2, wrapper=()):
    """Asserts one message with all the phrases, and that no file was changed."""
    before = contents()
    job = run(ranks, arguments, status, wrapper)
    assert job.stdout == "" and len(job.stderr.splitlines()) == 1, job
    assert all(phrase in job.stderr for phrase in ["error: ", *phrases]), job
    assert contents() == before


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def stored(path):
    """All the datasets of a run file, and its attributes."""
    with h5py.File(path, locking=False) as file:
        items = file.items()
        datasets = {name: x[()] for name, x in items if isinstance(x, h5py.Dataset)}
        # Which job began it is no part of the run.
        attributes = {n: x for n, x in file.attrs.items() if n != "slurm_job_id"}
        return datasets | attributes


def without_snapshots(datasets, steps):
    kept = ~np.isin(datasets["snapshot_step"], steps)
    by_snapshot = ["snapshot_step", "cells", "position", "heading", "bot_species"]
    return datasets | {n: datasets[n][kept] for n in by_snapshot if n in datasets}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        has_nan = np.asarray(value).dtype.kind == "f"
        assert np.array_equal(found[name], value, equal_nan=has_nan), name


def clear():
    shutil.rmtree("run.h5.parts", ignore_errors=True)
    for path in Path().glob("run.h5*"):
        path.unlink()


def was_killed(status):
    """For a job that either ends well or gets SIGKILL. Any other end is a failure."""
    assert status in [0, -signal.SIGKILL, 128 + signal.SIGKILL]
    return status != 0


def is_killed_at(write, arguments, sabotage):
    """Whether the command comes to so many writes, and is killed before the last."""
    words = command(0, arguments, sabotage(KILL_AT_WRITE=write))
    return was_killed(
        subprocess.run(words, check=False, capture_output=True).returncode
    )


def finish_after_kill(ranks, alone, digest):
    """As finish_and_compare, and no step before a checkpoint may be played again."""
    has_checkpoint = Path("run.h5.checkpoint").exists()
    origin = "from the checkpoint|is finished" if has_checkpoint else ""
    return finish_and_compare(ranks, alone, digest, origin)


def finish_and_compare(ranks, alone, digest, origin=""):
    """Resumes run.h5, and says whether it had to be rebuilt and lost snapshots."""
    job = run(ranks, "resume run.h5 --json")
    assert re.search(origin, job.stderr), job
    assert json.loads(job.stdout)["digest"] == digest
    found, aside = stored("run.h5"), list(Path().glob("run.h5.damaged*"))
    lost = list(set(alone["snapshot_step"]) - set(found["snapshot_step"]))
    assert aside or not lost
    assert_same(found, without_snapshots(alone, lost))
    left = {name for name in contents() if not name.startswith("alone")}
    assert left == {"run.h5", *(path.name for path in aside)}
    assert not any(Path().glob("run.h5.parts/checkpoint*"))
    return "lost snapshots" if lost else "rebuilt whole" if aside else "in place"


def made_up(layout=None, **datasets):
    """Writes run.h5 by hand, with no more than the manual's format asks for."""
    is_bots = "position" in datasets
    if is_bots:
        datasets["heading"] = np.zeros(datasets["bot_species"].shape)
    else:
        datasets.setdefault("cells", np.zeros((1, 100, 100)))
    datasets.setdefault("counts", [[1, 1, 1]])
    datasets |= {
        "snapshot_step": [0],
        "step": datasets.get("step", range(len(datasets["counts"]))),
    }
    types = {"cells": "u1", "bot_species": "u1", "position": "f8", "heading": "f8"}
    with h5py.File("run.h5", "w") as file:
        for name, values in datasets.items():
            options = layout if layout and name == "cells" else {"compression": "gzip"}
            values = np.asarray(values).astype(types.get(name, "u8"))
            file.create_dataset(name, data=values, **options)
        file["species"] = ["rock", "paper", "scissors"]
        file.attrs.update(format_version=1, stream_version=1, program_version="0.0.0")
        file.attrs.update(model="bots" if is_bots else "grid", seed=1, status="steps")
        file.attrs["config"] = "size = 600" if is_bots else ""


class Job:
    """A job in the background, whose ranks can be signalled by their ids.

    After a signal or a failure, mpirun gives the ranks `grace` seconds to end.
    """

    def __init__(self, ranks, arguments, wrapper=(), grace=1):
        self.notes = tempfile.TemporaryDirectory()
        note = f"{self.notes.name}/${{OMPI_COMM_WORLD_RANK:-0}}"
        script = f'echo $$ > {note}.new; mv {note}.new {note}; exec "$0" "$@"'
        words = command(ranks, arguments, [*wrapper, "sh", "-c", script])
        pipe = subprocess.PIPE
        env = os.environ | {"RPS_TEST_GRACE": str(grace)}
        self.process = subprocess.Popen(
            words, stdout=pipe, stderr=pipe, text=True, env=env
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.terminate()
            self.process.communicate()
        self.notes.cleanup()

    def id_of(self, rank):
        note = Path(self.notes.name, str(rank))
        wait_for(note.exists)
        return int(note.read_text())

    def signal(self, rank, number):
        os.kill(self.id_of(rank), number)

    def finish(self):
        self.stdout, self.stderr = self.process.communicate()
        return self.process.returncode


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def preloaded(name, tmp_path_factory):
    """Makes a wrapper that sets variables for the C file of this name, and loads it."""
    library = tmp_path_factory.mktemp(name) / f"{name}.so"
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.check_call(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"])
    return lambda **when: [
        # Beside whatever launch.sh preloads.
        *["sh", "-c", 'exec env LD_PRELOAD="$0:$LD_PRELOAD" "$@"', str(library)],
        *(f"{name}={number}" for name, number in when.items()),
    ]


@pytest.fixture(scope="session")
def sabotage(tmp_path_factory):
    return preloaded("sabotage", tmp_path_factory)


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    return preloaded("faults", tmp_path_factory)


@pytest.fixture
def stop_at(sabotage):
    """Plays a run that gets a signal during the given step."""

    def play(step, ranks, arguments):
        arguments += f" --checkpoint-every {step - 1}"
        return run(ranks, arguments, 75, sabotage(SIGNAL_AT_CHECKPOINT=1))

    return play
