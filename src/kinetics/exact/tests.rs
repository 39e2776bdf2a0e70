//! The blocked kernel against the full sort of all ticks, on any number of ranks.

use ndarray::Array2;
use proptest::prelude::*;
use proptest::strategy::ValueTree;

use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::ticks::gap;
use super::*;
use crate::geometry::Boundary::{Periodic, Walls};
use crate::geometry::{Neighbours, Size};
use crate::kinetics::epochs::Epoch;
use crate::kinetics::tests::{
    BOUNDARIES, Case, NEIGHBOURS, cubic, geometry, process_of, random_tables,
};
use crate::kinetics::{Event, EventTable, Schedule, Transition, Update};
use crate::simd::Kernel;
use crate::testing::{assert_passes_on_ranks, cells_of, process_of_rules, seeded};

/// One block, blocks that span a torus in one direction, and many blocks with ragged edges.
const SIZES: [(usize, usize); 9] = [
    (2, 2),
    (5, 3),
    (383, 159),
    (3, 400),
    (900, 2),
    (384, 160),
    (512, 256),
    (641, 290),
    (800, 150),
];

fn table(states: usize, events: &[(Transition, f64)]) -> EventTable {
    EventTable::new(states, events.iter().map(|&(transition, rate)| Event { transition, rate }))
}

/// Fronts that move fast, and leave a quiet world behind them as well as ahead.
fn epidemic(geometry: Geometry) -> Case {
    let infection = Transition::Pair { from: [1, 0], to: [1, 1] };
    let events = [(infection, 20.0), (Transition::Site { from: 1, to: 2 }, 1.0)];
    Case::new(Schedule::Exact, process_of(vec![table(3, &events)], 0.0), geometry)
}

/// An empty world with one individual near a corner of the lattice, and one within a block.
fn two_individuals(size: Size) -> Array2<u8> {
    let mut cells = Array2::zeros((size.height, size.width));
    (cells[[1, 1]], cells[[235, 490]]) = (1, 1);
    cells
}

/// Simulates some `generations` with a halo of this `depth` on as many ranks as can be used, and
/// compares this rank's cells with the `expected` ones. Returns how often a pass was repeated.
fn repeats(
    case: &Case,
    [start, expected]: [&Array2<u8>; 2],
    depth: usize,
    generations: u64,
    world: &Comm,
) -> [usize; 2] {
    let ranks = ExactSolver.ranks_used(&case.system, world.size());
    let Some(comm) = world.first_ranks(ranks) else { return [0; 2] };
    let mut model = ExactModel::new(&case.system, depth, 1, &comm);
    case.fill(&mut model, start);
    (1..=generations).for_each(|generation| model.advance(generation));
    case.assert_holds(&model, expected);
    model.tile.repeats
}

fn by_full_sort(case: &Case, start: &Array2<u8>, generations: u64) -> Array2<u8> {
    let end = case.with_kernel(Kernel::Reference).simulated(1, start, generations);
    assert!(end != start, "{:?}", case.system.geometry);
    end
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn every_kernel_simulates_any_table_like_the_full_sort(
        seed: u64,
        (width, height) in prop::sample::select(&SIZES[..]),
        neighbours in prop::sample::select(&NEIGHBOURS[..]),
        boundary in prop::sample::select(&BOUNDARIES[..]),
        exchange in prop::sample::select(vec![0.0, 0.0, 0.7]),
        tables in prop_oneof![random_tables(2..=4, 1..4usize), random_tables(5..=16, 1..3usize), random_tables(2..=2, 5..16usize)],
    ) {
        let geometry = geometry(width, height, boundary, neighbours);
        Case::new(Schedule::Exact, process_of(tables, exchange), geometry).assert_kernels_agree(seed, 1);
    }
}

