//! Names and colours. In a cell, 0 is empty and the species count from 1.

pub const EMPTY: u8 = 0;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Species {
    pub name: String,
    pub emoji: &'static str,
    /// Red, green and blue.
    pub colour: [u8; 3],
}

/// Rock, paper and scissors, in colours from Okabe and Ito's colour-blind-safe palette.
pub fn rock_paper_scissors() -> Vec<Species> {
    [
        ("rock", "🪨", [213, 94, 0]),
        ("paper", "📄", [86, 180, 233]),
        ("scissors", "✂️", [0, 158, 115]),
    ]
    .map(|(name, emoji, colour)| Species { name: name.to_owned(), emoji, colour })
    .into()
}

/// The one of rock (1), paper (2) and scissors (3) that beats `species`.
pub fn predator_of(species: u8) -> u8 {
    species % 3 + 1
}

/// The one that `species` beats.
pub fn prey_of(species: u8) -> u8 {
    predator_of(predator_of(species))
}
