//! Each line of the rule on a tiny table, under both schedules and with every kernel.
//!
//! Up to 4x4 the two schedules have the very same law, and so they have for any two gestures.

use std::collections::BTreeMap;

use super::*;
use crate::testing::assert_frequencies;

const SYMBOLS: &str = ".RPS";

/// Reads a table from its symbols, with rows separated by `/`.
fn table(text: &str) -> Array2<u8> {
    let cells: Vec<u8> = text.chars().filter_map(|c| SYMBOLS.find(c).map(|n| n as u8)).collect();
    let rows = text.split('/').count();
    Array2::from_shape_vec((rows, cells.len() / rows), cells).unwrap()
}

/// Asserts that a round at this `accuracy` turns `start` into just these tables, in proportion to
/// their weights.
#[track_caller]
fn assert_law(accuracy: u64, start: &Array2<u8>, boundary: Boundary, law: &[(Array2<u8>, f64)]) {
    let parallel = every_kernel(start, boundary, accuracy);
    let exact = game_like(start, boundary, Schedule::Exact, accuracy);
    let weights: Vec<f64> = law.iter().map(|(_, weight)| *weight).collect();
    for game in parallel.into_iter().chain([exact]) {
        let mut seen = vec![0; law.len()];
        for seed in 0..(300 * law.len() as u64).clamp(600, 6000) {
            let end = played(game.clone(), seed, start, 1);
            let outcome = law.iter().position(|(table, _)| *table == end);
            seen[outcome.unwrap_or_else(|| panic!("{game:?} made\n{end}\nof\n{start}"))] += 1;
        }
        assert_frequencies(&seen, &weights);
    }
}

/// The `law` of a round between walls, with each table as text.
#[track_caller]
fn assert_round(start: &str, law: &[(&str, f64)]) {
    let law: Vec<_> = law.iter().map(|&(text, weight)| (table(text), weight)).collect();
    assert_law(1, &table(start), Boundary::Walls, &law);
}

#[test]
fn with_no_neighbour_available_nothing_happens() {
    assert_round("P", &[("P", 1.0)]);
    assert_round("RRR/RRR/RRR", &[("RRR/RRR/RRR", 1.0)]);
}

#[test]
fn a_gesture_moves_into_an_empty_cell_and_does_not_play_again() {
    assert_round("S...", &[(".S..", 1.0)]);
    assert_round("./././S", &[("././S/.", 1.0)]);
}

#[test]
fn a_gesture_of_the_same_species_is_not_available_until_it_leaves() {
    assert_round("RR.", &[("R.R", 1.0), (".RR", 1.0)]);
}

#[test]
fn the_loser_of_a_challenge_takes_the_winners_species_and_nobody_moves() {
    for (pair, end) in [("RP", "PP"), ("PS", "SS"), ("SR", "RR")] {
        assert_round(pair, &[(end, 1.0)]);
        assert_round(&pair.chars().rev().collect::<String>(), &[(end, 1.0)]);
    }
}

/// The left rock survives only the order left, middle, right. It would also survive middle, left,
/// right if attackers could not lose, and left, right, middle if the converted did not play.
#[test]
fn attackers_can_lose_and_the_converted_play_as_their_new_species() {
    assert_round("RRP", &[("RPP", 1.0), ("PPP", 5.0)]);
}

#[test]
fn walls_hide_neighbours_and_a_torus_joins_them() {
    let start = table("R.../..../..../....");
    let each_of = |cells: &[[usize; 2]]| -> Vec<_> {
        let alone_at = |at| Array2::from_shape_fn((4, 4), |(y, x)| u8::from([y, x] == at));
        cells.iter().map(|&at| (alone_at(at), 1.0)).collect()
    };
    let around = [[0, 1], [1, 0], [1, 1], [0, 3], [1, 3], [3, 0], [3, 1], [3, 3]];
    assert_law(1, &start, Boundary::Walls, &each_of(&around[..3]));
    assert_law(1, &start, Boundary::Periodic, &each_of(&around));
}

#[test]
fn the_pick_is_uniform_among_one_to_eight_available_neighbours() {
    for available in 1..=8 {
        let mut start = table("RRR/RRR/RRR");
        for &cell in &[[0, 0], [1, 2], [2, 1], [0, 1], [2, 2], [1, 0], [0, 2], [2, 0]][..available]
        {
            start[cell] = 0;
        }
        assert_law(1, &start, Boundary::Walls, &law_of_a_round(&start));
    }
}

#[test]
fn either_of_two_gestures_is_as_likely_to_play_first_wherever_they_stand() {
    for place in 0..4 {
        for (dx, dy) in [(1, 0), (0, 1), (1, 1)] {
            let mut start = Array2::zeros((6, 6));
            (start[[place, place]], start[[place + dy, place + dx]]) = (1, 2);
            assert_law(1, &start, Boundary::Walls, &law_of_a_round(&start));
        }
    }
}

#[test]
fn many_parts_give_a_crowd_the_exact_order() {
    let start = table("RRP../.R...");
    assert_law(16, &start, Boundary::Walls, &law_of_a_round(&start));
}

#[test]
fn rivals_and_empty_cells_are_picked_alike() {
    for start in ["RP/S.", "SR./P.."].map(table) {
        assert_law(1, &start, Boundary::Walls, &law_of_a_round(&start));
    }
}

/// Works out the chance of every table after a round between walls, from the rule's text alone.
fn law_of_a_round(start: &Array2<u8>) -> Vec<(Array2<u8>, f64)> {
    let width = start.ncols();
    let touch = |a: usize, b: usize| {
        (a % width).abs_diff(b % width).max((a / width).abs_diff(b / width)) == 1
    };
    let cells: Vec<u8> = start.iter().copied().collect();
    let waiting: Vec<usize> = (0..cells.len()).filter(|&at| cells[at] != 0).collect();
    let turns = waiting.len();
    let mut states = BTreeMap::from([((cells, waiting), 1.0)]);
    for _ in 0..turns {
        for ((cells, waiting), chance) in std::mem::take(&mut states) {
            for &here in &waiting {
                let rest: Vec<usize> = waiting.iter().copied().filter(|&at| at != here).collect();
                let available =
                    (0..cells.len()).filter(|&at| touch(here, at) && cells[at] != cells[here]);
                let picks: Vec<usize> = available.collect();
                let ends = picks.iter().map(|&there| {
                    let mut cells = cells.clone();
                    match (cells[here], cells[there]) {
                        (_, 0) => cells.swap(here, there),
                        (2, 1) | (3, 2) | (1, 3) => cells[there] = cells[here],
                        _ => cells[here] = cells[there],
                    }
                    cells
                });
                for end in ends.chain(picks.is_empty().then(|| cells.clone())) {
                    let share = chance / (waiting.len() * picks.len().max(1)) as f64;
                    *states.entry((end, rest.clone())).or_default() += share;
                }
            }
        }
    }
    let shaped = |cells| Array2::from_shape_vec(start.dim(), cells).unwrap();
    states.into_iter().map(|((cells, _), chance)| (shaped(cells), chance)).collect()
}
