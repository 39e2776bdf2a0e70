//! The commands that read a run file or a sweep. None of them starts MPI.

pub mod analyze;
pub mod export;
pub mod info;
pub mod movie;
mod output;
pub mod plot;
mod selection;

use std::ops::Range;

use self::selection::Steps;
use crate::error::{Error, Result, refuse};
use crate::geometry::Rectangle;
use crate::models::Kind;
use crate::render::Subject;
use crate::store::StoredRun;
use crate::text;
use crate::view::ProgressBar;
use crate::view::terminal::Channel;
use crate::world::World;

fn open(name: &str) -> Result<StoredRun> {
    super::sweep::refuse_sweep(name, "a sweep keeps no snapshots, so replay one of its rows")?;
    StoredRun::open(name)
}

fn print(text: &str) -> Result<()> {
    Channel::Output.write(text)
}

fn step_noun(stored: &StoredRun) -> &'static str {
    Kind::named(&stored.metadata.header.model).map_or("step", Kind::step_noun)
}

/// `grid 1024x1024, seed 7`
fn title(stored: &StoredRun) -> String {
    let header = &stored.metadata.header;
    format!("{} {}, seed {}", text::printable(&header.model), stored.world.extent(), header.seed)
}

fn subject(stored: &StoredRun, view: Rectangle) -> Subject<'_> {
    Subject {
        stored,
        view,
        title: title(stored),
        step_noun: step_noun(stored),
        is_against_time: false,
    }
}

/// The rows of the series that `steps` selects. Fails if there are none.
fn some_rows(stored: &StoredRun, steps: &Steps) -> Result<Range<usize>> {
    let (rows, name) = (stored.rows_of(&steps.range())?, &stored.paths.name);
    match stored.last_row()? {
        None => refuse!("{name} has no step in it yet; wait for its job, or resume it"),
        Some((last, _)) if rows.is_empty() => {
            refuse!("{name} has no row among those --steps; its series goes from 0 to {last}")
        }
        Some(_) => Ok(rows),
    }
}

/// Shows progress while so many rows, and snapshots of a `view`, are read. A signal ends that as
/// a failure, so that no half-written file stays.
fn show_progress(stored: &StoredRun, rows: usize, snapshots: usize, view: Rectangle, quiet: bool) {
    let each = match stored.world {
        World::Lattice { .. } => view.cells().size.cells(),
        World::Bots { count, .. } => count,
    };
    let (total, mut done) = (rows as f64 + snapshots as f64 * each as f64, 0);
    let (interrupt, mut progress) =
        (super::process::interrupt_on_signals(), (!quiet).then(ProgressBar::new));
    stored.set_progress_callback(move |items| {
        let share = (done as f64 / total).min(1.0);
        done += items;
        if let Some(progress) = progress.as_mut().filter(|_| share > 0.0) {
            progress.show(share, |elapsed| {
                let left = elapsed.as_secs_f64() * (1.0 - share) / share;
                format!("{:.0}% read, {} left", 100.0 * share, text::duration(left))
            });
        }
        progress.take_if(|_| done as f64 >= total);
        match interrupt.is_raised() {
            true => Err(Error::failed("stopped by a signal".to_owned())),
            false => Ok(()),
        }
    });
}
