//! A rate as a tree of operations. Its leaves are numbers and *terms*, whose values come from
//! outside: from the time, the parameters or the cells.

mod interval;
mod operations;

pub use self::interval::Interval;
pub use self::operations::{Binary, Comparison, Fold, Unary};

#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Number(f64),
    Unary(Unary, Box<Self>),
    Binary(Binary, Box<[Self; 2]>),
    /// A condition, the value where that is not 0, and the value where it is.
    If(Box<[Self; 3]>),
    /// The time in generations, and the length of the text from this `t` on, by which a message
    /// finds its column.
    Time(usize),
    /// A parameter's name, and the length of the text from that name on.
    Parameter(String, usize),
    /// A value for each class of habitat. The site's class decides.
    ByClass(Vec<f64>),
    /// Whether the site is in this state.
    Is(u8),
    /// The share of all sites that are in this state.
    Share(u8),
    /// The operand is evaluated at each of the site's neighbours.
    Fold(Fold, Box<Self>),
    /// The operand is evaluated at the neighbour that the site has picked.
    Other(Box<Self>),
    /// Stands for a part that has been taken out, by its place in a list of such parts.
    Input(usize),
}

impl Expression {
    pub fn binary(operation: Binary, left: Self, right: Self) -> Self {
        Self::Binary(operation, Box::new([left, right]))
    }

    /// An `operation` as a user writes it. Where the cells take part, 0/0 is 0, and values that differ
    /// only by rounding are equal.
    pub fn written(operation: Binary, left: Self, right: Self) -> Self {
        let is_below = right.has(Self::is_of_cells);
        let operation = match operation {
            Binary::Divide if is_below => Binary::Ratio,
            _ if !is_below && !left.has(Self::is_of_cells) => operation,
            Binary::Add => Binary::Total,
            Binary::Subtract => Binary::Lead,
            Binary::Compare(_) => {
                let lead = Self::binary(Binary::Lead, left, right);
                return Self::binary(operation, lead, Self::Number(0.0));
            }
            _ => operation,
        };
        Self::binary(operation, left, right)
    }