#[test]
fn tiles_give_the_full_sort_even_if_their_halo_is_too_thin() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let worlds = [(641, 321, Periodic), (800, 300, Walls), (3, 900, Periodic), (1900, 2, Periodic)];
    let worlds = worlds.into_iter().flat_map(|(width, height, boundary)| {
        NEIGHBOURS[..3].iter().map(move |&neighbours| geometry(width, height, boundary, neighbours))
    });
    let cases = Vec::from_iter(worlds.enumerate().map(|(number, geometry)| {
        let states = 2 + (number * 7 % 15) as u8;
        let tables = random_tables(states..=states, Just(1 + number % 2)).new_tree(&mut runner);
        let case = Case::new(Schedule::Exact, process_of(tables.unwrap().current(), 1.5), geometry);
        let start = case.random_start(1);
        (by_full_sort(&case, &start, 1), start, case)
    }));
    assert_passes_on_ranks(&[1, 2, 7], |world| {
        let deepenings = |depth| -> usize {
            let each = cases
                .iter()
                .map(|(end, start, case)| repeats(case, [start, end], depth, 1, world)[0]);
            each.sum()
        };
        assert_eq!(deepenings(HALO_DEPTH), 0);
        let with_thin_halo = deepenings(2);
        assert!(!world.is_root() || with_thin_halo >= cases.len() / 2, "{with_thin_halo}");
    });
}

/// These tiles are large enough to have a core. With a thin halo, a pass that has overlapped is undone.
#[test]
fn tiles_that_work_while_their_messages_travel_give_the_full_sort() {
    let decay = || process_of(vec![table(3, &[(Transition::Site { from: 1, to: 2 }, 0.2)])], 1.0);
    let far_reaching = ["A * -> * A @ mod(sum(sum(is(A))), 2)".to_owned()];
    let wide = geometry(1100, 300, Walls, Neighbours::Four);
    let cases = [
        (decay(), geometry(780, 1030, Periodic, Neighbours::Eight), 2),
        (decay(), geometry(1540, 1030, Walls, Neighbours::Four), 4),
        // Only one of these two tiles has a core.
        (decay(), geometry(801, 601, Periodic, Neighbours::Four), 2),
        (decay(), cubic([20, 150, 260], Walls, Neighbours::Six), 2),
        (process_of_rules(&far_reaching, wide, 0.0, Update::Random).unwrap(), wide, 2),
    ];
    let cases = cases.map(|(process, geometry, ranks)| {
        let case = Case::new(Schedule::Exact, process, geometry);
        let start = case.random_start(1);
        (by_full_sort(&case, &start, 1), start, case, ranks)
    });
    assert_passes_on_ranks(&[4], |world| {
        for ((end, start, case, ranks), depth) in
            cases.iter().flat_map(|case| [(case, HALO_DEPTH), (case, 2)])
        {
            let Some(comm) = world.first_ranks(*ranks) else { continue };
            let mut model = ExactModel::new(&case.system, depth, 1, &comm);
            case.fill(&mut model, start);
            model.advance(1);
            case.assert_holds(&model, end);
            let (geometry, tile) = (case.system.geometry, &model.tile);
            assert!(comm.all_reduce_wrapping(tile.overlaps as u64) > 0, "{geometry:?}");
            assert_eq!(tile.repeats[0] > 0, depth == 2, "{geometry:?}");
        }
    });
}

#[test]
fn cubes_give_the_full_sort_even_if_their_halo_is_too_thin() {
    for (boundary, neighbours) in [(Periodic, Neighbours::Six), (Walls, Neighbours::TwentySix)] {
        let mut case = epidemic(cubic([128, 20, 128], boundary, neighbours));
        case.system.process =
            process_of(vec![table(3, &[(Transition::Site { from: 1, to: 2 }, 0.2)])], 1.0);
        let start = case.random_start(1);
        let end = by_full_sort(&case, &start, 1);
        assert_passes_on_ranks(&[4], |world| {
            assert_eq!(repeats(&case, [&start, &end], HALO_DEPTH, 1, world), [0; 2]);
            assert!(repeats(&case, [&start, &end], 2, 1, world)[0] > 0);
        });
    }
}

