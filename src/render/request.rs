//! What a user asks a figure to show.

use super::drawing::LogAxes;
use super::quantity::Quantity;
use super::selection::Steps;
use crate::geometry::Rectangle;
use crate::settings::plain_key;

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
    /// A measure. Its name may contain a species' name, so it is checked once the file is open.
    Measure(String),
}

impl Panel {
    pub const NAMED: [(&str, Self); 13] = [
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
}

/// Any name that is not in [`Panel::NAMED`] is taken for a measure's.
impl From<String> for Panel {
    fn from(name: String) -> Self {
        let named = Self::NAMED.into_iter().find(|(known, _)| *known == plain_key(&name));
        named.map_or(Self::Measure(name), |(_, panel)| panel)
    }
}
