//! Models that users write themselves: rules as text, compiled to a [`Process`].

mod aliasing;
mod definitions;
mod neighbourhood;
mod rates;
mod source;
mod syntax;
mod time_course;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::definitions::{DefinitionTexts, Definitions, without_parameters};
use self::neighbourhood::NeighbourhoodReactions;
use self::rates::{BoundRules, RuleRates};
use self::source::Source;
use self::syntax::{Mistake, StatePattern};
use crate::error::{Result, refuse};
use crate::geometry::Geometry;
use crate::kinetics::formula::Expression;
use crate::kinetics::{Process, Reactions, Transition, Update};
use crate::text;
use crate::world::{EMPTY, species};

pub const MOST_RULES: usize = 2000;

/// What papers and starting files write for an empty site, in lower case. Each is a species only if
/// `names` says so.
const VACANCIES: [&str; 9] =
    ["empty", "none", "nothing", "vacancy", "vacant", "void", "ø", "φ", "ϕ"];

/// The values of the parameters, by name. A parameter has one value, or one for each habitat class.
pub type ParameterValues = BTreeMap<String, Vec<f64>>;

#[derive(Debug)]
struct Rule {
    source: Source,
    /// The rule's transition, or one for each state that its `*` stands for.
    transitions: Vec<Transition>,
    /// The rate, with each defined name written out.
    rate: Expression,
    /// The length of the text from the rate on.
    rate_length: usize,
    /// Whether it makes a species out of `*` alone, which surface chemists would read as a vacancy.
    fills_any_site: bool,
}

/// A list of parsed rules.
#[derive(Debug)]
pub struct Rules {
    pub names: Vec<String>,
    rules: Vec<Rule>,
    pub definitions: Definitions,
}

/// What a process needs beside its rules and their parameters.
#[derive(Clone, Copy)]
pub struct Context {
    pub geometry: Geometry,
    /// The highest class in the habitat, if there is a habitat.
    pub classes: Option<usize>,
    pub exchange: f64,
    pub update: Update,
    /// Whether any site is empty at the start.
    pub has_vacancies: bool,
}

/// The value of an expression that has no parameter and no `t` in it, such as `1/3`.
pub fn constant(text: &str) -> Option<f64> {
    let expression = syntax::expression(text, None).ok()?;
    Some(expression.at(f64::NAN)).filter(|value| value.is_finite())
}

pub fn check_parameter_name(name: &str) -> Result<(), String> {
    if !syntax::is_name(name) || name.chars().count() > 40 {
        return Err("a name begins with a letter, and has at most 40 letters, digits and _".into());
    }
    match syntax::is_reserved(name) {
        true => Err(format!("{name} has a meaning of its own in a rate; choose another name")),
        false => Ok(()),
    }
}

impl Rule {
    /// Refuses a rate that tests whether the continuous time has some value.
    fn check_for_instants(&self) -> Result<()> {
        let advice = "t is continuous, so it equals a value only for an instant; for a whole \
                      generation, write floor(t), as in floor(t) == 100. A sweep of an earlier \
                      release must then begin again, with a new `output`";
        match self.rate.instant_test().and_then(|test| test.times().max()) {
            Some(rest) => Err(self.source.refusal(Mistake { rest, advice: advice.to_owned() })),
            None => Ok(()),
        }
    }
}

impl Rules {
    /// Parses the rules. Without `names`, the species are in the order in which they first appear.
    pub fn parse(
        texts: &[String],
        definitions: &DefinitionTexts,
        names: Option<&[String]>,
    ) -> Result<Self> {
        if texts.is_empty() {
            refuse!("there are no rules; give each with `rule`, such as 'A 0 -> A A @ 1'");
        }
        let (listed, definitions) = (names.unwrap_or_default(), Definitions::parse(definitions)?);
        let mut all = Self { names: listed.to_vec(), rules: Vec::new(), definitions };
        let mut sources = Vec::new();
        for (number, text) in (1..).zip(texts) {
            let read = |text: &str| {
                syntax::rule(text, None).map(|rule| (rule.rate, [rule.from, rule.to].concat()))
            };
            let (source, states) = Source::read(&format!("rule {number}"), text, read)?;
            for state in states {
                if let StatePattern::Species(name, rest) = state {
                    let refusal = |advice| source.refusal(Mistake { rest, advice });
                    all.admit(&name, names.is_some()).map_err(refusal)?;
                }
            }
            sources.push(source);
        }
        if all.names.is_empty() {
            refuse!("the rules have no species in them; name one, as in '0 -> A @ 1'");
        }
        let vocabulary = all.definitions.vocabulary(&all.names)?;
        for source in sources {
            let rule = syntax::rule(&source.text, Some(&vocabulary));
            let rule = rule.map_err(|mistake| source.refusal(mistake))?;
            let transitions = all.expanded(&rule);
            let fills_any_site = rule.from.iter().all(|state| *state == StatePattern::Any)
                && rule.to.iter().any(|state| matches!(state, StatePattern::Species(..)));
            let syntax::ParsedRule { rate, rate_length, .. } = rule;
            all.rules.push(Rule { source, transitions, rate, rate_length, fills_any_site });
        }
        Ok(all)
    }

