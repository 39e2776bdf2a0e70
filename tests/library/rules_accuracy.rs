//! The parallel schedule against the exact one, for rules that the ecology does not have.

use rps_hpc::{RulesParameters, Simulation};

use crate::ecology_accuracy::{STEADY, assert_agreement};
use crate::ecology_figures::Figures;
use crate::statistics::Sample;
use crate::support::{Comparison, SCHEDULES, at_times, density, excess, read};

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
fn noise_is_local() {
    for settings in ["example=contact", "example=kerr"] {
        let measure = |more, side, count| {
            Figures::measure(&format!("{settings} {more}"), side, 20..120, count)
        };
        let mut comparison = Comparison::new(settings);
        comparison.local_noise(512, &measure("", 512, 24), &measure("schedule=exact", 128, 24));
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
