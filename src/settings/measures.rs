//! The settings of what is measured during a run.

use serde::{Deserialize, Serialize};
use toml::Value;

use super::{fields, values};
use crate::error::{Result, refuse};
use crate::measure::{self, Every, Measures, Needs, Plan};
use crate::models::Scenario;

pub const MEASURE_KEYS: [&str; 4] =
    ["measure", "measure-every", "average-from", "correlation-range"];

pub const DEFAULT_RANGE: usize = 32;
pub const LONGEST_RANGE: u64 = 1024;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct MeasureSettings {
    #[serde(deserialize_with = "fields::measures")]
    measure: Option<Measures>,
    #[serde(deserialize_with = "fields::every")]
    measure_every: Option<Every>,
    #[serde(deserialize_with = "fields::whole")]
    average_from: Option<u64>,
    #[serde(deserialize_with = "fields::between::<_, _, 1, LONGEST_RANGE>")]
    correlation_range: Option<u64>,
}

impl MeasureSettings {
    /// For a run of so many `steps`.
    pub fn plan(&self, steps: u64) -> Result<Option<Plan>> {
        let measure = match self.measure {
            None if self.measure_every.is_some()
                || self.average_from.or(self.correlation_range).is_some() =>
            {
                refuse!(
                    "`measure-every`, `average-from` and `correlation-range` go with measures; name some, \
                 as in `measure` density,unlike"
                )
            }
            Some(measure) if measure != Measures::default() => measure,
            _ => return Ok(None),
        };
        let range = self.correlation_range.map_or(DEFAULT_RANGE, |own| own as usize);
        Ok(Some(Plan {
            measure,
            measure_every: self.measure_every.unwrap_or(Every::Steps((steps / 100).max(1))),
            average_from: self.average_from.unwrap_or(steps / 2),
            correlation_range: (measure.with("correlation") == Some(measure)).then_some(range),
        }))
    }
}

impl Plan {
    /// Whether a `scenario` can be measured so, on the `ranks` that own a part of it.
    pub fn check(&self, scenario: &dyn Scenario, ranks: usize) -> Result<()> {
        if scenario.bonds().is_none() && self.needs() != Needs::default() {
            refuse!("bots have no cells to pair or join; of them, `measure` takes only density");
        }
        if self.needs().clusters && ranks > 1 {
            refuse!(
                "`measure` clusters needs the whole lattice on one rank, not on {ranks}; give a run \
                 one rank, or leave clusters out"
            );
        }
        Ok(())
    }

    /// For a run that begins. A resume may move its end anywhere.
    pub fn check_steps(&self, steps: u64) -> Result<()> {
        if self.average_from > steps {
            refuse!("`average-from` {} is past `steps` {steps}; lower it", self.average_from);
        }
        Ok(())
    }
}

pub fn measures(value: Value) -> Result<Measures, String> {
    let names = Vec::from_iter(
        values::items(value).iter().map(|own| values::to_text(own).trim().to_lowercase()),
    );
    let mut names = names.iter().filter(|_| names != ["none"]);
    names.try_fold(Measures::default(), |own, name| own.with(name)).ok_or_else(|| {
        let known = measure::ALL.map(|own| own.name()).join(", ");
        format!("write some of {known}, with commas between them; or none")
    })
}

pub fn every(value: Value) -> Result<Every, String> {
    if value.as_str().is_some_and(|own| own.trim().eq_ignore_ascii_case("log")) {
        return Ok(Every::Log);
    }
    let advice = "write a whole number from 0 to 2^63 - 1, such as 500 or 1e6, or log";
    values::whole(value).map(Every::Steps).map_err(|_| advice.to_owned())
}
