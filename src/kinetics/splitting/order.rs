//! The order of a generation's passes, and the time that each covers.
//!
//! A cycle takes every class of bonds once, and every second cycle runs backwards (Strang
//! splitting), so the error is of second order in the time of a cycle. The constants that set the
//! number of cycles were tuned against the exact schedule, and `ecology_family.rs` and
//! `rules_accuracy.rs` in `tests/library` check them.

use super::pass::Pass;
use super::pass_builder::PassBuilder;
use crate::kinetics::Transition;
use crate::kinetics::events::{Event, EventTable, highest_sums, mirrored};

/// The classes of bonds in a cycle, each as a direction and a parity. Every other order that was
/// tried made rows and columns differ.
const CYCLE: [(usize, usize); 8] = [(0, 0), (1, 0), (1, 1), (0, 1), (2, 0), (2, 1), (3, 0), (3, 1)];

/// The fewest cycles for each event of the busiest pair, times the number of neighbours. A pass lasts
/// up to two cycles, and up to 4/3 as long where the last cycles are shortened. So no pass holds more
/// than a third of an event, which the tables of outcomes rely on.
const CYCLES_PER_EVENT: f64 = 8.0;

/// The fewest cycles for each unit of the exchange rate, where exchange is in the reactions' passes.
const JOINT_CYCLES_PER_EXCHANGE: f64 = 2.0;

/// Where exchange has passes of its own, the error is only of first order in the time of a cycle,
/// so the reactions need this many times their usual cycles. With eight neighbours, which usually
/// have a third fewer, they need as many as with four.
const APART_FACTOR: f64 = 7.0 / 3.0;

/// Faster exchange makes that error grow a little, and the reactions' passes matter less for speed.
/// So there is a cycle for this much exchange rate, until the cycles have doubled.
const EXCHANGE_PER_CYCLE: f64 = 4.5;

/// With c cycles for the reactions alone and n in all, exchange at the rate E adds an error in
/// proportion to c E / n^2. This much n^2 for each c E keeps it under 1% of the interface density.
const MIXING_CYCLES: f64 = 3.5;

/// Where a site changes by itself, as in a death, there is often a threshold, near which a small
/// error in a rate is a large error in a density. This takes the place of [`MIXING_CYCLES`] there.
/// With the next two constants, it keeps the contact process's threshold within 0.4% under exchange.
const MIXING_CYCLES_AT_THRESHOLD: f64 = 16.0;

/// [`APART_FACTOR`] for such a process.
const APART_FACTOR_AT_THRESHOLD: f64 = 16.0;

/// How much more n^2 such a process needs for each c^2, whatever its exchange rate.
const MARGIN_AT_THRESHOLD: f64 = 2.0;

/// What the reactions demand of the time step, judged by the busiest pair of states and the events
/// of both its sites.
#[derive(Debug, Clone, Copy)]
pub struct ReactionLoad {
    /// The number of cycles that a generation needs.
    pub cycles: f64,
    /// The highest total rate of any pair of states.
    pub events: f64,
    pub has_site_events: bool,
}

impl ReactionLoad {
    /// The splitting error comes from the births and deaths that need a neighbour, and a site that
    /// changes species counts as one of each. Events of single sites blur the order of a site's
    /// bonds, so they save a few cycles: two for each unit of their rate, and at most one for each
    /// birth or death.
    pub fn of(tables: &[EventTable], neighbours: usize) -> Self {
        let of_both = |weight: fn(&Event) -> f64| {
            let (sums, table) = (highest_sums(tables, weight), &tables[0]);
            let of_pair = |pair| sums[table.index(pair)] + sums[table.index(mirrored(pair))];
            Vec::from_iter(table.pairs().map(of_pair))
        };
        let changes = of_both(|event| {
            let Transition::Pair { from, to } = event.transition else { return 0.0 };
            let of = |n: usize| u8::from(from[n] != to[n]) * (from[n].min(1) + to[n].min(1));
            event.rate * f64::from(of(0) + of(1))
        });
        let site_rates = of_both(|event| match event.transition {
            Transition::Site { .. } => event.rate,
            Transition::Pair { .. } => 0.0,
        });
        let events = of_both(|event| event.rate).into_iter().fold(0.0, f64::max);
        let cycles_per_change = match neighbours {
            2 => 12.0,
            4 => 6.0,
            _ => 4.0,
        };
        let needs = changes.iter().zip(&site_rates).map(|(changes, site_rate)| {
            cycles_per_change * changes - f64::min(2.0 * site_rate, *changes)
        });
        let cycles = needs.fold(CYCLES_PER_EVENT * events / neighbours as f64, f64::max);
        Self { cycles, events, has_site_events: site_rates.iter().any(|&rate| rate > 0.0) }
    }
}

