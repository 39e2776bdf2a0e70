//! The ticks of a square lattice of one block, whose rates read the cells. They are applied in order,
//! so shares can be kept current. The block may be of any size, so each place of a batch serves one
//! tick, with a whole word for each field.
//!
//! The margins of a torus hold images of its cells, and a change is written to all of them.

use super::neighbourhood::{Neighbourhoods, with_directions};
use super::ticks::{PLACES, Slice, Words, batches};
use super::window::{Frame, Window, flipped};
use crate::geometry::{Boundary, DIRECTIONS, Geometry, Size, below};
use crate::kinetics::neighbourhood::NO_CHANGE;
use crate::simd::{Vector, Vectorized};

/// A column and a row.
type Place = (usize, usize);

/// The site of a `tick`, the direction that it picks, and the word that picks the event.
#[inline(always)]
pub fn choices(geometry: Geometry, words: &Words, tick: usize) -> (Place, usize, u64) {
    let ([columns, rows, events, picks, ..], size) = (&words.0, geometry.lattice.size);
    let site = (below(columns[tick], size.width), below(rows[tick], size.height));
    (site, below(picks[tick], geometry.neighbours.count().unwrap_or(0)) % 8, events[tick])
}

/// The work of one slice.
pub struct LoneBlockKernel<'a> {
    pub slice: Slice<()>,
    pub neighbourhoods: Neighbourhoods<'a>,
    pub window: &'a mut Window,
    pub words: &'a mut Words,
}

impl Vectorized for LoneBlockKernel<'_> {
    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let mut tally = self.neighbourhoods.tally(self.window);
        let ticks = self.slice.ticks * self.window.frame.owned.size.cells() as f64;
        for (salt, count) in batches(&mut self.slice.draws(0), ticks, PLACES) {
            self.words.draw::<V>(salt);
            with_directions!(self.neighbourhoods.usual_directions(), self.apply(count, &mut tally));
        }
    }
}

impl LoneBlockKernel<'_> {
    /// Applies the first `count` ticks of a batch.
    #[inline(never)]
    fn apply<const USUAL: usize>(&mut self, count: usize, tally: &mut [u64]) {
        let Self { neighbourhoods, window: Window { frame, cells }, words, .. } = self;
        let (geometry, frame, cells) = (neighbourhoods.plan.rules.geometry, *frame, &mut cells[..]);
        let has_images = geometry.lattice.boundary == Boundary::Periodic;
        let (corner, pitch) = (frame.index([0; 3]), frame.pitch());
        for tick in 0..count.min(PLACES) {
            let (site @ (x, y), direction, word) = choices(geometry, words, tick);
            let (first, other) =
                (corner + y * pitch + x, geometry.lattice.neighbour(x, y, DIRECTIONS[direction]));
            let wall = || first.wrapping_add_signed(neighbourhoods.stencil.steps[direction]);
            let indices = [first, other.map_or_else(wall, |(x, y)| corner + y * pitch + x)];
            if !neighbourhoods.may_act([cells[indices[0]], cells[indices[1]]]) {
                continue;
            }
            let change =
                neighbourhoods.change::<USUAL>(cells, indices, tally, (word >> 56) as u8, || word);
            if change == NO_CHANGE {
                continue;
            }
            for (side, place) in [Some(site), other].into_iter().enumerate() {
                let (Some(place), index, 1..) = (place, indices[side], change[side]) else {
                    continue;
                };
                let before = neighbourhoods.kind::<USUAL>(cells, index);
                cells[index] = flipped(cells[index], change[side]);
                if !tally.is_empty() {
                    tally[before] -= 1;
                    tally[neighbourhoods.kind::<USUAL>(cells, index)] += 1;
                }
                if has_images {
                    copy_to_images(frame, cells, place, index);
                }
            }
        }
    }
}

/// Copies the cell at column `x` and row `y`, which has this `index`, to the margins.
#[inline(always)]
fn copy_to_images(frame: Frame, cells: &mut [u8], (x, y): Place, index: usize) {
    let (Size { width, height, .. }, [left, top, _]) = (frame.owned.size, frame.margins);
    let is_inside = |at, margin, side| at >= margin && at + margin < side;
    if is_inside(x, left, width) && is_inside(y, top, height) {
        return;
    }
    let (cell, size) = (cells[index], frame.size());
    for row in ((y + top) % height..size.height).step_by(height) {
        for column in ((x + left) % width..size.width).step_by(width) {
            cells[row * size.width + column] = cell;
        }
    }
}
