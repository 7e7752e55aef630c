//! Building the workspace's programs, and packing them for a machine that has no Rust.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

const WORKER: &str = "ladder-m4-worker";
/// Beside packed programs: the compiler on one line, and the commit on the next.
const ORIGIN_FILE: &str = "origin.txt";

/// `cargo xtask pack`.
pub(crate) fn pack(folder: &Path) -> Result<()> {
    let about = || format!("cannot write to {}", folder.display());
    std::fs::create_dir_all(folder).with_context(about)?;
    // Cargo has just built this program, and Windows would not let it be replaced while it runs.
    for program in [std::env::current_exe()?, build(WORKER)?, build("ladder-cli")?] {
        let copy = folder.join(program.file_name().context("a program has no name")?);
        ensure!(
            copy.canonicalize().ok() != program.canonicalize().ok(),
            "{}: Cargo builds there",
            about()
        );
        std::fs::copy(&program, &copy).with_context(about)?;
        eprintln!("wrote {}", copy.display());
    }
    std::fs::write(folder.join(ORIGIN_FILE), origin().join("\n") + "\n").with_context(about)
}

/// The file of that name beside this program, if it was packed.
fn packed(name: &str) -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    program.with_file_name(ORIGIN_FILE).exists().then(|| program.with_file_name(name))
}

/// The compiler that built this program, and the commit that it was built from.
pub(crate) fn origin() -> [String; 2] {
    if let Some(text) = packed(ORIGIN_FILE).and_then(|file| std::fs::read_to_string(file).ok()) {
        return [0, 1].map(|line| text.lines().nth(line).unwrap_or("unknown").into());
    }
    [output_of("rustc", &["--version"]), output_of("git", &["describe", "--always", "--dirty"])]
}

fn output_of(program: &str, args: &[&str]) -> String {
    match Command::new(program).args(args).current_dir(root()).output() {
        Ok(output) if output.status.success() => {
            String::from_utf8_lossy(&output.stdout).trim().into()
        }
        _ => "unknown".into(),
    }
}

/// M4's worker, which is built now unless it was packed.
pub(crate) fn worker() -> Result<PathBuf> {
    packed(&format!("{WORKER}{}", std::env::consts::EXE_SUFFIX)).map_or_else(|| build(WORKER), Ok)
}

/// Builds the program of `package` in release mode, and returns where Cargo put it.
fn build(package: &str) -> Result<PathBuf> {
    let cargo = std::env::var_os("CARGO").unwrap_or("cargo".into());
    let output = Command::new(cargo)
        .args(["build", "--quiet", "--release", "--package", package])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(root())
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run cargo to build {package}"))?;
    ensure!(output.status.success(), "{package} did not build");
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let mut programs =
        messages.flatten().filter_map(|m| m["executable"].as_str().map(PathBuf::from));
    programs.next().with_context(|| format!("cargo named no program of {package}"))
}

/// The root of the workspace.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}
