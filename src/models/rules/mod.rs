//! Models that users write themselves: rules as text, compiled to a [`Process`].

mod expression;
mod syntax;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use self::expression::Expression;
use self::syntax::{LONGEST, Mistake, StatePattern};
use crate::error::{Error, Result, refuse};
use crate::kinetics::{Event, EventTable, HIGHEST_RATE, Process, Reactions, Transition};
use crate::text;
use crate::world::{EMPTY, species};

pub const MOST_RULES: usize = 2000;

/// A negative rate down to this counts as 0, as `0.3 - 0.1*3` is meant to be.
const ROUNDING: f64 = -1e-12;

/// What papers and starting files write for an empty site, in lower case. Each is a species only if
/// `names` says so.
const VACANCIES: [&str; 9] =
    ["empty", "none", "nothing", "vacancy", "vacant", "void", "ø", "φ", "ϕ"];

/// The values of the parameters, by name. A parameter has one value, or one for each habitat class.
pub type ParameterValues = BTreeMap<String, Vec<f64>>;

#[derive(Debug)]
struct Rule {
    /// The rule's place in the list, from 1.
    number: usize,
    text: String,
    /// The rule's transition, or one for each state that its `*` stands for.
    transitions: Vec<Transition>,
    rate: Expression,
    depends_on_time: bool,
    /// Whether it makes a species out of `*` alone, which surface chemists would read as a vacancy.
    fills_any_site: bool,
}

/// A list of parsed rules, and the values of their parameters.
#[derive(Debug)]
pub struct Rules {
    pub names: Vec<String>,
    rules: Vec<Rule>,
    values: ParameterValues,
}

/// How a message names a rule: `rule 2, "A -> 0 @ 1"`.
fn title(number: usize, rule: &str) -> String {
    let most = if rule.chars().nth(LONGEST).is_some() { 40 } else { LONGEST };
    format!("rule {number}, \"{}\"", text::printable(&text::shortened(rule, most)))
}

fn refusal(number: usize, rule: &str, mistake: Mistake) -> Error {
    let column = mistake.column_in(rule);
    Error::input(format!("{}, column {column}: {}", title(number, rule), mistake.advice))
}

/// The value of an expression that has no parameter and no `t` in it, such as `1/3`.
pub fn constant(text: &str) -> Option<f64> {
    let expression = syntax::expression(text).ok()?;
    Some(expression.value(f64::NAN, &|_| f64::NAN)).filter(|value| value.is_finite())
}

pub fn check_parameter_name(name: &str) -> Result<(), String> {
    if !syntax::is_name(name) || name.chars().count() > 40 {
        return Err(
            "a parameter's name begins with a letter, and has at most 40 letters, digits and _"
                .into(),
        );
    }
    match expression::is_built_in(name) {
        true => Err(format!("{name} has a meaning of its own in a rate; choose another name")),
        false => Ok(()),
    }
}

