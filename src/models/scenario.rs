//! What the rest of the program knows of a spatial model.

use std::ops::{Range, RangeInclusive};

use crate::error::Result;
use crate::geometry::Geometry;
use crate::graphs::Topology;
use crate::kinetics::neighbourhood::{NamedExpressions, Observable};
use crate::kinetics::{Ensemble, Schedule, System, Transitions};
use crate::parallel::Comm;
use crate::simd::Kernel;
use crate::text;
use crate::world::{Model, Species, Start, World};

/// The spatial models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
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

    /// The model's name, which is its command and is stored in files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether its time is continuous, so that things happen between two steps.
    pub fn has_continuous_time(self) -> bool {
        matches!(self, Self::Ecology | Self::Rules)
    }

    /// What a step of the model is called.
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
    /// The model's [`Kind::name`].
    pub name: &'static str,
    pub species: Vec<Species>,
    pub world: World,
    /// Gives each run its graph, if the world is one.
    pub topology: Topology,
    /// What a step is called.
    pub step_noun: &'static str,
    /// The unit in which the model's speed is given.
    pub work_noun: &'static str,
    /// The number of those units in a step.
    pub work_per_step: f64,
    pub kernel: Kernel,
    /// The schedule of a lattice, which is never automatic.
    pub schedule: Option<Schedule>,
    /// Whether the exact schedule was chosen for the user, where the parallel one would be faster.
    pub could_be_faster: bool,
    /// Why it uses one rank, unless the cause is the world's size.
    pub why_one_rank: Option<&'static str>,
    /// The settings to lower when a run does not fit in memory.
    pub memory_settings: &'static str,
    /// A line about settings that were worked out for the user, who may want to check them.
    pub remark: Option<String>,
    /// Why a run may reach the step limit without a winner, where that is the usual end.
    pub stalemate: Option<&'static str>,
}

/// This many attempts take about a minute on one core, under the exact schedule.
const LONG_WORK: f64 = 3e10;

/// What a user is told once, if [`Description::should_suggest_parallel`].
pub const FASTER_SCHEDULE: &str = "note: this uses the exact schedule. `schedule` parallel is \
    faster, but approximate: before you trust it, compare the two on a smaller lattice";

/// What a user is told once, if a long run does little that is [useful](Model::useful_share).
pub const FEWER_REJECTIONS: &str = "note: under 1% of this run's attempts change anything now. If it \
    stays so, `schedule` gillespie is faster: it is exact too, and makes only the attempts that succeed";

impl Description {
    /// Whether the parallel schedule is worth a mention, for a job of up to this many `steps`.
    pub fn should_suggest_parallel(&self, steps: f64) -> bool {
        self.could_be_faster && self.work_per_step * steps > LONG_WORK
    }
}

/// The effort that a job spends on [`Scenario::check_steps`] before it begins. It takes a fraction
/// of a second.
pub const LOOK_AHEAD: u64 = 10_000_000;

/// A model's validated parameters: everything that a run needs except a seed and ranks.
pub trait Scenario: Send + Sync {
    fn describe(&self) -> Description;

    fn transitions(&self) -> Transitions;

    /// The arrangement of the species at step 0, unless a file gives the start.
    fn start_pattern(&self) -> Start;

    /// For the start `invader`, a note on who invades whom, and whether the two species attack each
    /// other, so that the roles could have been reversed.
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

    /// The warnings for a caller in Python, who is shown no notes.
    #[cfg(feature = "python")]
    fn warnings(&self) -> Vec<String> {
        let invasion = self.invasion().and_then(|(note, is_mutual)| is_mutual.then_some(note));
        Vec::from_iter(invasion)
    }

    /// The sites and their neighbours, or None for a model in continuous space.
    fn geometry(&self) -> Option<Geometry> {
        None
    }

    /// The expressions that the setting `let` names, if the model has that setting.
    fn expressions(&self) -> Option<&NamedExpressions> {
        None
    }

    /// A measure that is 0 only if the cells are jammed, so that no event can happen although the counts
    /// would allow some. It is `None` for a model that has events which change no count.
    fn activity(&self) -> Option<std::sync::Arc<Observable>> {
        None
    }

    /// Refuses `steps` in which a rate that changes in time is invalid. It looks at the first step,
    /// and at as many more as about `effort` operations allow. Every rank gets the same answer.
    fn check_steps(&self, _steps: RangeInclusive<u64>, _effort: u64) -> Result<()> {
        Ok(())
    }

    /// Why there can be no time averages over these `steps`, if they misrepresent a rate that
    /// changes in time.
    fn aliasing(&self, _steps: RangeInclusive<u64>) -> Option<String> {
        None
    }

    /// The oldest stream version in which a step from the same state gave the same result.
    fn unchanged_since(&self) -> u32 {
        1
    }

    /// How many of `ranks` ranks would own a part of the world.
    fn ranks_used(&self, ranks: usize) -> usize;

    /// The bytes that `rank` needs. `ranks` is a result of [`Scenario::ranks_used`].
    fn memory(&self, rank: usize, ranks: usize) -> u64;

    /// The bytes of the tables that the scenario itself holds, if they can be large.
    fn table_bytes(&self) -> usize {
        0
    }

    /// This rank's share of an empty world. `comm` has as many ranks as [`Scenario::ranks_used`]
    /// gave.
    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model>;

    /// Fills an empty `model` with its start. It must have its habitat already, if there is one.
    ///
    /// # Collective
    fn fill(&self, model: &mut dyn Model, seed: u64, comm: &Comm);

    /// The world at step 0, if it has no habitat.
    ///
    /// # Collective
    #[cfg(test)]
    fn start(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        let mut model = self.empty(seed, comm);
        self.fill(&mut *model, seed, comm);
        model
    }

    /// The system that builds the groups, if the schedule simulates many runs at once.
    fn replica_groups(&self) -> Option<&System> {
        None
    }

    /// Like [`Scenario::fill`] for a group from [`Scenario::replica_groups`], whose runs have these `seeds`.
    fn fill_runs(&self, _ensemble: &mut dyn Ensemble, _seeds: Range<u64>) {}
}
