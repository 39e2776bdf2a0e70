//! Reading rules and rates, and what they compile to.

use proptest::prelude::*;

use super::*;
use crate::geometry::{Boundary, Neighbours};
use crate::kinetics::formula::Interval;
use crate::kinetics::tests::geometry;
use crate::kinetics::{Event, EventTable, HIGHEST_RATE};
use crate::testing::{process_of_rules, seeded};

fn parsed(rules: &[&str]) -> Result<Rules> {
    Rules::parse(
        &Vec::from_iter(rules.iter().map(|&rule| rule.to_owned())),
        &DefinitionTexts::new(),
        None,
    )
}

fn context() -> Context {
    let geometry = geometry(16, 16, Boundary::Periodic, Neighbours::Four);
    Context { geometry, classes: None, exchange: 0.0, update: Update::Random, has_vacancies: true }
}

fn reactions(rules: &[&str]) -> Result<Arc<dyn Reactions>> {
    Ok(parsed(rules)?.process(&ParameterValues::new(), context())?.reactions)
}

/// The duration and the rate of each stretch of a generation, for a rule with this `rate`.
fn stretches(rate: &str, time: u64) -> Vec<(f64, f64)> {
    let reactions = reactions(&[&format!("A -> 0 @ {rate}")]).unwrap();
    let rate_in =
        |tables: Vec<EventTable>| tables[0].events.first().map_or(0.0, |event| event.rate);
    reactions.stretches(time).map(|(duration, tables)| (duration, rate_in(tables))).collect()
}

#[test]
fn a_rate_has_the_usual_precedence() {
    for (text, expected) in [
        ("1 + 2*3 - 4/8", 6.5),
        ("8/4/2 - 3 - 2", -4.0),
        ("-2^2 + 2^3^2 + 2**-1", 508.5),
        ("(1 + t) * infection", 8.0),
        ("(t < 3) + 2*(t <= 3) + 4*(t > 2) + 8*(t >= 4) + 16*(t == 3) + 32*(t != 3)", 22.0),
        ("1 + 1 > 1.5", 1.0),
        ("min(5, t, 4) * max(1, .5e1) + floor(-0.5)", 14.0),
        ("sin(pi/2) + cos(0) + exp(0)", 3.0),
        ("abs(-2) + sqrt(9) + log(1) + tanh(0)", 5.0),
        ("mod(7, t) + 10*mod(-1, t) + 100*mod(1, -t)", -179.0),
        ("if(t > 2, 1, 0/0) + if(t - 3, 0/0, 4)", 5.0),
        ("n * sum + is - if * abs(log)", 2.0),
    ] {
        assert_eq!(
            syntax::expression(text, None).unwrap().bound(&|_| Expression::Number(2.0)).at(3.0),
            expected,
            "{text}"
        );
    }
    assert_eq!(["max(0/0, 1)", "0/0 < 1", "1/0", "t^0", "x"].map(constant), [None; 5]);
}

/// These decide runs' bits, so a new version of `libm` must leave them as they are.
#[test]
fn the_functions_keep_their_bits() {
    let bits = |text: &str| {
        let expression = syntax::expression(text, None).unwrap();
        let values = (0..2000).map(|time| expression.at(time.into()).to_bits());
        values.fold(0u64, |hash, value| hash.rotate_left(7) ^ value)
    };
    assert_eq!(
        ["sin(t/7)", "cos(t*t)", "exp(3 - t/99)", "(t/13)^0.37"].map(bits),
        [2210999245815425258, 16650495697948891361, 8815440442165287313, 1237166986600674693]
    );
}

#[test]
fn all_spellings_of_a_rule_give_one_table() {
    let table = |rule| reactions(&[rule]).unwrap().tables();
    let birth = Event { transition: Transition::Pair { from: [1, 0], to: [1, 1] }, rate: 0.5 };
    for rule in [
        "A 0 -> A A @ 0.5",
        "A+0->A+A@1/2",
        " A + ∅ → A + A\u{a0}@ 5e-1 ",
        "sea-urchin\t0 --> sea-urchin sea-urchin @ .5",
    ] {
        assert_eq!(table(rule), [EventTable::new(2, [birth])], "{rule}");
    }
}

