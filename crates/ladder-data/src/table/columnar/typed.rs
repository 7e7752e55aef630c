//! A batch's columns for the quick path. Numbers and times give what their text would, without it.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType};
use arrow_schema::DataType;
use jiff::tz::TimeZone;
use ladder_core::clock::{instant, whole_minutes};

use super::cells::{self, Cells};
use crate::notation::calendar::{DAY_NS, SECOND_NS, is_in_range};
use crate::quick::plan::{Block, LocalTime, Span};

/// The columns, and their number of rows.
pub(super) struct Columns<'a>(pub(super) &'a [Cells], pub(super) usize);

impl Block for Columns<'_> {
    fn rows(&self) -> usize {
        self.1
    }

    fn cells(&self, column: usize, mut each: impl FnMut(usize, Span)) {
        let mut text = vec![0; Span::MARGIN];
        for row in 0..self.rows() {
            text.truncate(Span::MARGIN);
            if let Some(cells) = self.0.get(column) {
                cells.write(row, &mut text).expect("a Vec takes any bytes");
            }
            let end = text.len();
            text.extend([0; Span::MARGIN]);
            each(row, Span { text: &text, start: Span::MARGIN, end });
        }
    }

    fn numbers(&self, column: usize, values: &mut Vec<f64>) -> bool {
        let Some(array) = self.0.get(column).and_then(Cells::typed) else { return false };
        match array.data_type() {
            DataType::Float64 => numbers::<types::Float64Type>(array, values, |value| value),
            DataType::Float32 => numbers::<types::Float32Type>(array, values, f64::from),
            DataType::Int64 => numbers::<types::Int64Type>(array, values, |value| value as f64),
            DataType::UInt64 => numbers::<types::UInt64Type>(array, values, |value| value as f64),
            DataType::Int32 => numbers::<types::Int32Type>(array, values, f64::from),
            DataType::UInt32 => numbers::<types::UInt32Type>(array, values, f64::from),
            _ => return false,
        }
        true
    }

    fn times(&self, column: usize, mut each: impl FnMut(usize, Option<LocalTime>)) -> bool {
        let Some(array) = self.0.get(column).and_then(Cells::typed) else { return false };
        let DataType::Timestamp(_, name) = array.data_type() else { return false };
        let Ok(zone) = cells::zone(name.as_deref()) else { return false };
        let (counts, unit_ns) = cells::counts(array);
        let local = |count: i64| {
            let epoch_ns = count.checked_mul(unit_ns)?;
            let offset =
                |zone: &TimeZone| whole_minutes(zone.to_offset(instant(epoch_ns))).seconds();
            let offset = zone.as_ref().map(offset);
            let ahead_ns = i64::from(offset.unwrap_or(0)) * SECOND_NS;
            let local_ns = epoch_ns.checked_add(ahead_ns)?;
            (is_in_range(local_ns) && ahead_ns.abs() < DAY_NS).then_some((local_ns, offset))
        };
        counts.iter().enumerate().for_each(|(row, count)| each(row, count.and_then(local)));
        true
    }
}

fn numbers<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    values: &mut Vec<f64>,
    number: impl Fn(T::Native) -> f64,
) {
    // One NaN for all, since repeated rows are compared by their bits.
    let value = |value: Option<_>| value.map(&number).filter(|v| !v.is_nan()).unwrap_or(f64::NAN);
    values.clear();
    values.extend(array.as_primitive::<T>().iter().map(value));
}
