//! Progress reports: a bar on a terminal, or an occasional plain line in a log.
//!
//! The bar is drawn here because progress-bar crates measure standard error, which under `mpirun`
//! is a pipe even when the user is at a terminal.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::terminal::{Channel, notice};
use crate::error::Result;
use crate::models::Description;
use crate::simulation::{Looks, Observer, RunState};
use crate::text;
use crate::world::Model;

const REDRAW: Duration = Duration::from_millis(100);
/// The shortest and the longest interval between two lines in a log. The interval doubles each time.
const LOG_INTERVALS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

/// Shows how far any long work has come.
pub struct ProgressBar {
    on_terminal: bool,
    began: Instant,
    next_report: Duration,
}

impl ProgressBar {
    pub fn new() -> Self {
        let on_terminal = Channel::Error.window().is_some();
        let next_report = if on_terminal { Duration::ZERO } else { LOG_INTERVALS[0] };
        Self { on_terminal, began: Instant::now(), next_report }
    }

    /// If it is time to, shows the `share` that is done and a `report` made from the time so far.
    pub fn show(&mut self, share: f64, report: impl FnOnce(Duration) -> String) {
        let elapsed = self.began.elapsed();
        if elapsed < self.next_report {
            return;
        }
        if self.on_terminal {
            draw_bar(share, &report(elapsed));
            self.next_report = elapsed + REDRAW;
        } else {
            notice(&report(elapsed));
            self.next_report = elapsed + elapsed.min(LOG_INTERVALS[1]);
        }
    }
}

/// However the work ends, its result or its error starts on a clean line.
impl Drop for ProgressBar {
    fn drop(&mut self) {
        if self.on_terminal {
            overwrite("");
        }
    }
}

fn draw_bar(share: f64, report: &str) {
    // The last column stays free, or the line would wrap.
    let columns = Channel::Error.window().map_or(0, |window| window.width - 1);
    let width = columns.saturating_sub(report.len() + 1).min(20);
    let full = (share * width as f64) as usize;
    let line = format!("{}{} {report}", "█".repeat(full), "░".repeat(width - full));
    overwrite(&line.chars().take(columns).collect::<String>());
}

fn overwrite(line: &str) {
    let _ = Channel::Error.draw(&format!("\r{line}\x1b[K"));
}

/// The observer that shows a run's progress.
pub struct Progress<'a> {
    description: &'a Description,
    /// The steps from this job's first to the limit.
    steps: Range<u64>,
    bar: ProgressBar,
}

impl<'a> Progress<'a> {
    pub fn new(description: &'a Description, steps: Range<u64>) -> Self {
        Self { description, steps, bar: ProgressBar::new() }
    }
}

impl Observer for Progress<'_> {
    fn looks(&self) -> Looks {
        Box::new(|_| false)
    }

    fn observe(&mut self, &RunState { step, stop, .. }: &RunState, _: &dyn Model) -> Result<()> {
        let (Description { step_noun, work_noun, work_per_step, .. }, steps) =
            (self.description, &self.steps);
        if step == steps.start {
            self.bar.began = Instant::now();
        } else if stop.is_none() {
            self.bar.show(step as f64 / steps.end as f64, |elapsed| {
                let steps_per_second =
                    (step - steps.start) as f64 / elapsed.as_secs_f64().max(1e-9);
                format!(
                    "{step_noun} {} of {}, {} {work_noun}s/s, {} left",
                    text::grouped(step),
                    text::grouped(steps.end),
                    text::rate(steps_per_second * work_per_step),
                    text::duration((steps.end - step) as f64 / steps_per_second)
                )
            });
        }
        Ok(())
    }
}
