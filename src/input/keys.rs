//! The keys and values of a TOML file, with their places in it.

use toml::Value;
use toml::de::{DeTable, DeValue};

use super::Place;

pub struct Entry {
    /// In lower case, and with hyphens for underscores.
    pub key: String,
    pub at: Place,
    pub value: Value,
    /// Those of a section.
    pub members: Vec<Entry>,
}

impl Entry {
    pub fn is(&self, key: &str, word: &str) -> bool {
        self.key == key && self.value.as_str().is_some_and(|own| own.eq_ignore_ascii_case(word))
    }
}

/// In the order of the file.
pub fn entries(text: &str) -> Result<Vec<Entry>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = match text.parse::<toml::Table>() {
        Ok(_) => text,
        Err(_) => text.lines().map(with_quotes).collect(),
    };
    let refusal = |error: toml::de::Error| {
        let at = place(&text, error.span().map_or(0, |span| span.start));
        let advice = match text.lines().nth(at.line - 1).is_some_and(|line| line.contains('\\')) {
            true => "put a text with backslashes in 'single quotes'",
            false => "write TOML, with a key = value on each line",
        };
        format!("{at}: {}; {advice}", error.message().trim())
    };
    let (places, values) = (DeTable::parse(&text), text.parse().map_err(refusal)?);
    Ok(listed(&text, places.map_err(refusal)?.get_ref(), &values))
}

fn listed(text: &str, places: &DeTable, values: &toml::Table) -> Vec<Entry> {
    let mut keys = Vec::from_iter(places);
    keys.sort_by_key(|(key, _)| key.span().start);
    // Each place is counted on from the one before, so that a long file takes no quadratic time.
    let (mut counted, mut lines) = (0, 0);
    let entry = |(key, placed): (&toml::Spanned<toml::de::DeString>, &toml::Spanned<DeValue>)| {
        let (value, start) = (values[&**key.get_ref()].clone(), key.span().start);
        let Place { line, column } = place(&text[counted..], start - counted);
        lines += line - 1;
        counted = text[..start].rfind('\n').map_or(0, |end| end + 1);
        let members = match (placed.get_ref(), &value) {
            (DeValue::Table(places), Value::Table(values)) => listed(text, places, values),
            _ => Vec::new(),
        };
        let key = key.get_ref().trim_start_matches('-').to_lowercase().replace('_', "-");
        Entry { key, at: Place { line: lines + 1, column }, value, members }
    };
    keys.into_iter().map(entry).collect()
}

/// People write `size = 200x100` as they would after the flag, where TOML wants quotes.
fn with_quotes(line: &str) -> String {
    let is_key = |key: &str| key.trim().chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let quoted = line.split_once('=').filter(|(key, _)| is_key(key)).and_then(|(key, rest)| {
        let value = rest.split(" #").next()?.split("\t#").next()?.trim();
        let is_bare = !value.is_empty() && !value.starts_with(['"', '\'', '[', '{']);
        (is_bare && value.parse::<Value>().is_err())
            .then(|| format!("{key}= {}\n", Value::from(value)))
    });
    quoted.unwrap_or_else(|| format!("{line}\n"))
}

fn place(text: &str, offset: usize) -> Place {
    let before = text.get(..offset).unwrap_or(text);
    let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
    Place { line: before.matches('\n').count() + 1, column }
}
