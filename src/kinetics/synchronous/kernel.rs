//! The new cells of one piece of a tile.
//!
//! ```text
//! copy the kinds of the piece and its margins, so that all arrays fit the cache
//! find the index of every site, in vectors                  neighbourhood/bytes.rs
//! look up the new cell of each index that leaves no choice
//! for each other site: draw its word, and look up its change
//! ```
//!
//! Where the tables do not suit vectors, every site is evaluated by itself.

use crate::error::Result;
use crate::geometry::{Region, Size};
use crate::kinetics::exact::{Frame, Window, cell_of, flipped};
use crate::kinetics::neighbourhood::{
    ByteIndexer, ByteTable, CHUNK, Coordinates, FAULT, Grid, Indices, Plan, Sites, steps,
};
use crate::simd::mix::{self, PlaceDraws};
use crate::simd::{Vector, Vectorized};

pub const PIECE: Size = Size::new(512, 32);

/// Stands for a new cell that needs a draw. No cell is odd between steps.
const NEEDS_DRAW: u8 = 1;

/// What all pieces share in a step.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub plan: &'a Plan,
    /// The number of sites of each kind, if the rules need it.
    pub tally: &'a [u64],
    /// The random word that makes its draws differ from those of all other steps.
    pub key: u64,
    pub cells: &'a Window,
    /// What each cell's class adds to its kind, or nothing if there is one class.
    pub classes: &'a [u8],
}

impl Step<'_> {
    /// The words of the site in column `x` of a row: one picks the event, and one the neighbour.
    /// `row` is a result of [`Step::salt`].
    #[inline(always)]
    fn words(row: u64, x: usize) -> [u64; 2] {
        PlaceDraws::new(mix::place(x as u64), row).words(0)
    }

    fn salt(self, y: usize) -> u64 {
        mix::place(y as u64 ^ self.key)
    }

    /// The neighbour that a `site`, in column `x` and row `y`, picks with its `word`. In a well-mixed
    /// world, `site_at` gives the site at any column and row.
    #[inline(always)]
    fn pick<S: Sites>(
        self,
        sites: &S,
        (site, [x, y]): (S::Site, [usize; 2]),
        word: u64,
        site_at: impl Fn(usize, usize) -> S::Site,
    ) -> S::Site {
        if sites.directions() > 0 {
            return sites.neighbour(site, word as usize & (sites.directions() - 1));
        }
        let size = self.plan.rules.geometry.lattice.size;
        let other = ((u128::from(word) * (size.cells() - 1) as u128) >> 64) as usize;
        let other = other + usize::from(other >= y * size.width + x);
        site_at(other % size.width, other / size.width)
    }

    fn kind(self, index: usize) -> usize {
        usize::from(self.cells.cells[index] / 2 + self.classes.get(index).unwrap_or(&0))
    }

    /// The reference implementation, for a window that holds the whole lattice.
    pub fn simulate_plainly(self, piece: Region, next: &mut Window) -> Result<()> {
        let (geometry, frame) = (self.plan.rules.geometry, self.cells.frame);
        let sites = Coordinates { geometry, kind: |x, y| self.kind(frame.index(x, y)) };
        for Region { x, y, .. } in piece.pieces(Size::new(1, 1)) {
            let (site, [event, pick]) = (Some((x, y)), Self::words(self.salt(y), x));
            let other = self.pick(&sites, (site, [x, y]), pick, |x, y| Some((x, y)));
            let [bits, _] = self.plan.plain_change(&sites, [site, other], self.tally, event)?;
            next.cells[frame.index(x, y)] = flipped(self.cells.cells[frame.index(x, y)], bits);
        }
        Ok(())
    }
}

/// The buffers of the kernel, and its tables for one plan.
#[derive(Clone)]
pub struct Scratch {
    indexer: ByteIndexer,
    /// The new cell for each index, or [`NEEDS_DRAW`], if the plan has a table.
    new_cells: Vec<u8>,
    /// The same for vectors, if it is short enough.
    for_vectors: Option<ByteTable>,
    needs_draws: bool,
    /// Whether the tables are those of a plan that holds for all steps.
    is_lasting: bool,
    /// For each column of the latest piece that has needed draws, the input of the generator.
    columns: Vec<u64>,
}

