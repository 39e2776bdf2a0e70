//! The parameters of the ecology.

use std::collections::BTreeMap;

use super::fields::{self, settings};
use super::sites::{self, SiteSettings};
use super::{Density, FromFiles, counts, named_values, values};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Geometry, LONGEST_RADIUS, Lattice, Neighbours, Size};
use crate::kinetics::{HIGHEST_RATE, Schedule, System};
use crate::models::ecology::Rates;
use crate::models::{Kind, KineticScenario, rules};
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::{Pattern, species};

settings! {
    /// The May-Leonard and Lotka-Volterra lattices, in continuous time. A step is a generation, and
    /// a rate is a site's attempts in one. Each list has an entry for each species, or one for all.
    #[derive(Debug, Clone, PartialEq)]
    #[non_exhaustive]
    pub struct EcologyParameters {
        /// The sides of the lattice. 512x512 by default.
        #[serde(serialize_with = "fields::display")]
        pub size: Size = Size::new(512, 512), read by values::size;
        /// The number of individuals of each species at the start. One entry may be
        /// [`REST`](crate::REST).
        #[serde(serialize_with = "counts::serialize")]
        pub counts: Option<Vec<u64>> = None, read by values::counts;
        /// Without `counts`, the occupied share of the cells at the start. 3/4 by default.
        #[serde(serialize_with = "fields::display")]
        pub density: Density = Density::new(3, 4), read by values::density;
        /// What lies beyond the edges. Periodic by default.
        pub boundary: Boundary = Boundary::Periodic, read by values::choice::<Boundary>;
        /// The sites that a site picks from. Four by default.
        pub neighbours: Neighbours = Neighbours::Four, read by values::neighbours;
        /// A site's neighbours are all sites within this many steps to the nearest ones: from 1,
        /// the default, to 100.
        pub radius: u64 = 1, read by values::between::<1, LONGEST_RADIUS>;
        /// A random graph in place of the lattice: `regular:N,K`, `random:N,K`, `small-world:N,K,P`
        /// or `scale-free:N,M`. `size`, `boundary`, `neighbours`, `radius` and `mobility` then have
        /// no effect.
        pub graph: Option<String> = None, read by sites::graph;
        /// The seed from which the graph is drawn. By default it is the run's.
        pub graph_seed: Option<u64> = None, read by values::whole;
        /// The order in which the sites are updated. By default it is chosen from the other settings.
        pub schedule: Schedule = Schedule::Auto, read by values::choice::<Schedule>;
        /// The factor by which the parallel schedule's time step is shortened: from 1, the default,
        /// to 1024.
        pub accuracy: u64 = 1, read by values::between::<1, 1024>;
        /// The number of species, from 2 to 15. By default as many as `dominance` has, or else 3.
        pub species: Option<u64> = None, read by values::between::<2, { species::MOST as u64 }>;
        /// Without `dominance`, the species stand in a cycle, and each beats the species at these
        /// distances before it. By default it beats the one just before.
        pub beats: Option<Vec<u64>> = None, read by values::whole_numbers;
        /// Row i, column j weights the attacks of species i on species j.
        pub dominance: Option<Vec<Vec<f64>>> = None, read by values::matrix;
        /// The names of the species. By default three species are rock, paper and scissors, and any
        /// other number of species are numbered.
        pub names: Option<Vec<String>> = None, read by values::names;
        /// The rate of A B to A 0, by the predator A. 1 by default.
        pub selection: Vec<f64> = vec![1.0], read by values::rates;
        /// The rate of A B to A A, by the predator A. 0 by default.
        pub replacement: Vec<f64> = vec![0.0], read by values::rates;
        /// The rate of A 0 to A A, by the parent. 1 by default.
        pub reproduction: Vec<f64> = vec![1.0], read by values::rates;
        /// The rate of A to 0. 0 by default.
        pub death: Vec<f64> = vec![0.0], read by values::rates;
        /// The rate of A to each other species, by A. 0 by default.
        pub mutation: Vec<f64> = vec![0.0], read by values::rates;
        /// The rate of X Y to Y X, empty cells included.
        pub exchange: Option<f64> = None, read by values::rate;
        /// Without `exchange`, the exchange rate is 2 x mobility x the number of cells. 3e-5 by
        /// default.
        pub mobility: f64 = 3e-5, read by values::rate;
        /// Names for expressions, which the command and Python can measure. Its key is `let`.
        pub r#let: BTreeMap<String, String> = BTreeMap::new(), read by named_values::definitions;
/// The arrangement of the species at the start. Random by default.
        pub start: Pattern = Pattern::Random, read by values::choice::<Pattern>;
        /// The stream version for which the seed was recorded. By default, the version of this
        /// release, which is the only one that it simulates.
        pub stream_version: u64 = STREAM_VERSION.into(), read by values::stream_version;
    }
}

