//! The datasets of a graph, which are written once, when the file is created.

use hdf5::filters::Filter;
use hdf5::types::TypeDescriptor::FixedAscii;
use hdf5::{Dataset, File, Result};
use ndarray::Array2;

use super::filters::Filters;
use super::shapes::checked;
use super::{attributes, dimension_scales, raw};
use crate::geometry::{Edge, Graph, MOST_EDGES, MOST_NODES, NodeLabels};
use crate::schema::{self, CHARACTER, Dimension, EDGES, NODE_LABEL};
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
    let (builder, mut axes) = (file.new_dataset_builder().obj_track_times(false), vec![node.name]);
    if let NodeLabels::Words(words) = &*graph.labels {
        // An array of characters is netCDF's only form of texts that a checksum covers.
        let width = words.iter().map(String::len).fold(1, usize::max);
        dimension_scales::create_missing(
            file,
            &[Dimension::indexed(CHARACTER, width, width)],
            filters,
            false,
        )?;
        axes.push(CHARACTER);
        let mut bytes = vec![0; width * words.len()];
        for (word, room) in words.iter().zip(bytes.chunks_mut(width)) {
            room[..word.len()].copy_from_slice(word.as_bytes());
        }
        let builder = builder.chunk([node.chunk, width]).set_filters(&filters.compressed());
        let labels =
            builder.empty_as(FixedAscii(1)).shape([words.len(), width]).create(NODE_LABEL)?;
        raw::write_bytes(&labels, &bytes)?;
        attributes::set_text(&labels, "_Encoding", "utf-8")?;
    } else {
        let numbers = graph.labels.numbers().unwrap_or_default();
        builder.chunk(node.chunk).set_filters(&shuffled).with_data(&numbers).create(NODE_LABEL)?;
    }
    let mut written = vec![(NODE_LABEL.to_owned(), axes)];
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
    let labels =
        read_labels(&checked(file, NODE_LABEL, file.dataset(NODE_LABEL)?.ndim().clamp(1, 2), 0)?)?;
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
    let width = match (&dataset.shape()[..], dataset.dtype()?.to_descriptor()?) {
        ([..=MOST_NODES], _) => return Ok(NodeLabels::of_numbers(dataset.read_raw()?)),
        (&[..=MOST_NODES, width], FixedAscii(1)) => width,
        _ => return Err("its labels have another shape".into()),
    };
    let word = |padded: &[u8]| String::from_utf8_lossy(padded).trim_end_matches('\0').to_owned();
    Ok(NodeLabels::Words(raw::read_bytes(dataset)?.chunks(width).map(word).collect()))
}
