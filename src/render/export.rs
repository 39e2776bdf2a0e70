//! A stored run in other formats: CSV for spreadsheets and scripts, XDMF for ParaView, and one run
//! file joined from a run's parts.

use std::io::Write;
use std::path::Path;

use csv::{QuoteStyle, WriterBuilder};

use super::drawing::WriteError;
use super::selection::Steps;
use crate::analysis::{RunSpectrum, StructureFactor, absorbed_counts};
use crate::error::{Error, Result};
use crate::geometry::{NodeLabels, Region, Size};
use crate::input::{GraphFile, Habitat, resolve_stored_on};
use crate::parallel::Comm;

use crate::simd::Kernel;
use crate::store::{self, RunPaths, StoredRun};
use crate::text::{self, csv_field};
use crate::world::{NO_DATA, World};

/// Copies the run into one ordinary run file at `path`, which messages call `name`.
pub fn join(stored: &StoredRun, path: &Path, name: &str) -> Result<()> {
    let (header, run, comm) = (&stored.metadata.header, &stored.paths.name, &Comm::single());
    let (resolved, _) = resolve_stored_on(
        GraphFile::of_run(run, header, comm)?.as_ref(),
        header,
        Kernel::Reference,
    )?;
    let description = resolved.scenario.describe();
    let habitat = Habitat::of_run(run, &resolved.config, description.topology.labels(), comm)?;
    let is_absorbed = absorbed_counts(stored)?.is_some();
    store::join(
        stored,
        &description,
        habitat.as_ref().map(|map| map as _),
        is_absorbed,
        (path, name),
    )
}

/// Writes a `snapshot` as CSV, or the series of counts if there is none.
pub fn csv(
    stored: &StoredRun,
    snapshot: Option<usize>,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    match (snapshot, stored.world) {
        (Some(snapshot), World::Lattice { is_graph: true, size, .. }) => {
            return nodes(stored, snapshot, size, out);
        }
        (Some(snapshot), World::Lattice { size, .. }) if size.is_cubic() => {
            return volume(stored, snapshot, size, out);
        }
        (Some(snapshot), World::Lattice { .. }) => return cells(stored, snapshot, out),
        _ => {}
    }
    // The crate would leave a semicolon unquoted and a formula unguarded, so `csv_field` quotes.
    let names = Vec::from_iter(stored.species.iter().map(|species| csv_field(&species.name)));
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::Never).from_writer(out);
    // The run's readers pass on only an `Error`, so a failure to write is kept aside.
    let mut failure = None;
    let mut check = |written: csv::Result<()>| {
        failure = written.err();
        if failure.is_some() { Err(Error::failed("")) } else { Ok(()) }
    };
    let read = match snapshot {
        None => check(writer.serialize(("step", &names))).and_then(|()| {
            stored.read_rows(0..stored.rows, |step, row| check(writer.serialize((step, row))))
        }),
        Some(snapshot) => {
            check(writer.write_record(["x", "y", "species", "heading"]))?;
            stored.read_bots(snapshot, |bot| {
                let ([x, y], name) = (bot.position, &names[usize::from(bot.species) - 1]);
                let [x, y, heading] = [x, y, bot.heading].map(|number| format!("{number:?}"));
                check(writer.write_record([&x, &y, name, &heading]))
            })
        }
    };
    failure.map_or_else(|| Ok(read?), |error| Err(WriteError::Io(error.into())))?;
    Ok(writer.flush()?)
}

/// The curves that can be worked out from a run.
#[derive(Clone, Copy, PartialEq)]
pub enum RunCurve {
    Spectrum,
    StructureFactor,
}

/// Writes a `curve` of the selected `steps` as CSV, with a column for each species. A spectrum's
/// segments have the length `window`, if that is given.
pub fn curve(
    stored: &StoredRun,
    curve: RunCurve,
    (steps, window): (&Steps, Option<usize>),
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let (headings, columns): (&[&str], _) = match curve {
        RunCurve::Spectrum => {
            let RunSpectrum { frequencies, by_species } =
                RunSpectrum::of(stored, steps.unbroken_range()?, window)?;
            (&["frequency"], [vec![frequencies], by_species].concat())
        }
        RunCurve::StructureFactor => {
            let StructureFactor { wavenumbers, modes, by_species } =
                StructureFactor::of(stored, &steps.or_last().some_snapshots(stored)?)?;
            (&["wavenumber", "modes"], [vec![wavenumbers, modes], by_species].concat())
        }
    };
    let names = headings.iter().copied().chain(stored.species.iter().map(|species| &*species.name));
    writeln!(out, "{}", Vec::from_iter(names.map(csv_field)).join(","))?;
    for row in 0..columns[0].len() {
        writeln!(
            out,
            "{}",
            Vec::from_iter(columns.iter().map(|column| format!("{:?}", column[row]))).join(",")
        )?;
    }
    Ok(())
}

