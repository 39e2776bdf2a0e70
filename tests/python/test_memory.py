"""The check of memory before a run: what it takes as needed, and what as available."""

import os
import re
import sys
from pathlib import Path

import pytest
from conftest import refused, run, summary
from test_scale import NOTE_PEAK_MEMORY


def seeing(folder_or_file, place):
    """A wrapper that shows one in place of the other, in a namespace of its own."""
    script = f'mount --bind {folder_or_file} {place} && exec "$0" "$@"'
    user = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", *user, "--mount", "sh", "-c", script]


def estimate(ranks, arguments):
    Path("meminfo").write_text("MemAvailable: 0 kB\n")
    message = run(ranks, arguments, 2, seeing("meminfo", "/proc/meminfo")).stderr
    number, unit = re.search(r"needs ([\d.]+) (MB|GB) of memory", message).groups()
    return float(number) * {"MB": 1e6, "GB": 1e9}[unit]


def assert_covered(ranks, arguments, status=0):
    estimated = estimate(ranks, arguments)
    run(ranks, arguments, status, [sys.executable, "-c", NOTE_PEAK_MEMORY])
    notes = list(Path().glob("*.peak"))
    peak = sum(int(note.read_text()) for note in notes)
    print(f"{arguments}: {estimated / 1e6:.0f} MB estimated, {peak / 1e6:.0f} MB used")
    assert len(notes) == max(ranks, 1)
    assert peak <= estimated <= 1.4 * peak + 50e6 * len(notes)
    for note in notes:
        note.unlink()


WORLDS = [
    (0, "grid --size 8000"),
    (2, "ecology --size 8000 --species 9 --exchange 0 --schedule parallel"),
    (2, "ecology --size 6000 --species 9 --exchange 0"),
    (2, "bots --size 1e4 --counts 5e5"),
    pytest.param(0, "grid --size 20000", marks=pytest.mark.slow),
    pytest.param(0, "grid --size 4000 --schedule exact", marks=pytest.mark.slow),
    pytest.param(0, "bots --size 18257 --counts 3333334", marks=pytest.mark.slow),
]


@pytest.mark.parametrize(("ranks", "world"), WORLDS)
def test_the_estimate_covers_the_peak(ranks, world):
    assert_covered(ranks, f"{world} --steps 1 --no-output")
    game = f"{world} --steps 2 --snapshot-every 0 -o run.h5"
    assert_covered(ranks, f"{game} --time-limit 1ms", 75)
    assert_covered(ranks, "resume run.h5")
    Path("run.h5").unlink()


@pytest.mark.parametrize(
    "arguments",
    [
        "grid --size 4x5e5 --boundary periodic --steps 1 --no-output",
        "ecology --size 2e6x2 --exchange 0 --kernel reference --schedule parallel --steps 1 --no-output",
        "ecology --size 3e7x1 --exchange 0 --neighbours 2 --steps 1 --no-output",
        "sweep --runs 2 --vary size=8,8000 -o s.csv grid --steps 1",
        pytest.param(
            "sweep --runs 4.6e5 -o s.csv grid --size 4 --steps 0",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_estimate_covers_thin_worlds_and_sweeps(arguments):
    assert_covered(0, arguments)


def test_what_the_control_group_uses_is_not_available():
    if "0::/" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("this kernel has no cgroup version 2; the unit tests have both")
    os.mkdir("groups")
    limited = seeing("groups", "/sys/fs/cgroup")

    def group(high, cache):
        for name, text in {
            "max": 10**9,
            "high": high,
            "current": 98 * 10**7,
            "stat": f"inactive_file {cache}",
        }.items():
            Path(f"groups/memory.{name}").write_text(f"{text}\n")

    game = "grid --size 64 --steps 1 --no-output"
    group(high="max", cache=0)
    refused(0, game, "MB of memory", "MB available", wrapper=limited)
    group(high="max", cache=10**8)
    assert summary(0, game, limited)["steps"] == 1
    group(high=9 * 10**8, cache=10**8)
    refused(0, game, "MB of memory", "MB available", wrapper=limited)
