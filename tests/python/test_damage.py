"""What resume makes of files that are missing, foreign, newer or damaged."""

import os
import random
import shutil
from pathlib import Path

import h5py
import pytest
from conftest import (
    assert_same,
    contents,
    refused,
    run,
    stored,
    summary,
    without_snapshots,
)

GAME = "grid --size 520x200 --seed 5 --steps 60 --snapshot-every 10"
BOTS = "bots --counts 6000 --seed 5 --steps 60 --snapshot-every 10"
RUN, CHECKPOINT = Path("run.h5"), Path("run.h5.checkpoint")


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


def overwrite(landmark, offset, filling):
    data = bytearray(RUN.read_bytes())
    start = data.index(landmark) + offset
    data[start : start + len(filling)] = filling
    RUN.write_bytes(data)


def corrupt_snapshot(index, name="cells"):
    with h5py.File(RUN) as file:
        start = (index, 0, 0)[: file[name].ndim]
        chunk = file[name].id.get_chunk_info_by_coord(start)
    flip(RUN, chunk.byte_offset + chunk.size // 2)


def corrupt_series(name="counts"):
    with h5py.File(RUN) as file:
        offset = file[name].id.get_chunk_info(0).byte_offset
    flip(RUN, offset + 100)


@pytest.mark.parametrize("ranks", [0, 3])
def test_a_file_that_is_no_run_is_refused_for_what_it_is(ranks, stop_at):
    stop_at(5, 0, f"{GAME} -o run.h5")
    Path("notes.txt").write_text("some words")
    Path("empty.h5").touch()
    os.mkfifo("pipe.h5")
    with h5py.File("other.h5", "w") as file:
        file["cells"] = [1, 2, 3]
    for name in ["newer.h5", "odd.h5"]:
        shutil.copy(RUN, name)
    shutil.copy(CHECKPOINT, "newer.h5.checkpoint")
    with h5py.File("newer.h5", "r+") as file:
        file.attrs.modify("format_version", 99)
    with h5py.File("odd.h5", "r+") as file:
        file.attrs["config"] += "gravity = 3\n"
    for name, *phrases in [
        ("absent.h5", "does not exist"),
        ("nowhere/absent.h5", "does not exist"),
        ("notes.txt", "not a run file", "HDF5"),
        ("empty.h5", "not a run file", "empty"),
        (".", "not a run file", "folder"),
        ("pipe.h5", "not a run file", "device"),
        ("other.h5", "not a run file", "another program"),
        ("run.h5.checkpoint", "not a run file", "is a checkpoint"),
        ("newer.h5", "newer format version 99"),
        ("odd.h5", "damaged", "settings"),
    ]:
        refused(ranks, f"resume {name}", name, *phrases)


# Each way to damage the file, with the steps of the snapshots that it costs.
HARMS = {
    "cut": (lambda: os.truncate(RUN, RUN.stat().st_size // 2), [0, 10, 20, 30]),
    "emptied": (lambda: os.truncate(RUN, 0), [0, 10, 20, 30]),
    "header": (lambda: flip(RUN, 100), [0, 10, 20, 30]),
    "texts": (lambda: overwrite(b"GCOL", 16, bytes(512)), [0, 10, 20, 30]),
    "setting": (lambda: overwrite(b"every = 10", 8, b"2"), [0, 10, 20, 30]),
    "snapshot": (lambda: corrupt_snapshot(2), [20]),
    "series": (corrupt_series, []),
    "steps": (lambda: corrupt_series("step"), []),
    "list": (lambda: corrupt_series("snapshot_step"), []),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_file_is_kept_aside_and_rebuilt(harm, stop_at):
    do_harm, lost = HARMS[harm]
    summary(0, f"{GAME} -o alone.h5")
    stop_at(37, 0, f"{GAME} -o run.h5")
    do_harm()
    damaged = RUN.read_bytes()
    Path("run.h5.damaged").write_text("from an earlier time")
    warning = run(3, "resume run.h5 --quiet").stderr
    assert "run.h5.damaged.2" in warning and len(warning.splitlines()) == 1
    assert (f"{', '.join(map(str, lost))} w" if lost else "no snapshot") in warning
    assert Path("run.h5.damaged.2").read_bytes() == damaged
    assert Path("run.h5.damaged").read_text() == "from an earlier time"
    assert_same(stored(RUN), without_snapshots(stored("alone.h5"), lost))


def test_a_rebuild_that_loses_snapshots_replaces_the_checkpoint_at_once(
    stop_at, sabotage
):
    # The old checkpoint lists them, and so would give the wrong steps to those that are left.
    stop_at(37, 0, f"{GAME} -o run.h5")
    corrupt_snapshot(1)
    stop = sabotage(SIGNAL_AT_CHECKPOINT=1)
    run(0, "resume run.h5 --checkpoint-every 0", 75, stop)
    corrupt_series("snapshot_step")
    run(0, "resume run.h5")
    summary(0, f"{GAME} -o alone.h5")
    assert_same(stored(RUN), without_snapshots(stored("alone.h5"), [10]))


@pytest.mark.parametrize("name", ["counts", "step", "snapshot_step"])
def test_a_chunk_that_a_kill_tore_is_simulated_again(name, stop_at):
    summary(0, f"{GAME} -o alone.h5")
    stop_at(37, 0, f"{GAME} -o run.h5")
    CHECKPOINT.unlink()
    with h5py.File(RUN, "r+") as file:
        file.attrs.modify("status", "running")
    corrupt_series(name)
    assert "its last write was cut off" in run(0, "resume run.h5").stderr
    assert_same(stored(RUN), stored("alone.h5"))


def test_a_bots_snapshot_is_lost_with_any_of_its_datasets(stop_at):
    summary(0, f"{BOTS} -o alone.h5")
    stop_at(37, 0, f"{BOTS} -o run.h5")
    corrupt_snapshot(1, "heading")
    assert "snapshot of step 10 was lost" in run(2, "resume run.h5").stderr
    assert_same(stored(RUN), without_snapshots(stored("alone.h5"), [10]))


@pytest.mark.parametrize("harm", ["cut", "header", "texts", "snapshot"])
def test_a_damaged_file_without_a_good_checkpoint_is_left_alone(harm, stop_at):
    stop_at(37, 0, f"{GAME} -o run.h5")
    HARMS[harm][0]()
    flip(CHECKPOINT, -1)
    refused(3, "resume run.h5", "run.h5 is damaged", CHECKPOINT.name, "checksum")
    CHECKPOINT.unlink()
    refused(0, "resume run.h5", "run.h5 is damaged", "no checkpoint")


def test_a_damaged_finished_run_is_not_called_finished():
    run(0, f"{GAME} -o run.h5")
    corrupt_snapshot(3)
    refused(2, "resume run.h5", "damaged", "step 30")


def test_a_bad_checkpoint_is_named_and_never_used(stop_at):
    summary(0, f"{GAME} -o alone.h5")
    others = []
    for flags in ["--seed 6", "--boundary periodic", "--steps 99"]:
        stop_at(70 if "steps" in flags else 37, 0, f"{GAME} {flags} -o run.h5 --force")
        others.append((CHECKPOINT.read_bytes(), "belongs to another run"))
    stop_at(37, 0, f"{GAME} -o run.h5 --force")
    good_run, good = RUN.read_bytes(), CHECKPOINT.read_bytes()
    cases = [*others, (good[:-9], "cut short"), (good + b"x", "longer"), (b"", "short")]
    for offset in [3, 23, 50, 1000, len(good) // 2, -1]:
        CHECKPOINT.write_bytes(good)
        flip(CHECKPOINT, offset)
        cases.append((CHECKPOINT.read_bytes(), "is damaged"))

    for number, (bad, reason) in enumerate(cases):
        RUN.write_bytes(good_run)
        CHECKPOINT.write_bytes(bad)
        messages = run(3 * (number % 2), "resume run.h5").stderr
        assert messages.count(f"warning: {CHECKPOINT} ") == 1 and reason in messages
        assert "from the snapshot of round 30" in messages
        assert_same(stored(RUN), stored("alone.h5"))
        assert Path("run.h5.checkpoint.unused").read_bytes() == bad
        os.remove("run.h5.checkpoint.unused")


@pytest.mark.parametrize("trials", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_no_corrupt_stretch_of_a_run_file_gives_a_wrong_result(trials, stop_at):
    game = "grid --size 300x70 --seed 5 --steps 60 --snapshot-every 10"
    summary(0, f"{game} -o run.h5")
    alone = stored(RUN)
    stop_at(37, 0, f"{game} -o run.h5 --force")
    good, draws = contents(), random.Random(1)
    for _ in range(trials):
        for name in contents():
            os.remove(name)
        CHECKPOINT.write_bytes(good[CHECKPOINT.name])
        data, length = bytearray(good[RUN.name]), draws.choice([8, 512, 4096])
        start = draws.randrange(len(data) - length)
        filling = draws.choice([bytes(length), draws.randbytes(length)])
        data[start : start + length] = filling
        RUN.write_bytes(data)
        print(start, length, filling[:8])
        run(0, "resume run.h5")
        found = stored(RUN)
        lost = list(set(alone["snapshot_step"]) - set(found["snapshot_step"]))
        assert_same(found, without_snapshots(alone, lost))


@pytest.mark.parametrize(
    ("game", "names"),
    [(GAME, "cells counts step snapshot_step x y"), (BOTS, "position heading bot")],
)
def test_an_index_key_that_only_newer_hdf5_refuses_is_repaired(game, names):
    summary(0, f"{game} -o run.h5")
    good, alone = RUN.read_bytes(), stored(RUN)
    for name in names.split():
        RUN.write_bytes(good)
        with h5py.File(RUN) as file:
            dataset = file[name]
            last = dataset.id.get_chunk_info(dataset.id.get_num_chunks() - 1)
            axis = dataset.ndim - (dataset.dtype.itemsize == 1)
        # The key that ends the index follows the last chunk's address.
        data = bytearray(good)
        data[good.rindex(last.byte_offset.to_bytes(8, "little")) + 16 + 8 * axis] ^= 1
        RUN.write_bytes(data)
        with pytest.raises(OSError):
            stored(RUN)
        assert "no snapshot was lost" in run(0, "resume run.h5").stderr, name
        assert_same(stored(RUN), alone)


def test_a_texts_length_that_only_newer_hdf5_refuses_is_repaired():
    summary(0, f"{GAME} -o run.h5")
    alone = stored(RUN)
    with h5py.File(RUN) as file:
        offset = file["species"].id.get_offset()
    flip(RUN, offset)
    assert "no snapshot was lost" in run(0, "resume run.h5").stderr
    assert_same(stored(RUN), alone)


def test_a_run_file_that_is_older_than_its_checkpoint_has_lost_snapshots(stop_at):
    stop_at(15, 0, f"{GAME} --count-every 50 -o run.h5")
    older = RUN.read_bytes()
    stop_at(45, 0, "resume run.h5")
    RUN.write_bytes(older)
    assert "steps 20, 30, 40 were lost" in run(0, "resume run.h5").stderr


def test_a_checkpoint_without_its_run_file_is_pointed_out_and_kept(stop_at):
    stop_at(15, 0, f"{GAME} -o run.h5")
    checkpoint = CHECKPOINT.read_bytes()
    RUN.unlink()
    refused(0, "resume run.h5", "does not exist, but its checkpoint does")
    assert "run.h5.checkpoint.unused" in run(0, f"{GAME} -o run.h5").stderr
    assert Path("run.h5.checkpoint.unused").read_bytes() == checkpoint


@pytest.mark.parametrize("different", [RUN, CHECKPOINT])
def test_ranks_that_see_different_files_are_refused(different, stop_at):
    stop_at(37, 0, f"{GAME} --seed 6 -o run.h5")
    other = different.read_bytes()
    stop_at(37, 0, f"{GAME} -o run.h5 --force")
    os.mkdir("node")
    for path in [RUN, CHECKPOINT]:
        Path("node", path).write_bytes(
            other if path == different else path.read_bytes()
        )
    move = ["sh", "-c", '[ $OMPI_COMM_WORLD_RANK = 0 ] || cd node; exec "$0" "$@"']
    refused(2, "resume run.h5", f"sees the same {different};", wrapper=move)
