//! A run file as a start or a habitat.

use super::source::{Found, Source, Want};
use crate::error::{Error, Result, refuse};
use crate::geometry::Rectangle;
use crate::input::formats::Visit;
use crate::input::formats::bots::BotRow;
use crate::store::{self, StoredRun};
use crate::world::{Species, World, species};

impl Source {
    pub(super) fn read_run_file(&self, visit: Visit) -> Result<Found> {
        if matches!(self.want, Want::Habitat) && store::read_habitat(&self.name, visit)? {
            return Ok(Found::default());
        }
        let mut found = self.read_snapshot(visit)?;
        if matches!(self.want, Want::Habitat) {
            found.notes = vec![
                "it has no habitat, so the species of its last snapshot are the classes".to_owned(),
            ];
        }
        Ok(found)
    }

    fn read_snapshot(&self, visit: Visit) -> Result<Found> {
        let (name, stored) = (&self.name, StoredRun::open(&self.name)?);
        let snapshot = stored.snapshot_at(self.step)?;
        let step = Some(stored.snapshot_steps[snapshot]);
        let mut found = Found { step, ..Found::default() };
        let numbers = self.renumbering(&stored.species, &mut found.notes)?;
        let mut cells = Vec::new();
        match (self.want, stored.world) {
            (Want::Cells | Want::Habitat, World::Lattice { .. }) => {
                stored.read_lines(snapshot, |row| {
                    cells.clear();
                    cells.extend(row.iter().map(|&cell| numbers[usize::from(cell)]));
                    visit(&cells);
                    Ok::<(), Error>(())
                })?
            }
            (Want::Bots(_), World::Bots { extent, .. }) => {
                found.extent = Some(extent);
                stored.read_bots(snapshot, |bot| {
                    if !Rectangle::whole(extent).contains(bot.position) {
                        refuse!("{name} has a bot outside its {extent} world");
                    }
                    let species = numbers[usize::from(bot.species)];
                    let row = BotRow::new(bot.position, Some(bot.heading), species);
                    visit(row.bytes().as_flattened());
                    Ok(())
                })?
            }
            (Want::Cells | Want::Habitat, _) => {
                refuse!("{name} is a run of bots, which cannot start a lattice")
            }
            (Want::Bots(_), _) => refuse!("{name} is a run on a lattice, which cannot start bots"),
        }
        Ok(found)
    }

    /// This run's value for each of a run file's: by name if it has them all, or else the same.
    fn renumbering(&self, theirs: &[Species], notes: &mut Vec<String>) -> Result<Vec<u8>> {
        let (ours, count) = (&self.legend.species, theirs.len());
        if count > ours.len() {
            refuse!(
                "{} has {count} species, and this run has {}; play the ecology with `species` \
                 {count} or its `dominance`, or rules with as many `names`",
                self.name,
                ours.len()
            );
        }
        let [ours, theirs] = [ours, theirs]
            .map(|all| Vec::from_iter(all.iter().map(|species| species.name.clone())));
        let by_name = Option::<Vec<_>>::from_iter(species::places_among(&theirs, &ours));
        let places = match (by_name, species::first_moved(&theirs, &ours)) {
            (Some(places), _) => places,
            (None, Some(name)) => refuse!(
                "{} has the species {}, of which this run has only some, and {name} in another \
                 place; give `names` all of them, or keep their order",
                self.name,
                theirs.join(", ")
            ),
            (None, None) => {
                let note = "its species have other names than this run's, and are taken in order";
                notes.push(note.to_owned());
                (0..count).collect()
            }
        };
        Ok([0].into_iter().chain(places.into_iter().map(|place| place as u8 + 1)).collect())
    }
}
