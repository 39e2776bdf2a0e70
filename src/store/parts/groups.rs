//! Sharing the ranks, and so the chunks, among the writers.

use super::catalogue::ChunkBlock;
use crate::parallel::Comm;
use crate::settings::Writers;
use crate::store::chunks;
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
        let (writer, [rows, columns]) =
            (comm.root_of(&group), chunks::share(world, snapshot, comm));
        let mut shares = comm.gather([writer, rows.start, rows.end, columns.start, columns.end]);
        shares.sort_unstable();
        let bands = shares.chunk_by(|share, next| share[0] == next[0]).map(|shares| {
            let blocks = shares.iter().map(|&[_, top, bottom, left, right]| ChunkBlock {
                rows: top..bottom,
                columns: left..right,
            });
            (shares[0][0], merged(blocks))
        });
        let (writer_ranks, bands): (Vec<usize>, _) = comm.broadcast(bands.unzip());
        Self { writers, group, part: writer_ranks.partition_point(|&rank| rank < writer), bands }
    }
}

/// Joins blocks that are side by side, and then blocks that are one above the other. The `blocks`
/// must come in row-major order.
fn merged(blocks: impl Iterator<Item = ChunkBlock>) -> Vec<ChunkBlock> {
    let mut blocks = Vec::from_iter(blocks.filter(|block| block.chunks() > 0));
    blocks.dedup_by(|next, block| {
        let is_beside = block.rows == next.rows && block.columns.end == next.columns.start;
        is_beside.then(|| block.columns.end = next.columns.end).is_some()
    });
    blocks.dedup_by(|next, block| {
        let is_above = block.columns == next.columns && block.rows.end == next.rows.start;
        is_above.then(|| block.rows.end = next.rows.end).is_some()
    });
    blocks
}
