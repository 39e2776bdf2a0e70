//! One run of a group, simulated by itself. It has the same cells as it has within its group.

use super::group::Group;
use super::storage::RunWord;
use crate::error::Error;
use crate::geometry::Region;
use crate::kinetics::{Ensemble, System};
use crate::world::{Cells, Model, NO_DATA, Piece, Snapshot};

#[derive(Clone)]
pub struct Replica {
    group: Group<u8>,
    run: usize,
}

impl Replica {
    pub fn new(system: &System, seed: u64) -> Self {
        let run = seed as usize % u8::RUNS;
        let mut group = Group::new(system, seed - run as u64);
        group.keep(1 << run);
        Self { group, run }
    }

    /// The state of a `site`, or [`NO_DATA`].
    fn state(&self, site: usize) -> u8 {
        let is_gap = self.group.habitat().get(site) == Some(&NO_DATA);
        if is_gap { NO_DATA } else { self.group.storage.get(site, self.run) }
    }
}

impl Cells for Replica {
    fn region(&self) -> Region {
        Region::whole(self.group.sampler.lattice.size)
    }

    fn cell(&self, place: [usize; 3]) -> u8 {
        self.state(self.region().size.number(place))
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        let sites = region.site_ranges(self.region().size).flatten();
        sites.zip(states).for_each(|(site, state)| *state = self.group.storage.get(site, self.run));
    }

    fn read_with_gaps(&self, region: Region, states: &mut [u8]) {
        let sites = region.site_ranges(self.region().size).flatten();
        sites.zip(states).for_each(|(site, state)| *state = self.state(site));
    }
}

impl Model for Replica {
    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        self.group.advance_unless(generation, must_stop)
    }

    fn fault(&self) -> Option<&Error> {
        self.group.fault()
    }

    fn count(&self, counts: &mut [u64]) {
        let (storage, mut all) = (&self.group.storage, [0; 16]);
        (0..storage.sites).for_each(|site| all[usize::from(storage.get(site, self.run))] += 1);
        counts.copy_from_slice(&all[1..=counts.len()]);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(self)
    }

    fn place(&mut self, piece: Piece) {
        let (region, states) = piece.sites();
        self.group.place(self.run, region, states);
    }

    fn place_habitat(&mut self, region: Region, classes: &[u8]) {
        self.group.place_habitat(region, classes);
    }

    fn class_at(&self, place: [usize; 3]) -> u8 {
        self.group.habitat().get(self.region().size.number(place)).copied().unwrap_or(0)
    }
}
