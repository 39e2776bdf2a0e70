//! Plot axes: their frame, ticks and labels, and the mapping from values to positions.

use super::font::text_width;
use super::scene::{Anchor, Area, INK, LEFT, Point, Role, Scene};
use crate::text;

pub const TICK_TEXT_SIZE: f64 = 12.0;
/// How much longer than its axis a label may be.
const LABEL_OVERHANG: f64 = 44.0;

/// The length of a tick mark.
const TICK: f64 = 4.0;
/// The least space between the labels of two ticks on an x axis.
const TICK_GAP: f64 = 14.0;

#[derive(Clone, Copy)]
pub struct PlotAxis<'a> {
    pub label: &'a str,
    /// The values at the left and the right, or at the top and the bottom.
    pub ends: [f64; 2],
    pub scale: Scale<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale<'a> {
    /// Linear.
    Real,
    /// Linear, with ticks only at whole numbers.
    Whole,
    Log,
    /// Categories, which lie at 0, 1, 2 and so on.
    Names(&'a [String]),
}

/// A panel's frame on the page, and its two axes.
pub struct Axes<'a> {
    pub area: Area,
    pub x: PlotAxis<'a>,
    pub y: PlotAxis<'a>,
}

/// Rounds `least` up to 1, 2 or 5 times a power of ten.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
    steps.find(|&step| step >= least * 0.999).unwrap_or(10.0 * power)
}

/// A tick's label, with enough digits to distinguish multiples of `step`.
pub fn tick_text(value: f64, step: f64) -> String {
    match step {
        _ if value == 0.0 => "0".to_owned(),
        _ if value < 0.0 => format!("\u{2212}{}", tick_text(-value, step)),
        1.0..1e5 => text::grouped(value.round() as u64),
        1e-6..1.0 => format!("{value:.*}", (-step.log10() - 1e-9).ceil() as usize),
        _ => format!(
            "{value:.*e}",
            (value.log10().floor() - (step.log10() + 1e-9).floor()).max(0.0) as usize
        ),
    }
}

/// Whether the x and the y axis are logarithmic. `None` leaves the choice to the chart.
pub type LogAxes = [Option<bool>; 2];

/// The lowest and the highest of the `values`.
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), value.max(high)))
}

impl<'a> PlotAxis<'a> {
    /// A rising axis with a margin around all the `values` that its `scale` can show.
    pub fn around(label: &'a str, scale: Scale<'a>, values: impl Iterator<Item = f64>) -> Self {
        let is_log = scale == Scale::Log;
        let scaled = values.map(|value| if is_log { value.ln() } else { value });
        let (low, high) = span(scaled.filter(|value| value.is_finite()));
        let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
        let is_spread = high - low > 1e-9 * high.abs();
        let margin = if is_spread { 0.04 * (high - low) } else { 0.5 * high.abs().max(0.2) };
        let ends = [low - margin, high + margin].map(|end| if is_log { end.exp() } else { end });
        Self { label, ends, scale }
    }

    /// Swaps the ends, so that the values rise towards the top of a y axis.
    pub fn upright(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], ..self }
    }

    /// The value on the axis that is nearest to `value`.
    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1]))
    }

    /// Where a `value` lies: from 0 at the first end to 1 at the second.
    pub fn fraction(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.scale == Scale::Log { value.ln() } else { value };
        let [value, first, last] = [value, self.ends[0], self.ends[1]].map(scaled);
        (value - first) / (last - first)
    }

    /// The extra height that the names of categories need, if they fit this `length` only when rotated.
    pub fn overhang(&self, length: f64) -> Option<f64> {
        let Scale::Names(names) = self.scale else { return None };
        let widest = names.iter().map(|name| width_of(name)).fold(TICK_TEXT_SIZE, f64::max);
        (widest + TICK_GAP > length / names.len() as f64).then_some(widest - TICK_TEXT_SIZE + 3.0)
    }

    /// The ticks and labels that fit an axis of `length`, given the `room` that a label takes.
    pub fn ticks(&self, length: f64, room: impl Fn(&str) -> f64) -> Vec<(f64, String)> {
        let (low, high) = (self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1]));
        let thinned = |mut ticks: Vec<(f64, String)>| {
            let mut free = f64::MIN;
            ticks.retain(|(value, text)| {
                let place = length * (self.fraction(*value) - self.fraction(low)).abs();
                let has_room = place - room(text) / 2.0 >= free;
                free = if has_room { place + room(text) / 2.0 } else { free };
                has_room
            });
            ticks
        };
        let least_step = match self.scale {
            Scale::Names(names) => {
                return thinned((0..).map(f64::from).zip(names.iter().cloned()).collect());
            }
            Scale::Log if high > 3.0 * low => return thinned(log_ticks(low, high)),
            Scale::Whole => 1.0,
            Scale::Real | Scale::Log => 1e-300,
        };
        let mut step = round_step(((high - low) / 7.0).max(least_step));
        loop {
            let numbers = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
            let values = numbers.map(|number| number as f64 * step);
            let ticks = Vec::from_iter(values.map(|value| (value, tick_text(value, step))));
            if ticks.len() < 2
                || ticks.iter().all(|(_, text)| room(text) <= length * step / (high - low))
            {
                return ticks;
            }
            step = round_step(1.5 * step);
        }
    }
}

