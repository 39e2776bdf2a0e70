//! The attributes of a run file, and when each is present.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::geometry::Extent;
use crate::settings::header::{CONFIG_FILE, Header, SLURM_JOB_ID, species_checksum};
use crate::settings::values;
use crate::world::World;

pub const FORMAT_VERSION: &str = "format_version";
pub const STREAM_VERSION: &str = "stream_version";
pub const PROGRAM_VERSION: &str = "program_version";
pub const MODEL: &str = "model";
pub const SEED: &str = "seed";
pub const CONFIG: &str = "config";
pub const CONFIG_CHECKSUM: &str = "config_checksum";
pub const SPECIES_CHECKSUM: &str = "species_checksum";

/// A text: [`RUNNING`], or why the run stopped.
pub const STATUS: &str = "status";
/// The name of the only species that is left. It is absent unless the run ended so.
pub const WINNER: &str = "winner";
/// The step that first lost a species, as u64. It is absent until one does.
pub const FIRST_EXTINCTION: &str = "first_extinction";

/// The [`STATUS`] of a run that has not said why it stopped.
pub const RUNNING: &str = "running";

/// The group whose attributes are [`StoredSettings::param`]. A user's rules may have any number of
/// parameters, and the header of the file's root must stay small.
pub const RULE_PARAMETERS: &str = "param";

/// An attribute's value, in the type in which it is stored.
pub enum AttributeValue {
    U32(u32),
    U64(u64),
    /// A text, an i64, an f64 or a list of f64, as a setting can have.
    Toml(toml::Value),
}

/// Attributes with their names, in the order in which they are written.
pub type Attributes = Vec<(String, AttributeValue)>;

/// The attributes of the root that are known when a run begins, apart from its [`STATUS`].
pub fn of_new_run(header: &Header, world: World, species: &[String]) -> Attributes {
    use AttributeValue::{Toml, U32, U64};
    let text = |text: &str| Some(Toml(text.into()));
    let since_format_2 = |value| Some(value).filter(|_| header.format_version >= 2);
    let side = |side: f64| match world {
        World::Lattice { .. } => Toml((side as i64).into()),
        World::Bots { .. } => Toml(side.into()),
    };
    let attributes = [
        (FORMAT_VERSION, Some(U32(header.format_version))),
        (STREAM_VERSION, Some(U32(header.stream_version))),
        (PROGRAM_VERSION, text(&header.program_version)),
        (SLURM_JOB_ID, header.slurm_job_id.map(U64)),
        (CONFIG_FILE, header.config_file.as_deref().and_then(text)),
        (MODEL, text(&header.model)),
        (SEED, Some(U64(header.seed))),
        (SPECIES_CHECKSUM, since_format_2(U32(species_checksum(species)))),
        // The setting `size` has the sides too, but as a text.
        ("width", since_format_2(side(world.extent().width)).filter(|_| !world.is_graph())),
        ("height", since_format_2(side(world.extent().height)).filter(|_| !world.is_graph())),
        ("depth", world.size().filter(|size| size.is_cubic()).map(|size| side(size.depth as f64))),
    ];
    let present = attributes.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
    present.chain(of_settings(header)).collect()
}

/// The attributes that a resume may change: the config, its checksum, and the copy of each setting.
pub fn of_settings(header: &Header) -> Attributes {
    let config = [
        (CONFIG.into(), AttributeValue::Toml(header.config.as_str().into())),
        (CONFIG_CHECKSUM.into(), AttributeValue::U32(header.checksum())),
    ];
    let copies = header.parameters().map(|(name, value)| (name, AttributeValue::Toml(value)));
    config.into_iter().chain(copies).collect()
}

/// The settings in a file's [`CONFIG`] that are needed to write, read or resume it, whatever its
/// model. The others are ignored, so that a file can be read even if they are not valid.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StoredSettings {
    /// The sides of the world. For the bots, no dataset's shape tells them.
    #[serde(deserialize_with = "valid_extent")]
    pub size: Option<Extent>,
    /// The number of sites, if a habitat has cells with no data.
    pub sites: Option<usize>,
    /// The file that the run took its start from.
    pub init: Option<String>,
    /// The parameters of a user's rules: for each, a number or a list of numbers.
    pub param: Option<BTreeMap<String, toml::Value>>,
}

impl StoredSettings {
    pub fn of(header: &Header) -> Self {
        header.settings().try_into().unwrap_or_default()
    }
}

fn valid_extent<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Extent>, D::Error> {
    toml::Value::deserialize(input).map(|size| values::extent(size).ok())
}
