//! What a commit would hold, worked out in a scratch index and a scratch object store.

use std::fs;
use std::path::Path;

use belay_history::{Hidden, RepoPath};
use belay_system::GitJob;
use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::operation::{Operation, operation_in};
use super::stage::Selection;
use crate::error::{GitError, Result, refuse};
use crate::filters::Pointer;
use crate::project::Project;
use crate::raw::{ABSENT, Change, Version, blobs};

/// Nobody reads the diff of a larger file before clicking.
const LARGEST_SHOWN: u64 = 2 << 20;
/// A preview stays in memory while it waits; the files past this much content are only listed.
const TOTAL_SHOWN: u64 = 32 << 20;
const HOOKS: &[&str] =
    &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-index-change", "reference-transaction"];

/// One side of a file's change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Absent,
    /// As git will store it, but before any filter such as LFS: a preview runs none of the project's programs.
    Bytes(Vec<u8>),
    /// Too large to show, or a hidden file that a merge brings along.
    NotShown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitFile {
    pub path: RepoPath,
    pub old: Content,
    pub new: Content,
    /// The old and the new mode, such as `100644` and `100755`, if they differ.
    pub modes: Option<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitPreview {
    pub files: Vec<CommitFile>,
    /// Changed but not committed: secrets, excluded files, and repositories inside this one.
    pub left_out: Vec<RepoPath>,
    /// The names of the hooks that will run.
    pub hooks: Vec<&'static str>,
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    /// The merge, rebase, cherry-pick or revert that this commit is part of.
    pub operation: Option<&'static str>,
    /// Changes with the files, the branch, its tip and the hooks.
    pub fingerprint: String,
    pub(super) paths: Vec<RepoPath>,
    pub(super) base: String,
}

pub(super) fn preview(project: &Project, paths: &[RepoPath], hidden: &Hidden) -> Result<CommitPreview> {
    let in_progress = operation_in(project)?;
    let operation = in_progress.as_ref().map(|it| it.name);
    if let Some(operation) = operation.filter(|_| !paths.is_empty()) {
        return refuse(format!("a {operation} is in progress, so a commit must take every file; leave `paths` out"));
    }
    if let Some(path) = paths.iter().find(|path| hidden.reason(path.as_bytes(), false).is_some()) {
        return refuse(format!("{path} is closed to assistants: it is named like a secret, or excluded"));
    }
    let job = in_scratch_store(project)?;
    let (branch, base) = head(&job)?;
    let selection = Selection { project, paths, hidden, base: &base, keeps_staged: operation.is_some() };
    let staged = selection.stage(&job)?;
    let mut files = files(&job, &selection, &staged.changes)?;
    files.retain(|file| !is_unchanged_in_lfs(&project.root, file));

    if let Some(path) = paths.iter().find(|path| !files.iter().any(|file| file.path.starts_with(path))) {
        return refuse(format!("{path} has no changes to commit, or is ignored or missing"));
    }
    if files.is_empty() && operation != Some("merge") {
        let but = if staged.left_out.is_empty() { "" } else { ", but for files that are closed to assistants" };
        return refuse(format!("there is nothing to commit: no file has changed{but}"));
    }
    let conflicted = project.on_index_copy("conflicts")?.output(&["ls-files", "-z", "--unmerged"])?;
    let unresolved = |file: &&CommitFile| {
        matches!(&file.new, Content::Bytes(bytes) if bytes.lines().any(|line| line.starts_with(b"<<<<<<< ")))
            && conflicted.contains_str([b"\t", file.path.as_bytes(), b"\0"].concat())
    };
    if let Some(file) = files.iter().find(unresolved) {
        return refuse(format!("{} still has conflict markers; resolve them first", file.path));
    }

    Ok(describe(project, (branch, base), in_progress, &staged.changes, files, staged.left_out, paths))
}

/// The branch, and its tip or else the empty tree.
pub(super) fn head(job: &GitJob) -> Result<(Option<String>, String)> {
    let branch = Some(job.line(&["symbolic-ref", "-q", "--short", "HEAD"])?).filter(|name| !name.is_empty());
    let tip = job.line(&["rev-parse", "-q", "--verify", "HEAD"])?;
    Ok((branch, if tip.is_empty() { job.line(&["hash-object", "-t", "tree", "--stdin"])? } else { tip }))
}

pub(super) fn describe(
    project: &Project,
    (branch, base): (Option<String>, String),
    in_progress: Option<Operation>,
    changes: &[Change],
    files: Vec<CommitFile>,
    left_out: Vec<RepoPath>,
    paths: &[RepoPath],
) -> CommitPreview {
    let (operation, commits) = in_progress.map(|it| (it.name, it.commits)).unzip();
    let hooks: Vec<_> = HOOKS.iter().copied().filter(|name| is_executable(&project.hooks.join(name))).collect();
    let mut digest = Sha256::new();
    digest.update(format!("{:?}", (&branch, &base, operation, commits, changes, &hooks)));
    for file in hooks.iter().map(|name| project.hooks.join(name)) {
        digest.update(fs::read(file).unwrap_or_default());
    }
    let fingerprint = hex::encode(digest.finalize());
    CommitPreview { files, left_out, hooks, branch, operation, fingerprint, paths: paths.to_vec(), base }
}

/// With filters off, a file in LFS differs from its stored pointer even when it is the file that the pointer names.
fn is_unchanged_in_lfs(root: &Path, file: &CommitFile) -> bool {
    let Content::Bytes(pointer) = &file.old else { return false };
    file.modes.is_none() && Pointer::parse(pointer).is_some_and(|it| it.names(&root.join(file.path.to_path())))
}

/// Git that reads the project's objects, and writes new ones to a scratch folder.
pub(super) fn in_scratch_store(project: &Project) -> Result<GitJob> {
    let store = project.scratch("objects");
    fs::create_dir_all(store.join("info"))?;
    fs::write(store.join("info/alternates"), project.objects.as_os_str().as_encoded_bytes())?;
    let quick = [("core.compression", "0"), ("core.looseCompression", "0"), ("core.fsync", "none")];
    Ok(project.inert()?.env("GIT_OBJECT_DIRECTORY", store).config(quick))
}

pub(super) fn files(job: &GitJob, selection: &Selection<'_>, changes: &[Change]) -> Result<Vec<CommitFile>> {
    let outside = |change: &Change| {
        GitError::Refused(format!("this commit would take in {}, outside the watched folder", change.path.as_bstr()))
    };
    let paths =
        changes.iter().map(|it| selection.inside(&it.path).ok_or_else(|| outside(it))).collect::<Result<Vec<_>>>()?;
    let versions: Vec<_> = changes.iter().flat_map(|change| [&change.old, &change.new]).collect();
    let mut contents = contents(job, &versions, |at| !selection.is_hidden(&paths[at / 2]))?.into_iter();
    let mut next = || contents.next().unwrap_or(Content::NotShown);
    let file = |(change, path): (&Change, RepoPath)| {
        let modes = Some((change.old.mode.clone(), change.new.mode.clone()));
        let modes = modes.filter(|(old, new)| old != new && old != ABSENT && new != ABSENT);
        CommitFile { path, old: next(), new: next(), modes }
    };
    Ok(changes.iter().zip(paths).map(file).collect())
}

fn contents(job: &GitJob, versions: &[&Version], may_show: impl Fn(usize) -> bool) -> Result<Vec<Content>> {
    let mut room = TOTAL_SHOWN;
    let is_shown = |at, size| {
        let fits = may_show(at) && size <= LARGEST_SHOWN.min(room);
        room -= if fits { size } else { 0 };
        fits
    };
    let shown = blobs(job, versions.iter().map(|version| version.id.as_str()), is_shown)?;
    let content = |(version, bytes): (&&Version, Option<Vec<u8>>)| match (version.mode.as_str(), bytes) {
        (ABSENT, _) => Content::Absent,
        ("160000", _) => Content::Bytes(format!("Subproject commit {}\n", version.id).into()),
        (_, Some(bytes)) => Content::Bytes(bytes),
        (_, None) => Content::NotShown,
    };
    Ok(versions.iter().zip(shown).map(content).collect())
}

#[cfg(unix)]
fn is_executable(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

/// Git for Windows runs a hook whatever its permissions, and also looks for it as an `.exe`.
#[cfg(not(unix))]
fn is_executable(file: &Path) -> bool {
    file.is_file() || file.with_extension("exe").is_file()
}
