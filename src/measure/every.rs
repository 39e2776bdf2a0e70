//! The steps at which something is measured or stored.

use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A set of steps, which always includes step 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Every {
    /// The multiples of a number. `Steps(0)` is step 0 alone.
    Steps(u64),
    /// The whole numbers nearest to 10^(k/10).
    Log,
    /// One step at random from each `stretch` of steps, the first of which begins at step 1. Every
    /// step is as likely as any other, so a mean over these cannot lock onto a period of the model.
    Sampled { stretch: u64, key: u64 },
}

/// The step that is drawn from the stretch with this `number`. Stretches are numbered from 0.
fn sample(stretch: u64, key: u64, number: u64) -> u64 {
    let word = xxh3_64_with_seed(&number.to_le_bytes(), key);
    let offset = ((u128::from(word) * u128::from(stretch)) >> 64) as u64;
    number.saturating_mul(stretch).saturating_add(1 + offset)
}

static LOG_STEPS: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let powers = (0..190).map(|k| libm::pow(10.0, f64::from(k) / 10.0).round() as u64);
    let mut steps = Vec::from_iter([0].into_iter().chain(powers));
    steps.dedup();
    steps
});

impl Every {
    pub fn has(self, step: u64) -> bool {
        match self {
            Self::Steps(every) => step.is_multiple_of(every),
            Self::Log => LOG_STEPS.binary_search(&step).is_ok(),
            Self::Sampled { stretch, key } => {
                step == 0 || step == sample(stretch, key, (step - 1) / stretch)
            }
        }
    }

    /// The set's first step after `step`, or `u64::MAX` if there is none.
    pub fn after(self, step: u64) -> u64 {
        let next = match self {
            Self::Steps(every) => step.checked_rem(every).map(|past| step - past + every),
            Self::Log => LOG_STEPS.get(self.before(step + 1) as usize).copied(),
            Self::Sampled { stretch, key } => Some(sample(stretch, key, self.before(step + 1) - 1)),
        };
        next.unwrap_or(u64::MAX)
    }

    /// The number of the set's steps that are below `step`.
    pub fn before(self, step: u64) -> u64 {
        match self {
            Self::Steps(0) => step.min(1),
            Self::Steps(every) => step.div_ceil(every),
            Self::Log => LOG_STEPS.partition_point(|&other| other < step) as u64,
            Self::Sampled { .. } if step == 0 => 0,
            Self::Sampled { stretch, key } => {
                let number = (step - 1) / stretch;
                1 + number + u64::from(sample(stretch, key, number) < step)
            }
        }
    }

    /// The set's steps below the `last`, and then the `last` itself.
    pub fn through(self, last: u64) -> impl Iterator<Item = u64> {
        let next = move |&step: &u64| (step < last).then(|| self.after(step).min(last));
        std::iter::successors(Some(0), next)
    }
}

impl serde::Serialize for Every {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Steps(every) | Self::Sampled { stretch: every, .. } => {
                output.serialize_u64(every)
            }
            Self::Log => output.serialize_str("log"),
        }
    }
}
