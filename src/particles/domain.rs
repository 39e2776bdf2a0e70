//! Domain decomposition of continuous space: which patch owns a place, and which have ghosts of it.
//!
//! The world is cut into one equal rectangle for each rank, and each of those into equal patches.
//! A patch is searched on its own, with ghosts of the bots around it, and is small enough to stay
//! in cache meanwhile. So a bot costs the same in a world of any size.

use std::ops::RangeInclusive;

use crate::geometry::{Boundary, Extent};

/// Distances that decide who is told of a bot are stretched by this, to outweigh any rounding.
const SLACK: f64 = 1.01;

/// The bots that a patch should hold.
const PATCH_BOTS: f64 = 12_000.0;
/// The least side of a patch, in speeds plus ranges, so that few of its bots are near an edge.
const PATCH_SIDE: f64 = 40.0;
/// The bots to a square of one range a side, from which a search may be slow.
const CROWD: f64 = 1.0;
/// The most ranges around a torus that is better searched whole than through ghosts.
const THIN_TORUS: f64 = 8.0;

/// The world, and how far a particle moves and sees in a step.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub extent: Extent,
    pub boundary: Boundary,
    pub speed: f64,
    pub range: f64,
}

/// One direction of the world. Patches are numbered along it across all ranks.
#[derive(Clone, Copy)]
struct Axis {
    length: f64,
    periodic: bool,
    ranks: usize,
    /// This rank's place among them.
    own: usize,
    patches_a_rank: usize,
    /// No two bots in range of each other are further apart along this axis.
    reach: f64,
    speed: f64,
}

impl Axis {
    fn new(geometry: Geometry, length: f64, ranks: usize, own: usize) -> Self {
        let periodic = geometry.boundary == Boundary::Periodic;
        let furthest = if periodic { length / 2.0 } else { length };
        let (reach, speed) = (geometry.range.min(furthest) * SLACK, geometry.speed * SLACK);
        Self { length, periodic, ranks, own, patches_a_rank: 1, reach, speed }
    }

    fn cut_into_patches(&mut self, side: f64) {
        let side = side.max(PATCH_SIDE * (self.speed + self.reach));
        self.patches_a_rank = ((self.rank_length() / side).round() as usize).max(1);
    }

    /// A torus this thin is one bin across, and needs no ghosts to see around it.
    fn is_one_bin(self) -> bool {
        self.periodic && self.patches() == 1 && self.length <= THIN_TORUS * self.reach
    }

    /// Whether ghosts cross the ends of the world.
    fn has_seam(self) -> bool {
        self.periodic && !self.is_one_bin()
    }

    fn patches(self) -> usize {
        self.ranks * self.patches_a_rank
    }

    fn rank_length(self) -> f64 {
        self.length / self.ranks as f64
    }

    fn patch_length(self) -> f64 {
        self.length / self.patches() as f64
    }

    /// Never decreases with `position`, which may lie outside the world.
    fn patch_of(self, position: f64) -> usize {
        ((position / self.patch_length()) as usize).min(self.patches() - 1)
    }

    /// Each patch that can see `position`, with its image flag: by how many lengths it is shifted.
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

    /// The bounds between which only this rank's `patch`, unshifted, sees a position.
    fn interior(self, patch: usize) -> [f64; 2] {
        let edge = |edge: usize, inwards: f64| match edge.is_multiple_of(self.patches()) {
            true if !self.has_seam() => -inwards * f64::INFINITY,
            _ => edge as f64 * self.patch_length() + inwards * self.reach * SLACK,
        };
        let first = self.own * self.patches_a_rank + patch;
        [edge(first, 1.0), edge(first + 1, -1.0)]
    }

    /// The ranks that can see one of this rank's bots after a move. The relation is mutual.
    fn peers(self) -> impl Iterator<Item = usize> {
        let furthest = (self.speed + self.reach) * SLACK / self.rank_length() + 1.0;
        (0..self.ranks).filter(move |rank| {
            let apart = rank.abs_diff(self.own);
            (if self.periodic { apart.min(self.ranks - apart) } else { apart }) as f64 <= furthest
        })
    }

    /// The length that a patch sees, its own included.
    fn view(self) -> f64 {
        let view = self.patch_length() + 2.0 * self.reach;
        if self.has_seam() { view } else { view.min(self.length) }
    }

    /// The length of a patch in which bots are sure to be sent nowhere for a step.
    fn quiet_length(self) -> f64 {
        match self.patches() == 1 && !self.has_seam() {
            true => self.length,
            false => (self.patch_length() - 2.0 * (self.speed + self.reach)).max(0.0),
        }
    }
}

/// A patch, by its rank and its number there. Both count row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub rank: usize,
    pub patch: usize,
}

/// How the world is cut, and which part is this rank's.
#[derive(Clone, Copy)]
pub struct Domain {
    axes: [Axis; 2],
}

impl Domain {
    /// Of the ways to factor `ranks`, takes the one with the shortest edges. Patches are sized for
    /// so many `bots`, evenly spread.
    pub fn new(geometry: Geometry, bots: u64, rank: usize, ranks: usize) -> Self {
        let [width, height] = geometry.extent.sides();
        let edges = |columns: usize| width / columns as f64 + height / (ranks / columns) as f64;
        let columns = (1..=ranks)
            .filter(|&columns| ranks.is_multiple_of(columns))
            .min_by(|&a, &b| edges(a).total_cmp(&edges(b)))
            .expect("one column is always possible");
        let mut across = Axis::new(geometry, width, columns, rank % columns);
        let mut down = Axis::new(geometry, height, ranks / columns, rank / columns);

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
        self.axes[0].patches_a_rank * self.axes[1].patches_a_rank
    }

    fn address(&self, column: usize, row: usize) -> Address {
        let [across, down] = self.axes.map(|axis| axis.patches_a_rank);
        Address {
            rank: row / down * self.axes[0].ranks + column / across,
            patch: row % down * across + column % across,
        }
    }

    pub fn owner(&self, [x, y]: [f64; 2]) -> Address {
        self.address(self.axes[0].patch_of(x), self.axes[1].patch_of(y))
    }

    /// Each patch that can see a position, its owner too, with the image flags that it sees it at.
    /// On a small torus, a patch may see several images.
    pub fn viewers(&self, [x, y]: [f64; 2]) -> impl Iterator<Item = (Address, [i8; 2])> {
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
        let (column, row) = (patch % across.patches_a_rank, patch / across.patches_a_rank);
        [across.interior(column), down.interior(row)]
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

    /// Whether a patch that owns so many `bots`, of the world's `total`, may be slow to search. With
    /// several times its share, it may have them all on one spot.
    pub fn is_crowded(&self, bots: usize, total: u64) -> bool {
        let [across, down] = self.axes.map(|axis| (axis.reach / axis.patch_length()).min(1.0));
        let share = total as f64 / (self.axes[0].patches() * self.axes[1].patches()) as f64;
        bots as f64 * across * down > CROWD || bots as f64 > 4.0 * share
    }

    /// If bots are spread evenly, the share of them all that a patch holds, ghosts included, and
    /// at most the share that it is sent in a step.
    pub fn shares(&self) -> (f64, f64) {
        let share = |length: fn(Axis) -> f64| {
            self.axes.map(|axis| length(axis) / axis.length).iter().product::<f64>()
        };
        (share(Axis::view), share(Axis::view) - share(Axis::quiet_length))
    }
}