fn width_of(text: &str) -> f64 {
    text_width(text, TICK_TEXT_SIZE)
}

/// Ticks at the powers of ten, and at some of their multiples if the axis spans few decades.
fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let digits: &[u8] = match high / low {
        ..15.0 => &[1, 2, 3, 4, 5, 7],
        ..500.0 => &[1, 2, 5],
        _ => &[1],
    };
    let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let ticks = powers.flat_map(|power| digits.iter().map(move |digit| format!("{digit}e{power}")));
    let ticks = ticks.map(|text| (text.parse().unwrap_or(0.0), text));
    let is_plain = low >= 1e-3 && high < 1e6;
    let shown =
        |(value, text): (f64, String)| (value, if is_plain { value.to_string() } else { text });
    ticks.filter(|(value, _)| (low..=high).contains(value)).map(shown).collect()
}

impl Axes<'_> {
    /// The position on the page of a point that is given by its values.
    pub fn place(&self, [x, y]: Point) -> Point {
        let Area { left, top, width, height } = self.area;
        [left + width * self.x.fraction(x), top + height * self.y.fraction(y)]
    }

    /// Draws the frame, the ticks and the labels. Panels that share a y axis label it only once.
    pub fn draw(&self, scene: &mut Scene, has_y_labels: bool) {
        let Self { area, x: x_axis, y: y_axis } = self;
        let overhang = x_axis.overhang(area.width);
        let room = |text: &str| overhang.map_or(width_of(text) + TICK_GAP, |_| TICK_TEXT_SIZE);
        scene.line(area.outline(), INK, 0.9);
        for (value, text) in x_axis.ticks(area.width, room) {
            let (x, y) = (area.left + area.width * x_axis.fraction(value), area.bottom());
            scene.line([[x, y], [x, y + TICK]], INK, 0.9);
            let (at, anchor) = match overhang {
                Some(_) => ([x + 4.3, y + TICK + 4.0 + width_of(&text) / 2.0], Anchor::Upright),
                None => ([x, y + 17.0], Anchor::Middle),
            };
            scene.sized_text(text, at, anchor, TICK_TEXT_SIZE);
        }
        let y = area.bottom() + 36.0 + overhang.unwrap_or(0.0);
        scene.label(
            x_axis.label,
            [area.centre()[0], y],
            Role::XLabel { room: area.width + LABEL_OVERHANG },
        );
        let mut widest: f64 = 0.0;
        for (value, text) in y_axis.ticks(area.height, |_| 32.0) {
            let (x, y) = (area.left, area.top + area.height * y_axis.fraction(value));
            scene.line([[x - TICK, y], [x, y]], INK, 0.9);
            if has_y_labels {
                widest = widest.max(width_of(&text));
                scene.sized_text(text, [x - TICK - 3.0, y + 4.3], Anchor::End, TICK_TEXT_SIZE);
            }
        }
        if has_y_labels {
            let x = (area.left - widest - 16.0).max(area.left - LEFT + 13.0);
            scene.label(
                y_axis.label,
                [x, area.centre()[1]],
                Role::YLabel { room: area.height + LABEL_OVERHANG },
            );
        }
    }
}
