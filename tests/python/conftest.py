import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("RPS_HPC", ROOT / "target/debug/rps-hpc")).resolve()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(ranks, arguments, wrapper=()):
    """The words that start a job with a time limit; 0 ranks means no launcher."""
    launcher = [str(ROOT / "tests/launch.sh"), str(ranks)]
    return [*launcher, *wrapper, str(BINARY), *arguments.split()]


def summary(ranks, arguments, wrapper=()):
    words = command(ranks, f"{arguments} --json", wrapper)
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
