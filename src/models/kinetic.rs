//! The [`Scenario`] of any model that is a [`Process`]: the ecology, and a user's rules.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::scenario::{Description, Kind, Scenario};
use crate::error::{Result, refuse};
use crate::geometry::{Geometry, Region};
use crate::kinetics::formula::Expression;
use crate::kinetics::neighbourhood::{NamedExpressions, Observable, Rule};
use crate::kinetics::{Ensemble, Process, Schedule, Solver, System, Transitions};
use crate::lattice::{Gaps, RandomStart, world_of};
use crate::parallel::Comm;
use crate::text;
use crate::world::{Model, Pattern, Start, species};

/// A generation of this many attempts takes about half a minute on one core.
const MANY_ATTEMPTS: f64 = 3e11;

/// A pass of the parallel schedule costs as much on a smaller lattice as on this many cells.
const FEWEST_CELLS: usize = 64 * 64;

/// A process on a geometry, with a schedule and a start.
#[derive(Debug, Clone)]
pub struct KineticScenario {
    /// The model that built the process.
    pub kind: Kind,
    pub system: System,
    pub schedule: Schedule,
    /// Whether the exact schedule was chosen for the user, where the parallel one would be faster.
    pub could_be_faster: bool,
    /// The number of individuals of each species at the start.
    pub counts: Vec<u64>,
    pub pattern: Pattern,
    pub expressions: Arc<NamedExpressions>,
}

impl KineticScenario {
    fn solver(&self) -> &'static dyn Solver {
        self.schedule.solver_of(&self.system.process)
    }

    fn random_start(&self, seed: u64) -> RandomStart<'_> {
        RandomStart {
            seed,
            geometry: self.system.geometry,
            counts: &self.counts,
            start: self.start_pattern(),
        }
    }

    /// Refuses parts that do not fit together.
    pub fn checked(self) -> Result<Self> {
        // Rules may fill an empty world.
        if self.kind == Kind::Ecology || self.counts.iter().any(|&count| count > 0) {
            self.system.geometry.check_counts(&self.counts, "individual")?;
        }
        self.solver().check_process(&self.system.process)?;
        self.system.check_geometry(self.solver())?;
        if self.pattern != Pattern::Random && self.system.geometry.graph.is_some() {
            refuse!(
                "a graph has no places for a pattern; leave out `start`, and for one invader give `counts` such as 1,rest"
            )
        }
        if self.pattern == Pattern::Invader && self.system.process.reactions.attacks().is_empty() {
            refuse!("no species beats another, so there is no invader; choose another `start`")
        }
        Ok(self)
    }

    /// The line that describes the run, and any notes on its speed.
    fn remark(&self, attempts: f64) -> String {
        let Process { ref names, exchange, .. } = self.system.process;
        let (geometry, is_ecology) = (self.system.geometry, self.kind == Kind::Ecology);
        let mut remark = format!("{} species", names.len());
        if !is_ecology || *names != species::default_names(names.len()) {
            remark += &format!(" ({})", names.join(", "));
        }
        if is_ecology || exchange > 0.0 {
            remark += &format!("; exchange rate {exchange}");
            let mobility = geometry.exchange_for_mobility().map(|factor| exchange / factor);
            remark.extend(mobility.map(|mobility| format!(", which is mobility {mobility:.3e}")));
        }
        if geometry.gaps > 0 {
            remark +=
                &format!("; {} of the cells have data", text::grouped(geometry.sites() as u64));
        }
        remark.extend(self.solver().remark(&self.system));
        let loose_bound = self.system.process.reactions.plan().and_then(|plan| plan.loose_bound());
        remark.extend(loose_bound.map(|note| format!("\n{note}")));
        if attempts * geometry.sites().max(FEWEST_CELLS) as f64 > MANY_ATTEMPTS {
            remark +=
                "\nnote: at these rates a generation is long, and `time-limit` waits for its end";
        }
        remark
    }
}

impl Scenario for KineticScenario {
    fn geometry(&self) -> Option<Geometry> {
        Some(self.system.geometry)
    }

    fn expressions(&self) -> Option<&NamedExpressions> {
        Some(&self.expressions)
    }

    fn activity(&self) -> Option<Arc<Observable>> {
        let process = &self.system.process;
        let of_pairs = || {
            let (transitions, rate) = (process.reactions.transitions(), Expression::Number(1.0));
            vec![Rule { title: String::new(), transitions, rate }]
        };
        let rules = || process.neighbourhood_rules().map_or_else(of_pairs, |set| set.rules.clone());
        (!self.transitions().has_moves()).then(|| self.expressions.activity(rules)).flatten()
    }

