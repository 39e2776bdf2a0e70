//! The war game against outside figures. `docs/validation.md` says where these come from.
//!
//! A tolerance is the stated one, plus three standard errors of the outside figure.

use rps_hpc::GridParameters;

use crate::statistics::Sample;
use crate::support::{SCHEDULES, runs, share, to_winner, unlike};

/// The rounds and the winner of each of `count` games, which stop after `limit` rounds.
fn games(settings: &str, count: u64, limit: u64) -> Vec<(u64, Option<usize>)> {
    runs::<GridParameters, _>(settings, count, |world| to_winner(world, limit))
}

fn rounds(games: &[(u64, Option<usize>)]) -> Sample {
    Sample::of(games.iter().map(|game| game.0 as f64))
}

/// The figures that were measured on the original game. `rounds` is a mean and its standard error.
struct Original {
    size: (usize, usize),
    counts: [u64; 3],
    games: u64,
    rounds: (f64, f64),
    quartiles: [u64; 3],
    wins: [f64; 3],
}

#[rustfmt::skip]
const ORIGINALS: [Original; 4] = [
    Original { size: (15, 15), counts: [50, 50, 50], games: 3000, rounds: (102.7, 1.6), quartiles: [42, 78, 134], wins: [0.338, 0.336, 0.326] },
    Original { size: (15, 15), counts: [100, 25, 25], games: 3000, rounds: (82.7, 1.6), quartiles: [20, 53, 112], wins: [0.337, 0.285, 0.378] },
    Original { size: (20, 7), counts: [10, 10, 10], games: 3000, rounds: (62.3, 0.5), quartiles: [42, 57, 77], wins: [0.335, 0.337, 0.328] },
    Original { size: (10, 10), counts: [33, 33, 33], games: 2000, rounds: (15.5, 0.2), quartiles: [9, 13, 19], wins: [0.335, 0.316, 0.349] },
];

fn assert_like_the_original(count: u64) {
    for original in ORIGINALS {
        let Original { size: (width, height), counts: [a, b, c], rounds: (mean, error), .. } =
            original;
        let tolerance =
            |share: f64| 0.02 + 3.0 * (share * (1.0 - share) / original.games as f64).sqrt();
        for schedule in SCHEDULES {
            let what = format!("size={width}x{height} counts={a},{b},{c} {schedule}");
            let games = games(&what, count, 100_000);
            rounds(&games).assert_near(&format!("{what}, rounds"), mean, 0.05 * mean + 3.0 * error);
            for (species, expected) in original.wins.into_iter().enumerate() {
                let wins = share(&games, |game| game.1 == Some(species));
                wins.assert_near(&format!("{what}, wins"), expected, tolerance(expected));
            }
            for (quartile, expected) in original.quartiles.into_iter().zip([0.25, 0.5, 0.75]) {
                // Rounds are whole, so a quartile stands for a range of shares.
                let shorter = share(&games, |game| game.0 < quartile);
                let no_longer = share(&games, |game| game.0 <= quartile);
                let nearest =
                    Sample { mean: f64::clamp(expected, shorter.mean, no_longer.mean), ..shorter };
                nearest.assert_near(&format!("{what}, quartile"), expected, tolerance(expected));
            }
        }
    }
}

#[test]
fn small_games_last_and_end_like_the_original() {
    assert_like_the_original(2000);
}

#[test]
#[ignore = "slow: make validate"]
fn small_games_last_and_end_like_the_original_closely() {
    assert_like_the_original(30_000);
}

fn assert_steady_state(count: u64) {
    for schedule in SCHEDULES {
        let ends =
            runs::<GridParameters, _>(&format!("size=512 {schedule}"), count, |mut world| {
                world.advance(200);
                world.cells().unwrap()
            });
        for (gap, expected, error) in [(1, 0.3401, 0.0006), (4, 0.5447, 0.0010)] {
            let (what, tolerance) =
                (format!("{schedule}, unlike at {gap}"), 0.02 * expected + 3.0 * error);
            Sample::of(ends.iter().map(|cells| unlike(cells, gap)))
                .assert_near(&what, expected, tolerance);
        }
    }
}

#[test]
fn a_large_table_has_the_right_steady_state() {
    assert_steady_state(4);
}

#[test]
#[ignore = "slow: make validate"]
fn a_large_table_has_the_right_steady_state_closely() {
    assert_steady_state(24);
}

#[test]
#[ignore = "slow: make validate"]
fn games_grow_endless_from_about_30x30() {
    for schedule in SCHEDULES {
        let square = |side: usize| format!("size={side} counts={} {schedule}", side * side * 2 / 9);
        rounds(&games(&square(20), 8000, 100_000)).assert_near(&square(20), 580.0, 0.05 * 580.0);
        // The limit shortens the mean, so the true mean is higher still.
        let at_30 = rounds(&games(&square(30), 20, 200_000));
        println!("{}, rounds up to 200,000: {at_30:?}", square(30));
        assert!(at_30.mean > 100_000.0 && at_30.error < 20_000.0);
        assert!(games(&square(40), 6, 200_000).iter().all(|game| game.1.is_none()));
    }
}
