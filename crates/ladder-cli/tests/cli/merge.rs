//! `ladder merge`.

use crate::support::{Folder, SMA, STOCKS};

fn shards(folder: &Folder, sweep: &str) {
    folder.ok(&format!("for i in 1 2 3; do {sweep} --shard $i/3 --out $i.json || exit; done"));
}

#[test]
fn merged_shards_have_the_whole_runs_rows() {
    let folder = Folder::new();
    folder.ok(STOCKS);
    for sweep in [
        SMA.to_owned(),
        format!("{SMA} --top 7 --metrics trades"),
        format!("{SMA} --rank max_drawdown --param slow=30,5000"),
        format!("{SMA} --top 5 --keep 'trades > 9' --rank 'sharpe - fast'"),
        "ladder sweep stocks --preset sma-cross --top 2".into(),
        "ladder sweep stocks --preset sma-cross --pool worst --top 4".into(),
        "ladder sweep stocks --weight 'if(rank(roc(close, n)) <= 2, 0.5, 0)' --param n=5..40 --top 4".into(),
    ] {
        shards(&folder, &sweep);
        let (merged, whole) = (folder.json("ladder merge 3.json 1.json 2.json"), folder.json(&sweep));
        for key in ["data", "strategy", "rows"] {
            assert_eq!(merged[key], whole[key], "{sweep}");
        }
        assert_eq!(merged["run"]["points"], whole["run"]["points"]);
        assert_eq!(folder.ok("ladder merge ?.json --format csv"), folder.ok(&format!("{sweep} --format csv")));
    }
}

#[test]
fn a_shard_that_is_missing_repeated_or_of_another_run_is_named() {
    let folder = Folder::new();
    shards(&folder, SMA);
    folder.ok(&format!(
        "{SMA} --shard 3/3 --fee 1bp --out fee.json; {SMA} --out whole.json; cp 2.json copy.json"
    ));
    let scripts = [
        "1.json 3.json",
        "?.json copy.json",
        "1.json 2.json fee.json",
        "whole.json",
        "data/example.csv",
    ];
    let refusals = scripts
        .map(|files| format!("$ {files}\n{}", folder.refused(&format!("ladder merge {files}"))));
    insta::assert_snapshot!(refusals.join("\n"));
}
