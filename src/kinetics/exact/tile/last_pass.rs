//! The last pass of a slice, over the deferred ticks of a tile and of its halo.
//!
//! It rests on two bets, both nearly sure: that the unknown does not spread through the halo, and that
//! no activity reaches a sleeping block. If any rank has lost one, all ranks undo the pass, and repeat
//! it with a deeper halo or with every block awake.

use super::{Law, Tile};
use crate::error::Error;
use crate::geometry::Region;
use crate::kinetics::exact::deferred::{Scope, Tick};
use crate::kinetics::exact::halo::{Halo, inner_part};
use crate::kinetics::exact::neighbourhood::{Neighbourhoods, Stencil};
use crate::kinetics::exact::ticks::Slice;
use crate::kinetics::exact::window::MARK;
use crate::parallel::PendingSums;

/// The bets that any rank has lost.
#[derive(Clone, Copy, PartialEq)]
pub struct Losses {
    pub needs_depth: bool,
    pub needs_waking: bool,
}

impl Losses {
    pub const NONE: Self = Self { needs_depth: false, needs_waking: false };
}

/// A last pass that has been made, and may yet be undone.
pub struct LastPass {
    /// The index and the earlier value of each cell that it has changed.
    changes: Vec<(usize, u8)>,
    fault: Option<Error>,
    /// The numbers of ranks that have lost each bet.
    losses: PendingSums,
    /// The ticks that wait for the part of the tile that was left out, in order.
    pub waiting: Vec<Tick>,
}

impl Tile {
    /// Exchanges the halo, and makes the last pass. It is undone if there are losses.
    ///
    /// # Collective
    pub(super) fn resolve_with_halo(&mut self, slice: Slice<Law>) -> Losses {
        self.halo.pack_for_peers(&self.window, &self.deferred);
        self.halo.transfer_while(&self.comm, |_| {});
        let pass = self.begin_last_pass(slice, None);
        self.end_last_pass(pass)
    }

    /// Makes the last pass once the messages have come, and begins to tell all ranks of its losses.
    /// Ticks within the region `may_wait` of the window may be left waiting.
    ///
    /// # Collective
    pub(super) fn begin_last_pass(
        &mut self,
        slice: Slice<Law>,
        may_wait: Option<Region>,
    ) -> LastPass {
        let Self { blocks, window, sleep, deferred, halo, .. } = self;
        // This sort merges runs that are sorted already.
        deferred.sort_by_key(|tick| tick.key);
        halo.copy_images(window, deferred);
        let (frame, arrivals) = (window.frame, halo.unpack(window));
        let open = [0, 1, 2].map(|axis| [blocks.has_seams(axis); 2]);
        // The list has room for one more change, which is written before it is known to be one.
        let (mut changes, mut changed) =
            (vec![(0, 0); 2 * (deferred.len() + arrivals.len()) + 1], 0);
        let mut note = |index: usize, before: u8, after: u8| {
            changes[changed] = (index, before);
            changed += usize::from((before ^ after) & !MARK != 0);
        };
        let scope =
            Scope { local: inner_part(frame.size(), blocks.inset()), open, rim: blocks.rim() };
        let (lists, mut waiting, mut fault) = ([&deferred[..], arrivals], Vec::new(), None);
        match slice.outcomes {
            Law::Pairs(outcomes) => scope.resolve(lists, &mut waiting, window, outcomes, note),
            Law::Neighbourhoods(plan) => {
                let (classes, stencil) = (self.classes.bytes(), &self.stencil);
                Neighbourhoods { plan, classes, stencil, fault: &mut fault }.resolve(
                    &scope,
                    lists,
                    &mut waiting,
                    window,
                    &mut note,
                );
            }
        }
        changes.truncate(changed);

        // The border must be right too, since it decides whether the blocks beside it may sleep.
        let (needed, mut is_unknown) = (frame.around(frame.owned, blocks.border()), false);
        waiting.retain(|tick| {
            let places = tick.indices().map(|index| frame.place(index));
            let may_wait = may_wait.is_some_and(|region| region.contains(places[0]));
            is_unknown |= !may_wait && places.into_iter().any(|place| needed.contains(place));
            may_wait
        });
        let disturbs =
            |&(index, _): &(usize, u8)| sleep.is_disturbed_at(window, frame.place(index));
        let is_disturbed = sleep.sleepers > 0 && changes.iter().any(disturbs);
        // It is nonblocking even without work to do meanwhile, since other ranks may have some.
        let losses = self.comm.start_all_reduce(&[is_unknown, is_disturbed].map(u64::from));
        LastPass { changes, fault, losses, waiting }
    }

    /// Waits for the losses of all ranks, and undoes the `pass` if there are any.
    pub(super) fn end_last_pass(&mut self, pass: LastPass) -> Losses {
        let ranks = (pass.losses)();
        let losses = Losses { needs_depth: ranks[0] > 0, needs_waking: ranks[1] > 0 };
        if losses == Losses::NONE {
            self.fault = self.fault.take().or(pass.fault);
        } else {
            pass.changes
                .iter()
                .rev()
                .for_each(|&(index, before)| self.window.cells[index] = before);
            #[cfg(test)]
            (0..2).for_each(|cause| self.repeats[cause] += usize::from(ranks[cause] > 0));
        }
        losses
    }

    /// Doubles the depth of the halo, which then stays so.
    ///
    /// # Collective
    pub(super) fn deepen_halo(&mut self) {
        let old = self.window.frame;
        let depth = old.margins.into_iter().max().unwrap_or(0);
        self.window = self.window.with_margins(self.blocks.margins(2 * depth));
        let new = self.window.frame;
        let moved = |index| {
            let place = old.place(index);
            new.size().number(std::array::from_fn(|axis| {
                place[axis] + new.margins[axis] - old.margins[axis]
            })) as u64
        };
        self.deferred.iter_mut().for_each(|tick| tick.cells = tick.indices().map(moved));
        self.stencil = Stencil::new(self.blocks, new);
        self.halo = Halo::new(self.blocks, new, &self.comm);
        self.classes.set_margins(new.margins);
        self.classes.fill_margins(&mut self.halo, &self.comm);
    }
}
