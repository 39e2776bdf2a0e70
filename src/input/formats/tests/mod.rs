mod other_tables;

use std::io::Cursor;

use ndarray::Array2;
use proptest::prelude::*;

use super::*;
use crate::geometry::{Extent, Size};
use crate::render::encode;
use crate::testing::{random_cells, seeded};
use crate::world::species;

fn legend(count: usize) -> Legend {
    Legend::new(species::named(species::default_names(count)))
}

fn rows(read: impl FnOnce(Visit) -> Notes) -> Result<Vec<Vec<u8>>, String> {
    let mut rows = Vec::new();
    read(&mut |row| rows.push(row.to_vec())).map(|_| rows)
}

fn table(text: &str) -> Result<Vec<Vec<u8>>, String> {
    rows(|visit| text::read(text.as_bytes(), &legend(3), visit))
}

const EXTENT: Extent = Extent { width: 10.0, height: 5.0 };

fn bots_in(text: &str) -> Result<Vec<Vec<u8>>, String> {
    rows(|visit| bots::read(text.as_bytes(), &legend(3), EXTENT, visit))
}

#[test]
fn a_table_reads_the_same_however_it_was_written() {
    for text in [
        "RP.SS\n..RPP\nS...R",
        "\u{feff}rp.ss\r\n..rpp\r\ns...r\r\n\r\n",
        "My start\n-----\nRP.SS\n..RPP\nS...R",
        "Rock paper scissors\nR P . S S\n. . R P P\nS . . . R",
        "Start,,,,,,\n,,,,,,\ny,0,1,2,3,4,\n0,1,2,0,3,3,\n1,0,0,1,2,2,\n2,3,0,0,0,1,\n,,,,,,",
        "12033\r00122\r30001\r",
        "My first start\n=====#==\n\n# typed\nRP.SS  # top\n  ..RPP\n\nS...R",
        "🪨📄· ✂️✂️\n· · 🪨📄📄\n✂⬛⬛⬛✊",
        "R P . S S\n.  . R P P\nS . . . R ",
        "Figure 2\nRock PAPER empty scissor Scissors\n- - rock paper paper\nscissors . . . rock",
        "1,2,0,3,3\n0,0,1,2,2\n3,0,0,0,1",
        "Start,,,,,\n,,,,,\n1, 2, 0, 3, 3,\n0, 0, 1, 2, 2,\n,,,,,\n3, 0, 0, 0, 1,\n,,,,,",
        "R,P,,S,S\n,,R,P,P\nS,,,,R",
        "R\tP\t\tS\tS\n\t\tR\tP\tP\nS\t\t\t\tR\n",
        "sep=;\n1,0;2,0;0,0;3,0;3,0\n0,0;0,0;1,0;2,0;2,0\n3,0;0,0;0,0;0,0;1,0",
        "\"R\",\"P\",\"\",\"S\",\"S\"\n\"\",\"\",\"R\",\"P\",\"P\"\n\"S\",\"\",\"\",\"\",\"R\"",
        "1.000e+00 2.0e+00 0.0e+00 3. 3\n0 0 1.0 2 2\n3 0 0 0 1",
        ",0,1,2,3,4\n0,1,2,0,3,3\n1,0,0,1,2,2\n2,3,0,0,0,1",
        "0,1,2,3,4\n1,2,0,3,3\n0,0,1,2,2\n3,0,0,0,1",
        "0,R,P,.,S,S\n1,.,.,R,P,P\n2,S,.,.,.,R",
        "   0  1  2  3  4\n0  1  2  0  3  3\n1  0  0  1  2  2\n2  3  0  0  0  1",
        "\"\",\"V1\",\"V2\",\"V3\",\"V4\",\"V5\"\n\"1\",1,2,0,3,3\n\"2\",0,0,1,2,2\n\"3\",3,0,0,0,1",
    ] {
        let expected = vec![vec![1, 2, 0, 3, 3], vec![0, 0, 1, 2, 2], vec![3, 0, 0, 0, 1]];
        assert_eq!(table(text), Ok(expected), "{text}");
    }
    assert_eq!(table(",,\n,R,\n,,"), Ok(vec![vec![0; 3], vec![0, 1, 0], vec![0; 3]]));
    for text in ["1 . 2\n2 . 1", "1 2 3\n. . 1", "My start\n1 0 0\n2 0 3", "Start 1\n1 2 3\n2 3 1"]
    {
        assert_eq!(table(text).map(|rows| (rows[0].len(), rows.len())), Ok((3, 2)), "{text}");
    }
    assert_eq!(table("1.0\n2.0"), table("rock\npaper"));
}

