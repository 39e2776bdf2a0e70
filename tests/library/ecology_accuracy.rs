//! The parallel schedule against the exact one, in means and in fluctuations.

use std::ops::Range;

use rps_hpc::EcologyParameters;

use crate::ecology_faulty::SharedNoise;
use crate::ecology_figures::{Figures, Record};
use crate::statistics::Sample;
use crate::support::{Comparison, excess, root_excess, runs};

pub const LOTKA_VOLTERRA: &str = "selection=0 reproduction=0 replacement=1 density=1";
const UNEQUAL: &str =
    "dominance=[[0,0.2,1],[0.8,0,0],[0.1,1.3,0]] replacement=0.3 reproduction=0.8,1.3,1";
pub const STEADY: Range<u64> = 100..500;

impl Comparison {
    /// Compares the means. Where the `settings` treat all species alike, the empty share decides
    /// all densities, so only that is compared.
    fn means(&mut self, settings: &str, found: &Figures, exact: &Figures, tolerance: f64) {
        let states = if settings.contains(UNEQUAL) || settings.contains("example=") {
            found.densities.len()
        } else {
            1
        };
        for (state, (&found, &exact)) in
            found.densities[..states].iter().zip(&exact.densities).enumerate()
        {
            if exact.mean > 0.0 {
                self.add(&format!("density {state}"), excess(found, exact), tolerance);
            }
        }
        for (index, gap) in [1, 4].into_iter().enumerate() {
            let name = format!("unlike at {gap}");
            self.add(&name, excess(found.unlike[index], exact.unlike[index]), tolerance);
        }
    }

    fn variances(&mut self, name: &str, found: [Sample; 2], exact: [Sample; 2]) {
        for (index, whose) in ["empty", "species"].into_iter().enumerate() {
            if exact[index].mean > 0.0 {
                self.add(&format!("{name}, {whose}"), excess(found[index], exact[index]), 0.25);
            }
        }
    }

    /// Compares the figures that few runs can tell, and that noise shared by all sites would spoil.
    pub fn local_noise(&mut self, size: usize, found: &Figures, exact: &Figures) {
        self.variances(&format!("noise at {size}"), found.noise, exact.noise);
        self.add(
            &format!("anisotropy at {size}"),
            root_excess(found.anisotropy, exact.anisotropy),
            1.0,
        );
        for (along, even) in ["rows", "columns"].into_iter().zip(found.even_excess) {
            self.add(&format!("even bonds of {along} at {size}"), even, 0.01);
        }
    }
}

/// Compares the parallel schedule with `count` runs that have the `reference` settings too. It
/// compares all figures at the first of the `sizes`, and the local noise at the second, which is
/// far larger.
pub fn assert_agreement(
    settings: &str,
    reference: &str,
    [size, large]: [usize; 2],
    steps: Range<u64>,
    count: u64,
    tolerance: f64,
) {
    let exact = Figures::measure(&format!("{settings} {reference}"), size, steps.clone(), count);
    let parallel = &format!("{settings} schedule=parallel");
    let found = Figures::measure(parallel, size, steps.clone(), 4 * count);
    let mut comparison = Comparison::new(&format!("{settings}, against {reference}"));
    comparison.means(settings, &found, &exact, tolerance);
    comparison.variances("variance", found.variance, exact.variance);
    comparison.variances("variance of a step", found.step_variance, exact.step_variance);
    comparison.local_noise(size, &found, &exact);
    let count = 2400 / (steps.end - steps.start);
    comparison.local_noise(large, &Figures::measure(parallel, large, steps, count), &exact);
    comparison.assert();
}

macro_rules! slow_cases {
    ($($name:ident: $settings:literal, $large:literal, $count:literal, $tolerance:literal;)*) => {$(
        #[test]
        #[ignore = "slow: make validate"]
        fn $name() {
            assert_agreement(&format!($settings), "schedule=exact", [256, $large], STEADY, $count, $tolerance);
        }
    )*};
}

// The settings, the side of the large lattice, the number of exact runs, and the tolerance of the means.
slow_cases! {
    at_rest: "exchange=0", 1024, 160, 0.01;
    at_exchange_1: "exchange=1", 2048, 90, 0.01;
    at_exchange_5: "exchange=5", 1024, 125, 0.02;
    lotka_volterra_at_rest: "{LOTKA_VOLTERRA} exchange=0", 1024, 50, 0.01;
    lotka_volterra_at_exchange_1: "{LOTKA_VOLTERRA} exchange=1", 1024, 50, 0.01;
    five_species: "species=5 beats=1,3 exchange=1", 1024, 110, 0.01;
    eight_neighbours: "neighbours=8 exchange=1", 1024, 110, 0.01;
    between_walls: "boundary=walls exchange=1", 1024, 180, 0.01;
    unequal_rates: "{UNEQUAL} exchange=0.6", 1024, 60, 0.01;
}

