//! A column's typed values as text that reads back as the same values.

use std::io::{self, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType, DecimalType};
use arrow_array::{Array, ArrayRef, Int64Array, downcast_integer, downcast_temporal_array};
use arrow_schema::{DataType, Field, TimeUnit};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use ladder_core::clock::{self, whole_minutes};

use crate::error::{ReadError, quoted, refusal};
use crate::notation::calendar::{DAY_NS, SECOND_NS};

const OUT_OF_RANGE: &[u8] = b"[out of range]";

type Writer = Box<dyn Fn(usize, &mut Vec<u8>) -> io::Result<()>>;

/// One column of a batch.
pub(super) struct Cells {
    array: ArrayRef,
    writer: Writer,
    /// Whether its values mean what their type says.
    is_typed: bool,
}

impl Cells {
    pub(super) fn of_field(field: &Field, array: &ArrayRef) -> Result<Self, ReadError> {
        // pandas stores periods as bare counts, which would pass for a spreadsheet's day numbers.
        let writer = match (field.extension_type_name(), array.data_type()) {
            (Some("pandas.period"), DataType::Int64) => match field.extension_type_metadata() {
                Some(json) if json.contains("\"D\"") => instants(array, date),
                _ => constant("[period]"),
            },
            _ => writer(array)?,
        };
        Ok(Self { array: array.clone(), writer, is_typed: field.extension_type_name().is_none() })
    }

    pub(super) fn typed(&self) -> Option<&ArrayRef> {
        self.is_typed.then_some(&self.array)
    }

    /// Writes nothing for a null.
    #[inline]
    pub(super) fn write(&self, row: usize, out: &mut Vec<u8>) -> io::Result<()> {
        if self.array.is_null(row) { Ok(()) } else { (self.writer)(row, out) }
    }
}

fn writer(array: &ArrayRef) -> Result<Writer, ReadError> {
    macro_rules! of_integers {
        ($type:ty) => {
            integers::<$type>(array)
        };
    }
    Ok(downcast_integer! {
        array.data_type() => (of_integers),
        DataType::Null => constant(""),
        DataType::Boolean => {
            let values = array.as_boolean().clone();
            Box::new(move |row, out| write!(out, "{}", values.value(row)))
        }
        DataType::Float16 => floats::<types::Float16Type>(array),
        DataType::Float32 => floats::<types::Float32Type>(array),
        DataType::Float64 => floats::<types::Float64Type>(array),
        &DataType::Decimal32(_, scale) => decimals::<types::Decimal32Type>(array, scale),
        &DataType::Decimal64(_, scale) => decimals::<types::Decimal64Type>(array, scale),
        &DataType::Decimal128(_, scale) => decimals::<types::Decimal128Type>(array, scale),
        &DataType::Decimal256(_, scale) => decimals::<types::Decimal256Type>(array, scale),
        DataType::Utf8 => texts(array.as_string::<i32>(), |all, row| all.value(row).as_ref()),
        DataType::LargeUtf8 => texts(array.as_string::<i64>(), |all, row| all.value(row).as_ref()),
        DataType::Utf8View => texts(array.as_string_view(), |all, row| all.value(row).as_ref()),
        DataType::Binary => texts(array.as_binary::<i32>(), |all, row| all.value(row)),
        DataType::LargeBinary => texts(array.as_binary::<i64>(), |all, row| all.value(row)),
        DataType::BinaryView => texts(array.as_binary_view(), |all, row| all.value(row)),
        DataType::FixedSizeBinary(_) => texts(array.as_fixed_size_binary(), |all, row| {
            // It is padded with zeros.
            let last = all.value(row).iter().rposition(|&byte| byte != 0);
            &all.value(row)[..last.map_or(0, |last| last + 1)]
        }),
        DataType::Date32 | DataType::Date64 => instants(array, date),
        DataType::Time32(_) | DataType::Time64(_) => instants(array, time_of_day),
        DataType::Timestamp(_, name) => {
            let zone = zone(name.as_deref())?;
            instants(array, move |instant, out| date_time(instant, zone.as_ref(), out))
        }
        DataType::Dictionary(..) => match array.as_any_dictionary() {
            dictionary if dictionary.values().is_empty() => constant(""),
            dictionary => {
                let (keys, values) = (dictionary.normalized_keys(), dictionary.values());
                let values =
                    Cells { array: values.clone(), writer: writer(values)?, is_typed: true };
                Box::new(move |row, out| values.write(keys[row], out))
            }
        },
        DataType::Duration(_) | DataType::Interval(_) => constant("[duration]"),
        _ => constant("[nested]"),
    })
}

