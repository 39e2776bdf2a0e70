//! The rules of a process whose rates read the cells, and the events that fit each two cells.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::error::{Result, refuse};
use crate::geometry::Geometry;
use crate::kinetics::Transition;
use crate::kinetics::events::mirrored;
use crate::kinetics::formula::{Expression, Fold};

/// The most operations that the rates of one tick may take.
const MOST_OPERATIONS: usize = 300_000;

/// When the sites of a model of rules act.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Update {
    /// Each site acts at random moments of continuous time, at its rates.
    Random,
    /// In each step all sites act at once on the old state, and a rate is a probability.
    Synchronous,
}

/// For the site and for its neighbour, the bits of its state that a tick flips.
pub type Change = [u8; 2];

#[derive(Debug, Clone)]
pub struct Rule {
    /// How a message names the rule and the place of its rate.
    pub title: String,
    pub transitions: Vec<Transition>,
    /// The rate, whose parameters have their values.
    pub rate: Expression,
}

/// What may happen at a tick, given the states of its two cells.
#[derive(Debug, Clone, Copy)]
pub struct Event {
    /// The rule that gives the rate, or None for exchange.
    pub rule: Option<usize>,
    /// Whether it is the neighbour that acts, as if it had picked the site.
    pub is_mirrored: bool,
    /// The share of the rate that this tick stands for.
    pub weight: f64,
    pub change: Change,
}

#[derive(Debug)]
pub struct RuleSet {
    pub rules: Vec<Rule>,
    /// The names of the species.
    pub names: Vec<String>,
    pub classes: usize,
    pub exchange: f64,
    pub geometry: Geometry,
    update: Update,
    /// A tick reads no cell that is more than this many steps from both of its own.
    pub reach: usize,
    /// Whether any event involves the neighbour that a site picks.
    pub has_pairs: bool,
    pub depends_on_time: bool,
    /// The most operations that the rates of one tick take, without any table.
    pub operations: usize,
    /// Whether a rate needs the number of sites of each kind in the whole world.
    pub needs_tally: bool,
    /// For each kind, its state plus 1, or 0 for a wall.
    codes: [u8; 256],
    /// For each set of states that has been asked about, the transitions that are possible.
    pub(super) possible: Mutex<HashMap<u16, Arc<[Transition]>>>,
}

/// The operations that a `rate` takes, where a site has this many `neighbours`.
pub fn operations(rate: &Expression, neighbours: usize) -> usize {
    let of_operands = rate.operands().iter().map(|operand| operations(operand, neighbours));
    let times = if rate.is_fold() { neighbours } else { 1 };
    // The cap keeps the sums over many rules from overflowing.
    (1 + of_operands.sum::<usize>() * times).min(u32::MAX as usize)
}

/// The most operations that the `events` of any one pair of cells take, if the rules have these
/// `rates`, and the rule that takes most of those.
pub fn busiest<'a>(
    events: &[Vec<Event>],
    rates: impl IntoIterator<Item = &'a Expression>,
    neighbours: usize,
) -> (usize, usize) {
    let costs = Vec::from_iter(rates.into_iter().map(|rate| operations(rate, neighbours)));
    let of_pair = |events: &Vec<Event>| {
        let rules = events.iter().filter_map(|event| event.rule);
        let costliest = rules.clone().max_by_key(|&rule| costs[rule]);
        (rules.map(|rule| costs[rule]).sum(), costliest.unwrap_or(0))
    };
    events.iter().map(of_pair).max().unwrap_or((0, 0))
}

impl RuleSet {
    pub fn new(
        mut rules: Vec<Rule>,
        names: Vec<String>,
        classes: usize,
        exchange: f64,
        geometry: Geometry,
        update: Update,
    ) -> Result<Self> {
        let (codes, directions) =
            (names.len() + 2, (!geometry.is_well_mixed()).then(|| geometry.usual_directions()));
        let [least, most] = geometry.possible_degrees();
        let degree = (least == most).then_some(most);
        let count_of_all = Expression::Fold(Fold::Sum, Box::new(Expression::Number(1.0)));
        for Rule { rate, .. } in &mut rules {
            *rate = rate.replaced(&mut |part| {
                degree.filter(|_| *part == count_of_all).map(|all| Expression::Number(all as f64))
            });
        }
        let any_has = |test| rules.iter().any(|rule| rule.rate.has(test));
        let depths = rules.iter().map(|rule| rule.rate.nesting(Expression::is_fold));
        let mut transitions = rules.iter().flat_map(|rule| &rule.transitions);
        let mut set = Self {
            operations: 0,
            reach: directions.and(depths.max()).unwrap_or(0),
            has_pairs: exchange > 0.0 || transitions.any(|event| event.sides()[0].len() == 2),
            depends_on_time: rules.iter().any(|rule| rule.rate.depends_on_time()),
            needs_tally: any_has(Expression::is_share)
                || (directions.is_none() && any_has(Expression::is_fold)),
            codes: std::array::from_fn(|kind| (kind % codes) as u8),
            possible: Mutex::default(),
            rules,
            names,
            classes,
            exchange,
            geometry,
            update,
        };
        let rates = set.rules.iter().map(|rule| &rule.rate);
        let (operations, rule) =
            busiest(&set.events(false), rates, directions.unwrap_or(set.kinds()));
        if operations > MOST_OPERATIONS {
            refuse!(
                "{}: with the other rules for the same states, this rate is over the limit of 300,000 \
                 operations for one event; nest sum, most and least less deeply, or give a site fewer neighbours",
                set.rules[rule].title
            );
        }
        set.operations = operations;
        Ok(set)
    }

