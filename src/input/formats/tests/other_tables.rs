//! Tables that are more than one plain world: lists of cells, GIS grids, several frames.

use super::*;

const WORLD: &str = "1 2 0 3\n0 0 1 2\n3 0 0 1\n2 2 1 0\n";

fn assert_refused(read: fn(&str) -> Result<Vec<Vec<u8>>, String>, text: &str, phrase: &str) {
    let found = read(text);
    assert!(found.as_ref().is_err_and(|cause| cause.contains(phrase)), "{text}\n{found:?}");
}

fn notes(text: &str) -> String {
    text::read(text.as_bytes(), &legend(3), &mut |_| ()).unwrap().join("\n")
}

#[test]
fn a_line_for_each_cell_is_refused_as_such() {
    /// Writes a line from a cell's number, x, y and state.
    type Form = fn(usize, usize, usize, usize) -> String;
    let forms: [(&str, Form); 10] = [
        ("x,y,state\n", |_, x, y, state| format!("{x},{y},{state}")),
        ("", |_, x, y, state| format!("{x},{y},{state}")),
        ("", |_, x, y, state| format!("{} {} {state}", y + 1, x + 1)),
        ("", |_, x, y, state| format!("{x}.0e0\t{y}.0e0\t{state}.0e0")),
        ("who;east;north\n", |_, x, y, state| format!("{state};{x};{y}")),
        ("# Row Col value\n", |_, x, y, state| format!("{y} {x} {state}")),
        ("x,state,y\n", |_, x, y, state| format!("{x},{state},{y}")),
        ("0,1,2\n", |_, x, y, state| format!("{x},{y},{state}")),
        (",a,b,c\n", |n, x, y, state| format!("{n},{x},{y},{}", ["R", "P", "S", ""][state])),
        ("\"Var1\" \"Var2\" \"value\"\n", |n, x, y, state| {
            format!("\"{}\" {x} {y} {state}", n + 1)
        }),
    ];
    for (width, height) in [(2, 2), (3, 3), (4, 4), (9, 7), (3, 500), (500, 3)] {
        for (header, line) in forms {
            let lines =
                (0..width * height).map(|n| line(n, n % width, n / width, n * n % 7 % 4) + "\n");
            let text = format!("{header}{}", String::from_iter(lines));
            assert_refused(table, &text, "a line for each cell");
        }
    }
    let shuffled = (0..16).map(|n| n * 7 % 16).map(|n| format!("{},{},1\n", n % 4, n / 4));
    assert_refused(table, &String::from_iter(shuffled), "a line for each cell");
    assert_refused(table, "x,y,species\n1,2,rock\n3,1,paper", "a line for each cell");
    assert_refused(table, "0,1,1\n0,3,2\n1,1,3\n2,0,1\n2,2,1\n3,1,2", "a line for each cell");
    let list = Array2::from_shape_fn((16, 3), |(n, column)| [n / 4, n % 4, 1][column] as u8);
    for by_columns in [false, true] {
        let array = Cursor::new(as_npy(&list, 2, by_columns));
        let refusal = rows(|visit| npy::read(array, &legend(3), false, visit).map(|_| Vec::new()))
            .unwrap_err();
        assert!(refusal.contains("a line for each cell"), "{refusal}");
    }
}

#[test]
fn a_narrow_world_is_not_a_list_of_cells() {
    for (text, width, height) in [
        ("1,1,1\n1,1,1\n2,2,2\n2,2,2\n3,3,3\n3,3,3", 3, 6),
        ("V1,V2,V3\n0,1,2\n1,1,3\n3,0,0", 3, 3),
        (",0,1\n0,1,2\n1,1,2\n2,3,1\n3,0,0\n4,2,2\n5,1,3\n6,1,1", 2, 7),
        ("# x runs across, y down\n1 2 3\n3 2 1", 3, 2),
        ("# x right y down\n1 2 3 0\n3 2 1 0", 4, 2),
        ("Lattice x by y\n1 2 3 0 1\n3 2 1 0 2", 5, 2),
        ("a,b,c,d,e,f,g,h,i,j\n1,2,3,0,1,2,3,0,1,2", 10, 1),
    ] {
        assert_eq!(
            table(text).map(|rows| (rows[0].len(), rows.len())),
            Ok((width, height)),
            "{text}"
        );
    }
}

#[test]
fn flat_blocks_are_frames_only_under_the_same_comment() {
    let bands = "# rock\nRRRR\nRRRR\n# paper\nPPPP\nPPPP\n# scissors\nSSSS\nSSSS";
    assert_eq!(table(bands).map(|rows| rows.len()), Ok(6));
    let frames = "# t = 0 s\nRRPPSS\nRRPPSS\n\n# t = 100 s\nPPSSRR\nPPSSRR";
    assert_refused(table, frames, "line 6 may begin a second frame");
}

