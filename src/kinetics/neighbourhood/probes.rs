//! A fixed sample of real neighbourhoods, in which the rates are tried before a job begins.

use super::evaluate::Evaluator;
use super::plan::Plan;
use super::rule_set::{Rule, RuleSet, operations};
use super::sites::{Numbered, Sites, WALL_KIND};
use crate::error::Result;
use crate::geometry::{Adjacency, Boundary, Geometry, Lattice, Neighbours, Size};
use crate::kinetics::formula::{Binary, Expression, Fold};
use crate::simd::mix;
use crate::world::EMPTY;

/// The operations that all probes may take for one purpose, and the most probes of one rule.
const EFFORT: usize = 600_000;
const MOST_PROBES: usize = 600;

/// The most different functions of time that are kept of one rule.
const MOST_COURSES: usize = 24;

/// The most operations that a rate may have for those to be written out.
const LARGEST_COURSE: usize = 2000;

/// A bound gets a note if it is above this, and as many times the highest rate that is found.
const LOOSE: f64 = 30.0;

/// A rate in one neighbourhood, as a function of time alone.
pub struct Course {
    /// The title of its rule, and where the rate is so.
    pub title: String,
    pub rate: Expression,
}

/// Whether a `part` is plainly infinite or undefined. Interval arithmetic cannot follow a rate that
/// has such a part, and if that makes the rate invalid, it is reported where it is met.
fn is_infinite(part: &Expression) -> bool {
    match part {
        Expression::Number(number) => !number.is_finite(),
        Expression::Binary(Binary::Ratio, sides) => sides[1].number() == Some(0.0),
        _ => false,
    }
}

/// A world of random cells, in which two fit a transition.
struct Probe<'a> {
    rules: &'a RuleSet,
    adjacency: Adjacency,
    /// The probe's number, from which all its draws follow.
    number: usize,
    /// The site and the neighbour that it picks.
    cells: [usize; 2],
    /// The states of the first of the `cells`, or of both.
    given: &'a [u8],
    /// The states that the other cells have, and where their shares end among 256 values.
    states: [u8; 3],
    ends: [usize; 2],
    /// The habitat class of all cells.
    class: u8,
}

/// A random number below `bound`, for one `place` of the probe with this `number`.
fn draw(number: usize, place: usize, bound: usize) -> usize {
    mix::place(((number << 40) ^ place) as u64) as usize % bound
}

/// The neighbours in the probes of a `geometry`. A graph may not have been drawn yet, so a ring of about
/// its mean degree stands in for it.
fn probed(geometry: Geometry) -> Adjacency {
    let ring = Lattice { size: Size::new(1000, 1), boundary: Boundary::Periodic };
    let like = |degree: usize| Geometry {
        radius: (degree / 2).clamp(1, 100),
        ..Geometry::new(ring, Neighbours::Two)
    };
    Adjacency::of_lattice(geometry.graph.map_or(geometry, |degrees| like(degrees.mean)))
}

impl<'a> Probe<'a> {
    /// The probe with this `number`, whose states are from `lowest` on. There is none if the `given`
    /// states are not, or if it finds no neighbour.
    fn new(
        rules: &'a RuleSet,
        adjacency: Adjacency,
        number: usize,
        given: &'a [u8],
        lowest: u8,
    ) -> Option<Self> {
        let size = adjacency.geometry.lattice.size;
        // These draws have places that no cell has.
        let mut places = (0..usize::MAX).rev();
        let mut below = |bound| draw(number, places.next().unwrap_or(0), bound);
        let states = [(); 3].map(|()| lowest + below(rules.states() - usize::from(lowest)) as u8);
        let (ends, class) = ([below(256), below(256)], below(rules.classes) as u8);
        let [site, elsewhere] = [(); 2]
            .map(|()| size.number(size.sides().map(|side| if side > 1 { below(side) } else { 0 })));
        let other = match adjacency.most_directions() {
            0 => elsewhere,
            directions => adjacency.neighbour(site, below(directions)),
        };
        let is_real = given.iter().all(|&state| state >= lowest)
            && other != adjacency.wall()
            && other != site;
        is_real.then_some(Self {
            rules,
            adjacency,
            number,
            cells: [site, other],
            given,
            states,
            ends,
            class,
        })
    }

    /// The kind that the cell with this number has, unless it is one of the two.
    fn random_kind(&self, site: usize) -> usize {
        let value = draw(self.number, site, 256);
        self.rules
            .kind(self.class, self.states[self.ends.iter().filter(|&&end| value < end).count()])
    }

    fn sites(&self) -> impl Sites {
        let kind = |site| match self.cells.iter().zip(self.given).find(|(cell, _)| **cell == site) {
            _ if site == self.adjacency.wall() => WALL_KIND,
            Some((_, &state)) => self.rules.kind(self.class, state),
            None => self.random_kind(site),
        };
        Numbered { adjacency: &self.adjacency, kind }
    }

    /// About the number of sites of each kind.
    fn tally(&self) -> Vec<u64> {
        const SAMPLED: usize = 16;
        let mut tally = vec![0; self.rules.kinds()];
        for site in 0..SAMPLED {
            tally[self.random_kind(site)] +=
                (self.rules.geometry.sites().saturating_sub(2) / SAMPLED) as u64;
        }
        self.cells.iter().for_each(|&cell| tally[self.sites().kind(cell)] += 1);
        tally
    }
}

