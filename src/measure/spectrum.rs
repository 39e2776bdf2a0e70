//! The power spectrum of each species' density, from the first averaged step on.
//!
//! Only whole segments before absorption count, so the rule that stops a run changes nothing. A run that
//! is absorbed before the end of its first segment has no spectrum.

use super::Measure;
use crate::statistics::Welch;

pub const NAME: &str = "spectrum";

/// The name of the spectrum's last axis, which is in cycles per step.
pub const FREQUENCY: &str = "frequency";

/// The limits on `spectrum-window`, in steps.
pub const SHORTEST_WINDOW: u64 = 8;
pub const LONGEST_WINDOW: u64 = 65_536;

pub const MEASURE: Measure =
    Measure { name: NAME, fields: &[], require: |_needs, _range| {}, evaluate: |_, _, _| {} };

/// The default length of a segment, for a series of this many `values`: a power of two that gives at
/// least seven segments, unless the series is very short.
pub fn default_window(values: u64) -> usize {
    1 << (values / 4).clamp(SHORTEST_WINDOW, 4096).ilog2()
}

/// The spectra of one run or of several, while their counts come in.
pub struct Spectra {
    welch: Welch,
    /// The first step of the series.
    first: u64,
    /// The number of sites or bots, of which a density is a share.
    places: f64,
    species: usize,
    /// The length of one series' state.
    length: usize,
    /// The state of each species' series, run after run.
    pub(super) states: Vec<f64>,
}

impl Spectra {
    /// Empty spectra with segments of the length `window`, for series that begin at the step `first`.
    pub fn new(window: usize, first: u64, places: u64, species: usize, runs: usize) -> Self {
        let (welch, length) = (Welch::new(window), Welch::state_length(window));
        let states = vec![0.0; runs * species * length];
        Self { welch, first, places: places as f64, species, length, states }
    }

    pub fn wants_counts(&self, step: u64) -> bool {
        step >= self.first
    }

    /// Adds the `counts` of a `run` at a `step`. They must come in order, and at even gaps.
    pub fn add(&mut self, run: usize, step: u64, counts: &[u64]) {
        if self.wants_counts(step) {
            let states = self.states.chunks_mut(self.length).skip(run * self.species);
            for (state, &count) in states.zip(counts) {
                self.welch.add(state, count as f64 / self.places);
            }
        }
    }

    /// The spectrum of each species of a `run`, one after the other.
    pub fn of_run(&self, run: usize) -> impl Iterator<Item = f64> {
        let states = self.states.chunks(self.length).skip(run * self.species).take(self.species);
        states.flat_map(|state| self.welch.density(state))
    }
}
