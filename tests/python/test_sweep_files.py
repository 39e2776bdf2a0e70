"""Reading a sweep's files, and what a sweep refuses."""

import csv
import io
import json
import shlex
import statistics
from pathlib import Path

import pytest
from conftest import REQUEUED, Job, refused, run, summary, wait_for
from PIL import Image

STUDY = "sweep --runs 41 --seed 1 -o runs.csv --vary density=0.5,0.9 grid --size 12 --steps 33"


@pytest.fixture
def table():
    run(0, STUDY)
    return list(csv.reader(Path("runs.csv").read_text().splitlines()))


def test_the_table_is_that_of_the_rows(table):
    points = summary(0, "analyze runs.csv")["points"]
    assert points == summary(0, STUDY)["points"]
    assert run(0, STUDY).stdout.startswith(run(0, "analyze runs.csv").stdout)
    for point, density in zip(points, ["0.5", "0.9"], strict=True):
        rows = [dict(zip(table[0], row)) for row in table if row[0] == density]
        winners = [row["winner"] for row in rows if row["winner"]]
        assert point["one_species"]["share"] == len(winners) / 41
        assert point["cut_off"] == 41 - len(winners)
        for name, wins in point["wins"].items():
            assert wins["share"] == winners.count(name) / 41
            assert wins["low"] <= wins["share"] < wins["high"]
        median = statistics.median(int(row["steps"]) for row in rows)
        assert (point["median_steps"] or point["median_steps_above"]) == median
    assert {point["median_steps"] is None for point in points} == {True, False}
    assert "> 33" in run(0, "analyze runs.csv").stdout
    assert summary(0, "info runs.csv")["state"] == "finished"


