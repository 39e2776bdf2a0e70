//! The page layouts of one run's figures.

use super::populations::Populations;
use super::view::{RunView, title};
use super::{snapshot, space_time, triangle};
use crate::error::Result;
use crate::render::drawing::{Anchor, Area, BOTTOM, LEFT, NARROW, RIGHT, Scene, WIDE};
use crate::render::request::{Panel, PlotRequest};

/// Draws the panel that the request asks for.
pub fn scene(run: &RunView, request: &PlotRequest) -> Result<Scene> {
    let (populations, pixels) = (Populations::read(run)?, request.pixels());
    let page = |width, has_legend| {
        let mut scene = Scene::new(width, pixels);
        if has_legend {
            run.add_legend(&mut scene, !run.snapshots.is_empty());
        }
        scene
    };
    match request.panel {
        Panel::Curves => {
            let mut scene = page(NARROW, true);
            let area = scene.add_row(1, 6.0, 300.0)[0];
            populations.draw(&mut scene, area, populations.y_ends());
            Ok(scene)
        }
        Panel::Triangle => {
            // Three species are named at their corners.
            let mut scene = page(460.0, run.stored.species.len() > 3);
            let area = Area { left: 10.0, top: scene.height + 6.0, width: 440.0, height: 420.0 };
            triangle::draw(&mut scene, &populations, area);
            Ok(Scene { height: area.bottom() + 10.0, ..scene })
        }
        Panel::Snapshots => {
            with_snapshots(page(if run.snapshots.len() == 1 { NARROW } else { WIDE }, true), run)
        }
        Panel::Bare => snapshot::bare(run, request.width),
        _ => sheet(&populations, page(WIDE, false)),
    }
}

/// Fills an empty `scene` with the populations beside the triangle, and the snapshots below them.
fn sheet(populations: &Populations, mut scene: Scene) -> Result<Scene> {
    let run = populations.run;
    scene.title(&title(&run.stored));
    run.add_legend(&mut scene, !run.snapshots.is_empty());
    let (area, has_triangle) = (scene.add_row(1, 12.0, 270.0)[0], run.stored.species.len() > 2);
    let width = if has_triangle { 470.0 } else { area.width };
    populations.draw(&mut scene, Area { width, ..area }, populations.y_ends());
    scene.text("(a)", [4.0, area.top + 2.0], Anchor::Start);
    if has_triangle {
        let area = Area { left: 580.0, width: 314.0, height: area.height + 36.0, ..area };
        triangle::draw(&mut scene, populations, area);
        scene.text("(b)", [area.left, area.top + 2.0], Anchor::Start);
    }
    if run.snapshots.is_empty() {
        return Ok(scene);
    }
    scene.text(if has_triangle { "(c)" } else { "(b)" }, [4.0, scene.height + 20.0], Anchor::Start);
    with_snapshots(scene, run)
}

/// Appends the snapshots in rows of up to four, or fewer if the window is much wider than it is high.
fn with_snapshots(mut scene: Scene, run: &RunView) -> Result<Scene> {
    const GAP: f64 = 30.0;
    if run.is_space_time {
        let area = scene.add_row(1, 28.0, 420.0)[0];
        return space_time::draw(&mut scene, run, area).map(|()| scene);
    }
    let most_columns = match run.drawn_extent().width / run.drawn_extent().height {
        aspect if aspect > 6.0 => 1,
        aspect if aspect > 2.0 => 2,
        _ => 4,
    };
    let columns = run.snapshots.len().div_ceil(run.snapshots.len().div_ceil(most_columns));
    let room = (scene.width - LEFT - RIGHT + GAP) / columns as f64 - GAP;
    let [width, height] = snapshot::fit(run, [room, if columns == 1 { 500.0 } else { 390.0 }]);
    for row in run.snapshots.chunks(columns) {
        let top = scene.height + 28.0;
        for (column, &index) in row.iter().enumerate() {
            let left = LEFT + column as f64 * (room + GAP) + (room - width) / 2.0;
            snapshot::draw(&mut scene, run, index, Area { left, top, width, height }, column == 0)?;
        }
        scene.height = top + height + BOTTOM;
    }
    Ok(scene)
}
