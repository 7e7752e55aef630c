//! Which of a crate's source files import from which.
//!
//! A file imports what its `use` lines and its paths name. A re-export counts for the file that it
//! leads to. Declaring a module or re-exporting from it imports nothing, and tests are left out.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// A module or an item, by the names that lead to it.
type Names = Vec<String>;

#[derive(Default)]
struct File {
    paths: Vec<Names>,
    re_exports: BTreeMap<String, Names>,
}

impl Visit<'_> for File {
    fn visit_item_use(&mut self, item: &ItemUse) {
        for (name, path) in leaves(&item.tree) {
            match item.vis {
                Visibility::Inherited => self.paths.push(path),
                _ => _ = self.re_exports.insert(name, path),
            }
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: Names = path.segments.iter().map(|part| part.ident.to_string()).collect();
        // A lone name is a variable more often than a module.
        if names.len() > 1 || names.iter().any(|name| self.re_exports.contains_key(name)) {
            self.paths.push(names);
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// Each name that a `use` brings in, and its path.
fn leaves(tree: &UseTree) -> Vec<(String, Names)> {
    match tree {
        UseTree::Name(leaf) => vec![(leaf.ident.to_string(), vec![leaf.ident.to_string()])],
        UseTree::Rename(leaf) => vec![(leaf.rename.to_string(), vec![leaf.ident.to_string()])],
        UseTree::Glob(_) => vec![("*".into(), Vec::new())],
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        UseTree::Path(path) => {
            let under = |(name, rest)| (name, [vec![path.ident.to_string()], rest].concat());
            leaves(&path.tree).into_iter().map(under).collect()
        }
    }
}

/// The file that `path` leads to from the module `from`, unless it is in another crate.
fn resolve(files: &BTreeMap<Names, File>, from: &Names, path: &[String]) -> Option<Names> {
    let mut module = from.clone();
    for (at, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            _ if files.contains_key(&child) => module = child,
            _ => {
                // A macro is re-exported under its own name.
                let source = files[&module].re_exports.get(name);
                let Some(source) = source.filter(|source| source[0] != *name) else { break };
                return resolve(files, &module, &[source, &path[at + 1..]].concat());
            }
        }
    }
    (module != *from).then_some(module)
}

/// The imports that lie on a circle, as `a -> b`. Each source has its path within `src`.
pub(crate) fn circular_imports(sources: &[(String, String)]) -> Vec<String> {
    let parse = |(path, text): &(String, String)| {
        let names = path.trim_end_matches(".rs").split(['/', '\\']);
        let module = names.filter(|name| !["lib", "main", "mod"].contains(name)).map(String::from);
        let mut file = File::default();
        file.visit_file(&syn::parse_file(text).unwrap());
        (module.collect::<Names>(), file)
    };
    let mut files: BTreeMap<Names, File> = sources.iter().map(parse).collect();
    files.retain(|module, _| !module.contains(&"tests".into()));
    let imports = |module: &Names| -> BTreeSet<Names> {
        files[module].paths.iter().filter_map(|path| resolve(&files, module, path)).collect()
    };
    let leads_to = |from: &Names, to: &Names| {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![from.clone()]);
        while let Some(module) = waiting.pop() {
            waiting.extend(imports(&module).into_iter().filter(|next| seen.insert(next.clone())));
        }
        seen.contains(to)
    };
    let all = files.keys().flat_map(|from| imports(from).into_iter().map(move |to| (from, to)));
    let circular = all.filter(|(from, to)| leads_to(to, from));
    circular.map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::"))).collect()
}

#[test]
fn a_circle_is_found_through_a_re_export_and_a_parent() {
    let sources = |b: &str| {
        let lib = "mod a; mod b; pub use a::A;";
        let files =
            [("lib.rs", lib), ("a.rs", "fn f() { c::g() }"), ("a/c.rs", "use crate::b::B;")];
        let files = files.into_iter().chain([("b.rs", b)]);
        files.map(|(path, text)| (path.into(), text.into())).collect::<Vec<_>>()
    };
    assert_eq!(circular_imports(&sources("use crate::{A};")), ["a -> a::c", "a::c -> b", "b -> a"]);
    assert!(circular_imports(&sources("mod tests { use crate::A; }")).is_empty());
}
