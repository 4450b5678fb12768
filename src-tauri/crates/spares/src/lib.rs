//! Spares: private copies of what history does not record. One [`Spares`] serves one project.
//!
//! - [`Spares::refresh`] brings the copies up to date, and turns each whose original was destroyed into a [`Loss`].
//!   It parses no command, since a script can delete anything. It writes nothing into the project.
//! - [`Spares::has_file_news`] and [`Spares::has_git_news`] say cheaply whether a refresh is due.
//! - [`Spares::hold_elsewhere`] takes spares outside the project, for the length of one command.
//! - [`Spares::plan`] says what bringing losses back would do, and [`Spares::rescue`] does it, given a permit.
//!
//! | in its folder | holds |
//! |---|---|
//! | `catalog.json` | Which file has which spare, and the losses |
//! | `files/DIGEST` | The content of spare files |
//! | `git/` | A mirror of the project's `.git`, whose packs are hard links |
//! | `lost/ID/` | That mirror as it was before a loss, in hard links |
//!
//! No function gives out a spare's content. This crate holds no lock and is handed the time of day.

mod catalog;
mod disk;
mod error;
mod files;
mod git;
mod leftovers;
mod loss;
mod news;
mod refresh;
mod rescue;
mod upkeep;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::Duration,
};

use catalog::Catalog;
pub use error::{Error, Result};
pub use files::{AtRisk, Candidates, Lack, is_generated};
pub use git::SparesGit;
pub use loss::{Cause, Item, Loss, Means, Place, Spare};
pub use refresh::{Look, Refresh};
pub use rescue::{RescuePlan, Step, StepKind, put_back};

/// The settings, and what history knows of a path.
pub struct Rules<'a> {
    /// How long a spare outlives its original. Zero keeps none.
    pub life: Duration,
    pub most_bytes: u64,
    /// Whether a path, which is a folder or not, is excluded or purged.
    pub is_barred: &'a dyn Fn(&[u8], bool) -> bool,
    pub is_secret: &'a dyn Fn(&[u8]) -> bool,
    /// Whether a folder holds dependencies or a cache.
    pub is_dependency: &'a dyn Fn(&Path) -> bool,
}

pub struct Spares {
    folder: PathBuf,
    root: PathBuf,
    git: SparesGit,
    catalog: Catalog,
    /// The catalog as it is on the disk.
    saved: Catalog,
    /// Ignored folders that were found to hold too many files, and that a hook therefore does not list.
    crowded: HashSet<Vec<u8>>,
    walked: news::Walked,
    mirror: git::MirrorState,
    lacks: Vec<(Vec<u8>, Lack)>,
    /// Set when the catalog could not be read, and was begun again.
    damage: Option<String>,
}

impl Spares {
    /// Creates nothing until there is something to keep.
    pub fn open(folder: PathBuf, root: PathBuf, git: SparesGit) -> Result<Self> {
        let (catalog, damage) = Catalog::load(&folder)?;
        let (crowded, walked, mirror, lacks) = Default::default();
        Ok(Self { saved: catalog.clone(), folder, root, git, catalog, crowded, walked, mirror, lacks, damage }
            .without_leftovers())
    }

    /// Oldest first, the quiet ones too.
    pub fn losses(&self) -> &[Loss] {
        &self.catalog.losses
    }

    /// What had no spare at the last refresh, by its path in the project.
    pub fn lacks(&self) -> impl Iterator<Item = (&[u8], &Lack)> {
        let git = self.mirror.lack.iter().map(|lack| (&b".git"[..], lack));
        git.chain(self.lacks.iter().map(|(path, lack)| (path.as_slice(), lack)))
    }

    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }
}
