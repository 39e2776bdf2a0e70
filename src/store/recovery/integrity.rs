//! Reading a whole run file, to learn what of it can be trusted.
//!
//! HDF5 promises nothing about a kill in the middle of a flush, and appending to a torn file can ruin
//! it without a sign. So a run is resumed in place only if every index holds exactly the chunks that
//! it should, and each of those can be read.
//!
//! A file is *torn* if its last write was cut off. What that destroyed can be simulated again from an
//! earlier snapshot. It is *damaged* if it has lost something that had been written whole, and then
//! only a checkpoint can rebuild it.

use std::path::Path;

use hdf5::Dataset;
use serde::{Deserialize, Serialize};

use crate::measure::Every;
use crate::models::Description;
use crate::parallel::Comm;
use crate::schema::{BySeries, Series, Variable};
use crate::store::fault::cause;
use crate::store::rows::{CHUNK_ROWS, pieces};
use crate::store::run_file::growing::{length, read_steps};
use crate::store::run_file::{Datasets, FileReader, Metadata, SeriesDatasets, SnapshotReader};

type StepAndRow = (u64, Vec<u64>);

/// What the check has found.
#[derive(Default, Serialize, Deserialize)]
pub struct IntegrityCheck {
    /// For each series, the number of good rows from its beginning.
    pub rows: BySeries<usize>,
    /// The step and the counts of the last good row of counts.
    pub last_row: Option<StepAndRow>,
    /// The index in the file and the step of each good snapshot.
    pub snapshots: Vec<(usize, u64)>,
    /// The number of listed snapshots for which all the rows up to their step are good.
    snapshots_with_rows: usize,
    /// The number of snapshots that the datasets have room for, whether they are listed or not.
    snapshots_held: usize,
    /// What is wrong, if the file is damaged.
    pub damage: Option<String>,
    is_torn: bool,
    /// Whether an index must be written afresh, although it leads to all its chunks.
    pub has_bad_index: bool,
    pub is_repacked: bool,
    /// The number of snapshots, if the run is in parts and a job can add to the last set of them.
    pub parts_end_at: Option<usize>,
    /// The index of the first snapshot that a torn write destroyed, if that is all the damage.
    torn_from: Option<usize>,
}

impl IntegrityCheck {
    /// The result for a file of which nothing can be read.
    pub fn of_unreadable(damage: &str) -> Self {
        Self { damage: Some(damage.to_owned()), ..Self::default() }
    }

    /// Checks the run file at `path`. The root reads the series, and the ranks share the reading of
    /// the snapshots. Returns `None` if the ranks see different files. A checkpoint's
    /// `known_snapshots` stand in for the list of the snapshots' steps, if that cannot be read.
    ///
    /// # Collective
    pub fn of(
        path: &Path,
        metadata: &Metadata,
        description: &Description,
        count_every: u64,
        known_snapshots: &[u64],
        comm: &Comm,
    ) -> Option<Self> {
        let reader = FileReader::open(path, metadata, description).map_err(|error| cause(&error));
        let mut integrity = comm.on_root(|| match &reader {
            Ok(reader) => {
                let plan =
                    metadata.header.measures(description.species.len()).map(|layout| layout.plan);
                let cadences = [
                    Some(Every::Steps(count_every)),
                    plan.map(|plan| plan.measure_every),
                    plan.and_then(|plan| plan.samples()),
                ];
                let mut integrity = Self::of_lists(reader, metadata, cadences, known_snapshots);
                integrity.is_repacked = reader.is_repacked;
                if !reader.is_repacked {
                    integrity.check_indices_and_scales(reader, path, metadata);
                }
                integrity.check_parts(reader);
                integrity
            }
            Err(cause) => Self::of_unreadable(&format!("its datasets cannot be opened ({cause})")),
        });
        if integrity.snapshots_held == 0 {
            return Some(integrity);
        }
        let fingerprint = reader.as_ref().ok().map(FileReader::fingerprint);
        let is_as_on_root = comm.broadcast(fingerprint) == fingerprint;
        let reader = comm.agree(reader.ok().filter(|_| is_as_on_root).ok_or(())).ok()?;
        let mut failures = check_chunks(&reader.snapshots, integrity.snapshots_held, comm);
        comm.all_reduce(&mut failures);
        let is_bad = |index: usize| failures.get(index).is_none_or(|&failures| failures > 0);
        if let Some(&(index, step)) = integrity.snapshots.iter().find(|(index, _)| is_bad(*index)) {
            // When a chunk index splits a node for a new snapshot, it moves the entries of older
            // snapshots. So a kill in that flush can destroy snapshots that had been whole.
            let died_in_flush = metadata.is_unclosed()
                && (integrity.snapshots_held > integrity.snapshots_with_rows
                    || (reader.snapshots.parts.is_some() && integrity.parts_end_at.is_none()));
            integrity.torn_from = (died_in_flush && integrity.damage.is_none()).then_some(index);
            // If the run is in parts, the root reads the snapshot again to learn the part's name.
            let snapshots = &reader.snapshots;
            let read = || {
                snapshots.parts.as_ref().and_then(|_| snapshots.copy(index, |_, _| Ok(())).err())
            };
            let cause = comm.on_root(|| read().map_or(String::new(), |error| format!(": {error}")));
            integrity.note_damage(&format!("the snapshot of step {step} cannot be read{cause}"));
        }
        integrity.snapshots.retain(|(index, _)| !is_bad(*index));
        integrity.is_torn |= (0..integrity.snapshots_held).any(is_bad);
        Some(integrity)
    }

