"""Checkpoints that grow by segments, so that a long series is not written again and again."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, assert_same, run, stored, summary
from killing import kills_before_writes

GAME = "grid --size 40 --seed 1 --stop never --snapshot-every 50"
CHECKPOINT = Path("run.h5.checkpoint")
SIGNATURE = b"rps-hpc restart\n"


def stop_after(sabotage, checkpoints, arguments, ranks=0):
    """Stops a run a step after it has written this number of new checkpoint files."""
    run(ranks, arguments, 75, sabotage(SIGNAL_AT_CHECKPOINT=checkpoints))


def segments():
    """The offset and the manifest of each segment, read as the manual describes."""
    data, start, found = CHECKPOINT.read_bytes(), 0, []
    while start < len(data):
        assert data.startswith(SIGNATURE, start)
        length = int.from_bytes(data[start + 16 : start + 24], "little")
        found.append((start, json.loads(data[start + 24 : start + 24 + length])))
        start += 24 + length + 8 + found[-1][1]["bytes"]
    assert start == len(data)
    return found


def bytes_written(steps):
    # The kernel adds a child's counts to those of the parent that waits for it.
    counted = ["sh", "-c", '"$0" "$@" && cat /proc/$$/io']
    flags = f"--steps {steps} --checkpoint-every 100 --quiet --force -o run.h5"
    printed = run(0, f"{GAME} {flags}", wrapper=counted).stdout
    return int(printed.split("wchar:")[1].split()[0])


def test_ten_times_the_steps_write_ten_times_the_bytes():
    assert 8 < bytes_written(30_000) / bytes_written(3000) < 12


def test_a_run_resumes_and_is_rebuilt_from_segments(sabotage):
    game = f"{GAME} --steps 600"
    summary(0, f"{game} -o alone.h5")
    stop_after(sabotage, 10, f"{game} --checkpoint-every 5 -o run.h5", 2)
    (_, first), (_, last) = segments()
    assert (last["step"], last["rows"]) == (first["step"] + 1, 1)
    assert summary(0, "info run.h5")["checkpoint_step"] == last["step"]
    os.truncate("run.h5", 0)
    assert f"checkpoint of round {last['step']}" in run(3, "resume run.h5").stderr
    assert (stored("run.h5")["counts"] == stored("alone.h5")["counts"]).all()


def test_an_unfinished_segment_is_passed_over_and_a_corrupt_one_is_named(sabotage):
    game = f"{GAME} --steps 600"
    summary(0, f"{game} -o alone.h5")
    stop_after(sabotage, 1, f"{game} --checkpoint-every 300 -o run.h5")
    start, good, file = (
        segments()[1][0],
        CHECKPOINT.read_bytes(),
        Path("run.h5").read_bytes(),
    )
    for data, origin in [
        (good, "checkpoint of round 301"),
        (good[:start] + bytes(600) + good[start + 600 :], "checkpoint of round 300"),
        (
            good[: start + 50] + bytes(600) + good[start + 650 :],
            "checkpoint of round 300",
        ),
        (good[: start + 50] + b"?" + good[start + 51 :], "snapshot of round 300"),
        (
            good[:start] + bytes(600) + good[start + 600 :] + good[start:],
            "snapshot of round 300",
        ),
        (good[:-1] + bytes([good[-1] ^ 1]), "snapshot of round 300"),
    ]:
        CHECKPOINT.write_bytes(data)
        Path("run.h5").write_bytes(file)
        messages = run(0, "resume run.h5").stderr
        assert origin in messages and ("damaged" in messages) == ("snapshot" in origin)
        assert_same(stored("run.h5"), stored("alone.h5"))


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.slow)])
def test_a_kill_before_each_write_leaves_a_good_checkpoint(stride, sabotage):
    game = f"{GAME} --steps 700 --snapshot-every 0 --checkpoint-every 100 --force -o run.h5"
    summary(0, game)
    alone, origins = stored("run.h5"), set()
    for _ in kills_before_writes(game, stride, sabotage):
        if CHECKPOINT.exists():
            messages = run(0, "resume run.h5").stderr
            assert "not used" not in messages
            origins.update(re.findall(r"checkpoint of round (\d+)", messages))
            assert_same(stored("run.h5"), alone)
    assert len(origins) >= 5


def test_a_run_of_format_1_gets_checkpoints_of_format_1(sabotage):
    shutil.copy(ROOT / "tests/fixtures/format-1/finished.h5", "run.h5")
    flags = "--stop never --steps 1e4 --checkpoint-every 300"
    stop_after(sabotage, 2, f"resume run.h5 {flags}")
    data = CHECKPOINT.read_bytes()
    assert data.count(SIGNATURE) == 1 and b'"format_version":1' in data
    assert b'"step":601' in data and b'"bytes"' not in data
