//! The `batch` command: it runs a job script's model or sweep, and lets the flags of whoever
//! submits the job override the script's.

mod existing;
mod run;

use clap::error::ErrorKind;
use clap::{ArgMatches, Command};

use self::run::BatchRun;
use super::process::{as_job, on_first_process};
use super::{flags, spatial, sweep};
use crate::error::Result;
use crate::models::Kind;
use crate::parallel::Comm;
use crate::view::terminal::Channel;

#[derive(clap::Args)]
pub struct BatchFlags {
    /// Only print the name of the file that it would write, if it has one
    #[arg(long)]
    print_output: bool,

    /// A model or sweep, with the script's default flags; then --, and the flags that override them
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true, num_args = 1..)]
    words: Vec<String>,
}

/// Returns the exit status.
pub fn batch(BatchFlags { print_output, words }: &BatchFlags) -> Result<u8, clap::Error> {
    let (name, words) = words.split_first().expect("a command is required");
    let mut parts = words.splitn(2, |word| word == "--");
    // The first call parses the script's defaults, and the second the user's flags.
    let mut parse = |command: Command| -> Result<ArgMatches, clap::Error> {
        let command = command.bin_name(format!("rps-hpc {name}")).no_binary_name(true);
        flags::plain(command).try_get_matches_from(parts.next().unwrap_or_default())
    };
    let print = |file: Option<String>| -> Result<()> {
        file.map_or(Ok(()), |file| Channel::Output.write(&format!("{file}\n")))
    };
    if let Some(kind) = Kind::named(name) {
        let mut given = || parse(spatial::command(kind)).map(|matches| flags::given(&matches));
        let run = BatchRun { kind, defaults: given()?, flags: given()? };
        return Ok(match print_output {
            true => on_first_process(|| print(run.output()?)),
            false => as_job(|process, world| run.play(process, world)),
        });
    }
    if name != "sweep" {
        let cause = format!("batch runs a spatial model or sweep, not {name:?}\n");
        return Err(clap::Error::raw(ErrorKind::InvalidSubcommand, cause));
    }
    let defaults = sweep::Request::new(&parse(sweep::command())?)?;
    let request = sweep::Request::new(&parse(sweep::command())?)?.with_defaults(defaults);
    Ok(match print_output {
        true => on_first_process(|| print(request.settings(&Comm::single())?.2.output)),
        false => as_job(|process, world| sweep::sweep(&request, process, world)),
    })
}
