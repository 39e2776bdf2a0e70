//! Groups of keys that several parts of the program treat alike.

/// The keys of a starting file.
pub const INIT_KEYS: [&str; 3] = ["init", "init-step", "init-checksum"];

/// The keys of a habitat.
pub const HABITAT_KEYS: [&str; 3] = ["habitat", "habitat-checksum", "sites"];
/// The keys of a graph.
pub const GRAPH_KEYS: [&str; 3] = ["graph", "graph-checksum", "sites"];
/// The keys that have no meaning on a graph.
pub const LATTICE_KEYS: [&str; 5] = ["size", "boundary", "neighbours", "radius", "mobility"];

/// Whether a `key` names a file or describes one, and is no parameter of a model.
pub fn is_of_file(key: &str) -> bool {
    [INIT_KEYS, HABITAT_KEYS, GRAPH_KEYS].as_flattened().contains(&key) && key != "graph"
}

/// The keys of the ecology that have a rate for each species.
pub const RATE_KEYS: [&str; 5] = ["selection", "replacement", "reproduction", "death", "mutation"];

/// The keys that control a run or a sweep, and belong to no model.
pub const JOB_KEYS: [&str; 18] = [
    "seed",
    "runs",
    "vary",
    "ranks-per-run",
    "keep-last",
    "output",
    "no-output",
    "force",
    "config",
    "snapshot-every",
    "count-every",
    "checkpoint-every",
    "writers",
    "time-limit",
    "watch",
    "delay",
    "quiet",
    "json",
];
