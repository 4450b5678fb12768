//! Belay's own files that hold a word on each line.

use super::{Store, durable};
use crate::{RepoPath, Result};

pub(crate) const PINS: &str = "pins";
pub(crate) const PURGED: &str = "purged";
pub(crate) const PURGED_NAMES: &str = "purged-names";
pub(crate) const WORKTREES: &str = "worktrees";

impl Store {
    /// The paths that stay out because they were purged, given the `include` setting.
    pub fn purged(&self, include: &[String]) -> Result<Vec<RepoPath>> {
        let listed = self.read_list(PURGED)?;
        // A pattern that let a secret in must not undo its purge, so only the path spelled out from the root does.
        let stays_out = |path: &RepoPath| !include.contains(&format!("/{path}"));
        Ok(listed.iter().filter_map(|word| super::commit::unescape(word)).filter(stays_out).collect())
    }

    /// Those, and what they were called before. Such a name is recorded as usual, but in the project's commits it still
    /// stands for the purged file.
    pub fn purged_by_any_name(&self, include: &[String]) -> Result<Vec<RepoPath>> {
        let mut paths = self.purged(include)?;
        paths.extend(self.read_list(PURGED_NAMES)?.iter().filter_map(|word| super::commit::unescape(word)));
        Ok(paths)
    }

    pub(crate) fn read_list(&self, name: &str) -> Result<Vec<String>> {
        let bytes = durable::read_if_present(&self.own_file(name))?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
    }

    pub(crate) fn write_list(&self, name: &str, words: &[String]) -> Result<()> {
        durable::replace(
            &self.own_file(name),
            words.iter().flat_map(|word| [word, "\n"]).collect::<String>().as_bytes(),
        )
    }
}
