//! Has folders watched before a scan lists them, and tells how far the scan has come.

use std::collections::BTreeMap;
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

/// The known folders at one depth.
struct Level<'a> {
    folders: Vec<&'a [u8]>,
    watched: Once,
}

pub(super) struct Watching<'a> {
    shared: &'a Shared,
    subscription: Option<&'a Subscription>,
    folders: AtomicUsize,
    /// Known folders that have no watch yet, by their depth.
    levels: BTreeMap<usize, Level<'a>>,
    pub refusal: OnceLock<String>,
}

impl<'a> Watching<'a> {
    /// `folders` is how many are watched already.
    pub fn new(shared: &'a Shared, subscription: &'a Result<Subscription, String>, folders: usize) -> Self {
        let (subscription, folders) = (subscription.as_ref().ok(), folders.into());
        Self { shared, subscription, folders, levels: BTreeMap::new(), refusal: OnceLock::new() }
    }

    /// For the first scan after a restart, before which only the root was watched.
    pub fn with_known_folders(mut self, index: &'a Index) -> Self {
        for folder in index.folders.keys().filter(|folder| !folder.is_empty()) {
            let level = self.levels.entry(depth(folder));
            level.or_insert_with(|| Level { folders: Vec::new(), watched: Once::new() }).folders.push(folder);
        }
        Self { folders: 1.into(), ..self }
    }

    /// Watching is work for one core, so this runs beside the scan, and ahead of it.
    pub fn watch_known_folders(&self) {
        self.levels.values().for_each(|level| self.watch_level(level));
    }

    /// Returns once it is watched, by this thread or by another.
    fn watch_level(&self, level: &Level) {
        level.watched.call_once(|| self.add(&level.folders));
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
        if let Some(level) = self.levels.get(&depth) {
            self.watch_level(level);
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
