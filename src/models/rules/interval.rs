//! Interval arithmetic: bounds on a rate over a stretch of time.
//!
//! The bounds may be far wider than the values, since each `t` varies by itself, but they close in
//! as the stretch shrinks. They are not rounded outwards, so they may miss a value by its last bit.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::expression::{Binary, Comparison, Expression, Unary};

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    /// Whether a comparison or a `floor` may make the value jump.
    pub may_jump: bool,
}

const UNBOUNDED: Interval =
    Interval { low: f64::NEG_INFINITY, high: f64::INFINITY, may_jump: false };

impl Interval {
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

    fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The same bounds, for a value that jumps if `may_jump` and if it changes at all.
    fn jumping(self, may_jump: bool) -> Self {
        Self { may_jump: (self.may_jump || may_jump) && !self.is_constant(), ..self }
    }
}

impl Expression {
    /// Bounds on the values at these `times`.
    pub fn over(&self, times: Interval) -> Interval {
        match self {
            Self::Number(number) => Interval::around([*number]),
            Self::Time(_) => times,
            Self::Parameter(..) => UNBOUNDED,
            Self::Unary(operation, operand) => {
                let x = operand.over(times);
                unary(*operation, x).jumping(x.may_jump)
            }
            Self::Binary(operation, sides) => {
                let [a, b] = sides.each_ref().map(|side| side.over(times));
                binary(*operation, a, b).jumping(a.may_jump || b.may_jump)
            }
        }
    }
}

fn unary(operation: Unary, x: Interval) -> Interval {
    let ends = Interval::around([x.low, x.high].map(|end| operation.of(end)));
    let crest = match operation {
        Unary::Exp => return ends,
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
        Interval::around(pairs.map(|(a, b)| operation.of(a, b)))
    };
    match operation {
        Binary::Divide if b.contains(0.0) => UNBOUNDED,
        Binary::Power if b.is_constant() && b.low.fract() == 0.0 => match a.contains(0.0) {
            true if b.low < 0.0 => UNBOUNDED,
            true => Interval::around([a.low, 0.0, a.high].map(|base| operation.of(base, b.low))),
            false => corners(a),
        },
        // The sign of a negative base's power changes with each whole exponent.
        Binary::Power if a.high < 0.0 => UNBOUNDED,
        // A negative base is refused where it is met, so here it can only come from wide bounds.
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
