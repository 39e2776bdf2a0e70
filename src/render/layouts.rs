//! The page layouts of a run's figures and movie frames.

use super::curves::Series;
use super::scene::{Anchor, Area, Colour, INK, Scene, TEXT_SIZE, WHITE};
use super::{MARGIN, Subject, curves, font, history, triangle, world};
use crate::error::Result;

pub const WIDE: f64 = 900.0;
pub const NARROW: f64 = 600.0;
/// The margins to the right of the last panel, and below a panel's frame.
pub const EDGE: f64 = 26.0;
pub const FOOT: f64 = 46.0;

pub fn sheet(
    subject: &Subject,
    series: &Series,
    snapshots: &[usize],
    pixels: usize,
) -> Result<Scene> {
    let mut scene = Scene::new(WIDE, pixels);
    scene.sized_text(&subject.title, [WIDE / 2.0, 24.0], Anchor::Middle, 16.0);
    scene.height = 30.0;
    add_legend(&mut scene, subject, !snapshots.is_empty());
    let (top, has_triangle) = (scene.height + 12.0, subject.stored.species.len() > 2);
    let mut letters = ["(a)", "(b)", "(c)"].into_iter();
    let mut letter =
        |scene: &mut Scene, at| scene.text(letters.next().unwrap_or_default(), at, Anchor::Start);

    let width = if has_triangle { 470.0 } else { WIDE - MARGIN - EDGE };
    let axes = curves::axes(subject, series, Area { left: MARGIN, top, width, height: 270.0 });
    curves::draw(&mut scene, subject, series, &axes);
    letter(&mut scene, [4.0, top + 2.0]);
    if has_triangle {
        let area = Area { left: 580.0, top, width: 314.0, height: 270.0 + 36.0 };
        triangle::draw(&mut scene, subject, series, area);
        letter(&mut scene, [area.left, top + 2.0]);
    }
    scene.height = top + 270.0 + FOOT;
    if !snapshots.is_empty() {
        let at = [4.0, scene.height + 20.0];
        letter(&mut scene, at);
        add_snapshots(&mut scene, subject, snapshots)?;
    }
    Ok(scene)
}

pub fn curves(subject: &Subject, series: &Series, pixels: usize) -> Scene {
    let mut scene = Scene::new(NARROW, pixels);
    add_legend(&mut scene, subject, false);
    let top = scene.height + 6.0;
    let area = Area { left: MARGIN, top, width: NARROW - MARGIN - EDGE, height: 300.0 };
    curves::draw(&mut scene, subject, series, &curves::axes(subject, series, area));
    scene.height = area.bottom() + FOOT;
    scene
}

/// The curves of several runs, two abreast and on one scale.
pub fn runs(runs: &[(Subject, Series)], pixels: usize) -> Scene {
    let mut scene = Scene::new(WIDE, pixels);
    add_legend(&mut scene, &runs[0].0, false);
    let anywhere = Area { left: 0.0, top: 0.0, width: 1.0, height: 1.0 };
    let ends =
        runs.iter().map(|(subject, series)| curves::axes(subject, series, anywhere).down.ends);
    let ends = ends.fold([f64::MIN, f64::MAX], |all, own| [all[0].max(own[0]), all[1].min(own[1])]);
    for row in runs.chunks(2) {
        let top = scene.height + 28.0;
        for (column, (subject, series)) in row.iter().enumerate() {
            let left = MARGIN + column as f64 * WIDE / 2.0;
            let area = Area { left, top, width: WIDE / 2.0 - MARGIN - EDGE, height: 250.0 };
            let mut axes = curves::axes(subject, series, area);
            axes.down.ends = ends;
            curves::draw(&mut scene, subject, series, &axes);
            let size =
                TEXT_SIZE.min(TEXT_SIZE * area.width / font::width(&subject.title, TEXT_SIZE));
            scene.sized_text(
                &subject.title,
                [left + area.width / 2.0, top - 8.0],
                Anchor::Middle,
                size,
            );
        }
        scene.height = top + 250.0 + FOOT;
    }
    scene
}

pub fn triangle(subject: &Subject, series: &Series, pixels: usize) -> Scene {
    let mut scene = Scene::new(460.0, pixels);
    if subject.stored.species.len() > 3 {
        add_legend(&mut scene, subject, false);
    }
    let area = Area { left: 10.0, top: scene.height + 6.0, width: 440.0, height: 420.0 };
    triangle::draw(&mut scene, subject, series, area);
    scene.height = area.bottom() + 10.0;
    scene
}

pub fn snapshots(subject: &Subject, snapshots: &[usize], pixels: usize) -> Result<Scene> {
    let mut scene = Scene::new(if snapshots.len() == 1 { NARROW } else { WIDE }, pixels);
    add_legend(&mut scene, subject, true);
    add_snapshots(&mut scene, subject, snapshots)?;
    Ok(scene)
}

