//! From a run file's `config` back to settings, through the same checks as flags.

use clap::Args;
use toml::Table;

use super::typed::{Typed, as_typed};
use super::{Files, Kind, RunFlags, RunSettings, flags_in};
use crate::error::{Result, refuse};
use crate::models::{Kernel, Scenario};
use crate::parallel::Team;

pub fn from_config(
    model: &str,
    config: &Table,
    kernel: Kernel,
) -> Result<(Box<dyn Scenario>, RunSettings)> {
    let Some(kind) = Kind::named(model) else { refuse!("there is no model {model:?}") };
    let flags = config.iter().map(|(key, value)| (key.clone(), Some(as_typed(value))));
    let mut typed = Typed(flags.collect());
    typed.set("kernel", kernel.name());
    let matches = typed.parse(&mut RunFlags::augment_args(kind.command()))?;
    let scenario = kind.scenario(&matches, &mut Files::new(&Team::solo()))?;
    Ok((scenario, flags_in::<RunFlags>(&matches).resolve(flags_in(&matches), || 0)))
}
