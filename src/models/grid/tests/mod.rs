mod figures;
mod kernels;
mod rule;

use ndarray::Array2;

use super::*;
use crate::geometry::Size;
use crate::snapshot::Piece;
use crate::testing::cells_of;

/// The table that `grid` leaves after some rounds from `start`.
fn played(grid: Grid, seed: u64, start: &Array2<u8>, rounds: u64) -> Array2<u8> {
    let team = Team::solo();
    let mut game = grid.empty(seed, &team);
    game.place(Piece::Cells { x: 0, y: 0, cells: start.view() });
    (1..=rounds).for_each(|round| game.advance(round));
    let (cells, mut counts) = (cells_of(&*game), [0; 3]);
    game.count(&mut counts);
    assert_eq!(counts, census(&cells));
    assert_eq!(
        counts.iter().sum::<u64>(),
        census(start).iter().sum::<u64>(),
        "gestures are conserved"
    );
    cells
}

fn census(cells: &Array2<u8>) -> [u64; 3] {
    [1, 2, 3].map(|species| cells.iter().filter(|&&cell| cell == species).count() as u64)
}

/// The parallel schedule with each kernel, for a table like `start`.
fn every_kernel(start: &Array2<u8>, boundary: Boundary) -> impl Iterator<Item = Grid> + use<> {
    let lattice = Lattice { size: Size::new(start.ncols(), start.nrows()), boundary };
    let counts = census(start);
    Kernel::available().map(move |kernel| Grid {
        pattern: Pattern::Random,
        lattice,
        counts,
        schedule: Schedule::Parallel,
        kernel,
    })
}
