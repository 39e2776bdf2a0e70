//! The part of a run that a figure or a movie shows.

use std::ops::Range;

use crate::error::{Result, refuse};
use crate::geometry::{Extent, Neighbours, Rectangle};
use crate::models::Kind;
use crate::render::drawing::{Colour, INK, Scene, WHITE};
use crate::render::request::{Panel, Part, PlotRequest};
use crate::render::selection::{Steps, some_rows};
use crate::settings::{Settings, values};
use crate::store::StoredRun;
use crate::text;
use crate::world::{NO_DATA_COLOUR, World};

/// How many snapshots a figure picks from a range of steps.
const DEFAULT_SNAPSHOTS: usize = 4;
/// The most snapshots, or runs, that one figure holds.
pub const MOST_PANELS: usize = 24;

pub struct RunView {
    pub stored: StoredRun,
    /// The part of the world that is shown.
    pub window: Rectangle,
    /// The z of the cells that are shown.
    pub layer: usize,
    /// Whether the lattice is triangular, and so is drawn sheared.
    pub is_sheared: bool,
    /// The rows of the series that are shown.
    pub rows: Range<usize>,
    /// The indices of the snapshots that are shown.
    pub snapshots: Vec<usize>,
    /// The indices of the species whose populations are drawn.
    pub species: Vec<usize>,
    /// Whether the snapshots are of a single row, and are stacked into one space-time diagram.
    pub is_space_time: bool,
}

/// What the run's model calls a step: a round, a generation or a step.
pub fn step_noun(stored: &StoredRun) -> &'static str {
    Kind::named(&stored.metadata.header.model).map_or("step", Kind::step_noun)
}

/// A run's title, such as `grid 1024x1024, seed 7` or `contact.toml: rules 64x64, birth=2, seed 7`.
pub fn title(stored: &StoredRun) -> String {
    let header = &stored.metadata.header;
    let file = header.config_file.as_ref().map_or_else(String::new, |name| format!("{name}: "));
    let model = with_parameters(
        &format!("{file}{} {}", header.model, stored.world),
        &Settings(header.settings()),
    );
    format!("{model}, seed {}", header.seed)
}

/// The name of a `model`, followed by the parameters of any rules among its `settings`.
pub fn with_parameters(model: &str, settings: &Settings) -> String {
    let parameters = settings.parameters().into_iter().map(|(name, value)| {
        let numbers = values::items(value).into_iter().map(|number| {
            number
                .as_float()
                .map_or_else(|| values::to_text(&number), |number| text::significant(number, 6))
        });
        format!(", {name}={}", Vec::from_iter(numbers).join(","))
    });
    text::printable(&format!("{model}{}", text::shortened(&String::from_iter(parameters), 120)))
}

impl RunView {
    /// A view of a part of the world, with no rows or snapshots yet.
    pub(super) fn new(stored: StoredRun, Part { crop, slice }: Part) -> Result<Self> {
        let (name, depth) = (&stored.paths.name, stored.world.size().map_or(1, |size| size.depth));
        let layer = match slice {
            Some(_) if depth == 1 => refuse!("{name} is not on a cubic lattice; leave `slice` out"),
            Some(z) if z >= depth as u64 => {
                refuse!("{name} has {depth} layers; give `slice` a z from 0 to {}", depth - 1)
            }
            _ => slice.map_or(stored.world.middle_layer(), |z| z as usize),
        };
        if crop.is_some() {
            check_has_picture(&stored)?;
        }
        let neighbours =
            stored.metadata.header.settings().remove("neighbours").map(values::neighbours);
        let is_sheared = depth == 1 && neighbours == Some(Ok(Neighbours::Six));
        let whole = Rectangle::whole(stored.world.extent());
        let window @ Rectangle { x, y, extent: Extent { width, height } } = crop.unwrap_or(whole);
        let (crop, world) = (format!("`crop` {x},{y},{width},{height}"), whole.extent);
        if !whole.contains([x + width, y + height]) {
            refuse!("{crop} reaches beyond the {world} world; keep X + WIDTH and Y + HEIGHT in it");
        }
        let view = Self {
            species: (0..stored.species.len()).collect(),
            stored,
            window,
            layer,
            is_sheared,
            rows: 0..0,
            snapshots: Vec::new(),
            is_space_time: false,
        };
        if view.is_lattice() && [x, y, width, height].iter().any(|number| number.fract() != 0.0) {
            refuse!("{crop} splits cells; write whole numbers");
        }
        Ok(view)
    }

