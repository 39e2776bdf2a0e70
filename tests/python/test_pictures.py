"""The files that plot, movie and export write, as other programs decode them."""

import base64
import csv
import io
import os
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BINARY, ROOT, made_up, run, stored, summary
from PIL import Image, ImageSequence

PALETTE = np.array([[255, 255, 255], [213, 94, 0], [86, 180, 233], [0, 158, 115]])
SVG = "{http://www.w3.org/2000/svg}"
LOPSIDED = "grid --size 300x70 --seed 1 --steps 40 -o run.h5"


def decoded(image):
    """A picture's pixels as cells, with -1 for other colours."""
    matches = (np.asarray(image.convert("RGB"))[..., None, :] == PALETTE).all(-1)
    return np.where(matches.any(-1), matches.argmax(-1), -1)


def assert_shows(image, cells):
    """Finds the widest block of the species' colours, and compares the middle of each cell."""
    pixels = decoded(image)
    spans = []
    for axis in [0, 1]:
        counts = (pixels > 0).sum(axis)
        full = np.flatnonzero(counts > 0.5 * counts.max())
        spans.append(
            max(np.split(full, np.flatnonzero(np.diff(full) > 1) + 1), key=len)
        )
    x, y = (
        span[((np.arange(length) + 0.5) * len(span) / length).astype(int)]
        for span, length in zip(spans, cells.shape[::-1], strict=True)
    )
    assert np.array_equal(pixels[np.ix_(y, x)], cells)


def svg(name):
    return ET.parse(name).getroot()


def texts(name):
    return [text.text for text in svg(name).iter(f"{SVG}text")]


def test_a_bare_picture_is_the_cells():
    summary(0, LOPSIDED)
    cells = stored("run.h5")["cells"]
    for flags, expected in [
        ("", cells[-1]),
        ("--step 8 --crop 250,60,50,7", cells[2, 60:67, 250:]),
        ("--width 900", cells[-1].repeat(3, 0).repeat(3, 1)),
    ]:
        run(0, f"plot run.h5 --panel bare --force {flags}")
        assert np.array_equal(decoded(Image.open("run.png")), expected)


def test_a_large_lattice_is_scaled_down_in_place():
    blocks = np.random.default_rng(1).integers(0, 4, (1, 30, 100))
    made_up(cells=blocks.repeat(41, 1).repeat(41, 2))
    run(0, "plot run.h5 --panel bare --width 100")
    assert np.array_equal(decoded(Image.open("run.png")), blocks[0])


def test_figures_show_the_cells_the_right_way_up():
    summary(0, "grid --size 40x24 --density 1 --seed 1 --steps 2 -o run.h5")
    cells = stored("run.h5")["cells"]
    run(0, "plot run.h5 --panel snapshots --steps 1")
    assert_shows(Image.open("run.png"), cells[1])
    run(0, "plot run.h5 --crop 5,2,30,20 -o run.svg")
    images = list(svg("run.svg").iter(f"{SVG}image"))
    for image, expected in zip(images, cells[:, 2:22, 5:35], strict=True):
        data = image.get("{http://www.w3.org/1999/xlink}href").split(",")[1]
        assert_shows(Image.open(io.BytesIO(base64.b64decode(data))), expected)
    labels = {"round", "share of the cells", "x", "y", "rock", "empty", "round 2"}
    assert labels <= set(texts("run.svg"))


@pytest.mark.parametrize("name", ["run.gif", "run.png", "frame-%03d.png"])
def test_a_movie_has_a_frame_for_each_snapshot(name):
    summary(0, "grid --size 40x24 --density 1 --seed 1 --steps 9 -o run.h5")
    run(0, f"movie run.h5 --steps 2:8:3 --crop 0,4,30,20 --fps 4 -o {name}")
    if "%" in name:
        frames = [Image.open(path) for path in sorted(Path().glob("frame-00?.png"))]
    else:
        frames = ImageSequence.all_frames(Image.open(name))
        assert [frame.info["duration"] for frame in frames] == [250, 250]
    cells = stored("run.h5")["cells"][[3, 6], 4:, :30]
    for frame, expected in zip(frames, cells, strict=True):
        assert_shows(frame.crop((0, 50, 620, frame.height)), expected)
        assert {1, 2, 3} <= set(decoded(frame)[60:, 700:].ravel())


