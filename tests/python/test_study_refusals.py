"""What the commands that read a run file refuse."""

import os
import shutil
import signal
from pathlib import Path

import h5py
import pytest
from conftest import Job, contents, refused, run, summary, wait_for

COMMANDS = ["info", "analyze", "plot", "movie", "export"]


@pytest.fixture(autouse=True)
def finished_run(in_scratch_folder):
    summary(0, "grid --size 300x70 --seed 1 --steps 100 -o run.h5")


@pytest.mark.parametrize("command", COMMANDS)
def test_missing_damaged_and_foreign_files(command):
    for name in ["cut", "newer", "long", "vast"]:
        shutil.copy("run.h5", f"{name}.h5")
    os.truncate("cut.h5", 30_000)
    Path("text.h5").write_text("step,rock")
    h5py.File("other.h5", "w").close()
    with h5py.File("newer.h5", "r+") as file:
        file.attrs.modify("format_version", 99)
    with h5py.File("long.h5", "r+") as file:
        file["snapshot_step"].resize([10**15])
    with h5py.File("vast.h5", "r+") as file:
        del file["cells"]
        file.create_dataset("cells", (11, 10**8, 10**8), "u1", chunks=(1, 64, 256))
    for name, phrase in [
        ("absent", "does not exist"),
        ("cut", "cut short"),
        ("text", "not a run file"),
        ("other", "another program"),
        ("newer", "newer format"),
        ("long", "claims the shape"),
        ("vast", "claims the shape"),
    ]:
        refused(0, f"{command} {name}.h5", f"{name}.h5", phrase)


def test_requests_that_cannot_be_met():
    summary(0, "bots --counts 5 --steps 1 -o bots.h5")
    for name in ["old.png", "old.csv", "f3.png"]:
        Path(name).write_text("precious")
    os.link("run.h5", "same.png")
    for arguments, *phrases in [
        ("plot run.h5 --steps 0,47", "step 47", "nearest is of step 50"),
        ("movie run.h5 --steps 41:44", "nearest is of step 40"),
        ("export run.h5 --step 1e6", "nearest is of step 100"),
        ("analyze run.h5 --steps 3", "nearest is of step 0"),
        ("analyze run.h5 --steps 500:", "those --steps", "from 0 to 100"),
        ("plot run.h5 --panel wins", "that --panel is for sweeps"),
        ("plot run.h5 --log y", "--log is for a chart", "--panel curves"),
        ("plot run.h5 --steps 50 --panel curves", "a range"),
        ("plot run.h5 -o x.pdf", "x.pdf", ".png or .svg"),
        ("movie run.h5 -o x.mp4", ".gif"),
        ("movie run.h5 -o f%d.gif", "PNG"),
        ("export run.h5 -o x", ".csv"),
        ("export bots.h5 -o x.xdmf", "lattice"),
        ("plot run.h5 -o old.png", "already exists", "--force"),
        ("export run.h5 -o old.csv", "already exists"),
        ("movie run.h5 -o f%d.png", "f3.png already exists"),
        ("plot run.h5 -o same.png --force", "the run file itself"),
        ("plot run.h5 -o nowhere/x.png", "folder does not exist"),
        ("plot run.h5 --crop 200,0,101,5", "beyond the 300x70 world"),
        ("movie run.h5 --crop 0.5,0,5,5", "--crop 0.5,0,5,5", "whole numbers"),
        ("plot run.h5 --panel bare --steps 0,10", "holds 1"),
        ("plot run.h5 --panel bare --crop 0,0,1,70 --width 8000", "lower --width"),
    ]:
        refused(0, arguments, *phrases)
    for flag in ["--crop 0,0,1e-310,1e-310", "--crop 5,5,1e-20,1", "--steps last:"]:
        assert "invalid value" in run(0, f"plot bots.h5 {flag}", 2).stderr
    run(0, "plot run.h5 -o old.png --force")
    assert Path("old.png").read_bytes().startswith(b"\x89PNG")


def test_a_damaged_snapshot_is_named_and_leaves_no_output():
    with h5py.File("run.h5") as file:
        chunk = file["cells"].id.get_chunk_info_by_coord((3, 0, 0))
    with open("run.h5", "r+b") as file:
        file.seek(chunk.byte_offset + 99)
        file.write(b"spoilt")
    for arguments in ["analyze", "movie", "plot --steps 30", "export --step 30"]:
        refused(0, f"{arguments} run.h5", "damaged", "step 30")
    run(0, "plot run.h5 --steps 40:")


def test_a_failed_write_or_a_signal_leaves_no_half_file():
    limited = ["sh", "-c", 'ulimit -f 20; exec "$0" "$@"']
    for command in ["plot", "movie", "export --step 0"]:
        refused(0, f"{command} run.h5", "File too large", status=1, wrapper=limited)
    summary(0, "grid --size 64 --steps 2000 --snapshot-every 1 -o long.h5")
    before = contents()
    with Job(0, "movie long.h5") as job:
        assert wait_for(lambda: "% read, " in job.process.stderr.readline())
        job.signal(0, signal.SIGINT)
        assert job.finish() == 1
    assert contents() == before
