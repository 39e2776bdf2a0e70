//! The settings that the runs of every spatial model have.

use serde::{Deserialize, Serialize};

use super::fields::settings;
use super::{MeasureSettings, Settings, values};
use crate::error::{Result, refuse};
use crate::kinetics::{Stillness, Transitions};
use crate::measure::{Every, MeasurePlan, RowLayout};
use crate::models::{Kind, Scenario};

settings! {
    /// A file with the class of each cell, and what a run records of that and of a graph's file.
    pub struct MapSettings {
        pub habitat: Option<String> = None, read by values::file;
        pub habitat_checksum: Option<String> = None, read by values::text;
        pub graph_checksum: Option<String> = None, read by values::text;
        /// See [`FromFiles::sites`](super::FromFiles::sites).
        pub sites: Option<u64> = None, read by values::positive;
    }
}

settings! {
    /// A file to start from.
    pub struct InitSettings {
        pub init: Option<String> = None, read by values::file;
        /// The step of the snapshot to take from a run file. By default it is the last.
        pub init_step: Option<u64> = None, read by values::step;
        pub init_checksum: Option<String> = None, read by values::text;
    }
}

/// When a run stops before its limit of steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StopRule {
    Winner,
    Extinction,
    Absorbed,
    Frozen,
    Never,
}

settings! {
    /// How long a run lasts, and which kernel it uses.
    pub struct PlaySettings {
        pub steps: u64 = 1000, read by values::whole;
        /// The default depends on the model and on the measures: see [`StopRule::default_of`].
        pub stop: Option<StopRule> = None, read by values::choice::<StopRule>;
        pub kernel: String = "auto".to_owned(), read by values::kernel;
    }
}

settings! {
    /// How many threads of one process share the work. It changes no result, and no file records it.
    pub struct ThreadSettings {
        pub threads: u64 = 1, read by values::between::<1, 1024>;
    }
}

settings! {
    /// The settings of a single run that a sweep's runs lack.
    pub struct RecordSettings {
        pub seed: Option<u64> = None, read by values::whole;
        pub snapshot_every: Option<Every> = None, read by values::every;
        pub count_every: u64 = 1, read by values::positive;
    }
}

/// The resolved settings of a run. With the model's parameters, they decide all of its data.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct RunSettings {
    pub steps: u64,
    pub stop: StopRule,
    pub seed: u64,
    pub snapshot_every: Every,
    pub count_every: u64,
    #[serde(flatten)]
    pub measures: Option<MeasurePlan>,
}

impl StopRule {
    /// The rule that stops a run as soon as neither its outcome nor its `measures` can change.
    pub fn default_of(
        kind: Kind,
        transitions: &Transitions,
        measures: Option<&MeasurePlan>,
    ) -> Self {
        let needed = measures.map(MeasurePlan::stillness_needed);
        match (kind, needed) {
            _ if !transitions.has_reactions() => Self::Frozen,
            (_, Some(Stillness::Frozen)) => Self::Frozen,
            // A gesture that has won keeps its count.
            (Kind::Grid | Kind::Bots, _) => Self::Winner,
            (Kind::Ecology, None) if !transitions.has_death() => Self::Winner,
            (Kind::Ecology | Kind::Rules, _) => Self::Absorbed,
        }
    }

    /// Whether this rule can stop a run while one of the measures in `layout` can still change.
    pub fn may_cut_short(self, transitions: &Transitions, layout: RowLayout) -> bool {
        let needs_frozen = layout.plan.stillness_needed() == Stillness::Frozen;
        let reacts_alone = |species: usize| {
            let mut counts = vec![0; layout.species];
            counts[species] = 2;
            !transitions.is_absorbed(&counts)
        };
        match self {
            Self::Never | Self::Frozen => false,
            Self::Extinction => true,
            _ if needs_frozen && transitions.has_moves() => true,
            Self::Absorbed => false,
            Self::Winner => (0..layout.species).any(reacts_alone),
        }
    }
}

impl RunSettings {
    /// The settings of a single run: those that were `given`, and defaults that suit the `scenario`.
    pub fn new(
        kind: Kind,
        given: &Settings,
        scenario: &dyn Scenario,
        draw_seed: impl FnOnce() -> u64,
    ) -> Result<Self> {
        let (play, record) = (given.fill::<PlaySettings>()?, given.fill::<RecordSettings>()?);
        let seed = record.seed.unwrap_or_else(draw_seed);
        let plan = given.fill::<MeasureSettings>()?.plan(play.steps)?;
        if record.count_every > 1 && plan.is_some_and(|plan| plan.spectrum_window.is_some()) {
            refuse!("the spectrum is made from the counts of every step; leave `count-every` out");
        }
        let stop = play
            .stop
            .unwrap_or_else(|| StopRule::default_of(kind, &scenario.transitions(), plan.as_ref()));
        // A single ring is drawn against time, with a line for each snapshot.
        let is_ring = scenario.geometry().is_some_and(|geometry| {
            !geometry.has_columns() && geometry.side(1) == 1 && geometry.graph.is_none()
        });
        let snapshots = if is_ring { 500 } else { 10 };
        let is_ensemble = scenario.replica_groups().is_some();
        Ok(Self {
            snapshot_every: record
                .snapshot_every
                .unwrap_or(Every::Steps((play.steps / snapshots).max(1))),
            measures: plan.map(|plan| plan.of_run(seed, is_ensemble, record.count_every)),
            count_every: record.count_every,
            ..Self::unrecorded(play.steps, stop, seed)
        })
    }

    /// The settings of a run that writes no file and measures nothing.
    pub fn unrecorded(steps: u64, stop: StopRule, seed: u64) -> Self {
        Self {
            steps,
            stop,
            seed,
            snapshot_every: Every::Steps(0),
            count_every: steps.max(1),
            measures: None,
        }
    }

    /// These settings and the `model`'s, as a run file stores them.
    pub fn config(&self, model: &toml::Table) -> toml::Table {
        let run = toml::Table::try_from(self).expect("validated settings fit TOML");
        model.clone().into_iter().chain(run).collect()
    }
}
