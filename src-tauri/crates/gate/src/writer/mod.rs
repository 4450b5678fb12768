//! Changes any number of files, all or nothing, even across a crash.
//!
//! 1. Every path is checked against what the preview saw.
//! 2. The journal is written, once. Recovery learns the rest from the disk.
//! 3. New content is staged under temporary names beside its place.
//! 4. Renames swap it in. What it replaces stays under a temporary name.
//! 5. The journal is marked as done; only then is the old content removed.

mod check;
mod journal;
mod stage;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;

use self::check::Stamp;
use self::journal::{Item, Journal, Temporary};
pub use self::journal::{Recovered, recover};
use crate::sandbox::Place;
use crate::{Digest, PathError, Permit, SafePath, Sandbox, Version};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// `None` is absence. `before` may be a whole folder; `after` is a file or a link. A file that is replaced keeps
    /// its mode, but for the executable bit if the two kinds differ.
    Set { path: SafePath, before: Option<Version>, after: Option<Version> },
    /// Nothing may stand at `to`.
    Move { from: SafePath, to: SafePath, version: Version },
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{0} changed since the preview")]
    Stale(SafePath),
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("could not write {path}: {source}")]
    Write { path: SafePath, source: io::Error },
    #[error("could not keep the journal of the write: {0}")]
    Journal(io::Error),
    /// The only error after which the folder is not as it was.
    #[error("{cause}, and not everything could be put back: {recovered}")]
    Incomplete { cause: Box<WriteError>, recovered: Recovered },
}

type Private<'a> = &'a dyn Fn(&SafePath, &Digest) -> Option<u32>;

pub struct Writer<'a> {
    pub sandbox: &'a Sandbox,
    /// A file outside the sandbox that is not there yet. If it is left behind, give it to [`recover`].
    pub journal: &'a Path,
    /// Asked once for each new version, so only one file is in memory at a time.
    pub content: &'a dyn Fn(&Digest) -> io::Result<Vec<u8>>,
    /// Whether folders that lose their last file go too.
    pub prune: bool,
    /// Called between each two steps. An error, such as a request to stop, rolls everything back.
    pub between_steps: &'a dyn Fn() -> io::Result<()>,
}

/// Dropping it removes the journal. Record the result first, so that a crash never leaves it unknown whether the
/// write happened.
#[derive(Debug)]
pub struct Written {
    /// `None` once it is to stay.
    journal: Option<PathBuf>,
    /// Old content that could not be removed. The journal then stays, so that recovery tries again.
    pub leftovers: Vec<String>,
}

impl Written {
    fn new(journal: &Path, leftovers: Vec<String>) -> Self {
        Self { journal: leftovers.is_empty().then(|| journal.to_owned()), leftovers }
    }

    /// For when the result could not be recorded: [`recover`] then finds that the write happened.
    pub fn keep_journal(mut self) {
        self.journal = None;
    }
}

impl Drop for Written {
    fn drop(&mut self) {
        if let Some(journal) = &self.journal {
            let _ = std::fs::remove_file(journal);
        }
    }
}

