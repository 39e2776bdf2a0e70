//! The bots against outside figures, and the behaviour that users come to see.

use std::f64::consts::TAU;

use super::*;
use crate::testing::Sample;

fn start(rule: Rule, each: u64, seed: u64, team: &Team) -> Box<dyn Model + '_> {
    Bots::new(rule, [each; 3], Kernel::named("auto").unwrap()).unwrap().start(seed, team).unwrap()
}

#[test]
fn fewer_are_converted_as_time_goes_on() {
    let team = Team::solo();
    for (step, runs, expected, error, tolerance) in
        [(1, 100, 0.1181, 0.0005, 0.01), (300, 12, 0.0328, 0.0003, 0.03)]
    {
        let share = |seed| {
            let mut model = start(square(1000.0), 10_000, seed, &team);
            (1..step).for_each(|step| model.advance(step));
            let before = bots_of(&*model, &team);
            model.advance(step);
            let after = bots_of(&*model, &team);
            before.iter().zip(after).filter(|(a, b)| a.species != b.species).count() as f64
                / 30_000.0
        };
        let what = format!("share converted in step {step}");
        Sample::of((0..runs).map(share)).assert_near(&what, expected, error, tolerance * expected);
    }
}

/// The counts from step 200 to step 3200 in a world of 300 with 900 of each.
fn history(speed: f64, seed: u64) -> Vec<[f64; 3]> {
    let team = Team::solo();
    let mut model = start(Rule { speed, ..square(300.0) }, 900, seed, &team);
    let after = |step| {
        let mut counts = [0; 3];
        model.advance(step);
        model.count(&mut counts);
        counts.map(|count| count as f64)
    };
    (1..=3200).map(after).skip(199).collect()
}

/// From the turns that rock + w paper + w^2 scissors makes around the origin, w being a third of a
/// turn. It is positive if the lead passes from rock to paper to scissors.
fn period(history: &[[f64; 3]]) -> f64 {
    let phase = |[rock, paper, scissors]: [f64; 3]| {
        f64::atan2((paper - scissors) * 0.75f64.sqrt(), rock - (paper + scissors) / 2.0) / TAU
    };
    let turns = history.windows(2).map(|pair| phase(pair[1]) - phase(pair[0]));
    3000.0 / turns.map(|turn| turn - turn.round()).sum::<f64>()
}

/// A speed, and its period with the standard error: from 12 outside runs, then from 70 or more.
const PERIODS: [(f64, [f64; 2], [f64; 2]); 3] = [
    (0.5, [306.0, 6.0], [329.1, 5.9]),
    (1.0, [142.0, 3.0], [144.0, 1.2]),
    (2.0, [70.9, 0.6], [69.8, 0.4]),
];

fn assert_periods(runs: u64) {
    let periods = PERIODS.map(|(speed, rough, close)| {
        let sample = Sample::of((0..runs).map(|seed| period(&history(speed, seed))));
        let what = format!("period at speed {speed}");
        sample.assert_near(&what, rough[0], rough[1], 0.05 * rough[0]);
        sample.assert_near(&what, close[0], close[1], 0.0);
        sample
    });
    // Below speed 1 the period a little more than doubles, in the outside figures too.
    let [_, slow, fast] = periods;
    let ratio = Sample {
        mean: slow.mean / fast.mean,
        error: slow.error.hypot(2.0 * fast.error) / fast.mean,
    };
    ratio.assert_near("period at speed 1 over that at speed 2", 2.0, 0.0, 0.05 * 2.0);
}

#[test]
fn the_period_is_right_and_halves_when_the_speed_doubles() {
    assert_periods(12);
}

#[test]
#[ignore = "slow: make validate"]
fn the_period_is_right_closely() {
    assert_periods(200);
}

#[test]
fn paper_follows_rock_and_scissors_follow_paper_by_a_third_of_a_cycle() {
    let histories: Vec<_> = (0..6).map(|seed| history(1.0, seed)).collect();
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
    let team = Team::solo();
    // Of the pairs that are near, but too far apart to have just converted each other.
    let alike = |model: &dyn Model| {
        let bots = bots_of(model, &team);
        let pairs = (0..bots.len())
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .map(|(a, b)| (bots[a], bots[b]));
        let near = pairs
            .filter(|(a, b)| (9.0..36.0).contains(&((a.x - b.x).powi(2) + (a.y - b.y).powi(2))));
        Sample::of(near.map(|(a, b)| f64::from(u8::from(a.species == b.species))))
    };
    let mut model = start(square(500.0), 2500, 1, &team);
    alike(&*model).assert_near("alike at the start", 1.0 / 3.0, 0.0, 0.0);
    (1..=300).for_each(|step| model.advance(step));
    let later = alike(&*model);
    println!("alike after 300 steps: {later:?}");
    assert!(later.mean > 0.5, "{later:?}");
}
