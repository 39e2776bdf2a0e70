//! The cells around an attempt, with a byte for each run.

use super::super::storage::RunWord;
use super::attempts::Attempt;
use crate::geometry::{Boundary, DIRECTIONS, Geometry, Neighbours, Size};
use crate::kinetics::neighbourhood::{ByteIndexer, ByteLevels, CHUNK, Grid, RuleSet, Sites, steps};
use crate::simd::Vector;

/// The lowest bit of each byte.
const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;

/// For each word of a chunk, the first of its runs.
const SHIFTS: [u64; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

/// The place of a `run`'s byte in a chunk. In this order, a word becomes a chunk by eight shifts.
#[inline(always)]
pub fn byte_of(run: usize) -> usize {
    run % 8 * 8 + run / 8 % 8
}

/// The set of the runs whose byte in a `chunk` has this `bit`.
#[inline(always)]
pub fn word_of<V: Vector>(chunk: &[u64; 8], bit: usize) -> u64 {
    let (mut runs, mut words) = (V::splat(0), [0; 8]);
    for at in (0..8 / V::LANES).map(|vector| vector * V::LANES) {
        let bits = V::load(&chunk[at..]).shift_right(bit as i32) & V::splat(LOWEST_BITS);
        runs = runs | bits.shift_each_left(V::load(&SHIFTS[at..]));
    }
    runs.store(&mut words);
    words[..V::LANES].iter().fold(0, |all, word| all | word)
}

/// One cell of a patch.
#[derive(Clone, Copy)]
struct PatchCell {
    /// Its column and its row, from the site that acts.
    offset: [isize; 2],
    /// The step from that site's number to its own, unless an edge of the lattice lies between.
    step: isize,
    /// Where its chunk begins.
    start: usize,
}

/// A square of chunks, with the site that acts in the middle.
#[derive(Clone)]
pub struct Patch {
    pub indexer: ByteIndexer,
    steps: [isize; 8],
    /// For each direction, the cells that the rates read: the site, its neighbour, and then the
    /// others by their distance from those.
    cells: Vec<Vec<PatchCell>>,
    /// For each distance, how many of the `cells` are within it.
    within: Vec<Vec<usize>>,
}

impl Patch {
    pub fn new(rules: &RuleSet) -> Self {
        let (middle, ways) = (rules.reach as isize + 1, &DIRECTIONS[..rules.directions()]);
        let (side, width) = (2 * middle + 1, rules.geometry.lattice.size.width as isize);
        let (mut cells, mut within) = (Vec::new(), Vec::new());
        for &(dx, dy) in &DIRECTIONS[..ways.len().max(1)] {
            let mut offsets =
                Vec::from_iter([[0, 0]].into_iter().chain(rules.has_pairs.then_some([dx, dy])));
            let mut counts = vec![offsets.len()];
            for _ in 0..rules.reach {
                for [x, y] in offsets.clone() {
                    let around = ways.iter().map(|(dx, dy)| [x + dx, y + dy]);
                    offsets.extend(Vec::from_iter(around.filter(|new| !offsets.contains(new))));
                }
                counts.push(offsets.len());
            }
            let cell = |offset @ [x, y]: [isize; 2]| {
                let start = ((y + middle) * side + x + middle) as usize * CHUNK;
                PatchCell { offset, step: y * width + x, start }
            };
            cells.push(offsets.into_iter().map(cell).collect());
            within.push(counts);
        }
        let (indexer, steps) =
            (ByteIndexer::new((side * side) as usize * CHUNK), steps(CHUNK, side as usize * CHUNK));
        Self { indexer, steps, cells, within }
    }

    /// Writes the kinds of the cells that an `attempt` reads. `words` has the planes of each site.
    #[inline(always)]
    pub fn fill<V: Vector, W: RunWord, const N: usize>(
        &mut self,
        rules: &RuleSet,
        words: &[[W; N]],
        habitat: &[u8],
        attempt: &Attempt,
    ) {
        let (Geometry { lattice, neighbours }, [x, y]) = (rules.geometry, attempt.place);
        let (Size { width, height }, is_mixed) = (lattice.size, neighbours == Neighbours::All);
        let is_inside = |at: usize, side: usize| at > rules.reach && at + rules.reach + 1 < side;
        let is_far_from_edges = is_inside(x, width)
            && (is_inside(y, height) || !rules.geometry.has_columns())
            && !is_mixed;
        let moved = |at: usize, by: isize, side: usize| match at.wrapping_add_signed(by) {
            inside if inside < side => Some(inside),
            _ if lattice.boundary == Boundary::Walls => None,
            _ => Some((at as isize + by).rem_euclid(side as isize) as usize),
        };
        let kinds = &mut self.indexer.kinds[..];
        for (number, cell) in self.cells[attempt.direction].iter().enumerate() {
            let site = match cell.offset {
                _ if is_far_from_edges => Some(attempt.sites[0].wrapping_add_signed(cell.step)),
                _ if is_mixed => Some(attempt.sites[number % 2]),
                [dx, dy] => {
                    moved(x, dx, width).zip(moved(y, dy, height)).map(|(x, y)| y * width + x)
                }
            };
            let mut chunk = [0; CHUNK / 8];
            if let Some(site) = site {
                let lowest_kind = rules.kind(habitat.get(site).copied().unwrap_or(0), 0);
                for at in (0..8 / V::LANES).map(|vector| vector * V::LANES) {
                    let shifts = V::load(&SHIFTS[at..]);
                    let mut bytes = V::splat(lowest_kind as u64 * LOWEST_BITS);
                    for (n, &word) in words[site].iter().enumerate() {
                        let bits =
                            V::splat(word.into()).shift_each_right(shifts) & V::splat(LOWEST_BITS);
                        bytes = bytes.add_halves(bits.shift_left(n as i32));
                    }
                    bytes.store(&mut chunk[at..]);
                }
            }
            kinds[cell.start..][..CHUNK].copy_from_slice(bytemuck::bytes_of(&chunk));
        }
    }

    /// Where the chunks of an `attempt`'s site and of its neighbour begin. If no event involves the
    /// neighbour, the site stands in for it.
    #[inline(always)]
    pub fn starts(&self, attempt: &Attempt) -> [usize; 2] {
        let cells = &self.cells[attempt.direction];
        [cells[0].start, cells[self.within[attempt.direction][0] - 1].start]
    }

    /// Finds the indices of both sites of an `attempt`, in a patch that has been filled. The sites
    /// have this many `directions`.
    #[inline(always)]
    pub fn find_indices<V: Vector>(
        &mut self,
        levels: &ByteLevels,
        directions: usize,
        attempt: &Attempt,
    ) {
        let (cells, within) = (&self.cells[attempt.direction], &self.within[attempt.direction]);
        let chunks = |distance: usize| cells[..within[distance]].iter().map(|cell| cell.start);
        self.indexer.find::<V, _>(levels, &self.steps[..directions], chunks);
    }

    /// The bytes of the patch as sites, so that one run can be evaluated by itself.
    pub fn sites(&self, directions: usize) -> impl Sites<Site = usize> {
        let kind = |index: usize| usize::from(self.indexer.kinds[index]);
        Grid::<_, 0> { kind, steps: self.steps, directions }
    }
}
