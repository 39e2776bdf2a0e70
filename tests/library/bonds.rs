//! The share of neighbours that differ in species, by the direction and the parity of their bond.

/// The bonds of a square lattice, without those across its edges.
pub struct Bonds {
    /// By direction (rows, columns) and parity (even, odd): the number of pairs that differ in
    /// species, and the number of occupied pairs.
    tallies: [[[f64; 2]; 2]; 2],
}

impl Bonds {
    pub fn of(cells: &[u8]) -> Self {
        let (side, mut tallies) = (cells.len().isqrt(), [[[0.0; 2]; 2]; 2]);
        let rows = Vec::from_iter(cells.chunks(side));
        // Both ends of a side have an even bond, and only whole pairs of bonds are counted.
        for (y, row) in rows.iter().enumerate().take(side - 2) {
            for parity in 0..2 {
                let bonds = row[parity..][..side - 2].as_chunks().0;
                tally(&mut tallies[0][parity], bonds.iter().copied());
            }
            tally(
                &mut tallies[1][y % 2],
                row[..side - 2].iter().zip(rows[y + 1]).map(|(&a, &b)| [a, b]),
            );
        }
        Self { tallies }
    }

    /// The relative amount by which pairs differ more often along rows than along columns.
    pub fn anisotropy(&self) -> f64 {
        let [rows, columns] =
            self.tallies.map(|[even, odd]| (even[0] + odd[0]) / (even[1] + odd[1]));
        2.0 * (rows - columns) / (rows + columns)
    }

    /// The relative amount by which even bonds differ more often than odd ones, along rows and
    /// along columns.
    pub fn even_excess(&self) -> [f64; 2] {
        self.tallies.map(|[even, odd]| even[0] / even[1] / (odd[0] / odd[1]) - 1.0)
    }
}

fn tally(sums: &mut [f64; 2], pairs: impl Iterator<Item = [u8; 2]>) {
    let (mut unlike, mut occupied) = (0u32, 0u32);
    for [a, b] in pairs {
        unlike = unlike.wrapping_add(u32::from((a != 0) & (b != 0) & (a != b)));
        occupied = occupied.wrapping_add(u32::from((a != 0) & (b != 0)));
    }
    *sums = [sums[0] + f64::from(unlike), sums[1] + f64::from(occupied)];
}
