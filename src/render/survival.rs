//! Survival curves: the share of a sweep's runs that are still going, against time, on log axes.

use super::MARGIN;
use super::axes::{Axes, Axis, Scale};
use super::layouts::{EDGE, FOOT, NARROW, legend};
use super::scene::{Area, Scene, curve_colour};
use crate::analysis::{Share, Tally};

/// The points of a curve, of which every tenth has an error bar.
const POINTS: u32 = 100;

pub fn scene(curves: &[(String, &Tally)], step_noun: &str, pixels: usize) -> Scene {
    let mut scene = Scene::new(NARROW, pixels);
    let labels = curves.iter().enumerate().filter(|(_, own)| !own.0.is_empty());
    legend(&mut scene, &Vec::from_iter(labels.map(|(n, own)| (&*own.0, curve_colour(n), false))));
    let longest = curves.iter().map(|own| own.1.longest()).fold(2, u64::max) as f64;
    let points = |tally: &Tally| -> Vec<(f64, f64, Share)> {
        let times = (0..=POINTS).map(|n| longest.powf(f64::from(n) / f64::from(POINTS)).round());
        let times = times.filter(|&own| own <= tally.longest() as f64);
        let point = |time: f64| {
            Some(tally.survival(time as u64)).and_then(|own| Some((time, own.share?, own)))
        };
        times.filter_map(point).filter(|own| own.1 > 0.0).collect()
    };
    let lines = Vec::from_iter(curves.iter().map(|own| points(own.1)));
    let lowest = lines.iter().flatten().map(|own| own.2.low).fold(0.5, f64::min);
    let area = Area {
        left: MARGIN,
        top: scene.height + 6.0,
        width: NARROW - MARGIN - EDGE,
        height: 340.0,
    };
    let across = Axis {
        label: step_noun,
        ends: [longest.powf(-0.03), longest.powf(1.03)],
        scale: Scale::Log,
    };
    let down = Axis {
        label: "share of runs still going",
        ends: [lowest.powf(-0.03), lowest.powf(1.03)],
        scale: Scale::Log,
    };
    let axes = Axes { area, across, down };
    for (index, line) in lines.iter().enumerate() {
        let colour = curve_colour(index);
        scene.line(Vec::from_iter(line.iter().map(|own| axes.place([own.0, own.1]))), colour, 1.4);
        for &(time, _, Share { low, high, .. }) in line.iter().step_by(10) {
            let ends = [low, high].map(|share| axes.place([time, share]));
            scene.line(ends, colour, 1.0);
            ends.iter().for_each(|&[x, y]| scene.line([[x - 2.5, y], [x + 2.5, y]], colour, 1.0));
        }
    }
    axes.draw(&mut scene, true);
    scene.height = area.bottom() + FOOT;
    scene
}