impl Plan {
    /// Up to `count` probes of a `rule`, in a world that `has_vacancies` or not.
    fn probes(
        &self,
        rule: usize,
        has_vacancies: bool,
        count: usize,
    ) -> impl Iterator<Item = Probe<'_>> {
        let transitions = self.rules.rules[rule].transitions.iter().cycle();
        let adjacency = probed(self.rules.geometry);
        (0..count).zip(transitions).filter_map(move |(number, transition)| {
            Probe::new(
                &self.rules,
                adjacency.clone(),
                number,
                transition.sides()[0],
                u8::from(!has_vacancies),
            )
        })
    }

    /// Refuses a rate that is invalid in one of the neighbourhoods. Returns the rates that depend on
    /// continuous time, as they are in those neighbourhoods.
    ///
    /// The neighbourhoods have empty sites only if the start `has_vacancies` or a rule makes them.
    /// It refuses nothing unless it [`Plan::has_real_probes`].
    pub fn probe(&self, has_vacancies: bool) -> Result<Vec<Course>> {
        let (rules, mut all) = (&*self.rules, Vec::new());
        let has_vacancies = has_vacancies
            || rules.rules.iter().flat_map(|rule| &rule.transitions).any(|transition| {
                let [from, to] = transition.sides();
                to.contains(&EMPTY) && !from.contains(&EMPTY)
            });
        let count = self.probe_count();
        for (number, rule) in rules.rules.iter().enumerate() {
            if self.may_fail && self.has_real_probes() {
                for probe in self.probes(number, has_vacancies, count) {
                    self.plain_change(&probe.sites(), probe.cells, &[], 0)?;
                }
            }
            let is_small = || {
                operations(&rule.rate, rules.geometry.usual_directions().max(4)) <= LARGEST_COURSE
            };
            if rule.rate.depends_on_time() && !rules.is_synchronous() && is_small() {
                all.extend(self.courses(number, self.probes(number, has_vacancies, count)));
            }
        }
        Ok(all)
    }

    /// Whether the neighbourhoods of the probes can arise. Shares cannot be foreseen, nor can a graph.
    pub fn has_real_probes(&self) -> bool {
        !self.rules.needs_tally && self.rules.geometry.graph.is_none()
    }

    /// A note on a rule whose bound is far above its rate in all probes, and so wastes time.
    pub fn loose_bound(&self) -> Option<String> {
        let rules = &*self.rules;
        let mut suspects = self
            .highest
            .iter()
            .enumerate()
            .filter(|(_, bound)| **bound > LOOSE && rules.geometry.graph.is_none());
        suspects.find_map(|(rule, &bound)| {
            let rate = |probe: Probe| {
                let (sites, tally) = (&probe.sites(), &probe.tally());
                Evaluator { rules, sites, tally, tables: &[] }.value(&self.rates[rule], probe.cells)
            };
            let rates = self.probes(rule, true, self.probe_count()).map(rate);
            let highest = rates.filter(|rate| rate.is_finite()).fold(0.0, f64::max);
            (highest > 0.0 && bound > LOOSE * highest).then(|| {
                format!(
                    "note: {}: the time of a run is in proportion to this rate's bound, {bound:.1e}, but \
                     in a sample of neighbourhoods it stays under {highest:.1e}; if you know a bound, \
                     write min(BOUND, ...)",
                    rules.rules[rule].title
                )
            })
        })
    }

    /// The number of probes that each rule gets.
    fn probe_count(&self) -> usize {
        (EFFORT / (self.rules.rules.len() * self.rules.operations.max(1))).min(MOST_PROBES)
    }

    /// The different functions of time that a `rule`'s rate is in some `probes`, with their titles.
    fn courses<'a>(&self, rule: usize, probes: impl Iterator<Item = Probe<'a>>) -> Vec<Course> {
        let (rules, mut courses) = (&*self.rules, Vec::<Course>::new());
        let Rule { title, rate, .. } = &rules.rules[rule];
        for probe in probes {
            let evaluator =
                Evaluator { rules, sites: &probe.sites(), tally: &probe.tally(), tables: &[] };
            let rate = evaluator.course(rate, probe.cells);
            if !rate.has(is_infinite) && courses.iter().all(|known| known.rate != rate) {
                let place = evaluator.describe(rule, &self.rates[rule], probe.cells);
                courses.push(Course { title: format!("{title}, {place}"), rate });
            }
            if courses.len() == MOST_COURSES {
                break;
            }
        }
        courses
    }
}

impl<S: Sites> Evaluator<'_, S> {
    /// An `expression` as a function of time alone, at a `site` that has picked the `other`.
    fn course(&self, expression: &Expression, [site, other]: [usize; 2]) -> Expression {
        expression.replaced(&mut |part| match part {
            _ if !part.depends_on_time() => {
                Some(Expression::Number(self.value(part, [site, other])))
            }
            Expression::Other(operand) => Some(self.course(operand, [other; 2])),
            Expression::Fold(fold, operand) => {
                let mut terms = Vec::new();
                self.sites.for_each_neighbour(site, |place, _| {
                    terms.push(self.course(operand, [place; 2]))
                });
                if self.rules.geometry.is_well_mixed() {
                    terms.extend(self.others(self.sites.kind(site)).map(|(kind, sites)| {
                        let times =
                            Expression::Number(if *fold == Fold::Sum { sites } else { 1.0 });
                        let course = self.among_kinds().course(operand, [kind; 2]);
                        Expression::binary(Binary::Multiply, times, course)
                    }));
                }
                let joined =
                    terms.into_iter().reduce(|a, b| Expression::binary(fold.operation(), a, b));
                Some(joined.unwrap_or(Expression::Number(0.0)))
            }
            _ => None,
        })
    }
}
