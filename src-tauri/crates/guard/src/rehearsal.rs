//! What a line has done so far: where it stands, what its variables hold, and what it has made, moved and destroyed.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::Instant,
};

use crate::{
    Effect, Surroundings,
    disk::{self, Matching, entry_path, real_path},
};

/// Stands in a word for a part that cannot be known. No real argument can hold it.
pub const UNKNOWN: &str = "\0";
/// Bounds the stack. People nest functions, substitutions and shells three or four deep.
const DEEPEST_NESTING: usize = 24;
/// Bounds the memory of a line that doubles a value again and again. No system takes a longer argument.
pub const LONGEST_WORD: usize = 128 * 1024;

/// The lines that a command prints, or None where they cannot be known.
pub type Printed = Option<Vec<String>>;

/// What a subshell gets a copy of.
#[derive(Clone)]
pub struct Scope {
    /// None after a `cd` to somewhere unknown.
    pub cwd: Option<PathBuf>,
    pub earlier_folders: Vec<Option<PathBuf>>,
    /// Each has one value, unless it is a list.
    pub variables: BTreeMap<String, Vec<String>>,
    /// After `set -e`.
    pub ends_on_failure: bool,
}

pub struct Rehearsal<'a> {
    pub surroundings: &'a Surroundings,
    pub scope: Scope,
    pub effects: BTreeSet<Effect>,
    /// Some of the line was not followed, for its length, its depth or the time.
    pub is_cut_short: bool,
    /// The line names a program that destroys. Only then is it worth searching folders as the line would.
    pub may_destroy: bool,
    made_folders: BTreeSet<PathBuf>,
    /// For each place that something was moved to, where that lies now, before the line has run.
    origins: BTreeMap<PathBuf, PathBuf>,
    vacated: BTreeSet<PathBuf>,
    depth: usize,
}

impl<'a> Rehearsal<'a> {
    pub fn new(surroundings: &'a Surroundings, may_destroy: bool) -> Self {
        let mut variables: BTreeMap<_, _> =
            surroundings.variables.iter().map(|(name, value)| (name.clone(), vec![value.clone()])).collect();
        variables.entry("HOME".into()).or_insert_with(|| vec![text_of(&surroundings.user_home)]);
        let cwd = Some(surroundings.cwd.clone());
        let scope = Scope { cwd, earlier_folders: Vec::new(), variables, ends_on_failure: false };
        let (effects, is_cut_short, made_folders, origins, vacated, depth) = Default::default();
        Self { surroundings, scope, effects, is_cut_short, may_destroy, made_folders, origins, vacated, depth }
    }

    pub fn has_time(&mut self) -> bool {
        let has_time = Instant::now() <= self.surroundings.deadline;
        self.is_cut_short |= !has_time;
        has_time
    }

