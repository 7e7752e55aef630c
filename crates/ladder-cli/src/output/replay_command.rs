//! The command line that replays one row of a sweep.

use std::path::Path;

use ladder::{Command, Data, Key, Row, Settings, Study, Unit};

use super::shell::quote;
use crate::flags::Typed;
use crate::input::Input;

pub(crate) struct ReplayCommand {
    /// The text before each parameter's value, and after the last.
    pub(super) pieces: Vec<String>,
    units: Vec<Unit>,
}

impl ReplayCommand {
    pub(crate) fn of(&self, row: &Row) -> String {
        let values = self
            .units
            .iter()
            .zip(&row.params)
            .map(|(unit, &value)| unit.show(value))
            .chain([String::new()]);
        self.pieces.iter().zip(values).map(|(piece, value)| piece.clone() + &value).collect()
    }
}

/// `settings` are those that the `flags` gave. A pool's rows are replayed on its first symbol that has bars in the range.
pub(crate) fn new(
    (flags, settings): (&Typed, &Settings),
    input: &Input,
    study: &Study,
    row: &Row,
) -> ReplayCommand {
    let units: Vec<_> =
        study.settings().params().map(|(_, values)| Unit::of_param(values)).collect();
    let point = study.param_names().into_iter().zip(&units).zip(&row.params);
    let whole = study.settings().clone().for_command(Command::Replay);
    let whole =
        point.fold(whole, |whole, ((name, unit), &value)| whole.with_param(name, unit.show(value)));
    let alone = whole.clone().without(Key::Pool);
    let mut symbols = study.symbols().iter().filter(|_| !whole.is_portfolio());
    let pooled = symbols.find(|own| Study::new(&own.bars, &alone).is_ok());
    // Without `where`, a parameter that nothing else uses would be refused.
    let data = pooled.map_or(study.data(), |first| Data::Bars(&first.bars));
    let needs_where = whole.get(Key::Where).is_some()
        && Study::of(data, &whole.clone().without(Key::Where)).is_err();

    let mut words = vec!["ladder".into(), "replay".into()];
    let own_file =
        pooled.and_then(|first| input.files.iter().find(|file| file.name() == first.source));
    let files = own_file.map_or(&input.typed[..], std::slice::from_ref);
    words.extend(
        files.iter().map(|file| if file.is_stdin() { "-".into() } else { path(file.typed()) }),
    );
    if let Some(first) = pooled.filter(|_| own_file.is_none()) {
        words.extend(if first.bars.columns().len() == 1 {
            ["--columns".into(), quote(format!("close={}", first.name))]
        } else {
            ["--symbol".into(), quote(&first.name)]
        });
    }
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
    // A value has nothing in it that a shell acts on.
    let mut pieces: Vec<_> = study
        .param_names()
        .iter()
        .map(|name| format!(" --param {}=", quote(name)))
        .chain([String::new()])
        .collect();
    pieces[0].insert_str(0, &words.join(" "));
    ReplayCommand { pieces, units }
}

/// A path that will not be taken for a flag.
fn path(path: &Path) -> String {
    let like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    if like_a_flag { quote(Path::new(".").join(path)) } else { quote(path) }
}
