//! The intervals of a tick's events, for every neighbourhood of its two cells.
//!
//! Neighbourhoods in which a site has the same state, and gives the rates the same values, have one
//! *profile*. Each two profiles have a row of intervals.

use std::collections::HashMap;

use super::guide::{Guide, PackedChange, UNDECIDED, unpacked};
use super::rule_set::{Change, Event, RuleSet};
use super::site_table::{Level, SiteTable};
use super::tick::{FAULT, NO_CHANGE, intervals, number};
use crate::kinetics::formula::Expression;
use crate::kinetics::is_valid_rate;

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
    guide: Guide,
    /// The rate of a site's clock: the highest total of a row, or 1 under synchronous updating.
    pub rate: f64,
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
                if is_valid_rate(rate) {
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
        let ends = rows.iter().map(|&(end, _)| end).filter(|end| end.is_finite());
        let rate = match ends.fold(0.0, f64::max) {
            _ if rules.is_synchronous() => 1.0,
            // The clock must tick for an invalid rate to be met, even if no valid one needs it.
            0.0 if rows.iter().any(|&(_, change)| change == FAULT) => 1.0,
            highest_total => highest_total,
        };
        let guide = Guide::new(starts.iter().map(|&start| &rows[start as usize..][..=width]), rate);
        let (partners, levels) = (partners.len(), table.levels);
        Some(Self { levels, profiles, partners, starts, rows, width, guide, rate, highest })
    }

    pub fn has_fault(&self) -> bool {
        self.rows.iter().any(|&(_, change)| change == FAULT)
    }

    /// Whether the neighbour's index matters.
    #[inline(always)]
    pub fn has_pairs(&self) -> bool {
        self.partners > 1
    }

    /// The number of the row of two cells that have these indices.
    #[inline(always)]
    fn row(&self, [site, other]: [usize; 2]) -> usize {
        let partner = if self.has_pairs() { usize::from(self.profiles[other]) } else { 0 };
        usize::from(self.profiles[site]) * self.partners + partner
    }

    fn intervals(&self, row: usize) -> &[(f64, Change)] {
        &self.rows[self.starts[row] as usize..][..=self.width]
    }

    /// The change at a tick whose cells have these `indices`, if the highest byte of its word tells.
    #[inline(always)]
    pub fn guided_change(&self, indices: [usize; 2], bucket: u8) -> PackedChange {
        self.guide.change(self.row(indices), bucket)
    }

    /// The change at a tick whose cells have these `indices`, or [`FAULT`]. `bucket` is the highest
    /// byte of its `word`, which is seldom needed.
    #[inline(always)]
    pub fn change(&self, indices: [usize; 2], bucket: u8, word: impl FnOnce() -> u64) -> Change {
        let row = self.row(indices);
        match self.guide.change(row, bucket) {
            UNDECIDED => self.search(row, word),
            change => unpacked(change),
        }
    }

    #[cold]
    #[inline(never)]
    fn search(&self, row: usize, word: impl FnOnce() -> u64) -> Change {
        let (intervals, number) = (self.intervals(row), number(word(), self.rate));
        intervals[intervals.partition_point(|&(end, _)| end <= number)].1
    }

    /// For each index, the bits of its site's state that flip, if no draw can make those differ.
    pub fn certain_changes(&self) -> impl Iterator<Item = Option<u8>> {
        (0..self.profiles.len()).map(|index| {
            let mut intervals = self.intervals(self.row([index; 2])).iter();
            let &(end, change) = intervals.find(|&&(end, _)| end > 0.0)?;
            (!self.has_pairs() && end >= self.rate && change != FAULT).then_some(change[0])
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.profiles[..])
            + size_of_val(&self.starts[..])
            + size_of_val(&self.rows[..])
            + self.guide.bytes()
    }
}
