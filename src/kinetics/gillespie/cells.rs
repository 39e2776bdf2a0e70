//! The cells of the Gillespie schedule, with the counts of states that its rates read.
//!
//! Each site has the number of its neighbours in each *watched* state. So a change at a leaf of a hub
//! costs the hub one addition, and not a look at all its neighbours.

use crate::geometry::{Adjacency, Region};
use crate::kinetics::neighbourhood::{Numbered, Sites, WALL_KIND};
use crate::simd::members;
use crate::world::{Cells, EMPTY, NO_DATA};

#[derive(Clone)]
pub struct CountedCells {
    pub adjacency: Adjacency,
    /// The [`CountedCells::places`], if all sites have the same number.
    even_places: Option<f64>,
    /// The state of each cell and then of the wall, or [`NO_DATA`].
    pub states: Vec<u8>,
    /// What each cell's class adds to its kind, or nothing if there is one class.
    classes: Vec<u8>,
    kinds_in_class: usize,
    /// The number of sites of each kind.
    pub tally: Vec<u64>,
    /// For each state that is watched, its place among a site's `around`.
    places: [Option<u8>; 16],
    watched: usize,
    /// For each site, the number of its neighbours in each watched state.
    around: Vec<u32>,
}

impl CountedCells {
    /// Empty cells that can have this many `states` and `classes`, and a set of `watched` states.
    pub fn empty(adjacency: Adjacency, states: usize, classes: usize, watched: u16) -> Self {
        let (cells, mut places) = (adjacency.wall(), [None; 16]);
        members(watched.into()).zip(0..).for_each(|(state, place)| places[state] = Some(place));
        Self {
            even_places: adjacency
                .geometry
                .has_even_bonds()
                .then(|| adjacency.most_directions().max(1) as f64),
            adjacency,
            states: std::iter::repeat_n(EMPTY, cells).chain([NO_DATA]).collect(),
            classes: vec![0; if classes > 1 { cells } else { 0 }],
            kinds_in_class: states + 1,
            tally: vec![0; classes * (states + 1)],
            places,
            watched: watched.count_ones() as usize,
            around: vec![0; cells * watched.count_ones() as usize],
        }
    }

    /// Overwrites the sites of a `region`. The counts are wrong until [`CountedCells::recount`].
    pub fn write(&mut self, region: Region, states: &[u8]) {
        for (site, &state) in region.site_ranges(self.region().size).flatten().zip(states) {
            if self.states[site] != NO_DATA {
                self.states[site] = state;
            }
        }
    }

    /// The class at a `place`, from 0.
    pub fn class_at(&self, place: [usize; 3]) -> u8 {
        let added = self.classes.get(self.region().size.number(place));
        added.map_or(0, |added| added / self.kinds_in_class as u8)
    }

    /// Like [`CountedCells::write`], for `classes` that count from 1.
    pub fn write_habitat(&mut self, region: Region, classes: &[u8]) {
        for (site, &class) in region.site_ranges(self.region().size).flatten().zip(classes) {
            match self.classes.get_mut(site) {
                _ if class == NO_DATA => self.states[site] = NO_DATA,
                Some(added) => *added = (class - 1) * self.kinds_in_class as u8,
                None => {}
            }
        }
    }

    /// Works out all counts from the states.
    pub fn recount(&mut self) {
        self.tally.fill(0);
        self.around.fill(0);
        for site in 0..self.adjacency.wall() {
            let kind = self.kind(site);
            self.tally[kind] += 1;
            self.add_to_neighbours(site, 1);
        }
    }

    /// Adds a `term`, which may wrap, to the counts that the neighbours of a `site` have of its state.
    #[inline(always)]
    fn add_to_neighbours(&mut self, site: usize, term: u32) {
        let Some(&Some(place)) = self.places.get(usize::from(self.states[site])) else { return };
        let (around, watched) = (&mut self.around[usize::from(place)..], self.watched);
        self.adjacency.for_each_neighbour(site, |other| {
            around[other * watched] = around[other * watched].wrapping_add(term);
        });
    }

    /// Gives a `site` another `state`, and keeps the counts.
    #[inline(always)]
    pub fn set(&mut self, site: usize, state: u8) {
        let before = self.kind(site);
        self.add_to_neighbours(site, u32::MAX);
        self.states[site] = state;
        self.add_to_neighbours(site, 1);
        let after = self.kind(site);
        self.tally[before] -= 1;
        self.tally[after] += 1;
    }

    /// The number of a `site`'s neighbours in a `state` that is watched.
    #[inline(always)]
    pub fn neighbours_in(&self, site: usize, state: u8) -> Option<u32> {
        Some(self.around[site * self.watched + usize::from(self.places[usize::from(state % 16)]?)])
    }

    /// The numbers of a `site`'s neighbours in all watched states, from the lowest state on.
    #[inline(always)]
    pub fn watched_around(&self, site: usize) -> &[u32] {
        &self.around[site * self.watched..][..self.watched]
    }

    /// The number of places that a `site` picks from, or 1 if it has none.
    #[inline(always)]
    pub fn places(&self, site: usize) -> f64 {
        self.even_places.unwrap_or_else(|| self.adjacency.directions(site).max(1) as f64)
    }

    /// Writes the number of sites of each species, from species 1 on.
    pub fn count(&self, counts: &mut [u64]) {
        for (code, count) in (2..).zip(counts) {
            *count = self.tally[code..].iter().step_by(self.kinds_in_class).sum();
        }
    }

    fn numbered(&self) -> impl Sites {
        Numbered { adjacency: &self.adjacency, kind: |site| self.kind(site) }
    }
}

impl Sites for CountedCells {
    fn directions(&self) -> usize {
        self.adjacency.most_directions()
    }

    #[inline(always)]
    fn kind(&self, site: usize) -> usize {
        match self.states[site] {
            NO_DATA => WALL_KIND,
            state => usize::from(state + 1 + self.classes.get(site).unwrap_or(&0)),
        }
    }

    fn neighbour(&self, site: usize, direction: usize) -> usize {
        self.adjacency.neighbour(site, direction)
    }

    #[inline(always)]
    fn sum_around(&self, site: usize, term: impl Fn(usize) -> usize) -> usize {
        self.numbered().sum_around(site, term)
    }

    #[inline(always)]
    fn for_each_neighbour(&self, site: usize, visit: impl FnMut(usize, usize)) {
        self.numbered().for_each_neighbour(site, visit);
    }

    #[inline(always)]
    fn known_count(&self, site: usize, state: Option<u8>) -> Option<usize> {
        match state {
            Some(state) => self.neighbours_in(site, state).map(|count| count as usize),
            None => self.numbered().known_count(site, None),
        }
    }
}

impl Cells for CountedCells {
    fn region(&self) -> Region {
        Region::whole(self.adjacency.geometry.lattice.size)
    }

    fn cell(&self, place: [usize; 3]) -> u8 {
        self.states[self.region().size.number(place)]
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        self.read_with_gaps(region, states);
        states.iter_mut().for_each(|state| *state = if *state == NO_DATA { EMPTY } else { *state });
    }

    fn read_with_gaps(&self, region: Region, states: &mut [u8]) {
        states.copy_from_slice(&region.cut_from(self.region(), &self.states));
    }
}
