//! The word `rest` in the setting `counts`: all the cells that the other species leave.

use serde::{Serialize, Serializer};

use crate::error::{Result, refuse};

/// The value that stands for `rest` in a lattice's `counts`: all the cells that the other species
/// leave. It is 2^63, the first number too large to be a count.
pub const REST: u64 = 1 << 63;

pub const REST_WORD: &str = "rest";

/// Replaces a [`REST`] by the number that is left of this many `sites`, or by 0 if the
/// other counts do not fit.
pub fn fill_rest(counts: &mut [u64], sites: usize) -> Result<()> {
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
    counts[place] = (sites as u64).saturating_sub(taken);
    Ok(())
}

/// Writes counts with [`REST`] as its word, for `#[serde(serialize_with)]`.
pub fn serialize<S: Serializer>(counts: &Option<Vec<u64>>, output: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Count {
        Number(u64),
        Word(&'static str),
    }
    let entry =
        |&count: &u64| if count == REST { Count::Word(REST_WORD) } else { Count::Number(count) };
    counts.as_ref().map(|counts| Vec::from_iter(counts.iter().map(entry))).serialize(output)
}
