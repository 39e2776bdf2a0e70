//! The parallel schedule's vector kernels against its reference, and its tiles against the whole.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

/// Lattices whose rows end at or near the end of a word, and lattices of several bands.
pub fn any_lattice() -> impl Strategy<Value = Lattice> {
    let sides = prop_oneof![
        (1..8usize, 1..8usize),
        (prop::sample::select(vec![63, 126, 127, 128, 129, 130, 256, 258, 1100]), 1..12usize),
        // Several bands.
        (1..4usize, 1030..1300usize),
        (257..259usize, 345..350usize),
    ];
    (sides, any::<bool>()).prop_map(|((width, height), is_torus)| {
        let [width, height] = [width, height].map(|side| side + usize::from(is_torus) * (side % 2));
        let boundary = if is_torus { Boundary::Periodic } else { Boundary::Walls };
        Lattice { size: Size::new(width, height), boundary }
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_kernel_simulates_any_table_like_the_reference(
        seed: u64,
        lattice in any_lattice(),
        neighbours in prop::sample::select(&NEIGHBOURS[..3]),
        exchange in prop::sample::select(vec![0.0, 0.3]),
        tables in prop_oneof![random_tables(2..=4, 1..4usize), random_tables(5..=16, Just(1)), random_tables(2..=2, 9..16usize)],
    ) {
        let case = Case::new(Schedule::Parallel, process_of(tables, exchange), Geometry::new(lattice, neighbours));
        case.assert_kernels_agree(seed, 1 + seed % 2);
    }
}

#[test]
fn tiles_simulate_any_table_like_the_whole() {
    use Boundary::{Periodic, Walls};
    use proptest::strategy::ValueTree;
    crate::testing::assert_passes_on_ranks(&[2, 6], |world| {
        let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
        let planes = [
            (514, 40, Periodic),
            (770, 128, Periodic),
            (4, 200, Periodic),
            (771, 129, Walls),
            (300, 190, Walls),
        ];
        let planes = planes.into_iter().flat_map(|(width, height, boundary)| {
            NEIGHBOURS[..3]
                .iter()
                .map(move |&neighbours| geometry(width, height, boundary, neighbours))
        });
        let rings = [(1540, 1, Periodic), (1541, 1, Walls), (258, 201, Periodic)]
            .map(|(width, height, boundary)| geometry(width, height, boundary, Neighbours::Two));
        for (number, geometry) in planes.chain(rings).enumerate() {
            let states = 2 + (number * 7 % 15) as u8;
            let tables = random_tables(states..=states, Just(1 + number % 2)).new_tree(&mut runner);
            let process = process_of(tables.unwrap().current(), (number % 4) as f64);
            Case::new(Schedule::Parallel, process, geometry).assert_tiles_match_the_whole(3, world);
        }
    });
}
