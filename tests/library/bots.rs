//! The bots against outside figures, and the behaviour that users come to see.

use std::f64::consts::TAU;

use rps_hpc::{BotsParameters, Simulation};

use crate::statistics::Sample;
use crate::support::{read, runs};

#[test]
fn fewer_are_converted_as_time_goes_on() {
    for (step, count, expected, error, tolerance) in
        [(1, 100, 0.1181, 0.0005, 0.01), (300, 12, 0.0328, 0.0003, 0.03)]
    {
        let shares = runs::<BotsParameters, _>("size=1000 counts=10000", count, |mut world| {
            world.advance(step - 1);
            let before = world.bots().unwrap();
            world.advance(1);
            let pairs = before.into_iter().zip(world.bots().unwrap());
            pairs.filter(|(a, b)| a.species != b.species).count() as f64 / 30_000.0
        });
        let what = format!("share converted in step {step}");
        Sample::of(shares.into_iter()).assert_near(
            &what,
            expected,
            tolerance * expected + 3.0 * error,
        );
    }
}

/// For each of `count` runs, the counts from step 200 to step 3200, in a world of size 300 with 900
/// of each species.
fn histories(speed: f64, count: u64) -> Vec<Vec<[f64; 3]>> {
    runs::<BotsParameters, _>(&format!("size=300 counts=900 speed={speed}"), count, |mut world| {
        let after = |_| {
            world.advance(1);
            let counts = world.counts();
            [0, 1, 2].map(|species| counts[species] as f64)
        };
        (1..=3200).map(after).skip(199).collect()
    })
}

/// The steps in one cycle, from the turns that rock + w paper + w^2 scissors makes around the
/// origin, where w = exp(2 pi i / 3). It is positive if the lead passes from rock to paper to
/// scissors.
fn period(history: &[[f64; 3]]) -> f64 {
    let phase = |[rock, paper, scissors]: [f64; 3]| {
        f64::atan2((paper - scissors) * 0.75f64.sqrt(), rock - (paper + scissors) / 2.0) / TAU
    };
    let turns = history.windows(2).map(|pair| phase(pair[1]) - phase(pair[0]));
    3000.0 / turns.map(|turn| turn - turn.round()).sum::<f64>()
}

#[test]
#[ignore = "slow: make validate"]
fn the_period_is_right_and_halves_when_the_speed_doubles() {
    // A speed, its period in outside runs, and the tolerance. Those periods have the standard
    // errors 5.9, 1.2 and 0.4.
    let figures = [(0.5, 329.1, 18.0), (1.0, 144.0, 4.0), (2.0, 69.8, 1.3)];
    // From speed 1 to 0.5 the period a little more than doubles, in the outside figures too.
    let [_, slow, fast] = figures.map(|(speed, expected, tolerance)| {
        let sample = Sample::of(histories(speed, 200).iter().map(|history| period(history)));
        sample.assert_near(&format!("period at speed {speed}"), expected, tolerance);
        sample
    });
    let (mean, error) = (slow.mean / fast.mean, slow.error.hypot(2.0 * fast.error) / fast.mean);
    Sample { mean, error }.assert_near("period at speed 1 over that at speed 2", 2.0, 0.13);
}

#[test]
fn paper_follows_rock_and_scissors_follow_paper_by_a_third_of_a_cycle() {
    let histories = histories(1.0, 6);
    for (leader, follower) in [(0, 1), (1, 2), (2, 0)] {
        let likeness = |lag: usize| -> f64 {
            let pairs = histories.iter().flat_map(|history| history.iter().zip(&history[lag..]));
            Sample::of(pairs.map(|(now, later)| (now[leader] - 900.0) * (later[follower] - 900.0)))
                .mean
        };
        let lag = (0..142).max_by(|&a, &b| likeness(a).total_cmp(&likeness(b))).unwrap();
        assert!((lag as f64 / 142.0 - 1.0 / 3.0).abs() < 0.08, "{follower} lags {leader} by {lag}");
    }
}

#[test]
fn like_bots_gather_from_a_mixed_start() {
    // The share of like pairs among bots that are near, but too far apart to have just converted
    // each other.
    let alike = |world: &Simulation| {
        let bots = world.bots().unwrap();
        let pairs = (0..bots.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let near = pairs.map(|(a, b)| (bots[a], bots[b])).filter(|(a, b)| {
            let [dx, dy] = [0, 1].map(|axis| a.position[axis] - b.position[axis]);
            (9.0..36.0).contains(&(dx * dx + dy * dy))
        });
        Sample::of(near.map(|(a, b)| f64::from(u8::from(a.species == b.species))))
    };
    let mut world = Simulation::new(read::<BotsParameters>("size=500 counts=2500"), 1).unwrap();
    alike(&world).assert_near("alike at the start", 1.0 / 3.0, 0.015);
    world.advance(300);
    let later = alike(&world);
    assert!(later.mean > 0.5, "{later:?}");
}
