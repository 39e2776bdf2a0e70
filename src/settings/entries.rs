//! Entries: the parts of settings that a sweep can vary separately. Examples are
//! `replacement.rock`, `dominance.rock.paper`, a parameter of the rules such as `birth`, and its
//! value in one class of habitat, `birth.2`.

use super::ecology::for_each;
use super::{
    EcologyParameters, FromFiles, GridParameters, Parameters, RATE_KEYS, RulesParameters, Schema,
    named_values, nearest, plain_key, sites, values,
};
use crate::error::{Error, Result, refuse};
use crate::graphs::Generator;
use crate::models::Kind;
use crate::models::rules::check_parameter_name;
use crate::text;
use crate::world::species;

/// Splits an entry's key at its first dot, into the setting or parameter and the part of it.
pub fn split(key: &str) -> (&str, Option<&str>) {
    key.split_once('.').map_or((key, None), |(whole, part)| (whole, Some(part)))
}

/// The key of the entry with this `name`, if a model of this kind can have one.
pub fn key_named(kind: Kind, name: &str) -> Option<String> {
    let name = name.trim().trim_start_matches('-');
    let (whole, part) = split(name.strip_prefix("param.").unwrap_or(name));
    let plain = plain_key(whole);
    let is_list = plain == "counts"
        || (kind == Kind::Ecology && (RATE_KEYS.contains(&&*plain) || plain == "dominance"));
    match part {
        Some(part)
            if plain == "graph"
                && kind.has_continuous_time()
                && part.starts_with(char::is_alphabetic) =>
        {
            Some(format!("graph.{}", part.to_lowercase()))
        }
        Some(part) if is_list => Some(format!("{plain}.{part}")),
        _ if kind != Kind::Rules || check_parameter_name(whole).is_err() => None,
        _ if Schema::of(kind).is_flag(whole) => None,
        Some(part) => Some(format!("{whole}.{part}")),
        None => Some(whole.to_owned()),
    }
}

/// Checks that the entry `key` accepts the value `text`. The error says what to write instead.
pub fn check(kind: Kind, key: &str, text: &str) -> Result<(), String> {
    match (split(key), kind) {
        (("counts", _), _) => values::count(text.into()).map(drop),
        (("graph", Some("n" | "m")), _) => values::positive(text).map(drop),
        ((_, None), _) => named_values::numbers(&text.into()).map(drop),
        (_, Kind::Rules) => single(text).map(drop),
        _ => values::rate(text.into()).map(drop),
    }
}

/// The canonical spelling of an entry's value. A fraction becomes a decimal, since a slash may also
/// separate the values of an axis.
pub fn canonical(text: &str) -> String {
    let write = |number: &f64| {
        let sign = if *number < 0.0 { "-" } else { "" };
        format!("{sign}{}", values::canonical(&format!("{:?}", number.abs())))
    };
    let numbers = named_values::numbers(&text.into()).ok().filter(|_| values::whole(text).is_err());
    numbers.map_or_else(
        || values::canonical(text),
        |numbers| Vec::from_iter(numbers.iter().map(write)).join(","),
    )
}

/// Parses a text that must hold exactly one number.
fn single(text: &str) -> Result<f64, String> {
    match named_values::numbers(&text.into())?[..] {
        [number] => Ok(number),
        _ => Err("write one number".to_owned()),
    }
}

/// The index of the species that `part` gives by its name, or else by its number from 1.
fn index_of(part: &str, names: &[String]) -> Option<usize> {
    let by_number =
        || part.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    names.iter().position(|name| species::is_same_name(name, part)).or_else(by_number)
}

impl Parameters {
    /// Sets each entry to its value, which must have passed [`check`]. Two keys for the same entry are refused.
    pub(crate) fn set_entries(
        &mut self,
        entries: &[(&str, &str)],
        files: &FromFiles,
    ) -> Result<()> {
        let mut entries = entries.to_vec();
        // A whole parameter is set before its value in one class, and the graph before the counts on it.
        entries.sort_by_key(|(key, _)| (split(key).1.is_some(), split(key).0 != "graph"));
        let mut places = Vec::new();
        for (key, text) in entries {
            let names = Vec::from_iter(self.species()?.into_iter().map(|species| species.name));
            let place = match (&mut *self, split(key)) {
                (_, ("counts", Some(part))) => {
                    let index = species_in(key, part, &names)?;
                    self.counts_of(names.len(), files)?[index] =
                        values::count(text.into()).expect("it was checked");
                    Some(index)
                }
                (_, ("graph", Some(letter))) if letter.starts_with(char::is_alphabetic) => {
                    self.set_number_of_graph(letter, text)?;
                    letter.bytes().next().map(usize::from)
                }
                (Self::Ecology(ecology), (list, Some(part))) => {
                    Some(ecology.set_entry(key, [list, part, text], &names)?)
                }
                (Self::Rules(rules), (name, part)) => {
                    rules.set_entry(name, part, text, files.classes)?
                }
                _ => unreachable!("the model has no such entry"),
            };
            let place = (text::normalised(split(key).0), place);
            if let Some((other, _)) = places.iter().find(|(_, earlier)| *earlier == place) {
                refuse!("{other} and {key} set the same thing; keep one");
            }
            places.push((key, place));
        }
        Ok(())
    }

