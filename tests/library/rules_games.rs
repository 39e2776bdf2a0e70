//! Rates that read the cells, against outside figures. docs/validation.md gives the source of each.

use rps_hpc::{RulesParameters, Simulation};

use crate::statistics::Sample;
use crate::support::{ALL_SCHEDULES, at_times, density, read, runs, share};

const PLAIN_DILEMMA: &str = "example=dilemma size=128 param={b=1.02,K=0.1,self=0}";

/// Each model, its time, and the first species' share then, with a tolerance and the runs that it takes.
const SHARES: [(&str, u64, f64, f64, u64); 4] = [
    ("example=dilemma size=128", 400, 0.5205, 0.008, 24),
    (PLAIN_DILEMMA, 400, 0.3945, 0.012, 24),
    ("example=loners size=128", 200, 0.330, 0.025, 24),
    ("example=goods", 400, 0.7460, 0.008, 24),
];

#[test]
fn the_games_have_the_shares_of_a_plain_program() {
    for (game, time, expected, tolerance, count) in SHARES {
        at_times(game, count, [time], density)[0].assert_near(game, expected, tolerance);
    }
}

/// On a larger lattice the shares are the same, and many blocks meet.
#[test]
#[ignore = "slow: make validate"]
fn the_games_have_those_shares_on_many_blocks() {
    for (game, time, expected, tolerance, _) in SHARES {
        let game = &format!("{game} size=768");
        at_times(game, 6, [time], density)[0].assert_near(game, expected, 0.6 * tolerance);
    }
}

#[test]
#[ignore = "slow: make validate"]
fn public_goods_have_both_species_between_two_thresholds() {
    for (factor, survivors) in
        [(3.65, [false, true]), (3.85, [true; 2]), (5.35, [true; 2]), (5.6, [true, false])]
    {
        let game = format!("example=goods size=200 param={{r={factor},K=0.5}}");
        let mut world = Simulation::new(read::<RulesParameters>(&game), 1).unwrap();
        world.advance(10_000);
        assert!(world.counts().iter().map(|&count| count > 0).eq(survivors), "{game}");
    }
}

#[test]
fn the_majority_vote_keeps_its_order() {
    let vote = |from, to| format!(r#""{from}->{to}@0.5+0.45*((n({to})>2)-(n({to})<2))""#);
    let model = format!("rule=[{},{}] size=128 counts=16384,0", vote("A", "B"), vote("B", "A"));
    at_times(&model, 16, [200], density)[0].assert_near("the share of A", 0.9338, 0.004);
}

#[test]
fn the_ising_model_has_the_magnetisation_of_onsager_and_yang() {
    assert_magnetisation("schedule=exact");
}

#[test]
#[ignore = "slow: make validate"]
fn it_has_that_on_the_ensemble_schedule_too() {
    assert_magnetisation("schedule=ensemble");
}

fn assert_magnetisation(schedule: &str) {
    let means = runs::<RulesParameters, _>(
        &format!("example=ising size=48 {schedule}"),
        60,
        |mut world| {
            world.advance(40);
            let magnetisation = |_| {
                world.advance(1);
                2.0 * density(&world) - 1.0
            };
            (0..300).map(magnetisation).sum::<f64>() / 300.0
        },
    );
    Sample::of(means.into_iter()).assert_near(schedule, 0.91132, 0.003);
}

#[test]
fn the_r_pentomino_leaves_116_cells() {
    let mut world = Simulation::new(read::<RulesParameters>("example=life size=700"), 1).unwrap();
    let mut cells = vec![0; 700 * 700];
    for (x, y) in [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)] {
        cells[(350 + y) * 700 + 350 + x] = 1;
    }
    world.set_cells(&cells).unwrap();
    world.advance(1103);
    assert_eq!(world.counts(), [116]);
}

#[test]
fn nowak_and_mays_game_has_its_share_of_cooperators() {
    let means = runs::<RulesParameters, _>("example=nowak-may", 24, |mut world| {
        world.advance(149);
        let share = |_| {
            world.advance(1);
            world.counts()[0] as f64 / 65536.0
        };
        (150..=300).map(share).sum::<f64>() / 151.0
    });
    Sample::of(means.into_iter()).assert_near("the share of C", 0.3149, 0.0015);
}

/// Without selection, each site is as likely as any other to be the ancestor of all.
#[test]
fn a_neutral_mutant_takes_over_by_death_and_birth_with_the_chance_of_one_site() {
    for schedule in &ALL_SCHEDULES[1..] {
        let game = format!("example=fixation size=3 param={{b=7,w=0}} {schedule}");
        let ends = runs::<RulesParameters, _>(&game, 5000, |mut world| {
            while !world.counts().contains(&0) {
                world.advance(4);
            }
            world.counts()[0]
        });
        share(&ends, |&mutants| mutants > 0).assert_near(&game, 1.0 / 9.0, 0.018);
    }
}

