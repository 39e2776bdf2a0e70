//! Domain decomposition of continuous space: which patch owns a place, and which patches hold
//! ghosts of a bot there.
//!
//! The world is cut into one equal rectangle for each rank, and each rectangle into equal patches.
//! A patch is searched on its own, with ghosts of the bots around it, and is small enough to stay
//! in cache meanwhile. So a bot costs the same in a world of any size.

use std::ops::RangeInclusive;

use crate::geometry::{Boundary, Extent};

/// The factor that stretches the distances which decide who is sent a bot, to outweigh any
/// rounding.
const SLACK: f64 = 1.01;

/// The number of bots that a patch should hold. With its cell lists it then fits an L2 cache of 512 kB.
const PATCH_BOTS: f64 = 7500.0;
/// The least side of a patch, in units of the speed plus the range, so that few of its bots are
/// near an edge.
const PATCH_SIDE: f64 = 40.0;
/// The density, in bots per range squared, above which a search may be slow.
const CROWD: f64 = 1.0;
/// The longest way around a torus, in ranges, at which it is faster to search it whole than through
/// ghosts.
const THIN_TORUS: f64 = 8.0;

/// The world, and how far a particle moves and sees in a step.
#[derive(Clone, Copy)]
pub struct Space {
    pub extent: Extent,
    pub boundary: Boundary,
    pub speed: f64,
    pub range: f64,
}

/// One axis of the world. Patches are numbered along it across all ranks.
#[derive(Clone, Copy)]
struct Axis {
    length: f64,
    periodic: bool,
    /// The number of ranks along this axis.
    ranks: usize,
    /// This rank's index among them.
    rank_index: usize,
    patches_per_rank: usize,
    /// The number of patches in a unit of length.
    patch_density: f64,
    /// No two bots in range of each other are further apart along this axis.
    reach: f64,
    speed: f64,
}

impl Axis {
    fn new(space: Space, length: f64, ranks: usize, rank_index: usize) -> Self {
        let periodic = space.boundary == Boundary::Periodic;
        let furthest = if periodic { length / 2.0 } else { length };
        let (reach, speed) = (space.range.min(furthest) * SLACK, space.speed * SLACK);
        Self {
            length,
            periodic,
            ranks,
            rank_index,
            patches_per_rank: 1,
            patch_density: ranks as f64 / length,
            reach,
            speed,
        }
    }

    /// Cuts each rank's length into patches of about this `side`.
    fn cut_into_patches(&mut self, side: f64) {
        let side = side.max(PATCH_SIDE * (self.speed + self.reach));
        self.patches_per_rank = ((self.rank_length() / side).round() as usize).max(1);
        self.patch_density = self.patches() as f64 / self.length;
    }

    /// Whether the axis goes around a torus so thin that it is one bin across. No ghosts are needed
    /// to see around it.
    fn is_one_bin(self) -> bool {
        self.periodic && self.patches() == 1 && self.length <= THIN_TORUS * self.reach
    }

    /// Whether ghosts cross the ends of the world.
    fn has_seam(self) -> bool {
        self.periodic && !self.is_one_bin()
    }

    fn patches(self) -> usize {
        self.ranks * self.patches_per_rank
    }

    fn rank_length(self) -> f64 {
        self.length / self.ranks as f64
    }

    fn patch_length(self) -> f64 {
        self.length / self.patches() as f64
    }

    /// The patch at `position`, which may lie outside the world. It never decreases as `position`
    /// grows.
    fn patch_of(self, position: f64) -> usize {
        ((position * self.patch_density) as usize).min(self.patches() - 1)
    }

    /// Each patch that has `position` in range, with its image flag: the number of world lengths by
    /// which the position is shifted for that patch.
    fn viewers(self, position: f64) -> impl Iterator<Item = (usize, i8)> {
        let flags: RangeInclusive<i8> = if self.has_seam() { -1..=1 } else { 0..=0 };
        flags
            .map(move |flag| (flag, position + f64::from(flag) * self.length))
            .filter(move |&(_, image)| {
                image + self.reach >= 0.0 && image - self.reach <= self.length
            })
            .flat_map(move |(flag, image)| {
                let patches =
                    self.patch_of(image - self.reach)..self.patch_of(image + self.reach) + 1;
                patches.map(move |patch| (patch, flag))
            })
    }

    /// The bounds between which a position is in range of this rank's `patch` alone, and only
    /// unshifted.
    fn interior(self, patch: usize) -> [f64; 2] {
        let edge = |edge: usize, inwards: f64| match edge.is_multiple_of(self.patches()) {
            true if !self.has_seam() => -inwards * f64::INFINITY,
            _ => edge as f64 * self.patch_length() + inwards * self.reach * SLACK,
        };
        let first = self.rank_index * self.patches_per_rank + patch;
        [edge(first, 1.0), edge(first + 1, -1.0)]
    }

    /// The ranks that can see one of this rank's bots after a move. The relation is mutual.
    fn peers(self) -> impl Iterator<Item = usize> {
        let furthest = (self.speed + self.reach) * SLACK / self.rank_length() + 1.0;
        (0..self.ranks).filter(move |rank| {
            let apart = rank.abs_diff(self.rank_index);
            (if self.periodic { apart.min(self.ranks - apart) } else { apart }) as f64 <= furthest
        })
    }

    /// The length that a patch sees: its own, and the reach on each side.
    fn view(self) -> f64 {
        let view = self.patch_length() + 2.0 * self.reach;
        if self.has_seam() { view } else { view.min(self.length) }
    }

