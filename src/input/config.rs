//! Turns a config file into settings. A wrong key or value is refused with its line and column. A
//! run file may serve as a config file too.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use toml::Value;

use super::keys::{ConfigEntry, MOST_CONFIG_BYTES};
use super::resolve::{resolve_stored, resolve_without_files};
use crate::error::{Error, Result, refuse};
use crate::input;
use crate::models::Kind;
use crate::parallel::Comm;
use crate::settings::header::{CONFIG_FILE, HDF5_SIGNATURE, SLURM_JOB_ID};
use crate::settings::{Header, Schema, Settings, StopRule, Variation, to_text, values};
use crate::simd::Kernel;
use crate::store::StoredRun;

/// The keys in a sweep's settings file that say which release wrote it.
pub const VERSION_KEYS: [&str; 2] = ["format_version", "program_version"];

/// The key under which a sweep's settings file repeats its `stop`, if that was the default.
pub const DEFAULT_STOP: &str = "default_stop";

/// The entries of a config file, before they are checked against a model's schema.
pub struct Config {
    name: String,
    entries: Vec<ConfigEntry>,
    /// Whether the entries come from a run file. The user cannot see their text then, so messages
    /// give no line and column.
    is_run_file: bool,
}

impl Config {
    /// Reads the file `name` on the root and parses it on every rank. A repeated key is refused.
    ///
    /// # Collective
    pub fn read(name: &str, comm: &Comm) -> Result<Self> {
        let refusal = |cause| Error::input(format!("{name}: {cause}"));
        let (text, is_run_file) = comm.on_root(|| match is_hdf5(name) {
            true => stored_settings(name).map(|text| (text, true)),
            false => Ok((input::read_text(name, MOST_CONFIG_BYTES).map_err(refusal)?, false)),
        })?;
        let mut entries = input::entries(&text).map_err(refusal)?;
        // A section may be named after the command that it is for.
        while let Some(place) = entries.iter().position(|entry| {
            !entry.members.is_empty() && (entry.key == "sweep" || Kind::named(&entry.key).is_some())
        }) {
            let ConfigEntry { key, at, members, .. } = entries.remove(place);
            if key != "sweep" && !entries.iter().any(|entry| entry.is("model", &key)) {
                entries.push(ConfigEntry::implied("model", at, key.into()));
            }
            entries.extend(members);
        }
        entries.extend(earlier_sampling(&entries));
        for (index, entry) in entries.iter().enumerate() {
            if let Some(first) = entries[..index].iter().find(|earlier| earlier.key == entry.key) {
                return Err(refusal(repeated(entry, first)));
            }
        }
        end_stored_lists(&mut entries);
        Ok(Self { name: name.to_owned(), entries, is_run_file })
    }

    /// Removes and returns the entry of a key that the caller handles itself, such as `model`.
    pub fn take(&mut self, key: &str) -> Option<ConfigEntry> {
        let key = key.replace('_', "-");
        let place = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(place))
    }

    /// An error that names the file and the place of the `entry`.
    pub fn refusal(&self, entry: &ConfigEntry, cause: &str) -> Error {
        let place = if self.is_run_file { String::new() } else { format!("{}: ", entry.at) };
        Error::input(format!("{}: {place}{cause}", self.name))
    }

    /// Refuses a file that is for another model.
    pub fn check_model(&mut self, model: &str) -> Result<()> {
        let Some(entry) = self.take("model").filter(|entry| !entry.is("model", model)) else {
            return Ok(());
        };
        let named = to_text(&entry.value);
        let cause = format!("it is for {named:?}, not {model}; use that model's command");
        Err(self.refusal(&entry, &cause))
    }

    /// Checks the remaining entries against the `schema` of this `kind` of model, and returns them
    /// as settings.
    pub fn settings(mut self, kind: Kind, schema: &Schema) -> Result<Settings> {
        VERSION_KEYS
            .iter()
            .chain([&SLURM_JOB_ID, &CONFIG_FILE])
            .for_each(|key| drop(self.take(key)));
        // A `stop` that was only the default is dropped: the default depends on other settings,
        // which flags may change.
        if let Some(default) = self.take(DEFAULT_STOP) {
            self.entries.retain(|entry| entry.key != "stop" || entry.value != default.value);
        }
        let (mut settings, mut seen) = (Settings::default(), Vec::<(&str, &ConfigEntry)>::new());
        for entry in &self.entries {
            let refusal = |cause: &str| self.refusal(entry, cause);
            let hint = "goes below a line [param]";
            let unknown = || refusal(&schema.unknown(&entry.key, kind, hint, str::to_owned));
            let key = schema.key_named(&entry.key).ok_or_else(unknown)?;
            if let Some((_, first)) = seen.iter().find(|(earlier, _)| *earlier == key) {
                return Err(Error::input(format!("{}: {}", self.name, repeated(entry, first))));
            }
            seen.push((key, entry));
            let value = self.value(key, entry);
            schema.check_as(key, key, &value).map_err(|cause| refusal(&cause))?;
            // A switch that is off is left out, so that it overrides nothing.
            if !(schema.is_switch(key) && values::switch(value.clone()) == Ok(false)) {
                settings.set(key, value);
            }
        }
        match settings.conflict() {
            Some([a, b]) => refuse!("{}: {a} cannot be used with {b}; keep one", self.name),
            None => Ok(settings),
        }
    }

    /// The value of an `entry`. A file that it names is looked for beside the config file first.
    fn value(&self, key: &str, entry: &ConfigEntry) -> Value {
        let beside = entry.value.as_str().map(|file| Path::new(&self.name).with_file_name(file));
        match (key, beside) {
            ("vary", _) => variations(entry).into(),
            ("init" | "habitat" | "graph" | "dominance", Some(file))
                if file.is_file() && !(self.is_run_file && ["habitat", "graph"].contains(&key)) =>
            {
                (&*file.to_string_lossy()).into()
            }
            _ => entry.value.clone(),
        }
    }
}

