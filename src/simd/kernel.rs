//! The choice between a model's reference implementation and its vector kernels.

use super::Isa;
use crate::error::{Result, refuse};

/// The code that computes the steps. All kernels give the same bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Reference,
    Vector(Isa),
}

impl Kernel {
    /// The values that the setting `kernel` accepts. No one processor can run them all.
    pub const NAMES: [&str; 6] = ["auto", "reference", "portable", "avx2", "avx512", "neon"];

    /// The kernels that this processor can run, the slowest first.
    pub fn available() -> impl Iterator<Item = Kernel> {
        [Self::Reference].into_iter().chain(Isa::available().map(Self::Vector))
    }

    pub fn named(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("auto") {
            return Ok(Self::Vector(Isa::widest()));
        }
        let Some(kernel) =
            Self::available().find(|kernel| kernel.name().eq_ignore_ascii_case(name))
        else {
            let names: Vec<&str> = Self::available().map(Self::name).collect();
            refuse!(
                "this processor cannot run `kernel` {name}; use auto or one of {}, which all give \
                 the same results",
                names.join(", ")
            );
        };
        Ok(kernel)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Reference => "reference",
            Self::Vector(isa) => isa.name(),
        }
    }
}