    /// Accepts the `name` of a species, and adds it if it is new. If the user has listed the names,
    /// the list `is_closed`.
    fn admit(&mut self, name: &String, is_closed: bool) -> Result<(), String> {
        let namesake = self.names.iter().find(|known| known.to_lowercase() == name.to_lowercase());
        match namesake {
            Some(known) if known == name => Ok(()),
            Some(known) => Err(format!(
                "{name} and {known} differ only in case; write {known}, or another name"
            )),
            None if VACANCIES.contains(&&*name.to_lowercase()) => Err(format!(
                "{name} would be a species; write 0 for an empty site, or if a species is meant, \
                 list it in `names`"
            )),
            None if is_closed => Err(format!(
                "{name} is not in `names`; add it there, or write one of {}",
                self.names.join(", ")
            )),
            None if self.names.len() == species::MOST => Err(format!(
                "{name} is over the limit of {} species; the others are {}",
                species::MOST,
                self.names.join(", ")
            )),
            None => {
                self.names.push(name.clone());
                species::check_names(&self.names)
            }
        }
    }

    /// The transitions of a `rule`, with each state in turn in place of its `*`.
    fn expanded(&self, rule: &syntax::ParsedRule) -> Vec<Transition> {
        let last = if rule.from.contains(&StatePattern::Any) { self.names.len() as u8 } else { 0 };
        let transition = |any: u8| {
            let number = |state: &StatePattern| match state {
                StatePattern::Empty => EMPTY,
                StatePattern::Any => any,
                StatePattern::Species(name, _) => {
                    1 + self.names.iter().take_while(|known| *known != name).count() as u8
                }
            };
            match (&rule.from[..], &rule.to[..]) {
                ([a, b], [c, d]) => {
                    Transition::Pair { from: [a, b].map(number), to: [c, d].map(number) }
                }
                (from, to) => Transition::Site { from: number(&from[0]), to: number(&to[0]) },
            }
        };
        (0..=last).map(transition).collect()
    }

    /// Each use of a parameter: its name, its text, and the length of that text from the name on.
    fn uses(&self) -> impl Iterator<Item = (&str, &Source, usize)> {
        let sources = self.rules.iter().map(|rule| &rule.source).chain(self.definitions.sources());
        sources
            .flat_map(|source| source.names().map(move |(name, rest)| (name, source, rest)))
            .filter(|(name, ..)| !self.definitions.has(name))
    }

