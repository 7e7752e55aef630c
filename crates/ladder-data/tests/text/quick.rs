//! The quick path gives the bars, notes and errors of the plain one.

use std::cell::Cell;
use std::num::NonZeroUsize;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ladder_data::{Trial, read_from};

use crate::dialects::{saved, written};
use crate::mutations::{FLAGS, damage};
use crate::support::{Dice, Look, assert_refused, options, read, seeds, start_of};

/// Reads by both paths, with the same rows for the layout. Returns the rows that the quick one took.
#[track_caller]
fn compare(
    file: &[u8],
    flags: &str,
    sample_rows: usize,
    chunk_bytes: usize,
    threads: usize,
) -> usize {
    let quick_rows = Cell::new(0);
    let plain = Trial { sample_rows, chunk_bytes: 1 << 16, quick_rows: None };
    let quick = Trial { sample_rows, chunk_bytes, quick_rows: Some(&quick_rows) };
    let [plain, quick] = [plain, quick].map(|trial| {
        let mut options = options(flags);
        (options.trial, options.threads) = (Some(trial), NonZeroUsize::new(threads));
        read_from(file, "f", &options).map(|loaded| (loaded.notes, loaded.layout, loaded.bars))
    });
    let pace = (sample_rows, chunk_bytes, threads);
    assert_eq!(quick, plain, "{flags} {pace:?}\n{}", start_of(file));
    quick_rows.get()
}

#[track_caller]
fn compare_at_any_pace(file: &[u8], flags: &str, dice: &mut Dice) -> usize {
    let chunk_bytes = dice.pick(&[1, 150, 150, 400, 400, 5_000]) + dice.below(64);
    compare(file, flags, dice.pick(&[4, 7, 12]), chunk_bytes, dice.pick(&[1, 1, 2, 4]))
}

#[test]
fn both_paths_agree_on_any_dialect() {
    let (seeds, mut taken) = (seeds(400), 0);
    for seed in seeds.clone() {
        let ((text, _, settling), dice) = (written(seed), &mut Dice::new(!seed));
        let flags = if dice.one_in(2) { settling.join(" ") } else { String::new() };
        taken += compare_at_any_pace(&saved(&text, dice), &flags, dice) as u64;
    }
    assert!(taken > 10 * seeds.end, "the quick path took only {taken} rows");
}

#[test]
fn both_paths_agree_on_damaged_files() {
    let (seeds, mut taken) = (seeds(1_000), 0);
    for seed in seeds.clone() {
        let dice = &mut Dice::new(!seed);
        let mut file = if dice.one_in(2) { written(seed).0 } else { odd(dice) }.into_bytes();
        for _ in 0..=dice.below(6) {
            // Damage falls mostly near a start, and here it should fall anywhere.
            let mut tail = file.split_off(dice.below(file.len() + 1));
            damage(&mut tail, dice);
            file.extend(tail);
        }
        let flags = if dice.one_in(2) { "--skip-bad-rows" } else { dice.pick(&FLAGS) };
        taken += compare_at_any_pace(&file, flags, dice) as u64;
    }
    assert!(taken > 3 * seeds.end, "the quick path took only {taken} rows");
}

/// A tab stands for the separator.
const TIMES: [&str; 19] = [
    "%FT%TZ",
    "%F %T%:z",
    "%F %T.000000000+00:00",
    "%Y.%m.%d %H:%M",
    "%Y%m%d %H%M%S",
    "%Y%m%d%H%M",
    "%Y%m%d%H%M%S",
    "%d.%m.%Y %T.000 GMT%z",
    "%-m/%-d/%Y %-I:%M:%S %p",
    "%m/%d/%y %H.%M",
    "%a %b %d %T UTC %Y",
    "%d. Mär %Y %T",
    "%F\t%T",
    "%Y%m%d\t%-H%M%S",
    "%d/%m/%Y\t%-H%M",
    "%s",
    "%s000",
    "%s.0",
    "%s000000000",
];
/// Cells that settle something, or that only just are or are not numbers.
const CELLS: [&str; 27] = [
    "",
    "NaN",
    "-nan",
    "null",
    "true",
    "x",
    "0",
    "-3",
    "12",
    "1234",
    "1.500",
    "1,500",
    "0.125",
    "1,25",
    "5.",
    ".5",
    "1e3",
    "inf",
    " 7 ",
    "\"7\"",
    "\"7\"7",
    "\"a\"\"b\"",
    "\"a\n1\"",
    "$4",
    "9007199254740993",
    "0.1234567890123456789",
    "B",
];

