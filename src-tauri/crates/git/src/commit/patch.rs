//! A commit of given changes and no others. They are laid on the last commit, and the files on the disk play no part.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::time::Duration;

use belay_gate::{Permit, Stop};
use belay_history::{Hidden, Mode, RepoPath};
use belay_system::GitJob;
use bstr::ByteSlice;

use super::entries::set_entries;
use super::operation::operation_in;
use super::preview::{describe, files, head, in_scratch_store};
use super::stage::Selection;
use super::{CommitPreview, Committed};
use crate::error::{GitError, Result, refuse};
use crate::program::{Git, records};
use crate::project::Project;
use crate::raw::{ABSENT, Change, Version, changes};

const MODES: [(Mode, &str); 3] = [(Mode::File, "100644"), (Mode::Executable, "100755"), (Mode::Link, "120000")];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileState {
    pub mode: Mode,
    pub bytes: Vec<u8>,
}

/// A change to one file, as the disk had it. `None` is an absent file.
#[derive(Clone, Debug)]
pub struct FilePatch {
    pub path: RepoPath,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    /// What the file was on the way. If the last commit has one of these, the rest of the change is committed.
    pub stages: Vec<FileState>,
}

/// Gives `onto` with the change from `before` to `after`, or none where that change does not fit.
pub type Merge =
    fn(before: Option<FileState>, after: Option<FileState>, onto: Option<FileState>) -> Option<Option<FileState>>;

pub struct PatchPreview {
    pub commit: CommitPreview,
    /// The files that cannot be committed in this way, each with the reason.
    pub left_out: Vec<(RepoPath, &'static str)>,
    /// What each file becomes, by its path from the top of the repository.
    results: Vec<(Vec<u8>, Option<FileState>)>,
    merge: Merge,
}

impl Git {
    /// What committing `patches` would do. Refuses if one of them does not fit the last commit.
    /// Writes nothing to the project or its `.git`, and runs none of its hooks or filters.
    pub fn preview_patch(
        &self,
        root: &Path,
        mut patches: Vec<FilePatch>,
        merge: Merge,
        timeout: Duration,
    ) -> Result<PatchPreview> {
        let project = Project::open(self, root, timeout)?;
        if let Some(operation) = operation_in(&project)? {
            return refuse(format!("a {} is in progress; finish it first", operation.name));
        }
        let job = in_scratch_store(&project)?;
        let (branch, base) = head(&job)?;
        unstage_all(&job, &base)?;
        let left_out = beyond_reach(&project, &job, &patches)?;
        patches.retain(|patch| !left_out.contains_key(&patch.path));

        let committed = in_tree(&job, &base)?;
        let ontos = read(&job, patches.iter().map(|patch| committed.get(patch.path.as_bytes())))?;
        let (mut results, mut misfits) = (Vec::new(), Vec::new());
        for (FilePatch { path, mut before, after, stages }, onto) in patches.into_iter().zip(ontos) {
            let as_stored = |file| with_line_ends_as_stored(&job, &path, file, onto.as_ref());
            for stage in stages.into_iter().map(Some) {
                if as_stored(stage.clone())? == onto {
                    before = stage;
                    break;
                }
            }
            match merge(as_stored(before)?, as_stored(after)?, onto.clone()) {
                Some(result) if result == onto => {}
                Some(result) => results.push(([&project.prefix, path.as_bytes()].concat(), result)),
                None => misfits.push(path.to_string()),
            }
        }
        if !misfits.is_empty() {
            return refuse(format!(
                "the changes in {} do not fit the last commit: they build on work that is not committed yet, or a \
                 later commit has changed the same lines. Commit that work first.",
                misfits.join(", ")
            ));
        }
        let staged = stage(&project, &job, &base, &results)?;
        let hidden = Hidden::new(&[]);
        let selection = Selection { project: &project, paths: &[], hidden: &hidden, base: &base, keeps_staged: false };
        let files = files(&job, &selection, &staged)?;
        let mut left_out = Vec::from_iter(left_out);
        left_out.sort();
        let commit = describe(&project, (branch, base), None, &staged, files, Vec::new(), &[]);
        Ok(PatchPreview { commit, left_out, results, merge })
    }

