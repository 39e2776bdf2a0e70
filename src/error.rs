//! Failures, and messages that name settings.
//!
//! A setting is `--ranks-per-run` to the command and `ranks_per_run` to Python, and the code that
//! finds a fault knows neither spelling. So a [`Message`] carries the keys of the settings that it
//! names apart from its text, and each front end spells them in its own way.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Words for the user, some of which are the keys of settings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Message(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Part {
    Text(String),
    /// A setting's key, as a config file has it.
    Key(String),
}

impl Message {
    /// The text, with each key written as `spell` gives it.
    pub fn spelled(&self, spell: impl Fn(&str) -> String) -> String {
        let write = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Key(key) => spell(key),
        };
        self.0.iter().map(write).collect()
    }
}

/// A message is written with its keys in backticks: "lower `size`".
impl<T: AsRef<str>> From<T> for Message {
    fn from(written: T) -> Self {
        let is_key = |word: &str| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        };
        let (mut parts, mut rest) = (Vec::new(), written.as_ref());
        while let Some((text, quoted)) = rest.split_once('`') {
            let (part, next) = match quoted.split_once('`') {
                Some((key, next)) if is_key(key) => (Part::Key(key.to_owned()), next),
                _ => (Part::Text("`".to_owned()), quoted),
            };
            parts.extend([Part::Text(text.to_owned()), part]);
            rest = next;
        }
        parts.push(Part::Text(rest.to_owned()));
        Self(parts)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.spelled(|key| format!("`{key}`")))
    }
}

/// A failure, worded for the user: the cause, then the fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum Error {
    /// The request cannot be met. Nothing has been changed.
    #[error("{0}")]
    Input(Message),
    /// The request does not fit in memory. `on_cluster` continues the `message` with advice that
    /// only a job of several ranks can follow.
    #[error("{message}{on_cluster}")]
    NoMemory { message: Message, on_cluster: Message },
    /// The work began and could not be finished.
    #[error("{0}")]
    Failed(Message),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn input(message: impl Into<Message>) -> Self {
        Self::Input(message.into())
    }

    pub fn failed(message: impl Into<Message>) -> Self {
        Self::Failed(message.into())
    }

    pub fn no_memory(message: impl Into<Message>, on_cluster: &str) -> Self {
        Self::NoMemory { message: message.into(), on_cluster: on_cluster.into() }
    }

    /// The same kind of error, with a message that begins with its `context`.
    pub fn within(mut self, context: &str) -> Self {
        let (Self::Input(message) | Self::Failed(message) | Self::NoMemory { message, .. }) =
            &mut self;
        *message = format!("{context}: {message}").into();
        self
    }

    /// A refusal promises that nothing has been changed, so after a change it is a failure.
    pub fn after_change(self, has_changed: bool) -> Self {
        if has_changed { Self::failed(self.to_string()) } else { self }
    }
}

/// Returns from the enclosing function with a formatted [`Error::Input`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::input(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// The library's spelling of errors.
pub mod library {
    use serde::{Deserialize, Serialize};

    /// A failure, worded for the user: the cause, then the fix. The message names settings in
    /// backticks, by their keys in a config file.
    #[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
    #[non_exhaustive]
    pub enum Error {
        /// The request cannot be met. Nothing has been changed.
        #[error("{0}")]
        Input(String),
        /// The work began and could not be finished.
        #[error("{0}")]
        Failed(String),
    }

    impl From<super::Error> for Error {
        fn from(error: super::Error) -> Self {
            match error {
                super::Error::Failed(message) => Self::Failed(message.to_string()),
                refusal => Self::Input(refusal.to_string()),
            }
        }
    }
}