    pub fn is_sound(&self) -> bool {
        self.damage.is_none() && !self.is_torn && !self.has_bad_index
    }

    /// Drops the first snapshot whose chunks or earlier rows a kill has destroyed, and all later
    /// snapshots. Their steps are simulated again.
    pub fn drop_torn_snapshots(&mut self) {
        let end = self.snapshots_with_rows.min(self.torn_from.unwrap_or(usize::MAX));
        self.snapshots.retain(|&(index, _)| index < end);
        if self.torn_from.is_some() {
            self.damage = None;
        }
    }

    /// Records damage. Only the first that is found is reported.
    pub fn note_damage(&mut self, what: &str) {
        self.damage.get_or_insert_with(|| what.to_owned());
    }

    /// Checks the series, which get rows at these `cadences`, and the list of the snapshots' steps.
    fn of_lists(
        reader: &FileReader,
        metadata: &Metadata,
        cadences: BySeries<Option<Every>>,
        known_snapshots: &[u64],
    ) -> Self {
        let Datasets { series, snapshot_steps, snapshots } = &reader.datasets;
        let mut integrity = Self { is_torn: metadata.status.is_none(), ..Self::default() };
        // The series of a world that Python has saved begin at its step. In format 1, which has no
        // checksums, a late beginning could be damage.
        let may_begin_late = metadata.header.format_version >= 2;
        // For each list of steps, the number of its good entries and of all its entries.
        let (mut lists, mut first_missing_step) = (Vec::new(), u64::MAX);
        for (datasets, every) in series.iter().zip(cadences.into_iter().flatten()) {
            let last_row = integrity.count_good_rows(datasets, every, may_begin_late);
            let next_step = last_row.as_ref().map_or(0, |&(step, _)| every.after(step));
            first_missing_step = first_missing_step.min(next_step);
            lists.push((integrity.rows[datasets.series as usize], datasets.steps.size()));
            if datasets.series == Series::Counts {
                integrity.last_row = last_row;
            }
        }
        let lacks_rows = lists.iter().any(|(good, all)| good < all);

        let listed = snapshot_steps.size();
        let readable = chunk_rows(listed).map_while(|rows| read_steps(snapshot_steps, rows).ok());
        let mut steps = Vec::from_iter(readable.flatten());
        let is_increasing = |&index: &usize| index == 0 || steps[index - 1] < steps[index];
        steps.truncate((0..steps.len()).take_while(is_increasing).count());
        integrity.snapshots_with_rows = steps.partition_point(|&step| step < first_missing_step);

        // A flush rewrites the last chunk of each list, so a kill can tear those, and no others.
        lists.push((steps.len(), listed));
        let is_in_last_chunk =
            |&(good, all): &(usize, usize)| good / CHUNK_ROWS >= all.saturating_sub(1) / CHUNK_ROWS;
        if lacks_rows || integrity.snapshots_with_rows < listed {
            integrity.is_torn = true;
            // One flush may also list any number of rows, and one snapshot, that never arrive.
            let kill_explains_it =
                lists.iter().all(is_in_last_chunk) || listed <= integrity.snapshots_with_rows + 1;
            if !(kill_explains_it && metadata.is_unclosed()) {
                integrity.note_damage("its series or its list of snapshots breaks off");
            }
        }
        if known_snapshots.len() <= listed && known_snapshots.starts_with(&steps) {
            steps = known_snapshots.to_vec();
        }

        integrity.snapshots_held =
            snapshots.iter().map(length).max().unwrap_or(listed).min(listed + 1);
        integrity.snapshots = steps.into_iter().enumerate().collect();
        if integrity.snapshots.len() > integrity.snapshots_held {
            integrity.note_damage("it lists snapshots that it does not hold");
            integrity.snapshots.truncate(integrity.snapshots_held);
        }
        integrity
    }

