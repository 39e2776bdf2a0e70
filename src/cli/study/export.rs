//! The `export` command.

use super::output::Output;
use crate::cli::flags::study::ExportFlags;
use crate::error::{Result, refuse};

use crate::render::export;
use crate::render::selection::Steps;
use crate::world::World;

pub fn export(
    ExportFlags { file, step, curve, steps, window, output: flags }: &ExportFlags,
) -> Result<()> {
    if let Some(curve) = *curve {
        crate::cli::sweep::refuse_sweep(
            file,
            "the means of its measures are in the .h5 file beside it, and plot draws them",
        )?;
        let (output, stored) = (Output::new(flags, file, &["csv"])?, super::open(file)?);
        let steps = steps.as_ref().or(step.as_ref()).unwrap_or(&Steps::ALL);
        return output.save(|out| {
            super::show_progress(&stored, 0, 0, None, true);
            export::curve(&stored, curve, (steps, window.spectrum_window), out)
        });
    }
    let output = Output::new(flags, file, &["csv", "xdmf", "xmf", "h5"])?;
    let stored = super::open(file)?;
    let snapshot = step.as_ref().map(|step| step.snapshots(&stored)).transpose()?;
    let (rows, snapshots) = match (output.extension, &snapshot) {
        (_, Some(_)) => (0, 1),
        ("h5", None) => (0, stored.snapshot_steps.len()),
        (_, None) => (stored.rows, 0),
    };
    super::show_progress(&stored, rows, snapshots, None, flags.quiet);
    match (output.extension, snapshot.map(|indices| indices[0]), stored.world) {
        ("csv", snapshot, _) => output.save(|out| export::csv(&stored, snapshot, out)),
        ("h5", None, _) => output.save_at(|path| export::join(&stored, path, &output.name)),
        ("h5", Some(_), _) => refuse!("a joined run file has all the snapshots; leave --step out"),
        (_, None, World::Lattice { size, is_graph: false, .. }) => {
            // This refuses a run that has no snapshot yet.
            stored.snapshot_at(None)?;
            output.save(|out| export::xdmf(&stored, size, &output.name, out))
        }
        _ => refuse!(
            "XDMF describes all the snapshots of a lattice; for bots, a graph or one --step, end --output in .csv"
        ),
    }
}
