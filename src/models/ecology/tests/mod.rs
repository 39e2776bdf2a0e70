mod kernels;
mod rule;

use std::ops::RangeInclusive;

use ndarray::Array2;
use proptest::prelude::*;

use super::events::{Event, EventTable};
use super::*;
use crate::settings::{EcologyParameters, Settings};
use crate::world::Piece;

const SCHEDULES: [&str; 2] = ["schedule=parallel", "schedule=exact"];

/// From words such as `size=8`, of which the later count.
fn ecology(settings: &str) -> Ecology {
    let pairs = settings.split_whitespace().map(|word| word.split_once('=').unwrap());
    let pairs = pairs.map(|(key, text)| (key.into(), text.parse().unwrap_or(text.into())));
    let settings = Settings(pairs.collect());
    let mut parameters: EcologyParameters = settings.fill().unwrap();
    parameters.resolve(Kernel::named("auto").unwrap()).unwrap()
}

/// Tables in which any state may act and either site may change, at common rates and rare ones.
pub fn random_events(states: RangeInclusive<u8>) -> impl Strategy<Value = EventTable> {
    states.prop_flat_map(|states| {
        let rate = prop::sample::select(vec![1.0, 1.0, 0.3, 0.071, 0.004, 1e-7]);
        let event = ([0..states, 0..states], [0..states, 0..states], rate);
        let events = prop::collection::vec(
            event.prop_map(|(from, to, rate)| Event { from, to, rate }),
            0..3 * usize::from(states),
        );
        events.prop_map(move |events| EventTable::new(states.into(), events))
    })
}

/// The lattice that `ecology` leaves after some generations from `start`.
fn played(ecology: &Ecology, seed: u64, start: &Array2<u8>, generations: u64) -> Array2<u8> {
    let comm = Comm::single();
    let mut model = ecology.empty(seed, &comm);
    model.place(Piece::Cells { x: 0, y: 0, cells: start.view() });
    (1..=generations).for_each(|generation| model.advance(generation));
    crate::testing::cells_of(&*model)
}
