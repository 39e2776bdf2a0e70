//! The `movie` command.

use super::output::Output;
use crate::cli::flags::study::MovieFlags;
use crate::error::{Result, refuse};
use crate::render::{Movie, RunView, encode};

pub fn movie(flags: &MovieFlags) -> Result<()> {
    let output = Output::new(&flags.output, &flags.file, &["gif", "png", "apng"])?;
    let run = RunView::for_movie(super::open(&flags.file)?, &flags.steps, flags.part.part())?;
    let frames = run.snapshots.len();
    let numbered = |number| frame_name(&output.name, number).map(|name| output.renamed(name));
    let frame_files = Vec::from_iter((0..frames).map_while(numbered));
    if frame_files.is_empty() {
        output.check()?;
    } else if output.extension != "png" {
        refuse!("numbered frames are PNG files; end --output in .png");
    }
    frame_files.iter().try_for_each(Output::check)?;

    super::show_progress(&run.stored, run.rows.len(), frames, Some(run.window), flags.output.quiet);
    let movie = Movie::new(&run, flags.width)?;
    if frame_files.is_empty() {
        return output.save(|out| movie.write(output.extension == "gif", flags.fps, out));
    }
    for (number, file) in frame_files.iter().enumerate() {
        let written = file.write(|out| encode::png(&movie.frame(number)?, out));
        written.map_err(|error| error.after_change(number > 0))?;
    }
    super::print(&format!("Wrote {} to {}\n", frame_files[0].name, frame_files[frames - 1].name))
}

/// The `pattern` with `number` in place of its `%d` or `%04d`, if it has one.
fn frame_name(pattern: &str, number: usize) -> Option<String> {
    let (before, rest) = pattern.rsplit_once('%')?;
    let (digits, after) = rest.split_once('d')?;
    let width = if digits.is_empty() { 0 } else { usize::from(digits.parse::<u8>().ok()?) };
    Some(format!("{before}{number:0width$}{after}"))
}
