//! Reading a whole run file, to learn what of it can be trusted.
//!
//! HDF5 promises nothing about a kill in the middle of a flush, and writing on in a torn file can
//! ruin it without a sign. So a file is carried on in place only if every index holds exactly the
//! chunks that it should, and each of those can be read.

use std::path::Path;

use hdf5::Dataset;
use serde::{Deserialize, Serialize};

use super::cause;
use super::frames::Frame;
use super::label::Label;
use super::reader::Reader;
use super::schema::{Datasets, SERIES_CHUNK};
use crate::models::Description;
use crate::parallel::Team;

#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// How many rows of the series, from the first, are good, and the last of those.
    pub rows: usize,
    pub last_row: Option<(u64, Vec<u64>)>,
    /// The place in the file and the step of each good snapshot.
    pub snapshots: Vec<(usize, u64)>,
    /// How many snapshots the datasets have room for, listed or not.
    frames: usize,
    /// What is wrong with something that had been written whole.
    pub damage: Option<String>,
    /// Whether the last write was cut off.
    is_torn: bool,
    /// Whether an index needs writing afresh, although it leads to all its chunks.
    pub has_stray_keys: bool,
    /// The place of the first snapshot that was lost with it, if that is all the damage.
    torn_from: Option<usize>,
}

impl Survey {
    /// That of a file of which nothing can be read.
    pub fn of_ruin(damage: &str) -> Self {
        Self { damage: Some(damage.to_owned()), ..Self::default() }
    }

    /// The ranks share the reading of the snapshots. There is none if they do not see one file.
    ///
    /// # Collective
    pub fn of(
        path: &Path,
        label: &Label,
        description: &Description,
        count_every: u64,
        team: &Team,
    ) -> Option<Self> {
        let reader = Reader::open(path, description).map_err(|error| cause(&error));
        let mut survey = team.ask_root(|| match &reader {
            Ok(reader) => Self {
                has_stray_keys: reader.has_stray_keys(path),
                ..Self::of_lists(reader, label, description, count_every)
            },
            Err(cause) => Self::of_ruin(&format!("its datasets cannot be opened ({cause})")),
        });
        if survey.frames == 0 {
            return Some(survey);
        }
        let own = reader.as_ref().ok().map(Reader::fingerprint);
        let is_the_roots = team.share(own) == own;
        let reader = team.agree(reader.ok().filter(|_| is_the_roots).ok_or(())).ok()?;
        let mut failures = check_chunks(&reader, survey.frames, team);
        team.sum(&mut failures);
        let is_bad = |place: usize| failures.get(place).is_none_or(|&failures| failures > 0);
        if let Some(&(place, step)) = survey.snapshots.iter().find(|(place, _)| is_bad(*place)) {
            // When the index splits a node for a new snapshot, it moves entries of older ones.
            let died_in_flush = label.is_unclosed() && survey.frames > survey.snapshots.len();
            survey.torn_from = (died_in_flush && survey.damage.is_none()).then_some(place);
            survey.note_damage(&format!("the snapshot of step {step} cannot be read"));
        }
        survey.snapshots.retain(|(place, _)| !is_bad(*place));
        survey.is_torn |= (0..survey.frames).any(is_bad);
        Some(survey)
    }

    pub fn is_sound(&self) -> bool {
        self.damage.is_none() && !self.is_torn && !self.has_stray_keys
    }

    /// Gives up the snapshots from the first that a kill has harmed, to be played again.
    pub fn go_back_before_tear(&mut self) {
        if let Some(place) = self.torn_from {
            self.snapshots.truncate(place);
            self.damage = None;
        }
    }

    pub fn note_damage(&mut self, what: &str) {
        self.damage.get_or_insert_with(|| what.to_owned());
    }

