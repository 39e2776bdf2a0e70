//! What the runs of each point came to.

use std::collections::{HashMap, HashSet};

use super::sheet::Sheet;
use super::sidecar::{self, Sidecar};
use crate::analysis::Tally;
use crate::error::{Error, Result};
use crate::input::NOT_TEXT;
use crate::store::Home;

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
        let (flags, species) = (sheet.flags.clone(), sheet.species.clone());
        let axes = sidecar.as_ref().map_or(&[][..], |own| &own.design.axes);
        let known: HashMap<(&str, &str), usize> = (axes.iter())
            .flat_map(|axis| (0..).zip(&axis.values).map(|(n, value)| ((&*axis.flag, &**value), n)))
            .collect();
        let (mut points, mut seen) = (Vec::<(Vec<String>, Tally)>::new(), HashSet::new());
        let (mut by_values, mut by_cells) = (HashMap::new(), HashMap::new());
        let read = sheet.each(|row| {
            let point =
                *by_cells.entry(Vec::from_iter(row.cells()).join("\n")).or_insert_with(|| {
                    let values = Vec::from_iter(flags.iter().enumerate().map(|(axis, flag)| {
                        row.value(axis, flag, |value| known.contains_key(&(&**flag, value)))
                    }));
                    *by_values.entry(values.clone()).or_insert_with(|| {
                        points.push((values, Tally::default()));
                        points.len() - 1
                    })
                });
            // Files may have been joined. A run that is there twice counts once.
            if seen.insert((point as u32, row.seed_key())) {
                points[point].1.add(&row.end);
            }
            Ok(())
        });
        read.map_err(refusal)?;
        points.sort_by_cached_key(|(values, _)| {
            let place =
                |(flag, value): (&String, &String)| known.get(&(&**flag, &**value)).copied();
            Vec::from_iter(flags.iter().zip(values).map(place))
        });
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

    pub fn step_noun(&self) -> &'static str {
        crate::models::step_noun(self.sidecar.as_ref().map_or("", |own| own.design.kind.name))
    }
}
