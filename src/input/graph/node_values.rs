//! Reads a value for each node of a graph from a text: the values alone in the order of the nodes,
//! or a line for each node with its label and its value.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;

use super::rows::{Rows, cells, composed, whole};
use crate::geometry::NodeLabels;
use crate::input::formats::{Legend, Notes, Visit};
use crate::input::records::unguarded;
use crate::input::{Place, shown};

/// Finds the node that has a label.
struct Finder<'a>(&'a NodeLabels, HashMap<&'a str, usize>);

impl<'a> Finder<'a> {
    fn new(labels: &'a NodeLabels) -> Self {
        let words = if let NodeLabels::Words(words) = labels { &words[..] } else { &[] };
        Self(labels, words.iter().map(String::as_str).zip(0..).collect())
    }

    fn node(&self, label: &str) -> Option<usize> {
        match self.0 {
            NodeLabels::Indices(count) => {
                usize::try_from(whole(label)?).ok().filter(|node| node < count)
            }
            NodeLabels::Numbers(numbers) => numbers.binary_search(&whole(label)?).ok(),
            NodeLabels::Words(_) => self.1.get(&*composed(unguarded(label))).copied(),
        }
    }
}

/// Visits the values in the order of the nodes, which have these `labels`. The caller counts them.
pub fn read(source: impl Read, labels: &NodeLabels, legend: &Legend, visit: Visit) -> Notes {
    legend.check_names()?;
    let mut rows = Rows::new(source)?;
    let separator = rows.separator;
    // pandas and R leave the cell above their index blank.
    let is_heading = |(_, text): &&(usize, String)| {
        let cells = cells(text, separator);
        (cells.len() > 1 && cells[0].is_empty())
            || cells.last().is_none_or(|cell| legend.cell(cell, separator).is_none())
    };
    let headings =
        rows.sample.iter().take_while(is_heading).count().min(rows.sample.len().saturating_sub(1));
    let header =
        rows.sample.drain(..headings).next_back().map(|(_, text)| text).unwrap_or_default();
    let skipped =
        usize::from(matches!(&cells(&header, separator)[..], [index, _, _] if index.is_empty()));
    let width = rows.sample.front().map_or(0, |(_, text)| cells(text, separator).len());
    let value = |line, column: usize, cell: &Cow<str>| {
        let advice = || format!("{}{}", legend.advice(), legend.advice_on_empty_cells());
        let at = Place { line, column: column + 1 };
        legend
            .cell(cell, separator)
            .ok_or_else(|| format!("{at}: {} is not a known symbol; {}", shown(cell), advice()))
    };
    if width != skipped + 2 || (labels.count() == 2 && rows.sample.len() == 1) {
        return rows
            .for_each(|line, text| {
                let cells = cells(text, separator);
                let values =
                    cells.iter().enumerate().map(|(column, cell)| value(line, column, cell));
                values.collect::<Result<Vec<_>, _>>().map(|values| visit(&values))
            })
            .map(|()| Vec::new());
    }
    let (finder, mut values) = (Finder::new(labels), vec![None; labels.count()]);
    rows.for_each(|line, text| {
        let cells = cells(text, separator);
        let Some([label, cell]) = cells.get(skipped..) else {
            return Err(format!("line {line}: write a node's label and its value"));
        };
        let node = finder
            .node(label)
            .ok_or_else(|| format!("line {line}: the graph has no node {}", shown(label)))?;
        match values[node].replace(value(line, skipped + 1, cell)?) {
            Some(_) => {
                Err(format!("line {line}: the node {} comes a second time; keep one", shown(label)))
            }
            None => Ok(()),
        }
    })?;
    if let Some(node) = values.iter().position(Option::is_none) {
        return Err(format!(
            "the node {} has no value; give one to every node",
            shown(&labels.text(node))
        ));
    }
    visit(&Vec::from_iter(values.into_iter().flatten()));
    Ok(Vec::new())
}