/// A file in which later rows settle, or unsettle, what the first ones left.
fn odd(dice: &mut Dice) -> String {
    let (separator, ending) = (dice.pick(&[",", ";", "\t"]), dice.pick(&["\n", "\r\n", "\r", ""]));
    let (mut pattern, rarely) = (dice.pick(&TIMES), dice.pick(&[15, 100, 1_000]));
    let zone = TimeZone::get(dice.pick(&["UTC", "America/New_York"])).unwrap();
    let mut time =
        Timestamp::from_second(dice.pick(&[-2_000, 1_615_590_000, 1_615_701_000])).unwrap();
    let step = dice.pick(&[1, 45, 60, 60, 420, 20_000, -60, 9_000_000]);
    let (fraction, symbols) =
        (dice.pick(&["", ".5", ".125", ",125", ",25"]), dice.pick(&[1, 1, 1, 3, 60]));
    let clock = if pattern.contains('\t') { "\ttime" } else { "" };
    let (label, end) = (dice.pick(&["symbol", "note"]), dice.pick(&["", "", "\t"]));
    let header = format!("date{clock}\t{label}\tclose\tvolume\tx");
    let mut text = format!("{header}\n");
    for _ in 0..dice.pick(&[40, 200]) {
        time += SignedDuration::from_secs(if dice.one_in(rarely) { 0 } else { step });
        if dice.one_in(2 * rarely) && pattern.starts_with("%s") {
            pattern = dice.pick(&TIMES[15..]);
        }
        let when = time.to_zoned_datetime(zone.clone()).strftime(pattern).to_string();
        let price = format!("{}{fraction}", 100 + dice.below(9));
        let usual =
            [format!("S{}", dice.below(symbols)), price, dice.below(1_002).to_string(), "1".into()];
        let cells =
            usual.map(|cell| if dice.one_in(rarely) { dice.pick(&CELLS).into() } else { cell });
        let quote =
            |cell: String| if cell.contains(separator) { format!("\"{cell}\"") } else { cell };
        text += &format!("{when}\t{}{end}", cells.map(quote).join("\t"));
        if dice.one_in(rarely) {
            text += dice.pick(&["\n", "\n\t\t", "\nThe end", "\t1", &format!("\n{header}")]);
        }
        text += if ending.is_empty() { dice.pick(&["\n", "\r\n", "\r"]) } else { ending };
    }
    text.replace('\t', separator)
}

#[test]
fn both_paths_agree_where_later_rows_settle_things() {
    const FLAGS: [&str; 6] = [
        "",
        "--skip-bad-rows",
        "--skip-bad-rows --symbol S0",
        "--skip-bad-rows --symbol S0 --columns time=none",
        "--skip-bad-rows --max-bars 33",
        "--skip-bad-rows --file-tz America/New_York --holes zero --date-order mdy",
    ];
    let (seeds, mut taken) = (seeds(1_000), 0);
    for seed in seeds.clone() {
        let dice = &mut Dice::new(seed);
        taken += compare_at_any_pace(odd(dice).as_bytes(), dice.pick(&FLAGS), dice) as u64;
    }
    assert!(taken > 10 * seeds.end, "the quick path took only {taken} rows");
}

#[test]
fn the_quick_path_takes_nearly_every_row_of_each_usual_form() {
    let forms = [
        (",", "1234.5", "\n"),
        (";", "1234,5", "\r\n"),
        ("\t", "123.456", "\r"),
        ("|", "12", "\n"),
        (",", "\"1,234.5\"", "\r\n"),
    ];
    for (pattern, (separator, price, ending)) in TIMES.iter().zip(forms.iter().cycle()) {
        let clock = if pattern.contains('\t') { "\ttime" } else { "" };
        let mut text = format!("date{clock}\tclose\tnote\tvolume{ending}");
        for minute in 0..1_000 {
            let time = Timestamp::from_second(1_615_770_000 + 60 * minute).unwrap();
            let time = time.to_zoned_datetime(TimeZone::UTC).strftime(pattern).to_string();
            text += &format!("{time}\t{price}\tsome words\t{}{ending}", 2_000 + minute);
        }
        let taken = compare(text.replace('\t', separator).as_bytes(), "", 10, 4_096, 2);
        assert!(taken > 960, "{taken} rows of {pattern} and {price}");
    }
}

#[test]
fn a_change_of_epoch_unit_far_from_the_row_before_is_read_as_the_plain_path_reads_it() {
    // The last rows are within range as milliseconds, and too far from the others to be taken so.
    let rows = |first: i64| (first..first + 20).map(|time| format!("{time},1.5\n"));
    let text: String = rows(1_615_770_000_000).chain(rows(1_715_770_000)).collect();
    let file = format!("time,close\n{text}");
    let taken: Vec<_> = (100..400).map(|bytes| compare(file.as_bytes(), "", 4, bytes, 1)).collect();
    // The rest of the chunk with the change goes the plain way, and that can be all of the later rows.
    assert!(
        taken.iter().all(|&rows| rows > 10) && taken.iter().any(|&rows| rows > 25),
        "{taken:?}"
    );
}

#[test]
fn true_is_one_in_other_columns_and_no_price_however_late_it_comes() {
    let usual = "2.5,2.25,0\n".repeat(1_500);
    let file = |row: &str| format!("close,adj close,flag\n{usual}{row}\n{usual}");
    assert_eq!(read(file("2.5,2.25,true"), "").values("flag")[1_499..1_502], [0.0, 1.0, 0.0]);
    assert_refused(file("true,2.25,0"), "", &["line 1502", "is not a number"]);
    assert_refused(file("2.5,TRUE,0"), "--adjusted", &["line 1502", "is not a number"]);
}
