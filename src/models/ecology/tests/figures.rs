//! Both schedules against outside figures. `docs/ecology.md` says where these come from.

use super::*;
use crate::testing::{Sample, cells_of, empty_share, in_parallel, unlike};

/// An exchange rate, then the empty share, unlike at 1 and unlike at 4, each with its error.
const GRAINS: [(u32, [(f64, f64); 3]); 3] = [
    (0, [(0.0571, 0.0002), (0.1162, 0.0003), (0.4191, 0.0009)]),
    (1, [(0.0930, 0.0006), (0.1961, 0.0012), (0.2896, 0.0013)]),
    (8, [(0.1074, 0.0009), (0.2310, 0.0025), (0.2480, 0.0029)]),
];

fn assert_grains(flags: &str, runs: u64, grains: &[(u32, [(f64, f64); 3])]) {
    for (exchange, figures) in grains {
        let flags = format!("{flags} --exchange {exchange}");
        let ecology = ecology(&flags);
        let ends = in_parallel(runs, |seed| {
            let cells = played(
                &ecology,
                seed,
                &cells_of(&*ecology.start(seed, &Team::solo()).unwrap()),
                200,
            );
            [empty_share(&cells), unlike(&cells, 1), unlike(&cells, 4)]
        });
        for (index, name) in ["empty", "unlike at 1", "unlike at 4"].into_iter().enumerate() {
            let (expected, error) = figures[index];
            let sample = Sample::of(ends.iter().map(|end| end[index]));
            sample.assert_near(&format!("{flags}, {name}"), expected, error, 0.03 * expected);
        }
    }
}

#[test]
fn the_grain_is_right() {
    assert_grains("--size 512", 6, &GRAINS);
    assert_grains("--size 200 --schedule exact", 4, &GRAINS[..2]);
}

#[test]
#[ignore = "slow: make validate"]
fn the_grain_is_right_closely() {
    assert_grains("--size 512", 100, &GRAINS);
    assert_grains("--size 512 --schedule exact", 10, &GRAINS);
}

const MOBILITIES: [f64; 7] = [7.07e-5, 1e-4, 1.41e-4, 2e-4, 2.83e-4, 4e-4, 5.66e-4];
const AT_40: [f64; 7] = [0.427, 0.599, 0.776, 0.908, 0.945, 0.976, 0.987];
const AT_100: [f64; 7] = [0.247, 0.407, 0.507, 0.611, 0.734, 0.911, 0.959];

/// The share of runs that have one species left after `size` squared generations.
fn assert_extinctions(size: u64, schedule: &str, runs: u64, points: &[usize]) {
    for &point in points {
        let flags = format!("--size {size} --mobility {} {schedule}", MOBILITIES[point]);
        let ecology = ecology(&flags);
        let ends = in_parallel(runs, |seed| {
            let (team, mut counts) = (Team::solo(), [0; 3]);
            let mut habitat = ecology.start(seed, &team).unwrap();
            let has_winner = (1..=size * size).any(|generation| {
                habitat.advance(generation);
                habitat.count(&mut counts);
                counts.iter().filter(|&&count| count > 0).count() == 1
            });
            f64::from(u8::from(has_winner))
        });
        let published = if size == 40 { AT_40[point] } else { AT_100[point] };
        Sample::of(ends.into_iter()).assert_near(&flags, published, 0.0, 0.10);
    }
}

#[test]
fn mobility_ends_coexistence_as_published() {
    assert_extinctions(40, SCHEDULES[0], 150, &[0, 3]);
    assert_extinctions(40, SCHEDULES[1], 40, &[3]);
}

/// The tests of sweeps do the same for the parallel schedule.
#[test]
#[ignore = "slow: make validate"]
fn mobility_ends_coexistence_as_published_at_every_point() {
    assert_extinctions(40, SCHEDULES[1], 300, &[0, 1, 2, 3, 4, 5, 6]);
    assert_extinctions(100, SCHEDULES[1], 40, &[1]);
}
