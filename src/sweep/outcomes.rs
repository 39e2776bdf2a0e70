//! What the runs of each point came to.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::design::Design;
use super::files::csv::CsvReader;
use super::files::lookup::{PointLookup, UnlistedPoints};
use super::files::sidecar::{self, Sidecar};
use crate::analysis::{Judge, Prospects, Tally};
use crate::error::{Error, Result};
use crate::input::{NOT_TEXT, resolve_without_files};
use crate::kinetics::GROUP;
use crate::measure::{Field, LOWER_BOUND};
use crate::simd::Kernel;
use crate::simulation::{RunState, Stop};
use crate::store::RunPaths;
use crate::view::terminal::notice;

pub struct Outcomes {
    pub name: String,
    /// Unless the CSV stands alone.
    pub sidecar: Option<Sidecar>,
    pub keys: Vec<String>,
    pub species: Vec<String>,
    /// The names of its columns of time averages.
    pub averages: Vec<String>,
    /// Those that have a row, each with its values.
    pub points: Vec<(Vec<String>, Tally)>,
    /// Their numbers among all the points.
    pub numbers: Vec<usize>,
}

/// The rules of each point, which are worked out only if the end of one of its runs needs them.
struct Judges<'a> {
    design: Option<&'a Design>,
    by_point: HashMap<usize, Option<Judge>>,
}

impl Judges<'_> {
    fn prospects(&mut self, point: usize, end: &RunState) -> Prospects {
        let is_open = |design: &&Design| match end.stop {
            Some(Stop::Frozen) => false,
            Some(Stop::Winner | Stop::Absorbed) => design.fixed.has("measure"),
            _ => true,
        };
        let by_rules = self.design.filter(is_open).and_then(|design| {
            let judge = self.by_point.entry(point).or_insert_with(|| {
                let (settings, entries) = (design.settings(point), design.entries(point));
                let resolved =
                    resolve_without_files(design.kind, &settings, &entries, Kernel::Reference);
                Some(Judge::new(&*resolved.ok()?.scenario))
            });
            judge.as_mut()?.prospects(end)
        });
        by_rules.unwrap_or_else(|| Prospects::by_counts(end))
    }
}

impl Outcomes {
    pub fn is_sweep(name: &str) -> bool {
        let paths = RunPaths::of(name);
        paths.file.is_file() && matches!(CsvReader::open(&paths.file), Ok(Some(_)))
    }

    /// `None` if the file is not a sweep's.
    pub fn read(name: &str) -> Result<Option<Self>> {
        let paths = RunPaths::of(name);
        let refusal = |cause| Error::input(format!("{name}: {cause}"));
        let mut csv = match paths.file.is_file().then(|| CsvReader::open(&paths.file)) {
            Some(Ok(Some(csv))) => csv,
            Some(Err(cause)) if name.to_lowercase().ends_with(".csv") && cause != NOT_TEXT => {
                return Err(refusal(cause));
            }
            _ => return Ok(None),
        };
        let sidecar = sidecar::path(&paths).exists().then(|| Sidecar::read(&paths)).transpose()?;
        sidecar.iter().for_each(|sidecar| csv.order_species(&sidecar.species()));
        let species = csv.species.clone();
        // A file that has been given other columns of keys is no longer the sweep beside it.
        let sidecar = sidecar.filter(|own| csv.arrange(&own.design.varied(), &species).is_some());
        if sidecar.as_ref().is_some_and(|own| !own.design.has_ensembles()) {
            csv.disown_groups();
        }
        if sidecar.as_ref().is_some_and(|own| !own.design.fixed.has("measure")) {
            csv.disown_averages();
        }
        let (keys, design) = (csv.keys.clone(), sidecar.as_ref().map(|own| &own.design));
        let (mut lookup, mut unlisted) = (design.map(PointLookup::new), UnlistedPoints::new(&keys));
        let mut points: BTreeMap<usize, (Vec<String>, Tally)> = BTreeMap::new();
        let (mut seen, mut judges) = (HashSet::new(), Judges { design, by_point: HashMap::new() });
        let read = csv.each(|row| {
            let point = match &mut lookup {
                Some(lookup) => lookup.point_of(&row)?,
                None => unlisted.point_of(&row)?,
            };
            let (_, tally) = points.entry(point).or_insert_with(|| {
                let values = match design {
                    Some(own) => own.values(point).iter().map(|own| own.1.to_owned()).collect(),
                    None => unlisted.values(&row),
                };
                (values, Tally::default())
            });
            // Files may have been joined. A run that is there twice counts once.
            if seen.insert((point, row.fingerprint())) {
                let is_ensemble = || design.is_some_and(|own| own.is_ensemble(point));
                tally.add(
                    &row.end,
                    judges.prospects(point, &row.end),
                    &row.averages,
                    row.group().or_else(|| is_ensemble().then_some(row.replica / GROUP)),
                );
            }
            Ok(())
        });
        read.map_err(refusal)?;
        if let Some(column) = &csv.foreign {
            notice(&format!(
                "note: {name}: its column {column} is not used; only vary_ columns tell points apart"
            ));
        }
        let (numbers, mut points): (_, Vec<_>) = points.into_iter().unzip();
        points.iter_mut().for_each(|(_, tally)| tally.finish(&csv.averages));
        Ok(Some(Self {
            name: name.to_owned(),
            sidecar,
            keys,
            species,
            averages: csv.averages,
            points,
            numbers,
        }))
    }

