//! The first reading of a starting file: what it holds, and whether that agrees with the size and
//! the counts in the settings.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::world_file::{FileInfo, Role, WorldFile};
use crate::error::{Result, refuse};
use crate::geometry::{Extent, Size};
use crate::input::formats::Visit;
use crate::kinetics::Transitions;
use crate::parallel::Comm;
use crate::settings::{
    EcologyParameters, GridParameters, InitSettings, Parameters, RulesParameters, counts,
};
use crate::world::{EMPTY, NO_DATA, Species};

/// Rows of up to this many bytes in all are kept in memory on every rank, and the file is not read
/// again.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// A summary of a file, which the root broadcasts.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// The step of the snapshot, if the file is a run file.
    pub step: Option<u64>,
    /// The width and the height of the world: in cells for a lattice, and in lengths for bots.
    sides: [f64; 2],
    /// The number of a lattice's layers.
    depth: usize,
    /// The number of cells or bots of each species, or of cells of each class.
    pub counts: Vec<u64>,
    /// A hash of the decoded cells or bots, so it does not depend on the file's format.
    pub checksum: String,
    /// The row and the column of the first empty cell, from 1.
    pub first_empty: Option<[u64; 2]>,
    /// How many cells of a habitat have no data.
    pub gaps: usize,
    notes: Vec<String>,
    /// The rows of a small file.
    kept: Option<Vec<u8>>,
}

/// Whether the user has given these settings, which must then agree with the file.
#[derive(Clone, Copy)]
pub struct Given {
    pub size: bool,
    pub counts: bool,
}

/// A starting file or a habitat that has been read once and found valid.
pub struct Init {
    source: WorldFile,
    pub contents: Contents,
}

impl Init {
    /// Reads the file on the root, and gives every rank its [`Contents`].
    ///
    /// # Collective
    pub fn read_contents(mut source: WorldFile, comm: &Comm) -> Result<Self> {
        let contents = comm.on_root(|| Contents::of(&source))?;
        source.step = contents.step;
        if let Role::Bots(extent) = &mut source.role {
            *extent = contents.extent();
        }
        Ok(Self { source, contents })
    }

    /// Visits the rows again, each of `row_bytes`, and refuses a file that has changed. Only the
    /// root calls this.
    pub fn read(&self, row_bytes: usize, visit: Visit) -> Result<()> {
        if let Some(kept) = &self.contents.kept {
            kept.chunks(row_bytes).for_each(visit);
            return Ok(());
        }
        let mut hash = Xxh3::new();
        let found = self.source.read(&mut |row| {
            hash.update(row);
            if row.len() == row_bytes {
                visit(row);
            }
        })?;
        if checksum(hash, row_bytes, found.depth) != self.contents.checksum {
            refuse!("{} has changed while it was read; start again", self.source.name);
        }
        Ok(())
    }

    /// Refuses a file whose checksum is not the `wanted` one.
    pub fn check_checksum(&self, wanted: Option<&str>) -> Result<()> {
        let (name, key, found) = (self.name(), self.source.key(), &self.contents.checksum);
        if let Some(wanted) = wanted.filter(|wanted| !wanted.eq_ignore_ascii_case(found)) {
            refuse!(
                "{name} has changed: its checksum is {found}, not {}; restore it, or give `{key}` \
                 {name} to start from it as it is",
                wanted.escape_debug()
            );
        }
        Ok(())
    }

    /// Gives the `parameters` the file's size and counts. Values that were `given` must agree with
    /// the file. The habitat has this many `gaps`.
    pub fn fit(&self, parameters: &mut Parameters, given: Given, gaps: usize) -> Result<()> {
        let (name, species) = (&self.source.name, parameters.species()?.len());
        let is_empty = self.contents.counts.iter().all(|&count| count == 0);
        if is_empty && !matches!(parameters, Parameters::Rules(_)) {
            refuse!("{name}: there is nobody in it; add at least one individual of any species");
        }
        // The points of a sweep may differ in their number of species.
        let mut found = self.contents.counts.clone();
        let has_more_species = found.iter().skip(species).any(|&count| count > 0);
        found.resize(species, 0);
        let counts = match parameters {
            Parameters::Grid(GridParameters { size, counts, .. })
            | Parameters::Ecology(EcologyParameters { size, counts, .. })
            | Parameters::Rules(RulesParameters { size, counts, .. }) => {
                self.fit_size(size, self.contents.size(), given.size)?;
                counts.get_or_insert_default()
            }
            Parameters::Bots(bots) => {
                self.fit_size(&mut bots.size, self.contents.extent(), given.size)?;
                &mut bots.counts
            }
        };
        if has_more_species {
            refuse!("{name} has more than {species} species in it; raise `species`");
        }
        counts::fill_rest(counts, self.contents.size().cells() - gaps)?;
        let agree = *counts == found || found.iter().all(|&count| *counts == [count]);
        if given.counts && !agree {
            let found = Vec::from_iter(found.iter().map(u64::to_string)).join(",");
            refuse!("`counts` contradicts {name}, which has {found}; leave `counts` out");
        }
        *counts = found;
        Ok(())
    }

