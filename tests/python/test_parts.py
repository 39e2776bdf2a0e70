"""Several writers: a run in parts reads, resumes and fails like one in a single file."""

import os
import shutil
import time
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import (
    ROOT,
    Job,
    assert_same,
    refused,
    run,
    stored,
    summary,
    wait_for,
    without_snapshots,
)
from killing import (
    kill_at_random_moments,
    kills_before_writes,
    resume_after_each,
)

CADENCE = "--seed 3 --stop never --steps 12 --snapshot-every 3"
GRID = f"grid --size 600x200 {CADENCE}"
BOTS = f"bots --size 900 --counts 14000 {CADENCE}"
RULES = f"rules --config {ROOT}/examples/refuge.toml --measure density {CADENCE}"


def parts():
    return sorted(path.name for path in Path("run.h5.parts").iterdir())


def alone(world):
    """The digest and the contents of the run on one rank, in a single file."""
    digest = summary(0, f"{world} --force -o alone.h5")["digest"]
    return digest, stored("alone.h5")


@pytest.mark.parametrize(
    "world, ranks, writers, files",
    [
        (GRID, 3, 2, 2),
        (BOTS, 4, 9, 4),
        (f"ecology --size 700x260 --exchange 1 --species 5 {CADENCE}", 6, 4, 4),
        (RULES, 0, "node", 1),
    ],
    ids=["grid", "bots", "ecology", "rules"],
)
def test_parts_read_like_one_file_also_after_a_move(world, ranks, writers, files):
    _, expected = alone(world)
    Path("here").mkdir()
    run(ranks, f"{world} --writers {writers} -o here/50%.h5")
    Path("here").rename("there")
    assert len(list(Path("there/50%.h5.parts").iterdir())) == files
    assert_same(stored("there/50%.h5"), expected)
    for engine in ["h5netcdf", "netcdf4"]:
        files = (
            xr.open_dataset(name, engine=engine)
            for name in ["there/50%.h5", "alone.h5"]
        )
        with next(files) as found, next(files) as whole:
            xr.testing.assert_identical(found, whole)
    for name in ["there/50%.h5", "alone.h5"]:
        run(0, f"export {name} --step 6 -o {Path(name).stem}.csv")
    assert Path("50%.csv").read_text() == Path("alone.csv").read_text()
    run(0, "export there/50%.h5 -o one.h5")
    shutil.rmtree("there")
    assert_same(stored("one.h5"), expected)
    assert "repacked" not in run(0, "resume one.h5 --steps 13").stderr


@pytest.mark.parametrize("world", [GRID, BOTS], ids=["grid", "bots"])
def test_a_run_resumes_on_any_ranks_and_writers(world, stop_at):
    digest, expected = alone(world)
    stop_at(2, 0, f"{world} -o run.h5")
    stop_at(4, 3, "resume run.h5 --writers 3")
    assert len([name for name in parts() if name.startswith("checkpoint")]) == 3
    stop_at(7, 3, "resume run.h5")
    assert summary(0, "info run.h5")["checkpoint_step"] == 7
    job = run(2, "resume run.h5 --json")
    assert "from the checkpoint of" in job.stderr and "warning" not in job.stderr
    assert digest in job.stdout
    assert_same(stored("run.h5"), expected)
    # The first job's file became a part, and the third added to the second's.
    assert Counter(name[:4] for name in parts()) == {"job1": 1, "job2": 3, "job3": 2}
    assert sorted(map(str, Path().glob("run.h5*"))) == ["run.h5", "run.h5.parts"]
    refused(0, f"{world} -o run.h5", "already exists")
    run(0, f"{world} --force -o run.h5")
    assert not Path("run.h5.parts").exists()


