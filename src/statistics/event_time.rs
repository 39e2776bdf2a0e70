//! The mean time of an event in continuous time that is only noticed at the end of a step.
//!
//! Each event is put in the middle of its step, which is right if the times spread evenly over many
//! steps. A peak that holds a share p of the events can be off by half a step, which moves the mean
//! by p / 2, and the shares of successive steps then rise and fall by 2p in all. So the interval is
//! widened by a quarter of all rises and falls, which is at most half a step.

use super::{Lifetime, Mean, NOT_NEGATIVE};

/// The mean of at least one lifetime, in `sorted` order. `groups` is as for [`Mean::of`].
pub fn mean_event_time(sorted: &[Lifetime], groups: usize) -> Mean {
    let has_event = |lifetime: &Lifetime| !lifetime.is_cut_off && lifetime.steps > 0;
    let time = |lifetime: &Lifetime| {
        (lifetime.group, lifetime.steps as f64 - if has_event(lifetime) { 0.5 } else { 0.0 })
    };
    let mean = Mean::of(sorted.iter().map(time).collect(), groups).expect("there is a lifetime");

    // Each bar of the histogram rises from 0 and falls to 0, except where it touches the bar before.
    let (mut variation, mut previous_step, mut previous_events) = (0, 0, 0);
    for ties in sorted.chunk_by(|a, b| a.steps == b.steps) {
        let (step, events) = (ties[0].steps, ties.iter().filter(|tie| has_event(tie)).count());
        let touching = if step == previous_step + 1 { events.min(previous_events) } else { 0 };
        variation += 2 * (events - touching);
        (previous_step, previous_events) = (step, events);
    }
    let rounding = variation as f64 / sorted.len() as f64 / 4.0;
    Mean::with_half_width(mean.mean, mean.high.map(|high| high - mean.mean + rounding))
        .within(NOT_NEGATIVE)
}
