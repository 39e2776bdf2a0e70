//! Formats numbers, tables and errors for people, and escapes users' text for terminals, XML and
//! CSV.

use unicode_normalization::UnicodeNormalization;

/// Groups the digits by thousands: `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A number with its noun in the singular or the plural: `1 round`, `2 rounds`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Lists numbers: `5, 10, 15`. Seven or more at equal gaps are shortened to `0, 5 ... 95`.
pub fn numbers(numbers: &[u64]) -> String {
    let (mut parts, mut rest) = (Vec::new(), numbers);
    while let Some(first) = rest.first() {
        let gaps = || rest.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        let length = 1 + gaps().take_while(|&gap| Some(gap) == gaps().next()).count();
        let (part, used) = match length {
            7.. => (format!("{first}, {} ... {}", rest[1], rest[length - 1]), length),
            _ => (first.to_string(), 1),
        };
        parts.push(part);
        rest = &rest[used..];
    }
    parts.join(", ")
}

/// A rate with about three significant digits, and with an exponent from a million up.
pub fn rate(value: f64) -> String {
    match value {
        1e6.. => format!("{value:.2e}"),
        100.0.. => grouped(value.round() as u64),
        10.0.. => format!("{value:.1}"),
        1.0.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// The value rounded to `digits` significant digits, with an exponent only if it is tiny or huge.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A number of bytes in decimal units: `1.6 GB`.
pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog10() / 3).max(1);
    let unit = ["kB", "MB", "GB", "TB", "PB", "EB"][power as usize - 1];
    format!("{:.1} {unit}", count as f64 / 1000u64.pow(power) as f64)
}

/// A duration in its two largest units: `1h 05m`.
pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        whole @ 0..60 => format!("{whole}s"),
        whole @ 60..3600 => format!("{}m {:02}s", whole / 60, whole % 60),
        whole @ 3600..86400 => format!("{}h {:02}m", whole / 3600, whole / 60 % 60),
        whole => format!("{}d {:02}h", whole / 86400, whole / 3600 % 24),
    }
}

/// Lays out an indented table. The first column is aligned left, and the others right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width));
    let line = |row: &Vec<String>| {
        let rest =
            row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("   {cell:>width$}"));
        format!("  {:<2$}{}\n", row[0], String::from_iter(rest), widths[0])
    };
    rows.iter().map(line).collect()
}

/// A name in Unicode's form NFKC, which Python uses for identifiers: the micro sign `µ` becomes the
/// letter `μ`.
pub fn normalised(name: &str) -> String {
    name.nfkc().collect()
}

/// Replaces control characters, which a terminal would obey, and the two non-characters that XML
/// forbids.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |symbol: char| symbol.is_control() || ('\u{fffe}'..='\u{ffff}').contains(&symbol);
    text.replace(is_unsafe, "\u{fffd}")
}

/// Cuts the text to at most `most` characters, and ends it with dots if any were left out.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 3).chain(['.'; 3]).collect(),
        None => text.to_owned(),
    }
}

/// Escapes text for the content of an XML element. Quotes are left as they are.
pub fn xml_escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Writes text as one CSV cell. It is quoted if it has a comma, a semicolon, a quote or a `#`, and
/// gets an apostrophe in front if a spreadsheet would take it for a formula.
pub fn csv_field(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let quote = if text.contains([',', ';', '"', '#']) { "\"" } else { "" };
    format!("{quote}{guard}{}{quote}", text.replace('"', "\"\""))
}

/// The system's description of an error, without the error's number.
pub fn system_words(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!([0, 999, 1_002_003].map(grouped), ["0", "999", "1,002,003"]);
        assert_eq!([counted(1, "rank"), counted(64, "rank")], ["1 rank", "64 ranks"]);
        assert_eq!(numbers(&[1, 5, 10, 15, 20, 25, 30, 35, 36, 37]), "1, 5, 10 ... 35, 36, 37");
        assert_eq!([0.25, 12.34, 1234.5, 6.123e9].map(rate), ["0.250", "12.3", "1,235", "6.12e9"]);
        assert_eq!([0, 1_640_000_000, u64::MAX].map(bytes), ["0.0 kB", "1.6 GB", "18.4 EB"]);
        assert_eq!([59.4, 65.0, 3900.0, 9e4].map(duration), ["59s", "1m 05s", "1h 05m", "1d 01h"]);
    }

    #[test]
    fn a_csv_field_stays_one_cell_of_text() {
        let fields = ["", "a b", "a;b", "#1 ", "say \"hi\"", "=A1", "-1,2"].map(csv_field);
        assert_eq!(
            fields,
            ["", "a b", "\"a;b\"", "\"#1 \"", "\"say \"\"hi\"\"\"", "'=A1", "\"'-1,2\""]
        );
    }
}
