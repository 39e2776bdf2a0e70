//! The ticks of a world of one block, whose rates read the cells. They are applied in order, so shares
//! can be kept current. The block may be of any size, so each place of a batch serves one tick, with
//! a whole word for each field.
//!
//! The margins of a torus hold images of its cells, and a change is written to all of them.

use super::neighbourhood::{Neighbourhoods, with_directions};
use super::ticks::{PLACES, Slice, Words, batches, below};
use super::window::{Frame, Window, flipped};
use crate::geometry::{Boundary, DIRECTIONS, Geometry, Size};
use crate::kinetics::neighbourhood::NO_CHANGE;
use crate::simd::{Vector, Vectorized};

/// A column and a row.
type Place = (usize, usize);

/// The direction in which the site of a `tick` picks its neighbour, on a lattice.
#[inline(always)]
fn direction(geometry: Geometry, Words([.., picks]): &Words, tick: usize) -> usize {
    below(picks[tick], geometry.neighbours.count().unwrap_or(0)) % 8
}

/// The site of a `tick`, the neighbour that it picks unless that is behind a wall, and the word that
/// picks the event.
#[inline(always)]
pub fn places(geometry: Geometry, words: &Words, tick: usize) -> (Place, Option<Place>, u64) {
    let ([columns, rows, events, picks], size) = (&words.0, geometry.lattice.size);
    let (x, y) = (below(columns[tick], size.width), below(rows[tick], size.height));
    let other = match geometry.neighbours.count() {
        Some(_) => geometry.lattice.neighbour(x, y, DIRECTIONS[direction(geometry, words, tick)]),
        None => {
            let other = below(picks[tick], size.cells() - 1);
            let other = other + usize::from(other >= y * size.width + x);
            Some((other % size.width, other / size.width))
        }
    };
    ((x, y), other, events[tick])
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
        let (rules, Window { frame, cells }) = (&self.neighbourhoods.plan.rules, &*self.window);
        let mut tally = vec![0; if rules.needs_tally { rules.kinds() } else { 0 }];
        if rules.needs_tally {
            let owned = frame.rows(frame.local(frame.owned)).flatten();
            owned.for_each(|index| tally[self.neighbourhoods.kind::<0>(cells, index)] += 1);
        }
        let ticks = self.slice.ticks * rules.geometry.sites() as f64;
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
        for tick in 0..count.min(PLACES) {
            let (site, other, word) = places(geometry, words, tick);
            let first = frame.index(site.0, site.1);
            let wall = || {
                first.wrapping_add_signed(neighbourhoods.steps[direction(geometry, words, tick)])
            };
            let indices = [first, other.map_or_else(wall, |(x, y)| frame.index(x, y))];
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
                    copy_to_images(frame, cells, place);
                }
            }
        }
    }
}

#[inline(always)]
fn copy_to_images(frame: Frame, cells: &mut [u8], (x, y): Place) {
    let (Size { width, height }, margins) = (frame.owned.size, frame.margins);
    let is_inside = |at, margin, side| at >= margin && at + margin < side;
    if is_inside(x, margins.width, width) && is_inside(y, margins.height, height) {
        return;
    }
    let (cell, size) = (cells[frame.index(x, y)], frame.size());
    for row in ((y + margins.height) % height..size.height).step_by(height) {
        for column in ((x + margins.width) % width..size.width).step_by(width) {
            cells[row * size.width + column] = cell;
        }
    }
}
