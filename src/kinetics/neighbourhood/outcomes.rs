//! The intervals of a tick's events, for every neighbourhood of its two cells.
//!
//! Neighbourhoods in which a site has the same state, and gives the rates the same values, have one
//! *profile*. Each two profiles have a row of intervals.

use std::collections::HashMap;

use super::plan::{Change, FAULT, NO_CHANGE, intervals};
use super::rule_set::{Event, RuleSet};
use super::site_table::{Level, SiteTable};
use crate::kinetics::formula::Expression;

/// The limit on the pairs of profiles, times the events of the pair that has most.
const MOST_INTERVALS: usize = 1 << 19;

#[derive(Debug)]
pub struct Outcomes {
    /// The levels that give a site its index.
    pub levels: Vec<Level>,
    /// The profile of each index. That of a wall is 0.
    profiles: Vec<u16>,
    /// The number of profiles that the neighbour can have. It is 1 if no event involves it.
    partners: usize,
    /// For each two profiles, where their row begins.
    starts: Vec<u32>,
    /// Each row has the end and the change of `width` intervals, and then one with no end.
    rows: Vec<(f64, Change)>,
    width: usize,
    /// The highest value of each rule's rate.
    pub highest: Vec<f64>,
}

/// Takes the parts that read one site alone out of a `rate`, and adds them to the `inputs`.
fn with_inputs(rate: &Expression, inputs: &mut Vec<Expression>) -> Expression {
    rate.replaced(&mut |part| {
        let is_of_one_site = part.number().is_none() && !part.has(Expression::is_other);
        is_of_one_site.then(|| part.input_among(inputs))
    })
}

impl Outcomes {
    /// The table for these `rates` of the `rules`, which have these `events` for each pair of cells.
    /// It gives up if the table would be too large, or if it has used up the `effort`.
    pub fn new(
        rules: &RuleSet,
        rates: &[Expression],
        events: &[Vec<Event>],
        effort: &mut usize,
    ) -> Option<Self> {
        let mut inputs = Vec::new();
        let formulas = Vec::from_iter(rates.iter().map(|rate| with_inputs(rate, &mut inputs)));
        let table = SiteTable::of(&inputs, rules, effort)?;

        // The code and the inputs of each profile.
        let (mut found, mut numbers) = (vec![(0, &[][..])], HashMap::new());
        let profile = |(index, entry): (usize, Option<_>)| {
            let Some(values): Option<&[f64]> = entry else { return 0 };
            let code = rules.code(index / table.per_kind);
            *numbers.entry((code, bytemuck::cast_slice::<_, u64>(values))).or_insert_with(|| {
                found.push((code, values));
                (found.len() - 1) as u16
            })
        };
        let profiles = Vec::from_iter(table.entries().enumerate().map(profile));
        let partners = &found[..if rules.has_pairs { found.len() } else { 1 }];
        let width = events.iter().map(Vec::len).max().unwrap_or(0);
        if found.len() * partners.len() * width.max(1) > MOST_INTERVALS {
            return None;
        }

        let costs = Vec::from_iter(formulas.iter().map(|formula| formula.parts().len()));
        let (mut starts, mut highest) = (Vec::new(), vec![0.0f64; rates.len()]);
        let mut rows = vec![(f64::INFINITY, NO_CHANGE); width + 1];
        for (&(code, here), &(other_code, there)) in
            found.iter().flat_map(|site| partners.iter().map(move |other| (site, other)))
        {
            let (events, start) = (&events[rules.pair([code, other_code])], rows.len());
            starts.push(if events.is_empty() { 0 } else { start as u32 });
            if events.is_empty() {
                continue;
            }
            let cost = events.iter().map(|event| event.rule.map_or(1, |rule| costs[rule]));
            *effort = effort.checked_sub(cost.sum())?;
            let rate = |rule: usize, is_mirrored| {
                let [actor, picked] = if is_mirrored { [there, here] } else { [here, there] };
                let rate = formulas[rule].value(&|term| match term {
                    Expression::Other(operand) => operand.with_inputs(picked),
                    input => input.with_inputs(actor),
                });
                if crate::kinetics::is_valid_rate(rate) {
                    highest[rule] = highest[rule].max(rate);
                }
                rate
            };
            let add = |end, change| rows.push((end, change));
            if intervals(rules, events, f64::INFINITY, rate, add).is_err() {
                rows.truncate(start);
                rows.push((f64::INFINITY, FAULT));
            }
            rows.resize(start + width + 1, (f64::INFINITY, NO_CHANGE));
        }
        let (partners, levels) = (partners.len(), table.levels);
        Some(Self { levels, profiles, partners, starts, rows, width, highest })
    }

    /// The highest total rate of a row.
    pub fn highest_total(&self) -> f64 {
        self.rows.iter().map(|&(end, _)| end).filter(|end| end.is_finite()).fold(0.0, f64::max)
    }

    pub fn has_fault(&self) -> bool {
        self.rows.iter().any(|&(_, change)| change == FAULT)
    }

    /// Whether the neighbour's index matters.
    #[inline(always)]
    pub fn has_pairs(&self) -> bool {
        self.partners > 1
    }

    #[inline(always)]
    fn row(&self, [site, other]: [usize; 2]) -> &[(f64, Change)] {
        let partner = if self.has_pairs() { usize::from(self.profiles[other]) } else { 0 };
        let start = self.starts[usize::from(self.profiles[site]) * self.partners + partner];
        &self.rows[start as usize..][..self.width + 1]
    }

    /// The change at a tick whose cells have these `indices`, and that has drawn this `number`.
    #[inline(always)]
    pub fn change(&self, indices: [usize; 2], number: f64) -> Change {
        let row = self.row(indices);
        let passed = match *row {
            [(first, _), _] => usize::from(number >= first),
            [(first, _), (second, _), _] => {
                usize::from(number >= first) + usize::from(number >= second)
            }
            _ => row.iter().map(|&(end, _)| usize::from(number >= end)).sum(),
        };
        row[passed].1
    }

    /// For each index, the change that any number below 1 gives its site, if that is the same
    /// whatever its neighbour and the number.
    pub fn certain_changes(&self) -> impl Iterator<Item = Option<u8>> {
        (0..self.profiles.len()).map(|index| {
            let [low, high] = [0.0, 1f64.next_down()].map(|number| self.change([index; 2], number));
            let ends_within = self.row([index; 2]).iter().any(|&(end, _)| 0.0 < end && end < 1.0);
            (!self.has_pairs() && low == high && low != FAULT && !ends_within).then_some(low[0])
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.profiles[..])
            + size_of_val(&self.starts[..])
            + size_of_val(&self.rows[..])
    }
}