impl Rules {
    /// Parses the rules. Without `names`, the species are in the order in which they first appear.
    pub fn parse(texts: &[String], names: Option<&[String]>) -> Result<Self> {
        if texts.is_empty() {
            refuse!("there are no rules; give each with `rule`, such as 'A 0 -> A A @ 1'");
        }
        let listed = names.unwrap_or_default().to_vec();
        let mut all = Self { names: listed, rules: Vec::new(), values: ParameterValues::new() };
        let mut parsed = Vec::new();
        for (number, text) in (1..).zip(texts) {
            let rule = syntax::rule(text).map_err(|mistake| refusal(number, text, mistake))?;
            for state in rule.from.iter().chain(&rule.to) {
                if let StatePattern::Species(name, rest) = state {
                    let mistake = |advice| refusal(number, text, Mistake { rest: *rest, advice });
                    all.admit(name, names.is_some()).map_err(mistake)?;
                }
            }
            parsed.push((number, text.clone(), rule));
        }
        if all.names.is_empty() {
            refuse!("the rules have no species in them; name one, as in '0 -> A @ 1'");
        }
        for (number, text, rule) in parsed {
            let (transitions, depends_on_time) = (all.expanded(&rule), rule.rate.depends_on_time());
            let fills_any_site = rule.from.iter().all(|state| *state == StatePattern::Any)
                && rule.to.iter().any(|state| matches!(state, StatePattern::Species(..)));
            let rate = rule.rate;
            let rule = Rule { number, text, transitions, rate, depends_on_time, fills_any_site };
            all.rules.push(rule);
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

    /// Each use of a parameter: its name, its rule, and the length of the rule's text from the name
    /// on.
    fn uses(&self) -> impl Iterator<Item = (&str, &Rule, usize)> {
        self.rules.iter().flat_map(|rule| {
            rule.rate.parts().into_iter().filter_map(move |part| match part {
                Expression::Parameter(name, rest) => Some((&**name, rule, *rest)),
                _ => None,
            })
        })
    }

    /// The names of the parameters that the rates use, sorted.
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
                title(rule.number, &rule.text)
            )
        })
    }

    /// Gives the parameters their `values`, and checks the rates at time 0. `classes` is the
    /// highest class in the habitat, if there is a habitat.
    pub fn with_values(self, values: &ParameterValues, classes: Option<usize>) -> Result<Self> {
        let used = self.parameters();
        let unused = values.keys().find(|name| !used.contains(&name.as_str()));
        for (name, rule, rest) in self.uses() {
            let advice = match unused {
                _ if self.names.iter().any(|known| known == name) => {
                    format!(
                        "{name} is a species, and a rate cannot depend on one; give the parameter another name"
                    )
                }
                _ if values.contains_key(name) => continue,
                Some(other) => format!(
                    "{name} has no value, and no rule uses {other}; mend the name, or add `param` {name}=VALUE"
                ),
                None => format!("{name} has no value; add `param` {name}=VALUE"),
            };
            return Err(refusal(rule.number, &rule.text, Mistake { rest, advice }));
        }
        match unused {
            Some(name) if self.names.contains(name) => {
                refuse!("the parameter {name} is named like a species; give it another name")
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
        let rules = Self { values: values.clone(), ..self };
        rules.rules.iter().try_for_each(|rule| rules.check_rate(rule, 0))?;
        Ok(rules)
    }

    /// The process of these rules, once [`Rules::with_values`] has given the parameters their values.
    pub fn into_process(self, exchange: f64) -> Process {
        let (names, classes) = (self.names.clone(), self.classes());
        Process { names, classes, exchange, reactions: Arc::new(self) }
    }

    /// The number of habitat classes that the rates tell apart: 1, unless a parameter has a value
    /// for each class.
    fn classes(&self) -> usize {
        self.values.values().map(Vec::len).fold(1, usize::max)
    }

    fn rate(&self, rule: &Rule, class: usize, time: u64) -> f64 {
        let parameter = |name: &str| self.values[name][class % self.values[name].len()];
        rule.rate.value(time as f64, &parameter)
    }

    fn check_rate(&self, rule: &Rule, time: u64) -> Result<()> {
        let mut rates = (0..self.classes()).map(|class| (class + 1, self.rate(rule, class, time)));
        let Some((class, rate)) = rates.find(|(_, rate)| !(ROUNDING..=HIGHEST_RATE).contains(rate))
        else {
            return Ok(());
        };
        let place = if self.classes() > 1 { format!(" in class {class}") } else { String::new() };
        let (fault, fix) = match rate {
            _ if !rate.is_finite() => ("not finite".to_owned(), "mend it"),
            ..0.0 => (format!("negative ({rate:.3e})"), "mend it, as with max(0, ...)"),
            _ => (format!("{rate:.3e}, which is over the limit of {HIGHEST_RATE:e}"), "lower it"),
        };
        let or_end =
            if time > 0 { format!(", or end the run by `steps` {time}") } else { String::new() };
        refuse!(
            "{}: at t = {time} its rate{place} is {fault}; {fix}{or_end}",
            title(rule.number, &rule.text)
        )
    }
}

impl Reactions for Rules {
    fn tables(&self, time: u64) -> Vec<EventTable> {
        let table = |class| {
            let events = self.rules.iter().flat_map(|rule| {
                let rate = self.rate(rule, class, time);
                rule.transitions.iter().map(move |&transition| Event { transition, rate })
            });
            EventTable::new(self.names.len() + 1, events)
        };
        (0..self.classes()).map(table).collect()
    }

    fn transitions(&self) -> Vec<Transition> {
        let can_act = |rule: &&Rule| {
            rule.depends_on_time || (0..self.classes()).any(|class| self.rate(rule, class, 0) > 0.0)
        };
        self.rules.iter().filter(can_act).flat_map(|rule| rule.transitions.clone()).collect()
    }

    fn depends_on_time(&self) -> bool {
        self.rules.iter().any(|rule| rule.depends_on_time)
    }

    fn check(&self, times: RangeInclusive<u64>, effort: u64) -> Result<()> {
        let varying = || self.rules.iter().filter(|rule| rule.depends_on_time);
        let cost = self.classes() * varying().map(|rule| rule.text.len()).sum::<usize>();
        let count = (effort as usize).checked_div(cost).map_or(0, |more| 1 + more);
        times
            .take(count)
            .try_for_each(|time| varying().try_for_each(|rule| self.check_rate(rule, time)))
    }
}