#[test]
fn a_wrong_table_is_refused_by_line_and_column() {
    for (text, phrase) in [
        ("# nothing\n", "no cells"),
        ("RPS\n\nRP\nRPS", "line 3, column 3: this row has 2 cells, but line 1 has 3"),
        ("RP\nRPS\nRPS", "line 2, column 3"),
        ("RPX\nRPS\nRPS", "line 1, column 3: \"X\" is not a known symbol"),
        ("XXX\nRPS\nRPS", "line 1, column 1"),
        ("rock,papr\nrock,rock", "line 1, column 2: \"papr\""),
        ("7,7\n1,1", "line 1, column 1: \"7\" is not a species"),
        ("1 2\n1 1.5", "line 2, column 2"),
        ("R,P\n#REF!,P\nS,S", "line 2, column 1"),
        ("R\0P", "not text"),
    ] {
        let refusal = table(text).unwrap_err();
        assert!(refusal.contains(phrase), "{text}: {refusal}");
    }
    assert!(table(&"R".repeat(LONGEST_SIDE + 1)).unwrap_err().contains("1,000,000 cells a side"));
}

#[test]
fn bots_read_the_same_however_they_were_written() {
    let clean = bots_in("x,y,species\n1.5,2,rock\n10,0,scissors").unwrap();
    assert_eq!(bots::BotRow::from_bytes(clean[1].first_chunk().unwrap()).position, [10.0, 0.0]);
    for text in [
        "1.5,2,R\n10,-0.0,s",
        "Two bots\r\n\r\nSpecies;Y;X;Heading\r\n# first\r\nROCK;2;1,5;\r\nscissor;0;10;\r\n;;;",
        "# x y species\n1.5e+00 2.0e+00 1.0e+00\n1e1 0 3",
        ",x,y,species\n0,1.5,2,🪨\n1,10,0,\"3\"",
        ",0,1,2\n0,1.5,2,1\n1,10,0,3",
        "3 bots, 2 species\n# x and y in metres\n# x,y,species\nx,y,species\n1.5,2,1\n10,0,3",
        "# species y x\n1 2 1.5\n3 0 10",
        "    x y species\n0 1.5 2 rock\n1 10 0 scissors",
        "0,1,2\n1.5,2,1\n10,0,3",
        "# 3 4 1\n1.5\t2\t1\n10\t0\t3",
    ] {
        assert_eq!(bots_in(text).as_ref(), Ok(&clean), "{text}");
    }
    assert_eq!(bots_in("x,y,species,degrees\n1,1,1,-90"), bots_in("1,1,1,4.71238898038469"));
    for (text, phrase) in [
        ("1,1,1\n1,5.5,1", "line 2, column 2: \"5.5\" puts a bot outside the 10x5 world"),
        ("1,1,0", "line 1, column 3"),
        ("1,1,1\n1,1", "line 2, column 3: this row has 2"),
        ("1,1,1,90", "radians"),
        ("1,nan,1", "not a number"),
        ("l,1,1\n1,1,1", "line 1, column 1"),
        ("pos_y,pos_x,species\n1,2,R", "line 1 has no column x"),
        ("1,2\n3,4,P", "line 1 has 2 columns"),
        ("x,y\n1,1", "no column species"),
    ] {
        let refusal = bots_in(text).unwrap_err();
        assert!(refusal.contains(phrase), "{text}: {refusal}");
    }
}

fn as_npy(cells: &Array2<u8>, bytes: usize, by_columns: bool) -> Vec<u8> {
    let order = if by_columns { "True" } else { "False" };
    let header =
        format!("{{'descr': '>i{bytes}', 'fortran_order': {order}, 'shape': {:?}, }}", cells.dim());
    let view = if by_columns { cells.t() } else { cells.view() };
    let values = view.iter().flat_map(|&cell| u64::from(cell).to_be_bytes()[8 - bytes..].to_vec());
    [
        foreign::NPY_SIGNATURE,
        &[1, 0, header.len() as u8, 0],
        header.as_bytes(),
        &Vec::from_iter(values),
    ]
    .concat()
}

#[test]
fn a_numpy_header_is_read_or_refused_with_its_cause() {
    let read = |dtype: &str, shape: &str| {
        let header = format!("{{'descr': {dtype}, 'fortran_order': False, 'shape': {shape}}}\0\n");
        let length = (header.len() as u32).to_le_bytes();
        let file = [foreign::NPY_SIGNATURE, &[2, 0], &length, header.as_bytes(), &[1, 2]].concat();
        rows(|visit| npy::read(Cursor::new(file), &legend(3), false, visit).map(|_| Vec::new()))
    };
    for (dtype, shape) in [("'|u1'", "(1, 2)"), ("\"=i1\"", "(1L, 2L)"), ("'<u1'", "(1, 1, 2)")] {
        assert_eq!(read(dtype, shape), Ok(vec![vec![1, 2]]), "{dtype} {shape}");
    }
    let nested = format!("{}1{}", "(".repeat(30_000), ")".repeat(30_000));
    for (dtype, shape, phrase) in [
        ("'|u1'", "(1000000, 1000000)", "cut short of its 1000000x1000000 cells"),
        ("'|u1'", "(1000001, 1)", "1,000,000 cells a side"),
        ("'|u1'", "(4294967296, 4294967296)", "1,000,000 cells a side"),
        ("'|u1'", "(0xffffffffff, 0xffffffffff)", "damaged"),
        ("'|u1'", "(-1, 2)", "damaged (dimension cannot be negative)"),
        ("'|u1'", "(1 2)", "damaged (could not parse Python expression: syntax error); write"),
        ("'|u1'", "(2,)", "its shape is (2,)"),
        ("'|u1'", &nested, "nested"),
        ("'|u1'", &" ".repeat(1 << 16), "damaged; write"),
        ("[('x', '<i4')]", "(1, 2)", "no plain number"),
        ("'<f2'", "(1, 1)", "its type is \"<f2\""),
        ("'|i2'", "(1, 1)", "endianness"),
        ("'|O'", "(1, 2)", "pickled"),
    ] {
        let refusal = read(dtype, shape).unwrap_err();
        assert!(refusal.contains(phrase), "{dtype} {shape:.40}: {refusal}");
    }
}

