//! The reference implementation of a slice: all ticks of the lattice, sorted by time and applied.

use super::blocks::{Blocks, each_of};
use super::lone_block::choices;
use super::outcomes::OutcomeTable;
use super::ticks::{
    BATCH, Choices, Field, Order, PLACES, Slice, Words, batches, event_word, field, gap, gap_source,
};
use super::window::{WALL, Window, flipped};
use crate::error::Result;
use crate::geometry::{Adjacency, Region};
use crate::kinetics::neighbourhood::{Numbered, Plan};

struct Tick {
    key: u64,
    /// The word that picks the event.
    word: u64,
    /// The numbers of the site that acts, and of the place that it picks.
    pair: [usize; 2],
}

/// The most memory that a site's ticks take in a slice: the list, its spare room, and the sort's.
pub const BYTES_A_SITE: usize = 2 * size_of::<Tick>();

/// The ticks of one `block`, in their order.
fn ticks_of(blocks: Blocks, adjacency: &Adjacency, block: Region, slice: Slice<()>) -> Vec<Tick> {
    let (cells, whole) = (blocks.cells(block), blocks.geometry.lattice.size);
    let choices = Choices::new(blocks.geometry, cells.size);
    let (mut draws, mut ticks, mut gaps) = (slice.draws(blocks.number(block)), Vec::new(), 0);
    for (salt, count) in batches(&mut draws, choices.drawn_in(slice), BATCH) {
        for tick in 0..count {
            gaps += u64::from(gap(field(salt, Field::Gap, gap_source(tick))));
            let (drawn, true) = choices.of_tick(choices.is_square, |name| field(salt, name, tick))
            else {
                continue;
            };
            let [x, y, z, direction] = drawn.map(usize::from);
            let site = whole.number([cells.x + x, cells.y + y, cells.z + z]);
            let word = event_word(salt, tick, field(salt, Field::Event, tick));
            ticks.push(Tick {
                key: gaps,
                word,
                pair: [site, adjacency.neighbour(site, direction)],
            });
        }
    }
    let order = Order::new(blocks.number(block), gaps, &mut draws);
    ticks.iter_mut().for_each(|tick| tick.key = order.key(tick.key));
    ticks
}

/// The ticks of all blocks, in order of time. A world that `is_drawn_whole` is one block, and has a
/// whole word for each of a tick's choices.
fn all_ticks(
    blocks: Blocks,
    adjacency: &Adjacency,
    slice: Slice<()>,
    is_drawn_whole: bool,
) -> Vec<Tick> {
    let (geometry, mut ticks, mut words) = (blocks.geometry, Vec::new(), Words::ZEROS);
    if !is_drawn_whole {
        ticks.extend(
            each_of(Region::whole(blocks.count))
                .flat_map(|block| ticks_of(blocks, adjacency, block, slice)),
        );
        ticks.sort_by_key(|tick| tick.key);
        return ticks;
    }
    for (salt, count) in batches(&mut slice.draws(0), slice.ticks * geometry.cells() as f64, PLACES)
    {
        words.draw::<u64>(salt);
        ticks.extend((0..count).map(|tick| {
            let ((x, y), direction, word) = choices(geometry, &words, tick);
            let site = geometry.lattice.size.number([x, y, 0]);
            let pair = match blocks.is_numbered {
                true => {
                    let site = crate::geometry::below(words.0[0][tick], geometry.cells());
                    [site, adjacency.picked_by(site, words.0[1][tick])]
                }
                false => [site, adjacency.neighbour(site, direction)],
            };
            Tick { key: 0, word, pair }
        }));
    }
    ticks
}

/// The index in a `window` that holds the whole lattice of the cell or the wall with a `number`.
fn index_of(window: &Window, number: usize) -> usize {
    let size = window.frame.owned.size;
    if number < size.cells() {
        window.frame.index(size.place(number))
    } else {
        window.cells.len() - 1
    }
}

/// Simulates a `slice` on a `window` that holds the whole lattice. `class` gives the habitat class
/// at a place.
pub fn simulate(
    blocks: Blocks,
    adjacency: &Adjacency,
    slice: Slice<&OutcomeTable>,
    window: &mut Window,
    class: impl Fn([usize; 3]) -> u8,
) {
    for Tick { word, pair, .. } in all_ticks(blocks, adjacency, slice.with(()), blocks.is_numbered)
    {
        let [site, other] = pair.map(|number| index_of(window, number));
        let before = [window.cells[site], window.cells[other]];
        if before[0] != WALL {
            let class = class(blocks.geometry.lattice.size.place(pair[0]));
            [window.cells[site], window.cells[other]] = slice.outcomes.search(class, before, word);
        }
    }
}

/// Like [`simulate`], for rates that read the cells. `classes` are the window's
/// [`Classes::bytes`](super::classes::Classes::bytes).
pub fn simulate_neighbourhoods(
    blocks: Blocks,
    adjacency: &Adjacency,
    slice: Slice<&Plan>,
    window: &mut Window,
    classes: &[u8],
) -> Result<()> {
    let kind = |window: &Window, number| {
        let index = index_of(window, number);
        usize::from(window.cells[index] / 2 + classes.get(index).unwrap_or(&0))
    };
    let (plan, is_lone) = (slice.outcomes, blocks.count.cells() == 1);
    let mut tally = window.tally(classes, plan.rules.kinds());
    for Tick { word, pair, .. } in all_ticks(blocks, adjacency, slice.with(()), is_lone) {
        let sites = Numbered { adjacency, kind: |number| kind(window, number) };
        let change = plan.plain_change(&sites, pair, &tally, word)?;
        for (site, bits) in pair.into_iter().zip(change).filter(|&(_, bits)| bits != 0) {
            let index = index_of(window, site);
            tally[kind(window, site)] -= 1;
            window.cells[index] = flipped(window.cells[index], bits);
            tally[kind(window, site)] += 1;
        }
    }
    Ok(())
}
