//! The datasets of a graph, which are written once, when the file is created.

use hdf5::filters::Filter;
use hdf5::types::TypeDescriptor::{FixedAscii, FixedUnicode};
use hdf5::{Dataset, File, Result};
use ndarray::Array2;

use super::filters::Filters;
use super::shapes::checked;
use super::{attributes, dimension_scales, raw};
use crate::geometry::{Edge, Graph, MOST_EDGES, MOST_NODES, NodeLabels};
use crate::schema::{self, EDGES, NODE_LABEL};
use crate::store::rows::pieces;
use crate::world::World;

/// The number of edges that are read at a time.
const EDGES_AT_A_TIME: usize = 1 << 20;

/// Writes the labels and the edges of the `graph` of a `world`. Returns the name of each dataset,
/// with the names of its axes.
pub fn write(
    file: &File,
    world: World,
    graph: &Graph,
    filters: Filters,
) -> Result<Vec<(String, Vec<&'static str>)>> {
    // Shuffling the bytes makes sorted numbers tiny.
    let shuffled = [vec![Filter::Shuffle], filters.compressed()].concat();
    let node = &schema::site_dimensions(world)[0];
    let builder = || file.new_dataset_builder().chunk(node.chunk).obj_track_times(false);
    if let NodeLabels::Words(words) = &*graph.labels {
        // Texts of fixed length have a checksum, and others have none. To netCDF, a length of 1
        // would mean single letters.
        let width = words.iter().map(String::len).fold(2, usize::max);
        let mut bytes = vec![0; width * words.len()];
        for (word, room) in words.iter().zip(bytes.chunks_mut(width)) {
            room[..word.len()].copy_from_slice(word.as_bytes());
        }
        let builder = builder().set_filters(&filters.compressed()).empty_as(FixedUnicode(width));
        let labels = builder.shape(words.len()).create(NODE_LABEL)?;
        raw::write_bytes(&labels, &bytes)?;
        attributes::set_text(&labels, "_Encoding", "utf-8")?;
    } else {
        let numbers = graph.labels.numbers().unwrap_or_default();
        builder().set_filters(&shuffled).with_data(&numbers).create(NODE_LABEL)?;
    }
    let mut written = vec![(NODE_LABEL.to_owned(), vec![node.name])];
    let Some(variable) = schema::edges(graph) else { return Ok(written) };
    dimension_scales::create_missing(file, &variable.dimensions, filters, true)?;
    let builder = file.new_dataset::<i64>().shape(variable.shape()).chunk(variable.chunk_shape());
    let dataset = builder.obj_track_times(false).set_filters(&shuffled).create(EDGES)?;
    let mut ends = graph.edges().flatten().map(i64::from);
    for rows in pieces(0..graph.edge_count(), variable.chunk_shape()[0]) {
        let block =
            Array2::from_shape_vec((rows.len(), 2), ends.by_ref().take(2 * rows.len()).collect())?;
        dataset.write_slice(&block, (rows, ..))?;
    }
    written.push((variable.name.clone(), variable.dimension_names(None)));
    Ok(written)
}

/// The graph, if the file has one.
pub fn read(file: &File) -> Result<Option<Graph>> {
    if !file.link_exists(NODE_LABEL) {
        return Ok(None);
    }
    let labels = read_labels(&checked(file, NODE_LABEL, 1, 0)?)?;
    let mut edges: Vec<Edge> = Vec::new();
    if file.link_exists(EDGES) {
        let dataset = checked(file, EDGES, 2, 0)?;
        let [count @ ..=MOST_EDGES, 2] = dataset.shape()[..] else {
            return Err("its edges have another shape".into());
        };
        for rows in pieces(0..count, EDGES_AT_A_TIME) {
            let ends = dataset.read_slice_2d::<i64, _>((rows, ..))?;
            let node = |number: i64| u32::try_from(number).unwrap_or(u32::MAX);
            edges.extend(ends.rows().into_iter().map(|edge| [node(edge[0]), node(edge[1])]));
        }
    }
    Graph::checked(labels, edges).map(Some).ok_or("an edge leads to no node".into())
}

fn read_labels(dataset: &Dataset) -> Result<NodeLabels> {
    if dataset.size() > MOST_NODES {
        return Err("it has too many nodes".into());
    }
    let (FixedUnicode(width) | FixedAscii(width)) = dataset.dtype()?.to_descriptor()? else {
        return Ok(NodeLabels::of_numbers(dataset.read_raw()?));
    };
    let word = |padded: &[u8]| String::from_utf8_lossy(padded).trim_end_matches('\0').to_owned();
    Ok(NodeLabels::Words(raw::read_bytes(dataset)?.chunks(width.max(1)).map(word).collect()))
}
