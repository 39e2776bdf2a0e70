//! Rules whose rates read the cells, for the tests of the schedules.

use proptest::prelude::*;

use crate::error::Result;
use crate::geometry::Geometry;
use crate::kinetics::{Process, Update};
use crate::models::rules::{Context, DefinitionTexts, ParameterValues, Rules};

/// The process of some `lines`, each a rule or a definition `NAME := EXPRESSION`. A parameter has
/// the values 0.5, 1 and 2 in three classes of habitat.
pub fn process_of_rules(
    lines: &[impl AsRef<str>],
    geometry: Geometry,
    exchange: f64,
    update: Update,
) -> Result<Process> {
    let (mut texts, mut definitions) = (Vec::new(), DefinitionTexts::new());
    for line in lines.iter().map(AsRef::as_ref) {
        match line.split_once(" := ") {
            Some((name, text)) => drop(definitions.insert(name.to_owned(), text.to_owned())),
            None => texts.push(line.to_owned()),
        }
    }
    let rules = Rules::parse(&texts, &definitions, None)?;
    let values = rules.parameters().into_iter().map(|name| (name.to_owned(), vec![0.5, 1.0, 2.0]));
    let values = ParameterValues::from_iter(values);
    rules.process(
        &values,
        Context { geometry, classes: Some(3), exchange, update, has_vacancies: true },
    )
}

/// A finite expression at one site, which reads cells up to this `reach` away, and nowhere further.
fn at_a_site(reach: usize, leaves: &'static [&'static str]) -> BoxedStrategy<String> {
    let leaf = prop::sample::select(leaves).prop_map(str::to_owned);
    if reach == 0 {
        return (leaf.clone(), prop::sample::select(vec!["+", "-", "*"]), leaf)
            .prop_map(|(a, sign, b)| format!("({a}{sign}{b})"))
            .boxed();
    }
    let fold = prop::sample::select(vec!["sum", "sum", "most", "least"]);
    let far = (fold, at_a_site(reach - 1, leaves)).prop_map(|(fold, x)| format!("{fold}({x})"));
    let near = prop::sample::select(vec!["n(A)", "n(B)", "n(0)", "n(*)", "n(A)/n(*)"]);
    let forms = vec![
        "X",
        "X",
        "(X+Y)",
        "(X*Y)",
        "(X>Y)",
        "if(Y,X,1)",
        "mod(X,2)",
        "tanh(X-Y)",
        "X/(1+abs(Y))",
    ];
    (far, prop_oneof![near.prop_map(str::to_owned), leaf], prop::sample::select(forms))
        .prop_map(|(x, y, form)| form.replace('X', &x).replace('Y', &y))
        .boxed()
}

/// Rules of the species A and B, or of many, whose rates are from 0 to 1/4 and read cells up to this
/// `reach` away. They may use the terms of `more`, such as `t`, a parameter or a share.
pub fn random_rules(
    reach: usize,
    more: &'static [&'static str],
    update: Update,
) -> impl Strategy<Value = Vec<String>> {
    let leaves = [&["is(A)", "is(A)", "is(B)", "is(0)", "1", "2", "0.3"], more].concat().leak();
    let of_site = prop::sample::select(vec!["A -> 0", "0 -> A", "* -> B", "B -> A"]);
    let of_pair = prop::sample::select(match update {
        Update::Random => {
            vec!["A 0 -> A A", "A B -> B B", "B * -> * B", "B A -> 0 B", "A A -> B 0"]
        }
        Update::Synchronous => vec!["0 A -> A A", "A B -> B B", "B * -> 0 *"],
    });
    let here = at_a_site(reach, leaves);
    let both = (here.clone(), at_a_site(reach.saturating_sub(1), leaves));
    let rule =
        prop_oneof![(of_site, here), (of_pair, both.prop_map(|(x, y)| format!("{x}-other({y})")))];
    let forms = prop::sample::select(vec!["0.25/(1+exp(X))", "0.25*(X>0.5)", "min(0.25,abs(X)/9)"]);
    let rule = (rule, forms).prop_map(|((sides, x), form)| {
        format!("{sides} @ {}", form.replace('X', &format!("({x})")))
    });
    let species = prop::sample::select(vec![2, 2, 2, 3, 6, 15]);
    (prop::collection::vec(rule, 1..4), species).prop_map(|(mut rules, species)| {
        // These fix the order of the species.
        rules.insert(0, "A -> B @ 0.01".to_owned());
        rules.extend((3..=species).map(|number| format!("S{number} -> A @ 0.2")));
        rules
    })
}
