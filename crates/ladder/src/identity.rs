//! What tells one run from another: a digest of its prices, and its settings.

use ladder_core::Bars;
use serde_json::{Map, Value};

use crate::study::Study;
use crate::traded::Data;

impl Study<'_> {
    /// A digest of each of its symbols' bars, by name, which is the same on every machine. A lone symbol has no name.
    pub fn digests(&self) -> Vec<(String, String)> {
        let own = match self.data() {
            Data::Bars(bars) => vec![(String::new(), digest(bars))],
            Data::Universe(universe) => {
                universe.symbols().iter().map(|own| (own.name.clone(), digest(&own.bars))).collect()
            }
        };
        let others = self.settings().others().iter().filter_map(|other| {
            Some((format!("--with {}", other.name), digest(other.bars.as_ref()?)))
        });
        own.into_iter().chain(others).collect()
    }
}

fn digest(bars: &Bars) -> String {
    let mut sum = crc32fast::Hasher::new();
    bars.times().inspect(|times| sum.update(bytemuck::cast_slice(times.epoch_ns())));
    for column in bars.columns() {
        sum.update(column.name().as_bytes());
        sum.update(bytemuck::cast_slice(column.values()));
    }
    format!("{}-{:08x}", bars.count(), sum.finalize())
}

pub(crate) fn of_data(study: &Study) -> Value {
    Value::Object(
        study
            .digests()
            .into_iter()
            .map(|(name, digest)| (name, digest.into()))
            .collect::<Map<_, _>>(),
    )
}

/// The first thing in which two descriptions of a run differ, in a user's words. Each has its `data` and its `strategy`.
pub(crate) fn difference(earlier: &Value, now: &Value) -> Option<String> {
    let differing = |a: &Value, b: &Value| {
        let keys = [a, b].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        keys.into_iter().find(|&key| a[key] != b[key]).cloned()
    };
    let in_order =
        |table: &Value| Vec::from_iter(table.as_object().into_iter().flat_map(Map::keys).cloned());
    let shown = |value: &Value| value.as_str().map_or("not set".into(), |text| format!("`{text}`"));
    let [before, after] = [earlier, now].map(|run| &run["strategy"]);
    if let Some(key) = differing(before, after) {
        let (name, before, after) = match differing(&before[&key], &after[&key]) {
            Some(inner) => (
                format!("--{} {inner}", key.replace("params", "param")),
                &before[&key][&inner],
                &after[&key][&inner],
            ),
            None => (format!("--{key}"), &before[&key], &after[&key]),
        };
        Some(format!("{name} was {} and is now {}", shown(before), shown(after)))
    } else if in_order(&before["params"]) != in_order(&after["params"]) {
        Some("the parameters were in another order".into())
    } else if let Some(name) = differing(&earlier["data"], &now["data"]) {
        Some(if name.is_empty() {
            "the prices differ".into()
        } else {
            format!("the prices of {name} differ")
        })
    } else {
        (earlier != now)
            .then(|| "it kept other rows, as another --format, --out or --report does".into())
    }
}
