//! The random start, by recursive hypergeometric splitting. The counts are exact, every arrangement
//! is equally likely, and no rank sees the whole lattice.
//!
//! The lattice is halved again and again, down to blocks. Each halving divides the counts between
//! the halves by a hypergeometric draw, and each block shuffles the cells that it is given. A rank
//! follows only the branches that reach its own region.

use super::gaps::Gaps;
use crate::geometry::{Geometry, Region, Size};
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::world::{EMPTY, Model, Pattern, Piece, Start, block_of};

/// The start of one run.
pub struct RandomStart<'a> {
    pub seed: u64,
    pub geometry: Geometry,
    /// The number of individuals of each species.
    pub counts: &'a [u64],
    /// A pattern keeps the occupied cells of the random start, and chooses their species.
    pub start: Start,
}

impl RandomStart<'_> {
    /// Fills this rank's part of an empty `model`, which has its habitat already.
    ///
    /// # Collective
    pub fn fill(&self, model: &mut dyn Model, comm: &Comm) {
        let cells = model.snapshot().cells();
        let (owned, read) =
            (cells.region(), |part, values: &mut _| cells.read_with_gaps(part, values));
        let gaps = (self.geometry.gaps > 0)
            .then(|| Gaps::new(self.geometry.lattice.size, owned, comm, read));
        self.blocks(owned, gaps.as_ref(), |block, states| model.place(Piece::Cells(block, states)));
    }

    /// Makes the start of the `owned` region without a model, and calls `place` with each block and
    /// its states.
    pub fn blocks(&self, owned: Region, gaps: Option<&Gaps>, mut place: impl FnMut(Region, &[u8])) {
        let size = self.geometry.lattice.size;
        let sites_in = |part: Region| gaps.map_or(part.size.cells(), |gaps| gaps.sites_in(part));
        let mut cells = Vec::new();
        // Parts are numbered as in a binary heap, and each draws from the stream of its number.
        let mut parts = vec![(1, Region::whole(size), self.counts.to_vec())];
        while let Some((number, part, counts)) = parts.pop() {
            if !part.overlaps(owned) {
                continue;
            }
            if let Some([first, second]) = halves(part, block_of(size)) {
                let stream = Stream::new(self.seed, Purpose::StartSplit, number);
                let taken = share(stream, &counts, sites_in(part), sites_in(first));
                let rest = counts.iter().zip(&taken).map(|(all, taken)| all - taken).collect();
                parts.extend([(2 * number + 1, second, rest), (2 * number, first, taken)]);
                continue;
            }
            cells.clear();
            for (species, &count) in (1..).zip(&counts) {
                cells.resize(cells.len() + count as usize, species);
            }
            cells.resize(sites_in(part), EMPTY);
            Stream::new(self.seed, Purpose::StartBlock, number).draws().shuffle(&mut cells);
            if let Some(gaps) = gaps {
                let mut states = cells.into_iter();
                let next =
                    |is_site: bool| is_site.then(|| states.next()).flatten().unwrap_or(EMPTY);
                cells = gaps.are_sites(part).map(next).collect();
            }
            if self.start.pattern != Pattern::Random {
                let middle = gaps.map_or(size.sides().map(|side| side / 2), |gaps| gaps.middle);
                self.paint(part, middle, &mut cells);
            }
            place(part, &cells);
        }
    }

    /// Gives the occupied `cells` of a `block` the species of the pattern, which is the same in every
    /// layer. A lone invader stands in the `middle`.
    fn paint(&self, block: Region, middle: [usize; 3], cells: &mut [u8]) {
        let share = |at: usize, axis| (at as f64 + 0.5) / self.geometry.side(axis) as f64;
        for (place, cell) in block.pieces(Size::new(1, 1)).zip(cells) {
            *cell = match self.start.lone_invader() {
                Some(invader) if place.corner() == middle => invader,
                _ if *cell == EMPTY => EMPTY,
                _ => self.start.species_at([share(place.x, 0), share(place.y, 1)]).unwrap_or(*cell),
            };
        }
    }
}

/// Cuts a `part` in two between blocks of the size `unit`, across the side that has most of them.
/// Returns `None` for a single block.
fn halves(part: Region, unit: Size) -> Option<[Region; 2]> {
    let blocks = part.size.in_units_of(unit);
    let axis = blocks.longest_axis();
    (blocks.cells() > 1).then(|| part.split(axis, blocks.sides()[axis] / 2 * unit.sides()[axis]))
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
    use crate::geometry::{Boundary, Lattice, Neighbours};
    use crate::testing::{assert_frequencies, seeded};
    use crate::world::NO_DATA;

    /// The cells of a lattice of this `size` in which only the `wanted` blocks are filled.
    fn start(
        seed: u64,
        size: Size,
        counts: &[u64],
        wanted: Region,
        gaps: Option<&Gaps>,
    ) -> Vec<u8> {
        let geometry = Geometry::new(Lattice { size, boundary: Boundary::Walls }, Neighbours::All);
        let mut cells = vec![0; size.cells()];
        let start = RandomStart { seed, geometry, counts, start: Pattern::Random.of_gestures() };
        start.blocks(wanted, gaps, |block, states| {
            block.paste(states, Region::whole(size), &mut cells)
        });
        cells
    }

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn counts_are_exact_and_a_block_is_the_same_alone(
            seed: u64,
            sides in prop_oneof![[1..700usize, 1..200, 1..2], [1..80usize, 1..80, 2..40]],
            shares: [u8; 4],
        ) {
            let whole @ Region { size, .. } = Region::whole(Size::of_sides(sides));
            let sum = shares.iter().map(|&share| u64::from(share)).sum::<u64>().max(1);
            let counts = [0, 1, 2].map(|i| size.cells() as u64 * u64::from(shares[i]) / sum);
            let cells = start(seed, size, &counts, whole, None);
            let found = [1, 2, 3].map(|s| cells.iter().filter(|&&cell| cell == s).count() as u64);
            prop_assert_eq!(found, counts);

            let last = whole.pieces(block_of(size)).last().unwrap();
            let alone = start(seed, size, &counts, last, None);
            prop_assert_eq!(last.cut_from(whole, &alone), last.cut_from(whole, &cells));
        }
    }

    #[test]
    fn a_gesture_is_as_likely_to_start_in_any_cell_that_has_data() {
        // Three blocks of unequal size.
        let whole @ Region { size, .. } = Region::whole(Size::new(2, 140));
        let sea =
            Vec::from_iter((0..280).map(|cell| NO_DATA * u8::from(cell < 120 && cell % 5 > 0)));
        let read =
            |part: Region, values: &mut [u8]| values.copy_from_slice(&part.cut_from(whole, &sea));
        let coast = Gaps::new(size, whole, &Comm::single(), read);
        for gaps in [None, Some(&coast)] {
            let mut seen = vec![0; size.cells()];
            for seed in 0..20_000 {
                let cells = start(seed, size, &[90, 1, 50], whole, gaps);
                seen[cells.iter().position(|&cell| cell == 2).unwrap()] += 1;
            }
            let weight = |&value: &u8| f64::from(gaps.is_none() || value != NO_DATA);
            assert_frequencies(&seen, &Vec::from_iter(sea.iter().map(weight)));
        }
    }
}
