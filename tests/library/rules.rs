//! Models of rules against derived and outside figures. Their sources are in `docs/validation.md`.
//!
//! A tolerance is three standard errors of the reference and the planned sample together, and 3%
//! more for the parallel schedule.

use rps_hpc::{EcologyParameters, RulesParameters, Simulation};

use crate::statistics::Sample;
use crate::support::{ALL_SCHEDULES, SCHEDULES, at_times, density, read, runs, unlike};

fn assert_near(found: Sample, settings: &str, expected: f64, margin: f64) {
    let bias = if settings.contains("schedule=parallel") { 0.03 * expected } else { 0.0 };
    found.assert_near(settings, expected, margin + bias);
}

#[test]
fn the_voter_model_coarsens_as_derived() {
    for schedule in ALL_SCHEDULES {
        let settings = format!("example=voter size=256 {schedule}");
        let found =
            at_times(&settings, 24, [1, 10, 100], |world| unlike(&world.cells().unwrap(), 1));
        for (found, (expected, margin)) in
            found.into_iter().zip([(0.37809, 0.002), (0.26047, 0.0025), (0.19153, 0.004)])
        {
            assert_near(found, &settings, expected, margin);
        }
    }
}

#[test]
#[ignore = "slow: make validate"]
fn the_voter_model_goes_on_as_derived() {
    for schedule in SCHEDULES {
        let settings = format!("example=voter size=512 {schedule}");
        let [found] = at_times(&settings, 16, [1000], |world| unlike(&world.cells().unwrap(), 1));
        assert_near(found, &settings, 0.15044, 0.006);
    }
}

#[test]
fn a_tiny_contact_process_survives_as_its_master_equation_says() {
    for schedule in &ALL_SCHEDULES[1..] {
        let settings = &format!("example=contact size=3 {schedule}");
        let found =
            at_times(settings, 20_000, [5, 10, 20], |world| f64::from(world.counts()[0] > 0));
        for (found, expected) in found.into_iter().zip([0.763, 0.490, 0.201]) {
            assert_near(found, settings, expected, 0.001 + 0.011);
        }
    }
}

#[test]
fn the_contact_process_has_its_densities() {
    for (more, count, expected, margin) in [
        ("schedule=parallel", 6, 0.3533, 0.004),
        ("schedule=exact", 12, 0.3533, 0.005),
        ("schedule=ensemble", 12, 0.3533, 0.005),
        ("neighbours=all size=128 schedule=ensemble", 16, 0.5, 0.006),
        ("neighbours=all size=128", 16, 0.5, 0.006),
    ] {
        let settings = format!("example=contact {more}");
        assert_near(at_times(&settings, count, [200], density)[0], &settings, expected, margin);
    }
}

/// So near the threshold, an error of 1% in the birth rate would be one of 7% in the density.
#[test]
fn a_stirred_contact_process_has_its_density_by_default() {
    let settings = "example=contact param={birth=1.2} exchange=10 size=192";
    at_times(settings, 12, [60], density)[0].assert_near(settings, 0.11, 0.005);
}

fn assert_final_size(infection: f64, count: u64, expected: f64, margin: f64) {
    for schedule in ALL_SCHEDULES {
        let settings = format!("example=sir param={{infection={infection}}} {schedule}");
        let shares = runs::<RulesParameters, _>(&settings, count, |mut world| {
            while world.counts()[1] > 0 {
                world.advance(1);
            }
            world.counts()[2] as f64 / 40_000.0
        });
        assert_near(Sample::of(shares.into_iter()), &settings, expected, margin);
    }
}

#[test]
#[ignore = "slow: make validate"]
fn an_epidemic_reaches_its_final_size() {
    assert_final_size(3.5, 30, 0.081, 0.02);
    assert_final_size(6.0, 30, 0.930, 0.005);
}

/// The shares of the three strains after 1000 generations of Kerr's model, for each of `count`
/// runs.
fn kerr(settings: &str, count: u64) -> Vec<[f64; 3]> {
    runs::<RulesParameters, _>(&format!("example=kerr {settings}"), count, |mut world| {
        world.advance(1000);
        [0, 1, 2].map(|strain| world.counts()[strain] as f64 / 62_500.0)
    })
}

fn assert_strains_coexist(schedule: &str, count: u64) {
    let ends = kerr(schedule, count);
    for (strain, expected) in [0.244, 0.310, 0.112].into_iter().enumerate() {
        assert_near(Sample::of(ends.iter().map(|end| end[strain])), schedule, expected, 0.035);
    }
}

