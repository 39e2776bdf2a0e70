//! The rules at one moment, compiled: the rate of a site's clock, and the outcome of a tick.

use std::sync::Arc;

use super::bounds::Analysis;
use super::bytes::ByteLevels;
use super::evaluate::{Evaluator, share};
use super::outcomes::Outcomes;
use super::rule_set::{Change, Event, RuleSet, busiest};
use super::site_table::{self, SiteTable};
use super::sites::Sites;
use super::tick::{FAULT, Fault, NO_CHANGE, SLACK, intervals, number};
use crate::error::{Result, refuse};
use crate::kinetics::formula::{Expression, Interval};
use crate::kinetics::{HIGHEST_RATE, is_valid_rate};

/// The operations that may go into the tables of whole rates, and again into those of parts. They
/// take about a tenth of a second.
pub(super) const EFFORT: usize = 20_000_000;

/// The most parts of the rates that get a table of their own.
const MOST_PARTS: usize = 64;

#[derive(Debug)]
pub struct Plan {
    pub rules: Arc<RuleSet>,
    /// Each rule's rate at this moment.
    pub rates: Vec<Expression>,
    /// The events of each [`RuleSet::pair`] of cells.
    events: Vec<Vec<Event>>,
    /// The rate of a site's clock. It is 1 under synchronous updating.
    pub rate: f64,
    /// A bound on each rule's rate.
    pub highest: Vec<f64>,
    /// Whether a tick may meet an invalid rate.
    pub may_fail: bool,
    /// For each [code](RuleSet::code) of a site, the set of its neighbour's codes that any event fits.
    pub partners: [u32; 32],
    /// Roughly how many times as long as a tick of pair rules one of its ticks may take.
    pub cost: f64,
    method: Method,
    /// The levels of the [`Outcomes`], if they are small enough for vectors of bytes.
    pub byte_levels: Option<ByteLevels>,
}

#[derive(Debug)]
enum Method {
    Table(Outcomes),
    /// The rates are evaluated, but some of their parts are inputs that have tables.
    Walk {
        rates: Vec<Expression>,
        tables: Vec<SiteTable>,
        /// The set of the states in which a site does nothing while all its neighbours are like it.
        quiet: u16,
    },
}

/// The states in which no event of a site has a rate if all its neighbours have that state too.
/// Imitation is so, and then the inside of a domain needs no evaluation.
fn quiet_states(rules: &RuleSet, rates: &[Expression], events: &[Vec<Event>]) -> u16 {
    let is_quiet = |&state: &u8| {
        let analysis = Analysis::new(rules, !0, &[]).amid(state, rates);
        let own =
            events[rules.pair([rules.kind(0, state); 2])].iter().filter_map(|event| event.rule);
        own.map(|rule| analysis.at(&rates[rule], [state; 2])).all(Interval::is_zero)
    };
    let states = (0..rules.states() as u8).filter(|_| rules.reach > 1);
    states.filter(is_quiet).fold(0, |set, state| set | 1 << state)
}

/// The `rates` with inputs in place of the parts that read only a site and its neighbours, and those
/// parts with their tables.
pub(super) fn with_tables(
    rates: &[Expression],
    rules: &RuleSet,
) -> (Vec<Expression>, Vec<(Expression, SiteTable)>) {
    let (mut parts, mut effort) = (Vec::<(Expression, SiteTable)>::new(), EFFORT);
    let mut take_out = |part: &Expression| {
        let is_near = !part.has(Expression::is_other) && part.nesting(Expression::is_fold) == 1;
        let known = parts.iter().position(|(known, _)| known == part);
        if is_near && known.is_none() && parts.len() < MOST_PARTS {
            let table = SiteTable::of(std::slice::from_ref(part), rules, &mut effort)?;
            parts.push((part.clone(), table));
            return Some(Expression::Input(parts.len() - 1));
        }
        known.map(Expression::Input)
    };
    (rates.iter().map(|rate| rate.replaced(&mut take_out)).collect(), parts)
}

impl Plan {
    /// The plan at time 0.
    pub fn new(rules: Arc<RuleSet>) -> Result<Self> {
        let rates = Self::rates_at(&rules, 0.0, &[]);
        Self::with_rates(rules, rates)
    }

