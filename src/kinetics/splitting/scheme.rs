//! The splitting scheme of one epoch: which passes it has, and what a pair does in
//! each.

use std::cell::OnceCell;

use super::bond::Bond;
use super::draws::{SWAP, UNPAIRED};
use super::exchange;
use super::order::{PassOrder, ReactionLoad};
use super::outcomes::PairOutcomes;
use super::pass::{DrawAddress, MOST_TICKS, Pairs, Pass};
use super::react::Reactor;
use crate::kinetics::epochs::Epoch;
use crate::kinetics::events::{EventTable, Pair, mirrored};
use crate::random::Draws;
use crate::simd::Vector;
use crate::simd::mix::PlaceDraws;

#[derive(Clone)]
pub struct Scheme {
    /// One table for each habitat class.
    tables: Vec<EventTable>,
    neighbours: usize,
    order: PassOrder,
    /// A reactor for each length of a pass in ticks and each two habitat classes. Each is worked
    /// out when it is first needed. The list is empty for a process without reactions.
    reactors: Vec<OnceCell<Reactor>>,
    /// The outcomes of a cell without a partner, for each length of a pass and each habitat class.
    /// The list is empty for a process without events of single sites.
    unpaired: Vec<OnceCell<PairOutcomes>>,
}

impl Scheme {
    pub fn new(epoch: &Epoch, neighbours: usize, accuracy: u64) -> Self {
        let tables = epoch.tables.clone();
        let load = ReactionLoad::of(&tables, neighbours);
        let order = PassOrder::new(load, epoch.exchange, neighbours, accuracy);
        let classes = tables.len();
        let pairs_of_classes = if load.events > 0.0 { classes * classes } else { 0 };
        let lone_classes = if load.has_site_events { classes } else { 0 };
        let reactors = vec![OnceCell::new(); MOST_TICKS * pairs_of_classes];
        let unpaired = vec![OnceCell::new(); MOST_TICKS * lone_classes];
        Self { tables, neighbours, order, reactors, unpaired }
    }

    /// The time for which the two sites of a pair pick only each other in a pass. The events of a
    /// single site are shared among its bonds in the same way.
    fn time(&self, pass: &Pass) -> f64 {
        pass.ticks as f64 / (self.order.ticks() as f64 * self.neighbours as f64)
    }

    #[inline(always)]
    fn reacts(&self, pass: &Pass) -> bool {
        pass.ticks > 0 && !self.reactors.is_empty()
    }

    fn reactor(&self, pass: &Pass, classes: [u8; 2]) -> &Reactor {
        let (tables, [first, second]) = (&self.tables, classes.map(usize::from));
        let index = ((pass.ticks - 1) * tables.len() + first) * tables.len() + second;
        self.reactors[index].get_or_init(|| {
            let bond = Bond::new(&tables[first], &tables[second]);
            Reactor::new(PairOutcomes::new(&bond, self.time(pass)))
        })
    }

    #[inline(always)]
    fn update_planes<V: Vector, const N: usize, const STATES: usize>(
        &self,
        pass: &Pass,
        mut pairs: Pairs,
    ) {
        let (salt, paired, mut habitat) =
            (pass.salts[pairs.half], pairs.paired, pairs.classes.take());
        exchange::apply::<V, N>(&mut pairs, salt, pass.swap);
        let count = if self.reacts(pass) { self.tables.len() as u8 } else { 0 };
        for first in 0..count {
            for second in 0..count {
                let among = match &mut habitat {
                    Some(classes) => classes.select(paired, [first, second]),
                    None => Some(paired),
                };
                if let Some(among) = among {
                    let is_sparse = count > 1;
                    self.reactor(pass, [first, second])
                        .apply::<V, N, STATES>(&mut pairs, among, is_sparse, salt);
                }
            }
        }
    }

    /// Gives the passes to `apply`, until it returns false. Their salts come from the `draws`. The
    /// parity of the `turn` says whether rows or columns come first.
    pub fn for_each_pass(&self, draws: &mut Draws, turn: u64, apply: &mut dyn FnMut(Pass) -> bool) {
        self.order.for_each(turn, &mut |pass| {
            apply(Pass { salts: [draws.word(), draws.word()], ..pass })
        });
    }

    /// What a pass makes of one pair. This is the definition that [`Scheme::update_pairs`] is
    /// tested against.
    pub fn update_pair(
        &self,
        pass: &Pass,
        site: DrawAddress,
        classes: [u8; 2],
        pair: Pair,
    ) -> Pair {
        let draws = PlaceDraws::new(site.address, pass.salts[site.half]);
        let swaps = pass.swap.exceeds(|place| draws.word(SWAP + place) >> site.bit & 1 == 1);
        let pair = if swaps { mirrored(pair) } else { pair };
        match self.reacts(pass) {
            true => self.reactor(pass, classes).update_pair(draws, site.bit, pair),
            false => pair,
        }
    }

    /// Applies a pass to whole vectors of pairs.
    #[inline(always)]
    pub fn update_pairs<V: Vector>(&self, pass: &Pass, pairs: Pairs) {
        match pairs.planes {
            1 => self.update_planes::<V, 1, 2>(pass, pairs),
            2 => self.update_planes::<V, 2, 4>(pass, pairs),
            3 => self.update_planes::<V, 3, 8>(pass, pairs),
            _ => self.update_planes::<V, 4, 16>(pass, pairs),
        }
    }

    /// Whether a pass can change a cell that a wall leaves without a partner.
    pub fn updates_unpaired(&self, pass: &Pass) -> bool {
        pass.ticks > 0 && !self.unpaired.is_empty()
    }

    /// What a pass makes of a cell without a partner. The cell is treated as the first of a pair
    /// whose second has no events.
    pub fn update_unpaired(&self, pass: &Pass, site: DrawAddress, class: u8, state: u8) -> u8 {
        let (tables, class) = (&self.tables, usize::from(class));
        let outcomes = self.unpaired[(pass.ticks - 1) * tables.len() + class].get_or_init(|| {
            let (of_sites, none) =
                (tables[class].of_sites(), EventTable::new(tables[class].states, []));
            PairOutcomes::by_words(&Bond::new(&of_sites, &none), self.time(pass))
        });
        let salt = pass.salts[site.half % 2].rotate_left(32 * (site.half / 2) as u32);
        outcomes.rare([state, 0], PlaceDraws::new(site.address, salt).word(UNPAIRED + site.bit))[0]
    }
}
