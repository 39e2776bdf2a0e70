//! The players are fair and independent: many real games against the figures that theory gives.

use super::*;
use crate::testing::{Sample, assert_frequencies, assert_passes_on_mpi};

/// Reads a transcript. Returns each turn as its index among the nine pairs of moves, and the
/// winner.
fn read(lines: &[String]) -> (Vec<usize>, usize) {
    let index = |word: &str| "RPS".find(&word[..1]).unwrap();
    let turns = lines.iter().filter(|line| line.starts_with("Turn")).map(|line| {
        let words: Vec<&str> = line.split(' ').collect();
        3 * index(words[3]) + index(words[5])
    });
    (turns.collect(), usize::from(lines.last().unwrap().starts_with("Process-1")))
}

fn tally<const N: usize>(outcomes: impl Iterator<Item = usize>) -> [u64; N] {
    let mut seen = [0; N];
    outcomes.for_each(|outcome| seen[outcome] += 1);
    seen
}

#[test]
fn many_games_have_the_figures_of_fair_and_independent_players() {
    assert_passes_on_mpi(&[2], |comm| {
        let transcript = |seed: u64| {
            let (mode, mut lines) =
                ([Mode::PointToPoint, Mode::Collective][seed as usize % 2], Vec::new());
            let mut say = |line: &str| lines.push(line.to_owned());
            play(&SimpleCommunicator::world(), mode, seed, 5, &mut say, None);
            lines
        };
        let transcripts: Vec<Vec<String>> = (0..10_000).map(transcript).collect();
        if !comm.is_root() {
            return assert!(transcripts.iter().all(Vec::is_empty), "only the referee speaks");
        }
        let (games, winners): (Vec<_>, Vec<_>) =
            transcripts.iter().map(|lines| read(lines)).unzip();
        let is_draw = |&turn: &usize| turn / 3 == turn % 3;

        assert_frequencies(&tally::<2>(winners.into_iter()), &[1.0; 2]);
        let draws = games.iter().flatten().map(|turn| f64::from(u8::from(is_draw(turn))));
        Sample::of(draws).assert_near("share of draws", 1.0 / 3.0, 0.0043);
        let decided =
            games.iter().map(|game| game.iter().filter(|turn| !is_draw(turn)).count() - 5);
        assert_frequencies(&tally::<5>(decided), &[8.0, 20.0, 30.0, 35.0, 35.0]);
        let lengths = games.iter().map(|game| game.len() as f64);
        Sample::of(lengths).assert_near("turns", 11.31, 0.095);

        // No move depends on the other player, on the turn before, or on the game with the seed
        // before.
        let first_turns = games.iter().map(|game| 9 * game[0] + game[1]);
        assert_frequencies(&tally::<81>(first_turns), &[1.0; 81]);
        let openings = games.chunks(2).map(|pair| 9 * pair[0][0] + pair[1][0]);
        assert_frequencies(&tally::<81>(openings), &[1.0; 81]);
    });
}