    fn describe(&self) -> Description {
        let System { ref process, geometry, kernel, .. } = self.system;
        // Where the rates tell no number of attempts, each site counts as making one.
        let has_attempts = !process.is_synchronous() && self.solver().makes_attempts();
        let attempts =
            Some(process.attempts()).filter(|&rate| rate > 0.0 && has_attempts).unwrap_or(1.0);
        Description {
            name: self.kind.name(),
            species: species::named(process.names.clone()),
            world: world_of(geometry),
            topology: self.system.topology.clone(),
            step_noun: self.kind.step_noun(),
            work_noun: if self.solver().makes_attempts() { "attempt" } else { "site-generation" },
            work_per_step: geometry.sites() as f64 * attempts,
            kernel,
            schedule: Some(self.schedule),
            could_be_faster: self.could_be_faster,
            why_one_rank: self.solver().why_one_rank(&self.system),
            memory_settings: "`size`",
            remark: Some(self.remark(attempts)),
            stalemate: None,
        }
    }

    fn transitions(&self) -> Transitions {
        let System { process, geometry, .. } = &self.system;
        Transitions::new(geometry.sites() as u64, process.reactions.transitions())
            .with_exchange(process.exchange)
            .with_conditions(process.neighbourhood_rules().map(|rules| Arc::clone(rules) as _))
    }

    /// The sea around an invader is the first species that another attacks, and the invader is its
    /// first attacker.
    fn start_pattern(&self) -> Start {
        let Process { names, reactions, .. } = &self.system.process;
        let attacks = reactions.attacks().into_iter().map(|(predator, prey)| (prey, predator));
        let (prey, invader) = attacks.min().unwrap_or((1, 1));
        Start { pattern: self.pattern, species: names.len(), invader, prey }
    }

    fn check_steps(&self, steps: RangeInclusive<u64>, effort: u64) -> Result<()> {
        // Step n begins at time n - 1.
        match steps.is_empty() {
            true => Ok(()),
            false => {
                self.system.process.reactions.check(steps.start() - 1..=steps.end() - 1, effort)
            }
        }
    }

    fn aliasing(&self, steps: RangeInclusive<u64>) -> Option<String> {
        let rule = self.system.process.reactions.aliased_rule(steps)?;
        Some(format!(
            "there are no time averages, since measures see only whole generations, and those \
             misrepresent the rate of {rule}; to stretch the time, write t/10 for t, divide all \
             rates and `exchange` by 10, and take 10 times the `steps`"
        ))
    }

    fn unchanged_since(&self) -> u32 {
        self.solver().unchanged_since(&self.system)
    }

    fn ranks_used(&self, ranks: usize) -> usize {
        self.solver().ranks_used(&self.system, ranks)
    }

    fn memory(&self, rank: usize, ranks: usize) -> u64 {
        self.solver().memory(&self.system, rank, ranks)
            + self.table_bytes() as u64
            + self.system.topology.bytes()
    }

    fn table_bytes(&self) -> usize {
        let System { process, geometry, topology, .. } = &self.system;
        process.reactions.plan().map_or(0, |plan| plan.bytes()) + topology.kept_bytes(*geometry)
    }

    fn empty(&self, seed: u64, comm: &Comm) -> Box<dyn Model> {
        self.solver().empty(&self.system, seed, comm)
    }

    fn fill(&self, model: &mut dyn Model, seed: u64, comm: &Comm) {
        self.random_start(seed).fill(model, comm);
    }

    fn replica_groups(&self) -> Option<&System> {
        self.schedule.simulates_groups().then_some(&self.system)
    }

    fn fill_runs(&self, ensemble: &mut dyn Ensemble, seeds: Range<u64>) {
        let whole = Region::whole(self.system.geometry.lattice.size);
        let read = |part: Region, values: &mut [u8]| {
            values.copy_from_slice(&part.cut_from(whole, ensemble.habitat()))
        };
        let gaps = (self.system.geometry.gaps > 0)
            .then(|| Gaps::new(whole.size, whole, &Comm::single(), read));
        let start = self.random_start(0);
        for (run, seed) in seeds.enumerate() {
            RandomStart { seed, ..start }
                .blocks(whole, gaps.as_ref(), |block, states| ensemble.place(run, block, states));
        }
    }
}
