//! Portfolios, on prices for which the answers can be worked out by hand.

use crate::support::{Folder, STOCKS, assert_near, listed};

const HOLD: &str = "--long 'every(100)' --exit-long false --fill close";
const ROTATION: &str = "--weight 'if(rank(roc(close, n)) <= k, 1 / k, 0)' --rebalance 'ends(1mo)' --param n=20..100:20 --param k=1..3 --fee 5bp";
const PULLBACK: &str = "--long 'rsi(close, n) < 30' --exit-long 'close > sma(close, 5)' --stop-loss 4% --fee 5bp --param n=2..6";

/// A file for each symbol in the folder `u`, with a bar a day from 2024-01-01. A close of 0 is a day without a bar.
fn universe(symbols: &[(&str, &[u32])]) -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("u")).unwrap();
    for (name, closes) in symbols {
        let bars = (1..).zip(*closes).filter(|(_, close)| **close > 0);
        let rows =
            String::from_iter(bars.map(|(day, close)| format!("2024-01-{day:02},{close}\n")));
        folder.write(&format!("u/{name}.csv"), &format!("date,close\n{rows}"));
    }
    folder
}

fn abc() -> Folder {
    universe(&[("A", &[10, 10, 20, 20, 10]), ("B", &[10, 10, 10, 5, 5]), ("C", &[10, 10, 15])])
}

#[test]
fn the_highest_scores_take_the_slots_and_a_delisting_closes_a_position() {
    let found =
        abc().json(&format!("ladder replay u {HOLD} --positions 2 --score 'if(is(B), 0, 1)'"));
    assert_eq!(
        listed(&found["trades"], &["symbol", "exit_bar", "return", "reason"]),
        "A 4 0.0 open, C 2 0.25 delisted"
    );
    for (metric, value) in
        [("total_return", 0.25), ("max_drawdown", 2.0 / 7.0), ("positions", 1.4), ("exposure", 1.0)]
    {
        assert_near(&found["metrics"][metric], value);
    }
    assert_eq!(listed(&found["symbols"], &["symbol", "profit"]), "A 0.0, B 0.0, C 0.25");
    assert_eq!(listed(&found["next"], &["symbol", "position", "order"]), "A long null");
}

#[test]
fn ties_go_by_name_and_a_commitment_is_cut_to_the_room_left() {
    let folder = abc();
    for (flags, sizes, total) in [
        ("--positions 2", "A 0.5, B 0.5", -0.25),
        ("--positions 3 --size 0.75", "A 0.75, B 0.25, C 0.0", -0.125),
        ("--positions 3 --size 0.75 --leverage 2", "A 0.75, B 0.75, C 0.5", -0.125),
    ] {
        let found = folder.json(&format!("ladder replay u {HOLD} {flags}"));
        assert_eq!(listed(&found["trades"], &["symbol", "size"]), sizes);
        assert_near(&found["metrics"]["total_return"], total);
    }
}

#[test]
fn weights_are_set_at_each_rebalance_and_scaled_down_to_the_leverage() {
    let folder = abc();
    for (flags, total) in [
        ("--weight 50%", 1.5 * 0.75 * 0.75 - 1.0),
        ("--weight 3", 1.5 * 0.75 * 0.75 - 1.0),
        ("--weight 50% --rebalance 'every(100)'", -0.25),
        ("--weight 'if(is(B), -50%, 0)' --rebalance 'every(100)' --fee 1%", 0.25 - 0.005),
        ("--weight '1 / count_all(true)' --rebalance 'day == 3'", -0.5),
    ] {
        let found = folder.json(&format!("ladder replay u/A.csv u/B.csv --fill close {flags}"));
        assert_near(&found["metrics"]["total_return"], total);
    }
    folder.ok("ladder replay u/A.csv u/B.csv --fill close --weight 50% --rebalance 'every(100)' --bars-out w.csv");
    let text = folder.read("w.csv");
    let cells = Vec::from_iter(
        text.lines().nth(4).unwrap().split(',').skip(2).map(|cell| cell.parse::<f64>().unwrap()),
    );
    assert_eq!(text.lines().next(), Some("bar,time,equity,A,B"));
    cells
        .into_iter()
        .zip([1.25, 0.8, 0.2])
        .for_each(|(got, wanted)| assert_near(&got.into(), wanted));
}