/// The room before and after the sites, which the last chunk of a range and its neighbours may take.
const PADDING: usize = 2 * CHUNK;

impl Scratch {
    /// For the pieces of a window of this `frame`.
    pub fn new(frame: Frame) -> Self {
        let owned = Region::whole(PIECE.clamped_to(frame.owned.size));
        let sites = Frame { owned, ..frame }.size().cells() + 2 * PADDING;
        let (indexer, new_cells, columns) = (ByteIndexer::new(sites), Vec::new(), Vec::new());
        Self {
            indexer,
            new_cells,
            for_vectors: None,
            needs_draws: true,
            is_lasting: false,
            columns,
        }
    }

    /// Makes the tables for a `plan`.
    pub fn prepare(&mut self, plan: &Plan) {
        if !self.is_lasting {
            let outcomes = plan.outcomes();
            let changes = Vec::from_iter(outcomes.iter().flat_map(|table| table.certain_changes()));
            let new_cell = |(index, bits): (usize, &Option<u8>)| {
                let state = plan.rules.state(index / (changes.len() / plan.rules.kinds()));
                bits.map_or(NEEDS_DRAW, |bits| cell_of(state.unwrap_or(0) ^ bits))
            };
            self.new_cells = changes.iter().enumerate().map(new_cell).collect();
            self.for_vectors = ByteTable::new(self.new_cells.iter().map(|&cell| cell.into()));
            self.needs_draws = self.new_cells.contains(&NEEDS_DRAW);
            self.new_cells.resize(self.new_cells.len().next_power_of_two(), NEEDS_DRAW);
            self.is_lasting = !plan.rules.depends_on_time && !plan.rules.needs_tally;
        }
    }
}

pub struct PieceKernel<'a> {
    pub step: Step<'a>,
    pub piece: Region,
    pub next: &'a mut Window,
    pub scratch: &'a mut Scratch,
}

impl Vectorized<Result<()>> for PieceKernel<'_> {
    #[inline(always)]
    fn run<V: Vector>(mut self) -> Result<()> {
        let is_found = self.find_indices::<V>();
        let (Self { step, piece, next, scratch }, mut result) = (self, Ok(()));
        let (window, copy) = (next.frame, Frame { owned: piece, ..next.frame });
        for y in piece.y..piece.bottom() {
            let first = PADDING + copy.index(piece.x, y);
            let row = &mut next.cells[window.index(piece.x, y)..][..piece.size.width];
            match (scratch.indexer.indices_from(first), &scratch.for_vectors) {
                _ if !is_found => row.fill(NEEDS_DRAW),
                (Indices::Narrow(indices), Some(table)) => {
                    let ((whole, rest), indices) = (row.as_chunks_mut(), indices.as_chunks().0);
                    for (cells, indices) in whole.iter_mut().zip(indices) {
                        *cells = table.look_up::<V>(indices);
                    }
                    if !rest.is_empty() {
                        rest.copy_from_slice(
                            &table.look_up::<V>(&indices[whole.len()])[..rest.len()],
                        );
                    }
                }
                (Indices::Narrow(_), None) => {
                    unreachable!("indices that fit a byte have a table for vectors")
                }
                (Indices::Wide(indices), _) => look_up_each(&scratch.new_cells, indices, row),
            }
            if scratch.needs_draws || !is_found {
                result = result.and(scratch.draw_row(
                    step,
                    [piece.x, y],
                    is_found.then_some(first),
                    row,
                ));
            }
        }
        result
    }
}

