//! The farm on threads. The Python tests run it on MPI ranks, through the command.

use super::design::Design;
use super::threads::ThreadedSweep;
use crate::error::{Error, Result};
use crate::input::Files;
use crate::models::Kind;
use crate::parallel::Comm;
use crate::settings::{Settings, Variation};

/// The CSV of 70 runs at each point, of a model with these `settings` in TOML.
fn swept(
    (kind, settings, key, values): (Kind, &str, &str, &str),
    threads: usize,
    must_stop: impl Fn(u64) -> bool,
) -> Result<String> {
    let (settings, vary) =
        (Settings(settings.parse().unwrap()), Variation::new(key, &values.into()));
    let design = Design::new(kind, &settings, &[vary], 70, 1)?;
    let (sweep, _) = ThreadedSweep::new(&design, &|| Files::new(&Comm::single()), &|| false)?;
    Ok(String::from_utf8(sweep.run(threads, must_stop)?.csv()).unwrap())
}

#[test]
fn any_number_of_threads_gives_the_same_rows() {
    let settings = "size = 8\nsteps = 20\nmeasure = 'density'";
    let study = (Kind::Ecology, settings, "schedule", "parallel,ensemble");
    let alone = swept(study, 1, |_| false).unwrap();
    assert_eq!(alone.lines().count(), 1 + 2 * 70);
    for threads in [2, 9] {
        assert_eq!(swept(study, threads, |_| false).unwrap(), alone);
    }
}

#[test]
fn progress_is_reported_during_endless_runs_and_a_stop_ends_them() {
    // The first task is the only one that ends before both threads are busy for ever.
    let study = (Kind::Grid, "size = 8\nstop = 'never'", "steps", "1,1e15,2e15");
    assert_eq!(swept(study, 2, |done| done == 1).unwrap().lines().count(), 2);
}

#[test]
fn a_run_that_fails_stops_the_other_threads_and_names_its_point() {
    // Rules this long are checked only a little way ahead, so the negative rate is found in the run.
    let padding = format!("'A -> A @ 1{}', ", "+0*t".repeat(120)).repeat(20);
    let rules = format!("rule = [{padding}'A -> 0 @ 0*(t > 0) - k*(t >= 1200)']");
    let settings = format!("size = 4\nsteps = 1e15\nstop = 'never'\n{rules}");
    let error = swept((Kind::Rules, &settings, "k", "0,1"), 3, |_| false).unwrap_err();
    let Error::Failed(message) = &error else { panic!("it was refused at once: {error}") };
    assert!(message.to_string().starts_with("at k=1: "), "{error}");
}
