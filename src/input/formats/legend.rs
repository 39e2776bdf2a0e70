//! The symbols and colours that stand for each species.

use std::collections::HashMap;

use crate::input::records::unguarded;
use crate::input::table;
use crate::world::{EMPTY, NO_DATA, Species, species};

const EMPTIES: [&str; 8] = [".", "-", "_", "·", "⬛", "⬜", "empty", "none"];
const ALIASES: [(&str, &[&str]); 3] = [
    ("rock", &["✊", "👊", "🗿"]),
    ("paper", &["✋", "📃", "📜"]),
    ("scissors", &["scissor", "✌"]),
];

/// A colour profile or a lossy save may move each of red, green and blue this far.
const COLOUR_TOLERANCE: u8 = 8;

/// Translates a file's symbols, numbers and colours into states: 0 is empty, and species count from
/// 1.
#[derive(Clone)]
pub struct Legend {
    pub species: Vec<Species>,
    /// The state of each word or symbol, as [`plain`] writes it.
    words: HashMap<String, u8>,
    /// A lookup table for the `words` of one byte.
    bytes: [Option<u8>; 256],
    /// The number that an ESRI grid uses for missing data. It is compared as `f32`, since the
    /// header may give it more digits than the cells do.
    no_data: Option<f32>,
    /// Whether the states are a habitat's classes. A habitat has no empty cells.
    pub is_habitat: bool,
}

/// The symbol in lower case, without an emoji's variation selector.
fn plain(symbol: &str) -> String {
    symbol.replace('\u{fe0f}', "").to_lowercase()
}

impl Legend {
    pub fn new(species: Vec<Species>) -> Self {
        // Later entries win.
        let mut words = HashMap::from(EMPTIES.map(|word| (word.to_owned(), EMPTY)));
        words.extend(table::MISSING.map(|word| (plain(word), EMPTY)));
        let initial = |species: &Species| {
            plain(&species.name).chars().next().filter(|letter| letter.is_alphabetic())
        };
        for (number, named) in (1..).zip(&species) {
            let is_unique = |letter: &char| {
                species.iter().filter(|other| initial(other) == Some(*letter)).count() == 1
            };
            let aliases = ALIASES.iter().filter(|(name, _)| *name == plain(&named.name));
            let aliases = aliases.flat_map(|(_, aliases)| *aliases).copied();
            let emoji = [named.emoji, species::square(usize::from(number) - 1)];
            let letter = initial(named).filter(is_unique).map(String::from);
            let symbols = aliases.chain(emoji).map(plain).chain(letter);
            words.extend(symbols.map(|symbol| (symbol, number)));
        }
        words.extend((1..).zip(&species).map(|(number, species)| (plain(&species.name), number)));
        words.extend((0..=species.len() as u8).map(|number| (number.to_string(), number)));
        let bytes = std::array::from_fn(|byte| {
            let symbol = char::from(byte as u8).to_ascii_lowercase();
            words.get(&symbol.to_string()).copied().filter(|_| symbol.is_ascii())
        });
        Self { species, words, bytes, no_data: None, is_habitat: false }
    }

    /// The legend of a habitat, whose classes take the place of species.
    pub fn for_habitat() -> Self {
        let names = (1..=species::MOST).map(|number| format!("class_{number}"));
        let mut legend = Self { is_habitat: true, ..Self::new(species::named(names.collect())) };
        legend.words.extend(table::MISSING.map(|word| (plain(word), NO_DATA)));
        legend
    }

    /// The state of a cell that is NaN, missing, transparent, or an ESRI grid's `NODATA_value`.
    pub fn missing(&self) -> u8 {
        if self.is_habitat { NO_DATA } else { EMPTY }
    }

    /// Refuses a species whose name is the number of another state, since a text could mean either.
    pub fn check_names(&self) -> Result<(), String> {
        for (number, Species { name, .. }) in (1..).zip(&self.species) {
            if name.parse().is_ok_and(|state: usize| state != number && state <= self.species.len())
            {
                return Err(format!(
                    "species {number} is named {name}, so a cell {name} could be a name or a \
                     number; choose other `names`"
                ));
            }
        }
        Ok(())
    }