#[test]
fn a_column_of_generations_or_of_one_time_does_not_mark_frames() {
    let clean = bots_in("1.5,2,1\n3,4,2");
    assert_eq!(bots_in("x,y,species,generation\n1.5,2,1,1\n3,4,2,3"), clean);
    assert_eq!(bots_in("x,y,species,t\n1.5,2,1,0\n3,4,2,0.0"), clean);
}

#[test]
fn an_esri_grid_has_the_size_and_the_empty_cells_that_it_declares() {
    let body = "? ? ?\n1 2 ?\n? ? ?\n0 1 2\n";
    let expected = table("...\nRP.\n...\n.RP");
    for (declared, written) in [
        ("NODATA_value -9999\n", "-9999"),
        ("", "-9999.0"),
        ("nodata_value  255\n", "255"),
        ("NODATA_VALUE 3\n", "3"),
        ("NODATA_value 3\n", "3.0"),
        ("NODATA_value nan\n", "nan"),
        ("NODATA_value -3.4028234663852886e+38\n", "-3.402823466e+38"),
    ] {
        for header in [
            "ncols 3\nnrows 4\n",
            "A map\nNCOLS   3\nNROWS   4\nxllcorner -1.5\nyllcorner 2e6\ncellsize 30\n",
        ] {
            let text = format!("{header}{declared}{}", body.replace('?', written));
            assert_eq!(table(&text), expected, "{text}");
        }
    }
    assert_eq!(table("ncols 2\nnrows 1\ncellsize 1\n 1 2"), table("RP"));
    for (header, phrase) in [
        ("ncols 4\nnrows 5\n", "it has 4 rows, but its nrows is 5"),
        ("ncols 4\nnrows 3\n", "it has 4 rows, but its nrows is 3"),
        ("ncols 5\nnrows 4\n", "it has 16 cells, but its ncols 5 and nrows 4 make 20"),
        ("ncols 0\nnrows 4\n", "line 1: its ncols is 0"),
        ("ncols 4\nnrows 4.5\n", "line 2: its nrows is 4.5"),
        ("ncols 1e30\nnrows 4\n", "1,000,000 cells a side"),
        ("ncols four\nnrows 4\n", "line 1: its ncols is \"four\""),
        (&format!("ncols 4\nnrows 4\n{WORLD}ncols 4\nnrows 4\n"), "second frame begins at line 7"),
    ] {
        assert_refused(table, &format!("{header}{WORLD}"), phrase);
    }
    assert_refused(
        table,
        "ncols 2\nnrows 1\nNODATA_value -1\n-9999 1",
        "\"-9999\" is not a species",
    );
}

#[test]
fn a_missing_value_is_an_empty_cell_in_any_row() {
    for text in [
        "NA NA NA\nNA NA NA\n1 NA 3",
        "\"V1\" \"V2\" \"V3\"\n\"1\" NA NA NA\n\"2\" NA NA NA\n\"3\" 1 NA 3",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",NA,NA,NA\n\"2\",NA,NA,NA\n\"3\",1,NA,3",
        "\"V1\";\"V2\";\"V3\"\nNA;NA;NA\nNA;NA;NA\n\"rock\";NA;\"scissors\"",
        "<NA>,<NA>,<NA>\nNaN,-nan,n/a\n1,nan,3",
    ] {
        assert_eq!(table(text), table("...\n...\nR.S"), "{text}");
    }
    let clean = bots_in("1.5,2,1\n3,4,2");
    assert_eq!(bots_in("1.5,2,1,NA\n3,4,2,nan"), clean);
    assert_eq!(
        bots_in("\"x\" \"y\" \"species\" \"heading\"\n\"1\" 1.5 2 1 NA\n\"2\" 3 4 2 NA"),
        clean
    );
}

#[test]
fn no_row_is_taken_for_a_title() {
    for top in [
        "-9999 -9999 -9999 -9999",
        "-1 -2 -3 -4",
        "-1 -1",
        "X X X X",
        "x o o x",
        "? ? ? ?",
        "1,2,0,3",
        "R,P,.,S",
        "RP.S",
    ] {
        assert_refused(table, &format!("{top}\n{WORLD}"), "line 1, column 1");
    }
    assert_refused(table, ",X,,\nR,,P,S\n,P,P,", "line 1, column 2");
    assert_refused(table, "R,P,S\nRPS\nSPR\nRRR", "line 1, column 2");
    for top in ["a b c d", "the start of the", "RPS", "R, P, S", "* * *", "Start\n--- --- --- ---"]
    {
        assert_eq!(table(&format!("{top}\n{WORLD}")), table(WORLD), "{top}");
    }
    assert_refused(bots_in, "NA,NA,rock\n1,1,rock", "line 1, column 1");
    assert_refused(bots_in, "1 1 wolf north\n1 1 rock 0", "line 1, column 3");
    assert_refused(
        bots_in,
        "\"V1\" \"V2\" \"V3\"\n\"1\" 4 2 1\n\"2\" 3 1 2",
        "line 1 has no column x",
    );
}

