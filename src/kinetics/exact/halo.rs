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
//! | 6 | the overlap's corner and its sides |
//! | 1 | the number of ticks |
//! | a word for every 8 cells | the cells, row by row |
//! | 4 for each tick | the ticks whose site is in the overlap, and that the window has all cells for |

use std::array::from_fn;
use std::ops::Range;

use super::blocks::Blocks;
use super::deferred::Tick;
use super::window::{Frame, Margins, Window};
use crate::geometry::{Boundary, Lattice, Region, Size};
use crate::parallel::{Comm, Progress};

/// A part of this rank's tile that lies in a window's margin.
#[derive(Clone)]
struct Overlap {
    /// The receiver's place among the peers, or `None` if it is this rank.
    peer: Option<usize>,
    /// The size of the receiver's window.
    size: Size,
    /// The part of that window in which the receiver can use a tick.
    readable: Region,
    /// The part, in the coordinates of this rank's window.
    local: Region,
    /// What to add to this rank's coordinates to get the receiver's.
    shift: [isize; 3],
}

#[derive(Clone, Default)]
pub struct Halo {
    /// The other ranks that this one exchanges with.
    peers: Vec<usize>,
    overlaps: Vec<Overlap>,
    /// The ticks of each overlap.
    sent: Vec<Vec<Tick>>,
    /// The message for each peer, and from each.
    outgoing: Vec<Vec<u64>>,
    incoming: Vec<Vec<u64>>,
    /// The message from this rank to itself.
    images: Vec<u64>,
    arrivals: Vec<Tick>,
}

/// The part of a window of this `size` that is an `inset` away from its edges.
pub fn inner_part(size: Size, inset: Margins) -> Region {
    Region::between(inset, from_fn(|axis| size.sides()[axis] - inset[axis]))
}

/// Each way in which this rank's tile lies in the window of a `peer` along an `axis`: the shift
/// between their coordinates, and the range of the part in this window.
fn images(lattice: Lattice, here: Frame, peer: Frame, axis: usize) -> Vec<(isize, Range<usize>)> {
    let [start, length, peer_start, margin, window, period] = [
        here.owned.corner(),
        here.owned.size.sides(),
        peer.owned.corner(),
        here.margins,
        peer.size().sides(),
        lattice.size.sides(),
    ]
    .map(|numbers| numbers[axis] as isize);
    let turns = if lattice.boundary == Boundary::Periodic { margin / period + 1 } else { 0 };
    let image = |turn: isize| {
        let shift = start + turn * period - peer_start;
        let (first, end) = (margin.max(-shift), (margin + length).min(window - shift));
        (first < end).then_some((shift, first as usize..end as usize))
    };
    (-turns..=turns).filter_map(image).collect()
}

impl Overlap {
    /// The receiver's coordinates for a `place` in this rank's window. They wrap if negative.
    #[inline(always)]
    fn shifted(&self, place: [usize; 3]) -> [usize; 3] {
        from_fn(|axis| place[axis].wrapping_add_signed(self.shift[axis]))
    }

    /// Appends the beginning of its section to a `message`, up to the ticks.
    fn write_cells(&self, window: &Window, message: &mut Vec<u64>) {
        let (corner, size) = (self.shifted(self.local.corner()), self.local.size);
        message
            .extend(corner.into_iter().chain(size.sides()).chain([0]).map(|number| number as u64));
        let first_cell = message.len();
        message.resize(first_cell + size.cells().div_ceil(8), 0);
        let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut message[first_cell..]);
        for (row, bytes) in window.frame.rows(self.local).zip(bytes.chunks_mut(size.width)) {
            bytes.copy_from_slice(&window.cells[row]);
        }
    }

    /// Adds a `tick` to its list, if that has its site and the receiver can use it. `places` are
    /// those of the tick's cells.
    #[inline(always)]
    fn offer(&self, tick: &Tick, places: [[usize; 3]; 2], ticks: &mut Vec<Tick>) {
        if self.local.contains(places[0]) {
            let [site, other] = [self.shifted(places[0]), self.shifted(places[1])];
            if self.readable.contains(site) && self.readable.contains(other) {
                let cells = [self.size.number(site) as u64, self.size.number(other) as u64];
                ticks.push(Tick { cells, ..*tick });
            }
        }
    }
}

impl Halo {
    /// The plan of the exchange for this rank's window, which has the frame `here`.
    pub fn new(blocks: Blocks, here: Frame, comm: &Comm) -> Self {
        let tiles = blocks.decomposition(comm.size());
        Self::among(blocks.geometry.lattice, |rank| tiles.region(rank), here, blocks.inset(), comm)
    }

