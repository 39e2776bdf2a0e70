//! Blocks in which nothing can happen, and whose ticks therefore need not be drawn.
//!
//! A block sleeps through a slice if no event fits any two of the states that are in it or within
//! the halo's depth of it. Activity is very unlikely to cross that depth in one slice. The tile
//! checks that it has not, and wakes its blocks if it has.

use std::array::from_fn;
use std::sync::Arc;

use super::blocks::{Blocks, each_of, place_in};
use super::window::{Window, cell_of};
use crate::geometry::Region;
use crate::kinetics::neighbourhood::RuleSet;
use crate::kinetics::{Conditions, Process};

/// A set of the values of cells, with a bit for half of each value. So bit 0 is for walls.
type CellSet = u32;

#[derive(Clone)]
pub struct Sleep {
    blocks: Blocks,
    /// The blocks of the tile.
    span: Region,
    /// For each bit of a [`CellSet`], the cells with which that cell can take part in an event.
    partners: [CellSet; 17],
    /// The rules, if their rates read the cells. The `partners` are then only those of exchange.
    rules: Option<Arc<RuleSet>>,
    species: usize,
    /// For each block that is asleep, the count of each species in it.
    counts: Vec<Option<Box<[u64]>>>,
    /// The number of blocks that are asleep.
    pub sleepers: usize,
}

impl Sleep {
    pub fn new(blocks: Blocks, span: Region, process: &Process) -> Self {
        let (mut partners, species) = ([0; 17], process.names.len());
        let bit = |state: u8| cell_of(state) / 2;
        let rules = process.neighbourhood_rules().cloned();
        for transition in process.reactions.transitions().into_iter().filter(|_| rules.is_none()) {
            let [from, to] = transition.sides();
            let (actor, other) = (bit(from[0]), bit(from[from.len() - 1]));
            partners[usize::from(actor)] |= CellSet::from(from != to) << other;
        }
        for state in (0..=species as u8).filter(|_| process.exchange > 0.0) {
            partners[usize::from(bit(state))] |= !1 << bit(state);
        }
        Self {
            blocks,
            span,
            partners,
            rules,
            species,
            counts: vec![None; span.size.cells()],
            sleepers: 0,
        }
    }

    /// The count of each species in a `block`, if it is asleep.
    pub fn counts_of(&self, block: Region) -> Option<&[u64]> {
        self.counts[place_in(self.span, block)].as_deref()
    }

    pub fn is_asleep(&self, block: Region) -> bool {
        self.counts_of(block).is_some()
    }

    pub fn wake_all(&mut self) {
        self.counts.fill(None);
        self.sleepers = 0;
    }

    /// Decides which blocks sleep through the next slice. The window's margins must be up to date.
    pub fn update(&mut self, window: &Window) {
        // Nothing has changed near a block if all around it have slept.
        let was_awake =
            Vec::from_iter(self.counts.iter().map(Option::is_none).filter(|_| self.sleepers > 0));
        let is_undisturbed = |block: Region| {
            let around = self
                .blocks
                .neighbourhood(block)
                .filter(|&around| around.intersection(self.span) == around);
            let is_asleep = |block| was_awake.get(place_in(self.span, block)) == Some(&false);
            around.is_some_and(|around| each_of(around).all(is_asleep))
        };
        self.sleepers = 0;
        for (place, block) in each_of(self.span).enumerate() {
            let cells = self.blocks.cells(block);
            if is_undisturbed(block) || self.is_inert(window, cells) {
                self.sleepers += 1;
                self.counts[place].get_or_insert_with(|| {
                    let mut counts = vec![0; self.species];
                    window.add_counts(cells, &mut counts);
                    counts.into()
                });
            } else {
                self.counts[place] = None;
            }
        }
    }

    /// Whether no event fits the states of a `region` and of the margins around it.
    fn is_inert(&self, window: &Window, region: Region) -> bool {
        let (frame, mut present) = (window.frame, 0 as CellSet);
        let rows = frame.rows(frame.around(region, frame.margins));
        // In short pieces, so that an active block is known at once.
        rows.flat_map(|row| window.cells[row].chunks(64)).all(|cells| {
            let (before, differences) =
                (present, cells.iter().fold(0, |all, cell| all | cell ^ cells[0]));
            let distinct = if differences == 0 { &cells[..1] } else { cells };
            present = distinct.iter().fold(present, |set, cell| set | 1 << (cell / 2));
            let acts = |(bit, partners): (usize, &CellSet)| {
                present >> bit & 1 == 1 && partners & present != 0
            };
            let reacts = |rules: &Arc<RuleSet>| !rules.possible((present >> 1) as u16).is_empty();
            present == before
                || !(self.partners.iter().enumerate().any(acts) || self.rules.iter().any(reacts))
        })
    }

    /// Whether a tick of a sleeping block could touch or read the cell at a `place` in the `window`.
    pub fn is_disturbed_at(&self, window: &Window, place: [usize; 3]) -> bool {
        let (frame, border) = (window.frame, self.blocks.border());
        let near = Region::between(
            from_fn(|axis| place[axis].saturating_sub(border[axis])),
            from_fn(|axis| place[axis] + border[axis] + 1),
        );
        let tile = frame.local(frame.owned);
        near.overlaps(tile) && {
            let part = near.intersection(tile).within(tile);
            let cells = Region::at(
                from_fn(|axis| part.corner()[axis] + frame.owned.corner()[axis]),
                part.size,
            );
            each_of(self.blocks.span(cells)).any(|block| self.is_asleep(block))
        }
    }
}
