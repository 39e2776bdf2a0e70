//! Plot axes: their frame, ticks and labels, and the mapping from values to positions.

use super::font;
use super::scene::{Anchor, Area, INK, Point, Scene};
use crate::text;

pub const TICK_TEXT_SIZE: f64 = 12.0;
const TICK: f64 = 4.0;
const TICK_GAP: f64 = 14.0;

pub struct Axis<'a> {
    pub label: &'a str,
    /// The values at the left and the right, or at the top and the bottom.
    pub ends: [f64; 2],
    pub scale: Scale<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale<'a> {
    Real,
    Whole,
    Log,
    /// At 0, 1, 2 and so on.
    Names(&'a [String]),
}

pub struct Axes<'a> {
    pub area: Area,
    pub across: Axis<'a>,
    pub down: Axis<'a>,
}

/// The least of 1, 2 and 5 times a power of ten that is no less than `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|n| n * power);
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

/// Whether the x and the y axis are logarithmic. Where that is not said, the chart decides.
pub type Log = [Option<bool>; 2];

/// The lowest and the highest.
pub fn span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), value.max(high)))
}

impl<'a> Axis<'a> {
    /// One that shows all the `values` that its `scale` can, with a margin, the lowest first.
    pub fn around(label: &'a str, scale: Scale<'a>, values: impl Iterator<Item = f64>) -> Self {
        let is_log = scale == Scale::Log;
        let scaled = values.map(|own| if is_log { own.ln() } else { own });
        let (low, high) = Some(span(scaled.filter(|own| own.is_finite())))
            .filter(|own| own.0 <= own.1)
            .unwrap_or((0.0, 1.0));
        let margin = if high - low > 1e-9 * high.abs() {
            0.04 * (high - low)
        } else {
            0.5 * high.abs().max(0.2)
        };
        Self {
            label,
            ends: [low - margin, high + margin].map(|own| if is_log { own.exp() } else { own }),
            scale,
        }
    }

    /// For a y axis.
    pub fn upright(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], ..self }
    }

    /// The nearest value that it shows.
    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1]))
    }

    pub fn share(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.scale == Scale::Log { value.ln() } else { value };
        let [value, first, last] = [value, self.ends[0], self.ends[1]].map(scaled);
        (value - first) / (last - first)
    }

    /// The extra height that its names need, if they only fit when rotated.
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
                let place = length * (self.share(*value) - self.share(low)).abs();
                let has_room = place - room(text) / 2.0 >= free;
                free = if has_room { place + room(text) / 2.0 } else { free };
                has_room
            });
            ticks
        };
        let least = match self.scale {
            Scale::Names(names) => {
                return thinned((0..).map(f64::from).zip(names.iter().cloned()).collect());
            }
            Scale::Log if high > 3.0 * low => return thinned(log_ticks(low, high)),
            Scale::Whole => 1.0,
            Scale::Real | Scale::Log => 1e-300,
        };
        let mut step = round_step(((high - low) / 7.0).max(least));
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
    font::width(text, TICK_TEXT_SIZE)
}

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
    pub fn place(&self, [x, y]: Point) -> Point {
        let Area { left, top, width, height } = self.area;
        [left + width * self.across.share(x), top + height * self.down.share(y)]
    }

    /// Panels in a row share a y axis, so only the first `has_y_labels`.
    pub fn draw(&self, scene: &mut Scene, has_y_labels: bool) {
        let Self { area, across, down } = self;
        let overhang = across.overhang(area.width);
        let room = |text: &str| overhang.map_or(width_of(text) + TICK_GAP, |_| TICK_TEXT_SIZE);
        scene.line(area.outline(), INK, 0.9);
        for (value, text) in across.ticks(area.width, room) {
            let (x, y) = (area.left + area.width * across.share(value), area.bottom());
            scene.line([[x, y], [x, y + TICK]], INK, 0.9);
            let (at, anchor) = match overhang {
                Some(_) => ([x + 4.3, y + TICK + 4.0 + width_of(&text) / 2.0], Anchor::Upright),
                None => ([x, y + 17.0], Anchor::Middle),
            };
            scene.sized_text(text, at, anchor, TICK_TEXT_SIZE);
        }
        let y = area.bottom() + 36.0 + overhang.unwrap_or(0.0);
        scene.text(across.label, [area.left + area.width / 2.0, y], Anchor::Middle);
        let mut widest: f64 = 0.0;
        for (value, text) in down.ticks(area.height, |_| 32.0) {
            let (x, y) = (area.left, area.top + area.height * down.share(value));
            scene.line([[x - TICK, y], [x, y]], INK, 0.9);
            if has_y_labels {
                widest = widest.max(width_of(&text));
                scene.sized_text(text, [x - TICK - 3.0, y + 4.3], Anchor::End, TICK_TEXT_SIZE);
            }
        }
        if has_y_labels {
            let x = (area.left - widest - 16.0).max(area.left - super::MARGIN + 13.0);
            scene.text(down.label, [x, area.top + area.height / 2.0], Anchor::Upright);
        }
    }
}
