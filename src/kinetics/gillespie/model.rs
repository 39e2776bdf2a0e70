//! The Gillespie schedule as a [`Model`].

use super::cells::CountedCells;
use super::channels::Channels;
use super::sum_tree::SumTree;
use crate::error::{Error, Result};
use crate::geometry::{Adjacency, Region};
use crate::kinetics::System;
use crate::random::{Purpose, Stream};
use crate::simd::Kernel;
use crate::world::{Model, Piece, Snapshot};

/// In a long step, it asks whether to stop after working out about this many rates.
const RATES_BETWEEN_POLLS: usize = 300_000;

/// A set of sites that is emptied in a time that follows its size.
#[derive(Clone)]
struct SiteSet {
    sites: Vec<u32>,
    has: Vec<bool>,
}

impl SiteSet {
    const BYTES_A_SITE: usize = 5;

    fn new(cells: usize) -> Self {
        Self { sites: Vec::new(), has: vec![false; cells] }
    }

    /// Adds a `site`, and returns whether it is new.
    #[inline(always)]
    fn add(&mut self, site: usize) -> bool {
        let is_new = !std::mem::replace(&mut self.has[site], true);
        if is_new {
            self.sites.push(site as u32);
        }
        is_new
    }

    /// Adds all sites within this many `steps` of those that it has.
    fn widen(&mut self, adjacency: &Adjacency, steps: usize) {
        let mut first = 0;
        for _ in 0..steps {
            for place in std::mem::replace(&mut first, self.sites.len())..first {
                adjacency
                    .for_each_neighbour(self.sites[place] as usize, |other| _ = self.add(other));
            }
        }
    }

    fn clear(&mut self) {
        self.sites.drain(..).for_each(|site| self.has[site as usize] = false);
    }
}

#[derive(Clone)]
pub struct GillespieModel {
    seed: u64,
    /// The channels, or why the rules have none on this run's graph.
    channels: Result<Channels>,
    cells: CountedCells,
    tree: SumTree,
    /// Whether cells have been written since the counts and the tree were worked out.
    is_stale: bool,
    /// Whether it works everything out afresh after every event, as the reference kernel.
    is_plain: bool,
    /// The sites that have changed in this step, and the state that each had before it.
    changed: (SiteSet, Vec<u8>),
    /// Room for the sites whose rates an event may have changed.
    affected: SiteSet,
    /// The invalid rate for which the last step was undone.
    fault: Option<Error>,
}

impl GillespieModel {
    pub fn new(system: &System, seed: u64) -> Self {
        let (process, adjacency, cells) =
            (&system.process, system.adjacency(seed), system.geometry.cells());
        let channels = Channels::new(process, &adjacency);
        let watched = channels.as_ref().map_or(0, |channels| channels.watched);
        Self {
            seed,
            channels,
            cells: CountedCells::empty(
                adjacency,
                process.names.len() + 1,
                process.classes,
                watched,
            ),
            tree: SumTree::zeros(cells),
            is_stale: true,
            is_plain: system.kernel == Kernel::Reference,
            changed: (SiteSet::new(cells), Vec::new()),
            affected: SiteSet::new(cells),
            fault: None,
        }
    }

    pub fn bytes(System { process, geometry, .. }: &System) -> u64 {
        let for_counts = size_of::<u32>() * (process.names.len() + 1);
        (geometry.cells() * (3 + for_counts + SumTree::BYTES_A_LEAF + 2 * SiteSet::BYTES_A_SITE))
            as u64
    }

    /// Simulates a `generation`, unless it finds that it `must_stop`. Returns whether it has finished.
    fn simulate(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> Result<bool> {
        let Self { cells, tree, changed: (changed, before), affected, .. } = self;
        let channels = self.channels.as_ref().map_err(Error::clone)?;
        let draws = &mut Stream::new(self.seed, Purpose::GillespieEvents, generation).draws();
        let (mut time_left, mut unpolled) = (1.0, 0);
        loop {
            if std::mem::replace(&mut self.is_stale, self.is_plain) {
                cells.recount();
                *tree = SumTree::zeros(cells.adjacency.wall());
                for site in 0..cells.adjacency.wall() {
                    tree.set(site, channels.total(cells, site)?);
                }
                unpolled += cells.adjacency.wall();
            }
            if unpolled > RATES_BETWEEN_POLLS {
                unpolled = 0;
                if must_stop() {
                    return Ok(false);
                }
            }
            let total = tree.refresh();
            time_left += libm::log(1.0 - draws.fraction()) / total;
            if total == 0.0 || time_left <= 0.0 {
                return Ok(true);
            }
            let site = tree.find(draws.fraction() * total);
            unpolled += 1;
            let Some((pair, change)) = channels.draw(cells, site, tree.rate(site), draws)? else {
                continue;
            };
            for (site, bits) in pair.into_iter().zip(change).filter(|&(_, bits)| bits != 0) {
                if changed.add(site) {
                    before.push(cells.states[site]);
                }
                cells.set(site, cells.states[site] ^ bits);
                affected.add(site);
            }
            affected.widen(&cells.adjacency, channels.reach);
            for &site in &affected.sites {
                tree.set(site as usize, channels.total(cells, site as usize)?);
            }
            unpolled += affected.sites.len() * channels.cost;
            affected.clear();
        }
    }
}

impl Model for GillespieModel {
    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let result = self.simulate(generation, must_stop);
        let (is_whole, (changed, before)) = (result == Ok(true), &mut self.changed);
        if !is_whole {
            changed
                .sites
                .iter()
                .zip(&*before)
                .for_each(|(&site, &state)| self.cells.states[site as usize] = state);
            self.affected.clear();
            self.is_stale = true;
        }
        changed.clear();
        before.clear();
        self.fault = result.err();
        is_whole
    }

    fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    fn count(&self, counts: &mut [u64]) {
        if !self.is_stale {
            return self.cells.count(counts);
        }
        for (species, count) in (1..).zip(counts) {
            *count = crate::lattice::count_bytes(&self.cells.states, species);
        }
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.cells)
    }

    fn place(&mut self, piece: Piece) {
        let (region, states) = piece.sites();
        self.cells.write(region, states);
        self.is_stale = true;
    }

    fn place_habitat(&mut self, region: Region, classes: &[u8]) {
        self.cells.write_habitat(region, classes);
        self.is_stale = true;
    }

    fn class_at(&self, place: [usize; 3]) -> u8 {
        self.cells.class_at(place)
    }
}
