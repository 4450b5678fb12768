//! Listing one folder and judging what it holds. Nothing is read here but names, metadata and ignore files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::index::{Folder, Index, Known};
use super::listing::{Entry, Listing};
use super::placeholder::is_placeholder_folder;
use super::project::{Env, Project};
use super::read::{problem, try_read};
use super::rules::{DEPENDENCY_MARKS, Policy, Rules, Verdict, is_staging};
use super::spelling::Spelling;
use crate::error::During;
use crate::hidden::is_git_data;
use crate::path::{is_plain_name, join, os_path};
use crate::store::tree::name_at;
use crate::worktrees::common_dir_of;
use crate::{Mode, Reason, Result, Store};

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

/// What a [`Folder`] keeps of its rules and of its listing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Digests {
    pub rules: u64,
    pub listing: u64,
}

/// What a walk found. All paths are relative to the root.
#[derive(Default)]
pub(crate) struct Findings {
    /// Paths that were looked at with all beneath them: what the index has there and is not named below is gone.
    pub covered: Vec<Vec<u8>>,
    /// Recorded folders, with their digests.
    pub folders: Vec<(Vec<u8>, Digests)>,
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
    pub store: &'a Store,
    /// Whether a folder whose stamp is unchanged need not be listed.
    pub may_recall: bool,
}

/// One folder while it is being gone through.
struct Visit<'a, 'v> {
    path: &'v [u8],
    listing: &'v Listing<'a>,
    known: Option<&'a Folder>,
    rules: Arc<Rules<'a>>,
    has_same_rules: bool,
    found: &'v mut Findings,
    tasks: &'v mut Vec<Task<'a>>,
}

/// What came of going into a folder.
enum Entered<'a> {
    Open(Rules<'a>, Listing<'a>),
    LeftOut(Reason),
    Gone,
}

impl<'a> Walk<'a> {
    /// Goes through one folder, and gives the folders in it that are still to be gone through.
    pub fn visit(&self, task: &Task<'a>) -> Result<(Findings, Vec<Task<'a>>)> {
        let (mut found, mut tasks) = (Findings::default(), Vec::new());
        let (rules, listing) = match self.enter(task)? {
            Entered::Open(rules, listing) => (rules, listing),
            closed => {
                found.covered.push(task.path.clone());
                if let Entered::LeftOut(reason) = closed {
                    found.left_out.push((task.path.clone(), reason));
                }
                return Ok((found, tasks));
            }
        };
        let known = self.index.folders.get(&task.path);
        let has_same_rules = known.is_some_and(|known| known.rules == rules.digest);
        let mut reach = task.reach;
        // A folder that was out of reach may hold anything by now.
        if matches!(reach, Reach::Only(_)) && (!has_same_rules || self.index.left_out.contains_key(&task.path)) {
            found.covered.push(task.path.clone());
            reach = Reach::All { rewatch: false };
        }
        found.folders.push((task.path.clone(), Digests { rules: rules.digest, listing: listing.digest }));
        let (path, listing, rules) = (&task.path[..], &listing, Arc::new(rules));
        let mut visit = Visit { path, listing, known, rules, has_same_rules, found: &mut found, tasks: &mut tasks };
        match reach {
            Reach::All { .. } => {
                let mut known = known.into_iter().flat_map(Folder::files).peekable();
                for entry in listing.entries() {
                    while let Some((gone, _)) = known.next_if(|(name, _)| **name < *entry.name) {
                        visit.found.dropped.push(join(path, gone));
                    }
                    let same = known.next_if(|(name, _)| **name == *entry.name).map(|(_, known)| known);
                    self.look_at(&mut visit, entry, same, reach);
                }
                visit.found.dropped.extend(known.map(|(gone, _)| join(path, gone)));
            }
            Reach::Only(paths) => self.look_at_named(&mut visit, paths),
        }
        Ok((found, tasks))
    }

