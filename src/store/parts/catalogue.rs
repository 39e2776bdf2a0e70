//! What a run file or a checkpoint records of its parts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::schema::Variable;
use crate::settings::Writers;
use crate::store::chunks::{AXES, Coordinates};

/// A box in the grid of a snapshot's chunks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChunkBlock {
    /// Its range along the first axis of the datasets, which on a cubic lattice is z.
    rows: Range<usize>,
    columns: Range<usize>,
    /// Its range along the third axis, unless that is just the first chunk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    third: Option<Range<usize>>,
}

impl ChunkBlock {
    pub fn of([rows, columns, third]: [Range<usize>; AXES]) -> Self {
        Self { rows, columns, third: Some(third).filter(|third| *third != (0..1)) }
    }

    pub fn whole(variable: &Variable) -> Self {
        Self::of(variable.chunk_grid().map(|count| 0..count))
    }

    /// Its range along each axis of the grid.
    pub fn ranges(&self) -> [Range<usize>; AXES] {
        [self.rows.clone(), self.columns.clone(), self.third.clone().unwrap_or(0..1)]
    }

    pub fn chunks(&self) -> usize {
        self.ranges().iter().map(Range::len).product()
    }

    /// The index of a `chunk` among the block's chunks in row-major order, if the block has it.
    fn index_of(&self, chunk: Coordinates) -> Option<usize> {
        self.ranges().into_iter().zip(chunk).try_fold(0, |index, (range, position)| {
            range.contains(&position).then(|| index * range.len() + position - range.start)
        })
    }
}

/// The files that one job's writers fill with snapshots, or with the state of one checkpoint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartSet {
    /// A random number that each of the files carries, so that no other file passes for one of them.
    pub id: u64,
    /// The paths of the files, relative to the run file's folder.
    pub files: Vec<String>,
    /// The chunks of each file.
    pub bands: Vec<Vec<ChunkBlock>>,
}

impl PartSet {
    /// The path of a `part`, given the path of a file `beside` the folder of parts.
    pub fn path(&self, part: usize, beside: &Path) -> PathBuf {
        beside.with_file_name(&self.files[part])
    }

    /// The part that has a `chunk`, and the index of the chunk among that part's chunks.
    pub fn locate(&self, chunk: Coordinates) -> Option<(usize, usize)> {
        (0..self.files.len().min(self.bands.len()))
            .find_map(|part| Some((part, self.index_in(part, chunk)?)))
    }

    /// The index of a `chunk` among the chunks of a `part`, which come block after block.
    pub fn index_in(&self, part: usize, chunk: Coordinates) -> Option<usize> {
        let band = &self.bands[part];
        band.iter().enumerate().find_map(|(number, block)| {
            let index = block.index_of(chunk)?;
            Some(index + band[..number].iter().map(ChunkBlock::chunks).sum::<usize>())
        })
    }
}

/// Consecutive snapshots of a run that lie in one set of parts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Span {
    #[serde(flatten)]
    pub set: PartSet,
    /// The index that the first of the snapshots has in the parts.
    pub first: usize,
    /// The number of snapshots, or `None` for the last span, which grows.
    pub count: Option<usize>,
}

/// Says in which parts each snapshot of a run lies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    /// The setting `writers` of the latest job.
    pub writers: Writers,
    pub spans: Vec<Span>,
}

impl Catalogue {
    /// Each span with the run's indices of its snapshots, if the run has `listed` snapshots in all.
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
        let (number, (span, held)) = spans.find(|(_, (_, held))| held.contains(&snapshot))?;
        Some((number, span.first + snapshot - held.start))
    }

    /// The spans of a run that keeps only these `snapshots`.
    pub fn select(&self, snapshots: impl Iterator<Item = usize>) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for (number, first) in snapshots.filter_map(|snapshot| self.locate(snapshot)) {
            let set = &self.spans[number].set;
            match spans.last_mut() {
                Some(Span { set: last_set, first: start, count: Some(count) })
                    if last_set.id == set.id && *start + *count == first =>
                {
                    *count += 1
                }
                _ => spans.push(Span { set: set.clone(), first, count: Some(1) }),
            }
        }
        spans
    }
}
