//! The flags of the bots.

use super::{Files, KernelFlag, StartFlags, values};
use crate::error::Result;
use crate::geometry::{Boundary, Extent};
use crate::models::bots::{Bots, Encounter, Rule};

#[derive(clap::Args)]
#[command(next_help_heading = "The game")]
pub struct BotsFlags {
    /// The length of a side, or WIDTHxHEIGHT
    #[arg(long, value_name = "L|WxH", default_value = "1000", value_parser = values::extent, allow_hyphen_values = true)]
    size: Extent,

    /// Numbers of rock, paper and scissors at the start; a single number gives that many of each
    #[arg(long, value_name = "R,P,S", default_value = "10000", value_parser = values::three_counts, allow_hyphen_values = true)]
    counts: [u64; 3],

    /// What lies beyond the edges
    #[arg(long, default_value = "walls", ignore_case = true)]
    boundary: Boundary,

    /// How far a bot moves in a step; may be 0
    #[arg(long, value_name = "LENGTH", default_value = "1", value_parser = values::length_or_zero, allow_hyphen_values = true)]
    speed: f64,

    /// How close a predator must be to convert a bot, this distance included
    #[arg(long, value_name = "LENGTH", default_value = "2", value_parser = values::length, allow_hyphen_values = true)]
    range: f64,

    /// The widest turn in a step, to either side
    #[arg(long, value_name = "DEGREES", default_value = "30", value_parser = values::degrees, allow_hyphen_values = true)]
    turn: f64,

    /// Which of the rivals in range count
    #[arg(long, default_value = "any", ignore_case = true)]
    encounter: Encounter,

    #[command(flatten)]
    kernel: KernelFlag,
}

impl BotsFlags {
    /// # Collective
    pub fn resolve(&self, start: &StartFlags, files: &mut Files) -> Result<Bots> {
        let Self { size, counts, boundary, speed, range, turn, encounter, .. } = *self;
        let (extent, counts) = start.bots(size, counts, files)?;
        let rule = Rule { extent, boundary, speed, range, turn, encounter };
        Ok(Bots::new(rule, counts, self.kernel.resolve()?)?.with_pattern(start.start))
    }
}
