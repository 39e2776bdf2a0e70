//! Curves against time or distance, some of whose points have error bars.

use super::MARGIN;
use super::axes::{Axes, Axis, Scale};
use super::layouts::{EDGE, FOOT, NARROW, WIDE, legend};
use super::scene::{Area, Colour, Scene};

/// More bars on a curve would hide it.
const MOST_BARS: usize = 12;

pub struct Curve {
    pub label: String,
    pub colour: Colour,
    /// Each has x and y, and the ends of its interval or NaN.
    pub points: Vec<[f64; 4]>,
}

/// Panels, each with a heading, on the same axes and with the same legend.
pub struct Lines {
    pub panels: Vec<(String, Vec<Curve>)>,
    pub labels: [String; 2],
    pub is_log: [bool; 2],
}

impl Lines {
    fn shown<'a>(&'a self, curve: &'a Curve) -> impl Iterator<Item = [f64; 4]> {
        let fits = |value: f64, is_log: bool| value.is_finite() && (value > 0.0 || !is_log);
        curve
            .points
            .iter()
            .copied()
            .filter(move |own| fits(own[0], self.is_log[0]) && fits(own[1], self.is_log[1]))
    }

    fn points(&self) -> impl Iterator<Item = [f64; 4]> {
        self.panels.iter().flat_map(|own| &own.1).flat_map(|own| self.shown(own))
    }

    /// `None` if its axes can show no point.
    pub fn scene(&self, pixels: usize) -> Option<Scene> {
        self.points().next()?;
        let columns = self.panels.len().min(2);
        let mut scene = Scene::new(if columns == 1 { NARROW } else { WIDE }, pixels);
        let labelled = self.panels[0].1.iter().filter(|own| !own.label.is_empty());
        legend(&mut scene, &Vec::from_iter(labelled.map(|own| (&*own.label, own.colour, false))));
        for row in self.panels.chunks(columns) {
            let (room, height) =
                ((scene.width - EDGE) / columns as f64, if columns == 1 { 340.0 } else { 250.0 });
            let top = scene.height + if row[0].0.is_empty() { 6.0 } else { 26.0 };
            for (column, (heading, curves)) in row.iter().enumerate() {
                let area =
                    Area { left: column as f64 * room + MARGIN, top, width: room - MARGIN, height };
                self.draw(&mut scene, curves, area);
                scene.heading(heading, area);
            }
            scene.height = top + height + FOOT;
        }
        if self.points().any(|own| own[2] < own[3]) {
            scene.note("Bars are 95% intervals.");
        }
        Some(scene)
    }

    fn draw(&self, scene: &mut Scene, curves: &[Curve], area: Area) {
        let [x, y] = [(0, Scale::Whole), (1, Scale::Real)]
            .map(|(axis, own)| if self.is_log[axis] { Scale::Log } else { own });
        // An interval that nearly reaches 0 must not squeeze a log axis.
        let heights = self.points().flat_map(|own| {
            [own[1], own[3], if self.is_log[1] { own[2].max(own[1] / 4.0) } else { own[2] }]
        });
        let across = Axis::around(&self.labels[0], x, self.points().map(|own| own[0]));
        let axes = Axes {
            area,
            across,
            down: Axis::around(&self.labels[1], y, heights.filter(|own| !own.is_nan())).upright(),
        };
        for curve in curves {
            let points = Vec::from_iter(self.shown(curve));
            let places = Vec::from_iter(points.iter().map(|own| axes.place([own[0], own[1]])));
            let mut free = f64::MIN;
            for (&[x, _], own) in places.iter().zip(&points).filter(|own| own.1[2] < own.1[3]) {
                if x >= free {
                    let ends =
                        [own[2], own[3]].map(|end| axes.place([own[0], axes.down.clamp(end)]));
                    scene.error_bar(ends, 2, curve.colour);
                    free = x + area.width / MOST_BARS as f64;
                }
            }
            if places.len() <= 40 {
                scene.dots(places.clone(), curve.colour, 1.8);
            }
            scene.line(places, curve.colour, 1.4);
        }
        axes.draw(scene, true);
    }
}
