//! Wavefront cache blocking: the order in which the bands and the phases are played.
//!
//! Instead of sweeping the window 16 times, all phases move down it together, each just far enough
//! behind the phases that it must follow. A band is then fetched from memory once for all of them.
//! In one *tick*, each phase plays one band.

use std::array::from_fn;
use std::ops::Range;

use crate::lattice::{BAND, PERIOD, Stage, Sublattice, Window};
use crate::models::war_game::plan::{PHASES, PhasePlan};

#[derive(Clone)]
pub struct Wavefront {
    /// The number of words in a band.
    pub band: usize,
    /// For each phase, the words of a sublattice whose blocks can still affect an owned cell.
    words: [Range<usize>; PHASES],
    /// For each phase, how many bands it runs behind the first.
    lags: [usize; PHASES],
}

/// How many words further on a phase at the corner `first` has regions that overlap those of a phase at
/// the corner `second`. They can be in the next row of blocks, and in the next word.
fn words_ahead(first: Sublattice, second: Sublattice, pitch: usize) -> usize {
    usize::from(second.y > first.y) * pitch + usize::from(second.x > first.x)
}

impl Wavefront {
    /// The wavefronts that play one `stage`. Words are played in multiples of `unit`, which is a
    /// multiple of `WORD_UNIT`.
    pub fn of_stage(
        window: &Window,
        plan: &PhasePlan,
        unit: usize,
        stage: Stage,
    ) -> impl Iterator<Item = Self> + use<> {
        let whole = Self::whole(window, plan, unit);
        let interior =
            (stage != Stage::Whole).then(|| whole.interior(window, plan, unit)).flatten();
        let Self { band, lags, .. } = whole;
        let with_words = |words| Some(Self { band, words, lags });
        let wavefronts = match (stage, interior) {
            (Stage::Interior, interior) => [interior.and_then(with_words), None],
            (_, None) => [Some(whole), None],
            (_, Some(interior)) => {
                let above = from_fn(|phase| whole.words[phase].start..interior[phase].start);
                let below = from_fn(|phase| interior[phase].end..whole.words[phase].end);
                [above, below].map(with_words)
            }
        };
        wavefronts.into_iter().flatten()
    }

    /// For each phase, the words that depend on no ghost row. There are none if the tile is so thin
    /// that its two rims would meet.
    fn interior(
        &self,
        window: &Window,
        plan: &PhasePlan,
        unit: usize,
    ) -> Option<[Range<usize>; PHASES]> {
        let (owned, pitch) = (window.interior(), window.layout().pitch);
        // The first and the last row of blocks read the ghost rows.
        let (mut start, mut end) =
            ((owned.y / PERIOD + 1) * pitch, (owned.bottom() / PERIOD).saturating_sub(1) * pitch);
        let mut interior = self.words.clone();
        for (phase, words) in interior.iter_mut().enumerate() {
            let [before, corner] =
                [phase.saturating_sub(1), phase].map(|phase| plan.phases[phase].corner);
            start = (start + words_ahead(corner, before, pitch)).next_multiple_of(unit);
            end = end.saturating_sub(words_ahead(before, corner, pitch)) / unit * unit;
            if owned.y > 0 {
                words.start = start;
            }
            if owned.bottom() < window.size.height {
                words.end = end;
            }
        }
        interior.iter().all(|words| !words.is_empty()).then_some(interior)
    }

    fn whole(window: &Window, plan: &PhasePlan, unit: usize) -> Self {
        let band = BAND / unit * unit;
        let (layout, interior, reaches) = (window.layout(), window.interior(), plan.reaches());
        let words = from_fn(|phase| {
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
            lags[later] =
                lags[later - 1] + words_ahead(before, corner, layout.pitch).div_ceil(band);
        }
        Self { band, words, lags }
    }

    pub fn ticks(&self) -> Range<usize> {
        let phases = || self.words.iter().zip(self.lags).filter(|(words, _)| !words.is_empty());
        let first = phases().map(|(words, lag)| words.start / self.band + lag).min();
        let end = phases().map(|(words, lag)| words.end.div_ceil(self.band) + lag).max();
        first.unwrap_or(0)..end.unwrap_or(0)
    }

    /// The words that `phase` plays at `tick`: whole units, at most a band, and perhaps none.
    #[inline(always)]
    pub fn words(&self, phase: usize, tick: usize) -> Range<usize> {
        let Some(band) = tick.checked_sub(self.lags[phase]) else { return 0..0 };
        let words = &self.words[phase];
        words.start.max(band * self.band)..words.end.min((band + 1) * self.band)
    }
}
