//! The events that a site can start, and their rates. A *channel* is one event with any of the
//! neighbours that fit it. Its rate is the mean of the event's rate over all the places that the site picks from.

use std::sync::Arc;

use super::cells::CountedCells;
use crate::error::Result;
use crate::geometry::Adjacency;
use crate::kinetics::formula::{Expression, Fold};
use crate::kinetics::neighbourhood::{Change, Event, Plan, Sites};
use crate::kinetics::plans::Plans;
use crate::kinetics::{Process, Transition};
use crate::random::Draws;
use crate::simd::members;

#[derive(Clone, Copy)]
enum Rate {
    Constant(f64),
    /// The rate of the rule with this number, which is the same with every neighbour that fits.
    OfSite(usize),
    /// The rate of a rule that reads the neighbour's side too.
    OfPair(usize),
    /// The rate of a rule that depends on the whole world, and the bound that stands in for it.
    Bounded(usize, f64),
}

#[derive(Clone, Copy)]
struct Channel {
    /// The state that the neighbour must have, if the event involves one.
    partner: Option<u8>,
    change: Change,
    rate: Rate,
}

#[derive(Clone)]
pub struct Channels {
    /// The channels of each kind of site.
    of_kind: Vec<Vec<Channel>>,
    /// If all rates are constant, a site's total is linear in the counts around it. For each kind this
    /// then has a row: the rate that the site has alone, and that with a neighbour in each watched state.
    linear: Vec<f64>,
    plan: Option<Arc<Plan>>,
    is_well_mixed: bool,
    /// The set of the states whose numbers among a site's neighbours the rates need.
    pub watched: u16,
    /// A site's rate depends on no cell that is more than this many steps away.
    pub reach: usize,
    /// Roughly how many times as long as one of constants a site's rate takes to work out.
    pub cost: usize,
}

/// An event that happens: the numbers of its two cells, and their change.
pub type Happening = ([usize; 2], Change);

impl Channels {
    /// The channels of a `process` in a run that has this `adjacency`. It fails if a rate needs a
    /// bound there, and has none.
    pub fn new(process: &Process, adjacency: &Adjacency) -> Result<Self> {
        let (states, is_well_mixed) =
            (process.names.len() as u8 + 1, adjacency.geometry.is_well_mixed());
        let plan = match process.reactions.plan() {
            Some(plan) if plan.rules.needs_tally => {
                Plans::on(process, adjacency).map(Plans::first).transpose()?
            }
            plan => plan.cloned(),
        };
        let of_kind = vec![Vec::new(); process.classes * usize::from(states + 1)];
        let cost = plan.as_ref().map_or(1, |plan| 1 + plan.rules.operations / 4);
        let mut all = Self {
            of_kind,
            linear: Vec::new(),
            plan: plan.clone(),
            is_well_mixed,
            watched: 0,
            reach: 0,
            cost,
        };
        for (class, table) in process.reactions.tables().into_iter().enumerate() {
            let kind = |state: u8| class * usize::from(states + 1) + usize::from(state) + 1;
            let mut add = |transition: Transition, rate| {
                all.add(kind(transition.sides()[0][0]), transition, rate)
            };
            for [a, b] in table.pairs().filter(|_| process.exchange > 0.0) {
                add(
                    Transition::Pair { from: [a, b], to: [b, a] },
                    Rate::Constant(process.exchange),
                );
            }
            let Some(plan) = &plan else {
                table
                    .events
                    .iter()
                    .for_each(|event| add(event.transition, Rate::Constant(event.rate)));
                continue;
            };
            for (number, (rule, formula)) in plan.rules.rules.iter().zip(&plan.rates).enumerate() {
                let is_of_neighbours = formula.has(|part| part.is_fold() || part.is_other());
                let rate = match formula.has(Expression::is_share)
                    || (is_well_mixed && is_of_neighbours)
                {
                    true => Rate::Bounded(number, plan.highest[number]),
                    false if formula.has(Expression::is_other) => Rate::OfPair(number),
                    false => Rate::OfSite(number),
                };
                rule.transitions.iter().for_each(|&transition| add(transition, rate));
            }
        }
        for formula in plan.iter().flat_map(|plan| &plan.rates) {
            all.reach = all.reach.max(formula.reach());
            for part in formula.parts() {
                if let Expression::Fold(Fold::Sum, operand) = part
                    && let Expression::Is(state) = **operand
                {
                    all.watched |= 1 << state;
                }
            }
        }
        if is_well_mixed {
            (all.watched, all.reach) = (0, 0);
        } else if plan.is_none() {
            all.linear = all.of_kind.iter().flat_map(|channels| all.linear_row(channels)).collect();
        }
        Ok(all)
    }

    /// The row of `linear` for a kind that has these `channels`.
    fn linear_row(&self, channels: &[Channel]) -> Vec<f64> {
        let total_with = |partner: Option<u8>| {
            let fitting = channels.iter().filter(|channel| channel.partner == partner);
            fitting.fold(0.0, |sum, channel| {
                if let Rate::Constant(rate) = channel.rate { sum + rate } else { sum }
            })
        };
        let partners = members(self.watched.into()).map(|state| Some(state as u8));
        [None].into_iter().chain(partners).map(total_with).collect()
    }

