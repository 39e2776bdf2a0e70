//! The value of the setting `measure`: some built-in measures, and the names of a user's own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde::Serialize;

use super::{ALL, Field, LOWER_BOUND, Measure, density, spectrum};
use crate::text;

/// The most measures of their own that users can take at once.
const MOST_OWN: usize = 32;

/// The datasets and axes of run files and of a sweep's means, and what follows `mean_` in a sweep's
/// summary, apart from the built-in measures.
const TAKEN: &str = "axis bot bot_species cells character counts distance edge edges end \
    first_extinction frequency going groups habitat heading measure_step neighbour_state node \
    node_label none param parts point position runs size snapshot_step species spectrum_runs state step steps sums \
    time win_time x y z";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Measures {
    /// A bit for each of [`ALL`].
    built_in: u64,
    /// A field for each of the user's own, sorted by name.
    pub own: &'static [Field],
}

/// The index in [`ALL`] of the measure with this `name`, in any letter case.
fn index_of(name: &str) -> Option<usize> {
    ALL.iter().position(|measure| measure.name.eq_ignore_ascii_case(&name.replace('-', "_")))
}

/// Whether a file or a table already has something that a measure with this `name` would be taken for.
/// Spreadsheets change the letter case of columns, so that tells no two names apart.
fn is_taken(name: &str, others: &BTreeSet<String>) -> bool {
    let name = name.to_lowercase();
    let is_field =
        |name: &str| index_of(name).is_some() || Field::all().any(|field| field.name == name);
    let is_error_of_other = name.strip_suffix("_error").is_some_and(|base| {
        is_field(base) || others.iter().any(|other| other.to_lowercase() == base)
    });
    TAKEN.split(' ').any(|taken| taken == name)
        || is_field(&name)
        || is_error_of_other
        || Field::of_scalar(&name).is_some()
        || name.ends_with(LOWER_BOUND)
        || ["sample_", "vary_"].iter().any(|prefix| name.starts_with(prefix))
        || others.iter().filter(|other| other.to_lowercase() == name).count() > 1
}

impl Measures {
    /// The measures with these `names`. Any name that is not built in is taken for a user's own, and
    /// is checked once the model is known. The error says what to write instead.
    pub fn named<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self, String> {
        let (mut built_in, mut own) = (0, BTreeSet::new());
        for name in names {
            match index_of(name) {
                Some(index) => built_in |= 1 << index,
                None => drop(own.insert(text::normalised(name))),
            }
        }
        let is_name = |name: &String| {
            name.starts_with(char::is_alphabetic)
                && name.chars().count() <= 40
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        if !own.iter().all(is_name) || own.contains("none") {
            return Err(format!(
                "{}. A name begins with a letter, and has at most 40 letters, digits and _",
                Self::advice()
            ));
        }
        if own.len() > MOST_OWN {
            return Err(format!("the limit is {MOST_OWN} measures of your own; take fewer"));
        }
        if let Some(name) = own.iter().find(|name| is_taken(name, &own)) {
            let advice = Self::advice();
            return Err(format!(
                "the files use the name {name} for something else, so call a measure of your own \
                 another name, or {advice}"
            ));
        }
        let measures = Self { built_in, own: fields_of(own) };
        // A run's spectrum comes with the densities that it is of.
        let densities = index_of(density::MEASURE.name).filter(|_| measures.has(spectrum::NAME));
        Ok(Self { built_in: built_in | densities.map_or(0, |index| 1 << index), ..measures })
    }

    /// What to write for `measure`.
    pub fn advice() -> String {
        format!(
            "write some of {}, or names of `let`, with commas between them; or none",
            super::names()
        )
    }

    /// Whether the built-in measure with this `name` is among them.
    pub fn has(self, name: &str) -> bool {
        index_of(name).is_some_and(|index| self.built_in >> index & 1 == 1)
    }

    pub fn built_in(self) -> impl Iterator<Item = &'static Measure> {
        (0..ALL.len()).filter(move |index| self.built_in >> index & 1 == 1).map(|index| ALL[index])
    }
}

/// A field for each of these `names`. Each set of names gets its fields once, and they last as long as
/// the program, so that they can be passed around like the built-in ones.
fn fields_of(names: BTreeSet<String>) -> &'static [Field] {
    static KNOWN: Mutex<BTreeMap<BTreeSet<String>, &'static [Field]>> = Mutex::new(BTreeMap::new());
    let field = |name: &String| {
        let name = name.clone().leak();
        Field::number(name, name, &[], super::own::FRACTION_BITS)
    };
    let mut known = KNOWN.lock().expect("nothing panics while it is locked");
    known.entry(names).or_insert_with_key(|names| Vec::from_iter(names.iter().map(field)).leak())
}

impl Serialize for Measures {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let own = self.own.iter().map(|field| field.name);
        let names =
            Vec::from_iter(self.built_in().map(|measure| measure.name).chain(own)).join(",");
        output.serialize_str(if names.is_empty() { "none" } else { &names })
    }
}
