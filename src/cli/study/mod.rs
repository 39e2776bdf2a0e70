//! The commands that read a run file or a sweep. None of them starts MPI.

pub mod analyze;
mod chart;
pub mod export;
pub mod info;
pub mod movie;
mod output;
pub mod plot;

use std::ops::Range;

use crate::error::{Error, Result, refuse, status};
use crate::geometry::Rectangle;
use crate::parallel::launch;
use crate::render::Subject;
use crate::run::interrupt::Interrupt;
use crate::settings;
use crate::settings::selection::Steps;
use crate::snapshot::World;
use crate::store::Archive;
use crate::text;
use crate::view::Meter;
use crate::view::terminal::Channel;

/// Returns the exit status. Should a launcher have started many, only the first does the work.
pub fn run(command: impl FnOnce() -> Result<()>) -> u8 {
    if !launch::is_first_process() {
        return status::DONE;
    }
    crate::store::start_library();
    command().map_or_else(|error| super::report(&error), |()| status::DONE)
}

fn open(name: &str) -> Result<Archive> {
    super::sweep::refuse_sweep(name, "a sweep keeps no snapshots, so replay one of its rows")?;
    settings::open_archive(name)
}

fn print(text: &str) -> Result<()> {
    Channel::Output.write(text)
}

fn step_noun(archive: &Archive) -> &'static str {
    crate::models::step_noun(&archive.label.header.model)
}

/// `grid 1024x1024, seed 7`
fn title(archive: &Archive) -> String {
    let header = &archive.label.header;
    format!("{} {}, seed {}", text::printable(&header.model), archive.world.extent(), header.seed)
}

fn subject(archive: &Archive, view: Rectangle) -> Subject<'_> {
    Subject { archive, view, title: title(archive), step_noun: step_noun(archive) }
}

/// The rows of the series that go with `steps`: at least one.
fn some_rows(archive: &Archive, steps: &Steps) -> Result<Range<usize>> {
    let (rows, name) = (archive.rows_of(&steps.range())?, &archive.home.name);
    match last_row(archive)? {
        None => refuse!("{name} has no step in it yet; wait for its job, or resume it"),
        Some((last, _)) if rows.is_empty() => {
            refuse!("{name} has no row among those --steps; its series goes from 0 to {last}")
        }
        Some(_) => Ok(rows),
    }
}

fn last_row(archive: &Archive) -> Result<Option<(u64, Vec<u64>)>> {
    let mut last = None;
    archive.read_rows(archive.rows.saturating_sub(1)..archive.rows, |step, counts| {
        last = Some((step, counts.to_vec()));
        Ok(())
    })?;
    Ok(last)
}

/// Shows how the reading of so many rows, and snapshots of a `view`, goes on. A signal ends it as a
/// failure, so that no half-written file stays.
fn show_progress(
    archive: &Archive,
    rows: usize,
    snapshots: usize,
    view: Rectangle,
    is_quiet: bool,
) {
    let each = match archive.world {
        World::Lattice { .. } => view.cells().size.cells(),
        World::Bots { count, .. } => count,
    };
    let (total, mut done) = (rows as f64 + snapshots as f64 * each as f64, 0);
    let (interrupt, mut meter) = (Interrupt::on_signals(), (!is_quiet).then(Meter::new));
    archive.report_to(move |items| {
        let share = (done as f64 / total).min(1.0);
        done += items;
        if let Some(meter) = meter.as_mut().filter(|_| share > 0.0) {
            meter.show(share, |elapsed| {
                let left = elapsed.as_secs_f64() * (1.0 - share) / share;
                format!("{:.0}% read, {} left", 100.0 * share, text::duration(left))
            });
        }
        meter.take_if(|_| done as f64 >= total);
        if interrupt.is_raised() {
            Err(Error::Failed("stopped by a signal".to_owned()))
        } else {
            Ok(())
        }
    });
}
