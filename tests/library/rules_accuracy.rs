//! The parallel schedule against the exact one, for rules that the ecology does not have.

use rps_hpc::{RulesParameters, Simulation};

use crate::ecology_accuracy::{STEADY, assert_agreement};
use crate::ecology_figures::Figures;
use crate::statistics::Sample;
use crate::support::{Comparison, SCHEDULES, at_times, density, excess, read, runs};

#[test]
#[ignore = "slow: make validate"]
fn on_the_contact_process() {
    assert_agreement("example=contact", "schedule=exact", [256, 1024], STEADY, 30, 0.03);
}

#[test]
#[ignore = "slow: make validate"]
fn on_kerrs_model() {
    assert_agreement("example=kerr", "schedule=exact", [256, 1024], STEADY, 160, 0.03);
}

#[test]
#[ignore = "slow: make validate"]
fn noise_is_local() {
    for settings in ["example=contact", "example=kerr"] {
        let measure = |more, side, count| {
            Figures::measure(&format!("{settings} {more}"), side, 20..120, count)
        };
        let mut comparison = Comparison::new(settings);
        comparison.local_noise(
            512,
            &measure("schedule=parallel", 512, 24),
            &measure("schedule=exact", 128, 24),
        );
        comparison.assert();
    }
}

#[test]
fn the_density_agrees_on_a_ring_and_between_walls() {
    let ring = "neighbours=2 size=20000x1 param={birth=4}";
    for world in [
        ring,
        &format!("{ring} exchange=20 size=6000x1"),
        "size=4x4000 boundary=walls param={birth=3}",
    ] {
        let [found, exact] = SCHEDULES.map(|schedule| {
            at_times(&format!("example=contact {world} {schedule}"), 10, [15], density)[0]
        });
        excess(found, exact).assert_near(world, 0.0, 0.03);
    }
}

/// Neighbours often differ in class here, and exchange carries individuals from one to another.
#[test]
#[ignore = "slow: make validate"]
fn the_density_agrees_on_patchy_land() {
    let habitat = Vec::from_iter((0..160 * 160u64).map(|cell| 1 + (cell * cell / 7 % 3) as u8));
    let [found, exact] = SCHEDULES.map(|schedule| {
        let settings =
            format!("example=contact size=160 param={{birth=[0,2,4]}} exchange=1 {schedule}");
        Sample::of((0..30).map(|seed| {
            let mut world =
                Simulation::with_habitat(read::<RulesParameters>(&settings), &habitat, seed)
                    .unwrap();
            world.advance(15);
            density(&world)
        }))
    });
    excess(found, exact).assert_near("the density", 0.0, 0.03);
}

/// The parallel schedule's threshold is shifted by as much as the birth rate that would give it the
/// exact schedule's density, which is taken just above the threshold.
#[test]
#[ignore = "slow: make validate"]
fn the_threshold_moves_little_at_any_exchange_rate() {
    let mut comparison = Comparison::new("the shift of the contact process's threshold");
    let near_threshold = [
        (0.0, 1.68),
        (0.1, 1.63),
        (0.3, 1.56),
        (1.0, 1.42),
        (3.0, 1.27),
        (10.0, 1.16),
        (30.0, 1.1),
    ];
    for (exchange, birth) in near_threshold {
        let steady = |schedule: &str, factor: f64| {
            let birth = birth * factor;
            let settings =
                format!("example=contact param={{birth={birth}}} exchange={exchange} {schedule}");
            let means = runs::<RulesParameters, _>(&settings, 8, |mut world| {
                world.advance(200);
                let next = |_| {
                    world.advance(1);
                    density(&world)
                };
                (0..500).map(next).sum::<f64>() / 500.0
            });
            Sample::of(means.into_iter())
        };
        let [found, exact] = SCHEDULES.map(|schedule| steady(schedule, 1.0));
        let slope = (steady(SCHEDULES[0], 1.01).mean - found.mean) / 0.01;
        let (mean, error) =
            ((exact.mean - found.mean) / slope, exact.error.hypot(found.error) / slope);
        comparison.add(&format!("exchange {exchange}"), Sample { mean, error }, 0.005);
    }
    comparison.assert();
}
