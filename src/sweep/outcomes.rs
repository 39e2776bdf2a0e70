//! Reading a sweep's CSV into a tally of the runs of each point.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::design::Design;
use super::files::csv::CsvReader;
use super::files::lookup::{PointLookup, UnlistedPoints};
use super::prospects::{Judge, Prospects};
use super::tally::{PointFacts, Tally};
use crate::input::resolve_without_files;
use crate::kinetics::{GROUP, Schedule, Stillness};
use crate::measure::{Field, LOWER_BOUND, Measures};
use crate::models::Scenario;
use crate::settings::{Parameters, PlaySettings};
use crate::simd::Kernel;
use crate::simulation::{RunState, Stop};

pub struct Outcomes {
    /// The name of the CSV, as the user gave it.
    pub name: String,
    /// The sweep's settings, unless the CSV stands alone.
    pub design: Option<Design>,
    /// Whether a release before 0.3.0 began it, with other defaults for `stop` and for time averages.
    pub has_earlier_defaults: bool,
    /// The name of the config file that gave its rules, if that is known.
    pub config_file: Option<String>,
    /// The keys that are varied.
    pub keys: Vec<String>,
    pub species: Vec<String>,
    /// The names of the columns of time averages.
    pub averages: Vec<String>,
    /// The names of the scalars that are pooled over the survivors.
    pub pooled: Vec<String>,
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

fn is_continuous(design: &Design) -> bool {
    design.kind.has_continuous_time() && !design.has_synchronous_points()
}

/// The rules of each point, which are worked out only if the end of one of its runs needs them.
struct Judges<'a> {
    design: Option<&'a Design>,
    is_measured: bool,
    by_point: HashMap<usize, Option<Judge>>,
}

impl Judges<'_> {
    fn of(&mut self, point: usize) -> Option<&mut Judge> {
        let design = self.design?;
        let judge = || Some(Judge::new(&*scenario_of(design, point)?));
        self.by_point.entry(point).or_insert_with(judge).as_mut()
    }

    fn prospects(&mut self, point: usize, end: &RunState) -> Prospects {
        // The rules tell who could still win, when a winner has won, and whether a measure could still change.
        let needs_rules = match end.stop {
            Some(Stop::Frozen) => end.winner().is_some(),
            Some(Stop::Absorbed) => self.is_measured || end.winner().is_some(),
            Some(Stop::Winner) => self.is_measured,
            _ => true,
        };
        let by_rules = needs_rules.then(|| self.of(point)?.prospects(end)).flatten();
        by_rules.unwrap_or_else(|| Prospects::by_counts(end))
    }
}

