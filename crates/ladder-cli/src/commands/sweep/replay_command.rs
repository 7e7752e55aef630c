//! The command line that replays one row of a sweep.

use std::path::Path;

use ladder::{Bars, Key, Row, Settings, Study};

use crate::flags::{StrategyFlags, is_switch, without_selection};
use crate::input::DataFile;
use crate::output::number::typed_param;
use crate::output::shell::quote;

pub(crate) fn of(
    flags: &StrategyFlags<true>,
    file: &DataFile,
    bars: &Bars,
    study: &Study,
    row: &Row,
) -> String {
    let params = study.settings().params().zip(&row.params);
    let params: Vec<_> =
        params.map(|((name, values), &value)| (name, typed_param(value, values))).collect();
    let whole = without_selection(study.settings().clone());
    let whole = params.iter().fold(whole, |whole, (name, value)| whole.with_param(name, value));
    // Without `where`, a parameter that nothing else uses would be refused.
    let needs_where = whole.get(Key::Where).is_some()
        && Study::new(bars, &whole.clone().without(Key::Where)).is_err();

    let data = if file.is_stdin() { "-".into() } else { path(file.typed()) };
    let mut words = vec!["ladder".into(), "replay".into(), data];
    let mut spelled = without_selection(flags.over(Settings::new()));
    match (&flags.preset, &flags.file) {
        (Some(name), _) => words.extend(["--preset".into(), quote(name)]),
        (_, Some(file)) if file.is_file() && !file.starts_with("/dev") => {
            words.extend(["--strategy".into(), path(file)]);
        }
        // A pipe cannot be read a second time.
        (_, Some(_)) => spelled = whole,
        (None, None) => {}
    }
    for (name, rule) in spelled.lets() {
        words.extend(["--let".into(), quote(format!("{name}={rule}"))]);
    }
    for (key, text) in spelled.iter().filter(|&(key, _)| key != Key::Where || needs_where) {
        let flag = format!("--{}", key.name());
        match (is_switch(key), text) {
            (true, "true") => words.push(flag),
            (true, _) => words.push(quote(format!("{flag}={text}"))),
            (false, _) => words.extend([flag, quote(text)]),
        }
    }
    for (name, value) in params {
        words.extend(["--param".into(), quote(format!("{name}={value}"))]);
    }
    words.join(" ")
}

/// A path that will not be taken for a flag.
fn path(path: &Path) -> String {
    let like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    if like_a_flag { quote(Path::new(".").join(path)) } else { quote(path) }
}
