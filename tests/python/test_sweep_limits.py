"""A sweep's stated limits: a sweep at a limit is written and read back, and one past it is refused."""

import os
from pathlib import Path

import pytest
from conftest import refused, run, summary


def assert_every_command_reads(rows):
    assert summary(0, "info s.csv")["rows"] == rows
    assert f" with {rows:,} runs" in run(0, "analyze s.csv").stdout[:200]
    run(0, "plot s.csv --panel one-species -o s.svg")
    assert summary(0, "sweep --config s.csv.toml -o s.csv")["played"] == 0


def test_the_settings_of_the_most_points_are_read():
    # A sweep of which only the first and the last point have been played.
    run(0, "sweep --runs 1 --vary density=0.5,1 -o s.csv grid --size 4")
    values = ",".join(f"{0.5 + 0.5 * n / 99_999:.12g}" for n in range(100_000))
    settings = Path("s.csv.toml")
    settings.write_text(settings.read_text().replace("=0.5,1", f"={values}"))
    found = summary(0, "info s.csv")
    assert (found["rows"], found["total"]) == (2, 100_000)
    run(0, "grid --config s.csv.toml --density 1 --seed 1 --no-output")


@pytest.mark.slow
def test_the_most_points_even_after_a_spreadsheet_has_rounded_them():
    run(0, "sweep --runs 1 --vary density=0.5:1:100000 -o s.csv grid --size 4")
    assert os.stat("s.csv.toml").st_size > 1_000_000
    clean = Path("s.csv").read_text()
    header, *rows = clean.splitlines(keepends=True)
    density, _, seed, steps, *_ = rows[-2].split(",")
    replay = f"grid --config s.csv.toml --density {density} --seed {seed} --no-output"
    assert summary(0, replay)["steps"] == int(steps)

    rows = (row.split(",", 1) for row in rows)
    rows = (f"{float(value):.6E},{rest}" for value, rest in rows)
    Path("s.csv").write_text(header + "".join(rows))
    assert_every_command_reads(100_000)
    assert Path("s.csv").read_text() == clean


@pytest.mark.slow
def test_the_most_runs():
    # Simulating them all would take long. They end alike, so all but the last are written here.
    study = "sweep -o s.csv grid --size 2 --counts 1,0,0"
    run(0, f"{study} --runs 1")
    _, seed, rest = Path("s.csv").read_text().splitlines()[1].split(",", 2)
    with open("s.csv", "a") as file:
        file.writelines(f"{n},{int(seed) + n},{rest}\n" for n in range(1, 9_999_999))
    end = summary(0, f"{study} --runs 1e7")
    assert (end["played"], end["rows"], end["stop"]) == (1, 10_000_000, "done")
    assert summary(0, "info s.csv")["state"] == "finished"
    os.remove("s.csv")


@pytest.mark.slow
def test_the_largest_settings():
    def study(points):
        # A point takes 245 bytes here, and 259 once it is written out in decimals.
        rates = ",1.23456789012e-4" * 14
        values = "/".join(f"{100_000 + n}{rates}" for n in range(points))
        Path("study.toml").write_text(f'vary = "reproduction={values}"')
        return "sweep --config study.toml --runs 1 -o s.csv ecology --species 15 --size 6 --steps 0"

    refused(0, study(39_000), "limit of 10.0 MB", "split the sweep")
    run(0, study(38_450))
    assert os.stat("s.csv.toml").st_size > 9_950_000
    assert_every_command_reads(38_450)


def test_the_longest_row_and_the_largest_matrix():
    names = ",".join(f"{letter}{'🪨' * 39}" for letter in "abcdefghijklmno")
    study = (
        f"sweep --force --runs 2 -o s.csv ecology --size 6 --species 15 --names {names}"
    )
    longest = "10" + ",1" * 29_999
    refused(0, f"{study} --vary beats={longest},1/", "limit of 60.0 kB")
    run(0, f"{study} --vary beats={longest}/")
    assert summary(0, "sweep --config s.csv.toml -o s.csv --runs 3")["played"] == 1

    weights = [[(a != b) / (3e99 + 1e98 * a) for a in range(15)] for b in range(15)]
    Path("web.csv").write_text(
        "".join(",".join(map(repr, row)) + "\n" for row in weights)
    )
    run(0, f"{study} --dominance web.csv")
    run(0, f"ecology --size 6 --names {names} --dominance web.csv -o run.h5")
    os.remove("web.csv")
    assert_every_command_reads(2)
    run(0, "ecology --config run.h5 -o again.h5")
    assert summary(0, "info again.h5")["config"]["dominance"] == weights


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--vary size=4:5:100001", "limit is 100,000 points"),
        (
            "--vary size=4:5:9091 --vary steps=4:5:11",
            "100001 points are over the limit",
        ),
        ("--vary size=4:5:1e5 --vary steps=4:5:1e5", "over the limit of 100,000"),
        ("--vary size=4:5:11 --runs 909091", "limit of 10,000,000 runs"),
        ("--vary size=4:2e9:1e5", "'2e9'"),
    ],
)
def test_what_is_past_a_limit_is_refused_before_any_value_is_worked_out(flags, phrase):
    # Working these values out would give another refusal.
    refused(0, f"sweep --runs 1 -o s.csv {flags} grid", phrase)
