//! What a run file or a checkpoint records of its parts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::settings::Writers;
use crate::store::chunks::Frame;

/// A rectangle of chunks, by their numbers along a snapshot's first two axes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl Block {
    pub fn whole(frame: &Frame) -> Self {
        let [rows, columns] = frame.chunk_grid();
        Self { rows: 0..rows, columns: 0..columns }
    }

    pub fn chunks(&self) -> usize {
        self.rows.len() * self.columns.len()
    }
}

/// The files of one job's writers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartSet {
    /// Drawn afresh, so that no other file passes for one of them.
    pub id: u64,
    /// From the run file's folder.
    pub files: Vec<String>,
    /// The chunks of each.
    pub bands: Vec<Vec<Block>>,
}

impl PartSet {
    /// `beside` is the run file or the checkpoint.
    pub fn path(&self, part: usize, beside: &Path) -> PathBuf {
        beside.with_file_name(&self.files[part])
    }

    /// The part that has a chunk, and how many of its chunks come before that.
    pub fn locate(&self, chunk: [usize; 2]) -> Option<(usize, usize)> {
        (0..self.files.len().min(self.bands.len()))
            .find_map(|part| Some((part, self.index_in(part, chunk)?)))
    }

    pub fn index_in(&self, part: usize, [row, column]: [usize; 2]) -> Option<usize> {
        let band = &self.bands[part];
        let at =
            band.iter().position(|own| own.rows.contains(&row) && own.columns.contains(&column))?;
        let (before, Block { rows, columns }) = (band[..at].iter().map(Block::chunks), &band[at]);
        Some(before.sum::<usize>() + (row - rows.start) * columns.len() + column - columns.start)
    }
}

/// Consecutive snapshots of a run that lie in one set of parts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Span {
    #[serde(flatten)]
    pub set: PartSet,
    /// The index of the first in those files.
    pub first: usize,
    /// The last span has none, and grows.
    pub count: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    /// As the latest job was asked.
    pub writers: Writers,
    pub spans: Vec<Span>,
}

impl Catalogue {
    /// Each span with the run's snapshots in it, of so many that are `listed`.
    pub fn spans(&self, listed: usize) -> impl Iterator<Item = (&Span, Range<usize>)> {
        self.spans.iter().scan(0usize, move |end, span| {
            let start = *end;
            *end = start.saturating_add(span.count.unwrap_or(listed.saturating_sub(start)));
            Some((span, start..*end))
        })
    }

    /// The number of the span that has a snapshot, and the snapshot's index in its files.
    pub fn locate(&self, snapshot: usize) -> Option<(usize, usize)> {
        let mut spans = self.spans(snapshot + 1).enumerate();
        let (number, (span, own)) = spans.find(|(_, (_, own))| own.contains(&snapshot))?;
        Some((number, span.first + snapshot - own.start))
    }

    /// The spans of only these `snapshots`.
    pub fn select(&self, snapshots: impl Iterator<Item = usize>) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for (number, first) in snapshots.filter_map(|own| self.locate(own)) {
            let set = &self.spans[number].set;
            match spans.last_mut() {
                Some(Span { set: own, first: start, count: Some(count) })
                    if own.id == set.id && *start + *count == first =>
                {
                    *count += 1
                }
                _ => spans.push(Span { set: set.clone(), first, count: Some(1) }),
            }
        }
        spans
    }
}
