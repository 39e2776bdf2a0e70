mod kernels;
mod rule;

use ndarray::Array2;

use super::*;
use crate::geometry::{Boundary, Size};
use crate::testing::cells_of;
use crate::world::Piece;

/// The table that `grid` leaves after some rounds from `start`.
fn played(grid: Grid, seed: u64, start: &Array2<u8>, rounds: u64) -> Array2<u8> {
    let comm = Comm::single();
    let mut game = grid.empty(seed, &comm);
    game.place(Piece::Cells { x: 0, y: 0, cells: start.view() });
    (1..=rounds).for_each(|round| game.advance(round));
    let (cells, mut counts) = (cells_of(&*game), [0; 3]);
    game.count(&mut counts);
    assert_eq!(counts, counts_of(&cells));
    let total = |counts: [u64; 3]| counts.iter().sum::<u64>();
    assert_eq!(total(counts), total(counts_of(start)), "gestures are conserved");
    cells
}

fn counts_of(cells: &Array2<u8>) -> [u64; 3] {
    [1, 2, 3].map(|species| cells.iter().filter(|&&cell| cell == species).count() as u64)
}

/// The parallel schedule with each kernel, for a table like `start`.
fn every_kernel(start: &Array2<u8>, boundary: Boundary) -> impl Iterator<Item = Grid> + use<> {
    let lattice = Lattice { size: Size::new(start.ncols(), start.nrows()), boundary };
    let (counts, schedule, pattern) = (counts_of(start), Schedule::Parallel, Pattern::Random);
    Kernel::available().map(move |kernel| Grid {
        lattice,
        counts,
        schedule,
        accuracy: 1,
        stream_version: 2,
        kernel,
        pattern,
    })
}

#[test]
fn a_long_exact_round_is_undone_whole() {
    let lattice = Lattice { size: Size::new(1300, 1300), boundary: Boundary::Walls };
    let small = every_kernel(&Array2::ones((1, 1)), lattice.boundary).next().unwrap();
    let grid = Grid { lattice, counts: [400_000; 3], schedule: Schedule::Exact, ..small };
    let mut game = grid.start(1, &Comm::single());
    let start = cells_of(&*game);
    assert!(!game.advance_unless(1, &mut || true));
    assert!(cells_of(&*game) == start);
}
