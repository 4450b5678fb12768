//! One file watcher for the whole process, and the barrier that makes a read see every finished save.

mod backend;
pub(crate) mod inbox;
mod markers;
mod mounts;
mod routes;
mod subscription;

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use backend::Backend;
use inbox::Inbox;
use mounts::MountTable;
use notify::{ErrorKind, PathOp, Watcher as _};
use parking_lot::Mutex;
use routes::{Route, Routes};
pub(crate) use subscription::Subscription;

use crate::crew::Crew;

const IS_INOTIFY: bool = cfg!(target_os = "linux");
const LIMIT_REACHED: &str =
    "the system's limit on watched folders is used up (on Linux, raise fs.inotify.max_user_watches)";

/// How folders are watched, and how a read makes sure that it has seen every save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchMode {
    /// Linux: each recorded folder has a watch, and events come strictly in order.
    Folders,
    /// macOS and Windows: one watch reports a whole tree, and its order is relied on only while little happens.
    Tree,
    /// The same watch, and every read scans the project. [`Self::Tree`] falls back to this.
    TreeAndScan,
}

impl Default for WatchMode {
    fn default() -> Self {
        if IS_INOTIFY { Self::Folders } else { Self::Tree }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no way to watch folders; the ways are `tree`, `scan` and, on Linux, `folders`")]
pub struct InvalidWatchMode(String);

impl FromStr for WatchMode {
    type Err = InvalidWatchMode;

    fn from_str(name: &str) -> Result<Self, InvalidWatchMode> {
        match name {
            "folders" if IS_INOTIFY => Ok(Self::Folders),
            "tree" => Ok(Self::Tree),
            "scan" => Ok(Self::TreeAndScan),
            _ => Err(InvalidWatchMode(name.to_owned())),
        }
    }
}

#[derive(Clone)]
pub struct Watcher(Arc<WatcherParts>);

struct WatcherParts {
    backend: Mutex<Backend>,
    routes: Arc<Routes>,
    mounts: MountTable,
    crew: Arc<Crew>,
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
        Self::start(marker_dir, WatchMode::default(), most_folders)
    }

    /// A watcher that works as another system's does.
    pub fn with_mode(marker_dir: &Path, mode: WatchMode) -> Self {
        Self::start(marker_dir, mode, usize::MAX)
    }

    fn start(marker_dir: &Path, mode: WatchMode, most_folders: usize) -> Self {
        let routes = Arc::new(Routes::new(marker_dir, mode));
        let (backend, mounts, crew) = (Mutex::new(Backend::start(&routes)), MountTable::default(), Arc::default());
        Self(Arc::new(WatcherParts { backend, routes, mounts, crew, most_folders }))
    }

    /// Calls `hook` on the watcher's thread before each event, which is how tests make that thread panic or lag.
    pub fn on_delivery(&self, hook: impl Fn() + Send + Sync + 'static) {
        *self.0.routes.on_delivery.write() = Some(Box::new(hook));
    }

    /// How often the watcher's thread has panicked. Each time, every subscription must be made again.
    pub(crate) fn panics(&self) -> u64 {
        self.0.routes.panics()
    }

    /// The threads that its recorders share.
    pub(crate) fn crew(&self) -> &Arc<Crew> {
        &self.0.crew
    }

    /// Sends the events under `root` to `inbox`, or says why there will be none.
    pub(crate) fn subscribe(&self, root: &Path, inbox: &Arc<Inbox>) -> Result<Subscription, String> {
        let mut backend = self.0.backend.lock();
        if backend.panics_before != self.panics() || backend.watcher().is_err() {
            *backend = Backend::start(&self.0.routes);
        }
        backend.watcher()?;
        drop(backend);
        if mounts::is_remote(root) {
            return Err("this file system does not report changes".to_owned());
        }
        let route = Route::new(dunce::canonicalize(root).map_err(|error| error.to_string())?, inbox.clone());
        self.0.routes.all.write().push(route.clone());
        Ok(Subscription::new(self.clone(), route))
    }

    /// Applies every operation that can be; a folder may be gone by now, or unreadable.
    fn update(&self, mut operations: Vec<PathOp>) -> Result<(), String> {
        while !operations.is_empty() {
            let Err(failure) = self.0.backend.lock().watcher()?.update_paths(operations) else { break };
            match failure.source.kind {
                ErrorKind::MaxFilesWatch => return Err(LIMIT_REACHED.to_owned()),
                // No one path is at fault: the watcher's thread has died.
                _ if failure.origin.is_none() => return Err(format!("the file watcher failed ({})", failure.source)),
                _ if self.0.routes.mode != WatchMode::Folders && matches!(failure.origin, Some(PathOp::Watch(..))) => {
                    return Err(failure.source.to_string());
                }
                _ => operations = failure.remaining,
            }
        }
        Ok(())
    }
}
