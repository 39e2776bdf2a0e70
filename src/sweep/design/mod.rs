//! What a sweep is: a model, its settings, the values to try, and a seed.

mod axis;
mod list;
mod range;

use xxhash_rust::xxh3::xxh3_64;

use self::axis::AxisSpec;
pub use self::axis::{Axis, UNVARIABLE};
use self::range::MOST_POINTS;
use crate::error::{Error, Result, refuse};
use crate::kinetics::{GROUP, Schedule};
use crate::measure::MeasurePlan;
use crate::models::Kind;
use crate::random::{Purpose, Stream};
use crate::settings::{
    MEASURE_KEYS, MeasureSettings, RulesParameters, Schema, Settings, StopRule, Variation, entries,
    named_values, overrides, sites, values,
};
use crate::text;

const SYNCHRONOUS: &str = "synchronous";

const MOST_RUNS: u64 = 10_000_000;

/// Runs are numbered point by point, and points with the last axis changing fastest.
#[derive(Clone)]
pub struct Design {
    pub kind: Kind,
    /// The settings that are not varied, defaults included.
    pub fixed: Settings,
    pub axes: Vec<Axis>,
    pub seed: u64,
    /// The number of runs at each point.
    pub runs: u64,
    /// Whether each run leaves a file with its last state.
    pub keeps_last: bool,
    /// Whether `stop` was not given, and all points have the same default. Checking the points sets it.
    pub has_default_stop: bool,
    /// Whether its rows have the columns of the survivors. Those of formats 1 and 2 do not.
    pub has_survivors: bool,
}

impl Design {
    /// Ignores any of the `keys` that the model does not have.
    pub fn new(
        kind: Kind,
        keys: &Settings,
        vary: &[Variation],
        runs: u64,
        seed: u64,
    ) -> Result<Self> {
        let (schema, of_axes) = (&Schema::of(kind), &Schema::beside_parameters(kind, keys));
        let mut axes: Vec<AxisSpec> = Vec::new();
        for variation in vary {
            let axis = AxisSpec::parse(variation, kind, of_axes, keys.has("habitat"))?;
            // If a key is varied twice, the last counts, as with any repeated setting.
            axes.retain(|earlier| earlier.key != axis.key);
            axes.push(axis);
        }
        let mut fixed = keys.clone();
        fixed.retain(|key, _| schema.key_named(key).is_some());
        if fixed.has("measure") && fixed.fill::<MeasureSettings>()?.plan(0)?.is_none() {
            fixed.retain(|key, _| !MEASURE_KEYS.contains(&key));
        }
        for (index, AxisSpec { key, .. }) in axes.iter().enumerate() {
            let clashes = |other: &&String| overrides(key, other);
            if let Some(other) = axes[..index].iter().map(|axis| &axis.key).find(clashes) {
                refuse!("`vary` {other} and `vary` {key} set the same thing; keep one");
            }
            let is_of_start = entries::split(key).0 == "counts" && fixed.has("init");
            let is_flag = of_axes.key_named(key).is_some();
            if let Some(other) = fixed
                .keys()
                .find(|other| (is_flag && clashes(other)) || (is_of_start && *other == "init"))
            {
                refuse!("`vary` {key} and `{other}` set the same thing; keep one");
            }
        }
        let points: f64 = axes.iter().map(|axis| axis.points() as f64).product();
        if points > MOST_POINTS as f64 {
            let limit = text::grouped(MOST_POINTS);
            refuse!("{points} points are over the limit of {limit}; vary fewer values");
        }
        if points * runs as f64 > MOST_RUNS as f64 {
            refuse!(
                "{} of {} are over the limit of {} runs in all; lower `runs`, or split the sweep",
                text::counted(points as u64, "point"),
                text::counted(runs, "run"),
                text::grouped(MOST_RUNS)
            );
        }
        let axes = axes.into_iter().map(|axis| axis.expand(of_axes)).collect::<Result<_>>()?;
        let mut design = Self {
            kind,
            fixed,
            axes,
            seed,
            runs,
            keeps_last: false,
            has_default_stop: false,
            has_survivors: true,
        };
        let first = design.settings(0);
        let mut all = first.over(schema.defaults(), kind);
        if (first.has("init") || first.has("habitat")) && !first.has("size") {
            all.remove("size");
        }
        design
            .axes
            .iter()
            .filter(|axis| !axis.is_entry)
            .for_each(|axis| drop(all.remove(&axis.key)));
        // Values are stored in one spelling, except for the names of species and files.
        let has_graph_file =
            all.text("graph").is_some_and(|graph| sites::generator(&graph).is_none());
        let is_name = |key: &str| {
            (key != "stream-version" && UNVARIABLE.contains(&key))
                || (key == "graph" && has_graph_file)
        };
        for (key, value) in all.iter_mut().filter(|(key, _)| !is_name(key)) {
            *value = values::from_text(&schema.canonical(key, value));
        }
        all.extend(Settings::of(&first.fill::<MeasureSettings>()?)?.0);
        if let Some(names) = first.get("let") {
            all.set("let", named_values::definitions(names.clone()).map_err(Error::input)?);
        } else {
            all.remove("let");
        }
        if kind == Kind::Rules {
            let RulesParameters { rule, mut param, .. } = first.fill()?;
            param.retain(|name, _| design.axes.iter().all(|axis| axis.key != *name));
            all.set("rule", rule);

            all.set("param", named_values::stored(&param));
        }
        all.drop_idle_keys();
        design.fixed = all;
        Ok(design)
    }

