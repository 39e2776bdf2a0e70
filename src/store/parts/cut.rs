//! Sharing the ranks, and so the chunks, among the writers.

use super::catalogue::Block;
use crate::parallel::Comm;
use crate::settings::Writers;
use crate::store::chunks;
use crate::world::{Snapshot, World};

pub struct Cut {
    pub writers: Writers,
    /// The ranks that send their chunks to one writer, which is its root.
    pub group: Comm,
    /// That writer's number.
    pub part: usize,
    pub bands: Vec<Vec<Block>>,
}

impl Cut {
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
        let bands = shares.chunk_by(|a, b| a[0] == b[0]).map(|shares| {
            let blocks = shares.iter().map(|&[_, top, bottom, left, right]| Block {
                rows: top..bottom,
                columns: left..right,
            });
            (shares[0][0], merged(blocks))
        });
        let (ranks, bands): (Vec<usize>, _) = comm.broadcast(bands.unzip());
        Self { writers, group, part: ranks.partition_point(|&own| own < writer), bands }
    }
}

/// Joins neighbours in a row, and then in a column. The `blocks` come row by row.
fn merged(blocks: impl Iterator<Item = Block>) -> Vec<Block> {
    let mut blocks = Vec::from_iter(blocks.filter(|own| own.chunks() > 0));
    blocks.dedup_by(|next, own| {
        let is_beside = own.rows == next.rows && own.columns.end == next.columns.start;
        is_beside.then(|| own.columns.end = next.columns.end).is_some()
    });
    blocks.dedup_by(|next, own| {
        let is_above = own.columns == next.columns && own.rows.end == next.rows.start;
        is_above.then(|| own.rows.end = next.rows.end).is_some()
    });
    blocks
}
