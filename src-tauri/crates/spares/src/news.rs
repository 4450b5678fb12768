//! Whether a refresh would find anything, at a small part of its cost.

use std::path::{Path, PathBuf};

use crate::{
    Lack, Spares,
    disk::{self, Stamp},
};

/// About how many calls to the system it takes to stamp a `.git`.
const CALLS_FOR_GIT: usize = 30;

/// The ignored folders that the last refresh went through, each with its stamp unless that was too fresh to trust.
pub(crate) type Walked = Vec<(PathBuf, Option<Stamp>)>;

impl Spares {
    /// Whether a spared file or a folder around such files has changed since the last refresh, or a copy is still owed.
    /// What history has come to leave out meanwhile is for the caller to know.
    pub fn has_file_news(&self) -> bool {
        let differs = |path: &Path, stamp: Option<Stamp>| match disk::standing(path) {
            Ok(Some(metadata)) => stamp != Some(Stamp::of(&metadata)) && !belay_system::is_placeholder(&metadata),
            Ok(None) | Err(_) => true,
        };
        self.lacks.iter().any(|(_, lack)| matches!(lack, Lack::Failed(_)))
            || self.catalog.live.iter().any(|(place, live)| differs(&place.on_disk(&self.root), live.stamp))
            || self.walked.iter().any(|(folder, stamp)| differs(folder, *stamp))
    }

    /// About how many calls to the system this and [`Self::has_git_news`] make together.
    pub fn cost_of_news(&self) -> usize {
        CALLS_FOR_GIT + self.catalog.live.len() + self.walked.len()
    }
}
