//! From a run file's `config` back to settings, through the same checks as flags.

use clap::Args;
use toml::Table;

use super::typed::{Typed, as_typed};
use super::{Files, INIT_KEYS, Kind, RunFlags, RunSettings, flags_in, values};
use crate::error::{Result, refuse};
use crate::init::FromFile;
use crate::models::{Kernel, Scenario};
use crate::parallel::Team;
use crate::store::Archive;

/// Only the settings know the extent of the bots' world.
pub fn open_archive(name: &str) -> Result<Archive> {
    Archive::open(name, |settings| values::extent(&as_typed(settings.get("size")?)).ok())
}

pub fn from_config(
    model: &str,
    config: &Table,
    kernel: Kernel,
) -> Result<(Box<dyn Scenario>, RunSettings)> {
    let Some(kind) = Kind::named(model) else { refuse!("there is no model {model:?}") };
    let (keys, own): (Table, Table) =
        config.clone().into_iter().partition(|(key, _)| INIT_KEYS.contains(&&**key));
    let flags = own.iter().map(|(key, value)| (key.clone(), Some(as_typed(value))));
    let mut typed = Typed(flags.collect());
    typed.set("kernel", kernel.name());
    let matches = typed.parse(&mut RunFlags::augment_args(kind.command()))?;
    let mut scenario = kind.scenario(&matches, &mut Files::new(&Team::solo()))?;
    if !keys.is_empty() {
        scenario = Box::new(FromFile { scenario, keys, init: None });
    }
    Ok((scenario, flags_in::<RunFlags>(&matches).resolve(flags_in(&matches), || 0)))
}
