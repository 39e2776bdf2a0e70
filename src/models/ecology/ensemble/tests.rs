//! A group's kernels against the reference, and its runs against their replays.

use proptest::prelude::*;

use super::group;
use crate::kinetics::GROUP;
use crate::models::ecology::Ecology;
use crate::models::ecology::tests::{habitat, played, random_tables, with_tables};
use crate::simd::Kernel;
use crate::testing::{random_cells, seeded};

proptest! {
    #![proptest_config(seeded(60))]

    /// On the widest lattice, different sites have the same hash.
    #[test]
    fn every_kernel_plays_each_run_of_a_group_as_the_reference_plays_it_alone(
        seed in 0..u64::MAX / 2,
        size in prop::sample::select(vec!["3x3", "5x4", "31x7", "3x90", "40x40", "22000x3"]),
        neighbours in prop::sample::select(vec!["2", "4", "8", "all"]),
        boundary in prop::sample::select(vec!["periodic", "walls"]),
        exchange in prop::sample::select(vec![0.0, 0.0, 0.7]),
        mut tables in prop_oneof![random_tables(2..=4, 1..4usize), random_tables(5..=16, 1..3usize)],
        is_sparse: bool,
        has_common_start: bool,
    ) {
        for table in tables.iter_mut().filter(|_| is_sparse) {
            table.events.retain(|event| event.transition.sides()[0][0] > 0);
        }
        let settings = format!("schedule=ensemble size={size} neighbours={neighbours} boundary={boundary} exchange={exchange}");
        let (states, ecology) = (tables[0].states, with_tables(&settings, tables));
        // Some states are rare, so that the census has something to find.
        let mut weights = Vec::from_iter((0..states).map(|state| if state % 2 == 0 { 1 } else { 20 }));
        weights[0] += usize::from(is_sparse) * 100 * states;
        let start = |run: u64| random_cells(ecology.lattice.size, run, &weights);
        let with = |kernel| Ecology { kernel, has_common_start, ..ecology.clone() };
        let (run, alone) = ((seed % GROUP) as usize, played(&with(Kernel::Reference), seed, &start(seed), 2));
        let count = |state: usize| alone.iter().filter(|&&cell| usize::from(cell) == state).count() as u64;
        for kernel in Kernel::available().skip(1) {
            prop_assert!(played(&with(kernel), seed, &start(seed), 2) == alone);
            let (first, mut whole) = (seed - run as u64, group(&with(kernel), seed - run as u64, 64));
            whole.place_habitat(0, 0, habitat(&ecology).view());
            [0, run / 2, 63, run].into_iter().for_each(|own| whole.place(own, 0, 0, start(first + own as u64).view()));
            (1..=2).for_each(|generation| assert!(whole.advance_unless(generation, &mut || false)));
            prop_assert_eq!(&whole.counts()[run], &Vec::from_iter((1..states).map(count)));
            for (state, runs) in whole.census()[..states].iter().enumerate() {
                prop_assert_eq!((runs[0] >> run & 1) + (runs[1] >> run & 1), count(state).min(2));
            }
        }
    }
}
