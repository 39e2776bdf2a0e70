"""A disk that fills up or turns read-only: a small real file system, in a namespace of its own."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import Job, assert_same, run, stored, summary, wait_for

GAME = "grid --size 1001x703 --seed 5 --steps 60 --snapshot-every 5"


class Disk:
    def __init__(self, holder):
        self.wrapper = ["nsenter", f"--target={holder}", "--mount", "--wd"]
        if os.geteuid():
            self.wrapper += ["--user", "--preserve-credentials"]
        # The same folder, seen from outside the namespace.
        self.outside = Path(f"/proc/{holder}/cwd/disk")

    def remount(self, options):
        words = ["mount", "-o", f"remount,{options}", "--options-mode=ignore", "disk"]
        subprocess.check_call([*self.wrapper, *words])

    def run(self, ranks, arguments, status=0):
        return run(ranks, arguments, status, self.wrapper)

    def copy(self):
        return shutil.copy(self.outside / "run.h5", "copy.h5")

    def names(self):
        return sorted(os.listdir(self.outside))


@pytest.fixture
def disk():
    os.mkdir("disk")
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    script = "mount -t tmpfs -o size=16m tmpfs disk && echo mounted && exec cat"
    pipe = subprocess.PIPE
    words = [*unshare, "sh", "-c", script]
    with subprocess.Popen(words, stdin=pipe, stdout=pipe) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system lets this user mount nothing, even in a namespace")
        yield Disk(holder.pid)


def assert_fails(job, cause):
    assert job.stderr.count("error:") == 1 and cause in job.stderr, job


@pytest.mark.parametrize("ranks", [0, 4])
@pytest.mark.parametrize(
    ("size", "victim"), [("1100k", "run.h5:"), ("1300k", "point:")]
)
def test_a_full_disk_ends_the_job_and_resume_finishes_it(ranks, size, victim, disk):
    summary(0, f"{GAME} -o alone.h5")
    alone = stored("alone.h5")
    disk.remount(f"size={size}")
    job = disk.run(ranks, f"{GAME} --checkpoint-every 12 -o disk/run.h5", 1)
    assert_fails(job, f"{victim} No space left on device")
    assert disk.names() == ["run.h5", "run.h5.checkpoint"]
    with h5py.File(disk.copy()) as file:
        kept = len(file["snapshot_step"])
        assert kept >= 3 and np.array_equal(file["cells"][:kept], alone["cells"][:kept])

    again = disk.run(ranks, "resume disk/run.h5 --checkpoint-every 12", 1)
    assert_fails(again, "No space left on device")
    disk.remount("size=16m")
    assert "checkpoint of round 12" in disk.run(ranks, "resume disk/run.h5").stderr
    assert disk.names() == ["run.h5"]
    assert_same(stored(disk.copy()), alone)


@pytest.mark.parametrize("stride", [40, pytest.param(3, marks=pytest.mark.slow)])
def test_no_size_of_disk_loses_a_snapshot_in_parts(stride, disk):
    game = "grid --size 256x512 --seed 1 --steps 12 --snapshot-every 1"
    summary(0, f"{game} -o alone.h5")
    causes = set()
    for pages in range(40, os.stat("alone.h5").st_size // 4096, stride):
        disk.remount(f"size={4 * pages}k")
        words = f"{game} --writers 2 --checkpoint-every 2 -o disk/run.h5"
        assert_fails(job := disk.run(2, words, 1), "No space left")
        causes.add(job.stderr.split("cannot write disk/")[1][:14])
        disk.remount("size=16m")
        assert "warning" not in disk.run(0, "resume disk/run.h5").stderr
        disk.run(0, "export disk/run.h5 --force -o copy.h5")
        assert_same(stored("copy.h5"), stored("alone.h5"))
        shutil.rmtree(disk.outside / "run.h5.parts")
        (disk.outside / "run.h5").unlink()
    assert any("parts" in cause for cause in causes)


@pytest.mark.parametrize("stride", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_no_size_of_disk_loses_a_snapshot(stride, disk):
    # Here the index takes more room than the snapshots, so the disk often fills up in it.
    game = "grid --size 2x4096 --counts 30 --seed 1 --steps 50 --snapshot-every 1"
    summary(0, f"{game} -o alone.h5")
    for pages in range(12, os.stat("alone.h5").st_size // 4096, stride):
        disk.remount(f"size={4 * pages}k")
        assert_fails(disk.run(0, f"{game} -o disk/run.h5", 1), "No space left")
        stored(disk.copy())
        disk.remount("size=16m")
        disk.run(0, "resume disk/run.h5")
        assert disk.names() == ["run.h5"]
        assert_same(stored(disk.copy()), stored("alone.h5"))
        (disk.outside / "run.h5").unlink()


@pytest.mark.parametrize("ranks", [0, 3])
def test_a_full_disk_ends_a_sweep_and_the_same_command_finishes_it(ranks, disk):
    sweep = "sweep --seed 5 --runs 900 grid --size 6"
    summary(0, f"{sweep} -o alone.csv")
    alone = Path("alone.csv").read_bytes()
    disk.remount("size=32k")
    assert_fails(disk.run(ranks, f"{sweep} -o disk/runs.csv", 1), "No space left")
    kept = (disk.outside / "runs.csv").read_bytes().split(b"\n")[:-1]
    assert len(kept) > 300 and set(kept) < set(alone.split(b"\n"))
    assert disk.names() == ["runs.csv", "runs.csv.toml"]

    disk.remount("size=16m")
    job = disk.run(ranks, f"{sweep} -o disk/runs.csv")
    assert f"of which {len(kept) - 1} are done" in job.stderr
    assert (disk.outside / "runs.csv").read_bytes() == alone


@pytest.mark.parametrize("ranks", [0, 4])
def test_a_read_only_folder_is_named(ranks, disk):
    disk.run(ranks, f"{GAME} --time-limit 1ms -o disk/run.h5", 75)
    disk.run(ranks, f"{GAME} --steps 1 -o disk/done.h5")
    disk.remount("ro")
    assert_fails(disk.run(ranks, f"{GAME} -o disk/new.h5", 2), "Read-only file system")
    assert_fails(disk.run(ranks, "resume disk/run.h5", 1), "Read-only file system")
    assert "is finished" in disk.run(ranks, "resume disk/done.h5").stdout
    disk.remount("rw")
    assert "from the checkpoint" in disk.run(ranks, "resume disk/run.h5").stderr


def test_a_folder_that_turns_read_only_ends_the_job_at_the_next_checkpoint():
    folder = Path("folder")
    folder.mkdir()
    # Root may write anywhere, unless it gives that up.
    wrapper = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    flags = "--size 200 --steps 1e9 --checkpoint-every 100 -o folder/run.h5"
    with Job(2, f"grid {flags}", wrapper) as job:
        wait_for((folder / "run.h5.checkpoint").exists)
        folder.chmod(0o555)
        assert job.finish() == 1
    folder.chmod(0o755)
    assert_fails(job, "run.h5.checkpoint: Permission denied")
    job = run(0, "resume folder/run.h5 --time-limit 1ms", 75)
    assert "from the checkpoint" in job.stderr
