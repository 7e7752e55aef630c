//! The dependency rules of `docs/architecture.md`.

mod modules;

use std::path::Path;

use serde_json::Value;

/// Each crate, and the crates of this workspace that it may use outside its tests.
const MAY_USE: &[(&str, &[&str])] = &[
    ("ladder-core", &[]),
    ("ladder-data", &["ladder-core"]),
    ("ladder-fixture", &["ladder-core"]),
    ("ladder-gpu", &[]),
    ("ladder-m0", &["ladder-core"]),
    ("ladder-m1", &["ladder-core"]),
    ("ladder-m2", &["ladder-core"]),
    ("ladder-m3", &["ladder-core", "ladder-m2"]),
    ("ladder-m4", &["ladder-core", "ladder-m2"]),
    ("ladder-m4-worker", &["ladder-m4"]),
    ("ladder-m5-gpu", &["ladder-core", "ladder-gpu"]),
    ("ladder-rules", &["ladder-core"]),
    ("ladder-reference", &["ladder-core", "ladder-rules"]),
    ("ladder-simd", &["ladder-core"]),
    ("ladder-m6-simd", &["ladder-core", "ladder-rules", "ladder-reference", "ladder-simd"]),
    (
        "ladder",
        &[
            "ladder-core",
            "ladder-data",
            "ladder-rules",
            "ladder-reference",
            "ladder-m6-simd",
            "ladder-portfolio",
            "ladder-gpu",
            "ladder-m7-gpu",
        ],
    ),
    (
        "ladder-m7-gpu",
        &["ladder-core", "ladder-gpu", "ladder-rules", "ladder-reference", "ladder-m6-simd"],
    ),
    (
        "ladder-portfolio",
        &["ladder-core", "ladder-rules", "ladder-reference", "ladder-simd", "ladder-m6-simd"],
    ),
    ("ladder-report", &["ladder"]),
    ("ladder-cli", &["ladder", "ladder-core", "ladder-report"]),
    ("ladder-py", &["ladder", "ladder-cli", "ladder-report"]),
    (
        "ladder-cases",
        &[
            "ladder-core",
            "ladder-rules",
            "ladder-reference",
            "ladder-m6-simd",
            "ladder-portfolio",
            "ladder-m7-gpu",
        ],
    ),
];

/// Libraries that only these crates may know.
const ONLY_IN: &[(&str, &[&str])] = &[
    ("wgpu", &["ladder-gpu"]),
    ("rayon", &["ladder-m3", "ladder-m5-gpu"]),
    ("clap", &["ladder-cli"]),
    ("pyo3", &["ladder-py"]),
];

fn packages() -> Vec<Value> {
    let metadata = std::process::Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

/// Each Rust file under `folder`, with its path from `root`. A `main.rs` beside a `lib.rs` is another crate.
fn sources(root: &Path, folder: &Path) -> Vec<(String, String)> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => sources(root, &path),
        path if path.ends_with("main.rs") && root.join("lib.rs").exists() => Vec::new(),
        path if path.extension().is_some_and(|ending| ending == "rs") => {
            let name = path.strip_prefix(root).unwrap().display().to_string();
            vec![(name, std::fs::read_to_string(path).unwrap())]
        }
        _ => Vec::new(),
    };
    folder.read_dir().unwrap().flat_map(read).collect()
}

#[test]
fn no_crate_has_a_circle_among_its_modules() {
    for package in packages() {
        let root = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src");
        let circular = modules::circular_imports(&sources(&root, &root));
        assert!(circular.is_empty(), "{}: {circular:#?}", package["name"]);
    }
}

#[test]
fn every_dependency_is_one_that_the_rules_allow() {
    let packages = packages();
    assert_eq!(packages.len(), MAY_USE.len() + 1, "each crate but xtask has its rule");
    let listed = |rules: &[(&str, &[&str])], key: &str, name: &str| {
        rules.iter().find(|rule| rule.0 == key).map(|rule| rule.1.contains(&name))
    };
    for package in packages.iter().filter(|package| package["name"] != "xtask") {
        let user = package["name"].as_str().unwrap();
        for dependency in
            package["dependencies"].as_array().unwrap().iter().filter(|d| d["kind"] != "dev")
        {
            let used = dependency["name"].as_str().unwrap();
            let allowed = match dependency["path"] {
                Value::Null => listed(ONLY_IN, used, user).unwrap_or(true),
                _ => listed(MAY_USE, user, used).unwrap_or(false),
            };
            assert!(allowed, "{user} may not depend on {used}");
        }
    }
}
