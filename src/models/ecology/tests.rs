//! Each event and its clock, against what can be derived.

use ndarray::Array2;
use proptest::prelude::*;

use super::*;
use crate::geometry::{Geometry, Neighbours, Size};
use crate::kinetics::tests::{Case, any_lattice};
use crate::kinetics::{GROUP, Schedule};
use crate::models::KineticScenario;
use crate::settings::EcologyParameters;
use crate::simd::Kernel;
use crate::testing::{Sample, assert_frequencies, seeded};

const SCHEDULES: [&str; 3] = ["schedule=parallel", "schedule=exact", "schedule=ensemble"];

/// Resolves settings such as `size=8 exchange=1`, and returns them with all that was filled in. A
/// later setting overrides an earlier one.
fn resolved(settings: &str) -> (EcologyParameters, KineticScenario) {
    let pairs = settings.split_whitespace().map(|word| word.split_once('=').unwrap());
    let pairs = pairs.map(|(key, text)| (key.to_owned(), text.parse().unwrap_or(text.into())));
    let mut parameters: EcologyParameters = toml::Table::from_iter(pairs).try_into().unwrap();
    let scenario = parameters.resolve(Kernel::named("auto").unwrap(), &Default::default()).unwrap();
    (parameters, scenario)
}

fn ecology(settings: &str) -> Case {
    let KineticScenario { schedule, system, .. } = resolved(settings).1;
    Case { schedule, system }
}

/// The cells of one `run`. Runs of one group are not independent, so each is put in a different
/// group.
fn simulated(ecology: &Case, run: u64, start: &Array2<u8>, generations: u64) -> Array2<u8> {
    let stride = if ecology.schedule.simulates_groups() { GROUP + 1 } else { 1 };
    ecology.simulated(stride * run, start, generations)
}

/// A lattice of `background` with `cell` at (`x`, `y`).
fn lone(size: usize, background: u8, (x, y): (usize, usize), cell: u8) -> Array2<u8> {
    let mut cells = Array2::from_elem((size, size), background);
    cells[[y, x]] = cell;
    cells
}

fn place_of(cell: u8, cells: &Array2<u8>) -> (usize, usize) {
    let ((y, x), _) = cells.indexed_iter().find(|&(_, &state)| state == cell).unwrap();
    (x, y)
}

const STILL: &str = "selection=0 reproduction=0 exchange=0";