    /// Commits what `preview` showed, or fails with [`GitError::Stale`]. What the user had staged stays staged, also
    /// in the same file, and no file on the disk is touched but by a hook.
    pub fn commit_patch(
        &self,
        _permit: &Permit,
        root: &Path,
        preview: &PatchPreview,
        message: &str,
        timeout: Duration,
        stop: &Stop,
    ) -> Result<Committed> {
        let project = self.open_for_commit(root, timeout)?;
        let job = project.on_index_copy("index")?.stop_on(stop);
        let (branch, base) = head(&job)?;
        unstage_all(&job, &base)?;
        let staged = stage(&project, &job, &base, &preview.results)?;
        let again = describe(&project, (branch, base), operation_in(&project)?, &staged, Vec::new(), Vec::new(), &[]);
        if again.fingerprint != preview.commit.fingerprint {
            return Err(GitError::Stale);
        }
        self.commit_staged(&project, &again.base, &staged, message, stop, |job, committed| {
            settle(&project, job, &again.base, committed, preview.merge)
        })
    }
}

fn staged_since(job: &GitJob, base: &str) -> Result<Vec<Change>> {
    Ok(changes(&job.output(&["diff-index", "-z", "--cached", "--ignore-submodules=none", base, "--"])?))
}

/// `job` has a private index.
fn unstage_all(job: &GitJob, base: &str) -> Result<()> {
    let staged = staged_since(job, base)?;
    if let Some(conflict) = staged.iter().find(|change| change.status == b'U') {
        return refuse(format!("{} has a conflict; resolve it first", conflict.path.as_bstr()));
    }
    set_entries(job, staged.iter().map(|change| (&change.path[..], &change.old)))
}

/// Puts `results` into a private index that holds `base`, and gives the commit's changes.
fn stage(project: &Project, job: &GitJob, base: &str, results: &[(Vec<u8>, Option<FileState>)]) -> Result<Vec<Change>> {
    let versions = write(project, job, base, results.iter().map(|(_, file)| file.as_ref()))?;
    set_entries(job, results.iter().map(|(path, _)| &path[..]).zip(&versions))?;
    let (staged, asked) = (staged_since(job, base)?, results.iter().map(|(path, _)| path).collect::<HashSet<_>>());
    // Git drops a file that is in the way of a folder, and the other way round.
    match staged.iter().find(|change| !asked.contains(&change.path)) {
        Some(other) => refuse(format!("{} is in the way, and its removal is not committed yet", other.path.as_bstr())),
        None => Ok(staged),
    }
}

/// Lays a commit's changes on the user's own index, which still stands on `base`.
fn settle(project: &Project, job: &GitJob, base: &str, committed: &[Change], merge: Merge) -> Result<Option<String>> {
    let staged = staged_since(job, base)?;
    let staged: HashMap<_, _> = staged.iter().map(|change| (&change.path, &change.new)).collect();
    let (mut entries, mut misfits) = (Vec::new(), Vec::new());
    for Change { path, old, new, .. } in committed {
        let Some(own) = staged.get(path) else {
            entries.push((&path[..], new.clone()));
            continue;
        };
        let mut files = read(job, [old, new, *own].map(Some).into_iter())?.into_iter();
        let [before, after, onto] = [(); 3].map(|()| files.next().flatten());
        // `git add --intent-to-add` stages an empty file.
        let onto = onto.filter(|onto| before.is_some() || !onto.bytes.is_empty());
        match merge(before, after, onto) {
            Some(file) => entries.extend(write(project, job, base, [file.as_ref()])?.pop().map(|it| (&path[..], it))),
            None => misfits.push(path.to_str_lossy()),
        }
    }
    set_entries(job, entries.iter().map(|(path, version)| (*path, version)))?;
    Ok((!misfits.is_empty()).then(|| {
        format!("What you had staged in {} changes the same lines, and is staged as it was.", misfits.join(", "))
    }))
}

/// The files that git would not store as the disk has them, or not at all.
fn beyond_reach(project: &Project, job: &GitJob, patches: &[FilePatch]) -> Result<HashMap<RepoPath, &'static str>> {
    let folders = |path: &RepoPath| std::iter::successors(path.parent(), RepoPath::parent);
    let is_nested = |path: &RepoPath| folders(path).any(|it| project.root.join(it.to_path()).join(".git").exists());
    let (nested, paths): (Vec<_>, Vec<_>) = patches.iter().map(|patch| &patch.path).partition(|path| is_nested(path));
    let mut found: HashMap<_, _> = nested.into_iter().map(|it| (it.clone(), "in a repository of its own")).collect();
    if paths.is_empty() {
        return Ok(found);
    }
    // The dot keeps git from reading a name that starts with a colon as a pattern.
    let input: Vec<u8> = paths.iter().flat_map(|path| [b"./", path.as_bytes(), b"\0"].concat()).collect();
    let given = |path: &[u8]| RepoPath::new(path.strip_prefix(b"./")?).ok();
    let attributes = job.feed(&["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"], &input)?;
    for fields in attributes.split_str("\0").collect::<Vec<_>>().chunks_exact(3) {
        if !matches!(fields[2], b"unspecified" | b"unset") {
            found.extend(given(fields[0]).map(|path| (path, "git stores it through a filter, so add it with git")));
        }
    }
    let ignored = job.feed(&["check-ignore", "-z", "--stdin"], &input)?;
    found.extend(records(&ignored).filter_map(given).map(|path| (path, "git ignores it")));
    Ok(found)
}

