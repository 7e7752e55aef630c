//! `ladder merge`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use ladder::{Columns, Key, Metric, Metrics, Row, Settings, Unit};
use ladder_core::EVERY_METRIC;
use ladder_core::ranking::Standing;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::failure::Failure;
use crate::output::destination::{Format, OutputFlags};
use crate::output::records::Records;
use crate::output::shard::Shard;
use crate::output::{json, table};
use crate::terminal;

const EXAMPLES: &str = "\
Standard output is JSON unless --format says otherwise.

Examples:
  ladder merge part-1.json part-2.json --out whole.json
  ladder merge part-*.json --format table";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Merge {
    /// The JSON that `ladder sweep --shard I/N` wrote for each I, in any order
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
}

/// A sweep's JSON.
#[derive(Deserialize)]
struct Document {
    schema: u64,
    data: Vec<Map<String, Value>>,
    strategy: Map<String, Value>,
    rows: Vec<Map<String, Value>>,
    run: Run,
    failed: Option<Value>,
    shard: Option<Shard>,
}

#[derive(Deserialize)]
struct Run {
    engine: String,
    threads: u64,
    points: u64,
    seconds: f64,
    partial: bool,
}

struct Part {
    name: String,
    /// Its I and its N.
    place: [u64; 2],
    document: Document,
}

impl Merge {
    pub(super) fn run(self) -> Result<(), Failure> {
        let output = self.output.by_default(Format::Json);
        let file = output.file(OutputFlags::ENDINGS, self.shards.iter().map(PathBuf::as_path))?;
        let mut parts: Vec<Part> = self.shards.iter().map(Part::read).collect::<Result<_, _>>()?;
        parts.iter().try_for_each(|part| part.check_against(&parts[0]))?;
        parts.sort_by_key(|part| part.place);
        check_places(&parts)?;
        let (whole, rows) = (&parts[0].document, merged(&parts));
        let columns = columns(whole, rows.first().copied());
        output.write(file, |format, out| match format {
            Format::Table => out.write_all(table::of(&columns, &rows, |_| false).as_bytes()),
            Format::Json => write_json(out, &parts, &rows),
            _ => Records::all(format, out, &columns, &rows),
        })?;
        output.tell_written(&terminal::count(rows.len() as u64, "row"));
        Ok(())
    }
}

impl Part {
    fn read(path: &PathBuf) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let refuse = |cause: String| Failure::Input(cause).in_file(&name);
        let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
        let mut document: Document = serde_json::from_slice(&bytes)
            .map_err(|error| refuse(format!("this is not the JSON of a sweep: {error}")))?;
        let shard = document.strategy.shift_remove(Key::Shard.name());
        let place = shard.as_ref().and_then(|shard| {
            let (part, parts) = shard.as_str()?.split_once('/')?;
            Some([part.trim().parse().ok()?, parts.trim().parse().ok()?])
                .filter(|[part, parts]| (1..=*parts).contains(part))
        });
        match place {
            _ if document.schema != 1 => Err(refuse("a later release of Ladder wrote this".into())),
            _ if document.run.partial => {
                Err(refuse("this shard was interrupted, and is partial: run it again".into()))
            }
            None => Err(refuse("this sweep ran without --shard".into())),
            Some(place) => Ok(Self { name, place, document }),
        }
    }

    fn check_against(&self, first: &Self) -> Result<(), Failure> {
        let [own, other] = [self, first].map(|part| &part.document);
        // A file may lie elsewhere on another machine.
        let prices = |document: &Document| {
            Vec::from_iter(
                document
                    .data
                    .iter()
                    .flatten()
                    .filter(|(key, _)| !matches!(key.as_str(), "path" | "notes"))
                    .map(|(_, value)| value.clone()),
            )
        };
        let text = |document: &Document, key: &String| {
            document.strategy.get(key).filter(|_| key != "with").map(Value::to_string)
        };
        let shards = own.shard.as_ref().zip(other.shard.as_ref());
        let difference = match own
            .strategy
            .keys()
            .chain(other.strategy.keys())
            .find(|key| text(own, key) != text(other, key))
        {
            _ if self.place[1] != first.place[1] => {
                format!("it is one of {} shards, and not of {}", self.place[1], first.place[1])
            }
            Some(key) => format!("its `{key}` differs"),
            None if prices(own) != prices(other)
                || shards.is_some_and(|(a, b)| a.digests != b.digests) =>
            {
                "its prices differ".into()
            }
            None if shards
                .is_some_and(|(a, b)| a.standings().is_some() != b.standings().is_some()) =>
            {
                "only one of the two is ranked".into()
            }
            None => return Ok(()),
        };
        Err(Failure::Input(format!("this is from another run than {}: {difference}", first.name))
            .in_file(&self.name))
    }

    /// Where each row stands, if they are ranked. The first release wrote no standings, so there the score's column stands in.
    fn standings(&self) -> Option<Vec<Standing>> {
        let Document { strategy, rows, shard, .. } = &self.document;
        let by_column = || {
            let rank = strategy
                .get(Key::Top.name())
                .and(metric(strategy.get(Key::Rank.name())?.as_str()?))?;
            let score = |row: &Map<_, Value>| {
                row.get(rank.name()).and_then(Value::as_f64).unwrap_or(f64::NAN)
            };
            Some(
                rows.iter()
                    .map(|row| Standing::of(rank, &Metrics::new(true, &[rank], |_| score(row))))
                    .collect(),
            )
        };
        shard.as_ref().map_or_else(by_column, Shard::standings)
    }
}

