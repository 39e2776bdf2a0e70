"""Every script in jobs/, run by sbatch. make test-slurm starts the cluster."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT, assert_same, stored, summary, wait_for

pytestmark = pytest.mark.slurm

ONE_NODE = "--nodes=1 --ntasks-per-node=3"
LAUNCHERS = ["srun --mpi=pmix", "mpirun"]


@pytest.fixture(autouse=True)
def site(monkeypatch):
    assert os.environ.get("RPS_TEST_CLUSTER"), "never submit to a real cluster"
    for name, value in {
        "RPS_HPC": str(BINARY),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
    }.items():
        monkeypatch.setenv(name, value)


def slurm(*words):
    return subprocess.check_output(words, text=True, timeout=60).strip()


def submit(script, options="", flags="", jobs=ROOT / "jobs"):
    words = [*options.split(), jobs / f"{script}.sbatch", *flags.split()]
    return slurm(jobs / "submit", "--parsable", *words)


def field(job, name):
    return re.findall(rf"\b{name}=(\S+)", slurm("scontrol", "show", "job", job))


def log():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def finish(job, state="COMPLETED"):
    active = {"PENDING", "RUNNING", "COMPLETING", "REQUEUED"}
    wait_for(lambda: not active & set(field(job, "JobState")), seconds=180)
    assert set(field(job, "JobState")) == {state}, log()


def test_every_script_is_run_by_a_test():
    for script in (ROOT / "jobs").glob("*.sbatch"):
        assert f'submit("{script.stem}"' in Path(__file__).read_text()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_grid_is_warned_requeued_and_ends_with_the_same_bits(launcher, monkeypatch):
    monkeypatch.setenv("RPS_LAUNCHER", launcher)
    game = "--size 600x200 --steps 40 --snapshot-every 10 --count-every 1 --seed 4"
    # The view holds the first job up for as long as it takes. The second has none.
    job = submit("grid", ONE_NODE, f"{game} --watch --delay 1000")
    wait_for(lambda: "round 0" in log())
    # What --signal=B:USR1 sends, without the wait for SLURM's look at the clock.
    slurm("scancel", "--batch", "--signal=USR1", job)
    finish(job)
    assert field(job, "Restarts") == ["1"]
    assert "Stopped by a signal" in log() and "3 ranks, from the checkpoint" in log()
    assert f"resume  {launcher} -n 3 " in log()
    summary(0, f"grid {game} -o alone.h5")
    assert_same(stored(f"grid-job{job}.h5"), stored("alone.h5"))
    assert len(list(Path().glob("grid-job*"))) == 1


def test_slurm_warns_of_the_time_limit_by_itself_and_scancel_ends_the_cycle():
    for script in (ROOT / "jobs").glob("*.sbatch"):
        text = script.read_text()
        assert ("_to_the_end" in text) == ("#SBATCH --signal=B:USR1@" in text)
    # SLURM looks at the clock every 30 seconds, and warns if the next look would be late.
    flags = "--size 600x200 --steps 1e12 --count-every 1000"
    job = submit("grid", f"{ONE_NODE} --time=2 --signal=B:USR1@85", flags)
    wait_for(lambda: "from the checkpoint" in log(), seconds=150)
    checkpoint = Path(f"grid-job{job}.h5.checkpoint")
    first = checkpoint.read_bytes()
    slurm("scancel", job)
    finish(job, "CANCELLED")
    assert field(job, "Restarts") == ["1"]
    assert checkpoint.read_bytes() != first
    assert stored(f"grid-job{job}.h5")["status"] == "signal"


def test_flags_reach_a_resumed_run_and_spirals_are_played():
    game = "--size 256 --seed 1 --snapshot-every 5"
    finish(submit("spirals", ONE_NODE, f"{game} --generations 10 -o run.h5"))
    finish(submit("spirals", ONE_NODE, "--output=run.h5 --steps=20 --json"))
    alone = summary(0, f"ecology {game} --mobility 3e-6 --steps 20 -o alone.h5")
    assert alone["digest"] in log()
    assert_same(stored("run.h5"), stored("alone.h5"))


def test_a_sweep_is_warned_requeued_and_ends_with_the_same_rows():
    study = "--runs 60 --vary mobility=1e-4,4e-4 --size 40 --steps 1600 --stop never --seed 1"
    Path("s.toml").write_text('model = "ecology"\n')
    job = submit("sweep", ONE_NODE, f"--config s.toml --force {study}")
    rows = Path(f"sweep-job{job}.csv")
    wait_for(lambda: rows.exists() and rows.read_text().count("\n") > 2)
    slurm("scancel", "--batch", "--signal=USR1", job)
    finish(job)
    assert field(job, "Restarts") == ["1"] and "Stopped by a signal" in log()
    assert "are done" in log()
    summary(2, f"sweep {study} -o alone.csv ecology")
    assert rows.read_bytes() == Path("alone.csv").read_bytes()


def test_a_sweep_in_which_no_run_ends_is_not_requeued():
    job = submit("sweep", ONE_NODE, "--stop never --steps 1e9 --time-limit 1s")
    finish(job, "FAILED")
    assert (field(job, "Restarts"), field(job, "ExitCode")) == (["0"], ["75:0"])
    assert "12 points of 1,000 runs" in log() and "allow more time" in log()


def test_a_task_of_an_array_requeues_only_itself():
    job = submit("seeds", "--array=1-2", "--size 64 --watch --delay 1000")
    wait_for(lambda: log().count("round 0") == 2)
    slurm("scancel", "--batch", "--signal=USR1", f"{job}_2")
    wait_for(lambda: field(f"{job}_2", "Restarts") == ["1"])
    assert field(f"{job}_1", "JobState") + field(f"{job}_1", "Restarts") == [
        "RUNNING",
        "0",
    ]
    slurm("scancel", job)


def test_a_job_that_fails_is_not_requeued():
    job = submit("grid", ONE_NODE, "--size 0")
    finish(job, "FAILED")
    assert (field(job, "Restarts"), field(job, "ExitCode")) == (["0"], ["2:0"])


def test_the_bots_run_under_the_sites_settings():
    jobs = shutil.copytree(ROOT / "jobs", Path("my jobs").resolve())
    with open(jobs / "site.sh", "a") as site:
        site.write("export SBATCH_ACCOUNT=ecology SBATCH_PARTITION=other\n")
    game = "--size 300 --counts 900 --steps 50 --seed 1"
    job = submit("bots", ONE_NODE, game, jobs)
    finish(job)
    assert field(job, "Account") + field(job, "Partition") == ["ecology", "other"]
    assert "on 3 ranks" in log()
    summary(0, f"bots {game} -o alone.h5")
    assert_same(stored(f"bots-job{job}.h5"), stored("alone.h5"))


def test_the_duel_plays_one_game_in_both_modes():
    finish(submit("duel"))
    _, first, second = log().split("The game starts\n")
    assert "has won the game" in first and first.replace("Mode: 0", "Mode: 1") == second


def test_plain_sbatch_works_beside_the_jobs_folder():
    os.symlink(ROOT / "jobs", "jobs")
    finish(slurm("sbatch", "--parsable", "jobs/duel.sbatch"))


def test_the_array_leaves_a_file_for_each_seed():
    game = "--size 64 --steps 30"
    job = submit("seeds", "--array=3,8", game)
    finish(job)
    for seed in [3, 8]:
        summary(0, f"grid {game} --seed {seed}")
        assert_same(stored(f"grid-job{job}-seed{seed}.h5"), stored(f"grid-{seed}.h5"))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_scaling_ends_with_a_table(launcher, monkeypatch):
    monkeypatch.setenv("RPS_LAUNCHER", launcher)
    finish(submit("scaling", "--nodes=1 --ntasks-per-node=4", "1024 256 10"))
    heading, *rows = [line.split() for line in log().splitlines()]
    assert heading[:4] == ["scaling", "ranks", "used", "size"]
    assert [" ".join(row[:4]) for row in rows] == [
        *(f"strong {n} {n} 1024x1024" for n in [1, 2, 4]),
        *["weak 1 1 256x256", "weak 2 2 256x512", "weak 4 4 512x512"],
    ]
    for number, row in enumerate(rows):
        speed_up = float(row[5]) / float(rows[number // 3 * 3][5])
        assert float(row[6]) == pytest.approx(speed_up, rel=0.02, abs=0.01)


def test_the_wrong_launcher_is_refused_but_a_plain_command_is_not(monkeypatch):
    monkeypatch.setenv("RPS_LAUNCHER", "srun --mpi=none")
    finish(submit("grid", ONE_NODE, "--size 64"), "FAILED")
    assert log().count("world of one rank") == 1 and "--mpi=pmix" in log()
    assert not list(Path().glob("*.h5*"))
    plain = f"{BINARY} grid --size 64 --seed 1"
    plain += f" && srun --mpi=none -n 1 {plain} --force"
    finish(slurm("sbatch", "--parsable", "--ntasks=3", "--wrap", plain))
    assert stored("grid-1.h5")["status"] == "steps"
