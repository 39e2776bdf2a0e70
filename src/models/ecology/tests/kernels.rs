//! The multi-spin coded kernel against its reference, and tiles against the whole.

use proptest::prelude::*;

use super::*;
use crate::geometry::Boundary;
use crate::testing::{assert_passes_on_ranks, cells_of, random_cells, seeded};

fn lattice() -> impl Strategy<Value = Lattice> {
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
    fn every_kernel_plays_any_table_like_the_reference(
        seed: u64,
        lattice in lattice(),
        neighbours in prop::sample::select(vec![2, 4, 8]),
        exchange in prop::sample::select(vec![0.0, 0.3]),
        tables in prop_oneof![random_tables(2..=4, 1..4usize), random_tables(5..=16, Just(1)), random_tables(2..=2, 9..16usize)],
    ) {
        let start = random_cells(lattice.size, seed, &vec![1; tables[0].states]);
        let ecology = Ecology { lattice, ..with_tables(&format!("neighbours={neighbours} exchange={exchange}"), tables) };
        let mut ends = Kernel::available().map(|kernel| {
            let mut model = placed(&Ecology { kernel, ..ecology.clone() }, seed, &start, &Comm::single());
            model.advance(1 + seed % 2);
            let (cells, mut counts) = (cells_of(&*model), ecology.counts.clone());
            model.count(&mut counts);
            assert_eq!(counts.iter().sum::<u64>(), cells.iter().filter(|&&cell| cell > 0).count() as u64);
            cells
        });
        let reference = ends.next().unwrap();
        prop_assert!(ends.all(|end| end == reference));
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_kernel_plays_like_the_reference(
        seed: u64,
        lattice in lattice(),
        stream_version in 1..=2,
        neighbours in prop::sample::select(vec![4, 8]),
        accuracy in 1..3u64,
        exchange in prop::sample::select(vec![0.0, 0.01, 1.0, 1.3, 9.3]),
        species in 2..=15usize,
        numbers in prop::collection::vec(prop::sample::select(vec![0.0, 0.0, 0.25, 0.3, 0.071]), 270),
    ) {
        let mut ecology = ecology(&format!(
            "stream-version={stream_version} neighbours={neighbours} accuracy={accuracy} \
             species={species} exchange={exchange}"
        ));
        ecology.lattice = lattice;
        let mut lists = numbers.chunks(species).map(<[f64]>::to_vec);
        let mut rates = ecology.rates().unwrap().clone();
        let Rates { selection, replacement, reproduction, dominance, .. } = &mut rates;
        for list in [selection, replacement, reproduction].into_iter().chain(&mut *dominance) {
            *list = lists.next().unwrap();
        }
        (0..species).for_each(|own| dominance[own][own] = 0.0);
        ecology.reactions = Arc::new(rates);

        let start = random_cells(ecology.lattice.size, seed, &vec![1; species + 1]);
        let mut ends = Kernel::available().map(|kernel| played(&Ecology { kernel, ..ecology.clone() }, seed, &start, 2));
        let reference = ends.next().unwrap();
        prop_assert!(ends.all(|end| end == reference));
    }
}

/// Ghosts must last through hundreds of passes, and across a seam whose last word is nearly empty.
#[test]
#[cfg(feature = "mpi")]
fn tiles_play_like_the_whole() {
    assert_passes_on_ranks(&[2, 6], |world| {
        let mut column_cuts = 0;
        for size in ["514x40", "770x128", "800x130", "640x2", "386x1200", "4x200", "771x129"] {
            for settings in
                ["neighbours=4", "neighbours=8 species=9", "boundary=walls", "stream-version=1"]
            {
                let walls = if size == "771x129" { "boundary=walls" } else { "" };
                let ecology = ecology(&format!("size={size} exchange=40.1 {settings} {walls}"));
                let Some(comm) = world.first_ranks(ecology.ranks_used(world.size()).unwrap())
                else {
                    continue;
                };
                let single = Comm::single();
                let [whole, part] = [&single, &comm].map(|comm| {
                    let mut model = ecology.start(1, comm);
                    (1..=4).for_each(|generation| model.advance(generation));
                    model
                });
                let (own, whole) = (part.snapshot().cells().region(), cells_of(&*whole));
                let expected = whole.slice(s![own.y..own.bottom(), own.x..own.right()]);
                assert!(cells_of(&*part) == expected, "{size} {settings}");
                let mut counts = vec![0; ecology.names.len()];
                part.count(&mut counts);
                let found =
                    |species| expected.iter().filter(|&&cell| cell == species).count() as u64;
                assert!(counts.iter().copied().eq((1..=counts.len() as u8).map(found)));
                column_cuts += usize::from(own.size.width < whole.ncols());
            }
        }
        assert!(column_cuts > 0);
    });
}

#[test]
#[cfg(feature = "mpi")]
fn tiles_play_any_table_like_the_whole() {
    use proptest::strategy::ValueTree;
    assert_passes_on_ranks(&[2, 6], |world| {
        let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
        let sizes =
            ["514x40", "770x128", "4x200", "771x129 boundary=walls", "300x190 boundary=walls"];
        let worlds = sizes
            .iter()
            .flat_map(|size| [2, 4, 8].map(|own| format!("size={size} neighbours={own}")));
        let rings = ["1540x1", "1541x1 boundary=walls", "258x201"]
            .map(|size| format!("size={size} neighbours=2"));
        for (number, settings) in worlds.chain(rings).enumerate() {
            let states = 2 + (number * 7 % 15) as u8;
            let tables = random_tables(states..=states, Just(1 + number % 2)).new_tree(&mut runner);
            let ecology = with_tables(
                &format!("{settings} exchange={}", number % 4),
                tables.unwrap().current(),
            );
            let Some(comm) = world.first_ranks(ecology.ranks_used(world.size()).unwrap()) else {
                continue;
            };
            let start = random_cells(ecology.lattice.size, 1, &vec![1; states.into()]);
            let mut part = placed(&ecology, 1, &start, &comm);
            (1..=3).for_each(|generation| part.advance(generation));
            let (own, whole) = (part.snapshot().cells().region(), played(&ecology, 1, &start, 3));
            assert!(whole != start, "{settings}");
            assert!(
                cells_of(&*part) == whole.slice(s![own.y..own.bottom(), own.x..own.right()]),
                "{settings}"
            );
        }
    });
}
