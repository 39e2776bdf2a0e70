//! The spatial models by name. An entry here gives one its command, `resume` and `sweep`.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::typed::Typed;
use super::{BotsFlags, EcologyFlags, EndFlags, Files, GridFlags, StartFlags};
use crate::error::Result;
use crate::init::FromFile;
use crate::models::{self, Scenario};

pub struct Kind {
    pub name: &'static str,
    pub about: &'static str,
    pub examples: [&'static str; 2],
    /// Whether every starting file tells the size.
    has_size_of_its_start: bool,
    add_flags: fn(Command) -> Command,
    resolve: fn(&ArgMatches, &StartFlags, &mut Files) -> Result<Box<dyn Scenario>>,
}

pub static KINDS: [Kind; 3] = [
    Kind {
        name: "grid",
        about: "Play the war game: gestures on a table move, and challenge their neighbours",
        examples: ["--size 15 --watch --no-output", "--size 4096 --seed 7 -o war.h5"],
        has_size_of_its_start: true,
        add_flags: GridFlags::augment_args,
        resolve: |own, start, files| {
            Ok(Box::new(flags_in::<GridFlags>(own).resolve(start, files)?))
        },
    },
    Kind {
        name: "bots",
        about: "Let bots wander in continuous space, and convert the prey that they meet",
        examples: ["--size 100 --counts 100 --watch --no-output", "--speed 2 --seed 7 -o waves.h5"],
        has_size_of_its_start: false,
        add_flags: BotsFlags::augment_args,
        resolve: |own, start, files| {
            Ok(Box::new(flags_in::<BotsFlags>(own).resolve(start, files)?))
        },
    },
    Kind {
        name: "ecology",
        about: "Run the ecologists' lattice: species that prey on each other, reproduce and move",
        examples: [
            "--size 200 --watch --no-output",
            "--size 1000 --mobility 3e-5 --species 5 --beats 1,3",
        ],
        has_size_of_its_start: true,
        add_flags: EcologyFlags::augment_args,
        resolve: |own, start, files| {
            Ok(Box::new(flags_in::<EcologyFlags>(own).resolve(start, files)?))
        },
    },
];

/// The `matches` must come from a command that has these flags.
pub fn flags_in<T: FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).expect("the command has these flags")
}

impl Kind {
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name))
    }

    /// With the flags that decide how a run ends, but for its seed.
    pub fn command(&self) -> Command {
        let command = StartFlags::augment_args((self.add_flags)(Command::new(self.name)));
        let command = EndFlags::augment_args(command);
        let alias = match models::step_noun(self.name) {
            "round" => Some("rounds"),
            "generation" => Some("generations"),
            _ => None,
        };
        (command.allow_negative_numbers(true).args_override_self(true))
            .mut_arg("steps", |steps| steps.visible_aliases(alias))
    }

    /// # Collective
    /// Unless the `files` have been read before.
    pub fn scenario(&self, matches: &ArgMatches, files: &mut Files) -> Result<Box<dyn Scenario>> {
        let mut start: StartFlags = flags_in(matches);
        [start.has_size, start.has_counts] = ["size", "counts"]
            .map(|flag| matches.value_source(flag) == Some(ValueSource::CommandLine));
        let scenario = (self.resolve)(matches, &start, files)?;
        Ok(match files.init.clone() {
            Some(init) => Box::new(FromFile { scenario, keys: init.keys(), init: Some(init) }),
            None => scenario,
        })
    }

    /// The `flags`, and the `keys` of a config file that they do not displace.
    pub fn merge(&self, flags: &Typed, mut keys: Typed) -> Typed {
        if self.has_size_of_its_start && flags.has("init") {
            keys.remove("size");
        }
        // Counts beside a file are the file's own.
        if keys.has("init") && flags.has("start") {
            keys.remove("counts");
        }
        flags.over(keys)
    }
}
