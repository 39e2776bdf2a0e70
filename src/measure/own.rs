//! A user's own measures: the mean over the sites of a named expression, or any function of the cells.
//!
//! Neither mean depends on the ranks. If an expression reads no neighbour, it has one value for each
//! kind of site, and the sites of each kind are counted. Otherwise each site's value is added in fixed
//! point.

use std::sync::Arc;

use super::Field;
use super::count::{HaloTile, Tiling};
use crate::error::Result;
use crate::geometry::{Adjacency, Geometry, Graph};
use crate::kinetics::neighbourhood::{FixedSum, Grid, Numbered, Observable, WALL_KIND};
use crate::models::Scenario;
use crate::parallel::Comm;
use crate::world::{Cells, NO_DATA};

/// The binary digits after the point that a sweep's sums keep of such a measure.
pub(super) const FRACTION_BITS: i32 = 30;

/// A function of all the cells, in the order of their numbers. A cell with no data is empty.
pub type Function = Arc<dyn Fn(Vec<u8>, Geometry) -> Result<f64> + Send + Sync>;

/// The functions that a caller has given, by the names of their measures. They need the whole world on
/// one rank.
pub type Functions = std::collections::BTreeMap<String, Function>;

enum Definition {
    Expression(Arc<Observable>),
    Function(Function),
}

/// The kinds of this rank's sites, with those of all the sites that an expression reads.
enum Kinds {
    /// A tile with its halo, and the step in it for each direction.
    Lattice(HaloTile, Vec<isize>),
    Graph(Adjacency, Vec<u8>),
}

pub struct OwnMeasures {
    definitions: Vec<Definition>,
    geometry: Geometry,
    /// It is `None` if the populations tell all that the expressions need.
    kinds: Option<Kinds>,
    comm: Comm,
}

impl OwnMeasures {
    /// The measures with these `fields`, which [`MeasurePlan::check`](super::MeasurePlan::check) has
    /// accepted. `cells` is this rank's tile.
    ///
    /// # Collective
    pub fn new(
        fields: &[Field],
        (scenario, functions): (&dyn Scenario, &Functions),
        graph: Option<Arc<Graph>>,
        cells: &dyn Cells,
        comm: &Comm,
    ) -> Self {
        let define = |field: &Field| match functions.get(field.name) {
            Some(function) => Definition::Function(Arc::clone(function)),
            None => {
                let found = scenario.expressions().and_then(|all| all.observable(field.name)?.ok());
                Definition::Expression(found.expect("the names have been checked"))
            }
        };
        let geometry = scenario.geometry().expect("bots have no such measures");
        Self::of(fields.iter().map(define).collect(), (geometry, graph), cells, comm)
    }

    /// The mean of one `expression`, in a `world` of a geometry and its graph.
    ///
    /// # Collective
    pub fn of_expression(
        expression: Arc<Observable>,
        world: (Geometry, Option<Arc<Graph>>),
        cells: &dyn Cells,
        comm: &Comm,
    ) -> Self {
        Self::of(vec![Definition::Expression(expression)], world, cells, comm)
    }

    fn of(
        definitions: Vec<Definition>,
        (geometry, graph): (Geometry, Option<Arc<Graph>>),
        cells: &dyn Cells,
        comm: &Comm,
    ) -> Self {
        let mut measures = Self { definitions, geometry, kinds: None, comm: comm.clone() };
        let reading_sites = measures.expressions().filter(|expression| expression.reads_sites());
        measures.kinds =
            reading_sites.map(|expression| expression.rules.reach).max().map(|reach| {
                if let Some(graph) = graph {
                    return Kinds::Graph(Adjacency::of_graph(graph), Vec::new());
                }
                let tiling = Tiling::new(geometry, cells.region(), comm);
                let tile = HaloTile::new(&tiling, geometry, reach, WALL_KIND as u8, comm);
                let offsets = geometry.offsets_within(reach.min(1)).into_iter();
                let steps = offsets.map(|offset| tile.window.frame.size().step(offset)).collect();
                Kinds::Lattice(tile, steps)
            });
        measures
    }

    fn expressions(&self) -> impl Iterator<Item = &Arc<Observable>> {
        self.definitions.iter().filter_map(|definition| match definition {
            Definition::Expression(expression) => Some(expression),
            Definition::Function(_) => None,
        })
    }

