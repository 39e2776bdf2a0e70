//! Bounds on a rate over all neighbourhoods, by interval arithmetic.
//!
//! Plain intervals know nothing of a quotient whose two sides vary together, and such quotients are
//! common: a chance in proportion to fitness is one. So these facts are added, for x and y that are
//! not negative:
//!
//! - x / (x + y) is at most 1;
//! - sum(x * z) / sum(x) is a mean of z;
//! - the x of one neighbour, as in other(x), most(x) or least(x), is at most sum(x) and most(x);
//! - a site's own x is at most other(sum(x)) and other(most(x)).

use std::cell::RefCell;
use std::collections::HashMap;

use super::rule_set::RuleSet;
use super::site_table::SiteTable;
use super::sites::MOST_TABULATED;

use crate::kinetics::formula::{Binary, Expression, Fold, Interval};
use crate::simd::members;

/// The states of a site and of the neighbour that it has picked.
type States = [u8; 2];

pub struct Analysis<'a> {
    rules: &'a RuleSet,
    /// The set of the states that the world has.
    present: u16,
    /// The lowest and the highest number of a site's neighbours.
    degrees: [usize; 2],
    /// A state that all neighbours of the site that acts have, and the addresses of the folds over those.
    uniform: Option<(u8, Vec<*const Expression>)>,
    /// Parts of the rates whose values are known.
    tables: &'a [(Expression, SiteTable)],
    /// The bounds of the folds and the quotients so far, by their addresses. Else nested ones would
    /// take exponential time.
    known: RefCell<HashMap<(*const Expression, States), Interval>>,
}

fn point(value: f64) -> Interval {
    Interval::around([value])
}

/// Bounds that also hold if the value was worked out in another order, and so rounded otherwise.
fn widened(Interval { low, high, .. }: Interval) -> Interval {
    const ROUNDING: f64 = 1e-14;
    Interval::around([low - ROUNDING * low.abs(), high + ROUNDING * high.abs()])
}

/// An `expression` as a number times factors that are not numbers.
fn factors(expression: &Expression) -> (f64, Vec<&Expression>) {
    match expression {
        Expression::Number(number) => (*number, Vec::new()),
        Expression::Binary(Binary::Multiply, sides) => {
            let [(a, first), (b, second)] = sides.each_ref().map(factors);
            (a * b, [first, second].concat())
        }
        Expression::Binary(Binary::Divide | Binary::Ratio, sides) => match sides[1].number() {
            Some(divisor) => {
                let (number, rest) = factors(&sides[0]);
                (number / divisor, rest)
            }
            None => (1.0, vec![expression]),
        },
        _ => (1.0, vec![expression]),
    }
}

/// The terms of which an `expression` is the sum.
fn terms(expression: &Expression) -> Vec<&Expression> {
    match expression {
        Expression::Binary(Binary::Total, sides) => sides.iter().flat_map(terms).collect(),
        _ => vec![expression],
    }
}

impl<'a> Analysis<'a> {
    /// For a world that has no other states than the set of those `present`. The expressions that it
    /// is asked about must outlive it.
    pub fn new(rules: &'a RuleSet, present: u16, tables: &'a [(Expression, SiteTable)]) -> Self {
        let present = present & !0 >> (16 - rules.states());
        Self {
            rules,
            present,
            degrees: rules.geometry.degrees(),
            uniform: None,
            tables,
            known: RefCell::default(),
        }
    }

    pub fn with_degrees(self, degrees: [usize; 2]) -> Self {
        Self { degrees, ..self }
    }

    /// Narrows the bounds of some `rates` to sites whose neighbours all have one `state`.
    pub fn amid(self, state: u8, rates: &[Expression]) -> Self {
        let (mut open, mut folds) = (Vec::from_iter(rates), Vec::new());
        while let Some(part) = open.pop() {
            match part {
                Expression::Fold(..) => folds.push(part as *const _),
                Expression::Other(_) => {}
                _ => open.extend(part.operands()),
            }
        }
        Self { uniform: Some((state, folds)), ..self }
    }

