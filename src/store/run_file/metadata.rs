//! Reading a run file's attributes and strings, which say whether it is a run file, and of which run.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, File};
use serde::{Deserialize, Serialize};

use super::attributes::number;
use super::repacking::Repacking;
use super::{access, attributes, dimension_scales, virtual_datasets};
use crate::schema::SPECIES;
use crate::schema::attributes::{
    CONFIG, CONFIG_CHECKSUM, FIRST_EXTINCTION, FORMAT_VERSION, MODEL, PROGRAM_VERSION, RUNNING,
    SEED, SPECIES_CHECKSUM, STATUS, STREAM_VERSION, WINNER,
};
use crate::settings::header::{
    CONFIG_FILE, HDF5_SIGNATURE, Header, SLURM_JOB_ID, species_checksum,
};
use crate::store::checkpoint;
use crate::store::fault::{CUT_SHORT, Fault, GARBLED};
use crate::store::parts::Catalogue;
use crate::store::system_failure::{self, note_stack, stack_lines};

/// A run file's attributes and texts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Metadata {
    pub header: Header,
    /// Whether the settings fail their checksum, because of damage or of a change by hand.
    pub is_altered: bool,
    /// Whether the names of the species fail their checksum.
    pub has_altered_species: bool,
    pub repacking: Repacking,
    /// The catalogue, if the snapshots lie in parts.
    pub parts: Option<Catalogue>,
    pub species: Option<Vec<String>>,
    /// `None` if a kill tore the writing of the status.
    pub status: Option<String>,
    pub winner: Option<String>,
    pub first_extinction: Option<u64>,
    /// The labels of each axis that is labelled with texts, or `None` if a link to a scale is broken.
    pub axis_labels: Option<BTreeMap<String, Vec<String>>>,
}

type MetadataReader = fn(&Path) -> Result<Metadata, Fault>;
static GUARDED_READER: OnceLock<MetadataReader> = OnceLock::new();

impl Metadata {
    /// HDF5 keeps texts in a heap that has no checksum, and can crash or loop for ever where that is
    /// damaged. A program may therefore supply a `reader` that survives this.
    pub fn guard_with(reader: MetadataReader) {
        GUARDED_READER.get_or_init(|| reader);
    }

    /// Reads with the program's guarded reader if it has supplied one, and else in this process.
    pub fn read_guarded(path: &Path) -> Result<Self, Fault> {
        GUARDED_READER.get().map_or_else(|| Self::read(path), |read| read(path))
    }

    /// Reads in this process, which a damaged file can crash.
    pub fn read(path: &Path) -> Result<Self, Fault> {
        let read = Self::read_ignoring_system_failures(path);
        system_failure::check().map_err(Fault::Unreadable).and(read)
    }

    fn read_ignoring_system_failures(path: &Path) -> Result<Self, Fault> {
        let superblock_version = check_beginning(path)?;
        let file = access::options().open(path).map_err(|error| {
            let is_short = stack_lines(&error).iter().any(|line| line.contains("truncated"));
            Fault::Damaged(if is_short { CUT_SHORT } else { "HDF5 cannot open it" }.to_owned())
        })?;
        let garbled = || Fault::Damaged(GARBLED.to_owned());
        let names = file.attr_names().inspect_err(note_stack).map_err(|_| garbled())?;
        let has = |name: &str| names.iter().any(|found| found == name);
        let version = number(&file, FORMAT_VERSION).filter(|_| has(STREAM_VERSION));
        let format_version: u64 =
            version.ok_or(Fault::Foreign("it is another program's HDF5 file".into()))?;
        Fault::check_version(format_version)?;

        let text = |name: &str| attributes::text(&file, name);
        let header = || {
            Some(Header {
                model: text(MODEL)?,
                seed: number(&file, SEED)?,
                config: text(CONFIG)?,
                format_version: format_version as u32,
                stream_version: number(&file, STREAM_VERSION)?,
                program_version: text(PROGRAM_VERSION)?,
                slurm_job_id: number(&file, SLURM_JOB_ID),
                config_file: has(CONFIG_FILE).then(|| text(CONFIG_FILE)).flatten(),
            })
        };
        let header = header().ok_or_else(garbled)?;
        // In older HDF5, only the first look at a damaged dataset fails. So this strict check of all
        // datasets comes before any other look.
        let axis_labels = read_axis_labels(&file);
        let species = file.dataset(SPECIES).ok().and_then(|names| texts(&names));
        // A resume reads the copies of the settings too, to repair them. If reading them crashes, it
        // must do so here, where it is guarded.
        header.parameters().for_each(|(name, _)| drop(text(&name)));
        let unlisted = || Fault::Damaged("its catalogue of parts cannot be read".to_owned());
        let parts = virtual_datasets::are_in(&file)
            .then(|| virtual_datasets::read_catalogue(&file).ok_or_else(unlisted));
        let fails =
            |name, checksum: u32| number(&file, name).is_some_and(|stored: u32| stored != checksum);
        Ok(Self {
            is_altered: fails(CONFIG_CHECKSUM, header.checksum()),
            has_altered_species: (species.as_ref())
                .is_some_and(|names| fails(SPECIES_CHECKSUM, species_checksum(names))),
            repacking: Repacking::of(&file, superblock_version),
            parts: parts.transpose()?,
            header,
            species,
            status: text(STATUS).filter(|status| !status.is_empty()),
            winner: text(WINNER),
            first_extinction: number(&file, FIRST_EXTINCTION),
            axis_labels,
        })
    }

    /// Whether no job has closed the file, because the job died or is still at work.
    pub fn is_unclosed(&self) -> bool {
        self.status.as_deref().is_none_or(|status| status == RUNNING)
    }
}

/// Fails unless the file begins with HDF5's signature. Returns the version of its superblock.
fn check_beginning(path: &Path) -> Result<u8, Fault> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(Fault::Foreign("it is a folder or a device".into()));
    }
    let mut beginning = Vec::new();
    fs::File::open(path)?.take(64).read_to_end(&mut beginning)?;
    match &beginning[..] {
        [] => Err(Fault::Unrecognised("it is empty".into())),
        bytes if bytes.starts_with(HDF5_SIGNATURE) => {
            Ok(bytes.get(HDF5_SIGNATURE.len()).copied().unwrap_or(0))
        }
        bytes if checkpoint::is_checkpoint(bytes) => {
            Err(Fault::Foreign("it is a checkpoint, which is found beside its run file".into()))
        }
        _ => Err(Fault::Unrecognised("it does not begin as an HDF5 file does".into())),
    }
}

fn read_axis_labels(file: &File) -> Option<BTreeMap<String, Vec<String>>> {
    let named =
        |scale: &Dataset| Some((scale.name().trim_start_matches('/').to_owned(), texts(scale)?));
    let scales = dimension_scales::in_use(file).inspect_err(note_stack).ok()?;
    Some(scales.iter().filter_map(named).collect())
}

/// The strings of a `dataset`, if it holds strings and no more than 255 of them.
fn texts(dataset: &Dataset) -> Option<Vec<String>> {
    let is_short = dataset.size() <= u8::MAX.into();
    let texts: Vec<VarLenUnicode> = is_short.then(|| dataset.read_raw().ok())??;
    // The hdf5 crate does not check that a stored text is UTF-8.
    texts.iter().map(|text| String::from_utf8(text.as_bytes().to_vec()).ok()).collect()
}
