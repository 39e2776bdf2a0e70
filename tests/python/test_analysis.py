"""analyze and info, on made-up data and against numpy."""

import re
import signal
from pathlib import Path

import numpy as np
import pytest
from conftest import Job, made_up, run, stored, summary, wait_for


def analysis(flags=""):
    return summary(0, f"analyze run.h5 {flags}")


def unlike(cells, gap):
    """The share of occupied pairs a gap apart whose species differ, on a torus."""
    pairs = [(cells, np.roll(cells, gap, axis)) for axis in (0, 1)]
    return np.concatenate([(a != b)[(a > 0) & (b > 0)] for a, b in pairs]).mean()


def by_chance(species):
    shares = np.bincount(species[species > 0]) / (species > 0).sum()
    return 1 - (shares**2).sum()


def test_sines_of_a_known_period_and_lag():
    steps = np.r_[np.arange(0, 20_000, 5), 19_997]
    phases = 2 * np.pi * (steps[:, None] / 730 - [0, 0.25, 0.6])
    made_up(step=steps, counts=np.round([3000, 2000, 1000] + 900 * np.sin(phases)))
    found = analysis()
    assert (found["rows"], found["last_step"]) == (4000, 19_995)
    assert found["period"] == pytest.approx(730, rel=0.002)
    species = list(found["species"].values())
    assert [result["phase_lag"] for result in species] == pytest.approx(
        [0, 0.25, 0.6], abs=0.002
    )
    assert [result["density"] for result in species] == pytest.approx(
        [0.3, 0.2, 0.1], abs=0.002
    )