@pytest.mark.parametrize("name", ["run.gif", "run.png"])
@pytest.mark.parametrize("fps", [0.1, 30, 40, 50])
def test_a_movie_keeps_its_pace(name, fps):
    summary(0, "grid --size 8 --seed 1 --steps 11 --stop never -o run.h5")
    run(0, f"movie run.h5 --width 400 --fps {fps} -o {name}")
    frames = ImageSequence.Iterator(Image.open(name))
    milliseconds = [frame.info["duration"] for frame in frames]
    assert len(milliseconds) == 12 and sum(milliseconds) == pytest.approx(12_000 / fps)
    # Browsers slow a shorter frame down.
    assert 20 <= min(milliseconds) and max(milliseconds) <= min(milliseconds) + 10


def test_bots_are_drawn_where_they_are():
    summary(0, "bots --size 200x80 --counts 9 --seed 1 --steps 5 -o run.h5")
    run(0, "plot run.h5 --panel bare --crop 50,0,100,80 --width 1000")
    pixels, file = decoded(Image.open("run.png")), stored("run.h5")
    bots = zip(file["position"][-1], file["bot_species"][-1], strict=True)
    in_view = [(x - 50, y, species) for (x, y), species in bots if 50 < x < 150]
    assert len(in_view) > 8 and (pixels == 0).mean() > 0.98
    for x, y, species in in_view:
        assert pixels[int(10 * y), int(10 * x)] == species


def test_a_long_series_is_thinned_but_keeps_its_extremes():
    counts = np.random.default_rng(1).integers(400, 600, (300_000, 3))
    counts[123_457, 0], counts[200_001, 1] = 1000, 0
    made_up(counts=counts)
    run(0, "plot run.h5 --panel curves -o run.svg")
    lines = [
        np.array([point.split(",") for point in line.get("points").split()], float)
        for line in svg("run.svg").iter(f"{SVG}polyline")
    ]
    rock, paper, _, frame = lines[:4]
    (left, top), (right, bottom) = frame[0], frame[2]
    assert len(rock) < 15_000
    for (x, y), step, height in [
        (rock[rock[:, 1].argmin()], 123_457, 1 / 22),
        (paper[paper[:, 1].argmax()], 200_001, 21 / 22),
    ]:
        assert (x - left) / (right - left) == pytest.approx(step / 300_000, abs=1e-4)
        assert (y - top) / (bottom - top) == pytest.approx(height, abs=1e-3)


def test_the_path_in_the_triangle_ends_at_the_winners_corner():
    winner = summary(0, "grid --size 15 --seed 6 -o run.h5")["winner"]
    run(0, "plot run.h5 --panel triangle -o run.svg")
    dots = {}
    for group in svg("run.svg").iter(f"{SVG}g"):
        dots[group.get("fill")] = (group[0].get("cx"), group[0].get("cy"))
    assert winner == "rock" and dots["#222222"] == dots["#d55e00"]


@pytest.mark.parametrize(
    "model",
    [
        "grid --size 1x1 --counts 1,0,0",
        "grid --size 3000x2 --steps 5",
        "ecology --size 8x400 --species 15 --steps 5",
        "ecology --size 20 --species 2 --steps 5",
        "bots --size 1e9x1e-2 --counts 2 --steps 5",
        "bots --size 1e-3 --speed 1e-4 --range 1e-6 --counts 20000 --steps 1",
    ],
)
def test_every_command_serves_odd_worlds_without_mpi_or_a_home(model):
    summary(0, f"{model} --seed 1 -o run.h5")
    # MPI could not start with this setting.
    bare = {"OMPI_MCA_pml": "none", "LD_LIBRARY_PATH": os.getenv("LD_LIBRARY_PATH", "")}
    for words in ["info", "analyze", "plot", "plot -o run.svg", "movie", "export"]:
        job = [BINARY, *words.split(), "run.h5"]
        subprocess.run(job, env=bare, check=True, timeout=60)
    assert not re.search(
        r"\b(NaN|inf)\b", re.sub('base64,[^"]*', "", Path("run.svg").read_text())
    )


def test_names_stay_text():
    names = ["<b>&amp;</b>", '=1+2,"x"', "@été"]
    listed = ",".join(f"'{name}'" for name in names).replace('"', '\\"')
    summary(0, f'ecology --size 8 --steps 2 --names "[{listed}]" -o run.h5')
    run(0, "plot run.h5 -o run.svg")
    assert set(names) <= set(texts("run.svg"))
    run(0, "export run.h5")
    with open("run.csv", encoding="utf-8") as file:
        assert next(csv.reader(file)) == ["step", names[0], f"'{names[1]}", "'@été"]


