//! The reference workload: 150,000 closes, 80 lengths and their committed answers.
//!
//! `data/README.md` says where they come from.

use ladder_core::gate::Answer;

const CLOSES: &[u8] = include_bytes!("../../../data/reference-close.f64");
const ANSWERS: &str = include_str!("../../../data/reference-results.csv");

/// The 150,000 reference closes.
pub fn closes() -> Vec<f64> {
    let (words, _) = CLOSES.as_chunks();
    words.iter().map(|word| f64::from_le_bytes(*word)).collect()
}

/// The 80 reference lengths, spread evenly from 6 to 200.
pub fn lengths() -> Vec<usize> {
    answers().iter().map(|answer| answer.length).collect()
}

/// The committed answer for each reference length.
pub fn answers() -> Vec<Answer> {
    let parse = |line: &str| {
        let mut cells = line.split(',');
        Some(Answer {
            length: cells.next()?.parse().ok()?,
            trades: cells.next()?.parse().ok()?,
            pnl_pp: cells.next()?.parse().ok()?,
            digest: None,
        })
    };
    let rows = ANSWERS.lines().skip(1);
    rows.map(|line| parse(line).expect("the built-in answers are well formed")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fixture_has_the_published_fingerprint() {
        assert_eq!(closes().len(), 150_000);
        assert_eq!(answers().iter().map(|a| a.trades).sum::<u64>(), 479_016);
        let spread = |k: i32| (6.0 + f64::from(k) * 194.0 / 79.0).round_ties_even() as usize;
        assert_eq!(lengths(), (0..80).map(spread).collect::<Vec<_>>());
    }
}
