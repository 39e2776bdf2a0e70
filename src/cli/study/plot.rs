//! The `plot` command.

use super::output::Output;
use crate::cli::flags::study::PlotFlags;
use crate::error::Result;
use crate::render::{Figure, Panel, PlotRequest, RunView, Wording};

pub fn plot(flags: PlotFlags) -> Result<()> {
    let PlotFlags {
        files, panel: panels, steps, part, across, log, reference, width, output, ..
    } = flags;
    let wording = Wording { title: flags.title, x_label: flags.xlabel, y_label: flags.ylabel };
    let (conditions, species) =
        (flags.conditions, flags.species.iter().map(|name| name.trim().to_owned()).collect());
    let panels = Vec::from_iter(panels.split(',').map(|name| Panel::from(name.trim().to_owned())));
    let across = across.iter().flat_map(|names| names.split(',')).map(str::to_owned).collect();
    let axes = log.unwrap_or_default().to_lowercase();
    let log =
        ['x', 'y'].map(|axis| (axes == "none" || axes.contains(axis)).then_some(axes != "none"));
    let request = PlotRequest {
        files,
        panel: panels[0].clone(),
        steps,
        part: part.part(),
        across,
        log,
        conditions,
        species,
        wording,
        spectrum_window: flags.window.spectrum_window,
        reference,
        width,
    };
    let figure = if panels.len() > 1 {
        Figure::of_several(&request, &panels)?
    } else {
        Figure::new(&request)?
    };
    let formats = if request.panel == Panel::Bare { &["png"][..] } else { &["png", "svg"] };
    let file = Output::new(&output, &request.files[0], formats)?;
    file.save(|out| {
        if let Figure::Run(RunView { stored, window, rows, snapshots, .. }) = &figure {
            super::show_progress(stored, rows.len(), snapshots.len(), Some(*window), output.quiet);
        }
        figure.write(&request, file.extension == "svg", out)
    })
}