/// The neighbours that these rates read never change, and each rate has the integral 1.
#[test]
fn a_rate_that_reads_the_cells_acts_through_its_integral() {
    let mixed = r#"rule="A->B@(n(A)>100)*5*(t>0.4)*(t<0.6)" size=64 counts=4096,0 neighbours=all"#;
    at_times(mixed, 16, [1], density)[0].assert_near(mixed, f64::exp(-1.0), 0.008);
    let rates = [
        "1+cos(2*pi*t+n(B))",
        "(1+n(B))*t^n(B)",
        "50*(t>n(B)/5)*(t<n(B)/5+0.02)",
        "2*t*sum(1-is(0)*0)/4",
    ];
    for (schedule, rate) in
        ALL_SCHEDULES[1..].iter().flat_map(|schedule| rates.map(|rate| (schedule, rate)))
    {
        let model = format!(r#"rule="A->0@{rate}" names=A,B size=200 counts=20000 {schedule}"#);
        let [left] = at_times(&model, 16, [1], |world| world.counts()[0] as f64 / 20_000.0);
        left.assert_near(&model, f64::exp(-1.0), 0.004);
    }
}

#[test]
#[ignore = "slow: make validate"]
fn a_pulse_acts_even_where_no_sample_of_neighbourhoods_has_it() {
    let worlds = [
        ("(n(A)>100)*5*(t>0.4)*(t<0.6)", "neighbours=all"),
        ("(1+cos(2*pi*t+n(0)))*(log(1+t/n(A))>=0)", "neighbours=all"),
        ("(sum(sum(sum(n(0))))<1)*sum(sum(sum(sum(t<0.25))))/1024", "neighbours=8 size=24"),
    ];
    for (rate, world) in worlds {
        let model = format!(r#"rule=["A->B@{rate}","B->0@0"] size=24 counts=576,0 {world}"#);
        at_times(&model, 40, [1], density)[0].assert_near(&model, f64::exp(-1.0), 0.012);
    }
}

/// With a cost of 0.4, a cooperator and a defector who each have three cooperators around them earn the
/// same but for rounding. With ten times the payoffs, they earn the same exactly.
#[test]
fn rounding_breaks_no_tie_between_payoffs() {
    for copies in ["other(x)>x", "other(x)-x>0", "x+0-other(x)<0", "(other(x)!=x)*(other(x)>=x)"] {
        let [small, large] = ["b=1,c=0.4", "b=10,c=4"].map(|values| {
            let rules = format!(r#"rule=["C+D->D+D@{copies}","D+C->C+C@{copies}"]"#);
            let payoff = r#"let={x="is(C)*((b-c/2)*n(C)+(b-c)*n(D))+is(D)*b*n(C)"}"#;
            let game = format!("{rules} {payoff} param={{{values}}} density=1 size=64");
            let mut world = Simulation::new(read::<RulesParameters>(&game), 1).unwrap();
            world.advance(20);
            world.digest()
        });
        assert_eq!(small, large, "{copies}");
    }
}

#[test]
fn a_symmetric_pattern_stays_symmetric_under_sums_that_round() {
    let rules = r#"rule=["C->D@most(is(D)*x)>max(x,most(is(C)*x))","D->C@most(is(C)*x)>=max(x,most(is(D)*x))"]"#;
    let payoff = r#"let={x="sum(0.1+0.6*is(C))*(1+0.55*is(D))"}"#;
    let game = format!("{rules} {payoff} update=synchronous neighbours=8 size=41");
    let mut world = Simulation::new(read::<RulesParameters>(&game), 1).unwrap();
    let mut cells = vec![1; 41 * 41];
    cells[20 * 41 + 20] = 2;
    world.set_cells(&cells).unwrap();
    world.advance(15);
    let cells = world.cells().unwrap();
    assert!(world.counts().iter().all(|&count| count > 1));
    assert!(cells.iter().eq(cells.iter().rev()));
    assert!((0..41 * 41).all(|site| cells[site] == cells[site % 41 * 41 + site / 41]));
}

#[test]
fn a_step_that_meets_an_invalid_rate_leaves_the_world_as_it_was() {
    let model = r#"rule=["0->A@0.1","A->0@0.1-share(A)/2"] size=30 counts=0"#;
    let mut world = Simulation::new(read::<RulesParameters>(model), 1).unwrap();
    let mut twin = world.clone();
    let message = world.try_advance(100).unwrap_err().to_string();
    assert!(message.contains("rule 2") && message.contains("share(A) = 0.20"), "{message}");
    twin.advance(world.step());
    assert!(world.step() > 0 && world.digest() == twin.digest());
}
