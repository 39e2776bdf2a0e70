//! The `export` command: CSV for spreadsheets and scripts, XDMF for ParaView, and one run file out of parts.

use std::io::Write;
use std::path::Path;

use super::output::{Failure, OutputFlags};
use super::selection::Steps;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Rectangle, Size};
use crate::input::{Habitat, resolve_stored};
use crate::parallel::Comm;
use crate::settings::{Resolved, values};
use crate::simd::Kernel;
use crate::store::{self, RunPaths, StoredRun};
use crate::text::{self, csv_field};
use crate::world::World;

#[derive(clap::Args)]
pub struct ExportFlags {
    /// The run file
    #[arg(value_name = "RUN.h5")]
    file: String,

    /// Write the snapshot of this step, or of first or last, instead of the series
    #[arg(long, visible_alias = "snapshot", value_name = "N", value_parser = |text: &str| values::step(text).map(|step| Steps::Listed(vec![step])))]
    step: Option<Steps>,

    #[command(flatten)]
    output: OutputFlags,
}

pub fn export(ExportFlags { file, step, output: flags }: &ExportFlags) -> Result<()> {
    let (output, stored) =
        (flags.resolve(file, &["csv", "xdmf", "xmf", "h5"])?, super::open(file)?);
    let snapshot = step.as_ref().map(|step| step.snapshots(&stored)).transpose()?;
    let (rows, snapshots) = match (output.extension, &snapshot) {
        (_, Some(_)) => (0, 1),
        ("h5", None) => (0, stored.snapshot_steps.len()),
        (_, None) => (stored.rows, 0),
    };
    let whole = Rectangle::whole(stored.world.extent());
    super::show_progress(&stored, rows, snapshots, whole, flags.quiet);
    match (output.extension, snapshot, stored.world) {
        ("csv", None, _) => output.save(|out| series(&stored, out)),
        ("csv", Some(one), World::Lattice { .. }) => output.save(|out| cells(&stored, one[0], out)),
        ("csv", Some(one), World::Bots { .. }) => output.save(|out| bots(&stored, one[0], out)),
        ("h5", None, _) => output.save_at(|path| join(&stored, path, &output.name)),
        ("h5", Some(_), _) => refuse!("a joined run file has all the snapshots; leave --step out"),
        (_, None, World::Lattice { size, .. }) => {
            stored.snapshot_at(None)?;
            output.save(|out| xdmf(&stored, size, &reference(&stored, &output.name)?, out))
        }
        _ => refuse!(
            "XDMF describes all the snapshots of a lattice; for bots or one --step, end --output in .csv"
        ),
    }
}

fn join(stored: &StoredRun, path: &Path, name: &str) -> Result<()> {
    let (Resolved { scenario, config, .. }, _) =
        resolve_stored(&stored.metadata.header, Kernel::Reference)?;
    let habitat = Habitat::of_run(&stored.paths.name, &config, &Comm::single())?;
    store::join(stored, &scenario.describe(), habitat.as_ref().map(|own| own as _), (path, name))
}

/// Lets a visitor of a [`StoredRun`] write output, and keeps its I/O errors apart from read errors.
fn writing(
    work: impl FnOnce(&mut dyn FnMut(std::io::Result<()>) -> Result<()>) -> Result<()>,
) -> Result<(), Failure> {
    let mut failure = None;
    let done = work(&mut |written| {
        failure = written.err();
        if failure.is_some() { Err(Error::failed(String::new())) } else { Ok(()) }
    });
    failure.map_or_else(|| Ok(done?), |error| Err(error.into()))
}

fn series(stored: &StoredRun, out: &mut dyn Write) -> Result<(), Failure> {
    let names = Vec::from_iter(stored.species.iter().map(|species| csv_field(&species.name)));
    writeln!(out, "step,{}", names.join(","))?;
    writing(|check| {
        stored.read_rows(0..stored.rows, |step, counts| {
            check(write!(out, "{step}"))?;
            counts.iter().try_for_each(|count| check(write!(out, ",{count}")))?;
            check(writeln!(out))
        })
    })
}

fn bots(stored: &StoredRun, snapshot: usize, out: &mut dyn Write) -> Result<(), Failure> {
    let names = Vec::from_iter(stored.species.iter().map(|species| csv_field(&species.name)));
    writeln!(out, "x,y,species,heading")?;
    writing(|check| {
        stored.read_bots(snapshot, |bot| {
            let ([x, y], name) = (bot.position, &names[usize::from(bot.species) - 1]);
            check(writeln!(out, "{x:?},{y:?},{name},{:?}", bot.heading))
        })
    })
}

fn cells(stored: &StoredRun, snapshot: usize, out: &mut dyn Write) -> Result<(), Failure> {
    let mut line = Vec::new();
    stored.read_lines(snapshot, |row| {
        line.clear();
        for &cell in row {
            line.extend((cell > 9).then_some(b'1'));
            line.extend([b'0' + cell % 10, b',']);
        }
        line.pop();
        line.push(b'\n');
        Ok(out.write_all(&line)?)
    })
}

/// The run file's path relative to the XDMF file's folder, so that the two can move
/// together. Without `./`, VTK drops a first letter that is not ASCII.
fn reference(stored: &StoredRun, output: &str) -> Result<String, Failure> {
    let run = stored.paths.file.canonicalize()?;
    let folder =
        std::path::absolute(RunPaths::of(output).file)?.with_file_name("").canonicalize()?;
    let way = pathdiff::diff_paths(run, folder).expect("both paths are absolute");
    let name = format!("./{}", way.display());
    if name.contains(':') || text::printable(&name) != name {
        let advice = "XDMF cannot point to a name with a colon or a control character; rename it";
        return Err(Error::input(format!("{name}: {advice}")).into());
    }
    Ok(text::xml_escaped(&name))
}

/// One layer of cells for each snapshot. Readers silently misread other layouts.
fn xdmf(stored: &StoredRun, size: Size, run: &str, out: &mut dyn Write) -> Result<(), Failure> {
    let Size { width, height } = size;
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0"><Domain><Grid Name="run" GridType="Collection" CollectionType="Temporal">"#
    )?;
    let (held, rows, columns) = (stored.frames_held(), height + 1, width + 1);
    for (place, step) in stored.snapshot_steps.iter().enumerate() {
        writeln!(
            out,
            r#"<Grid Name="lattice" GridType="Uniform">
  <Time Value="{step}"/>
  <Topology TopologyType="3DCoRectMesh" Dimensions="2 {rows} {columns}"/>
  <Geometry GeometryType="ORIGIN_DXDYDZ">
    <DataItem Dimensions="3" Format="XML">0 0 0</DataItem>
    <DataItem Dimensions="3" Format="XML">1 1 1</DataItem>
  </Geometry>
  <Attribute Name="cells" AttributeType="Scalar" Center="Cell">
    <DataItem ItemType="HyperSlab" Dimensions="1 {height} {width}" NumberType="UChar" Precision="1">
      <DataItem Dimensions="3 3" NumberType="Int" Format="XML">{place} 0 0 1 1 1 1 {height} {width}</DataItem>
      <DataItem Dimensions="{held} {height} {width}" NumberType="UChar" Precision="1" Format="HDF">{run}:/cells</DataItem>
    </DataItem>
  </Attribute>
</Grid>"#
        )?;
    }
    Ok(writeln!(out, "</Grid></Domain></Xdmf>")?)
}