/// Writes a line for each node of a graph, with its label and its state.
fn nodes(
    stored: &StoredRun,
    snapshot: usize,
    size: Size,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let labels = store::read_graph(&stored.paths.name)?.map(|graph| graph.labels);
    let labels = labels
        .filter(|labels| labels.count() == size.cells())
        .unwrap_or(NodeLabels::Indices(size.cells()).into());
    writeln!(out, "node,state")?;
    for (node, state) in stored.read_region(snapshot, Region::whole(size))?.into_iter().enumerate()
    {
        match &*labels {
            NodeLabels::Words(words) => writeln!(out, "{},{state}", csv_field(&words[node]))?,
            numbers => writeln!(out, "{},{state}", numbers.text(node))?,
        }
    }
    Ok(())
}

/// Writes a line for each site of a cubic lattice, with its place and its state.
fn volume(
    stored: &StoredRun,
    snapshot: usize,
    size: Size,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let mut rows =
        (0..size.depth).flat_map(|z| (0..size.height).map(move |y| format!(",{y},{z},")));
    writeln!(out, "x,y,z,state")?;
    stored.read_lines(snapshot, |states| {
        let (row, mut sites) = (
            rows.next().unwrap_or_default(),
            states.iter().enumerate().filter(|&(_, &state)| state != NO_DATA),
        );
        Ok(sites.try_for_each(|(x, state)| writeln!(out, "{x}{row}{state}"))?)
    })
}

/// Writes each row of a lattice as a line of states from 0 to 15, with NA for no data. Digits need no quoting, and
/// passing each cell to a CSV writer would take several times as long as reading it.
fn cells(stored: &StoredRun, snapshot: usize, out: &mut dyn Write) -> Result<(), WriteError> {
    let mut line = Vec::new();
    stored.read_lines(snapshot, |row| {
        line.clear();
        for &state in row {
            match state {
                NO_DATA => line.extend(b"NA,"),
                10.. => line.extend([b'1', b'0' + state % 10, b',']),
                _ => line.extend([b'0' + state, b',']),
            }
        }
        line.pop();
        line.push(b'\n');
        Ok(out.write_all(&line)?)
    })
}

/// The run file's path relative to the folder of the XDMF file, so that the two can be moved
/// together. It begins with `./`, because VTK would otherwise drop a first letter that is not ASCII.
fn relative_path(stored: &StoredRun, xdmf_name: &str) -> Result<String, WriteError> {
    let run = stored.paths.file.canonicalize()?;
    let folder =
        std::path::absolute(RunPaths::of(xdmf_name).file)?.with_file_name("").canonicalize()?;
    let relative = pathdiff::diff_paths(run, folder).expect("both paths are absolute");
    let name = format!("./{}", relative.display());
    if name.contains(':') || text::printable(&name) != name {
        let advice = "XDMF cannot point to a name with a colon or a control character; rename it";
        return Err(Error::input(format!("{name}: {advice}")).into());
    }
    Ok(text::xml_escaped(&name))
}

/// Writes the XDMF file `name`, which points to each snapshot of a lattice of this `size`.
///
/// A flat lattice is described as a 3D mesh that is one cell thick. Readers silently misread other layouts.
pub fn xdmf(
    stored: &StoredRun,
    size @ Size { width, height, depth }: Size,
    name: &str,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let run = relative_path(stored, name)?;
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0"><Domain><Grid Name="run" GridType="Collection" CollectionType="Temporal">"#
    )?;
    let (held, [columns, rows, layers]) =
        (stored.snapshots_held(), size.sides().map(|side| side + 1));
    let (volume, bytes) =
        (format!("{depth} {height} {width}"), r#"NumberType="UChar" Precision="1""#);
    let (axes, shape, start, stride) = match size.is_cubic() {
        true => (4, volume.clone(), "0 0 0", "1 1 1 1"),
        false => (3, format!("{height} {width}"), "0 0", "1 1 1"),
    };
    let habitat = match stored.world.has_gaps() {
        true => format!(
            r#"  <Attribute Name="habitat" AttributeType="Scalar" Center="Cell">
    <DataItem Dimensions="{volume}" {bytes} Format="HDF">{run}:/habitat</DataItem>
  </Attribute>
"#
        ),
        false => String::new(),
    };
    for (index, step) in stored.snapshot_steps.iter().enumerate() {
        writeln!(
            out,
            r#"<Grid Name="lattice" GridType="Uniform">
  <Time Value="{step}"/>
  <Topology TopologyType="3DCoRectMesh" Dimensions="{layers} {rows} {columns}"/>
  <Geometry GeometryType="ORIGIN_DXDYDZ">
    <DataItem Dimensions="3" Format="XML">0 0 0</DataItem>
    <DataItem Dimensions="3" Format="XML">1 1 1</DataItem>
  </Geometry>
  <Attribute Name="cells" AttributeType="Scalar" Center="Cell">
    <DataItem ItemType="HyperSlab" Dimensions="{volume}" {bytes}>
      <DataItem Dimensions="3 {axes}" NumberType="Int" Format="XML">{index} {start} {stride} 1 {shape}</DataItem>
      <DataItem Dimensions="{held} {shape}" {bytes} Format="HDF">{run}:/cells</DataItem>
    </DataItem>
  </Attribute>
{habitat}</Grid>"#
        )?;
    }
    Ok(writeln!(out, "</Grid></Domain></Xdmf>")?)
}