    /// The same rules on another `geometry`.
    pub fn on(&self, geometry: Geometry) -> Result<Self> {
        Self::new(
            self.rules.clone(),
            self.names.clone(),
            self.classes,
            self.exchange,
            geometry,
            self.update,
        )
    }

    pub fn is_synchronous(&self) -> bool {
        self.update == Update::Synchronous
    }

    /// The number of states, including the empty one.
    pub fn states(&self) -> usize {
        self.names.len() + 1
    }

    /// The number of kinds of each habitat class: one for each state, and one for a wall.
    pub fn kinds_in_class(&self) -> usize {
        self.states() + 1
    }

    pub fn kinds(&self) -> usize {
        self.classes * self.kinds_in_class()
    }

    /// The kind of a cell in a habitat `class`, from 0.
    #[inline(always)]
    pub fn kind(&self, class: u8, state: u8) -> usize {
        usize::from(class) * self.kinds_in_class() + usize::from(state) + 1
    }

    /// The kind that a cell of this `kind` would have in the first class.
    #[inline(always)]
    pub fn code(&self, kind: usize) -> usize {
        self.codes[kind % 256].into()
    }

    /// The state of a cell of this `kind`, unless it is behind a wall.
    #[inline(always)]
    pub fn state(&self, kind: usize) -> Option<u8> {
        self.codes[kind % 256].checked_sub(1)
    }

    /// See [`Geometry::directions`].
    pub fn directions(&self) -> usize {
        self.geometry.directions()
    }

    /// The place of two cells of these `kinds` in the list of [`RuleSet::events`].
    #[inline(always)]
    pub fn pair(&self, kinds: [usize; 2]) -> usize {
        self.code(kinds[0]) * self.kinds_in_class() + self.code(kinds[1])
    }

    /// The events that fit each [`RuleSet::pair`] of cells. If the two sites of a bond `share` its
    /// events, a tick of either stands for half of the rate of both. Where the two rates add up to
    /// a constant, as in imitation, that halves the number of ticks.
    pub fn events(&self, share: bool) -> Vec<Vec<Event>> {
        let (states, codes) = (self.states() as u8, self.kinds_in_class());
        let mut events = vec![Vec::new(); codes * codes];
        let place = |[a, b]: [u8; 2]| self.pair([self.kind(0, a), self.kind(0, b)]);
        let change = |from: [u8; 2], to: [u8; 2]| [from[0] ^ to[0], from[1] ^ to[1]];
        let pairs = (0..states).flat_map(|a| (0..states).map(move |b| [a, b]));
        for from in pairs.filter(|[a, b]| self.exchange > 0.0 && a != b) {
            let change = change(from, mirrored(from));
            events[place(from)].push(Event { rule: None, is_mirrored: false, weight: 1.0, change });
        }
        for (number, rule) in self.rules.iter().enumerate() {
            let event = |is_mirrored, weight, change| Event {
                rule: Some(number),
                is_mirrored,
                weight,
                change,
            };
            for &transition in &rule.transitions {
                match transition {
                    _ if transition.sides()[0] == transition.sides()[1] => {}
                    Transition::Site { from, to } => {
                        let with_any_neighbour = &mut events[self.kind(0, from) * codes..][..codes];
                        let event = event(false, 1.0, [from ^ to, 0]);
                        with_any_neighbour.iter_mut().for_each(|list| list.push(event));
                    }
                    Transition::Pair { from, to } if share => {
                        events[place(from)].push(event(false, 0.5, change(from, to)));
                        let mirror = event(true, 0.5, mirrored(change(from, to)));
                        events[place(mirrored(from))].push(mirror);
                    }
                    Transition::Pair { from, to } => {
                        events[place(from)].push(event(false, 1.0, change(from, to)));
                    }
                }
            }
        }
        events
    }

    /// The title of the first rule that reads the cells, and the name of the term by which it does.
    pub fn first_term(&self) -> Option<(&str, &'static str)> {
        let name = |part: &Expression| match part {
            Expression::Fold(Fold::Sum, operand) => Some(match **operand {
                Expression::Is(_) | Expression::Number(1.0) => "n",
                _ => "sum",
            }),
            Expression::Fold(Fold::Most, _) => Some("most"),
            Expression::Fold(Fold::Least, _) => Some("least"),
            Expression::Is(_) => Some("is"),
            Expression::Share(_) => Some("share"),
            Expression::Other(_) => Some("other"),
            _ => None,
        };
        (self.rules.iter())
            .find_map(|rule| Some((&*rule.title, rule.rate.parts().into_iter().find_map(name)?)))
    }
}
