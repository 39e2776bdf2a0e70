//! Reading reference data for a sweep's chart: a flag's values, then a column of shares for each curve.

use super::table::Table;
use super::{Place, shown, table};
use crate::error::{Error, Result};

pub struct Reference {
    pub flag: String,
    /// Each with its label, and its values and shares.
    pub columns: Vec<(String, Vec<(String, f64)>)>,
}

impl Reference {
    /// `spell` gives the flag's values the form that a sweep gives them.
    pub fn read(name: &str, spell: fn(&str) -> String) -> Result<Self> {
        let read = super::read_text(name, table::MOST_BYTES)
            .and_then(|text| Self::parse(&Table::parse(&text), spell));
        read.map_err(|cause| Error::input(format!("{name}: {cause}")))
    }

    fn parse(table: &Table, spell: fn(&str) -> String) -> Result<Self, String> {
        let has_share =
            |row: &table::Row| row.cells[1..].iter().any(|cell| table.number(cell).is_some());
        let body = table.rows.iter().position(has_share).filter(|&first| first > 0);
        let body =
            body.ok_or("write a header such as mobility,published, with rows of numbers below")?;
        let (header, rows) = (&table.rows[body - 1].cells, &table.rows[body..]);
        // The index that pandas adds has no name.
        let first = header.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
        let mut columns =
            Vec::from_iter(header[first + 1..].iter().map(|label| (label.clone(), Vec::new())));
        for row in rows {
            let cells = row.cells.iter().enumerate().skip(first + 1);
            for (column, cell) in cells.filter(|(_, cell)| !cell.is_empty()) {
                let share = table.number(cell).filter(|share| (0.0..=1.0).contains(share));
                let (Some(share), Some((_, shares))) = (share, columns.get_mut(column - first - 1))
                else {
                    let (at, cell) = (Place { line: row.line, column: column + 1 }, shown(cell));
                    return Err(format!("{at}: {cell} is no share from 0 to 1 under a label"));
                };
                shares.push((spell(&table::with_point(&row.cells[first], table.separator)), share));
            }
        }
        columns.retain(|(_, shares)| !shares.is_empty());
        Ok(Self { flag: header[first].clone(), columns })
    }
}
