//! The `plot` command.

use super::output::Output;
use crate::cli::flags::study::PlotFlags;
use crate::error::Result;
use crate::render::{Figure, Panel, PlotRequest, RunView};

pub fn plot(flags: PlotFlags) -> Result<()> {
    let PlotFlags { files, panel, steps, part, across, log, reference, width, output } = flags;
    let across = across.iter().flat_map(|names| names.split(',')).map(str::to_owned).collect();
    let axes = log.unwrap_or_default().to_lowercase();
    let log =
        ['x', 'y'].map(|axis| (axes == "none" || axes.contains(axis)).then_some(axes != "none"));
    let request =
        PlotRequest { files, panel, steps, part: part.part(), across, log, reference, width };

    let figure = Figure::new(&request)?;
    let formats = if request.panel == Panel::Bare { &["png"][..] } else { &["png", "svg"] };
    let file = Output::new(&output, &request.files[0], formats)?;
    file.save(|out| {
        if let Figure::Run(RunView { stored, window, rows, snapshots, .. }) = &figure {
            super::show_progress(stored, rows.len(), snapshots.len(), Some(*window), output.quiet);
        }
        figure.write(&request, file.extension == "svg", out)
    })
}
