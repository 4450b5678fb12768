//! The spare of a project's `.git`: a mirror, the comparison of its refs with the project's, and putting either back.

mod judge;
mod mirror;
mod put_back;
mod tips;
mod unpushed;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use belay_system::{Environment, GitFailure, GitJob, NOWHERE, SystemGit};
pub(crate) use tips::Tips;

use crate::{
    Error, Item, Lack, Look, Refresh, Result, Spares,
    disk::{self, Stamp},
    error::During,
    refresh::Noticed,
};

/// Packing a large repository's unpushed work can take this long; all else takes milliseconds.
const GIT_LIMIT: Duration = Duration::from_secs(300);
/// A scan waits until `.git` has been still for this long, so as not to mirror it half deleted.
const STILL: Duration = Duration::from_millis(500);

/// The system's git, for this crate alone.
#[derive(Clone)]
pub struct SparesGit(SystemGit);

impl SparesGit {
    #[expect(
        clippy::disallowed_methods,
        reason = "a project's git is only read, but by a rescue, which takes a permit"
    )]
    pub fn find(environment: &Environment) -> Option<Self> {
        SystemGit::find(environment).map(Self)
    }
}

/// What is known of the mirror since the start.
#[derive(Default)]
pub(crate) struct MirrorState {
    /// The stamp of the `.git` that it is a mirror of.
    stamp: Option<Stamp>,
    /// The stamp that each of its changeable files had in the project.
    copied: HashMap<PathBuf, Stamp>,
    /// Since when it holds objects that the project has dropped.
    has_surplus_since: Option<Instant>,
    /// What its pack of unpushed work was made from.
    unpushed: Option<Stamp>,
    pub lack: Option<Lack>,
}

impl Spares {
    pub(crate) fn dot_git(&self) -> PathBuf {
        self.root.join(".git")
    }

    pub(crate) fn mirror_dir(&self) -> PathBuf {
        self.folder.join("git")
    }

    pub(crate) fn lost_mirrors(&self) -> PathBuf {
        self.folder.join("lost")
    }

    /// Git on one repository, with none of the user's settings. It runs no hook, and fetches nothing.
    fn git_in(&self, git_dir: &Path) -> GitJob {
        let settings = [("core.hooksPath", NOWHERE), ("core.fsmonitor", "false"), ("log.showSignature", "false")];
        self.git.0.job(git_dir, GIT_LIMIT).own_repository(git_dir).config(settings).env("GIT_NO_LAZY_FETCH", "1")
    }

    /// Whether the project's `.git` could come back.
    pub fn holds_repository(&self) -> bool {
        self.catalog.tips.is_some() && matches!(self.mirror.lack, None | Some(Lack::OnlyUnpushed))
    }

    /// Whether git has changed a ref since it was last mirrored. It sends no events.
    pub fn has_git_news(&self) -> bool {
        self.mirror.stamp != Some(mirror::stamp_of(&self.dot_git()).0)
    }

    /// `ids` are those that the told loss and the quiet one will have.
    pub(crate) fn update_git(&mut self, refresh: &Refresh, ids: &[String; 2], noticed: &mut Noticed) -> Result<()> {
        let dot_git = self.dot_git();
        let (stamp, age) = mirror::stamp_of(&dot_git);
        if self.mirror.stamp == Some(stamp) && !self.is_surplus_due(refresh.look)
            || (refresh.look == Look::Scan && age < STILL)
        {
            return Ok(());
        }
        self.mirror.lack = None;
        match self.compare_and_mirror(refresh, ids, noticed) {
            Ok(()) => self.mirror.stamp = (age > disk::TICK).then_some(stamp),
            // The spares of files do not depend on git's.
            Err(Error::Git(failure)) => self.mirror.lack = Some(Lack::Failed(failure.to_string())),
            Err(Error::File { source, .. }) => self.mirror.lack = Some(Lack::Failed(source.to_string())),
            Err(other) => return Err(other),
        }
        Ok(())
    }

    fn compare_and_mirror(&mut self, refresh: &Refresh, ids: &[String; 2], noticed: &mut Noticed) -> Result<()> {
        let dot_git = self.dot_git();
        let standing = disk::standing(&dot_git).during("find", &dot_git)?;
        let read = standing.as_ref().filter(|it| it.is_dir()).map(|_| {
            // A ref may be read just as `gc` moves its object.
            self.read_tips(&dot_git).or_else(|_| self.read_tips(&dot_git))
        });
        let old = self.catalog.tips.clone().filter(|tips| !tips.refs.is_empty());
        let is_destroyed = match (&old, &read) {
            (None, _) => false,
            (Some(_), None) => standing.is_none(),
            // Git itself may be what fails. It is the repository if git can still read the mirror.
            (Some(_), Some(Err(Error::Git(GitFailure::Failed { .. })))) => self.read_tips(&self.mirror_dir()).is_ok(),
            (Some(_), Some(Err(_))) => false,
            (Some(old), Some(Ok(new))) => old.refs != new.refs && !self.has_any_of(&dot_git, old)?,
        };
        if is_destroyed {
            self.keep_mirror_as(&ids[0])?;
            noticed.told.push(Item::Repository { existed: true });
            (self.catalog.tips, self.mirror) = Default::default();
            disk::remove_all(&self.mirror_dir())?;
        }
        let Some(new) = read.transpose()? else {
            self.mirror.lack = standing.map(|_| Lack::OtherRepository);
            self.catalog.tips = None;
            return Ok(());
        };
        let listing = self.mirror_objects(&new, refresh.rules.most_bytes)?;
        if let Some(old) = old.filter(|old| !is_destroyed && *old != new) {
            let lost = self.lost_between(&old, &new)?;
            for (id, _) in ids.iter().zip([&lost.told, &lost.quiet]).filter(|(_, items)| !items.is_empty()) {
                self.keep_mirror_as(id)?;
            }
            noticed.told.extend(lost.told);
            noticed.quiet.extend(lost.quiet);
        }
        self.catalog.tips = Some(new);
        self.mirror_the_rest(&listing, refresh.look)
    }

    /// The mirror's files are replaced and never written to, so hard links keep them as they are.
    fn keep_mirror_as(&self, id: &str) -> Result<()> {
        disk::copy_tree(&self.mirror_dir(), &self.lost_mirrors().join(id), &|_| true)
    }
}
