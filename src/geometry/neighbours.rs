//! The neighbourhoods that a lattice can have.

use serde::{Serialize, Serializer};

/// The step from one site to another, along x, y and z.
pub type Offset = [isize; 3];

/// The limit on the setting `radius`.
pub const LONGEST_RADIUS: u64 = 100;
/// The limit on the neighbours of a lattice's site. A tick picks one of them with 16 random bits.
pub const MOST_NEIGHBOURS: usize = 50_000;

/// The steps to the neighbours on a square lattice. A neighbourhood of n sites uses the first n.
pub const DIRECTIONS: [(isize, isize); 8] =
    [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)];

/// The neighbours of a site, among which it picks with equal chances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbours {
    /// The sites to the left and to the right, so each row is a world of its own.
    Two,
    /// The four nearest sites: the von Neumann neighbourhood. On a cubic lattice it stands for
    /// [`Neighbours::Six`].
    Four,
    /// The nearest and the diagonal sites: the Moore neighbourhood.
    Eight,
    /// All other sites: a well-mixed world.
    All,
    /// In two dimensions, the triangular lattice: the four nearest sites, and the diagonal ones at
    /// (+1, -1) and (-1, +1). On a cubic lattice, the six nearest sites.
    Six,
    /// On a cubic lattice, all sites that share a corner with the site.
    TwentySix,
}

impl Neighbours {
    /// The number of neighbours at radius 1, or `None` in a well-mixed world, where it depends on the size.
    pub(crate) fn count(self) -> Option<usize> {
        match self {
            Self::Two => Some(2),
            Self::Four => Some(4),
            Self::Eight => Some(8),
            Self::Six => Some(6),
            Self::TwentySix => Some(26),
            Self::All => None,
        }
    }

    /// The number of sites within a `radius`, without the site itself.
    pub(super) fn count_within(self, radius: usize, is_cubic: bool) -> Option<usize> {
        let (side, rings) = (2 * radius + 1, radius * (radius + 1) / 2);
        Some(match self {
            Self::Two => 2 * radius,
            Self::Six if is_cubic => side * (4 * rings + 3) / 3 - 1,
            Self::TwentySix => side.pow(3) - 1,
            _ => self.count()? * rings,
        })
    }

    /// The offsets of the sites within a `radius`. Each is followed by its opposite.
    pub(super) fn offsets(self, radius: usize, is_cubic: bool) -> Vec<Offset> {
        if let (1, Self::Two | Self::Four | Self::Eight) = (radius, self) {
            let directions = &DIRECTIONS[..self.count().unwrap_or(0)];
            return directions.iter().map(|&(dx, dy)| [dx, dy, 0]).collect();
        }
        let distance = |[dx, dy, dz]: Offset| match self {
            Self::Eight | Self::TwentySix => dx.abs().max(dy.abs()).max(dz.abs()),
            Self::Six if !is_cubic => dx.abs().max(dy.abs()).max((dx + dy).abs()),
            _ => dx.abs() + dy.abs() + dz.abs(),
        };
        let radius = if self == Self::All { 0 } else { radius as isize };
        let along = |is_used: bool| if is_used { -radius..=radius } else { 0..=0 };
        let mut offsets = Vec::new();
        for dz in along(is_cubic) {
            for dy in along(self != Self::Two) {
                let forwards = along(true).filter(|&dx| [dz, dy, dx] > [0; 3]);
                for dx in forwards.filter(|&dx| distance([dx, dy, dz]) <= radius) {
                    offsets.extend([[dx, dy, dz], [-dx, -dy, -dz]]);
                }
            }
        }
        offsets
    }
}

impl Serialize for Neighbours {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match self.count() {
            Some(count) => output.serialize_u64(count as u64),
            None => output.serialize_str("all"),
        }
    }
}
