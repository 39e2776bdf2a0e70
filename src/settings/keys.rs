//! Groups of keys that several parts of the program treat alike.

/// The keys of a starting file.
pub const INIT_KEYS: [&str; 3] = ["init", "init-step", "init-checksum"];

/// The keys of a habitat.
pub const HABITAT_KEYS: [&str; 2] = ["habitat", "habitat-checksum"];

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
