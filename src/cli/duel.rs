//! The `duel` command, which makes the two ranks agree on the mode and the seed. The game itself is
//! in `models/duel`.

use std::io::{self, BufRead, Read};

use mpi::topology::SimpleCommunicator;

use super::messages::status;
use super::process::abort;
use crate::error::{Error, Result, refuse};
use crate::models::duel::{self, Mode};
use crate::parallel::Comm;
use crate::random;
use crate::settings::values;
use crate::view::terminal::{Channel, notice};

const MODES: &str = "0 or p2p for point-to-point, 1 or collective for collective";

/// The most bytes of an answer that are read, so that endless input cannot fill the memory.
const LONGEST_ANSWER: u64 = 1024;

#[derive(clap::Args)]
pub struct DuelFlags {
    /// p2p or 0: MPI_Send and MPI_Recv. collective or 1: MPI_Gather and MPI_Bcast [default: ask]
    #[arg(long, value_parser = |text: &str| mode_named(text).ok_or(format!("write {MODES}")))]
    mode: Option<Mode>,

    /// The same seed gives the same game in both modes [default: drawn afresh]
    #[arg(long, value_name = "N", value_parser = |text: &str| values::whole(text))]
    seed: Option<u64>,

    /// The points that win the game
    #[arg(long, value_name = "N", default_value = "5", value_parser = |text: &str| values::positive(text))]
    points: u64,

    /// Show each MPI call of the game on standard error, with its rank, its peer and its payload
    #[arg(long)]
    trace: bool,
}

/// Plays one duel, and returns the exit status.
///
/// # Collective
pub fn play(flags: &DuelFlags, world: &Comm) -> Result<u8> {
    if world.size() != 2 {
        let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        let (ranks, command) = (world.size(), shell_words::join(words));
        refuse!("the duel needs exactly 2 ranks, not {ranks}; run: mpirun -n 2 {command}");
    }
    let opening = world.is_root().then(|| open(flags));
    if flags.mode.is_none() {
        world.barrier();
    }
    let (mode, seed) = world.broadcast(opening).expect("the root has opened the game")?;
    duel::play(
        &SimpleCommunicator::world(),
        mode,
        seed,
        flags.points,
        &mut say,
        flags.trace.then_some(&notice),
    );
    if world.is_root() {
        say("The game ends");
    }
    Ok(status::DONE)
}

/// Prints the opening lines, and settles the mode and the seed. Only the root calls it, since
/// launchers connect standard input to the root alone.
fn open(flags: &DuelFlags) -> Result<(Mode, u64)> {
    say("The game starts");
    let mode = flags.mode.map_or_else(ask_for_mode, Ok)?;
    let seed = flags.seed.unwrap_or_else(random::fresh_seed);
    if flags.seed.is_none() {
        notice(&format!("note: --seed {seed} repeats this game"));
    }
    say(&format!("Mode: {}", mode as u8));
    Ok((mode, seed))
}

fn ask_for_mode() -> Result<Mode> {
    say("Select mode: 0 (P2P) or 1 (Collective)");
    let mut line = Vec::new();
    let read = io::stdin().lock().take(LONGEST_ANSWER).read_until(b'\n', &mut line);
    let answer = String::from_utf8_lossy(&line);
    let answer = answer.trim_start_matches('\u{feff}').trim();
    let cause = match (read, mode_named(answer)) {
        (Err(error), _) => format!("cannot read the mode from standard input: {error}"),
        (Ok(0), _) => "the input ended before a mode was given".to_owned(),
        (Ok(length), _) if length as u64 == LONGEST_ANSWER => "the answer is too long".to_owned(),
        (_, Some(mode)) => return Ok(mode),
        _ if answer.is_empty() => "no mode was given".to_owned(),
        _ => format!("{answer:?} is not a mode"),
    };
    Err(Error::input(format!("{cause}; answer {MODES}, or pass --mode")))
}

fn mode_named(text: &str) -> Option<Mode> {
    match &*text.trim().to_lowercase() {
        "0" | "p2p" => Some(Mode::PointToPoint),
        "1" | "collective" => Some(Mode::Collective),
        _ => None,
    }
}

/// Prints a line of the transcript. A failure aborts the job, because the other rank is waiting for
/// the game to go on, and no message of a turn could tell it to stop.
fn say(line: &str) {
    match Channel::Output.try_write(&format!("{line}\n")) {
        Ok(true) => {}
        Ok(false) => abort("nobody reads standard output any more, so the game ends here"),
        Err(error) => abort(&error.to_string()),
    }
}
