//! The action of every tool that writes files, and what history holds of what it would replace.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::Path,
};

use belay_gate::{Change, Digest, Kind, SafePath, Sandbox, Version};
use belay_history::{BlobId, Mode, RepoPath};

use super::{
    action::{Action, Effect, Execution, Planned, fingerprint},
    wording::{files, named},
    workspace::Workspace,
};
use crate::{
    api::Preview,
    reads::diffs::MOST_FILES,
    requests::{Answer, AnswerStatus, OrAnswer},
};

pub const NOT_HELD: &str = "History does not hold its present content.";

pub struct FileChanges {
    pub changes: Vec<Change>,
    /// New content that history does not have. All other content is read from history as it is needed.
    pub contents: HashMap<Digest, Vec<u8>>,
    /// Every file that is written, removed or moved, and that history may record.
    pub paths: Vec<RepoPath>,
    /// The result's sentence. `{files}` stands for the one file's name, or their number.
    pub done: String,
}

impl FileChanges {
    /// `lost` are the files whose present content would be gone for good.
    pub fn planned(self, effect: Effect, mut preview: Preview, lost: &[SafePath]) -> Planned {
        if !lost.is_empty() {
            preview.summary.push_str(" This cannot be undone.");
            let warning = format!("History does not hold {}: what is there now would be lost for good.", named(lost));
            preview.warnings.push(warning);
        }
        let (fingerprint, can_undo) = (fingerprint(&(&self.changes, lost)), lost.is_empty());
        Planned { preview, effect, fingerprint, can_undo, grantable: None, action: Box::new(self) }
    }
}

impl Action for FileChanges {
    fn apply(&self, work: &Execution) -> OrAnswer<Answer> {
        let left_out: HashSet<_> = work.leave_out.iter().collect();
        let is_chosen = |path: String| !left_out.contains(&path);
        let changes: Vec<_> = self.changes.iter().filter(|it| is_chosen(target(it).to_string())).cloned().collect();
        let paths: Vec<_> = self.paths.iter().filter(|path| is_chosen(path.to_string())).cloned().collect();
        if changes.is_empty() {
            return Err(Answer::refused("No file was left to change.").next("Choose at least one file that differs."));
        }
        let store = work.workspace.recorder.store();
        let content = |digest: &Digest| match self.contents.get(digest) {
            Some(content) => Ok(content.clone()),
            None => store.blob(BlobId::from_bytes(digest.0)).map_err(io::Error::other),
        };
        work.write(&changes, &content, paths)?;
        let done = self.done.replacen("{files}", &files(&changes.iter().map(target).collect::<Vec<_>>()), 1);
        Ok(Answer::new(AnswerStatus::Done, done)
            .with("left_out_by_the_person", super::wording::listed(&work.leave_out)))
    }

    fn side_effects(&self, root: &Path) -> Vec<String> {
        let Ok(sandbox) = Sandbox::open(root) else { return Vec::new() };
        let replaced =
            self.changes.iter().filter(|it| matches!(it, Change::Set { before: Some(_), after: Some(_), .. }));
        let linked: Vec<_> = replaced.map(target).filter(|path| sandbox.is_hard_linked(path)).collect();
        let warning = || format!("This breaks the hard link of {}: other names keep the old content.", named(&linked));
        Vec::from_iter((!linked.is_empty()).then(warning))
    }
}

fn target(change: &Change) -> &SafePath {
    match change {
        Change::Set { path, .. } | Change::Move { to: path, .. } => path,
    }
}

/// A change between two snapshots, as one to make on the disk.
pub fn from_history(change: &belay_history::Change) -> OrAnswer<Change> {
    let version = |version: belay_history::Version| Version {
        kind: match version.mode {
            Mode::File => Kind::File,
            Mode::Executable => Kind::Executable,
            Mode::Link => Kind::Link,
        },
        digest: digest(version.blob),
    };
    let path = SafePath::parse(change.path.as_bytes())?;
    Ok(Change::Set { path, before: change.old.map(version), after: change.new.map(version) })
}

fn digest(blob: BlobId) -> Digest {
    Digest(blob.as_bytes().try_into().expect("an id has 20 bytes"))
}

pub fn repo_path(path: &SafePath) -> OrAnswer<RepoPath> {
    Ok(RepoPath::new(path.as_bytes())?)
}

/// Those of the files at or beneath `path` that the newest snapshot does not have as they are now.
pub fn not_held(workspace: &Workspace, path: &SafePath, files: &[(SafePath, Version)]) -> OrAnswer<Vec<SafePath>> {
    let (store, now) = (workspace.recorder.store(), workspace.now);
    let entries = store.files(now, Some(&repo_path(path)?))?;
    let held: HashMap<_, _> = entries.iter().map(|entry| (entry.path.as_bytes(), digest(entry.blob))).collect();
    let lost = files.iter().filter(|(path, version)| held.get(path.as_bytes()) != Some(&version.digest));
    Ok(lost.map(|(path, _)| path.clone()).collect())
}

/// The warning for a preview that lists fewer files than would change. One that is `choosable` must list them all, or
/// a file that the person could not untick would change.
pub fn unlisted(files: usize) -> Vec<String> {
    let more = files.checked_sub(MOST_FILES).filter(|more| *more > 0);
    Vec::from_iter(more.map(|more| format!("Only the first {MOST_FILES} files are listed; {more} more would change.")))
}
