//! From a run file's `config` back to settings, through the same checks as flags.

use clap::Parser;
use toml::{Table, Value};

use super::{BotsFlags, EcologyFlags, GridFlags, RunFlags, RunSettings};
use crate::error::{Error, Result};
use crate::models::{Kernel, Scenario};
use crate::parallel::Team;

#[derive(Parser)]
#[command(no_binary_name = true)]
enum Stored {
    Grid {
        #[command(flatten)]
        game: GridFlags,
        #[command(flatten)]
        run: RunFlags,
    },
    Ecology {
        #[command(flatten)]
        game: EcologyFlags,
        #[command(flatten)]
        run: RunFlags,
    },
    Bots {
        #[command(flatten)]
        game: BotsFlags,
        #[command(flatten)]
        run: RunFlags,
    },
}

pub fn from_config(
    model: &str,
    config: &Table,
    kernel: Kernel,
) -> Result<(Box<dyn Scenario>, RunSettings)> {
    let flags = config.iter().map(|(key, value)| format!("--{key}={}", as_typed(value)));
    let words = [model.to_owned(), format!("--kernel={}", kernel.name())].into_iter().chain(flags);
    let stored = Stored::try_parse_from(words).map_err(|error| {
        let message = error.to_string();
        let cause = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Error::Input(cause.to_owned())
    })?;
    let (scenario, run): (Box<dyn Scenario>, _) = match stored {
        Stored::Grid { game, run } => (Box::new(game.resolve()?), run),
        Stored::Ecology { game, run } => (Box::new(game.resolve(&Team::solo())?), run),
        Stored::Bots { game, run } => (Box::new(game.resolve()?), run),
    };
    Ok((scenario, run.resolve(|| 0)))
}

/// As it would follow its flag.
pub fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(values) if values.iter().all(|own| own.is_integer() || own.is_float()) => {
            values.iter().map(as_typed).collect::<Vec<_>>().join(",")
        }
        _ => value.to_string(),
    }
}
