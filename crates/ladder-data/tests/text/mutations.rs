//! Damaged files give bars or a refusal, and never a panic.

use crate::dialects::{saved, written};
use crate::support::{Dice, attempt, seeds, start_of};

const SPLICES: [&str; 22] = [
    "\"",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    " ",
    "-",
    ".",
    ":",
    "0",
    "99999999999999999999",
    "1e308",
    "NaN",
    "é",
    "[",
    "]",
    "{",
    "close",
    "Adj Close",
    "Ticker",
    "2261-12-31 24:00-23:59",
];
pub(crate) const FLAGS: [&str; 9] = [
    "",
    "--skip-bad-rows",
    "--skip-bad-rows --adjusted --columns adj_close=6",
    "--skip-bad-rows --holes hold --resample 1w --tz Pacific/Apia",
    "--skip-bad-rows --file-tz America/Sao_Paulo --resample 2000mo",
    "--skip-bad-rows --columns date=1,time=2,close=3",
    "--skip-bad-rows --columns time=none,open=2,close=2",
    "--symbol Ticker",
    "--decimal , --date-order mdy",
];
const OTHER_SHAPES: [&str; 3] = [
    "[[1615766400000,2,4,1,3,9],\n[1615852800000,3,5,2,4,9]]",
    r#"[{"t":"2021-03-15","c":1.5,"s":"a\"]"},{"t":"2021-03-16","c":null}]"#,
    "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2021-03-15,1,2,3,4\n",
];

pub(crate) fn damage(bytes: &mut Vec<u8>, dice: &mut Dice) {
    // Mostly near the start, where the layout is found.
    let reach = dice.pick(&[80, 300, usize::MAX]).min(bytes.len());
    let from = dice.below(reach + 1);
    let to = (from + dice.pick(&[0, 0, 1, 3, 20])).min(bytes.len());
    match dice.below(8) {
        0 => bytes.truncate(from),
        1 => drop(bytes.splice(from..to, [dice.below(256) as u8])),
        2 => drop(bytes.drain(from..to)),
        _ => drop(bytes.splice(from..to, dice.pick(&SPLICES).bytes())),
    }
}

#[test]
fn no_damage_causes_a_panic() {
    let (seeds, mut read) = (seeds(1_000), 0);
    for seed in seeds.clone() {
        let dice = &mut Dice::new(!seed);
        let text = if dice.one_in(4) { dice.pick(&OTHER_SHAPES).into() } else { written(seed).0 };
        let mut file = saved(&text, dice);
        (0..=dice.below(4)).for_each(|_| damage(&mut file, dice));
        let flags = dice.pick(&FLAGS);
        let result = std::panic::catch_unwind(|| attempt(&file, flags).is_ok());
        read += u64::from(
            result.unwrap_or_else(|_| panic!("seed {seed}, {flags}\n{}", start_of(&file))),
        );
    }
    assert!((1..seeds.end).contains(&read), "the damage should stop some files and not others");
}
