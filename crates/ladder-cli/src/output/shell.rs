//! Words for a POSIX shell.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;

use crate::terminal::is_active;

/// `word` as text that is safe to show, and that a shell reads back byte for byte.
pub(crate) fn quote(word: impl AsRef<OsStr>) -> String {
    let bytes = word.as_ref().as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"%+,-./:=@_".contains(byte);
    // zsh expands a word that starts with `=`.
    if bytes.first().is_some_and(|&first| first != b'=') && bytes.iter().all(is_plain) {
        return String::from_utf8_lossy(bytes).into();
    }
    let mut quoted = String::from("'");
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '\'' => quoted.push_str(r"'\''"),
                // A command substitution would drop a newline, and showing one does no harm.
                c if is_active(c) && c != '\n' => spell(&mut quoted, c.to_string().as_bytes()),
                c => quoted.push(c),
            }
        }
        if !chunk.invalid().is_empty() {
            spell(&mut quoted, chunk.invalid());
        }
    }
    quoted + "'"
}

/// A command line whose first word, the program's name or path, becomes `ladder`.
pub(crate) fn command(words: &[OsString]) -> String {
    words.iter().skip(1).fold("ladder".into(), |line, word| line + " " + &quote(word))
}

/// Steps out of the quotes for `printf`, since not every shell has `$'…'`.
fn spell(quoted: &mut String, bytes: &[u8]) {
    quoted.push_str("'\"$(printf '");
    for byte in bytes {
        let _ = write!(quoted, "\\{byte:03o}");
    }
    quoted.push_str("')\"'");
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_shell_reads_every_byte_back() {
        let every_byte: Vec<u8> = (1..=255).collect();
        for word in [&every_byte[..], b"", b"n=1%", b"it's $HOME\n", b"~", "é\u{9b}".as_bytes()] {
            let quoted = quote(OsStr::from_bytes(word));
            assert!(!quoted.contains(|c| is_active(c) && c != '\n'));
            let script = format!("printf '[%s]' {quoted} end");
            let echoed = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(echoed.stdout, [b"[", word, b"][end]"].concat(), "{quoted}");
        }
    }
}