#[test]
fn a_star_is_each_state_in_turn() {
    let rules = ["B -> A @ 0", "A * -> * A @ 1", "* -> 0 @ 0*t"];
    assert_eq!(parsed(&rules).unwrap().names, ["B", "A"]);
    let rules = reactions(&rules).unwrap();
    let hop = |any| Transition::Pair { from: [2, any], to: [any, 2] };
    let death = |from| Transition::Site { from, to: 0 };
    assert_eq!(rules.transitions(), [[0, 1, 2].map(hop), [0, 1, 2].map(death)].concat());
}

#[test]
fn a_mistake_has_its_place_and_its_fix() {
    let deep = format!("A -> 0 @ {}1{}", "(".repeat(33), ")".repeat(33));
    let long = format!("A -> 0 @ 1{}", "+1".repeat(300));
    for (rule, column, words) in [
        ("", 1, "write a state"),
        ("A 0 A A @ 1", 5, "at most two states"),
        ("A 0 => A A @ 1", 5, "write ->"),
        ("A <-> B @ 1", 3, "one way"),
        ("A -> A A @ 1", 6, "as many sites"),
        ("A + 0 -> 2A @ 1", 10, "A A for 2A"),
        ("1 0 -> 1 1 @ 1", 1, "begins with a letter"),
        ("A + -> A @ 1", 5, "write a state"),
        ("A -> * @ 1", 6, "on the left"),
        ("∅ → A", 6, "end the rule with @"),
        ("A -> a @ 1", 6, "differ only in case"),
        ("A -> 0 @", 9, "write a number"),
        ("A -> 0 @ 0,5", 11, "with a point"),
        ("A -> 0 @ 2t", 11, "* between factors"),
        ("A -> 0 @ (1 + t", 16, "close the ("),
        ("A -> 0 @ 1)", 11, "closes nothing"),
        ("A -> 0 @ erf(2)", 10, "no function"),
        ("A -> 0 @ mod(t)", 10, "two arguments"),
        ("A -> 0 @ if(t, 1)", 10, "three arguments"),
        ("A -> 0 @ n(C)", 12, "no species"),
        ("A -> 0 @ n(A + B)", 14, "n(A) + n(B)"),
        ("A -> 0 @ is()", 13, "write a state"),
        ("A -> 0 @ 2*other(n(A))", 12, "no neighbour has been picked"),
        ("A B -> A A @ sum(other(1))", 18, "no neighbour has been picked"),
        ("A B -> A A @ other(sum(most(sum(n(A)))))", 33, "limit of 4 steps"),
        ("A -> 0 @ 2 - n(A)", 10, "negative (-"),
        ("A -> 0 @ 1/n(B)", 10, "not finite at a site in state A with"),
        ("A -> 0 @ 1/(share(A) - 0.5)^2", 10, "no bound"),
        ("A -> 0 @ 1 + sin", 14, "one argument"),
        ("A -> 0 @ min(t)", 10, "two or more"),
        ("A -> 0 @ 0 < t < 9", 16, "multiply two comparisons"),
        ("A -> 0 @ 1 + rate", 14, "`param` rate=VALUE"),
        ("A -> 0 @ A", 10, "is a species"),
        ("A -> 0 @ 2*(t == 100)", 13, "floor(t) == 100"),
        ("A -> 0 @ 0 != t - 9*floor(t/9)", 15, "floor(t) == 100"),
        (&deep, 43, "limit of 32"),
        (&long, 501, "limit of 500"),
    ] {
        let message = reactions(&["B -> 0 @ 1", rule]).unwrap_err().to_string();
        let has_place =
            message.starts_with("rule 2, ") && message.contains(&format!("column {column}:"));
        assert!(has_place && message.contains(words), "{message}");
    }
}

