//! Reading rules and rates, and what they compile to.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn parsed(rules: &[&str]) -> Result<Rules> {
    Rules::parse(&Vec::from_iter(rules.iter().map(|&rule| rule.to_owned())), None)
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
    ] {
        assert_eq!(syntax::expression(text).unwrap().value(3.0, &|_| 2.0), expected, "{text}");
    }
    assert_eq!(["max(0/0, 1)", "0/0 < 1", "1/0", "t^0", "x"].map(constant), [None; 5]);
}

/// These decide runs' bits, so a new version of `libm` must leave them as they are.
#[test]
fn the_functions_keep_their_bits() {
    let bits = |text: &str| {
        let expression = syntax::expression(text).unwrap();
        let values = (0..2000).map(|time| expression.value(f64::from(time), &|_| 0.0).to_bits());
        values.fold(0u64, |hash, value| hash.rotate_left(7) ^ value)
    };
    assert_eq!(
        ["sin(t/7)", "cos(t*t)", "exp(3 - t/99)", "(t/13)^0.37"].map(bits),
        [2210999245815425258, 16650495697948891361, 8815440442165287313, 1237166986600674693]
    );
}

#[test]
fn all_spellings_of_a_rule_give_one_table() {
    let table = |rule| parsed(&[rule]).unwrap().tables(0);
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
    let rules = parsed(&["B -> A @ 0", "A * -> * A @ 1", "* -> 0 @ 0*t"]).unwrap();
    assert_eq!(rules.names, ["B", "A"]);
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
        ("A -> 0 @ sqrt(2)", 10, "no function"),
        ("A -> 0 @ 1 + sin", 14, "one argument"),
        ("A -> 0 @ min(t)", 10, "two or more"),
        ("A -> 0 @ 0 < t < 9", 16, "multiply two comparisons"),
        ("A -> 0 @ 1 + rate", 14, "`param` rate=VALUE"),
        ("A -> 0 @ A", 10, "is a species"),
        (&deep, 43, "limit of 32"),
        (&long, 501, "limit of 500"),
    ] {
        let rules = parsed(&["B -> 0 @ 1", rule])
            .and_then(|rules| rules.with_values(&ParameterValues::new(), None));
        let message = rules.unwrap_err().to_string();
        let has_place =
            message.starts_with("rule 2, ") && message.contains(&format!("column {column}:"));
        assert!(has_place && message.contains(words), "{message}");
    }
}

#[test]
fn a_bad_rate_is_found_at_its_time() {
    let rules = parsed(&["A -> 0 @ 1 - t/4"]).unwrap();
    assert!(rules.check(0..=4, 1000).is_ok() && rules.check(4..=9, 0).is_ok());
    assert!(
        rules.check(0..=9, 1000).unwrap_err().to_string().contains("at t = 5 its rate is negative")
    );
}

fn any_rule() -> impl Strategy<Value = String> {
    let words =
        "A B 0 ∅ * + -> → @ ( ) , . 1 2.5 1e9 1e e - ^ ** / < == t pi sin min max k é ; \u{0}";
    let word = prop::sample::select(Vec::from_iter(words.split(' ').chain([" "; 6])));
    let noise = prop::collection::vec(word, 0..14).prop_map(|words| words.concat());
    let opening = prop::sample::select(vec!["", "A ", "A B -> ", "A * -> * A @ ", "A -> 0 @ 1"]);
    prop_oneof![9 => (opening, noise).prop_map(|(opening, rest)| format!("{opening}{rest}")), 1 => ".{0,40}"]
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn any_text_gives_valid_tables_or_one_line_that_names_the_rule(rule in any_rule()) {
        let used = |rules: &Rules| ParameterValues::from_iter(rules.parameters().iter().map(|&name| (name.to_owned(), vec![0.5])));
        match parsed(&["A -> B @ 1", &rule]).and_then(|rules| { let values = used(&rules); rules.with_values(&values, None) }) {
            Ok(rules) => prop_assert!(rules.tables(0)[0].events.iter().all(|event| event.rate <= HIGHEST_RATE)),
            Err(error) => {
                let message = error.to_string();
                prop_assert!(message.starts_with("rule 2, ") && !message.ends_with(": "), "{message}");
                prop_assert!(!message.contains(char::is_control), "{message}");
            }
        }
    }
}