    pub fn rows(&self) -> u64 {
        self.points.iter().map(|(_, tally)| tally.runs()).sum()
    }

    /// Whether species were lost, and yet no run had a winner.
    pub fn has_only_extinctions(&self) -> bool {
        let tallies = || self.points.iter().map(|(_, tally)| tally);
        tallies().any(|own| own.any_extinction().count > 0)
            && tallies().all(|own| own.one_species().count == 0)
    }

    /// Whether the share of runs with an extinction says more than that with one species.
    pub fn has_telling_extinctions(&self) -> bool {
        self.species.len() > 1
            && self.points.iter().any(|(_, tally)| {
                tally.any_extinction().count > tally.one_species().count + tally.runs() / 20
            })
    }

    /// The columns of time averages with their numbers, but for the flags that mark others.
    pub fn average_columns(&self) -> impl Iterator<Item = (usize, &String)> {
        self.averages.iter().enumerate().filter(|(_, name)| !name.ends_with(LOWER_BOUND))
    }

    /// How many of a point's runs stopped early while one of the measures could still change.
    /// It takes the settings to tell.
    pub fn cut_short(&self, tally: &Tally) -> Option<u64> {
        self.sidecar.as_ref()?;
        let has_column = |field: &&Field| {
            field.column_names(&self.species).iter().any(|name| self.averages.contains(name))
        };
        let needed = Field::all().filter(has_column).map(Field::stillness_needed).max();
        Some(tally.cut_short(needed?))
    }

    /// Whether the missing steps of any such run are left out. An earlier release filled them in.
    pub fn has_runs_cut_short(&self) -> bool {
        !self.sidecar.as_ref().is_some_and(Sidecar::has_earlier_defaults)
            && self
                .points
                .iter()
                .any(|(_, tally)| self.cut_short(tally).is_some_and(|runs| runs > 0))
    }

    /// Whether it has the defaults of an earlier release, and is of a kind that those could get wrong.
    pub fn may_need_redoing(&self) -> bool {
        self.sidecar.as_ref().filter(|sidecar| sidecar.has_earlier_defaults()).is_some_and(
            |sidecar| {
                let Design { fixed, axes, .. } = &sidecar.design;
                let has_death = fixed.text("death").is_some_and(|rates| rates != "0")
                    || axes.iter().any(|axis| axis.key.starts_with("death"));
                has_death || fixed.has("measure")
            },
        )
    }

    pub fn has_stop_by_default(&self) -> bool {
        let designs = self.sidecar.as_ref().map(|sidecar| &sidecar.design);
        designs.is_some_and(|design| design.has_default_stop || !design.settings(0).has("stop"))
    }

    pub fn has_continuous_time(&self) -> bool {
        self.sidecar.as_ref().is_some_and(|sidecar| sidecar.design.kind.has_continuous_time())
    }

    pub fn step_noun(&self) -> &'static str {
        self.sidecar.as_ref().map_or("step", |own| own.design.kind.step_noun())
    }
}
