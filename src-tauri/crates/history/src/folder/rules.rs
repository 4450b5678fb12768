//! Whether a path is recorded.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;

use super::project::Project;
use super::stamp::{mix, mix_bytes};
use crate::hidden::{is_secret, patterns};
use crate::path::{os_path, split};
use crate::{Hidden, Reason, RepoPath, Settings};

/// Raise this when a built-in rule changes, so that files admitted earlier are judged again.
const EDITION: u64 = 1;
/// Enough for the ignore files above one save.
const MOST_KEPT_COMPILED: usize = 4;
const DEPENDENCY_FOLDERS: &[&[u8]] = &[
    b"node_modules",
    b"bower_components",
    b".pnpm-store",
    b"__pycache__",
    b".venv",
    b".tox",
    b".mypy_cache",
    b".pytest_cache",
    b".ruff_cache",
    b".gradle",
    b".next",
    b".nuxt",
    b".svelte-kit",
    b".turbo",
    b".parcel-cache",
    b".terraform",
];
/// Other version control systems' own data, which is as little a working file as `.git` is.
const FOREIGN_DATA: &[&[u8]] = &[b".jj", b".hg", b".svn"];
/// A folder that holds one of these is a cache, a virtual environment or a conda environment.
pub(crate) const DEPENDENCY_MARKS: &[&[u8]] = &[b"CACHEDIR.TAG", b"pyvenv.cfg", b"conda-meta"];
/// The classes that git's patterns know by name and the `ignore` crate does not.
const NAMED_CLASSES: &[(&str, &str)] = &[
    ("[:digit:]", "0-9"),
    ("[:alpha:]", "a-zA-Z"),
    ("[:alnum:]", "a-zA-Z0-9"),
    ("[:lower:]", "a-z"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9a-fA-F"),
    ("[:space:]", " \t"),
    ("[:blank:]", " \t"),
];

/// Each save has its folders judged, and compiling a long file again would be a fifth of that save's time.
static LATEST_COMPILED: Mutex<VecDeque<IgnoreFile>> = Mutex::new(VecDeque::new());

/// One file of ignore patterns. It is compiled only when a path needs judging, which a known file does not.
#[derive(Clone)]
pub(crate) struct IgnoreFile {
    text: Vec<u8>,
    /// How many bytes of a path lead to this file's folder.
    skip: usize,
    /// For a file above the root, the way from it down to the root.
    pub lead_in: Vec<u8>,
    ignores_case: bool,
    compiled: Arc<OnceLock<Gitignore>>,
}

impl IgnoreFile {
    pub fn new(text: Vec<u8>, folder: &[u8], ignores_case: bool) -> Self {
        let skip = if folder.is_empty() { 0 } else { folder.len() + 1 };
        let is_same = |other: &&Self| other.text == text && other.ignores_case == ignores_case;
        let compiled = LATEST_COMPILED.lock().iter().find(is_same).map(|other| other.compiled.clone());
        Self { text, skip, lead_in: Vec::new(), ignores_case, compiled: compiled.unwrap_or_default() }
    }

    /// Whether it ignores or readmits a path relative to its own folder; `None` if it says nothing.
    pub fn verdict_on(&self, path: &[u8], is_dir: bool) -> Option<bool> {
        if self.text.is_empty() || path.is_empty() {
            return None;
        }
        match self.compiled.get_or_init(|| self.compile_and_keep()).matched(os_path(path), is_dir) {
            Match::None => None,
            found => Some(found.is_ignore()),
        }
    }

    fn compile_and_keep(&self) -> Gitignore {
        let (compiled, mut latest) = (self.compile(), LATEST_COMPILED.lock());
        latest.push_front(self.clone());
        latest.truncate(MOST_KEPT_COMPILED);
        compiled
    }

    fn compile(&self) -> Gitignore {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false).case_insensitive(self.ignores_case).ok();
        for line in self.text.to_str_lossy().trim_start_matches('\u{feff}').lines() {
            // To git, braces are ordinary characters.
            let mut pattern = String::new();
            let (mut is_escaped, mut in_class) = (false, false);
            for character in
                NAMED_CLASSES.iter().fold(line.to_owned(), |line, (name, class)| line.replace(name, class)).chars()
            {
                match character {
                    '{' | '}' if !is_escaped && !in_class => pattern.push('\\'),
                    '[' | ']' if !is_escaped => in_class = character == '[',
                    _ => {}
                }
                is_escaped = character == '\\' && !is_escaped;
                pattern.push(character);
            }
            builder.add_line(None, &pattern).ok();
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

/// The rules that come from Belay rather than from the folder.
pub(crate) struct Policy {
    hidden: Hidden,
    include: Gitignore,
    /// The folders that the `include` patterns spell out before their first wildcard.
    include_folders: Vec<Vec<u8>>,
    purged: Vec<RepoPath>,
    pub max_file_bytes: u64,
    digest: u64,
}

impl Policy {
    pub fn new(settings: &Settings, purged: Vec<RepoPath>) -> Self {
        let lists = [&settings.exclude, &settings.include].map(|lines| lines.join("\n").into_bytes());
        let digest =
            lists.iter().map(Vec::as_slice).chain(purged.iter().map(RepoPath::as_bytes)).fold(EDITION, mix_bytes);
        let spelled_out = |line: &String| {
            let literal = line.trim_start_matches('/').split(['*', '?', '[']).next().unwrap_or_default();
            split(literal.as_bytes()).0.to_vec()
        };
        Self {
            hidden: Hidden::new(&settings.exclude),
            include: patterns(&settings.include),
            include_folders: settings.include.iter().map(spelled_out).collect(),
            purged,
            max_file_bytes: settings.max_file_bytes,
            digest,
        }
    }

    /// Whether a file at `path` that git tracks would be recorded.
    pub fn admits_tracked(&self, path: &[u8]) -> bool {
        crate::path::with_folders(path).all(|part| {
            let name = split(part).1;
            crate::path::is_plain_name(name)
                && !crate::hidden::is_git_data(name)
                && !self.hidden.excludes(part, part != path)
                && !self.purged.iter().any(|purged| purged.as_bytes() == part)
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Recorded,
    /// Named by `include`, as is all that it holds.
    Included,
    /// Left out but for what git tracks or `include` names: a tracked file, or a folder that may hold such files.
    Exception(Reason),
    LeftOut(Reason),
}

/// The rules in force within one folder.
#[derive(Clone)]
pub(crate) struct Rules<'a> {
    policy: &'a Policy,
    project: Arc<Project>,
    /// How many bytes of a path lead to the project's folder.
    project_skip: usize,
    /// Weakest first.
    ignores: Vec<Arc<IgnoreFile>>,
    /// The verdict on the folder itself.
    inherited: Verdict,
    pub digest: u64,
}

impl<'a> Rules<'a> {
    /// The rules at the top of a project. As in git, those of a repository around it do not reach in.
    pub fn for_project(policy: &'a Policy, project: Arc<Project>, folder: &[u8]) -> Self {
        let mut rules = Self {
            policy,
            project_skip: if folder.is_empty() { 0 } else { folder.len() + 1 },
            ignores: Vec::new(),
            inherited: Verdict::Recorded,
            digest: mix_bytes(mix(policy.digest, project.spelling.ignores_case.into()), folder),
            project: project.clone(),
        };
        project.outer_ignores.iter().for_each(|file| rules.add(file.clone()));
        rules
    }

    pub fn inherit(&mut self, verdict: Verdict) {
        let code = match verdict {
            Verdict::Recorded => 0,
            Verdict::Included => 1,
            Verdict::Exception(_) | Verdict::LeftOut(_) => 2,
        };
        self.digest = mix(self.digest, code);
        self.inherited = verdict;
    }

    pub fn add_ignore_file(&mut self, text: Vec<u8>, folder: &[u8]) {
        self.add(IgnoreFile::new(text, folder, self.project.spelling.ignores_case));
    }

    fn add(&mut self, file: IgnoreFile) {
        self.digest = mix_bytes(mix_bytes(self.digest, &file.text), &file.lead_in);
        self.ignores.push(Arc::new(file));
    }

    /// Judges an entry of this folder. `is_marked` says that it is a folder with one of the [`DEPENDENCY_MARKS`].
    pub fn judge(&self, path: &[u8], is_dir: bool, is_marked: bool) -> Verdict {
        let policy = self.policy;
        if policy.hidden.excludes(path, is_dir) {
            return Verdict::LeftOut(Reason::Excluded);
        }
        if policy.purged.iter().any(|purged| purged.as_bytes() == path) {
            return Verdict::LeftOut(Reason::Purged);
        }
        let include =
            if policy.include.is_empty() { Match::None } else { policy.include.matched(os_path(path), is_dir) };
        if include.is_ignore() {
            return Verdict::Included;
        }
        let reason = match &self.inherited {
            Verdict::Included if include.is_none() => return Verdict::Included,
            Verdict::Exception(reason) => Some(reason.clone()),
            _ if is_marked => Some(Reason::Dependencies),
            _ => built_in(split(path).1, is_dir).or_else(|| self.is_ignored(path, is_dir).then_some(Reason::Ignored)),
        };
        let Some(reason) = reason else { return Verdict::Recorded };
        let (tracked, in_project) = (self.project.tracked(), &path[self.project_skip..]);
        let leads_to_included = || policy.include_folders.iter().any(|folder| crate::path::is_within(folder, path));
        match (tracked.has(in_project), is_dir) {
            (true, _) => Verdict::Exception(reason),
            (false, true) if tracked.has_any_in(in_project) || leads_to_included() => Verdict::Exception(reason),
            (false, _) => Verdict::LeftOut(reason),
        }
    }

    /// The verdict on a path that is recorded already. While git's rules are not known, it may be a tracked one.
    pub fn judge_recorded(&self, path: &[u8], is_dir: bool, is_marked: bool) -> Verdict {
        match self.judge(path, is_dir, is_marked) {
            Verdict::LeftOut(reason)
                if self.project.unread().is_some() && !matches!(reason, Reason::Excluded | Reason::Purged) =>
            {
                Verdict::Exception(reason)
            }
            verdict => verdict,
        }
    }

    pub fn tracks(&self, path: &[u8]) -> bool {
        self.project.tracked().has(&path[self.project_skip..])
    }

    fn is_ignored(&self, path: &[u8], is_dir: bool) -> bool {
        let verdict = |file: &Arc<IgnoreFile>| file.verdict_on(&[&file.lead_in, &path[file.skip..]].concat(), is_dir);
        self.ignores.iter().rev().find_map(verdict).unwrap_or(false)
    }
}

/// Whether a folder holds dependencies or a cache, by its name or by a mark in it.
pub fn is_dependency_folder(folder: &std::path::Path) -> bool {
    folder.file_name().is_some_and(|name| DEPENDENCY_FOLDERS.contains(&name.as_encoded_bytes()))
        || DEPENDENCY_MARKS.iter().any(|mark| folder.join(os_path(mark)).exists())
}

/// The names under which Belay stages a write beside its target, for a moment.
pub(crate) fn is_staging(name: &[u8]) -> bool {
    name.starts_with(b".belay-") && name.ends_with(b".tmp")
}

fn built_in(name: &[u8], is_dir: bool) -> Option<Reason> {
    if is_secret(name, is_dir) {
        Some(Reason::Secret)
    } else if is_dir {
        let foreign = FOREIGN_DATA.contains(&name).then_some(Reason::GitData);
        foreign.or_else(|| DEPENDENCY_FOLDERS.contains(&name).then_some(Reason::Dependencies))
    } else {
        is_editor_file(name).then_some(Reason::EditorFile)
    }
}

/// The swap, lock and half-saved files of Vim, Emacs, Kate, JetBrains' editors, GNOME's, and office programs.
fn is_editor_file(name: &[u8]) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start.as_bytes()));
    let ends = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end.as_bytes()));
    (starts(&["."]) && ends(&[".swp", ".swo", ".swn", ".swx", ".kate-swp"]))
        || (starts(&["#"]) && ends(&["#"]))
        || starts(&[".#", ".~lock.", "~$", ".goutputstream-"])
        || ends(&["~", "___jb_tmp___", "___jb_old___", ".crswap"])
}
