"""Large worlds: the memory of each rank, and counts beyond 32 bits."""

import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT, run, summary

# The launcher ends all ranks as soon as one exits with a status other than 0, so each
# waits until all have left their notes.
NOTE_PEAK_MEMORY = """
import glob, os, subprocess, sys, time
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], close_fds=False).pid, 0)
with open(f"{os.getpid()}.peak", "w") as note:
    print(usage.ru_maxrss * 1024, file=note)
ranks = int(os.environ.get("OMPI_COMM_WORLD_SIZE", 1))
while status and sum(os.path.getsize(name) > 0 for name in glob.glob("*.peak")) < ranks:
    time.sleep(0.01)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def peak_of(arguments):
    began = time.monotonic()
    run(0, arguments, wrapper=[sys.executable, "-c", NOTE_PEAK_MEMORY])
    (note,) = Path().glob("*.peak")
    peak = int(note.read_text())
    note.unlink()
    print(f"{arguments}: {peak / 1e6:.0f} MB, {time.monotonic() - began:.1f} s")
    return peak


@pytest.mark.parametrize("side", [12000, pytest.param(32768, marks=pytest.mark.slow)])
def test_a_large_snapshot_is_read_in_little_memory(side):
    summary(2, f"grid --size {side} --steps 0 -o run.h5")
    for command in ["plot", "analyze", "movie"]:
        assert peak_of(f"{command} run.h5") < min(500e6, side**2)
    Path("run.h5").unlink()


def test_memory_does_not_grow_with_the_snapshots():
    summary(0, "grid --size 400 --steps 100 --snapshot-every 1 -o run.h5")
    for command in ["movie --force --width 400", "analyze"]:
        few, many = (peak_of(f"{command} run.h5 --steps :{last}") for last in [10, 100])
        assert many < few + 8e6


def on_two_ranks(arguments):
    """The summary, and the most bytes that a rank held."""
    result = summary(2, arguments, [sys.executable, "-c", NOTE_PEAK_MEMORY])
    peaks = [int(note.read_text()) for note in Path().glob("*.peak")]
    print(f"bytes a rank: {peaks}; seconds: {result['seconds']}")
    assert len(peaks) == result["ranks_used"] == 2
    return result, max(peaks)


@pytest.mark.slow
@pytest.mark.parametrize("size", ["18257", "3e8x1 --boundary periodic"])
def test_two_ranks_play_ten_million_bots_in_little_memory(size):
    flags = f"--size {size} --counts 3333334 --steps 2 --snapshot-every 0 -o run.h5"
    _, peak = on_two_ranks(f"bots {flags}")
    assert peak <= 100 * 5e6 + 100e6
    Path("run.h5").unlink()


@pytest.mark.slow
def test_two_ranks_play_a_large_ecology_in_little_memory():
    _, peak = on_two_ranks("ecology --size 24000 --exchange 1 --steps 1 --no-output")
    assert peak <= 0.6 * 24000**2 / 2 + 100e6


@pytest.mark.slow
@pytest.mark.parametrize("side", [20000, 65600])
def test_two_ranks_play_a_large_grid_in_little_memory(side):
    flags = f"--size {side} --steps 2 --snapshot-every 0 --seed 1"
    result, peak = on_two_ranks(f"grid {flags}")
    assert peak <= 0.6 * side**2 / 2 + 100e6

    each = side**2 * 2 // 9
    with h5py.File("grid-1.h5") as file:
        counts, cells = file["counts"][:], file["cells"]
        assert counts[0].tolist() == [each] * 3
        assert counts.sum(axis=1).tolist() == [3 * each] * 3
        assert counts[2].tolist() == list(result["counts"].values()) != [each] * 3
        for snapshot, expected in enumerate(counts[[0, 2]]):
            found = np.zeros(3, dtype=np.int64)
            for top in range(0, side, 512):
                rows = cells[snapshot, top : top + 512]
                found += [np.count_nonzero(rows == species) for species in (1, 2, 3)]
            assert found.tolist() == expected.tolist()
    Path("grid-1.h5").unlink()


def counted(ranks, arguments):
    """For each rank, the columns of benches/count_mpi.c."""
    source = ROOT / "benches/count_mpi.c"
    subprocess.check_call(["mpicc", "-shared", "-fPIC", source, "-o", "count.so"])
    Path("counts").write_text("")
    wrapper = ["env", f"LD_PRELOAD={Path('count.so').resolve()}", "COUNT_FILE=counts"]
    summary(ranks, arguments, wrapper)
    table = np.array(sorted(np.loadtxt("counts", int).tolist()))
    names = "rank messages sent received written memory"
    return dict(zip(names.split(), table.T, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["grid", "ecology --exchange 1", "bots"])
def test_no_rank_takes_more_when_the_ranks_grow_with_the_world(model):
    most = []
    for ranks, side in [(4, 4096), (16, 8192), (64, 16384)]:
        flags = f"--size {side} --boundary periodic --steps 2 --snapshot-every 1"
        flags += f" --counts {side * side // 100}" * (model == "bots")
        flags += f" --checkpoint-every 1 --writers {ranks // 4} --force -o run.h5"
        counts = counted(ranks, f"{model} {flags}")
        assert not counts["written"][counts["rank"] % 4 > 0].any()
        names = ["sent", "received", "written", "memory"]
        most.append(np.array([counts[name].max() for name in names]))
        print(model, ranks, dict(zip(names, (most[-1] / 1e6).round(1), strict=True)))
    # A bot reaches the rank that encodes it in one hop on 4 ranks, and in up to two on 64. A lattice's
    # tiles on 4 ranks have only two neighbours. One writer would take 16 times as much.
    assert (most[2] <= most[0] * [2.5, 2.5, 1.1, 1.5]).all()
    assert (most[2] <= most[1] * 1.4).all()


@pytest.mark.slow
def test_the_workers_of_a_sweep_seldom_wait_for_the_root():
    counts = counted(64, "sweep --runs 100000 --seed 1 -o runs.csv grid --size 15")
    # A worker waits once for each message of the root.
    waits, runs = counts["messages"][0], counts["messages"][1:].sum()
    print(f"{waits} batches for the workers' {runs} runs")
    assert runs > 80_000 and waits < runs / 20
