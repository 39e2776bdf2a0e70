//! The value of a rate on the cells, by a walk over its tree.

use super::rule_set::RuleSet;
use super::site_table::SiteTable;
use super::sites::{Kinds, MOST_TABULATED, Sites};
use crate::kinetics::formula::{Expression, Fold};

pub struct Evaluator<'a, S> {
    pub rules: &'a RuleSet,
    pub sites: &'a S,
    /// The number of sites of each kind, if the rules [need it](RuleSet::needs_tally).
    pub tally: &'a [u64],
    /// The tables of the parts that have been taken out of the rates. The reference has none.
    pub tables: &'a [SiteTable],
}

impl<S: Sites> Evaluator<'_, S> {
    /// The value of an `expression` at a `site` that has picked the `other`.
    pub fn value(&self, expression: &Expression, [site, other]: [usize; 2]) -> f64 {
        let Self { rules, sites, .. } = self;
        expression.value(&|term| match term {
            Expression::Input(table) => self.tables[*table].first_value(*sites, site),
            Expression::Is(state) => (rules.state(sites.kind(site)) == Some(*state)).into(),
            Expression::ByClass(values) => values[sites.kind(site) / rules.kinds_in_class()],
            Expression::Share(state) => share(rules, self.tally, *state),
            Expression::Other(operand) => self.value(operand, [other; 2]),
            Expression::Fold(fold, operand) if rules.geometry.is_well_mixed() => {
                self.over_all_others(*fold, operand, sites.kind(site))
            }
            Expression::Fold(fold, operand) => match (fold, &**operand) {
                (Fold::Sum, Expression::Is(state)) => self.count(site, Some(*state)) as f64,
                (Fold::Sum, Expression::Number(1.0)) => self.count(site, None) as f64,
                _ => self.over_neighbours(*fold, operand, site),
            },
            _ => unreachable!("the time and the parameters have been given their values"),
        })
    }

    /// The number of a `site`'s neighbours that are in a `state`, or in any.
    #[inline]
    pub fn count(&self, site: usize, state: Option<u8>) -> usize {
        self.sites.known_count(site, state).unwrap_or_else(|| {
            let mut count = 0;
            self.sites.for_each_neighbour(site, |_, kind| {
                count += usize::from(state.is_none() | (self.rules.state(kind) == state));
            });
            count
        })
    }

    fn over_neighbours(&self, fold: Fold, operand: &Expression, site: usize) -> f64 {
        let (mut values, mut count) = ([0.0; MOST_TABULATED], 0);
        self.sites.for_each_neighbour(site, |neighbour, _| {
            if count == MOST_TABULATED {
                (values[0], count) = (fold.of(&mut values), 1);
            }
            values[count] = match operand {
                Expression::Input(table) => self.tables[*table].first_value(self.sites, neighbour),
                _ => self.value(operand, [neighbour; 2]),
            };
            count += 1;
        });
        fold.of(&mut values[..count])
    }

    /// In a well-mixed world, each kind that the sites beside one of the kind `here` have, with
    /// their number.
    pub fn others(&self, here: usize) -> impl Iterator<Item = (usize, f64)> {
        let beside =
            move |(kind, all): (usize, &u64)| (kind, (all - u64::from(kind == here)) as f64);
        self.tally.iter().enumerate().skip(1).map(beside).filter(|&(_, sites)| sites > 0.0)
    }

    /// The evaluator for the sites that [`Evaluator::others`] gives.
    pub fn among_kinds(&self) -> Evaluator<'_, Kinds> {
        let Self { rules, tally, tables, .. } = *self;
        Evaluator { rules, sites: &Kinds, tally, tables }
    }

    /// A `fold` in a well-mixed world, at a site of the kind `here`.
    fn over_all_others(&self, fold: Fold, operand: &Expression, here: usize) -> f64 {
        let terms = self.others(here).map(|(kind, sites)| {
            let value = self.among_kinds().value(operand, [kind; 2]);
            if fold == Fold::Sum { sites * value } else { value }
        });
        terms.reduce(|a, b| fold.operation().of(a, b)).unwrap_or(0.0)
    }
}

/// The share of the sites that are in a `state`, from the `tally` of each kind.
pub fn share(rules: &RuleSet, tally: &[u64], state: u8) -> f64 {
    let in_classes = tally[rules.kind(0, state)..].iter().step_by(rules.kinds_in_class());
    in_classes.sum::<u64>() as f64 / rules.geometry.sites() as f64
}
