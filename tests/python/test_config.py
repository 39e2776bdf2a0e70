"""--config, the studies in examples/, and what an installed program says of itself."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, assert_same, refused, run, stored, summary

CLEAN = 'size = "20x10"\ncounts = [30, 20, 10]\nboundary = "walls"\nsnapshot-every = 1000000\nseed = 7\n'
FLAGS = "--size 20x10 --counts 30,20,10 --snapshot-every 1e6 --seed 7"


@pytest.mark.parametrize(
    "flags",
    [
        "grid --size 20x12 --density 0.3 --boundary torus --start sectors",
        "bots --size 30.5 --counts 9,8,7 --speed 0.1 --encounter closest",
        "ecology --size 16 --species 4 --names a,b,c,d --selection 1,2,.3,1 --mobility 1e-3",
    ],
)
def test_a_run_files_config_repeats_the_run(flags):
    run(0, f"{flags} --steps 30 --count-every 4 -o first.h5")
    Path("run.toml").write_text(stored("first.h5")["config"])
    model = flags.split()[0]
    run(2, f"{model} --config run.toml -o second.h5")
    assert_same(stored("second.h5"), stored("first.h5"))
    assert (
        summary(0, f"sweep --runs 2 -o runs.csv {model} --config run.toml")["rows"] == 2
    )


def test_a_config_reads_the_same_however_it_was_saved():
    run(0, f"grid {FLAGS} -o clean.h5")
    for text, encoding in [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "utf-16"),
        (CLEAN.upper(), "utf-8"),
        (CLEAN.replace("-every = 1000000", "_every = 1e6"), "utf-8"),
        (CLEAN.replace("1000000", "1_000_000") + "rounds = 1.000e+03", "utf-8"),
        ("# my game\n\n[grid]\n" + CLEAN.replace('"20x10"', "[20, 10]"), "utf-8"),
        (
            re.sub(r'["\[\]]', "", CLEAN) + "quiet = True  # hush\nwatch = false",
            "utf-8",
        ),
    ]:
        Path("run.toml").write_bytes(text.encode(encoding))
        run(0, "grid --config run.toml --force -o run.h5")
        assert_same(stored("run.h5"), stored("clean.h5"))


def test_a_flag_displaces_its_key_and_that_keys_alternative():
    Path("run.toml").write_text(
        'size = 10\ncounts = 5\nexchange = 7\nbeats = [2]\nsteps = 1\noutput = "run.h5"'
    )
    flags = "--size 20 --density 0.3 --mobility 1e-2 --dominance [[0,1],[0,0]]"
    run(0, f"ecology --config run.toml {flags}")
    config = summary(0, "info run.h5")["config"]
    assert (config["size"], config["counts"]) == ("20x20", [60, 60])
    assert (config["exchange"], config["steps"]) == (8, 1)
    assert summary(0, "ecology --config run.toml --no-output")["output"] is None
    sweep = "sweep --config run.toml --runs 1 --vary mobility=0,1 -o runs.csv ecology"
    assert summary(0, sweep)["rows"] == 2


def test_a_wrong_config_is_refused_with_its_place_and_cause():
    for text, *phrases in [
        (
            "seed = 1\n  snapshot-evry = 2",
            "line 2, column 3",
            "nearest is snapshot-every",
        ),
        ("\n\nsize = 0", "line 3, column 1", "at least 1 cell"),
        ('size = "12', "line 1, column 11", "TOML"),
        ("steps = 1\nrounds = 2", "line 2", "also set at line 1"),
        ("counts = 1\ndensity = 0.5", "cannot be used with"),
        ('model = "bots"', 'for "bots", not grid'),
        ("quiet = 3", "true or false"),
        ('config = "run.toml"', "no known key"),
        ("#" * 1_000_001, "limit of 1.0 MB"),
    ]:
        Path("run.toml").write_text(text)
        refused(
            2 if "evry" in text else 0, "grid --config run.toml", "run.toml", *phrases
        )


@pytest.mark.parametrize(
    "study", sorted((ROOT / "examples").glob("*.toml")), ids=lambda path: path.stem
)
def test_every_example_runs_by_the_commands_in_its_comments(study):
    Path("examples").symlink_to(ROOT / "examples")
    commands = re.findall(
        r"^#   (mpirun )?rps-hpc (.*)", study.read_text(), re.MULTILINE
    )
    assert f"--config examples/{study.name}" in commands[0][1]
    for launcher, words in commands:
        words += " --runs 2" * words.startswith("sweep") + " --delay 0" * (
            "--watch" in words
        )
        assert run(2 if launcher else 0, words).stdout


def test_the_version_names_the_libraries_and_the_vectors():
    version = run(0, "--version").stdout
    assert re.search(r"MPI +\w.*\d\.\d.*\nHDF5 +\d+\.\d+\.\d+\n", version)
    kernel = summary(0, "grid --size 8 --no-output")["kernel"]
    assert f"vectors  {kernel} " in version


@pytest.mark.parametrize(
    "line, word",
    [("eco", "ecology"), ("grid --ini", "--init"), ("sweep bots --spe", "--speed")],
)
def test_bash_completes_commands_and_flags(line, word):
    words = ["rps-hpc", *line.split()]
    script = run(0, "completions bash").stdout + (
        f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1}\n"
        f'_rps__hpc rps-hpc {words[-1]} {words[-2]}; echo "${{COMPREPLY[@]}}"'
    )
    Path("try.sh").write_text(script)
    assert word in subprocess.check_output(["bash", "try.sh"], text=True).split()
