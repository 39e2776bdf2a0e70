"""--init and --start, with files as NumPy, pandas and Pillow really write them."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import assert_same, refused, run, stored, summary
from PIL import Image

COLOURS = np.array([[255] * 3, [213, 94, 0], [86, 180, 233], [0, 158, 115]], "u1")
CELLS = np.random.default_rng(1).integers(0, 4, (12, 20), dtype="u1")


def picture(cells=CELLS):
    return Image.fromarray(COLOURS[cells])


def symbols(spelling):
    return pd.DataFrame(np.array(spelling, object)[CELLS])


def transparent(path):
    rgba = np.dstack([COLOURS[CELLS], np.where(CELLS, 255, 0).astype("u1")])
    rgba[CELLS == 0, :3] = [9, 200, 77]
    Image.fromarray(rgba).save(path, "png")


def array(cells):
    def save(path):
        with open(path, "wb") as file:
            np.save(file, cells)

    return save


def as_png(width, height, rows, interlaced=0, depth=8, colour_type=2):
    def chunk(body):
        return struct.pack(f">I{len(body)}sI", len(body) - 4, body, zlib.crc32(body))

    fields = width, height, depth, colour_type, 0, 0, interlaced
    header = b"IHDR" + struct.pack(">IIBBBBB", *fields)
    data = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, data, b"IEND"]))


def interlaced(path):
    passes = zip([0, 0, 4, 0, 2, 0, 1], [8, 8, 8, 4, 4, 2, 2], [0, 4, 0, 2, 0, 1, 0])
    parts = zip(passes, [8, 8, 4, 4, 2, 2, 1])
    rows = [row for (y, dy, x), dx in parts for row in COLOURS[CELLS][y::dy, x::dx]]
    Path(path).write_bytes(as_png(20, 12, rows, 1))


def grey(levels, depth):
    """A PNG of any depth, which Pillow does not write."""
    bits = np.array(levels, int)[..., None] >> np.arange(depth)[::-1] & 1
    rows = [np.packbits(row) for row in bits]
    return as_png(*bits.shape[1::-1], rows, depth=depth, colour_type=0)


BARE = {"header": False, "index": False}
NAMES = ["", "Rock", "PAPER", "scissor"]
FORMS = {
    "savetxt": lambda p: np.savetxt(p, CELLS, header="my start"),
    "savetxt, commas": lambda p: np.savetxt(p, CELLS, "%.1f", ",", newline="\r\n"),
    "pandas": lambda p: pd.DataFrame(CELLS).to_csv(p),
    "pandas, no index": lambda p: pd.DataFrame(CELLS).to_csv(p, index=False),
    "pandas, no header": lambda p: pd.DataFrame(CELLS).to_csv(p, header=False),
    "pandas, printed": lambda p: pd.DataFrame(CELLS).to_string(p),
    "decimal commas": lambda p: pd.DataFrame(CELLS * 1.0).to_csv(
        p, sep=";", decimal=","
    ),
    "utf-16": lambda p: symbols(NAMES).to_csv(p, sep="\t", encoding="utf-16", **BARE),
    "quoted": lambda p: symbols(NAMES).to_csv(p, quoting=1, encoding="utf-8-sig"),
    "emoji": lambda p: symbols([".", "🪨", "📄", "✂️"]).to_csv(p, sep=" ", **BARE),
    "rgb": lambda p: picture().save(p, "png"),
    "palette": lambda p: picture().quantize(4).save(p, "png"),
    "alpha": transparent,
    "interlaced": interlaced,
    "grey": lambda p: picture().convert("L").save(p, "png"),
    "grey and alpha": lambda p: picture().convert("LA").save(p, "png"),
    "grey numbers": lambda p: Image.fromarray(CELLS).save(p, "png"),
    "16-bit numbers": lambda p: Image.fromarray(CELLS.astype("u2")).save(p, "png"),
    **{kind: array(CELLS.astype(kind)) for kind in ["i1", ">u2", "i4", "u8", "f8"]},
    "NaN": array(np.where(CELLS, CELLS, np.nan).astype("f4")),
    "NA": lambda p: symbols([None, 1, 2, 3]).to_csv(p, na_rep="NA"),
    "esri": lambda p: np.savetxt(
        p,
        np.where(CELLS, CELLS, -1.0),
        "%g",
        comments="",
        header="ncols 20\nnrows 12\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -1",
    ),
    "by columns": array(np.asfortranarray(CELLS.astype(">i8"))),
}


def start_of(flags, ranks=0):
    """The run file that these flags write for step 0."""
    run(ranks, f"{flags} --steps 0 --seed 1 --force -o start.h5")
    return stored("start.h5")


def test_every_form_gives_the_same_start_and_checksum():
    configs = set()
    for form, save in FORMS.items():
        save("start")
        start = start_of("grid --init start")
        assert np.array_equal(start["cells"], [CELLS]), form
        configs.add(start["config"])
    assert len(configs) == 1


@pytest.mark.parametrize(
    "model", ["grid", "ecology --species 12", "bots --size 70.3x40 --speed 3"]
)
def test_a_snapshot_and_its_export_start_a_new_future(model):
    world = "--counts 300" if "bots" in model else "--size 300x130"
    first = summary(0, f"{model} {world} --steps 6 --snapshot-every 3 --seed 1 -o a.h5")
    run(0, "export a.h5 --step 3 -o three.csv")
    sources = ["a.h5 --init-step 3", "three.csv"]
    if "bots" not in model:
        run(0, "plot a.h5 --panel bare --steps 3 -o three.png")
        sources.append("three.png")
    futures = set()
    for ranks, source in zip([4, 0, 0], sources):
        flags = f"{model} --init {source} --steps 3 --seed 2 --force -o b.h5"
        futures.add(summary(ranks, flags)["digest"])
        old, new = stored("a.h5"), stored("b.h5")
        for name in {"cells", "position", "heading", "bot_species"} & old.keys():
            assert np.array_equal(new[name][0], old[name][1])
    assert len(futures) == 1 and first["digest"] not in futures
    bare = model.replace("--size 70.3x40", "")
    last = summary(0, f"{bare} --init a.h5 --steps 0 --no-output")
    assert last["digest"] == first["digest"]


@pytest.mark.parametrize("depth", [2, 4, 8, 16])
def test_white_and_black_are_empty_at_every_depth_of_grey(depth):
    Path("grey.png").write_bytes(grey([[0, 1, 2], [2, 2**depth - 1, 1]], depth))
    cells = start_of("grid --init grey.png")["cells"]
    assert cells.tolist() == [[[0, 1, 2], [2, 0, 1]]]


def test_a_picture_that_is_not_a_world_is_refused_with_its_cause():
    for depth, level in [(4, 9), (8, 60), (16, 20), (16, 300)]:
        Path("grey.png").write_bytes(grey([[1, level]], depth))
        refused(
            0, "grid --init grey.png", f"column 2: grey level {level} is not a species"
        )
    Path("grey.png").write_bytes(grey([[0, 1]], 1))
    refused(0, "grid --init grey.png", "only black and white")
    picture().save("film.png", save_all=True, append_images=[picture(CELLS[::-1])])
    refused(0, "grid --init film.png", "animation")


def test_an_absent_species_gets_one_warning_even_when_quiet():
    def warning(ranks, flags):
        lines = run(ranks, flags).stderr.splitlines()
        [line] = [line for line in lines if line.startswith("warning: ")]
        return line

    cells, quiet = CELLS % 3, "--steps 0 -q --force -o a.h5"
    np.savetxt("zero.txt", cells, "%d")
    np.save("zero.npy", cells)
    Image.fromarray(cells).save("zero.png")
    for ranks, flags in [
        (2, f"grid --init zero.txt {quiet}"),
        (0, f"ecology --init zero.npy {quiet}"),
        (0, f"grid --init zero.png {quiet}"),
        (2, "sweep --runs 2 -q -o a.csv grid --init zero.txt --steps 1"),
    ]:
        assert "scissors is absent; 0 means empty" in warning(ranks, flags)
    assert np.array_equal(stored("a.h5")["cells"], [cells])
    quiet = "--steps 0 -q --no-output"
    assert warning(0, f"grid --init a.h5 {quiet}").endswith("scissors is absent")
    Path("bots.csv").write_text("1,1,P\n")
    assert warning(0, f"bots --init bots.csv {quiet}").endswith("scissors are absent")
    np.save("all.npy", CELLS)
    assert run(0, f"grid --init all.npy {quiet}").stderr == ""
    study = "sweep --runs 1 --vary species=3,4 -q -o b.csv ecology --init all.npy"
    assert "species_4 is absent" in warning(0, f"{study} --steps 1")


def test_a_snapshots_species_go_by_name():
    run(
        0,
        "ecology --size 20 --names scissor,rock,paper --counts 1,2,3 --steps 0 -o a.h5",
    )
    assert list(start_of("grid --init a.h5")["counts"][0]) == [2, 3, 1]


def test_a_large_start_is_streamed_to_any_ranks():
    cells = np.random.default_rng(2).integers(0, 4, (300, 16400), dtype="u1")
    np.save("large.npy", cells)
    assert np.array_equal(start_of("grid --init large.npy", 4)["cells"], [cells])
    bots = np.random.default_rng(3).random((70_000, 2)) * 1000
    pd.DataFrame({"x": bots[:, 0], "y": bots[:, 1], "species": "P"}).to_csv("bots.csv")
    start = start_of("bots --init bots.csv", 4)
    assert np.array_equal(start["position"], [bots])
    assert np.histogram(start["heading"], 4, (0, 2 * np.pi))[0].min() > 17_000
    for model in ["ecology --exchange 1 --init large.npy", "bots --init bots.csv"]:
        flags = f"{model} --steps 2 --stop never --seed 1 --no-output"
        assert summary(0, flags)["digest"] == summary(4, flags)["digest"]


@pytest.mark.parametrize("model", ["grid", "bots"])
def test_the_stored_config_names_the_file_and_a_resume_needs_none(model):
    text = "RPS.\nSP.R\n" if model == "grid" else "1,1,R\n2,2,P\n9,9,S\n"
    Path("start.txt").write_text(text)
    flags = f"{model} --init start.txt --stop never --snapshot-every 2 --seed 1"
    run(0, f"{flags} --steps 8 -o whole.h5")
    run(0, f"{flags} --steps 4 -o half.h5")
    Path("run.toml").write_text(stored("whole.h5")["config"])
    run(2, f"{model} --config run.toml -o again.h5")
    assert_same(stored("again.h5"), stored("whole.h5"))
    Path("start.txt").write_text(text.translate(str.maketrans("RP", "PR")))
    refused(0, f"{model} --config run.toml", "start.txt has changed", "checksum")
    run(0, f"{model} --config run.toml --init start.txt --no-output")
    Path("start.txt").unlink()
    run(0, "resume half.h5 --steps 8")
    assert_same(stored("half.h5"), stored("whole.h5"))


def test_a_sweep_runs_one_start_with_many_seeds():
    np.save("start.npy", CELLS)
    study = "sweep --runs 5 --seed 1 --vary boundary=walls,torus grid --init start.npy"
    run(0, f"{study} -o 1.csv")
    run(3, "sweep --config 1.csv.toml -o 3.csv")
    assert Path("1.csv").read_bytes() == Path("3.csv").read_bytes()
    row = pd.read_csv("1.csv").iloc[-1]
    flags = f"--config 1.csv.toml --boundary periodic --seed {row.seed} --no-output"
    assert summary(0, f"grid {flags}")["steps"] == row.steps
    np.save("start.npy", CELLS[::-1])
    refused(0, f"{study} -o 1.csv", "init-checksum is")


@pytest.mark.parametrize("ranks", [0, 3])
def test_a_wrong_start_is_refused_with_its_place_and_cause(ranks):
    Path("ragged.txt").write_text("RPS\nRP\n")
    Path("good.txt").write_text("RPS\nSPR\n")
    Path("nobody.txt").write_text("..\n..\n")
    Path("bots.csv").write_text("x,y,species\n1,1,rock\n1,1001,paper\n")
    red = COLOURS[CELLS]
    red[2, 6] = [255, 0, 0]
    Image.fromarray(red).save("red.png")
    Path("huge.png").write_bytes(as_png(2**30, 2**30, []))
    np.save("minus.npy", -CELLS.astype("i2")[:, ::-1] * (CELLS[:, ::-1] == 3))
    np.save("flat.npy", CELLS.ravel())
    np.save("short.npy", CELLS)
    Path("short.npy").write_bytes(Path("short.npy").read_bytes()[:-1])
    run(0, "ecology --size 8 --species 5 --steps 1 -o five.h5")
    cases = [
        ("grid --init ragged.txt", "ragged.txt: line 2, column 3"),
        ("bots --init bots.csv", "line 3, column 2", "outside the 1000x1000 world"),
        ("grid --init good.txt --size 3", "--size 3x3 contradicts", "3x2"),
        ("grid --init good.txt --counts 3", "--counts contradicts", "2,2,2"),
        ("ecology --init good.txt --schedule parallel", "sides are even"),
        ("grid --init good.txt --init-step 1", "not a run file"),
        ("grid --init nobody.txt", "nobody"),
        ("grid --init red.png", "row 3, column 7: #ff0000", "#d55e00 for rock"),
        ("grid --init huge.png", "1,000,000 cells a side"),
        ("grid --init minus.npy", "-3 is not a species"),
        ("grid --init flat.npy", "(240,)"),
        ("grid --init short.npy", "cut short"),
        ("grid --init five.h5", "5 species"),
        ("bots --init red.png", "CSV of x, y"),
        ("ecology --species 5 --init five.h5 --init-step 7", "no snapshot of step 7"),
        ("ecology --species 5 --init five.h5 -o five.h5 --force", "--init itself"),
        ("grid --init /dev/zero", "device"),
        ("grid --init stripes", "--start stripes"),
        ("grid --start stripes --counts 9,1,1", "single number"),
    ]
    for flags, *phrases in cases[: 3 if ranks else None]:
        refused(ranks, flags, *phrases)


def test_the_built_in_starts():
    def cells(flags, ranks=0):
        return start_of(f"ecology --size 300x200 {flags}", ranks)["cells"][0]

    stripes = cells("--start stripes --density 1 --species 5")
    assert np.array_equal(stripes, np.tile(np.repeat([1, 2, 3, 4, 5], 60), (200, 1)))
    sectors = cells("--start sectors")
    assert np.array_equal(cells("--start sectors", 3), sectors)
    assert np.count_nonzero(sectors) == 45_000
    assert np.allclose(np.bincount(sectors.ravel()), 15_000, rtol=0.02)
    parts = [sectors[:100, 150:], sectors[180:, 120:180], sectors[:100, :150]]
    assert [set(np.unique(part)) for part in parts] == [{0, 1}, {0, 2}, {0, 3}]
    sea = cells("--start invader --density 1 --beats 2")
    assert sea[100, 150] == 3 and np.count_nonzero(sea != 1) == 1
    assert list(start_of("grid --size 9 --start invader")["counts"][0, 1:]) == [1, 0]
    bots = start_of("bots --size 90 --counts 50 --start stripes", 2)
    assert np.array_equal(bots["bot_species"], 1 + bots["position"][..., 0] // 30)
    bots = start_of("bots --size 90 --counts 50 --start invader")
    assert list(bots["counts"][0]) == [149, 1, 0]
    assert list(bots["position"][0, 0]) == [45, 45]


@pytest.mark.slow
def test_a_start_of_two_bands_in_fortran_order_is_transposed_in_bounded_memory():
    cells = np.random.default_rng(4).integers(0, 4, (9000, 9000), dtype="u1")
    np.save("columns.npy", np.asfortranarray(cells))
    assert np.array_equal(start_of("grid --init columns.npy", 2)["cells"], [cells])
