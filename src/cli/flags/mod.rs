//! The commands' flags and their help.
//!
//! The flag of a setting declares only its name and its help. Its default, its check and its conflicts
//! come from the setting's key.

mod declare;
pub mod models;
pub mod options;
pub mod study;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ColorChoice, Command};

pub use self::declare::{flag, with_flags};
use self::study::{ExportFlags, MovieFlags, PlotFlags};
use crate::error::Error;
use crate::models::Kind;
use crate::parallel::launch;
use crate::settings::Settings;

/// The settings that were given on the command line, without any defaults.
pub fn given(matches: &ArgMatches) -> Settings {
    let mut settings = Settings::default();
    let is_given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
    for id in matches.ids().map(clap::Id::as_str).filter(is_given) {
        let texts = matches.get_raw(id).into_iter().flatten();
        let mut texts = Vec::from_iter(texts.map(|text| text.to_string_lossy().into_owned()));
        match id {
            "vary" | "rule" | "param" | "let" => settings.set(id, texts),
            _ => settings.set(id, texts.pop().unwrap_or_default()),
        }
    }
    settings
}

/// The names of the flags that a message may spell: those of runs, sweeps, figures, movies and exports.
pub fn all_keys() -> impl Iterator<Item = String> {
    let studies = [PlotFlags::augment_args, MovieFlags::augment_args, ExportFlags::augment_args];
    let studies = studies.map(|add| Vec::from_iter(add(Command::new("")).get_arguments().cloned()));
    let jobs =
        Kind::ALL.map(models::of).into_iter().chain([options::of_run(), options::of_sweep()]);
    jobs.chain(studies).flatten().filter_map(|flag| flag.get_long().map(str::to_owned))
}

/// Limits the width of the help, and turns its colours off under a launcher, because Open MPI makes
/// standard output look like a terminal even when it goes to a file.
pub fn plain(command: Command) -> Command {
    let colour = if launch::has_launcher() { ColorChoice::Never } else { ColorChoice::Auto };
    command.color(colour).max_term_width(100)
}

/// Turns the parser's complaint into an error of one line, for flags that can be parsed only after MPI has started.
pub fn refusal(error: clap::Error) -> Error {
    let message = error.to_string();
    let cause = message.lines().map(str::trim).take_while(|line| !line.is_empty());
    Error::input(Vec::from_iter(cause).join(" ").trim_start_matches("error: ").to_owned())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn messages_may_name_the_flags_of_figures_but_not_their_arguments() {
        let is_key = |name| all_keys().any(|key| key == name);
        assert!(["size", "runs", "panel", "across", "fps", "step"].into_iter().all(is_key));
        assert!(!is_key("file") && !is_key("files"));
    }

    #[test]
    fn every_setting_has_a_flag_and_takes_its_listed_choices() {
        for kind in Kind::ALL {
            for (schema, flags) in [
                (options::run_schema(kind), options::of_run()),
                (options::sweep_schema(Some(kind)), options::of_sweep()),
            ] {
                let flags = [models::of(kind), flags].concat();
                let keys = flags.iter().map(|flag| flag.get_id().as_str());
                assert_eq!(BTreeSet::from_iter(keys), schema.keys().chain(["config"]).collect());
                for flag in &flags {
                    for choice in flag.get_possible_values() {
                        let checked =
                            schema.check(flag.get_id().as_str(), &choice.get_name().into());
                        assert_eq!(checked, Ok(()));
                    }
                }
            }
        }
    }
}
