//! A result's columns as data. Each result declares its own once, and every writer walks them.

use std::ops::Range;

use ladder_core::{Metric, Metrics, Unit, Value};
use ladder_rules::Settings;
use serde::ser::{Serialize, SerializeMap, Serializer};

/// One column of a table whose rows are each a `T`.
#[non_exhaustive]
pub struct Field<'a, T> {
    /// Its key in JSON.
    pub name: String,
    /// What it measures.
    pub unit: Unit,
    /// Whether it is a parameter. JSON has those in an object of their own, `params`.
    pub is_param: bool,
    get: Box<dyn Fn(&T) -> Value + 'a>,
}

impl<T> Field<'_, T> {
    /// Its cell of `row`.
    pub fn value(&self, row: &T) -> Value {
        (self.get)(row)
    }

    /// That cell for people to read.
    pub fn show(&self, row: &T) -> String {
        match self.value(row) {
            Value::Null if self.is_param => String::new(),
            words @ (Value::Text(_) | Value::Time(_)) => words.to_string(),
            number => self.unit.show(number.number()),
        }
    }
}

/// The columns of a table, such as [`Row::columns`](crate::Row::columns) or
/// [`Trade::columns`](crate::Trade::columns).
pub struct Columns<'a, T> {
    fields: Vec<Field<'a, T>>,
    /// Where the parameters stand, if it is a table that has them, though there may be none.
    params: Option<Range<usize>>,
}

impl<T> Default for Columns<'_, T> {
    fn default() -> Self {
        Self { fields: Vec::new(), params: None }
    }
}

impl<'a, T: 'a> Columns<'a, T> {
    /// With one more, whose cells `get` gives.
    #[must_use]
    pub fn with(mut self, name: &str, unit: Unit, get: impl Fn(&T) -> Value + 'a) -> Self {
        self.fields.push(Field { name: name.into(), unit, is_param: false, get: Box::new(get) });
        self
    }

    /// With one more, of numbers.
    #[must_use]
    pub fn with_number(self, name: &str, unit: Unit, get: impl Fn(&T) -> Option<f64> + 'a) -> Self {
        self.with(name, unit, move |row| unit.value(get(row)))
    }

    /// With one for each parameter of `settings`.
    #[must_use]
    pub fn with_params(mut self, settings: &Settings, get: fn(&T) -> &[f64]) -> Self {
        self.params = Some(self.fields.len()..self.fields.len() + settings.params().count());
        for (at, (name, values)) in settings.params().enumerate() {
            let unit = Unit::of_param(values);
            let get = Box::new(move |row: &T| unit.value(get(row).get(at).copied()));
            self.fields.push(Field { name: name.into(), unit, is_param: true, get });
        }
        self
    }

    /// With one for each of `metrics`, whose name comes after `prefix`.
    #[must_use]
    pub fn with_metrics(
        self,
        prefix: &str,
        metrics: &[Metric],
        get: fn(&T) -> Option<&Metrics>,
    ) -> Self {
        metrics.iter().fold(self, |all, &metric| {
            let name = prefix.to_owned() + metric.name();
            all.with_number(&name, metric.unit(), move |row| get(row)?.get(metric))
        })
    }

    /// Each column, in order.
    pub fn fields(&self) -> &[Field<'a, T>] {
        &self.fields
    }

    /// The names as a flat table has them. A parameter's gets `param_` before it until it differs
    /// from all the others.
    pub fn headings(&self) -> Vec<String> {
        let heading = |own: &Field<T>| {
            let mut heading = own.name.clone();
            while own.is_param
                && self.fields.iter().any(|it| it.name == heading && !std::ptr::eq(it, own))
            {
                heading.insert_str(0, "param_");
            }
            heading
        };
        self.fields.iter().map(heading).collect()
    }

    /// The cells of `row`.
    pub fn values(&self, row: &T) -> impl Iterator<Item = Value> {
        self.fields.iter().map(move |field| field.value(row))
    }

    /// `row` as a map from names to cells, with the parameters in a map of their own.
    pub fn record<'r>(&'r self, row: &'r T) -> impl Serialize + use<'r, 'a, T> {
        Record { fields: &self.fields, params: self.params.clone(), row }
    }
}

struct Record<'r, 'a, T> {
    fields: &'r [Field<'a, T>],
    params: Option<Range<usize>>,
    row: &'r T,
}

impl<T> Serialize for Record<'_, '_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (&Self { fields, row, .. }, mut map) = (self, serializer.serialize_map(None)?);
        let write = |map: &mut S::SerializeMap, some: &[Field<T>]| {
            some.iter().try_for_each(|field| map.serialize_entry(&field.name, &field.value(row)))
        };
        let Range { start, end } = self.params.clone().unwrap_or_default();
        write(&mut map, &fields[..start])?;
        if self.params.is_some() {
            map.serialize_entry(
                "params",
                &Record { fields: &fields[start..end], params: None, row },
            )?;
        }
        write(&mut map, &fields[end..])?;
        map.end()
    }
}

#[test]
fn a_prefixed_heading_does_not_take_another_parameters_name() {
    let names = ["trades", "param_trades", "n"];
    let settings = names.iter().fold(Settings::new(), |all, name| all.with_param(name, 1));
    let params = Columns::<()>::default().with_params(&settings, |_| &[]);
    let headings = params.with_metrics("", &[Metric::Trades], |_| None).headings();
    assert_eq!(headings, ["param_param_trades", "param_trades", "n", "trades"]);
}
