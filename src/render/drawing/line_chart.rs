//! Charts of curves against time or distance, with error bars on some of their points.

use super::axes::{Axes, PlotAxis, Scale};
use super::scene::{Colour, NARROW, Scene, WIDE, curve_colour};

/// Error bars are at least one part in this many of a panel's width apart. More would hide the curve.
const MOST_BARS: usize = 12;

/// A point's x and y, and then the lower and the upper end of its interval, which are NaN if it has none.
pub type CurvePoint = [f64; 4];

pub struct Curve {
    pub label: String,
    pub colour: Colour,
    pub points: Vec<CurvePoint>,
}

impl Curve {
    /// Makes curves from labels and points, and gives them the colours of [`curve_colour`] in turn.
    pub fn in_turn(curves: Vec<(String, Vec<CurvePoint>)>) -> Vec<Self> {
        let colours = Vec::from_iter((0..curves.len()).map(|nth| curve_colour(nth, curves.len())));
        let curve = |((label, points), colour)| Self { label, colour, points };
        curves.into_iter().zip(colours).map(curve).collect()
    }

    /// The stretches of points that axes with these scales can show. The line breaks between them.
    fn stretches(&self, is_log: [bool; 2]) -> impl Iterator<Item = &[CurvePoint]> {
        let fits =
            move |value: f64, axis: usize| value.is_finite() && (value > 0.0 || !is_log[axis]);
        self.points
            .split(move |&[x, y, ..]| !(fits(x, 0) && fits(y, 1)))
            .filter(|points| !points.is_empty())
    }
}

/// Panels that share their axes and their legend.
pub struct LineChart {
    /// Each panel's heading and curves.
    pub panels: Vec<(String, Vec<Curve>)>,
    /// The labels of the x and the y axis.
    pub labels: [String; 2],
}

impl LineChart {
    /// Returns `None` if axes with these scales can show no point.
    pub fn scene(&self, is_log: [bool; 2], pixels: usize) -> Option<Scene> {
        let curves = || self.panels.iter().flat_map(|(_, curves)| curves);
        let points = || curves().flat_map(|curve| curve.stretches(is_log)).flatten().copied();
        points().next()?;
        let scale = |axis: usize, linear| if is_log[axis] { Scale::Log } else { linear };
        // An interval that nearly reaches 0 must not squeeze the rest of a logarithmic axis.
        let heights = points().flat_map(|[_, y, low, high]| {
            [y, high, if is_log[1] { low.max(y / 4.0) } else { low }]
        });
        let is_whole = points().all(|[x, ..]| x.fract() == 0.0);
        let linear = if is_whole { Scale::Whole } else { Scale::Real };
        let x = PlotAxis::around(&self.labels[0], scale(0, linear), points().map(|[x, ..]| x));
        let y = PlotAxis::around(&self.labels[1], scale(1, Scale::Real), heights).upright();

        let columns = self.panels.len().min(2);
        let (page_width, height) = if columns == 1 { (NARROW, 340.0) } else { (WIDE, 250.0) };
        let mut scene = Scene::new(page_width, pixels);
        let labelled = self.panels[0].1.iter().filter(|curve| !curve.label.is_empty());
        scene.legend(labelled.map(|curve| (&*curve.label, curve.colour, false)));
        for row in self.panels.chunks(columns) {
            let gap = if row[0].0.is_empty() { 6.0 } else { 26.0 };
            for ((heading, curves), area) in row.iter().zip(scene.add_row(columns, gap, height)) {
                draw_panel(&mut scene, curves, &Axes { area, x, y }, is_log);
                scene.heading(heading, area);
            }
        }
        if points().any(|[.., low, high]| low < high) {
            scene.note("Bars are 95% intervals.");
        }
        Some(scene)
    }
}

/// How far to the right the error bars of one among several `curves` are drawn, so that they do not hide
/// each other. Two bars are at most a `gap` apart.
pub fn bar_shift(index: usize, curves: usize, gap: f64) -> f64 {
    gap.min(30.0 / curves as f64) * (index as f64 - (curves - 1) as f64 / 2.0)
}

fn draw_panel(scene: &mut Scene, curves: &[Curve], axes: &Axes, is_log: [bool; 2]) {
    for (index, curve) in curves.iter().enumerate() {
        let (points, mut next_bar) = (|| curve.stretches(is_log).flatten(), f64::MIN);
        for &[x, y, low, high] in points() {
            let [left, _] = axes.place([x, y]);
            if low < high && left >= next_bar {
                // A bar leaves its place only if it would cover another.
                let all = curves.iter().flat_map(|curve| &curve.points);
                let covered =
                    all.filter(|other| other[0] == x && other[2] <= high && low <= other[3]);
                let shift =
                    if covered.count() > 1 { bar_shift(index, curves.len(), 3.0) } else { 0.0 };
                let ends =
                    [low, high].map(|end| [left + shift, axes.place([x, axes.y.clamp(end)])[1]]);
                scene.error_bar(ends, false, curve.colour);
                next_bar = left + axes.area.width / MOST_BARS as f64;
            }
        }
        let has_dots = points().count() <= 40;
        for stretch in curve.stretches(is_log) {
            let path = Vec::from_iter(stretch.iter().map(|&[x, y, ..]| axes.place([x, y])));
            if has_dots || path.len() == 1 {
                scene.dots(path.clone(), curve.colour, 1.8);
            }
            scene.line(path, curve.colour, 1.4);
        }
    }
    axes.draw(scene, true);
}