impl Writer<'_> {
    pub fn apply(&self, permit: &Permit, changes: &[Change]) -> Result<Written, WriteError> {
        self.apply_privately(permit, changes, &|_, _| None)
    }

    /// `private` gives the permissions that a version of a file is to have at most, where it was not open to all.
    pub fn apply_privately(
        &self,
        _permit: &Permit,
        changes: &[Change],
        private: Private,
    ) -> Result<Written, WriteError> {
        let (journal, stamps) = check::check(self.sandbox, changes, self.prune)?;
        journal.save(self.journal).map_err(WriteError::Journal)?;
        if let Err(cause) = self.carry_out(&journal, &stamps, private) {
            let recovered = journal.roll_back(self.sandbox, self.journal);
            let is_clean = recovered.changed_since.is_empty() && recovered.problems.is_empty();
            return Err(if is_clean { cause } else { WriteError::Incomplete { cause: Box::new(cause), recovered } });
        }
        Ok(Written::new(self.journal, journal.tidy(self.sandbox, self.between_steps).problems))
    }

    fn carry_out(&self, journal: &Journal, stamps: &[Option<Stamp>], private: Private) -> Result<(), WriteError> {
        let failed = |item: &Item| {
            let path = item.path.clone();
            move |source| WriteError::Write { path, source }
        };
        let in_bulk = stage::flushes_in_bulk(journal.items.len());
        for (index, item) in journal.items.iter().enumerate() {
            let Some(after) = item.after.filter(|_| item.from.is_none()) else { continue };
            let stage = || {
                (self.between_steps)()?;
                let content = (self.content)(&after.digest)?;
                if Digest::of(&content) != after.digest {
                    return Err(io::Error::other("its stored content is damaged"));
                }
                let staged = self.temporary(journal, index, Temporary::New)?;
                stage::stage(
                    &staged,
                    self.sandbox.place(&item.path)?,
                    item,
                    &content,
                    private(&item.path, &after.digest),
                    !in_bulk,
                )
            };
            stage().map_err(failed(item))?;
        }
        let mut folders: BTreeSet<&SafePath> = journal.items.iter().map(|item| &item.anchor).collect();
        if in_bulk || cfg!(target_os = "macos") {
            stage::flush(self.sandbox, &folders, in_bulk).map_err(WriteError::Journal)?;
        }
        for (index, item) in journal.items.iter().enumerate() {
            if !self.swap(journal, index, stamps[index].as_ref()).map_err(failed(item))? {
                return Err(WriteError::Stale(item.from.as_ref().unwrap_or(&item.path).clone()));
            }
        }
        folders.extend(&journal.new_folders);
        (self.between_steps)()
            .and_then(|()| stage::flush(self.sandbox, &folders, in_bulk))
            .and_then(|()| Journal::mark_done(self.journal))
            .map_err(WriteError::Journal)
    }

    /// Gives `false` if the path changed after it was checked. A write that lands between this last look and the
    /// rename is lost: no file system offers to do the two at once.
    fn swap(&self, journal: &Journal, index: usize, stamp: Option<&Stamp>) -> io::Result<bool> {
        let item = &journal.items[index];
        (self.between_steps)()?;
        let has = |place: &Place, stamp| Ok::<_, io::Error>(place.metadata()?.map(Stamp::of).as_ref() == stamp);
        if let Some(from) = &item.from {
            let (Some(source), Some(target)) = (self.sandbox.place(from)?, self.make_place(&item.path)?) else {
                return Ok(false);
            };
            return source.rename_if(&target, || {
                let is_free = target.metadata()?.is_none() || check::is_respelling(self.sandbox, from, &item.path);
                Ok(is_free && has(&source, stamp)?)
            });
        }
        let place = if item.before.is_some() { self.sandbox.place(&item.path)? } else { self.make_place(&item.path)? };
        let Some(place) = place else { return Ok(false) };
        if !has(&place, stamp)? {
            return Ok(false);
        }
        let mut standing = stamp;
        if let Some(before) = item.before {
            let old = self.temporary(journal, index, Temporary::Old)?;
            // With a second link, the name never stands empty. Not every file system has them.
            let replaces_file = before.kind.is_file() && item.after.is_some();
            if !replaces_file || place.dir.hard_link(&place.name, &old.dir, &old.name).is_err() {
                if !place.rename_if(&old, || has(&place, stamp))? {
                    return Ok(false);
                }
                standing = None;
            }
        }
        if item.after.is_some() {
            (self.between_steps)()?;
            return self.temporary(journal, index, Temporary::New)?.rename_if(&place, || has(&place, standing));
        }
        Ok(true)
    }

    fn temporary(&self, journal: &Journal, index: usize, which: Temporary) -> io::Result<Place> {
        self.sandbox.place(&journal.temporary(index, which))?.ok_or_else(|| io::Error::other("its folder vanished"))
    }

    /// Creates the folders above `path`. Gives `None` if something else stands where one should be.
    fn make_place(&self, path: &SafePath) -> io::Result<Option<Place>> {
        let parent = path.parent();
        let (found, mut dir) = self.sandbox.deepest_folder(&parent)?;
        for name in parent.names().skip(found.names().count()) {
            let place = Place::new(dir, name);
            if place.metadata()?.is_some() {
                return Ok(None);
            }
            place.dir.create_dir(&place.name)?;
            dir = place.dir.open_dir_nofollow(&place.name)?;
        }
        Ok(Some(Place::new(dir, path.name())))
    }
}
