//! An estimate of the share of ticks that change a cell, from trials that change none.

use super::tile::{Law, Tile};
use super::window::WALL;
use crate::geometry::below;
use crate::kinetics::neighbourhood::{Grid, NO_CHANGE, Numbered};
use crate::simd::mix;

/// This many trials tell a share of 1% to a tenth of itself.
const TRIALS: u64 = 10_000;

impl Tile {
    /// The share of the ticks at this tile's sites that would change a cell under a `law`.
    pub fn useful_share(&self, law: Law) -> f64 {
        let (frame, cells, classes) = (self.window.frame, &self.window.cells, self.classes.bytes());
        let (adjacency, whole) = (&self.adjacency, self.blocks.geometry.lattice.size);
        let kind = |index: usize| usize::from(cells[index] / 2 + classes.get(index).unwrap_or(&0));
        let tally = match law {
            Law::Neighbourhoods(plan) if plan.rules.needs_tally => {
                self.window.tally(classes, plan.rules.kinds())
            }
            _ => Vec::new(),
        };
        let changes = |trial: u64| {
            let [for_site, for_other, word] = [0, 1, 2].map(|draw| mix::place(3 * trial + draw));
            let within = frame.owned.size.place(below(for_site, frame.owned.size.cells()));
            let place = std::array::from_fn(|axis| frame.owned.corner()[axis] + within[axis]);
            let (site, other) =
                (frame.index(place), adjacency.picked_by(whole.number(place), for_other));
            // A trial that leaves the tile is not counted.
            let beside = Some(whole.place(other))
                .filter(|&beside| other < whole.cells() && frame.owned.contains(beside));
            let other = if self.blocks.is_numbered { other } else { frame.index(beside?) };
            let before = Some([cells[site], cells[other]]).filter(|before| before[0] != WALL)?;
            let (pair, bucket) = ([site, other], (word >> 56) as u8);
            Some(match law {
                Law::Pairs(outcomes) => {
                    outcomes.search(self.class_at(place), before, word) != before
                }
                Law::Neighbourhoods(plan) if self.blocks.is_numbered => {
                    plan.change(&Numbered { adjacency, kind }, pair, &tally, bucket, || word)
                        != NO_CHANGE
                }
                Law::Neighbourhoods(plan) => {
                    let sites: Grid<_> = Grid { kind, steps: &self.stencil.steps };
                    plan.change(&sites, pair, &tally, bucket, || word) != NO_CHANGE
                }
            })
        };
        let cost = if let Law::Neighbourhoods(plan) = law { plan.cost } else { 1.0 };
        let trials = Vec::from_iter((0..TRIALS.min((1e8 / cost) as u64)).filter_map(changes));
        trials.iter().filter(|&&has_changed| has_changed).count() as f64 / trials.len() as f64
    }
}
