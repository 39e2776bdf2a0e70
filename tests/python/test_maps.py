"""Habitats and starts as GIS programs, pandas and spreadsheets save them."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import refused, run, stored
from PIL import Image

CLASSES = np.random.default_rng(1).integers(1, 4, (6, 4))
RULES = "rules --rule 'A -> 0 @ 1' --steps 0 --force -o run.h5"
HEADER = "ncols 4\nnrows 6\nxllcorner 0\nyllcorner 0\ncellsize 30\n"


def text(cells, separator=" ", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in cells)


def habitat(content):
    Path("land").write_text(content)
    run(0, f"{RULES} --habitat land")
    return stored("run.h5")["habitat"]


@pytest.mark.parametrize(
    "content",
    [
        text(CLASSES, ",", ",\n"),
        ",,,,,\n," + text(CLASSES, ",", ",\n,") + ",,,,\n",
        pd.DataFrame(CLASSES).to_csv(index=False),
        pd.DataFrame(CLASSES).to_csv(header=False),
        HEADER + text(CLASSES.reshape(1, -1)),
        HEADER + text(CLASSES.reshape(-1, 1)),
        HEADER + text(np.split(CLASSES.ravel(), [5, 6, 20]), end=" \r\n "),
    ],
    ids=["comma", "margins", "header", "index", "one line", "one cell", "ragged"],
)
def test_a_habitat_reads_the_same_however_it_was_saved(content):
    assert np.array_equal(habitat(content), CLASSES)


def test_a_wrapped_grid_may_have_tabs():
    pieces = np.split(CLASSES.ravel(), [3, 4, 9, 10, 11, 12, 22, 23])
    assert np.array_equal(habitat(HEADER + text(pieces, "\t")), CLASSES)


@pytest.mark.parametrize(
    "content", ["0,1,2,3\n,2,1,1\n,1,1,1\n,1,2,1\n", "1,2,1\n,,\n2,1,1\n1,1,2\n"]
)
def test_a_habitat_keeps_its_rows_and_columns_without_data(content):
    Path("land").write_text(content)
    refused(0, f"{RULES} --habitat land", "land", "class")


def test_codes_are_not_split_beside_an_unknown_symbol():
    Path("land").write_text("11 21 42 11\n21 11 11 42\n11 11 21 --\n")
    refused(0, "ecology --species 4 --init land --boundary walls", "11")


def test_a_blank_column_of_a_habitat_is_not_dropped_in_silence():
    Path("land").write_text(text(CLASSES, ",", ",\n"))
    assert "columns are left out" in run(0, f"{RULES} -q --habitat land").stderr
    Path("land").write_text("0,1,2,3,4\n" + text(CLASSES, ",", ",\n"))
    refused(0, f"{RULES} --habitat land", "6 cells with no class", "column 5")


def test_a_large_grid_may_be_one_line():
    classes = np.random.default_rng(1).integers(9, 12, (1000, 1200))
    found = habitat("ncols 1200\nnrows 1000\n" + text(classes.reshape(1, -1)))
    assert np.array_equal(found, classes)


def test_lines_that_may_be_the_rows_of_a_swapped_header_get_a_note():
    Path("land").write_text(HEADER + text(CLASSES.T))
    assert "swap ncols and nrows" in run(0, f"{RULES} --habitat land").stderr


@pytest.mark.parametrize(
    ("row", "code"),
    [("11 21 42 11", "11"), ("1 NA 21 312", "21"), ("21.0 11.0 -1 11.0", "21.0")],
)
def test_codes_are_not_split_into_digits(row, code):
    Path("cover.txt").write_text(f"{row}\n" * 4)
    refused(0, "ecology --species 4 --init cover.txt", f'"{code}" is not a species')
    refused(0, f"{RULES} --habitat cover.txt", "21", "is no class")


def test_every_format_has_cells_without_data():
    cells = CLASSES.astype(float)
    cells[[1, 4], 2] = np.nan
    np.save("land.npy", cells)
    Path("land.csv").write_text(text(cells, ","))
    Path("land.asc").write_text(HEADER + text(np.nan_to_num(cells, nan=-9999)))
    picture = np.dstack([CLASSES, 255 * ~np.isnan(cells)]).astype("u1")
    Image.fromarray(picture).save("land.png")
    for name in ["land.npy", "land.csv", "land.asc", "land.png"]:
        run(0, f"{RULES} --habitat {name}")
        found = stored("run.h5")["habitat"]
        assert np.array_equal(found, np.nan_to_num(cells, nan=255))


@pytest.mark.parametrize("flag", ["--habitat", "--init"])
def test_a_format_that_is_not_read_is_named(flag):
    for name in ["land.tif", "land.jpg"]:
        Image.fromarray(CLASSES.astype("u1")).save(name)
    np.save("objects.npy", CLASSES.astype(object))
    CLASSES.dump("dumped.npy")
    Path("land.gz").write_bytes(gzip.compress(text(CLASSES).encode()))
    for name, cause in [
        ("land.tif", "it is a TIFF; convert it"),
        ("land.jpg", "JPEG"),
        ("objects.npy", "pickled"),
        ("dumped.npy", "pickled"),
        ("land.gz", "gzip"),
    ]:
        refused(0, f"{RULES} {flag} {name}", cause)
