//! A run's movie. Each frame has a snapshot beside the populations, on which a line marks its step.

use std::io::Write;

use super::populations::Populations;
use super::snapshot;
use super::view::RunView;
use crate::error::Result;
use crate::render::drawing::{
    Area, Axes, BOTTOM, INK, LEFT, RIGHT, Raster, Scene, WIDE, WriteError, encode,
};

pub struct Movie<'a> {
    run: &'a RunView,
    snapshot_area: Area,
    /// The axes of the populations.
    axes: Axes<'static>,
    /// The scene of the background, whose size and scale each frame takes.
    page: Scene,
    /// What all frames share: the legend and the populations.
    background: Raster,
}

impl<'a> Movie<'a> {
    /// Lays out frames that are `pixels` wide.
    pub fn new(run: &'a RunView, pixels: usize) -> Result<Self> {
        let (populations, mut page) = (Populations::read(run)?, Scene::new(WIDE, pixels));
        run.add_legend(&mut page, true);
        let ([width, height], top) = (snapshot::fit(run, [420.0; 2]), page.height + 26.0);
        let left = LEFT + width.max(90.0) + LEFT + 10.0;
        let area =
            Area { left, top, width: WIDE - RIGHT - left, height: height.clamp(200.0, 300.0) };
        let axes = populations.draw(&mut page, area, populations.y_ends());
        // Video encoders want an even number of rows.
        let rows = (area.bottom().max(top + height) + BOTTOM) * page.scale;
        page.height = (rows / 2.0).ceil() * 2.0 / page.scale;
        let snapshot_area = Area { left: LEFT, top, width, height };
        Ok(Self { run, snapshot_area, axes, background: Raster::of(&page), page })
    }

    /// Draws the frame with this `number`, counted from 0.
    pub fn frame(&self, number: usize) -> Result<Raster> {
        let (index, area) = (self.run.snapshots[number], self.axes.area);
        let mut scene = Scene { shapes: Vec::new(), roles: Vec::new(), ..self.page };
        snapshot::draw(&mut scene, self.run, index, self.snapshot_area, true)?;
        let [x, _] = self.axes.place([self.run.stored.snapshot_steps[index] as f64, 0.0]);
        let x = x.clamp(area.left, area.right());
        scene.line([[x, area.top], [x, area.bottom()]], INK, 1.4);
        Ok(self.background.clone().with(&scene))
    }

    /// Writes all frames as a GIF, or else as an animated PNG, to play at `fps` frames a second.
    pub fn write(&self, is_gif: bool, fps: f64, out: &mut dyn Write) -> Result<(), WriteError> {
        let frames = (0..self.run.snapshots.len()).map(|number| self.frame(number));
        match is_gif {
            true => encode::gif(frames, self.background.size(), &self.run.palette()[1..], fps, out),
            false => encode::animated_png(frames, self.background.size(), fps, out),
        }
    }
}
