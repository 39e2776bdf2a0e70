//! Lists of edges and of values as programs write them.

use proptest::prelude::*;

use super::{edge_list, node_values};
use crate::geometry::NodeLabels;
use crate::input::formats::Legend;
use crate::testing::seeded;
use crate::world::species;

/// The edges of a list, by their labels.
fn edges(text: &str) -> Result<String, String> {
    let (graph, _) = edge_list::read(text.as_bytes())?;
    let edge = |edge: [u32; 2]| edge.map(|node| graph.labels.text(node as usize)).join("-");
    Ok(Vec::from_iter(graph.edges().map(edge)).join(" "))
}

#[test]
fn numbers_are_read_in_every_usual_layout() {
    for text in [
        "10 2\n2 3\n3 10\n3 7\n",
        "10 2 {}\n2 3 {'weight': 1.0}\n3 10 {'colour': 'red', 'weight': np.float64(1.0)}\n3 7 {}",
        "# Directed graph\n# FromNodeId\tToNodeId\n10\t2\n2\t10\n2\t3\n3\t10\n7\t3\n7\t7\n",
        "% sym unweighted\n10 2 1\n2 3 1 # near\n3 10 1\n3 7 1\n",
        "\u{feff}Source;Target;Type;Weight\r\n10;2;Undirected;1,0\r\n2;3;Undirected;1\r\n3;10;;1\r\n3;7;Undirected;1\r\n;;;\r\n",
        ",source,target\n0,10,2\n1,2,3\n2,3,10\n3,3,7\n",
        ",0,1\n0,10,2\n1,2,3\n2,3,10\n3,3,7\n",
        "\"V1\" \"V2\"\n\"1\" 10 2\n\"2\" 2 3\n\"3\" 3 10\n\"4\" 3 7\n",
        "Contacts of week 3,,\n\nhost,guest,\n10,2,\n2,3,\nhost,guest,\n3,10,\n3,7,\n",
        "a list of all edges\n10 2\n2 3\n3 10\n3 7\n",
        "1.0e+01 2.0e+00\n2.0 3.0\n3 10\n3 007\n",
        "weight,to,from\n1,10,2\n1,2,3\n1,3,10\n1,3,7\n",
    ] {
        assert_eq!(edges(text).as_deref(), Ok("2-3 2-10 3-7 3-10"), "{text}");
    }
}

#[test]
fn words_keep_the_order_in_which_they_first_appear() {
    for (text, expected) in [
        ("b a\na c\n", "b-a a-c"),
        ("FROM,TO\nb,a\na,c\n", "b-a a-c"),
        ("\"Smith, J\",New York\nNew York,NA\n", "Smith, J-New York New York-NA"),
        ("x 1\n1 2\n", "x-1 1-2"),
        ("a b\nb c\n1 2\n2 3\n", "a-b b-c 1-2 2-3"),
        ("\"#rust\",\"b\"\nb,Room #B\nb,a{1} # near\n", "#rust-b b-Room #B b-a{1}"),
        ("m2 m²\nm² a\n", "m2-m² m²-a"),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", "(0, 0)-(0, 1) (0, 1)-(1, 1)"),
        ("Jos\u{e9} a\nJose\u{301} b\n", "Jos\u{e9}-a Jos\u{e9}-b"),
    ] {
        assert_eq!(edges(text).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn a_list_that_is_not_of_plain_edges_is_refused_with_its_cause() {
    for (text, cause) in [
        ("1 2 1\n2 3 0.5\n", "line 2, column 3: the weight is \"0.5\""),
        ("1 2 {'weight': 4}\n", "weights other than 1"),
        ("from,to,weight\na,b,2\n", "weights other than 1"),
        ("1,2\n#N/A,3\n3,4\n", "line 2: \"#N/A\" is a spreadsheet's error"),
        ("V1,V2,V3\n1,2,2\n", "weights other than 1"),
        ("source,target\n1,2,5\n", "weights other than 1"),
        ("0 1 1 0\n1 0 1 0\n", "not a matrix"),
        ("id,a,b\n1,5,6\n2,6,7\n", "which two columns are the nodes"),
        ("1,2\n3\n4,5\n", "line 2, column 2: a node is missing"),
        ("# nothing\nsource target\n", "no edges"),
    ] {
        assert!(edges(text).is_err_and(|error| error.contains(cause)), "{text}: {:?}", edges(text));
    }
}

#[test]
fn a_line_that_may_be_misread_gets_a_note() {
    for (text, expected) in [
        ("0,1\n5,6\n6,7\n7,5\n", "line 1 is read as an edge"),
        ("source,target\n#rust,a\na,b\n", "line 2 is taken for a comment"),
        ("a,NA\nb,NA\n", "NA is read as a node"),
    ] {
        let (_, notes) = edge_list::read(text.as_bytes()).unwrap();
        assert!(matches!(&notes[..], [note] if note.starts_with(expected)), "{text}: {notes:?}");
    }
}

#[test]
fn values_come_in_order_or_by_label() {
    let labels = NodeLabels::Words(["b", "a", "c"].map(String::from).into());
    let legend = Legend::new(species::named(["S", "I"].map(String::from).into()));
    let read = |text: &str| {
        let mut values = Vec::new();
        node_values::read(text.as_bytes(), &labels, &legend, &mut |row| {
            values.extend_from_slice(row)
        })
        .map(|_| values)
    };
    for text in [
        "2\n0\n1\n",
        "state\nI\n.\nS\n",
        "2 0 1",
        "node,state\na,0\nc,S\nb,I\n",
        ",node,state\n0,c,1\n1,b,2\n2,a,0\n",
    ] {
        assert_eq!(read(text), Ok(vec![2, 0, 1]), "{text}");
    }
    for (text, cause) in [
        ("a,1\nb,1\n", "\"c\" has no value"),
        ("a,1\nd,1\n", "no node \"d\""),
        ("a,1\na,2\n", "second time"),
    ] {
        assert!(read(text).is_err_and(|error| error.contains(cause)), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_text_makes_a_reader_panic(text in "((from|to|[0-2]|é|\\{|\\}|\\(|\\)|[\"#,; \t]){0,7}\n){0,6}") {
        let legend = Legend::new(species::rock_paper_scissors());
        let _ = (edges(&text), node_values::read(text.as_bytes(), &NodeLabels::Indices(3), &legend, &mut |_| ()));
    }
}
