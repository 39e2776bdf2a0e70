//! The text of a rule or of a defined name, and the messages that point into it.

use super::syntax::{LONGEST, Mistake};
use crate::error::{Error, Result};
use crate::kinetics::formula::Expression;
use crate::text;

#[derive(Debug)]
pub struct Source {
    /// How a message names it: `rule 2, "A -> 0 @ 1"`.
    pub title: String,
    pub text: String,
    /// The rate after the first reading, in which a defined name is still a parameter.
    pub written: Expression,
}

impl Source {
    /// Reads a `text`, which messages call by this `label`, with a parser that gives its expression
    /// and anything else.
    pub fn read<T>(
        label: &str,
        text: &str,
        parse: impl FnOnce(&str) -> Result<(Expression, T), Mistake>,
    ) -> Result<(Self, T)> {
        let most = if text.chars().nth(LONGEST).is_some() { 40 } else { LONGEST };
        let title = format!("{label}, \"{}\"", text::printable(&text::shortened(text, most)));
        let source = Self { title, text: text.to_owned(), written: Expression::Number(0.0) };
        let (written, more) = parse(text).map_err(|mistake| source.refusal(mistake))?;
        Ok((Self { written, ..source }, more))
    }

    /// The title, and the column from which on the text has `rest` bytes.
    pub fn place(&self, rest: usize) -> String {
        let column = self.text[..self.text.len() - rest].chars().count() + 1;
        format!("{}, column {column}", self.title)
    }

    pub fn refusal(&self, Mistake { rest, advice }: Mistake) -> Error {
        Error::input(format!("{}: {advice}", self.place(rest)))
    }

    /// Each use of a parameter or of a defined name, with the length of the text from there on.
    pub fn names(&self) -> impl Iterator<Item = (&str, usize)> {
        self.written.parts().into_iter().filter_map(|part| match part {
            Expression::Parameter(name, rest) => Some((&**name, *rest)),
            _ => None,
        })
    }
}
