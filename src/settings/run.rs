//! The settings that every spatial model shares.

use serde::Serialize;

use super::values;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StopRule {
    /// When one species is left
    Winner,
    /// When the first species is lost
    Extinction,
    /// Only at the step limit
    Never,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The run")]
pub struct EndFlags {
    /// The most steps to play
    #[arg(long, value_name = "N", default_value = "1000", value_parser = values::whole)]
    steps: u64,

    /// When to stop before that
    #[arg(long, value_name = "WHEN", default_value = "winner", ignore_case = true)]
    stop: StopRule,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The run")]
pub struct RunFlags {
    /// The same seed and settings give the same results on any number of ranks [default: drawn afresh]
    #[arg(long, value_name = "N", value_parser = values::whole)]
    seed: Option<u64>,

    /// Store the world at steps 0, N, 2N... and the last; 0 stores only the first and the last [default: a tenth of --steps]
    #[arg(long, value_name = "N", value_parser = values::whole)]
    snapshot_every: Option<u64>,

    /// Store the populations at steps 0, N, 2N... and the last
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::positive)]
    count_every: u64,
}

/// With a model's own settings, all that decides a run file's datasets.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct RunSettings {
    pub steps: u64,
    pub stop: StopRule,
    pub seed: u64,
    pub snapshot_every: u64,
    pub count_every: u64,
}

impl EndFlags {
    /// For a run of which only the end is kept.
    pub fn unrecorded(&self, seed: u64) -> RunSettings {
        RunSettings { steps: self.steps, stop: self.stop, seed, snapshot_every: 0, count_every: 1 }
    }
}

impl RunFlags {
    pub fn resolve(&self, end: EndFlags, draw_seed: impl FnOnce() -> u64) -> RunSettings {
        RunSettings {
            steps: end.steps,
            stop: end.stop,
            seed: self.seed.unwrap_or_else(draw_seed),
            snapshot_every: self.snapshot_every.unwrap_or((end.steps / 10).max(1)),
            count_every: self.count_every,
        }
    }
}

impl RunSettings {
    /// These settings and the `model`'s as TOML, under the names of their flags.
    pub fn config(&self, mut model: toml::Table) -> String {
        model.extend(toml::Table::try_from(self).expect("validated settings fit TOML"));
        model.to_string()
    }
}
