//! Every kernel gives the same bits as a plain round on the whole world, which has no ghosts.

use proptest::prelude::*;

use super::*;
use crate::geometry::Region;
use crate::lattice::Window;
use crate::models::war_game::plan::PhasePlan;
use crate::models::war_game::rule::play_turn;
use crate::testing::{assert_passes_on_ranks, random_cells, seeded};

/// The accuracies that the tests take in turn.
const ACCURACIES: [u64; 4] = [1, 1, 3, 2];

fn play_whole_world(cells: &mut Array2<u8>, game: WarGame, seed: u64, round: u64) {
    let Method::Sublattices { parts } = game.method else { panic!("{game:?} has no kernels") };
    let (lattice, size) = (game.lattice, game.lattice.size);
    let window = Window { lattice, owned: Region::whole(size), top: 0, size };
    let mut waiting = cells.mapv(|cell| cell != 0);
    for phase in (0..parts).flat_map(|part| PhasePlan::new(seed, round, part, parts).phases) {
        reference::for_each_turn(phase, &window, |x, y, random| {
            if std::mem::take(&mut waiting[[y, x]]) {
                play_turn(cells, lattice, (x, y), |count| phase.dither.pick(random, count));
            }
        });
    }
    assert!(waiting.iter().all(|&is_waiting| !is_waiting), "every gesture has its turn");
}

/// The seed also chooses the accuracy.
fn assert_kernels_agree(lattice: Lattice, seed: u64, weights: &[usize], rounds: u64) {
    let parts = ACCURACIES[seed as usize % ACCURACIES.len()];
    let start = random_cells(lattice.size, seed, weights);
    let mut games = every_kernel(&start, lattice.boundary, parts);
    // The kernels must play any shape, even a table of one block, which a run never gives them.
    games.iter_mut().for_each(|game| game.method = Method::Sublattices { parts });
    let mut expected = start.clone();
    (1..=rounds).for_each(|round| play_whole_world(&mut expected, games[0].clone(), seed, round));
    for game in games {
        assert!(
            played(game.clone(), seed, &start, rounds) == expected,
            "{game:?} with seed {seed}"
        );
    }
}

/// The widths to try: thin tables, and tables that end near the end of a word.
fn width() -> impl Strategy<Value = usize> {
    prop_oneof![1..40usize, 220..296usize, 508..517usize, 1..1100usize]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn between_walls(seed: u64, width in width(), height in 1..150usize, empty in 0..12usize) {
        let lattice = Lattice { size: Size::new(width, height), boundary: Boundary::Walls };
        assert_kernels_agree(lattice, seed, &[empty, 1, 1, 1], 3);
    }

    #[test]
    fn in_a_single_word(seed: u64, columns in 1..=64usize, short: [u8; 3], empty in 0..12usize) {
        let [dx, dy, turned] = short.map(|byte| usize::from(byte) % PERIOD);
        let mut sides = [columns * PERIOD - dx, 64 / columns * PERIOD - dy];
        sides.rotate_left(turned % 2);
        let lattice = Lattice { size: Size::new(sides[0], sides[1]), boundary: Boundary::Walls };
        assert_kernels_agree(lattice, seed, &[empty, 1, 1, 1], 3);
    }

    #[test]
    fn on_a_torus(seed: u64, width in width(), rows in 1..40usize, empty in 0..12usize) {
        let size = Size::new(width.next_multiple_of(PERIOD), rows * PERIOD);
        let lattice = Lattice { size, boundary: Boundary::Periodic };
        assert_kernels_agree(lattice, seed, &[empty, 1, 1, 1], 3);
    }
}

/// Rows of about a band or more, and bands of many rows, strain the wavefront's lags.
#[test]
fn across_many_bands() {
    let sizes = [(32_512, 12), (32_768, 12), (33_028, 16), (70_000, 8), (8, 2100), (700, 800)];
    // On a torus, each number of words whose ends are joined, and the first that has ghosts.
    let sizes =
        sizes.into_iter().chain([1024, 1100, 1536, 1540, 2048, 2052].map(|width| (width, 100)));
    for (width, height) in sizes {
        for boundary in [Boundary::Walls, Boundary::Periodic] {
            let size = Size::new(width, height);
            assert_kernels_agree(Lattice { size, boundary }, 5, &[1; 4], 2);
            assert_kernels_agree(Lattice { size, boundary }, 7, &[1; 4], 1);
        }
    }
}

/// Tiles of every small shape, since a kernel may choose its method by a tile's size.
#[test]
fn tiles_play_like_the_whole() {
    assert_passes_on_ranks(&[2, 5], |world| {
        let (single, mut cuts) = (Comm::single(), 0);
        let heights = [96, 100, 128, 257, 320, 1024];
        let sizes = [1, 4, 7, 8, 12, 16, 20, 64, 384]
            .into_iter()
            .flat_map(|width| heights.map(|height| Size::new(width, height)))
            .chain([1, 4, 8].map(|height| Size::new(1280, height)))
            // Rows that are cut, with each kind of seam.
            .chain([2304, 2308, 2500, 2556, 2560, 2688].map(|width| Size::new(width, 40)));
        for (size, accuracy) in sizes.zip(ACCURACIES.into_iter().cycle()) {
            let can_wrap = size.width % PERIOD == 0 && size.height % PERIOD == 0;
            let boundaries = [Boundary::Walls, Boundary::Periodic];
            for &boundary in &boundaries[..1 + usize::from(can_wrap)] {
                for game in every_kernel(&random_cells(size, 1, &[1; 4]), boundary, accuracy) {
                    let Some(comm) = world.first_ranks(game.ranks_used(world.size())) else {
                        continue;
                    };
                    let [whole, part] = [&single, &comm].map(|comm| {
                        let mut model = game.start(1, comm);
                        (1..=2).for_each(|round| model.advance(round));
                        model
                    });
                    let (owned, whole) = (part.snapshot().cells().region(), cells_of(&*whole));
                    let expected =
                        crate::testing::part_of(&whole, Size::of_array(whole.view()), owned);
                    assert!(cells_of(&*part) == expected, "{game:?}");
                    cuts += usize::from(owned.size != size);
                }
            }
        }
        assert!(cuts > 0);
    });
}
