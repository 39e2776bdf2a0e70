//! The word `rest` in the setting `counts`: all the cells that the other species leave.

use serde::{Serialize, Serializer};

use crate::error::{Result, refuse};
use crate::geometry::Size;

/// In a lattice's `counts`, all the cells that the other species leave. It is the first number that
/// no count can be.
pub const REST: u64 = 1 << 63;

pub const REST_WORD: &str = "rest";

/// Replaces any [`REST`] by its number on a lattice of this `size`. If the others do not fit, that is 0.
pub fn fill_rest(counts: &mut [u64], size: Size) -> Result<()> {
    let Some(place) = counts.iter().position(|&count| count == REST) else { return Ok(()) };
    if counts.len() == 1 {
        refuse!(
            "in `counts`, rest goes with the other species' numbers, as in 1,rest; to fill the world, give `density` 1"
        );
    }
    if counts[place + 1..].contains(&REST) {
        refuse!("only one species can take the rest; give the others numbers in `counts`");
    }
    counts[place] = 0;
    let taken = counts.iter().fold(0, |sum: u64, &count| sum.saturating_add(count));
    counts[place] = (size.cells() as u64).saturating_sub(taken);
    Ok(())
}

/// For `#[serde(serialize_with)]`.
pub fn serialize<S: Serializer>(counts: &Option<Vec<u64>>, output: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Entry {
        Number(u64),
        Word(&'static str),
    }
    let entry =
        |&count: &u64| if count == REST { Entry::Word(REST_WORD) } else { Entry::Number(count) };
    counts.as_ref().map(|counts| Vec::from_iter(counts.iter().map(entry))).serialize(output)
}
