//! Reading a sweep's CSV into a tally of the runs of each point.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::design::Design;
use super::files::csv::CsvReader;
use super::files::lookup::{PointLookup, UnlistedPoints};
use super::files::sidecar::{self, Sidecar};
use crate::analysis::{Judge, Prospects, Tally};
use crate::error::{Error, Result};
use crate::input::{NOT_TEXT, resolve_without_files};
use crate::kinetics::{GROUP, Schedule};
use crate::measure::{Field, LOWER_BOUND};
use crate::models::Scenario;
use crate::settings::{Parameters, PlaySettings};
use crate::simd::Kernel;
use crate::simulation::{RunState, Stop};
use crate::store::RunPaths;
use crate::view::terminal::notice;

pub struct Outcomes {
    /// The name of the CSV, as the user gave it.
    pub name: String,
    /// The sweep's settings, unless the CSV stands alone.
    pub sidecar: Option<Sidecar>,
    /// The keys that are varied.
    pub keys: Vec<String>,
    pub species: Vec<String>,
    /// The names of the columns of time averages.
    pub averages: Vec<String>,
    /// The points that have a row, each with its values of the `keys`.
    pub points: Vec<(Vec<String>, Tally)>,
    /// The number of each of those points among all the sweep's points.
    pub numbers: Vec<usize>,
}

/// The scenario of a `point`, unless this release cannot use its settings.
fn scenario_of(design: &Design, point: usize) -> Option<Box<dyn Scenario>> {
    let (settings, entries) = (design.settings(point), design.entries(point));
    let resolved = resolve_without_files(design.kind, &settings, &entries, Kernel::Reference);
    resolved.ok().map(|resolved| resolved.scenario)
}

/// The rules of each point, which are worked out only if the end of one of its runs needs them.
struct Judges<'a> {
    design: Option<&'a Design>,
    is_measured: bool,
    by_point: HashMap<usize, Option<Judge>>,
}

