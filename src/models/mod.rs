//! The games. A spatial one has a [`Scenario`], which gives it the loop, the file and the views.

pub mod bots;
pub mod duel;
pub mod ecology;
pub mod grid;

use crate::error::{Result, refuse};
pub use crate::lattice::Schedule;
use crate::model::Model;
use crate::parallel::Team;
use crate::simd::Isa;
use crate::snapshot::World;
use crate::species::Species;

/// What a step of the model with this command is called.
pub fn step_noun(model: &str) -> &'static str {
    match model {
        "grid" => "round",
        "ecology" => "generation",
        _ => "step",
    }
}

/// What the store and the views need to know of a model.
pub struct Description {
    /// Its command.
    pub name: &'static str,
    pub species: Vec<Species>,
    pub world: World,
    /// What a step is called.
    pub step_noun: &'static str,
    /// What its speed is counted in, and how many of those a step takes.
    pub work_noun: &'static str,
    pub work_per_step: f64,
    pub kernel: Kernel,
    /// The flags to lower when a run does not fit in memory.
    pub memory_flags: &'static str,
    /// A setting that was worked out for the user, who may want to compare it.
    pub remark: Option<String>,
    /// Why a run may reach the step limit without a winner, where that is the usual end.
    pub stalemate: Option<&'static str>,
}

/// A model's validated settings: all that a run needs but a seed and ranks.
pub trait Scenario {
    fn describe(&self) -> Description;

    /// The settings that decide the results, under the names of their flags.
    fn config(&self) -> toml::Table;

    /// How many of `ranks` ranks would own a part of the world.
    fn ranks_used(&self, ranks: usize) -> Result<usize>;

    /// The bytes that `rank` needs, of as many `ranks` as [`Scenario::ranks_used`] gave.
    fn memory(&self, rank: usize, ranks: usize) -> u64;

    /// This rank's share of an empty world, on as many ranks as [`Scenario::ranks_used`] gave.
    fn empty<'team>(&self, seed: u64, team: &'team Team) -> Box<dyn Model + 'team>;

    /// The same at step 0.
    ///
    /// # Collective
    fn start<'team>(&self, seed: u64, team: &'team Team) -> Result<Box<dyn Model + 'team>>;
}

/// The code that plays the steps. All kernels give the same bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Reference,
    Vector(Isa),
}

impl Kernel {
    /// What `--kernel` accepts, on one processor or another.
    pub const NAMES: [&str; 6] = ["auto", "reference", "portable", "avx2", "avx512", "neon"];

    /// The slowest first.
    pub fn available() -> impl Iterator<Item = Kernel> {
        [Self::Reference].into_iter().chain(Isa::available().map(Self::Vector))
    }

    pub fn named(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("auto") {
            return Ok(Self::Vector(Isa::widest()));
        }
        let Some(kernel) = Self::available().find(|k| k.name().eq_ignore_ascii_case(name)) else {
            let names: Vec<&str> = Self::available().map(Self::name).collect();
            refuse!(
                "this processor cannot run --kernel {name}; use auto or one of {}, which all give \
                 the same results",
                names.join(", ")
            );
        };
        Ok(kernel)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Reference => "reference",
            Self::Vector(isa) => isa.name(),
        }
    }
}
