//! Reads reference data for a sweep's chart. The first column has the values of a varied setting,
//! and each further column has the shares of one curve.

use super::table::Table;
use super::{Place, shown, table};
use crate::error::{Error, Result};

pub struct Reference {
    /// The name of the varied setting, from the header.
    pub flag: String,
    /// The curves. Each has its label, and its points as a value of the setting and a share.
    pub columns: Vec<(String, Vec<(String, f64)>)>,
}

impl Reference {
    /// Reads the file `name`. `spell` writes the setting's values as a sweep writes them, so that
    /// the two can be matched.
    pub fn read(name: &str, spell: fn(&str) -> String) -> Result<Self> {
        let read = super::read_text(name, table::MOST_BYTES)
            .and_then(|text| Self::parse(&Table::parse(&text), spell));
        read.map_err(|cause| Error::input(format!("{name}: {cause}")))
    }

    fn parse(table: &Table, spell: fn(&str) -> String) -> Result<Self, String> {
        let has_share =
            |row: &table::TableRow| row.cells[1..].iter().any(|cell| table.number(cell).is_some());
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
                    return Err(format!(
                        "{at}: {cell} is not a share from 0 to 1 in a labelled column"
                    ));
                };
                shares.push((spell(&table::with_point(&row.cells[first], table.separator)), share));
            }
        }
        columns.retain(|(_, shares)| !shares.is_empty());
        Ok(Self { flag: header[first].clone(), columns })
    }
}
