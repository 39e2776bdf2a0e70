//! Bots as a table of x, y, species and perhaps heading.

use std::borrow::Cow;
use std::f64::consts::TAU;
use std::io::Read;

use super::{Legend, Notes, Visit};
use crate::geometry::Extent;
use crate::herd::HEADING_UNIT;
use crate::input::records::{Record, Records};
use crate::input::table;

/// A bot before it has an id, and perhaps a heading.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recruit {
    pub position: [f64; 2],
    pub heading: Option<u32>,
    pub species: u8,
}

impl Recruit {
    pub const BYTES: usize = 24;

    pub fn new(position: [f64; 2], radians: Option<f64>, species: u8) -> Self {
        let heading = radians.map(|own| (own / HEADING_UNIT).round() as i64 as u32);
        // Without the sign of -0.
        Self { position: position.map(f64::abs), heading, species }
    }

    /// Its species comes last.
    pub fn bytes(self) -> [[u8; 8]; 3] {
        let heading = self.heading.map_or(0, |own| 1 << 32 | u64::from(own));
        let [x, y] = self.position.map(f64::to_bits);
        [x, y, u64::from(self.species) << 56 | heading].map(u64::to_le_bytes)
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let [x, y, rest] = [0, 1, 2].map(|n| u64::from_le_bytes(bytes.as_chunks().0[n]));
        let heading = (rest >> 32 & 1 == 1).then_some(rest as u32);
        Self { position: [x, y].map(f64::from_bits), heading, species: (rest >> 56) as u8 }
    }
}

const SPECIES: [&str; 5] = ["species", "bot_species", "type", "kind", "gesture"];

struct Columns {
    position: [usize; 2],
    species: usize,
    /// With a full turn in its unit.
    heading: Option<(usize, f64)>,
}

pub fn read(source: impl Read, legend: &Legend, extent: Extent, visit: Visit) -> Notes {
    let begins = |cells: &[Cow<str>], separator: char| {
        let has = |name: &str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
        let is_number = |cell: &str| table::number(cell, separator).is_some();
        // A bot with one mistake in it is no title.
        let is_right = |cell: &&Cow<str>| is_number(cell) || legend.cell(cell, separator).is_some();
        let numbers = cells.iter().take(3).filter(|cell| is_number(cell)).count();
        let is_bot = cells.iter().filter(is_right).count() + 1 >= cells.len().max(3) && numbers > 0;
        let is_sentence = separator == ' ' && !SPECIES.into_iter().any(has);
        (has("x") && has("y") && !is_sentence) || is_bot
    };
    let mut records = Records::find(source, begins)?
        .ok_or("it holds no bots; write a line of x, y, species and perhaps heading for each")?;
    let (separator, top) = (records.separator, records.header.clone());
    let mut notes =
        Vec::from_iter(records.title.as_ref().map(|title| super::title_note(title.line)));
    let mut add = |record: &Record, columns: &Columns| {
        record.check_width(&top)?;
        visit(recruit(record, columns, separator, legend, extent)?.bytes().as_flattened());
        Ok::<(), String>(())
    };
    if top.column_named(&["x"]).is_some() {
        let columns = Columns::named(&top, &mut notes)?;
        return records.each(|record| add(record, &columns)).map(|()| notes);
    }
    // `numpy.savetxt` writes its header as a comment.
    let is_as_wide = |line: &&Record| line.cells.len() == top.cells.len();
    let commented = records
        .comment
        .as_ref()
        .filter(is_as_wide)
        .filter(|own| own.column_named(&["x"]).is_some());
    if let Some(columns) = commented.and_then(|header| Columns::named(header, &mut notes).ok()) {
        add(&top, &columns)?;
        return records.each(|record| add(record, &columns)).map(|()| notes);
    }
    let is_header =
        |line: &&Record| separator != ' ' && line.cells.iter().all(|cell| !cell.is_empty());
    if let Some(header) = records.title.as_ref().filter(is_as_wide).filter(is_header) {
        Columns::named(header, &mut notes)?;
    }
    let (columns, is_numbered) = Columns::counted(&top)?;
    let mut first = Some(&top).filter(|_| columns.position[0] == 0);
    records.each(|record| {
        // The 0,1,2 that pandas writes could be a bot, but hardly above one with decimals or a name.
        let is_whole = record.cells.iter().all(|cell| cell.bytes().all(|own| own.is_ascii_digit()));
        if let Some(first) = first.take().filter(|_| !is_numbered || is_whole) {
            let doubt = format!(
                "line {} counts up, and is read as a bot; if it is a header, remove it",
                first.line
            );
            notes.extend(is_numbered.then_some(doubt));
            add(first, &columns)?;
        }
        add(record, &columns)
    })?;
    first.map_or(Ok(()), |only| add(only, &columns)).map(|()| notes)
}

