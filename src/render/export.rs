//! A stored run in other formats: CSV for spreadsheets and scripts, XDMF for ParaView, and one run
//! file joined from a run's parts.

use std::io::Write;
use std::path::Path;

use csv::{QuoteStyle, WriterBuilder};

use super::drawing::WriteError;
use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::input::{Habitat, resolve_stored};
use crate::parallel::Comm;
use crate::settings::Resolved;
use crate::simd::Kernel;
use crate::store::{self, RunPaths, StoredRun};
use crate::text::{self, csv_field};
use crate::world::World;

/// Copies the run into one ordinary run file at `path`, which messages call `name`.
pub fn join(stored: &StoredRun, path: &Path, name: &str) -> Result<()> {
    let (Resolved { scenario, config, .. }, _) =
        resolve_stored(&stored.metadata.header, Kernel::Reference)?;
    let habitat = Habitat::of_run(&stored.paths.name, &config, &Comm::single())?;
    store::join(stored, &scenario.describe(), habitat.as_ref().map(|map| map as _), (path, name))
}

/// Writes a `snapshot` as CSV, or the series of counts if there is none.
pub fn csv(
    stored: &StoredRun,
    snapshot: Option<usize>,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    if let (Some(snapshot), World::Lattice { .. }) = (snapshot, stored.world) {
        return cells(stored, snapshot, out);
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

/// Writes each row of a lattice as a line of states from 0 to 15. Digits need no quoting, and
/// passing each cell to a CSV writer would take several times as long as reading it.
fn cells(stored: &StoredRun, snapshot: usize, out: &mut dyn Write) -> Result<(), WriteError> {
    let mut line = Vec::new();
    stored.read_lines(snapshot, |row| {
        line.clear();
        for &state in row {
            line.extend((state > 9).then_some(b'1'));
            line.extend([b'0' + state % 10, b',']);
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
/// A snapshot is described as a 3D mesh that is one cell thick. Readers silently misread other layouts.
pub fn xdmf(
    stored: &StoredRun,
    Size { width, height }: Size,
    name: &str,
    out: &mut dyn Write,
) -> Result<(), WriteError> {
    let run = relative_path(stored, name)?;
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0"><Domain><Grid Name="run" GridType="Collection" CollectionType="Temporal">"#
    )?;
    let (held, rows, columns) = (stored.snapshots_held(), height + 1, width + 1);
    for (index, step) in stored.snapshot_steps.iter().enumerate() {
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
      <DataItem Dimensions="3 3" NumberType="Int" Format="XML">{index} 0 0 1 1 1 1 {height} {width}</DataItem>
      <DataItem Dimensions="{held} {height} {width}" NumberType="UChar" Precision="1" Format="HDF">{run}:/cells</DataItem>
    </DataItem>
  </Attribute>
</Grid>"#
        )?;
    }
    Ok(writeln!(out, "</Grid></Domain></Xdmf>")?)
}