/// The halo then holds several images of a tile, and tiles beyond the nearest.
#[test]
fn a_halo_may_be_deeper_than_the_torus() {
    let case = epidemic(geometry(400, 192, Periodic, Neighbours::Eight));
    let start = case.random_start(1);
    let end = by_full_sort(&case, &start, 1);
    assert_passes_on_ranks(&[1, 4], |world| {
        repeats(&case, [&start, &end], 200, 1, world);
    });
}

#[test]
fn fronts_run_into_sleeping_blocks_as_if_those_were_awake() {
    for (boundary, neighbours) in [(Periodic, Neighbours::Four), (Walls, Neighbours::Eight)] {
        let case = epidemic(geometry(800, 400, boundary, neighbours));
        let mut start = two_individuals(case.size());
        start.slice_mut(ndarray::s![253, 270..480]).fill(1);
        let end = by_full_sort(&case, &start, 3);
        assert_passes_on_ranks(&[1, 3], |world| {
            assert_eq!(repeats(&case, [&start, &end], HALO_DEPTH, 3, world), [0; 2]);
            // Sleeping blocks then look only two cells ahead, and the front takes them by surprise.
            let [_, wakings] = repeats(&case, [&start, &end], 2, 3, world);
            assert!(wakings > 0);
        });
    }
}

/// Every tick near a seam depends on the cells at the very edge of its reach, and on their classes.
#[test]
fn rates_of_every_reach_give_the_full_sort_even_if_the_halo_is_too_thin() {
    let cases = Vec::from_iter((1..=4).map(|reach| {
        let count = format!("{}is(A) * (k > 0.7){}", "sum(".repeat(reach), ")".repeat(reach));
        let rules =
            [format!("A * -> * A @ 3 * mod({count}, 2)"), format!("* -> A @ mod({count}, 3) / 9")];
        let (width, height, boundary) = [(520, 60, Walls), (30, 290, Periodic)][reach % 2];
        let geometry = geometry(width, height, boundary, NEIGHBOURS[1 + usize::from(reach == 1)]);
        let process = process_of_rules(&rules, geometry, 0.0, Update::Random).unwrap();
        let case = Case::new(Schedule::Exact, process, geometry);
        let start = case.random_start(1);
        (by_full_sort(&case, &start, 1), start, case)
    }));
    assert_passes_on_ranks(&[1, 2], |world| {
        let is_deepened = |(end, start, case): &&(_, _, Case)| {
            assert_eq!(repeats(case, [start, end], HALO_DEPTH, 1, world), [0; 2]);
            repeats(case, [start, end], 2, 1, world)[0] > 0
        };
        // Between walls, a lone rank has no halo to depend on.
        assert_eq!(cases.iter().filter(is_deepened).count(), 2 * world.size());
    });
}

#[test]
fn a_front_that_is_felt_from_afar_wakes_sleeping_blocks() {
    let (rules, geometry) = (
        ["0 -> A @ 4 * (sum(n(A)) > 0)", "A -> B @ 2"],
        geometry(260, 400, Periodic, Neighbours::Four),
    );
    let case = Case::new(
        Schedule::Exact,
        process_of_rules(&rules, geometry, 0.0, Update::Random).unwrap(),
        geometry,
    );
    let mut start = Array2::zeros((400, 260));
    start.slice_mut(ndarray::s![240..249, ..]).fill(1);
    let end = by_full_sort(&case, &start, 1);
    assert_passes_on_ranks(&[1, 3], |world| {
        assert_eq!(repeats(&case, [&start, &end], HALO_DEPTH, 1, world), [0; 2]);
        repeats(&case, [&start, &end], 2, 1, world);
    });
    let mut model = ExactModel::new(&case.system, HALO_DEPTH, 1, &Comm::single());
    case.fill(&mut model, &start);
    let mut awake = std::collections::BTreeSet::new();
    let note = &mut |_: &_, cells: crate::geometry::Region| awake.extend([cells.y]);
    assert!(model.simulate(1, note, &mut || true) && awake.into_iter().eq([128, 256]));
}

