//! Reads the keys and values of a TOML file, with their lines and columns.

use toml::Value;
use toml::de::{DeTable, DeValue};

use super::Place;

/// The size limit of a config file. A sweep's settings list all its values, and this allows 100
/// bytes a point in the largest sweep.
pub const MOST_CONFIG_BYTES: u64 = 10_000_000;

/// The limit on a file's keys, since locating and comparing them takes quadratic time. No command
/// has nearly as many flags.
const MOST_KEYS: usize = 1000;

/// A key of a config file, with its value.
pub struct ConfigEntry {
    /// The key in lower case, with hyphens for underscores.
    pub key: String,
    /// The key as the user wrote it.
    pub spelling: String,
    pub at: Place,
    pub value: Value,
    /// The entries inside, if the key is a section.
    pub members: Vec<ConfigEntry>,
}

impl ConfigEntry {
    /// An entry that the file does not have, but that its line `at` implies.
    #[cfg(feature = "cli")]
    pub fn implied(key: &str, at: Place, value: Value) -> Self {
        Self { key: key.to_owned(), spelling: key.to_owned(), at, value, members: Vec::new() }
    }

    /// Whether this entry sets `key` to `word`, in any letter case.
    pub fn is(&self, key: &str, word: &str) -> bool {
        self.key == key && self.value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word))
    }
}

/// Parses a config file's text. The entries come in the order of the file.
pub fn entries(text: &str) -> Result<Vec<ConfigEntry>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = match text.parse::<toml::Table>() {
        Ok(_) => text,
        Err(_) => text.lines().map(with_quotes).collect(),
    };
    let refusal = |error: toml::de::Error| {
        let at = place(&text, error.span().map_or(0, |span| span.start));
        let advice = match text.lines().nth(at.line - 1).unwrap_or_default() {
            line if line.contains('\\') => "put a text with backslashes in 'single quotes'",
            line if line.contains('\u{a0}') => "put a plain space for the line's no-break space",
            _ => "write TOML, with a key = value on each line",
        };
        format!("{at}: {}; {advice}", error.message().trim())
    };
    let (places, values) = (DeTable::parse(&text), text.parse().map_err(refusal)?);
    entries_of(&text, places.map_err(refusal)?.get_ref(), &values, &mut { MOST_KEYS })
}

/// The entries of one TOML table and its sections. `left` is how many more keys the file may have.
fn entries_of(
    text: &str,
    places: &DeTable,
    values: &toml::Table,
    left: &mut usize,
) -> Result<Vec<ConfigEntry>, String> {
    let too_many = || format!("it has over {MOST_KEYS} keys, so it cannot be a config file");
    *left = left.checked_sub(places.len()).ok_or_else(too_many)?;
    let mut keys = Vec::from_iter(places);
    keys.sort_by_key(|(key, _)| key.span().start);
    let entry = |(key, placed): (&toml::Spanned<toml::de::DeString>, &toml::Spanned<DeValue>)| {
        let (value, at) = (values[&**key.get_ref()].clone(), place(text, key.span().start));
        let members = match (placed.get_ref(), &value) {
            (DeValue::Table(places), Value::Table(values)) => {
                entries_of(text, places, values, left)?
            }
            _ => Vec::new(),
        };
        let spelling = key.get_ref().to_string();
        let key = spelling.trim_start_matches('-').to_lowercase().replace('_', "-");
        Ok(ConfigEntry { key, spelling, at, value, members })
    };
    keys.into_iter().map(entry).collect()
}

/// Quotes a bare value that is not valid TOML. People write `size = 200x100`, as they would after
/// the flag.
fn with_quotes(line: &str) -> String {
    let is_key = |key: &str| {
        key.trim().chars().all(|symbol| symbol.is_alphanumeric() || "-_".contains(symbol))
    };
    let quoted = line.split_once('=').filter(|(key, _)| is_key(key)).and_then(|(key, rest)| {
        let value = rest.split(" #").next()?.split("\t#").next()?.trim();
        let is_bare = !value.is_empty() && !value.starts_with(['"', '\'', '[', '{']);
        (is_bare && value.parse::<Value>().is_err())
            .then(|| format!("{key}= {}\n", Value::from(value)))
    });
    quoted.unwrap_or_else(|| format!("{line}\n"))
}

/// The line and the column of a byte `offset`.
fn place(text: &str, offset: usize) -> Place {
    let before = text.get(..offset).unwrap_or(text);
    let start = memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |end| end + 1);
    let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
    Place { line, column: before[start..].chars().count() + 1 }
}
