//! A sweep's charts: quantities against one varied setting, with error bars.

use super::panels::Plotted;
use super::points::Layer;
use super::varied_axis::VariedAxis;
use crate::render::drawing::{
    Anchor, Area, Axes, Colour, NARROW, PlotAxis, Scale, Scene, WHITE, WIDE, bar_shift,
    curve_colour, span,
};
use crate::render::quantity::{PointValue, Quantity};
use crate::text;
use crate::world::species;

const DOT_RADIUS: f64 = 3.2;

pub struct SweepChart<'a> {
    pub title: String,
    pub x: VariedAxis,
    pub curves: Vec<Layer<'a, 1>>,
    /// Reference data for the first panel: for each column its label, and its values of x and shares.
    pub references: Vec<(String, Vec<(String, f64)>)>,
    pub species: &'a [String],
    /// Whether the y axes are logarithmic, if the user has chosen.
    pub log_y: Option<bool>,
}

/// One frame of a chart. With the index of a curve, it has a line for each species in that curve.
/// Without one, it has a line for each curve.
type Subplot<'a> = (&'a Plotted, Option<usize>);

/// A line's colour, and each of its points' index on the x axis and value.
type Line = (Colour, Vec<(usize, PointValue)>);

impl SweepChart<'_> {
    /// A row has two subplots, or only one if many names must fit along the bottom.
    pub fn scene(&self, plotted: &[Plotted], pixels: usize) -> Scene {
        let (mut by_curve, mut by_species) = (Vec::new(), Vec::new());
        for shown in plotted {
            match !shown.species.is_empty() {
                true => by_species.extend((0..self.curves.len()).map(|curve| (shown, Some(curve)))),
                false => by_curve.push((shown, None)),
            }
        }
        let is_single = by_curve.len() + by_species.len() == 1;
        let has_many_names = self.x.numbers.is_none() && self.x.names.len() > 4;
        let columns = if is_single || has_many_names { 1 } else { 2 };
        let mut scene =
            Scene::new(if is_single && !has_many_names { NARROW } else { WIDE }, pixels);
        if !is_single {
            scene.title(&self.title);
        }
        if !by_curve.is_empty() {
            let curves = (0..).zip(&self.curves).filter(|(_, (label, _))| !label.is_empty());
            scene.legend(curves.map(|(index, (label, _))| (&**label, self.colour(index), false)));
            let labels =
                Vec::from_iter(self.references.iter().map(|(name, _)| text::printable(name)));
            scene.legend(
                (0..).zip(&labels).map(|(index, name)| (&**name, self.colour(index), true)),
            );
            self.add_subplots(&mut scene, &by_curve, columns);
        }
        if !by_species.is_empty() {
            let shown = by_species[0].0.species.iter();
            scene
                .legend(shown.map(|&index| (&*self.species[index], species::colour(index), false)));
            self.add_subplots(&mut scene, &by_species, columns);
        }
        let mut tallies = self.curves.iter().flat_map(|(_, points)| points);
        if tallies.any(|(_, tally)| tally.groups() != Some(1)) {
            scene.note("Bars are 95% intervals.");
        }
        scene
    }

    /// The colour of a curve, and of the column of reference data that has the same `index`.
    fn colour(&self, index: usize) -> Colour {
        curve_colour(index, self.curves.len().max(self.references.len()))
    }

    fn add_subplots(&self, scene: &mut Scene, subplots: &[Subplot], columns: usize) {
        let height = if columns == 1 { 320.0 } else { 250.0 };
        for (number, row) in subplots.chunks(columns).enumerate() {
            let has_headings = row[0].1.is_some() && self.curves.len() > 1;
            let areas = scene.add_row(row.len(), if has_headings { 26.0 } else { 10.0 }, height);
            for (column, &subplot) in row.iter().enumerate() {
                self.draw(scene, subplot, areas[column], number + column == 0);
            }
            scene.height += self.x.for_chart().overhang(areas[0].width).unwrap_or(0.0);
        }
    }

    fn lines(&self, (Plotted { quantities, species: shown, .. }, curve): Subplot) -> Vec<Line> {
        let points = |quantity: Quantity, curve: usize| {
            let tallies = self.curves[curve].1.iter();
            let points = tallies.filter_map(|&([x], tally)| Some((x, quantity.of(tally)?)));
            points.filter(|(_, point)| point.value > 0.0 || self.log_y != Some(true)).collect()
        };
        let line = |index: usize| match curve {
            Some(curve) => (species::colour(shown[index]), points(quantities[index], curve)),
            None => (self.colour(index), points(quantities[0], index)),
        };
        (0..if curve.is_some() { quantities.len() } else { self.curves.len() }).map(line).collect()
    }

    /// By default, only lengths that span over a factor of 30 get a logarithmic axis.
    fn y_axis<'a>(
        &self,
        label: &'a str,
        quantity: Quantity,
        points: &[&PointValue],
    ) -> PlotAxis<'a> {
        let ends = || points.iter().flat_map(|point| point.interval);
        let (low, high) = span(ends());
        // The interval of a time within the first step reaches down to about 0.
        let least = if quantity == Quantity::MeanTime { 0.25 } else { 0.0 };
        if self.log_y.unwrap_or(quantity.is_length() && low > least && high > 30.0 * low) {
            // An interval that nearly reaches 0 must not squeeze the rest of a logarithmic axis.
            let cut =
                |point: &&PointValue| [point.interval[0].max(point.value / 4.0), point.interval[1]];
            PlotAxis::around(label, Scale::Log, points.iter().flat_map(cut)).upright()
        } else if quantity.is_share() {
            PlotAxis { label, ends: [1.04, -0.04], scale: Scale::Real }
        } else if quantity.is_length() {
            let ends = [1.05, -0.04].map(|end| high.max(1.0) * end);
            PlotAxis { label, ends, scale: Scale::Whole }
        } else {
            PlotAxis::around(label, Scale::Real, ends()).upright()
        }
    }

    fn draw(
        &self,
        scene: &mut Scene,
        subplot @ (plotted, curve): Subplot,
        area: Area,
        is_first: bool,
    ) {
        let (lines, quantity) = (self.lines(subplot), plotted.quantities[0]);
        let all = Vec::from_iter(lines.iter().flat_map(|(_, line)| line).map(|(_, point)| point));
        let hollow = match all.iter().any(|point| point.is_lower_bound) {
            true if quantity.is_length() => " (hollow: cut off)",
            true => " (hollow: lower bound)",
            false => "",
        };
        let label = format!("{}{hollow}", plotted.label);
        let axes = Axes { area, x: self.x.for_chart(), y: self.y_axis(&label, quantity, &all) };
        let place = |x: usize, y: f64| axes.place([self.x.position(x), axes.y.clamp(y)]);
        if is_first && matches!(quantity, Quantity::OneSpecies | Quantity::AnyExtinction) {
            for (index, (_, shares)) in self.references.iter().enumerate() {
                let ring =
                    |(x, share): &(String, f64)| Some(place(*self.x.indices.get(x)?, *share));
                let centres = Vec::from_iter(shares.iter().filter_map(ring));
                scene.dots(centres.clone(), self.colour(index), 5.4);
                scene.dots(centres, WHITE, 4.2);
            }
        }
        let gap = match self.x.numbers {
            None => (0.6 * area.width / (self.x.names.len() * lines.len()) as f64).min(10.0),
            Some(_) => 4.0,
        };
        // The top and the bottom of each point's dot and bar, by its place along the x axis.
        let mut extents = vec![Vec::new(); self.x.names.len()];
        let extent = |x: usize, point: &PointValue| {
            let (top, bottom) = span(point.interval.into_iter().map(|end| place(x, end)[1]));
            [top - DOT_RADIUS, bottom + DOT_RADIUS]
        };
        for (x, point) in lines.iter().flat_map(|(_, points)| points) {
            extents[*x].push(extent(*x, point));
        }
        for (index, &(colour, ref points)) in lines.iter().enumerate() {
            // A line keeps its place, so that two lines cross where their values do.
            if self.x.numbers.is_some() && points.len() > 1 {
                let path = points.iter().map(|(x, point)| place(*x, point.value));
                scene.line(Vec::from_iter(path), colour, 1.4);
            }
            for (x, point) in points {
                // On an axis of numbers, a point leaves its place only if it would touch another.
                let [top, bottom] = extent(*x, point);
                let touched =
                    extents[*x].iter().filter(|other| other[0] <= bottom && top <= other[1]);
                let is_moved = self.x.numbers.is_none() || touched.count() > 1;
                let shift = if is_moved { bar_shift(index, lines.len(), gap) } else { 0.0 };
                let place = |&x: &usize, y| [place(x, y)[0] + shift, place(x, y)[1]];
                scene.error_bar(point.interval.map(|end| place(x, end)), point.is_open, colour);
                scene.dots([place(x, point.value)], colour, DOT_RADIUS);
                if point.is_lower_bound {
                    scene.dots([place(x, point.value)], WHITE, 2.1);
                }
            }
        }
        axes.draw(scene, true);
        scene.heading(curve.map_or("", |curve| &self.curves[curve].0), area);
        if all.is_empty() {
            let is_of_wins = matches!(quantity, Quantity::Wins(_));
            let reason = if is_of_wins { "no run had a winner" } else { "no value to show" };
            scene.text(reason, area.centre(), Anchor::Middle);
        }
    }
}
