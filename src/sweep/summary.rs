//! The summary of a sweep's points as JSON, which the command prints and Python turns into a table.

use serde_json::{Map, Value, json};

use super::{Outcomes, Statistic, Tally};
use crate::kinetics::Schedule;
use crate::settings::values::from_text;
use crate::simulation::members;
use crate::statistics::Median;

impl Outcomes {
    pub fn json(&self) -> Value {
        let design = self.design.as_ref();
        let points = self.points.iter().zip(self.schedules());
        json!({
            "file": self.name,
            "model": design.map(|design| design.kind.name()),
            "seed": design.map(|design| design.seed),
            "rows": self.rows(),
            "total": design.map(|design| design.total()),
            "points": Vec::from_iter(points.map(|((values, tally), schedule)| self.point(values, tally, schedule))),
        })
    }

    /// An object with the `value` of each species that has one.
    fn by_species(&self, value: impl Fn(usize) -> Option<Value>) -> Map<String, Value> {
        self.species
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((name.clone(), value(index)?)))
            .collect()
    }

    fn point(&self, values: &[String], tally: &Tally, schedule: Option<Schedule>) -> Value {
        let values = values.iter().map(|value| json!(from_text(value)));
        let Median { steps, is_cut_off, .. } = tally.median();
        let left = tally.sets_left().into_iter().map(|set| {
            let mut object = json!(tally.left_with(set));
            object["species"] = members(set.into()).map(|index| &*self.species[index]).collect();
            object
        });
        let mut object = json!({
            "values": Map::from_iter(self.keys.iter().cloned().zip(values)),
            "schedule": schedule.map(Schedule::name),
            "runs": tally.runs(),
            "groups": tally.groups(),
            "too_few_groups": tally.has_too_few_groups(),
            "one_species": tally.one_species(),
            "any_extinction": tally.any_extinction(),
            "wins": self.by_species(|index| Some(json!(tally.wins_of(index)?))),
            "cut_off": tally.cut_off(),
            "median_steps": (!is_cut_off).then_some(steps),
            "median_steps_above": is_cut_off.then_some(steps),
            "mean_steps": tally.mean_steps(),
            "mean_counts": self.by_species(|index| Some(json!(tally.mean_count(index)?))),
            "mean_win_time": self.by_species(|index| tally.wins_of(index).map(|_| json!(tally.win_time(index)))),
            "mean_first_extinction": tally.first_extinction(),
            "species_left": Vec::from_iter(left),
        });
        if self.has_continuous_time() {
            object["mean_time"] = json!(tally.mean_time());
        }
        if !self.averages.is_empty() {
            object["stopped_early"] = tally.stopped_early().into();
            object["cut_short"] = self.cut_short(tally).into();
        }
        for (column, name) in self.average_columns() {
            object[name] = json!(tally.average(column));
        }
        for (index, scalar) in self.pooled.iter().enumerate() {
            let (survivors, pooled) = (tally.survivors(index), &mut object["survivors"]);
            pooled["runs"] = survivors.runs.max(pooled["runs"].as_u64().unwrap_or(0)).into();
            for statistic in Statistic::ALL {
                pooled[format!("{}_{scalar}", statistic.name())] = json!(survivors.get(statistic));
            }
        }
        object
    }
}
