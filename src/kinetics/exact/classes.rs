//! The habitat of a tile and its margins, for rates that read the classes of other cells too.

use ndarray::ArrayView2;

use super::halo::Halo;
use super::window::{Frame, Window};
use crate::geometry::Size;
use crate::kinetics::Process;
use crate::parallel::Comm;

#[derive(Clone)]
pub struct Classes {
    /// For each cell, what its class adds to its kind. There is none unless such a rate needs it.
    window: Option<Window>,
    kinds_in_class: u8,
    are_margins_stale: bool,
}

impl Classes {
    /// The first class everywhere, in the `frame` of the cells.
    pub fn new(process: &Process, frame: Frame) -> Self {
        let rules = process.neighbourhood_rules().filter(|rules| rules.classes > 1);
        Self {
            window: rules.map(|_| Window::zeros(frame)),
            kinds_in_class: rules.map_or(0, |rules| rules.kinds_in_class() as u8),
            are_margins_stale: true,
        }
    }

    /// What each cell's class adds to its kind, or nothing if there is one class.
    pub fn bytes(&self) -> &[u8] {
        self.window.as_ref().map_or(&[], |window| &window.cells)
    }

    /// Gives cells their `classes`, which count from 1, before the first step.
    pub fn write(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        let added = |class: u8| (class - 1) * self.kinds_in_class;
        self.window.iter_mut().for_each(|window| window.write_as([x, y], classes, added));
    }

    pub fn set_margins(&mut self, margins: Size) {
        self.window = self.window.as_ref().map(|window| window.with_margins(margins));
        self.are_margins_stale = true;
    }

    /// Fills the margins, unless they have been filled.
    ///
    /// # Collective
    pub fn fill_margins(&mut self, halo: &mut Halo, comm: &Comm) {
        if let (true, Some(window)) =
            (std::mem::take(&mut self.are_margins_stale), &mut self.window)
        {
            halo.exchange(window, &[], comm);
        }
    }
}
