//! The order of a generation's passes, and the time that each covers.
//!
//! A cycle takes every class of bonds once, and every second cycle runs backwards (Strang splitting),
//! so the error is of second order. The numbers of cycles are held to
//! `tests/library/ecology_accuracy.rs`.

use super::pass::Pass;
use super::pass_builder::PassBuilder;
use crate::kinetics::Transition;
use crate::kinetics::events::{Event, EventTable, highest_sums, mirrored};

/// Each is a direction and a parity. Of other orders, those that were tried made rows and columns differ.
const CYCLE: [(usize, usize); 8] = [(0, 0), (1, 0), (1, 1), (0, 1), (2, 0), (2, 1), (3, 0), (3, 1)];

/// What the busiest pairs of neighbours need, by the events of both their sites.
#[derive(Debug, Clone, Copy)]
pub struct Load {
    /// The cycles of reactions in a generation.
    pub cycles: f64,
    /// The highest rate of events.
    pub events: f64,
    pub has_site_events: bool,
}

impl Load {
    /// The error comes from the births and deaths that need a neighbour. A site that changes species
    /// has one of each. A site's own events blur the order of its bonds, so they save a few cycles.
    pub fn of(tables: &[EventTable], neighbours: usize) -> Self {
        let of_both = |weight: fn(&Event) -> f64| {
            let (sums, table) = (highest_sums(tables, weight), &tables[0]);
            Vec::from_iter(
                table
                    .pairs()
                    .map(|pair| sums[table.index(pair)] + sums[table.index(mirrored(pair))]),
            )
        };
        let changes = of_both(|event| {
            let Transition::Pair { from, to } = event.transition else { return 0.0 };
            let of = |n: usize| u8::from(from[n] != to[n]) * (from[n].min(1) + to[n].min(1));
            event.rate * f64::from(of(0) + of(1))
        });
        let own =
            of_both(
                |event| {
                    if let Transition::Site { .. } = event.transition { event.rate } else { 0.0 }
                },
            );
        let events = of_both(|event| event.rate).into_iter().fold(0.0, f64::max);
        let for_each_change = match neighbours {
            2 => 12.0,
            4 => 6.0,
            _ => 4.0,
        };
        let needs = changes
            .iter()
            .zip(&own)
            .map(|(changes, own)| for_each_change * changes - f64::min(2.0 * own, *changes));
        // No pass may hold more than a third of an event.
        let cycles = needs.fold(8.0 * events / neighbours as f64, f64::max);
        Self { cycles, events, has_site_events: own.iter().any(|&rate| rate > 0.0) }
    }
}

#[derive(Clone)]
pub struct Order {
    neighbours: usize,
    /// The hops that an individual makes along each direction in a generation, on average.
    hops: f64,
    /// The cycles of reactions in a generation: an even number.
    cycles: u64,
    exchange: Exchange,
    /// Whether [`PassBuilder`] may round the chances to swap.
    may_round: bool,
}

#[derive(Clone, Copy)]
enum Exchange {
    /// In the reactions' own passes. A snapshot shows the bonds of the last two cycles, the more so
    /// the faster the exchange, so those may have one tick instead of two.
    Joint { last_ticks: u64 },
    /// So fast that it has passes of its own, each for at most so many hops.
    Apart { stride: f64 },
}

impl Order {
    pub fn new(load: Load, exchange: f64, neighbours: usize, accuracy: u64) -> Self {
        let even = |cycles: f64| 2 * (cycles / 2.0).ceil().max(2.0) as u64;
        // A bond of a ring has twice the share of a site's attempts.
        let share = if neighbours == 2 { 2.0 } else { 1.0 };
        let for_reactions = even(load.cycles);
        let joint = for_reactions.max(even(1.5 * share * exchange)) * accuracy;
        // Without exchange within a cycle, the error is only of first order. It grows with the
        // exchange rate, until each cycle finds new neighbours.
        let for_mixing = even((share * exchange / 4.5).min(for_reactions as f64 * 7.0 / 3.0));
        let apart = for_reactions.max(for_mixing) * accuracy * accuracy;
        let (cycles, kind) = match joint <= apart {
            true => {
                let is_fast = 4.0 * share * exchange > for_reactions as f64;
                (joint, Exchange::Joint { last_ticks: if is_fast { 1 } else { 2 } })
            }
            false => (apart, Exchange::Apart { stride: 1.0 / accuracy as f64 }),
        };
        // A diagonal swap changes both coordinates, so it must find the others' shares exact. And
        // among joint passes, the error of rounding would not shrink with the step.
        let may_round = neighbours < 8 && (accuracy == 1 || joint > apart);
        Self {
            may_round,
            neighbours,
            hops: exchange * 4.0 / neighbours as f64,
            cycles,
            exchange: kind,
        }
    }

    /// The unit of [`Pass::ticks`] is one generation over this. A whole cycle has two.
    pub fn ticks(&self) -> u64 {
        match self.exchange {
            Exchange::Joint { last_ticks } => 2 * (self.cycles - 2 + last_ticks),
            Exchange::Apart { .. } => 2 * self.cycles,
        }
    }

    /// Rows and columns change roles with every `generation`, so that no bias towards one builds up.
    pub fn for_each(&self, generation: u64, play: &mut dyn FnMut(Pass) -> bool) {
        let is_rotated = generation.is_multiple_of(2) && self.neighbours > 2;
        let mut passes = PassBuilder::new(self.may_round, self.hops, is_rotated, play);
        match self.exchange {
            Exchange::Joint { last_ticks } => self.joint(last_ticks, &mut passes),
            Exchange::Apart { stride } => self.apart(stride, &mut passes),
        }
        passes.flush();
    }

    fn joint(&self, last_ticks: u64, passes: &mut PassBuilder) {
        let mut done = 0;
        for cycle in 0..self.cycles {
            if !passes.goes_on {
                return;
            }
            let ticks = if cycle + 2 < self.cycles { 2 } else { last_ticks };
            done += ticks;
            let hops = self.hops * (done as f64 / self.ticks() as f64);
            self.cycle(cycle, ticks as usize, hops, passes);
        }
    }

    /// The reactions' cycles are spread evenly among the exchanges, which end with a mirrored pair
    /// of cycles, again for the snapshot's sake.
    fn apart(&self, stride: f64, passes: &mut PassBuilder) {
        let between = self.hops / self.cycles as f64;
        let ending = (between / 2.0).min(2.0 * stride);
        let (most, mut reacted) = (self.hops - ending, 0);
        let mut react_until = |hops: f64, passes: &mut PassBuilder| {
            while passes.goes_on && reacted < self.cycles && (reacted as f64 + 0.5) * between < hops
            {
                self.cycle(reacted, 2, 0.0, passes);
                reacted += 1;
            }
        };
        let strides = (most / stride).ceil() as u64;
        for number in 0..strides + u64::from(self.neighbours < 8) {
            if !passes.goes_on {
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
            let directions =
                [parity, 1 - parity].into_iter().filter(|own| 2 * own < self.neighbours);
            directions.for_each(|own| passes.push((own, parity), 0, reached));
        }
        react_until(self.hops, passes);
        self.cycle(0, 0, self.hops - ending / 2.0, passes);
        self.cycle(1, 0, self.hops, passes);
    }

    fn cycle(&self, number: u64, ticks: usize, hops: f64, passes: &mut PassBuilder) {
        for index in 0..self.neighbours {
            let index = if number % 2 == 1 { self.neighbours - 1 - index } else { index };
            passes.push(if self.neighbours == 2 { (0, index) } else { CYCLE[index] }, ticks, hops);
        }
    }
}
