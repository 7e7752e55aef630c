//! The generated parts of the docs, from the raw results in `data/bench` and the table of settings.

use std::fs;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::bench::BenchReport;
use crate::programs::root;
use crate::{chart, settings, suite, tables, trap};

/// Whether the docs are now up to date.
pub(crate) fn run(check: bool) -> Result<bool> {
    let on_hardware = |name| load(name).map(BenchReport::without_software_times);
    let (ladder, gpu_ladder) = (on_hardware("ladder")?, on_hardware("gpu-ladder")?);
    let (suite, real) = (load("suite")?, load("suite-real")?);
    let blocks = [
        ("README.md", "ladder", tables::ladder(&gpu_ladder)),
        ("docs/benchmarks.md", "bench", tables::peers_page(&ladder)),
        ("docs/benchmarks.md", "gpu-ladder", tables::bench_page(&gpu_ladder)),
        ("README.md", "suite", suite::tables::headline(&[&suite, &real])),
        ("docs/benchmarks.md", "suite", suite::tables::suite(&suite)),
        ("docs/benchmarks.md", "suite-real", suite::tables::suite(&real)),
        ("docs/benchmarks.md", "portfolio", crate::portfolio::tables(&load("portfolio")?)),
        ("docs/benchmarks.md", "load", crate::load::tables(&load("load")?)),
        ("docs/benchmarks.md", "validate", crate::validate::tables(&load("validate")?)),
        ("docs/benchmarks.md", "python", crate::python::tables(&load("python")?)),
        ("docs/cli.md", "settings", settings::flags()),
        ("docs/precision-trap.md", "trap", trap::table(&load("trap")?)),
    ];
    let mut current = update("docs/ladder.svg", &chart::svg(&ladder), check)?;
    current &= update("crates/ladder-py/python/ladder/_flags.py", &settings::keywords(), check)?;
    for (file, name, block) in blocks {
        let page = fs::read_to_string(root().join(file)).context(file)?;
        let page = replace_block(&page, name, &block)
            .with_context(|| format!("{file} has no block `{name}`"))?;
        current &= update(file, &page, check)?;
    }
    Ok(current)
}

fn load<T: DeserializeOwned>(name: &str) -> Result<T> {
    let file = format!("data/bench/{name}.json");
    let bytes = fs::read(root().join(&file)).with_context(|| file.clone())?;
    serde_json::from_slice(&bytes).context(file)
}

fn replace_block(page: &str, name: &str, block: &str) -> Option<String> {
    let (opening, closing) = (format!("<!-- generated:{name} -->"), "<!-- /generated -->");
    let (before, rest) = page.split_once(&opening)?;
    let (_, after) = rest.split_once(closing)?;
    Some(format!("{before}{opening}\n\n{block}\n\n{closing}{after}"))
}

fn update(file: &str, content: &str, check: bool) -> Result<bool> {
    let path = root().join(file);
    if fs::read_to_string(&path).is_ok_and(|old| old == content) {
        return Ok(true);
    }
    if check {
        eprintln!("{file} is out of date: run `cargo xtask docs`");
    } else {
        fs::write(path, content).with_context(|| file.to_owned())?;
        eprintln!("wrote {file}");
    }
    Ok(!check)
}