    /// Bounds on an `expression`, at any time, at a site and a neighbour that have these `states`.
    pub fn at(&self, expression: &Expression, states @ [here, picked]: States) -> Interval {
        expression.bounds(&|part| {
            if let Some(values) = self.listed(part, here) {
                return values.filter(|value| !value.is_nan()).map(point).reduce(Interval::hull);
            }
            Some(match part {
                Expression::Time(_) => Interval::around([0.0, f64::INFINITY]),
                Expression::ByClass(values) => {
                    values.iter().copied().map(point).reduce(Interval::hull)?
                }
                Expression::Is(state) => point((*state == here).into()),
                Expression::Share(state) => Interval::around(
                    [self.present == 1 << state, self.present >> state & 1 == 1].map(f64::from),
                ),
                Expression::Other(operand) => self.at(operand, [picked; 2]),
                Expression::Fold(fold, operand) => {
                    self.remembered(part, [0; 2], || self.over_neighbours(part, *fold, operand))
                }
                Expression::Binary(Binary::Ratio, sides) => {
                    self.remembered(part, states, || self.ratio(&sides[0], &sides[1], states))
                }
                _ => return None,
            })
        })
    }

    fn remembered(
        &self,
        part: &Expression,
        states: States,
        find: impl Fn() -> Interval,
    ) -> Interval {
        let known = self.known.borrow().get(&(part as *const _, states)).copied();
        known.unwrap_or_else(|| {
            let bounds = find();
            self.known.borrow_mut().insert((part, states), bounds);
            bounds
        })
    }

    /// The values of a `part` at a site in this `state`, if it has a table.
    fn listed(&self, part: &Expression, state: u8) -> Option<impl Iterator<Item = f64>> {
        let (_, table) = self.tables.iter().find(|(known, _)| known == part)?;
        let is_of_state =
            move |index: usize| self.rules.state(index / table.per_kind) == Some(state);
        let entries = table.entries().enumerate().filter(move |&(index, _)| is_of_state(index));
        Some(entries.filter_map(|(_, values)| Some(values?[0])))
    }

    /// The states that a neighbour can have, each as if it had picked its like.
    fn neighbours(&self) -> impl Iterator<Item = States> + use<> {
        members(self.present.into()).map(|state| [state as u8; 2])
    }

    /// Bounds on a `part`, which is this `fold` of an `operand`.
    fn over_neighbours(&self, part: &Expression, fold: Fold, operand: &Expression) -> Interval {
        let only = self.uniform.as_ref().filter(|(_, folds)| folds.contains(&(part as *const _)));
        let neighbours =
            self.neighbours().filter(|states| only.is_none_or(|(state, _)| *state == states[0]));
        let each = neighbours.map(|states| self.at(operand, states)).reduce(Interval::hull);
        let (each, degrees) = (each.unwrap_or(point(0.0)), self.degrees);
        match fold {
            Fold::Sum if self.rules.geometry.is_well_mixed() || degrees[1] > MOST_TABULATED => {
                widened(
                    each.combined(Binary::Multiply, Interval::around(degrees.map(|n| n as f64))),
                )
            }
            // The ends are added up as the values are, so that they round alike.
            Fold::Sum => {
                let sums = |end: f64| {
                    Interval::around(degrees.map(|n| fold.of(&mut [end; MOST_TABULATED][..n])))
                };
                sums(each.low).hull(sums(each.high))
            }
            _ if degrees[0] == 0 => each.hull(point(0.0)),
            _ => each,
        }
    }

    /// Bounds on a quotient in which 0/0 is 0. Any other division by 0 is taken to be a fault.
    fn ratio(&self, above: &Expression, below: &Expression, states: States) -> Interval {
        let (numerator, denominator) = (self.at(above, states), self.at(below, states));
        let mut bounds = numerator.combined(Binary::Ratio, denominator);
        let may_be_zero = denominator.contains(0.0);
        if may_be_zero && denominator.low == 0.0 {
            let least = self.least_positive(below, states).min(denominator.high);
            let positive =
                numerator.combined(Binary::Ratio, Interval { low: least, ..denominator });
            bounds = positive.hull(point(0.0));
        }
        let terms = terms(below);
        if terms.iter().all(|term| self.at(term, states).low >= 0.0) {
            let of_term = |term: &&Expression| {
                let quotient = self.quotient(above, term, states);
                quotient.or_else(|| self.among_neighbours_of_other(above, term, states))
            };
            for mut quotient in terms.iter().filter_map(of_term).map(widened) {
                if may_be_zero || terms.len() > 1 {
                    quotient = quotient.hull(point(0.0));
                }
                (bounds.low, bounds.high) =
                    (bounds.low.max(quotient.low), bounds.high.min(quotient.high));
            }
        }
        Interval::around([bounds.low, bounds.high])
    }