/// The entry `sample-every = 0`, for a measured sweep of format 2. Such a sweep averaged over its
/// measured steps, and that setting selects them.
fn earlier_sampling(entries: &[ConfigEntry]) -> Option<ConfigEntry> {
    let find = |key: &str| entries.iter().find(|entry| entry.key == key);
    let version = find("format-version").filter(|entry| entry.value == 2.into())?;
    let has_key = find("measure-every").or(find("sample-every")).is_some();
    let entry = ConfigEntry::implied("sample-every", version.at, 0.into());
    (find("measure").is_some() && !has_key).then_some(entry)
}

/// Whether the file begins with HDF5's signature. A pipe can be read only once, so it is taken for
/// text.
fn is_hdf5(name: &str) -> bool {
    let mut start = [0; HDF5_SIGNATURE.len()];
    Path::new(name).is_file()
        && File::open(name).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == HDF5_SIGNATURE
}

/// The model and the settings of a run file, as the text of a config file.
fn stored_settings(name: &str) -> Result<String> {
    let metadata = StoredRun::open(name)?.metadata;
    if metadata.is_altered {
        refuse!(
            "{name}: its settings are damaged, or were changed by hand; check them with info, and give them again"
        );
    }
    let header = metadata.header;
    let mut settings = header.settings();
    if let Some(stop) = settings.get("stop").filter(|_| has_default_stop(&header)).cloned() {
        settings.insert(DEFAULT_STOP.to_owned(), stop);
    }
    // Flags may lead out of the family for which an approximation is the default.
    if has_default_approximation(&header) {
        settings.remove("schedule");
    }
    // The run file holds a copy of its habitat and of its graph, and the original files may be gone.
    for key in ["habitat", "graph"] {
        if settings.contains_key(&format!("{key}-checksum")) {
            settings.insert(key.to_owned(), name.into());
        }
    }
    Ok(format!("model = {}\n{settings}", Value::from(&*header.model)))
}

/// Whether a stored run's `stop` is the default for its other settings.
fn has_default_stop(header: &Header) -> bool {
    let stored = Kind::named(&header.model).zip(resolve_stored(header, Kernel::Reference).ok());
    stored.is_some_and(|(kind, (resolved, run))| {
        let transitions = resolved.scenario.transitions();
        run.stop == StopRule::default_of(kind, &transitions, run.measures.as_ref())
    })
}

/// Whether a stored run has a schedule with a time step, and would get that by default too.
fn has_default_approximation(header: &Header) -> bool {
    let mut settings = Settings(header.settings());
    let stored = settings.remove("schedule");
    let resolved = |kind| resolve_without_files(kind, &settings, &[], Kernel::Reference).ok();
    let chosen = Kind::named(&header.model).and_then(resolved);
    chosen.and_then(|chosen| chosen.scenario.describe().schedule).is_some_and(|schedule| {
        schedule.solver().has_time_step() && stored == Some(schedule.name().into())
    })
}

/// The axes that the key `vary` gives. Its value is one text `FLAG=VALUES`, a list of such texts,
/// or a section.
pub fn variations(entry: &ConfigEntry) -> Vec<Variation> {
    match &entry.value {
        Value::Table(_) => entry.members.iter().flat_map(|member| axes("", member)).collect(),
        Value::Array(texts) => texts.iter().map(to_text).map(Variation::Text).collect(),
        text => vec![Variation::Text(to_text(text))],
    }
}

/// The axes that one key of the section `vary` gives. TOML reads `replacement.rock` as a nested
/// section, so the enclosing names and their dots come as the `prefix`.
fn axes(prefix: &str, entry: &ConfigEntry) -> Vec<Variation> {
    let name = format!("{prefix}{}", entry.spelling);
    if !entry.value.is_table() {
        return vec![Variation::new(&name, &entry.value)];
    }
    entry.members.iter().flat_map(|member| axes(&format!("{name}."), member)).collect()
}

/// Appends a slash to the axes of a sweep's settings file that hold lists, to make them
/// unambiguous. A sweep writes a parameter's fractions as decimals, so in that file a slash can
/// only separate lists.
fn end_stored_lists(entries: &mut [ConfigEntry]) {
    let has = |key: &str| entries.iter().any(|entry| entry.spelling == key);
    if !(has(VERSION_KEYS[0]) && has("habitat")) {
        return;
    }
    let vary = entries.iter_mut().filter(|entry| entry.key == "vary");
    for axis in vary.filter_map(|entry| entry.value.as_array_mut()).flatten() {
        if let Value::String(text) = axis
            && text.contains('/')
            && !text.ends_with('/')
            && !text.starts_with("density=")
        {
            text.push('/');
        }
    }
}

/// The message for a key that is set twice.
fn repeated(entry: &ConfigEntry, first: &ConfigEntry) -> String {
    format!("{}: {} is also set at {}; keep one", entry.at, entry.key, first.at)
}
