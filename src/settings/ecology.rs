//! The flags of the ecology.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::values::{self, List, Ratio};
use super::{Files, KernelFlag, StartFlags};
use crate::error::{Result, refuse};
use crate::geometry::{Boundary, Size};
use crate::input::Dominance;
use crate::lattice::Lattice;
use crate::models::Schedule;
use crate::models::ecology::{Ecology, HIGHEST_RATE, Rates};
use crate::species;

#[derive(clap::Args)]
#[command(next_help_heading = "The lattice")]
pub struct EcologyFlags {
    /// Cells a side, or WIDTHxHEIGHT
    #[arg(long, value_name = "L|WxH", default_value = "512", value_parser = values::size, allow_hyphen_values = true)]
    size: Size,

    /// Exact numbers of each species at the start; a single number gives that many of each
    #[arg(long, value_name = "N,N,...", value_parser = values::counts, conflicts_with = "density", allow_hyphen_values = true)]
    counts: Option<List<u64>>,

    /// Occupied share of the cells instead, split equally and rounded down
    #[arg(long, value_name = "D", default_value = "3/4", value_parser = values::density, conflicts_with = "init")]
    density: Ratio,

    /// What lies beyond the edges
    #[arg(long, default_value = "periodic", ignore_case = true)]
    boundary: Boundary,

    /// The neighbours of a site
    #[arg(long, alias = "neighbors", default_value = "4", value_parser = PossibleValuesParser::new(["4", "8"]).try_map(|n| n.parse::<usize>()))]
    neighbours: usize,

    /// The order of the events in a generation
    #[arg(long, default_value = "parallel", ignore_case = true)]
    schedule: Schedule,

    /// Makes the parallel schedule's error this many times smaller, and its steps as much slower; powers of 2 are fastest
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::between::<1, 1024>)]
    accuracy: u64,

    #[command(flatten)]
    kernel: KernelFlag,

    /// How many species stand in a cycle, from 2 to 15 [default: 3]
    #[arg(long, value_name = "N", help_heading = "The species", value_parser = values::between::<2, { species::MOST as u64 }>)]
    species: Option<u64>,

    /// Each beats those that stand this many places before it [default: 1]
    #[arg(long, value_name = "N,N,...", help_heading = "The species", value_parser = values::counts, conflicts_with = "dominance", allow_hyphen_values = true)]
    beats: Option<List<u64>>,

    /// A CSV matrix instead: row i, column j weights the attacks of species i on j. Or the matrix itself, as [[0,1],[1,0]]
    #[arg(long, value_name = "FILE", help_heading = "The species")]
    dominance: Option<String>,

    /// What the species are called [default: as in the matrix, or else rock, paper and scissors, or numbered]
    #[arg(long, value_name = "A,B,...", help_heading = "The species", value_parser = values::names)]
    names: Option<List<String>>,

    /// A B to A 0, where A beats B; one rate, or one for each predator
    #[arg(long, value_name = "RATE", help_heading = RATES, default_value = "1", value_parser = values::rates, allow_hyphen_values = true)]
    selection: List<f64>,

    /// A B to A A, where A beats B; one rate, or one for each predator
    #[arg(long, value_name = "RATE", help_heading = RATES, default_value = "0", value_parser = values::rates, allow_hyphen_values = true)]
    replacement: List<f64>,

    /// A 0 to A A; one rate, or one for each parent
    #[arg(long, value_name = "RATE", help_heading = RATES, default_value = "1", value_parser = values::rates, allow_hyphen_values = true)]
    reproduction: List<f64>,

    /// X Y to Y X, empty cells included
    #[arg(long, value_name = "RATE", help_heading = RATES, value_parser = values::rate, conflicts_with = "mobility", allow_hyphen_values = true)]
    exchange: Option<f64>,

    /// Sets the exchange rate to 2 x M x the number of cells
    #[arg(long, value_name = "M", help_heading = RATES, default_value = "3e-5", value_parser = values::rate, allow_hyphen_values = true)]
    mobility: f64,
}

const RATES: &str = "Rates, as attempts of a site in a generation";

impl EcologyFlags {
    /// # Collective
    pub fn resolve(&self, start: &StartFlags, files: &mut Files) -> Result<Ecology> {
        let Dominance { weights, names } = self.web(files)?;
        let count = weights.len();
        let names = match &self.names {
            Some(List(names)) if names.len() != count => {
                refuse!("--names has {} names for {count} species; name them all", names.len())
            }
            Some(List(names)) => names.clone(),
            None => names.unwrap_or_else(|| species::default_names(count)),
        };
        let counts =
            self.counts.as_ref().map(|own| for_each(count, own, "--counts")).transpose()?;
        let (size, counts) =
            start.lattice(self.size, counts, self.density, species::named(names.clone()), files)?;
        let rates = Rates {
            selection: for_each(count, &self.selection, "--selection")?,
            replacement: for_each(count, &self.replacement, "--replacement")?,
            reproduction: for_each(count, &self.reproduction, "--reproduction")?,
            exchange: self.exchange_rate(size)?,
            dominance: weights,
        };
        let ecology = Ecology {
            lattice: Lattice { size, boundary: self.boundary },
            names,
            counts,
            pattern: start.start,
            rates,
            neighbours: self.neighbours,
            schedule: self.schedule,
            accuracy: self.accuracy,
            kernel: self.kernel.resolve()?,
        };
        ecology.checked()
    }

    /// # Collective
    fn web(&self, files: &mut Files) -> Result<Dominance> {
        let Some(source) = &self.dominance else { return self.cycle() };
        let web = files.dominance(source)?;
        if let Some(asked) = self.species.filter(|&asked| asked != web.weights.len() as u64) {
            refuse!(
                "--species {asked} contradicts the {} species of {source}; leave --species out",
                web.weights.len()
            );
        }
        Ok(web)
    }

    fn cycle(&self) -> Result<Dominance> {
        let count = self.species.unwrap_or(3);
        let beats = self.beats.as_ref().map_or(&[1][..], |List(beats)| beats);
        if let Some(places) = beats.iter().find(|places| !(1..count).contains(places)) {
            refuse!(
                "--beats {places} is no other place in a cycle of {count} species; use numbers \
                 from 1 to {}, or raise --species",
                count - 1
            );
        }
        let weight =
            |a: u64, b: u64| f64::from(u8::from(beats.contains(&((a + count - b) % count))));
        let weights = (0..count).map(|a| (0..count).map(|b| weight(a, b)).collect()).collect();
        Ok(Dominance { weights, names: None })
    }

    fn exchange_rate(&self, size: Size) -> Result<f64> {
        // To 12 digits, so that 3e-5 at size 1000 is 60, as a user would type it, and not 60.00000000000001.
        let product = 2.0 * self.mobility * size.cells() as f64;
        let rate =
            self.exchange.or_else(|| format!("{product:.11e}").parse().ok()).unwrap_or(product);
        if rate > HIGHEST_RATE {
            refuse!(
                "--mobility {:e} at --size {} is an exchange rate of {rate:.3e}, and the limit is \
                 {HIGHEST_RATE:e}; lower --mobility, or give --exchange",
                self.mobility,
                size
            );
        }
        Ok(rate)
    }
}

/// One value stands for all the species.
fn for_each<T: Copy>(species: usize, List(values): &List<T>, flag: &str) -> Result<Vec<T>> {
    match values[..] {
        [value] => Ok(vec![value; species]),
        _ if values.len() == species => Ok(values.clone()),
        _ => refuse!(
            "{flag} has {} values for {species} species; give one for each or one for all, with \
             a point for decimals",
            values.len()
        ),
    }
}
