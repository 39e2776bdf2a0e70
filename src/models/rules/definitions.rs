//! Names that stand for expressions, which the setting `let` defines.

use std::collections::BTreeMap;

use super::source::Source;
use super::syntax::{self, Mistake, Vocabulary};
use crate::error::{Result, refuse};
use crate::text::normalised;

/// The text of each name's expression.
pub type DefinitionTexts = BTreeMap<String, String>;

/// Each name with its source, by the name's normal Unicode form.
#[derive(Debug, Default)]
pub struct Definitions(BTreeMap<String, (String, Source)>);

impl Definitions {
    pub fn parse(texts: &DefinitionTexts) -> Result<Self> {
        let mut all = BTreeMap::new();
        for (name, text) in texts {
            let label = format!("`let` {name}");
            let read = |text: &str| Ok((syntax::expression(text, None)?, ()));
            let (source, ()) = Source::read(&label, text, read)?;
            if all.insert(normalised(name), (name.clone(), source)).is_some() {
                refuse!("`let` has {name} twice, in two Unicode forms; keep one");
            }
        }
        Ok(Self(all))
    }

    pub fn has(&self, name: &str) -> bool {
        !self.0.is_empty() && self.0.contains_key(&normalised(name))
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.0.values().map(|(_, source)| source)
    }

    /// Adds the names that the `rules` use to the `vocabulary`. It refuses a name that they do not
    /// use, which is likely to be a misspelt override.
    pub fn define<'a>(
        &'a self,
        rules: impl Iterator<Item = &'a Source>,
        vocabulary: &mut Vocabulary,
    ) -> Result<()> {
        let mut done = Vec::new();
        for rule in rules.take_while(|_| !self.0.is_empty()) {
            self.define_used_by(rule, &mut Vec::new(), &mut done, vocabulary)?;
        }
        match self.0.values().find(|(name, _)| !done.contains(&&**name)) {
            Some((name, _)) => {
                refuse!(
                    "no rule uses the name {name} of `let`; put it into a rate, or leave it out"
                )
            }
            None => Ok(()),
        }
    }

    /// Defines the names that a `user` has in it, each after those that it uses in turn. `open` has
    /// the names whose definitions wait for this one.
    fn define_used_by<'a>(
        &'a self,
        user: &Source,
        open: &mut Vec<&'a str>,
        done: &mut Vec<&'a str>,
        vocabulary: &mut Vocabulary,
    ) -> Result<()> {
        for (used, rest) in user.names() {
            let Some((name, source)) = self.0.get(&normalised(used)) else { continue };
            if let Some(first) = open.iter().position(|waiting| waiting == name) {
                let cycle = crate::text::shortened(&open[first..].join(" uses "), 200);
                let advice = format!("the names form a cycle: {cycle} uses {name}; break it");
                return Err(user.refusal(Mistake { rest, advice }));
            }
            if !done.contains(&&**name) {
                open.push(name);
                self.define_used_by(source, open, done, vocabulary)?;
                done.extend(open.pop());
                let expression = syntax::expression(&source.text, Some(vocabulary));
                vocabulary.define(name, expression.map_err(|mistake| source.refusal(mistake))?);
            }
        }
        Ok(())
    }
}
