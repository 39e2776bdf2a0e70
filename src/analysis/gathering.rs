//! Segregation of bots: how often a bot's nearest neighbour is of another species.

use super::packed::species_counts;
use crate::geometry::Extent;
use crate::measure::unlike_by_chance;
use crate::statistics::Estimate;
use crate::world::BotState;

/// The share of bots whose nearest neighbour is unlike them, and how far that is below chance: 0 in
/// a random mix, and 1 if the species keep wholly apart. On a whole `torus`, neighbours may lie across its seam.
pub fn of(mut bots: Vec<BotState>, torus: Option<Extent>) -> (Estimate, Estimate) {
    if bots.len() < 20 {
        return (Err("there are too few bots"), Err("there are too few bots"));
    }
    // The search sweeps along the longer side, where fewer bots have nearly the same coordinate.
    let reach = |axis: usize| {
        let along = || bots.iter().map(|bot| bot.position[axis]);
        along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
    };
    let axis = usize::from(reach(1) > reach(0));
    bots.sort_by(|a, b| a.position[axis].total_cmp(&b.position[axis]));
    let sides = torus.map_or([f64::INFINITY; 2], |extent| [extent.width, extent.height]);
    let is_unlike =
        |index: &usize| nearest(&bots, *index, axis, sides).species != bots[*index].species;
    let unlike = (0..bots.len()).filter(is_unlike).count() as f64 / bots.len() as f64;
    let by_chance = unlike_by_chance(&species_counts(bots.iter().map(|bot| bot.species)));
    (Ok(unlike), by_chance.map(|by_chance| 1.0 - unlike / by_chance))
}

/// The nearest neighbour of the bot at an `index`, among `bots` that are sorted along an `axis`. The
/// world repeats itself after its `sides`, which are infinite if it has walls.
fn nearest(bots: &[BotState], index: usize, axis: usize, sides: [f64; 2]) -> &BotState {
    let (here, mut best) = (bots[index].position, (f64::INFINITY, index));
    let mut search = |others: &mut dyn Iterator<Item = usize>| {
        for other in others {
            let gaps = [0, 1].map(|axis| {
                let gap = (bots[other].position[axis] - here[axis]).abs();
                gap.min(sides[axis] - gap).powi(2)
            });
            if gaps[axis] >= best.0 {
                return;
            }
            if gaps[0] + gaps[1] < best.0 {
                best = (gaps[0] + gaps[1], other);
            }
        }
    };
    // Both directions continue across the seam. With walls, the gaps there are too long to matter.
    let onwards = || (index + 1..bots.len()).chain(0..index);
    search(&mut onwards());
    search(&mut onwards().rev());
    &bots[best.1]
}
