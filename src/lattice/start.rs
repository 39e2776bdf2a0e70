//! The random start, by recursive hypergeometric splitting. The counts are exact, every arrangement
//! is equally likely, and no rank sees the whole lattice.
//!
//! The lattice is halved again and again, down to blocks. Each halving divides the counts between
//! the halves by a hypergeometric draw, and each block shuffles the cells that it is given. A rank
//! follows only the branches that reach its own region.

use ndarray::{Array2, ArrayView2};

use crate::geometry::{Region, Size};
use crate::random::{Purpose, Stream};
use crate::world::{BLOCK, EMPTY, Model, Pattern, Piece, Start};

/// Fills this rank's part of an empty `model`, whose lattice of `size` holds `counts` of each
/// species. A pattern keeps the occupied cells of the random start, and chooses their species.
pub fn fill(model: &mut dyn Model, seed: u64, size: Size, counts: &[u64], start: Start) {
    let owned = model.snapshot().cells().region();
    blocks(owned, seed, size, counts, start, |x, y, cells| {
        model.place(Piece::Cells { x, y, cells })
    });
}

/// Makes the start of the `owned` region without a model. It calls `place` with the first column,
/// the first row and the cells of each block.
pub fn blocks(
    owned: Region,
    seed: u64,
    size: Size,
    counts: &[u64],
    start: Start,
    mut place: impl FnMut(usize, usize, ArrayView2<u8>),
) {
    let painted = |x: usize, y: usize, cell: u8| match start.lone_invader() {
        Some(invader) if (x, y) == (size.width / 2, size.height / 2) => invader,
        _ if cell == EMPTY => EMPTY,
        _ => {
            let middle = |at: usize, side: usize| (at as f64 + 0.5) / side as f64;
            start.species_at([middle(x, size.width), middle(y, size.height)]).unwrap_or(cell)
        }
    };
    scatter(seed, size, counts, owned, |x, y, cells| {
        let paint = |(row, column)| painted(x + column, y + row, cells[[row, column]]);
        let pattern =
            (start.pattern != Pattern::Random).then(|| Array2::from_shape_fn(cells.dim(), paint));
        let cells = pattern.as_ref().map_or(cells.view(), |painted| painted.view());
        place(x, y, cells);
    });
}

/// Calls `store` with the first column, the first row and the random cells of each block that
/// overlaps `wanted`. The whole lattice of `size` holds `counts` of each species.
fn scatter(
    seed: u64,
    size: Size,
    counts: &[u64],
    wanted: Region,
    mut store: impl FnMut(usize, usize, ArrayView2<u8>),
) {
    let mut cells = Vec::new();
    // Parts are numbered as in a binary heap, and each draws from the stream of its number.
    let mut parts = vec![(1, Region::whole(size), counts.to_vec())];
    while let Some((number, part, counts)) = parts.pop() {
        if !part.overlaps(wanted) {
            continue;
        }
        if let Some((first, second)) = halves(part) {
            let stream = Stream::new(seed, Purpose::StartSplit, number);
            let taken = share(stream, &counts, part.size.cells(), first.size.cells());
            let rest = counts.iter().zip(&taken).map(|(all, taken)| all - taken).collect();
            parts.extend([(2 * number + 1, second, rest), (2 * number, first, taken)]);
            continue;
        }
        cells.clear();
        for (species, &count) in (1..).zip(&counts) {
            cells.resize(cells.len() + count as usize, species);
        }
        cells.resize(part.size.cells(), EMPTY);
        Stream::new(seed, Purpose::StartBlock, number).draws().shuffle(&mut cells);
        store(part.x, part.y, part.size.view(&cells));
    }
}

/// Cuts a part in two between blocks, across the side that has more of them. Returns `None` for a
/// single block.
fn halves(part: Region) -> Option<(Region, Region)> {
    let blocks = part.size.in_units_of(BLOCK);
    let (mut first, mut second) = (part, part);
    if blocks.width > blocks.height {
        first.size.width = blocks.width / 2 * BLOCK.width;
        second.x = first.right();
        second.size.width -= first.size.width;
    } else {
        first.size.height = blocks.height / 2 * BLOCK.height;
        second.y = first.bottom();
        second.size.height -= first.size.height;
    }
    (blocks.cells() > 1).then_some((first, second))
}

/// Draws how many of each species fall into `taken` of the `total` cells.
fn share(stream: Stream, counts: &[u64], total: usize, taken: usize) -> Vec<u64> {
    let (mut draws, mut total, mut taken) = (stream.draws(), total as u64, taken as u64);
    let shares = counts.iter().map(|&count| {
        let share = draws.hypergeometric(total, count, taken);
        total -= count;
        taken -= share;
        share
    });
    shares.collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_frequencies, seeded};

    fn start(seed: u64, size: Size, counts: &[u64], wanted: Region) -> Array2<u8> {
        let mut cells = Array2::zeros((size.height, size.width));
        scatter(seed, size, counts, wanted, |x, y, block| {
            cells.slice_mut(Region { x, y, size: Size::of_array(block) }.slice()).assign(&block);
        });
        cells
    }

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn counts_are_exact_and_a_block_is_the_same_alone(
            seed: u64, width in 1..700usize, height in 1..200usize, shares: [u8; 4],
        ) {
            let size = Size::new(width, height);
            let sum = shares.iter().map(|&share| u64::from(share)).sum::<u64>().max(1);
            let counts = [0, 1, 2].map(|i| size.cells() as u64 * u64::from(shares[i]) / sum);
            let cells = start(seed, size, &counts, Region::whole(size));
            let found = [1, 2, 3].map(|s| cells.iter().filter(|&&cell| cell == s).count() as u64);
            prop_assert_eq!(found, counts);

            let last = Region::whole(size).pieces(BLOCK).last().unwrap();
            let alone = start(seed, size, &counts, last);
            prop_assert_eq!(alone.slice(last.slice()), cells.slice(last.slice()));
        }
    }

    #[test]
    fn a_gesture_is_as_likely_to_start_in_any_cell() {
        // Three blocks of unequal size.
        let size = Size::new(2, 140);
        let mut seen = vec![0; size.cells()];
        for seed in 0..30_000 {
            let cells = start(seed, size, &[90, 1, 50], Region::whole(size));
            seen[cells.iter().position(|&cell| cell == 2).unwrap()] += 1;
        }
        assert_frequencies(&seen, &vec![1.0; size.cells()]);
    }
}
