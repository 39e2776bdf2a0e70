//! The ternary plot of the species' shares over time, or a polygon for more than three species.
//!
//! A state is drawn at the mean of the corners, weighted by the species' shares. The plot is enlarged by
//! taking a floor off every share, so that a corner is the state in which all other species are at the floor.

use std::f64::consts::TAU;

use super::populations::Populations;
use crate::render::drawing::{
    Anchor, Area, FAINT, INK, Point, Scene, TICK_TEXT_SIZE, WHITE, fitted_text_size, round_step,
    text_width, tick_text,
};

/// The room for the species' names around the triangle.
const LABEL_ROOM: f64 = 34.0;
/// The room for the key and the caption below it.
const KEY_ROOM: f64 = 40.0;

pub fn draw(scene: &mut Scene, populations: &Populations, area: Area) {
    let species = &populations.run.stored.species;
    let shares = populations.rows.iter().filter_map(|(_, counts)| {
        let total: f64 = counts.iter().map(|&count| count as f64).sum();
        (total > 0.0).then(|| Vec::from_iter(counts.iter().map(|&count| count as f64 / total)))
    });
    let shares: Vec<Vec<f64>> = shares.collect();
    let (floor, step) = match species.len() {
        3 => zoom(&shares),
        count => (polygon_floor(&shares, count), 0.0),
    };
    let span = 1.0 - species.len() as f64 * floor;
    let corners = corners(species.len(), area);
    let place = |shares: &[f64]| -> Point {
        [0, 1].map(|axis| {
            shares.iter().zip(&corners).map(|(share, at)| (share - floor) / span * at[axis]).sum()
        })
    };

    if species.len() == 3 {
        let grid_lines = (1..).map(|line| floor + f64::from(line) * step);
        for share in grid_lines.take_while(|&share| share < floor + span - step / 2.0) {
            // Each share is read along the side that rises to its species' corner.
            for (corner, offset, anchor) in [
                (0, [-7.0, 1.0], Anchor::End),
                (1, [7.0, 1.0], Anchor::Start),
                (2, [0.0, 15.0], Anchor::Middle),
            ] {
                let [labelled, other] = [1, 2].map(|turn| {
                    let mut shares = [floor; 3];
                    (shares[corner], shares[(corner + 3 - turn) % 3]) =
                        (share, 1.0 - floor - share);
                    place(&shares)
                });
                scene.line([labelled, other], FAINT, 0.7);
                let at = [labelled[0] + offset[0], labelled[1] + offset[1]];
                scene.sized_text(tick_text(share, step), at, anchor, TICK_TEXT_SIZE - 1.0);
            }
        }
    }
    scene.line([&corners[..], &corners[..1]].concat(), INK, 0.9);
    let path = Vec::from_iter(shares.iter().map(|shares| place(shares)));
    scene.line(path.clone(), [90; 3], if path.len() > 2500 { 0.4 } else { 0.8 });

    let centre = place(&vec![1.0 / species.len() as f64; species.len()]);
    for (occupant, &[x, y]) in species.iter().zip(&corners) {
        scene.dots([[x, y]], occupant.colour, 5.0);
        // The names of more than three species would not fit here, so the legend has them.
        if species.len() == 3 {
            let size = fitted_text_size(&occupant.name, 0.4 * area.width);
            let half = text_width(&occupant.name, size) / 2.0;
            let y = y + if y < centre[1] { -10.0 } else { 31.0 };
            let at = [x.clamp(area.left + half, area.right() - half), y];
            scene.sized_text(&occupant.name, at, Anchor::Middle, size);
        }
    }

    let y = area.bottom() - 16.0;
    for (end, name, x, fill) in
        [(path.first(), "start", -58.0, WHITE), (path.last(), "end", 14.0, INK)]
    {
        let places = Vec::from_iter(end.copied().into_iter().chain([[centre[0] + x, y - 4.0]]));
        scene.dots(places.clone(), INK, 3.8);
        scene.dots(places, fill, 2.7);
        scene.sized_text(name, [centre[0] + x + 9.0, y], Anchor::Start, TICK_TEXT_SIZE);
    }
    let from = match (floor > 0.0, species.len()) {
        (false, _) => String::new(),
        (true, 3) => format!(", from {} up", tick_text(floor, step)),
        (true, _) => format!(", enlarged {:.0} times", 1.0 / span),
    };
    let caption = format!("shares of the population{from}");
    scene.sized_text(caption, [centre[0], y + 16.0], Anchor::Middle, TICK_TEXT_SIZE);
}

/// A large world stays near the middle, so only shares above a floor are shown. Returns that floor
/// and the step between grid lines.
fn zoom(shares: &[Vec<f64>]) -> (f64, f64) {
    let least = shares.iter().flatten().copied().fold(1.0 / 3.0, f64::min);
    let step = round_step((1.0 - 3.0 * least).max(1e-5) / 5.0);
    let floor = ((least / step - 0.01).floor() * step).max(0.0);
    if 3.0 * floor < 0.4 { (0.0, 0.2) } else { (floor, step) }
}

/// The floor for a polygon. Species at opposite corners cancel there, so the floor follows from how far
/// the path strays from the middle, and not from the lowest share.
fn polygon_floor(shares: &[Vec<f64>], species: usize) -> f64 {
    let from_middle = |shares: &Vec<f64>| {
        let [x, y] = [f64::sin, f64::cos].map(|wave| {
            let corners = shares.iter().zip(angles(species));
            corners.map(|(share, angle)| share * wave(angle)).sum::<f64>()
        });
        x.hypot(y)
    };
    let span = round_step(shares.iter().map(from_middle).fold(1e-4, f64::max) / 0.7);
    (1.0 - span.min(1.0)) / species as f64
}

/// The angle of each corner of a regular polygon.
fn angles(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |corner| TAU * corner as f64 / count as f64)
}

/// The corners of the largest regular polygon that fits, clockwise from the top.
fn corners(count: usize, area: Area) -> Vec<Point> {
    let unit = Vec::from_iter(angles(count).map(|angle| [angle.sin(), -angle.cos()]));
    let [half_width, depth] = [0, 1].map(|axis| unit.iter().map(|at| at[axis]).fold(0.0, f64::max));
    let room = area.height - KEY_ROOM - 2.0 * LABEL_ROOM + 10.0;
    let radius = ((area.width / 2.0 - LABEL_ROOM) / half_width).min(room / (1.0 + depth));
    let top = area.top + LABEL_ROOM - 10.0 + (room - radius * (1.0 + depth)) / 2.0;
    unit.iter().map(|[x, y]| [area.centre()[0] + radius * x, top + radius * (1.0 + y)]).collect()
}
