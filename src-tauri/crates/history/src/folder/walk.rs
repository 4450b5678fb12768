//! Listing one folder and judging what it holds. Nothing is read here but names, metadata and ignore files.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::index::{Folder, Index};
use super::project::{Env, Project};
use super::read::{problem, read};
use super::rules::{DEPENDENCY_MARKS, Policy, Rules, Verdict, is_staging};
use super::stamp::Stamp;
use crate::hidden::is_git_data;
use crate::path::{is_plain_name, join, os_path};
use crate::store::tree::name_at;
use crate::worktrees::common_dir_of;
use crate::{Mode, Reason};

/// Git passes over an ignore file that is larger than this.
const LARGEST_IGNORE_FILE: u64 = 100 << 20;

/// The repositories met so far, by the path of their folder.
pub(crate) type Projects = Mutex<BTreeMap<Vec<u8>, Arc<Project>>>;

/// How much of a folder a walk looks at.
#[derive(Clone, Copy)]
pub(crate) enum Reach<'a> {
    /// The folder and all beneath it. `rewatch` if it may be another folder than the one being watched there.
    All { rewatch: bool },
    /// Only these paths beneath it, sorted part by part.
    Only(&'a [&'a [u8]]),
}

pub(crate) struct Task<'a> {
    pub path: Vec<u8>,
    pub reach: Reach<'a>,
    /// The rules of the folder above, and their verdict on this one. `None` for the root.
    pub above: Option<(Arc<Rules<'a>>, Verdict)>,
}

/// What a walk found. All paths are relative to the root.
#[derive(Default)]
pub(crate) struct Findings {
    /// Paths that were looked at with all beneath them: what the index has there and is not named below is gone.
    pub covered: Vec<Vec<u8>>,
    /// Recorded folders, with the digest of their rules.
    pub folders: Vec<(Vec<u8>, u64)>,
    /// Files that may have changed, and whether each is an exception.
    pub to_read: Vec<(Vec<u8>, bool)>,
    /// Recorded files that are gone, or no longer count.
    pub dropped: Vec<Vec<u8>>,
    pub left_out: Vec<(Vec<u8>, Reason)>,
    pub files_seen: usize,
}

impl Findings {
    pub fn absorb(&mut self, other: Self) {
        self.covered.extend(other.covered);
        self.folders.extend(other.folders);
        self.to_read.extend(other.to_read);
        self.dropped.extend(other.dropped);
        self.left_out.extend(other.left_out);
        self.files_seen += other.files_seen;
    }
}

pub(crate) struct Walk<'a> {
    pub root: &'a Path,
    pub index: &'a Index,
    pub policy: &'a Policy,
    pub projects: &'a Projects,
    pub env: &'a Env,
}

type Listing = Vec<(Vec<u8>, DirEntry)>;

/// One folder while it is being gone through.
struct Visit<'a, 'v> {
    path: &'v [u8],
    known: Option<&'a Folder>,
    rules: Arc<Rules<'a>>,
    has_same_rules: bool,
    found: &'v mut Findings,
    tasks: &'v mut Vec<Task<'a>>,
}

impl<'a> Walk<'a> {
    /// Goes through one folder, and gives the folders in it that are still to be gone through.
    pub fn visit(&self, task: &Task<'a>) -> (Findings, Vec<Task<'a>>) {
        let (mut found, mut tasks) = (Findings::default(), Vec::new());
        let folder = self.root.join(os_path(&task.path));
        let entered = list(&folder).map_err(|error| problem(&error));
        let (rules, listing) = match entered.and_then(|listing| Ok((self.enter(task, &folder, &listing)?, listing))) {
            Ok(entered) => entered,
            Err(reason) => {
                found.covered.push(task.path.clone());
                found.left_out.extend(reason.map(|reason| (task.path.clone(), reason)));
                return (found, tasks);
            }
        };
        let known = self.index.folders.get(&task.path);
        let has_same_rules = known.is_some_and(|known| known.rules == rules.digest);
        let mut reach = task.reach;
        if matches!(reach, Reach::Only(_)) && !has_same_rules {
            found.covered.push(task.path.clone());
            reach = Reach::All { rewatch: false };
        }
        found.folders.push((task.path.clone(), rules.digest));
        let rules = Arc::new(rules);
        let mut visit = Visit { path: &task.path, known, rules, has_same_rules, found: &mut found, tasks: &mut tasks };
        match reach {
            Reach::All { .. } => {
                listing.iter().for_each(|(name, entry)| self.look_at(&mut visit, name, Some(entry), reach));
                let mut names = listing.iter().map(|(name, _)| name.as_slice()).peekable();
                for (name, _) in known.into_iter().flat_map(Folder::files) {
                    while names.next_if(|listed| *listed < name).is_some() {}
                    if names.peek() != Some(&name) {
                        self.look_at(&mut visit, name, None, reach);
                    }
                }
            }
            Reach::Only(paths) => self.look_at_named(&mut visit, &listing, paths),
        }
        (found, tasks)
    }