    fn of_lists(reader: &Reader, label: &Label, description: &Description, every: u64) -> Self {
        let Datasets { step, counts, snapshot_step, frames } = &reader.datasets;
        let mut survey = Self { is_torn: label.status.is_none(), ..Self::default() };
        if !reader.has_good_scales(label, description) {
            survey.note_damage("the labels of its axes cannot be read");
        }
        survey.follow_series(reader, description.species.len(), every);

        let mut steps: Vec<u64> = Vec::new();
        for block in blocks(snapshot_step.size()) {
            let Ok(read) = snapshot_step.read_slice_1d::<u64, _>(block) else { break };
            steps.extend(read);
        }
        // A snapshot is of use only with all the rows that come before it.
        let next_row = survey.last_row.as_ref().map_or(0, |(last, _)| next_multiple(*last, every));
        let is_good = |n: &usize| steps[*n] < next_row && (*n == 0 || steps[n - 1] < steps[*n]);
        steps.truncate((0..steps.len()).take_while(is_good).count());

        // One flush lists some rows and at most one snapshot.
        let (lost_rows, lost_snapshots) =
            (step.size() - survey.rows, snapshot_step.size() - steps.len());
        if lost_snapshots > 1 || (lost_rows + lost_snapshots > 0 && !label.is_unclosed()) {
            survey.note_damage("its series or its list of snapshots breaks off");
        }
        let length = |dataset: &Dataset| dataset.shape()[0];
        survey.frames = frames.iter().map(length).max().unwrap_or(0).min(snapshot_step.size() + 1);
        survey.snapshots = steps.into_iter().enumerate().collect();
        if survey.snapshots.len() > survey.frames {
            survey.note_damage("it lists snapshots that it does not hold");
            survey.snapshots.truncate(survey.frames);
        }

        let has_exact_index =
            |series: &&Dataset| series.num_chunks() == Some(length(series).div_ceil(SERIES_CHUNK));
        let has_all_chunks = |(dataset, frame): (&Dataset, &Frame)| {
            length(dataset) == survey.frames
                && dataset.num_chunks() == Some(survey.frames * frame.chunks())
        };
        let mut unlisted_rows = blocks(length(counts)).skip(survey.rows / SERIES_CHUNK);
        survey.is_torn |= lost_rows + lost_snapshots > 0
            || ![step, counts, snapshot_step].iter().all(has_exact_index)
            || !frames.iter().zip(&reader.frames).all(has_all_chunks)
            || unlisted_rows.any(|rows| counts.read_slice_2d::<u64, _>((rows, ..)).is_err());
        survey
    }

    /// Goes along the series for as long as it can be read and leaves no step out.
    fn follow_series(&mut self, reader: &Reader, species: usize, every: u64) {
        for block in blocks(reader.datasets.step.size()) {
            let Ok(rows) = reader.rows(block) else { return };
            for (&step, counts) in rows.steps.iter().zip(rows.counts.chunks(species)) {
                let follows = |last: u64| last < step && step <= next_multiple(last, every);
                if !self.last_row.as_ref().map_or(step == 0, |(last, _)| follows(*last)) {
                    return;
                }
                self.rows += 1;
                self.last_row = Some((step, counts.to_vec()));
            }
        }
    }
}

fn next_multiple(step: u64, of: u64) -> u64 {
    (step - step % of).saturating_add(of)
}

/// A series chunk by chunk, so that a bad one takes no good rows along.
fn blocks(rows: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..rows).step_by(SERIES_CHUNK).map(move |first| first..rows.min(first + SERIES_CHUNK))
}

/// For each snapshot, how many of this rank's share of its chunks are bad.
fn check_chunks(reader: &Reader, snapshots: usize, team: &Team) -> Vec<u64> {
    let chunks: usize = reader.frames.iter().map(|frame| frame.chunks()).sum();
    let boundary = |rank: usize| (chunks * snapshots * rank).div_ceil(team.size());
    let (share, mut plain) = (boundary(team.rank())..boundary(team.rank() + 1), Vec::new());
    let failures = (0..snapshots).map(|snapshot| {
        let within = |number: usize| number.saturating_sub(snapshot * chunks).min(chunks);
        let (start, end) = (within(share.start), within(share.end));
        let mut own = reader.addresses().skip(start).take(end - start);
        u64::from(own.any(|address| {
            plain.resize(reader.frames[address.frame].chunk_bytes(), 0);
            reader.chunk(snapshot, address, &mut plain).is_err()
        }))
    });
    failures.collect()
}