def saved(table, encoding="utf-8", before="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return (before + text.getvalue()).encode(encoding)


def mapped(table, change):
    return [
        [change(column, cell) for column, cell in zip(table[0], row)] for row in table
    ]


def as_float(column, cell):
    return f"{cell}.0" if column == "first_extinction" and cell.isdigit() else cell


def rounded(column, cell):
    return f"{int(cell):.5E}" if column == "seed" and cell.isdigit() else cell


FORMS = {
    "excel": lambda t: saved(mapped(t, rounded), "utf-8-sig"),
    "utf-16 with tabs": lambda t: saved(t, "utf-16", delimiter="\t"),
    "semicolons": lambda t: saved(t, delimiter=";").replace(b".", b","),
    "spaces": lambda t: saved(t, delimiter=" ", quoting=csv.QUOTE_ALL),
    "upper case": lambda t: saved(t).upper().replace(b"SCISSORS,", b"SCISSOR,"),
    "title": lambda t: saved(
        [*t[:5], [], ["# half"], *t[5:]], before="My runs, 2026\n\n"
    ),
    "sorted": lambda t: saved([t[0], *sorted(t[1:], key=lambda row: row[3])]),
    "pandas": lambda t: saved(
        [[n - 1 if n else "", *row] for n, row in enumerate(mapped(t, as_float))]
    ),
    "other order": lambda t: saved([[*row[:7], *row[:6:-1]] for row in t]),
    "rounded values": lambda t: saved(t).replace(b"\n0.9,", b"\n0.900001,"),
    "no last line end": lambda t: saved(t).rstrip(),
}


def test_a_file_that_was_saved_again_reads_the_same(table):
    def figures():
        points = summary(0, "analyze runs.csv")["points"]
        return [
            point
            | {
                by_name: {k.lower(): v for k, v in point[by_name].items()}
                for by_name in ["wins", "mean_counts", "mean_win_time"]
            }
            | {"species_left": str(point["species_left"]).lower()}
            for point in points
        ]

    clean, expected = Path("runs.csv").read_bytes(), figures()
    for form, save in FORMS.items():
        Path("runs.csv").write_bytes(save(table))
        assert figures() == expected, form
        assert summary(0, STUDY)["played"] == (form == "no last line end"), form
        assert Path("runs.csv").read_bytes() == clean, form


def resave(form, columns):
    """Writes the numbers in these columns of runs.csv as a spreadsheet's format would."""
    table = list(csv.reader(Path("runs.csv").read_text().splitlines()))
    for row in table[1:]:
        for column in columns:
            row[column] = format(float(row[column]), form)
    Path("runs.csv").write_bytes(saved(table))


@pytest.mark.parametrize(("form", "columns"), [(".2E", [0, 2]), (".5f", [0])])
def test_values_that_a_spreadsheet_rounded_read_the_same(form, columns):
    study = (
        "sweep --runs 3 -o runs.csv --vary mobility=7e-5:6e-4:7:log ecology --size 8"
    )
    points, clean = summary(0, study)["points"], Path("runs.csv").read_text()
    assert "\n0.000143256975133," in clean
    resave(form, columns)
    assert summary(0, "analyze runs.csv")["points"] == points
    assert summary(0, study)["played"] == 0
    assert Path("runs.csv").read_text() == clean


@pytest.mark.parametrize(
    ("values", "form", "phrase"),
    [
        ("1.431e-4,1.432e-4", ".2E", 'line 2, column 1: "1.43E-04"'),
        # Rounding has turned the second value into the first, which only its seed shows.
        ("0.5,0.54", ".1f", 'line 4, column 1: "0.5"'),
    ],
)
def test_rounding_that_merges_two_values_is_refused(values, form, phrase):
    study = f"sweep --runs 2 -o runs.csv --vary exchange={values} ecology --size 8"
    run(0, study)
    resave(form, [0])
    both = " or ".join(str(float(value)) for value in values.split(","))
    for words in [study, "analyze runs.csv"]:
        refused(0, words, phrase, f"has been rounded, and could stand for {both}")


def test_another_sweeps_value_is_not_taken_for_a_rounded_one():
    for name, value in [("runs", 0.72), ("other", 0.7)]:
        run(0, f"sweep --runs 1 -o {name}.csv --vary density={value} grid --size 8")
    Path("runs.csv").write_text(Path("other.csv").read_text())
    refused(0, "analyze runs.csv", '"0.7" is no value of this sweep')


def test_a_damaged_value_is_no_point_of_a_file_that_stands_alone(table):
    for cell in ["#DIV/0!", "inf", "about 0.5", "０.５", "50"]:
        damaged = [*table[:3], [cell, *table[3][1:]], *table[4:]]
        Path("alone.csv").write_bytes(saved(damaged))
        refused(0, "analyze alone.csv", "line 4, column 1", "no value of --density")
    labelled = [
        [*row, "cluster a" if n else "vary_site"] for n, row in enumerate(table)
    ]
    Path("alone.csv").write_bytes(saved(labelled))
    assert len(summary(0, "analyze alone.csv")["points"]) == 2


@pytest.mark.parametrize(
    ("key", "flags", "cell"),
    [
        ("b", "rules --rule 'A -> 0 @ b'", "banana"),
        ("b", "rules --rule 'A -> 0 @ b'", "1 2"),
        ("death.rock", "ecology", "banana"),
        ("exchange", "ecology", "-banana"),
    ],
)
def test_text_is_no_value_of_a_parameter_in_a_file_that_stands_alone(key, flags, cell):
    run(0, f"sweep --runs 1 --vary {key}=0,1,2 -o runs.csv {flags} --size 8 --steps 1")
    lines = Path("runs.csv").read_text().splitlines(keepends=True)
    for line in [2, 4]:
        damaged = lines.copy()
        damaged[line - 1] = cell + damaged[line - 1][1:]
        Path("alone.csv").write_text("".join(damaged))
        refused(0, "analyze alone.csv", f'line {line}, column 1: "{cell}" is no')


def test_a_thousand_with_a_separator_is_not_taken_for_one():
    study = "sweep --runs 1 -o runs.csv grid --size 4 --stop never"
    run(0, study)
    header, row = csv.reader(Path("runs.csv").read_text().splitlines())
    for steps in ["1.000", "1,000", "1 000"]:
        Path("runs.csv").write_bytes(
            saved([header, [*row[:2], steps, *row[3:]]], delimiter=";")
        )
        refused(0, "analyze runs.csv", "line 2, column 3", "thousands separated")
    Path("runs.csv").write_bytes(
        saved([header, [row[0], f"{int(row[1]):,}", *row[2:]]])
    )
    refused(0, study, "line 2, column 2", "thousands separated")
    row[5] = "17.000"
    Path("runs.csv").write_bytes(saved([header, row]))
    run(0, study)
    assert ",17," in Path("runs.csv").read_text()


def won_by_each(names):
    """A sweep in which each species starts alone at one point."""
    alone = [",".join("01"[other == name] for other in names) for name in names]
    flags = f"--species {len(names)} --names {shlex.quote(json.dumps(names, ensure_ascii=False))}"
    return f"sweep --runs 1 -o runs.csv --vary counts={'/'.join(alone)} ecology --size 4 {flags}"


@pytest.mark.parametrize(
    "names",
    [
        [
            "'=a",
            "=a",
            "''=a",
            "'",
            "'b",
            "+1",
            "-",
            "@x",
            " =c",
            "d ",
            " e",
            "#f",
            "g #",
            "strain 1 #2",
        ],
        ["a,b", "a;b", "a|b", '"', '"q"', "a\\b", "NA", "nan", "1.0", "s", "İß", "🪨"],
        [f"{letter}{'é' * 39}" for letter in "abcdefghijklmno"],
    ],
    ids=["guards", "separators", "longest"],
)
def test_any_name_that_is_written_reads_back(names):
    points = summary(0, won_by_each(names))["points"]
    for winner, point in enumerate(points):
        assert [wins["count"] for wins in point["wins"].values()] == [
            number == winner for number in range(len(names))
        ]
    written = Path("runs.csv").read_text()
    for row in csv.reader(written.splitlines()):
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in row)
    assert summary(0, "sweep --config runs.csv.toml -o runs.csv")["played"] == 0
    assert Path("runs.csv").read_text() == written


