//! The `batch` command: it runs a job script's model or sweep, and lets the flags of whoever
//! submits the job override the script's.

mod existing;
mod run;

use clap::error::ErrorKind;
use clap::{ArgMatches, Command};

use self::run::BatchRun;
use super::process::{as_job, on_first_process};
use super::{flags, sweep};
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

enum BatchJob {
    Run(BatchRun),
    Sweep(sweep::Request),
}

/// Returns the exit status.
pub fn batch(flags: &BatchFlags) -> Result<u8, clap::Error> {
    let request = BatchJob::new(&flags.words)?;
    let print = |name: String| Channel::Output.write(&format!("{name}\n"));
    Ok(match &request {
        _ if flags.print_output => on_first_process(|| request.output()?.map_or(Ok(()), print)),
        BatchJob::Run(run) => as_job(|process, world| run.play(process, world)),
        BatchJob::Sweep(request) => as_job(|process, world| sweep::sweep(request, process, world)),
    })
}

impl BatchJob {
    fn new(words: &[String]) -> Result<Self, clap::Error> {
        let (name, words) = words.split_first().expect("a command is required");
        let mut parts = words.splitn(2, |word| word == "--");
        let mut parse = |command: Command| -> Result<ArgMatches, clap::Error> {
            let command = command.bin_name(format!("rps-hpc {name}")).no_binary_name(true);
            flags::plain(command).try_get_matches_from(parts.next().unwrap_or_default())
        };
        if let Some(kind) = Kind::named(name) {
            let mut given =
                || parse(super::spatial::command(kind)).map(|matches| flags::given(&matches));
            return Ok(Self::Run(BatchRun { kind, defaults: given()?, flags: given()? }));
        }
        if name != "sweep" {
            let cause = format!("batch runs a spatial model or sweep, not {name:?}\n");
            return Err(clap::Error::raw(ErrorKind::InvalidSubcommand, cause));
        }
        let defaults = sweep::Request::new(&parse(sweep::command())?)?;
        Ok(Self::Sweep(sweep::Request::new(&parse(sweep::command())?)?.with_defaults(defaults)))
    }

    fn output(&self) -> Result<Option<String>> {
        match self {
            Self::Run(run) => run.output(),
            Self::Sweep(sweep) => Ok(sweep.settings(&Comm::single())?.2.output),
        }
    }
}
