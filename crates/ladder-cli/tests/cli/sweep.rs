//! Which rows a sweep gives, in what order, and its table.

use std::fmt::Write;

use crate::support::{ENDLESS, Folder, SMA, table_cells};

#[test]
fn the_table_states_its_assumptions_and_shows_the_rank_metric() {
    let flags = "--fee 0.05% --top 3 --metrics trades,win_rate --rank calmar --engine reference";
    insta::assert_snapshot!(Folder::new().ok(&format!("{SMA} {flags}")));
}

#[test]
fn length_6_makes_57029_trades_on_the_reference_closes() {
    let (folder, mut closes) = (Folder::new(), String::from("close\n"));
    ladder_fixture::closes().iter().for_each(|close| writeln!(closes, "{close}").unwrap());
    folder.write("closes.csv", &closes);
    let ran = folder.run("ladder sweep closes.csv --preset hma-cross --param n=6,200");
    let cells = table_cells(&ran.stdout);
    assert_eq!(cells[1][..2], ["200", "1630"]);
    assert_eq!(cells[2][..3], ["6", "57029", "-5165.58"]);
    assert!(ran.stderr.starts_with("note: fills are at the close"), "{ran:?}");
}

#[test]
fn a_table_has_20_rows_unless_top_is_set() {
    let folder = Folder::new();
    for (flags, rows) in
        [("", 20), ("--top 25", 25), ("--rank cagr --out a.csv --format table", 20)]
    {
        assert_eq!(table_cells(&folder.ok(&format!("{SMA} {flags}"))).len(), 1 + rows, "{flags}");
    }
    assert_eq!(folder.read("a.csv").lines().count(), 1 + 174);
}

#[test]
fn rows_keep_grid_order_unless_rank_is_typed_or_top_is_set() {
    let folder = Folder::new();
    let strategy = "long = 'close > sma(close, n)'\nmax-bars = 1\nrank = 'trades'\n";
    // Of 2,000 bars, these windows leave 10, nearly all and none to trade on.
    let params = "[params]\nn = [1990, 2, 3000]";
    folder.write("all.toml", &format!("{strategy}{params}"));
    folder.write("top.toml", &format!("{strategy}top = 2\n{params}"));
    for (flags, expected) in [
        ("all.toml", "n 1990 2 3000"),
        ("all.toml --rank trades", "n 2 1990 3000"),
        ("all.toml --top 1", "n 2"),
        ("top.toml", "n 2 1990"),
        ("top.toml --top 3", "n 2 1990 3000"),
        ("all.toml --min-trades 100", "n 2"),
        ("all.toml --min-trades 9999", "n"),
    ] {
        let csv =
            folder.ok(&format!("ladder sweep data/example.csv --format csv --strategy {flags}"));
        let firsts: Vec<_> = csv.lines().map(|line| line.split(',').next().unwrap()).collect();
        assert_eq!(firsts.join(" "), expected, "{flags}");
    }
}

#[test]
fn the_table_beside_a_streamed_file_is_the_ranked_table() {
    let folder = Folder::new();
    for rank in ["sharpe", "max_drawdown", "trades", "ruined"] {
        folder.write("rank.toml", &format!("rank = '{rank}'"));
        let sweep = "ladder sweep data/example.csv --strategy rank.toml --metrics pnl_pp \
            --long 'rsi(close, n) < 30' --max-bars 3 --param n=5000,2..30";
        assert_eq!(folder.ok(&format!("{sweep} --format table --out a.csv")), folder.ok(sweep));
        assert!(folder.read("a.csv").starts_with("n,pnl_pp\n5000,0.0\n2,"));
    }
}

#[test]
fn rules_and_values_may_start_with_a_hyphen() {
    let sweep = "ladder sweep data/example.csv --long '-change(close, 1) > k' --max-bars 2 \
        --tz -05:00 --param k=-1,1";
    let json = Folder::new().json(sweep);
    assert_eq!(json["strategy"]["long"], "-change(close, 1) > k");
    assert_eq!(json["rows"][0]["params"]["k"], -1);
}

#[test]
fn close_at_end_is_a_switch_that_can_also_override_a_file() {
    let folder = Folder::new();
    folder.write("on.toml", "close-at-end = true");
    for (flags, trades) in [
        ("", 0),
        ("--close-at-end", 1),
        ("--strategy on.toml", 1),
        ("--strategy on.toml --close-at-end=false", 0),
    ] {
        let sweep = format!("ladder sweep {flags} data/example.csv --long true --exit-long false");
        assert_eq!(folder.json(&sweep)["rows"][0]["trades"], trades, "{flags}");
    }
}

#[test]
fn standard_input_gives_the_rows_of_the_file() {
    let folder = Folder::new();
    let piped = folder.json("cat data/example.csv | ladder sweep - --preset sma-cross --top 2");
    assert_eq!(piped["rows"], folder.json(&format!("{SMA} --top 2"))["rows"]);
    assert_eq!(piped["data"][0]["path"], "-");
}

#[test]
fn a_billion_points_start_at_once_and_a_closed_pipe_ends_them_quietly() {
    let script = format!("({ENDLESS} --format csv; echo $? > code) | head -n 3 | cut -d, -f1-3");
    let folder = Folder::new();
    let ran = folder.run(&script);
    assert_eq!((&*ran.stdout, &*folder.read("code")), ("a,b,c\n1,1,1\n1,1,2\n", "0\n"));
    assert_eq!(
        ran.stderr.lines().count(),
        2,
        "only the notes on the fill and the warm-up: {ran:?}"
    );
}

#[test]
fn a_table_without_rows_says_why() {
    let table = Folder::new().ok(&format!("{SMA} --min-trades 5000"));
    assert!(
        table.contains("no row meets --min-trades 5000") && !table.contains("replay"),
        "{table}"
    );
}