/// A movie's frames: the world beside the curves.
pub struct MovieLayout<'a> {
    subject: &'a Subject<'a>,
    world: Area,
    curves: super::axes::Axes<'a>,
    /// What all frames share.
    pub background: Scene,
}

impl<'a> MovieLayout<'a> {
    pub fn new(subject: &'a Subject, series: &Series, pixels: usize) -> Self {
        let mut background = Scene::new(WIDE, pixels);
        add_legend(&mut background, subject, true);
        let ([width, height], top) =
            (world::fit(subject.view, [420.0; 2]), background.height + 26.0);
        let left = MARGIN + width.max(90.0) + MARGIN + 10.0;
        let area =
            Area { left, top, width: WIDE - EDGE - left, height: height.clamp(200.0, 300.0) };
        let axes = curves::axes(subject, series, area);
        curves::draw(&mut background, subject, series, &axes);
        // Video encoders want even sides.
        let rows = (area.bottom().max(top + height) + FOOT) * background.scale;
        background.height = (rows / 2.0).ceil() * 2.0 / background.scale;
        Self { subject, world: Area { left: MARGIN, top, width, height }, curves: axes, background }
    }

    /// What a snapshot adds to the background.
    pub fn frame(&self, snapshot: usize) -> Result<Scene> {
        let mut scene = Scene { shapes: Vec::new(), ..self.background };
        world::draw(&mut scene, self.subject, snapshot, self.world, true)?;
        let (step, area) = (self.subject.stored.snapshot_steps[snapshot], self.curves.area);
        let x = self.curves.place([step as f64, 0.0])[0].clamp(area.left, area.right());
        scene.line([[x, area.top], [x, area.bottom()]], INK, 1.4);
        Ok(scene)
    }
}

fn add_legend(scene: &mut Scene, subject: &Subject, shows_world: bool) {
    let species = subject.stored.species.iter().map(|own| (&*own.name, own.colour, false));
    let empty = (shows_world && subject.is_lattice()).then_some(("empty", INK, true));
    legend(scene, &Vec::from_iter(species.chain(empty)));
}

/// Appends a legend in centred lines. Each entry has a name, a colour, and whether it is hollow.
pub fn legend(scene: &mut Scene, entries: &[(&str, Colour, bool)]) {
    let width = |entries: &[(&str, _, _)]| -> f64 {
        entries.iter().map(|(name, ..)| font::width(name, TEXT_SIZE) + 36.0).sum()
    };
    let mut rest = entries;
    while !rest.is_empty() {
        let fits = |count: &usize| width(&rest[..*count]) < scene.width - 40.0;
        let count = 1 + (2..=rest.len()).take_while(fits).count();
        let (mut x, y) = ((scene.width - width(&rest[..count])) / 2.0 + 15.0, scene.height + 20.0);
        for &(name, colour, is_hollow) in &rest[..count] {
            scene.dots([[x, y - 5.0]], colour, 6.0);
            scene.dots([[x, y - 5.0]], if is_hollow { WHITE } else { colour }, 5.0);
            scene.text(name, [x + 11.0, y], Anchor::Start);
            x += width(&[(name, colour, is_hollow)]);
        }
        (rest, scene.height) = (&rest[count..], y);
    }
    scene.height += 8.0;
}

/// Appends rows of snapshots to the scene.
fn add_snapshots(scene: &mut Scene, subject: &Subject, snapshots: &[usize]) -> Result<()> {
    const GAP: f64 = 30.0;
    if subject.is_against_time {
        let area = Area {
            left: MARGIN,
            top: scene.height + 28.0,
            width: scene.width - MARGIN - EDGE,
            height: 420.0,
        };
        scene.height = area.bottom() + FOOT;
        return history::draw(scene, subject, snapshots, area);
    }
    let aspect = subject.view.extent.width / subject.view.extent.height;
    let most = match aspect {
        _ if aspect > 6.0 => 1,
        _ if aspect > 2.0 => 2,
        _ => 4,
    };
    let columns = snapshots.len().div_ceil(snapshots.len().div_ceil(most));
    let room = (scene.width - MARGIN - EDGE + GAP) / columns as f64 - GAP;
    let [width, height] =
        world::fit(subject.view, [room, if columns == 1 { 500.0 } else { 390.0 }]);
    for row in snapshots.chunks(columns) {
        let top = scene.height + 28.0;
        for (column, &snapshot) in row.iter().enumerate() {
            let left = MARGIN + column as f64 * (room + GAP) + (room - width) / 2.0;
            world::draw(scene, subject, snapshot, Area { left, top, width, height }, column == 0)?;
        }
        scene.height = top + height + FOOT;
    }
    Ok(())
}
