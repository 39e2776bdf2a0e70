//! Parses durations, as people and SLURM write them.

use std::time::Duration;

use toml::Value;

use super::values;

/// How often something is done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub enum Cadence {
    /// Every this many steps. 0 means never.
    Steps(u64),
    /// At this interval of wall-clock time.
    Time(Duration),
}

/// Parses a bare number as steps, and anything else as a [`duration`].
pub fn cadence(value: impl Into<Value>) -> Result<Cadence, String> {
    let value = value.into();
    let steps = values::whole(value.clone()).map(Cadence::Steps);
    (steps.or_else(|_| duration(value).map(Cadence::Time)))
        .map_err(|_| "write a number of steps, or a time such as 10m, 1h30m or 01:30:00".to_owned())
}

/// Parses a bare number of seconds.
pub fn seconds(value: Value) -> Result<Duration, String> {
    let duration =
        values::length_or_zero(value).ok().and_then(|s| Duration::try_from_secs_f64(s).ok());
    duration.ok_or_else(|| "write a number of seconds, 0 or more, such as 0.25".to_owned())
}

/// Parses a time with its unit, or in one of SLURM's forms. A bare number is refused: SLURM would
/// take it for minutes, and most programs for seconds.
pub fn duration(value: impl Into<Value>) -> Result<Duration, String> {
    // To `humantime`, a capital M would be months.
    let text = values::to_text(&value.into()).trim().to_lowercase();
    let duration = slurm_time(&text).or_else(|| humantime::parse_duration(&text).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| {
        "write a time above 0 with its unit, such as 90s, 1h30m, or as in SLURM 01:30:00".to_owned()
    })
}

/// Parses `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
fn slurm_time(text: &str) -> Option<Duration> {
    let units: &[u64] = match (text.matches('-').count(), text.matches(':').count()) {
        (0, 1) => &[60, 1],
        (0, 2) => &[3600, 60, 1],
        (1, 0..=2) if !text.split('-').next()?.contains(':') => &[86400, 3600, 60, 1],
        _ => return None,
    };
    let terms = text.split(['-', ':']).zip(units);
    let seconds = terms.map(|(field, unit)| Some(u64::from(field.parse::<u32>().ok()?) * unit));
    seconds.sum::<Option<u64>>().map(Duration::from_secs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_and_slurm_write_them() {
        for (text, seconds) in [
            ("1h30m", 5400.0),
            ("1H 30M", 5400.0),
            ("1.5h", 5400.0),
            ("90min", 5400.0),
            ("250ms", 0.25),
            ("01:30:00", 5400.0),
            ("1:30", 90.0),
            ("2-03", 183_600.0),
            ("2-03:04", 183_840.0),
            ("2-03:04:05", 183_845.0),
        ] {
            assert_eq!(duration(text), Ok(Duration::from_secs_f64(seconds)), "{text}");
        }
        for text in ["", "90", "0", "0s", "00:00", "-1h", "-5", "1:2:3:4", "1:2-3", "1:", "soon"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_bare_cadence_counts_steps() {
        assert_eq!(cadence("1e3"), Ok(Cadence::Steps(1000)));
        assert_eq!(cadence("10m"), Ok(Cadence::Time(Duration::from_secs(600))));
        assert!(cadence("2.5").is_err());
    }
}
