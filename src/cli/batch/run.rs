//! A job script's run: begun if its file is not there yet, and otherwise resumed.

use std::path::Path;

use super::existing;
use crate::cli::process::ProcessContext;
use crate::cli::{resume, spatial};
use crate::error::{Result, refuse};
use crate::models::Kind;
use crate::parallel::{Comm, launch};
use crate::settings::Settings;
use crate::store::{self, RunPaths, StoredRun};
use crate::view::terminal::warn;

pub struct BatchRun {
    pub kind: Kind,
    /// The script's command line.
    pub defaults: Settings,
    /// The command line of the user who submits the job.
    pub flags: Settings,
}

impl BatchRun {
    /// The script's settings and the user's, each with the keys of the config file that it names.
    ///
    /// # Collective
    fn with_configs(&self, world: &Comm) -> Result<[Settings; 2]> {
        let read = |flags: &Settings| spatial::with_config(self.kind, flags.clone(), world);
        let defaults = read(&self.defaults)?;
        // A requeued job that finds its own file can do without a config file that has gone.
        let name = defaults.text("output").filter(|_| !self.flags.has("output"));
        let has_its_file = name.map_or(Ok(false), |name| has_begun_before(&name, world))?;
        let given = read(&self.flags)
            .or_else(|error| has_its_file.then(|| self.flags.clone()).ok_or(error))?;
        Ok([defaults, given])
    }

    pub fn output(&self) -> Result<Option<String>> {
        let [defaults, given] = self.with_configs(&Comm::single())?;
        output_of(&given.over(defaults, self.kind))
    }

    /// Begins or resumes the run, and returns the exit status.
    ///
    /// # Collective
    pub fn play(&self, process: &ProcessContext, world: &Comm) -> Result<u8> {
        let [defaults, given] = self.with_configs(world)?;
        let for_new_run = || self.for_new_run(defaults.clone(), &given, world);
        let mut all = given.over(defaults.clone(), self.kind);
        let name = output_of(&all)?;
        let has_begun = name.as_ref().map_or(Ok(false), |name| has_begun_before(name, world))?;
        let replaces = all.has("force") && !has_begun;
        let Some(name) = name.filter(|name| !replaces && exists(name, world)) else {
            return spatial::simulate(self.kind, &for_new_run(), true, process, world);
        };
        let difference =
            existing::difference(self.kind, &name, &given, for_new_run, has_begun, world);
        // The script has named the file for this job, whose config may have been edited since.
        let is_named_by_script = has_begun && !given.has("output");
        if is_named_by_script {
            if let (Ok(Some(cause)), true) = (difference, world.is_root()) {
                warn(&format!("{name} keeps the settings that it began with: {cause}"));
            }
        } else if let Some(cause) = difference? {
            let force = if all.has("force") { "submit the job again" } else { "add --force" };
            refuse!(
                "{name} holds another run: {cause}; {force} to replace it, choose another \
                 --output, or give no settings to resume that run"
            );
        }
        // Only what the user has given moves the run's end.
        let from_user = if is_named_by_script { &self.flags } else { &given };
        all.retain(|key, _| {
            key != "watch" && (from_user.has(key) || !["steps", "stop"].contains(&key))
        });
        resume::resume(&name, &all, process, world)
    }

    /// # Collective
    fn for_new_run(&self, mut defaults: Settings, given: &Settings, world: &Comm) -> Settings {
        // A run file as the start sets the size, for bots too. The user has no way to unset the
        // script's size, so it is dropped here.
        let is_run = |name: &str| Path::new(name).is_file() && StoredRun::open(name).is_ok();
        if given.text("init").is_some_and(|name| world.on_root(|| is_run(&name))) {
            defaults.remove("size");
        }
        given.over(defaults, self.kind)
    }
}

/// # Collective
fn exists(name: &str, world: &Comm) -> bool {
    world.on_root(|| {
        RunPaths::of(name).refresh_folder();
        Path::new(name).exists()
    })
}

/// Whether this SLURM job began the run in the file `name` before it was requeued.
///
/// # Collective
fn has_begun_before(name: &str, world: &Comm) -> Result<bool> {
    world.on_root(|| launch::has_begun_before(|| store::slurm_job_of(&RunPaths::of(name))))
}

/// The run's file. The default name has a fresh seed in it, so a requeued job would not find it.
fn output_of(settings: &Settings) -> Result<Option<String>> {
    if !settings.has("output") && !settings.has("no-output") {
        refuse!("batch must know the run's file to resume it; add --output FILE, or --no-output");
    }
    Ok(settings.text("output"))
}
