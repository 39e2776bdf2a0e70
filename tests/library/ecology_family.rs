//! The family of ecologies for which the parallel schedule is the default: over a grid of rates, it
//! must be within 2% of the exact schedule.
//!
//! Both schedules go on from the same cells, so the noise of the large spirals cancels. The error
//! of a steady state builds up within some tens of generations, and then stays.

use std::ops::RangeInclusive;

use rps_hpc::{EcologyParameters, Schedule, Simulation};

use crate::ecology_accuracy::LOTKA_VOLTERRA;
use crate::statistics::Sample;
use crate::support::{Comparison, empty_share, read, runs, unlike};

const FIGURES: [&str; 3] = ["empty share", "unlike at 1", "unlike at 4"];

/// The generations that are compared after the random start, and after the steady state is reached.
const TRANSIENT: [RangeInclusive<u64>; 3] = [1..=1, 2..=5, 8..=20];
const STEADY: [RangeInclusive<u64>; 1] = [20..=60];
const GENERATIONS_TO_STEADY_STATE: u64 = 120;

/// The means of the [`FIGURES`] over each of the `spans` of generations, counted from now.
fn means(mut world: Simulation, spans: &[RangeInclusive<u64>]) -> Vec<[f64; 3]> {
    let start = world.step();
    let mean = |span: &RangeInclusive<u64>| {
        // An odd stride sees both of the parallel schedule's orders of rows and columns.
        let steps = Vec::from_iter(span.clone().step_by(3));
        steps.iter().fold([0.0; 3], |sums, step| {
            world.advance(start + step - world.step());
            let cells = world.cells().unwrap();
            let figures = [empty_share(&cells), unlike(&cells, 1), unlike(&cells, 4)];
            [0, 1, 2].map(|n| sums[n] + figures[n] / steps.len() as f64)
        })
    };
    spans.iter().map(mean).collect()
}

/// Compares `count` runs with the `settings` to runs that have the `reference` settings too, over
/// some `spans` after a shared beginning of `shared` generations.
fn compare(
    comparison: &mut Comparison,
    [settings, reference]: [&str; 2],
    (shared, spans): (u64, &[RangeInclusive<u64>]),
    count: u64,
    tolerance: f64,
) {
    let pairs = runs::<EcologyParameters, _>(settings, count, |mut world| {
        world.advance(shared);
        let mut other = world.clone();
        other
            .set_parameters(read::<EcologyParameters>(&format!("{settings} {reference}")))
            .unwrap();
        [means(world, spans), means(other, spans)]
    });
    for (number, span) in spans.iter().enumerate() {
        for (figure, name) in FIGURES.into_iter().enumerate() {
            let value = |means: &Vec<[f64; 3]>| means[number][figure];
            let truth = Sample::of(pairs.iter().map(|[_, exact]| value(exact))).mean;
            let errors = pairs.iter().map(|[found, exact]| (value(found) - value(exact)) / truth);
            if truth > 0.0 {
                comparison.add(
                    &format!("{settings}: {name}, {span:?} after {shared}"),
                    Sample::of(errors),
                    tolerance,
                );
            }
        }
    }
}

fn assert_within_two_percent(rates: &str, exchanges: &[u32]) {
    let mut comparison = Comparison::new(rates);
    for exchange in exchanges {
        let settings = [&format!("{rates} exchange={exchange}"), "schedule=exact"];
        compare(&mut comparison, settings, (0, &TRANSIENT), 8, 0.02);
        compare(&mut comparison, settings, (GENERATIONS_TO_STEADY_STATE, &STEADY), 16, 0.02);
    }
    comparison.assert();
}

macro_rules! family {
    ($($name:ident: $rates:literal, $exchanges:expr;)*) => {$(
        #[test]
        #[ignore = "slow: make validate"]
        fn $name() {
            assert_within_two_percent(&format!($rates), &$exchanges);
        }
    )*};
}

// Each list has the rates at which the number of cycles is about to rise, where the error peaks.
family! {
    may_leonard: "", [0, 1, 2, 3, 5, 7, 8, 12, 16, 30, 60];
    between_walls: "boundary=walls", [3, 8];
    eight_neighbours: "neighbours=8", [0, 2, 4, 7, 8, 16];
    slow_reproduction: "reproduction=0.2", [0, 3, 7, 16];
    fast_reproduction: "reproduction=3", [0, 5, 16, 24];
    slow_reactions: "selection=0.2 reproduction=0.2", [2, 5, 8];
    lotka_volterra: "{LOTKA_VOLTERRA}", [0, 3, 9, 16];
    selection_and_replacement: "replacement=1", [0, 4, 16];
}

/// Here the exact schedule is too slow. The reference has a quarter of the error itself, so the
/// tolerance is a quarter less.
#[test]
#[ignore = "slow: make validate"]
fn at_very_fast_exchange_it_has_converged() {
    let mut comparison = Comparison::new("against accuracy 2");
    let settings = ["exchange=240 size=1024", "accuracy=2"];
    compare(&mut comparison, settings, (0, &TRANSIENT), 4, 0.015);
    compare(&mut comparison, settings, (GENERATIONS_TO_STEADY_STATE, &STEADY), 10, 0.015);
    comparison.assert();
}

#[test]
fn only_the_family_gets_the_parallel_schedule_by_default() {
    let digest = |settings: &str, schedule| {
        let mut parameters = read::<EcologyParameters>(&format!("size=128 exchange=1 {settings}"));
        parameters.schedule = schedule;
        let mut world = Simulation::new(parameters, 1).unwrap();
        world.advance(1);
        world.digest()
    };
    let within =
        ["", "neighbours=8 boundary=walls size=129", "beats=2 reproduction=3", LOTKA_VOLTERRA];
    let outside = [
        "size=126x500",
        "size=129",
        "neighbours=2",
        "neighbours=all",
        "species=4",
        "beats=1,2",
        "selection=1,1,2",
        "death=0.01",
        "mutation=1e-6",
        "dominance=[[0,1,0],[0,0,1],[2,0,0]]",
    ];
    for (all, schedule) in [(&within[..], Schedule::Parallel), (&outside, Schedule::Exact)] {
        for settings in all {
            assert_eq!(digest(settings, Schedule::Auto), digest(settings, schedule), "{settings}");
        }
    }
}

#[test]
fn changing_a_rate_chooses_the_schedule_again() {
    let step = |schedule: &str| {
        let mut world = Simulation::new(read::<EcologyParameters>("size=128"), 1).unwrap();
        world
            .set_parameters(read::<EcologyParameters>(&format!("size=128 death=0.1 {schedule}")))
            .unwrap();
        world.advance(1);
        world.digest()
    };
    assert_eq!(step(""), step("schedule=exact"));
}
