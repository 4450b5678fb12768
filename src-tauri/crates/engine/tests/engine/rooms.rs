//! The order of the engine's rooms, and of every crate's modules, read from the source.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

/// From the top down. The modules that are not listed lie below all of these.
const ROOMS: [&str; 11] =
    ["app", "actions", "requests", "memory", "losses", "reads", "index", "sessions", "repos", "settings", "db"];

fn engine() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each source file's top-level module, its depth below the crate's root, and its code without comments and tests.
fn sources(src: &Path) -> Vec<(String, usize, String)> {
    let files = ignore::Walk::new(src).map(|entry| entry.unwrap().into_path());
    let read = |file: PathBuf| {
        let relative = file.strip_prefix(src).unwrap().with_extension("");
        let module = relative.iter().next().unwrap().to_str().unwrap().to_owned();
        let depth = relative.iter().filter(|part| *part != "mod").count();
        let text = fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
        (module, depth, code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(read).collect()
}

/// The first names of the paths at the start of `text`: one, or those of a `{…}` group.
fn first_names(text: &str) -> Vec<&str> {
    let name = |at: usize| text[at..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => names.push(name(at + 1)),
            _ => {}
        }
    }
    if text.starts_with('{') { names } else { vec![name(0)] }
}

/// Which top-level modules each one imports, also by a name that the crate's root passes on.
fn imports(src: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let (roots, files): (Vec<_>, Vec<_>) =
        sources(src).into_iter().partition(|(name, ..)| name == "lib" || name == "main");
    let mut homes: BTreeMap<&str, &str> = files.iter().map(|(module, ..)| (module.as_str(), module.as_str())).collect();
    let passed_on = Regex::new(r"(?m)^pub(?:\(crate\))? use (\w+)::([^;]+);").unwrap();
    let word = Regex::new(r"\w+").unwrap();
    for found in roots.iter().flat_map(|(.., code)| passed_on.captures_iter(code)) {
        if let Some(module) = homes.get(&found[1]).copied() {
            word.find_iter(found.get(2).unwrap().as_str())
                .for_each(|name| _ = homes.entry(name.as_str()).or_insert(module));
        }
    }
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, depth, code) in &files {
        let from_root = Regex::new(&format!(r"(?:^|[^:\w])(?:crate::|(?:super::){{{depth}}})")).unwrap();
        let names = from_root.find_iter(code).flat_map(|found| first_names(&code[found.end()..]));
        let used = names.filter_map(|name| homes.get(name)).filter(|used| *used != module);
        imports.entry(module.clone()).or_default().extend(used.map(|used| used.to_string()));
    }
    imports
}

/// What is left once every module that imports none of the rest, or that none imports, has been taken away.
fn in_circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    while let Some(end) =
        imports.keys().find(|it| imports[*it].is_empty() || imports.values().all(|used| !used.contains(*it)))
    {
        let end = end.clone();
        imports.remove(&end);
        imports.values_mut().for_each(|used| _ = used.remove(&end));
    }
    imports
}

#[test]
fn a_room_imports_only_those_below_it() {
    let floor = |module: &str| ROOMS.iter().position(|room| *room == module).unwrap_or(ROOMS.len());
    let imports = imports(&engine());
    assert!(imports["app"].contains("actions") && imports["db"].contains("error"), "{imports:?}");
    for (module, used) in &imports {
        let above: Vec<_> = used.iter().filter(|used| floor(used) < floor(module)).collect();
        assert!(above.is_empty(), "{module} imports {above:?}, which lie above it");
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let crates = engine().join("../..");
    for src in ["engine/src", "server/src", "../src"] {
        assert_eq!(in_circles(imports(&crates.join(src))), BTreeMap::new(), "in {src}");
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let src = tempfile::tempdir().unwrap();
    fs::create_dir(src.path().join("b")).unwrap();
    for (file, code) in [
        ("lib.rs", "pub use c::{Thing, other};"),
        ("a.rs", "use crate::{d::X, b::{self, inner}};"),
        ("b/inner.rs", "use super::super::Thing;"),
        ("c.rs", "fn f() { super::a::g() }"),
        ("d.rs", "// use crate::a;"),
    ] {
        fs::write(src.path().join(file), code).unwrap();
    }
    assert_eq!(in_circles(imports(src.path())).into_keys().collect::<Vec<_>>(), ["a", "b", "c"]);
}

#[test]
fn each_kind_of_thing_stays_in_its_room() {
    for (what, pattern, rooms) in [
        ("SQL", r#""(SELECT|INSERT|UPDATE|DELETE|REPLACE|WHERE|PRAGMA) "#, &["db", "index"][..]),
        ("the engine's handle", r"&Engine\b|impl Engine\b", &["app"]),
        ("the making of an approval", r"disallowed_methods|\bTokens\b", &["requests"]),
        ("a snapshot's `certain` trailer", r"snapshot\.certain\b", &["sessions"]),
    ] {
        let (pattern, files) = (Regex::new(pattern).unwrap(), sources(&engine()));
        let found: BTreeSet<_> = files.iter().filter(|(.., code)| pattern.is_match(code)).map(|it| &*it.0).collect();
        assert_eq!(found, rooms.iter().copied().collect(), "{what}");
    }
}
