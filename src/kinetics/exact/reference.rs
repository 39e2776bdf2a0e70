//! The reference implementation of a slice: all ticks of the lattice, sorted by time and applied.

use super::blocks::{Blocks, each_of};
use super::lone_block::places;
use super::outcomes::OutcomeTable;
use super::ticks::{
    BATCH, Field, Order, PLACES, Slice, Words, batches, coordinate, event_word, field, gap,
    gap_source,
};
use super::window::{WALL, Window, flipped};
use crate::error::Result;
use crate::geometry::{DIRECTIONS, Region};
use crate::kinetics::neighbourhood::{Coordinates, Plan, Sites};

struct Tick {
    key: u64,
    word: u64,
    site: [u32; 2],
    direction: u8,
}

/// The most memory that a site's ticks take in a slice: the list, its spare room, and the sort's.
pub const BYTES_A_SITE: usize = 2 * size_of::<Tick>();

/// The ticks of one `block`, in their order.
fn ticks_of(blocks: Blocks, block: Region, slice: Slice<()>) -> Vec<Tick> {
    let Region { x, y, size } = blocks.cells(block);
    let neighbours = blocks.geometry.neighbours.count().expect("the world is not well mixed");
    let (mut draws, mut ticks, mut gaps) = (slice.draws(blocks.number(block)), Vec::new(), 0);
    for (salt, count) in batches(&mut draws, slice.drawn_in(size), BATCH) {
        for tick in 0..count {
            gaps += u64::from(gap(field(salt, Field::Gap, gap_source(tick))));
            let along = |name, side: usize| {
                coordinate(field(salt, name, tick), side as u16, (65536 % side) as u16)
            };
            let ((column, true), (row, true)) =
                (along(Field::Column, size.width), along(Field::Row, size.height))
            else {
                continue;
            };
            let event = field(salt, Field::Event, tick);
            ticks.push(Tick {
                key: gaps,
                word: event_word(salt, tick, event),
                site: [x as u32 + u32::from(column), y as u32 + u32::from(row)],
                direction: (usize::from(event) % neighbours) as u8,
            });
        }
    }
    let order = Order::new(blocks.number(block), gaps, &mut draws);
    ticks.iter_mut().for_each(|tick| tick.key = order.key(tick.key));
    ticks
}

/// The ticks of all blocks, in order of time.
fn sorted_ticks(blocks: Blocks, slice: Slice<()>) -> Vec<Tick> {
    let all = each_of(Region::whole(blocks.count)).flat_map(|block| ticks_of(blocks, block, slice));
    let mut ticks = Vec::from_iter(all);
    ticks.sort_by_key(|tick| tick.key);
    ticks
}

/// Simulates a `slice` on a `window` that holds the whole lattice. `class` gives the habitat class
/// at a column and a row.
pub fn simulate(
    blocks: Blocks,
    slice: Slice<&OutcomeTable>,
    window: &mut Window,
    class: impl Fn(usize, usize) -> u8,
) {
    let Window { frame, cells } = window;
    for Tick { word, site, direction, .. } in sorted_ticks(blocks, slice.with(())) {
        let [x, y] = site.map(|coordinate| coordinate as usize);
        let beside = blocks.geometry.lattice.neighbour(x, y, DIRECTIONS[usize::from(direction)]);
        let (site, other) = (frame.index(x, y), beside.map(|(x, y)| frame.index(x, y)));
        let before = [cells[site], other.map_or(WALL, |other| cells[other])];
        let after = slice.outcomes.search(class(x, y), before, word);
        cells[site] = after[0];
        other.into_iter().for_each(|other| cells[other] = after[1]);
    }
}

/// Like [`simulate`], for rates that read the cells. `classes` are the window's
/// [`Classes::bytes`](super::classes::Classes::bytes).
pub fn simulate_neighbourhoods(
    blocks: Blocks,
    slice: Slice<&Plan>,
    Window { frame, cells }: &mut Window,
    classes: &[u8],
) -> Result<()> {
    let (geometry, plan) = (blocks.geometry, slice.outcomes);
    let kind = |cells: &[u8], x, y| {
        let index = frame.index(x, y);
        usize::from(cells[index] / 2 + classes.get(index).unwrap_or(&0))
    };
    let mut tally = vec![0; plan.rules.kinds()];
    each_of(frame.owned).for_each(|cell| tally[kind(cells, cell.x, cell.y)] += 1);
    let mut apply = |pair: [Option<(usize, usize)>; 2], word| {
        let sites = Coordinates { geometry, kind: |x, y| kind(cells, x, y) };
        let change = plan.plain_change(&sites, pair, &tally, word)?;
        for ((x, y), bits) in
            pair.into_iter().zip(change).filter_map(|(at, bits)| Some((at?, bits)))
        {
            tally[kind(cells, x, y)] -= 1;
            cells[frame.index(x, y)] = flipped(cells[frame.index(x, y)], bits);
            tally[kind(cells, x, y)] += 1;
        }
        Ok(())
    };
    if blocks.count.cells() > 1 {
        return sorted_ticks(blocks, slice.with(())).into_iter().try_for_each(|tick| {
            let site = Some((tick.site[0] as usize, tick.site[1] as usize));
            let lattice = Coordinates { geometry, kind: |_, _| 0 };
            apply([site, lattice.neighbour(site, tick.direction.into())], tick.word)
        });
    }
    let mut words = Words::ZEROS;
    for (salt, count) in batches(&mut slice.draws(0), slice.ticks * geometry.sites() as f64, PLACES)
    {
        words.draw::<u64>(salt);
        for tick in 0..count {
            let (site, other, word) = places(geometry, &words, tick);
            apply([Some(site), other], word)?;
        }
    }
    Ok(())
}
