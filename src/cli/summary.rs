//! A run's closing summary, for people and for scripts.

use std::time::Duration;

use serde_json::{Map, json};

use super::averages;
use crate::kinetics::{Schedule, Transitions};
use crate::measure::TimeAverages;
use crate::models::{Description, Kind};
use crate::settings::StopRule;
use crate::simulation::{RunState, Stop, Timings};
use crate::text;

pub struct Summary<'a> {
    pub description: &'a Description,
    pub transitions: &'a Transitions,
    pub stop_rule: StopRule,
    pub seed: u64,
    /// The run's last state.
    pub end: &'a RunState,
    pub stop: Stop,
    /// The steps that this job has added.
    pub new_steps: u64,
    pub timings: Timings,
    pub digest: u64,
    pub ranks: usize,
    pub ranks_used: usize,
    /// What a user calls a rank.
    pub noun: &'static str,
    pub output: Option<&'a str>,
    /// The command that resumes the run, if it stopped early.
    pub resume: Option<&'a str>,
    pub setup: Duration,
    pub averages: Option<&'a TimeAverages>,
}

impl Summary<'_> {
    fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        let names = self.description.species.iter().map(|species| &*species.name);
        names.zip(self.end.counts.iter().copied())
    }

    fn winner(&self) -> Option<&str> {
        self.end.winner().map(|index| &*self.description.species[index].name)
    }

    pub fn json(&self) -> String {
        let Timings { compute, exchange, output, .. } = self.timings;
        let counts =
            Map::from_iter(self.counts().map(|(name, count)| (name.to_owned(), count.into())));
        let mut object = json!({
            "model": self.description.name,
            "seed": self.seed,
            "steps": self.end.step,
            "stop": self.stop.name(),
            "winner": self.winner(),
            "counts": counts,
            "digest": format!("{:016x}", self.digest),
            "ranks": self.ranks,
            "ranks_used": self.ranks_used,
            "schedule": self.description.schedule.map(Schedule::name),
            "kernel": self.description.kernel.name(),
            "output": self.output,
            "seconds": {
                "setup": self.setup.as_secs_f64(),
                "compute": compute.as_secs_f64(),
                "exchange": exchange.as_secs_f64(),
                "output": output.as_secs_f64(),
            },
        });
        if let Some(averages) = self.averages {
            averages::add_to_json(averages, &self.description.species, &mut object);
        }
        format!("{object}\n")
    }

    pub fn text(&self) -> String {
        let counts: Vec<String> =
            self.counts().map(|(name, count)| format!("{name} {}", text::grouped(count))).collect();
        let Description { species, step_noun, .. } = self.description;
        let averages = self.averages.map(|averages| averages::text(averages, species, step_noun));
        format!(
            "{}\n  counts  {}\n  seed    {}\n  speed   {}\n  file    {}\n{}{}",
            self.verdict(),
            counts.join("   "),
            self.seed,
            self.speed(),
            self.output.unwrap_or("none"),
            self.resume.map(|command| format!("  resume  {command}\n")).unwrap_or_default(),
            averages.map(|table| format!("\n{table}")).unwrap_or_default()
        )
    }

    /// The summary's first sentence, which says how the run has ended.
    fn verdict(&self) -> String {
        let Self { end, stop, .. } = self;
        let steps = text::counted(end.step, self.description.step_noun);
        let lost =
            Vec::from_iter(self.counts().filter(|&(_, count)| count == 0).map(|(name, _)| name));
        let counts = &end.counts;
        // It takes rivals to have a winner, and they must be gone for good.
        let has_rivals = counts.len() > 1 && self.transitions.arrivals(counts).next().is_none();
        let is_contest = self.description.name != Kind::Rules.name();
        // The war game is played for its winner. The other models are often run for coexistence.
        let is_war = self.description.name == Kind::Grid.name();
        let winner = self.winner().filter(|_| *stop == Stop::Winner || has_rivals && is_contest);
        match (winner, stop, self.description.stalemate) {
            (_, Stop::Absorbed | Stop::Frozen, _) => {
                let left = self.counts().filter(|&(_, count)| count > 0);
                let left = Vec::from_iter(left.map(|(name, _)| name));
                let left = if left.is_empty() { "nobody".to_owned() } else { left.join(" and ") };
                let (how, what) =
                    if *stop == Stop::Frozen { ("Frozen", "cell") } else { ("Absorbed", "count") };
                format!("{how} after {steps}, with {left} left: no {what} can change any more.")
            }
            (winner, Stop::Signal | Stop::TimeLimit, _) => {
                let why = if *stop == Stop::Signal { "by a signal" } else { "at the time limit" };
                let none = if is_contest { " No winner yet." } else { "" };
                let winner =
                    winner.map_or(none.to_owned(), |name| format!(" The winner is {name}."));
                format!("Stopped {why} after {steps}.{winner}")
            }
            (Some(last), Stop::Steps, _) if self.transitions.can_decline(counts) => {
                format!("Ran to the limit of {steps}. Only {last} is left, and it may yet die out.")
            }
            (Some(winner), Stop::Steps, _) => {
                format!("Ran on to the limit of {steps}. The winner is {winner}.")
            }
            (Some(winner), ..) => format!("The winner is {winner}, after {steps}."),
            (None, Stop::Extinction, _) => {
                let opening = if is_contest { "No winner: stopped" } else { "Stopped" };
                format!("{opening} after {steps}, when {} died out.", lost.join(" and "))
            }
            // With `--stop frozen` the user wants to see the cells move on, and needs no advice.
            (None, ..)
                if self.stop_rule != StopRule::Frozen && self.transitions.is_absorbed(counts) =>
            {
                format!(
                    "{} the limit of {steps}. No count can change any more; --stop absorbed ends such a run at once.",
                    if is_contest { "No winner at" } else { "Ran to" }
                )
            }
            (None, ..) if !is_contest => format!("Ran to the limit of {steps}."),
            (None, _, Some(reason)) if lost.is_empty() => {
                format!("No winner at the limit of {steps}. That is expected:\n{reason}.")
            }
            (None, ..) if self.stop_rule == StopRule::Winner && (is_war || !lost.is_empty()) => {
                format!("No winner at the limit of {steps}. Raise --steps to play on.")
            }
            (None, ..) if lost.is_empty() => {
                format!("Ran to the limit of {steps}. The species coexist.")
            }
            (None, ..) => format!("No winner at the limit of {steps}."),
        }
    }

    fn speed(&self) -> String {
        let Timings { compute, exchange, .. } = self.timings;
        let Description { work_noun, work_per_step, kernel, .. } = self.description;
        let seconds = (compute + exchange).as_secs_f64().max(1e-9);
        let rate = text::rate(self.new_steps as f64 * work_per_step / seconds);
        let ranks = text::counted(self.ranks_used as u64, self.noun);
        format!("{rate} {work_noun}s/s on {ranks}, {} kernel", kernel.name())
    }
}
