//! The recent history of the populations, as one line of bars for each species.

use std::collections::VecDeque;

use crate::simulation::RunState;

/// The steps from one bar to the next. A usual window then spans a cycle or two of the populations.
const STRIDE: u64 = 4;
/// The most bars that are kept.
const LONGEST: usize = 120;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Default)]
pub struct Sparklines {
    history: VecDeque<Vec<u64>>,
}

impl Sparklines {
    pub fn note(&mut self, state: &RunState) {
        if state.step.is_multiple_of(STRIDE) {
            if self.history.len() == LONGEST {
                self.history.pop_front();
            }
            self.history.push_back(state.counts.clone());
        }
    }

    /// The latest `width` bars of a species. All species share a scale, from the least count in
    /// that time to the greatest.
    pub fn line(&self, species: usize, width: usize) -> String {
        let shown = || self.history.iter().skip(self.history.len().saturating_sub(width));
        let least = shown().flatten().min().copied().unwrap_or(0);
        let levels = shown().flatten().max().map_or(1, |most| most - least + 1);
        shown()
            .map(|counts| BARS[((counts[species] - least) * BARS.len() as u64 / levels) as usize])
            .collect()
    }
}
