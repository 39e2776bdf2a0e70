//! Turns a sequence of classes of bonds into passes: it merges repeats of a class, and works out
//! the chances to swap.
//!
//! A swap on an even bond leaves an individual where a swap on an odd bond takes it further, so the
//! variances of the passes do not simply add. If the other class along a direction has so far added
//! u more variance than this class, a chance p adds p (1 + 2 u). Each pass gets the chance that
//! adds exactly its share, and a generation ends with u = 0. So the mean square displacement is
//! exact at any rate.

use super::pass::{Pairing, Pass};
use super::probability::Probability;

/// A class of bonds: a direction and a parity.
type BondClass = (usize, usize);

pub struct PassBuilder<'a> {
    apply: &'a mut dyn FnMut(Pass) -> bool,
    /// True until `apply` has returned false.
    pub continues: bool,
    may_round: bool,
    is_rotated: bool,
    /// The mean number of hops along each direction in the whole generation.
    hops: f64,
    /// The variance that each class has added, by direction and parity.
    added: [[f64; 2]; 4],
    /// The arguments of [`PassBuilder::push`], merged while they are for the same class.
    pending: (BondClass, usize, f64),
}

impl<'a> PassBuilder<'a> {
    pub fn new(
        may_round: bool,
        hops: f64,
        is_rotated: bool,
        apply: &'a mut dyn FnMut(Pass) -> bool,
    ) -> Self {
        let (added, pending) = Default::default();
        Self { apply, continues: true, may_round, is_rotated, hops, added, pending }
    }

    /// Lets a `class` react for some `ticks`, and swap until it has added half of `hops` to the
    /// variance. `hops` counts from the start of the generation.
    pub fn push(&mut self, class: BondClass, ticks: usize, hops: f64) {
        if class != self.pending.0 {
            self.flush();
        }
        self.pending = (class, self.pending.1 + ticks, self.pending.2.max(hops));
    }

    /// Makes a pass of what is pending, and applies it unless it would do nothing.
    pub fn flush(&mut self) {
        let ((direction, parity), ticks, hops) = std::mem::take(&mut self.pending);
        let added = &mut self.added[direction];
        let (owed, gain) =
            (hops / 2.0 - added[parity], 1.0 + 2.0 * (added[1 - parity] - added[parity]));
        let mut chance = if owed > 0.0 { owed / gain } else { 0.0 };
        // Six binary digits are cheaper to draw, and the class's next pass takes the excess back.
        // Rounding up makes exchange happen a little early, which offsets some of a snapshot's
        // error.
        if hops < self.hops && chance >= 1.0 / 16.0 && self.may_round {
            chance = ((chance * 64.0).ceil() / 64.0).min((self.hops / 2.0 - added[parity]) / gain);
        }
        added[parity] += chance * gain;
        if self.continues && (ticks > 0 || chance > 0.0) {
            let pairing = Pairing::new(direction ^ usize::from(self.is_rotated), parity);
            let swap = Probability::new(chance);
            self.continues = (self.apply)(Pass { pairing, swap, ticks, salts: [0; 2] });
        }
    }
}