#[test]
fn a_lone_individual_diffuses_at_the_exchange_rate() {
    for schedule in SCHEDULES {
        for (neighbours, exchange, generations, runs) in [
            (4, 0.03, 9, 20_000),
            (4, 1.3, 3, 8000),
            (8, 0.7, 3, 8000),
            (2, 0.7, 3, 14_000),
            (4, 60.0, 1, 7000),
        ] {
            let side = if exchange > 2.0 { 56 } else { 24 };
            // The exact schedules have no other way to swap at a high rate, and would take a minute.
            if exchange > 2.0 && schedule != SCHEDULES[0] {
                continue;
            }
            let settings =
                format!("{STILL} size={side} exchange={exchange} neighbours={neighbours}");
            let (ecology, start) =
                (ecology(&format!("{settings} {schedule}")), lone(side, 0, (0, 0), 2));
            let squares = (0..runs).map(|seed| {
                let (x, y) = place_of(2, &simulated(&ecology, seed, &start, generations));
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
            let ends: Vec<_> = (0..8000).map(|seed| simulated(&ecology, seed, &start, 4)).collect();
            for (dx, dy) in (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy))) {
                let beside =
                    ecology.system.geometry.lattice.neighbour(predator.0, predator.1, (dx, dy));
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
                let end = simulated(&ecology, seed, &start, 12);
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
            seen[usize::from(simulated(&ecology, seed, &ndarray::array![[1, 0, 3]], 2)[[0, 1]])] +=
                1;
        }
        let filled = 1.0 - f64::exp(-2.6 * 2.0 / 4.0);
        assert_frequencies(&seen, &[1.0 - filled, filled * 2.0 / 2.6, 0.0, filled * 0.6 / 2.6]);
    }
}

#[test]
fn a_species_beats_those_that_stand_the_given_places_before_it() {
    let web = |settings| resolved(settings).0.dominance.unwrap();
    assert_eq!(web(""), [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    assert_eq!(web("species=5 beats=1,3")[1], [1.0, 0.0, 0.0, 1.0, 0.0]);
    assert_eq!(ecology("size=1000 mobility=3e-5").system.process.exchange, 60.0);
}

/// Fast exchange has passes of its own, between those of the reactions.
#[test]
fn fast_exchange_leaves_the_reactions_their_clock() {
    // Two cells that swap remain a pair, which has a bond's quarter of the rate.
    let ecology =
        ecology(&format!("{STILL} size=2x1 counts=1,1,0 boundary=walls selection=2 exchange=60"));
    let survives =
        |seed| simulated(&ecology, seed, &ndarray::array![[1, 2]], 2).iter().any(|&cell| cell == 1);
    let survival = Sample::of((0..8000).map(|seed| f64::from(u8::from(survives(seed)))));
    survival.assert_near("survival", f64::exp(-2.0 * 2.0 / 4.0), 0.02);
}

#[test]
fn a_density_of_1_fills_the_world_and_others_keep_their_counts() {
    assert_eq!(resolved("size=200 density=1").1.counts, [13333, 13333, 13334]);
    assert_eq!(resolved("size=200 density=0.5").1.counts, [6666; 3]);
}

proptest! {
    #![proptest_config(seeded(50))]

    /// In a food web, many pairs of states have the same outcomes, which random tables seldom have.
    #[test]
    fn every_kernel_simulates_any_food_web_like_the_reference(
        seed: u64,
        lattice in any_lattice(),
        neighbours in prop::sample::select(vec![Neighbours::Four, Neighbours::Eight]),
        accuracy in 1..3u64,
        exchange in prop::sample::select(vec![0.0, 0.01, 1.0, 1.3, 9.3]),
        species in 2..=15usize,
        numbers in prop::collection::vec(prop::sample::select(vec![0.0, 0.0, 0.25, 0.3, 0.071]), 270),
    ) {
        let mut lists = numbers.chunks(species).map(<[f64]>::to_vec);
        let [selection, replacement, reproduction] = [(); 3].map(|()| lists.next().unwrap());
        let mut dominance = Vec::from_iter(lists.take(species));
        (0..species).for_each(|index| dominance[index][index] = 0.0);
        let (death, mutation) = (vec![0.0; species], vec![0.0; species]);
        let rates = Rates { selection, replacement, reproduction, death, mutation, dominance };
        let names = crate::world::species::default_names(species);
        let process = Process { names, classes: 1, exchange, reactions: Arc::new(rates) };
        let mut case = Case::new(Schedule::Parallel, process, Geometry::new(lattice, neighbours));
        case.system.accuracy = accuracy;
        case.assert_kernels_agree(seed, 2);
    }
}

/// Ghosts must last through hundreds of passes, and across a seam whose last word is nearly empty.
#[test]
fn tiles_simulate_fast_exchange_like_the_whole() {
    crate::testing::assert_passes_on_ranks(&[2, 6], |world| {
        let mut has_cut_columns = false;
        for size in ["514x40", "770x128", "800x130", "640x2", "386x1200", "4x200", "771x129"] {
            for settings in ["neighbours=4", "neighbours=8 species=9", "boundary=walls"] {
                let walls = if size == "771x129" { "boundary=walls" } else { "" };
                let ecology = ecology(&format!("size={size} exchange=40.1 {settings} {walls}"));
                has_cut_columns |= ecology.assert_tiles_match_the_whole(4, world);
            }
        }
        assert!(has_cut_columns);
    });
}