fn as_png(cells: &Array2<u8>, legend: &Legend) -> Vec<u8> {
    let palette = Vec::from_iter(
        [[255; 3]].into_iter().chain(legend.species.iter().map(|species| species.colour)),
    );
    let mut bytes = Vec::new();
    encode::indexed_png(cells, &palette, &mut bytes).unwrap();
    bytes
}

/// Writes a state as the text of a cell.
type Spell<'a> = &'a dyn Fn(u8) -> String;

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_table_survives_every_format(
        seed: u64, width in prop_oneof![1..4usize, 1..30usize], height in prop_oneof![1..4usize, 1..30usize],
        count in prop_oneof![Just(3), 2..=15usize],
    ) {
        let (cells, legend) = (random_cells(Size::new(width, height), seed, &vec![1; count + 1]), legend(count));
        let expected = Ok(Vec::from_iter(cells.rows().into_iter().map(|row| row.to_vec())));
        let species = |cell: u8| usize::from(cell).checked_sub(1).map(|index| &legend.species[index]);
        let spellings: [(Spell, &[&str]); 5] = [
            (&|cell| cell.to_string(), &[",", ";", "\t", " "]),
            (&|cell| cell.to_string(), if count < 10 { &[""] } else { &[] }),
            (&|cell| format!("{:.3e}", f64::from(cell)), &[",", " "]),
            (&|cell| species(cell).map_or(".", |species| &species.name).to_owned(), &[",", " "]),
            (&|cell| species(cell).map_or(".", |species| species.emoji).to_owned(), &["", " "]),
        ];
        for (spell, separators) in spellings {
            for separator in separators {
                let line = |row: &Vec<u8>| Vec::from_iter(row.iter().map(|&cell| spell(cell))).join(separator) + "\n";
                let text = String::from_iter(expected.iter().flatten().map(line));
                prop_assert_eq!(&rows(|visit| text::read(text.as_bytes(), &legend, visit)), &expected, "{}", text);
            }
        }
        let array = as_npy(&cells, 1 << (seed % 4), seed & 4 == 0);
        prop_assert_eq!(&rows(|visit| npy::read(Cursor::new(array), &legend, false, visit).map(|_| Vec::new())), &expected);
        let picture = as_png(&cells, &legend);
        prop_assert_eq!(&rows(|visit| png::read(Cursor::new(picture), &legend, visit)), &expected);
    }

    #[test]
    fn no_text_makes_a_reader_panic(text in "(([012RPxy.é✂\u{fe0f}\"#=\\[\\]-]{0,2}[,; \t]?){0,5}[\r\n]){0,6}") {
        if let Ok(rows) = table(&text) {
            prop_assert!(rows.iter().all(|row| row.len() == rows[0].len() && row.iter().all(|&cell| cell <= 3)));
        }
        let _ = (bots_in(&text), crate::input::entries(&text));
    }

    #[test]
    fn no_spoilt_bytes_make_a_reader_panic(changes: Vec<(u8, u8)>, length: u8) {
        let (cells, legend) = (random_cells(Size::new(5, 4), 1, &[1; 4]), legend(3));
        for mut bytes in [as_npy(&cells, 2, length % 2 == 0), as_png(&cells, &legend)] {
            for &(place, byte) in changes.iter().take(usize::from(length % 4)) {
                let place = usize::from(place) % bytes.len();
                bytes[place] = if byte < 128 { byte } else { b'0' + byte % 10 };
            }
            bytes.truncate(2 * usize::from(length));
            for rows in [
                rows(|visit| npy::read(Cursor::new(&bytes), &legend, false, visit).map(|_| Vec::new())),
                rows(|visit| png::read(Cursor::new(&bytes), &legend, visit)),
                rows(|visit| text::read(&bytes[..], &legend, visit)),
            ] {
                prop_assert!(rows.iter().flatten().flatten().all(|&cell| cell <= 3));
            }
        }
    }
}
