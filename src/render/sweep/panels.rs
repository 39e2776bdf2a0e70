//! Which quantities each panel of a sweep shows, and their labels.

use super::points::SweepPoints;
use crate::error::{Result, refuse};
use crate::measure::Field;
use crate::render::measures::NamedField;
use crate::render::quantity::Quantity::{self, AnyExtinction, MeanTime, MedianLength, OneSpecies};
use crate::render::request::{Panel, PlotRequest};
use crate::sweep::{Outcomes, Statistic};

/// What lies along one y axis or colour bar: one quantity, or a quantity for each of several species.
pub struct Plotted {
    pub label: String,
    pub quantities: Vec<Quantity>,
    /// The index of each quantity's species, if there are several.
    pub species: Vec<usize>,
}

impl Plotted {
    /// The `quantities` of the species that are `shown`, among these `names`.
    fn by_species(
        label: String,
        quantities: Vec<Quantity>,
        shown: Vec<usize>,
        names: &[String],
    ) -> Self {
        match shown[..] {
            [only] => {
                Self { label: format!("{label}, {}", names[only]), quantities, species: Vec::new() }
            }
            _ => Self { label, quantities, species: shown },
        }
    }
}

pub fn plotted(points: &SweepPoints, request: &PlotRequest) -> Result<Vec<Plotted>> {
    let (sweeps, species, noun) = (points.sweeps, points.species(), points.step_noun());
    let single = |quantity| {
        let label = match quantity {
            OneSpecies if species.len() == 1 => "share of runs that survived".to_owned(),
            OneSpecies => "share of runs with one species".to_owned(),
            AnyExtinction => "share of runs with an extinction".to_owned(),
            Quantity::Survival => "share of runs still going at the limit".to_owned(),
            Quantity::MeanLength => format!("mean {noun}s"),
            MeanTime => format!("mean time ({noun}s)"),
            Quantity::FirstExtinction => format!("mean {noun}s to the first extinction"),
            _ => format!("median {noun}s"),
        };
        Plotted { label, quantities: vec![quantity], species: Vec::new() }
    };
    let (file, shown) = (&sweeps[0].name, request.shown(species)?);
    let of_rivals = |label: String, quantity: fn(usize) -> Quantity| {
        if !sweeps.iter().all(|sweep| species.starts_with(&sweep.species)) {
            refuse!("these sweeps have different species; plot each alone");
        }
        if species.len() == 1 {
            refuse!("{file} has one species, and so no wins; use `panel` one-species");
        }
        let quantities = shown.iter().copied().map(quantity).collect();
        Ok(Plotted::by_species(label, quantities, shown.clone(), species))
    };
    let wins = || of_rivals("share of runs won".to_owned(), Quantity::Wins);
    let fields = Field::all().chain(sweeps[0].own_fields());
    let fields = fields.filter(|field| field.is_averaged() && !field.marks_lower_bound());
    let whole = |field| NamedField { field, species: None };
    Ok(match &request.panel {
        Panel::Sheet => {
            let averages = fields
                .filter_map(|field| average(sweeps, whole(field), Average::Mean, request).ok());
            let mut all = Vec::from_iter(averages);
            if !all.is_empty() && sweeps.iter().all(Outcomes::is_uneventful) {
                return Ok(all);
            }
            // If runs stop at the first extinction, no run of three species gets as far as a winner.
            let has_winners = !sweeps.iter().all(Outcomes::has_only_extinctions);
            let shows_losses = !has_winners || sweeps.iter().any(Outcomes::has_telling_extinctions);
            all.extend(has_winners.then(|| single(OneSpecies)));
            all.extend(shows_losses.then(|| single(AnyExtinction)));
            all.push(single(MedianLength));
            all.extend(wins().ok().filter(|_| has_winners));
            all
        }
        Panel::Curves => request.refuse_species().map(|()| vec![single(OneSpecies)])?,
        Panel::Outcome(MeanTime) if !sweeps.iter().all(Outcomes::has_continuous_time) => refuse!(
            "only sweeps of ecology and rules, with their .toml, have a mean time; use `panel` mean_steps"
        ),
        Panel::Outcome(quantity) => request.refuse_species().map(|()| vec![single(*quantity)])?,
        Panel::Wins => vec![wins()?],
        Panel::WinTimes if points.tallies().all(|tally| tally.has_untimed_wins()) => {
            refuse!(
                "the runs of {file} went on after their wins, so the times of those are unknown; sweep with `stop` winner"
            )
        }
        Panel::WinTimes => vec![of_rivals(format!("mean {noun}s to a win"), Quantity::WinTime)?],
        Panel::Survivors => {
            let each = fields.flat_map(|field| Statistic::ALL.map(|statistic| (field, statistic)));
            let all = each.filter_map(|(field, statistic)| {
                average(sweeps, whole(field), Average::Pooled(statistic), request).ok()
            });
            match Vec::from_iter(all) {
                none if none.is_empty() => refuse!(
                    "{file} has no averages over survivors; sweep with `measure`, such as density"
                ),
                all => all,
            }
        }
        Panel::Measure(name) => {
            let (wanted, kind) = named(&sweeps[0], name)?;
            if wanted.field.axes.is_empty() {
                request.refuse_species()?;
            }
            vec![average(sweeps, wanted, kind, request)?]
        }
        _ => refuse!(
            "{file} is a sweep; use `panel` one-species, length, survival, wins, or another of those that the help of plot lists for a sweep"
        ),
    })
}

