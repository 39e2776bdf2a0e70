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
use crate::geometry::{Adjacency, Region, Size, below};
use crate::kinetics::exact::{Frame, WALL, Window, cell_of, flipped};
use crate::kinetics::neighbourhood::{
    ByteIndexer, ByteTable, CHUNK, FAULT, Grid, Indices, Numbered, Plan, Sites, WALL_KIND,
};
use crate::simd::mix::{self, PlaceDraws};
use crate::simd::{Vector, Vectorized};

/// The size of the pieces of a window of this `frame`.
pub fn piece_of(frame: Frame) -> Size {
    if frame.owned.size.is_cubic() { Size::cubic(128, 16, 16) } else { Size::new(512, 32) }
}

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
    pub adjacency: &'a Adjacency,
    /// The step in the window for each direction. There are none if its indices are the sites' numbers.
    pub steps: &'a [isize],
}

impl Step<'_> {
    /// The salt of the row that has this `place`.
    fn salt(self, [_, y, z]: [usize; 3]) -> u64 {
        mix::place(((z as u64) << 32 | y as u64) ^ self.key)
    }

    /// The direction that a site picks with its `word`, among this `count`.
    #[inline(always)]
    fn direction(word: u64, count: usize) -> usize {
        if count.is_power_of_two() { word as usize & (count - 1) } else { below(word, count) }
    }

    /// The number of the place that the site with this `number` picks with its `word`.
    fn picked_by(self, number: usize, word: u64) -> usize {
        match self.adjacency.geometry.is_well_mixed() {
            true => self.adjacency.picked_by(number, word),
            false => self
                .adjacency
                .neighbour(number, Self::direction(word, self.adjacency.directions(number))),
        }
    }

    fn kind(self, index: usize) -> usize {
        usize::from(self.cells.cells[index] / 2 + self.classes.get(index).unwrap_or(&0))
    }

    /// The reference implementation, for a window that holds the whole lattice.
    pub fn simulate_plainly(self, piece: Region, next: &mut Window) -> Result<()> {
        let (adjacency, frame) = (self.adjacency, self.cells.frame);
        let index = |number| frame.index(frame.owned.size.place(number));
        let kind =
            |number| if number == adjacency.wall() { WALL_KIND } else { self.kind(index(number)) };
        for site in piece.site_ranges(frame.owned.size).flatten() {
            let place = frame.owned.size.place(site);
            let [event, pick] =
                PlaceDraws::new(mix::place(place[0] as u64), self.salt(place)).words(0);
            let pair = [site, self.picked_by(site, pick)];
            let [bits, _] =
                self.plan.plain_change(&Numbered { adjacency, kind }, pair, self.tally, event)?;
            next.cells[index(site)] = flipped(self.cells.cells[index(site)], bits);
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

/// Whether vectors can find the indices of a `plan`. They need the same steps at every site.
fn has_vectors(plan: &Plan) -> bool {
    plan.byte_levels.is_some() && plan.rules.geometry.graph.is_none()
}

/// The room before and after the sites, which the last chunk of a range and its neighbours may take.
const PADDING: usize = 2 * CHUNK;

impl Scratch {
    pub fn new() -> Self {
        let (indexer, new_cells, columns) = (ByteIndexer::new(0), Vec::new(), Vec::new());
        Self {
            indexer,
            new_cells,
            for_vectors: None,
            needs_draws: true,
            is_lasting: false,
            columns,
        }
    }

    /// Makes the tables for a `plan`, and room for the pieces of a window of this `frame`.
    pub fn prepare(&mut self, plan: &Plan, frame: Frame) {
        if has_vectors(plan) && self.indexer.kinds.is_empty() {
            let owned = Region::whole(piece_of(frame).clamped_to(frame.owned.size));
            self.indexer = ByteIndexer::new(Frame { owned, ..frame }.size().cells() + 2 * PADDING);
        }
        if !self.is_lasting {
            let outcomes = plan.outcomes();
            let changes = Vec::from_iter(outcomes.iter().flat_map(|table| table.certain_changes()));
            let new_cell = |(index, bits): (usize, &Option<u8>)| {
                let state = plan.rules.state(index / (changes.len() / plan.rules.kinds()));
                bits.map_or(NEEDS_DRAW, |bits| state.map_or(WALL, |state| cell_of(state ^ bits)))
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
        for place in piece.pieces(Size::new(piece.size.width, 1)).map(Region::corner) {
            let first = if is_found { PADDING + copy.index(place) } else { 0 };
            let row = &mut next.cells[window.index(place)..][..piece.size.width];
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
                result = result.and(scratch.draw_row(step, place, is_found.then_some(first), row));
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
        let Some(levels) = plan.byte_levels.as_ref().filter(|_| has_vectors(plan)) else {
            return false;
        };
        let (copy, indexer) = (Frame { owned: piece, ..*frame }, &mut self.scratch.indexer);
        let rows = frame.rows(frame.around(piece, frame.margins));
        for (row, kinds) in rows.zip(indexer.kinds[PADDING..].chunks_mut(copy.pitch())) {
            kinds.iter_mut().zip(&cells[row.clone()]).for_each(|(kind, cell)| *kind = cell / 2);
            let classes = classes.get(row).unwrap_or_default();
            kinds.iter_mut().zip(classes).for_each(|(kind, class)| *kind += class);
        }
        // Only rates that read no neighbour have levels where there are many directions.
        let offsets = plan.rules.geometry.offsets_within(plan.rules.reach.min(1));
        let steps = &Vec::from_iter(offsets.into_iter().map(|offset| copy.size().step(offset)));
        let farthest = steps.iter().map(|step| step.unsigned_abs()).max().unwrap_or(0);
        let first = PADDING + copy.index(piece.corner());
        let last = PADDING + copy.index(piece.ends().map(|end| end - 1));
        let chunks =
            |distance| (first - distance * farthest..last + 1 + distance * farthest).step_by(CHUNK);
        indexer.find::<V, _>(levels, steps, chunks);
        true
    }
}

impl Scratch {
    /// Decides the [`NEEDS_DRAW`] cells of a `row` that begins at a `place`. If their
    /// indices have been found, `first` is the place of the row's first site among those.
    #[inline(never)]
    fn draw_row(
        &mut self,
        step: Step,
        place: [usize; 3],
        first: Option<usize>,
        row: &mut [u8],
    ) -> Result<()> {
        let (kind, steps) = (|index| step.kind(index), step.steps);
        if steps.is_empty() {
            let sites = Numbered { adjacency: step.adjacency, kind };
            return self.draw_among(
                &sites,
                |site, word| step.picked_by(site, word),
                step,
                (place, first),
                row,
            );
        }
        let pick =
            |site: usize, word| site.wrapping_add_signed(steps[Step::direction(word, steps.len())]);
        self.draw_among(&Grid::<_, 0> { kind, steps }, pick, step, (place, first), row)
    }

    /// [`Scratch::draw_row`] for these `sites`. `pick` gives the place that a site picks with a word.
    #[inline(always)]
    fn draw_among(
        &mut self,
        sites: &impl Sites,
        pick: impl Fn(usize, u64) -> usize,
        step: Step,
        (place @ [x, ..], first): ([usize; 3], Option<usize>),
        row: &mut [u8],
    ) -> Result<()> {
        let (plan, start, salt) = (step.plan, step.cells.frame.index(place), step.salt(place));
        let by_index = first.zip(plan.outcomes().filter(|outcomes| !outcomes.has_pairs()));
        if self.columns.first() != Some(&mix::place(x as u64)) || self.columns.len() < row.len() {
            self.columns = (x..x + row.len()).map(|x| mix::place(x as u64)).collect();
        }
        for (n, cell) in row.iter_mut().enumerate().filter(|(_, cell)| **cell == NEEDS_DRAW) {
            let (site, draws) = (start + n, PlaceDraws::new(self.columns[n], salt));
            let cells = || [site, pick(site, draws.word(1))];
            let word = draws.word(0);
            let (bucket, whole) = ((word >> 56) as u8, || word);
            let mut change = match by_index {
                Some((first, table)) => {
                    table.change([self.indexer.index(first + n), 0], bucket, whole)
                }
                None => plan.change(sites, cells(), step.tally, bucket, whole),
            };
            if change == FAULT {
                change = plan.plain_change(sites, cells(), step.tally, word)?;
            }
            *cell = flipped(step.cells.cells[site], change[0]);
        }
        Ok(())
    }
}
