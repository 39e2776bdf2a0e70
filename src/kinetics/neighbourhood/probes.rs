//! A fixed sample of real neighbourhoods, in which the rates are tried before a job begins.

use super::evaluate::Evaluator;
use super::plan::Plan;
use super::rule_set::operations;
use super::sites::{Coordinates, Sites};
use crate::error::Result;
use crate::geometry::{Boundary, Geometry, Lattice, Neighbours, Size};
use crate::kinetics::formula::{Binary, Expression};
use crate::simd::mix;
use crate::world::EMPTY;

/// The operations that all probes may take. Each rule gets at least [`FEWEST`] and at most [`MOST`].
const EFFORT: usize = 300_000;
const FEWEST: usize = 4;
const MOST: usize = 600;

/// The most different functions of time that are kept of one rule.
const MOST_COURSES: usize = 24;

/// The world on which the rates of a well-mixed one are probed, for their course in time alone.
const STAND_IN: Geometry = Geometry {
    lattice: Lattice { size: Size::new(9, 9), boundary: Boundary::Periodic },
    neighbours: Neighbours::Four,
};

impl Plan {
    /// Refuses a rate that is invalid in one of the neighbourhoods. Returns the rates that depend on
    /// continuous time as functions of that alone, each with a title that says where it is so.
    ///
    /// The neighbourhoods have empty sites only if the start `has_vacancies` or a rule makes them.
    /// Shares cannot be foreseen, so rates that need those are not refused here.
    pub fn probe(&self, has_vacancies: bool) -> Result<Vec<(String, Expression)>> {
        let (rules, mut all) = (&*self.rules, Vec::new());
        let may_refuse = self.may_fail && !rules.needs_tally;
        let needs_courses = rules.depends_on_time && !rules.is_synchronous();
        let makes_vacancies = rules.rules.iter().flat_map(|rule| &rule.transitions).any(|event| {
            let [from, to] = event.sides();
            to.contains(&EMPTY) && !from.contains(&EMPTY)
        });
        let lowest = u8::from(!has_vacancies && !makes_vacancies);
        let geometry = if rules.directions() == 0 { STAND_IN } else { rules.geometry };
        let directions = geometry.neighbours.count().unwrap_or(0);
        let cost: usize = rules.rules.iter().map(|rule| operations(&rule.rate, directions)).sum();
        let probes =
            if may_refuse || needs_courses { (EFFORT / cost).clamp(FEWEST, MOST) } else { 0 };

        for (number, rule) in rules.rules.iter().enumerate() {
            let mut courses = Vec::new();
            for (probe, transition) in (0..probes).zip(rule.transitions.iter().cycle()) {
                let draw = |place: usize| mix::place((probe << 40 ^ place) as u64) as usize;
                // Three states, not always distinct, with any shares from 0 to 1 each.
                let states = [1, 2, 3].map(|n| {
                    lowest + (draw(!0 - n) % (rules.states() - usize::from(lowest))) as u8
                });
                let ends = [4, 5].map(|n| draw(!0 - n) % 256);
                let state_at =
                    |place| states[ends.iter().filter(|&&end| draw(place) % 256 < end).count()];
                let (size, class) = (geometry.lattice.size, (draw(!0 - 6) % rules.classes) as u8);
                let site = Some((draw(!0 - 7) % size.width, draw(!0 - 8) % size.height));
                let other =
                    Coordinates { geometry, kind: |_, _| 0 }.neighbour(site, probe % directions);
                let from = transition.sides()[0];
                if from.iter().any(|&state| state < lowest) || other.is_none() || other == site {
                    continue;
                }
                let kind = |x, y| {
                    let given = [site, other].iter().position(|&cell| cell == Some((x, y)));
                    let state = given.and_then(|cell| from.get(cell).copied());
                    rules.kind(class, state.unwrap_or_else(|| state_at(y * size.width + x)))
                };
                let (sites, mut tally) = (&Coordinates { geometry, kind }, vec![0; rules.kinds()]);
                for state in (0..16).map(state_at) {
                    tally[rules.kind(class, state)] += rules.geometry.sites().div_ceil(16) as u64;
                }
                if may_refuse {
                    self.plain_change(sites, [site, other], &tally, 0)?;
                }
                if !needs_courses || !rule.rate.depends_on_time() || courses.len() == MOST_COURSES {
                    continue;
                }
                let evaluator = Evaluator { rules, sites, tally: &tally, tables: &[] };
                let mut course = evaluator.course(&rule.rate, [site, other]);
                if rules.needs_tally {
                    course = Expression::binary(Binary::Max, course, Expression::Number(0.0));
                }
                if !courses.contains(&course) && !(rules.needs_tally && !course.at(0.0).is_finite())
                {
                    let place = evaluator.describe(number, &self.rates[number], [site, other]);
                    all.push((format!("{}, {place}", rule.title), course.clone()));
                    courses.push(course);
                }
            }
        }
        Ok(all)
    }
}

impl<S: Sites> Evaluator<'_, S> {
    /// An `expression` as a function of time alone, at a `site` that has picked the `other`.
    fn course(&self, expression: &Expression, [site, other]: [S::Site; 2]) -> Expression {
        expression.replaced(&mut |part| match part {
            _ if !part.depends_on_time() => {
                Some(Expression::Number(self.value(part, [site, other])))
            }
            Expression::Other(operand) => Some(self.course(operand, [other; 2])),
            Expression::Fold(fold, operand) => {
                let terms = self.neighbours(site).map(|place| self.course(operand, [place; 2]));
                let joined = terms.reduce(|a, b| Expression::binary(fold.operation(), a, b));
                Some(joined.unwrap_or(Expression::Number(0.0)))
            }
            _ => None,
        })
    }
}
