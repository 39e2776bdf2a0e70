//! Reads a list of edges, with two labels of nodes on each line.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::Read;

use xxhash_rust::xxh3::xxh3_64;

use super::rows::{Rows, begins_with_error, cells, composed, whole, without_attributes};
use crate::geometry::{Edge, Graph, MOST_EDGES, MOST_NODES, NodeLabels};
use crate::input::records::unguarded;
use crate::input::{NOT_TEXT, Place, shown, table};
use crate::text;

pub const MOST_BYTES: u64 = 10_000_000_000;
/// The limit on a label's bytes. A run file gives every label the room of the longest.
const LONGEST_LABEL: usize = 200;

/// The names that programs give to the two columns of an edge.
const HEADERS: [[&str; 2]; 4] =
    [["source", "target"], ["from", "to"], ["node1", "node2"], ["v1", "v2"]];
const NO_WEIGHTS: &str =
    "weights other than 1 are not simulated; remove them, as with data=False in NetworkX";

/// Which cells of a row mean what.
struct Columns {
    ends: [usize; 2],
    weight: Option<usize>,
    /// The most cells that a row may have.
    width: usize,
    /// The text of the header, which may come again where files have been joined.
    header: Option<String>,
}

fn named(header: &[Cow<str>], name: &str) -> Option<usize> {
    header.iter().position(|cell| cell.eq_ignore_ascii_case(name))
}

/// The places of the two ends in a `header` that has one of the usual pairs of names.
fn usual_ends(header: &[Cow<str>]) -> Option<[usize; 2]> {
    HEADERS.iter().find_map(|[first, second]| Some([named(header, first)?, named(header, second)?]))
}

impl Columns {
    /// Takes a title and a header off the `rows`, and adds to the `notes` what it has guessed.
    fn of(rows: &mut Rows<impl Read>, notes: &mut Vec<String>) -> Result<Self, String> {
        let separator = rows.separator;
        let sample = Vec::from_iter(
            rows.sample.iter().map(|(_, text)| cells(without_attributes(text).0, separator)),
        );
        let is_number =
            |cell: &Cow<str>| table::number(cell, separator).is_some_and(f64::is_finite);
        let has_numbers =
            |row: &Vec<Cow<str>>| row.iter().take(3).filter(|cell| is_number(cell)).count() >= 2;
        // pandas and R leave the cell above their index blank.
        let is_index = |row: &[Cow<str>]| row.len() > 2 && row[0].is_empty();
        let words = sample
            .iter()
            .take_while(|row| !row.iter().take(2).all(|cell| whole(cell).is_some()))
            .count();
        let titles =
            sample.iter().take_while(|row| row.len() < 2 && !row.iter().any(is_number)).count();
        let is_header = |row: &Vec<Cow<str>>| usual_ends(row).is_some() || is_index(row);
        let above = match sample.iter().take(titles + 3).position(is_header) {
            Some(header) => header + 1,
            // Several pairs of words are edges.
            None if words < sample.len()
                && sample[..words].iter().filter(|row| row.len() == 2).count() < 2
                && sample[words..]
                    .iter()
                    .all(|row| has_numbers(row) || sample[..words].contains(row)) =>
            {
                // A row with one number is an edge of a node whose label is a word.
                sample[..words]
                    .iter()
                    .rposition(|row| row.len() != 2 || !row.iter().any(is_number))
                    .map_or(0, |last| last + 1)
            }
            None => titles.min(sample.len().saturating_sub(1)),
        };
        let mut columns = Self { ends: [0, 1], weight: Some(2), width: 3, header: None };
        let header = above.checked_sub(1).map(|last| &sample[last]);
        let header = header.filter(|row| {
            row.len() >= 2
                && sample
                    .get(above)
                    .is_none_or(|below| below.len() + 1 >= row.len() || is_header(row))
        });
        if let Some(header) = header {
            // In a table with spaces, there is no cell at all above the index.
            let first_cells = Vec::from_iter(
                sample[above..]
                    .iter()
                    .filter(|row| row.len() == header.len() + 1)
                    .map(|row| &row[0]),
            );
            let shift = usize::from(
                first_cells.len() == sample.len() - above
                    && table::counts_up(&first_cells)
                    && separator != ',',
            );
            let first = usize::from(is_index(header));
            let ends = usual_ends(header).unwrap_or([first, first + 1]);
            let others =
                Vec::from_iter((first..header.len()).filter(|column| !ends.contains(column)));
            let is_weight = |column: &usize| header[*column].to_lowercase().contains("weight");
            // A column without a name of its own, such as V3, is a weight as it would be without a header.
            let is_unnamed = |column: &usize| {
                header[*column].trim_start_matches(['V', 'v']).parse::<u8>().is_ok()
            };
            let weight =
                others.iter().copied().find(|column| is_weight(column) || is_unnamed(column));
            let column = |column: usize| {
                Vec::from_iter(sample[above..].iter().filter_map(|row| row.get(column + shift)))
            };
            let is_of_numbers =
                |&other: &usize| column(other).iter().all(|cell| whole(cell).is_some());
            let unused = others.first().filter(|&&column| Some(column) != weight);
            if usual_ends(header).is_none()
                && unused
                    .is_some_and(|other| is_of_numbers(other) || table::counts_up(&column(first)))
            {
                return Err(format!(
                    "line {}: the header does not tell which two columns are the nodes; call them source and target",
                    rows.sample[above - 1].0
                ));
            }
            let ignored = Vec::from_iter(
                others
                    .iter()
                    .filter(|&&column| Some(column) != weight)
                    .take(5)
                    .map(|&column| shown(&header[column])),
            );
            notes.extend(
                (!ignored.is_empty())
                    .then(|| format!("these columns are not used: {}", ignored.join(", "))),
            );
            let weight = weight.or(others.is_empty().then_some(header.len()));
            columns = Self {
                ends: ends.map(|column| column + shift),
                weight: weight.map(|column| column + shift),
                width: header.len().max(weight.map_or(0, |column| column + 1)) + shift,
                header: Some(rows.sample[above - 1].1.clone()),
            };
        }
        if let Some(last) = (above - usize::from(columns.header.is_some())).checked_sub(1) {
            notes.push(format!(
                "the text down to line {} is taken for a title",
                rows.sample[last].0
            ));
        }
        rows.sample.drain(..above);
        Ok(columns)
    }

