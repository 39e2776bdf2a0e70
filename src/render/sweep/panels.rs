//! Which quantities each panel of a sweep shows, and their labels.

use super::points::SweepPoints;
use crate::analysis::Tally;
use crate::error::{Result, refuse};
use crate::measure::{Field, FieldAxis};
use crate::render::measures::NamedField;
use crate::render::quantity::Quantity::{self, AnyExtinction, MeanTime, MedianLength, OneSpecies};
use crate::render::request::Panel;
use crate::sweep::Outcomes;

/// What lies along one y axis or colour bar: one quantity, or a quantity for each species.
pub struct Plotted {
    pub label: String,
    pub quantities: Vec<Quantity>,
    pub is_by_species: bool,
}

pub fn plotted(points: &SweepPoints, panel: &Panel) -> Result<Vec<Plotted>> {
    let (sweeps, species, noun) = (points.sweeps, points.species(), points.step_noun());
    let single = |quantity| {
        let label = match quantity {
            OneSpecies if species.len() == 1 => "share of runs that survived".to_owned(),
            OneSpecies => "share of runs with one species".to_owned(),
            AnyExtinction => "share of runs with an extinction".to_owned(),
            Quantity::Survival => "share of runs still going at the limit".to_owned(),
            Quantity::MeanLength => format!("mean {noun}s"),
            MeanTime => format!("mean time ({noun}s)"),
            _ => format!("median {noun}s"),
        };
        Plotted { label, quantities: vec![quantity], is_by_species: false }
    };
    let has_one_legend = sweeps.iter().all(|sweep| species.starts_with(&sweep.species));
    let wins = (has_one_legend && species.len() > 1).then(|| Plotted {
        label: "share of runs won".to_owned(),
        quantities: (0..species.len()).map(Quantity::Wins).collect(),
        is_by_species: true,
    });
    let file = &sweeps[0].name;
    Ok(match panel {
        Panel::Sheet => {
            let fields =
                Field::all().filter(|field| field.is_averaged() && !field.marks_lower_bound());
            let mut all =
                Vec::from_iter(fields.filter_map(|field| average(sweeps, field.name).ok()));
            let is_uneventful = |tally: &Tally| {
                tally.any_extinction().count == 0 && tally.cut_off() == tally.runs()
            };
            if !all.is_empty() && points.tallies().all(is_uneventful) {
                return Ok(all);
            }
            // If runs stop at the first extinction, no run of three species gets as far as a winner.
            let has_winners = !sweeps.iter().all(Outcomes::has_only_extinctions);
            let shows_losses = !has_winners || sweeps.iter().any(Outcomes::has_telling_extinctions);
            all.extend(has_winners.then(|| single(OneSpecies)));
            all.extend(shows_losses.then(|| single(AnyExtinction)));
            all.push(single(MedianLength));
            all.extend(wins.filter(|_| has_winners));
            all
        }
        Panel::Curves => vec![single(OneSpecies)],
        Panel::Outcome(MeanTime) if !sweeps.iter().all(Outcomes::has_continuous_time) => refuse!(
            "only sweeps of ecology and rules, with their .toml, have a mean time; use `panel` mean_steps"
        ),
        Panel::Outcome(quantity) => vec![single(*quantity)],
        Panel::Wins => match wins {
            Some(wins) => vec![wins],
            None if !has_one_legend => {
                refuse!("these sweeps have different species; plot each alone")
            }
            None => refuse!("{file} has one species, and so no wins; use `panel` one-species"),
        },
        Panel::Measure(name) => vec![average(sweeps, name)?],
        Panel::Triangle | Panel::Snapshots | Panel::Bare => refuse!(
            "{file} is a sweep; use `panel` one-species, any-extinction, length, survival or wins"
        ),
    })
}

/// The time averages that a `name` asks for: one column, as for `sd_unlike`, or a column for each
/// species, as for `density`.
fn average(sweeps: &[Outcomes], name: &str) -> Result<Plotted> {
    let Outcomes { name: file, averages, species, .. } = &sweeps[0];
    if sweeps.iter().any(|sweep| sweep.averages != *averages) {
        refuse!("these sweeps have different measures or species; plot each alone");
    }
    let NamedField { field, species: chosen } = NamedField::find(name, species)?;
    if !field.is_averaged() {
        refuse!("{} has no time average; use `panel` {0} `across` step", field.name);
    }
    let (prefix, statistic) =
        if name.starts_with("sd_") { ("sd_", "sd in time") } else { ("mean_", "time average") };
    let names = field.scalar_names(chosen.map_or(&species[..], |index| &species[index..=index]));
    let column = |name| averages.iter().position(|column| *column == format!("{prefix}{name}"));
    let Some(columns): Option<Vec<_>> = names.iter().map(column).collect() else {
        let measure = field.measure().name;
        refuse!("{file} has no column {prefix}{}; sweep with `measure` {measure}", names[0]);
    };
    let is_by_species = field.axes == [FieldAxis::Species] && columns.len() > 1;
    let mut label = format!("{statistic} of {}", field.label);
    if !field.axes.is_empty() && !is_by_species {
        label += &format!(", {}", species[chosen.unwrap_or(0)]);
    }
    let quantities = columns.into_iter().map(Quantity::Average).collect();
    Ok(Plotted { label, quantities, is_by_species })
}
