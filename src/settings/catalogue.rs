//! The spatial models by name. An entry here gives one its command, `resume` and `sweep`.

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::{BotsFlags, EcologyFlags, EndFlags, Files, GridFlags};
use crate::error::Result;
use crate::models::{self, Scenario};

pub struct Kind {
    pub name: &'static str,
    pub about: &'static str,
    pub examples: [&'static str; 2],
    add_flags: fn(Command) -> Command,
    resolve: fn(&ArgMatches, &mut Files) -> Result<Box<dyn Scenario>>,
}

pub static KINDS: [Kind; 3] = [
    Kind {
        name: "grid",
        about: "Play the war game: gestures on a table move, and challenge their neighbours",
        examples: ["--size 15 --watch --no-output", "--size 4096 --seed 7 -o war.h5"],
        add_flags: GridFlags::augment_args,
        resolve: |matches, _| Ok(Box::new(flags_in::<GridFlags>(matches).resolve()?)),
    },
    Kind {
        name: "bots",
        about: "Let bots wander in continuous space, and convert the prey that they meet",
        examples: ["--size 100 --counts 100 --watch --no-output", "--speed 2 --seed 7 -o waves.h5"],
        add_flags: BotsFlags::augment_args,
        resolve: |matches, _| Ok(Box::new(flags_in::<BotsFlags>(matches).resolve()?)),
    },
    Kind {
        name: "ecology",
        about: "Run the ecologists' lattice: species that prey on each other, reproduce and move",
        examples: [
            "--size 200 --watch --no-output",
            "--size 1000 --mobility 3e-5 --species 5 --beats 1,3",
        ],
        add_flags: EcologyFlags::augment_args,
        resolve: |matches, files| Ok(Box::new(flags_in::<EcologyFlags>(matches).resolve(files)?)),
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
        let command = EndFlags::augment_args((self.add_flags)(Command::new(self.name)));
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
        (self.resolve)(matches, files)
    }
}
