//! The parser of a rate: its operators, functions, terms and names.

use std::cell::Cell;
use std::collections::BTreeMap;

use winnow::Parser;
use winnow::ascii::float;
use winnow::combinator::{cut_err, opt, separated, terminated};

use super::{Parsed, StatePattern, expect, name, refuse, state, symbol};
use crate::kinetics::formula::{Binary, Comparison, Expression, Fold, Unary};
use crate::text::normalised;
use crate::world::EMPTY;

/// The deepest nesting of parentheses, signs and powers.
const DEEPEST: usize = 32;
const TOO_DEEP: &str = "the rate is nested over the limit of 32 deep; simplify it";

/// The greatest [`Expression::reach`].
const FARTHEST: usize = 4;
const TOO_FAR: &str = "this reads cells beyond the limit of 4 steps away; nest n, sum, most, least \
    and other at most 4 deep";

/// The limits on what defined names add when they are written out: parts in one text, parts in all
/// texts, and parts within each other.
const MOST_PARTS: usize = 10_000;
const MOST_PARTS_IN_ALL: usize = 300_000;
const TALLEST: usize = 300;
const TOO_LARGE: &str = "written out, the names pass the limit of 10,000 numbers and operations in \
    a rate, 300,000 in all rates, or 300 within each other; use each name fewer times";

const NO_NEIGHBOUR: &str = "this uses other(...), and here no neighbour has been picked; use it in \
    the rate of a rule with two sites, outside of sum, most, least and other";

/// The species and the defined names, for the second reading of a text.
pub struct Vocabulary<'a> {
    species: &'a [String],
    /// The expressions of the names that have been read, by their normalised names.
    definitions: BTreeMap<String, Expression>,
    /// The parts that names have added to the text that is being read, and to all texts.
    added: [Cell<usize>; 2],
}

impl<'a> Vocabulary<'a> {
    pub fn new(species: &'a [String]) -> Self {
        Self { species, definitions: BTreeMap::new(), added: Default::default() }
    }

    pub fn define(&mut self, name: &str, expression: Expression) {
        self.definitions.insert(normalised(name), expression);
    }

    /// Each name in its normal Unicode form, with its expression.
    pub fn into_definitions(self) -> BTreeMap<String, Expression> {
        self.definitions
    }
}

/// Where in a rate the parser is.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    vocabulary: Option<&'a Vocabulary<'a>>,
    /// The number of parentheses, signs and powers around this place.
    depth: usize,
    /// The number of steps from the site that acts to the site at which this place is evaluated.
    distance: usize,
    /// Whether that site has picked a neighbour.
    has_picked: bool,
}

impl<'a> Scope<'a> {
    /// The scope of a whole text.
    pub fn new(vocabulary: Option<&'a Vocabulary>, has_picked: bool) -> Self {
        vocabulary.inspect(|vocabulary| vocabulary.added[0].set(0));
        Self { vocabulary, depth: 0, distance: 0, has_picked }
    }

