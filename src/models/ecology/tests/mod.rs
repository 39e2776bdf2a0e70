mod kernels;
mod master_equation;
mod rule;

use std::ops::RangeInclusive;

use ndarray::{Array2, s};
use proptest::prelude::*;

use super::*;
use crate::settings::{EcologyParameters, Settings};
use crate::world::Piece;

const SCHEDULES: [&str; 3] = ["schedule=parallel", "schedule=exact", "schedule=ensemble"];

/// From words such as `size=8`, of which the later count.
fn ecology(settings: &str) -> Ecology {
    let pairs = settings.split_whitespace().map(|word| word.split_once('=').unwrap());
    let pairs = pairs.map(|(key, text)| (key.into(), text.parse().unwrap_or(text.into())));
    let settings = Settings(pairs.collect());
    let mut parameters: EcologyParameters = settings.fill().unwrap();
    parameters.resolve(Kernel::named("auto").unwrap(), Default::default()).unwrap()
}

impl Reactions for Vec<EventTable> {
    fn kind(&self) -> Kind {
        Kind::Rules
    }

    fn tables(&self, _: u64) -> Vec<EventTable> {
        self.clone()
    }

    fn transitions(&self) -> Vec<Transition> {
        self.iter().flat_map(|table| &table.events).map(|event| event.transition).collect()
    }
}

/// Tables in which any state may act and either site may change, at common rates and rare ones.
pub fn random_tables(
    states: RangeInclusive<u8>,
    classes: impl Strategy<Value = usize>,
) -> impl Strategy<Value = Vec<EventTable>> {
    (states, classes).prop_flat_map(|(states, classes)| {
        let rate = prop::sample::select(vec![1.0, 1.0, 0.3, 0.071, 0.004, 1e-7]);
        let transition = prop_oneof![
            2 => ([0..states, 0..states], [0..states, 0..states]).prop_map(|(from, to)| Transition::Pair { from, to }),
            1 => (0..states, 0..states).prop_map(|(from, to)| Transition::Site { from, to }),
        ];
        let event = (transition, rate).prop_map(|(transition, rate)| Event { transition, rate });
        let events = prop::collection::vec(event, 0..3 * usize::from(states));
        prop::collection::vec(events.prop_map(move |own| EventTable::new(states.into(), own)), classes)
    })
}

/// The lattice of these `settings`, with other reactions.
pub fn with_tables(settings: &str, tables: Vec<EventTable>) -> Ecology {
    let (species, classes) = (tables[0].states - 1, tables.len());
    let (names, counts) = (species::default_names(species), vec![1; species]);
    Ecology { names, counts, classes, reactions: Arc::new(tables), ..ecology(settings) }
}

/// Classes from 1, in patches of one cell or of many.
pub fn habitat(ecology: &Ecology) -> Array2<u8> {
    let mut classes =
        crate::testing::random_cells(ecology.lattice.size, 5, &vec![1; ecology.classes]);
    classes.slice_mut(s![.., ..ecology.lattice.size.width / 3]).fill(0);
    classes + 1
}

/// This rank's part of a world that has a [`habitat`] and the cells of `start`.
fn placed(ecology: &Ecology, seed: u64, start: &Array2<u8>, comm: &Comm) -> Box<dyn Model> {
    let mut model = ecology.empty(seed, comm);
    let own = model.snapshot().cells().region();
    let part = s![own.y..own.bottom(), own.x..own.right()];
    model.place(Piece::Cells { x: own.x, y: own.y, cells: start.slice(part) });
    if ecology.classes > 1 {
        model.place_habitat(own.x, own.y, habitat(ecology).slice(part));
    }
    model
}

/// The lattice that `ecology` leaves after some generations from `start`.
pub fn played(ecology: &Ecology, seed: u64, start: &Array2<u8>, generations: u64) -> Array2<u8> {
    let mut model = placed(ecology, seed, start, &Comm::single());
    (1..=generations).for_each(|generation| model.advance(generation));
    crate::testing::cells_of(&*model)
}
