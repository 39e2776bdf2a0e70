//! The commands: wiring, messages and exit statuses.

mod duel;
mod job;
mod resume;
mod spatial;
mod study;
mod summary;

use std::time::Duration;

use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::duel::DuelFlags;
use self::job::Lifetime;
use self::resume::ResumeFlags;
use self::spatial::SpatialFlags;
use self::study::{analyze, export, info, movie, plot};
use crate::error::{Error, Result, status};
use crate::models::Scenario;
use crate::parallel::{Team, launch};
use crate::settings::{BotsFlags, EcologyFlags, GridFlags};
use crate::store;
use crate::view::terminal::Channel;

/// Rock-paper-scissors at scale. Run it on its own, or on any number of ranks with mpirun or srun.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play the war game: gestures on a table move, and challenge their neighbours
    #[command(
        allow_negative_numbers = true,
        args_override_self = true,
        mut_arg("steps", |steps| steps.visible_alias("rounds")),
        after_help = "Examples:\n  \
            rps-hpc grid --size 15 --watch --no-output\n  \
            mpirun -n 4 rps-hpc grid --size 4096 --seed 7 -o war.h5"
    )]
    Grid {
        #[command(flatten)]
        game: GridFlags,
        #[command(flatten)]
        flags: SpatialFlags,
    },

    /// Let bots wander in continuous space, and convert the prey that they meet
    #[command(
        allow_negative_numbers = true,
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc bots --size 100 --counts 100 --watch --no-output\n  \
            mpirun -n 4 rps-hpc bots --speed 2 --seed 7 -o waves.h5"
    )]
    Bots {
        #[command(flatten)]
        game: BotsFlags,
        #[command(flatten)]
        flags: SpatialFlags,
    },

    /// Run the ecologists' lattice: species that prey on each other, reproduce and move
    #[command(
        allow_negative_numbers = true,
        args_override_self = true,
        mut_arg("steps", |steps| steps.visible_alias("generations")),
        after_help = "Examples:\n  \
            rps-hpc ecology --size 200 --watch --no-output\n  \
            mpirun -n 4 rps-hpc ecology --size 1000 --mobility 3e-5 --species 5 --beats 1,3"
    )]
    Ecology {
        #[command(flatten)]
        game: EcologyFlags,
        #[command(flatten)]
        flags: SpatialFlags,
    },

    /// Carry a stopped run on, or extend a finished one, on any number of ranks
    #[command(
        allow_negative_numbers = true,
        args_override_self = true,
        after_help = "Examples:\n  \
            mpirun -n 4 rps-hpc resume war.h5\n  \
            rps-hpc resume war.h5 --steps 5000 --stop never"
    )]
    Resume(ResumeFlags),

    /// Show a run file's settings, progress, outcome and contents
    Info(info::InfoFlags),

    /// Draw a run's populations and snapshots, as PNG or SVG
    #[command(
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc plot war.h5\n  \
            rps-hpc plot war.h5 --panel snapshots --steps 0,last --crop 0,0,200,200 -o corner.svg"
    )]
    Plot(plot::PlotFlags),

    /// Make a movie of a run's snapshots: a GIF, an animated PNG, or numbered frames
    #[command(
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc movie war.h5 -o war.gif\n  \
            rps-hpc movie war.h5 --steps 200:800 -o frame-%04d.png"
    )]
    Movie(movie::MovieFlags),

    /// Measure a run's densities, its oscillation and the patterns in its snapshots
    #[command(args_override_self = true)]
    Analyze(analyze::AnalyzeFlags),

    /// Write a run's series or a snapshot as CSV, or an XDMF file for ParaView
    #[command(
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc export war.h5 -o series.csv\n  \
            rps-hpc export war.h5 --step last -o cells.csv\n  \
            rps-hpc export war.h5 -o war.xdmf"
    )]
    Export(export::ExportFlags),

    /// Play two ranks against each other: a lesson in point-to-point and collective MPI
    #[command(
        allow_negative_numbers = true,
        args_override_self = true,
        after_help = "Example:\n  mpirun -n 2 rps-hpc duel --mode collective"
    )]
    Duel(DuelFlags),
}

/// Returns the exit status, which is the same on every rank.
pub fn main() -> u8 {
    match parse() {
        Ok(Cli { command: Command::Grid { game, flags } }) => play(|_| game.resolve(), &flags),
        Ok(Cli { command: Command::Bots { game, flags } }) => play(|_| game.resolve(), &flags),
        Ok(Cli { command: Command::Ecology { game, flags } }) => {
            play(|world| game.resolve(world), &flags)
        }
        Ok(Cli { command: Command::Resume(flags) }) => {
            let lifetime = Lifetime::begin();
            on_all_ranks(|world| resume::resume(&flags, &lifetime, world))
        }
        Ok(Cli { command: Command::Duel(flags) }) => {
            on_all_ranks(|world| duel::play(&flags, world))
        }
        Ok(Cli { command: Command::Info(flags) }) => study::run(|| info::info(&flags)),
        Ok(Cli { command: Command::Plot(flags) }) => study::run(|| plot::plot(&flags)),
        Ok(Cli { command: Command::Movie(flags) }) => study::run(|| movie::movie(&flags)),
        Ok(Cli { command: Command::Analyze(flags) }) => study::run(|| analyze::analyze(&flags)),
        Ok(Cli { command: Command::Export(flags) }) => study::run(|| export::export(&flags)),
        Err(message) => print_usage(&message),
    }
}

fn play<S: Scenario>(resolve: impl FnOnce(&Team) -> Result<S>, flags: &SpatialFlags) -> u8 {
    let lifetime = Lifetime::begin();
    on_all_ranks(|world| spatial::play(&world.agree(resolve(world))?, flags, &lifetime, world))
}

/// Returns its exit status.
fn report(error: &Error) -> u8 {
    let _ = Channel::Error.write(&format!("error: {error}\n"));
    error.status()
}

fn parse() -> Result<Cli, clap::Error> {
    // Open MPI makes standard output look like a terminal even when it goes to a file.
    let colour = if launch::has_launcher() { ColorChoice::Never } else { ColorChoice::Auto };
    Cli::from_arg_matches(&Cli::command().color(colour).try_get_matches()?)
}

/// Prints help, the version or a usage error, once. Without a launcher it does not start MPI,
/// which a login node may refuse.
fn print_usage(message: &clap::Error) -> u8 {
    let print = |team: &Team| {
        if team.is_root() {
            let _ = message.print();
        }
        team.rest_until_all_arrive();
    };
    if launch::has_launcher() {
        launch::with_world(print)
    } else {
        print(&Team::solo())
    }
    if message.use_stderr() { status::BAD_INPUT } else { status::DONE }
}

/// Runs a `command` that fails on all ranks or on none, and reports its failure once.
fn on_all_ranks(command: impl FnOnce(&Team) -> Result<u8>) -> u8 {
    store::start_library();
    launch::with_world(|world| {
        if let Some(mismatch) = launch::mismatch(world.size()) {
            return refuse_launcher(mismatch);
        }
        command(world).unwrap_or_else(|error| {
            if world.is_root() {
                report(&error);
            }
            // A launcher may kill the root as soon as another rank exits with a failure.
            world.rest_until_all_arrive();
            error.status()
        })
    })
}

/// Each process takes itself for the root, so the launcher's numbering decides which one speaks.
fn refuse_launcher(message: String) -> u8 {
    if launch::is_first_process() {
        report(&Error::Input(message));
    } else {
        // They cannot wait for each other, and the first to exit may get the rest killed.
        std::thread::sleep(Duration::from_secs(3));
    }
    status::BAD_INPUT
}