#[test]
fn a_mistake_in_a_name_or_in_its_use_has_its_place() {
    let doubling = (1..60).map(|n| format!("x{n} := x{} + x{}", n - 1, n - 1));
    let doubling = ["A -> 0 @ x59", "x0 := n(A)"].map(str::to_owned).into_iter().chain(doubling);
    let chain = (1..400).map(|n| format!("x{n} := 1 + x{}", n - 1));
    let chain = ["A -> 0 @ x399", "x0 := t"].map(str::to_owned).into_iter().chain(chain);
    let split = |lines: &str| Vec::from_iter(lines.split("; ").map(str::to_owned));
    for (lines, words) in [
        (
            split("A -> 0 @ a; a := 1 + b; b := 2 * a"),
            "`let` b, \"2 * a\", column 5: the names form a cycle: a uses b uses a",
        ),
        (split("A -> 0 @ a; a := a"), "column 1: the names form a cycle: a uses a"),
        (
            split("A -> 0 @ 2 * a; a := other(1)"),
            "rule 1, \"A -> 0 @ 2 * a\", column 14: this uses other",
        ),
        (
            split("A A -> 0 0 @ other(a); a := sum(b); b := sum(sum(n(A)))"),
            "column 20: this reads cells beyond",
        ),
        (split("A -> 0 @ a; a := 1 + n(B)"), "`let` a, \"1 + n(B)\", column 7: this is no species"),
        (split("A -> 0 @ a; a := (1"), "`let` a, \"(1\", column 3: close the ("),
        (split("A -> 0 @ 1 + a; a := t == 3"), "column 14: t is continuous"),
        (split("A -> 0 @ A; A := 2"), "named like a species"),
        (
            vec!["A -> 0 @ sum(sum(sum(sum(is(A) + is(0)))))".to_owned(); 600],
            "limit of 300,000 operations",
        ),
        (doubling.collect(), "limit of 10,000"),
        (chain.collect(), "300 within each other"),
    ] {
        let process = process_of_rules(&lines, context().geometry, 0.0, Update::Random);
        let message = process.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn synchronous_rules_change_one_site_with_probabilities() {
    for (lines, exchange, words) in [
        (
            &["A 0 -> A A @ 0.5"][..],
            0.0,
            "only the site that acts can change; write that site first",
        ),
        (&["A -> 0 @ 0.5"], 1.0, "leave out `exchange`"),
        (
            &["A -> 0 @ 0.5", "A B -> B B @ 0.6"],
            0.0,
            "rule 2, \"A B -> B B @ 0.6\", column 14: with it, a site's probabilities add up to 1.1",
        ),
        (&["A -> 0 @ n(A) / 3"], 0.0, "in state A with n(A) = 4"),
    ] {
        let process = process_of_rules(lines, context().geometry, exchange, Update::Synchronous);
        let message = process.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_bad_rate_is_found_at_its_time() {
    let rules = reactions(&["A -> 0 @ 1 - t/4"]).unwrap();
    assert!(rules.check(0..=3, 1_000_000).is_ok() && rules.check(3..=9, 0).is_ok());
    let message = rules.check(0..=9, 1_000_000).unwrap_err().to_string();
    assert!(
        message.contains("at t = 4 its rate is negative") && message.contains("`steps` 4"),
        "{message}"
    );
    for (rate, words) in [
        ("1 - 2*(t > 0.4)*(t < 0.41)", "is negative"),
        ("1/(t - 0.3)^2", "over the limit of 1e9"),
        ("1 + sin(1e7*t)", "too fast"),
        ("1 + (-1)^t", "write floor(t)"),
        ("max(t, -1) > t", "sides stay equal"),
    ] {
        let message = reactions(&[&format!("A -> 0 @ {rate}")]).unwrap().check(0..=0, 0);
        assert!(message.clone().unwrap_err().to_string().contains(words), "{message:?}");
    }
}

#[test]
fn a_jump_falls_where_it_is_written() {
    let close = |found: Vec<(f64, f64)>, expected: &[(f64, f64)]| {
        let agree = |(a, b): (&(f64, f64), &(f64, f64))| (a.0 - b.0).abs() < 1e-9 && a.1 == b.1;
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(agree),
            "{found:?}"
        );
    };
    close(stretches("50*(t>0.2)*(t<0.22)", 0), &[(0.2, 0.0), (0.02, 50.0), (0.78, 0.0)]);
    close(stretches("1 + 1e-4*(t >= 1e6 + 0.5)", 1_000_000), &[(0.5, 1.0), (0.5, 1.0001)]);
    close(stretches("floor(2*t)", 7), &[(0.5, 14.0), (0.5, 15.0)]);
    for rate in
        ["floor(t)", "100*(floor(t) == 100)", "100*(t > 100)", "100*(t <= 101)", "min(t, 100)"]
    {
        close(stretches(rate, 100), &[(1.0, 100.0)]);
    }
}

#[test]
fn the_integral_of_a_rate_is_right_at_every_moment() {
    use std::f64::consts::{PI, TAU};
    type Integral = fn(f64) -> f64;
    let integrals: [(&str, Integral); 6] = [
        ("1 + cos(2*pi*t)", |t| t + (TAU * t).sin() / TAU),
        ("1e-9*(1 + sin(200*t))", |t| 1e-9 * (t + (1.0 - (200.0 * t).cos()) / 200.0)),
        ("500*t^0.5", |t| 1000.0 / 3.0 * t.powf(1.5)),
        ("max(0, t - 0.9)", |t| (t - 0.9).max(0.0).powi(2) / 2.0),
        ("exp(-(1e5*(t - 0.3))^2)", |t| {
            1e-5 * PI.sqrt() / 2.0 * (1.0 + libm::erf(1e5 * (t - 0.3)))
        }),
        ("1 + sin(t) - sin(t)", |t| t),
    ];
    for (rate, integral) in integrals {
        let (mut time, mut sum, whole) = (0.0, 0.0, integral(1.0));
        for (duration, mean) in stretches(rate, 0) {
            // A stretch far shorter than the time of an event may move its events within itself.
            let slack = if duration < 0.01 { mean * duration } else { 0.0 };
            let halfway = sum + mean * duration / 2.0 - integral(time + duration / 2.0);
            assert!(
                halfway.abs() <= 1e-3 * whole.max(mean.min(1.0)) + slack,
                "{rate} at {time}: {halfway}"
            );
            (time, sum) = (time + duration, sum + mean * duration);
            assert!((sum - integral(time)).abs() <= 1e-4 * whole, "{rate} at {time}: {sum}");
        }
        assert!((time - 1.0).abs() < 1e-12, "{rate}");
    }
    assert!(stretches("1 + 0.5*sin(2*pi*t/365)", 0).len() <= 2);
    assert!(stretches("1 + cos(2*pi*t)", 0).len() <= 130);
    assert!(stretches("max(0, sin(t)) - sin(t)", 0).len() <= 2);
}

#[test]
fn whole_steps_misrepresent_only_rates_that_change_between_them() {
    let is_aliased = |rate: &str, last| {
        let reactions = reactions(&[&format!("A -> 0 @ {rate}")]).unwrap();
        reactions.aliased_rule(last / 2..=last).is_some()
    };
    for last in [20, 1000, 1_000_000] {
        for rate in [
            "1 + cos(2*pi*t)",
            "1 + 0.2*sin(2*pi*t)",
            "1 + cos(pi*t)",
            "9*(t - floor(t) > 0.9)",
            "1 + cos(2*pi*t/0.5)",
        ] {
            assert!(is_aliased(rate, last), "{rate} up to {last}");
        }
    }
    for last in [0, 1, 4, 20, 1000, 1_000_000] {
        for rate in [
            "t",
            "exp(-t/3)",
            "1 + (t > 15.5)",
            "1 + sin(2*pi*t/12)",
            "1 + cos(2*pi*floor(t)/2)",
            "1 + 0.001*cos(2*pi*t)",
            "t - 10*floor(t/10) > 5",
            "t/10 - floor(t/10)",
            "sin(2*pi*t/20) > 0",
            "1 + (t > 750.2)*(t < 750.5)",
        ] {
            assert!(!is_aliased(rate, last), "{rate} up to {last}");
        }
    }
}

#[test]
fn a_rule_of_an_old_run_that_counts_on_whole_times_keeps_its_meaning() {
    for (old, new) in [
        ("t*(t==100)", "floor(t)*(floor(t)==100)"),
        ("(t>=9)*(t<=9)", "(floor(t)>=9)*(floor(t)<=9)"),
        ("1+(-1)^t", "1+(-1)^floor(t)"),
        ("t*(2>1)", "t*(2>1)"),
    ] {
        let rules = parsed(&[&format!("A → 0 @ {old}")]).unwrap();
        assert_eq!(rules.with_whole_times(), [format!("A → 0 @ {new}")]);
    }
}

fn any_rate() -> impl Strategy<Value = String> {
    let leaf =
        prop::sample::select(vec!["t", "t", "0", "0.5", "2", "(-3)"]).prop_map(str::to_owned);
    leaf.prop_recursive(3, 12, 2, |inner| {
        let function =
            prop::sample::select(vec!["sin", "cos", "exp", "floor", "abs", "sqrt", "log", "tanh"]);
        let sign = prop::sample::select(vec!["+", "-", "*", "/", "^", "<", ">=", "==", "!="]);
        prop_oneof![
            (function, inner.clone()).prop_map(|(name, x)| format!("{name}({x})")),
            (inner.clone(), sign, inner.clone()).prop_map(|(a, sign, b)| format!("({a}{sign}{b})")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("mod({a}, {b})")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("if({a} < 2, {b}, t)")),
            (inner.clone(), inner).prop_map(|(a, b)| format!("max({a}, min({b}, 1))")),
        ]
    })
}

fn any_rule() -> impl Strategy<Value = String> {
    let words = "A B 0 ∅ * + -> → @ ( ) , . 1 2.5 1e9 1e e - ^ ** / < == t pi sin min max k n( sum( other( share( if( é ; \u{0}";
    let word = prop::sample::select(Vec::from_iter(words.split(' ').chain([" "; 6])));
    let noise = prop::collection::vec(word, 0..14).prop_map(|words| words.concat());
    let opening = prop::sample::select(vec!["", "A ", "A B -> ", "A * -> * A @ ", "A -> 0 @ 1"]);
    prop_oneof![9 => (opening, noise).prop_map(|(opening, rest)| format!("{opening}{rest}")), 1 => ".{0,40}"]
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn an_interval_holds_every_value(rate in any_rate(), start in 0.0..9.0f64, length in 0.0..2.0f64) {
        let expression = syntax::expression(&rate, None).unwrap();
        let Interval { low, high, .. } = expression.over(Interval::around([start, start + length]));
        let values = Vec::from_iter((0..=16).map(|n| expression.at(start + length * f64::from(n) / 16.0)));
        // A rate that is undefined somewhere is refused there.
        for &value in values.iter().filter(|_| values.iter().all(|value| value.is_finite())) {
            let slack = 1e-12 * value.abs();
            prop_assert!(low <= value + slack && value - slack <= high, "{value} is not in {low}..{high}");
        }
    }

    #[test]
    fn any_text_gives_valid_tables_or_one_line_that_names_the_rule(rule in any_rule()) {
        let used = |rules: &Rules| ParameterValues::from_iter(rules.parameters().iter().map(|&name| (name.to_owned(), vec![0.5])));
        match parsed(&["A -> B @ 1", &rule]).and_then(|rules| { let values = used(&rules); rules.process(&values, context()) }) {
            Ok(process) => prop_assert!(process.reactions.tables()[0].events.iter().all(|event| event.rate <= HIGHEST_RATE)),
            Err(error) => {
                let message = error.to_string();
                prop_assert!(message.starts_with("rule 2, ") && !message.ends_with(": "), "{message}");
                prop_assert!(!message.contains(char::is_control), "{message}");
            }
        }
    }
}
