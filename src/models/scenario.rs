//! What the rest of the program knows of a spatial model.

use std::ops::RangeInclusive;

use crate::error::Result;
use crate::geometry::Geometry;
use crate::kinetics::{Ensemble, Transitions};
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::text;
use crate::world::{Model, Species, Start, World};

/// The spatial models.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Grid,
    Bots,
    Ecology,
    Rules,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Grid, Self::Bots, Self::Ecology, Self::Rules];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// That of its command, and the one that files store.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::Bots => "bots",
            Self::Ecology => "ecology",
            Self::Rules => "rules",
        }
    }

    /// Whether its time is continuous, so that things happen between two steps.
    pub fn has_continuous_time(self) -> bool {
        matches!(self, Self::Ecology | Self::Rules)
    }

    pub fn step_noun(self) -> &'static str {
        match self {
            Self::Grid => "round",
            Self::Bots => "step",
            Self::Ecology | Self::Rules => "generation",
        }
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
    /// The settings to lower when a run does not fit in memory.
    pub memory_settings: &'static str,
    /// A setting that was worked out for the user, who may want to compare it.
    pub remark: Option<String>,
    /// Why a run may reach the step limit without a winner, where that is the usual end.
    pub stalemate: Option<&'static str>,
    /// What is known to be wrong with the results, for whoever begins such a run.
    pub flaw: Option<&'static str>,
}

/// The effort that a job spends on [`Scenario::check_steps`] before it begins: a moment.
pub const LOOK_AHEAD: u64 = 10_000_000;

/// A model's validated parameters: all that a run needs but a seed and ranks.
pub trait Scenario: Send + Sync {
    fn describe(&self) -> Description;

    fn transitions(&self) -> Transitions;

    /// Who stands where at step 0, unless a file says so.
    fn start_pattern(&self) -> Start;

    /// Under the invader's start, a note on who invades whom, and whether it could have been the
    /// other way round.
    fn invasion(&self) -> Option<(String, bool)> {
        let start = self.start_pattern();
        let is_mutual = self.transitions().has_attack(start.prey, start.lone_invader()?);
        let species = self.describe().species;
        let [invader, prey] = [start.invader, start.prey]
            .map(|number| text::printable(&species[usize::from(number) - 1].name));
        let reverse = match is_mutual && self.describe().name == Kind::Rules.name() {
            true => format!("; for the reverse, put {invader} before {prey} in `names`"),
            false => String::new(),
        };
        Some((format!("note: one {invader} invades a sea of {prey}{reverse}"), is_mutual))
    }

    /// What a caller in Python, who is shown no notes, must still be told.
    #[cfg(feature = "python")]
    fn warnings(&self) -> Vec<String> {
        let invasion = self.invasion().and_then(|(note, is_mutual)| is_mutual.then_some(note));
        self.describe().flaw.map(str::to_owned).into_iter().chain(invasion).collect()
    }

    /// Of a lattice.
    fn geometry(&self) -> Option<Geometry> {
        None
    }

    /// Whether these `steps` can be played, which a rate that changes in time may forbid. It looks
    /// at the first, and at as many more as about `effort` operations allow. Every rank gets the
    /// same answer.
    fn check_steps(&self, _steps: RangeInclusive<u64>, _effort: u64) -> Result<()> {
        Ok(())
    }

    /// How many of `ranks` ranks would own a part of the world.
    fn ranks_used(&self, ranks: usize) -> Result<usize>;

    /// The bytes that `rank` needs, of as many `ranks` as [`Scenario::ranks_used`] gave.
    fn memory(&self, rank: usize, ranks: usize) -> u64;

    /// This rank's share of an empty world, on as many ranks as [`Scenario::ranks_used`] gave.
    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model>;

    /// The same at step 0.
    ///
    /// # Collective
    fn start(&self, seed: u64, comm: &Comm) -> Box<dyn Model>;

    /// Under the ensemble schedule.
    fn together(&self) -> Option<&dyn ReplicaGroups> {
        None
    }
}

/// The same for so many `runs` at once: a group, or a part of one.
pub trait ReplicaGroups {
    fn bytes(&self, runs: u64) -> u64;

    /// With seeds from a multiple of `runs` on.
    fn empty_runs(&self, first_seed: u64, runs: u64) -> Box<dyn Ensemble>;

    /// Gives one of them the start of its `seed`.
    fn start_run(&self, ensemble: &mut dyn Ensemble, run: usize, seed: u64);
}
