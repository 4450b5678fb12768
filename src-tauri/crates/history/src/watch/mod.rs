//! One file watcher for the whole process, and the barrier that makes a read see every finished save.

mod backend;
pub(crate) mod inbox;
mod mounts;
mod routes;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use backend::Backend;
use inbox::Inbox;
use notify::{ErrorKind, PathOp, Watcher as _};
use parking_lot::Mutex;
use routes::Routes;

use crate::path::os_path;

/// inotify watches one folder at a time and delivers in order. Elsewhere one watch covers a tree, in no set order.
const IS_INOTIFY: bool = cfg!(target_os = "linux");
/// If a marker takes longer than this, a scan is the quicker way to be sure.
const MARKER_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Watcher(Arc<WatcherParts>);

struct WatcherParts {
    backend: Mutex<Backend>,
    routes: Arc<Routes>,
    next_marker: AtomicU64,
    most_folders: usize,
}

impl Watcher {
    /// `marker_dir` is a folder of this watcher's own, outside every watched one; it is created if missing.
    /// Where the system refuses a watcher, recorders poll.
    pub fn new(marker_dir: &Path) -> Self {
        Self::with_limit(marker_dir, usize::MAX)
    }

    /// A watcher that gives each recorder at most `most_folders` watches. With none, every recorder polls.
    pub fn with_limit(marker_dir: &Path, most_folders: usize) -> Self {
        fs::create_dir_all(marker_dir).ok();
        let marker_dir = dunce::canonicalize(marker_dir).unwrap_or_else(|_| marker_dir.to_owned());
        let routes = Arc::new(Routes { marker_dir, ..Routes::default() });
        let backend = Mutex::new(Backend::start(&routes));
        Self(Arc::new(WatcherParts { backend, routes, next_marker: AtomicU64::new(1), most_folders }))
    }

    /// Calls `hook` on the watcher's thread before each event, which is how tests make that thread panic.
    pub fn on_delivery(&self, hook: impl Fn() + Send + Sync + 'static) {
        *self.0.routes.on_delivery.write() = Some(Box::new(hook));
    }

    /// How often the watcher's thread has panicked. Each time, every subscription must be made again.
    pub(crate) fn panics(&self) -> u64 {
        self.0.routes.panics()
    }

    /// Sends the events under `root` to `inbox`, or says why there will be none.
    pub(crate) fn subscribe(&self, root: &Path, inbox: &Arc<Inbox>) -> Result<Subscription, String> {
        let mut backend = self.0.backend.lock();
        if backend.panics_before != self.panics() {
            *backend = Backend::start(&self.0.routes);
        }
        backend.watcher()?;
        drop(backend);
        if mounts::is_remote(root) {
            return Err("this file system does not report changes".to_owned());
        }
        let root = dunce::canonicalize(root).map_err(|error| error.to_string())?;
        self.0.routes.inboxes.write().push((root.clone(), inbox.clone()));
        Ok(Subscription { watcher: self.clone(), root, inbox: inbox.clone() })
    }

    /// Applies every operation that can be; a folder may be gone by now, or unreadable.
    fn update(&self, mut operations: Vec<PathOp>) -> Result<(), String> {
        while !operations.is_empty() {
            let Err(failure) = self.0.backend.lock().watcher()?.update_paths(operations) else { break };
            match failure.source.kind {
                ErrorKind::MaxFilesWatch => return Err(LIMIT_REACHED.to_owned()),
                // No one path is at fault: the watcher's thread has died.
                _ if failure.origin.is_none() => return Err(format!("the file watcher failed ({})", failure.source)),
                _ if !IS_INOTIFY && matches!(failure.origin, Some(PathOp::Watch(..))) => {
                    return Err(failure.source.to_string());
                }
                _ => operations = failure.remaining,
            }
        }
        Ok(())
    }
}

const LIMIT_REACHED: &str =
    "the system's limit on watched folders is used up (on Linux, raise fs.inotify.max_user_watches)";

/// One root's share of the watcher. Dropping it gives its watches back.
pub(crate) struct Subscription {
    watcher: Watcher,
    root: PathBuf,
    inbox: Arc<Inbox>,
}

impl Subscription {
    /// Watches `folders`, which bring this root's count to `total`.
    pub fn watch(&self, folders: &[&[u8]], total: usize) -> Result<(), String> {
        if total > self.watcher.0.most_folders {
            return Err(LIMIT_REACHED.to_owned());
        }
        let operation = |folder: &&[u8]| match folder {
            _ if IS_INOTIFY => Some(PathOp::watch_non_recursive(self.path(folder))),
            [] => Some(PathOp::watch_recursive(&self.root)),
            _ => None,
        };
        self.watcher.update(folders.iter().filter_map(operation).collect())
    }

    pub fn unwatch(&self, folders: &[Vec<u8>]) {
        if IS_INOTIFY {
            self.release(folders.iter().map(|folder| self.path(folder)));
        }
    }

    fn path(&self, folder: &[u8]) -> PathBuf {
        if folder.is_empty() { self.root.clone() } else { self.root.join(os_path(folder)) }
    }

    /// One watched folder may lie within another, and then both rely on the same watches.
    fn release(&self, paths: impl Iterator<Item = PathBuf>) {
        let inboxes = self.watcher.0.routes.inboxes.read().clone();
        let others: Vec<_> = inboxes.iter().filter(|(_, inbox)| !Arc::ptr_eq(inbox, &self.inbox)).collect();
        let is_shared =
            |path: &PathBuf| others.iter().any(|(root, _)| path == root || IS_INOTIFY && path.starts_with(root));
        self.watcher.update(paths.filter(|path| !is_shared(path)).map(PathOp::unwatch).collect()).ok();
    }

    /// Waits until the inbox has the events of every write that finished before this call.
    /// False if that cannot be known, and only a scan will do.
    pub fn catch_up(&self) -> bool {
        let shared = &self.watcher.0;
        // A later marker was made after this call began, so it serves as well as this one.
        let number = shared.next_marker.fetch_add(1, Ordering::SeqCst);
        let marker = shared.routes.marker_dir.join(number.to_string());
        if !IS_INOTIFY || fs::File::create_new(&marker).and(fs::remove_file(&marker)).is_err() {
            return false;
        }
        let mut newest = shared.routes.newest_marker.lock();
        shared.routes.marker_seen.wait_while_for(&mut newest, |newest| *newest < number, MARKER_WAIT);
        *newest >= number
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let shared = &self.watcher.0;
        let watched = shared.backend.lock().watcher().ok().and_then(|watcher| watcher.watched_paths().ok());
        let is_own = |path: &PathBuf| path.starts_with(&self.root) && *path != shared.routes.marker_dir;
        self.release(watched.into_iter().flatten().map(|watched| watched.path).filter(is_own));
        shared.routes.inboxes.write().retain(|(_, inbox)| !Arc::ptr_eq(inbox, &self.inbox));
    }
}
