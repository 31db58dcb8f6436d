//! Checks that no module of the engine or the binding uses a higher layer or is part of a cycle.
//!
//! The layers are the modules of `lib.rs`, in their order there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The source of each module by its path, such as `search::grid`. The crate root is `lib`.
type Sources = BTreeMap<String, String>;

fn read_sources(directory: &Path, prefix: &str, sources: &mut Sources) {
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        if stem.ends_with("tests") || stem == "fixtures" {
            continue;
        }
        if path.is_dir() {
            read_sources(&path, &format!("{prefix}{stem}::"), sources);
        } else {
            let name = format!("{prefix}{stem}");
            let source = std::fs::read_to_string(&path).unwrap();
            sources.insert(name.trim_end_matches("::mod").to_owned(), source);
        }
    }
}

/// The absolute form of every `crate::` and `super::` path in the code of `module`.
fn list_paths(module: &str, source: &str) -> Vec<String> {
    let parent =
        module.rsplit_once("::").map_or(String::new(), |(parent, _)| format!("{parent}::"));
    let code = source.lines().map(|line| line.split("//").next().unwrap());
    let words =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_:{".contains(c)));
    let to_absolute = |word: &str| {
        let word = word.trim_start_matches('{');
        let relative = word.strip_prefix("super::").map(|path| format!("{parent}{path}"));
        relative.or_else(|| word.strip_prefix("crate::").map(str::to_owned))
    };
    words.filter_map(to_absolute).collect()
}

fn find_violations(sources: &Sources) -> Vec<String> {
    let layers: Vec<_> = sources["lib"]
        .lines()
        .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    let find_layer =
        |module: &str| layers.iter().position(|&layer| module.split("::").next() == Some(layer));
    let is_leaf =
        |module: &str| !sources.keys().any(|other| other.starts_with(&format!("{module}::")));
    let mut violations = Vec::new();
    let mut dependencies = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (module, source) in sources.iter().filter(|(module, _)| *module != "lib") {
        for path in list_paths(module, source) {
            let is_prefix =
                |other: &&String| format!("{path}::").starts_with(&format!("{other}::"));
            // A re-export or a nested import list would hide the module that is used.
            let Some(target) = sources.keys().rfind(is_prefix).filter(|target| is_leaf(target))
            else {
                violations
                    .push(format!("{module} imports {path}, and not from the defining module"));
                continue;
            };
            if find_layer(target) > find_layer(module) {
                violations.push(format!("{module} uses the higher layer of {target}"));
            }
            if target != module {
                dependencies.entry(module).or_default().insert(target);
            }
        }
    }
    for (&module, direct) in &dependencies {
        let (mut reachable, mut pending) =
            (BTreeSet::new(), Vec::from_iter(direct.iter().copied()));
        while let Some(next) = pending.pop() {
            if reachable.insert(next) {
                pending.extend(dependencies.get(next).into_iter().flatten());
            }
        }
        if reachable.contains(module) {
            violations.push(format!("{module} is part of a cycle"));
        }
    }
    violations
}

#[test]
fn the_engine_and_the_binding_respect_their_layers() {
    for (directory, known_module) in [("src", "search::grid"), ("../src", "api::training")] {
        let mut sources = Sources::new();
        read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(directory), "", &mut sources);
        assert!(!list_paths(known_module, &sources[known_module]).is_empty());
        assert_eq!(find_violations(&sources), [""; 0], "in {directory}");
    }
}

#[test]
fn upward_imports_cycles_and_re_exports_are_reported() {
    let sources = [
        ("lib", "mod low;\n\nmod high;"),
        ("low", "fn run() { crate::high::c::run() } // crate::high::a"),
        ("high", "pub mod a;"),
        ("high::a", "use super::b::B;\nuse crate::low::{self, run};"),
        ("high::b", "use crate::high::a::A;"),
        ("high::c", "use crate::ReExported;"),
    ];
    let sources = sources.map(|(module, source)| (module.to_owned(), source.to_owned()));
    let expected = [
        "high::c imports ReExported, and not from the defining module",
        "low uses the higher layer of high::c",
        "high::a is part of a cycle",
        "high::b is part of a cycle",
    ];
    assert_eq!(find_violations(&sources.into()), expected);
}
