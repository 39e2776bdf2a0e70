//! The halo exchange: fills a window's margins with the cells and the deferred ticks of the tiles
//! that lie there.
//!
//! A torus is unrolled, so a tile may lie in a window more than once, and in its own. That holds
//! for a halo of any depth, even one that reaches past the nearest tiles.
//!
//! A message has a section for each such overlap, in the coordinates of the receiver's window:
//!
//! | Words | Hold |
//! |---|---|
//! | 4 | the overlap's column, row, width and height |
//! | 1 | the number of ticks |
//! | a word for every 8 cells | the cells, row by row |
//! | 4 for each tick | the ticks whose site is in the overlap, and that the window has all cells for |

use super::blocks::Blocks;
use super::deferred::Tick;
use super::window::{Frame, Window};
use crate::geometry::{Region, Size};
use crate::parallel::Comm;

/// A part of this rank's tile that lies in a window's margin.
#[derive(Clone)]
struct Overlap {
    /// The receiver's place among the peers.
    peer: usize,
    /// The size of the receiver's window.
    size: Size,
    /// The part of that window in which the receiver can use a tick.
    readable: Region,
    /// The part, in the coordinates of this rank's window.
    local: Region,
    /// What to add to this rank's coordinates to get the receiver's.
    shift: [isize; 2],
}

#[derive(Clone)]
pub struct Halo {
    peers: Vec<usize>,
    overlaps: Vec<Overlap>,
    outgoing: Vec<Vec<u64>>,
    incoming: Vec<u64>,
    arrivals: Vec<Tick>,
}

/// The first coordinate and the length of a `region` along an `axis`.
fn extent(region: Region, axis: usize) -> [isize; 2] {
    [[region.x, region.size.width], [region.y, region.size.height]][axis].map(|n| n as isize)
}

/// Each way in which this rank's tile lies in the window of a `peer` along an `axis`: the shift
/// between their coordinates, and the first coordinate and the length of the part in this window.
fn images(blocks: Blocks, here: Frame, peer: Frame, axis: usize) -> Vec<(isize, [usize; 2])> {
    let ([start, length], [peer_start, _]) = (extent(here.owned, axis), extent(peer.owned, axis));
    let [margin, _] = extent(here.local(here.owned), axis);
    let [_, window] = extent(Region::whole(peer.size()), axis);
    let period = blocks.geometry.side(axis) as isize;
    let turns = if blocks.is_periodic() { margin / period + 1 } else { 0 };
    let image = |turn: isize| {
        let shift = start + turn * period - peer_start;
        let (first, end) = (margin.max(-shift), (margin + length).min(window - shift));
        (first < end).then(|| (shift, [first, end - first].map(|n| n as usize)))
    };
    (-turns..=turns).filter_map(image).collect()
}

impl Overlap {
    /// The receiver's column and row for a `place` in this rank's window. They wrap if negative.
    fn shifted(&self, [x, y]: [usize; 2]) -> [usize; 2] {
        [x.wrapping_add_signed(self.shift[0]), y.wrapping_add_signed(self.shift[1])]
    }

    /// Appends its section to a `message`. `places` has the places of both cells of each tick.
    fn write(
        &self,
        window: &Window,
        ticks: &[Tick],
        places: &[[[usize; 2]; 2]],
        message: &mut Vec<u64>,
    ) {
        let ([x, y], size) = (self.shifted([self.local.x, self.local.y]), self.local.size);
        message.extend([x, y, size.width, size.height, 0].map(|number| number as u64));
        let first_cell = message.len();
        message.resize(first_cell + size.cells().div_ceil(8), 0);
        let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut message[first_cell..]);
        for (row, bytes) in window.frame.rows(self.local).zip(bytes.chunks_mut(size.width)) {
            bytes.copy_from_slice(&window.cells[row]);
        }
        for (tick, &[site, other]) in ticks.iter().zip(places) {
            let is_readable = |place| self.readable.contains(self.shifted(place));
            if self.local.contains(site) && is_readable(site) && is_readable(other) {
                let cells = [site, other].map(|place| self.shifted(place));
                let cells = cells.map(|[x, y]| (y * self.size.width + x) as u64);
                message.extend(bytemuck::cast::<_, [u64; 4]>(Tick { cells, ..*tick }));
                message[first_cell - 1] += 1;
            }
        }
    }
}

impl Halo {
    /// The plan of the exchange for this rank's window, which has the frame `here`.
    pub fn new(blocks: Blocks, here: Frame, comm: &Comm) -> Self {
        let (tiles, mut peers, mut overlaps) = (blocks.decomposition(comm.size()), vec![], vec![]);
        for rank in 0..comm.size() {
            let (peer, known) = (Frame { owned: tiles.region(rank), ..here }, overlaps.len());
            for (dy, [y, height]) in images(blocks, here, peer, 1) {
                for (dx, [x, width]) in images(blocks, here, peer, 0) {
                    let (local, shift) =
                        (Region { x, y, size: Size::new(width, height) }, [dx, dy]);
                    if rank != comm.rank() || shift != [0, 0] {
                        overlaps.push(Overlap {
                            peer: peers.len(),
                            size: peer.size(),
                            readable: blocks.readable(peer.size()),
                            local,
                            shift,
                        });
                    }
                }
            }
            peers.extend((overlaps.len() > known).then_some(rank));
        }
        let outgoing = vec![Vec::new(); peers.len()];
        Self { peers, overlaps, outgoing, incoming: Vec::new(), arrivals: Vec::new() }
    }

    /// Fills the margins of the `window`. It sends this rank's deferred `ticks`, and returns those
    /// of the margins in order.
    ///
    /// # Collective
    pub fn exchange(&mut self, window: &mut Window, ticks: &[Tick], comm: &Comm) -> &[Tick] {
        let frame = window.frame;
        let places = ticks.iter().map(|tick| tick.indices().map(|index| frame.place(index)));
        let places = Vec::from_iter(places);
        self.outgoing.iter_mut().for_each(Vec::clear);
        for overlap in &self.overlaps {
            overlap.write(window, ticks, &places, &mut self.outgoing[overlap.peer]);
        }
        comm.exchange_with_neighbours(&self.peers, &self.outgoing, &mut self.incoming);

        let mut sections = &self.incoming[..];
        self.arrivals.clear();
        while let Some((head, rest)) = sections.split_first_chunk::<5>() {
            let [x, y, width, height, count] = head.map(|word| word as usize);
            let (cells, rest) = rest.split_at((width * height).div_ceil(8));
            let rows = frame.rows(Region { x, y, size: Size::new(width, height) });
            for (row, bytes) in rows.zip(bytemuck::cast_slice::<_, u8>(cells).chunks(width)) {
                window.cells[row].copy_from_slice(bytes);
            }
            let (ticks, rest) = rest.split_at(count * size_of::<Tick>() / 8);
            self.arrivals.extend_from_slice(bytemuck::cast_slice(ticks));
            sections = rest;
        }
        self.arrivals.sort_by_key(|tick| tick.key);
        &self.arrivals
    }
}
