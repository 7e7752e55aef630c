//! The flags for reading a file, which are settings like any other.

use crate::support::Folder;

/// Made to give each of [`FLAGS`] something to do.
const PRICES: &str = "\
Wann;Papier;A;B;Signal
01/02/2024 09:00;-X;1,500;3,000;1
01/02/2024 09:00;Y;7,000;7,000;1
01/02/2024 09:30;-X;2,500;5,000;1
01/02/2024 10:00;-X;-1;1,000;1
01/02/2024 11:00;-X;3,500;7,000;
01/02/2024 12:00;-X;4,500;9,000;0
";

const FLAGS: &str = "--columns time=1,symbol=Papier,close=A,adj_close=B --date-order dmy \
    --decimal , --file-tz -05:00 --symbol -X --adjusted --skip-bad-rows --holes hold --resample 1h";

const STRATEGY: &str = "--long 'signal > 0' --max-bars 1 --fill close";

fn with_prices() -> Folder {
    let folder = Folder::new();
    folder.write("a.csv", PRICES);
    folder
}

#[test]
fn every_command_reads_as_the_flags_say() {
    let folder = with_prices();
    let expected = "\
time,open,high,low,close,adj_close,signal
2024-02-01T09:00:00-05:00,3,5,3,5,5,1
2024-02-01T11:00:00-05:00,7,7,7,7,7,1
2024-02-01T12:00:00-05:00,9,9,9,9,9,0
";
    assert_eq!(folder.ok(&format!("ladder inspect a.csv {FLAGS} --format csv")), expected);
    let inspected = &folder.json(&format!("ladder inspect a.csv {FLAGS}"))["data"][0];
    for command in ["sweep a.csv", "replay a.csv", "sweep - < a.csv"] {
        let data = &folder.json(&format!("ladder {command} {FLAGS} {STRATEGY}"))["data"][0];
        for key in ["bars", "first_time", "first_close", "notes"] {
            assert_eq!(data[key], inspected[key], "{command}: {key}");
        }
    }
}

#[test]
fn the_printed_replay_command_carries_them() {
    let folder = with_prices();
    let table = folder.ok(&format!("ladder sweep a.csv {FLAGS} {STRATEGY}"));
    let command = table.lines().last().unwrap().trim();
    assert_eq!(
        command,
        format!("ladder replay a.csv --long 'signal > 0' --fill close --max-bars 1 {FLAGS}")
    );
    assert_eq!(folder.json(command)["trades"][0]["entry_price"], 5.0);
}

#[test]
fn the_recorded_strategy_carries_them_as_a_file_that_flags_override() {
    let folder = with_prices();
    let first = folder.json(&format!("ladder sweep a.csv {FLAGS} {STRATEGY}"));
    let settings = first["strategy"].as_object().unwrap().iter().filter(|(_, v)| v.is_string());
    let lines: Vec<String> = settings.map(|(key, value)| format!("{key} = {value}\n")).collect();
    folder.write("again.toml", &lines.concat().replace("\"true\"", "true"));
    let again = "ladder sweep a.csv --strategy again.toml";
    assert_eq!(folder.json(again)["data"], first["data"]);

    let table = folder.ok(&format!("{again} --adjusted=false"));
    let command = table.lines().last().unwrap().trim();
    assert_eq!(command, "ladder replay a.csv --strategy again.toml --adjusted=false");
    assert_eq!(folder.json(command)["trades"][0]["entry_price"], 2.5);
}
