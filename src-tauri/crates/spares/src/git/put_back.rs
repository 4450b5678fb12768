//! Writes into the project's `.git`. Only a rescue comes here.

use std::{fs, path::Path};

use belay_gate::Permit;

use super::{mirror::holds_objects, tips::STASH};
use crate::{Item, Result, Spares, disk, error::During};

/// Git splits its list of alternates at colons, but for an entry in quotes.
pub(super) fn as_alternate(git_dir: &Path) -> String {
    format!("\"{}\"", git_dir.join("objects").to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}

/// Git appends to its logs, so only objects may be shared with a repository that is in use.
fn is_object(path: &Path) -> bool {
    path.parent().is_some_and(holds_objects)
}

impl Spares {
    /// Copies the project's `.git`, in whatever state it is, to be the mirror of the loss `id`.
    pub(crate) fn keep_repository_as(&self, id: &str) -> Result<()> {
        belay_system::make_private_dir(&self.folder).during("create", &self.folder)?;
        disk::copy_tree(&self.dot_git(), &self.lost_mirrors().join(id), &is_object)
    }

    /// Makes the item what it was when the loss `id` took it.
    pub(crate) fn put_back_in_git(&mut self, _: &Permit, id: &str, item: &Item) -> Result<()> {
        let (dot_git, kept) = (self.dot_git(), self.lost_mirrors().join(id));
        let git = self.git_in(&dot_git);
        match item {
            Item::Repository { existed } => {
                // Under this name, history does not take what is staged for the project's files.
                let staging = tempfile::Builder::new()
                    .prefix(".belay-")
                    .suffix(".tmp")
                    .tempdir_in(&self.root)
                    .during("write in", &self.root)?;
                let new = staging.path().join("new");
                if *existed {
                    disk::copy_tree(&kept, &new, &is_object)?;
                    self.make_shallow(&new)?;
                }
                if dot_git.exists() {
                    fs::rename(&dot_git, staging.path().join("old")).during("move", &dot_git)?;
                }
                if *existed {
                    fs::rename(&new, &dot_git).during("create", &dot_git)?;
                }
            }
            Item::Ref { name, object, existed: true, .. } => {
                self.bring_objects(&kept, object)?;
                git.output(&["update-ref", "-m", "belay rescue", name, object, ""])?;
            }
            Item::Ref { name, object, existed: false, .. } => drop(git.output(&["update-ref", "-d", name, object])?),
            Item::Stash { object, message, existed: true } => {
                self.bring_objects(&kept, object)?;
                let message = if message.is_empty() { "rescued" } else { message };
                git.output(&["update-ref", "--create-reflog", "-m", message, STASH, object])?;
            }
            Item::Stash { object, existed: false, .. } => {
                if let Some(at) = self.read_tips(&dot_git)?.stashes.iter().position(|stash| stash.0 == *object) {
                    git.env("GIT_WORK_TREE", &self.root).output(&[
                        "stash",
                        "drop",
                        "-q",
                        &format!("stash@{{{at}}}"),
                    ])?;
                }
            }
            Item::Folder { .. } | Item::File { .. } => {}
        }
        Ok(())
    }

    /// Packs into the project all that `object` needs and that no ref there leads to.
    fn bring_objects(&self, kept: &Path, object: &str) -> Result<()> {
        let input = format!("{object}\n{}", self.read_tips(&self.dot_git())?.excluded());
        let git = self.git_in(&self.dot_git()).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", as_alternate(kept));
        git.feed(&["pack-objects", "--revs", "--non-empty", "-q", "objects/pack/pack"], input.as_bytes())?;
        Ok(())
    }

    /// Takes the repository as it is now for the one to look after, so that a rescue's own work is no loss.
    pub(crate) fn forget_mirror(&mut self) -> Result<()> {
        (self.catalog.tips, self.mirror) = Default::default();
        disk::remove_all(&self.mirror_dir())
    }
}