/// At size 256 a run now and then loses a species, and that one run swamps the variances.
#[test]
#[ignore = "slow: make validate"]
fn at_exchange_8() {
    assert_agreement("exchange=8", "schedule=exact", [384, 1024], STEADY, 150, 0.02);
}

/// A small lattice has no steady state at this rate, and one that has would take the exact schedule
/// hours. So the exact schedule judges the first generations.
#[test]
#[ignore = "slow: make validate"]
fn at_exchange_60() {
    assert_agreement("exchange=60", "schedule=exact", [160, 1024], 10..40, 480, 0.02);
}

/// The reference has a step four times shorter. It has a quarter of the error itself, so the
/// tolerance is a quarter less. A smaller sample could not tell that tolerance from the known error.
#[test]
#[ignore = "half an hour on two cores: run it by name"]
fn at_exchange_60_in_the_steady_state() {
    assert_agreement(
        "exchange=60",
        "schedule=parallel accuracy=2",
        [768, 2048],
        STEADY,
        320,
        0.015,
    );
}

/// The generations in which the tests of local noise measure.
const EARLY: Range<u64> = 20..120;

/// Compares the fluctuations `found` at a larger `size` with those of the exact schedule at size 128.
fn noise_against_exact(settings: &str, size: usize, found: &Figures) -> Comparison {
    let exact = Figures::measure(&format!("{settings} schedule=exact"), 128, EARLY, 24);
    let mut comparison = Comparison::new(settings);
    let step_variance = excess(found.step_variance[0], exact.step_variance[0]);
    comparison.add("variance of a step, empty", step_variance, 0.25);
    comparison.local_noise(size, found, &exact);
    comparison
}

#[test]
#[ignore = "slow: make validate"]
fn noise_is_local() {
    for settings in ["exchange=0", "exchange=1", "exchange=8"] {
        noise_against_exact(settings, 768, &Figures::measure(settings, 768, EARLY, 16)).assert();
    }
}

#[test]
#[ignore = "slow: make validate"]
fn noise_that_the_whole_lattice_shares_fails_that_check() {
    let runs = (0..6).map(|seed| Record::of(SharedNoise::new(512, seed), 512, EARLY));
    let comparison = noise_against_exact("exchange=1", 512, &Figures::of(&Vec::from_iter(runs)));
    let failures = comparison.clear_failures();
    for name in ["variance of a step, empty", "noise at 512, empty", "anisotropy at 512"] {
        assert!(failures.contains(&name), "only {failures:?} have failed");
    }
}

/// Replacement alone has the least noise, so the trend is plain to see.
#[test]
#[ignore = "slow: make validate"]
fn doubling_the_accuracy_quarters_the_error() {
    let settings = |accuracy| format!("{LOTKA_VOLTERRA} exchange=6 accuracy={accuracy}");
    let figures = [(1, 600), (2, 1400), (8, 520)]
        .map(|(accuracy, count)| Figures::measure(&settings(accuracy), 512, 50..250, count));
    // The finest stands for the exact process, with 1/64 of the error.
    let errors =
        |found: &Figures| [excess(found.unlike[0], figures[2].unlike[0]), found.even_excess[1]];
    for (coarse, fine) in errors(&figures[0]).into_iter().zip(errors(&figures[1])) {
        println!("errors of {coarse:?} and {fine:?}");
        excess(fine, coarse).assert_near("the error's change", -0.75, 0.12);
    }
}

#[test]
#[ignore = "slow: make validate"]
fn a_small_world_loses_a_species_as_late() {
    let time = |(schedule, count): (&str, u64)| {
        let settings = format!("{LOTKA_VOLTERRA} size=14 exchange=0 schedule={schedule}");
        let times = runs::<EcologyParameters, _>(&settings, count, |mut world| {
            while !world.counts().contains(&0) {
                world.advance(1);
            }
            world.step() as f64
        });
        Sample::of(times.into_iter())
    };
    let [found, exact] = [("parallel", 40_000), ("exact", 80_000)].map(time);
    println!("{found:?} against {exact:?}");
    excess(found, exact).assert_near("the time to the first extinction", 0.0, 0.02);
}
