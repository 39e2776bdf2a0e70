//! A sweep's heat maps: a quantity against two varied settings, with a colour bar.

use ndarray::Array2;

use super::panels::Plotted;
use super::points::Layer;
use super::varied_axis::VariedAxis;
use crate::render::drawing::{
    Anchor, Area, Axes, BOTTOM, Colour, INK, LEFT, NARROW, PlotAxis, Scale, Scene, Shape,
    TICK_TEXT_SIZE, WHITE, WIDE, fitted_text_size, shade, span, text_width,
};
use crate::render::quantity::PointValue;

/// The number of shades in the palette. Its last entry, at this index, is [`MISSING`].
const SHADES: u8 = 255;
/// The colour of a point that has no value.
const MISSING: Colour = [200; 3];

/// A map's image has at least this many pixels along each side, so that its cells can differ in width.
const RESOLUTION: usize = 400;

/// The width that a colour bar and its labels take, to the right of the maps.
const BAR_ROOM: f64 = 104.0;

pub struct HeatMaps<'a> {
    /// The x axis and the y axis.
    pub axes: [VariedAxis; 2],
    /// A layer for each combination of the other settings.
    pub layers: Vec<Layer<'a, 2>>,
    pub species: &'a [String],
}

/// A map's heading, and each of its points' indices on the two axes and value.
type HeatMap = (String, Vec<([usize; 2], PointValue)>);

impl HeatMaps<'_> {
    /// The maps of one quantity share a scale of colours, and each row of them ends in a colour bar.
    pub fn scene(&self, plotted: &[Plotted], pixels: usize) -> Scene {
        let all = Vec::from_iter(plotted.iter().map(|shown| self.maps(shown)));
        let most = all.iter().map(Vec::len).max().unwrap_or(1);
        let columns = if most == 4 { 2 } else { most.min(3) };
        let mut scene = Scene::new(if columns == 1 { NARROW } else { WIDE }, pixels);
        let room = (scene.width - BAR_ROOM) / columns as f64;
        let side = room - LEFT;
        let overhang = self.axes[0].for_heat_map().overhang(side).unwrap_or(0.0);
        for (Plotted { label, quantities, .. }, maps) in plotted.iter().zip(&all) {
            let values =
                || maps.iter().flat_map(|(_, points)| points).map(|(_, point)| point.value);
            let (low, high) = if quantities[0].is_share() { (0.0, 1.0) } else { span(values()) };
            let is_log = quantities[0].is_length() && low > 0.0 && high > 30.0 * low;
            let scale = if is_log { Scale::Log } else { Scale::Real };
            let mut bar = PlotAxis::around(label, scale, values());
            if high - low > 1e-9 * high.abs() {
                bar.ends = [low, high];
            }
            for row in maps.chunks(columns) {
                let top = scene.height + 28.0;
                let mut area = Area { left: LEFT - room, top, width: side, height: side };
                for map in row {
                    area.left += room;
                    self.draw(&mut scene, map, &bar, area);
                }
                draw_bar(&mut scene, &bar, Area { left: area.right() + 14.0, width: 14.0, ..area });
                scene.height = top + side + BOTTOM + overhang;
            }
        }
        let maps = || all.iter().flatten().map(|(_, points)| points);
        if maps().flatten().any(|(_, point)| point.is_lower_bound) {
            scene.note("A dot marks a value that is only a lower bound.");
        }
        if maps().any(|points| points.len() < self.axes[0].names.len() * self.axes[1].names.len()) {
            scene.note("Grey: no value.");
        }
        scene
    }

    /// A map for each layer and each of the plotted quantities.
    fn maps(&self, plotted: &Plotted) -> Vec<HeatMap> {
        let mut maps = Vec::new();
        for (label, tallies) in &self.layers {
            for (nth, quantity) in plotted.quantities.iter().enumerate() {
                let parts =
                    [plotted.species.get(nth).map_or("", |&index| &self.species[index]), label];
                let heading = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()));
                let points =
                    tallies.iter().filter_map(|&(at, tally)| Some((at, quantity.of(tally)?)));
                maps.push((heading.join(", "), points.collect()));
            }
        }
        maps
    }

    fn draw(&self, scene: &mut Scene, (heading, points): &HeatMap, bar: &PlotAxis, area: Area) {
        let [x_axis, y_axis] = &self.axes;
        let axes = Axes { area, x: x_axis.for_heat_map(), y: y_axis.for_heat_map().upright() };
        let (columns, rows) = (nearest_values(x_axis, &axes.x), nearest_values(y_axis, &axes.y));
        let mut shades = Array2::from_elem([y_axis.names.len(), x_axis.names.len()], SHADES);
        let mut lower_bounds = Vec::new();
        for &([x, y], ref point) in points {
            shades[[y, x]] = (bar.fraction(point.value) * f64::from(SHADES - 1)).round() as u8;
            if point.is_lower_bound {
                lower_bounds.push(axes.place([x_axis.position(x), y_axis.position(y)]));
            }
        }
        let shape = (rows.len(), columns.len());
        let pixels = Array2::from_shape_fn(shape, |(y, x)| shades[[rows[y], columns[x]]]);
        scene.shapes.push(Shape::Image { pixels, palette: palette(), area });
        if !lower_bounds.is_empty() {
            scene.dots(lower_bounds.clone(), INK, 2.2);
            scene.dots(lower_bounds, WHITE, 1.4);
        }
        axes.draw(scene, true);
        scene.heading(heading, area);
    }
}

/// For each pixel along an `axis`, the index of the `varied` setting's nearest value.
fn nearest_values(varied: &VariedAxis, axis: &PlotAxis) -> Vec<usize> {
    let count = varied.names.len();
    let fractions = Vec::from_iter((0..count).map(|index| axis.fraction(varied.position(index))));
    let pixels = RESOLUTION.next_multiple_of(count).min(8 * RESOLUTION);
    let nearest = |pixel: usize| {
        let gap = |&index: &usize| (fractions[index] - (pixel as f64 + 0.5) / pixels as f64).abs();
        (0..count).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0)
    };
    (0..pixels).map(nearest).collect()
}

fn palette() -> Vec<Colour> {
    let shades = (0..SHADES).map(|index| shade(f64::from(index) / f64::from(SHADES - 1)));
    shades.chain([MISSING]).collect()
}

fn draw_bar(scene: &mut Scene, bar: &PlotAxis, area: Area) {
    let pixels = Array2::from_shape_fn((SHADES.into(), 1), |(row, _)| SHADES - 1 - row as u8);
    scene.shapes.push(Shape::Image { pixels, palette: palette(), area });
    scene.line(area.outline(), INK, 0.9);
    let mut widest: f64 = 0.0;
    for (value, text) in bar.ticks(area.height, |_| 26.0) {
        let (x, y) = (area.right(), area.bottom() - area.height * bar.fraction(value));
        widest = widest.max(text_width(&text, TICK_TEXT_SIZE));
        scene.line([[x, y], [x + 4.0, y]], INK, 0.9);
        scene.sized_text(text, [x + 7.0, y + 4.3], Anchor::Start, TICK_TEXT_SIZE);
    }
    let at = [(area.right() + widest + 25.0).min(scene.width - 4.0), area.centre()[1]];
    let size = fitted_text_size(bar.label, area.height + 40.0);
    scene.sized_text(bar.label, at, Anchor::Upright, size);
}
