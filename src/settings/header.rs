//! The header that a run file and its checkpoint share: model, seed, settings and versions.

use serde::{Deserialize, Serialize};
use toml::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{MeasureSettings, Provenance, RecordSettings, Settings, StopRule, to_text};
use crate::kinetics::Schedule;
use crate::measure::{MeasurePlan, RowLayout};
use crate::random::STREAM_VERSION;

/// One version covers the run file and the checkpoint.
pub const FORMAT_VERSION: u32 = 3;

pub const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";

/// What a run file and a sweep's settings call the SLURM job that began them.
pub const SLURM_JOB_ID: &str = "slurm_job_id";

/// What a run file and a sweep's settings call the name of the config file that gave their rules.
pub const CONFIG_FILE: &str = "config_file";

/// The `status` of a file that the Python package has made of a world.
pub const SAVED: &str = "saved";

/// The settings that get no attribute. The file holds each of them in another form, except for the
/// matrix, which netCDF would not allow as an attribute since it has two dimensions.
const NO_PARAMETERS: [&str; 6] =
    ["param", "counts", "names", "seed", "stream-version", "dominance"];

/// A checksum of the species' names, since HDF5's own does not cover strings.
pub fn species_checksum(names: &[impl AsRef<str>]) -> u32 {
    xxh3_64(Vec::from_iter(names.iter().map(AsRef::as_ref)).join("\n").as_bytes()) as u32
}

/// Says which run a file belongs to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub model: String,
    pub seed: u64,
    /// The resolved settings, as TOML.
    pub config: String,
    /// This and the next two are the versions of the release that began the run. A resume keeps them.
    pub stream_version: u32,
    pub format_version: u32,
    pub program_version: String,
    /// The SLURM job that began the run. A requeued job recognises its file by this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slurm_job_id: Option<u64>,
    /// The name of the config file of a model of rules, by which figures call the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_file: Option<String>,
}

impl Header {
    pub fn new(model: &str, seed: u64, config: &toml::Table) -> Self {
        let program_version = env!("CARGO_PKG_VERSION").to_owned();
        Self {
            model: model.to_owned(),
            seed,
            config: config.to_string(),
            format_version: FORMAT_VERSION,
            stream_version: STREAM_VERSION,
            program_version,
            slurm_job_id: None,
            config_file: None,
        }
    }

    /// A checksum of the model and the config, since HDF5's own does not cover strings.
    pub fn checksum(&self) -> u32 {
        xxh3_64([&*self.model, &self.config].concat().as_bytes()) as u32
    }

    /// The settings that the run was begun with, but for the end, which a resume may have moved.
    pub fn settings(&self) -> toml::Table {
        let mut settings = self.config_table();
        settings.retain(|key, _| version_in_change_key(key).is_none());
        settings
    }

    /// All of `config`, and the stream version, which the first release did not put there.
    fn config_table(&self) -> toml::Table {
        let mut settings: toml::Table = self.config.parse().unwrap_or_default();
        settings.entry("stream-version").or_insert(self.stream_version.into());
        settings
    }

    /// The settings that a file also has as attributes, for readers that parse no TOML.
    pub fn parameters(&self) -> impl Iterator<Item = (String, Value)> {
        let mut settings = self.config_table();
        // The default of `average-from` follows the limit, which a resume may move, so `config` lacks it.
        if let Some((plan, limit)) = self.plan().zip(self.step_limit()) {
            settings.insert("average-from".to_owned(), (plan.first_averaged(limit) as i64).into());
        }
        let settings = settings.into_iter().filter(|_| self.format_version >= 2);
        settings.filter(|(key, _)| !NO_PARAMETERS.contains(&&**key)).map(|(key, value)| {
            match value.as_array().filter(|_| key == "rule") {
                Some(rules) => {
                    (key, Vec::from_iter(rules.iter().filter_map(Value::as_str)).join("\n").into())
                }
                None if key == "let" => {
                    let names = value.as_table().into_iter().flatten();
                    let lines = names.map(|(name, text)| format!("{name} = {}", to_text(text)));
                    (key, Vec::from_iter(lines).join("\n").into())
                }
                // The name `habitat` is taken by the dataset.
                None if key == "habitat" => ("habitat_file".to_owned(), value),
                None => (key.replace('-', "_"), value),
            }
        })
    }