    /// Like [`Halo::new`], for any tiles of a `lattice`. Only ticks that are an `inset` away from the
    /// edges of a window are sent to it.
    pub fn among(
        lattice: Lattice,
        tile_of: impl Fn(usize) -> Region,
        here: Frame,
        inset: Margins,
        comm: &Comm,
    ) -> Self {
        let (mut peers, mut overlaps) = (Vec::new(), Vec::new());
        for rank in 0..comm.size() {
            let (peer, known) = (Frame { owned: tile_of(rank), ..here }, overlaps.len());
            let along: [_; 3] = from_fn(|axis| images(lattice, here, peer, axis));
            let counts = Size::of_sides(along.each_ref().map(Vec::len));
            for choice in (0..counts.cells()).map(|number| counts.place(number)) {
                let parts: [_; 3] = from_fn(|axis| &along[axis][choice[axis]]);
                let shift = parts.map(|(shift, _)| *shift);
                if rank != comm.rank() || shift != [0; 3] {
                    overlaps.push(Overlap {
                        peer: (rank != comm.rank()).then_some(peers.len()),
                        size: peer.size(),
                        readable: inner_part(peer.size(), inset),
                        local: Region::between(
                            parts.map(|(_, range)| range.start),
                            parts.map(|(_, range)| range.end),
                        ),
                        shift,
                    });
                }
            }
            peers.extend((overlaps.len() > known && rank != comm.rank()).then_some(rank));
        }
        let [outgoing, incoming] = [(); 2].map(|()| vec![Vec::new(); peers.len()]);
        let sent = vec![Vec::new(); overlaps.len()];
        Self { peers, overlaps, sent, outgoing, incoming, ..Self::default() }
    }

    /// Fills the margins of the `window`. It sends this rank's deferred `ticks`, and returns those
    /// of the margins in order.
    ///
    /// # Collective
    pub fn exchange(&mut self, window: &mut Window, ticks: &[Tick], comm: &Comm) -> &[Tick] {
        self.pack_for_peers(window, ticks);
        self.transfer_while(comm, |_| {});
        self.copy_images(window, ticks);
        self.unpack(window)
    }

    /// The first part of an exchange. It reads only the cells and `ticks` near other ranks' tiles.
    pub fn pack_for_peers(&mut self, window: &Window, ticks: &[Tick]) {
        self.outgoing.iter_mut().for_each(Vec::clear);
        self.arrivals.clear();
        self.pack(window, ticks, true);
    }

    /// The second part, during which the window may change.
    ///
    /// # Collective
    pub fn transfer_while(&mut self, comm: &Comm, meanwhile: impl FnOnce(Progress)) {
        comm.exchange_with_neighbours(&self.peers, &self.outgoing, &mut self.incoming, meanwhile);
    }

    /// Fills the margins that show this rank's own tile. It may come before the transfer or after it.
    pub fn copy_images(&mut self, window: &mut Window, ticks: &[Tick]) {
        self.images.clear();
        self.pack(window, ticks, false);
        read_message(&self.images, window, &mut self.arrivals);
    }

    /// The last part, which fills the other margins. Returns the ticks of all margins in order.
    pub fn unpack(&mut self, window: &mut Window) -> &[Tick] {
        self.incoming.iter().for_each(|message| read_message(message, window, &mut self.arrivals));
        self.arrivals.sort_by_key(|tick| tick.key);
        &self.arrivals
    }

    /// Writes the sections `for_peers`, or else those for this rank.
    fn pack(&mut self, window: &Window, ticks: &[Tick], for_peers: bool) {
        let each = self.overlaps.iter().zip(&mut self.sent);
        let mut chosen =
            Vec::from_iter(each.filter(|(overlap, _)| overlap.peer.is_some() == for_peers));
        if chosen.is_empty() {
            return;
        }
        for tick in ticks {
            let places = tick.indices().map(|index| window.frame.place(index));
            chosen.iter_mut().for_each(|(overlap, sent)| overlap.offer(tick, places, sent));
        }
        for (overlap, sent) in chosen {
            let message = overlap.peer.map_or(&mut self.images, |peer| &mut self.outgoing[peer]);
            let head = message.len();
            overlap.write_cells(window, message);
            message[head + 6] = sent.len() as u64;
            message.extend_from_slice(bytemuck::cast_slice(sent));
            sent.clear();
        }
    }
}

/// Writes the cells of some `sections` to the `window`, and adds their ticks to the `arrivals`.
fn read_message(mut sections: &[u64], window: &mut Window, arrivals: &mut Vec<Tick>) {
    while let Some((head, rest)) = sections.split_first_chunk::<7>() {
        let [x, y, z, width, height, depth, count] = head.map(|word| word as usize);
        let (cells, rest) = rest.split_at((width * height * depth).div_ceil(8));
        let rows = window.frame.rows(Region::at([x, y, z], Size::cubic(width, height, depth)));
        for (row, bytes) in rows.zip(bytemuck::cast_slice::<_, u8>(cells).chunks(width)) {
            window.cells[row].copy_from_slice(bytes);
        }
        let (ticks, rest) = rest.split_at(count * size_of::<Tick>() / 8);
        arrivals.extend_from_slice(bytemuck::cast_slice(ticks));
        sections = rest;
    }
}
