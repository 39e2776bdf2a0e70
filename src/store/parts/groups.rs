//! Sharing the ranks, and so the chunks, among the writers.

use std::array::from_fn;
use std::ops::Range;

use super::catalogue::ChunkBlock;
use crate::parallel::Comm;
use crate::settings::Writers;
use crate::store::chunks::{self, AXES};
use crate::world::{Snapshot, World};

/// How a job's ranks are divided among its writers, as one rank sees it.
pub struct WriterGroups {
    pub writers: Writers,
    /// The ranks that send their chunks to the same writer as this rank. The writer is their root.
    pub group: Comm,
    /// The number of that writer, and of its part.
    pub part: usize,
    /// The chunks of each writer.
    pub bands: Vec<Vec<ChunkBlock>>,
}

impl WriterGroups {
    /// Groups the ranks by node, or into runs of consecutive ranks.
    ///
    /// # Collective
    pub fn new(writers: Writers, world: World, snapshot: Snapshot, comm: &Comm) -> Self {
        let group = match writers {
            Writers::Node => comm.split_by_node(),
            Writers::Count(count) => {
                let colour = comm.rank() * comm.size().min(count as usize) / comm.size();
                comm.split(Some(colour)).expect("every rank has a colour")
            }
        };
        let (writer, [a, b, c]) = (comm.root_of(&group), chunks::share(world, snapshot, comm));
        let mut shares = comm.gather([writer, a.start, a.end, b.start, b.end, c.start, c.end]);
        shares.sort_unstable();
        let bands = shares.chunk_by(|share, next| share[0] == next[0]).map(|shares| {
            let ranges =
                |share: &[usize; 7]| from_fn(|axis| share[1 + 2 * axis]..share[2 + 2 * axis]);
            (shares[0][0], merged(shares.iter().map(ranges).collect()))
        });
        let (writer_ranks, bands): (Vec<usize>, _) = comm.broadcast(bands.unzip());
        Self { writers, group, part: writer_ranks.partition_point(|&rank| rank < writer), bands }
    }
}

/// Joins the blocks that touch along the last axis, and then along each earlier one. The `blocks`
/// must come in row-major order.
fn merged(mut blocks: Vec<[Range<usize>; AXES]>) -> Vec<ChunkBlock> {
    blocks.retain(|block| !block.iter().any(Range::is_empty));
    for axis in (0..AXES).rev() {
        blocks.dedup_by(|next, block| {
            let is_in_line = (0..AXES).all(|other| other == axis || block[other] == next[other]);
            let touches = is_in_line && block[axis].end == next[axis].start;
            touches.then(|| block[axis].end = next[axis].end).is_some()
        });
    }
    blocks.into_iter().map(ChunkBlock::of).collect()
}