    /// The two labels of the row in a `line`, which has these `cells` and NetworkX's `attributes`.
    fn labels<'a>(
        &self,
        line: usize,
        cells: &'a [Cow<str>],
        attributes: &str,
        separator: char,
    ) -> Result<[&'a str; 2], String> {
        let at = |column: usize| Place { line, column: column + 1 };
        if cells.len() > self.width {
            return Err(format!(
                "{}: this row has {} cells; write the two nodes of one edge on each line, with quotes around a \
                 label that holds the separator, and not a matrix or all of a node's neighbours",
                at(self.width),
                cells.len()
            ));
        }
        let is_one = |weight: &str| table::number(weight, separator) == Some(1.0);
        if let Some((column, weight)) = self
            .weight
            .and_then(|column| Some((column, cells.get(column)?)))
            .filter(|(_, weight)| !is_one(weight))
        {
            return Err(match table::number(weight, separator) {
                Some(_) => format!(
                    "{}: the weight is {}, and {NO_WEIGHTS}. If the first column only numbers the rows, remove that",
                    at(column),
                    shown(weight)
                ),
                None => format!(
                    "{}: {} follows the two nodes, and is no weight; remove it, or put quotes around a label that holds the separator",
                    at(column),
                    shown(weight)
                ),
            });
        }
        let weight =
            ["'weight':", "\"weight\":"].iter().find_map(|key| Some(attributes.split_once(key)?.1));
        // NumPy's numbers are written as `np.float64(1.0)`.
        let weight = weight
            .and_then(|rest| rest.split([',', '}', ')']).next()?.rsplit('(').next())
            .map(str::trim);
        if let Some(weight) = weight.filter(|weight| !is_one(weight)) {
            return Err(format!("line {line}: the weight is {}, and {NO_WEIGHTS}", shown(weight)));
        }
        let label = |column: usize| match cells.get(column).filter(|cell| !cell.is_empty()) {
            Some(cell) => Ok(unguarded(cell)),
            None => Err(format!(
                "{}: a node is missing; write two on each line, or # before a comment",
                at(column)
            )),
        };
        Ok([label(self.ends[0])?, label(self.ends[1])?])
    }
}

/// Refuses a `label` that a run file could not hold as it is.
fn check_label(label: &str) -> Result<(), String> {
    match label {
        _ if label.contains(char::REPLACEMENT_CHARACTER) => Err(NOT_TEXT.to_owned()),
        _ if begins_with_error(label) => {
            Err(format!("{} is a spreadsheet's error; mend that cell", shown(label)))
        }
        _ if label.len() > LONGEST_LABEL => Err(format!(
            "the label {} is over the limit of {LONGEST_LABEL} bytes; shorten it",
            shown(label)
        )),
        _ if label.contains(char::is_control) => {
            Err(format!("the label {} has a control character; remove that", shown(label)))
        }
        _ => Ok(()),
    }
}

fn over_limit(limit: usize, noun: &str) -> String {
    format!("it is over the limit of {}", text::counted(limit as u64, noun))
}

