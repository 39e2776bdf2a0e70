//! Other worlds than the square lattice, against outside figures. docs/validation.md gives the source of each.

use rps_hpc::{EcologyParameters, NO_DATA, RulesParameters, Simulation};

use crate::support::{at_times, density, read, runs, share, to_winner};

const SCHEDULES: [&str; 3] = ["schedule=exact", "schedule=ensemble", "schedule=gillespie"];

/// Each model, its time, and the first species' share then, with a tolerance and the runs that it takes.
const SHARES: [(&str, u64, f64, f64, u64); 4] = [
    ("example=dilemma size=128 neighbours=6 param={b=1.05,K=0.3,self=0}", 200, 0.5866, 0.01, 20),
    ("example=contact size=32x32x32", 50, 0.4349, 0.005, 16),
    ("example=contact size=128 neighbours=6", 100, 0.4010, 0.008, 16),
    ("example=contact graph=regular:100000,4", 10, 0.3923, 0.004, 10),
];

fn assert_shares(schedule: &str) {
    for (model, time, expected, tolerance, count) in SHARES {
        let model = &format!("{model} {schedule}");
        at_times(model, count, [time], density)[0].assert_near(model, expected, tolerance);
    }
}

#[test]
fn the_worlds_have_the_shares_of_a_plain_program() {
    assert_shares(SCHEDULES[0]);
}

#[test]
#[ignore = "slow: make validate"]
fn the_other_schedules_have_those_shares_too() {
    SCHEDULES[1..].iter().for_each(|schedule| assert_shares(schedule));
}

/// The share of the runs in which the first species takes over.
fn fixations(model: &str, count: u64) -> crate::statistics::Sample {
    share(
        &runs::<RulesParameters, _>(model, count, |world| to_winner(world, u64::MAX).1),
        |&winner| winner == Some(0),
    )
}

#[test]
fn a_mutant_takes_over_any_regular_graph_as_often_as_a_well_mixed_world() {
    let expected = (1.0 - 1.0 / 1.2) / (1.0 - 1.2_f64.powi(-12));
    for (schedule, degree) in SCHEDULES.into_iter().zip([3, 5, 4]) {
        let rules = r#"rule=["M+R->M+M@1.2","R+M->R+R@1"] counts=[1,11]"#;
        let model = &format!("{rules} graph=regular:12,{degree} graph-seed=1 {schedule}");
        fixations(model, 10_000).assert_near(model, expected, 0.014);
    }
}

/// Their counts are of 100,000 runs. The tolerance is 3.5 times the error of the difference.
#[test]
#[ignore = "slow: make validate"]
fn death_birth_updating_gives_the_fixations_of_renton_and_page() {
    for (schedule, (b, count)) in
        SCHEDULES.into_iter().cycle().zip([(2, 391.0_f64), (7, 1112.0), (12, 2041.0)])
    {
        let model =
            &format!("example=fixation size=10 neighbours=6 param={{b={b},w=0.025}} {schedule}");
        fixations(model, 100_000).assert_near(model, count / 1e5, 3.5 * (2.0 * count).sqrt() / 1e5);
    }
}

/// Under `A -> 0 @ 1`, the count after one generation is binomial.
#[test]
fn decay_has_the_mean_and_the_variance_of_continuous_time() {
    let (sites, left) = (60.0, f64::exp(-1.0));
    for (world, schedule) in ["size=3x4x5", "graph=scale-free:60,2"]
        .into_iter()
        .flat_map(|world| SCHEDULES.map(|schedule| (world, schedule)))
    {
        let model = &format!(r#"rule=["A->0@1"] counts=[60] {world} {schedule}"#);
        let count = |world: &Simulation| world.counts()[0] as f64;
        at_times(model, 2000, [1], count)[0].assert_near(model, sites * left, 0.3);
        let square = |world: &Simulation| (count(world) - sites * left).powi(2);
        at_times(model, 2000, [1], square)[0].assert_near(model, sites * left * (1.0 - left), 1.6);
    }
}

#[test]
fn a_generated_graph_follows_the_seed_and_outlasts_a_change_of_rates() {
    let model = |more: &str| read::<EcologyParameters>(&format!("graph=random:200,3 {more}"));
    let edges = |more, seed| Simulation::new(model(more), seed).unwrap().edges().unwrap();
    assert_ne!(edges("", 1), edges("", 2));
    assert_eq!(
        [edges("graph-seed=1", 2), edges("schedule=gillespie", 1)],
        [edges("", 1), edges("", 1)]
    );
    assert_eq!(edges("schedule=ensemble", 64), edges("schedule=ensemble", 127));
    assert_ne!(edges("schedule=ensemble", 64), edges("schedule=ensemble", 128));
    let mut world = Simulation::new(model(""), 1).unwrap();
    world.set_parameters(model("schedule=ensemble selection=2")).unwrap();
    assert_eq!(world.edges(), Some(edges("", 1)));
    let refusal =
        world.set_parameters(read::<EcologyParameters>("graph=random:200,4")).unwrap_err();
    assert!(refusal.to_string().contains("cannot change"), "{refusal}");
}

#[test]
fn a_start_fills_only_the_cells_that_have_data() {
    let habitat =
        Vec::from_iter((0..40 * 40 * 20).map(|cell| if cell % 7 < 3 { NO_DATA } else { 1 }));
    for start in ["random", "stripes", "sectors", "invader"] {
        let model = read::<EcologyParameters>(&format!("size=40x40x20 density=1 start={start}"));
        let mut world = Simulation::with_habitat(model, &habitat, 1).unwrap();
        let cells = world.cells().unwrap();
        assert!(
            cells.iter().zip(&habitat).all(|(&state, &class)| (state == 0) == (class == NO_DATA)),
            "{start}"
        );
        assert!(start != "invader" || world.counts().contains(&1));
        assert!(
            world.set_cells(&vec![1; cells.len()]).unwrap_err().to_string().contains("no data")
        );
    }
}
