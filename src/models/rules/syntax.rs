//! The parser of rules and rates. Each error has a place in the text, and says what to write there.
//!
//! ```text
//! rule       = side "->" side "@" comparison
//! side       = state [["+"] state]
//! state      = name | "0" | "*"
//! comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//! sum        = product {("+" | "-") product}
//! product    = factor {("*" | "/") factor}
//! factor     = ("+" | "-") factor | atom ["^" factor]
//! atom       = number | "(" comparison ")" | name ["(" comparison {"," comparison} ")"]
//! ```

use winnow::ascii::float;
use winnow::combinator::{alt, cut_err, eof, not, opt, peek, repeat, separated, terminated};
use winnow::error::{ContextError, ErrMode};
use winnow::token::{one_of, take_while};
use winnow::{ModalResult, Parser};

use super::expression::{Binary, Comparison, Expression, FUNCTIONS, Function};

/// The most characters that a rule may have.
pub const LONGEST: usize = 500;

/// The deepest nesting of parentheses, signs and powers.
const DEEPEST: usize = 32;
const TOO_DEEP: &str = "the rate is nested over the limit of 32 deep; simplify it";

type Advice = ContextError<&'static str>;
type Parsed<T> = ModalResult<T, Advice>;

/// A mistake in a text.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    /// The length of the text from the mistake on, in bytes.
    pub rest: usize,
    pub advice: String,
}

impl Mistake {
    /// The column of the mistake, in characters from 1.
    pub fn column_in(&self, text: &str) -> usize {
        text[..text.len() - self.rest].chars().count() + 1
    }
}

/// A state as a rule writes it: `0`, `*` or a name.
#[derive(Debug, Clone, PartialEq)]
pub enum StatePattern {
    Empty,
    Any,
    /// A species' name, and the length of the text from that name on.
    Species(String, usize),
}

#[derive(Debug, Clone)]
pub struct ParsedRule {
    /// The states before the event. `from` and `to` both have one state, or both have two.
    pub from: Vec<StatePattern>,
    pub to: Vec<StatePattern>,
    pub rate: Expression,
}

pub fn rule(text: &str) -> Result<ParsedRule, Mistake> {
    whole(text, |input| {
        let from = side(input, &[StatePattern::Any])?;
        let two_ways = "a rule goes one way; write one for each direction, with ->";
        expect(not(alt(("<", "⇌", "↔", "⇄"))), two_ways).parse_next(input)?;
        let arrow = symbol(alt(("->", "-->", "→", "⟶")));
        expect(arrow, "write -> after the one or two states, as in A 0 -> A A @ 1")
            .parse_next(input)?;
        let start = *input;
        let to = side(input, &from)?;
        if to.len() != from.len() {
            *input = start;
            return refuse(
                "both sides need as many sites; write 0 for an empty one, as in A 0 -> A A",
            );
        }
        expect(symbol('@'), "end the rule with @ and its rate, as in A -> 0 @ 1")
            .parse_next(input)?;
        Ok(ParsedRule { from, to, rate: comparison(input, 0)? })
    })
}

pub fn expression(text: &str) -> Result<Expression, Mistake> {
    whole(text, |input| comparison(input, 0))
}

/// Whether the `text` can be the name of a parameter in a rate.
pub fn is_name(text: &str) -> bool {
    name.parse(text).is_ok()
}

/// Applies a `parser` that must use up the whole `text`.
fn whole<T>(text: &str, parser: fn(&mut &str) -> Parsed<T>) -> Result<T, Mistake> {
    if let Some((at, _)) = text.char_indices().nth(LONGEST) {
        let advice = format!("it is over the limit of {LONGEST} characters; shorten it");
        return Err(Mistake { rest: text.len() - at, advice });
    }
    let end = |input: &mut &str| match input.chars().next() {
        Some(',') => refuse("write decimals with a point, and give each rule on its own"),
        Some(';') => refuse("give each rule on its own"),
        Some(')') => refuse("this ) closes nothing; remove it"),
        _ => expect(eof.void(), "write an operator here, such as * between factors")
            .parse_next(input),
    };
    (spaces, terminated(parser, end)).map(|((), parsed)| parsed).parse(text).map_err(|error| {
        Mistake {
            rest: text.len() - error.offset(),
            advice: error.inner().context().next().copied().unwrap_or_default().to_owned(),
        }
    })
}

fn refuse<T>(advice: &'static str) -> Parsed<T> {
    let mut error = Advice::new();
    error.push(advice);
    Err(ErrMode::Cut(error))
}

fn expect<'a, T>(
    parser: impl Parser<&'a str, T, ErrMode<Advice>>,
    advice: &'static str,
) -> impl Parser<&'a str, T, ErrMode<Advice>> {
    // `alt` goes back to where the parser began.
    alt((parser, move |_: &mut &str| refuse(advice)))
}

fn spaces(input: &mut &str) -> Parsed<()> {
    take_while(.., char::is_whitespace).void().parse_next(input)
}

fn symbol<'a, T>(
    parser: impl Parser<&'a str, T, ErrMode<Advice>>,
) -> impl Parser<&'a str, T, ErrMode<Advice>> {
    terminated(parser, spaces)
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn name<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    (one_of(char::is_alphabetic), take_while(.., is_in_name)).take().parse_next(input)
}

