//! The operations of a formula. The functions are those of the `libm` crate, which is plain Rust, so
//! no system's library decides a bit. Any operation on NaN gives NaN, even a comparison or `min`.

/// Two values that depend on the cells are taken to be equal if they differ by at most this share.
/// Else rounding would break ties between payoffs such as 3 * 0.1 and 0.3.
const TIE: f64 = 1e-12;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unary {
    Sin,
    Cos,
    Exp,
    Floor,
    Abs,
    Sqrt,
    Log,
    Tanh,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    /// A sum with a side that depends on the cells. It is 0 if the sides cancel but for a [`TIE`].
    Total,
    /// The same for a difference.
    Lead,
    Multiply,
    Divide,
    /// A division whose denominator depends on the cells. Here 0/0 is 0.
    Ratio,
    /// The remainder, which has the sign of the divisor.
    Modulo,
    Power,
    Min,
    Max,
    Compare(Comparison),
}

/// A comparison is 1 where it holds, and 0 elsewhere.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

/// A way to make one value of the values at all of a site's neighbours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fold {
    Sum,
    Most,
    Least,
}

impl Unary {
    pub fn of(self, x: f64) -> f64 {
        match self {
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Exp => libm::exp(x),
            Self::Floor => x.floor(),
            Self::Abs => x.abs(),
            Self::Sqrt => x.sqrt(),
            Self::Log => libm::log(x),
            Self::Tanh => libm::tanh(x),
        }
    }
}

#[inline]
fn total(a: f64, b: f64) -> f64 {
    if (a + b).abs() < TIE * a.abs() { 0.0 } else { a + b }
}

impl Binary {
    #[inline]
    pub fn of(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Total => total(a, b),
            Self::Lead => total(a, -b),
            Self::Multiply => a * b,
            Self::Ratio if a == 0.0 && b == 0.0 => 0.0,
            Self::Divide | Self::Ratio => a / b,
            Self::Modulo => match libm::fmod(a, b) {
                rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            },
            Self::Power => libm::pow(a, b),
            Self::Min if a < b => a,
            Self::Max if a > b => a,
            Self::Min | Self::Max => b,
            Self::Compare(comparison) => comparison.holds(a, b).into(),
        }
    }
}

impl Comparison {
    pub fn holds(self, a: f64, b: f64) -> bool {
        match self {
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Greater => a > b,
            Self::AtLeast => a >= b,
            Self::Equal => a == b,
            Self::Unequal => a != b,
        }
    }
}

impl Fold {
    /// The result for these `values`, or 0 if there are none. They are sorted first, so that not even
    /// the rounding of a sum depends on the neighbours' directions.
    #[inline]
    pub fn of(self, values: &mut [f64]) -> f64 {
        if values.iter().any(|value| value.is_nan()) {
            return f64::NAN;
        }
        values.sort_unstable_by(f64::total_cmp);
        match self {
            Self::Sum => values.iter().fold(0.0, |sum, &value| total(sum, value)),
            Self::Most => values.last().copied().unwrap_or(0.0),
            Self::Least => values.first().copied().unwrap_or(0.0),
        }
    }

    /// The operation that joins two of the values.
    pub fn operation(self) -> Binary {
        match self {
            Self::Sum => Binary::Total,
            Self::Most => Binary::Max,
            Self::Least => Binary::Min,
        }
    }
}
