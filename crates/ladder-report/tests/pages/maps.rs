//! Each cell of each map, against the rows that lie within its labels.

use ladder::{Key, Metric, Row, RunOptions, Settings, Study};

use crate::support::{data, grid, is_close, numbers, sweep_page, walk};

/// Returns the page.
fn check_every_cell(settings: &Settings) -> String {
    let bars = walk(300, 60);
    let (rows, _) = Study::new(&bars, settings).unwrap().ranked(&RunOptions::new()).unwrap();
    let study = Study::new(&bars, &settings.clone().with(Key::Top, 1)).unwrap();
    let page = sweep_page(&study);
    let grid = data(&page, "grid");
    let axis = |axis: &serde_json::Value| {
        let param = study.param_names().iter().position(|&name| axis["name"] == name).unwrap();
        (param, numbers(&axis["lowest"]), numbers(&axis["highest"]))
    };
    let axes: Vec<_> = grid["axes"].as_array().unwrap().iter().map(axis).collect();
    let bin = |axis: usize, row: &Row| {
        let (param, lowest, highest) = &axes[axis];
        let holds = |&bin: &usize| (lowest[bin]..=highest[bin]).contains(&row.params[*param]);
        (0..lowest.len()).find(holds).unwrap()
    };
    let views = grid["views"].as_array().unwrap();
    assert_eq!(views.len(), axes.len() * (axes.len() + 1) / 2);
    for view in views {
        let (x, y) = (view["x"].as_u64().unwrap() as usize, view["y"].as_u64());
        let points = numbers(&view["points"]);
        let mut cells = vec![Vec::new(); points.len()];
        for row in &rows {
            let up = y.map_or(0, |y| bin(y as usize, row));
            cells[up * axes[x].1.len() + bin(x, row)].push(row.metrics);
        }
        assert_eq!(points, cells.iter().map(|cell| cell.len() as f64).collect::<Vec<_>>());
        for (at, &metric) in Metric::ALL.iter().enumerate() {
            let best = numbers(&view["best"][at]);
            let median = view["median"].get(at).map_or(best.clone(), numbers);
            for (cell, all) in cells.iter().enumerate() {
                let held = all.iter().filter(|metrics| metrics.held_a_position());
                let mut values: Vec<f64> = held.filter_map(|all| all.get(metric)).collect();
                values.sort_by(f64::total_cmp);
                let top = if metric.lower_is_better() { values.first() } else { values.last() };
                let count = values.len();
                let middle = top.map(|_| (values[(count - 1) / 2] + values[count / 2]) / 2.0);
                assert!(is_close(best[cell], top.copied()), "{metric:?} {values:?}");
                assert!(is_close(median[cell], middle), "{metric:?} {values:?}");
            }
        }
    }
    page
}

#[test]
fn each_cell_has_the_best_and_median_of_its_points_even_under_top() {
    // Out of order, with a repeat, a lone value, and a window that is too long to trade.
    let settings = grid(&["9,1..4,2", "7", "0..3"])
        .with(Key::Long, "close > sma(close, n)")
        .with_param("n", "2,5,11,400")
        .with(Key::Where, "p0 != p2");
    let page = check_every_cell(&settings);
    assert_eq!(numbers(&data(&page, "grid")["axes"][0]["lowest"]), [1.0, 2.0, 3.0, 4.0, 9.0]);
    assert!(!page.contains("Binned") && page.contains("20 points never held a position"));
}

#[test]
fn a_binned_cell_has_the_best_and_median_of_the_points_in_its_ranges() {
    let page = check_every_cell(&grid(&["1..1001", "0,50"]));
    assert!(page.contains("Binned: the 1,001 values of p0 into 334."));
}

#[test]
fn a_sample_of_a_vast_axis_lies_within_its_bins() {
    let page = check_every_cell(&grid(&["1..1000000000", "1..30"]).with(Key::Sample, 600));
    assert!(page.contains("the 1,000,000,000 values of p0 into 20") && page.contains("sample 600"));
}

#[test]
fn rows_under_min_trades_are_said_to_be_left_out() {
    // A holding time past the last bar closes no trade.
    let page = check_every_cell(&grid(&["1,2,500", "0,1"]).with(Key::MinTrades, 1));
    assert!(page.contains("Left out: 2 points with fewer trades than the minimum of 1."));
}