    /// Adds a channel to a `kind`, unless its `transition` changes nothing.
    fn add(&mut self, kind: usize, transition: Transition, rate: Rate) {
        let [from, to] = transition.sides();
        let change = [0, 1].map(|side| from.get(side).map_or(0, |before| before ^ to[side]));
        if from == to {
            return;
        }
        let partner = from.get(1).copied();
        if let Some(state) = partner {
            (self.watched, self.reach) = (self.watched | 1 << state, 1);
        }
        self.of_kind[kind].push(Channel { partner, change, rate });
    }

    /// The rate of a `rule` at two cells, which may not pass a `bound`.
    fn of_rule(
        &self,
        cells: &CountedCells,
        rule: usize,
        pair: [usize; 2],
        bound: f64,
    ) -> Result<f64> {
        let event = Event { rule: Some(rule), is_mirrored: false, weight: 1.0, change: [0; 2] };
        self.plan.as_ref().expect("the rule is a plan's").rate_of(
            cells,
            event,
            pair,
            &cells.tally,
            bound,
        )
    }

    /// The rate that the tree holds for a `channel` of a `site`.
    #[inline(always)]
    fn rate(&self, cells: &CountedCells, site: usize, channel: &Channel) -> Result<f64> {
        let (fitting, places) =
            match channel.partner.and_then(|state| cells.neighbours_in(site, state)) {
                Some(count) => (count, cells.places(site)),
                None => (1, 1.0),
            };
        let sum = match channel.rate {
            Rate::Constant(rate) | Rate::Bounded(_, rate) => rate * f64::from(fitting),
            _ if fitting == 0 => 0.0,
            Rate::OfSite(rule) => {
                self.of_rule(cells, rule, [site; 2], f64::INFINITY)? * f64::from(fitting)
            }
            Rate::OfPair(rule) => {
                self.sum_over_partners(cells, site, channel, rule, f64::INFINITY)?.0
            }
        };
        Ok(sum / places)
    }

    /// Adds up a `rule`'s rates with the neighbours that fit its `channel`, until the sum passes a
    /// `limit`. Returns the sum, and the last neighbour that has added to it.
    fn sum_over_partners(
        &self,
        cells: &CountedCells,
        site: usize,
        channel: &Channel,
        rule: usize,
        limit: f64,
    ) -> Result<(f64, usize)> {
        let mut found = Ok((0.0, site));
        cells.adjacency.for_each_neighbour(site, |other| {
            if let Ok((sum, last)) = found
                && sum <= limit
                && Some(cells.states[other]) == channel.partner
            {
                let rate = self.of_rule(cells, rule, [site, other], f64::INFINITY);
                found = rate.map(|rate| (sum + rate, if rate > 0.0 { other } else { last }));
            }
        });
        found
    }

    /// The total rate of a `site`.
    #[inline(always)]
    pub fn total(&self, cells: &CountedCells, site: usize) -> Result<f64> {
        let counts = cells.watched_around(site);
        let first = cells.kind(site) * (1 + counts.len());
        // This has no branch on the cells, which could not be predicted.
        if let Some([alone, with_partners @ ..]) = self.linear.get(first..=first + counts.len()) {
            let sum = with_partners
                .iter()
                .zip(counts)
                .fold(0.0, |sum, (rate, &count)| sum + rate * f64::from(count));
            return Ok(alone + sum / cells.places(site));
        }
        let mut total = 0.0;
        for channel in &self.of_kind[cells.kind(site)] {
            total += self.rate(cells, site, channel)?;
        }
        Ok(total)
    }

    /// Draws the event of a `site` that has this `total`. It is None if a bound has stood in for a
    /// rate, and the event does not happen.
    #[inline(always)]
    pub fn draw(
        &self,
        cells: &CountedCells,
        site: usize,
        total: f64,
        draws: &mut Draws,
    ) -> Result<Option<Happening>> {
        let (mut left, mut chosen) = (draws.fraction() * total, None);
        for channel in &self.of_kind[cells.kind(site)] {
            let rate = self.rate(cells, site, channel)?;
            if rate > 0.0 {
                (left, chosen) = (left - rate, Some((channel, rate)));
                if left < 0.0 {
                    break;
                }
            }
        }
        let (channel, rate) = chosen.expect("a site that is picked has a rate");
        let other = match (channel.partner, channel.rate) {
            (None, _) => site,
            (Some(_), _) if self.is_well_mixed => cells.adjacency.picked_by(site, draws.word()),
            (Some(_), Rate::OfPair(rule)) => {
                let limit = draws.fraction() * rate * cells.adjacency.directions(site) as f64;
                self.sum_over_partners(cells, site, channel, rule, limit)?.1
            }
            // Where few neighbours fit, this takes many draws, but the channel is picked as seldom.
            (Some(state), _) => loop {
                let other = cells.adjacency.picked_by(site, draws.word());
                if cells.states[other] == state {
                    break other;
                }
            },
        };

        let happens = match channel.rate {
            _ if channel.partner.is_some_and(|state| state != cells.states[other]) => false,
            Rate::Bounded(rule, bound) => {
                draws.fraction() * bound < self.of_rule(cells, rule, [site, other], bound)?
            }
            _ => true,
        };
        Ok(happens.then_some(([site, other], channel.change)))
    }
}
