//! `RUNS.csv.toml`: the settings of the sweep beside it, as a config file.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use toml::Value;

use crate::error::{Error, Result, refuse};
use crate::input::config::{Config, DEFAULT_STOP, VERSION_KEYS};
use crate::input::{MOST_CONFIG_BYTES, config};
use crate::models::Kind;
use crate::parallel::{Comm, launch};
use crate::settings::header::{CONFIG_FILE, SLURM_JOB_ID};
use crate::settings::{Parameters, Schema, Settings, values};
use crate::store::RunPaths;
use crate::store::system_failure::SystemFailure;
use crate::sweep::design::{Axis, Design};
use crate::sweep::point_summary::PointSummary;
use crate::text;

/// One version covers all of a sweep's files.
pub const FORMAT_VERSION: u64 = 3;

pub struct Sidecar {
    pub design: Design,
    pub format_version: u64,
    /// The release that began the sweep.
    pub program_version: String,
    /// The SLURM job that began the sweep. A requeued job recognises its files by this.
    pub slurm_job_id: Option<u64>,
    /// The name of the config file of a model of rules, by which figures call the model.
    pub config_file: Option<String>,
}

pub fn path(paths: &RunPaths) -> PathBuf {
    paths.beside("toml")
}

/// Whether the sweep at `paths` has settings. It fails if the system does not let them be
/// read, since they may still be good, and if the path is a pipe or the like, where reading could hang.
pub fn is_present(paths: &RunPaths) -> Result<bool> {
    let path = path(paths);
    let refusal = |error| SystemFailure::from(&error).refusal(&path.to_string_lossy());
    match fs::metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Ok(file) if !file.is_file() => {
            refuse!(
                "{} is a folder, a pipe or a device; move it, or choose another `output`",
                path.display()
            )
        }
        _ => fs::read(&path).map(|_| true).map_err(refusal),
    }
}

/// The SLURM job that began the sweep at `paths`, if any did.
pub fn slurm_job_of(paths: &RunPaths) -> Result<Option<u64>> {
    paths.refresh_folder();
    Ok(is_present(paths)?.then(|| Sidecar::read(paths).ok()?.slurm_job_id).flatten())
}

impl Sidecar {
    pub fn new(design: Design, config_file: Option<String>) -> Self {
        let program_version = env!("CARGO_PKG_VERSION").into();
        Self {
            design,
            format_version: FORMAT_VERSION,
            program_version,
            slurm_job_id: launch::slurm_job_id(),
            config_file,
        }
    }

    /// Whether it was begun by a release with other defaults for `stop` and for time averages.
    pub fn has_earlier_defaults(&self) -> bool {
        self.format_version < 3
    }

    /// Adds to the `given` settings those that the sweep keeps when it is resumed: the stream version
    /// of its rows, and any defaults of an earlier release that the `given` settings do not override.
    pub fn add_kept_settings(&self, given: &mut Settings) {
        given.set("stream-version", self.design.fixed["stream-version"].clone());
        let has_parallel_default = given["stream-version"].as_integer() < Some(3);
        let mut kept = Vec::from_iter(has_parallel_default.then_some("schedule"));
        if self.has_earlier_defaults() {
            kept.push("stop");
            kept.extend(given.has("measure").then_some("sample-every"));
        }
        for key in kept {
            if let Some(value) = self.design.fixed.get(key).filter(|_| !given.overrides(key)) {
                given.set(key, value.clone());
            }
        }
    }

