//! The `movie` command.

use super::output::OutputFlags;
use super::selection::{self, Steps};
use crate::error::{Result, refuse};
use crate::geometry::Rectangle;
use crate::render::encode::MovieEncoder;
use crate::render::layouts::MovieLayout;
use crate::render::{Raster, Series, encode};
use crate::settings::values;

#[derive(clap::Args)]
pub struct MovieFlags {
    /// The run file. Each of its snapshots is a frame
    #[arg(value_name = "RUN.h5")]
    file: String,

    /// Snapshots such as 0,500,last, or a range FROM:TO[:EVERY] [default: all]
    #[arg(long, value_parser = Steps::parse, default_value = ":", hide_default_value = true)]
    steps: Steps,

    /// Show only this part of the world: its top left corner and its size
    #[arg(long, value_name = "X,Y,W,H", value_parser = selection::crop, allow_hyphen_values = true)]
    crop: Option<Rectangle>,

    /// The frames' width
    #[arg(long, value_name = "PIXELS", default_value = "1080", value_parser = |text: &str| values::between::<100, 4000>(text.into()))]
    width: u64,

    /// Frames a second
    #[arg(long, value_name = "N", default_value = "10", value_parser = values::frame_rate)]
    fps: f64,

    #[command(flatten)]
    output: OutputFlags,
}

pub fn movie(flags: &MovieFlags) -> Result<()> {
    let MovieFlags { file, steps, fps, .. } = flags;
    let (output, stored) =
        (flags.output.resolve(file, &["gif", "png", "apng"])?, super::open(file)?);
    let view = selection::view(flags.crop, stored.world)?;
    let snapshots = steps.some_snapshots(&stored)?;
    let rows = super::some_rows(&stored, steps)?;
    let numbered = |number| frame_name(&output.name, number).map(|name| output.renamed(name));
    if numbered(0).is_some() && output.extension != "png" {
        refuse!("numbered frames are PNG files; end --output in .png");
    }
    (0..snapshots.len())
        .try_for_each(|number| numbered(number).as_ref().unwrap_or(&output).check())?;

    super::show_progress(&stored, rows.len(), snapshots.len(), view, flags.output.quiet);
    let subject = super::subject(&stored, view);
    let layout =
        MovieLayout::new(&subject, &Series::decimated(&stored, rows)?, flags.width as usize);
    let background = Raster::of(&layout.background);
    let frames = snapshots.iter().map(|&snapshot| -> Result<Raster> {
        let mut frame = background.clone();
        frame.add(&layout.frame(snapshot)?);
        Ok(frame)
    });
    if let Some((first, last)) = numbered(0).zip(numbered(snapshots.len() - 1)) {
        for (number, (file, frame)) in (0..).map_while(numbered).zip(frames).enumerate() {
            let written = file.write(|out| Ok(encode::png(&frame?, out)?));
            written.map_err(|error| error.after_change(number > 0))?;
        }
        return super::print(&format!("Wrote {} to {}\n", first.name, last.name));
    }
    output.save(|out| {
        let mut movie = match output.extension {
            "gif" => MovieEncoder::gif(background.size(), &subject.palette()[1..], *fps, out)?,
            _ => MovieEncoder::animated_png(background.size(), snapshots.len(), *fps, out)?,
        };
        for frame in frames {
            movie.add(&frame?)?;
        }
        Ok(movie.finish()?)
    })
}

/// The `pattern` with `number` in place of its `%d` or `%04d`, if it has one.
fn frame_name(pattern: &str, number: usize) -> Option<String> {
    let (before, rest) = pattern.rsplit_once('%')?;
    let (digits, after) = rest.split_once('d')?;
    let width = if digits.is_empty() { 0 } else { usize::from(digits.parse::<u8>().ok()?) };
    Some(format!("{before}{number:0width$}{after}"))
}
