//! Both refs live in `packed-refs`, so one rename moves them together and they can never disagree.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::{Store, durable};
use crate::{Error, Result, SnapshotId};

const MAIN: &str = "refs/heads/main";
const NOW: &str = "refs/heads/now";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tips {
    /// The newest snapshot.
    pub now: SnapshotId,
    /// The end of the main line.
    pub head: SnapshotId,
}

impl Store {
    pub(crate) fn refs_file(&self) -> PathBuf {
        self.git_dir().join("packed-refs")
    }

    /// `None` until the first snapshot is stored.
    pub fn tips(&self) -> Result<Option<Tips>> {
        let Some(text) = durable::read_if_present(&self.refs_file())? else { return Ok(None) };
        let text = text.to_str_lossy();
        let find = |name: &str| {
            let id = text.lines().find_map(|line| line.strip_suffix(name)?.trim_end().parse().ok());
            id.ok_or_else(|| Error::Damaged(format!("packed-refs does not name {name}")))
        };
        Ok(Some(Tips { now: find(NOW)?, head: find(MAIN)? }))
    }

    /// Flushes `objects`, then moves the refs. All of it is on the disk when this returns.
    pub(crate) fn set_tips(&self, tips: Tips, objects: &[PathBuf]) -> Result<()> {
        let text = format!("# pack-refs with: peeled fully-peeled sorted \n{} {MAIN}\n{} {NOW}\n", tips.head, tips.now);
        self.step("flush objects")?;
        durable::replace_after(objects, &self.refs_file(), text.as_bytes(), || self.step("move refs"))?;
        self.step("acknowledge")
    }

    /// A loose ref, made by someone's git, would hide the real one from every reader.
    pub(crate) fn set_loose_refs_aside(&self) -> Result<()> {
        let mut paths = [MAIN, NOW].into_iter().map(|name| self.git_dir().join(name)).filter(|path| path.exists());
        paths.try_for_each(|path| self.set_aside(&path))
    }
}