impl Columns {
    fn named(header: &Record, notes: &mut Vec<String>) -> Result<Self, String> {
        let column = |names: &[&str]| {
            let advice = "name the columns x, y, species and perhaps heading";
            header
                .column_named(names)
                .ok_or(format!("line {} has no column {}; {advice}", header.line, names[0]))
        };
        let unit = |name, turn| Some((header.column_named(&[name])?, turn));
        let heading = unit("heading", TAU).or(unit("degrees", 360.0));
        let (position, species) = ([column(&["x"])?, column(&["y"])?], column(&SPECIES)?);
        for (index, name) in header.cells.iter().enumerate() {
            let is_used = position.contains(&index)
                || index == species
                || heading.is_some_and(|own| own.0 == index);
            if !is_used && !matches!(&**name, "" | "index" | "Unnamed: 0") {
                notes.push(format!("its column {} is not used", crate::input::shown(name)));
            }
        }
        Ok(Self { position, species, heading })
    }

    /// For a table with no names, and whether its `top` row numbers the columns.
    fn counted(top: &Record) -> Result<(Self, bool), String> {
        let first = usize::from(top.cells[0].is_empty());
        let width =
            top.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1 - first);
        let is_numbered = (0..width).all(|n| top.cells[first + n] == n.to_string());
        if !(3..=4).contains(&width) || (first == 1 && !is_numbered) {
            return Err(format!(
                "line {} has {width} columns and no names; give x, y, species and perhaps heading, \
                 or name them in a first line",
                top.line
            ));
        }
        let heading = (width == 4).then_some((first + 3, TAU));
        Ok((Self { position: [first, first + 1], species: first + 2, heading }, is_numbered))
    }
}

fn recruit(
    record: &Record,
    columns: &Columns,
    separator: char,
    legend: &Legend,
    extent: Extent,
) -> Result<Recruit, String> {
    let number = |column: usize| {
        let number = table::number(&record.cells[column], separator).filter(|own| own.is_finite());
        number.ok_or_else(|| record.refusal(column, "is no number; write one such as 12.5"))
    };
    let coordinate = |axis: usize, side: f64| match number(columns.position[axis])? {
        inside if (0.0..=side).contains(&inside) => Ok(inside),
        _ => {
            let cause = format!(
                "puts a bot outside the {extent} world; keep it from 0 to {side}, or set --size"
            );
            Err(record.refusal(columns.position[axis], &cause))
        }
    };
    let position = [coordinate(0, extent.width)?, coordinate(1, extent.height)?];
    let Some(species @ 1..) = legend.cell(&record.cells[columns.species], separator) else {
        return Err(record.refusal(columns.species, &format!("is no species; {}", legend.advice())));
    };
    let heading = columns.heading.filter(|&(column, _)| !record.cells[column].is_empty());
    let radians = heading.map(|(column, turn)| match number(column)? {
        angle if angle.abs() <= 1.01 * turn => Ok(angle * (TAU / turn)),
        _ => Err(record
            .refusal(column, "is over a full turn; write radians, or name the column degrees")),
    });
    Ok(Recruit::new(position, radians.transpose()?, species))
}