/// The graph in a `source`, and notes for the user. The error is the cause and the fix.
pub fn read(source: impl Read) -> Result<(Graph, Vec<String>), String> {
    let (mut rows, mut notes) = (Rows::new(source)?, Vec::new());
    let (columns, separator) = (Columns::of(&mut rows, &mut notes)?, rows.separator);
    let first_line = rows.sample.front().map(|(line, _)| *line);
    // The number of each label, in the order in which they first appear.
    let (mut numbers, mut edges) = (HashMap::<Box<str>, u32>::new(), Vec::<Edge>::new());
    rows.for_each(|line, text| {
        if columns.header.as_deref() == Some(text) {
            return Ok(());
        }
        let (text, attributes) = without_attributes(text);
        let (cells, mut edge) = (cells(text, separator), [0; 2]);
        for (end, label) in
            edge.iter_mut().zip(columns.labels(line, &cells, attributes, separator)?)
        {
            let label = composed(label);
            *end = numbers.get(&*label).copied().unwrap_or(numbers.len() as u32);
            if *end as usize == numbers.len() {
                check_label(&label).map_err(|cause| format!("line {line}: {cause}"))?;
                numbers.insert(label.into(), *end);
            }
        }
        edges.push(edge);
        match (numbers.len() > MOST_NODES, edges.len() > MOST_EDGES) {
            (true, _) => Err(over_limit(MOST_NODES, "node")),
            (_, true) => Err(over_limit(MOST_EDGES, "edge")),
            _ => Ok(()),
        }
    })?;
    let Some(first_line) = first_line.filter(|_| !edges.is_empty()) else {
        return Err("it holds no edges; write the two nodes of an edge on each line".to_owned());
    };
    let mut words = vec![String::new(); numbers.len()];
    numbers.into_iter().for_each(|(label, number)| words[number as usize] = label.into());
    if columns.header.is_none()
        && edges.len() > 2
        && edges[1..].as_flattened().iter().all(|&node| node > 1)
    {
        notes.push(format!("line {first_line} is read as an edge, though no other has its nodes; if it is a header, put # before it"));
    }
    notes.extend(rows.doubtful_comment.map(|line| {
        format!(
            "line {line} is taken for a comment; if its # begins a label, put quotes around that"
        )
    }));
    if let Some(word) = words.iter().find(|word| ["NA", "NaN", "nan"].contains(&word.as_str())) {
        notes.push(format!(
            "{word} is read as a node; if it stands for a missing one, remove its rows"
        ));
    }
    let labels = in_order(words, &mut edges, &mut notes);
    let (graph, more) = graph_of(labels, edges)?;
    Ok((graph, [notes, more].concat()))
}

/// The labels of nodes that are numbered like these `words`. If all are whole numbers, the `edges`
/// are renumbered in their order.
fn in_order(words: Vec<String>, edges: &mut [Edge], notes: &mut Vec<String>) -> NodeLabels {
    let numbers = Vec::from_iter(words.iter().filter_map(|word| whole(word)));
    if let Some(word) = words.iter().find(|word| whole(word).is_none()) {
        if 2 * numbers.len() > words.len() {
            notes.push(format!("most labels are whole numbers, but {} is not, so the nodes are in the order in which they first appear", shown(word)));
        }
        let mut seen = HashSet::new();
        if let Some(word) =
            words.iter().find(|word| !seen.insert(xxh3_64(word.to_lowercase().as_bytes())))
        {
            notes.push(format!(
                "{} differs from another label only in its letter case, and is a node of its own",
                shown(word)
            ));
        }
        return NodeLabels::Words(words);
    }
    let mut sorted = numbers.clone();
    sorted.sort_unstable();
    sorted.dedup();
    let places = Vec::from_iter(
        numbers.iter().map(|number| sorted.partition_point(|other| other < number) as u32),
    );
    edges.as_flattened_mut().iter_mut().for_each(|node| *node = places[*node as usize]);
    NodeLabels::of_numbers(sorted)
}

/// The graph of these `labels` and `edges`, and a note if it leaves out loops.
pub fn graph_of(labels: NodeLabels, edges: Vec<Edge>) -> Result<(Graph, Vec<String>), String> {
    if let NodeLabels::Words(words) = &labels {
        words.iter().try_for_each(|word| check_label(word))?;
    }
    let loops = edges.iter().filter(|[a, b]| a == b).count() as u64;
    let note = format!(
        "{} from a node to itself {} left out",
        text::counted(loops, "edge"),
        if loops == 1 { "is" } else { "are" }
    );
    let limits = || {
        format!(
            "give it 1 to {} nodes, and at most {} edges",
            text::grouped(MOST_NODES as u64),
            text::grouped(MOST_EDGES as u64)
        )
    };
    Ok((
        Graph::checked(labels, edges).ok_or_else(limits)?,
        Vec::from_iter((loops > 0).then_some(note)),
    ))
}
