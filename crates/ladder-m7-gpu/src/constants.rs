//! The constants that the host and the shaders share, written out as WGSL.

use std::fmt::Debug;

use ladder_core::Fill;
use ladder_core::ties::TOLERANCE;
use ladder_m6_simd::TILE_BARS;

use crate::batch::{Amount, SIDE_AMOUNTS, Setting};
use crate::estimate::EPSILON;
use crate::layout::{COARSE_QUADS, STEP_FIELDS};
use crate::lists::{FIRST_REASON, REASONS, SHORT, TOUCHED_BOTH};
use crate::logic::{MAX_STEPS, NO_STEP, Step};
use crate::market::{MARKET_QUADS, PRICES, Price, WORD_BARS};
use crate::op::{HUGE, Kind};
use crate::series::{KEPT_VALUES, PLACE_BITS};
use crate::tally::{ABANDONED, EVER_HELD, FIELDS, Field};
use crate::walk::MAX_COLUMNS;

/// Declares each constant under its own name.
macro_rules! declare {
    ($format:literal: $($name:ident),*) => {
        [$(format!(concat!("const {} = ", $format, ";\n"), stringify!($name), $name)),*].concat()
    };
}

pub(crate) fn wgsl() -> String {
    [
        declare!("{:e}": EPSILON, HUGE, TOLERANCE),
        declare!("{}u": TILE_BARS, WORD_BARS, MARKET_QUADS, COARSE_QUADS, PRICES, SIDE_AMOUNTS),
        declare!("{}u": MAX_STEPS, NO_STEP, MAX_COLUMNS, KEPT_VALUES, PLACE_BITS),
        declare!("{}u": FIELDS, STEP_FIELDS, ABANDONED, EVER_HELD, SHORT, TOUCHED_BOTH),
        numbered("OP", Kind::ALL, 0),
        numbered("STEP", Step::ALL, 0),
        numbered("FIELD", Field::ALL, 0),
        numbered("PRICE", Price::ALL, 0),
        numbered("AMOUNT", Amount::ALL, 0),
        numbered("SETTING", Setting::ALL, 2 * SIDE_AMOUNTS as u32),
        numbered("FILL", &Fill::ALL, 0),
        numbered("REASON", &REASONS, FIRST_REASON),
    ]
    .concat()
}

fn numbered(prefix: &str, variants: &[impl Debug], first: u32) -> String {
    let declare = |(number, variant)| {
        let mut name = prefix.to_owned();
        for letter in format!("{variant:?}").chars() {
            name.extend(letter.is_uppercase().then_some('_'));
            name.push(letter.to_ascii_uppercase());
        }
        format!("const {name} = {number}u;\n")
    };
    (first..).zip(variants).map(declare).collect()
}

#[test]
fn a_variant_is_declared_in_capitals_after_its_prefix() {
    let wgsl = numbered("OP", &[Kind::ValueWhen, Kind::If], 3);
    assert_eq!(wgsl, "const OP_VALUE_WHEN = 3u;\nconst OP_IF = 4u;\n");
}
