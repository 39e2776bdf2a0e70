//! A rate that is invalid in some neighbourhood, and the message that describes that neighbourhood.

use super::evaluate::Evaluator;
use super::sites::Sites;
use super::tick::Fault;
use crate::error::Error;
use crate::kinetics::formula::{Expression, Fold};
use crate::kinetics::{HIGHEST_RATE, is_valid_rate};
use crate::text;

/// The most sums and extremes of a rate that a message gives.
const MOST_SHOWN: usize = 4;

/// A number with up to four significant digits.
fn short(number: f64) -> String {
    let rounded = format!("{number:.3e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}

impl<S: Sites> Evaluator<'_, S> {
    /// The error for a `fault` at a tick of a `site` and an `other` cell. The rules have these `rates`.
    pub fn explain(&self, fault: Fault, rates: &[Expression], [site, other]: [usize; 2]) -> Error {
        let Fault { event, rate, total } = fault;
        let rule = event.rule.expect("exchange comes first, and is within the bound");
        let (fault, fix) = match rate {
            _ if rate.is_nan() => {
                ("its rate is not a number, as 0/0 or log(-1) is,".to_owned(), "mend it")
            }
            _ if !rate.is_finite() => ("its rate is not finite".to_owned(), "mend it"),
            _ if rate < 0.0 && !is_valid_rate(rate) => {
                (format!("its rate is negative ({})", short(rate)), "mend it, as with max(0, ...)")
            }
            _ if self.rules.is_synchronous() => (
                format!(
                    "with it, a site's probabilities add up to {}, which is over 1",
                    short(total)
                ),
                "under `update` synchronous a rate is a probability, so lower it",
            ),
            _ if rate > HIGHEST_RATE => (
                format!("its rate is {}, which is over the limit of {HIGHEST_RATE:e}", short(rate)),
                "lower it",
            ),
            _ => (
                format!(
                    "its rate is {}, which is over the bound that was found for it",
                    short(rate)
                ),
                "give it one, as in min(10, ...)",
            ),
        };
        let cells = if event.is_mirrored { [other, site] } else { [site, other] };
        let place = self.describe(rule, &rates[rule], cells);
        Error::input(format!("{}: {fault} {place}; {fix}", self.rules.rules[rule].title))
    }

    /// Describes what the `rate` of a `rule` sees from a site and the neighbour that it has picked:
    /// "at a site in state A with n(A) = 3, n(0) = 1".
    pub fn describe(&self, rule: usize, rate: &Expression, [site, other]: [usize; 2]) -> String {
        // The terms that are evaluated at the site, and those at its neighbour.
        let mut terms = [Vec::new(), Vec::new()];
        // Under synchronous updating, the shares have become numbers in the `rate`.
        let shares = self.rules.rules[rule].rate.parts().into_iter().filter(|part| part.is_share());
        let mut open = Vec::from_iter(shares.chain([rate]).map(|part| (part, 0)));
        while let Some((part, side)) = open.pop() {
            match part {
                Expression::Fold(..) | Expression::Share(_) if terms[side].contains(&part) => {}
                Expression::Fold(..) | Expression::Share(_) => terms[side].push(part),
                _ => {
                    let side = side.max(part.is_other().into());
                    open.extend(part.operands().iter().rev().map(|operand| (operand, side)));
                }
            }
        }
        let at_site = format!("at a site {}", self.describe_site(site, &terms[0]));
        match self.rules.rules[rule].transitions[0].sides()[0].len() {
            1 => at_site,
            _ => format!("{at_site}, which picks one {}", self.describe_site(other, &terms[1])),
        }
    }

    /// A `site`'s state and class. If there are `terms`, it adds its neighbours, and the values of
    /// those terms that are not counts of them.
    fn describe_site(&self, site: usize, terms: &[&Expression]) -> String {
        let (rules, kind) = (self.rules, self.sites.kind(site));
        let name = |state: u8| match state {
            0 => "0".to_owned(),
            _ => text::printable(&rules.names[usize::from(state) - 1]),
        };
        let value = |term: &Expression| self.value(term, [site; 2]);
        let count = |state| Expression::Fold(Fold::Sum, Box::new(Expression::Is(state)));
        let mut facts = Vec::new();
        for state in (1..rules.states() as u8).chain([0]) {
            let term = count(state);
            if terms.contains(&&term)
                || (terms.iter().any(|term| term.is_fold()) && value(&term) > 0.0)
            {
                facts.push(format!("n({}) = {}", name(state), value(&term)));
            }
        }
        let others = terms.iter().filter_map(|term| {
            let written = match term {
                Expression::Share(state) => format!("share({})", name(*state)),
                Expression::Fold(Fold::Sum, operand) if matches!(**operand, Expression::Is(_)) => {
                    return None;
                }
                Expression::Fold(fold, _) => format!("{fold:?}(...)").to_lowercase(),
                _ => return None,
            };
            Some(format!("{written} = {}", short(value(term))))
        });
        facts.extend(others.take(MOST_SHOWN));
        let mut words = format!("in state {}", rules.state(kind).map(name).unwrap_or_default());
        if rules.classes > 1 {
            words += &format!(" and class {}", kind / rules.kinds_in_class() + 1);
        }
        if facts.is_empty() { words } else { format!("{words} with {}", facts.join(", ")) }
    }
}