#[test]
fn an_order_waits_for_its_symbols_next_bar_and_a_late_symbol_is_not_ranked() {
    let folder = universe(&[
        ("A", &[10, 0, 0, 20, 30]),
        ("B", &[5, 5, 5, 5, 5]),
        ("C", &[0, 0, 99, 99, 99]),
    ]);
    let found = folder.json("ladder replay u --weight 'if(rank(close) == 1, 1, 0)' --rebalance 'day == 1' --fill next-close");
    assert_eq!(
        listed(&found["trades"], &["symbol", "entry_bar", "entry_price", "return"]),
        "A 3 20.0 0.5"
    );
}

#[test]
fn one_symbol_with_one_slot_gives_a_plain_sweeps_rows() {
    let folder = Folder::new();
    let sweep = format!(
        "ladder sweep data/example.csv {PULLBACK} --short 'rsi(close, n) > 90' --metrics all"
    );
    let [plain, slot] = ["", "--positions 1"].map(|more| folder.json(&format!("{sweep} {more}")));
    assert_eq!(plain["rows"].as_array().unwrap().len(), 5);
    for (at, row) in plain["rows"].as_array().unwrap().iter().enumerate() {
        let numbers =
            row.as_object().unwrap().iter().filter_map(|(key, value)| Some((key, value.as_f64()?)));
        numbers.for_each(|(key, value)| assert_near(&slot["rows"][at][key], value));
    }
}

#[test]
fn rows_do_not_depend_on_the_files_order_their_layout_the_threads_or_the_engine() {
    let folder = Folder::new();
    folder.ok(&format!("{STOCKS} && {STOCKS}.csv"));
    for rules in [ROTATION.to_owned(), format!("{PULLBACK} --positions 3 --score '-rsi(close, n)'")]
    {
        let rows = |data: &str| {
            folder.ok(&format!("ladder sweep {data} {rules} --metrics all --format csv"))
        };
        for data in
            ["$(ls -r stocks/*)", "stocks.csv", "stocks --threads 1", "stocks --engine reference"]
        {
            assert_eq!(rows(data), rows("stocks"), "{data}");
        }
    }
}

#[test]
fn a_wide_file_of_closes_is_a_universe() {
    let folder = abc();
    folder.write("wide.csv", "date,B,A,C\n2024-01-01,10,10,10\n2024-01-02,10,10,10\n2024-01-03,10,20,15\n2024-01-04,5,20,\n2024-01-05,5,10,\n");
    let trades =
        |data| folder.ok(&format!("ladder replay {data} {HOLD} --positions 3 --format csv"));
    assert_eq!(trades("wide.csv"), trades("u"));
}

#[test]
fn a_validation_picks_the_sweeps_winner_and_its_folds_are_replays() {
    let folder = Folder::new();
    folder.ok(STOCKS);
    let found = folder.json(&format!(
        "ladder validate stocks {ROTATION} --folds 3 --shuffles 20 --report v.html"
    ));
    let best = folder.json(&format!("ladder sweep stocks {ROTATION} --top 1"));
    assert_eq!(found["winner"]["params"], best["rows"][0]["params"]);
    let times = folder.bars("stocks/S01.csv").times().unwrap().epoch_ns().to_vec();
    let (fold, rules) =
        (&found["walk_forward"]["folds"][1], ROTATION.split(" --param").next().unwrap());
    let ([start, end], [n, k]) = (
        [0, 1].map(|at| ladder::format_time(times[fold["test"][at].as_u64().unwrap() as usize])),
        ["n", "k"].map(|name| &fold["params"][name]),
    );
    let alone = folder.json(&format!("ladder replay stocks {rules} --fee 5bp --param n={n} --param k={k} --start {start} --end {end} --close-at-end"));
    assert_near(
        &fold["out_of_sample"]["total_return"],
        alone["metrics"]["total_return"].as_f64().unwrap(),
    );
}