@pytest.mark.parametrize(("side", "width"), [(300, 10), (3000, 7), (3000, 150)])
def test_stripes_of_a_known_wavelength(side, width):
    row = np.arange(side) // width % 3 + 1
    made_up(cells=np.tile(row, (1, side, 1)))
    (found,) = analysis()["snapshots"]
    assert found["wavelength"] == pytest.approx(3 * width, rel=0.02)
    assert found["unlike"] == pytest.approx((side - 1) // width / (side - 1) / 2)
    # Half of the pairs run along the stripes, and of the others r / width are unlike.
    length = (1 - 1 / np.e) * 4 / 3 * width
    assert found["correlation_length"] == pytest.approx(length, rel=0.05)


def test_a_uniform_mix_supports_no_lengths_and_no_period():
    draws = np.random.default_rng(1)
    counts = np.round(draws.normal(20_000, 900, (4000, 3)))
    made_up(cells=draws.integers(0, 4, (1, 300, 300)), counts=counts)
    found = analysis()
    (snapshot,) = found["snapshots"]
    assert snapshot["unlike"] == pytest.approx(2 / 3, abs=0.005)
    assert (
        snapshot["wavelength"]
        is snapshot["correlation_length"]
        is found["period"]
        is None
    )
    assert snapshot["unsupported"].keys() == {"wavelength", "correlation_length"}
    errors = [result["density_error"] for result in found["species"].values()]
    assert np.mean(errors) == pytest.approx(0.01 / 4000**0.5, rel=0.3)
    table = run(0, "analyze run.h5").stdout
    assert (
        "No figure: no wavelength stands out" in table
        and "period            none" in table
    )


def test_a_real_lattice_agrees_with_numpy():
    summary(0, "ecology --size 520x260 --exchange 3 --steps 2400 --seed 1 -o run.h5")
    file, found = stored("run.h5"), analysis("--steps 400::1200")
    densities = file["counts"][400:] / (520 * 260)
    species = list(found["species"].values())
    assert [result["density"] for result in species] == pytest.approx(densities.mean(0))
    batches = densities[:2000].reshape(20, 100, 3).mean(1)
    for result, error in zip(species, batches.std(0, ddof=1) / 20**0.5, strict=True):
        assert result["density_error"] in (None, pytest.approx(error))
    assert any(result["density_error"] for result in species)
    wave = densities @ np.exp(2j * np.pi * np.arange(3) / 3)
    power = abs(np.fft.fft(wave - wave.mean())[10:1000])
    assert found["period"] == pytest.approx(2001 / (10 + power.argmax()), rel=0.1)
    assert [result["phase_lag"] for result in species] == pytest.approx(
        [0, 1 / 3, 2 / 3], abs=0.05
    )

    for snapshot, cells in zip(found["snapshots"], file["cells"][5::5], strict=True):
        assert snapshot["unlike"] == pytest.approx(unlike(cells, 1))
        fall = [0, *(unlike(cells, gap) / by_chance(cells) for gap in range(1, 16))]
        length = np.interp(1 - 1 / np.e, fall, range(16))
        assert snapshot["correlation_length"] == pytest.approx(length)
        field = np.r_[0, np.exp(2j * np.pi * np.arange(3) / 3)][cells]
        waves = 520 * np.hypot(*np.meshgrid(np.fft.fftfreq(520), np.fft.fftfreq(260)))
        power = abs(np.fft.fft2(field - field.mean())) ** 2
        rings = np.bincount(waves.round().astype(int).ravel(), power.ravel())
        peak = np.convolve(rings, np.ones(3), "same").argmax()
        assert snapshot["wavelength"] == pytest.approx(520 / peak, rel=0.15)


def test_real_bots_agree_with_numpy():
    periods, power = [], 0
    for seed in range(1, 9):
        game = f"bots --size 300 --counts 900 --steps 3200 --seed {seed}"
        summary(0, f"{game} -o run.h5 --force")
        periods.append(analysis("--steps 200::3200")["period"])
        wave = stored("run.h5")["counts"][200:] @ np.exp(2j * np.pi * np.arange(3) / 3)
        power += abs(np.fft.fft(wave - wave.mean())[:200]) ** 2
    peak = np.convolve(power, np.ones(3), "same").argmax()
    assert np.mean(periods) == pytest.approx(3001 / peak, rel=0.06)

    file, (start, end) = stored("run.h5"), analysis("--steps 0,last")["snapshots"]
    position, species = file["position"][-1], file["bot_species"][-1]
    distances = np.linalg.norm(position[:, None] - position, axis=2)
    np.fill_diagonal(distances, np.inf)
    share = (species[distances.argmin(1)] != species).mean()
    assert end["unlike"] == pytest.approx(share)
    assert end["gathering"] == pytest.approx(1 - share / by_chance(species))
    assert abs(start["gathering"]) < 0.06 and end["gathering"] > 0.5
    assert start["wavelength"] is None


def test_a_bots_nearest_neighbour_may_lie_across_the_seam():
    flags = "--size 30x12 --counts 15 --boundary periodic --range 0.3 --steps 9"
    run(0, f"bots {flags} --speed 5 --seed 1 -o run.h5")
    file = stored("run.h5")
    snapshots = zip(file["position"], file["bot_species"], analysis()["snapshots"])
    for position, species, found in snapshots:
        gaps = abs(position[:, None] - position)
        distances = np.linalg.norm(np.minimum(gaps, [30, 12] - gaps), axis=2)
        np.fill_diagonal(distances, np.inf)
        share = (species[distances.argmin(1)] != species).mean()
        assert found["unlike"] == pytest.approx(share)


def test_bots_in_stripes():
    position = np.random.default_rng(1).uniform(0, 600, (1, 30_000, 2))
    made_up(position=position, bot_species=position[..., 1] // 40 % 3 + 1)
    (found,) = analysis()["snapshots"]
    assert found["wavelength"] == pytest.approx(120, rel=0.02)
    assert found["correlation_length"] == pytest.approx(33.7, rel=0.05)
    assert found["gathering"] > 0.93


@pytest.mark.slow
def test_the_spirals_wavelength_grows_as_the_square_root_of_mobility():
    mobilities, wavelengths = [2e-6, 4e-6, 8e-6, 16e-6, 32e-6], []
    for mobility in mobilities:
        game = f"ecology --size 1024 --mobility {mobility} --steps 1500 --seed 1"
        summary(0, f"{game} -o run.h5 --force")
        snapshots = analysis("--steps 600:")["snapshots"]
        wavelengths.append(np.mean([shot["wavelength"] for shot in snapshots]))
    exponent = np.polyfit(np.log(mobilities), np.log(wavelengths), 1)[0]
    print(f"wavelengths {np.round(wavelengths)}, exponent {exponent:.3f}")
    assert exponent == pytest.approx(0.5, abs=0.05)


def test_info_and_analyze_report_the_end_of_a_finished_run():
    result = summary(0, "grid --size 15 --seed 6 -o run.h5")
    file, info = stored("run.h5"), summary(2, "info run.h5")
    assert all(
        info[key] == result[key] for key in ["steps", "winner", "counts", "seed"]
    )
    assert (info["state"], info["status"]) == ("finished", "winner")
    assert info["snapshot_steps"] == file["snapshot_step"].tolist()
    assert info["config"]["size"] == "15x15"
    first = (file["counts"] == 0).any(1).argmax()
    assert info["first_extinction"] == analysis()["first_extinction"] == first
    assert re.search(r"winner +rock\n", run(0, "info run.h5").stdout)


def test_info_tells_running_from_killed_and_stopped():
    flags = "--size 100 --steps 1e9 --checkpoint-every 1 --watch --delay 1000"
    run(0, "grid --size 100 --steps 1e9 --time-limit 1ms -o other.h5", 75)
    with Job(0, f"grid {flags} -o run.h5") as job:
        job.process.stdout.readline()
        assert summary(0, "info run.h5")["state"] == "running"
        job.signal(0, signal.SIGKILL)
        job.finish()
    wait_for(Path("run.h5.lock").exists)
    killed, stopped = summary(0, "info run.h5"), summary(0, "info other.h5")
    assert (killed["state"], killed["steps"]) == ("killed", 0)
    assert (stopped["state"], stopped["checkpoint_step"]) == ("stopped", 1)
    for command in ["plot", "movie", "analyze", "export"]:
        run(0, f"{command} run.h5")
