//! The setting `writers`: how many ranks write a run's snapshots and checkpoints.

use serde::{Deserialize, Serialize};
use toml::Value;

use super::values;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Writers {
    /// One writer on each node.
    Node,
    /// At most this many writers.
    #[serde(untagged)]
    Count(u64),
}

pub fn writers(value: Value) -> Result<Writers, String> {
    if values::is_word(&value, "node") {
        return Ok(Writers::Node);
    }
    let advice = "write a whole number from 1, or node for one writer on each node";
    values::positive(value).map(Writers::Count).map_err(|_| advice.to_owned())
}