    fn fit_size<T: PartialEq + Display>(&self, size: &mut T, found: T, given: bool) -> Result<()> {
        if given && *size != found {
            let name = &self.source.name;
            refuse!("`size` {size} contradicts {name}, which is {found}; leave `size` out");
        }
        *size = found;
        Ok(())
    }

    /// The end of the line that announces a run: `, from step 5 of a.h5`.
    pub fn origin(&self) -> String {
        let step = self.contents.step.map(|step| format!("step {step} of ")).unwrap_or_default();
        format!(", from {step}{}", self.source.name)
    }

    /// The reader's guesses about the file, for the user.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.contents.notes.iter().map(|note| format!("note: {}: {note}", self.source.name))
    }

    /// A warning, if the file lacks some of a run's `species` and the `transitions` cannot create
    /// them.
    pub fn absence(&self, species: &[Species], transitions: &Transitions) -> Option<String> {
        let Contents { counts, step, .. } = &self.contents;
        let mut counts = counts.clone();
        counts.resize(species.len(), 0);
        let arrivals = Vec::from_iter(transitions.arrivals(&counts).map(usize::from));
        let is_absent = |index: usize| counts[index] == 0 && !arrivals.contains(&(index + 1));
        let absent = (0..species.len()).filter(|&index| is_absent(index));
        let names = Vec::from_iter(absent.map(|index| &*species[index].name));
        let verb = if names.len().checked_sub(1)? == 0 { "is" } else { "are" };
        // A file that numbers its species from 0 seems to have empty cells and to lack the last
        // species.
        let may_count_from_0 = matches!(self.source.role, Role::Lattice)
            && step.is_none()
            && counts.iter().sum::<u64>() < self.contents.size().cells() as u64
            && is_absent(species.len() - 1);
        let hint = "; 0 means empty, so if the species are numbered from 0, add 1 to each";
        let hint = if may_count_from_0 { hint } else { "" };
        Some(format!("warning: {}: {} {verb} absent{hint}", self.source.name, names.join(", ")))
    }

    /// The file's name, step and checksum, as a run file stores them.
    pub fn settings(&self) -> InitSettings {
        InitSettings {
            init: Some(self.name().to_owned()),
            init_step: self.contents.step,
            init_checksum: Some(self.contents.checksum.clone()),
        }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }
}

/// Finishes the hash of the rows. Their length and any `depth` are included, so that a reshaped world differs.
fn checksum(mut hash: Xxh3, row_bytes: usize, depth: Option<usize>) -> String {
    for side in [row_bytes].into_iter().chain(depth.filter(|&layers| layers > 1)) {
        hash.update(&(side as u64).to_le_bytes());
    }
    format!("{:016x}", hash.digest())
}

impl Contents {
    fn of(source: &WorldFile) -> Result<Self> {
        let (mut hash, mut kept, mut seen) = (Xxh3::new(), Some(Vec::new()), [0u64; 256]);
        let (mut width, mut rows, mut first_empty) = (0, 0u64, None);
        let found = source.read(&mut |row| {
            (width, rows) = (row.len(), rows + 1);
            first_empty = first_empty.or_else(|| {
                Some([rows, memchr::memchr(EMPTY, source.species_in(row))? as u64 + 1])
            });
            hash.update(row);
            source.species_in(row).iter().for_each(|&cell| seen[usize::from(cell)] += 1);
            kept.take_if(|kept| kept.len() + row.len() > MOST_KEPT_BYTES);
            kept.iter_mut().for_each(|kept| kept.extend_from_slice(row));
        })?;
        let counts = seen[1..=source.legend.species.len()].to_vec();
        let FileInfo { step, extent, depth, notes, .. } = found;
        let (checksum, depth) = (checksum(hash, width, depth), depth.unwrap_or(1));
        let sides = extent.map_or([width as f64, (rows as usize / depth) as f64], |world| {
            [world.width, world.height]
        });
        let gaps = seen[usize::from(NO_DATA)] as usize;
        Ok(Self { step, sides, depth, counts, checksum, first_empty, gaps, notes, kept })
    }

    /// The size of a lattice.
    pub fn size(&self) -> Size {
        Size::cubic(self.sides[0] as usize, self.sides[1] as usize, self.depth)
    }

    /// The size of a world of bots.
    fn extent(&self) -> Extent {
        Extent { width: self.sides[0], height: self.sides[1] }
    }
}