    /// Sets the number that a generator of graphs has for this `letter`.
    fn set_number_of_graph(&mut self, letter: &str, text: &str) -> Result<()> {
        let graph = self.graph_mut().and_then(|(graph, _)| graph.as_mut());
        let Some((generator, graph)) =
            graph.and_then(|graph| Some((sites::generator(graph)?, graph)))
        else {
            refuse!(
                "graph.{letter} is a number of a generator; add `graph` such as small-world:1000,4,0.1"
            )
        };
        *graph = generator
            .with(letter, single(text).map_err(Error::input)?)
            .map_err(Error::input)?
            .to_string();
        Ok(())
    }

    /// The starting counts, expanded to one for each of the `species`.
    fn counts_of(&mut self, species: usize, files: &FromFiles) -> Result<&mut Vec<u64>> {
        let drawn = self.graph_mut().and_then(|(graph, _)| sites::generator(graph.as_ref()?));
        let sites = drawn.map(Generator::nodes).or(files.sites);
        let counts = match self {
            Self::Bots(bots) => &mut bots.counts,
            Self::Grid(GridParameters { counts, density, size, start, .. })
            | Self::Ecology(EcologyParameters { counts, density, size, start, .. })
            | Self::Rules(RulesParameters { counts, density, size, start, .. }) => counts
                .get_or_insert_with(|| {
                    density.counts(sites.unwrap_or(size.cells()), species, *start)
                }),
        };
        for_each(species, counts, "counts")?;
        Ok(counts)
    }
}

/// The index of the species that `part` names, or an error about the entry `key`.
fn species_in(key: &str, part: &str, names: &[String]) -> Result<usize> {
    let Some(index) = index_of(part, names) else {
        refuse!(
            "{key} names no species; after the dot, write one of {}, or its number",
            names.join(", ")
        )
    };
    Ok(index)
}

impl EcologyParameters {
    /// Sets one species' rate in the `list`, or one weight of the dominance matrix, to `text`.
    /// Returns the entry's index in the list or in the flattened matrix.
    fn set_entry(
        &mut self,
        key: &str,
        [list, part, text]: [&str; 3],
        names: &[String],
    ) -> Result<usize> {
        let rate = values::rate(text.into()).expect("it was checked");
        let rates = match list {
            "selection" => &mut self.selection,
            "replacement" => &mut self.replacement,
            "reproduction" => &mut self.reproduction,
            "death" => &mut self.death,
            "mutation" => &mut self.mutation,
            _ => {
                // A species' name may contain dots, so every dot is tried as the split.
                let index = |name| index_of(name, names);
                let split_at = |(dot, _)| index(&part[..dot]).zip(index(&part[dot + 1..]));
                let pair = part.match_indices('.').find_map(split_at);
                let Some((predator, prey)) = pair.filter(|pair| pair.0 != pair.1) else {
                    refuse!(
                        "{key} does not name two species; write dominance.PREDATOR.PREY, with two \
                         of {} or their numbers",
                        names.join(", ")
                    )
                };
                let matrix = self.matrix()?;
                self.dominance.insert(matrix)[predator][prey] = rate;
                return Ok(predator * names.len() + prey);
            }
        };
        let index = species_in(key, part, names)?;
        for_each(names.len(), rates, list)?;
        rates[index] = rate;
        Ok(index)
    }
}

impl RulesParameters {
    /// Sets the parameter `name`, in one `class` of habitat or in all. Returns the index of the
    /// class, if one is named.
    fn set_entry(
        &mut self,
        name: &str,
        class: Option<&str>,
        text: &str,
        classes: Option<usize>,
    ) -> Result<Option<usize>> {
        let rules = self.parsed()?;
        self.respell(&rules)?;
        let name = rules.spelling(name);
        if self.r#let.contains_key(name) {
            refuse!(
                "{name} is a name of `let`, and only a parameter can be varied; move it to `param`"
            );
        }
        if !rules.parameters().contains(&name) {
            let schema = Schema::of(Kind::Rules);
            let nearest = nearest(name, schema.keys().chain(rules.parameters()));
            refuse!(
                "{name} is neither a flag nor a parameter in the rules; the nearest is {nearest}"
            );
        }
        let Some(class) = class else {
            self.param.insert(
                name.to_owned(),
                named_values::numbers(&text.into()).expect("it was checked"),
            );
            return Ok(None);
        };
        let Some(classes) = classes else {
            refuse!(
                "{name}.{class} is for a class of habitat; add `habitat` FILE, or write {name} alone"
            )
        };
        let Some(index) = class.parse::<usize>().ok().filter(|class| (1..=classes).contains(class))
        else {
            refuse!(
                "{name}.{class} names no class; after the dot, write a number from 1 to {classes}"
            )
        };
        let Some(values) = self.param.get_mut(name) else {
            refuse!("{name} has no value in the other classes; add `param` {name}=VALUE")
        };
        if let [one] = values[..] {
            values.resize(classes, one);
        }
        // A list of another length is refused later.
        values
            .iter_mut()
            .skip(index - 1)
            .take(1)
            .for_each(|value| *value = single(text).expect("it was checked"));
        Ok(Some(index - 1))
    }
}
