//! A column's typed values as text that reads back as the same values.

use std::io::{self, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType, DecimalType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, TimeUnit};
use jiff::civil::Time;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use ladder_core::clock::{self, whole_minutes};

use crate::ReadError;
use crate::cell::time::{DAY_NS, SECOND_NS};
use crate::error::quoted;

pub(super) const MILLISECOND_NS: i64 = 1_000_000;
pub(super) const MICROSECOND_NS: i64 = 1_000;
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
                Some(json) if json.contains("\"D\"") => dates::<types::Int64Type>(array, DAY_NS),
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
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    Ok(match array.data_type() {
        DataType::Null => constant(""),
        DataType::Boolean => {
            let values = array.as_boolean().clone();
            Box::new(move |row, out| write!(out, "{}", values.value(row)))
        }
        DataType::Int8 => integers::<types::Int8Type>(array),
        DataType::Int16 => integers::<types::Int16Type>(array),
        DataType::Int32 => integers::<types::Int32Type>(array),
        DataType::Int64 => integers::<types::Int64Type>(array),
        DataType::UInt8 => integers::<types::UInt8Type>(array),
        DataType::UInt16 => integers::<types::UInt16Type>(array),
        DataType::UInt32 => integers::<types::UInt32Type>(array),
        DataType::UInt64 => integers::<types::UInt64Type>(array),
        DataType::Float16 => floats::<types::Float16Type>(array),
        DataType::Float32 => floats::<types::Float32Type>(array),
        DataType::Float64 => floats::<types::Float64Type>(array),
        &DataType::Decimal32(_, scale) => decimals::<types::Decimal32Type>(array, scale),
        &DataType::Decimal64(_, scale) => decimals::<types::Decimal64Type>(array, scale),
        &DataType::Decimal128(_, scale) => decimals::<types::Decimal128Type>(array, scale),
        &DataType::Decimal256(_, scale) => decimals::<types::Decimal256Type>(array, scale),
        DataType::Utf8 => texts(array.as_string::<i32>(), |values, row| values.value(row)),
        DataType::LargeUtf8 => texts(array.as_string::<i64>(), |values, row| values.value(row)),
        DataType::Utf8View => texts(array.as_string_view(), |values, row| values.value(row)),
        DataType::Date32 => dates::<types::Date32Type>(array, DAY_NS),
        DataType::Date64 => dates::<types::Date64Type>(array, MILLISECOND_NS),
        DataType::Time32(Second) => clocks::<types::Time32SecondType>(array, SECOND_NS),
        DataType::Time32(Millisecond) => {
            clocks::<types::Time32MillisecondType>(array, MILLISECOND_NS)
        }
        DataType::Time64(Microsecond) => {
            clocks::<types::Time64MicrosecondType>(array, MICROSECOND_NS)
        }
        DataType::Time64(Nanosecond) => clocks::<types::Time64NanosecondType>(array, 1),
        DataType::Timestamp(unit, name) => {
            let zone = zone(name.as_deref())?;
            match unit {
                Second => times::<types::TimestampSecondType>(array, SECOND_NS, zone),
                Millisecond => {
                    times::<types::TimestampMillisecondType>(array, MILLISECOND_NS, zone)
                }
                Microsecond => {
                    times::<types::TimestampMicrosecondType>(array, MICROSECOND_NS, zone)
                }
                Nanosecond => times::<types::TimestampNanosecondType>(array, 1, zone),
            }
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
        other if other.is_nested() => constant("[nested]"),
        _ => constant("[binary]"),
    })
}

fn constant(text: &'static str) -> Writer {
    Box::new(move |_, out| out.write_all(text.as_bytes()))
}

fn texts<A: Clone + 'static>(values: &A, text: fn(&A, usize) -> &str) -> Writer {
    let values = values.clone();
    Box::new(move |row, out| out.write_all(text(&values, row).as_bytes()))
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

/// None past the years 9999 either way.
fn counted(count: impl Into<i64>, unit_ns: i64) -> Option<Timestamp> {
    Timestamp::from_nanosecond(i128::from(count.into()) * i128::from(unit_ns)).ok()
}

fn dates<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef, unit_ns: i64) -> Writer {
    each::<T>(array, move |count, out| match counted(count, unit_ns) {
        Some(instant) => write!(out, "{}", Offset::UTC.to_datetime(instant).date()),
        None => out.write_all(OUT_OF_RANGE),
    })
}

fn clocks<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef, unit_ns: i64) -> Writer {
    each::<T>(array, move |count, out| {
        let since_midnight = SignedDuration::from_nanos(unit_ns.saturating_mul(count.into()));
        match Time::midnight().checked_add(since_midnight) {
            Ok(time) => write!(out, "{time}"),
            Err(_) => out.write_all(OUT_OF_RANGE),
        }
    })
}

fn times<T: ArrowPrimitiveType<Native = i64>>(
    array: &ArrayRef,
    unit_ns: i64,
    zone: Option<TimeZone>,
) -> Writer {
    each::<T>(array, move |count, out| {
        let Some(instant) = counted(count, unit_ns) else { return out.write_all(OUT_OF_RANGE) };
        let Some(zone) = &zone else { return write!(out, "{}", Offset::UTC.to_datetime(instant)) };
        write!(out, "{}", instant.display_with_offset(whole_minutes(zone.to_offset(instant))))
    })
}

/// The zone that a column of timestamps names, if it names one.
pub(super) fn zone(name: Option<&str>) -> Result<Option<TimeZone>, ReadError> {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
    // pandas marks the zones that came from dateutil.
    clock::zone(name.strip_prefix("dateutil/").unwrap_or(name)).map(Some).ok_or_else(|| {
        ReadError::new(format!("its time zone {} is not known", quoted(name.as_bytes())))
    })
}
