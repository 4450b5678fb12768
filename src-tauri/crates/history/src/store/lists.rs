//! Belay's own files that hold a word on each line.

use super::{Store, durable};
use crate::Result;

pub(crate) const PINS: &str = "pins";
pub(crate) const PURGED: &str = "purged";
pub(crate) const WORKTREES: &str = "worktrees";

impl Store {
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
