//! From the classes of bonds in their order to passes: merging neighbours, and the chances to swap.
//!
//! A swap on an even bond leaves an individual where one on an odd bond takes it further, so passes
//! do not simply add their variances. If the other class along a direction has so far added u more
//! than this one, a chance p adds p (1 + 2 u). Each pass gets the chance that adds just its share,
//! and a generation ends with u = 0. So the mean square displacement is exact at any rate.

use super::pass::{Pairing, Pass};
use super::probability::Probability;

/// A direction and a parity.
type Class = (usize, usize);

pub struct PassBuilder<'a> {
    play: &'a mut dyn FnMut(Pass) -> bool,
    /// Until `play` says no.
    pub goes_on: bool,
    may_round: bool,
    is_rotated: bool,
    /// Of the whole generation.
    hops: f64,
    /// The variance that each class has added.
    added: [[f64; 2]; 4],
    /// The arguments of [`PassBuilder::push`] that wait for more of the same class.
    pending: (Class, usize, f64),
}

impl<'a> PassBuilder<'a> {
    pub fn new(
        may_round: bool,
        hops: f64,
        is_rotated: bool,
        play: &'a mut dyn FnMut(Pass) -> bool,
    ) -> Self {
        let (added, pending) = Default::default();
        Self { play, goes_on: true, may_round, is_rotated, hops, added, pending }
    }

    /// Lets a `class` react for some `ticks`, and swap until it has added its half of so many `hops`.
    pub fn push(&mut self, class: Class, ticks: usize, hops: f64) {
        if class != self.pending.0 {
            self.flush();
        }
        self.pending = (class, self.pending.1 + ticks, self.pending.2.max(hops));
    }

    pub fn flush(&mut self) {
        let ((direction, parity), ticks, hops) = std::mem::take(&mut self.pending);
        let added = &mut self.added[direction];
        let (owed, gain) =
            (hops / 2.0 - added[parity], 1.0 + 2.0 * (added[1 - parity] - added[parity]));
        let mut chance = if owed > 0.0 { owed / gain } else { 0.0 };
        // Six binary digits are cheaper to draw, and the class's next pass takes the excess back.
        // Rounding up plays exchange a little early, which offsets some of a snapshot's error.
        if hops < self.hops && chance >= 1.0 / 16.0 && self.may_round {
            chance = ((chance * 64.0).ceil() / 64.0).min((self.hops / 2.0 - added[parity]) / gain);
        }
        added[parity] += chance * gain;
        if self.goes_on && (ticks > 0 || chance > 0.0) {
            let pairing = Pairing::new(direction ^ usize::from(self.is_rotated), parity);
            self.goes_on =
                (self.play)(Pass { pairing, swap: Probability::new(chance), ticks, salts: [0; 2] });
        }
    }
}
