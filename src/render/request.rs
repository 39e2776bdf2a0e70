//! What a user asks a figure to show.

use super::drawing::{LogAxes, Wording};
use super::quantity::Quantity;
use super::selection::Steps;
use crate::error::{Result, refuse};
use crate::geometry::Rectangle;
use crate::settings::plain_key;
use crate::text;
use crate::world::species;

#[derive(Clone)]
pub struct PlotRequest {
    /// The names of one or more run files, or of one or more sweeps' CSV files.
    pub files: Vec<String>,
    pub panel: Panel,
    pub steps: Steps,
    pub part: Part,
    /// What lies along the axes of a sweep's chart: a varied setting, `step`, or two varied
    /// settings for a heat map. If it is empty, the figure chooses.
    pub across: Vec<String>,
    pub log: LogAxes,
    /// Texts `FLAG=VALUES`, all of which a sweep's point must fit to be drawn.
    pub conditions: Vec<String>,
    /// The names of the species to draw. If it is empty, all are drawn.
    pub species: Vec<String>,
    pub wording: Wording,
    /// The number of rows in a segment of a run's spectrum, if the user gave one.
    pub spectrum_window: Option<usize>,
    /// The name of a CSV file of shares, to be drawn beside a sweep's curves.
    pub reference: Option<String>,
    /// The picture's width in pixels, if the user gave one.
    pub width: Option<usize>,
}

/// The part of a world that a picture shows.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Part {
    pub crop: Option<Rectangle>,
    /// The z of a layer of a cubic lattice.
    pub slice: Option<u64>,
}

impl PlotRequest {
    /// The width in pixels of any figure but a bare snapshot.
    pub fn pixels(&self) -> usize {
        self.width.unwrap_or(1800)
    }

    /// The indices of the species to draw among these `names`, in the order in which they were asked for.
    pub fn shown(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let names = Vec::from_iter(names.iter().map(AsRef::as_ref));
        let mut shown = Vec::from_iter((0..names.len()).filter(|_| self.species.is_empty()));
        for wanted in &self.species {
            let Some(index) = names.iter().position(|name| species::is_same_name(name, wanted))
            else {
                let known = text::printable(&names.join(", "));
                refuse!(
                    "{} has no species {wanted:?}; give `species` some of {known}",
                    self.files[0]
                );
            };
            shown.extend(Some(index).filter(|index| !shown.contains(index)));
        }
        Ok(shown)
    }

    /// Refuses a choice of species, for a panel that has no curve for each.
    pub fn refuse_species(&self) -> Result<()> {
        if !self.species.is_empty() {
            refuse!("this `panel` has no curve for each species; leave `species` out");
        }
        Ok(())
    }

    /// Whether the user has chosen the scale of any axis.
    pub fn has_scale(&self) -> bool {
        self.log != [None; 2]
    }
}

/// What a figure shows. The help of `plot` describes each panel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Panel {
    Sheet,
    Curves,
    Triangle,
    Snapshots,
    Bare,
    /// A statistic of how a sweep's runs ended.
    Outcome(Quantity),
    /// The share of a sweep's runs that each species won.
    Wins,
    /// The mean time to each species' win.
    WinTimes,
    /// All that a sweep pools over its survivors.
    Survivors,
    Spectrum,
    StructureFactor,
    /// The density of one species against that of another.
    Portrait,
    /// A measure. Its name may contain a species' name, so it is checked once the file is open.
    Measure(String),
}

impl Panel {
    pub const NAMED: [(&str, Self); 19] = [
        ("win-time", Self::WinTimes),
        ("first-extinction", Self::Outcome(Quantity::FirstExtinction)),
        ("survivors", Self::Survivors),
        ("spectrum", Self::Spectrum),
        ("structure-factor", Self::StructureFactor),
        ("portrait", Self::Portrait),
        ("sheet", Self::Sheet),
        ("curves", Self::Curves),
        ("triangle", Self::Triangle),
        ("snapshots", Self::Snapshots),
        ("snapshot", Self::Snapshots),
        ("bare", Self::Bare),
        ("one-species", Self::Outcome(Quantity::OneSpecies)),
        ("any-extinction", Self::Outcome(Quantity::AnyExtinction)),
        ("length", Self::Outcome(Quantity::MedianLength)),
        ("mean-steps", Self::Outcome(Quantity::MeanLength)),
        ("mean-time", Self::Outcome(Quantity::MeanTime)),
        ("wins", Self::Wins),
        ("survival", Self::Outcome(Quantity::Survival)),
    ];

    /// Whether it is a chart of something that is measured, which several runs can share.
    pub fn is_measured(&self) -> bool {
        matches!(self, Self::Measure(_) | Self::Spectrum | Self::StructureFactor | Self::Portrait)
    }
}

/// Any name that is not in [`Panel::NAMED`] is taken for a measure's.
impl From<String> for Panel {
    fn from(name: String) -> Self {
        // The two mean times may also be called as in a sweep's JSON.
        let key = plain_key(&name).replace("mean-win-", "win-").replace("mean-first-", "first-");
        let named = Self::NAMED.into_iter().find(|(known, _)| *known == key);
        named.map_or(Self::Measure(name), |(_, panel)| panel)
    }
}
