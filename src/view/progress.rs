//! A bar on a terminal, or a plain line now and then in a log.
//!
//! The bar is drawn here because progress-bar crates measure standard error, which under `mpirun`
//! is a pipe even when the user is at a terminal.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::terminal::{Channel, notice};
use crate::error::Result;
use crate::model::Model;
use crate::models::Description;
use crate::run::{Observer, Standing};
use crate::text;

const REDRAW: Duration = Duration::from_millis(100);
/// Lines in a log come at growing intervals, from the first of these to the second.
const LOG_INTERVALS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

pub struct Progress<'a> {
    description: &'a Description,
    /// From this job's first step to the limit.
    steps: Range<u64>,
    on_terminal: bool,
    /// When the first step was done with.
    began: Instant,
    next_report: Duration,
}

impl<'a> Progress<'a> {
    pub fn new(description: &'a Description, steps: Range<u64>) -> Self {
        let on_terminal = Channel::Error.window().is_some();
        let next_report = if on_terminal { Duration::ZERO } else { LOG_INTERVALS[0] };
        Self { description, steps, on_terminal, began: Instant::now(), next_report }
    }

    fn report(&self, step: u64, elapsed: Duration) -> String {
        let Description { step_noun, work_noun, work_per_step, .. } = self.description;
        let steps_per_second = (step - self.steps.start) as f64 / elapsed.as_secs_f64().max(1e-9);
        format!(
            "{step_noun} {} of {}, {} {work_noun}s/s, {} left",
            text::grouped(step),
            text::grouped(self.steps.end),
            text::rate(steps_per_second * work_per_step),
            text::duration((self.steps.end - step) as f64 / steps_per_second)
        )
    }

    fn draw_bar(&self, step: u64, report: &str) {
        // The last column stays free, or the line would wrap.
        let columns = Channel::Error.window().map_or(0, |window| window.width - 1);
        let width = columns.saturating_sub(report.len() + 1).min(20);
        let full = (step as f64 / self.steps.end as f64 * width as f64) as usize;
        let line = format!("{}{} {report}", "█".repeat(full), "░".repeat(width - full));
        overwrite(&line.chars().take(columns).collect::<String>());
    }
}

fn overwrite(line: &str) {
    let _ = Channel::Error.draw(&format!("\r{line}\x1b[K"));
}

impl Observer for Progress<'_> {
    fn observe(&mut self, standing: &Standing, _: &dyn Model) -> Result<()> {
        let elapsed = self.began.elapsed();
        if standing.step == self.steps.start {
            self.began = Instant::now();
        } else if elapsed >= self.next_report && standing.stop.is_none() {
            let report = self.report(standing.step, elapsed);
            if self.on_terminal {
                self.draw_bar(standing.step, &report);
                self.next_report = elapsed + REDRAW;
            } else {
                notice(&report);
                self.next_report = elapsed + elapsed.min(LOG_INTERVALS[1]);
            }
        }
        Ok(())
    }
}

/// However the run ends, the summary or the error starts on a clean line.
impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if self.on_terminal {
            overwrite("");
        }
    }
}
