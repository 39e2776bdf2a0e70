//! The names and the colours of species. In a cell, 0 is empty and the species count from 1.

use crate::text;

pub const EMPTY: u8 = 0;

/// The most species that a model can have, since a cell has four bits.
pub const MOST: usize = 15;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Species {
    pub name: String,
    pub emoji: &'static str,
    /// Red, green and blue.
    pub colour: [u8; 3],
}

/// Each species' emoji and colour. Okabe and Ito's seven colour-blind-safe colours come first. A
/// grey and Paul Tol's colours follow.
const LOOKS: [(&str, [u8; 3]); MOST] = [
    ("🟧", [213, 94, 0]),
    ("🟦", [86, 180, 233]),
    ("🟩", [0, 158, 115]),
    ("🟨", [240, 228, 66]),
    ("🟪", [204, 121, 167]),
    ("🔵", [0, 114, 178]),
    ("🟠", [230, 159, 0]),
    ("⬜", [136, 136, 136]),
    ("🟣", [51, 34, 136]),
    ("🟥", [136, 34, 85]),
    ("🟡", [153, 153, 51]),
    ("🟢", [17, 119, 51]),
    ("🔴", [204, 102, 119]),
    ("🟫", [221, 204, 119]),
    ("🟤", [170, 68, 153]),
];

const GESTURES: [(&str, &str); 3] = [("rock", "🪨"), ("paper", "📄"), ("scissors", "✂️")];

/// The colour of the species with this `index`, counted from 0.
pub fn colour(index: usize) -> [u8; 3] {
    LOOKS[index].1
}

/// The coloured emoji of the species with this `index`, counted from 0.
pub fn square(index: usize) -> &'static str {
    LOOKS[index].0
}

pub fn rock_paper_scissors() -> Vec<Species> {
    named(default_names(3))
}

/// Three species are named rock, paper and scissors. Any other `count` of species is numbered.
pub fn default_names(count: usize) -> Vec<String> {
    match count {
        3 => GESTURES.map(|(name, _)| name.to_owned()).into(),
        _ => (1..=count).map(|number| format!("species_{number}")).collect(),
    }
}

/// Refuses a name that is empty, too long or unprintable, and two that differ only in letter case.
pub fn check_names(names: &[String]) -> Result<(), String> {
    for (index, name) in names.iter().enumerate() {
        if !(1..=40).contains(&name.chars().count()) || name.contains(char::is_control) {
            let number = index + 1;
            return Err(format!("give species {number} a name of 1 to 40 printable characters"));
        }
        if names[..index].iter().any(|earlier| earlier.to_lowercase() == name.to_lowercase()) {
            return Err(format!("{name:?} is named twice; give each species its own name"));
        }
    }
    Ok(())
}

/// Whether two names are equal, ignoring letter case and Unicode form, and reading `scissor` as
/// `scissors`.
pub fn is_same_name(a: &str, b: &str) -> bool {
    let plain = |name| Some(text::normalised(name).to_lowercase()).filter(|name| name != "scissor");
    let [a, b] = [a, b].map(|name| plain(name).unwrap_or_else(|| "scissors".to_owned()));
    a == b
}

/// For each of the `names`, the index of the label that matches it, if one does. No label is used
/// twice, and an identical spelling is preferred.
pub fn places_among(names: &[String], labels: &[String]) -> Vec<Option<usize>> {
    let exactly = |name| labels.iter().position(|label| label == name);
    let mut places = Vec::from_iter(names.iter().map(exactly));
    for (index, name) in names.iter().enumerate() {
        let is_match =
            |&place: &usize| is_same_name(name, &labels[place]) && !places.contains(&Some(place));
        places[index] = places[index].or_else(|| (0..labels.len()).find(is_match));
    }
    places
}

/// The first of the `names` that is among the `labels` too, but at another index.
pub fn first_moved<'a>(names: &'a [String], labels: &[String]) -> Option<&'a str> {
    let mut places = places_among(names, labels).into_iter().enumerate();
    let (index, _) = places.find(|&(index, place)| place.is_some_and(|place| place != index))?;
    Some(&names[index])
}

/// Gives each of the `names` a colour and an emoji.
pub fn named(names: Vec<String>) -> Vec<Species> {
    let species = names.into_iter().zip(LOOKS).map(|(name, (square, colour))| {
        let gesture = GESTURES.iter().find(|(gesture, _)| gesture.eq_ignore_ascii_case(&name));
        Species { emoji: gesture.map_or(square, |&(_, emoji)| emoji), name, colour }
    });
    species.collect()
}

/// The species that beats `species`, among rock (1), paper (2) and scissors (3).
#[inline(always)]
pub const fn predator_of(species: u8) -> u8 {
    if species == 3 { 1 } else { species + 1 }
}

/// The species that `species` beats.
pub fn prey_of(species: u8) -> u8 {
    predator_of(predator_of(species))
}
