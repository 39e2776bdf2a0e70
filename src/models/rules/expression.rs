//! A rate as a tree of operations, and its value. The functions are those of the `libm` crate, which
//! is plain Rust, so no system's library decides a bit.

#[derive(Debug, Clone)]
pub enum Expression {
    Number(f64),
    /// The time in generations, and the length of the text from this `t` on, by which a message
    /// finds its column.
    Time(usize),
    /// A parameter's name, and the length of the text from that name on.
    Parameter(String, usize),
    Unary(Unary, Box<Self>),
    Binary(Binary, Box<[Self; 2]>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unary {
    Sin,
    Cos,
    Exp,
    Floor,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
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

#[derive(Clone, Copy)]
pub enum Function {
    OfOne(Unary),
    /// A function of two or more arguments, which is folded over them from left to right.
    OfMany(Binary),
}

pub const FUNCTIONS: [(&str, Function); 6] = [
    ("sin", Function::OfOne(Unary::Sin)),
    ("cos", Function::OfOne(Unary::Cos)),
    ("exp", Function::OfOne(Unary::Exp)),
    ("floor", Function::OfOne(Unary::Floor)),
    ("min", Function::OfMany(Binary::Min)),
    ("max", Function::OfMany(Binary::Max)),
];

/// Whether `name` is the time, a constant or a function.
pub fn is_built_in(name: &str) -> bool {
    ["t", "pi"].contains(&name) || FUNCTIONS.iter().any(|&(function, _)| function == name)
}

impl Unary {
    pub fn of(self, x: f64) -> f64 {
        match self {
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Exp => libm::exp(x),
            Self::Floor => x.floor(),
        }
    }
}

impl Binary {
    /// Any operation on NaN gives NaN, even a comparison, `min` or `max`.
    pub fn of(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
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

impl Expression {
    pub fn binary(operation: Binary, left: Self, right: Self) -> Self {
        Self::Binary(operation, Box::new([left, right]))
    }

    /// The expression and all its subexpressions.
    pub fn parts(&self) -> Vec<&Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&part) = all.get(next) {
            match part {
                Self::Unary(_, operand) => all.push(operand),
                Self::Binary(_, operands) => all.extend(&operands[..]),
                _ => {}
            }
            next += 1;
        }
        all
    }

    /// The place of each `t`, as the length of the text from there on.
    pub fn times(&self) -> impl Iterator<Item = usize> {
        let place = |part: &Self| if let Self::Time(rest) = part { Some(*rest) } else { None };
        self.parts().into_iter().filter_map(place)
    }

    pub fn depends_on_time(&self) -> bool {
        self.times().next().is_some()
    }

    /// A test for equality such as `t == 100`, which holds for an instant and so never matters.
    pub fn instant_test(&self) -> Option<&Self> {
        self.parts().into_iter().find(|part| match part {
            Self::Binary(Binary::Compare(Comparison::Equal | Comparison::Unequal), sides) => {
                sides.iter().any(Self::never_rests)
            }
            _ => false,
        })
    }

    /// Whether it compares the time or has it in a power, as `t <= 100` and `(-1)^t` do. Between
    /// whole times, these may mean something else than at them, or nothing.
    pub fn may_need_whole_time(&self) -> bool {
        self.parts().into_iter().any(|part| {
            matches!(part, Self::Binary(Binary::Compare(_) | Binary::Power, _))
                && part.depends_on_time()
        })
    }

    /// Whether its form shows that it is constant over no stretch of time.
    fn never_rests(&self) -> bool {
        let may_be_zero = |side: &Self| side.depends_on_time() && !side.never_rests();
        match self {
            Self::Time(_) => true,
            Self::Number(_) | Self::Parameter(..) => false,
            Self::Unary(Unary::Floor, _) | Self::Binary(Binary::Compare(_), _) => false,
            Self::Unary(_, operand) => operand.never_rests(),
            Self::Binary(Binary::Min | Binary::Max, sides) => sides.iter().all(Self::never_rests),
            Self::Binary(Binary::Multiply, sides) if sides.iter().any(may_be_zero) => false,
            Self::Binary(_, sides) => sides.iter().any(Self::never_rests),
        }
    }

    /// The same function of time, with each `parameter`'s value in place of its name. Every part
    /// that does not depend on time becomes a number.
    pub fn bound(&self, parameter: &impl Fn(&str) -> f64) -> Self {
        match self {
            Self::Number(_) | Self::Time(_) => self.clone(),
            Self::Parameter(name, _) => Self::Number(parameter(name)),
            Self::Unary(operation, operand) => match operand.bound(parameter) {
                Self::Number(x) => Self::Number(operation.of(x)),
                operand => Self::Unary(*operation, Box::new(operand)),
            },
            Self::Binary(operation, sides) => {
                match sides.each_ref().map(|side| side.bound(parameter)) {
                    [Self::Number(a), Self::Number(b)] => Self::Number(operation.of(a, b)),
                    [left, right] => Self::binary(*operation, left, right),
                }
            }
        }
    }

    /// The value at a `time`. A parameter that has not been [bound](Self::bound) is NaN.
    pub fn at(&self, time: f64) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Time(_) => time,
            Self::Parameter(..) => f64::NAN,
            Self::Unary(operation, operand) => operation.of(operand.at(time)),
            Self::Binary(operation, sides) => operation.of(sides[0].at(time), sides[1].at(time)),
        }
    }
}
