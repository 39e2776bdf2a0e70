//! Both schedules against outside figures. `docs/grid.md` says where these come from.

use super::*;
use crate::run::{Alarms, Standing, run};
use crate::settings::StopRule;
use crate::testing::{Sample, grid, settings, unlike};

const SCHEDULES: [Schedule; 2] = [Schedule::Parallel, Schedule::Exact];

fn games(grid: Grid, count: u64, limit: u64) -> Vec<Standing> {
    let (team, settings) = (Team::solo(), settings(limit, StopRule::Winner));
    let game = |seed| {
        let mut model = grid.start(seed, &team).unwrap();
        run(
            &mut *model,
            Standing::before(0, 3, None),
            &settings,
            &team,
            &Alarms::default(),
            &mut [],
        )
        .unwrap()
        .standing
    };
    (0..count).map(game).collect()
}

fn share(games: &[Standing], test: impl Fn(&Standing) -> bool) -> Sample {
    Sample::of(games.iter().map(|game| f64::from(u8::from(test(game)))))
}

/// What was measured on the original game.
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
        let Original { size: (width, height), counts, rounds: (mean, error), .. } = original;
        let error_of = |share: f64| (share * (1.0 - share) / original.games as f64).sqrt();
        for schedule in SCHEDULES {
            let what = format!("{width}x{height} {counts:?} {schedule:?}");
            let games =
                games(grid(width, height, counts, Boundary::Walls, schedule), count, 100_000);
            let rounds = Sample::of(games.iter().map(|game| game.step as f64));
            rounds.assert_near(&format!("{what}, rounds"), mean, error, 0.05 * mean);
            for (species, expected) in original.wins.into_iter().enumerate() {
                let wins = share(&games, |game| game.winner() == Some(species));
                wins.assert_near(&format!("{what}, wins"), expected, error_of(expected), 0.02);
            }
            for (quartile, expected) in original.quartiles.into_iter().zip([0.25, 0.5, 0.75]) {
                // Rounds are whole, so a quartile stands for a range of shares.
                let shorter = share(&games, |game| game.step < quartile);
                let no_longer = share(&games, |game| game.step <= quartile);
                let nearest =
                    Sample { mean: f64::clamp(expected, shorter.mean, no_longer.mean), ..shorter };
                nearest.assert_near(
                    &format!("{what}, quartile"),
                    expected,
                    error_of(expected),
                    0.02,
                );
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

fn assert_steady_state(runs: u64) {
    for schedule in SCHEDULES {
        let (grid, team) = (grid(512, 512, [58_254; 3], Boundary::Walls, schedule), Team::solo());
        let end = |seed| played(grid, seed, &cells_of(&*grid.start(seed, &team).unwrap()), 200);
        let ends: Vec<Array2<u8>> = (0..runs).map(end).collect();
        for (gap, expected, error) in [(1, 0.3401, 0.0006), (4, 0.5447, 0.0010)] {
            let sample = Sample::of(ends.iter().map(|cells| unlike(cells, gap)));
            sample.assert_near(
                &format!("{schedule:?}, unlike at {gap}"),
                expected,
                error,
                0.02 * expected,
            );
        }
    }
}

#[test]
fn a_large_table_has_the_right_grain() {
    assert_steady_state(3);
}

#[test]
#[ignore = "slow: make validate"]
fn a_large_table_has_the_right_grain_closely() {
    assert_steady_state(24);
}

#[test]
#[ignore = "slow: make validate"]
fn games_grow_endless_from_about_30x30() {
    for schedule in SCHEDULES {
        let square = |side: usize| {
            grid(side, side, [(side * side * 2 / 9) as u64; 3], Boundary::Walls, schedule)
        };
        let rounds = |games: Vec<Standing>| Sample::of(games.iter().map(|game| game.step as f64));
        let at_20 = rounds(games(square(20), 2000, 100_000));
        at_20.assert_near(&format!("20x20 {schedule:?}, rounds"), 580.0, 0.0, 0.05 * 580.0);
        let at_30 = rounds(games(square(30), 20, 400_000));
        println!("30x30 {schedule:?}, rounds up to 400,000: {at_30:?}");
        assert!(at_30.mean + 3.0 * at_30.error > 100_000.0);
        assert!(games(square(40), 6, 200_000).iter().all(|game| game.winner().is_none()));
    }
}
