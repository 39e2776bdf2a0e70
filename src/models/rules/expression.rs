//! A rate as a tree of operations, and its value. The functions are those of the `libm` crate, which
//! is plain Rust, so no system's library decides a bit.

#[derive(Debug, Clone)]
pub enum Expression {
    Number(f64),
    /// The generations done so far.
    Time,
    /// A parameter's name, and the length of the text from that name on, by which a message finds
    /// its column.
    Parameter(String, usize),
    Unary(fn(f64) -> f64, Box<Self>),
    Binary(fn(f64, f64) -> f64, Box<[Self; 2]>),
}

#[derive(Clone, Copy)]
pub enum Function {
    OfOne(fn(f64) -> f64),
    /// A function of two or more arguments, which is folded over them from left to right.
    OfMany(fn(f64, f64) -> f64),
}

pub const FUNCTIONS: [(&str, Function); 6] = [
    ("sin", Function::OfOne(libm::sin)),
    ("cos", Function::OfOne(libm::cos)),
    ("exp", Function::OfOne(libm::exp)),
    ("floor", Function::OfOne(f64::floor)),
    ("min", Function::OfMany(|a, b| if a < b { a } else { b })),
    ("max", Function::OfMany(|a, b| if a > b { a } else { b })),
];

/// Whether `name` is the time, a constant or a function.
pub fn is_built_in(name: &str) -> bool {
    ["t", "pi"].contains(&name) || FUNCTIONS.iter().any(|&(function, _)| function == name)
}

impl Expression {
    pub fn binary(operation: fn(f64, f64) -> f64, left: Self, right: Self) -> Self {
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

    pub fn depends_on_time(&self) -> bool {
        self.parts().iter().any(|part| matches!(part, Self::Time))
    }

    /// The value at a `time`. Any operation on NaN gives NaN, even a comparison, `min` or `max`.
    pub fn value(&self, time: f64, parameter: &impl Fn(&str) -> f64) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Time => time,
            Self::Parameter(name, _) => parameter(name),
            Self::Unary(operation, operand) => operation(operand.value(time, parameter)),
            Self::Binary(operation, operands) => {
                match operands.each_ref().map(|operand| operand.value(time, parameter)) {
                    [a, b] if a.is_nan() || b.is_nan() => f64::NAN,
                    [a, b] => operation(a, b),
                }
            }
        }
    }
}
