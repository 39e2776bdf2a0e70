//! What the runs of each point came to.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

use super::sheet::Sheet;
use super::sidecar::{self, Sidecar};
use crate::analysis::Tally;
use crate::error::{Error, Result};
use crate::input::NOT_TEXT;
use crate::store::Home;
use crate::view::terminal::notice;

pub struct Outcomes {
    pub name: String,
    /// Unless the CSV stands alone.
    pub sidecar: Option<Sidecar>,
    pub flags: Vec<String>,
    pub species: Vec<String>,
    /// Those that have a row, each with its values.
    pub points: Vec<(Vec<String>, Tally)>,
}

impl Outcomes {
    pub fn is_sweep(name: &str) -> bool {
        let home = Home::of(name);
        home.file.is_file() && matches!(Sheet::open(&home.file), Ok(Some(_)))
    }

    /// `None` if the file is not a sweep's.
    pub fn read(name: &str) -> Result<Option<Self>> {
        let home = Home::of(name);
        let refusal = |cause| Error::Input(format!("{name}: {cause}"));
        let has_sidecar = sidecar::path(&home).exists();
        let mut sheet = match home.file.is_file().then(|| Sheet::open(&home.file)) {
            Some(Ok(Some(sheet))) => sheet,
            Some(Err(cause)) if name.to_lowercase().ends_with(".csv") && cause != NOT_TEXT => {
                return Err(refusal(cause));
            }
            _ => return Ok(None),
        };
        let sidecar = has_sidecar.then(|| Sidecar::read(&home)).transpose()?;
        let species = sheet.species.clone();
        // A file that has been given other columns of flags is no longer the sweep beside it.
        let sidecar = sidecar.filter(|own| sheet.arrange(&own.design.varied(), &species).is_some());
        let (flags, design) = (sheet.flags.clone(), sidecar.as_ref().map(|own| &own.design));
        // Each with its number in the design, if there is one.
        let mut points: Vec<(usize, (Vec<String>, Tally))> = Vec::new();
        let (mut by_values, mut by_cells, mut seen) =
            (HashMap::new(), HashMap::new(), HashSet::new());
        let read = sheet.each(|row| {
            let point = match by_cells.entry(row.cells()) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    let number = design.map_or(Ok(0), |design| design.point_of(&row))?;
                    let values: Vec<String> = match design {
                        Some(design) => {
                            design.values(number).iter().map(|own| own.1.to_owned()).collect()
                        }
                        None => flags
                            .iter()
                            .enumerate()
                            .map(|(axis, flag)| row.value(axis, flag))
                            .collect(),
                    };
                    *entry.insert(*by_values.entry(values.clone()).or_insert_with(|| {
                        points.push((number, (values, Tally::default())));
                        points.len() - 1
                    }))
                }
            };
            // Files may have been joined. A run that is there twice counts once.
            if seen.insert((point, row.fingerprint())) {
                points[point].1.1.add(&row.end);
            }
            Ok(())
        });
        read.map_err(refusal)?;
        if let Some(column) = &sheet.foreign {
            notice(&format!(
                "note: {name}: its column {column} is not used; only vary_ columns tell points apart"
            ));
        }
        points.sort_by_key(|&(number, _)| number);
        let mut points = Vec::from_iter(points.into_iter().map(|(_, point)| point));
        points.iter_mut().for_each(|(_, tally)| tally.finish());
        Ok(Some(Self { name: name.to_owned(), sidecar, flags, species, points }))
    }

    pub fn rows(&self) -> u64 {
        self.points.iter().map(|(_, tally)| tally.runs()).sum()
    }

    /// Whether species were lost, and yet no run had a winner.
    pub fn has_only_extinctions(&self) -> bool {
        let tallies = || self.points.iter().map(|(_, tally)| tally);
        tallies().any(|own| own.any_extinction().count > 0)
            && tallies().all(|own| own.one_species().count == 0)
    }

    /// Whether the share of runs with an extinction says more than that with one species.
    pub fn has_telling_extinctions(&self) -> bool {
        self.points.iter().any(|(_, tally)| {
            tally.any_extinction().count > tally.one_species().count + tally.runs() / 20
        })
    }

    pub fn step_noun(&self) -> &'static str {
        crate::models::step_noun(self.sidecar.as_ref().map_or("", |own| own.design.kind.name))
    }
}
