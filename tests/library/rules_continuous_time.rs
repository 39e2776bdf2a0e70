//! Figures that hold only if time is continuous. All are derived.

use rps_hpc::RulesParameters;

use crate::statistics::Sample;
use crate::support::{ALL_SCHEDULES, at_times, density, runs, share};

/// What is left of a full lattice after one generation of decay at this `rate`.
fn survivors(rate: &str, more: &str, count: u64) -> Vec<f64> {
    runs::<RulesParameters, _>(
        &format!(r#"rule="A->0@{rate}" density=1 {more}"#),
        count,
        |mut world| {
            world.advance(1);
            world.counts()[0] as f64
        },
    )
}

/// With a fixed number of attempts, the variance would be 0.42 times as large.
#[test]
fn the_survivors_of_decay_are_binomial() {
    let chance = f64::exp(-1.0);
    let worlds =
        [("size=4", 16.0), ("size=9 neighbours=all", 81.0), ("size=3x400 boundary=walls", 1200.0)];
    for (schedule, (world, sites)) in
        ALL_SCHEDULES.into_iter().flat_map(|schedule| worlds.map(|world| (schedule, world)))
    {
        let settings = format!("{world} {schedule}");
        let spread = f64::sqrt(sites * chance * (1.0 - chance));
        let scores = survivors("1", &settings, 5000)
            .into_iter()
            .map(|left| (left - sites * chance) / spread);
        Sample::of(scores.clone()).assert_near(&settings, 0.0, 0.05);
        Sample::of(scores.map(|score| score * score)).assert_near(&settings, 1.0, 0.07);
    }
}

#[test]
fn a_rate_acts_through_its_integral() {
    for schedule in ALL_SCHEDULES {
        for rate in ["1+cos(2*pi*t)", "50*(t>0.2)*(t<0.22)", "3*t^2", "1e6*(t>0.5)*(t<0.500001)"] {
            let left = survivors(rate, &format!("size=256 {schedule}"), 16).into_iter();
            Sample::of(left.map(|left| left / 65536.0)).assert_near(rate, f64::exp(-1.0), 0.002);
        }
    }
}

/// Each rate has the same integral over the generation in both orders.
#[test]
fn events_come_in_the_order_of_their_times() {
    let chance = 1.0 - f64::exp(-1.0);
    for schedule in ALL_SCHEDULES {
        for (first, second, expected) in [("<", ">", chance * chance), (">", "<", 0.0)] {
            let rules = format!(r#"rule=["A->B@2*(t{first}0.5)","B->C@2*(t{second}0.5)"]"#);
            let settings = format!("{rules} size=256 counts=65536,0,0 {schedule}");
            let [share] = at_times(&settings, 16, [1], |world| world.counts()[2] as f64 / 65536.0);
            share.assert_near(&settings, expected, 0.002);
        }
    }
}

/// A fast rule follows a slow one at once, so it shows the rate at the very end of the generation.
#[test]
fn a_fast_rule_sees_the_rate_of_the_moment() {
    let rules = r#"rule=["0->A@200*(1+0.9*sin(2*pi*t))","A->0@200"] size=128"#;
    // The share lags behind the rate by 1/400 of a generation.
    let rate = 1.0 - 0.9 * std::f64::consts::TAU / 400.0;
    at_times(rules, 12, [1], density)[0].assert_near("the share", rate / (1.0 + rate), 0.004);
}

#[test]
fn a_tiny_contact_process_has_its_quasi_stationary_moments() {
    for schedule in &ALL_SCHEDULES[1..] {
        let ends = runs::<RulesParameters, _>(
            &format!("example=contact size=3 {schedule}"),
            30_000,
            |mut world| {
                world.advance(8);
                density(&world)
            },
        );
        let moment =
            |power| Sample::of(ends.iter().filter(|&&end| end > 0.0).map(|end| end.powi(power)));
        // These follow from the mean density, the moment ratio and the Binder cumulant.
        let second = 1.21066 * 0.46718f64.powi(2);
        moment(1).assert_near("the mean", 0.46718, 0.006);
        moment(2).assert_near("the second moment", second, 0.006);
        moment(4).assert_near("the fourth moment", 3.0 * (1.0 - 0.44896) * second * second, 0.005);
    }
}

#[test]
fn a_mutant_takes_over_with_its_chance_of_fixation() {
    for schedule in &ALL_SCHEDULES[1..] {
        for (advantage, expected) in
            [(1.0, 1.0 / 9.0), (1.5, (1.0 / 3.0) / (1.0 - 1.5f64.powi(-9)))]
        {
            let rules = format!(r#"rule=["A+B->A+A@{advantage}","B+A->B+B@1"]"#);
            let ends = runs::<RulesParameters, _>(
                &format!("{rules} size=3 counts=1,8 {schedule}"),
                12_000,
                |mut world| {
                    while !world.counts().contains(&0) {
                        world.advance(4);
                    }
                    world.counts()[0]
                },
            );
            share(&ends, |&mutants| mutants > 0).assert_near(&rules, expected, 0.015);
        }
    }
}
