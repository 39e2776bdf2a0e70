//! The points of one or more sweeps, and how they are sorted into curves or heat maps.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::conditions::index_of_key;
use super::varied_axis::{VariedAxis, number, short_names};

use crate::error::{Result, refuse};
use crate::settings::values;
use crate::sweep::{Outcomes, Tally, listed};
use crate::text;

/// The most curves that a legend can tell apart.
pub const MOST_CURVES: usize = 12;

/// A setting's key, and its value as text.
type Setting = (String, String);

/// A curve (`N` = 1) or a heat map (`N` = 2): its label, and each point's indices on the axes and its tally.
pub type Layer<'a, const N: usize> = (String, Vec<([usize; N], &'a Tally)>);

pub struct SweepPoints<'a> {
    pub sweeps: &'a [Outcomes],
    /// Every point, with the settings that distinguish it from the others.
    points: Vec<(Vec<Setting>, &'a Tally)>,
    /// The short text by which a legend shows each setting's value.
    short_names: HashMap<Setting, String>,
}

impl<'a> SweepPoints<'a> {
    pub fn of(sweeps: &'a [Outcomes]) -> Result<Self> {
        let mut points: Vec<(Vec<Setting>, _)> = Vec::new();
        for (sweep, fixed) in sweeps.iter().zip(distinguishing_settings(sweeps)) {
            if sweep.points.is_empty() {
                refuse!(
                    "{} has no run in it yet; wait for its job, or run its command again",
                    sweep.name
                );
            }
            for (values, tally) in &sweep.points {
                let varied = sweep.keys.iter().cloned().zip(values.iter().cloned());
                points.push((varied.chain(fixed.clone()).collect(), tally));
            }
        }
        let sorted = BTreeSet::from_iter(points.iter().flat_map(|(settings, _)| settings));
        let mut names = HashMap::new();
        for of_key in Vec::from_iter(sorted).chunk_by(|a, b| a.0 == b.0) {
            let values = Vec::from_iter(of_key.iter().map(|(_, value)| &**value));
            names.extend(of_key.iter().copied().cloned().zip(short_names(&values)));
        }
        Ok(Self { sweeps, points, short_names: names })
    }

    pub fn tallies(&self) -> impl Iterator<Item = &'a Tally> {
        self.points.iter().map(|&(_, tally)| tally)
    }

    /// The species of the first sweep that has the most.
    pub fn species(&self) -> &'a [String] {
        let lists = self.sweeps.iter().map(|sweep| &sweep.species[..]);
        lists.min_by_key(|species| Reverse(species.len())).unwrap_or_default()
    }

    /// What the sweeps' models call a step, or "step" if they differ.
    pub fn step_noun(&self) -> &'static str {
        let first = self.sweeps[0].step_noun();
        if self.sweeps.iter().all(|sweep| sweep.step_noun() == first) { first } else { "step" }
    }

    /// Each point's value of a `key`, or `None` if some point lacks that key.
    fn values_of(&self, key: &str) -> Option<Vec<&str>> {
        self.points.iter().map(|(settings, _)| value_of(settings, key)).collect()
    }

    /// The keys that all points have, with the best for an axis first: numeric keys come before the
    /// rest, and then keys with more values before keys with fewer.
    pub fn keys(&self) -> Vec<String> {
        let mut scored = Vec::from_iter(self.points[0].0.iter().filter_map(|(key, _)| {
            let values = BTreeSet::from_iter(self.values_of(key)?);
            let is_numeric = values.len() > 1 && values.iter().all(|text| number(text).is_some());
            Some(((is_numeric, values.len()), key.clone()))
        }));
        scored.sort_by_key(|&(score, _)| Reverse(score));
        scored.into_iter().map(|(_, key)| key).collect()
    }

    /// Finds a key by any of its spellings, or by the name of its column in the CSV file.
    pub fn key_named(&self, wanted: &str) -> Result<String> {
        let keys = self.keys();
        let Some(key) = index_of_key(&keys, wanted).map(|index| &keys[index]) else {
            let names = if keys.is_empty() { "nothing".to_owned() } else { keys.join(", ") };
            refuse!("{wanted:?} is not varied, so it cannot be an axis; what is varied: {names}");
        };
        Ok(key.clone())
    }

    /// The axis of a `key`, with room for `more_values` than the points have.
    pub fn axis<'b>(
        &self,
        key: &str,
        more_values: impl IntoIterator<Item = &'b String>,
        is_log: Option<bool>,
    ) -> VariedAxis {
        let mut values = self.values_of(key).unwrap_or(vec!["all runs"]);
        more_values.into_iter().for_each(|value| values.push(value));
        VariedAxis::new(key, values, is_log)
    }

    /// Makes a layer for each combination of the settings that lie along none of the `axes`. With no
    /// axes, each point is a layer. A point whose value is not on an axis is left out.
    ///
    /// Returns `None` if there would be over [`MOST_CURVES`] layers.
    pub fn layers<const N: usize>(&self, axes: [&VariedAxis; N]) -> Option<Vec<Layer<'a, N>>> {
        let mut layers: Vec<Layer<N>> = Vec::new();
        for (settings, tally) in &self.points {
            let indices = axes.map(|axis| {
                value_of(settings, &axis.key)
                    .map_or(Some(0), |text| axis.indices.get(text).copied())
            });
            if indices.contains(&None) {
                continue;
            }
            let point = (indices.map(Option::unwrap_or_default), *tally);
            let others =
                settings.iter().filter(|(key, _)| axes.iter().all(|axis| axis.key != *key));
            let others = others.map(|setting| (&setting.0, &self.short_names[setting]));
            let label = text::printable(&listed(&Vec::from_iter(others)));
            match layers.iter().position(|(known, _)| *known == label && N > 0) {
                Some(layer) => layers[layer].1.push(point),
                None if layers.len() == MOST_CURVES => return None,
                None => layers.push((label, vec![point])),
            }
        }
        layers.iter_mut().for_each(|(_, points)| points.sort_by_key(|&(indices, _)| indices));
        Some(layers)
    }
}

fn value_of<'a>(settings: &'a [Setting], key: &str) -> Option<&'a str> {
    settings.iter().find(|(known, _)| known == key).map(|(_, value)| &**value)
}

/// For each sweep, the fixed settings in which it differs from some other sweep. If they do not tell
/// the sweeps apart, or would be too long for a legend, each sweep has its file's name instead.
fn distinguishing_settings(sweeps: &[Outcomes]) -> Vec<Vec<Setting>> {
    let fixed = |sweep: &Outcomes| -> Vec<Setting> {
        let fixed = sweep.design.iter().map(|design| &design.fixed);
        let flat = fixed.flat_map(|fixed| fixed.0.clone().into_iter().chain(fixed.parameters()));
        let flat = flat.filter(|(key, _)| key != "param");
        flat.map(|(key, value)| (key, values::to_text(&value))).collect()
    };
    let mut all = Vec::from_iter(sweeps.iter().map(fixed));
    let mut common = all[0].clone();
    common.retain(|setting| all.iter().all(|settings| settings.contains(setting)));
    all.iter_mut().for_each(|settings| settings.retain(|setting| !common.contains(setting)));
    let is_poor_label = |(index, settings): (usize, &Vec<Setting>)| {
        all[..index].contains(settings)
            || settings.len() > 3
            || ["rule", "let"].iter().any(|key| value_of(settings, key).is_some())
    };
    if all.iter().enumerate().any(is_poor_label) {
        return sweeps.iter().map(|sweep| vec![("file".to_owned(), sweep.name.clone())]).collect();
    }
    all
}