    /// The rates at a `time`. If there is a `tally` of the kinds, it fixes the shares too.
    pub fn rates_at(rules: &RuleSet, time: f64, tally: &[u64]) -> Vec<Expression> {
        let mut value = |part: &Expression| match *part {
            Expression::Time(_) => Some(Expression::Number(time)),
            Expression::Share(state) if !tally.is_empty() => {
                Some(Expression::Number(share(rules, tally, state)))
            }
            _ => None,
        };
        rules.rules.iter().map(|rule| rule.rate.replaced(&mut value)).collect()
    }

    /// It fails if a rate has no bound.
    pub fn with_rates(rules: Arc<RuleSet>, rates: Vec<Expression>) -> Result<Self> {
        let are_shared = !rules.is_synchronous() && rules.geometry.has_even_bonds();
        let (events, mut effort) = (rules.events(are_shared), EFFORT);
        let (events, rate, highest, method) =
            match Outcomes::new(&rules, &rates, &events, &mut effort) {
                Some(table) => (events, table.rate, table.highest.clone(), Method::Table(table)),
                None => {
                    let (events, (walked, parts)) =
                        (rules.events(false), with_tables(&rates, &rules));
                    let (rate, highest) = bounds(&rules, &rates, &events, &parts)?;
                    let tables = parts.into_iter().map(|(_, table)| table).collect();
                    let quiet = quiet_states(&rules, &rates, &events);
                    (events, rate, highest, Method::Walk { rates: walked, tables, quiet })
                }
            };
        let (may_fail, byte_levels) = match &method {
            Method::Table(table) => (table.has_fault(), ByteLevels::of(&table.levels, &rules)),
            Method::Walk { .. } => (true, None),
        };
        let directions = rules.geometry.usual_directions().max(2);
        let cost = match &method {
            Method::Table(_) => 2.0 + (directions as f64).powi(rules.reach as i32) / 4.0,
            Method::Walk { rates, .. } => 2.0 + busiest(&events, rates, directions).0 as f64,
        };
        let mut partners = [0; 32];
        for (pair, _) in events.iter().enumerate().filter(|(_, events)| !events.is_empty()) {
            partners[pair / rules.kinds_in_class()] |= 1 << (pair % rules.kinds_in_class());
        }
        Ok(Self {
            rules,
            rates,
            events,
            rate,
            highest,
            may_fail,
            partners,
            cost,
            method,
            byte_levels,
        })
    }

    /// The table of the whole rates, if they have one.
    #[inline(always)]
    pub fn outcomes(&self) -> Option<&Outcomes> {
        if let Method::Table(table) = &self.method { Some(table) } else { None }
    }

    /// The memory of its tables.
    pub fn bytes(&self) -> usize {
        match &self.method {
            Method::Table(table) => table.bytes(),
            Method::Walk { tables, .. } => tables.iter().map(SiteTable::bytes).sum(),
        }
    }

    /// The change at a tick of these two `cells`, or [`FAULT`]. `tally` has the number of sites of each
    /// kind, if the rules need it. `bucket` is the highest byte of the tick's `word`.
    #[inline(always)]
    pub fn change<S: Sites>(
        &self,
        sites: &S,
        cells: [usize; 2],
        tally: &[u64],
        bucket: u8,
        word: impl FnOnce() -> u64,
    ) -> Change {
        match &self.method {
            Method::Table(table) => {
                let site = site_table::index(&table.levels, sites, cells[0]);
                let other = match table.has_pairs() {
                    true => site_table::index(&table.levels, sites, cells[1]),
                    false => 0,
                };
                table.change([site, other], bucket, word)
            }
            Method::Walk { rates, tables, quiet } => {
                let evaluator = Evaluator { rules: &self.rules, sites, tally, tables };
                let state = self.rules.state(sites.kind(cells[0]));
                if state.is_some_and(|state| quiet >> state & 1 == 1)
                    && evaluator.count(cells[0], state) == evaluator.count(cells[0], None)
                {
                    return NO_CHANGE;
                }
                self.walk(&evaluator, rates, cells, word()).unwrap_or(FAULT)
            }
        }
    }