    /// Checks the chunk indices and the labels of the axes, which matter only for appending to the
    /// file in place.
    fn check_indices_and_scales(&mut self, reader: &FileReader, path: &Path, metadata: &Metadata) {
        let Datasets { series, snapshot_steps, snapshots } = &reader.datasets;
        self.has_bad_index = reader.has_bad_index(path, metadata);
        if !reader.has_good_scales(metadata) {
            self.note_damage("the labels of its axes cannot be read");
        }
        let has_exact_index =
            |dataset: &Dataset| dataset.num_chunks() == Some(length(dataset).div_ceil(CHUNK_ROWS));
        let has_all_chunks = |(dataset, variable): (&Dataset, &Variable)| {
            length(dataset) == self.snapshots_held
                && dataset.num_chunks() == Some(self.snapshots_held * variable.chunks())
        };
        // The counts may have rows whose steps are not listed, if those can be read. The other
        // series may have none.
        let (counts, measures) = (&series[0].values[0], &series[1..]);
        let mut unlisted_rows = chunk_rows(length(counts)).skip(self.rows[0] / CHUNK_ROWS);
        let mut all_series = series.iter().flat_map(|series| series.all()).chain([snapshot_steps]);
        self.is_torn |= !all_series.all(has_exact_index)
            || !snapshots.iter().zip(&reader.snapshots.variables).all(has_all_chunks)
            || unlisted_rows.any(|rows| counts.read_slice_2d::<u64, _>((rows, ..)).is_err())
            || measures.iter().any(|datasets| {
                datasets.all().any(|dataset| length(dataset) != self.rows[datasets.series as usize])
            });
    }

    fn check_parts(&mut self, reader: &FileReader) {
        let (Some(parts), listed) = (&reader.snapshots.parts, self.snapshots.len()) else { return };
        if let Err(fault) = parts.check(listed) {
            self.damage = Some(fault.to_string());
        }
        self.has_bad_index |= parts.has_bad_index(listed);
        self.parts_end_at = parts.ends_at(listed).then_some(listed);
    }

    /// Counts the rows of a `series` for as long as they can be read and leave out no step that is
    /// due. Returns the last good row.
    fn count_good_rows(
        &mut self,
        series: &SeriesDatasets,
        every: Every,
        may_begin_late: bool,
    ) -> Option<StepAndRow> {
        let mut last_row: Option<StepAndRow> = None;
        for block in chunk_rows(series.steps.size()) {
            let Ok(rows) = series.read(block) else { break };
            for (&step, words) in rows.steps.iter().zip(rows.words.chunks(series.timeline.width()))
            {
                let is_next = match last_row {
                    Some((last, _)) => last < step && step <= every.after(last),
                    None => step == 0 || may_begin_late,
                };
                if !is_next {
                    return last_row;
                }
                self.rows[series.series as usize] += 1;
                last_row = Some((step, words.to_vec()));
            }
        }
        last_row
    }
}

/// The rows of each chunk of a series. Reading the chunks apart keeps a bad one from hiding good rows.
fn chunk_rows(rows: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    pieces(0..rows, CHUNK_ROWS)
}

/// Reads this rank's share of the chunks of all `snapshots`. Returns for each snapshot 1 if a chunk
/// of that share is bad, and otherwise 0.
fn check_chunks(reader: &SnapshotReader, snapshots: usize, comm: &Comm) -> Vec<u64> {
    let chunks: usize = reader.variables.iter().map(Variable::chunks).sum();
    let boundary = |rank: usize| (chunks * snapshots * rank).div_ceil(comm.size());
    let (share, mut plain) = (boundary(comm.rank())..boundary(comm.rank() + 1), Vec::new());
    let failures = (0..snapshots).map(|snapshot| {
        let within = |number: usize| number.saturating_sub(snapshot * chunks).min(chunks);
        let (start, end) = (within(share.start), within(share.end));
        let mut addresses = reader.addresses().skip(start).take(end - start);
        u64::from(addresses.any(|address| {
            plain.resize(reader.variables[address.variable].chunk_bytes(), 0);
            reader.chunk(snapshot, address, &mut plain).is_err()
        }))
    });
    failures.collect()
}
