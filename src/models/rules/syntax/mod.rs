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
//! atom       = number | "(" comparison ")" | ("n" | "is" | "share") "(" state ")"
//!            | name ["(" comparison {"," comparison} ")"]
//! ```
//!
//! A text is read twice. The first reading finds the species and the names that it uses. The second
//! has a [`Vocabulary`] of them, and gives the rate with each defined name written out.

mod rate;

use winnow::combinator::{alt, eof, not, opt, peek, repeat, terminated};
use winnow::error::{ContextError, ErrMode};
use winnow::token::{one_of, take_while};
use winnow::{ModalResult, Parser};

use self::rate::{Scope, comparison};
pub use self::rate::{Vocabulary, is_reserved};
use crate::kinetics::formula::Expression;

/// The most characters that a rule may have.
pub const LONGEST: usize = 500;

type Advice = ContextError<&'static str>;
type Parsed<T> = ModalResult<T, Advice>;

/// A mistake in a text.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    /// The length of the text from the mistake on, in bytes.
    pub rest: usize,
    pub advice: String,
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
    /// The length of the text from the rate on.
    pub rate_length: usize,
}

pub fn rule(text: &str, vocabulary: Option<&Vocabulary>) -> Result<ParsedRule, Mistake> {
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
        let (rate_length, scope) = (input.len(), Scope::new(vocabulary, from.len() == 2));
        Ok(ParsedRule { from, to, rate: comparison(input, scope)?, rate_length })
    })
}

pub fn expression(text: &str, vocabulary: Option<&Vocabulary>) -> Result<Expression, Mistake> {
    whole(text, |input| comparison(input, Scope::new(vocabulary, true)))
}

/// Whether the `text` can be the name of a parameter in a rate.
pub fn is_name(text: &str) -> bool {
    name.parse(text).is_ok()
}

/// Applies a `parser` that must use up the whole `text`.
fn whole<T>(text: &str, parser: impl Fn(&mut &str) -> Parsed<T>) -> Result<T, Mistake> {
    if let Some((at, _)) = text.char_indices().nth(LONGEST) {
        let advice = format!("it is over the limit of {LONGEST} characters; shorten it");
        return Err(Mistake { rest: text.len() - at, advice });
    }
    let end = |input: &mut &str| match input.chars().next() {
        Some(',') => refuse("write decimals with a point, and give each rule on its own"),
        Some('=') => refuse("write == to compare"),
        Some('?') => refuse("write if(condition, a, b) for cases"),
        _ if ["&", "|", "and ", "or "].iter().any(|word| input.starts_with(word)) => refuse(
            "for both of two conditions, write (a > 1) * (b > 1); for either, max(a > 1, b > 1)",
        ),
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
