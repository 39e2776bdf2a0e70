//! The duel: two ranks play rock-paper-scissors, and rank 0 also referees.
//!
//! Both ranks run this same code, each in a process with its own memory. Rank 0 cannot see rank
//! 1's move, and rank 1 cannot see the score that tells it when to stop. So in every turn the
//! moves must travel to the referee and the score must travel back. There are two ways to say that
//! in MPI, and they stand side by side below: [`point_to_point_turn`] and [`collective_turn`].
//!
//! Every call here blocks: it returns once its buffer is filled, or free to be used again. Before
//! this file is reached, `parallel/mpi.rs` has called `MPI_Init`, and `cli/duel.rs` has
//! broadcast the mode and the seed. `MPI_Finalize` follows afterwards.

use mpi::topology::{Rank, SimpleCommunicator};
use mpi::traits::{Communicator, Destination, Root, Source};

use crate::random::{Purpose, Stream};
use crate::world::species::predator_of;

const REFEREE: Rank = 0;
const GUEST: Rank = 1;

/// 1 is rock, 2 is paper and 3 is scissors. MPI carries it as an `MPI_UINT8_T`.
type Move = u8;

/// The points of rank 0 and of rank 1. MPI carries them as two `MPI_UINT64_T`.
type Score = [u64; 2];

/// Prints one line of the game's transcript.
type Say<'a> = &'a mut dyn FnMut(&str);
/// Prints one line about an MPI call, if the user has asked for a trace.
type Trace<'a> = Option<&'a dyn Fn(&str)>;

/// The MPI calls that carry the moves and the score. The transcript shows the mode's number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    PointToPoint = 0,
    Collective = 1,
}

/// Plays until a rank has `points`. Only the referee calls `say`, once for each line. If there is a
/// `trace`, both ranks call it as each MPI call returns.
///
/// # Collective
/// `world` has two ranks. Both call this, with the same mode, seed and points.
pub fn play(
    world: &SimpleCommunicator,
    mode: Mode,
    seed: u64,
    points: u64,
    say: Say,
    trace: Trace,
) {
    // MPI_Comm_rank: the one thing that tells the two processes apart.
    let rank = world.rank();
    // The stream depends on the rank. Otherwise both would make the same moves, and tie for ever.
    let mut draws = Stream::new(seed, Purpose::DuelMove, rank as u64).draws();
    // Each process has a board of its own. Only messages keep their scores alike.
    let mut board = Scoreboard { score: [0, 0], turns: 0, say };
    let mut log = CallLog { rank, turn: 0, trace };

    // Each turn ends with the same score on both ranks, so they leave the loop together.
    // A rank that stayed behind would wait for a message that never comes.
    while !board.score.contains(&points) {
        let my_move = 1 + draws.below(3) as Move;
        log.turn += 1;
        match mode {
            Mode::PointToPoint => point_to_point_turn(world, rank, my_move, &mut board, &log),
            Mode::Collective => collective_turn(world, rank, my_move, &mut board, &log),
        }
    }
    if rank == REFEREE {
        board.declare_winner();
    }
}

/// Each message names the other rank, and each send on one side meets a receive on the other.
/// Messages between two ranks arrive in order, so these need no tags to tell them apart.
///
/// The two branches mirror each other. If both began by receiving, both would wait for ever: a
/// deadlock. Beginning by sending would be no safer, since `MPI_Send` may wait for its receive.
///
/// # Collective
fn point_to_point_turn(
    world: &SimpleCommunicator,
    rank: Rank,
    my_move: Move,
    board: &mut Scoreboard,
    log: &CallLog,
) {
    if rank == REFEREE {
        let guest = world.process_at_rank(GUEST);
        let mut guest_move: Move = 0;
        guest.receive_into(&mut guest_move);
        log.moves("MPI_Recv from", GUEST, &[guest_move]);
        board.judge([my_move, guest_move]);
        guest.send(&board.score[..]);
        log.score("MPI_Send to", GUEST, board.score);
    } else {
        let referee = world.process_at_rank(REFEREE);
        referee.send(&my_move);
        log.moves("MPI_Send to", REFEREE, &[my_move]);
        referee.receive_into(&mut board.score[..]);
        log.score("MPI_Recv from", REFEREE, board.score);
    }
}

/// Every rank makes the same calls in the same order, and names only the root: the rank that the
/// data goes to or comes from. With a thousand players these would still be two calls.
///
/// # Collective
fn collective_turn(
    world: &SimpleCommunicator,
    rank: Rank,
    my_move: Move,
    board: &mut Scoreboard,
    log: &CallLog,
) {
    let root = world.process_at_rank(REFEREE);
    if rank == REFEREE {
        // The root sends a move like any other rank, and alone has room for them all, by rank.
        let mut moves: [Move; 2] = [0, 0];
        root.gather_into_root(&my_move, &mut moves[..]);
        log.moves("MPI_Gather to root", REFEREE, &moves);
        board.judge(moves);
    } else {
        root.gather_into(&my_move);
        log.moves("MPI_Gather to root", REFEREE, &[my_move]);
    }
    // One call for both sides: it reads the root's score and overwrites everyone else's.
    root.broadcast_into(&mut board.score[..]);
    log.score("MPI_Bcast from root", REFEREE, board.score);
}

/// Writes a line of the trace for each MPI call, with its peer and what it carried.
struct CallLog<'a> {
    rank: Rank,
    turn: u64,
    trace: Trace<'a>,
}

impl CallLog<'_> {
    fn moves(&self, call: &str, peer: Rank, moves: &[Move]) {
        let names = Vec::from_iter(moves.iter().copied().map(name_of)).join(", ");
        self.call(call, peer, format_args!("move {names} ({} x MPI_UINT8_T)", moves.len()));
    }

    fn score(&self, call: &str, peer: Rank, [first, second]: Score) {
        self.call(call, peer, format_args!("score {first} - {second} (2 x MPI_UINT64_T)"));
    }

    fn call(&self, call: &str, peer: Rank, payload: std::fmt::Arguments) {
        let Self { rank, turn, trace } = self;
        trace.iter().for_each(|trace| {
            trace(&format!("rank {rank}, turn {turn}: {call} rank {peer}: {payload}"))
        });
    }
}

fn name_of(gesture: Move) -> &'static str {
    ["ROCK", "PAPER", "SCISSORS"][usize::from(gesture) - 1]
}

/// Scores the turns and writes the transcript, with no MPI. Only the referee calls its methods,
/// since lines that different ranks print reach the screen in no set order.
struct Scoreboard<'a> {
    score: Score,
    turns: u64,
    say: Say<'a>,
}

impl Scoreboard<'_> {
    fn judge(&mut self, moves: [Move; 2]) {
        self.turns += 1;
        let [first, second] = moves.map(name_of);
        (self.say)(&format!("Turn {}, Process-0: {first}, Process-1: {second}", self.turns));
        if moves[0] == moves[1] {
            return (self.say)("Draw, replay the round.");
        }
        let winner = if moves[0] == predator_of(moves[1]) { 0 } else { 1 };
        self.score[winner] += 1;
        let [first, second] = self.score;
        (self.say)(&format!("Process-{winner} wins, Score: {first} - {second}"));
    }

    fn declare_winner(&mut self) {
        let [first, second] = self.score;
        let winner = if first > second { 0 } else { 1 };
        let noun = if self.turns == 1 { "turn" } else { "turns" };
        let score = format!("{first} - {second} in {} {noun}", self.turns);
        (self.say)(&format!("Process-{winner} has won the game with score: {score}."));
    }
}

#[cfg(test)]
mod tests;