    /// Bounds on what is left of `above` when all factors of `below` cancel, if they do.
    fn quotient(&self, above: &Expression, below: &Expression, states: States) -> Option<Interval> {
        let ((numerator, mut left), (denominator, divisors)) = (factors(above), factors(below));
        let mut bounds =
            Some(numerator / denominator).filter(|number| number.is_finite()).map(point)?;
        for divisor in divisors {
            let cancels = |(place, &factor): (usize, &&Expression)| match (factor, divisor) {
                _ if factor == divisor => Some((place, point(1.0))),
                (Expression::Fold(Fold::Sum, weighted), Expression::Fold(Fold::Sum, weight)) => {
                    Some((place, self.mean(weighted, weight)?))
                }
                (
                    Expression::Other(one) | Expression::Fold(Fold::Most | Fold::Least, one),
                    Expression::Fold(Fold::Sum | Fold::Most, all),
                ) => Some((place, self.mean(one, all)?.hull(point(0.0)))),
                _ => None,
            };
            let (place, rest) = left.iter().enumerate().find_map(cancels)?;
            left.remove(place);
            bounds = bounds.combined(Binary::Multiply, rest);
        }
        let times =
            |bounds: Interval, factor| bounds.combined(Binary::Multiply, self.at(factor, states));
        Some(left.into_iter().fold(bounds, times))
    }

    /// Bounds on `above` / `below`, if that is other(sum(x)) or other(most(x)), and the site's own x
    /// cancels. The site is one of that neighbour's neighbours.
    fn among_neighbours_of_other(
        &self,
        above: &Expression,
        below: &Expression,
        states: States,
    ) -> Option<Interval> {
        let Expression::Other(around) = below else { return None };
        let (number, rest) = factors(around);
        let [Expression::Fold(Fold::Sum | Fold::Most, each)] = rest[..] else { return None };
        let is_positive =
            number > 0.0 && self.neighbours().all(|states| self.at(each, states).low >= 0.0);
        let quotient = self.quotient(above, each, states).filter(|_| is_positive)?;
        Some(quotient.combined(Binary::Divide, point(number)).hull(point(0.0)))
    }

    /// Bounds on sum(`weighted`) / sum(`weight`), if that is a weighted mean.
    fn mean(&self, weighted: &Expression, weight: &Expression) -> Option<Interval> {
        let mut bounds = None::<Interval>;
        for states in self.neighbours() {
            let value = self.quotient(weighted, weight, states)?;
            match self.at(weight, states) {
                weight if weight.low < 0.0 => return None,
                weight if weight.is_zero() => {}
                _ => bounds = Some(bounds.map_or(value, |bounds| bounds.hull(value))),
            }
        }
        bounds.or(Some(point(0.0)))
    }

    /// A number that no positive value of an `expression` is below, or else 0.
    fn least_positive(&self, expression: &Expression, states: States) -> f64 {
        let lowest = |values: &mut dyn Iterator<Item = f64>| values.fold(f64::INFINITY, f64::min);
        if let Some(values) = self.listed(expression, states[0]) {
            return lowest(&mut values.filter(|&value| value > 0.0));
        }
        let bounds = self.at(expression, states);
        let of_operands = |states| {
            expression.operands().iter().map(move |operand| match self.at(operand, states).low {
                0.0.. => self.least_positive(operand, states),
                _ => 0.0,
            })
        };
        match expression {
            _ if bounds.high <= 0.0 => f64::INFINITY,
            _ if bounds.low > 0.0 => bounds.low,
            Expression::Share(_) => 1.0 / self.rules.geometry.sites() as f64,
            Expression::Binary(Binary::Compare(_), _) => 1.0,
            Expression::Binary(Binary::Multiply, _) => of_operands(states).product(),
            Expression::Binary(Binary::Total | Binary::Min | Binary::Max, _) => {
                lowest(&mut of_operands(states))
            }
            Expression::Other(_) => lowest(&mut of_operands([states[1]; 2])),
            Expression::Fold(..) => lowest(&mut self.neighbours().flat_map(of_operands)),
            _ => 0.0,
        }
    }
}