#[test]
fn a_second_frame_is_refused_by_its_line() {
    let wide = "RPS.RPS.\nSSPPRR..\n";
    let pandas = ",0,1\n0,1,2\n1,3,1\n2,0,0\n";
    let indexed = "0,R,P\n1,P,P\n2,S,R\n3,R,R\n4,S,S\n";
    for (text, line) in [
        (format!("# t = 0\n{WORLD}\n# t = 100\n{WORLD}"), 7),
        (format!("#step 0\n{wide}#step 5\n{wide}"), 4),
        (format!("# time: 0.5, N = 9\n{WORLD}# time: 1.5, N = 9\n1 1 1 1"), 6),
        (format!("t = 0\n{WORLD}t = 100\n{WORLD}"), 6),
        (format!("Run 1 of many runs\n{WORLD}\nRun 2 of many runs\n{WORLD}"), 7),
        (format!("a b c d\n{WORLD}a b c d\n{WORLD}"), 6),
        (format!("{WORLD}100\n{WORLD}"), 5),
        (format!("{WORLD}\n{WORLD}\n\n{WORLD}"), 6),
        (format!("# before\n{WORLD}# after\n{WORLD}"), 7),
        (format!("{WORLD},,,\n{WORLD}").replace(' ', ","), 6),
        (pandas.repeat(2), 5),
        (indexed.repeat(2), 6),
        (format!("{}# t = 1\n{WORLD}", WORLD.repeat(200)), 801),
    ] {
        assert_refused(table, &text, "second frame");
        assert_refused(table, &text, &format!("line {line}"));
    }
    for text in [
        "# t = 0\n1,1,R\n# t = 9\n2,2,R",
        "x,y,species\n1,1,R\nx,y,species\n2,2,R",
        "step,x,y,species\n0,1,1,R\n9,2,2,R",
    ] {
        assert_refused(bots_in, text, "second frame begins at line 3");
    }
    assert_eq!(
        bots_in("step,x,y,species\n9,1,1,R\n9,2,2,R"),
        bots_in("1,1,R\n# more\n\n2,2,R\n# t = 9")
    );
    let array = as_npy(&Array2::ones((2, 2)), 1, false).repeat(2);
    let refusal =
        rows(|visit| npy::read(Cursor::new(array), &legend(3), false, visit).map(|_| Vec::new()))
            .unwrap_err();
    assert!(refusal.contains("second array"), "{refusal}");
}

#[test]
fn stray_lines_leave_one_world() {
    let lines = Vec::from_iter(WORLD.split_inclusive('\n'));
    for stray in ["\n", "# the coast, 2 rows\n", "\n\n# south\n"] {
        for place in 0..=4 {
            let text = [&lines[..place].concat(), stray, &lines[place..].concat()].concat();
            assert_eq!(table(&text), table(WORLD), "{text}");
            assert_eq!(notes(&text).contains("if they are frames"), place == 2, "{text}");
        }
        let tall = WORLD.repeat(3);
        assert_eq!(table(&tall.replace('\n', &format!("\n{stray}"))), table(&tall));
    }
    assert_eq!(table(&format!("# t = 100\n{WORLD}# t = 100\n")), table(WORLD));
}

#[test]
fn a_step_count_is_named_as_such() {
    let long = WORLD.repeat(150);
    for rows in [WORLD, &long, "1 2 0 3\n0 0 1 2\n", "R P . S\nR P S S\n"] {
        for separator in [" ", ",", ";", ""] {
            for count in ["2", "100", "50000", "step 100", "t = 7", "100 steps"] {
                let rows = rows.replace(' ', separator);
                assert_refused(table, &format!("{rows}{count}\n"), "step count");
            }
        }
    }
    assert_refused(table, "R,P,S\nS,P,R\n100,,", "line 3 holds only \"100\"");
    for count in ["0", "100"] {
        assert_refused(table, &format!("{count}\n{WORLD}"), "line 1 holds only");
    }
    assert!(notes("RPS.\nSP.R\n1000").contains("line 3 alone has digits"));
    assert_eq!(notes("1230\n3201\n1000"), "");
    assert_refused(bots_in, "1,1,R\n2,2,P\n100", "line 3 holds only \"100\"");
}