impl EcologyParameters {
    /// Builds the scenario, and fills in the schedule, the counts, the names, the matrix, the exchange rate and
    /// each species' rates.
    pub(crate) fn resolve(&mut self, kernel: Kernel, files: &FromFiles) -> Result<KineticScenario> {
        let Self {
            size, density, boundary, neighbours, radius, graph_seed, accuracy, start, ..
        } = *self;
        let (lattice, graph) = (Lattice { size, boundary }, self.graph.clone());
        let sites =
            SiteSettings { lattice, neighbours, radius, graph: graph.as_deref(), graph_seed };
        let geometry = sites.geometry(files)?;
        self.neighbours = geometry.neighbours;
        let (dominance, names) = (self.matrix()?, self.species_names()?);
        let species = names.len();
        let counts =
            self.counts.get_or_insert_with(|| density.counts(geometry.sites(), species, start));
        counts::fill_rest(counts, geometry.sites())?;
        let counts = for_each(species, counts, "counts")?;
        start.check(&counts)?;
        let rates = Rates {
            selection: for_each(species, &mut self.selection, "selection")?,
            replacement: for_each(species, &mut self.replacement, "replacement")?,
            reproduction: for_each(species, &mut self.reproduction, "reproduction")?,
            death: for_each(species, &mut self.death, "death")?,
            mutation: for_each(species, &mut self.mutation, "mutation")?,
            dominance,
        };
        let exchange = exchange_rate(geometry, self.mobility, self.exchange)?;
        let (dominance, is_validated) = (rates.dominance.clone(), rates.is_validated());
        let process = rates.into_process(names.clone(), exchange)?;
        let expressions = rules::without_parameters(&self.r#let, &names, geometry)?.into();
        (self.dominance, self.names) = (Some(dominance), Some(names));
        (self.exchange, self.species, self.beats) = (Some(exchange), None, None);

        let has_common_start = files.has_start || start != Pattern::Random;
        let mut system = System {
            process,
            geometry,
            topology: Default::default(),
            accuracy,
            kernel,
            has_common_start,
        };
        let schedule = self.schedule.settled(&system, is_validated);
        let could_be_faster = self.schedule.forgoes_parallel(schedule, &system);
        (self.schedule, system.topology) = (schedule, sites.topology(files, schedule));
        let kind = Kind::Ecology;
        KineticScenario {
            kind,
            system,
            schedule,
            could_be_faster,
            counts,
            pattern: start,
            expressions,
        }
        .checked()
    }

    pub(super) fn species_names(&self) -> Result<Vec<String>> {
        let count = self.matrix()?.len();
        match &self.names {
            Some(names) if names.len() != count => {
                refuse!("`names` has {} names for {count} species; name them all", names.len())
            }
            names => Ok(names.clone().unwrap_or_else(|| species::default_names(count))),
        }
    }

    /// The dominance matrix that was given, or else the matrix of a cycle.
    pub(super) fn matrix(&self) -> Result<Vec<Vec<f64>>> {
        if let Some(matrix) = &self.dominance {
            if let Some(asked) = self.species.filter(|&asked| asked != matrix.len() as u64) {
                refuse!(
                    "`species` {asked} contradicts the {} species of `dominance`; leave `species` out",
                    matrix.len()
                );
            }
            return Ok(matrix.clone());
        }
        let (count, beats) = (self.species.unwrap_or(3), self.beats.as_deref().unwrap_or(&[1]));
        if let Some(places) = beats.iter().find(|places| !(1..count).contains(places)) {
            refuse!(
                "`beats` {places} is no other place in a cycle of {count} species; use numbers \
                 from 1 to {}, or raise `species`",
                count - 1
            );
        }
        let weight =
            |a: u64, b: u64| f64::from(u8::from(beats.contains(&((a + count - b) % count))));
        Ok((0..count).map(|a| (0..count).map(|b| weight(a, b)).collect()).collect())
    }
}

/// The `exchange` rate if it is given, or else the rate that the `mobility` stands for.
pub(super) fn exchange_rate(
    geometry: Geometry,
    mobility: f64,
    exchange: Option<f64>,
) -> Result<f64> {
    // Rounded to 12 digits, so that 3e-5 at size 1000 is 60, and not 60.00000000000001.
    let (product, size) =
        (mobility * geometry.exchange_for_mobility().unwrap_or(0.0), geometry.lattice.size);
    let rate = exchange.or_else(|| format!("{product:.11e}").parse().ok()).unwrap_or(product);
    if rate > HIGHEST_RATE {
        refuse!(
            "`mobility` {mobility:e} at `size` {size} is an exchange rate of {rate:.3e}, and the \
                 limit is {HIGHEST_RATE:e}; lower `mobility`, or give `exchange`"
        );
    }
    Ok(rate)
}

/// Repeats a single value for all the `species`, and returns a copy.
pub(super) fn for_each<T: Copy>(species: usize, values: &mut Vec<T>, key: &str) -> Result<Vec<T>> {
    match values[..] {
        [value] => values.resize(species, value),
        _ if values.len() == species => {}
        _ => refuse!(
            "`{key}` has {} values for {species} species; give one for each or one for all, with \
             a point for decimals",
            values.len()
        ),
    }
    Ok(values.clone())
}
