"""Every script in jobs/, run by sbatch. make test-slurm starts the cluster."""

import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT, assert_same, stored, summary, wait_for
from sbatch import LAUNCHERS, field, finish, log, set_site, slurm, submit

pytestmark = pytest.mark.slurm

ONE_NODE = "--nodes=1 --ntasks-per-node=3"


@pytest.fixture(autouse=True)
def site(monkeypatch):
    set_site(monkeypatch, "lo", "self,vader")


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
    assert "Stopped by a signal" in log()
    assert "3 ranks, parallel schedule, from the checkpoint" in log()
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
    finish(submit("spirals", ONE_NODE, f"{game} --generations 10 -qorun.h5"))
    finish(submit("spirals", ONE_NODE, "--output=run.h5 --steps=20 --json"))
    alone = summary(0, f"ecology {game} --mobility 3e-6 --steps 20 -o alone.h5")
    assert alone["digest"] in log()
    assert_same(stored("run.h5"), stored("alone.h5"))


def test_a_config_displaces_the_script_and_force_holds_until_the_job_is_requeued():
    summary(0, "ecology --size 16 --steps 1 -o mine.h5")
    config = 'size = 64\nexchange = 2\nsteps = 5\nseed = 1\noutput = "mine.h5"\n'
    Path("c.toml").write_text(config)
    finish(submit("spirals", ONE_NODE, "--config c.toml"), "FAILED")
    assert log().count("mine.h5 holds another run: ") == 1
    job = submit("spirals", ONE_NODE, "--config c.toml --force --watch --delay 1000")
    wait_for(lambda: "generation 0" in log())
    slurm("scancel", "--batch", "--signal=USR1", job)
    finish(job)
    assert field(job, "Restarts") == ["1"] and "from the checkpoint" in log()
    summary(0, "ecology --config c.toml --snapshot-every 100 -o alone.h5")
    assert_same(stored("mine.h5"), stored("alone.h5"))


def test_a_job_that_cannot_finish_one_step_is_requeued_only_once():
    job = submit("spirals", ONE_NODE, "--size 512 --exchange 1e9")
    for begun in [1, 2]:
        wait_for(lambda begun=begun: log().count(" with seed ") == begun, seconds=120)
        slurm("scancel", "--batch", "--signal=USR1", job)
    finish(job, "FAILED")
    assert field(job, "Restarts") == ["1"] and "has played no step" in log()


def test_a_run_without_a_file_is_not_requeued():
    job = submit("grid", ONE_NODE, "--size 64 --no-output --time-limit 1ms")
    finish(job, "FAILED")
    assert (field(job, "Restarts"), field(job, "ExitCode")) == (["0"], ["75:0"])


def test_a_sweep_is_warned_requeued_and_ends_with_the_same_rows():
    study = "--runs 60 --vary mobility=1e-4,4e-4 --size 40 --steps 1600 --stop never --seed 1"
    Path("s.toml").write_text('model = "ecology"\n')
    job = submit("sweep", ONE_NODE, f"--config s.toml --force {study} -orows.csv")
    rows = Path("rows.csv")
    wait_for(lambda: rows.exists() and rows.read_text().count("\n") > 2)
    slurm("scancel", "--batch", "--signal=USR1", job)
    finish(job)
    assert field(job, "Restarts") == ["1"] and "Stopped by a signal" in log()
    assert "are done" in log()
    summary(2, f"sweep {study} -o alone.csv ecology")
    assert rows.read_bytes() == Path("alone.csv").read_bytes()


def test_the_tutorials_job():
    page = (ROOT / "docs/tutorial.md").read_text()
    Path("sirs.toml").write_text(re.search(r"```toml\n([^`]*)", page)[1])
    options, flags = re.search(r"jobs/submit (.*) \S+/sweep.sbatch (.*)", page).groups()
    finish(submit("sweep", options, f"{flags} --runs 2"))
    assert Path("large.csv").read_text().count("\n") == 1 + 7 * 2


def test_a_sweep_that_can_save_no_step_is_not_requeued():
    Path("rows.csv.checkpoint").write_text("in the way")
    flags = "--stop never --steps 1e9 --time-limit 1s -o rows.csv"
    job = submit("sweep", ONE_NODE, flags)
    finish(job, "FAILED")
    assert (field(job, "Restarts"), field(job, "ExitCode")) == (["0"], ["75:0"])
    assert "12 points of 1,000 runs" in log() and "allow more time" in log()
    assert "has saved no step" in log()


def test_a_sweep_in_which_no_run_ends_is_requeued():
    job = submit("sweep", ONE_NODE, "--stop never --steps 1e9 --time-limit 1s")
    wait_for(lambda: field(job, "Restarts") != ["0"])
    slurm("scancel", job)
    finish(job, "CANCELLED")
    assert any(Path(f"sweep-job{job}.csv.checkpoint").iterdir())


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