def damage_part(how, part):
    if how == "missing":
        part.unlink()
    elif how == "cut":
        os.truncate(part, part.stat().st_size // 2)
    elif how == "older":
        with h5py.File(part, "a") as file:
            file["cells"].resize(1, axis=0)
    elif how == "foreign":
        shutil.copy(Path("other.h5.parts", part.name), part)
    elif how == "swapped":
        shutil.copy(part.with_name("job1-writer0.h5"), part)
    else:
        with h5py.File(part) as file:
            offset = file["cells"].id.get_chunk_info(0).byte_offset
        with open(part, "r+b") as file:
            file.seek(offset + 20)
            file.write(bytes(9))


def test_a_bad_part_is_named_by_every_command_and_never_read():
    for name in ["other", "run"]:
        run(2, f"{GRID} --writers 2 -o {name}.h5")
    part = Path("run.h5.parts/job1-writer1.h5")
    good = part.read_bytes()
    readers = ["plot", "movie", "analyze", "export -o one.h5", "resume"]
    readers += ["grid --no-output --init-step 0 --init"]
    for how in ["missing", "cut", "older", "foreign", "swapped", "chunk"]:
        damage_part(how, part)
        for words in readers + ["info"] * (how != "chunk"):
            refused(0, f"{words} run.h5", str(part))
        if how == "missing":
            assert (stored("run.h5")["cells"][:, -1] == 255).all()
        part.write_bytes(good)
    refused(0, f"export run.h5 --force -o {part}", "a part of the run")
    Path("run.h5").rename("renamed.h5")
    refused(2, f"{GRID} --writers 2 -o run.h5", "parts of an earlier run")
    for writers in [1, 1, 2, 2]:
        run(0, f"{GRID} --writers {writers} --force -o run.h5")
    assert len(parts()) == 3
    run(0, "resume renamed.h5 --steps 15")
    assert part.read_bytes() == good and len(stored("renamed.h5")["cells"]) == 6


def test_a_checkpoint_replaces_a_lost_part_and_counts_only_if_whole(stop_at):
    digest, expected = alone(GRID)
    stop_at(7, 2, f"{GRID} --writers 2 -o run.h5")
    shutil.copytree(".", "../kept", dirs_exist_ok=True)
    (state,) = Path("run.h5.parts").glob("checkpoint*-writer1")
    for damage in [state.unlink, lambda: os.truncate(state, 99)]:
        shutil.copytree("../kept", ".", dirs_exist_ok=True)
        damage()
        job = run(0, "resume run.h5 --json")
        assert str(state) in job.stderr and "from the snapshot of round 6" in job.stderr
        assert_same(stored("run.h5"), expected)
    shutil.copytree("../kept", ".", dirs_exist_ok=True)
    Path("run.h5.parts/job1-writer0.h5").unlink()
    job = run(0, "resume run.h5 --json")
    assert "job1-writer0.h5 is missing" in job.stderr and digest in job.stdout
    assert_same(stored("run.h5"), without_snapshots(expected, [0, 3, 6]))


def test_a_part_that_is_deleted_ends_the_job():
    with Job(2, f"{GRID} --steps 1e9 --writers 2 -o run.h5") as job:
        wait_for(lambda: Path("run.h5.parts/job1-writer1.h5").exists())
        time.sleep(0.2)
        Path("run.h5.parts/job1-writer1.h5").unlink()
        assert job.finish() == 1
    assert "job1-writer1.h5 was deleted" in job.stderr


def test_a_rank_in_another_folder_is_found_before_any_work():
    Path("elsewhere").mkdir()
    script = '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || cd elsewhere; exec "$0" "$@"'
    words = f"{GRID} --writers 2 -o run.h5"
    refused(2, words, "rank 1 on", "all nodes share", wrapper=["sh", "-c", script])
    assert "or node" in run(0, f"{GRID} --writers 0", 2).stderr


@pytest.mark.parametrize("kills", [2, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize("world", [GRID, BOTS], ids=["grid", "bots"])
def test_kills_at_random_moments(world, kills):
    world += " --steps 60 --snapshot-every 2 --checkpoint-every 5"
    digest, expected = alone(world)
    seconds = sum(summary(3, f"{world} --writers 3 -o run.h5")["seconds"].values())

    def draw_job(draws):
        arguments = f"{world} --writers {draws.choice([2, 3])} -o run.h5"
        return 3, arguments, [draws.randrange(3)]

    kill_at_random_moments(kills, draw_job, seconds, expected, digest)


@pytest.mark.parametrize("stride", [29, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("every", [0, 10])
def test_a_kill_before_each_write(every, stride, sabotage):
    # A snapshot has 32 chunks, so the part's index splits.
    game = "grid --size 2x2048 --counts 3400,100,0 --seed 2 --snapshot-every 7"
    digest, expected = alone(game)
    words = f"{game} --writers node --checkpoint-every {every} -o run.h5"
    kills = kills_before_writes(words, stride, sabotage)
    assert resume_after_each(kills, expected, digest) * stride > 100


def test_each_writer_stores_its_own_band_alone():
    run(4, "grid --size 256x512 --steps 0 --writers 4 -o run.h5")
    for number, name in enumerate(parts()):
        with h5py.File(Path("run.h5.parts", name)) as part:
            assert part["cells"].id.get_num_chunks() == 2
            rows = np.flatnonzero(part["cells"][0].any(axis=1))
            assert rows.tolist() == list(range(128 * number, 128 * (number + 1)))