/// As git does, this leaves the line ends of a file alone that was committed with CRLF.
fn with_line_ends_as_stored(
    job: &GitJob,
    path: &RepoPath,
    file: Option<FileState>,
    committed: Option<&FileState>,
) -> Result<Option<FileState>> {
    let has_crlf = |file: &FileState| file.bytes.contains_str("\r\n");
    match file {
        Some(file) if file.mode != Mode::Link && has_crlf(&file) && !committed.is_some_and(has_crlf) => {
            let path = path.to_path();
            let store =
                ["hash-object".as_ref(), "-w".as_ref(), "--stdin".as_ref(), "--path".as_ref(), path.as_os_str()];
            let id = job.clone().config([("core.safecrlf", "false")]).feed(&store, &file.bytes)?;
            let bytes = job.output(&["cat-file", "blob", &id.trim_ascii_end().to_str_lossy()])?;
            Ok(Some(FileState { bytes, ..file }))
        }
        other => Ok(other),
    }
}

/// The watched folder's files in a commit, by their paths in that folder.
fn in_tree(job: &GitJob, base: &str) -> Result<HashMap<Vec<u8>, Version>> {
    let entry = |record: &[u8]| {
        let (details, path) = record.split_once_str("\t")?;
        let [mode, _, id] = details.to_str().ok()?.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((path.to_vec(), Version { mode: mode.into(), id: id.into() }))
    };
    Ok(records(&job.output(&["ls-tree", "-r", "-z", base])?).filter_map(entry).collect())
}

fn read<'a>(job: &GitJob, versions: impl Iterator<Item = Option<&'a Version>>) -> Result<Vec<Option<FileState>>> {
    let file = |version: &'a Version| Some((MODES.iter().find(|(_, name)| *name == version.mode)?.0, &version.id));
    let files: Vec<_> = versions.map(|version| version.and_then(file)).collect();
    let ids: String = files.iter().flatten().map(|(_, id)| format!("{id}\n")).collect();
    let batch = job.feed(&["cat-file", "--batch=%(objectsize)"], ids.as_bytes())?;
    let mut rest = &batch[..];
    let mut next = || {
        let (size, after) = rest.split_once_str("\n")?;
        let (bytes, after) = after.split_at_checked(size.to_str().ok()?.parse().ok()?)?;
        rest = after.get(1..)?;
        Some(bytes.to_vec())
    };
    let mut state = |(mode, id): (Mode, &String)| match next() {
        Some(bytes) => Ok(FileState { mode, bytes }),
        None => refuse(format!("the repository lacks the object {id}")),
    };
    files.into_iter().map(|file| file.map(&mut state).transpose()).collect()
}

/// Stores the files as they are. `base` tells how long an id is.
fn write<'a>(
    project: &Project,
    job: &GitJob,
    base: &str,
    files: impl IntoIterator<Item = Option<&'a FileState>>,
) -> Result<Vec<Version>> {
    let (files, mut list) = (Vec::from_iter(files), Vec::new());
    for (number, file) in files.iter().flatten().enumerate() {
        let copy = project.scratch(&format!("file-{number}"));
        fs::write(&copy, &file.bytes)?;
        list.extend([copy.as_os_str().as_encoded_bytes(), b"\n"].concat());
    }
    let ids = job.feed(&["hash-object", "-w", "--no-filters", "--stdin-paths"], &list)?;
    let mut ids = ids.lines();
    let version = |file: Option<&FileState>| match MODES
        .iter()
        .find(|(mode, _)| file.is_some_and(|it| it.mode == *mode))
    {
        Some((_, mode)) => Version { mode: (*mode).into(), id: ids.next().unwrap_or_default().to_str_lossy().into() },
        None => Version { mode: ABSENT.into(), id: "0".repeat(base.len()) },
    };
    Ok(files.into_iter().map(version).collect())
}
