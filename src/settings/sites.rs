//! The settings of the ecology and of rules that say where the sites are, and which are neighbours.

use toml::Value;

use super::{FromFiles, values};
use crate::error::{Error, Result, refuse};
use crate::geometry::{Degrees, Geometry, Lattice, MOST_NEIGHBOURS, Neighbours};
use crate::graphs::{Generator, GraphSource, Topology};
use crate::kinetics::{GROUP, Schedule};
use crate::text;

pub struct SiteSettings<'a> {
    pub lattice: Lattice,
    pub neighbours: Neighbours,
    pub radius: u64,
    pub graph: Option<&'a str>,
    pub graph_seed: Option<u64>,
}

/// Parses the setting `graph`: a generator, which gets its canonical spelling, or else a file's name.
pub fn graph(value: Value) -> Result<String, String> {
    let text = values::file(value)?;
    Generator::parse(&text).map_or(Ok(text), |generator| Ok(generator?.to_string()))
}

/// The generator that the setting `graph` names, unless it names a file.
pub fn generator(graph: &str) -> Option<Generator> {
    Generator::parse(graph)?.ok()
}

impl SiteSettings<'_> {
    pub fn geometry(&self, files: &FromFiles) -> Result<Geometry> {
        let drawn = self.graph.and_then(generator);
        if self.graph_seed.is_some() && drawn.is_none() {
            refuse!(
                "`graph-seed` is for a graph that is generated; add `graph` such as regular:1000,4, or leave it out"
            );
        }
        let Some(name) = self.graph else { return self.lattice(files) };
        if let Some(generator) = drawn {
            generator
                .check()
                .map_err(|advice| Error::input(format!("`graph` {name}: {advice}")))?;
            return Ok(Geometry::of_graph(generator.nodes(), generator.degrees()));
        }
        match (&files.graph, files.sites) {
            (Some(graph), _) => Ok(Geometry::of_graph(graph.nodes(), graph.degrees)),
            (None, Some(nodes)) => Ok(Geometry::of_graph(
                nodes,
                Degrees { least: 0, most: 1, mean: 1, are_known: false },
            )),
            (None, None) => refuse!(
                "only the command and Python read `graph` from a file; write one of {}",
                Generator::usages()
            ),
        }
    }

    fn lattice(&self, files: &FromFiles) -> Result<Geometry> {
        let (&Self { lattice, radius, .. }, size) = (self, self.lattice.size);
        let neighbours = match (self.neighbours, size.is_cubic()) {
            (Neighbours::Four, true) => Neighbours::Six,
            (Neighbours::Two | Neighbours::Eight, true) => {
                refuse!(
                    "a cubic lattice has 6 or 26 `neighbours`; write one of those, or give `size` two sides"
                )
            }
            (Neighbours::TwentySix, false) => {
                refuse!(
                    "`neighbours` 26 is for a cubic lattice; give `size` three sides, such as 64x64x64"
                )
            }
            (same, _) => same,
        };
        let gaps = files.sites.map_or(0, |sites| size.cells().saturating_sub(sites));
        let geometry =
            Geometry { radius: radius as usize, gaps, ..Geometry::new(lattice, neighbours) };
        if geometry.is_well_mixed() && radius > 1 {
            refuse!(
                "under `neighbours` all, every site is a neighbour already; leave `radius` out"
            );
        }
        if geometry.is_well_mixed() && gaps > 0 {
            refuse!(
                "under `neighbours` all, a cell with no data is in nobody's way; give every cell of `habitat` a class"
            );
        }
        if geometry.directions() > MOST_NEIGHBOURS {
            let [count, limit] =
                [geometry.directions(), MOST_NEIGHBOURS].map(|count| text::grouped(count as u64));
            refuse!(
                "at `radius` {radius} a site has {count} neighbours, and the limit is {limit}; lower `radius`"
            );
        }
        Ok(geometry)
    }

    /// Where the runs get their neighbours under a `schedule` that has been settled.
    pub fn topology(&self, files: &FromFiles, schedule: Schedule) -> Topology {
        let sharers = if schedule.simulates_groups() { GROUP } else { 1 };
        let drawn = |generator| GraphSource::Drawn { generator, seed: self.graph_seed, sharers };
        let given = || self.graph.and(files.graph.clone()).map(GraphSource::Given);
        self.graph
            .and_then(generator)
            .map(drawn)
            .or_else(given)
            .map(Topology::of)
            .unwrap_or_default()
    }
}
