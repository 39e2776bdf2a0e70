//! The library through its public items, and the models against outside figures.

mod bonds;
mod bots;
mod ecology;
mod ecology_accuracy;
mod ecology_family;
mod ecology_faulty;
mod ecology_figures;
mod grid;
mod grid_accuracy;
mod rules;
mod rules_accuracy;
mod rules_continuous_time;
mod rules_critical;
mod rules_games;
mod rules_worlds;
mod simulation;
#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../../src/testing/statistics.rs"]
mod statistics;
mod support;