fn metric(name: &str) -> Option<Metric> {
    EVERY_METRIC.iter().copied().find(|known| known.name() == name.trim())
}

/// `parts` are in order.
fn check_places(parts: &[Part]) -> Result<(), Failure> {
    const MOST_NAMED: usize = 20;
    let count = parts[0].place[1];
    if let Some([a, b]) = parts.array_windows().find(|[a, b]| a.place == b.place) {
        return Err(Failure::Input(format!(
            "shard {}/{count} is repeated: it is both {} and {}",
            a.place[0], a.name, b.name
        )));
    }
    let missing = (1..=count)
        .filter(|&place| parts.binary_search_by_key(&place, |part| part.place[0]).is_err());
    let named: Vec<_> = missing.take(MOST_NAMED).map(|place| format!("{place}/{count}")).collect();
    match count - parts.len() as u64 {
        0 => Ok(()),
        1 => Err(Failure::Input(format!("shard {} is missing", named[0]))),
        all => Err(Failure::Input(format!("{all} shards are missing: {}", named.join(", ")))),
    }
}

type Cells<'a> = &'a Map<String, Value>;

/// The rows, file by file. Shards follow one another in the grid, so a stable sort leaves ties in its order.
fn merged(parts: &[Part]) -> Vec<Cells<'_>> {
    let mut rows = Vec::new();
    for part in parts {
        let (Document { data, rows: own, .. }, standings) = (&part.document, part.standings());
        let file = |row: Cells| {
            row.get("data")
                .and_then(|path| data.iter().position(|own| own.get("path") == Some(path)))
        };
        rows.extend(own.iter().enumerate().map(|(at, row)| {
            (file(row), standings.as_ref().and_then(|all| all.get(at).copied()), row)
        }));
    }
    rows.sort_by_key(|&(file, standing, _)| (file, standing));
    let top = parts[0]
        .document
        .strategy
        .get(Key::Top.name())
        .and_then(|top| top.as_str()?.trim().parse().ok());
    rows.chunk_by(|a, b| a.0 == b.0)
        .flat_map(|file| file.iter().take(top.unwrap_or(usize::MAX)).map(|row| row.2))
        .collect()
}

/// Those of the whole sweep, as its `first` row has them.
fn columns<'a>(whole: &Document, first: Option<Cells>) -> Columns<'a, Cells<'a>> {
    let params = whole.strategy.get("params").and_then(Value::as_object).into_iter().flatten();
    let settings = params.fold(Settings::new(), |all, (name, values)| {
        all.with_param(name, values.as_str().unwrap_or_default())
    });
    let asked = whole
        .strategy
        .get(Key::Metrics.name())
        .and_then(Value::as_str)
        .unwrap_or_default()
        .split(',');
    let metrics: Vec<_> = first.map_or_else(
        || asked.filter_map(metric).collect(),
        |row| row.keys().filter_map(|name| metric(name)).collect(),
    );
    let file = Columns::default().with("data", Unit::Text, |_| ladder::Value::Null);
    let model = Row::columns(
        if first.is_some_and(|row| row.contains_key("data")) { file } else { Columns::default() },
        &settings,
        &metrics,
    );
    model.fields().iter().zip(model.headings()).fold(Columns::default(), |all, (field, heading)| {
        let (name, unit, is_param) = (field.name.clone(), field.unit, field.is_param);
        all.with(&heading, unit, move |row: &Cells| {
            match if is_param {
                row.get("params").and_then(|all| all.get(&name))
            } else {
                row.get(&name)
            } {
                Some(Value::String(text)) => ladder::Value::Text(text.clone().into()),
                Some(&Value::Bool(is_true)) => ladder::Value::Boolean(is_true),
                other => unit.value(other.and_then(Value::as_f64)),
            }
        })
    })
}

fn write_json(out: &mut dyn Write, parts: &[Part], rows: &[Cells]) -> io::Result<()> {
    let (Document { data, strategy, run, failed, .. }, runs) =
        (&parts[0].document, parts.iter().map(|part| &part.document.run));
    out.write_all(json::OPENING.as_bytes())?;
    json::members(out, &json!({"data": data, "strategy": strategy}))?;
    json::key(out, "rows")?;
    out.write_all(b"[")?;
    for (at, row) in rows.iter().enumerate() {
        out.write_all(if at == 0 { b"\n    " } else { b",\n    " })?;
        json::value(out, row)?;
    }
    out.write_all(b"\n  ]")?;
    let (points, seconds): (u64, f64) =
        (runs.clone().map(|run| run.points).sum(), runs.clone().map(|run| run.seconds).sum());
    let threads = runs.map(|run| run.threads).max();
    json::members(
        out,
        &json!({"run": {"engine": run.engine, "threads": threads, "points": points, "seconds": seconds, "partial": false}}),
    )?;
    failed.iter().try_for_each(|failed| json::members(out, &json!({"failed": failed})))?;
    out.write_all(json::CLOSING.as_bytes())
}
