//! Wavefront cache blocking: the order in which the bands and the phases are played.
//!
//! Instead of sweeping the window 16 times, all phases move down it together, each just far enough
//! behind the phases that it must follow. A band is then fetched from memory once for all of them.
//! In one *tick*, each phase plays one band.

use std::ops::Range;

use crate::lattice::{BAND, PERIOD, Window};
use crate::models::war_game::plan::{PHASES, PhasePlan};

pub struct Wavefront {
    /// The number of words in a band.
    pub band: usize,
    /// For each phase, the words of a sublattice whose blocks can still affect an owned cell.
    words: [Range<usize>; PHASES],
    /// For each phase, how many bands it runs behind the first.
    lags: [usize; PHASES],
}

impl Wavefront {
    /// Words are played in multiples of `unit`, which is a multiple of `WORD_UNIT`.
    pub fn new(window: &Window, plan: &PhasePlan, unit: usize) -> Self {
        let band = BAND / unit * unit;
        let (layout, interior, reaches) = (window.layout(), window.interior(), plan.reaches());
        let words = std::array::from_fn(|phase| {
            // The rows of blocks whose quadrant has a row within reach.
            let ([above, below], corner) = (reaches[phase], plan.phases[phase].corner);
            let first = interior.y.saturating_sub(above + corner.y + 1).div_ceil(PERIOD);
            let end = (interior.bottom() + below)
                .saturating_sub(corner.y)
                .div_ceil(PERIOD)
                .min(layout.rows);
            first * layout.pitch / unit * unit..(end * layout.pitch).next_multiple_of(unit)
        });
        let mut lags = [0; PHASES];
        for later in 1..PHASES {
            let (corner, before) = (plan.phases[later].corner, plan.phases[later - 1].corner);
            // A phase must lag if its regions overlap those that the phase before it has in the
            // next row of blocks, or in the next word.
            let ahead =
                usize::from(corner.y > before.y) * layout.pitch + usize::from(corner.x > before.x);
            lags[later] = lags[later - 1] + ahead.div_ceil(band);
        }
        Self { band, words, lags }
    }

    pub fn ticks(&self) -> Range<usize> {
        let ends = self.words.iter().zip(self.lags);
        0..ends.map(|(words, lag)| words.end.div_ceil(self.band) + lag).max().unwrap_or(0)
    }

    /// The words that `phase` plays at `tick`: whole units, at most a band, and perhaps none.
    #[inline(always)]
    pub fn words(&self, phase: usize, tick: usize) -> Range<usize> {
        let Some(band) = tick.checked_sub(self.lags[phase]) else { return 0..0 };
        let words = &self.words[phase];
        words.start.max(band * self.band)..words.end.min((band + 1) * self.band)
    }
}