    fn nested(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn at_neighbour(self) -> Parsed<Self> {
        match self.distance {
            FARTHEST => refuse(TOO_FAR),
            distance => Ok(Self { distance: distance + 1, has_picked: false, ..self }),
        }
    }
}

#[derive(Clone, Copy)]
enum Function {
    OfOne(Unary),
    /// A function of two or more arguments, which is folded over them from left to right.
    OfMany(Binary),
    Modulo,
    If,
    OverNeighbours(Fold),
    Other,
    Count,
    Is,
    Share,
}

/// The first [`RESERVED`] of these cannot name a parameter. The others are functions only before a
/// parenthesis.
const FUNCTIONS: [(&str, Function); 19] = [
    ("sin", Function::OfOne(Unary::Sin)),
    ("cos", Function::OfOne(Unary::Cos)),
    ("exp", Function::OfOne(Unary::Exp)),
    ("floor", Function::OfOne(Unary::Floor)),
    ("min", Function::OfMany(Binary::Min)),
    ("max", Function::OfMany(Binary::Max)),
    ("abs", Function::OfOne(Unary::Abs)),
    ("sqrt", Function::OfOne(Unary::Sqrt)),
    ("log", Function::OfOne(Unary::Log)),
    ("tanh", Function::OfOne(Unary::Tanh)),
    ("mod", Function::Modulo),
    ("if", Function::If),
    ("sum", Function::OverNeighbours(Fold::Sum)),
    ("most", Function::OverNeighbours(Fold::Most)),
    ("least", Function::OverNeighbours(Fold::Least)),
    ("other", Function::Other),
    ("n", Function::Count),
    ("is", Function::Is),
    ("share", Function::Share),
];
const RESERVED: usize = 6;

/// Whether `name` is the time, a constant, or a function that no parameter can be named after.
pub fn is_reserved(name: &str) -> bool {
    ["t", "pi"].contains(&name) || FUNCTIONS[..RESERVED].iter().any(|&(known, _)| known == name)
}

type Operators = [(&'static str, Binary)];

const COMPARISONS: &Operators = &[
    ("<=", Binary::Compare(Comparison::AtMost)),
    ("≤", Binary::Compare(Comparison::AtMost)),
    (">=", Binary::Compare(Comparison::AtLeast)),
    ("≥", Binary::Compare(Comparison::AtLeast)),
    ("==", Binary::Compare(Comparison::Equal)),
    ("!=", Binary::Compare(Comparison::Unequal)),
    ("<", Binary::Compare(Comparison::Less)),
    (">", Binary::Compare(Comparison::Greater)),
];
const SUMS: &Operators = &[
    ("+", Binary::Add),
    ("-", Binary::Subtract),
    ("−", Binary::Subtract),
    ("–", Binary::Subtract),
];
const PRODUCTS: &Operators =
    &[("*", Binary::Multiply), ("×", Binary::Multiply), ("/", Binary::Divide)];
const POWERS: &Operators = &[("^", Binary::Power), ("**", Binary::Power)];

fn operator(input: &mut &str, among: &Operators) -> Parsed<Option<Binary>> {
    let found = among.iter().find(|(sign, _)| input.starts_with(sign));
    found.map(|&(sign, operation)| symbol(sign).value(operation).parse_next(input)).transpose()
}

pub fn comparison(input: &mut &str, scope: Scope) -> Parsed<Expression> {
    let left = sum(input, scope)?;
    let Some(operation) = operator(input, COMPARISONS)? else { return Ok(left) };
    let right = sum(input, scope)?;
    if operator(&mut { *input }, COMPARISONS)?.is_some() {
        return refuse("multiply two comparisons instead, as in (0 < t) * (t < 9)");
    }
    Ok(Expression::written(operation, left, right))
}

fn sum(input: &mut &str, scope: Scope) -> Parsed<Expression> {
    chain(input, SUMS, |input| chain(input, PRODUCTS, |input| factor(input, scope)))
}

/// Parses operands that are joined from left to right.
fn chain(
    input: &mut &str,
    operators: &Operators,
    operand: impl Fn(&mut &str) -> Parsed<Expression>,
) -> Parsed<Expression> {
    let mut left = operand(input)?;
    while let Some(operation) = operator(input, operators)? {
        left = Expression::written(operation, left, operand(input)?);
    }
    Ok(left)
}

/// Parses a signed power. A power binds more tightly than a sign, and groups to the right.
fn factor(input: &mut &str, scope: Scope) -> Parsed<Expression> {
    if scope.depth > DEEPEST {
        return refuse(TOO_DEEP);
    }
    let scope = scope.nested();
    if let Some(sign) = operator(input, SUMS)? {
        return Ok(Expression::binary(sign, Expression::Number(0.0), factor(input, scope)?));
    }
    let base = atom(input, scope)?;
    Ok(match operator(input, POWERS)? {
        Some(power) => Expression::binary(power, base, factor(input, scope)?),
        None => base,
    })
}

fn closing(input: &mut &str) -> Parsed<char> {
    expect(symbol(')'), "close the ( with a ), or write an operator here").parse_next(input)
}

fn atom(input: &mut &str, scope: Scope) -> Parsed<Expression> {
    if input.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        let number = cut_err(symbol(float)).context("write a number such as 0.5 or 3e-5");
        return number.map(Expression::Number).parse_next(input);
    }
    if opt(symbol('(')).parse_next(input)?.is_some() {
        return terminated(|input: &mut &str| comparison(input, scope), closing).parse_next(input);
    }
    let start = *input;
    let name =
        expect(symbol(name), "write a number, a parameter, t or ( here").parse_next(input)?;
    let is_call = opt(symbol('(')).parse_next(input)?.is_some();
    let function = FUNCTIONS.iter().find(|(known, _)| *known == name);
    // A mistake in a call as a whole has the column of the function's name.
    let mut after = std::mem::replace(input, start);
    let expression = match function.map(|&(_, function)| function) {
        Some(function) if is_call => {
            let inner = match function {
                Function::Other if !scope.has_picked => return refuse(NO_NEIGHBOUR),
                Function::Other | Function::OverNeighbours(_) | Function::Count => {
                    scope.at_neighbour()?
                }
                _ => scope,
            };
            let arguments =
                arguments(&mut after, function, inner).inspect_err(|_| *input = after)?;
            call(function, arguments)?
        }
        Some(function) if is_reserved(name) => call(function, Vec::new())?,
        _ if is_call => {
            return refuse(
                "this is no function; use sin, cos, exp, log, sqrt, tanh, abs, floor, mod, min, \
                 max, if, n, is, share, sum, most, least or other, or write * before the (",
            );
        }
        _ => named(name, start.len(), scope)?,
    };
    *input = after;
    Ok(expression)
}

/// Parses the arguments of a `function`, and the parenthesis that ends them.
fn arguments(input: &mut &str, function: Function, scope: Scope) -> Parsed<Vec<Expression>> {
    if !matches!(function, Function::Count | Function::Is | Function::Share) {
        let argument = |input: &mut &str| comparison(input, scope);
        return terminated(separated(1.., argument, symbol(',')), closing).parse_next(input);
    }
    let (start, advice) =
        (*input, "write a state here: a species' name, 0 for empty, or * for any");
    let number = match (expect(symbol(state), advice).parse_next(input)?, scope.vocabulary) {
        (StatePattern::Any, _) => None,
        (StatePattern::Species(name, _), Some(Vocabulary { species, .. })) => {
            let Some(place) = species.iter().position(|known| *known == name) else {
                *input = start;
                return refuse(
                    "this is no species; write one that a rule or `names` has, or 0 for empty",
                );
            };
            Some(place as u8 + 1)
        }
        _ => Some(EMPTY),
    };
    expect(symbol(')'), "end the one state with a ); for two, write n(A) + n(B)")
        .parse_next(input)?;
    Ok(vec![match (number, function) {
        (None, _) => Expression::Number(1.0),
        (Some(state), Function::Share) => Expression::Share(state),
        (Some(state), _) => Expression::Is(state),
    }])
}

fn call(function: Function, arguments: Vec<Expression>) -> Parsed<Expression> {
    let (count, mut arguments) = (arguments.len(), arguments.into_iter());
    let mut next = || arguments.next().expect("they have been counted");
    Ok(match (function, count) {
        (Function::OfOne(operation), 1) => Expression::Unary(operation, Box::new(next())),
        (Function::OverNeighbours(fold), 1) => Expression::Fold(fold, Box::new(next())),
        (Function::Count, 1) => Expression::Fold(Fold::Sum, Box::new(next())),
        (Function::Other, 1) => Expression::Other(Box::new(next())),
        (Function::Is | Function::Share, 1) => next(),
        (Function::Modulo, 2) => Expression::binary(Binary::Modulo, next(), next()),
        (Function::If, 3) => Expression::If(Box::new([next(), next(), next()])),
        (Function::OfMany(operation), 2..) => {
            (1..count).fold(next(), |left, _| Expression::binary(operation, left, next()))
        }
        (Function::OfMany(_), _) => {
            return refuse(
                "give this function two or more arguments, as in max(0, t - 9); over the neighbours, \
                 write most or least",
            );
        }
        (Function::Modulo, _) => {
            return refuse("give this function two arguments, as in mod(t, 12)");
        }
        (Function::If, _) => {
            return refuse("give this function three arguments, as in if(t < 9, 1, 2)");
        }
        _ => return refuse("give this function one argument, in parentheses"),
    })
}

/// What a `name` stands for. `rest` is the length of the text from the name on.
fn named(name: &str, rest: usize, scope: Scope) -> Parsed<Expression> {
    let defined = scope
        .vocabulary
        .and_then(|vocabulary| Some((vocabulary, vocabulary.definitions.get(&normalised(name))?)));
    let Some((Vocabulary { added, .. }, definition)) = defined else {
        return Ok(match name {
            "t" => Expression::Time(rest),
            "pi" => Expression::Number(std::f64::consts::PI),
            _ => Expression::Parameter(name.to_owned(), rest),
        });
    };
    let parts = definition.parts().len();
    added.iter().for_each(|added| added.set(added.get() + parts));
    match definition {
        _ if added[0].get() > MOST_PARTS || added[1].get() > MOST_PARTS_IN_ALL => refuse(TOO_LARGE),
        _ if definition.nesting(|_| true) > TALLEST => refuse(TOO_LARGE),
        _ if !scope.has_picked && definition.has(Expression::is_other) => refuse(NO_NEIGHBOUR),
        _ if scope.distance + definition.reach() > FARTHEST => refuse(TOO_FAR),
        // A message about a `t` in the definition then has the column of the name.
        _ => Ok(definition.replaced(&mut |part| {
            matches!(part, Expression::Time(_)).then_some(Expression::Time(rest))
        })),
    }
}