    /// The names of parameters and of expressions that the rules have in them.
    pub fn names_in_rules(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rule| rule.source.names()).map(|(name, _)| name)
    }

    /// The names of the parameters that the rates and the named expressions use, sorted.
    pub fn parameters(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.uses().map(|(name, ..)| name));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// How the rates spell the parameter with this `name`, which may be in another Unicode form.
    pub fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        let (used, wanted) = (self.parameters(), text::normalised(name));
        let mut alike = used.into_iter().filter(|used| text::normalised(used) == wanted);
        // If the rates use the name in two forms, these are two parameters, and the name is left as
        // it is.
        alike.next().filter(|_| alike.next().is_none()).unwrap_or(name)
    }

    /// Notes on rules whose author may have meant something else.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.rules.iter().filter(|rule| rule.fills_any_site).map(|rule| {
            format!(
                "note: {}: * is every state, so this also replaces occupied sites; for an empty \
                 site, write 0",
                rule.source.title
            )
        })
    }

    /// The texts of the rules, with `floor(t)` for each `t` in those that count on its being whole.
    /// That is what such a rule meant up to stream version 2, where `t` took only whole values.
    pub fn with_whole_times(&self) -> Vec<String> {
        let rewritten = |Rule { source, .. }: &Rule| {
            let times = source.written.times().filter(|_| source.written.may_need_whole_time());
            let mut places = Vec::from_iter(times.map(|rest| source.text.len() - rest));
            places.sort_unstable();
            let mut text = source.text.clone();
            places.into_iter().rev().for_each(|at| text.replace_range(at..=at, "floor(t)"));
            text
        };
        self.rules.iter().map(rewritten).collect()
    }

    /// The process of these rules, if the parameters have these `values`.
    pub fn process(&self, values: &ParameterValues, context: Context) -> Result<Process> {
        self.check_values(values, context.classes)?;
        // The rates tell the classes apart only if a parameter has a value for each.
        let classes = values.values().map(Vec::len).fold(1, usize::max);
        let is_synchronous = context.update == Update::Synchronous;
        if !is_synchronous {
            self.rules.iter().try_for_each(Rule::check_for_instants)?;
        }
        let reads_cells = self.rules.iter().any(|rule| rule.rate.has(Expression::is_of_cells));
        let reactions: Arc<dyn Reactions> = match is_synchronous || reads_cells {
            true => Arc::new(NeighbourhoodReactions::new(self, values, classes, context)?),
            false => Arc::new(self.bound(values, classes)?),
        };
        Ok(Process { names: self.names.clone(), classes, exchange: context.exchange, reactions })
    }

    /// The rules with the parameters' `values` in each of this many `classes`.
    fn bound(&self, values: &ParameterValues, classes: usize) -> Result<BoundRules> {
        let bind = |rule: &Rule| {
            let in_class = |class: usize| {
                rule.rate
                    .bound(&|name| Expression::Number(values[name][class % values[name].len()]))
            };
            RuleRates {
                title: rule.source.title.clone(),
                transitions: rule.transitions.clone(),
                by_class: (0..classes).map(in_class).collect(),
                is_guide: false,
            }
        };
        let rules = self.rules.iter().map(bind).collect();
        let reactions = BoundRules { states: self.names.len() + 1, rules };
        reactions.check_start().map(|()| reactions)
    }

    /// Refuses `values` unless each parameter has one, or one for each of the habitat's `classes`.
    fn check_values(&self, values: &ParameterValues, classes: Option<usize>) -> Result<()> {
        let used = self.parameters();
        let unused = values.keys().find(|name| !used.contains(&name.as_str()));
        for (name, source, rest) in self.uses() {
            let advice = match unused {
                _ if self.names.iter().any(|known| known == name) => {
                    format!(
                        "{name} is a species; write n({name}), is({name}) or share({name}), or give the parameter another name"
                    )
                }
                _ if values.contains_key(name) => continue,
                Some(other) => format!(
                    "{name} has no value, and no rule uses {other}; mend the name, or add `param` {name}=VALUE"
                ),
                None if self.definitions.sources().next().is_some() => format!(
                    "{name} has no value, and is no name of `let`; mend it, or add `param` {name}=VALUE"
                ),
                None => format!("{name} has no value; add `param` {name}=VALUE"),
            };
            return Err(source.refusal(Mistake { rest, advice }));
        }
        match unused {
            Some(name) if self.names.contains(name) => {
                refuse!("the parameter {name} is named like a species; give it another name")
            }
            Some(name) if self.definitions.has(name) => {
                refuse!("both `param` and `let` give {name} a value; keep one")
            }
            Some(name) => {
                refuse!("no rule uses the parameter {name}; put it into a rate, or leave it out")
            }
            None => {}
        }
        for (name, count) in
            values.iter().map(|(name, list)| (name, list.len())).filter(|&(_, count)| count > 1)
        {
            match classes {
                None => refuse!(
                    "the parameter {name} has {count} values, and there are no classes for them; add \
                     `habitat` FILE, or give one value, with a point for decimals"
                ),
                Some(classes) if classes != count => refuse!(
                    "the parameter {name} has {count} values, and the classes of `habitat` go up to \
                     {classes}; give one for each, or one for all"
                ),
                Some(_) => {}
            }
        }
        Ok(())
    }
}
