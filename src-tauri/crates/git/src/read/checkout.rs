//! How a project's files differ from one of its commits.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use belay_history::{GuestFile, Mode, RepoPath};
use belay_system::{GitFailure, GitJob};
use bstr::ByteSlice;

use super::READING;
use crate::error::{Result, refuse};
use crate::filters::{filtered, pass_over_unchanged};
use crate::partial::not_fetched;
use crate::program::{Git, listing, records};
use crate::project::Project;

/// What a checkout would write is held in memory.
const MOST_BYTES: u64 = 64 << 20;

type Entry = (Mode, Option<u64>);

/// A commit, as what a checkout of it would have to change in the watched folder. Ignored files are no part of it.
#[derive(Debug, Default)]
pub struct Checkout {
    pub commit: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// With nothing for a file that the commit lacks.
    pub files: Vec<(RepoPath, Option<GuestFile>)>,
    /// Files that differ, but are not wanted, or that only a filter such as LFS could write.
    pub left_out: Vec<RepoPath>,
}

impl Git {
    /// Writes nothing into the project. `is_wanted` is given each path, and its size in the commit.
    pub fn checkout_of(
        &self,
        root: &Path,
        revision: &str,
        is_wanted: impl Fn(&RepoPath, u64) -> bool,
        limit: Duration,
    ) -> Result<Checkout> {
        let project = Project::open(self, root, limit)?;
        let job = project.inert()?.config(READING.iter().copied()).config([("core.sparseCheckout", "false")]);
        let Some(commit) = commit_named(&job, revision)? else {
            return refuse(format!("the project's git has no commit named {revision:?}"));
        };
        let time = job.line(&["log", "-1", "--format=%ct", &commit, "--"])?.parse().unwrap_or_default();
        let differing = differing(&job, root, &commit).map_err(|error| project.explain(error))?;
        let filtered = filtered(&job, &differing)?;
        let tree =
            job.output(&["ls-tree", "-r", "-l", "-z", &commit]).map_err(|error| project.explain(error.into()))?;
        let entries: HashMap<_, _> = records(&tree).filter_map(entry).collect();

        let (mut checkout, mut written, mut bytes) = (Checkout { commit, time, ..Checkout::default() }, Vec::new(), 0);
        for path in differing {
            match entries.get(path.as_bytes()).copied() {
                None => checkout.files.push((path, None)),
                Some((_, None)) if project.is_partial_clone() => return Err(not_fetched()),
                Some((_, None)) => return refuse(format!("the project's git has lost the content of {path}")),
                Some((mode, Some(size))) if is_wanted(&path, size) && !filtered.contains(&path) => {
                    bytes += size;
                    written.push((path, mode));
                }
                Some(_) => checkout.left_out.push(path),
            }
        }
        if bytes > MOST_BYTES {
            return refuse(format!("over {} MB of files differ from that commit", MOST_BYTES >> 20));
        }
        // Git itself writes them, so that their line endings are as the project's settings make them.
        let (scratch, mut prefix) = (project.scratch("files"), OsString::from("--prefix="));
        prefix.extend([scratch.as_os_str(), "/".as_ref()]);
        job.output(&["read-tree", &checkout.commit])?;
        let args = ["checkout-index".into(), prefix, "-z".into(), "--stdin".into()];
        job.clone().config([("core.symlinks", "false")]).feed(&args, &listing(written.iter().map(|it| &it.0)))?;
        for (path, mode) in written {
            let content = fs::read(scratch.join(project.prefix.to_path_lossy()).join(path.to_path()))?;
            checkout.files.push((path, Some((mode, content))));
        }
        Ok(checkout)
    }

    /// The files that are changed or new since the project's last commit. None outside a repository.
    pub fn uncommitted(&self, root: &Path, limit: Duration) -> Result<Option<BTreeSet<RepoPath>>> {
        if !root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(None);
        }
        let project = Project::open(self, root, limit)?;
        let job = project.inert()?.config(READING.iter().copied());
        pass_over_unchanged(&project, &job)?;
        let listed =
            job.output(&["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules", "-uall", "--", "."])?;
        let path = |record: &[u8]| RepoPath::new(record.get(3..)?.strip_prefix(&project.prefix[..])?).ok();
        Ok(Some(records(&listed).filter_map(path).collect()))
    }

    /// Whether the project's git knows a commit by this name.
    pub fn knows(&self, root: &Path, revision: &str, limit: Duration) -> bool {
        commit_named(&self.job(root, limit).runs_no_programs(), revision).is_ok_and(|commit| commit.is_some())
    }
}

fn commit_named(job: &GitJob, revision: &str) -> Result<Option<String>> {
    match job.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]) {
        Err(GitFailure::Failed { .. }) => Ok(None),
        id => Ok(Some(id?).filter(|id| id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))),
    }
}

fn differing(job: &GitJob, root: &Path, commit: &str) -> Result<BTreeSet<RepoPath>> {
    // Git does not look at files that are marked as unchanged. Those that are absent lie outside a sparse checkout.
    let entries = job.output(&["ls-files", "-z", "-v"])?;
    let marked = records(&entries).filter(|entry| matches!(entry[0], b'S' | b'a'..=b'z'));
    let (present, absent): (BTreeSet<_>, BTreeSet<_>) = marked
        .filter_map(|entry| RepoPath::new(entry.get(2..)?).ok())
        .partition(|path| root.join(path.to_path()).symlink_metadata().is_ok());
    for flag in ["--no-assume-unchanged", "--no-skip-worktree"].into_iter().filter(|_| !present.is_empty()) {
        job.feed(&["update-index", flag, "-z", "--stdin"], &listing(&present))?;
    }
    let flags = ["--name-only", "-z", "--relative", "--no-renames", "--no-ext-diff", "--ignore-submodules"];
    let changed = job.output(&[&["diff"][..], &flags, &[commit, "--"]].concat())?;
    let new = job.output(&["ls-files", "-z", "--others", "--exclude-standard"])?;
    // A name that ends in a slash is a repository of its own.
    let names = records(&changed).chain(records(&new)).filter(|name| !name.ends_with(b"/"));
    Ok(names.filter_map(|name| RepoPath::new(name).ok()).filter(|path| !absent.contains(path)).collect())
}

/// A file's path, mode and size, from a line of `ls-tree -l`. It has no size if the repository lacks its content.
fn entry(record: &[u8]) -> Option<(&[u8], Entry)> {
    let (facts, path) = record.split_once_str("\t")?;
    let mode = match facts.fields().next()? {
        b"100755" => Mode::Executable,
        b"120000" => Mode::Link,
        b"160000" => return None,
        _ => Mode::File,
    };
    Some((path, (mode, facts.fields().last()?.to_str().ok()?.parse().ok())))
}
