//! Sorting the points of one or more sweeps into the curves of a chart.

use std::collections::{BTreeSet, HashMap};

use crate::analysis::Tally;
use crate::error::{Result, refuse};
use crate::input::Reference;
use crate::render::chart::{Across, Chart};
use crate::settings::{plain_key, values};
use crate::sweep::{Outcomes, listed};
use crate::text;

/// The number of distinct colours.
pub const MOST_CURVES: usize = 12;

type Settings = Vec<(String, String)>;

/// `across` is the flag along the bottom: by default, the numeric one with the most values.
pub fn chart<'a>(
    sweeps: &'a [Outcomes],
    across: Option<&str>,
    reference: Option<Reference>,
) -> Result<Chart<'a>> {
    if let Some(empty) = sweeps.iter().find(|sweep| sweep.points.is_empty()) {
        refuse!("{} has no run in it yet; wait for its job, or carry it on", empty.name);
    }
    let points = points(sweeps);
    let value_of =
        |all: &Settings, flag: &str| Some(all.iter().find(|own| own.0 == flag)?.1.clone());
    let values_of = |flag: &str| -> Option<Vec<String>> {
        points.iter().map(|(settings, _)| value_of(settings, flag)).collect()
    };
    let shared = points[0].0.iter().filter_map(|(flag, _)| Some((flag.clone(), values_of(flag)?)));
    let mut shared = Vec::from_iter(shared);
    let names = Vec::from_iter(shared.iter().map(|(flag, _)| flag.clone())).join(", ");
    if let Some(wanted) = across.or(reference.as_ref().map(|own| &*own.flag)) {
        let name = wanted.trim_start_matches("vary_");
        let is_exact = shared.iter().any(|(flag, _)| flag == name);
        shared.retain(
            |(flag, _)| if is_exact { flag == name } else { plain_key(flag) == plain_key(name) },
        );
        if shared.is_empty() {
            let names = if names.is_empty() { "nothing" } else { &names };
            refuse!("{wanted:?} is not varied, so it cannot lie across; what is varied: {names}");
        }
    }
    let score = |(_, values): &(String, Vec<String>)| {
        let distinct = BTreeSet::from_iter(values).len();
        (distinct > 1 && values.iter().all(|value| values::fraction(value).is_some()), distinct)
    };
    let (flag, values) = (shared.into_iter().rev().max_by_key(score))
        .unwrap_or_else(|| (String::new(), vec!["all runs".to_owned(); points.len()]));

    let columns = reference.map_or_else(Vec::new, |own| own.columns);
    let outside = columns.iter().flat_map(|(_, shares)| shares).map(|(value, _)| value);
    let (across, places) = lay_out(values.iter().chain(outside));
    let mut in_order = Vec::from_iter(places.keys().map(String::as_str));
    in_order.sort_by_key(|value| places[*value]);
    let labels = crate::cli::tallies::readable(in_order);
    let mut curves: Vec<(String, Vec<(usize, &Tally)>)> = Vec::new();
    for ((mut settings, tally), value) in points.into_iter().zip(&values) {
        settings.retain(|(own, _)| *own != flag);
        let label = text::printable(&listed(&settings));
        match curves.iter().position(|(own, _)| *own == label) {
            Some(curve) => curves[curve].1.push((places[value], tally)),
            None if curves.len() == MOST_CURVES => refuse!(
                "this would draw over {MOST_CURVES} curves; choose another flag with --across, or \
                 plot a copy with fewer rows"
            ),
            None => curves.push((label, vec![(places[value], tally)])),
        }
    }
    curves.iter_mut().for_each(|(_, tallies)| tallies.sort_by_key(|&(place, _)| place));
    let placed = |(label, shares): &(String, Vec<(String, f64)>)| {
        let shares = shares.iter().map(|(value, share)| (places[value], *share));
        (text::printable(label), shares.collect())
    };
    let widest = sweeps.iter().rev().max_by_key(|sweep| sweep.species.len()).unwrap_or(&sweeps[0]);
    let title = match sweeps {
        [sweep] => crate::cli::tallies::title(sweep),
        _ => Vec::from_iter(sweeps.iter().map(|sweep| &*sweep.name)).join(", "),
    };
    let has_one_noun = sweeps.iter().all(|own| own.step_noun() == widest.step_noun());
    Ok(Chart {
        title: text::printable(&title),
        flag: text::printable(&flag),
        across,
        labels,
        curves,
        references: columns.iter().map(placed).collect(),
        species: &widest.species,
        step_noun: if has_one_noun { widest.step_noun() } else { "step" },
    })
}

/// Every point, with the settings that distinguish it: its varied values, and the fixed ones in
/// which its sweep differs from the others.
fn points(sweeps: &[Outcomes]) -> Vec<(Settings, &Tally)> {
    let fixed = |sweep: &Outcomes| -> Settings {
        let fixed = sweep.sidecar.iter().map(|own| &own.design.fixed);
        let fixed = fixed.flat_map(|own| own.0.clone().into_iter().chain(own.parameters()));
        fixed
            .filter(|(key, _)| key != "param")
            .map(|(key, value)| (key, values::to_text(&value)))
            .collect()
    };
    let mut own = Vec::from_iter(sweeps.iter().map(fixed));
    let mut common = own[0].clone();
    common.retain(|setting| own.iter().all(|settings| settings.contains(setting)));
    own.iter_mut().for_each(|settings| settings.retain(|setting| !common.contains(setting)));
    let is_alike = |index: usize| {
        own[..index].contains(&own[index])
            || own[index].len() > 3
            || own[index].iter().any(|(key, _)| key == "rule")
    };
    if (0..own.len()).any(is_alike) {
        own = sweeps.iter().map(|sweep| vec![("file".to_owned(), sweep.name.clone())]).collect();
    }
    let mut points = Vec::new();
    for (sweep, own) in sweeps.iter().zip(&own) {
        for (values, tally) in &sweep.points {
            let varied = sweep.keys.iter().cloned().zip(values.iter().cloned());
            points.push((varied.chain(own.iter().cloned()).collect(), tally));
        }
    }
    points
}

/// The distinct `values` in order, and the index of each.
fn lay_out<'a>(values: impl Iterator<Item = &'a String>) -> (Across, HashMap<String, usize>) {
    let mut seen = BTreeSet::new();
    let mut names = Vec::from_iter(values.filter(|value| seen.insert(*value)).cloned());
    let numbers: Option<Vec<f64>> = names.iter().map(|name| values::fraction(name)).collect();
    let is_spread = |numbers: &Vec<f64>| {
        numbers.iter().any(|own| (own - numbers[0]).abs() > 1e-9 * own + 1e-100)
    };
    let across = match numbers.filter(is_spread) {
        Some(mut numbers) => {
            numbers.sort_by(f64::total_cmp);
            names.sort_by_cached_key(|name| values::fraction(name).map(f64::to_bits));
            Across::Numbers(numbers)
        }
        None => Across::Names(names.iter().map(|name| text::printable(name)).collect()),
    };
    (across, names.into_iter().zip(0..).collect())
}