/// Which average of a scalar a panel shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Average {
    /// The mean over the runs of their time averages, or of their standard deviations in time.
    Mean,
    Sd,
    /// A statistic over the survivors.
    Pooled(Statistic),
}

/// What a `name` asks of a `sweep`: `density`, `sd_unlike`, `binder_m` or `survivors.mean_density_rock`.
pub fn named(sweep: &Outcomes, name: &str) -> Result<(NamedField, Average)> {
    let find = |name: &str| NamedField::find(name, &sweep.species, sweep.own_fields());
    let after = |name: &'_ str, word: &str| -> Option<String> {
        let (start, rest) = name.split_at_checked(word.len())?;
        let rest = rest
            .strip_prefix(['_', '-', '.'])
            .filter(|_| start.replace('-', "_").eq_ignore_ascii_case(word));
        rest.map(str::to_owned)
    };
    let of_survivors = after(name, "survivors");
    let bare = of_survivors.as_deref().unwrap_or(name);
    let pooled = Statistic::ALL
        .into_iter()
        .find_map(|statistic| Some((statistic, after(bare, statistic.name())?)));
    let (scalar, statistic) = pooled
        .map_or((bare.to_owned(), Statistic::Mean), |(statistic, scalar)| (scalar, statistic));
    match (find(name), find(&scalar)) {
        (Ok(wanted), _) => {
            Ok((wanted, if name.starts_with("sd_") { Average::Sd } else { Average::Mean }))
        }
        (_, Ok(wanted)) => Ok((wanted, Average::Pooled(statistic))),
        (Err(refusal), _) => Err(refusal),
    }
}

/// One `kind` of average of the `wanted` scalar, or of those of all the species that are shown.
fn average(
    sweeps: &[Outcomes],
    wanted: NamedField,
    kind: Average,
    request: &PlotRequest,
) -> Result<Plotted> {
    let (Outcomes { name: file, averages, pooled, species, .. }, field) =
        (&sweeps[0], wanted.field);
    if sweeps.iter().any(|sweep| {
        sweep.averages != *averages
            || (sweep.pooled != *pooled && matches!(kind, Average::Pooled(_)))
    }) {
        refuse!("these sweeps have different measures or species; plot each alone");
    }
    if kind == Average::Pooled(Statistic::Susceptibility)
        && sweeps.iter().all(|sweep| sweep.design.is_none())
    {
        refuse!("a susceptibility needs the number of sites; keep the .toml of {file} beside it");
    }
    if !field.is_averaged() {
        refuse!("{} has no time average; use `panel` {0} `across` step", field.name);
    }
    let (prefix, label) = match kind {
        Average::Mean => ("mean_", format!("time average of {}", field.label)),
        Average::Sd => ("sd_", format!("sd in time of {}", field.label)),
        Average::Pooled(Statistic::Mean) => {
            ("survivor_m1_", format!("survivors' mean of {}", field.label))
        }
        Average::Pooled(statistic) => {
            ("survivor_m1_", format!("{} of {}", statistic.label(), field.label))
        }
    };
    let shown = wanted.shown(species, request)?;
    let names = field.scalar_names(&Vec::from_iter(shown.iter().map(|&index| &species[index])));
    let quantity = |name: &String| match kind {
        Average::Pooled(statistic) => {
            Some(Quantity::Survivors(pooled.iter().position(|scalar| scalar == name)?, statistic))
        }
        _ => averages
            .iter()
            .position(|column| *column == format!("{prefix}{name}"))
            .map(Quantity::Average),
    };
    let Some(quantities) = names.iter().map(quantity).collect() else {
        refuse!(
            "{file} has no column {prefix}{}; sweep with `measure` {}",
            names[0],
            field.measure_name()
        );
    };
    Ok(match field.axes {
        [] => Plotted { label, quantities, species: Vec::new() },
        _ => Plotted::by_species(label, quantities, shown, species),
    })
}