    pub fn step_limit(&self) -> Option<u64> {
        self.settings().get("steps")?.as_integer().map(|limit| limit as u64)
    }

    /// The columns of the measures, if the run is measured. `species` is the number of its species.
    pub fn measures(&self, species: usize) -> Option<RowLayout> {
        Some(RowLayout { plan: self.plan()?, species })
    }

    fn plan(&self) -> Option<MeasurePlan> {
        let settings = Settings(self.settings());
        let plan = settings.fill::<MeasureSettings>().ok()?.plan(self.step_limit()?).ok()??;
        let schedule = settings.get("schedule").and_then(|name| name.clone().try_into().ok());
        let is_ensemble = schedule.is_some_and(Schedule::simulates_groups);
        let count_every = settings.fill::<RecordSettings>().ok()?.count_every;
        Some(plan.of_run(self.seed, is_ensemble, count_every).in_format(self.format_version))
    }

    /// Each later stream version in which the run went on, with the step from which it did.
    fn stream_changes(&self) -> Vec<(u32, u64)> {
        let change = |(key, step): (String, Value)| {
            Some((version_in_change_key(&key)?, step.as_integer()? as u64))
        };
        self.config_table().into_iter().filter_map(change).collect()
    }

    /// The stream version that took the run on from `step`, unless a resume from there changes it.
    fn stream_version_from(&self, step: u64) -> u32 {
        let changes = self.stream_changes().into_iter().filter(|&(_, first)| first <= step);
        changes.map(|(version, _)| version).max().unwrap_or(self.stream_version)
    }

    /// The earlier stream version of the run at `step`, if going on from there gives it other bits
    /// than that version would have.
    pub fn outdated_version(&self, step: u64, provenance: Provenance) -> Option<u32> {
        Some(self.stream_version_from(step)).filter(|&version| version < provenance.unchanged_since)
    }

    /// The `config` of the run once it is resumed from `step`, with a new `limit` and rule to `stop`.
    pub fn resumed_config(
        &self,
        step: u64,
        limit: u64,
        stop: StopRule,
        provenance: Provenance,
    ) -> String {
        let mut config = Settings(self.settings());
        config.set("steps", limit as i64);
        config.set("stop", Value::try_from(stop).expect("a rule to stop is a word"));
        // What came after the step is discarded, and any change of version with it.
        let kept = self.stream_changes().into_iter().filter(|&(_, first)| first <= step);
        let added = self.outdated_version(step, provenance).map(|_| (STREAM_VERSION, step));
        for (version, first) in kept.chain(added) {
            config.set(&format!("stream-version-{version}-from"), first as i64);
        }
        config.to_string()
    }

    /// Whether the two runs have the same state at every step up to `step`. A resume may have moved
    /// the end of one, or gone on in another stream version.
    pub fn is_same_run_until(&self, step: u64, other: &Header) -> bool {
        let identity = |header: &Header| {
            let (mut settings, mut changes) = (header.settings(), header.stream_changes());
            settings.retain(|key, _| !["steps", "stop"].contains(&key));
            changes.retain(|&(_, first)| first < step);
            (header.model.clone(), settings, changes)
        };
        identity(self) == identity(other)
    }
}

/// The 2 of `stream-version-2-from`, the key that records where a resume changed the stream version.
fn version_in_change_key(key: &str) -> Option<u32> {
    key.strip_prefix("stream-version-")?.strip_suffix("-from")?.parse().ok()
}
