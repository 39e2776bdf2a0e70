//! The settings of a job or a sweep that belong to no model, and their flags.

use std::time::Duration;

use clap::{Arg, ArgAction};
use toml::Value;

use super::declare::{file, flag, section, switch};
use crate::models::Kind;
use crate::settings::fields::settings;
use crate::settings::{
    Cadence, RecordSettings, Schema, ThreadSettings, Variation, Writers, times, values, writers,
};

settings! {
    /// The settings of any job that begins a run or resumes one.
    pub struct JobSettings {
        pub checkpoint_every: Cadence = Cadence::Time(Duration::from_secs(600)),
            read by times::cadence;
        pub writers: Option<Writers> = None, read by writers::writers;
        pub time_limit: Option<Duration> = None, read by times::duration;
        pub watch: bool = false, read by values::switch;
        pub delay: Duration = Duration::from_millis(100), read by times::seconds;
        pub quiet: bool = false, read by values::switch;
        pub json: bool = false, read by values::switch;
    }
}

impl JobSettings {
    /// The writers, if the settings ask for a run that is stored in parts.
    pub fn several_writers(&self) -> Option<Writers> {
        self.writers.filter(|&writers| writers != Writers::Count(1))
    }
}

settings! {
    /// Where a job that begins a run writes it.
    pub struct OutputSettings {
        pub output: Option<String> = None, read by values::file;
        pub no_output: bool = false, read by values::switch;
        pub force: bool = false, read by values::switch;
    }
}

settings! {
    /// The settings of a sweep that are not its model's.
    pub struct SweepSettings {
        pub runs: Option<u64> = None, read by values::positive;
        pub vary: Vec<Variation> = Vec::new(), read by variations;
        pub seed: Option<u64> = None, read by values::whole;
        pub ranks_per_run: Option<u64> = None, read by values::positive;
        pub keep_last: bool = false, read by values::switch;
        pub time_limit: Option<Duration> = None, read by times::duration;
        pub output: Option<String> = None, read by values::file;
        pub force: bool = false, read by values::switch;
        pub quiet: bool = false, read by values::switch;
        pub json: bool = false, read by values::switch;
    }
}

fn variations(value: Value) -> Result<Vec<Variation>, String> {
    value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}

impl SweepSettings {
    /// The number of ranks that share one run.
    pub fn group_size(&self) -> usize {
        self.ranks_per_run.unwrap_or(1) as usize
    }
}

/// The keys of the command that starts one run of a model.
pub fn run_schema(kind: Kind) -> Schema {
    let schema = Schema::of(kind).with::<RecordSettings>().with::<OutputSettings>();
    schema.with::<JobSettings>().with::<ThreadSettings>()
}

/// The keys of `sweep`, with the model's keys once its `kind` is known.
pub fn sweep_schema(kind: Option<Kind>) -> Schema {
    kind.map(Schema::of).unwrap_or_default().with::<SweepSettings>().with::<ThreadSettings>()
}

/// The flags that a single run has beside its model's flags.
#[rustfmt::skip]
pub fn of_run() -> Vec<Arg> {
    let run = section("The run", [
        flag("seed", "N", "The seed of the random numbers. The same seed and settings give the same results on any number of ranks [default: a random seed]"),
        flag("snapshot-every", "N|log", "Store the world at steps 0, N, 2N... and at the last step. With log, store it at ten steps per decade, and with 0, only at the first and the last [default: a tenth of --steps, or a 500th for a single ring]"),
        flag("count-every", "N", "Store the populations at steps 0, N, 2N... and at the last step"),
        config(),
    ]);
    let output = section("Output", [
        file("output", "FILE", "The HDF5 file to write [default: MODEL-SEED.h5]").short('o'),
        switch("no-output", "Write no run file and no checkpoint"),
        switch("force", "Replace the file if it exists"),
    ]);
    [run, output, of_job()].concat()
}

/// The flags of [`JobSettings`].
#[rustfmt::skip]
pub fn of_job() -> Vec<Arg> {
    let stopping = section("Stopping early", [
        flag("checkpoint-every", "N|TIME", "Write a checkpoint every N steps, or at intervals of TIME. With 0, write one only when the run is stopped [default: 10m]"),
        flag("time-limit", "TIME", "Stop with a checkpoint after this long, such as 1h30m or 01:30:00"),
    ]);
    let output = section("Output", [
        flag("writers", "N|node", "Let N ranks, or one rank on each node, write the snapshots and checkpoints, as parts in the folder FILE.parts [default: 1, which writes one file; a resume keeps the earlier choice]"),
        switch("watch", "Draw every step in the terminal"),
        flag("delay", "SECONDS", "The pause after each step that --watch draws [default: 0.1]"),
        switch("quiet", "Show no progress").short('q'),
        switch("json", "Print the summary as one JSON object"),
    ]);
    let threads = section("The run", [
        flag("threads", "N", "Split the world over N threads of this process, with the same results, instead of over ranks of mpirun [default: 1]"),
    ]);
    [threads, stopping, output].concat()
}

/// The flags that a sweep has beside its model's flags.
#[rustfmt::skip]
pub fn of_sweep() -> Vec<Arg> {
    section("The sweep", [
        flag("runs", "N", "The number of runs at each point, each with a different seed"),
        flag("vary", "FLAG=VALUES", "What to vary, and its values. FLAG is a flag of the model, one entry such as replacement.rock, or a parameter of the rules. VALUES is a list A,B,C (A/B/C if the values contain commas), or N values from A to B as A:B:N or A:B:N:log. Repeat the flag to run every combination").action(ArgAction::Append),
        flag("seed", "N", "The seed from which the runs' seeds are derived [default: the seed of the sweep that is resumed, or a random seed]"),
        flag("threads", "N", "Work on N threads of this process, which take the place of the ranks of mpirun [default: 1]"),
        flag("ranks-per-run", "N", "Split each run over N ranks, for large worlds [default: 1]"),
        switch("keep-last", "Keep each run's first and last state, as the run file RUNS.csv.last/SEED.h5"),
        flag("time-limit", "TIME", "Stop after this long, such as 1h30m or 01:30:00. Running the same command again resumes the sweep"),
        file("output", "RUNS.csv", "The CSV file to write, with one row for each run. If it already holds this sweep, the sweep is resumed").short('o'),
        switch("force", "Start the sweep over, and replace the file if it exists"),
        switch("quiet", "Show no progress").short('q'),
        switch("json", "Print the summary as one JSON object"),
        config(),
    ])
}

fn config() -> Arg {
    let help = "Read settings from a TOML file whose keys are the names of these flags, or from a run file. A flag overrides the same key in the file";
    file("config", "FILE", help)
}