    /// The set of the states in which a site does nothing while all its neighbours are like it. It
    /// is empty where looking at those would save no time.
    pub fn quiet_states(&self) -> u16 {
        if let Method::Walk { quiet, .. } = self.method { quiet } else { 0 }
    }

    /// The rate of an `event` of a rule at two `cells`. It holds on a graph of any degrees. It explains
    /// a rate that is invalid or over a `bound`.
    pub fn rate_of<S: Sites>(
        &self,
        sites: &S,
        event: Event,
        cells: [usize; 2],
        tally: &[u64],
        bound: f64,
    ) -> Result<f64> {
        let are_tables_valid = self.rules.geometry.graph.is_none_or(|degrees| degrees.are_known);
        let (rates, tables) = match &self.method {
            Method::Walk { rates, tables, .. } if are_tables_valid => (rates, &tables[..]),
            _ => (&self.rates, &[][..]),
        };
        let evaluator = Evaluator { rules: &self.rules, sites, tally, tables };
        let rate =
            event.rule.map_or(self.rules.exchange, |rule| evaluator.value(&rates[rule], cells));
        if is_valid_rate(rate) && rate <= bound * (1.0 + SLACK) {
            return Ok(rate.max(0.0));
        }
        Err(evaluator.explain(Fault { event, rate, total: rate }, &self.rates, cells))
    }

    /// The definition that [`Plan::change`] must match. It uses no table, and explains a fault.
    pub fn plain_change<S: Sites>(
        &self,
        sites: &S,
        cells: [usize; 2],
        tally: &[u64],
        word: u64,
    ) -> Result<Change> {
        let evaluator = Evaluator { rules: &self.rules, sites, tally, tables: &[] };
        (self.walk(&evaluator, &self.rates, cells, word))
            .map_err(|fault| evaluator.explain(fault, &self.rates, cells))
    }

    #[inline(never)]
    fn walk<S: Sites>(
        &self,
        evaluator: &Evaluator<S>,
        rates: &[Expression],
        [site, other]: [usize; 2],
        word: u64,
    ) -> Result<Change, Fault> {
        let pair = self.rules.pair([evaluator.sites.kind(site), evaluator.sites.kind(other)]);
        let (number, mut chosen) = (number(word, self.rate), None);
        let rate = |rule: usize, is_mirrored| {
            evaluator.value(&rates[rule], if is_mirrored { [other, site] } else { [site, other] })
        };
        let choose = |end, change| chosen = chosen.or((number < end).then_some(change));
        intervals(&self.rules, &self.events[pair], self.rate, rate, choose)?;
        Ok(chosen.unwrap_or(NO_CHANGE))
    }
}

/// Bounds on the total rate of any two cells and on each of the `rates`, by interval arithmetic.
fn bounds(
    rules: &RuleSet,
    rates: &[Expression],
    events: &[Vec<Event>],
    parts: &[(Expression, SiteTable)],
) -> Result<(f64, Vec<f64>)> {
    if rules.is_synchronous() {
        return Ok((1.0, vec![1.0; rates.len()]));
    }
    let analysis = Analysis::new(rules, !0, parts);
    let (mut highest_total, mut highest) = (0.0f64, vec![0.0f64; rates.len()]);
    for (pair, events) in events.iter().enumerate() {
        let Some(site) = rules.state(pair / rules.kinds_in_class()) else { continue };
        let (states, mut total) =
            ([site, rules.state(pair % rules.kinds_in_class()).unwrap_or(site)], 0.0);
        for event in events {
            total += event.rule.map_or(rules.exchange, |rule| {
                let bound = analysis.at(&rates[rule], states).high.max(0.0);
                highest[rule] = highest[rule].max(bound);
                bound
            });
        }
        highest_total = highest_total.max(total);
    }
    if let Some(rule) = highest.iter().position(|&bound| bound > HIGHEST_RATE) {
        refuse!(
            "{}: no bound under {HIGHEST_RATE:e} is found for this rate, and the simulation needs \
             one; see that no denominator can reach 0 or change its sign, or write min(10, ...)",
            rules.rules[rule].title
        );
    }
    // The clock must tick for a negative rate to be met, even if no valid one needs it.
    Ok((if highest_total > 0.0 { highest_total } else { 1.0 }, highest))
}