#[derive(Clone)]
pub struct PassOrder {
    neighbours: usize,
    /// The hops that an individual makes along each direction in a generation, on average.
    hops: f64,
    /// The number of cycles of reactions in a generation, which is even.
    cycles: u64,
    exchange: Exchange,
    /// Whether [`PassBuilder`] may round the chances to swap.
    may_round: bool,
}

/// The passes in which the cells are swapped.
#[derive(Clone, Copy)]
enum Exchange {
    /// Exchange is in the reactions' passes. A snapshot shows traces of the bonds of the last two
    /// cycles, the more so the faster the exchange, so these cycles may have one tick instead of
    /// two.
    Joint { last_ticks: u64 },
    /// Exchange is so fast that it has separate passes, each of which covers at most `stride` hops.
    Apart { stride: f64 },
}

/// The lowest even number of cycles, from 4 on, that is at least this many.
fn even(cycles: f64) -> u64 {
    2 * (cycles / 2.0).ceil().max(2.0) as u64
}

/// The exchange rate as a bond feels it. A bond of a ring has twice the share of a site's attempts.
fn on_a_bond(exchange: f64, neighbours: usize) -> f64 {
    if neighbours == 2 { 2.0 * exchange } else { exchange }
}

/// The number of cycles that a generation needs with [`Exchange::Joint`], and with
/// [`Exchange::Apart`].
fn cycles_needed(load: ReactionLoad, exchange: f64, neighbours: usize) -> [u64; 2] {
    let (margin, mixing, factor) = match load.has_site_events && exchange > 0.0 {
        true => (MARGIN_AT_THRESHOLD, MIXING_CYCLES_AT_THRESHOLD, APART_FACTOR_AT_THRESHOLD),
        false => (0.0, MIXING_CYCLES, APART_FACTOR * if neighbours == 8 { 1.5 } else { 1.0 }),
    };
    let (alone, exchange) = (load.cycles, on_a_bond(exchange, neighbours));
    let mixed = (alone * (margin * alone + mixing * exchange)).sqrt();
    let joint = alone.max(mixed).max(JOINT_CYCLES_PER_EXCHANGE * exchange);
    let fewest_apart = if load.events > 0.0 { factor * even(alone) as f64 } else { 0.0 };
    [joint, (exchange / EXCHANGE_PER_CYCLE).clamp(fewest_apart, 2.0 * fewest_apart)].map(even)
}

/// Whether stream version 2 had the same cycles, so that a run of that version can go on unchanged.
pub fn is_as_in_version_2(
    load: ReactionLoad,
    exchange: f64,
    neighbours: usize,
    accuracy: u64,
) -> bool {
    let (alone, felt) = (even(load.cycles), on_a_bond(exchange, neighbours));
    let earlier =
        [1.5 * felt, (felt / 4.5).min(alone as f64 * 7.0 / 3.0)].map(|more| alone.max(even(more)));
    cheaper(earlier, accuracy) == cheaper(cycles_needed(load, exchange, neighbours), accuracy)
}

/// The number of cycles at an `accuracy`, and whether exchange is joint. Joint exchange has an error
/// of second order, so its cycles need to grow less.
fn cheaper([joint, apart]: [u64; 2], accuracy: u64) -> (u64, bool) {
    let (joint, apart) = (joint * accuracy, apart * accuracy * accuracy);
    (joint.min(apart), joint <= apart)
}

