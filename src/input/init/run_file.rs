//! Reads a start or a habitat from a run file.

use super::world_file::{FileInfo, Role, WorldFile};
use crate::error::{Error, Result, refuse};
use crate::geometry::Rectangle;
use crate::input::formats::Visit;
use crate::input::formats::bots::BotRow;
use crate::store::{self, StoredRun};
use crate::world::{Species, World, species};

impl WorldFile {
    /// Visits the rows of a snapshot. For a habitat it visits the stored habitat instead, if the
    /// run has one.
    pub(super) fn read_run_file(&self, visit: Visit) -> Result<FileInfo> {
        let found = self.read_stored_values(visit)?;
        let labels = store::read_graph(&self.name)?.map(|graph| graph.labels);
        if labels.is_some() && self.nodes.is_none() {
            refuse!(
                "{0} is a run on a graph; to simulate on that graph, add `graph` {0}",
                self.name
            );
        }
        Ok(FileInfo { labels, ..found })
    }

    fn read_stored_values(&self, visit: Visit) -> Result<FileInfo> {
        if matches!(self.role, Role::Habitat)
            && let depth @ Some(_) = store::read_habitat(&self.name, visit)?
        {
            return Ok(FileInfo { depth, ..FileInfo::default() });
        }
        let mut found = self.read_snapshot(visit)?;
        if matches!(self.role, Role::Habitat) {
            found.notes = vec![
                "it has no habitat, so the species of its last snapshot are the classes".to_owned(),
            ];
        }
        Ok(found)
    }

    fn read_snapshot(&self, visit: Visit) -> Result<FileInfo> {
        let (name, stored) = (&self.name, StoredRun::open(&self.name)?);
        let snapshot = stored.snapshot_at(self.step)?;
        let step = Some(stored.snapshot_steps[snapshot]);
        let mut found = FileInfo {
            step,
            depth: stored.world.size().map(|size| size.depth),
            ..FileInfo::default()
        };
        let numbers = self.renumbering(&stored.species, &mut found.notes)?;
        let mut cells = Vec::new();
        match (self.role, stored.world) {
            (Role::Lattice | Role::Habitat, World::Lattice { .. }) => {
                stored.read_lines(snapshot, |row| {
                    cells.clear();
                    // A cell with no data is empty.
                    cells.extend(
                        row.iter().map(|&cell| numbers.get(usize::from(cell)).unwrap_or(&0)),
                    );
                    visit(&cells);
                    Ok::<(), Error>(())
                })?
            }
            (Role::Bots(_), World::Bots { extent, .. }) => {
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
            (Role::Lattice | Role::Habitat, _) => {
                refuse!("{name} is a run of bots, which cannot start a lattice")
            }
            (Role::Bots(_), _) => refuse!("{name} is a run on a lattice, which cannot start bots"),
        }
        Ok(found)
    }

    /// A table from each state of the run file to the state in this run. Species are matched by
    /// name if this run has all the names, and otherwise by their order.
    fn renumbering(&self, stored: &[Species], notes: &mut Vec<String>) -> Result<Vec<u8>> {
        let (current, count) = (&self.legend.species, stored.len());
        if count > current.len() {
            refuse!(
                "{} has {count} species, and this run has {}; simulate the ecology with `species` \
                 {count} or its `dominance`, or rules with as many `names`",
                self.name,
                current.len()
            );
        }
        let [current, stored] = [current, stored]
            .map(|all| Vec::from_iter(all.iter().map(|species| species.name.clone())));
        let by_name = Option::<Vec<_>>::from_iter(species::places_among(&stored, &current));
        let places = match (by_name, species::first_moved(&stored, &current)) {
            (Some(places), _) => places,
            (None, Some(name)) => refuse!(
                "{} has the species {}, of which this run has only some, and {name} in another \
                 place; give `names` all of them, or keep their order",
                self.name,
                stored.join(", ")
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
