//! Reads bots from a table of x, y, species and perhaps heading.

use std::borrow::Cow;
use std::cell::RefCell;
use std::f64::consts::TAU;
use std::io::Read;

use super::frames::{Frames, second_frame};
use super::{Legend, Notes, Visit};
use crate::geometry::Extent;
use crate::input::records::{Record, Records};
use crate::input::table;
use crate::world::HEADING_UNIT;

/// A bot as a file gives it: without an id, and perhaps without a heading.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BotRow {
    pub position: [f64; 2],
    pub heading: Option<u32>,
    pub species: u8,
}

impl BotRow {
    pub const BYTES: usize = 24;

    pub fn new(position: [f64; 2], radians: Option<f64>, species: u8) -> Self {
        let heading = radians.map(|angle| (angle / HEADING_UNIT).round() as i64 as u32);
        // `abs` turns -0 into 0.
        Self { position: position.map(f64::abs), heading, species }
    }

    /// Packs the bot into three little-endian words: x, y, and a word with the heading in its low
    /// 32 bits, bit 32 set if there is a heading, and the species in its last byte.
    pub fn bytes(self) -> [[u8; 8]; 3] {
        let heading = self.heading.map_or(0, |heading| 1 << 32 | u64::from(heading));
        let [x, y] = self.position.map(f64::to_bits);
        [x, y, u64::from(self.species) << 56 | heading].map(u64::to_le_bytes)
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let [x, y, rest] = [0, 1, 2].map(|n| u64::from_le_bytes(bytes.as_chunks().0[n]));
        let heading = (rest >> 32 & 1 == 1).then_some(rest as u32);
        Self { position: [x, y].map(f64::from_bits), heading, species: (rest >> 56) as u8 }
    }
}

/// The names of a column that tells frames apart. `generation` is not among them, since it may
/// differ from bot to bot.
const TIMES: [&str; 6] = ["step", "t", "time", "timestep", "frame", "snapshot"];
const SPECIES: [&str; 5] = ["species", "bot_species", "type", "kind", "gesture"];

/// The index of each column that is read.
struct BotColumns {
    position: [usize; 2],
    species: usize,
    /// The column of headings, and a full turn in its unit.
    heading: Option<(usize, f64)>,
    step: Option<usize>,
}

pub fn read(source: impl Read, legend: &Legend, extent: Extent, visit: Visit) -> Notes {
    let begins_table = |cells: &[Cow<str>], separator: char| {
        let has = |name: &str| cells.iter().any(|cell| cell.eq_ignore_ascii_case(name));
        let is_number =
            |cell: &str| table::number(cell, separator).is_some() || table::is_missing(cell);
        // A line that is a bot but for one mistake must not be skipped as a title.
        let is_right = |cell: &&Cow<str>| is_number(cell) || legend.cell(cell, separator).is_some();
        let numbers = cells.iter().take(3).filter(|cell| is_number(cell)).count();
        let is_bot = cells.iter().filter(is_right).count() + 1 >= cells.len().max(3) && numbers > 0;
        let has_position =
            (3..=4).contains(&cells.len()) && cells[..2].iter().all(|cell| is_number(cell));
        let is_sentence = separator == ' ' && !SPECIES.into_iter().any(has);
        (has("x") && has("y") && !is_sentence) || is_bot || has_position
    };
    let mut records = Records::find(source, begins_table)?
        .ok_or("it holds no bots; write a line of x, y, species and perhaps heading for each")?;
    let (separator, top) = (records.separator, records.header.clone());
    let mut notes =
        Vec::from_iter(records.title.as_ref().map(|title| super::title_note(title.line)));
    let (columns, first_line) = BotColumns::find(&records, &mut notes)?;
    let (frames, mut step) = (RefCell::new(Frames::default()), None);
    let mut add = |record: &Record| {
        let bot = record
            .check_width(&top)
            .and_then(|()| parse_bot(record, &columns, separator, legend, extent))
            .map_err(|refusal| explained(record, &top, refusal))?;
        frames.borrow_mut().row(record.line)?;
        let time = columns.step.and_then(|column| table::number(&record.cells[column], separator));
        if time.is_some_and(|time| *step.get_or_insert(time.to_bits()) != time.to_bits()) {
            let refusal = second_frame(record.line);
            return Err(format!(
                "{refusal}, or if its column of times means something else, rename it"
            ));
        }
        visit(bot.bytes().as_flattened());
        Ok(())
    };
    let mut first = Some(&top).filter(|_| first_line == FirstLine::Numbered);
    if first_line == FirstLine::Bot {
        add(&top)?;
    }
    let visit = |record: &Record| {
        // The header 0,1,2 that pandas writes could be a bot. It is read as one only if the next
        // row has nothing but whole numbers too.
        let is_whole =
            || record.cells.iter().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
        if let Some(first) = first.take().filter(|_| is_whole()) {
            notes.push(format!(
                "line {} counts up, and is read as a bot; if it is a header, remove it",
                first.line
            ));
            add(first)?;
        }
        add(record)
    };
    records.each_with_comments(visit, |line, text| frames.borrow_mut().comments.add(line, text))?;
    first.map_or(Ok(()), add)?;
    // Bots come in any order, so blocks of lines may be groups and not frames.
    notes.extend(frames.borrow().even_blocks().map(|blocks| blocks.note()));
    Ok(notes)
}