    /// A copy of the legend in which this `number` means missing data.
    pub fn with_no_data(&self, number: f64) -> Self {
        let mut legend = Self { no_data: Some(number as f32), ..self.clone() };
        legend.words.insert(number.to_string(), self.missing());
        if let [digit] = *number.to_string().as_bytes() {
            legend.bytes[usize::from(digit)] = Some(self.missing());
        }
        legend
    }

    /// The state of a symbol of one byte.
    #[inline]
    pub fn byte(&self, byte: u8) -> Option<u8> {
        self.bytes[usize::from(byte)]
    }

    /// The state of a table's cell, if it is known. A blank cell is empty.
    pub fn cell(&self, cell: &str, separator: char) -> Option<u8> {
        match cell.as_bytes() {
            [] => Some(EMPTY),
            &[byte] => self.byte(byte),
            _ => (self.words.get(cell).copied())
                .or_else(|| match table::number(cell, separator)? {
                    number if number.is_nan() => None,
                    number if Some(number as f32) == self.no_data => Some(self.missing()),
                    number => self.number(number),
                })
                .or_else(|| self.words.get(&plain(unguarded(cell))).copied()),
        }
    }

    /// The state with this `number`, if there is one. NaN is a cell without data.
    #[inline]
    pub fn number(&self, number: f64) -> Option<u8> {
        if number.is_nan() {
            return Some(self.missing());
        }
        let is_state =
            |&state: &u8| f64::from(state) == number && usize::from(state) <= self.species.len();
        Some(number as u8).filter(is_state)
    }

    /// The state of a pixel. A grey level is a species' number, or the brightness of a species'
    /// colour. White and black are empty.
    pub fn colour(&self, colour: [u8; 3]) -> Option<u8> {
        let only = |is_near: &dyn Fn([u8; 3]) -> bool| {
            let mut near = (1..).zip(&self.species).filter(|(_, species)| is_near(species.colour));
            near.next().filter(|_| near.next().is_none()).map(|(number, _)| number)
        };
        let is_near =
            |known: [u8; 3]| (0..3).all(|n| known[n].abs_diff(colour[n]) <= COLOUR_TOLERANCE);
        let grey = Some(colour[0]).filter(|&level| colour == [level; 3]);
        let is_as_bright = |[red, green, blue]: [u8; 3]| {
            let brightness =
                0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
            grey.is_some_and(|level| (brightness - f64::from(level)).abs() < 1.5)
        };
        match grey {
            Some(level) if usize::from(level) <= species::MOST => self.number(level.into()),
            Some(_) if !is_near([255; 3]) => {
                only(&|known| known == colour).or_else(|| only(&is_as_bright))
            }
            _ if is_near([255; 3]) || is_near([0; 3]) => Some(EMPTY),
            _ => only(&is_near),
        }
    }

    /// Tells the user how to write a species or a class.
    pub fn advice(&self) -> String {
        if self.is_habitat {
            return format!("write a class from 1 to {}", species::MOST);
        }
        let names = Vec::from_iter(self.species.iter().map(|species| &*species.name));
        let letters = if names == ["rock", "paper", "scissors"] { "R, P, S, " } else { "" };
        format!("write {letters}1 to {}, or {}", names.len(), names.join(", "))
    }

    /// Continues [`Legend::advice`] with how to write an empty cell.
    pub fn advice_on_empty_cells(&self) -> &'static str {
        if self.is_habitat { "" } else { ", and . or 0 for an empty cell" }
    }

    /// The end of the message for a number that is not a state of this run.
    pub fn refuse_number(&self) -> String {
        let most = self.species.len();
        let what =
            if self.is_habitat { "no class of habitat" } else { "not a species of this run" };
        let empty = if self.is_habitat { "" } else { ", and 0 for an empty cell" };
        format!("is {what}; use 1 to {most}{empty}")
    }

    /// Lists the species' colours for a message.
    pub fn colours(&self) -> String {
        let describe = |species: &Species| format!("{} for {}", hex(species.colour), species.name);
        Vec::from_iter(self.species.iter().map(describe)).join(", ")
    }
}

pub fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
