//! The ecology's schedules against outside figures. Their sources are in `docs/validation.md`.

use rps_hpc::EcologyParameters;

use crate::statistics::Sample;
use crate::support::{SCHEDULES, empty_share, runs, share, to_winner, unlike};

/// For each exchange rate: the empty share and the interface densities at the distances 1 and 4,
/// each with its standard error.
const STEADY_STATES: [(u32, [(f64, f64); 3]); 3] = [
    (0, [(0.0571, 0.0002), (0.1162, 0.0003), (0.4191, 0.0009)]),
    (1, [(0.0930, 0.0006), (0.1961, 0.0012), (0.2896, 0.0013)]),
    (8, [(0.1074, 0.0009), (0.2310, 0.0025), (0.2480, 0.0029)]),
];

fn assert_steady_states(settings: &str, count: u64, states: &[(u32, [(f64, f64); 3])]) {
    for (exchange, figures) in states {
        let settings = format!("{settings} exchange={exchange}");
        let ends = runs::<EcologyParameters, _>(&settings, count, |mut world| {
            world.advance(200);
            let cells = world.cells().unwrap();
            [empty_share(&cells), unlike(&cells, 1), unlike(&cells, 4)]
        });
        for (index, name) in ["empty", "unlike at 1", "unlike at 4"].into_iter().enumerate() {
            let (expected, error) = figures[index];
            let sample = Sample::of(ends.iter().map(|end| end[index]));
            sample.assert_near(
                &format!("{settings}, {name}"),
                expected,
                0.03 * expected + 3.0 * error,
            );
        }
    }
}

#[test]
fn the_steady_state_is_right() {
    assert_steady_states("size=512", 12, &STEADY_STATES[1..2]);
    assert_steady_states("size=256 schedule=exact", 8, &STEADY_STATES[1..2]);
}

#[test]
#[ignore = "slow: make validate"]
fn the_steady_state_is_right_closely() {
    assert_steady_states("size=512", 100, &STEADY_STATES);
    assert_steady_states("size=512 schedule=exact", 10, &STEADY_STATES);
    assert_steady_states("size=512 schedule=ensemble", 10, &STEADY_STATES[..2]);
}

const MOBILITIES: [f64; 7] = [7.07e-5, 1e-4, 1.41e-4, 2e-4, 2.83e-4, 4e-4, 5.66e-4];
const AT_40: [f64; 7] = [0.427, 0.599, 0.776, 0.908, 0.945, 0.976, 0.987];
const AT_100: [f64; 7] = [0.247, 0.407, 0.507, 0.611, 0.734, 0.911, 0.959];

/// Checks the share of runs that have one species left after `size` squared generations, at some
/// `points` of the published curve.
fn assert_extinctions(size: u64, schedule: &str, count: u64, points: &[usize]) {
    for &point in points {
        let settings = format!("size={size} mobility={} {schedule}", MOBILITIES[point]);
        let ends =
            runs::<EcologyParameters, _>(&settings, count, |world| to_winner(world, size * size).1);
        let published = if size == 40 { AT_40[point] } else { AT_100[point] };
        share(&ends, Option::is_some).assert_near(&settings, published, 0.11);
    }
}

/// The tests of sweeps check the ensemble schedule, which is exact too, against the same curves.
#[test]
#[ignore = "slow: make validate"]
fn mobility_ends_coexistence_as_published() {
    assert_extinctions(40, SCHEDULES[1], 500, &[0, 3, 6]);
    assert_extinctions(40, SCHEDULES[0], 500, &[0, 1, 2, 3, 4, 5, 6]);
    assert_extinctions(100, SCHEDULES[0], 500, &[1, 5]);
}
