//! A random graph as a user asks for it, such as `regular:1000,4`.

use std::fmt;

use super::models;
use crate::geometry::{Degrees, Graph, MOST_EDGES, MOST_NODES, NodeLabels};
use crate::random::{Purpose, Stream};
use crate::text::grouped;

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Family {
    Regular,
    Random,
    SmallWorld,
    ScaleFree,
}

impl Family {
    const ALL: [Self; 4] = [Self::Regular, Self::Random, Self::SmallWorld, Self::ScaleFree];

    /// The letters of the numbers that follow its name.
    fn letters(self) -> &'static [&'static str] {
        match self {
            Self::Regular | Self::Random => &["N", "K"],
            Self::SmallWorld => &["N", "K", "P"],
            Self::ScaleFree => &["N", "M"],
        }
    }

    fn usage(self) -> String {
        format!("{}:{}", <&str>::from(self), self.letters().join(","))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Generator {
    family: Family,
    /// The nodes, the degree or the edges of each new node, and the chance of rewiring.
    numbers: [f64; 3],
}

impl Generator {
    /// The forms of all generators, for messages.
    pub fn usages() -> String {
        Family::ALL.map(Family::usage).join(", ")
    }

    /// Parses a `text` that begins with a generator's name and a colon, and gives None for any
    /// other. It does not [check](Generator::check) the numbers.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        let (name, list) = text.split_once(':')?;
        let name = name.trim().to_lowercase().replace('_', "-");
        let family = Family::ALL.into_iter().find(|&family| name == <&str>::from(family))?;
        let number =
            |text: &str| text.trim().replace('_', "").parse().ok().filter(|n: &f64| n.is_finite());
        Some(match Option::<Vec<f64>>::from_iter(list.split(',').map(number)) {
            Some(mut given) if given.len() == family.letters().len() => {
                given.push(0.0);
                Ok(Self {
                    family,
                    numbers: [given[0], given[1], given[2]].map(|number| number + 0.0),
                })
            }
            _ => Err(format!("write {}, with a number for each letter", family.usage())),
        })
    }

    /// The same generator with another `value` for one `letter`, if it has that letter.
    pub fn with(mut self, letter: &str, value: f64) -> Result<Self, String> {
        let place = self.family.letters().iter().position(|own| own.eq_ignore_ascii_case(letter));
        let usage = || format!("{} has no {}", self.family.usage(), letter.to_uppercase());
        self.numbers[place.ok_or_else(usage)?] = value;
        Ok(self)
    }

    /// Refuses numbers with which no graph exists, or with which it would be over a limit.
    pub fn check(self) -> Result<(), String> {
        let ([nodes, degree, chance], letter) = (self.numbers, self.family.letters()[1]);
        let is_whole = degree.fract() == 0.0;
        let fault = match self.family {
            _ if !(2.0..=MOST_NODES as f64).contains(&nodes) || nodes.fract() != 0.0 => {
                format!("write a whole number of nodes from 2 to {}", grouped(MOST_NODES as u64))
            }
            _ if degree <= 0.0 || degree > nodes - 1.0 => {
                format!(
                    "a node can have {} other nodes as neighbours; write a {letter} above 0 and below N",
                    nodes - 1.0
                )
            }
            Family::Regular | Family::ScaleFree if !is_whole => {
                format!("write a whole number for {letter}")
            }
            Family::Regular if nodes * degree % 2.0 == 1.0 => {
                "every edge has two ends, so N times K must be even; change one of them by 1"
                    .to_owned()
            }
            Family::SmallWorld if degree % 2.0 != 0.0 => {
                "a node has K/2 neighbours on each side of the ring; write an even K".to_owned()
            }
            Family::SmallWorld if degree > nodes - (nodes / 10.0).floor() => {
                "rewiring needs nodes that are not joined yet; write a K of at most 0.9 N"
                    .to_owned()
            }
            Family::SmallWorld if !(0.0..=1.0).contains(&chance) => {
                "P is the chance that an edge is rewired; write a number from 0 to 1".to_owned()
            }
            _ if self.edges() > MOST_EDGES as f64 => format!(
                "its {:.1e} edges are over the limit of {}; lower N or {letter}",
                self.edges(),
                grouped(MOST_EDGES as u64)
            ),
            _ => return Ok(()),
        };
        Err(fault)
    }

    pub fn nodes(self) -> usize {
        self.numbers[0] as usize
    }

    /// The mean number of edges.
    fn edges(self) -> f64 {
        let [nodes, degree, _] = self.numbers;
        if self.family == Family::ScaleFree {
            (nodes - degree) * degree
        } else {
            nodes * degree / 2.0
        }
    }

    /// The degrees of its graphs. They are known beforehand only if all nodes have the same.
    pub fn degrees(self) -> Degrees {
        let mean = (2.0 * self.edges() / self.numbers[0]).ceil() as usize;
        let are_known = self.family == Family::Regular;
        Degrees { least: if are_known { mean } else { 0 }, most: mean, mean, are_known }
    }

    /// The most memory that drawing a graph takes.
    pub fn bytes(self) -> u64 {
        const BYTES_AN_EDGE: f64 = 48.0;
        (BYTES_AN_EDGE * self.edges() + 8.0 * self.numbers[0]) as u64
    }

    pub fn draw(self, seed: u64) -> Graph {
        let draws = &mut Stream::new(seed, Purpose::Graph, 0).draws();
        let (nodes, [_, degree, chance]) = (self.nodes(), self.numbers);
        let edges = match self.family {
            Family::Regular => models::regular(nodes, degree as usize, draws),
            Family::Random => models::erdos_renyi(nodes, degree / (nodes - 1) as f64, draws),
            Family::SmallWorld => models::watts_strogatz(nodes, degree as usize, chance, draws),
            Family::ScaleFree => models::barabasi_albert(nodes, degree as usize, draws),
        };
        Graph::new(NodeLabels::Indices(nodes), edges)
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let numbers = self.numbers[..self.family.letters().len()].iter().map(f64::to_string);
        write!(formatter, "{}:{}", <&str>::from(self.family), Vec::from_iter(numbers).join(","))
    }
}