impl Outcomes {
    /// Tallies the rows of the `csv` with this `name`. Its columns must be in the order of the `design`.
    pub(super) fn of(
        name: &str,
        csv: &mut CsvReader,
        given: Option<Design>,
    ) -> Result<Self, String> {
        let (keys, species, design) = (csv.keys.clone(), csv.species.clone(), given.as_ref());
        let is_measured = design.and_then(Design::measures).is_some();
        if let Some(design) = design {
            csv.disown_columns(
                design.has_ensembles(),
                design.measures().map(|plan| plan.measure.own),
            );
        }
        let pooled = csv.pooled();
        let averages = csv.averages[..csv.averages.len() - 4 * pooled.len()].to_vec();
        let (mut lookup, mut unlisted) = (design.map(PointLookup::new), UnlistedPoints::new(&keys));
        let mut points: BTreeMap<usize, (Vec<String>, Tally)> = BTreeMap::new();
        let mut judges = Judges { design, is_measured, by_point: HashMap::new() };
        let mut seen = HashSet::new();
        csv.each(|row| {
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
                    row.averages.split_at(averages.len()).into(),
                    row.group().or_else(|| is_ensemble().then_some(row.replica / GROUP)),
                );
            }
            Ok(())
        })?;
        let has_continuous_time = design.is_some_and(is_continuous);
        for (&point, (_, tally)) in &mut points {
            let sites =
                (!pooled.is_empty()).then(|| judges.of(point).map(|judge| judge.places)).flatten();
            tally.finish(PointFacts {
                averages: &averages,
                pooled: &pooled,
                sites,
                has_continuous_time,
            });
        }
        let (numbers, points) = points.into_iter().unzip();
        Ok(Self {
            name: name.to_owned(),
            design: given,
            has_earlier_defaults: false,
            config_file: None,
            keys,
            species,
            averages,
            pooled,
            points,
            numbers,
        })
    }

    /// The sweep's design, unless the CSV stands alone.
    pub fn design(&self) -> Option<&Design> {
        self.design.as_ref()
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

    pub fn tallies(&self) -> impl Iterator<Item = &Tally> + Clone {
        self.points.iter().map(|(_, tally)| tally)
    }

    /// Whether any run has a winner.
    pub fn has_wins(&self) -> bool {
        let wins = |tally| {
            (0..self.species.len()).filter_map(move |species| Tally::wins_of(tally, species))
        };
        self.tallies().flat_map(wins).any(|wins| wins.share.count > 0)
    }

    /// Whether it has time averages, and all runs have reached the step limit with all their species.
    pub fn is_uneventful(&self) -> bool {
        let is_uneventful =
            |tally: &Tally| tally.any_extinction().count == 0 && tally.stopped_early() == 0;
        self.scalars()
            .any(|(column, _)| self.tallies().any(|tally| tally.average(column).is_some()))
            && self.tallies().all(is_uneventful)
    }

    /// The number of distinct runs.
    pub fn rows(&self) -> u64 {
        self.points.iter().map(|(_, tally)| tally.runs()).sum()
    }

    /// Whether species were lost, and yet no run had a winner.
    pub fn has_only_extinctions(&self) -> bool {
        self.tallies().any(|tally| tally.any_extinction().count > 0)
            && self.tallies().all(|tally| tally.one_species().count == 0)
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

    /// Each scalar that has a time average, with the number of the column of its mean.
    pub fn scalars(&self) -> impl Iterator<Item = (usize, &str)> {
        self.average_columns()
            .filter_map(|(column, name)| Some((column, name.strip_prefix("mean_")?)))
    }

    /// The fields of the user's own measures.
    pub fn own_fields(&self) -> &'static [Field] {
        let own = self
            .scalars()
            .map(|(_, scalar)| scalar)
            .filter(|scalar| Field::of_scalar(scalar).is_none());
        Measures::named(own).map_or(&[], |measures| measures.own)
    }

    /// How many of a point's runs stopped early while one of the measures could still change.
    /// That is unknown without the sweep's settings.
    pub fn cut_short(&self, tally: &Tally) -> Option<u64> {
        self.design()?;
        let needed =
            |scalar| Field::of_scalar(scalar).map_or(Stillness::Frozen, Field::stillness_needed);
        Some(tally.cut_short(self.scalars().map(|(_, scalar)| needed(scalar)).max()?))
    }

    /// Whether the time averages lack the steps of any run that was cut short. Releases before
    /// 0.3.0 filled those steps with the last state.
    pub fn has_runs_cut_short(&self) -> bool {
        !self.has_earlier_defaults
            && self
                .points
                .iter()
                .any(|(_, tally)| self.cut_short(tally).is_some_and(|runs| runs > 0))
    }

    /// Whether the sweep has the defaults of a release before 0.3.0, which could give wrong results
    /// with deaths or measures, and has either.
    pub fn may_need_redoing(&self) -> bool {
        let Some(design) = self.design().filter(|_| self.has_earlier_defaults) else {
            return false;
        };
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
        self.design().is_some_and(is_continuous)
    }

    /// The model's word for a step.
    pub fn step_noun(&self) -> &'static str {
        self.design().map_or("step", |design| design.kind.step_noun())
    }
}
