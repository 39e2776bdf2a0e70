//! The parameters of a model that the user writes as rules.

use std::collections::BTreeMap;

use super::ecology::{exchange_rate, for_each};
use super::fields::{self, settings};
use super::sites::{self, SiteSettings};
use super::{Density, FromFiles, counts, named_values, values};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, LONGEST_RADIUS, Lattice, Neighbours, Size};
use crate::kinetics::{Schedule, System, Update};
use crate::models::rules::{Context, Rules};
use crate::models::{Kind, KineticScenario};
use crate::random::STREAM_VERSION;
use crate::simd::Kernel;
use crate::world::Pattern;

settings! {
    /// A lattice in continuous time whose rules are given as text. A step is a generation, and a
    /// rate is a site's attempts in one.
    #[derive(Debug, Clone, PartialEq)]
    #[non_exhaustive]
    pub struct RulesParameters {
        /// The rules, each written as `A -> 0 @ 1` for a site, or as `A 0 -> A A @ birth` for a
        /// site and its neighbour.
        pub rule: Vec<String> = Vec::new(), read by values::rules;
        /// The parameters in the rates. Each has one value, or one for each class of habitat.
        #[serde(serialize_with = "named_values::serialize")]
        pub param: BTreeMap<String, Vec<f64>> = BTreeMap::new(), read by named_values::parameters;
        /// Names for expressions, which rates, measures and other such expressions may use. Its key is `let`.
        pub r#let: BTreeMap<String, String> = BTreeMap::new(), read by named_values::definitions;
        /// When the sites act. Random by default.
        pub update: Update = Update::Random, read by values::choice::<Update>;
        /// The names of the species. By default they are taken from the rules, in the order in
        /// which they first appear.
        pub names: Option<Vec<String>> = None, read by values::names;
        /// The sides of the lattice. 512x512 by default.
        #[serde(serialize_with = "fields::display")]
        pub size: Size = Size::new(512, 512), read by values::size;
        /// The number of individuals of each species at the start, or one number for all. One entry
        /// of a list may be [`REST`](crate::REST).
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
        /// The rate of X Y to Y X, empty cells included.
        pub exchange: Option<f64> = None, read by values::rate;
        /// Without `exchange`, the exchange rate is 2 x mobility x the number of cells. 0 by
        /// default.
        pub mobility: f64 = 0.0, read by values::rate;
        /// The arrangement of the species at the start. Random by default.
        pub start: Pattern = Pattern::Random, read by values::choice::<Pattern>;
        /// The stream version for which the seed was recorded. By default, the version of this
        /// release, which is the only one that it simulates.
        pub stream_version: u64 = STREAM_VERSION.into(), read by values::stream_version;
    }
}

impl RulesParameters {
    /// Builds the scenario, and fills in the schedule, the counts, the names and the exchange rate.
    pub(crate) fn resolve(&mut self, kernel: Kernel, files: &FromFiles) -> Result<KineticScenario> {
        let Self {
            size, density, boundary, neighbours, radius, graph_seed, accuracy, start, ..
        } = *self;
        let (lattice, graph) = (Lattice { size, boundary }, self.graph.clone());
        let sites =
            SiteSettings { lattice, neighbours, radius, graph: graph.as_deref(), graph_seed };
        let geometry = sites.geometry(files)?;
        self.neighbours = geometry.neighbours;
        let rules = self.parsed()?;
        self.respell(&rules)?;
        let exchange = exchange_rate(geometry, self.mobility, self.exchange)?;
        let species = rules.names.len();
        let counts =
            self.counts.get_or_insert_with(|| density.counts(geometry.sites(), species, start));
        counts::fill_rest(counts, geometry.sites())?;
        let counts = for_each(species, counts, "counts")?;
        start.check(&counts)?;

        let has_vacancies =
            counts.iter().copied().fold(0, u64::saturating_add) < geometry.sites() as u64;
        let context = Context {
            geometry,
            classes: files.classes,
            exchange,
            update: self.update,
            has_vacancies,
        };
        let process = rules.process(&self.param, context)?;
        let expressions = rules.definitions.bound(&rules.names, &self.param, geometry)?.into();
        (self.names, self.exchange) = (Some(rules.names), Some(exchange));
        let has_common_start = files.has_start || start != Pattern::Random;
        let mut system = System {
            process,
            geometry,
            topology: Default::default(),
            accuracy,
            kernel,
            has_common_start,
        };
        let schedule = self.schedule.settled(&system, false);
        let could_be_faster = self.schedule.forgoes_parallel(schedule, &system);
        (self.schedule, system.topology) = (schedule, sites.topology(files, schedule));
        let kind = Kind::Rules;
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

    /// Gives each name in `param` the spelling that it has in the `rules`.
    pub(super) fn respell(&mut self, rules: &Rules) -> Result<()> {
        let used = rules.parameters();
        for (name, values) in std::mem::take(&mut self.param) {
            let spelling = if used.contains(&&*name) { &name } else { rules.spelling(&name) };
            if self.param.insert(spelling.to_owned(), values).is_some() {
                refuse!("`param` has {spelling} twice, in two Unicode forms; keep one");
            }
        }
        Ok(())
    }

    pub(crate) fn parsed(&self) -> Result<Rules> {
        Rules::parse(&self.rule, &self.r#let, self.names.as_deref())
    }
}
