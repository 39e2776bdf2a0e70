//! The `completions` command.

use clap_complete::Shell;

use super::sweep;
use crate::error::Result;
use crate::view::terminal::Channel;

pub fn print(program: clap::Command, shell: Shell) -> Result<()> {
    let mut program = program.mut_subcommand("sweep", |_| sweep::command_to_complete());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "rps-hpc", &mut script);
    // For bash, `clap_complete` spells a program's name that has a hyphen in two different ways, so that
    // its script would find no flags.
    Channel::Output.write(&String::from_utf8_lossy(&script).replace("rps__subcmd__hpc", "rps__hpc"))
}
