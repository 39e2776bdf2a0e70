//! The part of a run that a figure or a movie shows.

use std::ops::Range;

use crate::error::{Result, refuse};
use crate::geometry::{Extent, Rectangle};
use crate::models::Kind;
use crate::render::drawing::{Colour, INK, Scene, WHITE};
use crate::render::request::{Panel, PlotRequest};
use crate::render::selection::{Steps, some_rows};
use crate::store::StoredRun;
use crate::text;
use crate::world::World;

/// How many snapshots a figure picks from a range of steps.
const DEFAULT_SNAPSHOTS: usize = 4;
/// The most snapshots, or runs, that one figure holds.
pub const MOST_PANELS: usize = 24;

pub struct RunView {
    pub stored: StoredRun,
    /// The part of the world that is shown.
    pub window: Rectangle,
    /// The rows of the series that are shown.
    pub rows: Range<usize>,
    /// The indices of the snapshots that are shown.
    pub snapshots: Vec<usize>,
    /// Whether the snapshots are of a single row, and are stacked into one space-time diagram.
    pub is_space_time: bool,
}

/// What the run's model calls a step: a round, a generation or a step.
pub fn step_noun(stored: &StoredRun) -> &'static str {
    Kind::named(&stored.metadata.header.model).map_or("step", Kind::step_noun)
}

/// A run's title, such as `grid 1024x1024, seed 7`.
pub fn title(stored: &StoredRun) -> String {
    let header = &stored.metadata.header;
    format!("{} {}, seed {}", text::printable(&header.model), stored.world.extent(), header.seed)
}

impl RunView {
    /// A view of the `crop`, or else of the whole world, with no rows or snapshots yet.
    pub(super) fn new(stored: StoredRun, crop: Option<Rectangle>) -> Result<Self> {
        let whole = Rectangle::whole(stored.world.extent());
        let window @ Rectangle { x, y, extent: Extent { width, height } } = crop.unwrap_or(whole);
        let (crop, world) = (format!("`crop` {x},{y},{width},{height}"), whole.extent);
        if !whole.contains([x + width, y + height]) {
            refuse!("{crop} reaches beyond the {world} world; keep X + WIDTH and Y + HEIGHT in it");
        }
        let view = Self { stored, window, rows: 0..0, snapshots: Vec::new(), is_space_time: false };
        if view.is_lattice() && [x, y, width, height].iter().any(|number| number.fract() != 0.0) {
            refuse!("{crop} splits cells; write whole numbers");
        }
        Ok(view)
    }

    /// The view for a movie, which shows every snapshot that `steps` selects.
    pub fn for_movie(stored: StoredRun, steps: &Steps, crop: Option<Rectangle>) -> Result<Self> {
        let view = Self::new(stored, crop)?;
        let snapshots = steps.some_snapshots(&view.stored)?;
        Ok(Self { snapshots, rows: some_rows(&view.stored, steps)?, ..view })
    }

    pub fn for_figure(stored: StoredRun, request: &PlotRequest) -> Result<Self> {
        let PlotRequest { panel, steps, .. } = request;
        let view = Self::new(stored, request.crop)?;
        let stored = &view.stored;
        if *panel == Panel::Triangle && stored.species.len() < 3 {
            refuse!("{} has too few species for a triangle; use `panel` curves", stored.paths.name);
        }
        let all = match panel {
            Panel::Curves | Panel::Triangle if steps.is_list() => {
                refuse!("this panel shows no snapshots; give `steps` a range, such as 200:800")
            }
            Panel::Curves | Panel::Triangle => Vec::new(),
            Panel::Sheet => steps.snapshots(stored)?,
            _ => steps.some_snapshots(stored)?,
        };
        let is_row = matches!(stored.world, World::Lattice { size, .. } if size.height == 1);
        let (count, is_bare) = (all.len(), *panel == Panel::Bare);
        let is_space_time = is_row && !is_bare && !steps.is_list() && count > 1;
        let most = if is_bare { 1 } else { MOST_PANELS };
        let evenly_spread = |nth| all[(nth * (count - 1) + 1) / (DEFAULT_SNAPSHOTS - 1)];
        let snapshots = match steps {
            _ if is_space_time => all,
            Steps::Between { every: 1, .. } if is_bare => vec![all[count - 1]],
            Steps::Between { every: 1, .. } if count > DEFAULT_SNAPSHOTS => {
                (0..DEFAULT_SNAPSHOTS).map(evenly_spread).collect()
            }
            _ if count > most => refuse!(
                "`steps` chooses {count} snapshots, and this figure holds {most}; choose fewer, or \
                 make a movie"
            ),
            _ => all,
        };
        let has_series = !matches!(panel, Panel::Snapshots | Panel::Bare);
        let rows = if has_series { some_rows(stored, steps)? } else { 0..0 };
        Ok(Self { rows, snapshots, is_space_time, ..view })
    }

    pub(super) fn is_lattice(&self) -> bool {
        matches!(self.stored.world, World::Lattice { .. })
    }

    /// The colour of an empty cell, and then the colour of each species.
    pub(super) fn palette(&self) -> Vec<Colour> {
        let colours = self.stored.species.iter().map(|species| species.colour);
        [WHITE].into_iter().chain(colours).collect()
    }

    /// Appends the legend of the species. If a lattice is shown, a ring stands for its empty cells.
    pub(super) fn add_legend(&self, scene: &mut Scene, shows_world: bool) {
        let species =
            self.stored.species.iter().map(|species| (&*species.name, species.colour, false));
        let empty = (shows_world && self.is_lattice()).then_some(("empty", INK, true));
        scene.legend(species.chain(empty));
    }
}