    /// Stores the default `stop` that all points share, so that a later release resumes with the same.
    pub fn note_default_stop(&mut self, stop: StopRule) {
        if self.axes.iter().all(|axis| axis.key != "stop") {
            self.fixed.set("stop", toml::Value::try_from(stop).expect("it is a word"));
            self.has_default_stop = true;
        }
    }

    pub fn points(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    pub fn total(&self) -> usize {
        self.points() * self.runs as usize
    }

    /// A run's point and replica.
    pub fn locate(&self, run: usize) -> (usize, u64) {
        (run / self.runs as usize, run as u64 % self.runs)
    }

    /// Each varied key with its value at a point.
    pub fn values(&self, mut point: usize) -> Vec<(&str, &str)> {
        let mut values =
            Vec::from_iter(self.axes.iter().rev().map(|Axis { key, values, .. }| {
                let value = &values[point % values.len()];
                point /= values.len();
                (&**key, &**value)
            }));
        values.reverse();
        values
    }

    pub fn varied(&self) -> Vec<String> {
        self.axes.iter().map(|axis| axis.key.clone()).collect()
    }

    /// Each varied key, with its value at each point.
    pub fn varied_values(&self) -> Vec<(String, Vec<&str>)> {
        let values =
            |axis: usize| (0..self.points()).map(|point| self.values(point)[axis].1).collect();
        self.varied().into_iter().zip((0..self.axes.len()).map(values)).collect()
    }

    /// The fixed settings, and the varied ones that are whole settings, at a point.
    pub fn settings(&self, point: usize) -> Settings {
        let mut settings = self.fixed.clone();
        let values = self.axes.iter().zip(self.values(point));
        for (_, (key, value)) in values.filter(|(axis, _)| !axis.is_entry) {
            settings.set(key, value);
        }
        settings
    }

    /// The varied parts of settings at a point, which its [`Design::settings`] lack.
    pub fn entries(&self, point: usize) -> Vec<(&str, &str)> {
        let values = self.axes.iter().zip(self.values(point));
        values.filter(|(axis, _)| axis.is_entry).map(|(_, entry)| entry).collect()
    }

    /// What is measured, if anything. Checking the points reports any fault in these settings.
    pub fn measures(&self) -> Option<MeasurePlan> {
        self.fixed.fill::<MeasureSettings>().ok()?.plan(0).ok()?
    }

    /// The value that a whole setting has at a point, if it is given.
    fn text_at(&self, key: &str, point: usize) -> Option<String> {
        match self.axes.iter().position(|axis| axis.key == key && !axis.is_entry) {
            Some(axis) => Some(self.values(point)[axis].1.to_owned()),
            None => self.fixed.text(key),
        }
    }

    /// Whether a whole setting has a value at any point that passes the `test`.
    fn has_value(&self, key: &str, test: impl Fn(&str) -> bool) -> bool {
        let axes = self.axes.iter().filter(|axis| axis.key == key && !axis.is_entry);
        axes.flat_map(|axis| &axis.values).chain(&self.fixed.text(key)).any(|value| test(value))
    }

    /// Whether the runs of a point are simulated in groups. Synchronous ones never are.
    pub fn is_ensemble(&self, point: usize) -> bool {
        self.text_at("schedule", point).is_some_and(|name| simulates_groups(&name))
            && self.text_at("update", point).is_none_or(|update| update != SYNCHRONOUS)
    }

    pub fn has_ensembles(&self) -> bool {
        let has_random_update = self.has_value("update", |update| update != SYNCHRONOUS);
        self.has_value("schedule", simulates_groups)
            && (has_random_update || !self.has_synchronous_points())
    }

    pub fn has_synchronous_points(&self) -> bool {
        self.has_value("update", |update| update == SYNCHRONOUS)
    }

    /// The seed of a point's replica 0. Under the ensemble schedule it is the first of a group. The
    /// other replicas count up from it, so seeds can collide only between two points whose first
    /// seeds are close. Every seed is exact as a double, so it survives a spreadsheet.
    pub fn first_seed(&self, point: usize) -> u64 {
        let mut values = self.values(point);
        values.sort_unstable();
        let name = String::from_iter(values.iter().map(|(key, value)| format!("{key}={value};")));
        let seed =
            Stream::new(self.seed, Purpose::SweepPoint, xxh3_64(name.as_bytes())).draws().word()
                >> 12;
        if self.is_ensemble(point) { seed - seed % GROUP } else { seed }
    }

    pub fn check_seeds(&self) -> Result<()> {
        let mut seeds = Vec::from_iter((0..self.points()).map(|point| self.first_seed(point)));
        seeds.sort_unstable();
        if seeds.windows(2).any(|pair| pair[1] - pair[0] < self.runs) {
            refuse!("by a rare chance, two runs would share a seed; choose another `seed`");
        }
        Ok(())
    }

    /// Everything that decides the runs, except their number. An input file is represented by
    /// its checksum.
    fn deciding_settings(&self) -> Settings {
        let mut facts = self.fixed.clone();
        facts.remove("kernel");
        facts.drop_file_names();
        // Sweeps of format 2 took no samples, and their means are tied to facts without this key.
        match facts.text("sample-every").as_deref() {
            Some("0") => drop(facts.remove("sample-every")),
            None if facts.has("measure") && !facts.has("measure-every") => {
                facts.set("sample-every", "the default")
            }
            _ => {}
        }
        facts.set("model", self.kind.name());
        facts.set("vary", Vec::from_iter(self.axes.iter().map(Axis::text)).join(" "));
        facts.set("seed", self.seed.to_string());
        facts.extend(self.keeps_last.then(|| ("keep-last".to_owned(), true.into())));
        facts
    }

    /// A hash that is equal for sweeps that have no [`Design::difference`].
    pub fn identity(&self) -> u64 {
        let facts = self.deciding_settings();
        let lines = facts.iter().map(|(key, value)| format!("{key}={}\n", values::to_text(value)));
        xxh3_64(String::from_iter(lines).as_bytes())
    }

    /// Describes the first setting that gives an `earlier` sweep other runs than this one has.
    pub fn difference(&self, earlier: &Self) -> Option<String> {
        let (now, then) = (self.deciding_settings(), earlier.deciding_settings());
        let others = then.keys().chain(now.keys()).map(String::as_str).filter(|&key| key != "seed");
        let mut names = ["model", "vary"].into_iter().chain(others).chain(["seed"]);
        let name = names.find(|name| now.text(name) != then.text(name))?;
        let [then, now] = [&then, &now].map(|facts| match facts.text(name).as_deref() {
            None if ["stop", "average-from"].contains(&name) => "the default".to_owned(),
            None | Some("") => "none".to_owned(),
            Some(value) => text::shortened(value, 80),
        });
        Some(text::printable(&format!("{name} is {then} there, and {now} here")))
    }
}

fn simulates_groups(schedule: &str) -> bool {
    toml::Value::from(schedule).try_into().is_ok_and(Schedule::simulates_groups)
}

/// A point's values as text: `size=20, speed=2`.
pub fn listed(values: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let pairs = values.iter().map(|(key, value)| format!("{}={}", key.as_ref(), value.as_ref()));
    Vec::from_iter(pairs).join(", ")
}
