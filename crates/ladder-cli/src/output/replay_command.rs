//! The command line that replays one row of a sweep.

use std::path::Path;

use ladder::{Command, Key, Row, Settings, Study, Unit};

use super::shell::quote;
use crate::flags::Typed;
use crate::input::DataFile;

/// `settings` are those that the `flags` gave.
pub(crate) fn of(
    (flags, settings): (&Typed, &Settings),
    file: &DataFile,
    study: &Study,
    row: &Row,
) -> String {
    let params = study.settings().params().zip(&row.params);
    let params: Vec<_> =
        params.map(|((name, values), &value)| (name, Unit::of_param(values).show(value))).collect();
    let whole = study.settings().clone().for_command(Command::Replay);
    let whole = params.iter().fold(whole, |whole, (name, value)| whole.with_param(name, value));
    // Without `where`, a parameter that nothing else uses would be refused.
    let needs_where = whole.get(Key::Where).is_some()
        && Study::new(study.bars(), &whole.clone().without(Key::Where)).is_err();

    let data = if file.is_stdin() { "-".into() } else { path(file.typed()) };
    let mut words = vec!["ladder".into(), "replay".into(), data];
    let mut spelled = flags.flags.clone().for_command(Command::Replay);
    match (&flags.preset, &flags.file) {
        (Some(name), _) => words.extend(["--preset".into(), quote(name)]),
        (_, Some(file)) if file.is_file() && !file.starts_with("/dev") => {
            words.extend(["--strategy".into(), path(file)]);
        }
        // A pipe cannot be read a second time.
        (_, Some(_)) => spelled = whole,
        (None, None) => {}
    }
    // One point alone would be warm sooner than the grid.
    if let Some(start) =
        study.settings().get(Key::Start).filter(|&own| Some(own) != settings.get(Key::Start))
    {
        spelled = spelled.with(Key::Start, start);
    }
    for other in spelled.others() {
        words.extend(["--with".into(), quote(format!("{}={}", other.name, other.path_text()))]);
    }
    for (name, rule) in spelled.lets() {
        words.extend(["--let".into(), quote(format!("{name}={rule}"))]);
    }
    for (key, text) in spelled.iter().filter(|&(key, _)| key != Key::Where || needs_where) {
        let flag = format!("--{}", key.name());
        match (key.is_switch(), text) {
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