    /// Names are looked up in the listing, since a file system that folds case would find a renamed file by both.
    fn look_at_named(&self, visit: &mut Visit<'a, '_>, listing: &Listing, paths: &'a [&'a [u8]]) {
        let start = join(visit.path, b"").len();
        for group in paths.chunk_by(|a, b| name_at(a, start) == name_at(b, start)) {
            let name = name_at(group[0], start);
            let (path, tasks) = (join(visit.path, name), visit.tasks.len());
            let is_whole = group[0] == path;
            let reach = if is_whole { Reach::All { rewatch: true } } else { Reach::Only(group) };
            self.look_at(visit, name, find(listing, name), reach);
            if is_whole || visit.tasks.len() == tasks {
                visit.found.covered.push(path);
            }
        }
    }

    /// The rules within a folder, or why it is left out after all.
    fn enter(&self, task: &Task<'a>, folder: &Path, listing: &Listing) -> Result<Rules<'a>, Option<Reason>> {
        let project = || {
            let known = self.projects.lock().get(&task.path).cloned();
            let project = known.unwrap_or_else(|| Arc::new(Project::read(folder, &task.path, self.env)));
            self.projects.lock().insert(task.path.clone(), project.clone());
            Rules::for_project(self.policy, project, &task.path)
        };
        let mut rules = match &task.above {
            None => project(),
            Some((above, verdict)) => {
                let is_marked = DEPENDENCY_MARKS.iter().any(|mark| find(listing, mark).is_some());
                let verdict = if is_marked { above.judge(&task.path, true, true) } else { verdict.clone() };
                if let Verdict::LeftOut(reason) = verdict {
                    return Err(Some(reason));
                }
                let is_repository = find(listing, b".git").is_some();
                // While a worktree is being deleted, its files may outlast its link to the repository.
                let was_worktree = self.index.left_out.get(&task.path) == Some(&Reason::Worktree);
                if was_worktree || (is_repository && common_dir_of(folder).is_some()) {
                    return Err(Some(Reason::Worktree));
                }
                let is_submodule = is_repository && above.tracks(&task.path);
                let mut rules = if is_repository { project() } else { Rules::clone(above) };
                rules.inherit(if is_submodule && verdict != Verdict::Included { Verdict::Recorded } else { verdict });
                rules
            }
        };
        if find(listing, b".gitignore").is_some()
            && let Ok(Some(file)) = read(&folder.join(".gitignore"), LARGEST_IGNORE_FILE, None)
            && file.version.mode != Mode::Link
        {
            rules.add_ignore_file(file.bytes, &task.path);
        }
        Ok(rules)
    }

    fn look_at(&self, visit: &mut Visit<'a, '_>, name: &[u8], entry: Option<&DirEntry>, reach: Reach<'a>) {
        let known = visit.known.and_then(|folder| folder.file(name));
        let path = || join(visit.path, name);
        let reason = match entry.filter(|_| is_plain_name(name) && !is_git_data(name) && !is_staging(name)) {
            None => None,
            Some(entry) if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                let path = path();
                match visit.rules.judge(&path, true, false) {
                    Verdict::LeftOut(reason) => Some(reason),
                    verdict => {
                        visit.tasks.push(Task { path, reach, above: Some((visit.rules.clone(), verdict)) });
                        None
                    }
                }
            }
            Some(entry) => {
                let is_admitted = visit.has_same_rules && known.is_some_and(|known| !known.is_exception);
                match if is_admitted { Verdict::Recorded } else { visit.rules.judge(&path(), false, false) } {
                    Verdict::LeftOut(reason) => Some(reason),
                    verdict => {
                        let is_exception = matches!(verdict, Verdict::Exception(_));
                        let is_unchanged = known.is_some_and(|known| {
                            known.is_exception == is_exception && stamp(entry).is_some_and(|stamp| stamp == known.stamp)
                        });
                        visit.found.files_seen += 1;
                        if !is_unchanged {
                            visit.found.to_read.push((path(), is_exception));
                        }
                        return;
                    }
                }
            }
        };
        visit.found.left_out.extend(reason.map(|reason| (path(), reason)));
        visit.found.dropped.extend(known.map(|_| path()));
    }
}

fn stamp(entry: &DirEntry) -> Option<Stamp> {
    // NTFS brings a listing's sizes and times up to date only when the file is closed.
    let metadata = if cfg!(windows) { entry.path().symlink_metadata() } else { entry.metadata() };
    metadata.ok().map(|metadata| Stamp::of(&metadata))
}

fn list(folder: &Path) -> std::io::Result<Listing> {
    let named = |entry: DirEntry| (entry.file_name().into_encoded_bytes(), entry);
    let mut listing = fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<std::io::Result<Listing>>()?;
    listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    // A listing made while files are being renamed can hold a name twice.
    listing.dedup_by(|a, b| a.0 == b.0);
    Ok(listing)
}

fn find<'l>(listing: &'l Listing, name: &[u8]) -> Option<&'l DirEntry> {
    listing.binary_search_by(|(other, _)| other.as_slice().cmp(name)).ok().map(|at| &listing[at].1)
}
