//! The table of settings, as the docs list it and as Python's type checkers see it.

use ladder::{Command, Key};

/// Each takes all the settings of the one before it.
const COMMANDS: [(Command, &str); 4] = [
    (Command::Inspect, "Inspect"),
    (Command::Replay, "Replay"),
    (Command::Sweep, "Sweep"),
    (Command::Validate, "Validate"),
];

/// The settings that `command` is the first to take.
fn first_for(command: Command) -> impl Iterator<Item = Key> {
    let first = |key: &Key| COMMANDS.iter().map(|c| c.0).find(|&command| key.is_for(command));
    Key::ALL.iter().copied().filter(move |key| first(key) == Some(command))
}

pub(crate) fn flags() -> String {
    let mut text = String::from("| flag | meaning | default | from |\n|---|---|---|---|");
    for (command, name) in COMMANDS {
        for key in first_for(command) {
            let value =
                if key.is_switch() { String::new() } else { format!(" {}", key.value_name()) };
            let default = key.default_text().map_or(String::new(), |text| format!("`{text}`"));
            let (flag, help, name) = (key.name(), key.help(), name.to_lowercase());
            text += &format!("\n| `--{flag}{value}` | {help} | {default} | `{name}` |");
        }
    }
    text
}

pub(crate) fn keywords() -> String {
    let mut text = String::from(
        "\"\"\"Each setting as a keyword, by the first command that takes it.\n\n\
        `cargo xtask docs` writes this file from the table of settings.\n\"\"\"\n\n\
        import datetime as dt\nfrom collections.abc import Iterable, Mapping\nfrom typing import TypedDict\n",
    );
    for (command, name) in COMMANDS {
        text += &format!("\n\nclass {name}Flags(TypedDict, total=False):\n");
        for key in first_for(command) {
            let others = match key.value_name() {
                "RULE" | "BOOL" => " | bool",
                "EXPR" | "N" => " | float",
                "WHEN" => " | int | dt.date",
                "HH:MM" => " | dt.time",
                "ZONE" => " | dt.tzinfo",
                "ROLES" => " | Mapping[str, str | int]",
                "LIST" => " | Iterable[str]",
                "I/N" => " | tuple[int, int]",
                _ => "",
            };
            text += &format!("    {}: str{others} | None\n", key.name().replace('-', "_"));
        }
    }
    text
}