impl Judges<'_> {
    fn prospects(&mut self, point: usize, end: &RunState) -> Prospects {
        // The rules tell who could still win, and whether a measure could still change.
        let needs_rules = match end.stop {
            Some(Stop::Frozen) => false,
            Some(Stop::Winner | Stop::Absorbed) => self.is_measured,
            _ => true,
        };
        let by_rules = self.design.filter(|_| needs_rules).and_then(|design| {
            let judge = self
                .by_point
                .entry(point)
                .or_insert_with(|| Some(Judge::new(&*scenario_of(design, point)?)));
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

    /// Reads the CSV with this `name` and the settings beside it, unless the file is not a sweep's.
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
        let sidecar =
            sidecar.filter(|sidecar| csv.arrange(&sidecar.design.varied(), &species).is_some());
        let (keys, design) = (csv.keys.clone(), sidecar.as_ref().map(|sidecar| &sidecar.design));
        let is_measured = design.and_then(Design::measures).is_some();
        if let Some(design) = design {
            csv.disown_columns(design.has_ensembles(), is_measured);
        }
        let (mut lookup, mut unlisted) = (design.map(PointLookup::new), UnlistedPoints::new(&keys));
        let mut points: BTreeMap<usize, (Vec<String>, Tally)> = BTreeMap::new();
        let mut judges = Judges { design, is_measured, by_point: HashMap::new() };
        let mut seen = HashSet::new();
        let read = csv.each(|row| {
            let point = match &mut lookup {
                Some(lookup) => lookup.point_of(&row)?,
                None => unlisted.point_of(&row)?,
            };
            let (_, tally) = points.entry(point).or_insert_with(|| {
                let values = match design {
                    Some(design) => {
                        design.values(point).iter().map(|&(_, value)| value.into()).collect()
                    }
                    None => unlisted.values(&row),
                };
                (values, Tally::default())
            });
            // Files may have been joined. A run that is there twice counts once.
            if seen.insert((point, row.fingerprint())) {
                let is_ensemble = || design.is_some_and(|design| design.is_ensemble(point));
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
        let (name, averages) = (name.to_owned(), csv.averages);
        Ok(Some(Self { name, sidecar, keys, species, averages, points, numbers }))
    }

    /// The sweep's design, unless the CSV stands alone.
    pub fn design(&self) -> Option<&Design> {
        self.sidecar.as_ref().map(|sidecar| &sidecar.design)
    }

    /// The schedule of each point that has a row. It is unknown without the sweep's settings.
    pub fn schedules(&self) -> Vec<Option<Schedule>> {
        let of_point = |&point: &usize| scenario_of(self.design()?, point)?.describe().schedule;
        self.numbers.iter().map(of_point).collect()
    }

    /// Why some point has no time averages, if whole steps misrepresent one of its rates.
    pub fn aliasing(&self) -> Option<String> {
        let design = self.design().filter(|_| !self.averages.is_empty())?;
        let points = self.numbers.iter().zip(&self.points);
        points.filter(|(_, (_, tally))| tally.average(0).is_none()).find_map(|(&point, _)| {
            let steps = design.settings(point).fill::<PlaySettings>().ok()?.steps;
            design.measures()?.aliasing(&*scenario_of(design, point)?, steps)
        })
    }

    /// The number of distinct runs.
    pub fn rows(&self) -> u64 {
        self.points.iter().map(|(_, tally)| tally.runs()).sum()
    }

    /// Whether species were lost, and yet no run had a winner.
    pub fn has_only_extinctions(&self) -> bool {
        let tallies = || self.points.iter().map(|(_, tally)| tally);
        tallies().any(|tally| tally.any_extinction().count > 0)
            && tallies().all(|tally| tally.one_species().count == 0)
    }

    /// Whether the share of runs with an extinction deserves a column: at some point, it exceeds
    /// the share of runs with one species by more than a twentieth.
    pub fn has_telling_extinctions(&self) -> bool {
        self.species.len() > 1
            && self.points.iter().any(|(_, tally)| {
                tally.any_extinction().count > tally.one_species().count + tally.runs() / 20
            })
    }

    /// The columns of time averages with their numbers, without the flags of lower bounds.
    pub fn average_columns(&self) -> impl Iterator<Item = (usize, &String)> {
        self.averages.iter().enumerate().filter(|(_, name)| !name.ends_with(LOWER_BOUND))
    }

    /// How many of a point's runs stopped early while one of the measures could still change.
    /// That is unknown without the sweep's settings.
    pub fn cut_short(&self, tally: &Tally) -> Option<u64> {
        self.sidecar.as_ref()?;
        let has_column = |field: &&Field| {
            field.column_names(&self.species).iter().any(|name| self.averages.contains(name))
        };
        let needed = Field::all().filter(has_column).map(Field::stillness_needed).max();
        Some(tally.cut_short(needed?))
    }

    /// Whether the time averages lack the steps of any run that was cut short. Releases before
    /// 0.3.0 filled those steps with the last state.
    pub fn has_runs_cut_short(&self) -> bool {
        !self.sidecar.as_ref().is_some_and(Sidecar::has_earlier_defaults)
            && self
                .points
                .iter()
                .any(|(_, tally)| self.cut_short(tally).is_some_and(|runs| runs > 0))
    }

    /// Whether the sweep has the defaults of a release before 0.3.0, which could give wrong results
    /// with deaths or measures, and has either.
    pub fn may_need_redoing(&self) -> bool {
        let is_old = self.sidecar.as_ref().is_some_and(Sidecar::has_earlier_defaults);
        let Some(design) = self.design().filter(|_| is_old) else { return false };
        let has_death = match Parameters::from_settings(design.kind, &design.fixed) {
            Ok(Parameters::Ecology(ecology)) => ecology.death.iter().any(|&rate| rate != 0.0),
            _ => false,
        };
        has_death || self.varies_death() || design.measures().is_some()
    }

    /// Whether a death rate is among the varied keys.
    pub fn varies_death(&self) -> bool {
        self.keys.iter().any(|key| key.starts_with("death"))
    }

    /// Whether the sweep is known to leave `stop` at its default.
    pub fn has_stop_by_default(&self) -> bool {
        self.design().is_some_and(|design| {
            let first_point = design.settings(0).fill::<PlaySettings>();
            design.has_default_stop || first_point.is_ok_and(|point| point.stop.is_none())
        })
    }

    pub fn has_continuous_time(&self) -> bool {
        self.design().is_some_and(|design| {
            design.kind.has_continuous_time() && !design.has_synchronous_points()
        })
    }

    /// The model's word for a step.
    pub fn step_noun(&self) -> &'static str {
        self.design().map_or("step", |design| design.kind.step_noun())
    }
}