    /// Why this release would give the sweep other rows than the one that began it, if it would.
    pub fn incompatibility(&self, summary: &PointSummary) -> Option<&'static str> {
        if summary.outdated_seed.is_some() {
            return Some("its seeds are of an earlier stream version, and give other runs now");
        }
        match summary.measures.first().filter(|_| self.has_earlier_defaults())? {
            _ if summary.may_cut_short => Some(
                "its runs can stop while their measures still change, and it averaged their last states over the remaining steps",
            ),
            (layout, _) if layout.plan.needs().length => {
                Some("it left out the correlation lengths that were beyond its range")
            }
            _ => None,
        }
    }

    pub fn read(paths: &RunPaths) -> Result<Self> {
        let name = path(paths).to_string_lossy().into_owned();
        let mut config = Config::read(&name, &Comm::single())?;
        let vary = config.take("vary").as_ref().map(config::variations).unwrap_or_default();
        let keeps_last = config.take("keep-last").is_some_and(|entry| entry.value == true.into());
        let has_default_stop = config.take(DEFAULT_STOP).is_some();
        let slurm_job_id = config.take(SLURM_JOB_ID).and_then(|job| values::whole(job.value).ok());
        let config_file = config.take(CONFIG_FILE).map(|name| values::to_text(&name.value));
        let mut text = |key: &str| match config.take(key) {
            Some(entry) => Ok(values::to_text(&entry.value)),
            None => refuse!("{name} has no {key}, so it is not what a sweep wrote"),
        };
        let whole =
            |text: String| values::whole(text).map_err(|e| Error::input(format!("{name}: {e}")));
        let format_version = whole(text(VERSION_KEYS[0])?)?;
        if format_version > FORMAT_VERSION {
            refuse!(
                "{} has the newer format version {format_version}, and this release reads up to \
                 {FORMAT_VERSION}; use a newer rps-hpc",
                paths.name
            );
        }
        let (stream_version, program_version) = (text("stream_version")?, text(VERSION_KEYS[1])?);
        let (seed, runs, model) = (whole(text("seed")?)?, whole(text("runs")?)?, text("model")?);
        let Some(kind) = Kind::named(&model) else {
            refuse!("{name} is of the unknown model {model:?}; use a newer rps-hpc");
        };
        let mut settings = config.settings(kind, &Schema::of(kind))?;
        let stream_version = values::stream_version(stream_version.into()).map_err(|advice| {
            Error::input(format!("{name} has an unknown stream_version: {advice}"))
        })?;
        settings.set("stream-version", stream_version as i64);
        let design = Design::new(kind, &settings, &vary, runs.max(1), seed);
        let mut design = design.map_err(|cause| Error::input(format!("{name}: {cause}")))?;
        (design.keeps_last, design.has_default_stop) = (keeps_last, has_default_stop);

        Ok(Self { design, format_version, program_version, slurm_job_id, config_file })
    }

    /// The names of the species of the point that has most, or none if the settings do not tell.
    pub fn species(&self) -> Vec<String> {
        let Design { kind, fixed, axes, .. } = &self.design;
        let mut settings = fixed.clone();
        let numbers =
            axes.iter().filter(|axis| axis.key == "species").flat_map(|axis| &axis.values);
        if let Some(most) = numbers.filter_map(|number| number.parse::<i64>().ok()).max() {
            settings.set("species", most);
        }
        let species = Parameters::from_settings(*kind, &settings).and_then(|model| model.species());
        species.unwrap_or_default().into_iter().map(|species| species.name).collect()
    }

    /// The file's keys and values, in the order in which they are written.
    pub fn entries(&self) -> Vec<(&str, Value)> {
        let Design { kind, fixed, axes, seed, runs, .. } = &self.design;
        let mut entries = vec![
            (VERSION_KEYS[0], (self.format_version as i64).into()),
            ("stream_version", fixed["stream-version"].clone()),
            (VERSION_KEYS[1], self.program_version.clone().into()),
            ("model", kind.name().into()),
            ("seed", (*seed as i64).into()),
            ("runs", (*runs as i64).into()),
            ("vary", Vec::from_iter(axes.iter().map(Axis::text)).into()),
        ];
        entries.extend(self.slurm_job_id.map(|job| (SLURM_JOB_ID, (job as i64).into())));
        entries.extend(self.config_file.clone().map(|name| (CONFIG_FILE, name.into())));
        entries.extend(self.design.keeps_last.then_some(("keep-last", true.into())));
        if self.design.has_default_stop && !self.has_earlier_defaults() {
            entries.extend(fixed.get("stop").map(|stop| (DEFAULT_STOP, stop.clone())));
        }
        let stored = |value| values::from_text(&values::to_text(value));
        let settings =
            fixed.iter().filter(|(key, _)| !["kernel", "stream-version"].contains(&key.as_str()));
        entries.extend(settings.map(|(key, value)| (&**key, stored(value))));
        entries
    }

    /// Refuses settings that are too long to be read back.
    pub fn check_readable(&self) -> Result<()> {
        if self.text().len() as u64 > MOST_CONFIG_BYTES {
            let limit = text::bytes(MOST_CONFIG_BYTES);
            refuse!(
                "written out, the values of `vary` are over the limit of {limit}; split the sweep"
            );
        }
        Ok(())
    }

    pub fn text(&self) -> String {
        self.entries().iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
    }
}
