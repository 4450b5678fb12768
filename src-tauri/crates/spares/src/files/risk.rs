//! What could not come back if it were destroyed now.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use super::find::{is_disposable_path, walk};
use crate::{Place, Rules, Spares, disk::Stamp};

/// Enough to say "many", and quick enough for a hook.
const MOST_LISTED: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AtRisk {
    /// Absolute. A file, or a folder that was not looked into.
    pub path: PathBuf,
    pub bytes: u64,
}

impl Spares {
    /// Adds the files at or under `top`, which history does not record, that have no spare as they are now.
    /// With `counts_generated`, names such as `build` are no excuse.
    pub fn add_at_risk(&self, top: &[u8], counts_generated: bool, rules: &Rules, found: &mut Vec<AtRisk>) {
        let is_wanted =
            |path: &[u8], folder: Option<&Path>| counts_generated || !is_disposable_path(rules, path, folder);
        walk(&self.root, top, &is_wanted, &mut |path, metadata| {
            let place = Place::Inside(path.into());
            let path = place.on_disk(&self.root);
            let is_held = self.catalog.live.get(&place).is_some_and(|live| {
                live.stamp == Some(Stamp::of(&metadata)) || Self::is_copy_of(&live.spare, &path, &metadata)
            });
            found.extend((!is_held && !metadata.is_dir()).then_some(AtRisk { path, bytes: metadata.len() }));
            if found.len() < MOST_LISTED { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    }

    /// Whether a file in the project has a spare with this content.
    pub fn holds(&self, path: &[u8], digest: belay_gate::Digest) -> bool {
        self.catalog.live.get(&Place::Inside(path.into())).is_some_and(|live| live.spare.digest == digest)
    }
}
