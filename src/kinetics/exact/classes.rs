//! The habitat of a tile and its margins, for rates that read the classes of other cells too.

use super::halo::Halo;
use super::window::{Frame, Margins, Window};
use crate::geometry::Region;
use crate::kinetics::Process;
use crate::parallel::Comm;
use crate::world::NO_DATA;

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

    /// The class at a `place` of the tile, from 0, if it keeps any.
    pub fn at(&self, place: [usize; 3]) -> Option<u8> {
        self.window
            .as_ref()
            .map(|window| window.cells[window.frame.index(place)] / self.kinds_in_class)
    }

    /// Gives cells their `classes`, which count from 1, before the first step.
    pub fn write(&mut self, region: Region, classes: &[u8]) {
        let added =
            |_, class: u8| if class == NO_DATA { 0 } else { (class - 1) * self.kinds_in_class };
        self.window.iter_mut().for_each(|window| window.update(region, classes, added));
    }

    pub fn set_margins(&mut self, margins: Margins) {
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