    /// The view for a movie, which shows every snapshot that `steps` selects.
    pub fn for_movie(stored: StoredRun, steps: &Steps, part: Part) -> Result<Self> {
        check_has_picture(&stored)?;
        let view = Self::new(stored, part)?;
        let snapshots = steps.some_snapshots(&view.stored)?;
        Ok(Self { snapshots, rows: some_rows(&view.stored, steps)?, ..view })
    }

    pub fn for_figure(stored: StoredRun, request: &PlotRequest) -> Result<Self> {
        let PlotRequest { panel, steps, .. } = request;
        let species =
            request.shown(&Vec::from_iter(stored.species.iter().map(|species| &species.name)))?;
        let view = Self { species, ..Self::new(stored, request.part)? };
        if !matches!(panel, Panel::Sheet | Panel::Curves) {
            request.refuse_species()?;
        }
        let stored = &view.stored;
        if *panel == Panel::Triangle && stored.species.len() < 3 {
            refuse!("{} has too few species for a triangle; use `panel` curves", stored.paths.name);
        }
        let all = match panel {
            Panel::Curves | Panel::Triangle if steps.is_list() => {
                refuse!("this panel shows no snapshots; give `steps` a range, such as 200:800")
            }
            Panel::Curves | Panel::Triangle => Vec::new(),
            Panel::Sheet if stored.world.is_graph() && !steps.is_list() => Vec::new(),
            Panel::Sheet if !stored.world.is_graph() => steps.snapshots(stored)?,
            _ => check_has_picture(stored).and_then(|()| steps.some_snapshots(stored))?,
        };
        let is_row = matches!(stored.world, World::Lattice { size, .. } if size.height == 1 && !size.is_cubic());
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

    /// The sides of the window as it is drawn. The rows of a triangular lattice are shifted, and closer.
    pub(super) fn drawn_extent(&self) -> Extent {
        let extent @ Extent { width, height } = self.window.extent;
        match self.is_sheared {
            true => {
                Extent { width: width + (height - 1.0) / 2.0, height: height * 0.75_f64.sqrt() }
            }
            false => extent,
        }
    }

    /// The colour of an empty cell, the colour of each species, and that of no data if it is shown.
    pub(super) fn palette(&self) -> Vec<Colour> {
        let colours = self.stored.species.iter().map(|species| species.colour);
        let no_data = (self.is_sheared || self.stored.world.has_gaps()).then_some(NO_DATA_COLOUR);
        [WHITE].into_iter().chain(colours).chain(no_data).collect()
    }

    /// Appends the legend of the species. If a lattice is shown, a ring stands for its empty cells.
    pub(super) fn add_legend(&self, scene: &mut Scene, shows_world: bool) {
        let all = self.stored.species.iter().enumerate();
        let shown = all.filter(|(index, _)| shows_world || self.species.contains(index));
        let species = shown.map(|(_, species)| (&*species.name, species.colour, false));
        let empty = (shows_world && self.is_lattice()).then_some(("empty", INK, true));
        let no_data = (shows_world && self.stored.world.has_gaps()).then_some((
            "no data",
            NO_DATA_COLOUR,
            false,
        ));
        scene.legend(species.chain(empty).chain(no_data));
    }
}

fn check_has_picture(stored: &StoredRun) -> Result<()> {
    if stored.world.is_graph() {
        refuse!(
            "{} is on a graph, whose nodes have no places to draw; plot its curves, or export a `step` as CSV",
            stored.paths.name
        );
    }
    Ok(())
}
