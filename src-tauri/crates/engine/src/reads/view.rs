//! What the read tools have in common: the present, what is hidden in it, and room for an answer.

use std::cell::RefCell;

use belay_gate::SafePath;
use belay_history::{Entry, Hidden, RepoPath, SnapshotId, Store};

use super::point::Point;
use super::{Budget, Edge, ReadCall, Reading};
use crate::{Error, Result, repos::Present};

pub(super) struct View<'a> {
    pub call: &'a ReadCall<'a>,
    pub store: Store,
    pub hidden: Hidden,
    pub present: Present,
    /// What is left for the tool's own words.
    pub budget: Budget,
    whole: Budget,
    notes: RefCell<String>,
}

impl<'a> View<'a> {
    /// Takes in every save that finished before the call.
    pub fn new(call: &'a ReadCall<'a>) -> Result<Self> {
        let whole = Budget::new(call.max_tokens)?;
        let present = call.repo.present()?;
        let note = present.note.as_ref().map_or(String::new(), |note| format!("{note}\n"));
        let (store, hidden) = (call.repo.store()?, call.reads.settings.hidden());
        Ok(Self { call, store, hidden, present, budget: whole.after(&note), whole, notes: note.into() })
    }

    pub fn point(&self, text: &str, edge: Edge) -> Result<Point> {
        let note = self.call.reads.note_on_main(self.call.repo, text).map(|note| note + "\n");
        self.notes.borrow_mut().extend(note);
        self.call.reads.resolve_stored(self.call.repo, text, edge)
    }

    /// The snapshot that `at` names; by default the present.
    pub fn snapshot(&self, at: Option<&str>) -> Result<SnapshotId> {
        at.map_or(Ok(self.present.tips.now), |at| Ok(self.point(at, Edge::End)?.snapshot))
    }

    /// As in "at 3f2a9c01de (2026-03-14 09:26)", or "now".
    pub fn when(&self, snapshot: SnapshotId) -> Result<String> {
        if snapshot == self.present.tips.now {
            return Ok("now".into());
        }
        let time = self.store.snapshot(snapshot)?.taken_at();
        let commit = if self.store.is_guest(snapshot) { "the project's commit " } else { "" };
        Ok(format!("at {commit}{} ({})", snapshot.short(), self.call.reads.clock.local(time)))
    }

    pub fn why_closed(&self, path: &[u8], is_folder: bool) -> Option<String> {
        self.hidden.reason(path, is_folder).map(|reason| reason.to_string())
    }

    pub fn is_open(&self, path: &RepoPath) -> bool {
        self.hidden.reason(path.as_bytes(), false).is_none()
    }

    /// An assistant's path in `snapshot`, which need not exist. `None` is the root.
    pub fn path(&self, text: Option<&str>, snapshot: SnapshotId) -> Result<Option<RepoPath>> {
        let safe = SafePath::parse(text.unwrap_or_default()).map_err(path_error)?;
        let path = (!safe.is_root()).then(|| RepoPath::new(safe.as_bytes())).transpose()?;
        let is_folder = path.as_ref().map_or(Ok(true), |path| self.store.is_folder(snapshot, path))?;
        safe.ensure_open(is_folder, &|path, is_folder| self.why_closed(path, is_folder)).map_err(path_error)?;
        Ok(path)
    }

    /// The open files under `folder` that match `glob`. As in an ignore file, a glob with no `/` matches at any depth,
    /// and one that matches a folder matches its files.
    pub fn files(&self, snapshot: SnapshotId, folder: Option<&RepoPath>, glob: Option<&str>) -> Result<Vec<Entry>> {
        let mut files = self.store.files(snapshot, folder)?;
        if let Some(glob) = glob.map(|glob| glob.trim_start_matches("./").trim_matches('/')).filter(|it| !it.is_empty())
        {
            let (matcher, base) = (super::patterns::glob(glob)?, folder.map(RepoPath::to_path).unwrap_or_default());
            let names_folders = !glob.ends_with('*');
            files.retain(|entry| {
                let path = entry.path.to_path();
                let mut candidates = path.ancestors().take(if names_folders { usize::MAX } else { 1 });
                candidates.any(|it| matcher.is_match(it) || it.strip_prefix(&base).is_ok_and(|it| matcher.is_match(it)))
            });
        }
        files.retain(|entry| self.is_open(&entry.path));
        Ok(files)
    }

    /// The error for a path that `snapshot` does not have.
    pub fn missing(&self, path: &RepoPath, snapshot: SnapshotId) -> Result<Error> {
        let when = self.when(snapshot)?;
        let is_unrecorded = self.store.snapshot(snapshot)?.left_out.iter().any(|folder| path.starts_with(folder))
            || (when == "now" && self.call.repo.root.join(path.to_path()).symlink_metadata().is_ok());
        Ok(if is_unrecorded {
            Error::new(format!(
                "{path} is not in history {when}: it is ignored, too large, unreadable or an empty folder"
            ))
            .next("`read_file` without `at` reads any open file from the disk.")
        } else {
            Error::new(format!("{path} does not exist {when}"))
                .next("`list_files` shows what does; `git_command` with `log --all -- PATH` shows when it did.")
        })
    }

    pub fn answer(&self, text: String, whole_file_bytes: u64) -> Reading {
        Reading {
            text: self.whole.cut(self.notes.borrow().clone() + &text, "Cut: raise max_tokens."),
            whole_file_bytes,
        }
    }
}

pub(super) fn path_error(error: belay_gate::PathError) -> Error {
    let next = match error {
        belay_gate::PathError::Closed { .. } => "Ask the person for what you need from it.",
        _ => "Give a path inside the repository, relative to its root, such as src/main.rs.",
    };
    Error::new(error.to_string()).next(next)
}
