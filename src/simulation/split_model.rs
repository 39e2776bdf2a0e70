//! One world on several threads, which looks like a model on one rank from outside.
//!
//! Each thread is a rank, and has the same model that a rank of an MPI job would have. Between steps the
//! calling thread holds all those parts, and reads them as one.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::geometry::{Region, Size};
use crate::parallel::Comm;
use crate::parallel::team::Team;
use crate::world::{Cells, Model, Particles, Piece, Snapshot, block_of};

/// Makes one rank's part of an empty world, with its habitat.
pub type MakePart = Arc<dyn Fn(&Comm) -> Box<dyn Model> + Send + Sync>;

#[derive(Default)]
struct Part {
    model: Option<Box<dyn Model>>,
    /// The counts after the last step, which its own thread has taken. Placing cells forgets them.
    counts: Option<Vec<u64>>,
}

impl Part {
    fn model(&self) -> &dyn Model {
        self.model.as_deref().expect("it has been made")
    }

    fn model_to_change(&mut self) -> &mut dyn Model {
        self.counts = None;
        self.model.as_deref_mut().expect("it has been made")
    }

    /// Simulates a `step`. If there is a `must_stop`, the step is undone once that is true on any rank.
    fn advance(
        &mut self,
        (step, species): (u64, usize),
        must_stop: Option<&mut dyn FnMut() -> bool>,
        comm: &Comm,
    ) -> bool {
        let model = self.model_to_change();
        let is_whole = match must_stop {
            Some(must_stop) => {
                model.advance_unless(step, &mut || comm.all_reduce_wrapping(must_stop().into()) > 0)
            }
            None => {
                model.advance(step);
                model.fault().is_none()
            }
        };
        let mut counts = vec![0; species];
        model.count(&mut counts);
        self.counts = Some(counts);
        is_whole
    }
}

pub struct SplitModel {
    team: Team<Part>,
    make_part: MakePart,
    species: usize,
    /// The size of a lattice. Bots have none.
    size: Option<Size>,
    /// A copy of the bots of all parts, once a snapshot has needed it.
    bots: OnceCell<Vec<Particles>>,
}

impl SplitModel {
    /// The state of a `whole` model with this number of `species`, on this number of `threads`.
    pub fn new(
        whole: &dyn Model,
        species: usize,
        threads: usize,
        make_part: MakePart,
    ) -> Result<Self> {
        let size = match whole.snapshot() {
            Snapshot::Lattice(cells) => Some(cells.region().size),
            Snapshot::Bots(_) => None,
        };
        let mut split = Self {
            team: Team::new(threads),
            make_part: make_part.clone(),
            species,
            size,
            bots: OnceCell::new(),
        };
        split.wake()?;
        let make = move |comm: &Comm, part: &mut Part| part.model = Some(make_part(comm));
        split.team.work(make.clone(), make);
        match whole.snapshot() {
            Snapshot::Lattice(cells) => {
                for region in cells.region().pieces(block_of(cells.region().size)) {
                    let mut states = vec![0; region.size.cells()];
                    cells.read_sites(region, &mut states);
                    split.place(Piece::Cells(region, &states));
                }
            }
            Snapshot::Bots(patches) => {
                patches
                    .iter()
                    .for_each(|bots| split.place(Piece::Bots(&Vec::from_iter(bots.bots()))));
            }
        }
        split.rest();
        Ok(split)
    }

    /// Each part that has any cell of a `region`, with the cells that it has.
    fn parts_in(&self, region: Region) -> impl Iterator<Item = (&dyn Model, Region)> {
        self.team.iter().map(Part::model).filter_map(move |model| {
            let tile = model.snapshot().cells().region();
            tile.overlaps(region).then(|| (model, tile.intersection(region)))
        })
    }

    fn part_at(&self, place: [usize; 3]) -> &dyn Model {
        self.parts_in(Region::at(place, Size::new(1, 1)))
            .next()
            .expect("the tiles cover the lattice")
            .0
    }

    /// Fills the `states` of a `region` with what `read` gives for each part.
    fn gather(
        &self,
        region: Region,
        states: &mut [u8],
        read: impl Fn(&dyn Cells, Region, &mut [u8]),
    ) {
        for (model, common) in self.parts_in(region) {
            if common == region {
                return read(model.snapshot().cells(), region, states);
            }
            let mut part = vec![0; common.size.cells()];
            read(model.snapshot().cells(), common, &mut part);
            common.paste(&part, region, states);
        }
    }
}

/// The parts' own clones would share their channels with the originals.
impl Clone for SplitModel {
    fn clone(&self) -> Self {
        let threads = self.team.iter().count();
        Self::new(self, self.species, threads, self.make_part.clone())
            .unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Model for SplitModel {
    fn wake(&mut self) -> Result<()> {
        self.team.wake()
    }

    fn rest(&mut self) {
        self.team.rest();
    }

    fn advance(&mut self, step: u64) {
        let step = (step, self.species);
        let advance = move |comm: &Comm, part: &mut Part| _ = part.advance(step, None, comm);
        self.bots.take();
        self.team.work(advance, advance);
    }

    fn advance_unless(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let step = (step, self.species);
        self.bots.take();
        self.team.work(
            |comm, part| part.advance(step, Some(must_stop), comm),
            move |comm, part| _ = part.advance(step, Some(&mut || false), comm),
        )
    }

    fn fault(&self) -> Option<&Error> {
        self.team.iter().find_map(|part| part.model().fault())
    }

    fn count(&self, counts: &mut [u64]) {
        counts.fill(0);
        let mut counted = vec![0; counts.len()];
        for part in self.team.iter() {
            let terms = part.counts.as_ref().unwrap_or_else(|| {
                part.model().count(&mut counted);
                &counted
            });
            counts.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
    }

    fn snapshot(&self) -> Snapshot<'_> {
        let patches = self.team.iter().flat_map(|part| match part.model().snapshot() {
            Snapshot::Bots(patches) => patches,
            Snapshot::Lattice(_) => &[],
        });
        match self.size {
            Some(_) => Snapshot::Lattice(self),
            None => Snapshot::Bots(self.bots.get_or_init(|| patches.cloned().collect())),
        }
    }

    /// Bots can be placed only while the model is awake.
    fn place(&mut self, piece: Piece) {
        let Piece::Cells(region, states) = piece else {
            self.bots.take();
            return self.team.work(
                |_, part| part.model_to_change().place(piece),
                |_, part| part.model_to_change().place(Piece::Bots(&[])),
            );
        };
        for model in self.team.iter_mut().map(Part::model_to_change) {
            let tile = model.snapshot().cells().region();
            if tile.overlaps(region) {
                let common = tile.intersection(region);
                model.place(Piece::Cells(common, &common.cut_from(region, states)));
            }
        }
    }

    fn class_at(&self, place: [usize; 3]) -> u8 {
        self.part_at(place).class_at(place)
    }
}

impl Cells for SplitModel {
    fn region(&self) -> Region {
        Region::whole(self.size.expect("it is a lattice"))
    }

    fn cell(&self, place: [usize; 3]) -> u8 {
        self.part_at(place).snapshot().cells().cell(place)
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        self.gather(region, states, |cells, region, states| cells.read_sites(region, states));
    }

    fn read_with_gaps(&self, region: Region, states: &mut [u8]) {
        self.gather(region, states, |cells, region, states| cells.read_with_gaps(region, states));
    }
}