#[test]
fn kerrs_strains_coexist_on_a_plate() {
    assert_strains_coexist(ALL_SCHEDULES[0], 12);
}

#[test]
#[ignore = "slow: make validate"]
fn kerrs_strains_coexist_on_the_exact_schedules() {
    ALL_SCHEDULES[1..].iter().for_each(|schedule| assert_strains_coexist(schedule, 20));
}

#[test]
#[ignore = "slow: make validate"]
fn one_of_kerrs_strains_is_left_in_a_flask() {
    for end in [kerr("neighbours=all", 2), kerr("neighbours=all schedule=ensemble", 2)].concat() {
        let is_alone = |strain: usize, share: f64| {
            (end[strain] - share).abs() < 0.008 && end.iter().sum::<f64>() == end[strain]
        };
        assert!(is_alone(1, 0.6875) || is_alone(2, 0.75), "{end:?}");
    }
}

#[test]
#[ignore = "slow: make validate"]
fn a_well_mixed_species_is_as_common_as_its_prey_is_quick() {
    let rules = r#"rule=["A+B->A+A@0.5","B+C->B+B@0.2","C+A->C+C@0.3"]"#;
    for schedule in &ALL_SCHEDULES[1..] {
        let means = runs::<RulesParameters, _>(
            &format!("{rules} size=200 density=1 neighbours=all {schedule}"),
            6,
            |mut world| {
                let mut means = [0.0; 3];
                for _ in 0..1000 {
                    world.advance(1);
                    means
                        .iter_mut()
                        .zip(world.counts())
                        .for_each(|(mean, count)| *mean += count as f64 / 4e7);
                }
                means
            },
        );
        for (species, expected) in [0.2, 0.3, 0.5].into_iter().enumerate() {
            Sample::of(means.iter().map(|run| run[species])).assert_near(
                "a mean density",
                expected,
                0.01,
            );
        }
    }
}

#[test]
fn the_ecology_written_as_rules_has_the_same_bits() {
    let rules = r#"rule=["B+A->B+0@1","C+B->C+0@1","A+C->A+0@1","A+0->A+A@1","B+0->B+B@1","C+0->C+C@1","*->0@0.25","A->B@0.125","A->C@0.125"]"#;
    for lattice in ["exchange=1", "exchange=30 boundary=walls", "exchange=2 neighbours=2"] {
        let lattice = format!("{lattice} schedule=parallel");
        let rules: RulesParameters = read(&format!("{rules} names=A,B,C size=100 {lattice}"));
        let ecology: EcologyParameters =
            read(&format!("death=0.25 mutation=0.125,0,0 size=100 {lattice}"));
        let mut worlds =
            [Simulation::new(rules, 3), Simulation::new(ecology, 3)].map(Result::unwrap);
        worlds.iter_mut().for_each(|world| world.advance(10));
        assert_eq!(worlds[0].digest(), worlds[1].digest(), "{lattice}");
    }
}

/// On a lattice 2 wide, every cell is beside a wall.
#[test]
#[ignore = "slow: make validate"]
fn a_site_rule_has_its_rate_in_each_class_at_each_time_and_beside_walls() {
    let habitat = Vec::from_iter((0..200_000).map(|cell| 1 + (cell % 7 % 3) as u8));
    for schedule in ALL_SCHEDULES {
        for neighbours in [2, 4, 8] {
            let rule = r#"rule=["A->0@k*(1+t)"] param={k=[0.1,0,0.3]} density=1 size=2x100000 boundary=walls"#;
            let parameters: RulesParameters =
                read(&format!("{rule} neighbours={neighbours} {schedule}"));
            let mut world = Simulation::with_habitat(parameters, &habitat, 1).unwrap();
            world.advance(3);
            let cells = world.cells().unwrap();
            for (class, rate) in [(1, 0.1), (2, 0.0), (3, 0.3)] {
                let of_class = cells.iter().zip(&habitat).filter(|&(_, &found)| found == class);
                Sample::of(of_class.map(|(&cell, _)| f64::from(cell))).assert_near(
                    schedule,
                    f64::exp(-7.5 * rate),
                    0.007,
                );
            }
        }
    }
}

#[test]
fn a_rate_that_turns_negative_is_an_error_at_its_time() {
    let mut world =
        Simulation::new(read::<RulesParameters>(r#"rule="A->0@1-t/2" size=8"#), 1).unwrap();
    assert!(world.try_advance(9).unwrap_err().to_string().contains("at t = 2 "));
    assert_eq!(world.step(), 2);
}
