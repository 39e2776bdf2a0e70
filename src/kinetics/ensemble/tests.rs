//! A group's kernels against the reference, and its runs against their replays.

use proptest::prelude::*;

use super::*;
use crate::kinetics::Schedule;
use crate::kinetics::tests::{BOUNDARIES, Case, NEIGHBOURS, geometry, process_of, random_tables};
use crate::simd::Kernel;
use crate::testing::{random_cells, seeded, states_of};

proptest! {
    #![proptest_config(seeded(60))]

    /// On the widest lattice, different sites have the same hash.
    #[test]
    fn every_kernel_simulates_each_run_of_a_group_as_the_reference_does_alone(
        seed in 0..u64::MAX / 2,
        (width, height) in prop::sample::select(vec![(3, 3), (5, 4), (31, 7), (3, 90), (40, 40), (22_000, 3)]),
        neighbours in prop::sample::select(&NEIGHBOURS[..]),
        boundary in prop::sample::select(&BOUNDARIES[..]),
        exchange in prop::sample::select(vec![0.0, 0.0, 0.7]),
        mut tables in prop_oneof![random_tables(2..=4, 1..4usize), random_tables(5..=16, 1..3usize)],
        is_sparse: bool,
        has_common_start: bool,
    ) {
        for table in tables.iter_mut().filter(|_| is_sparse) {
            table.events.retain(|event| event.transition.sides()[0][0] > 0);
        }
        let (states, geometry) = (tables[0].states, geometry(width, height, boundary, neighbours));
        let mut case = Case::new(Schedule::Ensemble, process_of(tables, exchange), geometry);
        case.system.has_common_start = has_common_start;
        // Some states are rare, so that the search for rare states has something to find.
        let mut weights = Vec::from_iter((0..states).map(|state| if state % 2 == 0 { 1 } else { 20 }));
        weights[0] += usize::from(is_sparse) * 100 * states;
        let start = |run: u64| random_cells(case.size(), run, &weights);
        let replay = |kernel| case.with_kernel(kernel).simulated(seed, &start(seed), 2);
        let (run, alone) = ((seed % GROUP) as usize, replay(Kernel::Reference));
        let count = |state: usize| alone.iter().filter(|&&cell| usize::from(cell) == state).count() as u64;
        for kernel in Kernel::available().skip(1) {
            prop_assert!(replay(kernel) == alone);
            let first = seed - run as u64;
            let mut whole = case.with_kernel(kernel).system.empty_runs(first, GROUP);
            whole.place_habitat(case.whole(), states_of(&case.habitat()));
            [0, run / 2, 63, run].into_iter().for_each(|placed| whole.place(placed, case.whole(), states_of(&start(first + placed as u64))));
            (1..=2).for_each(|generation| assert!(whole.advance_unless(generation, &mut || false)));
            prop_assert_eq!(&whole.counts()[run], &Vec::from_iter((1..states).map(count)));
            for (state, runs) in whole.census()[..states].iter().enumerate() {
                prop_assert_eq!((runs[0] >> run & 1) + (runs[1] >> run & 1), count(state).min(2));
            }
        }
    }
}
