//! The settings that the runs of every spatial model have.

use serde::{Deserialize, Serialize};

use super::{MeasureSettings, Settings, fields};
use crate::error::Result;
use crate::measure::{Every, Plan};
use crate::models::Kind;

/// A file with the class of each cell.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct HabitatSettings {
    #[serde(deserialize_with = "fields::file")]
    pub habitat: Option<String>,
    #[serde(deserialize_with = "fields::text")]
    pub habitat_checksum: Option<String>,
}

/// A file to start from.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct InitSettings {
    #[serde(deserialize_with = "fields::file")]
    pub init: Option<String>,
    /// Of a run file. By default, its last.
    #[serde(deserialize_with = "fields::step")]
    pub init_step: Option<u64>,
    #[serde(deserialize_with = "fields::text")]
    pub init_checksum: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StopRule {
    Winner,
    Extinction,
    Absorbed,
    Never,
}

/// How long a run is played, and on which kernel.
#[derive(Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct PlaySettings {
    #[serde(deserialize_with = "fields::whole")]
    pub steps: u64,
    #[serde(deserialize_with = "fields::choice")]
    pub stop: StopRule,
    #[serde(deserialize_with = "fields::kernel")]
    pub kernel: String,
}

impl Default for PlaySettings {
    fn default() -> Self {
        Self { steps: 1000, stop: StopRule::Winner, kernel: "auto".to_owned() }
    }
}

/// What a single run has, and the runs of a sweep have not.
#[derive(Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct RecordSettings {
    #[serde(deserialize_with = "fields::whole")]
    pub seed: Option<u64>,
    #[serde(deserialize_with = "fields::every")]
    pub snapshot_every: Option<Every>,
    #[serde(deserialize_with = "fields::positive")]
    pub count_every: u64,
}

impl Default for RecordSettings {
    fn default() -> Self {
        Self { seed: None, snapshot_every: None, count_every: 1 }
    }
}

/// With a model's parameters, all that decides a run file's datasets.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct RunSettings {
    pub steps: u64,
    pub stop: StopRule,
    pub seed: u64,
    pub snapshot_every: Every,
    pub count_every: u64,
    #[serde(flatten)]
    pub measures: Option<Plan>,
}

impl StopRule {
    pub fn default_of(kind: Kind) -> Self {
        if kind == Kind::Rules { Self::Absorbed } else { Self::Winner }
    }
}

impl RunSettings {
    /// Of a single run, from those that were `given` and its model's resolved `parameters`.
    pub fn new(
        kind: Kind,
        given: &Settings,
        parameters: &Settings,
        draw_seed: impl FnOnce() -> u64,
    ) -> Result<Self> {
        let (mut play, record) = (given.fill::<PlaySettings>()?, given.fill::<RecordSettings>()?);
        if !given.has("stop") {
            play.stop = StopRule::default_of(kind);
        }
        // A single ring is drawn against time, with a line for each snapshot.
        let is_ring = parameters.get("neighbours") == Some(&2.into())
            && parameters.text("size").is_some_and(|size| size.ends_with("x1"));
        let snapshots = if is_ring { 500 } else { 10 };
        Ok(Self {
            snapshot_every: record
                .snapshot_every
                .unwrap_or(Every::Steps((play.steps / snapshots).max(1))),
            measures: given.fill::<MeasureSettings>()?.plan(play.steps)?,
            count_every: record.count_every,
            ..play.unrecorded(record.seed.unwrap_or_else(draw_seed))
        })
    }

    /// These settings and the `model`'s, as a run file stores them.
    pub fn config(&self, model: &toml::Table) -> toml::Table {
        let own = toml::Table::try_from(self).expect("validated settings fit TOML");
        model.clone().into_iter().chain(own).collect()
    }
}

impl PlaySettings {
    /// For a run of which only the end is kept.
    pub fn unrecorded(&self, seed: u64) -> RunSettings {
        RunSettings {
            steps: self.steps,
            stop: self.stop,
            seed,
            snapshot_every: Every::Steps(0),
            count_every: self.steps.max(1),
            measures: None,
        }
    }
}