impl PassOrder {
    pub fn new(load: ReactionLoad, exchange: f64, neighbours: usize, accuracy: u64) -> Self {
        let (cycles, is_joint) = cheaper(cycles_needed(load, exchange, neighbours), accuracy);
        let is_fast = 4.0 * on_a_bond(exchange, neighbours) > even(load.cycles) as f64;
        let kind = match is_joint {
            true => Exchange::Joint { last_ticks: if is_fast { 1 } else { 2 } },
            false => Exchange::Apart { stride: 1.0 / accuracy as f64 },
        };
        // A diagonal swap changes both coordinates, so it must find the others' shares exact. And
        // among joint passes, the error of rounding would not shrink with the step.
        let may_round = neighbours < 8 && (accuracy == 1 || !is_joint);
        let hops = exchange * 4.0 / neighbours as f64;
        Self { neighbours, hops, cycles, exchange: kind, may_round }
    }

    /// The number of ticks in a generation. A whole cycle has two.
    pub fn ticks(&self) -> u64 {
        match self.exchange {
            Exchange::Joint { last_ticks } => 2 * (self.cycles - 2 + last_ticks),
            Exchange::Apart { .. } => 2 * self.cycles,
        }
    }

    /// Gives the passes of a `generation` to `apply`, without their salts, until it returns false.
    /// Rows and columns change roles with every generation, so that no bias towards either builds
    /// up.
    pub fn for_each(&self, generation: u64, apply: &mut dyn FnMut(Pass) -> bool) {
        let is_rotated = generation.is_multiple_of(2) && self.neighbours > 2;
        let mut passes = PassBuilder::new(self.may_round, self.hops, is_rotated, apply);
        match self.exchange {
            Exchange::Joint { last_ticks } => self.joint(last_ticks, &mut passes),
            Exchange::Apart { stride } => self.apart(stride, &mut passes),
        }
        passes.flush();
    }

    fn joint(&self, last_ticks: u64, passes: &mut PassBuilder) {
        let mut done = 0;
        for cycle in 0..self.cycles {
            if !passes.continues {
                return;
            }
            let ticks = if cycle + 2 < self.cycles { 2 } else { last_ticks };
            done += ticks;
            let hops = self.hops * (done as f64 / self.ticks() as f64);
            self.cycle(cycle, ticks as usize, hops, passes);
        }
    }

    /// Spreads the cycles of reactions evenly among the passes of exchange. These end with a
    /// mirrored pair of cycles, so that a snapshot shows little trace of the last class of bonds.
    fn apart(&self, stride: f64, passes: &mut PassBuilder) {
        let between = self.hops / self.cycles as f64;
        let ending = (between / 2.0).min(2.0 * stride);
        let (most, mut reacted) = (self.hops - ending, 0);
        let mut react_until = |hops: f64, passes: &mut PassBuilder| {
            while passes.continues
                && reacted < self.cycles
                && (reacted as f64 + 0.5) * between < hops
            {
                self.cycle(reacted, 2, 0.0, passes);
                reacted += 1;
            }
        };
        let strides = (most / stride).ceil() as u64;
        for number in 0..strides + u64::from(self.neighbours < 8) {
            if !passes.continues {
                return;
            }
            let reached = ((number + 1) as f64 * stride).min(most);
            if self.neighbours == 8 {
                react_until((number as f64 * stride + reached) / 2.0, passes);
                self.cycle(number, 0, reached, passes);
                continue;
            }
            // Even and odd bonds in turn take the fewest passes, each of one random bit a pair.
            react_until((number as f64 * stride).min(most), passes);
            let parity = (number % 2) as usize;
            let directions = [parity, 1 - parity]
                .into_iter()
                .filter(|direction| 2 * direction < self.neighbours);
            directions.for_each(|direction| passes.push((direction, parity), 0, reached));
        }
        react_until(self.hops, passes);
        self.cycle(0, 0, self.hops - ending / 2.0, passes);
        self.cycle(1, 0, self.hops, passes);
    }

    /// Adds cycle `number`, in which each class reacts for `ticks` and its swaps catch up to
    /// `hops`.
    fn cycle(&self, number: u64, ticks: usize, hops: f64, passes: &mut PassBuilder) {
        for index in 0..self.neighbours {
            let index = if number % 2 == 1 { self.neighbours - 1 - index } else { index };
            passes.push(if self.neighbours == 2 { (0, index) } else { CYCLE[index] }, ticks, hops);
        }
    }
}