    /// The length of the middle of a patch, where a bot is sure not to be sent anywhere in the next
    /// step.
    fn quiet_length(self) -> f64 {
        match self.patches() == 1 && !self.has_seam() {
            true => self.length,
            false => (self.patch_length() - 2.0 * (self.speed + self.reach)).max(0.0),
        }
    }
}

/// A patch, by its rank and its number on that rank. Both are numbered row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PatchAddress {
    pub rank: usize,
    pub patch: usize,
}

/// How the world is cut, and which part is this rank's.
#[derive(Clone, Copy)]
pub struct Domain {
    axes: [Axis; 2],
}

impl Domain {
    /// Factors `ranks` into the columns and rows that give the shortest edges. The patches are
    /// sized for this number of `bots`, spread evenly.
    pub fn new(space: Space, bots: u64, rank: usize, ranks: usize) -> Self {
        let [width, height] = space.extent.sides();
        let edges = |columns: usize| width / columns as f64 + height / (ranks / columns) as f64;
        let columns = (1..=ranks)
            .filter(|&columns| ranks.is_multiple_of(columns))
            .min_by(|&a, &b| edges(a).total_cmp(&edges(b)))
            .expect("one column is always possible");
        let mut across = Axis::new(space, width, columns, rank % columns);
        let mut down = Axis::new(space, height, ranks / columns, rank / columns);

        let area = width * height * PATCH_BOTS / bots as f64;
        let (shorter, longer) = match across.rank_length() < down.rank_length() {
            true => (&mut across, &mut down),
            false => (&mut down, &mut across),
        };
        shorter.cut_into_patches(area.sqrt());
        longer.cut_into_patches(area / shorter.patch_length());
        Self { axes: [across, down] }
    }

    /// How many patches each rank has.
    pub fn patches(&self) -> usize {
        self.axes[0].patches_per_rank * self.axes[1].patches_per_rank
    }

    fn address(&self, column: usize, row: usize) -> PatchAddress {
        let [across, down] = self.axes.map(|axis| axis.patches_per_rank);
        PatchAddress {
            rank: row / down * self.axes[0].ranks + column / across,
            patch: row % down * across + column % across,
        }
    }

    /// The patch that owns a position.
    pub fn owner(&self, [x, y]: [f64; 2]) -> PatchAddress {
        self.address(self.axes[0].patch_of(x), self.axes[1].patch_of(y))
    }

    /// Each patch that has a position in range, its owner included, with the image flags under
    /// which it sees the position. On a small torus, a patch may see several images.
    pub fn viewers(&self, [x, y]: [f64; 2]) -> impl Iterator<Item = (PatchAddress, [i8; 2])> {
        self.axes[1].viewers(y).flat_map(move |(row, down)| {
            let columns = self.axes[0].viewers(x);
            columns.map(move |(column, across)| (self.address(column, row), [across, down]))
        })
    }

    /// Where a position appears in a periodic image.
    pub fn image(&self, position: [f64; 2], image_flags: [i8; 2]) -> [f64; 2] {
        [0, 1].map(|axis| position[axis] + f64::from(image_flags[axis]) * self.axes[axis].length)
    }

    /// For each axis, the bounds strictly between which a bot concerns only this rank's `patch`.
    pub fn interior(&self, patch: usize) -> [[f64; 2]; 2] {
        let [across, down] = self.axes;
        let (column, row) = (patch % across.patches_per_rank, patch / across.patches_per_rank);
        [across.interior(column), down.interior(row)]
    }

    /// Whether this rank's `patch` may exchange bots with another rank. Where a rank has several
    /// patches along an axis, each is far wider than a step and the range together.
    pub fn is_at_edge(&self, patch: usize) -> bool {
        let columns = self.axes[0].patches_per_rank;
        self.axes.iter().zip([patch % columns, patch / columns]).any(|(axis, index)| {
            let has_neighbour = |end| axis.ranks > 1 && (axis.periodic || axis.rank_index != end);
            (index == 0 && has_neighbour(0))
                || (index + 1 == axis.patches_per_rank && has_neighbour(axis.ranks - 1))
        })
    }

    /// The ranks that this one exchanges bots with in a step, itself included, in ascending order.
    pub fn peers(&self) -> Vec<usize> {
        let [across, down] = self.axes;
        down.peers()
            .flat_map(|row| across.peers().map(move |column| row * across.ranks + column))
            .collect()
    }

    /// For each axis, half the least side of a bin.
    pub fn reach(&self) -> [f64; 2] {
        self.axes.map(|axis| if axis.is_one_bin() { f64::INFINITY } else { axis.reach })
    }

    /// The size of the rectangle that a patch sees.
    pub fn view(&self) -> [f64; 2] {
        self.axes.map(Axis::view)
    }

    /// Whether a patch that owns this number of `bots`, of the world's `total`, may be slow to
    /// search. A patch with several times its share may have them all on one spot.
    pub fn is_crowded(&self, bots: usize, total: u64) -> bool {
        let [across, down] = self.axes.map(|axis| (axis.reach / axis.patch_length()).min(1.0));
        let share = total as f64 / (self.axes[0].patches() * self.axes[1].patches()) as f64;
        bots as f64 * across * down > CROWD || bots as f64 > 4.0 * share
    }

    /// Two shares of all bots, if they are spread evenly: the share that a patch holds, ghosts
    /// included, and the largest share that it is sent in a step.
    pub fn shares(&self) -> (f64, f64) {
        let share = |length: fn(Axis) -> f64| {
            self.axes.map(|axis| length(axis) / axis.length).iter().product::<f64>()
        };
        (share(Axis::view), share(Axis::view) - share(Axis::quiet_length))
    }
}