@pytest.mark.parametrize("name", [" ", "a "])
def test_a_name_that_would_not_read_back_is_refused_before_any_run(name):
    refused(0, won_by_each(["a", name, "b"]), f'"{name}" would not read back')


def test_another_sweep_or_a_damaged_file_is_left_alone(table):
    for flags, phrase in [
        ("--seed 2", "seed is 1 there, and 2 here"),
        ("--steps 41", "steps is 33 there, and 41 here"),
        ("--boundary periodic", "boundary is walls there"),
        ("--vary stop=winner", "different sweep"),
        ("--runs 40", "more than 40 runs"),
    ]:
        refused(2 if "seed" in flags else 0, f"{STUDY} {flags}", phrase)
    for column, cell, phrase in [
        (0, "0.7", "line 4, column 1"),
        (0, "#N/A", "line 4, column 1"),
        (2, "12", "line 4, column 3"),
        (3, "many", "line 4, column 4"),
        (5, "lizard", "line 4, column 6"),
        (9, "1,2", "line 4, column 11"),
    ]:
        damaged = [*table[:3], table[3].copy(), *table[4:]]
        damaged[3][column] = cell
        Path("runs.csv").write_text("".join(",".join(row) + "\n" for row in damaged))
        refused(0, STUDY, phrase)
    refused(0, "analyze runs.csv", "line 4, column 11")
    Path("runs.csv").write_bytes(saved([[*row, "note"] for row in table]))
    refused(0, STUDY, '"note" would be lost')
    settings = Path("runs.csv.toml")
    settings.write_text(settings.read_text().replace("t_version = 3", "t_version = 9"))
    refused(0, STUDY, "newer format")
    settings.unlink()
    refused(0, STUDY, "already exists", "--force")
    assert summary(0, "analyze runs.csv")["rows"] == 82
    assert summary(0, f"{STUDY} --force --seed 2")["played"] == 82


def test_joined_files_keep_every_run_once(table):
    run(0, STUDY.replace("runs.csv", "grid") + " --size 20")
    Path("both.csv").write_bytes(saved(table + table[1:9]))
    with open("both.csv", "a") as both:
        both.writelines(Path("grid").read_text().splitlines(keepends=True)[1:])
    assert summary(0, "analyze both.csv")["rows"] == 164


def test_a_repeated_variation_replaces_the_first_and_a_job_forces_only_once(table):
    again = "sweep --vary density=0.1 --size 12 -o runs.csv --steps 33 --force grid"
    again += " --runs 41 --vary density=0.5,0.9"
    # Its first launch failed, so the file that it finds is not its own.
    assert [summary(0, again, REQUEUED)["played"] for _ in range(2)] == [82, 0]
    assert summary(0, "sweep --config runs.csv.toml -o runs.csv")["played"] == 0
    assert summary(0, "sweep --runs 1 --size 8 -o grid ecology")["model"] == "ecology"


def test_a_changed_matrix_is_a_different_sweep():
    study = "sweep --runs 2 -o runs.csv ecology --size 8 --dominance web.csv"
    Path("web.csv").write_text("=cat,a b\n0,1\n0,0\n")
    run(0, study)
    assert ",'=cat," in Path("runs.csv").read_text()
    Path("web.csv").write_text("=cat,a b\n0,2\n0,0\n")
    refused(0, study, "dominance is")
    assert (
        summary(0, "sweep --config runs.csv.toml -o runs.csv --runs 3")["played"] == 1
    )


