//! Names that stand for expressions, which the setting `let` defines.

use std::collections::BTreeMap;

use super::ParameterValues;
use super::source::Source;
use super::syntax::{self, Mistake, Vocabulary};
use crate::error::{Result, refuse};
use crate::geometry::Geometry;
use crate::kinetics::formula::Expression;
use crate::kinetics::neighbourhood::NamedExpressions;
use crate::text::normalised;

/// The text of each name's expression.
pub type DefinitionTexts = BTreeMap<String, String>;

/// Each name with its source, by the name's normal Unicode form.
#[derive(Debug, Default)]
pub struct Definitions(BTreeMap<String, (String, Source)>);

/// The expressions of a model that has no parameters, in which these `species` may be named.
pub fn without_parameters(
    texts: &DefinitionTexts,
    species: &[String],
    geometry: Geometry,
) -> Result<NamedExpressions> {
    let definitions = Definitions::parse(texts)?;
    for source in definitions.sources() {
        if let Some((name, rest)) = source.names().find(|(name, _)| !definitions.has(name)) {
            let advice = match species.iter().any(|known| known == name) {
                true => {
                    format!("{name} is a species; write n({name}), is({name}) or share({name})")
                }
                false => format!("{name} has no value; mend the name, or add `let` {name}=VALUE"),
            };
            return Err(source.refusal(Mistake { rest, advice }));
        }
    }
    definitions.bound(species, &ParameterValues::new(), geometry)
}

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

    /// The vocabulary of a model with these `species`, in which every name is defined.
    pub fn vocabulary<'a>(&self, species: &'a [String]) -> Result<Vocabulary<'a>> {
        if let Some(name) = species.iter().find(|name| self.has(name)) {
            refuse!("`let` {name} is named like a species; give it another name");
        }
        let (mut vocabulary, mut done) = (Vocabulary::new(species), Vec::new());
        for (name, source) in self.0.values() {
            self.define((name, source), &mut Vec::new(), &mut done, &mut vocabulary)?;
        }
        Ok(vocabulary)
    }

    /// All the expressions, with the `values` of the parameters in them.
    pub fn bound(
        &self,
        species: &[String],
        values: &ParameterValues,
        geometry: Geometry,
    ) -> Result<NamedExpressions> {
        let bind = |(name, expression): (String, Expression)| {
            let title = self.0[&name].1.title.clone();
            (name, title, expression.bound(&|name| by_class(&values[name])))
        };
        let definitions = self.vocabulary(species)?.into_definitions().into_iter().map(bind);
        Ok(NamedExpressions::new(geometry, species.to_vec(), definitions))
    }

    /// The names that nothing uses, directly or through another name, but for the `wanted` ones.
    pub fn unused<'a>(&'a self, wanted: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut unused = BTreeMap::from_iter(self.0.iter());
        let mut wanted = Vec::from_iter(wanted);
        while let Some(name) = wanted.pop() {
            let source = unused.remove(&normalised(name)).map(|(_, source)| source);
            wanted.extend(source.iter().flat_map(|source| source.names()).map(|(name, _)| name));
        }
        unused.into_values().map(|(name, _)| &**name).collect()
    }

    /// Defines a `name` after those that its `source` uses. `open` has the names whose definitions wait
    /// for this one.
    fn define<'a>(
        &'a self,
        (name, source): (&'a str, &'a Source),
        open: &mut Vec<&'a str>,
        done: &mut Vec<&'a str>,
        vocabulary: &mut Vocabulary,
    ) -> Result<()> {
        if done.contains(&name) {
            return Ok(());
        }
        open.push(name);
        for (used, rest) in source.names() {
            let Some((used, its_source)) = self.0.get(&normalised(used)) else { continue };
            if let Some(first) = open.iter().position(|waiting| waiting == used) {
                let cycle = crate::text::shortened(&open[first..].join(" uses "), 200);
                let advice = format!("the names form a cycle: {cycle} uses {used}; break it");
                return Err(source.refusal(Mistake { rest, advice }));
            }
            self.define((used, its_source), open, done, vocabulary)?;
        }
        done.extend(open.pop());
        let expression = syntax::expression(&source.text, Some(vocabulary));
        vocabulary.define(name, expression.map_err(|mistake| source.refusal(mistake))?);
        Ok(())
    }
}

/// A parameter that has one value, or one for each class of habitat.
pub fn by_class(values: &[f64]) -> Expression {
    if let [value] = *values {
        Expression::Number(value)
    } else {
        Expression::ByClass(values.to_vec())
    }
}
