//! `--report`: its file, and what it may not change. The browser tests look inside the page.

use crate::support::{ENDLESS, Folder, SMA};

const COMMANDS: [&str; 3] = ["sweep", "replay", "validate"];
const RULE: &str = "--long 'close > open' --max-bars 3";

#[test]
fn a_report_changes_no_other_output_and_always_has_the_whole_grid() {
    let folder = Folder::new();
    let all = ["", "--top 2", "--format csv", "--format csv --metrics trades", "--rank calmar"];
    for flags in all {
        let plain = folder.ok(&format!("{SMA} {flags}"));
        assert_eq!(folder.ok(&format!("{SMA} {flags} --report page.html")), plain, "{flags}");
        let page = folder.read("page.html");
        assert!(page.contains("The best 100 of 174 points"), "{flags}");
        let best = folder.ok(&format!("{SMA} {}", flags.replace("--format csv", "")));
        assert!(page.contains(best.lines().last().unwrap().trim()), "{flags}");
    }
    assert!(folder.temporary_files().is_empty());
}

#[test]
fn a_bad_name_is_refused_before_the_run() {
    let folder = Folder::new();
    folder.ok("ln -s data/example.csv input.html; echo x > rows.csv; ln -s rows.csv rows.html");
    folder.ok("mkdir folder.html");
    let commands = COMMANDS.map(|command| format!("ladder {command} data/example.csv {RULE}"));
    for command in commands.iter().map(String::as_str).chain([ENDLESS]) {
        for (flags, cause) in [
            ("page.pdf", "the name must end in .html or .htm"),
            ("input.html", "this would overwrite the input data/example.csv"),
            ("rows.html --out rows.csv", "this is the same file as --out"),
            ("absent/page.html", "there is no folder absent"),
            ("folder.html", "this is not an ordinary file"),
        ] {
            let name = flags.split(' ').next().unwrap();
            let message = folder.refused(&format!("{command} --report {flags}"));
            assert_eq!(message, format!("error: --report {name}: {cause}\n"));
        }
    }
    assert!(folder.temporary_files().is_empty());
}

#[test]
fn a_full_disk_or_an_error_leaves_the_earlier_page() {
    let folder = Folder::new();
    folder.write("page.html", "earlier");
    for command in COMMANDS {
        let run = format!("ladder {command} data/example.csv {RULE} --report page.html");
        let full = format!("trap '' XFSZ; ulimit -f 1; {run}");
        for (script, code) in [(full, 1), (format!("{run} --short 'smaa(close, 2)'"), 2)] {
            assert_eq!(folder.run(&script).code, Some(code), "{script}");
            assert_eq!(
                (&*folder.read("page.html"), folder.temporary_files().len()),
                ("earlier", 0)
            );
        }
    }
}

#[test]
fn a_closed_pipe_does_not_cost_the_page() {
    let folder = Folder::new();
    for command in COMMANDS {
        let closed = std::io::pipe().unwrap().1;
        let script = format!("ladder {command} data/example.csv {RULE} --report {command}.html");
        assert!(folder.shell(&script).stdout(closed).status().unwrap().success());
        assert!(folder.read(&format!("{command}.html")).trim_end().ends_with("</html>"));
    }
}
