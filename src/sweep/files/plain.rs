//! A sweep's CSV in the form that a sweep writes, however it has been saved since.

use super::csv::{CsvReader, is_index};
use super::row::{LIST_KEYS, is_blank};
use crate::input::records::unguarded;
use crate::input::table;
use crate::text::csv_field;

impl CsvReader {
    /// The table with commas, decimal points and no index. Every row is checked, and columns that the
    /// user has added are kept.
    pub fn plain_text(&mut self) -> Result<String, String> {
        let (header, separator) = (self.records.header.clone(), self.records.separator);
        let columns =
            Vec::from_iter((0..header.cells.len()).filter(|&at| !is_index(&header.cells[at])));
        let line = |cell: &dyn Fn(usize) -> String| {
            Vec::from_iter(columns.iter().map(|&at| cell(at))).join(",") + "\n"
        };
        let mut text = line(&|at| csv_field(unguarded(&header.cells[at])));
        let (keys, winner) = (self.keys.clone(), header.column_named(&["winner"]));
        let is_list = |at: usize| {
            let name = header.cells[at].to_lowercase();
            keys.iter().any(|key| name == format!("vary_{key}") && LIST_KEYS.contains(&&**key))
        };
        self.each(|row| {
            text += &line(&|at| match row.record.cells.get(at).map_or("", |cell| cell) {
                _ if Some(at) == winner && row.end.winner().is_none() => String::new(),
                cell if Some(at) == winner || is_list(at) => csv_field(unguarded(cell)),
                cell if is_blank(cell) => String::new(),
                cell if table::number(cell, separator).is_some() => {
                    table::with_point(cell, separator).into()
                }
                cell => csv_field(unguarded(cell)),
            });
            Ok(())
        })?;
        Ok(text)
    }
}