/// Replaces the `refusal` by a better explanation, for a line that was never meant as a bot.
fn explained(record: &Record, top: &Record, refusal: String) -> String {
    let text = record.cells.join(" ");
    if record.line > top.line && record.cells == top.cells {
        second_frame(record.line)
    } else if table::is_step_count(text.trim_end()) {
        table::refuse_step_count(record.line, &text)
    } else {
        refusal
    }
}

/// What the first line below the title holds.
#[derive(PartialEq)]
enum FirstLine {
    Header,
    Bot,
    /// 0, 1, 2 and perhaps 3, which may be a header or a bot.
    Numbered,
}

impl BotColumns {
    /// Finds the columns from a header, from a comment that names them, or by position.
    fn find(
        records: &Records<impl Read>,
        notes: &mut Vec<String>,
    ) -> Result<(Self, FirstLine), String> {
        let (top, is_spaced) = (&records.header, records.separator == ' ');
        if top.column_named(&["x"]).is_some() {
            return Ok((Self::named(top, notes)?, FirstLine::Header));
        }
        // `numpy.savetxt` writes its header as a comment.
        let is_as_wide = |line: &&Record| line.cells.len() == top.cells.len();
        let names_x = |line: &&Record| line.column_named(&["x"]).is_some();
        let commented = records.comment.as_ref().filter(is_as_wide).filter(names_x);
        if let Some(columns) = commented.and_then(|header| Self::named(header, notes).ok()) {
            return Ok((columns, FirstLine::Bot));
        }
        // In a table with spaces, R writes no header cell above its row names, which would pass for
        // x.
        let is_header = |line: &&Record| match is_spaced {
            true => {
                line.cells.len() + 1 == top.cells.len()
                    && line.column_named(&["V1", "X1"]).is_some()
            }
            false => is_as_wide(line) && line.cells.iter().all(|cell| !cell.is_empty()),
        };
        if let Some(header) = records.title.as_ref().filter(is_header) {
            Self::named(header, notes)?;
        }
        Self::by_position(top)
    }

    /// Finds the columns by their names in the `header`, and adds a note for each unused column.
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
                || heading.is_some_and(|(column, _)| column == index);
            if !is_used && !matches!(&**name, "" | "index" | "Unnamed: 0") {
                notes.push(format!("its column {} is not used", crate::input::shown(name)));
            }
        }
        Ok(Self { position, species, heading, step: header.column_named(&TIMES) })
    }

    /// Assigns the columns by position, in a table with no header.
    fn by_position(top: &Record) -> Result<(Self, FirstLine), String> {
        let first = usize::from(top.cells[0].is_empty());
        let width = table::used_width(&top.cells).saturating_sub(first);
        let is_numbered = (0..width).all(|n| top.cells[first + n] == n.to_string());
        if !(3..=4).contains(&width) || (first == 1 && !is_numbered) {
            return Err(format!(
                "line {} has {width} columns and no names; give x, y, species and perhaps heading, \
                 or name them in a first line",
                top.line
            ));
        }
        let heading = (width == 4).then_some((first + 3, TAU));
        let first_line = match (first, is_numbered) {
            (0, false) => FirstLine::Bot,
            (0, true) => FirstLine::Numbered,
            _ => FirstLine::Header,
        };
        let (position, species) = ([first, first + 1], first + 2);
        Ok((Self { position, species, heading, step: None }, first_line))
    }
}

fn parse_bot(
    record: &Record,
    columns: &BotColumns,
    separator: char,
    legend: &Legend,
    extent: Extent,
) -> Result<BotRow, String> {
    let number = |column: usize| {
        let number =
            table::number(&record.cells[column], separator).filter(|number| number.is_finite());
        number.ok_or_else(|| record.refusal(column, "is not a number; write one such as 12.5"))
    };
    let coordinate = |axis: usize, side: f64| match number(columns.position[axis])? {
        inside if (0.0..=side).contains(&inside) => Ok(inside),
        _ => {
            let cause = format!(
                "puts a bot outside the {extent} world; keep it from 0 to {side}, or set `size`"
            );
            Err(record.refusal(columns.position[axis], &cause))
        }
    };
    let position = [coordinate(0, extent.width)?, coordinate(1, extent.height)?];
    let Some(species @ 1..) = legend.cell(&record.cells[columns.species], separator) else {
        let cause = format!("is not a species; {}", legend.advice());
        return Err(record.refusal(columns.species, &cause));
    };
    let heading = columns.heading.filter(|&(column, _)| {
        !record.cells[column].is_empty() && !table::is_missing(&record.cells[column])
    });
    let radians = heading.map(|(column, turn)| match number(column)? {
        angle if angle.abs() <= 1.01 * turn => Ok(angle * (TAU / turn)),
        _ => Err(record
            .refusal(column, "is over a full turn; write radians, or name the column degrees")),
    });
    Ok(BotRow::new(position, radians.transpose()?, species))
}
