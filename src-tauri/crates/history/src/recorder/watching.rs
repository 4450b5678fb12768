//! Has folders watched before a scan lists them, and tells how far the scan has come.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Once, OnceLock};

use super::Shared;
use crate::folder::index::Index;
use crate::folder::scan::Observer;
use crate::watch::Subscription;
use crate::{RecordingState, Result};

fn depth(folder: &[u8]) -> usize {
    if folder.is_empty() { 0 } else { folder.split(|byte| *byte == b'/').count() }
}

/// The depth from which on the deeper half of the folders lies. Watching is work for one core, so at a start those are
/// watched while the others are scanned.
pub(super) fn middle_depth(index: &Index) -> usize {
    let mut depths: Vec<_> = index.folders.keys().map(|folder| depth(folder)).collect();
    depths.sort_unstable();
    depths.get(depths.len() / 2).map_or(1, |middle| (*middle).max(1))
}

/// The known folders above this depth, and the others.
pub(super) fn split_at_depth(index: &Index, at: usize) -> (Vec<&[u8]>, Vec<&[u8]>) {
    index.folders.keys().map(Vec::as_slice).partition(|folder| depth(folder) < at)
}

pub(super) struct Watching<'a> {
    shared: &'a Shared,
    subscription: Option<&'a Subscription>,
    folders: AtomicUsize,
    /// Known folders that have no watch yet, and the depth at which they begin.
    deep: Option<(usize, Vec<&'a [u8]>)>,
    deep_watched: Once,
    pub refusal: OnceLock<String>,
}

impl<'a> Watching<'a> {
    /// `folders` is how many are watched already.
    pub fn new(shared: &'a Shared, subscription: &'a Result<Subscription, String>, folders: usize) -> Self {
        let (subscription, folders) = (subscription.as_ref().ok(), folders.into());
        Self { shared, subscription, folders, deep: None, deep_watched: Once::new(), refusal: OnceLock::new() }
    }

    /// For the first scan, before which only the folders above `depth` were watched.
    pub fn with_deep_folders(self, index: &'a Index, depth: usize) -> Self {
        let (shallow, deep) = split_at_depth(index, depth);
        Self { folders: shallow.len().into(), deep: Some((depth, deep)), ..self }
    }

    /// Returns once they are watched, by this thread or by another.
    pub fn watch_deep_folders(&self) {
        self.deep_watched.call_once(|| self.deep.iter().for_each(|(_, folders)| self.add(folders)));
    }

    pub fn add(&self, folders: &[&[u8]]) {
        let total = self.folders.fetch_add(folders.len(), Ordering::Relaxed) + folders.len();
        if let Some(subscription) = self.subscription.filter(|_| !folders.is_empty() && self.refusal.get().is_none())
            && let Err(refusal) = subscription.watch(folders, total)
        {
            self.refusal.set(refusal).ok();
        }
    }
}

impl Observer for Watching<'_> {
    fn watch(&self, depth: usize, folders: &[&[u8]]) {
        if self.deep.as_ref().is_some_and(|(first, _)| depth >= *first) {
            self.watch_deep_folders();
        }
        self.add(folders);
    }

    fn progress(&self, done: u64, total: u64) -> Result<()> {
        /// Often enough for a smooth bar.
        const EVERY: u64 = 512;
        if !done.is_multiple_of(EVERY) || self.shared.status.lock().state != RecordingState::Reading {
            return Ok(());
        }
        self.shared.update_status(|status| status.progress = Some((done, total)));
        self.shared.may_go_on()
    }
}
