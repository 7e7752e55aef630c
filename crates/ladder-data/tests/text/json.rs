//! The table in a JSON document, wherever it sits.

use crate::support::{Look, assert_refused, read};

#[test]
fn each_shape_gives_the_same_bars() {
    for file in [
        r#"{"n":2,"tags":["a","b","c"],"x":{"bars":[{"t":"D1","open":1,"close":2},{"t":"D2","open":3,"close":4}]}}"#,
        r#"[{"page":1},[{"date":"D1","open":1,"close":2},{"date":"D2","open":3,"close":4}]]"#,
        r#"{"D2":{"open":3,"close":4},"D1":{"open":1,"close":2}}"#,
        r#"{"open":{"D1":1,"D2":3},"close":{"D1":2,"D2":4}}"#,
        r#"{"date":{"0":"D1","1":"D2"},"open":{"0":1,"1":3},"close":{"0":2,"1":4}}"#,
        r#"{"ranges":[1,5,30],"t":["D1","D2"],"quote":[{"close":[2,4],"open":[1,3]}]}"#,
        r#"{"columns":["open","close"],"index":["D1","D2"],"data":[[1,2],[3,4]]}"#,
        r#"{"set":{"names":["Date","Open","Close"],"data":[["D1",1,2],["D2",3,4]]}}"#,
        r#"{"data":[["Date","Open","Close"],["D1",1,2],["D2",3,4]]}"#,
        r#"[{"t":"D1","px":{"open":1,"close":2}},{"t":"D2","px":{"open":3,"close":4}}]"#,
        r#"[{"t":"D1","open":1,"close":2,"bids":[[1,1],[1,2],[1,3]]},{"t":"D2","open":3,"close":4}]"#,
    ] {
        let loaded = read(file.replace("D1", "2024-01-02").replace("D2", "2024-01-03"), "");
        assert_eq!(
            loaded.rows(),
            ["2024-01-02T00:00:00Z 1 2", "2024-01-03T00:00:00Z 3 4"],
            "{file}"
        );
    }
    let pairs = r#"{"prices":[[1704153600000,2],[1704240000000,4]],"caps":[[1704153600000,9],[1704240000000,8]]}"#;
    assert_eq!(read(pairs, "").bars.close(), [2.0, 4.0]);
    let wider = r#"{"bars":[[1704153600000,2,4,2,3]],"volume":[[1704153600000,9]]}"#;
    assert_eq!(read(wider, "").bars.close(), [3.0]);
}

#[test]
fn a_bare_nan_or_a_missing_key_is_no_value() {
    let file = r#"[{"close":1},{"close":2,"x":NaN},{"close":3,"x":7},{"close":NaN},{"close":4,"x":-Infinity}]"#;
    let bars = read(file, "").bars;
    assert_eq!(bars.close(), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(
        [0, 1, 2, 3].map(|bar| bars.column("x").unwrap().get(bar)),
        [None, None, Some(7.0), None]
    );
}

#[test]
fn a_long_list_takes_its_keys_from_its_start() {
    let row = format!("{{\"close\":1{}}}\n", " ".repeat(100_000));
    let file = format!("{row}{{\"close\":2,\"x\":3}}\n{}", row.repeat(90));
    assert_eq!(read(&file, "").names(), ["close", "x"]);
    assert_refused(file + r#"{"close":1,"y":2}"#, "", &["row 93", "the key `y`"]);
}

#[test]
fn several_tables_of_one_shape_need_a_symbol() {
    for file in [
        r#"{"bars":{"AAA":[{"c":1},{"c":2},{"c":5}],"BBB":[{"c":3},{"c":4}]}}"#,
        r#"{"AAA":{"close":[1,2,5]},"BBB":{"close":[3,4]}}"#,
        r#"[{"symbol":"AAA","rows":[[1],[2],[5]]},{"symbol":"BBB","rows":[[3],[4]]}]"#,
    ] {
        assert_refused(file, "", &["`AAA`, `BBB`", "--symbol"]);
        assert_eq!(read(file, "--symbol bbb").bars.close(), [3.0, 4.0], "{file}");
    }
}

#[test]
fn columns_that_do_not_line_up_are_refused() {
    for file in [r#"{"open":[1],"close":[2,4]}"#, r#"{"open":{"1":1,"0":3},"close":{"0":2,"1":4}}"#]
    {
        assert_refused(file, "", &["`open` and `close` differ"]);
    }
}

#[test]
fn a_document_is_refused_at_its_limit_on_values() {
    let file = format!(r#"{{"close":[{}1]}}"#, "1,".repeat(5_000_000));
    assert_refused(file, "", &["more values than the limit of 5000000"]);
}
