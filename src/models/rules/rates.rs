//! Rules whose parameters have their values, as the [`Reactions`] of a process.

use std::ops::RangeInclusive;

use super::aliasing::is_aliased;
use super::time_course::{Fault, TimeCourse};
use crate::error::{Error, Result};
use crate::kinetics::formula::Expression;
use crate::kinetics::{Event, EventTable, HIGHEST_RATE, Reactions, Transition, is_valid_rate};

/// The operations that one part of a generation takes for each node of a rate's tree.
const NODE_EFFORT: u64 = 10;

/// One rule, in every habitat class.
#[derive(Debug)]
pub struct RuleRates {
    /// How a message names the rule.
    pub title: String,
    pub transitions: Vec<Transition>,
    /// The rate in each class, as a number or as a function of time.
    pub by_class: Vec<Expression>,
    /// Whether it only shows where to cut the time. Where it is invalid, it is then left out.
    pub is_guide: bool,
}

#[derive(Debug)]
pub struct BoundRules {
    /// The number of states, including the empty one.
    pub states: usize,
    pub rules: Vec<RuleRates>,
}

impl RuleRates {
    /// The refusal of the rate in a habitat `class`, which is invalid at this `time`.
    fn refusal(&self, class: usize, time: f64) -> Error {
        let place = match self.by_class.len() {
            1 => String::new(),
            _ => format!(" in class {}", class + 1),
        };
        let (fault, fix) = match self.by_class[class].at(time) {
            rate if !rate.is_finite() => ("not finite".to_owned(), "mend it"),
            // Its value at the very moment would be too small to help.
            ..0.0 if time > 0.0 => ("negative".to_owned(), "mend it, as with max(0, ...)"),
            rate @ ..0.0 => (format!("negative ({rate:.3e})"), "mend it, as with max(0, ...)"),
            rate => {
                (format!("{rate:.3e}, which is over the limit of {HIGHEST_RATE:e}"), "lower it")
            }
        };
        let or_end = match time as u64 {
            0 => String::new(),
            steps => format!(", or end the run by `steps` {steps}"),
        };
        let is_between_valid_steps = [time.floor(), time.floor() + 1.0]
            .iter()
            .all(|&whole| is_valid_rate(self.by_class[class].at(whole)));
        let (moment, or_whole) = match is_between_valid_steps {
            true => ("near", ", or write floor(t) for t to hold it for whole generations"),
            false => ("at", ""),
        };
        let time = (time * 1e6).round() / 1e6;
        Error::input(format!(
            "{}: {moment} t = {time} its rate{place} is {fault}; {fix}{or_whole}{or_end}",
            self.title
        ))
    }
}

impl BoundRules {
    /// Each rate with its rule and its habitat class, class after class.
    fn rates(&self) -> impl Iterator<Item = (&Expression, &RuleRates, usize)> {
        (0..self.rules[0].by_class.len()).flat_map(move |class| {
            self.rules.iter().map(move |rule| (&rule.by_class[class], rule, class))
        })
    }

    fn varying(&self) -> impl Iterator<Item = (&Expression, &RuleRates, usize)> {
        self.rates().filter(|(rate, ..)| rate.number().is_none())
    }

    /// Refuses a rate that is invalid at time 0.
    pub fn check_start(&self) -> Result<()> {
        let invalid = self.rates().find(|(rate, ..)| !is_valid_rate(rate.at(0.0)));
        invalid.map_or(Ok(()), |(_, rule, class)| Err(rule.refusal(class, 0.0)))
    }

    /// Passes the course of the [`BoundRules::varying`] rates to `read`, for the generation that
    /// begins at this `time`.
    fn with_course<T>(&self, time: u64, read: impl FnOnce(TimeCourse) -> T) -> Result<T> {
        let fastest = self.rates().filter_map(|(rate, ..)| rate.number()).fold(0.0, f64::max);
        let mut sources = Vec::from_iter(self.varying());
        let fault = loop {
            let rates = Vec::from_iter(sources.iter().map(|&(rate, ..)| rate));
            match TimeCourse::of(&rates, fastest, time) {
                Ok(course) => return Ok(read(course)),
                Err(Fault::Invalid { rate, .. }) if sources[rate].1.is_guide => {
                    sources.remove(rate)
                }
                Err(fault) => break fault,
            };
        };
        let source = |rate: usize| sources[rate];
        Err(match fault {
            Fault::Invalid { rate, time } => source(rate).1.refusal(source(rate).2, time),
            Fault::TooManyParts { rate, limit, may_jump } => Error::input(format!(
                "{}: after t = {time} its rate changes too fast to follow, with over the limit of \
                 {limit} parts in a generation; write its mean, or stretch the time{}",
                source(rate).1.title,
                if may_jump {
                    ". If a comparison's sides stay equal, compare t with a number"
                } else {
                    ""
                }
            )),
        })
    }

    /// The duration of each stretch of the generation that begins at this `time`.
    pub fn durations(&self, time: u64) -> Result<Vec<f64>> {
        self.with_course(time, |course| course.stretches.iter().map(|part| part.duration).collect())
    }

    /// The table of each class, if the [`BoundRules::varying`] rates have these `values`.
    fn tables_with(&self, mut values: impl Iterator<Item = f64>) -> Vec<EventTable> {
        let table = |class: usize| {
            let events = self.rules.iter().flat_map(|rule| {
                let rate = rule.by_class[class].number().or_else(|| values.next());
                let rate = rate.expect("each varying rate has a value");
                rule.transitions.iter().map(move |&transition| Event { transition, rate })
            });
            EventTable::new(self.states, events)
        };
        (0..self.rules[0].by_class.len()).map(table).collect()
    }
}

impl Reactions for BoundRules {
    fn tables(&self) -> Vec<EventTable> {
        self.tables_with(self.varying().map(|(rate, ..)| rate.at(0.0)))
    }

    fn transitions(&self) -> Vec<Transition> {
        let is_off = |rate: &Expression| rate.number().is_some_and(|value| value <= 0.0);
        let acting = self.rules.iter().filter(|rule| !rule.by_class.iter().all(is_off));
        acting.flat_map(|rule| rule.transitions.clone()).collect()
    }

    fn depends_on_time(&self) -> bool {
        self.varying().next().is_some()
    }

    fn stretches(&self, time: u64) -> Box<dyn Iterator<Item = (f64, Vec<EventTable>)> + '_> {
        let stretches = self.with_course(time, |course| course.stretches);
        let stretches = stretches.expect("the generation has been checked").into_iter();
        Box::new(stretches.map(|part| (part.duration, self.tables_with(part.rates.into_iter()))))
    }

    fn check(&self, times: RangeInclusive<u64>, mut effort: u64) -> Result<()> {
        let nodes: u64 = self.varying().map(|(rate, ..)| rate.parts().len() as u64).sum();
        for time in times.take_while(|_| nodes > 0) {
            let parts = self.with_course(time, |course| course.parts as u64 + 1)?;
            let Some(left) = effort.checked_sub(parts * nodes * NODE_EFFORT) else { break };
            effort = left;
        }
        Ok(())
    }

    fn aliased_rule(&self, steps: RangeInclusive<u64>) -> Option<&str> {
        let mut aliased = self.varying().filter(|(rate, ..)| is_aliased(rate, steps.clone()));
        aliased.next().map(|(_, rule, _)| &*rule.title)
    }
}
