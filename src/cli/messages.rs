//! Errors as the command reports them: with flags for the names of settings, and an exit status.

use super::flags;
use crate::error::{Error, Message};
use crate::kinetics::Schedule;
use crate::settings::Settings;
use crate::view::terminal::{Channel, warn};

/// The exit statuses that users' scripts rely on.
pub mod status {
    use crate::error::Error;

    pub const DONE: u8 = 0;
    pub const FAILED: u8 = 1;
    pub const BAD_INPUT: u8 = 2;
    pub const INTERRUPTED: u8 = 75;

    pub fn of(error: &Error) -> u8 {
        match error {
            Error::Input(_) | Error::NoMemory { .. } => BAD_INPUT,
            Error::Failed(_) => FAILED,
        }
    }
}

/// Prints the `error`, and returns its exit status.
pub fn report(error: &Error) -> u8 {
    let text = match error {
        Error::NoMemory { message, on_cluster } => as_flags(message) + &as_flags(on_cluster),
        Error::Input(message) | Error::Failed(message) => as_flags(message),
    };
    let _ = Channel::Error.write(&format!("error: {text}\n"));
    status::of(error)
}

/// Spells each setting that a note names in backticks as its flag.
pub fn with_flags(note: &str) -> String {
    as_flags(&note.into())
}

fn as_flags(message: &Message) -> String {
    let is_flag = |key: &str| flags::all_keys().any(|flag| flag == key);
    message.spelled(|key| if is_flag(key) { format!("--{key}") } else { format!("`{key}`") })
}

/// The end of a job's first line, such as ", exact schedule". It is empty for a model without any.
pub fn named_schedules(schedules: &[Schedule]) -> String {
    let names = Vec::from_iter(schedules.iter().map(|schedule| schedule.name())).join(" or ");
    if names.is_empty() { names } else { format!(", {names} schedule") }
}

pub fn asks_for_accuracy(settings: &Settings) -> bool {
    settings.text("accuracy").is_some_and(|accuracy| accuracy != "1")
}

/// Warns unless one of the `schedules` has a time step. A check of convergence would otherwise
/// compare the exact schedule with itself.
pub fn warn_if_accuracy_is_idle(schedules: &[Schedule]) {
    if !schedules.iter().any(|schedule| schedule.solver().has_time_step()) {
        warn(
            "--accuracy has no effect, since this schedule is exact; it is for --schedule parallel",
        );
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_settings_become_flags() {
        let message = "`a`.h5 exists; add `force`, or lower `size`";
        assert_eq!(super::with_flags(message), "`a`.h5 exists; add --force, or lower --size");
    }
}