/// Parses one side of a rule. It may have a `*` only if the states `before` it have one.
fn side(input: &mut &str, before: &[StatePattern]) -> Parsed<Vec<StatePattern>> {
    let wanted = "write a state: a species' name, which begins with a letter, or 0 for empty, or *";
    let mut states = Vec::new();
    let mut is_due = true;
    loop {
        let start = *input;
        match opt(symbol(state)).parse_next(input)? {
            Some(_) if states.len() == 2 => {
                *input = start;
                return refuse("a side has at most two states: a site, and its neighbour");
            }
            Some(StatePattern::Any) if !before.contains(&StatePattern::Any) => {
                *input = start;
                return refuse(
                    "* stands for the same state as on the left, which has none; name the state, or write 0 for an empty site",
                );
            }
            Some(state) => states.push(state),
            None if is_due => return refuse(wanted),
            None => return Ok(states),
        }
        is_due = opt(symbol('+')).parse_next(input)?.is_some();
    }
}

fn state(input: &mut &str) -> Parsed<StatePattern> {
    let rest = input.len();
    if peek(opt((one_of('1'..='9'), spaces, name))).parse_next(input)?.is_some() {
        return refuse("write each site out, as A A for 2A");
    }
    let empty = terminated(one_of(['0', '∅', 'Ø']), not(one_of(is_in_name)));
    let hyphenated =
        (name, repeat::<_, _, (), _, _>(.., ('-', take_while(1.., is_in_name)))).take();
    let species = hyphenated.map(|name: &str| StatePattern::Species(name.to_owned(), rest));
    alt((empty.value(StatePattern::Empty), '*'.value(StatePattern::Any), species)).parse_next(input)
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
const SUMS: &Operators = &[("+", Binary::Add), ("-", Binary::Subtract), ("−", Binary::Subtract)];
const PRODUCTS: &Operators =
    &[("*", Binary::Multiply), ("×", Binary::Multiply), ("/", Binary::Divide)];
const POWERS: &Operators = &[("^", Binary::Power), ("**", Binary::Power)];

fn operator(input: &mut &str, among: &Operators) -> Parsed<Option<Binary>> {
    let found = among.iter().find(|(sign, _)| input.starts_with(sign));
    found.map(|&(sign, operation)| symbol(sign).value(operation).parse_next(input)).transpose()
}

fn comparison(input: &mut &str, depth: usize) -> Parsed<Expression> {
    let left = sum(input, depth)?;
    let Some(operation) = operator(input, COMPARISONS)? else { return Ok(left) };
    let right = sum(input, depth)?;
    if operator(&mut { *input }, COMPARISONS)?.is_some() {
        return refuse("multiply two comparisons instead, as in (0 < t) * (t < 9)");
    }
    Ok(Expression::binary(operation, left, right))
}

fn sum(input: &mut &str, depth: usize) -> Parsed<Expression> {
    chain(input, SUMS, |input| chain(input, PRODUCTS, |input| factor(input, depth)))
}

/// Parses operands that are joined from left to right.
fn chain(
    input: &mut &str,
    operators: &Operators,
    operand: impl Fn(&mut &str) -> Parsed<Expression>,
) -> Parsed<Expression> {
    let mut left = operand(input)?;
    while let Some(operation) = operator(input, operators)? {
        left = Expression::binary(operation, left, operand(input)?);
    }
    Ok(left)
}

/// Parses a signed power. A power binds more tightly than a sign, and groups to the right.
fn factor(input: &mut &str, depth: usize) -> Parsed<Expression> {
    if depth > DEEPEST {
        return refuse(TOO_DEEP);
    }
    if let Some(sign) = operator(input, SUMS)? {
        return Ok(Expression::binary(sign, Expression::Number(0.0), factor(input, depth + 1)?));
    }
    let base = atom(input, depth + 1)?;
    Ok(match operator(input, POWERS)? {
        Some(power) => Expression::binary(power, base, factor(input, depth + 1)?),
        None => base,
    })
}

fn atom(input: &mut &str, depth: usize) -> Parsed<Expression> {
    let (start, closing) =
        (*input, || expect(symbol(')'), "close the ( with a ), or write an operator here"));
    if input.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        let number = cut_err(symbol(float)).context("write a number such as 0.5 or 3e-5");
        return number.map(Expression::Number).parse_next(input);
    }
    if opt(symbol('(')).parse_next(input)?.is_some() {
        return terminated(|input: &mut &str| comparison(input, depth), closing())
            .parse_next(input);
    }
    let name =
        expect(symbol(name), "write a number, a parameter, t or ( here").parse_next(input)?;
    let function =
        FUNCTIONS.iter().find(|&&(known, _)| known == name).map(|&(_, function)| function);
    let argument = |input: &mut &str| comparison(input, depth);
    let list = terminated(separated(1.., argument, symbol(',')), closing());
    let arguments: Option<(_, Vec<_>)> = opt((symbol('('), list)).parse_next(input)?;
    let (mut arguments, end) = (arguments.map(|(_, list)| list).unwrap_or_default(), *input);
    *input = start;
    let expression = match (function, arguments.len()) {
        (Some(Function::OfOne(operation)), 1) => {
            Expression::Unary(operation, Box::new(arguments.remove(0)))
        }
        (Some(Function::OfOne(_)), _) => {
            return refuse("give this function one argument, in parentheses");
        }
        (Some(Function::OfMany(operation)), 2..) => {
            let first = arguments.remove(0);
            arguments
                .into_iter()
                .fold(first, |left, right| Expression::binary(operation, left, right))
        }
        (Some(_), _) => {
            return refuse("give this function two or more arguments, as in max(0, t - 9)");
        }
        (None, 1..) => {
            return refuse(
                "this is no function; use sin, cos, exp, min, max or floor, or write * before the (",
            );
        }
        (None, 0) if name == "t" => Expression::Time(start.len()),
        (None, 0) if name == "pi" => Expression::Number(std::f64::consts::PI),
        (None, 0) => Expression::Parameter(name.to_owned(), start.len()),
    };
    *input = end;
    Ok(expression)
}