    /// Names are looked up in the listing, since a file system that folds case would find a renamed file by both.
    fn look_at_named(&self, visit: &mut Visit<'a, '_>, paths: &'a [&'a [u8]]) {
        let (start, listing, known) = (join(visit.path, b"").len(), visit.listing, visit.known);
        let groups = paths.chunk_by(|a, b| name_at(a, start) == name_at(b, start));
        let mut named: BTreeMap<_, _> = groups.map(|group| (name_at(group[0], start), Some(group))).collect();
        // Git's index and the system's events may spell a name otherwise than the folder does.
        let is_strange = |name: &&&[u8]| listing.find(name).is_none() && known.and_then(|it| it.file(name)).is_none();
        let strange: HashSet<_> = named.keys().filter(is_strange).map(|name| Spelling::LOOSE.digest(name)).collect();
        if !strange.is_empty() {
            let recorded = known.into_iter().flat_map(Folder::files).map(|(name, _)| name);
            let names: BTreeSet<_> = listing.entries().iter().map(|entry| &*entry.name).chain(recorded).collect();
            named.extend(
                names.into_iter().filter(|it| strange.contains(&Spelling::LOOSE.digest(it))).map(|it| (it, None)),
            );
        }
        for (name, group) in named {
            let (path, tasks) = (join(visit.path, name), visit.tasks.len());
            let beneath = group.filter(|group| group[0] != path);
            let known = known.and_then(|folder| folder.file(name));
            match listing.find(name) {
                Some(entry) => {
                    self.look_at(visit, entry, known, beneath.map_or(Reach::All { rewatch: true }, Reach::Only))
                }
                None => visit.found.dropped.extend(known.map(|_| path.clone())),
            }
            if beneath.is_none() || visit.tasks.len() == tasks {
                visit.found.covered.push(path);
            }
        }
    }

    fn enter(&self, task: &Task<'a>) -> Result<Entered<'a>> {
        let folder = self.root.join(os_path(&task.path));
        if is_placeholder_folder(&folder) {
            return Ok(Entered::LeftOut(Reason::Placeholder));
        }
        let recalled = self.may_recall.then(|| Listing::recall(&folder, &task.path, self.index)).flatten();
        let listing = match recalled.map_or_else(|| Listing::read(&folder), Ok) {
            Ok(listing) => listing,
            Err(error) => return Ok(problem(error).during("list", &folder)?.map_or(Entered::Gone, Entered::LeftOut)),
        };
        let mut rules = match &task.above {
            None => self.rules_of_project(&folder, &task.path)?,
            Some((above, verdict)) => {
                let is_marked = DEPENDENCY_MARKS.iter().any(|mark| listing.find(mark).is_some());
                let verdict = if is_marked { self.judge_folder(above, &task.path, true) } else { verdict.clone() };
                if let Verdict::LeftOut(reason) = verdict {
                    return Ok(Entered::LeftOut(reason));
                }
                let is_repository = listing.find(b".git").is_some();
                // While a worktree is being deleted, its files may outlast its link to the repository.
                let was_worktree = self.index.left_out.get(&task.path) == Some(&Reason::Worktree);
                if was_worktree || (is_repository && common_dir_of(&folder).is_some()) {
                    return Ok(Entered::LeftOut(Reason::Worktree));
                }
                let is_submodule = is_repository && above.tracks(&task.path);
                let mut rules =
                    if is_repository { self.rules_of_project(&folder, &task.path)? } else { Rules::clone(above) };
                rules.inherit(if is_submodule && verdict != Verdict::Included { Verdict::Recorded } else { verdict });
                rules
            }
        };
        if listing.find(b".gitignore").is_some()
            && let Some(text) = self.ignore_file(&join(&task.path, b".gitignore"))?
        {
            rules.add_ignore_file(text, &task.path);
        }
        Ok(Entered::Open(rules, listing))
    }

    fn rules_of_project(&self, folder: &Path, path: &[u8]) -> Result<Rules<'a>> {
        let known = self.projects.lock().get(path).cloned();
        let project = known.map_or_else(|| Project::read(folder, path, self.env).map(Arc::new), Ok)?;
        self.projects.lock().insert(path.to_vec(), project.clone());
        Ok(Rules::for_project(self.policy, project, path))
    }

    /// The text of the ignore file at `path`. While that is out of reach, its last recorded version stays in force.
    fn ignore_file(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let file = self.root.join(os_path(path));
        match (try_read(&file, LARGEST_IGNORE_FILE, None).during("read", &file)?, self.index.file(path)) {
            (Ok(found), _) => Ok(found.filter(|it| it.version.mode != Mode::Link).map(|it| it.bytes)),
            (Err(reason), Some(known)) if reason.is_out_of_reach() => self.store.blob(known.version.blob).map(Some),
            // Nothing beside it can be judged without it, so this one file is downloaded, once.
            (Err(Reason::Placeholder), None) => std::fs::read(&file).during("download", &file).map(Some),
            // Git goes on without it too.
            (Err(_), _) => Ok(None),
        }
    }

    fn judge_folder(&self, rules: &Rules, path: &[u8], is_marked: bool) -> Verdict {
        match self.index.folders.contains_key(path) {
            true => rules.judge_recorded(path, true, is_marked),
            false => rules.judge(path, true, is_marked),
        }
    }

    fn look_at(&self, visit: &mut Visit<'a, '_>, entry: &Entry, known: Option<&Known>, reach: Reach<'a>) {
        let name = &*entry.name;
        let path = || join(visit.path, name);
        let reason = if !is_plain_name(name) || is_git_data(name) || is_staging(name) {
            None
        } else if entry.is_dir {
            let path = path();
            match self.judge_folder(&visit.rules, &path, false) {
                Verdict::LeftOut(reason) => Some(reason),
                verdict => {
                    visit.tasks.push(Task { path, reach, above: Some((visit.rules.clone(), verdict)) });
                    None
                }
            }
        } else {
            let verdict = match known {
                Some(known) if visit.has_same_rules && !known.is_exception => Verdict::Recorded,
                Some(_) => visit.rules.judge_recorded(&path(), false, false),
                None => visit.rules.judge(&path(), false, false),
            };
            match verdict {
                Verdict::LeftOut(reason) => Some(reason),
                verdict => {
                    let is_exception = matches!(verdict, Verdict::Exception(_));
                    let is_unchanged = known.is_some_and(|known| {
                        known.is_exception == is_exception && visit.listing.stamp(entry) == Some(known.stamp)
                    });
                    visit.found.files_seen += 1;
                    if !is_unchanged {
                        visit.found.to_read.push((path(), is_exception));
                    }
                    return;
                }
            }
        };
        visit.found.left_out.extend(reason.map(|reason| (path(), reason)));
        visit.found.dropped.extend(known.map(|_| path()));
    }
}
