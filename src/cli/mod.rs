//! The command-line front end: it parses flags, calls the engine, prints, and sets the exit status.

mod averages;
mod batch;
mod duel;
mod flags;
mod idle_attempts;
mod intervals;
mod job;
mod messages;
mod probe;
mod process;
mod resume;
mod run_as_start;
mod spatial;
mod study;
mod summary;
mod sweep;
mod tallies;

use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches, Parser, Subcommand};

use self::batch::BatchFlags;
use self::duel::DuelFlags;
use self::flags::study::{ExportFlags, MovieFlags, PlotFlags};
use self::messages::status;
use self::process::{as_job, on_all_ranks, on_first_process};
use self::study::{analyze, export, info, movie, plot};
use crate::error::Result;
use crate::models::Kind;
use crate::parallel::{Comm, launch, mpi};
use crate::simd::Isa;
use crate::store;
use crate::view::terminal::Channel;

/// Rock-paper-scissors at scale. Run it as one process, or on any number of ranks with mpirun or srun.
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process has only one")]
enum Command {
    /// For job scripts: start a run or a sweep with the script's defaults, or resume it if its file exists
    #[command(
        override_usage = "rps-hpc batch [--print-output] COMMAND [DEFAULTS]... [-- FLAGS...]",
        after_help = "Example:\n  srun rps-hpc batch grid --size 65536 -o \"job$SLURM_JOB_ID.h5\" -- \"$@\""
    )]
    Batch(BatchFlags),

    /// Show a run's or a sweep's settings, progress, outcome and contents
    Info(info::InfoFlags),

    /// Draw a run's populations and snapshots, or a sweep's curves, as PNG or SVG
    #[command(
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc plot war.h5\n  \
            rps-hpc plot war.h5 --panel snapshots --steps 0,last --crop 0,0,200,200 -o corner.svg"
    )]
    Plot(PlotFlags),

    /// Make a movie of a run's snapshots: a GIF, an animated PNG, or numbered frames
    #[command(
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc movie war.h5 -o war.gif\n  \
            rps-hpc movie war.h5 --steps 200:800 -o frame-%04d.png"
    )]
    Movie(MovieFlags),

    /// Measure a run's densities, oscillation and spatial patterns, or print a sweep's results as a table
    #[command(args_override_self = true)]
    Analyze(analyze::AnalyzeFlags),

    /// Export a run's populations or a snapshot as CSV, its snapshots as XDMF for ParaView, or its parts as one run file
    #[command(
        args_override_self = true,
        after_help = "Examples:\n  \
            rps-hpc export war.h5 -o series.csv\n  \
            rps-hpc export war.h5 --step last -o cells.csv\n  \
            rps-hpc export war.h5 -o war.xdmf\n  \
            rps-hpc export war.h5 -o joined.h5"
    )]
    Export(ExportFlags),

    /// Play two ranks against each other: a lesson in point-to-point and collective MPI
    #[command(
        allow_negative_numbers = true,
        args_override_self = true,
        after_help = "Example:\n  mpirun -n 2 rps-hpc duel --mode collective"
    )]
    Duel(DuelFlags),

    /// Print a script that lets a shell complete commands and flags
    #[command(after_help = "Example:\n  source <(rps-hpc completions bash)")]
    Completions {
        /// The shell to write the script for
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// Runs the command on the command line. The exit status is the same on every rank.
pub fn main() -> ExitCode {
    probe::install();
    launch::prepare_environment();
    let status = flags::plain(program()).try_get_matches().and_then(|matches| dispatch(&matches));
    status.unwrap_or_else(|usage| print_usage(&usage)).into()
}

/// The parser of all the commands, with the models' commands listed first.
fn program() -> clap::Command {
    let models =
        Kind::ALL.map(spatial::command).into_iter().chain([sweep::command(), resume::command()]);
    Cli::augment_args(clap::Command::new("rps-hpc").subcommands(models)).version(version())
}

/// What `--version` prints.
fn version() -> String {
    let available = Vec::from_iter(Isa::available().map(Isa::name)).join(", ");
    let (version, mpi, hdf5) = (env!("CARGO_PKG_VERSION"), mpi::library(), store::library());
    let widest = Isa::widest().name();
    format!(
        "{version}\nMPI      {mpi}\nHDF5     {hdf5}\nvectors  {widest} (this processor has {available})"
    )
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut program = program().mut_subcommand("sweep", |_| sweep::command_to_complete());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "rps-hpc", &mut script);
    // For bash, `clap_complete` spells a program's name that has a hyphen in two different ways, so that
    // its script would find no flags.
    Channel::Output.write(&String::from_utf8_lossy(&script).replace("rps__subcmd__hpc", "rps__hpc"))
}

/// Runs the chosen command, and returns its exit status.
fn dispatch(matches: &ArgMatches) -> Result<u8, clap::Error> {
    let (name, flags) = matches.subcommand().expect("a command is required");
    if let Some(kind) = Kind::named(name) {
        let settings = |world: &Comm| spatial::with_config(kind, flags::given(flags), world);
        return Ok(as_job(|process, world| {
            spatial::simulate(kind, &settings(world)?, false, process, world)
        }));
    }
    if name == "sweep" {
        let request = sweep::Request::new(flags)?;
        return Ok(as_job(|process, world| sweep::sweep(&request, process, world)));
    }
    if name == "resume" {
        let (file, given) =
            (flags.get_one::<String>("file").expect("it is required"), flags::given(flags));
        return Ok(as_job(|process, world| resume::resume(file, &given, process, world)));
    }
    Ok(match Cli::from_arg_matches(matches)?.command {
        Command::Batch(flags) => batch::batch(&flags)?,
        Command::Duel(flags) => on_all_ranks(|world| duel::play(&flags, world)),
        Command::Info(flags) => on_first_process(|| info::info(&flags)),
        Command::Plot(flags) => on_first_process(|| plot::plot(flags)),
        Command::Movie(flags) => on_first_process(|| movie::movie(&flags)),
        Command::Analyze(flags) => on_first_process(|| analyze::analyze(&flags)),
        Command::Export(flags) => on_first_process(|| export::export(&flags)),
        Command::Completions { shell } => on_first_process(|| print_completions(shell)),
    })
}

/// Prints help, the version or a usage error, once. Without a launcher it does not start MPI,
/// which a login node may refuse.
///
/// # Collective
fn print_usage(message: &clap::Error) -> u8 {
    let print = |comm: &Comm| {
        if comm.is_root() {
            let _ = message.print();
        }
        comm.barrier();
    };
    if launch::has_launcher() {
        mpi::with_world(print)
    } else {
        print(&Comm::single())
    }
    if message.use_stderr() { status::BAD_INPUT } else { status::DONE }
}
