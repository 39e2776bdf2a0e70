//! The flags of the war game.

use super::values::{self, Ratio};
use super::{Files, KernelFlag, StartFlags};
use crate::error::Result;
use crate::geometry::{Boundary, Size};
use crate::lattice::Lattice;
use crate::models::Schedule;
use crate::models::grid::Grid;
use crate::species;

#[derive(clap::Args)]
#[command(next_help_heading = "The game")]
pub struct GridFlags {
    /// Cells a side, or WIDTHxHEIGHT
    #[arg(long, value_name = "L|WxH", default_value = "1024", value_parser = values::size, allow_hyphen_values = true)]
    size: Size,

    /// Exact numbers of rock, paper and scissors at the start; a single number gives that many of each
    #[arg(long, value_name = "R,P,S", value_parser = values::three_counts, conflicts_with = "density", allow_hyphen_values = true)]
    counts: Option<[u64; 3]>,

    /// Occupied share of the cells instead, split equally and rounded down
    #[arg(long, value_name = "D", default_value = "2/3", value_parser = values::density, conflicts_with = "init")]
    density: Ratio,

    /// What lies beyond the edges
    #[arg(long, default_value = "walls", ignore_case = true)]
    boundary: Boundary,

    /// The order of the turns in a round
    #[arg(long, default_value = "parallel", ignore_case = true)]
    schedule: Schedule,

    #[command(flatten)]
    kernel: KernelFlag,
}

impl GridFlags {
    /// # Collective
    pub fn resolve(&self, start: &StartFlags, files: &mut Files) -> Result<Grid> {
        let (counts, species) = (self.counts.map(Vec::from), species::rock_paper_scissors());
        let (size, counts) = start.lattice(self.size, counts, self.density, species, files)?;
        let (lattice, counts) =
            (Lattice { size, boundary: self.boundary }, [0, 1, 2].map(|n| counts[n]));
        Ok(Grid::new(lattice, counts, self.schedule, self.kernel.resolve()?)?
            .with_pattern(start.start))
    }
}