def test_a_job_that_is_given_no_environment_has_the_sites():
    jobs = shutil.copytree(ROOT / "jobs", Path("elsewhere").resolve())
    with open(jobs / "site.sh", "a") as site:
        site.write(f"RPS_HPC={Path('program').resolve()}\nexport LOADED={BINARY}\n")
        names = [name for name in os.environ if name.startswith("OMPI_")]
        site.writelines(f"export {name}={os.environ[name]}\n" for name in names)
    # Like a program whose libraries are found through a module.
    Path("program").write_text('#!/bin/sh\nexec "$LOADED" "$@"\n')
    Path("program").chmod(0o755)
    finish(
        submit("grid", f"{ONE_NODE} --export=NONE", "--size 600x200 --steps 1", jobs)
    )
    assert "on 3 ranks" in log()


def test_the_duel_plays_one_game_in_both_modes():
    finish(submit("duel"))
    # On a busy node, srun says that it waits for the step before.
    transcript = re.sub(r"(?m)^srun: .*[Ss]tep creat.*\n", "", log())
    _, first, second = transcript.split("The game starts\n")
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


def test_each_task_adds_its_seed_to_a_name_that_is_given():
    Path("c.toml").write_text("size = 16\nsteps = 3\nseed = 99\n")
    finish(submit("seeds", "--array=3,8", "--config c.toml -o mine.h5"))
    finish(submit("seeds", "--array=8", "-o mine-seed8.h5 --steps 5 --stop never"))
    finish(submit("seeds", "--array=3", "-o mine.h5 --steps 4 --stop never"))
    files = {path.name: stored(path) for path in Path().glob("*.h5")}
    assert {name: (own["seed"], own["step"][-1]) for name, own in files.items()} == {
        "mine-seed3.h5": (3, 4),
        "mine-seed8.h5": (8, 5),
    }
    finish(submit("seeds", "--array=1", "--config c.toml --seed=5"), "FAILED")
    assert "leave --seed out" in log()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_scaling_ends_with_a_table(launcher, monkeypatch):
    monkeypatch.setenv("RPS_LAUNCHER", launcher)
    jobs = shutil.copytree(ROOT / "jobs", Path("jobs").resolve())
    if launcher != "mpirun":
        # As early releases of SLURM 23.02 leave it.
        with open(jobs / "site.sh", "a") as site:
            site.write("unset SLURM_NTASKS SLURM_NPROCS\n")
    finish(submit("scaling", "--nodes=1 --ntasks-per-node=4", "1024 256 10", jobs))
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


def typed_into(shell, commands):
    """Types each of the commands into an interactive shell, and returns their output and status."""
    keyboard, terminal = pty.openpty()
    limited = ["setsid", "--ctty", "timeout", "--foreground", "150"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(
        [*limited, *shell.split(), "bash", "--norc"], **streams
    ) as job:
        os.close(terminal)
        lines = [
            f"{command} >{number}.out 2>&1 </dev/null; echo $? >>{number}.out"
            for number, command in enumerate(commands)
        ]
        Path("commands").write_text("\n".join(lines))
        screen = b""
        while b"# " not in screen and b"$ " not in screen:
            screen += os.read(keyboard, 4096)
        os.write(keyboard, b"source commands; exit\n")
    os.close(keyboard)
    assert job.returncode == 0
    texts = [Path(f"{n}.out").read_text().splitlines() for n in range(len(commands))]
    return [("\n".join(lines[:-1]), int(lines[-1])) for lines in texts]


@pytest.mark.parametrize(
    "shell",
    [
        # What salloc starts under LaunchParameters=use_interactive_step.
        "salloc -n 3 srun --interactive --preserve-env --pty",
        "srun -n 3 --pty",
        "srun -n 3 --mpi=pmix --pty",
    ],
)
def test_an_interactive_shell_is_no_step_but_an_srun_typed_there_is(shell):
    game = f"{BINARY} grid --size 600x200 --seed 1 --time-limit 1ms"
    srun = "srun --overlap -n 3"
    plain, right, info, batch, wrong = typed_into(
        shell,
        [
            f"{game} -o plain.h5",
            f"{srun} --mpi=pmix {game} -o right.h5",
            f"{srun} --mpi=none {BINARY} info plain.h5",
            f"sbatch --wait --wrap '{BINARY} grid --size 8 --no-output'",
            f"{srun} --mpi=none sh -c '{game}; exit $?'",
        ],
    )
    assert plain[1] == 75 and f"resume  {BINARY} resume" in plain[0]
    assert right[1] == 75 and "resume  srun --mpi=pmix -n 3 " in right[0]
    assert info == (slurm(BINARY, "info", "plain.h5"), 0)
    assert batch[1] == 0 and "on 1 rank" in log()
    assert wrong[1] == 2 and wrong[0].count("world of one rank") == 1
    assert not Path("grid-1.h5").exists()


def test_sigterm_stops_a_run_through_scancel_but_kills_it_through_srun():
    game = "grid --size 600x200 --steps 1e12 --count-every 1000 --stop never"
    for name in ["scancel", "srun"]:
        words = ["srun", "--mpi=pmix", "-n2", BINARY, *game.split(), "-o", name]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as srun:
            assert any("with seed" in line for line in srun.stderr)
            if name == "srun":
                srun.send_signal(signal.SIGTERM)
            else:
                job = re.search(r"SLURM job (\d+)", Path(f"{name}.lock").read_text())[1]
                slurm("scancel", "--signal=TERM", job)
            srun.communicate(timeout=60)
        assert Path(f"{name}.checkpoint").exists() == (name == "scancel")
