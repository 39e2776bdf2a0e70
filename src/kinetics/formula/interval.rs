//! Interval arithmetic: bounds on a formula, from bounds on its terms.
//!
//! The bounds may be far wider than the values, since each term varies by itself, but they close in
//! as the terms' bounds do. They are not rounded outwards, so they may miss a value by its last bit.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::{Binary, Comparison, Expression, Unary};

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// Whether a comparison or a `floor` may make the value jump.
    pub may_jump: bool,
}

const UNBOUNDED: Interval = Interval::UNBOUNDED;

impl Interval {
    pub const UNBOUNDED: Self =
        Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_jump: false };

    /// The smallest interval that holds the `values`. It is unbounded if one of them is NaN.
    pub fn around<const N: usize>(values: [f64; N]) -> Self {
        if values.iter().any(|value| value.is_nan()) {
            return UNBOUNDED;
        }
        let low = values.into_iter().fold(f64::INFINITY, f64::min);
        Self { low, high: values.into_iter().fold(low, f64::max), may_jump: false }
    }

    pub fn is_constant(self) -> bool {
        self.low == self.high
    }

    pub fn is_zero(self) -> bool {
        self.low == 0.0 && self.high == 0.0
    }

    /// The smallest interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self::around([self.low, self.high, other.low, other.high])
    }

    /// Bounds on an `operation` of a value in this interval and one in the `other`.
    pub fn combined(self, operation: Binary, other: Self) -> Self {
        binary(operation, self, other).jumping(self.may_jump || other.may_jump)
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The same bounds, for a value that jumps if `may_jump` and if it changes at all.
    fn jumping(self, may_jump: bool) -> Self {
        Self { may_jump: (self.may_jump || may_jump) && !self.is_constant(), ..self }
    }
}

impl Expression {
    /// Bounds on the values. A part that has `known` bounds is not looked into, and a term that has
    /// none is unbounded.
    pub fn bounds(&self, known: &impl Fn(&Self) -> Option<Interval>) -> Interval {
        known(self).unwrap_or_else(|| match self {
            Self::Number(number) => Interval::around([*number]),
            Self::Unary(operation, operand) => {
                let x = operand.bounds(known);
                unary(*operation, x).jumping(x.may_jump)
            }
            Self::Binary(operation, sides) => {
                sides[0].bounds(known).combined(*operation, sides[1].bounds(known))
            }
            Self::If(operands) => match operands[0].bounds(known) {
                condition if condition.is_zero() => operands[2].bounds(known),
                condition if !condition.contains(0.0) => operands[1].bounds(known),
                _ => operands[1].bounds(known).hull(operands[2].bounds(known)).jumping(true),
            },
            _ => UNBOUNDED,
        })
    }

    /// Bounds on the values at these `times`.
    pub fn over(&self, times: Interval) -> Interval {
        self.bounds(&|part| matches!(part, Self::Time(_)).then_some(times))
    }
}

fn unary(operation: Unary, x: Interval) -> Interval {
    // A negative argument of these is refused where it is met, so here it comes from wide bounds.
    let low = if matches!(operation, Unary::Sqrt | Unary::Log) { x.low.max(0.0) } else { x.low };
    let ends = Interval::around([low, x.high].map(|end| operation.of(end)));
    let crest = match operation {
        Unary::Abs if x.contains(0.0) => return Interval::around([0.0, ends.high]),
        Unary::Exp | Unary::Abs | Unary::Sqrt | Unary::Log | Unary::Tanh => return ends,
        Unary::Floor => return ends.jumping(true),
        Unary::Sin => FRAC_PI_2,
        Unary::Cos => 0.0,
    };
    let reaches = |phase: f64| ((x.low - phase) / TAU).ceil() <= ((x.high - phase) / TAU).floor();
    let low = if reaches(crest + TAU / 2.0) { -1.0 } else { ends.low };
    Interval::around([low, if reaches(crest) { 1.0 } else { ends.high }])
}

/// Away from a zero of a divisor or of a base, every operation has its extremes at the corners.
fn binary(operation: Binary, a: Interval, b: Interval) -> Interval {
    let corners = |a: Interval| {
        let pairs = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        // An infinite end stands for any large number, which a factor of 0 makes 0.
        let is_zero = |a: f64, b: f64| operation == Binary::Multiply && (a == 0.0 || b == 0.0);
        Interval::around(pairs.map(|(a, b)| if is_zero(a, b) { 0.0 } else { operation.of(a, b) }))
    };
    match operation {
        Binary::Ratio if a.is_zero() => a,
        Binary::Divide | Binary::Ratio if b.contains(0.0) => UNBOUNDED,
        Binary::Modulo => match unary(Unary::Floor, binary(Binary::Divide, a, b)) {
            turns if turns.is_constant() => corners(a),
            _ => Interval::around([0.0, b.low, b.high]).jumping(true),
        },
        Binary::Power if b.is_constant() && b.low.fract() == 0.0 => match a.contains(0.0) {
            true if b.low < 0.0 => UNBOUNDED,
            true => Interval::around([a.low, 0.0, a.high].map(|base| operation.of(base, b.low))),
            false => corners(a),
        },
        // The sign of a negative base's power changes with each whole exponent.
        Binary::Power if a.low < 0.0 && !b.is_constant() => {
            let highest = corners(unary(Unary::Abs, a)).high;
            Interval::around([-highest, highest])
        }
        // Any other power of a negative base is refused where it is met.
        Binary::Power => corners(Interval { low: a.low.max(0.0), ..a }),
        Binary::Compare(Comparison::Equal | Comparison::Unequal)
            if a.low <= b.high && b.low <= a.high && !(a.is_constant() && b.is_constant()) =>
        {
            Interval::around([0.0, 1.0]).jumping(true)
        }
        Binary::Compare(_) => corners(a).jumping(true),
        _ => corners(a),
    }
}
