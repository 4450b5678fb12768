//! Paths, patterns and folders' entries.

use std::{
    fs,
    path::{Component, Path, PathBuf},
    time::Instant,
};

use glob::{MatchOptions, Pattern};

/// An absolute path with all its links followed, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            Component::CurDir => {}
            name => real.push(name),
        }
        if real.is_symlink() {
            real = dunce::canonicalize(&real).unwrap_or(real);
        }
    }
    real
}

/// The same, but where the last name is a link, the link itself.
pub fn entry_path(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => real_path(path),
    }
}

/// A folder, and not a link to one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// How a pattern treats names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    /// As in bash, where `*` passes over a name that starts with a dot.
    Visible,
    Exact,
    AnyCase,
}

pub fn matches(pattern: &str, text: &str, matching: Matching) -> bool {
    let options = MatchOptions {
        case_sensitive: matching != Matching::AnyCase,
        require_literal_separator: false,
        require_literal_leading_dot: matching == Matching::Visible,
    };
    let mut pattern = pattern.replace("[^", "[!");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    Pattern::new(&pattern).map_or(pattern == text, |pattern| pattern.matches_with(text, options))
}

/// The paths that fit a pattern, spelt as the pattern spells them. None if the time runs out.
pub fn glob(cwd: &Path, pattern: &str, matching: Matching, deadline: Instant) -> Option<Vec<String>> {
    let mut found = vec![String::new()];
    for part in pattern.split_inclusive('/') {
        let name = part.trim_end_matches('/');
        let mut longer = Vec::new();
        for start in &found {
            if Instant::now() > deadline {
                return None;
            }
            if name.contains(['*', '?', '[']) {
                let fitting = names_in(&cwd.join(start)).into_iter().filter(|it| matches(name, it, matching));
                longer.extend(fitting.map(|it| format!("{start}{it}{}", &part[name.len()..])));
            } else {
                longer.push(format!("{start}{part}"));
            }
        }
        found = longer;
    }
    found.retain(|path| cwd.join(path).symlink_metadata().is_ok());
    Some(found)
}

/// Shows `visit` what lies beneath `root`, by relative paths. It answers whether to go into a folder. Links are not
/// followed. Gives false if the time ran out.
pub fn walk(root: &Path, deadline: Instant, mut visit: impl FnMut(&str, fs::FileType) -> bool) -> bool {
    let mut pending = vec![String::new()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
            if Instant::now() > deadline {
                return false;
            }
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| visit(&path, kind) && kind.is_dir()) {
                pending.push(path + "/");
            }
        }
    }
    true
}