/// Fills a `row` with the entries of a `table` at the `indices`. Its length is a power of two, so a
/// mask takes the place of a bounds check.
#[inline(never)]
fn look_up_each(table: &[u8], indices: &[u16], row: &mut [u8]) {
    let Some(last) = table.len().checked_sub(1) else { return };
    let entry = |index: u16| table[usize::from(index) & last];
    let (whole, rest) = row.as_chunks_mut::<8>();
    let later = &indices[8 * whole.len()..];
    for (cells, indices) in whole.iter_mut().zip(indices.as_chunks::<8>().0) {
        (0..8).for_each(|n| cells[n] = entry(indices[n]));
    }
    rest.iter_mut().zip(later).for_each(|(cell, &index)| *cell = entry(index));
}

impl PieceKernel<'_> {
    /// Finds the indices of the piece's sites, unless the plan does not suit vectors.
    #[inline(always)]
    fn find_indices<V: Vector>(&mut self) -> bool {
        let Self {
            step: Step { plan, cells: Window { frame, cells }, classes, .. }, piece, ..
        } = *self;
        let Some(levels) = &plan.byte_levels else { return false };
        let (copy, indexer) = (Frame { owned: piece, ..*frame }, &mut self.scratch.indexer);
        let rows = frame.rows(frame.around(piece, frame.margins));
        for (row, kinds) in rows.zip(indexer.kinds[PADDING..].chunks_mut(copy.pitch())) {
            kinds.iter_mut().zip(&cells[row.clone()]).for_each(|(kind, cell)| *kind = cell / 2);
            let classes = classes.get(row).unwrap_or_default();
            kinds.iter_mut().zip(classes).for_each(|(kind, class)| *kind += class);
        }
        let steps = &steps(1, copy.pitch())[..plan.rules.directions()];
        let farthest = steps.iter().map(|step| step.unsigned_abs()).max().unwrap_or(0);
        let first = PADDING + copy.index(piece.x, piece.y);
        let last = PADDING + copy.index(piece.right() - 1, piece.bottom() - 1);
        let chunks =
            |distance| (first - distance * farthest..last + 1 + distance * farthest).step_by(CHUNK);
        indexer.find::<V, _>(levels, steps, chunks);
        true
    }
}

impl Scratch {
    /// Decides the [`NEEDS_DRAW`] cells of a `row` that begins at column `x` and row `y`. If their
    /// indices have been found, `first` is the place of the row's first site among those.
    #[inline(never)]
    fn draw_row(
        &mut self,
        step: Step,
        [x, y]: [usize; 2],
        first: Option<usize>,
        row: &mut [u8],
    ) -> Result<()> {
        let (plan, frame, salt) = (step.plan, step.cells.frame, step.salt(y));
        let (steps, directions) = (steps(1, frame.pitch()), plan.rules.directions());
        let sites: Grid<_> = Grid { kind: |index| step.kind(index), steps, directions };
        let by_index = first.zip(plan.outcomes().filter(|outcomes| !outcomes.has_pairs()));
        if self.columns.first() != Some(&mix::place(x as u64)) || self.columns.len() < row.len() {
            self.columns = (x..x + row.len()).map(|x| mix::place(x as u64)).collect();
        }
        for (n, cell) in row.iter_mut().enumerate().filter(|(_, cell)| **cell == NEEDS_DRAW) {
            let (site, draws) = (frame.index(x + n, y), PlaceDraws::new(self.columns[n], salt));
            let cells = || {
                [
                    site,
                    step.pick(&sites, (site, [x + n, y]), draws.word(1), |x, y| frame.index(x, y)),
                ]
            };
            let word = draws.word(0);
            let (bucket, whole) = ((word >> 56) as u8, || word);
            let mut change = match by_index {
                Some((first, table)) => {
                    table.change([self.indexer.index(first + n), 0], bucket, whole)
                }
                None => plan.change(&sites, cells(), step.tally, bucket, whole),
            };
            if change == FAULT {
                change = plan.plain_change(&sites, cells(), step.tally, word)?;
            }
            *cell = flipped(step.cells.cells[site], change[0]);
        }
        Ok(())
    }
}
