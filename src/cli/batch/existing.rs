//! Whether a file that is already there holds the run that a job asks for.

use toml::Table;

use crate::cli::sweep;
use crate::error::Result;
use crate::input::Files;
use crate::models::Kind;
use crate::parallel::Comm;
use crate::settings::{INIT_KEYS, Resolved, RunSettings, Settings, to_text};
use crate::store::{Recovery, RunPaths};
use crate::text;

/// A resume may move the end or change the stream version, and a start, a habitat or a graph is compared by
/// its checksum rather than its name.
const NOT_COMPARED: [&str; 6] = ["steps", "stop", "stream-version", "init", "init-step", "habitat"];

/// The first way in which the given settings contradict those in the run file `name`. A setting
/// that the user has not given may have any value there. If this job `has_begun` that run, it has
/// already read the start and the habitat, so their files need no longer exist.
///
/// # Collective
pub fn difference(
    kind: Kind,
    name: &str,
    given: &Settings,
    for_new_run: impl FnOnce() -> Settings,
    has_begun: bool,
    world: &Comm,
) -> Result<Option<String>> {
    world.on_root(|| sweep::refuse_sweep(name, "choose another --output"))?;
    let header = Recovery::begin(&RunPaths::of(name), world)?.header().clone();
    if header.model != kind.name() {
        return Ok(Some(contrast("model", Some(&header.model), Some(kind.name()))));
    }
    let (mut stored, mut given) = (header.settings(), given.clone());
    let asks_for_start = given.overrides("init");
    // The start's file may have gone since this job read it.
    let is_same_start = given.has("init") && given.text("init") == stored.get("init").map(to_text);
    if (has_begun && is_same_start) || !asks_for_start {
        given.retain(|key, _| !INIT_KEYS.contains(&key));
        stored.retain(|key, _| !INIT_KEYS.contains(&key));
    }

    let mut keys = Settings(stored.clone());
    keys.retain(|key, _| !INIT_KEYS.contains(&key));
    // The run file has its habitat and its graph, and the files that they came from may have gone.
    for copied in ["habitat", "graph"] {
        if let Some(source) = keys.text(copied).filter(|_| keys.has(&format!("{copied}-checksum")))
        {
            keys.set(copied, name);
            given.retain(|key, value| key != copied || !has_begun || to_text(value) != source);
        }
    }
    let compare = |settings: Settings| -> Result<Option<String>> {
        Ok(first_difference(&stored, &resolve(kind, &settings, header.seed, world)?, &given))
    };
    match compare(given.over(keys, kind)) {
        Ok(None) => Ok(None),
        // A stored setting that was derived may clash with a flag, as the counts do with a smaller
        // size. The run may still be the one that this job would begin from its script's defaults.
        with_stored => match compare(for_new_run()) {
            Ok(None) => Ok(None),
            with_defaults => with_stored.or(with_defaults),
        },
    }
}

/// The `settings` as a run file would store them.
///
/// # Collective
fn resolve(kind: Kind, settings: &Settings, seed: u64, world: &Comm) -> Result<Table> {
    let Resolved { scenario, config, .. } =
        world.agree(Files::new(world).resolve(kind, settings, &[]))?;
    Ok(RunSettings::new(kind, settings, &*scenario, || seed)?.config(&config))
}

/// Describes a setting that differs. It prefers one that was `given`, since others may follow from that.
fn first_difference(stored: &Table, asked: &Table, given: &Settings) -> Option<String> {
    let has_graph_files = [stored, asked].iter().all(|table| table.contains_key("graph-checksum"));
    let is_compared =
        |key: &&String| !(NOT_COMPARED.contains(&&***key) || (*key == "graph" && has_graph_files));
    let keys = stored.keys().chain(asked.keys()).filter(is_compared);
    // A war game of stream version 1 stored no accuracy, and had the default.
    let lacks_default =
        |key: &str| key == "accuracy" && !stored.contains_key(key) && !given.has(key);
    let key = keys
        .filter(|key| stored.get(*key) != asked.get(*key) && !lacks_default(key))
        .min_by_key(|key| (!given.has(key), !given.overrides(key)))?;
    let [there, here] = [stored, asked].map(|table| table.get(key).map(to_text));
    Some(contrast(key, there.as_deref(), here.as_deref()))
}

fn contrast(key: &str, there: Option<&str>, here: Option<&str>) -> String {
    let absent = if key == "average-from" { "the default" } else { "none" };
    let [there, here] = [there, here].map(|value| text::shortened(value.unwrap_or(absent), 200));
    text::printable(&format!("{key} is {there} there, and {here} here"))
}