    /// Appends the value of each measure to the `row`, given this rank's `cells`, the class of the
    /// habitat at each of their places, from 0, and the `populations` of the whole world.
    ///
    /// # Collective
    pub fn evaluate(
        &mut self,
        (cells, class_at): (&dyn Cells, &dyn Fn([usize; 3]) -> u8),
        populations: &[u64],
        row: &mut Vec<f64>,
    ) -> Result<()> {
        let tally = self.read_kinds(cells, class_at, populations);
        for definition in &self.definitions {
            row.push(match definition {
                Definition::Expression(expression) => self.mean(expression, &tally),
                Definition::Function(function) => function(cells.states(), self.geometry)?,
            });
        }
        Ok(())
    }

    /// Fills [`OwnMeasures::kinds`], and returns the number of the world's sites of each kind. If no
    /// expression tells the classes apart, all sites count as being of the first.
    ///
    /// # Collective
    fn read_kinds(
        &mut self,
        cells: &dyn Cells,
        class_at: &dyn Fn([usize; 3]) -> u8,
        populations: &[u64],
    ) -> Vec<u64> {
        let widest = self.expressions().max_by_key(|expression| expression.rules.classes);
        let Some(rules) = widest.map(|expression| Arc::clone(&expression.rules)) else {
            return Vec::new();
        };
        let mut tally = vec![0; rules.kinds()];
        let mut to_kinds = |[x, y, z]: [usize; 3], row: &mut [u8]| {
            // This turns `NO_DATA` into `WALL_KIND`.
            row.iter_mut().for_each(|state| *state = state.wrapping_add(1));
            if rules.classes > 1 {
                for (x, kind) in
                    (x..).zip(row).filter(|(_, kind)| **kind != NO_DATA.wrapping_add(1))
                {
                    *kind = rules.kind(class_at([x, y, z]), *kind - 1) as u8;
                    tally[usize::from(*kind)] += 1;
                }
            }
        };
        match &mut self.kinds {
            Some(Kinds::Lattice(tile, _)) => tile.fill(cells, to_kinds, &self.comm),
            Some(Kinds::Graph(_, kinds)) => {
                *kinds = cells.states();
                to_kinds([0; 3], kinds);
                kinds.push(WALL_KIND as u8);
            }
            None => {}
        }
        if rules.classes > 1 {
            self.comm.all_reduce(&mut tally);
        } else {
            tally[rules.kind(0, 0)] =
                self.geometry.sites() as u64 - populations.iter().sum::<u64>();
            tally[rules.kind(0, 1)..].copy_from_slice(populations);
        }
        tally
    }

    /// # Collective
    fn mean(&self, expression: &Observable, tally: &[u64]) -> f64 {
        let tally = &expression.in_own_classes(tally);
        let Some(kinds) = self.kinds.as_ref().filter(|_| expression.rules.reach > 0) else {
            return expression.mean_by_kinds(tally);
        };
        // The kinds have the classes if any of the expressions needs them.
        let kind_of = expression.own_kinds();
        let mut sum = FixedSum::default();
        match kinds {
            Kinds::Lattice(HaloTile { window, .. }, steps) => {
                let kind = |site: usize| usize::from(kind_of[usize::from(window.cells[site])]);
                let mut rows = Vec::from_iter(window.frame.owned_rows());
                if let Some(whole) = expression.sum_in_vectors((&window.cells, steps), &rows) {
                    (sum, rows) = (whole, Vec::new());
                }
                // Rows are left only if vectors could not sum them.
                for row in rows {
                    sum += match steps.len() {
                        4 => expression.sum(&Grid::<_, 4> { kind, steps }, row, tally),
                        8 => expression.sum(&Grid::<_, 8> { kind, steps }, row, tally),
                        _ => expression.sum(&Grid::<_, 0> { kind, steps }, row, tally),
                    };
                }
            }
            Kinds::Graph(adjacency, kinds) => {
                let kind = |site: usize| usize::from(kind_of[usize::from(kinds[site])]);
                sum = expression.sum(&Numbered { adjacency, kind }, 0..adjacency.wall(), tally);
            }
        }
        let mut words = sum.words();
        self.comm.all_reduce(&mut words);
        FixedSum::of_words(words).value() / self.geometry.sites() as f64
    }
}