    /// Does `work` one level deeper, if depth and time allow.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= DEEPEST_NESTING || !self.has_time() {
            self.is_cut_short = true;
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = work(self);
        self.scope = outer;
        result
    }

    pub fn set(&mut self, name: &str, values: Vec<String>) {
        let is_too_long = values.iter().map(|value| value.len() + 1).sum::<usize>() > LONGEST_WORD;
        self.scope.variables.insert(name.into(), if is_too_long { vec![UNKNOWN.into()] } else { values });
    }

    pub fn cwd_text(&self) -> String {
        self.scope.cwd.as_deref().map_or(UNKNOWN.into(), text_of)
    }

    /// The absolute path that a word names, if that is known.
    pub fn path(&self, word: &str) -> Option<PathBuf> {
        if word.is_empty() || word.contains(UNKNOWN) {
            return None;
        }
        // Git Bash writes C:\code as /c/code.
        let on_drive = word.get(1..2).filter(|_| cfg!(windows) && word.starts_with('/') && word.get(2..3) == Some("/"));
        let path = PathBuf::from(on_drive.map_or(word.into(), |drive| format!("{drive}:{}", &word[2..])));
        if path.is_absolute() { Some(path) } else { Some(self.scope.cwd.as_ref()?.join(path)) }
    }

    /// The same, for a program that takes a link for itself unless a slash follows it.
    fn entry(&self, word: &str) -> Option<PathBuf> {
        let path = self.path(word)?;
        Some(if word.ends_with('/') || word.ends_with("/.") { real_path(&path) } else { entry_path(&path) })
    }

    pub fn is_folder(&self, word: &str) -> bool {
        self.path(word).is_some_and(|path| path.is_dir() || self.made_folders.contains(&real_path(&path)))
    }

    pub fn make_folder(&mut self, word: &str) {
        let path = self.path(word).map(|path| real_path(&path));
        self.made_folders.extend(path.iter().flat_map(|path| path.ancestors()).map(PathBuf::from));
    }

    pub fn change_folder(&mut self, word: &str) {
        let cwd = self.path(word).map(|path| real_path(&path));
        let earlier = std::mem::replace(&mut self.scope.cwd, cwd);
        self.scope.earlier_folders.push(earlier);
    }

    pub fn go_back(&mut self) {
        self.scope.cwd = self.scope.earlier_folders.pop().flatten();
    }

    /// What fits `pattern`, or else `word` itself.
    pub fn glob(&mut self, word: &str, pattern: &str, matching: Matching) -> Vec<String> {
        if self.path(word).is_none() {
            return vec![word.into()];
        }
        let cwd = self.scope.cwd.clone().unwrap_or_default();
        match disk::glob(&cwd, pattern, matching, self.surroundings.deadline) {
            Some(found) if found.is_empty() => vec![word.into()],
            Some(found) => found,
            None => vec![UNKNOWN.into()],
        }
    }

    pub fn harm(&mut self, sentence: impl Into<String>) {
        self.effects.insert(Effect::Harm(sentence.into().replace(UNKNOWN, "…")));
    }

    /// `word` is what is known of the thing that `program` destroys.
    pub fn unclear(&mut self, program: &str, word: Option<&str>) {
        let known = word.and_then(|word| word.split(UNKNOWN).next()).unwrap_or_default();
        let folder = known.rfind('/').map_or(if known.is_empty() { "" } else { "." }, |at| &known[..=at]);
        let within = self.path(folder).map(|path| real_path(&path));
        self.effects.insert(Effect::Unclear { program: program.into(), within });
    }

    /// Notes the loss of whatever is at `path` by now.
    pub fn destroy(&mut self, path: PathBuf, effect: fn(PathBuf) -> Effect) {
        let beneath = self.origins.range(path.clone()..).take_while(|(place, _)| place.starts_with(&path));
        self.effects.extend(beneath.map(|(_, origin)| effect(origin.clone())));
        self.effects.extend(self.origin_of(&path).map(effect));
    }

    /// Where the thing that would be at `path` by now lies before the line has run.
    fn origin_of(&self, path: &Path) -> Option<PathBuf> {
        let moved = |place: &Path| {
            let rest = path.strip_prefix(place).ok()?;
            Some(self.origins.get(place)?.components().chain(rest.components()).collect())
        };
        let is_vacated = || path.ancestors().any(|place| self.vacated.contains(place));
        path.ancestors().find_map(moved).or_else(|| (!is_vacated()).then(|| path.into()))
    }

    pub fn delete(&mut self, program: &str, word: &str, with_folders: bool) {
        match self.entry(word) {
            Some(path) if with_folders || !disk::is_folder(&path) => self.destroy(path, Effect::Delete),
            None if !word.is_empty() => self.unclear(program, Some(word)),
            _ => {}
        }
    }

    /// Writing is not made for destroying, so a name that cannot be worked out is let be.
    pub fn overwrite(&mut self, word: &str) {
        const DISKS: [&str; 7] = ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk"];
        if let Some(device) = word.strip_prefix("/dev/").filter(|device| !device.starts_with("shm/")) {
            if DISKS.iter().any(|start| device.trim_start_matches('r').starts_with(start)) {
                self.harm(format!("Writes over the disk {word}."));
            }
        } else if let Some(path) = self.path(word).filter(|path| !path.is_dir()) {
            self.destroy(real_path(&path), Effect::Overwrite);
        }
    }

    /// Puts something else in the place of a file or a link.
    pub fn replace(&mut self, word: &str) {
        if let Some(path) = self.entry(word).filter(|path| !disk::is_folder(path)) {
            self.destroy(path, Effect::Overwrite);
        }
    }

    pub fn alter(&mut self, word: &str) {
        self.effects.extend(self.path(word).map(|path| Effect::Alter(real_path(&path))));
    }

    pub fn note_move(&mut self, from: &str, to: &str) {
        let Some(from) = self.entry(from.trim_end_matches('/')) else { return };
        self.effects.insert(Effect::Alter(from.clone()));
        if let Some((origin, to)) = self.origin_of(&from).zip(self.entry(to)) {
            self.origins.remove(&from);
            self.origins.insert(to, origin);
        }
        self.vacated.insert(from);
    }
}

/// With forward slashes, which every shell here takes.
pub fn text_of(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

pub fn or_unknown(printed: Printed) -> Vec<String> {
    printed.unwrap_or_else(|| vec![UNKNOWN.into()])
}
