//! Warnings for a user who gives `--init RUN.h5` but means to resume that run.

use toml::Value;

use crate::input::Files;
use crate::models::Kind;
use crate::settings::{INIT_KEYS, Settings, overrides, to_text};
use crate::store::StoredRun;
use crate::text;
use crate::view::terminal::warn;

/// The settings that may differ without a warning. The snapshot replaces the start, a change of names
/// has a separate note, and every new run has the current stream version.
const MAY_DIFFER: [&str; 8] = [
    "size",
    "counts",
    "start",
    "names",
    "stream-version",
    "habitat-checksum",
    "graph-checksum",
    "sites",
];

/// Warns if the new run repeats the stored run's seed, or silently drops its settings. `ours` are the
/// new run's resolved parameters, of which the user has `given` some. A sweep has no single `seed`.
pub fn check(kind: Kind, ours: &Settings, given: &Settings, seed: Option<u64>, files: &Files) {
    let Some(step) = files.init.as_ref().and_then(|init| init.contents.step) else { return };
    let name = ours["init"].as_str().unwrap_or_default();
    let header = StoredRun::open(name).ok().map(|stored| stored.metadata.header);
    let Some(header) = header.filter(|header| header.model == kind.name()) else { return };
    // From step 0 the same seed just repeats the run.
    if seed == Some(header.seed) && step > 0 {
        warn(&format!(
            "this run has the seed of {name} and counts from step 0 again, so it replays the same \
             random numbers, which biases its results; give another --seed, or continue that run \
             with resume {name} --steps TOTAL"
        ));
    }
    let theirs = header.settings();
    let graph_seed = |settings: &toml::Table, seed| {
        settings.get("graph-seed").and_then(Value::as_integer).map(|given| given as u64).or(seed)
    };
    let is_drawn = ours.has("graph") && !ours.has("graph-checksum");
    if is_drawn
        && !given.has("graph-seed")
        && graph_seed(ours, seed) != graph_seed(&theirs, Some(header.seed))
    {
        warn(&format!(
            "this run draws another graph than {name} has, so the nodes keep their states and get other \
             neighbours; to keep the graph too, give --graph {name}"
        ));
    }
    // A run does not store these settings while they have their defaults.
    let mut ours = ours.clone();
    for (key, default) in [
        ("death", "0"),
        ("mutation", "0"),
        ("habitat", "none"),
        ("update", "random"),
        ("radius", "1"),
        ("graph", "none"),
    ] {
        ours.entry(key).or_insert(default.into());
    }
    let dropped = ours.iter().filter_map(|(key, here)| {
        let there = theirs.get(key).filter(|there| is_dropped(key, there, here, given))?;
        Some(match &**key {
            "dominance" => "another dominance matrix".to_owned(),
            "rule" => "other rules".to_owned(),
            "let" => "other names in --let".to_owned(),
            _ => format!("{key} {} (here {})", shortest(there), shortest(here)),
        })
    });
    let dropped = text::printable(&Vec::from_iter(dropped).join(", "));
    if !dropped.is_empty() {
        warn(&format!(
            "--init takes no settings from {name}, which had {dropped}; to keep them, add --config \
             {name} and a new --seed, or continue that run with resume"
        ));
    }
}

/// Whether a setting differs although the user has not asked for that.
fn is_dropped(key: &str, there: &Value, here: &Value, given: &Settings) -> bool {
    let length = |value: &Value| value.as_array().map(Vec::len);
    // `--species` alone says nothing of who beats whom.
    let sets_it = |flag: &String| {
        overrides(flag, key) && (*flag != "species" || length(there) != length(here))
    };
    !MAY_DIFFER.contains(&key)
        && !INIT_KEYS.contains(&key)
        && shortest(there) != shortest(here)
        && !given.keys().any(sets_it)
}

/// A value as text, with a list of equal rates written as one rate.
fn shortest(value: &Value) -> String {
    match value.as_array().map(Vec::as_slice) {
        Some([first, others @ ..]) if others.iter().all(|other| other == first) => to_text(first),
        _ => to_text(value),
    }
}
