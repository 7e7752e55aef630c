//! The generated cases are worth running: other tests would pass on empty ones.

use ladder::{Engine, Metric, RunOptions, Study};
use ladder_cases::{Prices, bars, case};

#[test]
fn nearly_every_case_is_valid_and_most_trade() {
    let (mut faults, mut trading) = (Vec::new(), 0);
    for case in (0..1_000).map(case) {
        let options = RunOptions::new().engine(Engine::Reference);
        match Study::new(&case.bars, &case.settings).and_then(|study| study.ranked(&options)) {
            Ok((rows, _)) => {
                assert!((1..=12).contains(&rows.len()), "{case}");
                trading +=
                    usize::from(rows.iter().any(|row| row.metrics.get(Metric::Trades) > Some(2.0)));
            }
            Err(error) => faults.push(format!("{case}\n{error}")),
        }
    }
    assert!(faults.len() <= 5, "{}", faults[..5].join("\n"));
    assert!(trading > 600, "{trading}");
}

#[test]
fn a_collapse_spans_nine_orders_of_magnitude_at_any_length() {
    for count in [10, 1_000, 12_289] {
        let bars = bars(Prices::Collapse, 1, count);
        assert!(bars.column("open").unwrap().values()[0] > 59_000.0);
        assert!((0.00001..0.001).contains(&bars.close()[count - 1]), "{count}");
    }
}

#[test]
fn the_cases_call_every_function_of_the_manual() {
    let written: String = (0..1_000).map(|seed| case(seed).to_string()).collect();
    let (_, table) = include_str!("../../../../docs/rules.md").split_once("## Functions").unwrap();
    let cells = table
        .lines()
        .filter(|line| line.starts_with("| `"))
        .filter_map(|line| line.split('|').nth(1));
    let names: Vec<&str> = cells
        .flat_map(|cell| cell.split('`'))
        .filter_map(|call| Some(call.split_once('(')?.0))
        .collect();
    assert!(names.len() > 35);
    for name in names {
        let called = |before| written.contains(&format!("{before}{name}("));
        assert!(called('(') || called(' '), "{name}");
    }
}
