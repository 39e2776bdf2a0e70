//! Rules whose rates read the cells, or that are updated synchronously, as the [`Reactions`] of a
//! process.
//!
//! Such a rate is another function of time in each neighbourhood. So a generation is cut into
//! stretches by the rates in a sample of neighbourhoods, and by their parts that depend on `t` alone.
//! Each half of a stretch then holds `t` at
//! one node of the two-point Gauss-Legendre rule, which keeps the integral of every rate.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::rates::{BoundRules, RuleRates};
use super::syntax::Mistake;
use super::{Context, ParameterValues, Rule, Rules};
use crate::error::{Result, refuse};
use crate::kinetics::formula::{Binary, Expression, Unary};
use crate::kinetics::neighbourhood::{self, Course, Plan, RuleSet};
use crate::kinetics::{Conditions, Event, EventTable, Moment, Reactions, Transition, Update};

/// The places of the two-point Gauss-Legendre rule, from 0 to 1.
const NODES: [f64; 2] = [0.211_324_865_405_187_1, 0.788_675_134_594_812_9];

#[derive(Debug)]
pub struct NeighbourhoodReactions {
    /// The plan at time 0.
    plan: Arc<Plan>,
    /// The rates that depend on continuous time, each in a sample of neighbourhoods.
    sample: BoundRules,
}

impl NeighbourhoodReactions {
    /// Binds the `rules` to the parameters' `values`, which tell this many `classes` apart.
    pub fn new(
        rules: &Rules,
        values: &ParameterValues,
        classes: usize,
        Context { geometry, exchange, update, has_vacancies, .. }: Context,
    ) -> Result<Self> {
        if update == Update::Synchronous {
            check_synchronous(rules, exchange)?;
        }
        let value = |name: &str| super::definitions::by_class(&values[name]);
        let bind = |rule: &Rule| neighbourhood::Rule {
            title: rule.source.place(rule.rate_length),
            transitions: rule.transitions.clone(),
            rate: rule.rate.bound(&value),
        };
        let (names, bound) = (rules.names.clone(), rules.rules.iter().map(bind).collect());
        let set = RuleSet::new(bound, names, classes, exchange, geometry, update)?;
        let plan = Arc::new(Plan::new(Arc::new(set))?);
        let rates = |title, rate, is_guide| RuleRates {
            title,
            transitions: Vec::new(),
            by_class: vec![rate],
            is_guide,
        };
        // If a probe may never arise, a rate that is invalid there is no fault.
        let of_course = |Course { title, rate }| match !plan.has_real_probes() {
            true => {
                rates(title, Expression::binary(Binary::Max, rate, Expression::Number(0.0)), true)
            }
            false => rates(title, rate, false),
        };
        let courses = plan.probe(has_vacancies)?.into_iter().map(of_course);
        let parts =
            parts_in_time(&plan.rules).into_iter().map(|(title, part)| rates(title, part, true));
        // The constant rates tell how fast the world can follow the others.
        let rules = courses.chain(parts).chain([rates(
            String::new(),
            Expression::Number(plan.rate),
            false,
        )]);
        let sample = BoundRules { states: plan.rules.states(), rules: rules.collect() };
        Ok(Self { plan, sample })
    }
}

/// The largest parts of the rates that depend on continuous time alone, each with its rule's title.
/// They are mapped to values from 1 to 3, which jump and vary where they do.
fn parts_in_time(rules: &RuleSet) -> Vec<(String, Expression)> {
    let reads_site =
        |part: &Expression| part.is_of_cells() || matches!(part, Expression::ByClass(_));
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for rule in rules.rules.iter().filter(|_| !rules.is_synchronous()) {
        let mut open = vec![&rule.rate];
        while let Some(part) = open.pop() {
            if part.has(reads_site) {
                open.extend(part.operands());
            } else if part.depends_on_time() {
                let part = part.replaced(&mut |part| {
                    matches!(part, Expression::Time(_)).then_some(Expression::Time(0))
                });
                if seen.insert(format!("{part:?}")) {
                    let bounded = Expression::Unary(Unary::Tanh, Box::new(part));
                    found.push((
                        rule.title.clone(),
                        Expression::binary(Binary::Add, Expression::Number(2.0), bounded),
                    ));
                }
            }
        }
    }
    found
}

/// If all sites act at once, each may change only itself.
fn check_synchronous(rules: &Rules, exchange: f64) -> Result<()> {
    if exchange > 0.0 {
        refuse!(
            "under `update` synchronous, only the site that acts can change; leave out `exchange` \
             and `mobility`"
        );
    }
    let changes_neighbour = |transition: &Transition| matches!(transition, Transition::Pair { from, to } if from[1] != to[1]);
    let Some(Rule { source, .. }) =
        rules.rules.iter().find(|rule| rule.transitions.iter().any(changes_neighbour))
    else {
        return Ok(());
    };
    let advice = "under `update` synchronous, only the site that acts can change; write that site \
                  first, as in 0 A -> A A";
    Err(source.refusal(Mistake { rest: source.text.len(), advice: advice.to_owned() }))
}

impl Reactions for NeighbourhoodReactions {
    fn tables(&self) -> Vec<EventTable> {
        let Plan { rules, highest, .. } = &*self.plan;
        let events = rules.rules.iter().zip(highest).flat_map(|(rule, &rate)| {
            rule.transitions.iter().map(move |&transition| Event { transition, rate })
        });
        vec![EventTable::new(rules.states(), events); rules.classes]
    }

    fn transitions(&self) -> Vec<Transition> {
        self.plan.rules.possible(!0).to_vec()
    }

    /// In imitation it is the prey that acts, and takes on another species.
    fn attacks(&self) -> Vec<(u8, u8)> {
        let conversion = |transition: &Transition| match transition.sides().map(|side| side[0]) {
            [prey @ (1..), predator @ (1..)] if prey != predator => Some((predator, prey)),
            _ => None,
        };
        let attack = |transition: &Transition| transition.attack().or(conversion(transition));
        self.transitions().iter().filter_map(attack).collect()
    }

    fn plan(&self) -> Option<&Arc<Plan>> {
        Some(&self.plan)
    }

    fn depends_on_time(&self) -> bool {
        self.plan.rules.depends_on_time
    }

    fn moments(&self, time: u64) -> Vec<Moment> {
        let durations = self.sample.durations(time).expect("the generation has been checked");
        let (mut start, mut moments) = (time as f64, Vec::new());
        for whole in durations {
            let half = |node| Moment { duration: whole / 2.0, time: start + node * whole };
            moments.extend(NODES.map(half));
            start += whole;
        }
        moments
    }

    fn check(&self, times: RangeInclusive<u64>, effort: u64) -> Result<()> {
        self.sample.check(times, effort)
    }

    fn aliased_rule(&self, steps: RangeInclusive<u64>) -> Option<&str> {
        self.sample.aliased_rule(steps)
    }
}
