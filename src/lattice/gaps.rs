//! What a start must know of the cells with no data.

use std::array::from_fn;

use crate::geometry::{Region, Size};
use crate::parallel::Comm;
use crate::world::{NO_DATA, block_of};

pub struct Gaps {
    size: Size,
    owned: Region,
    /// A bit for each cell of the owned region, which is set if the cell has no data.
    bits: Vec<u64>,
    /// The number of sites in each block of the whole lattice.
    sites: Vec<u64>,
    /// The site that is nearest to the middle of the lattice.
    pub middle: [usize; 3],
}

impl Gaps {
    /// For a lattice of this `size`. `read` fills in a part of the `owned` region, with [`NO_DATA`]
    /// for each cell that has none.
    ///
    /// # Collective
    pub fn new(size: Size, owned: Region, comm: &Comm, read: impl Fn(Region, &mut [u8])) -> Self {
        let (unit, mut bits) = (block_of(size), vec![0; owned.size.cells().div_ceil(64)]);
        let (blocks, mut cells) = (size.in_units_of(unit), Vec::new());
        // The square of the distance and the number of this rank's site that is nearest to the middle.
        let (mut sites, mut nearest) = (vec![0; blocks.cells()], [usize::MAX; 2]);
        for block in owned.pieces(unit) {
            cells.resize(block.size.cells(), 0);
            read(block, &mut cells);
            let number = blocks.number(from_fn(|axis| block.corner()[axis] / unit.sides()[axis]));
            for (cell, &value) in block.pieces(Size::new(1, 1)).zip(&cells) {
                if value == NO_DATA {
                    let index = owned.size.number(cell.within(owned).corner());
                    bits[index / 64] |= 1 << (index % 64);
                    continue;
                }
                let apart =
                    |axis: usize| cell.corner()[axis].abs_diff(size.sides()[axis] / 2).pow(2);
                nearest = nearest.min([(0..3).map(apart).sum(), size.number(cell.corner())]);
                sites[number] += 1;
            }
        }
        comm.all_reduce(&mut sites);
        let [_, middle] = comm.broadcast(comm.gather(nearest).into_iter().min().unwrap_or(nearest));
        Self { size, owned, bits, sites, middle: size.place(middle) }
    }

    /// The number of sites in a `part` of the lattice that is made of whole blocks.
    pub fn sites_in(&self, part: Region) -> usize {
        let unit = block_of(self.size);
        let first = from_fn(|axis| part.corner()[axis] / unit.sides()[axis]);
        let rows =
            Region::at(first, part.size.in_units_of(unit)).site_ranges(self.size.in_units_of(unit));
        rows.flat_map(|row| &self.sites[row]).sum::<u64>() as usize
    }

    /// For each cell of a `part` of the owned region, whether it is a site.
    pub fn are_sites(&self, part: Region) -> impl Iterator<Item = bool> {
        let indices = part.within(self.owned).site_ranges(self.owned.size).flatten();
        indices.map(|index| self.bits[index / 64] >> (index % 64) & 1 == 0)
    }
}