#[test]
fn only_the_blocks_near_activity_are_simulated() {
    let case = epidemic(geometry(2048, 1024, Periodic, Neighbours::Four));
    let mut model = ExactModel::new(&case.system, HALO_DEPTH, 1, &Comm::single());
    case.fill(&mut model, &two_individuals(case.size()));
    let mut awake = std::collections::BTreeSet::new();
    let note = &mut |_: &_, cells: crate::geometry::Region| awake.extend([[cells.x, cells.y]]);
    assert!(model.simulate(1, note, &mut || true));
    assert!((5..=8).contains(&awake.len()), "{awake:?}");
}

#[test]
fn a_long_step_that_is_stopped_leaves_no_trace() {
    let mut case = epidemic(geometry(8192, 4096, Periodic, Neighbours::Four));
    case.system.process.exchange = 1.0;
    let start = two_individuals(case.size());
    assert_passes_on_ranks(&[1, 2], |comm| {
        let mut stopped = case.placed(1, &start, comm);
        let mut whole = stopped.clone();
        assert!(!stopped.advance_unless(1, &mut || true));
        case.assert_holds(&*stopped, &start);
        assert!(stopped.advance_unless(1, &mut || false));
        whole.advance(1);
        assert!(cells_of(&*stopped) == cells_of(&*whole));
    });
}

#[test]
fn the_two_sites_of_a_bond_share_its_clock() {
    let birth = (Transition::Pair { from: [1, 0], to: [1, 1] }, 3.0);
    let contact = table(2, &[birth, (Transition::Site { from: 1, to: 0 }, 1.0)]);
    let rate = |classes| {
        OutcomeTable::new(
            &Epoch { tables: vec![contact.clone(); classes], exchange: 5.0 },
            1.0,
            true,
        )
        .rate
    };
    assert_eq!([1, 2].map(rate), [7.0, 9.0]);
}

#[test]
fn gaps_are_exponential() {
    for bits in 0..=u16::MAX {
        let exact = -4096.0 * ((f64::from(bits) + 0.5) / 65536.0).log2();
        assert!((f64::from(gap(bits)) - exact.max(1.0)).abs() < 0.6, "{bits}");
    }
}

#[test]
fn packed_numbers_come_back() {
    for values in 2..=16 {
        let numbers = Vec::from_iter((0..101).map(|n| (n * n / 3 % values) as u8));
        let (mut packed, mut set) = (Packed::with_capacity(0, values), Packed::zeros(101, values));
        packed.append(&numbers);
        assert_eq!(packed.append(&numbers), packed.aligned(101));
        for (index, &number) in numbers.iter().enumerate() {
            set.set(index, values as u8 - 1);
            set.set(index, number);
        }
        assert!((0..101).all(|index| [packed.get(index), set.get(index)] == [numbers[index]; 2]));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_table_for_few_ticks_has_the_same_outcomes(
        tables in random_tables(2..=6, 1..3usize),
        words: [u64; 32],
    ) {
        let (values, epoch) = (2 * (tables[0].states as u8 + 1), Epoch { tables, exchange: 0.3 });
        let [brief, lasting] = [0.0, f64::INFINITY].map(|sites| OutcomeTable::new(&epoch, sites, true));
        for (pair, word) in (0..values * values).flat_map(|pair| words.map(|word| (pair, word))) {
            let outcome = |table: &OutcomeTable| {
                table.lookup().of(0, [pair / values, pair % values], (word >> 56) as u8, || word)
            };
            prop_assert_eq!(outcome(&brief), outcome(&lasting));
        }
    }
}
