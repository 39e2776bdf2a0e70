"""Run files that h5repack or xarray has written again."""

import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
import xarray as xr
from conftest import ROOT, assert_same, contents, refused, run, stored, summary

RUN = "--seed 5 --steps 40 --stop never --snapshot-every 10"
BOTS = f"bots --size 100 --counts 100 {RUN}"
# Both worlds have chunks that the world does not fill.
WORLDS = [f"bots --counts 6000 {RUN}", f"ecology --size 300x70 --names ä,b,c {RUN}"]


def h5repack(options):
    def rewrite(name):
        subprocess.check_call(["h5repack", *options.split(), name, "copy.h5"])
        os.replace("copy.h5", name)

    return rewrite


def to_netcdf(engine, encoding=None):
    def rewrite(name):
        with xr.open_dataset(name, engine=engine) as file:
            file.to_netcdf("copy.h5", engine=engine, encoding=encoding)
        os.replace("copy.h5", name)

    return rewrite


COPIES = {
    "shuffled": h5repack("-f SHUF -f GZIP=9"),
    "unfiltered": h5repack("-f NONE"),
    "latest": h5repack("--latest"),
    "netcdf4": to_netcdf("netcdf4"),
    "h5netcdf": to_netcdf("h5netcdf"),
}


def reports():
    run(0, "export run.h5 --step 10 --force")
    info = summary(0, "info run.h5") | {"bytes": None}
    return info, summary(0, "analyze run.h5"), Path("run.csv").read_text()


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize(("world", "ranks"), list(zip(WORLDS, [0, 2], strict=True)))
def test_a_copy_reads_and_resumes_as_the_original(world, ranks, copy, stop_at):
    summary(0, f"{world} -o alone.h5")
    stop_at(17, 0, f"{world} -o run.h5")
    before = reports()
    COPIES[copy]("run.h5")
    assert reports() == before
    if copy in ["shuffled", "netcdf4"]:
        os.remove("run.h5.checkpoint")
    repacked = Path("run.h5").read_bytes()
    warning = run(ranks, "resume run.h5 --quiet").stderr
    assert "was repacked" in warning and "no snapshot was lost" in warning
    assert Path("run.h5.repacked").read_bytes() == repacked
    assert_same(stored("run.h5"), stored("alone.h5"))


@pytest.mark.parametrize("copy", ["shuffled", "unfiltered", "netcdf4"])
def test_a_repacked_file_of_format_1_resumes_in_that_format(copy):
    shutil.copytree(ROOT / "tests/fixtures/format-1", ".", dirs_exist_ok=True)
    for suffix in ["", ".checkpoint"]:
        shutil.copy(f"bots.h5{suffix}", f"alone.h5{suffix}")
    COPIES[copy]("bots.h5")
    run(0, "resume bots.h5")
    run(0, "resume alone.h5")
    assert_same(stored("bots.h5"), stored("alone.h5"))
    assert stored("bots.h5")["format_version"] == 1


def test_a_netcdf_copy_that_keeps_the_chunks_is_not_appended_to():
    shutil.copy(ROOT / "tests/fixtures/format-1/finished.h5", "run.h5")
    shutil.copy("run.h5", "alone.h5")
    to_netcdf("netcdf4")("run.h5")
    assert "was repacked" in run(0, "resume run.h5 --stop never --steps 9").stderr
    run(0, "resume alone.h5 --stop never --steps 9")
    assert_same(stored("run.h5"), stored("alone.h5"))


def test_a_finished_run_stays_repacked_until_it_is_extended():
    digest = summary(0, f"{BOTS} -o run.h5")["digest"]
    h5repack("-l CONTI")("run.h5")
    before = contents()
    assert summary(0, "resume run.h5")["digest"] == digest and contents() == before
    run(0, "resume run.h5 --steps 60")
    summary(0, f"{BOTS} --steps 60 -o alone.h5")
    assert_same(stored("run.h5"), stored("alone.h5"))


@pytest.mark.parametrize(
    "copy",
    [
        h5repack("-f position:SOFF=3,DS"),
        to_netcdf("netcdf4", {"heading": {"dtype": "f4"}}),
    ],
)
def test_a_copy_that_lost_digits_is_read_but_not_resumed(copy, stop_at):
    stop_at(17, 0, f"{BOTS} -o run.h5")
    copy("run.h5")
    run(0, "analyze run.h5")
    refused(2, "resume run.h5", "repacked", "lose digits")


def test_a_filter_that_hdf5_lacks_is_named():
    summary(0, f"grid --size 50 {RUN} -o run.h5")
    with h5py.File("run.h5", "r+") as file:
        cells = file["cells"][()]
        del file["cells"]
        file.create_dataset("cells", data=cells, compression="lzf")
    no_plugins = ["env", "HDF5_PLUGIN_PRELOAD=::"]
    for name in ["analyze", "resume"]:
        refused(0, f"{name} run.h5", "repacked with filter 32000", wrapper=no_plugins)
