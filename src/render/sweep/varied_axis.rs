//! An axis of a chart along which a sweep's varied setting lies.

use std::collections::{BTreeSet, HashMap};

use crate::error::{Result, refuse};
use crate::render::drawing::{PlotAxis, Scale, span};
use crate::settings::values;
use crate::text;

/// A varied setting, with its values in the order in which the axis shows them.
pub struct VariedAxis {
    pub key: String,
    /// The key, as the axis's label shows it.
    label: String,
    /// The index of each value, by its full text.
    pub indices: HashMap<String, usize>,
    /// The values as short texts.
    pub names: Vec<String>,
    /// The values as rising numbers. It is `None` if any is no number, or if all are nearly equal.
    pub numbers: Option<Vec<f64>>,
    /// Whether the axis is logarithmic, if the user has chosen.
    is_log: Option<bool>,
}

impl VariedAxis {
    /// The `values` may repeat. An axis that the user wants logarithmic leaves out 0.
    pub fn new(key: &str, mut values: Vec<&str>, is_log: Option<bool>) -> Self {
        let mut seen = BTreeSet::new();
        values.retain(|&text| {
            seen.insert(text) && (is_log != Some(true) || number(text) != Some(0.0))
        });
        let is_spread = |numbers: &Vec<f64>| {
            numbers.iter().any(|number| (number - numbers[0]).abs() > 1e-9 * number.abs() + 1e-100)
        };
        let mut numbers =
            Option::from_iter(values.iter().map(|text| number(text))).filter(is_spread);
        if let Some(numbers) = &mut numbers {
            numbers.sort_by(f64::total_cmp);
            values.sort_by(|a, b| number(a).partial_cmp(&number(b)).expect("they are numbers"));
        }
        let (label, names) = (text::printable(key), short_names(&values));
        let indices = values.into_iter().map(str::to_owned).zip(0..).collect();
        Self { key: key.to_owned(), label, indices, names, numbers, is_log }
    }

    /// Refuses a logarithmic scale that the values do not allow.
    pub fn check_scale(&self) -> Result<()> {
        if self.is_log == Some(true) && self.numbers.as_ref().is_none_or(|rising| rising[0] <= 0.0)
        {
            let need = "a log axis needs several numbers above 0 and none below";
            refuse!("{need}, and {:?} has other values; change `log`", self.label);
        }
        Ok(())
    }

    /// The coordinate of the value with this `index`.
    pub fn position(&self, index: usize) -> f64 {
        self.numbers.as_ref().map_or(index as f64, |numbers| numbers[index])
    }

    /// The axis of a chart. By default it is logarithmic if that spreads the values more evenly.
    pub fn for_chart(&self) -> PlotAxis<'_> {
        let label = &*self.label;
        let Some(numbers) = &self.numbers else {
            let ends = [-0.5, self.names.len() as f64 - 0.5];
            return PlotAxis { label, ends, scale: Scale::Names(&self.names) };
        };
        let (low, high) = span(numbers.iter().copied());
        let widest_gap = |scale: fn(f64) -> f64| {
            let gaps = numbers.windows(2).map(|pair| scale(pair[1]) - scale(pair[0]));
            gaps.fold(0.0, f64::max) / (scale(high) - scale(low))
        };
        let is_log_more_even =
            low > 0.0 && high >= 4.0 * low && widest_gap(f64::ln) < 0.9 * widest_gap(f64::from);
        if self.is_log.unwrap_or(is_log_more_even) {
            let margin = (high / low).powf(0.05);
            return PlotAxis { label, ends: [low / margin, high * margin], scale: Scale::Log };
        }
        let is_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let (margin, scale) =
            (0.05 * (high - low), if is_whole { Scale::Whole } else { Scale::Real });
        PlotAxis { label, ends: [low - margin, high + margin], scale }
    }

    /// The axis of a heat map, whose outermost cells reach as far outwards as they reach inwards.
    pub fn for_heat_map(&self) -> PlotAxis<'_> {
        let axis = self.for_chart();
        let Some(numbers) = &self.numbers else { return axis };
        let edge = |outer: f64, inner: f64| match axis.scale {
            Scale::Log => outer * (outer / inner).sqrt(),
            _ => outer + (outer - inner) / 2.0,
        };
        let last = numbers.len() - 1;
        let ends = [edge(numbers[0], numbers[1]), edge(numbers[last], numbers[last - 1])];
        PlotAxis { ends, ..axis }
    }
}

/// Reads a value as a number or a fraction. It may have a sign, since a parameter of rules may be negative.
pub fn number(text: &str) -> Option<f64> {
    match text.strip_prefix('-') {
        Some(magnitude) => values::fraction(magnitude).map(|number| -number),
        None => values::fraction(text),
    }
}

/// Rounds long numbers to the fewest digits that tell all the `values` apart, and to at least two.
pub fn short_names(values: &[&str]) -> Vec<String> {
    let name = |value: &str, digits| match value.parse() {
        Ok(number) if value.contains('.') && value.len() > 8 => text::significant(number, digits),
        _ => text::printable(value),
    };
    let names = |digits| Vec::from_iter(values.iter().map(|value| name(value, digits)));
    let distinct =
        (2..=17).map(names).find(|names| BTreeSet::from_iter(names).len() == values.len());
    distinct.unwrap_or_else(|| values.iter().map(|value| text::printable(value)).collect())
}
