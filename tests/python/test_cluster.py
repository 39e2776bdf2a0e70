"""Jobs on three hosts that talk over TCP. make test-cluster starts them."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BINARY, ROOT, assert_same, stored, summary, wait_for
from sbatch import LAUNCHERS, field, finish, log, set_site, slurm, submit

pytestmark = pytest.mark.cluster

HOSTS = ["host1", "host2", "host3"]
ALL_HOSTS = "--nodes=3 --ntasks-per-node=2"


def cluster():
    return Path(os.environ["SLURM_CONF"]).parent


def host(action, name):
    subprocess.check_call([ROOT / "tests/host.sh", action, name[-1]], timeout=60)


@pytest.fixture(autouse=True)
def site(monkeypatch):
    set_site(monkeypatch, "10.77.0.0/24", "self,tcp")
    # The hosts share this machine's /tmp.
    monkeypatch.setenv("OMPI_MCA_orte_tmpdir_base", str(cluster() / "local"))
    for name in HOSTS:
        host("start", name)
    wait_for(lambda: slurm("sinfo", "--noheader", "--format=%T") == "idle", seconds=120)
    yield
    slurm("scancel", "--me")


def test_every_script_is_run_by_a_test():
    for script in (ROOT / "jobs").glob("*.sbatch"):
        assert f'"{script.stem}"' in Path(__file__).read_text()


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("writers", ["1", "node"])
@pytest.mark.parametrize(
    "script, model, flags",
    [
        # Their halos and batches are too large to be sent eagerly.
        ("grid", "grid", "--size 16384x512 --count-every 1"),
        ("spirals", "ecology", "--size 16384x512 --exchange 3"),
        ("bots", "bots", "--size 2000 --counts 40000"),
    ],
)
def test_a_script_gives_the_bits_of_one_rank(
    script, model, flags, writers, launcher, monkeypatch
):
    monkeypatch.setenv("RPS_LAUNCHER", launcher)
    flags += " --steps 10 --snapshot-every 5 --seed 1"
    job = submit(script, ALL_HOSTS, f"{flags} --writers {writers} --json -o run.h5")
    finish(job)
    assert field(job, "NumNodes") == ["3"] and "on 6 ranks" in log()
    assert summary(0, f"{model} {flags} -o alone.h5")["digest"] in log()
    assert_same(stored("run.h5"), stored("alone.h5"))
    assert len(list(Path().glob("run.h5.parts/*"))) == (3 if writers == "node" else 0)


def test_the_other_scripts_work_across_hosts():
    Path("s.toml").write_text('model = "ecology"\n')
    study = "--runs 200 --size 20 --steps 50 --seed 1 --vary schedule=exact,ensemble"
    finish(submit("sweep", ALL_HOSTS, f"--config s.toml {study} -o rows.csv"))
    summary(0, f"sweep {study} -o alone.csv ecology")
    assert Path("rows.csv").read_bytes() == Path("alone.csv").read_bytes()

    game = "--size 600x200 --steps 9"
    job = submit("seeds", "--array=3 --nodes=3 --ntasks=3", game)
    finish(job)
    summary(0, f"grid {game} --seed 3")
    assert_same(stored(f"grid-job{job}-seed3.h5"), stored("grid-3.h5"))

    finish(submit("duel", "--nodes=2"))
    assert log().count("has won the game") == 2
    finish(submit("scaling", ALL_HOSTS, "1024 256 5"))
    assert re.search(r"strong +6 +6 +1024x1024", log())


def test_hosts_with_different_kernels_agree(monkeypatch):
    Path("program").write_text(
        "#!/bin/sh\n"
        "case $(hostname) in host1) k=reference ;; host2) k=portable ;; *) k=auto ;; esac\n"
        f'echo "$k" >>kernels; exec {BINARY} "$@" --kernel $k\n'
    )
    Path("program").chmod(0o755)
    for world in [
        "grid --size 600x400 --boundary periodic",
        "ecology --size 600x400 --exchange 2",
        "bots --size 300 --counts 900",
    ]:
        words = f"{world} --steps 5 --seed 1 --no-output --json".split()
        found = slurm("srun", "--mpi=pmix", *ALL_HOSTS.split(), "./program", *words)
        assert summary(0, " ".join(words))["digest"] in found
    assert set(Path("kernels").read_text().split()) == {"reference", "portable", "auto"}


def test_a_host_that_cannot_see_the_folder_is_named_before_any_work():
    output = f"--size 600x400 --steps 1 -o {cluster()}/local/run.h5"
    finish(submit("grid", ALL_HOSTS, output), "FAILED")
    assert log().count("error: rank 2 on host2 does not see the folder") == 1
    assert "with seed" not in log()
    srun = ["srun", "--mpi=pmix", *ALL_HOSTS.split(), BINARY, "grid", *output.split()]
    for flags, status, word in [(["--writers=node"], 2, "error"), ([], 0, "warning")]:
        job = subprocess.run(
            srun + flags, check=False, capture_output=True, text=True, timeout=60
        )
        assert job.returncode == status and f"{word}: rank 2 on host2" in job.stderr


def ranks_on(name):
    """The ids of the program's processes, among those below the host's first."""
    ids = [int((cluster() / f"{name}.pid").read_text())]
    for own in ids:
        for children in Path(f"/proc/{own}/task").glob("*/children"):
            ids += map(int, children.read_text().split())
    return [own for own in ids if Path(f"/proc/{own}/exe").resolve() == BINARY]


def is_in_checkpoint():
    sets = {own.name.split("-")[0] for own in Path().glob("run.h5.parts/checkpoint*")}
    return len(sets) > 1 or Path("run.h5.unfinished").exists()


def stop_in_checkpoint(ranks):
    """Leaves them stopped at a moment at which the others wait for their part."""
    for rank in ranks:
        os.kill(rank, signal.SIGSTOP)
    time.sleep(0.3)
    if is_in_checkpoint():
        return True
    for rank in ranks:
        os.kill(rank, signal.SIGCONT)
    return False


@pytest.mark.parametrize(
    "victim, writers, moment",
    [
        ("host3", "node", "run"),
        ("host2", "node", "checkpoint"),
        ("host1", "node", "checkpoint"),
        ("host3", "1", "checkpoint"),
    ],
)
def test_a_job_outlives_a_host(victim, writers, moment):
    game = "--size 4096 --steps 300 --snapshot-every 20 --count-every 1 --seed 2"
    every = 7 if moment == "checkpoint" else 50
    flags = f"{game} --checkpoint-every {every} --writers {writers} -o run.h5"
    job = submit("grid", ALL_HOSTS, flags)
    wait_for(Path("run.h5.checkpoint").exists)
    ranks = ranks_on(victim)
    assert field(job, "NumNodes") == ["3"] and len(ranks) == 2
    if moment == "checkpoint":
        wait_for(lambda: is_in_checkpoint() and stop_in_checkpoint(ranks))
    host("kill", victim)
    wait_for(lambda: field(job, "Restarts") == ["1"], seconds=120)
    # No other host can take its place.
    wait_for(lambda: field(job, "JobState") == ["PENDING"], seconds=120)
    slurm("scontrol", "update", "job", job, "NumNodes=2-2", "NumTasks=4", "NumCPUs=4")
    finish(job)
    assert "on 6 ranks" in log() and "on 4 ranks" in log()
    assert "from the checkpoint" in log()
    assert victim == "host1" or "NODE FAILURE" in log()
    summary(0, f"grid {game} -o alone.h5")
    assert_same(stored("run.h5"), stored("alone.h5"))
