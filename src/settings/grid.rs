//! The flags of the war game.

use super::KernelFlag;
use super::values::{self, Ratio};
use crate::error::Result;
use crate::geometry::{Boundary, Size};
use crate::lattice::Lattice;
use crate::models::Schedule;
use crate::models::grid::Grid;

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
    #[arg(long, value_name = "D", default_value = "2/3", value_parser = values::density)]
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
    pub fn resolve(&self) -> Result<Grid> {
        let counts = self.counts.unwrap_or([self.density.of(self.size.cells()) / 3; 3]);
        let lattice = Lattice { size: self.size, boundary: self.boundary };
        Grid::new(lattice, counts, self.schedule, self.kernel.resolve()?)
    }
}