def test_csv_holds_the_stored_values():
    summary(0, "ecology --size 300x70 --species 12 --steps 20 --count-every 3 -o a.h5")
    summary(0, "bots --counts 30000 --steps 2 -o b.h5")
    for arguments in ["a.h5", "a.h5 --step 4 -o cells.csv", "b.h5 --step last"]:
        run(0, f"export {arguments}")
    lattice, bots = stored("a.h5"), stored("b.h5")
    series = np.loadtxt("a.csv", delimiter=",", skiprows=1)
    assert np.array_equal(series, np.c_[lattice["step"], lattice["counts"]])
    assert np.array_equal(np.loadtxt("cells.csv", delimiter=","), lattice["cells"][2])
    table = np.genfromtxt(
        "b.csv", delimiter=",", names=True, dtype=None, encoding="utf-8"
    )
    assert np.array_equal(np.c_[table["x"], table["y"]], bots["position"][-1])
    assert np.array_equal(table["heading"], bots["heading"][-1])
    assert np.array_equal(
        table["species"], bots["species"].astype(str)[bots["bot_species"][-1] - 1]
    )


def test_xdmf_points_at_each_snapshot():
    summary(0, LOPSIDED)
    run(0, "export run.h5 -o run.xdmf")
    grids = list(ET.parse("run.xdmf").iterfind(".//Grid/Grid"))
    assert [int(grid.find("Time").get("Value")) for grid in grids] == [*range(0, 41, 4)]
    slab, source = grids[3].find("Attribute/DataItem")
    assert (slab.text, source.text) == ("3 0 0 1 1 1 1 70 300", "./run.h5:/cells")
    os.mkdir("other")
    run(0, "export run.h5 -o other/run.xdmf")
    assert ">./../run.h5:/cells<" in Path("other/run.xdmf").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("source", ["run.h5", "Übung.h5", " a & b.h5"])
@pytest.mark.parametrize("name", ["run.xdmf", "else where/run.xmf"])
def test_vtk_reads_the_right_values_at_the_right_times(name, source):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
    from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

    summary(0, f"{LOPSIDED} --snapshot-every 15")
    file, reader = stored("run.h5"), vtkXdmfReader()
    os.makedirs("study/else where")
    os.rename("run.h5", f"study/{source}")
    run(0, f"export 'study/{source}' -o 'study/{name}'")
    os.rename("study", "moved")
    reader.SetFileName(os.path.abspath(f"moved/{name}"))
    os.chdir("/")
    reader.UpdateInformation()
    times = vtkStreamingDemandDrivenPipeline.TIME_STEPS()
    assert reader.GetOutputInformation(0).Get(times) == (0, 15, 30, 40)
    for step, cells in zip(file["snapshot_step"], file["cells"], strict=True):
        reader.UpdateTimeStep(float(step))
        image = reader.GetOutputDataObject(0)
        assert image.GetDimensions() == (301, 71, 2)
        found = vtk_to_numpy(image.GetCellData().GetArray("cells"))
        assert np.array_equal(found.reshape(70, 300), cells)


def test_a_repacked_file_gives_the_same_picture():
    summary(0, LOPSIDED)
    with h5py.File("run.h5") as file:
        cells = file["cells"][-1:]
    for layout in [{"chunks": None}, {"chunks": (1, 9, 33), "shuffle": True}]:
        made_up(cells=cells, layout=layout)
        run(0, "plot run.h5 --panel bare --force --crop 7,3,200,60")
        assert np.array_equal(decoded(Image.open("run.png")), cells[0, 3:63, 7:207])


@pytest.mark.parametrize(
    ("flags", "sheet"),
    [("--seed 3", "grid-3.png"), ("-o my.h5", "my.png"), ("--config c.toml", "c.png")],
)
def test_the_script_of_make_run_ends_by_naming_the_sheet(flags, sheet):
    Path("c.toml").write_text('output = "c.h5"')
    words = ["timeout", "120", ROOT / "scripts/run.sh", "2", BINARY, "--size", "200"]
    printed = subprocess.check_output([*words, *flags.split()], text=True)
    assert printed.endswith(f"Wrote {sheet}\n") and Image.open(sheet).width == 1800


def test_the_manuals_commands_run():
    page = (ROOT / "docs/figures.md").read_text()
    commands = re.findall(r"^rps-hpc (.*)", page, re.MULTILINE)
    for arguments in commands:
        run(0, arguments)
    assert set(os.listdir()) == {
        "run.h5",
        "run.png",
        "corner.svg",
        "run.gif",
        "cells.csv",
    }
