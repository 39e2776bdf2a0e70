//! The steps at which something is taken.

use std::sync::LazyLock;

/// Step 0 is always among them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Every {
    /// The multiples. With 0, no other.
    Steps(u64),
    /// The whole numbers nearest to 10^(k/10).
    Log,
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
        }
    }

    /// The first after `step`, or else the highest number.
    pub fn after(self, step: u64) -> u64 {
        let next = match self {
            Self::Steps(every) => step.checked_rem(every).map(|own| step - own + every),
            Self::Log => LOG_STEPS.get(self.before(step + 1) as usize).copied(),
        };
        next.unwrap_or(u64::MAX)
    }

    /// How many are below `step`.
    pub fn before(self, step: u64) -> u64 {
        match self {
            Self::Steps(0) => step.min(1),
            Self::Steps(every) => step.div_ceil(every),
            Self::Log => LOG_STEPS.partition_point(|&own| own < step) as u64,
        }
    }

    /// Those below the `last`, and that.
    pub fn through(self, last: u64) -> impl Iterator<Item = u64> {
        let next = move |&step: &u64| (step < last).then(|| self.after(step).min(last));
        std::iter::successors(Some(0), next)
    }
}

impl serde::Serialize for Every {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Steps(every) => output.serialize_u64(every),
            Self::Log => output.serialize_str("log"),
        }
    }
}
