"""--config, the studies in examples/, and what an installed program says of itself."""

import re
import subprocess
from pathlib import Path

import h5py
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
    run(2, f"{model} --config first.h5 -o third.h5")
    assert_same(stored("third.h5"), stored("first.h5"))
    run(0, "sweep --runs 2 -o again.csv --config first.h5")
    for suffix in ["csv", "csv.toml"]:
        assert Path(f"again.{suffix}").read_text() == Path(f"runs.{suffix}").read_text()


def test_a_run_file_gives_its_start_too_unless_a_flag_overrides_that():
    Path("old").mkdir()
    Path("old/mine.txt").write_text("RRRR\nRRPP\nSSPP\nSS..\n")
    flags = "--init old/mine.txt --selection 0.5 --steps 9 --stop never"
    first = summary(0, f"ecology {flags} -o first.h5")
    assert (
        summary(0, "ecology --config first.h5 -o second.h5")["digest"]
        == first["digest"]
    )
    Path("old/mine.txt").write_text("RRRR\nRRPP\nSSPP\nSSS.\n")
    refused(0, "ecology --config first.h5 -o third.h5", "mine.txt has changed")
    Path("old/mine.txt").unlink()
    refused(0, "ecology --config first.h5 -o third.h5", "mine.txt")
    again = "ecology --config first.h5 --init first.h5 --init-step 0 -o third.h5"
    assert summary(0, again)["digest"] == first["digest"]


def test_a_file_that_gives_the_settings_is_never_replaced():
    run(0, "grid --size 8 --seed 1")
    Path("study.toml").write_text("size = 8")
    for words in [
        "grid --config grid-1.h5",
        "sweep --runs 1 --config grid-1.h5 -o grid-1.h5",
        "sweep --runs 1 --config study.toml -o study grid",
    ]:
        refused(0, f"{words} --force", "the file of --config itself")


def test_a_run_file_of_another_model_or_with_altered_settings_is_refused():
    run(0, "grid --size 8 -o run.h5")
    refused(2, "bots --config run.h5", 'run.h5: it is for "grid", not bots')
    with h5py.File("run.h5", "r+") as file:
        file.attrs["config"] = file.attrs["config"].replace("8x8", "9x8")
    refused(0, "grid --config run.h5 --no-output", "damaged", "config fails")
    with h5py.File("run.h5", "r+") as file:
        file.attrs.modify("format_version", 1)
    refused(0, "grid --config run.h5 --no-output", "settings are damaged")


def test_a_config_may_come_through_a_pipe():
    pipe = ["sh", "-c", 'echo "seed = 123456789" | "$0" "$@"']
    end = summary(0, "grid --size 8 --config /dev/stdin --no-output", pipe)
    assert end["seed"] == 123456789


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


def test_a_flag_overrides_its_key_and_that_keys_alternative():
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
        ('size =\u00a0"12"', "line 1", "no-break space"),
        ("quiet = 3", "true or false"),
        ('config = "run.toml"', "not a known key"),
        ("#" * 10_000_001, "limit of 10.0 MB"),
        ("".join(f"[s{n}]\nk = 1\n" for n in range(501)), "over 1000 keys"),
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
        words += " --runs 2 --steps 60" * words.startswith("sweep") + " --delay 0" * (
            "--watch" in words
        )
        words += " --steps 3" * ("cube.toml" in words)
        assert run(2 if launcher else 0, words).stdout


def test_the_version_names_the_libraries_and_the_vectors():
    version = run(0, "--version").stdout
    assert re.search(r"MPI +\w.*\d\.\d.*\nHDF5 +\d+\.\d+\.\d+\n", version)
    kernel = summary(0, "grid --size 64 --steps 0 --no-output")["kernel"]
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
