//! One root's share of the watcher.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{PathOp, RecursiveMode, WatchPathConfig, Watcher as _};
use parking_lot::Mutex;

use super::routes::Route;
use super::{LIMIT_REACHED, WatchMode, Watcher, mounts};
use crate::folder::stamp::identity;
use crate::path::{os_path, with_folders};

/// Dropping it gives its watches back.
pub(crate) struct Subscription {
    watcher: Watcher,
    route: Arc<Route>,
    device: Option<u64>,
    /// Whether its events and the markers' are in one order, as far as the system keeps any.
    shares_order_with_markers: bool,
    /// The folders that are on another drive than the root, where a tree's watch need not reach.
    other_drives: Mutex<BTreeSet<Vec<u8>>>,
}

fn device_of(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| identity(&metadata).0)
}

impl Subscription {
    pub(super) fn new(watcher: Watcher, route: Arc<Route>) -> Self {
        let device = device_of(&route.root);
        let shares_order_with_markers = device == device_of(&watcher.0.routes.markers.watched);
        Self { watcher, route, device, shares_order_with_markers, other_drives: Mutex::default() }
    }

    fn mode(&self) -> WatchMode {
        self.watcher.0.routes.mode
    }

    /// Watches `folders`, which bring this root's count to `total`.
    pub fn watch(&self, folders: &[&[u8]], total: usize) -> Result<(), String> {
        if total > self.watcher.0.most_folders {
            return Err(LIMIT_REACHED.to_owned());
        }
        if self.mode() == WatchMode::Folders {
            return self.watcher.update(folders.iter().map(|it| PathOp::watch_non_recursive(self.path(it))).collect());
        }
        self.route.want(folders);
        // On Windows a drive is mounted through a link, which is not followed.
        if cfg!(unix) {
            self.note_other_drives(folders);
        }
        let tree = WatchPathConfig::new(RecursiveMode::Recursive).with_user_data(self.route.key());
        let has_root = folders.contains(&&b""[..]);
        self.watcher.update(has_root.then(|| PathOp::Watch(self.route.root.clone(), tree)).into_iter().collect())
    }

    fn note_other_drives(&self, folders: &[&[u8]]) {
        let mut others = self.other_drives.lock();
        for folder in folders {
            others.remove(*folder);
            if !with_folders(folder).any(|above| others.contains(above))
                && device_of(&self.path(folder)).is_some_and(|device| Some(device) != self.device)
            {
                others.insert(folder.to_vec());
            }
        }
    }

    pub fn unwatch(&self, folders: &[Vec<u8>]) {
        if self.mode() == WatchMode::Folders {
            self.release(folders.iter().map(|folder| self.path(folder)));
        }
        let mut others = self.other_drives.lock();
        folders.iter().for_each(|folder| _ = others.remove(folder));
    }

    fn path(&self, folder: &[u8]) -> PathBuf {
        if folder.is_empty() { self.route.root.clone() } else { self.route.root.join(os_path(folder)) }
    }

    /// One watched folder may lie within another, and then both rely on the same watches.
    fn release(&self, paths: impl Iterator<Item = PathBuf>) {
        let routes = self.watcher.0.routes.all.read().clone();
        let others: Vec<_> = routes.iter().filter(|route| !Arc::ptr_eq(route, &self.route)).collect();
        let is_shared = |path: &PathBuf| match self.mode() {
            WatchMode::Folders => others.iter().any(|other| path.starts_with(&other.root)),
            _ => others.iter().any(|other| *path == other.root),
        };
        self.watcher.update(paths.filter(|path| !is_shared(path)).map(PathOp::unwatch).collect()).ok();
    }

    /// Whether the system promises the order that [`Self::catch_up`] relies on.
    pub fn is_exact(&self) -> bool {
        self.mode() == WatchMode::Folders
    }

    /// Waits until the inbox has the events of every write that finished before this call.
    /// False if that cannot be known, and only a scan will do.
    pub fn catch_up(&self) -> bool {
        let markers = &self.watcher.0.routes.markers;
        match self.mode() {
            WatchMode::Folders => markers.pass(),
            WatchMode::Tree => {
                self.shares_order_with_markers && (0..2).all(|_| markers.pass()) && self.route.inbox.is_calm()
            }
            WatchMode::TreeAndScan => false,
        }
    }

    /// Where other file systems are mounted inside the root, as of at most `age` ago. Mounting raises no event on Linux.
    pub fn mounts(&self, age: Duration) -> BTreeSet<Vec<u8>> {
        let mut found = self.other_drives.lock().clone();
        found.extend(self.watcher.0.mounts.inside(&self.route.root, age));
        found
    }

    /// Whether changes in what is mounted at `path` may go unreported although it is watched.
    pub fn is_silent(&self, path: &[u8]) -> bool {
        // A write to a mounted file is reported to the folder that the file came from.
        !self.is_exact() || !self.path(path).is_dir() || mounts::is_remote(&self.path(path))
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let shared = &self.watcher.0;
        let watched = shared.backend.lock().watcher().ok().and_then(|watcher| watcher.watched_paths().ok());
        let is_own = |path: &PathBuf| path.starts_with(&self.route.root) && *path != shared.routes.markers.watched;
        self.release(watched.into_iter().flatten().map(|watched| watched.path).filter(is_own));
        shared.routes.all.write().retain(|route| !Arc::ptr_eq(route, &self.route));
    }
}
