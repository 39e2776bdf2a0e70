//! A sweep's charts: shares and lengths against a varied flag, with error bars.

use super::axes::{Axes, Axis, Scale, TICK_TEXT_SIZE};
use super::layouts::{EDGE, FOOT, NARROW, WIDE, legend};
use super::scene::{Anchor, Area, Colour, Scene, WHITE, curve_colour as colour};
use super::{MARGIN, survival};
use crate::analysis::{Median, Share, Tally};
use crate::world::species;

/// The values of the flag along the bottom.
pub enum Across {
    Numbers(Vec<f64>),
    Names(Vec<String>),
}

pub struct Chart<'a> {
    pub title: String,
    pub flag: String,
    pub across: Across,
    /// Its values, as short texts.
    pub labels: Vec<String>,
    /// Each has a label, and tallies by their place in `across`.
    pub curves: Vec<(String, Vec<(usize, &'a Tally)>)>,
    /// Reference data for the first panel. Each has a label, and shares by their place in `across`.
    pub references: Vec<(String, Vec<(usize, f64)>)>,
    pub species: &'a [String],
    pub step_noun: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    OneSpecies,
    AnyExtinction,
    Length,
    /// The species' wins in the curve of this index.
    Wins(usize),
}

/// A value with its error bar. A hollow one is only a lower bound.
struct DataPoint {
    place: usize,
    value: f64,
    interval: [f64; 2],
    is_hollow: bool,
    /// Whether the bar goes on beyond its top, and so has no cap there.
    is_open: bool,
}

impl Chart<'_> {
    /// Two panels to a row, if the names along the bottom allow.
    pub fn scene(&self, measures: &[Measure], pixels: usize) -> Scene {
        let has_many_names = matches!(&self.across, Across::Names(names) if names.len() > 4);
        let columns = if has_many_names { 1 } else { measures.len().min(2) };
        let mut scene =
            Scene::new(if columns == 1 && !has_many_names { NARROW } else { WIDE }, pixels);
        if measures.len() > 1 {
            scene.sized_text(&self.title, [WIDE / 2.0, 24.0], Anchor::Middle, 16.0);
            scene.height = 30.0;
        }
        let (wins, others): (Vec<_>, Vec<_>) =
            measures.iter().partition(|own| matches!(own, Measure::Wins(_)));
        if !others.is_empty() {
            let curves = self.curves.iter().enumerate().filter(|(_, (label, _))| !label.is_empty());
            let curves = curves.map(|(n, (label, _))| (&**label, colour(n), false));
            let references = self.references.iter().enumerate();
            let references = references.map(|(n, (label, _))| (&**label, colour(n), true));
            legend(&mut scene, &Vec::from_iter(curves));
            legend(&mut scene, &Vec::from_iter(references));
            self.add_panels(&mut scene, &others, columns);
        }
        if !wins.is_empty() {
            let names = self.species.iter().enumerate();
            let names = names.map(|(n, name)| (&**name, species::colour(n), false));
            legend(&mut scene, &Vec::from_iter(names));
            self.add_panels(&mut scene, &wins, columns);
        }
        self.add_note(&mut scene);
        scene
    }

    /// A curve for each point.
    pub fn survival(&self, pixels: usize) -> Scene {
        let labelled = self.curves.iter().flat_map(|(label, own)| {
            own.iter().map(move |&(place, tally)| {
                let value = (!self.flag.is_empty())
                    .then(|| format!("{}={}", self.flag, self.labels[place]));
                (
                    Vec::from_iter(
                        value.into_iter().chain(Some(label.clone()).filter(|own| !own.is_empty())),
                    )
                    .join(", "),
                    tally,
                )
            })
        });
        let mut scene = survival::scene(&Vec::from_iter(labelled), self.step_noun, pixels);
        self.add_note(&mut scene);
        scene
    }

    /// Curve by curve.
    pub fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.curves.iter().flat_map(|(_, own)| own).map(|&(_, tally)| tally)
    }

    fn add_note(&self, scene: &mut Scene) {
        if self.tallies().any(Tally::has_too_few_groups) {
            let note =
                "Too few groups of runs to tell how alike they are, so the intervals are wide.";
            scene.sized_text(
                note,
                [scene.width / 2.0, scene.height + 8.0],
                Anchor::Middle,
                TICK_TEXT_SIZE,
            );
            scene.height += 18.0;
        }
    }

    fn add_panels(&self, scene: &mut Scene, measures: &[Measure], columns: usize) {
        for row in measures.chunks(columns) {
            let room = (scene.width - EDGE) / row.len() as f64;
            let has_headings = matches!(row[0], Measure::Wins(_)) && self.curves.len() > 1;
            let top = scene.height + if has_headings { 26.0 } else { 10.0 };
            let height = if columns == 1 { 320.0 } else { 250.0 };
            for (column, &measure) in row.iter().enumerate() {
                let area =
                    Area { left: column as f64 * room + MARGIN, top, width: room - MARGIN, height };
                self.draw(scene, measure, area, measure == measures[0]);
            }
            scene.height = top + height + FOOT + self.axis().overhang(room - MARGIN).unwrap_or(0.0);
        }
    }

    fn points(&self, measure: Measure) -> Vec<(Colour, Vec<DataPoint>)> {
        let of_share = |place, Share { share, low, high, .. }| {
            let interval = [low, high];
            Some(DataPoint { place, value: share?, interval, is_hollow: false, is_open: false })
        };
        if let Measure::Wins(curve) = measure {
            let of = |species| {
                let tallies = self.curves[curve].1.iter();
                tallies.filter_map(move |&(place, own)| of_share(place, own.wins_of(species)?))
            };
            let species = 0..self.species.len();
            return species.map(|n| (species::colour(n), of(n).collect())).collect();
        }
        let point = |&(place, tally): &(usize, &Tally)| match measure {
            Measure::OneSpecies => of_share(place, tally.one_species()),
            Measure::AnyExtinction => of_share(place, tally.any_extinction()),
            _ => {
                let Median { steps, is_cut_off, interval, is_open } = tally.median();
                Some(DataPoint { place, value: steps, interval, is_hollow: is_cut_off, is_open })
            }
        };
        let curves = self.curves.iter().enumerate();
        curves.map(|(n, (_, own))| (colour(n), own.iter().filter_map(point).collect())).collect()
    }

    fn draw(&self, scene: &mut Scene, measure: Measure, area: Area, is_first: bool) {
        let lines = self.points(measure);
        let points = || lines.iter().flat_map(|(_, points)| points);
        let hollow = if points().any(|own| own.is_hollow) { " (hollow: cut off)" } else { "" };
        let length = format!("median {}s{hollow}", self.step_noun);
        let share = |label| Axis { label, ends: [1.04, -0.04], scale: Scale::Real };
        let down = match measure {
            Measure::OneSpecies if self.species.len() == 1 => share("share of runs that survived"),
            Measure::OneSpecies => share("share of runs with one species"),
            Measure::AnyExtinction => share("share of runs with an extinction"),
            Measure::Wins(_) => share("share of the wins"),
            Measure::Length => {
                let (low, high) = span(points().flat_map(|own| own.interval));
                let (ends, scale) = if low > 0.0 && high > 30.0 * low {
                    ([high * 1.3, low / 1.3], Scale::Log)
                } else {
                    ([high.max(1.0) * 1.05, high.max(1.0) * -0.04], Scale::Whole)
                };
                Axis { label: &length, ends, scale }
            }
        };
        let axes = Axes { area, across: self.axis(), down };
        let at = |place: usize, value: f64| match &self.across {
            Across::Numbers(numbers) => axes.place([numbers[place], value]),
            Across::Names(_) => axes.place([place as f64, value]),
        };
        let is_numeric = matches!(self.across, Across::Numbers(_));
        if is_first && matches!(measure, Measure::OneSpecies | Measure::AnyExtinction) {
            for (index, (_, shares)) in self.references.iter().enumerate() {
                let centres = Vec::from_iter(shares.iter().map(|&(place, share)| at(place, share)));
                scene.dots(centres.clone(), colour(index), 5.4);
                scene.dots(centres, WHITE, 4.2);
            }
        }
        for (index, (colour, points)) in lines.iter().enumerate() {
            // Side by side, or their bars would hide each other.
            let (room, most) = match (&self.across, measure) {
                (Across::Names(names), _) => (0.6 * area.width / names.len() as f64, 10.0),
                (_, Measure::Wins(_)) => (30.0, 4.0),
                _ => (0.0, 0.0),
            };
            let gap = (room.min(30.0) / lines.len() as f64).min(most);
            let aside = gap * (index as f64 - (lines.len() - 1) as f64 / 2.0);
            let at = |point: &DataPoint, value| {
                [at(point.place, value)[0] + aside, at(point.place, value)[1]]
            };
            if is_numeric && points.len() > 1 {
                let points = Vec::from_iter(points.iter().map(|own| at(own, own.value)));
                scene.line(points, *colour, 1.4);
            }
            for point in points {
                let ends = point.interval.map(|value| at(point, value));
                scene.line(ends, *colour, 1.2);
                ends[..2 - usize::from(point.is_open)]
                    .iter()
                    .for_each(|&[x, y]| scene.line([[x - 3.0, y], [x + 3.0, y]], *colour, 1.2));
                scene.dots([at(point, point.value)], *colour, 3.2);
                if point.is_hollow {
                    scene.dots([at(point, point.value)], WHITE, 2.1);
                }
            }
        }
        axes.draw(scene, true);
        if let Measure::Wins(curve) = measure {
            let middle = area.left + area.width / 2.0;
            scene.text(&self.curves[curve].0, [middle, area.top - 7.0], Anchor::Middle);
            if points().next().is_none() {
                let at = [middle, area.top + area.height / 2.0];
                scene.text("no run had a winner", at, Anchor::Middle);
            }
        }
    }

    /// The x axis, which is logarithmic if that spreads the values more evenly.
    fn axis(&self) -> Axis<'_> {
        let label = &*self.flag;
        let numbers = match &self.across {
            Across::Names(names) => {
                let ends = [-0.5, names.len() as f64 - 0.5];
                return Axis { label, ends, scale: Scale::Names(names) };
            }
            Across::Numbers(numbers) => numbers,
        };
        let (low, high) = span(numbers.iter().copied());
        let widest_gap = |scale: fn(f64) -> f64| {
            let gaps = numbers.windows(2).map(|pair| scale(pair[1]) - scale(pair[0]));
            gaps.fold(0.0, f64::max) / (scale(high) - scale(low))
        };
        if low > 0.0 && high >= 4.0 * low && widest_gap(f64::ln) < 0.9 * widest_gap(|own| own) {
            let margin = (high / low).powf(0.05);
            return Axis { label, ends: [low / margin, high * margin], scale: Scale::Log };
        }
        let is_whole = numbers.iter().all(|own| own.fract() == 0.0);
        let margin = 0.05 * (high - low);
        let scale = if is_whole { Scale::Whole } else { Scale::Real };
        Axis { label, ends: [low - margin, high + margin], scale }
    }
}

fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, 0.0), |(low, high), value| (low.min(value), value.max(high)))
}
