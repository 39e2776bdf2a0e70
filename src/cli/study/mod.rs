//! The commands that read a run file or a sweep. None of them starts MPI.

pub mod analyze;
pub mod export;
pub mod info;
pub mod movie;
mod output;
pub mod plot;

use crate::error::{Error, Result};
use crate::geometry::{Rectangle, Region};
use crate::render::selection::{self, some_rows};
use crate::render::{step_noun, title};
use crate::store::StoredRun;
use crate::text;
use crate::view::ProgressBar;
use crate::view::terminal::Channel;
use crate::world::World;

/// Opens a run file, and refuses a sweep.
fn open(name: &str) -> Result<StoredRun> {
    super::sweep::refuse_sweep(name, "a sweep keeps no snapshots, so replay one of its rows")?;
    StoredRun::open(name)
}

fn print(text: &str) -> Result<()> {
    Channel::Output.write(text)
}

/// Shows progress while the command reads a number of `rows`, and a number of `snapshots`: a `window` of one
/// layer of each, or else all of it.
/// From here on a signal makes the reading fail, so that no half-written file is left behind.
fn show_progress(
    stored: &StoredRun,
    rows: usize,
    snapshots: usize,
    window: Option<Rectangle>,
    quiet: bool,
) {
    let snapshot_items = match (stored.world, window) {
        (World::Lattice { .. }, Some(window)) => Region::of_rectangle(window, 0).size.cells(),
        (world, _) => world.entries(),
    };
    let (total, mut done) = (rows as f64 + snapshots as f64 * snapshot_items as f64, 0);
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
