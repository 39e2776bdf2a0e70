//! Each event and its clock, against what can be derived.

use super::*;
use crate::kinetics::GROUP;
use crate::testing::{Sample, assert_frequencies};

/// Runs of one group are not independent, so each has its own.
fn played(ecology: &Ecology, run: u64, start: &Array2<u8>, generations: u64) -> Array2<u8> {
    let stride = if ecology.schedule == Schedule::Ensemble { GROUP + 1 } else { 1 };
    super::played(ecology, stride * run, start, generations)
}

/// A lattice of `background` with `cell` at (`x`, `y`).
fn lone(size: usize, background: u8, (x, y): (usize, usize), cell: u8) -> Array2<u8> {
    let mut cells = Array2::from_elem((size, size), background);
    cells[[y, x]] = cell;
    cells
}

fn place_of(cell: u8, cells: &Array2<u8>) -> (usize, usize) {
    let ((y, x), _) = cells.indexed_iter().find(|&(_, &own)| own == cell).unwrap();
    (x, y)
}

const STILL: &str = "selection=0 reproduction=0 exchange=0";

#[test]
fn a_lone_individual_diffuses_at_the_exchange_rate() {
    for schedule in SCHEDULES {
        for (neighbours, exchange, generations) in
            [(4, 0.03, 9), (4, 1.3, 3), (8, 0.7, 3), (2, 0.7, 3), (4, 60.0, 1)]
        {
            let side = if exchange > 2.0 { 56 } else { 24 };
            // The exact schedules have no other way to swap at a high rate, and would take a minute.
            if exchange > 2.0 && schedule != SCHEDULES[0] {
                continue;
            }
            let settings =
                format!("{STILL} size={side} exchange={exchange} neighbours={neighbours}");
            let (ecology, start) =
                (ecology(&format!("{settings} {schedule}")), lone(side, 0, (0, 0), 2));
            let squares = (0..20_000).map(|seed| {
                let (x, y) = place_of(2, &played(&ecology, seed, &start, generations));
                (x.min(side - x).pow(2) + y.min(side - y).pow(2)) as f64
            });
            let expected =
                2.0 * exchange * generations as f64 * if neighbours == 8 { 1.5 } else { 1.0 };
            let case = format!("{settings} {schedule}");
            Sample::of(squares).assert_near(&case, expected, 0.045 * expected);
        }
    }
}

/// Also in a corner, where the attempts across the walls are lost.
#[test]
fn a_prey_beside_a_lone_predator_survives_as_the_clock_says() {
    for schedule in SCHEDULES {
        for (settings, predator, neighbours) in
            [("", (5, 5), 4.0), ("boundary=walls", (0, 0), 4.0), ("neighbours=8", (5, 0), 8.0)]
        {
            let ecology = ecology(&format!("{STILL} size=6 selection=0.7 {settings} {schedule}"));
            let start = lone(6, 1, predator, 2);
            let ends: Vec<_> = (0..8000).map(|seed| played(&ecology, seed, &start, 4)).collect();
            for (dx, dy) in (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy))) {
                let beside = ecology.lattice.neighbour(predator.0, predator.1, (dx, dy));
                let Some((x, y)) = beside.filter(|&beside| beside != predator) else { continue };
                let is_neighbour = neighbours == 8.0 || dx * dy == 0;
                let expected = if is_neighbour { f64::exp(-0.7 * 4.0 / neighbours) } else { 1.0 };
                let survival = Sample::of(ends.iter().map(|end| f64::from(end[[y, x]])));
                survival.assert_near(&format!("{settings} {schedule}"), expected, 0.02);
            }
            let is_near = |(y, x): (usize, usize)| {
                let gap = |a: usize, b: usize| match settings.contains("walls") {
                    true => a.abs_diff(b),
                    false => a.abs_diff(b).min(6 - a.abs_diff(b)),
                };
                gap(x, predator.0).max(gap(y, predator.1)) <= 1
            };
            let mut cells = ends.iter().flat_map(|end| end.indexed_iter());
            assert!(cells.all(|(at, &cell)| cell == 1 || is_near(at)));
        }
    }
}

#[test]
fn rivals_who_attack_each_other_meet_each_fate_at_its_rate() {
    let rates = "dominance=[[0,2],[0.5,0]] selection=1,3 replacement=0.2,0.9";
    for schedule in SCHEDULES {
        for size in [Size::new(2, 1), Size::new(1, 2)] {
            let settings =
                format!("{STILL} size={size} counts=1 boundary=walls {rates} {schedule}");
            let ecology = ecology(&settings);
            let start = Array2::from_shape_vec((size.height, size.width), vec![1, 2]).unwrap();
            let mut seen = [0; 4];
            for seed in 0..5000 {
                let end = played(&ecology, seed, &start, 12);
                let fates = [[1, 0], [1, 1], [0, 2], [2, 2]];
                seen[fates.iter().position(|fate| end.iter().eq(fate)).unwrap()] += 1;
            }
            assert_frequencies(&seen, &[2.0, 0.4, 1.5, 0.45]);
        }
    }
}

#[test]
fn each_species_reproduces_at_its_own_rate() {
    for schedule in SCHEDULES {
        let settings = "size=3x1 counts=1 boundary=walls reproduction=2,0,0.6";
        let ecology = ecology(&format!("{STILL} {settings} {schedule}"));
        let mut seen = [0; 4];
        for seed in 0..8000 {
            seen[usize::from(played(&ecology, seed, &ndarray::array![[1, 0, 3]], 2)[[0, 1]])] += 1;
        }
        // The exact schedules make 12 attempts, which on three cells is not continuous time.
        let chain = (1.0 - 2.6 * 2.0 / 4.0 / 12.0f64).powi(12);
        let filled =
            1.0 - if schedule == SCHEDULES[0] { f64::exp(-2.6 * 2.0 / 4.0) } else { chain };
        assert_frequencies(&seen, &[1.0 - filled, filled * 2.0 / 2.6, 0.0, filled * 0.6 / 2.6]);
    }
}

#[test]
fn a_species_beats_those_that_stand_so_many_places_before_it() {
    let web = |settings| ecology(settings).rates().unwrap().dominance.clone();
    assert_eq!(web(""), [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    assert_eq!(web("species=5 beats=1,3")[1], [1.0, 0.0, 0.0, 1.0, 0.0]);
    assert_eq!(ecology("size=1000 mobility=3e-5").exchange, 60.0);
}

/// Fast exchange has passes of its own, between those of the reactions.
#[test]
fn fast_exchange_leaves_the_reactions_their_clock() {
    // Two cells that swap remain a pair, which has a bond's quarter of the rate.
    let ecology =
        ecology(&format!("{STILL} size=2x1 counts=1,1,0 boundary=walls selection=2 exchange=60"));
    let survives =
        |seed| played(&ecology, seed, &ndarray::array![[1, 2]], 2).iter().any(|&cell| cell == 1);
    let survival = Sample::of((0..8000).map(|seed| f64::from(u8::from(survives(seed)))));
    survival.assert_near("survival", f64::exp(-2.0 * 2.0 / 4.0), 0.02);
}

#[test]
fn a_density_of_1_fills_the_world_and_others_keep_their_counts() {
    assert_eq!(ecology("size=200 density=1").counts, [13333, 13333, 13334]);
    assert_eq!(ecology("size=200 density=1 stream-version=1").counts, [13333; 3]);
    assert_eq!(ecology("size=200 density=0.5").counts, [6666; 3]);
}
