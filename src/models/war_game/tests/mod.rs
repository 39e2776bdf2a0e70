mod kernels;
mod rule;

use ndarray::Array2;

use super::*;
use crate::geometry::Boundary;
use crate::testing::cells_of;
use crate::world::Piece;

/// The table that `game` leaves after some `rounds` from `start`. Checks the counts on the way.
fn played(game: WarGame, seed: u64, start: &Array2<u8>, rounds: u64) -> Array2<u8> {
    let comm = Comm::single();
    let mut model = game.empty(seed, &comm);
    model.place(Piece::Cells(model.snapshot().cells().region(), crate::testing::states_of(start)));
    (1..=rounds).for_each(|round| model.advance(round));
    let (cells, mut counts) = (cells_of(&*model), [0; 3]);
    model.count(&mut counts);
    assert_eq!(counts, counts_of(&cells));
    let total = |counts: [u64; 3]| counts.iter().sum::<u64>();
    assert_eq!(total(counts), total(counts_of(start)), "gestures are conserved");
    cells
}

fn counts_of(cells: &Array2<u8>) -> [u64; 3] {
    [1, 2, 3].map(|species| cells.iter().filter(|&&cell| cell == species).count() as u64)
}

/// A game on a table of the size of `start`, with the same counts.
fn game_like(start: &Array2<u8>, boundary: Boundary, schedule: Schedule, accuracy: u64) -> WarGame {
    let lattice = Lattice { size: Size::of_array(start.view()), boundary };
    let method = Method::new(schedule, lattice.size, accuracy).unwrap();
    let (kernel, pattern) = (Kernel::Reference, Pattern::Random);
    WarGame {
        lattice,
        counts: counts_of(start),
        schedule,
        method,
        kernel,
        pattern,
        expressions: None,
    }
}

/// That game under the parallel schedule, with each kernel.
fn every_kernel(start: &Array2<u8>, boundary: Boundary, accuracy: u64) -> Vec<WarGame> {
    let game = game_like(start, boundary, Schedule::Parallel, accuracy);
    Kernel::available().map(|kernel| WarGame { kernel, ..game.clone() }).collect()
}

/// A change to any of these must raise the stream version.
#[test]
fn a_table_of_one_block_has_its_pinned_digests() {
    for (width, height, boundary, counts, digest) in [
        (1, 4, Boundary::Walls, [1, 1, 0], 0x414b_de41_9b10_6275),
        (3, 2, Boundary::Walls, [2, 1, 1], 0x50c3_d5a1_8899_4c70),
        (4, 3, Boundary::Walls, [3, 3, 3], 0x8af7_6420_0910_f5cc),
        (4, 4, Boundary::Walls, [4, 4, 4], 0x20f4_4bb3_a05e_0eda),
        (4, 4, Boundary::Periodic, [3, 3, 3], 0x88ee_e472_f42f_213b),
    ] {
        let lattice = Lattice { size: Size::new(width, height), boundary };
        for (kernel, accuracy) in Kernel::available().zip(1..) {
            let (pattern, schedule) = (Pattern::Random, Schedule::Parallel);
            let game = WarGame::new(lattice, counts, pattern, schedule, accuracy, kernel);
            let mut model = game.unwrap().start(5, &Comm::single());
            (1..=3).for_each(|round| model.advance(round));
            assert_eq!(model.snapshot().digest_term(), digest, "{lattice:?}");
        }
    }
}

#[test]
fn a_long_exact_round_is_undone_whole() {
    let lattice = Lattice { size: Size::new(1300, 1300), boundary: Boundary::Walls };
    let game =
        WarGame::new(lattice, [400_000; 3], Pattern::Random, Schedule::Exact, 1, Kernel::Reference);
    let mut model = game.unwrap().start(1, &Comm::single());
    let start = cells_of(&*model);
    assert!(!model.advance_unless(1, &mut || true));
    assert!(cells_of(&*model) == start);
}
