//! A config file: its keys as settings, each checked where it stands.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use toml::Value;

use super::keys::{Entry, MOST_CONFIG_BYTES};
use super::resolve::resolve_stored;
use crate::error::{Error, Result, refuse};
use crate::input;
use crate::models::Kind;
use crate::parallel::Comm;
use crate::settings::header::SLURM_JOB_ID;
use crate::settings::{Header, Schema, Settings, StopRule, Variation, to_text, values};
use crate::simd::Kernel;
use crate::store::{HDF5_SIGNATURE, StoredRun};

/// What a sweep's own file says of the release that wrote it.
pub const VERSION_KEYS: [&str; 2] = ["format_version", "program_version"];

/// Where a sweep's own file repeats its `stop`, to say that this was the default.
pub const DEFAULT_STOP: &str = "default_stop";

pub struct Config {
    name: String,
    entries: Vec<Entry>,
    /// Its text is then nothing that the user can see, so messages give no place in it.
    is_run_file: bool,
}

impl Config {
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
            let Entry { key, at, members, .. } = entries.remove(place);
            if key != "sweep" && !entries.iter().any(|own| own.is("model", &key)) {
                let (key, value) = ("model".to_owned(), key.into());
                entries.push(Entry { spelling: key.clone(), key, at, value, members: Vec::new() });
            }
            entries.extend(members);
        }
        entries.extend(earlier_sampling(&entries));
        for (index, entry) in entries.iter().enumerate() {
            if let Some(first) = entries[..index].iter().find(|own| own.key == entry.key) {
                return Err(refusal(repeated(entry, first)));
            }
        }
        end_stored_lists(&mut entries);
        Ok(Self { name: name.to_owned(), entries, is_run_file })
    }

    /// Removes a key that is no setting, and returns its value.
    pub fn take(&mut self, key: &str) -> Option<Entry> {
        let key = key.replace('_', "-");
        let place = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(place))
    }

    pub fn refusal(&self, entry: &Entry, cause: &str) -> Error {
        let place = if self.is_run_file { String::new() } else { format!("{}: ", entry.at) };
        Error::input(format!("{}: {place}{cause}", self.name))
    }

    /// Refuses a file that is for another model.
    pub fn check_model(&mut self, model: &str) -> Result<()> {
        let Some(entry) = self.take("model").filter(|own| !own.is("model", model)) else {
            return Ok(());
        };
        let own = to_text(&entry.value);
        Err(self
            .refusal(&entry, &format!("it is for {own:?}, not {model}; use that model's command")))
    }

    /// All the keys that are left, which must be in the `schema` of this kind of model.
    pub fn settings(mut self, kind: Kind, schema: &Schema) -> Result<Settings> {
        VERSION_KEYS.iter().chain([&SLURM_JOB_ID]).for_each(|key| drop(self.take(key)));
        // A default must follow the other settings, which flags may change.
        if let Some(default) = self.take(DEFAULT_STOP) {
            self.entries.retain(|entry| entry.key != "stop" || entry.value != default.value);
        }
        let (mut settings, mut seen) = (Settings::default(), Vec::<(&str, &Entry)>::new());
        for entry in &self.entries {
            let refusal = |cause: &str| self.refusal(entry, cause);
            let unknown =
                || refusal(&schema.unknown(&entry.key, kind, "goes below a line [param]"));
            let key = schema.key_named(&entry.key).ok_or_else(unknown)?;
            if let Some((_, first)) = seen.iter().find(|(own, _)| *own == key) {
                return Err(Error::input(format!("{}: {}", self.name, repeated(entry, first))));
            }
            seen.push((key, entry));
            let value = self.value(key, entry);
            schema.check_as(key, key, &value).map_err(|cause| refusal(&cause))?;
            // A switch that is off displaces nothing.
            if !(schema.is_switch(key) && values::switch(value.clone()) == Ok(false)) {
                settings.set(key, value);
            }
        }
        match settings.conflict() {
            Some([a, b]) => refuse!("{}: {a} cannot be used with {b}; keep one", self.name),
            None => Ok(settings),
        }
    }

    /// A file that it names is looked for beside it first.
    fn value(&self, key: &str, entry: &Entry) -> Value {
        let beside = entry.value.as_str().map(|file| Path::new(&self.name).with_file_name(file));
        match (key, beside) {
            ("vary", _) => variations(entry).into(),
            ("init" | "habitat" | "dominance", Some(file))
                if file.is_file() && !(self.is_run_file && key == "habitat") =>
            {
                (&*file.to_string_lossy()).into()
            }
            _ => entry.value.clone(),
        }
    }
}

