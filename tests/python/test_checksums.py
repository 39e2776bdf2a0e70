"""No command takes a corrupt byte of a finished run for data."""

import random
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import command, refused, run, stored, summary

GAMES = [
    "ecology --size 40 --species 2 --stop never --steps 600 --snapshot-every 300",
    "bots --size 60 --counts 100 --stop never --steps 600 --snapshot-every 300",
]
RUN = Path("run.h5")


def make_run(game):
    summary(0, f"{game} --seed 5 -o run.h5")


def chunks(name):
    with h5py.File(RUN) as file:
        dataset = file[name].id
        return [dataset.get_chunk_info(n) for n in range(dataset.get_num_chunks())]


def overwrite(offset, filling):
    with RUN.open("r+b") as file:
        file.seek(offset)
        file.write(filling)


def result(arguments):
    """A command's output for run.h5, or None if it calls the file damaged."""
    Path("out.csv").write_text("")
    words = command(0, arguments)
    job = subprocess.run(words, check=False, capture_output=True, text=True)
    if job.returncode == 2 and "damaged" in job.stderr:
        return None
    assert job.returncode == 0, job
    return job.stdout + Path("out.csv").read_text()


@pytest.mark.parametrize("game", GAMES)
def test_every_dataset_of_numbers_has_hdf5s_own_checksum(game):
    make_run(game)
    with h5py.File(RUN) as file:
        unguarded = {name for name in file if not file[name].fletcher32}
    assert unguarded - {"axis"} == {"species"}


@pytest.mark.parametrize("trials", [10, pytest.param(120, marks=pytest.mark.slow)])
@pytest.mark.parametrize("game", GAMES)
def test_a_flipped_bit_or_a_zeroed_sector_is_noticed(game, trials):
    make_run(game)
    readers = ["export run.h5 --force -o out.csv", "analyze run.h5 --json"]
    readers.append("export run.h5 --step 300 --force -o out.csv")
    good, draws = RUN.read_bytes(), random.Random(4)
    expected = [result(reader) for reader in readers]
    names = ["counts", "step", "snapshot_step", "cells", "position", "heading"]
    targets = [chunk for name in names if name in stored(RUN) for chunk in chunks(name)]
    noticed = 0
    for trial in range(trials):
        chunk = draws.choice(targets)
        offset = chunk.byte_offset + draws.randrange(chunk.size)
        RUN.write_bytes(good)
        if trial % 2:
            overwrite(offset, bytes([good[offset] ^ 1 << draws.randrange(8)]))
        else:
            start = max(offset - offset % 512, chunk.byte_offset)
            overwrite(start, bytes(min(512, chunk.byte_offset + chunk.size - start)))
        if RUN.read_bytes() == good:
            continue
        assert result("resume run.h5") is None, offset
        for reader, right in zip(readers, expected, strict=True):
            assert result(reader) in [None, right], offset
        noticed += 1
    assert noticed >= trials / 2


def test_a_chunk_that_is_zeroed_whole_is_noticed_by_any_reader():
    make_run(GAMES[0])
    chunk = chunks("counts")[1]
    overwrite(chunk.byte_offset, bytes(chunk.size))
    refused(0, "export run.h5", "damaged", "series")
    with pytest.raises(OSError):
        stored(RUN)


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("counts", ""),
        ("step", ""),
        ("position", "--step 300"),
        ("heading", "--step 300"),
    ],
)
@pytest.mark.parametrize("field", ["filters", "offset"])
def test_an_index_that_misleads_hdf5_is_noticed(name, reader, field):
    make_run(GAMES[1])
    chunk, good = chunks(name)[1], RUN.read_bytes()
    # An entry is a size, the filters to skip, an offset for each axis and one more, and an address.
    end = good.index(chunk.byte_offset.to_bytes(8, "little"))
    offsets = end - 8 * (len(chunk.chunk_offset) + 1)
    assert good[offsets - 8 : offsets - 4] == chunk.size.to_bytes(4, "little")
    overwrite(*{"filters": (offsets - 4, b"\1"), "offset": (offsets + 4, b"\1")}[field])
    refused(0, f"export run.h5 {reader}", "damaged")
    refused(0, "resume run.h5", "damaged")


@pytest.mark.parametrize(
    ("text", "guard"), [(b"scissors", "species"), (b"speed = 1", "config")]
)
def test_a_corrupt_text_is_noticed_unless_its_checksum_is_deleted(text, guard):
    make_run(GAMES[1])
    overwrite(RUN.read_bytes().index(text) + len(text) - 1, b"3")
    refused(0, "analyze run.h5", "damaged", f"{guard}_checksum")
    with h5py.File(RUN, "r+") as file:
        del file.attrs[f"{guard}_checksum"]
    run(0, "analyze run.h5")
