//! The interface of a schedule: what it is given, and what it must say about itself.

use super::process::Process;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Adjacency, Boundary, Geometry, Lattice, Neighbours, Size};
use crate::graphs::Topology;
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::world::Model;

/// An event involves two adjacent sites, so a pattern of disjoint events repeats after 2 cells.
pub const PAIR_PERIOD: usize = 2;

/// A process on a geometry, with the options that a schedule may use.
#[derive(Debug, Clone)]
pub struct System {
    pub process: Process,
    pub geometry: Geometry,
    pub topology: Topology,
    /// A schedule with a time step makes that step this many times shorter than by default.
    pub accuracy: u64,
    pub kernel: Kernel,
    /// Whether every seed begins with the same cells, from a pattern or a file.
    pub has_common_start: bool,
}

/// The implementation of one schedule.
pub trait Solver {
    /// Whether it approximates the process with a time step, which `accuracy` shortens.
    fn has_time_step(&self) -> bool {
        false
    }

    /// Whether its sites make attempts at a rate that is known beforehand, so that those measure its work.
    fn makes_attempts(&self) -> bool {
        true
    }

    /// Whether it has a method for this `system`. If not, the exact schedule takes its place.
    fn supports(&self, _system: &System) -> bool {
        true
    }

    /// Refuses a process that it cannot simulate.
    fn check_process(&self, _process: &Process) -> Result<()> {
        Ok(())
    }

    /// Refuses a geometry that it cannot simulate. The model's pattern of events that cannot affect
    /// each other repeats after `period` cells.
    fn check_geometry(&self, geometry: Geometry, period: usize) -> Result<()>;

    /// How many of `ranks` ranks would own a part of the world. The others sleep.
    fn ranks_used(&self, _system: &System, _ranks: usize) -> usize {
        1
    }

    /// Why it uses one rank for a `system`, unless the cause is the world's size.
    fn why_one_rank(&self, _system: &System) -> Option<&'static str> {
        None
    }

    /// Text for the user, to append to the line that describes the run.
    fn remark(&self, _system: &System) -> Option<&'static str> {
        None
    }

    /// The bytes that `rank` needs. `ranks` is a result of [`Solver::ranks_used`].
    fn memory(&self, system: &System, rank: usize, ranks: usize) -> u64;

    /// Builds this rank's share of an empty world.
    fn empty(&self, system: &System, seed: u64, comm: &Comm) -> Box<dyn Model>;

    /// The oldest stream version in which it gave the same steps for this `system`.
    fn unchanged_since(&self, _system: &System) -> u32 {
        3
    }

    /// Whether a sweep simulates its runs in groups that share their order of sites.
    fn simulates_groups(&self) -> bool {
        false
    }
}

impl System {
    /// The neighbours of each site in the run with this `seed`.
    pub fn adjacency(&self, seed: u64) -> Adjacency {
        self.topology.adjacency(self.geometry, seed)
    }

    /// Why a schedule that cuts lattices into tiles cannot cut this system.
    pub fn why_indivisible(&self) -> Option<&'static str> {
        match self.kernel {
            _ if self.geometry.is_well_mixed() => Some("a well-mixed world has no parts"),
            _ if self.geometry.graph.is_some() => {
                Some("a graph is not split over ranks, but a sweep's runs are")
            }
            Kernel::Reference => Some("the reference kernel works on the whole lattice"),
            Kernel::Vector(_) => None,
        }
    }

    /// Refuses a geometry that the `solver` cannot simulate.
    pub fn check_geometry(&self, solver: &dyn Solver) -> Result<()> {
        let Geometry { lattice: Lattice { size, boundary }, neighbours, .. } = self.geometry;
        if neighbours == Neighbours::All && size.cells() == 1 {
            refuse!("under `neighbours` all, a lone cell has no neighbour; raise `size`")
        }
        let is_flat_torus = size.height == 1
            && boundary == Boundary::Periodic
            && matches!(neighbours, Neighbours::Four | Neighbours::Eight);
        solver.check_geometry(self.geometry, PAIR_PERIOD).map_err(|error| match is_flat_torus {
            true => Error::input(format!("{error}; for a ring, use `neighbours` 2")),
            false => error,
        })
    }
}

/// Refuses a torus or a ring with fewer than `least` cells around. With one, a site would be its own
/// neighbour. With two, opposite directions lead to the same neighbour.
/// Only a square lattice may have so few. Any other has a neighbour of its own in every direction.
pub fn check_girth(geometry: Geometry, least: usize) -> Result<()> {
    let (size @ Size { width, height, depth }, radius) = (geometry.lattice.size, geometry.radius);
    let least = if geometry.is_square() { least } else { 2 * radius + 1 };
    let wider = Size::cubic(
        width.max(least),
        height.max(least),
        if size.is_cubic() { depth.max(least) } else { 1 },
    );
    let at_radius = if radius > 1 { format!(" at `radius` {radius}") } else { String::new() };
    match geometry.neighbours {
        _ if geometry.lattice.boundary == Boundary::Walls => Ok(()),
        Neighbours::Two if width < least => refuse!(
            "a ring needs at least {least} cells{at_radius}; use `size` {least}x{height} or `boundary` walls"
        ),
        Neighbours::Two | Neighbours::All => Ok(()),
        _ if wider != size => refuse!(
            "a torus needs at least {least} cells a side{at_radius}, and {size} has fewer; use `size` {wider} or \
             `boundary` walls"
        ),
        _ => Ok(()),
    }
}