/// A sweep of format 2 averaged over its measured steps. Today that takes `sample-every` 0, which this adds.
fn earlier_sampling(entries: &[Entry]) -> Option<Entry> {
    let find = |key: &str| entries.iter().find(|entry| entry.key == key);
    let version = find("format-version").filter(|entry| entry.value == 2.into())?;
    let has_key = find("measure-every").or(find("sample-every")).is_some();
    let (key, at) = ("sample-every".to_owned(), version.at);
    (find("measure").is_some() && !has_key).then(|| Entry {
        spelling: key.clone(),
        key,
        at,
        value: 0.into(),
        members: Vec::new(),
    })
}

/// A pipe can be read only once, and is taken for text.
fn is_hdf5(name: &str) -> bool {
    let mut start = [0; HDF5_SIGNATURE.len()];
    Path::new(name).is_file()
        && File::open(name).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == HDF5_SIGNATURE
}

/// Those of a run file, with its model, as the text of a config file.
fn stored_settings(name: &str) -> Result<String> {
    let metadata = StoredRun::open(name)?.metadata;
    if metadata.is_altered {
        refuse!(
            "{name}: its settings are damaged, or were changed by hand; check them with info, and give them anew"
        );
    }
    let header = metadata.header;
    let mut settings = header.settings();
    if let Some(stop) = settings.get("stop").filter(|_| has_default_stop(&header)).cloned() {
        settings.insert(DEFAULT_STOP.to_owned(), stop);
    }
    // It holds its habitat, and the file that it came from may have gone.
    if let Some(habitat) = settings.get_mut("habitat") {
        *habitat = name.into();
    }
    Ok(format!("model = {}\n{settings}", Value::from(&*header.model)))
}

fn has_default_stop(header: &Header) -> bool {
    let stored = Kind::named(&header.model).zip(resolve_stored(header, Kernel::Reference).ok());
    stored.is_some_and(|(kind, (resolved, run))| {
        let transitions = resolved.scenario.transitions();
        run.stop == StopRule::default_of(kind, &transitions, run.measures.as_ref())
    })
}

/// Those of the key `vary`. It may be one text `FLAG=VALUES`, a list of them, or a section.
pub fn variations(entry: &Entry) -> Vec<Variation> {
    match &entry.value {
        Value::Table(_) => entry.members.iter().flat_map(|member| axes("", member)).collect(),
        Value::Array(texts) => texts.iter().map(to_text).map(Variation::Text).collect(),
        text => vec![Variation::Text(to_text(text))],
    }
}

/// Those of a key of the section `vary`. TOML reads `replacement.rock` as a section in it, whose
/// name and dot are the `prefix`.
fn axes(prefix: &str, Entry { spelling, value, members, .. }: &Entry) -> Vec<Variation> {
    let name = format!("{prefix}{spelling}");
    match value {
        Value::Table(_) => {
            members.iter().flat_map(|entry| axes(&format!("{name}."), entry)).collect()
        }
        _ => vec![Variation::new(&name, value)],
    }
}

/// A sweep writes a parameter's fractions as decimals, so in its own file a slash can only part
/// lists. Ending those with a slash says so.
fn end_stored_lists(entries: &mut [Entry]) {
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

fn repeated(entry: &Entry, first: &Entry) -> String {
    format!("{}: {} is also set at {}; keep one", entry.at, entry.key, first.at)
}