def test_a_second_job_is_kept_out():
    study = "sweep --runs 2 -o runs.csv grid --size 64 --steps 1e15"
    with Job(0, study):
        wait_for(Path("runs.csv").exists)
        refused(0, f"{study} --force", "another job")
        assert summary(0, "info runs.csv")["state"] == "running"


@pytest.mark.parametrize("ranks", [0, 3])
def test_every_point_is_checked_before_the_first_run(ranks):
    cases = [
        ("--vary size=16,65 grid --boundary periodic", "at size=65", "multiples of 4"),
        ("--vary size=16,1e7 grid", "at size=10000000", "memory"),
        ("--vary sise=3 grid", "nearest is size"),
        ("--vary seed=1,2 grid", "cannot be varied"),
        ("--vary output=a,b grid", "cannot be varied"),
        ("--vary size grid", "FLAG=VALUES"),
        ("--vary size= grid", "empty"),
        ("--vary size=4:9:0 grid", "empty"),
        ("--vary size=4:5:9 grid", "twice"),
        ("--vary speed=0:1:3:log bots", "above 0"),
        ("--vary speed=1,fast bots", "'fast'"),
        ("--vary counts=5,5,5 grid", "with /"),
        ("--vary size=8 grid --size 9", "same thing"),
        ("--vary mobility=0 --vary exchange=1 ecology", "same thing"),
        ("--vary speed=1:2:1e9 bots", "100,000 points"),
        ("--vary speed=1:2:999 --vary turn=1:2:999 bots", "limit of 100,000"),
        ("--vary size=8,9 --runs 1e18 grid", "10,000,000 runs"),
        ("--ranks-per-run 4 grid", "mpirun -n 4"),
        ("-o no/runs.csv grid", "folder"),
        ("duel", "grid, bots, ecology"),
    ]
    for flags, *phrases in cases[: 3 if ranks else None]:
        refused(ranks, f"sweep --runs 2 -o runs.csv {flags}", *phrases)


def test_sweeps_are_plotted_and_other_commands_say_what_they_are(table):
    run(0, STUDY.replace("runs.csv", "small.csv") + " --size 8")
    run(0, "plot runs.csv")
    colours = {colour for _, colour in Image.open("runs.png").getcolors(1 << 20)}
    assert {(213, 94, 0), (86, 180, 233), (0, 158, 115)} <= colours
    run(0, "plot runs.csv small.csv --panel length --across size -o both.svg")
    for text in ["density=0.9", ">size<", "median rounds (hollow: cut off)"]:
        assert text in Path("both.svg").read_text()
    refused(0, "plot runs.csv --across speed -o x.png", "varied: density")
    refused(0, "plot runs.csv --panel triangle -o x.png", "--panel one-species")
    for command in ["movie", "resume", "export -o x.csv"]:
        refused(0, f"{command} runs.csv", "is a sweep")
    refused(0, "grid --config runs.csv.toml", "--density and --seed")


def test_every_named_value_has_its_label():
    names = [f"{rock},20,20" for rock in range(10, 50)]
    run(0, f"sweep --runs 1 -o runs.csv --vary counts={'/'.join(names)} grid --size 10")
    run(0, "plot runs.csv --panel wins -o wins.svg")
    assert all(f">{name}<" in Path("wins.svg").read_text() for name in names)


def test_the_table_rounds_long_values_and_the_sheet_shows_its_shares():
    study = "sweep --runs 9 --seed 1 --force -o runs.csv ecology --size 10"
    for values, shown in [
        ("mobility=7e-5:6e-4:3:log", ["7.000e-5", "2.049e-4", "6.000e-4"]),
        ("exchange=1:1.00001:4", ["1.000000", "1.000003", "1.000007", "1.000010"]),
        ("species=3,4", ["3", "4"]),
    ]:
        lines = run(0, f"{study} --vary {values}").stdout.splitlines()
        assert [line.split()[0] for line in lines[3 : 3 + len(shown)]] == shown
    assert "any extinction" in lines[2]
    run(0, "plot runs.csv -o sheet.svg")
    for text in ["with one species", "with an extinction", "median generations"]:
        assert text in Path("sheet.svg").read_text()
