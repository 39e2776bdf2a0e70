//! The `--kernel` flag, which every spatial model has.

use clap::builder::PossibleValuesParser;

use crate::error::Result;
use crate::models::Kernel;

#[derive(clap::Args)]
pub struct KernelFlag {
    /// The code that plays the steps; all give the same results, and auto is the fastest
    #[arg(long, default_value = "auto", value_parser = PossibleValuesParser::new(Kernel::NAMES), ignore_case = true)]
    kernel: String,
}

impl KernelFlag {
    pub fn resolve(&self) -> Result<Kernel> {
        Kernel::named(&self.kernel)
    }
}