#[test]
fn twenty_symbols_that_all_last_get_a_warning() {
    let folder = Folder::new();
    for (symbols, is_warned) in [(19, false), (20, true)] {
        let ran = folder.run(&format!(
            "ladder synth --symbols {symbols} --bars 5 | ladder sweep - --weight 1%"
        ));
        assert_eq!((ran.code, ran.stderr.contains("survivorship")), (Some(0), is_warned));
    }
}

#[test]
fn each_refusal_names_its_cause_and_its_files() {
    let folder = abc();
    folder.write("bad.csv", "date,close\n2024-01-01,1\n2024-01-02,x\n");
    folder.write("A.csv", &folder.read("u/A.csv"));
    folder.write("bare.csv", "close\n1\n2\n");
    // Each symbol has times of its own, so 8,000 symbols meet 16,000 bars.
    let rows = String::from_iter(
        (0..16_000).map(|at| format!("S{},{},1\n", at / 2, 1_700_000_000 + 60 * at)),
    );
    folder.write("vast.csv", &format!("symbol,time,close\n{rows}"));
    let scripts = [
        "u bad.csv --weight 1",
        "u A.csv --weight 1",
        "u data/example.csv --weight 1",
        "u bare.csv --weight 1",
        "vast.csv --weight 1",
        "u --weight 1 --positions 2",
        "u --weight 1 --stop-loss 1%",
        "u --weight 'if(is(D), 1, 0)'",
        "u --weight 1 --benchmark D",
        "u --weight 1 --rebalance 'close > 1'",
        "u --weight 'on(1w, rank(close))'",
        "u --weight 1 --pool median",
        "u --long true --max-bars 1 --positions 0",
        "u/A.csv --long 'rank(close) == 1' --max-bars 1",
        "u/A.csv --long true --max-bars 1 --score close",
    ];
    let refusals = scripts
        .map(|words| format!("$ {words}\n{}", folder.refused(&format!("ladder sweep {words}"))));
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn what_would_mislead_gets_a_note() {
    let folder = abc();
    // Weekly for three years, and then daily for a year.
    let days = (0..156).map(|week| 7 * week).chain(1_092..1_457);
    let rows = String::from_iter(days.map(|day| format!("{},1\n", 1_577_836_800 + 86_400 * day)));
    folder.write("mixed.csv", &format!("time,close\n{rows}"));
    for (words, note, cure) in [
        ("u --weight 10%", "C: its bars end just before the others'", "--end 2024-01-02"),
        (
            "u --weight 10% --benchmark C",
            "C is listed for 3 of the range's 5 bars",
            "--end 2024-01-03",
        ),
        ("u --weight 50%", "3 of 5 rebalances had their weights scaled down", "--leverage 2"),
        (
            &format!("u {HOLD} --positions 3 --size 1"),
            "2 of 3 trades found no room",
            "--leverage 3",
        ),
        (
            "mixed.csv --weight 1 --start 2023-01-01",
            "the range has 365 bars a year",
            "--bars-per-year 365",
        ),
    ] {
        for command in ["sweep", "replay"] {
            for (more, is_told) in [("", true), (cure, false)] {
                let ran = folder.run(&format!("ladder {command} {words} {more}"));
                assert_eq!(
                    (ran.code, ran.stderr.contains(note)),
                    (Some(0), is_told),
                    "{words} {more}: {ran:?}"
                );
            }
        }
    }
}

#[test]
fn a_pools_best_row_is_replayed_on_a_symbol_that_has_bars_in_the_range() {
    let folder = universe(&[("A", &[10, 10]), ("B", &[10, 10, 10, 5, 6, 7])]);
    let table = folder
        .ok("ladder sweep u --long true --max-bars n --param n=1,2 --pool mean --start 2024-01-03");
    assert!(folder.ok(table.lines().last().unwrap()).starts_with("u/B.csv"));
}
