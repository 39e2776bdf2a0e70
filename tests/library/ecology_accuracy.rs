//! The parallel schedule against the exact one, in means and in fluctuations.

use std::ops::Range;

use rps_hpc::EcologyParameters;

use crate::ecology_figures::Figures;
use crate::statistics::Sample;
use crate::support::{Comparison, excess, root_excess, runs};

const LOTKA_VOLTERRA: &str = "selection=0 reproduction=0 replacement=1 density=1";
const UNEQUAL: &str =
    "dominance=[[0,0.2,1],[0.8,0,0],[0.1,1.3,0]] replacement=0.3 reproduction=0.8,1.3,1";
const STEADY: Range<u64> = 100..500;

impl Comparison {
    /// Where the `settings` treat all species alike, each has an equal share of what is not empty.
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

    /// The figures that can be told from few runs, and that noise shared by all sites would spoil.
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

/// Against so many runs with the `reference` settings, at this `size` and at 2048.
pub fn assert_agreement(
    settings: &str,
    reference: &str,
    size: usize,
    steps: Range<u64>,
    count: u64,
    tolerance: f64,
) {
    let exact = Figures::measure(&format!("{settings} {reference}"), size, steps.clone(), count);
    let found = Figures::measure(settings, size, steps.clone(), 4 * count);
    let mut comparison = Comparison::new(&format!("{settings}, against {reference}"));
    comparison.means(settings, &found, &exact, tolerance);
    comparison.variances("variance", found.variance, exact.variance);
    comparison.variances("variance of a step", found.step_variance, exact.step_variance);
    comparison.local_noise(size, &found, &exact);
    let count = 2400 / (steps.end - steps.start);
    comparison.local_noise(2048, &Figures::measure(settings, 2048, steps, count), &exact);
    comparison.assert();
}

macro_rules! slow_cases {
    ($($name:ident: $settings:literal, $count:literal, $tolerance:literal;)*) => {$(
        #[test]
        #[ignore = "slow: make validate"]
        fn $name() {
            assert_agreement(&format!($settings), "schedule=exact", 256, STEADY, $count, $tolerance);
        }
    )*};
}

slow_cases! {
    at_rest: "exchange=0", 70, 0.01;
    at_exchange_1: "exchange=1", 90, 0.01;
    at_exchange_8: "exchange=8", 125, 0.02;
    lotka_volterra_at_rest: "{LOTKA_VOLTERRA} exchange=0", 50, 0.01;
    lotka_volterra_at_exchange_1: "{LOTKA_VOLTERRA} exchange=1", 50, 0.01;
    five_species: "species=5 beats=1,3 exchange=1", 110, 0.01;
    eight_neighbours: "neighbours=8 exchange=1", 110, 0.01;
    between_walls: "boundary=walls exchange=1", 90, 0.01;
    unequal_rates: "{UNEQUAL} exchange=0.6", 60, 0.01;
}

/// Size 256 has no steady state at this rate, and a size that has one would take the exact schedule
/// hours. So that judges the first generations, and a step four times shorter the steady state. That has a
/// quarter of the error itself, so the tolerance is a quarter less.
#[test]
#[ignore = "slow: make validate"]
fn at_exchange_60() {
    assert_agreement("exchange=60", "schedule=exact", 256, 10..40, 340, 0.02);
}

#[test]
#[ignore = "slow: make validate"]
fn at_exchange_60_in_the_steady_state() {
    assert_agreement("exchange=60", "accuracy=2", 768, STEADY, 320, 0.015);
}

#[test]
#[ignore = "slow: make validate"]
fn the_means_agree() {
    let fast = format!("{LOTKA_VOLTERRA} exchange=9");
    for settings in [UNEQUAL, &fast, "neighbours=8", "boundary=walls"] {
        let measure = |more, count| {
            Figures::measure(&format!("exchange=0.6 {settings} {more}"), 192, 40..140, count)
        };
        let mut comparison = Comparison::new(settings);
        comparison.means(settings, &measure("", 60), &measure("schedule=exact", 16), 0.04);
        comparison.assert();
    }
}

#[test]
#[ignore = "slow: make validate"]
fn noise_is_local_as_it_was_not_in_stream_version_1() {
    for settings in ["exchange=0", "exchange=1", "exchange=8"] {
        let measure = |more, side, count| {
            Figures::measure(&format!("{settings} {more}"), side, 20..120, count)
        };
        let (exact, found) = (measure("schedule=exact", 128, 24), measure("", 768, 16));
        let mut comparison = Comparison::new(settings);
        comparison.add(
            "variance of a step, empty",
            excess(found.step_variance[0], exact.step_variance[0]),
            0.25,
        );
        comparison.local_noise(768, &found, &exact);
        comparison.assert();

        let old = measure("stream-version=1", 768, 6);
        let spoilt = [
            excess(old.step_variance[0], exact.step_variance[0]),
            root_excess(old.anisotropy, exact.anisotropy),
        ];
        assert!(
            spoilt.iter().all(|own| own.mean - 3.0 * own.error > 1.0),
            "{settings}: {spoilt:?}"
        );
    }
}

/// Replacement alone has the least noise, so the trend is plain to see.
#[test]
#[ignore = "slow: make validate"]
fn doubling_the_accuracy_quarters_the_error() {
    let settings = |accuracy| format!("{LOTKA_VOLTERRA} exchange=6 accuracy={accuracy}");
    let figures =
        [1, 2, 8].map(|own| Figures::measure(&settings(own), 512, 50..250, 1700 / (own + 2)));
    // The finest stands for the exact process, with 1/64 of the error.
    let errors = |own: &Figures| [excess(own.unlike[0], figures[2].unlike[0]), own.even_excess[1]];
    for (coarse, fine) in errors(&figures[0]).into_iter().zip(errors(&figures[1])) {
        println!("errors of {coarse:?} and {fine:?}");
        excess(fine, coarse).assert_near("the error's change", -0.75, 0.12);
    }
}

#[test]
#[ignore = "slow: make validate"]
fn a_small_world_loses_a_species_as_late() {
    let time = |schedule: &str| {
        let settings = format!("{LOTKA_VOLTERRA} size=18 exchange=0 schedule={schedule}");
        let times = runs::<EcologyParameters, _>(&settings, 50_000, |mut world| {
            while !world.counts().contains(&0) {
                world.advance(1);
            }
            world.step() as f64
        });
        Sample::of(times.into_iter())
    };
    let [found, exact] = ["parallel", "exact"].map(time);
    println!("{found:?} against {exact:?}");
    excess(found, exact).assert_near("the time to the first extinction", 0.0, 0.02);
}