fn constant(text: &'static str) -> Writer {
    Box::new(move |_, out| out.write_all(text.as_bytes()))
}

fn texts<A: Clone + 'static>(values: &A, text: fn(&A, usize) -> &[u8]) -> Writer {
    let values = values.clone();
    Box::new(move |row, out| out.write_all(text(&values, row)))
}

fn each<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    write: impl Fn(T::Native, &mut Vec<u8>) -> io::Result<()> + 'static,
) -> Writer {
    let values = array.as_primitive::<T>().values().clone();
    Box::new(move |row, out| write(values[row], out))
}

fn integers<T: ArrowPrimitiveType<Native: itoa::Integer>>(array: &ArrayRef) -> Writer {
    each::<T>(array, |value, out| out.write_all(itoa::Buffer::new().format(value).as_bytes()))
}

fn floats<T: ArrowPrimitiveType<Native: Into<f64>>>(array: &ArrayRef) -> Writer {
    each::<T>(array, |value, out| match value.into() {
        // The shortest digits that read back, several times as fast as `Display` finds them.
        value if f64::is_finite(value) => Ok(serde_json::to_writer(out, &value)?),
        value => write!(out, "{value}"),
    })
}

fn decimals<T: DecimalType<Native: std::fmt::Display>>(array: &ArrayRef, scale: i8) -> Writer {
    each::<T>(array, move |digits, out| match scale {
        0 => write!(out, "{digits}"),
        _ => write!(out, "{digits}e{}", -i32::from(scale)),
    })
}

/// A column of dates or times as counts from 1970, and the nanoseconds in their unit.
pub(super) fn counts(array: &dyn Array) -> (Int64Array, i64) {
    use DataType::{Date64, Time32, Time64, Timestamp};
    let unit_ns = match array.data_type() {
        Time32(TimeUnit::Second) | Timestamp(TimeUnit::Second, _) => SECOND_NS,
        Time32(_) | Date64 | Timestamp(TimeUnit::Millisecond, _) => 1_000_000,
        Time64(TimeUnit::Microsecond) | Timestamp(TimeUnit::Microsecond, _) => 1_000,
        Time64(_) | Timestamp(..) => 1,
        _ => DAY_NS,
    };
    let counts = downcast_temporal_array!(array => array.unary(Into::into), _ => array.as_primitive().clone());
    (counts, unit_ns)
}

fn instants(
    array: &ArrayRef,
    write: impl Fn(Timestamp, &mut Vec<u8>) -> io::Result<()> + 'static,
) -> Writer {
    let (counts, unit_ns) = counts(array);
    Box::new(move |row, out| {
        match Timestamp::from_nanosecond(i128::from(counts.value(row)) * i128::from(unit_ns)) {
            Ok(instant) => write(instant, out),
            Err(_) => out.write_all(OUT_OF_RANGE),
        }
    })
}

fn date(instant: Timestamp, out: &mut Vec<u8>) -> io::Result<()> {
    write!(out, "{}", Offset::UTC.to_datetime(instant).date())
}

fn time_of_day(instant: Timestamp, out: &mut Vec<u8>) -> io::Result<()> {
    match (0..DAY_NS.into()).contains(&instant.as_nanosecond()) {
        true => write!(out, "{}", Offset::UTC.to_datetime(instant).time()),
        false => out.write_all(OUT_OF_RANGE),
    }
}

fn date_time(instant: Timestamp, zone: Option<&TimeZone>, out: &mut Vec<u8>) -> io::Result<()> {
    let Some(zone) = zone else { return write!(out, "{}", Offset::UTC.to_datetime(instant)) };
    write!(out, "{}", instant.display_with_offset(whole_minutes(zone.to_offset(instant))))
}

/// The zone that a column of timestamps names, if it names one.
pub(super) fn zone(name: Option<&str>) -> Result<Option<TimeZone>, ReadError> {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
    // pandas marks the zones that came from dateutil.
    let zone = clock::zone(name.strip_prefix("dateutil/").unwrap_or(name));
    zone.map(Some).ok_or_else(|| refusal!("its time zone {} is not known", quoted(name)))
}
