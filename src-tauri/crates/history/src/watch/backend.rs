//! The library's watcher, whose thread may die of a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::routes::Routes;
use super::{IS_INOTIFY, WatchMode};

pub(super) struct Backend {
    /// Or why there is none.
    watcher: Result<RecommendedWatcher, String>,
    /// How many panics there had been when it started. After another, it cannot be trusted.
    pub panics_before: u64,
}

impl Backend {
    pub fn start(routes: &Arc<Routes>) -> Self {
        let panics_before = routes.panics();
        // Closing is the only sign of a write through a memory map.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_follow_symlinks(false).with_event_kinds(kinds);
        let watcher = RecommendedWatcher::new(Handler(routes.clone()), config).and_then(|mut watcher| {
            match routes.mode {
                WatchMode::Folders => watcher.watch(&routes.markers.watched, RecursiveMode::NonRecursive)?,
                // If this fails, no marker comes, and reads scan.
                WatchMode::Tree => drop(watcher.watch(&routes.markers.watched, RecursiveMode::Recursive)),
                WatchMode::TreeAndScan => {}
            }
            Ok(watcher)
        });
        Self { watcher: watcher.map_err(|error| format!("the system gave no file watcher ({error})")), panics_before }
    }

    pub fn watcher(&mut self) -> Result<&mut RecommendedWatcher, String> {
        self.watcher.as_mut().map_err(|why| why.clone())
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        // The library panics when it drops a watcher whose thread has died.
        let watcher = std::mem::replace(&mut self.watcher, Err(String::new()));
        catch_unwind(AssertUnwindSafe(|| drop(watcher))).ok();
    }
}

/// Lives on the watcher's thread, and so is dropped if that thread panics, in Belay's code or in the library's.
struct Handler(Arc<Routes>);

impl notify::EventHandler for Handler {
    fn handle_event(&mut self, event: notify::Result<notify::Event>) {
        if IS_INOTIFY {
            return self.0.deliver(event);
        }
        // Elsewhere the system itself calls this, and a panic that reached it would end the process.
        if catch_unwind(AssertUnwindSafe(|| self.0.deliver(event))).is_err() {
            self.0.note_panic();
        }
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.note_panic();
        }
    }
}