    /// A `fold` over the neighbours. Constant factors are moved out of a sum, since what is left is
    /// often a whole number, whose sums are exact and few.
    fn folded(fold: Fold, operand: Self) -> Self {
        use Binary::{Divide, Multiply, Ratio};
        let is_factor = |part: &Self| part.number().is_some_and(f64::is_normal);
        match (fold, operand) {
            (Fold::Sum, Self::Binary(Multiply, sides)) if is_factor(&sides[0]) => {
                let [factor, rest] = *sides;
                Self::binary(Multiply, factor, Self::folded(fold, rest))
            }
            (Fold::Sum, Self::Binary(operation @ (Multiply | Divide | Ratio), sides))
                if is_factor(&sides[1]) =>
            {
                let [rest, factor] = *sides;
                Self::binary(operation, Self::folded(fold, rest), factor)
            }
            (_, operand) => Self::Fold(fold, Box::new(operand)),
        }
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(value) = self { Some(*value) } else { None }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Unary(_, operand) | Self::Fold(_, operand) | Self::Other(operand) => {
                std::slice::from_ref(operand)
            }
            Self::Binary(_, operands) => &operands[..],
            Self::If(operands) => &operands[..],
            _ => &[],
        }
    }

    /// The expression and all its subexpressions, the outer ones first.
    pub fn parts(&self) -> Vec<&Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&part) = all.get(next) {
            all.extend(part.operands());
            next += 1;
        }
        all
    }

    /// Whether any of its [`Expression::parts`] passes a `test`.
    pub fn has(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.has(test))
    }

    /// The greatest number of parts within each other that pass a `test`.
    pub fn nesting(&self, test: fn(&Self) -> bool) -> usize {
        let within = self.operands().iter().map(|operand| operand.nesting(test)).max();
        usize::from(test(self)) + within.unwrap_or(0)
    }

    pub fn is_fold(&self) -> bool {
        matches!(self, Self::Fold(..))
    }

    pub fn is_other(&self) -> bool {
        matches!(self, Self::Other(_))
    }

    pub fn is_share(&self) -> bool {
        matches!(self, Self::Share(_))
    }

    /// Whether it is a term whose value comes from the cells.
    pub fn is_of_cells(&self) -> bool {
        matches!(self, Self::Is(_) | Self::Share(_) | Self::Fold(..) | Self::Other(_))
    }

    /// The number of steps to the farthest cell that it reads.
    pub fn reach(&self) -> usize {
        self.nesting(|part| part.is_fold() || part.is_other())
    }

    /// The place of each `t`, as the length of the text from there on.
    pub fn times(&self) -> impl Iterator<Item = usize> {
        let place = |part: &Self| if let Self::Time(rest) = part { Some(*rest) } else { None };
        self.parts().into_iter().filter_map(place)
    }

    pub fn depends_on_time(&self) -> bool {
        self.has(|part| matches!(part, Self::Time(_)))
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
        let may_be_zero = |side: &Self| {
            (side.depends_on_time() || side.has(Self::is_of_cells)) && !side.never_rests()
        };
        match self {
            Self::Time(_) => true,
            Self::Unary(Unary::Floor, _) | Self::Binary(Binary::Compare(_), _) => false,
            Self::Unary(_, operand) => operand.never_rests(),
            Self::Binary(Binary::Min | Binary::Max, sides) => sides.iter().all(Self::never_rests),
            Self::Binary(Binary::Multiply, sides) if sides.iter().any(may_be_zero) => false,
            Self::Binary(_, sides) => sides.iter().any(Self::never_rests),
            _ => false,
        }
    }

    /// A copy in which the outermost parts that have a `substitute` are replaced by it. Every
    /// operation on numbers then becomes a number.
    pub fn replaced(&self, substitute: &mut dyn FnMut(&Self) -> Option<Self>) -> Self {
        if let Some(new) = substitute(self) {
            return new;
        }
        let mut operand = |place: usize| self.operands()[place].replaced(substitute);
        match self {
            Self::Unary(operation, _) => match operand(0) {
                Self::Number(x) => Self::Number(operation.of(x)),
                x => Self::Unary(*operation, Box::new(x)),
            },
            Self::Binary(operation, _) => match (operand(0), operand(1)) {
                (Self::Number(a), Self::Number(b)) => Self::Number(operation.of(a, b)),
                (left, right) => Self::binary(*operation, left, right),
            },
            Self::If(_) => match operand(0) {
                Self::Number(x) if x.is_nan() => Self::Number(x),
                Self::Number(x) => operand(1 + usize::from(x == 0.0)),
                condition => Self::If(Box::new([condition, operand(1), operand(2)])),
            },
            Self::Fold(fold, _) => Self::folded(*fold, operand(0)),
            Self::Other(_) => match operand(0) {
                number @ Self::Number(_) => number,
                x => Self::Other(Box::new(x)),
            },
            leaf => leaf.clone(),
        }
    }

    /// The same expression with the `value` of each parameter in place of its name.
    pub fn bound(&self, value: &impl Fn(&str) -> Self) -> Self {
        self.replaced(&mut |part| match part {
            Self::Parameter(name, _) => Some(value(name)),
            _ => None,
        })
    }

    /// The [`Expression::Input`] that stands for it. It is added to the `inputs` if it is new.
    pub fn input_among(&self, inputs: &mut Vec<Self>) -> Self {
        Self::Input(inputs.iter().position(|input| input == self).unwrap_or_else(|| {
            inputs.push(self.clone());
            inputs.len() - 1
        }))
    }

    /// The value, given that of each outermost `term`.
    pub fn value(&self, term: &impl Fn(&Self) -> f64) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Unary(operation, operand) => operation.of(operand.value(term)),
            Self::Binary(operation, sides) => {
                operation.of(sides[0].value(term), sides[1].value(term))
            }
            Self::If(operands) => match operands[0].value(term) {
                condition if condition.is_nan() => condition,
                condition => operands[1 + usize::from(condition == 0.0)].value(term),
            },
            _ => term(self),
        }
    }

    /// The value at a `time`. Any other term is NaN.
    pub fn at(&self, time: f64) -> f64 {
        self.value(&|term| if let Self::Time(_) = term { time } else { f64::NAN })
    }

    /// The value, given those of its `inputs`. Any other term is NaN.
    pub fn with_inputs(&self, inputs: &[f64]) -> f64 {
        self.value(&|term| if let Self::Input(place) = term { inputs[*place] } else { f64::NAN })
    }
}
