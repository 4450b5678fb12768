//! Hands each of the system's events to the recorders whose folders it lies in.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use notify::EventKind;
use notify::event::ModifyKind;
use parking_lot::{Condvar, Mutex, RwLock};

use super::inbox::Inbox;

#[derive(Default)]
pub(super) struct Routes {
    pub marker_dir: PathBuf,
    pub inboxes: RwLock<Vec<(PathBuf, Arc<Inbox>)>>,
    pub newest_marker: Mutex<u64>,
    pub marker_seen: Condvar,
    pub on_delivery: RwLock<Option<Box<dyn Fn() + Send + Sync>>>,
    pub panics: AtomicU64,
}

impl Routes {
    pub fn panics(&self) -> u64 {
        self.panics.load(Ordering::SeqCst)
    }

    /// Wakes every recorder. Each finds the count changed, subscribes again and scans for what it missed.
    pub fn note_panic(&self) {
        self.panics.fetch_add(1, Ordering::SeqCst);
        self.inboxes.read().iter().for_each(|(_, inbox)| inbox.add(None));
    }

    pub fn deliver(&self, event: notify::Result<notify::Event>) {
        self.on_delivery.read().iter().for_each(|hook| hook());
        let inboxes = self.inboxes.read();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            return inboxes.iter().for_each(|(_, inbox)| inbox.add(None));
        };
        for path in &event.paths {
            if path.parent() == Some(&self.marker_dir) {
                let number = path.file_name().and_then(|name| name.to_str()?.parse().ok());
                if let (Some(number), EventKind::Create(_)) = (number, event.kind) {
                    let mut newest = self.newest_marker.lock();
                    *newest = newest.max(number);
                    self.marker_seen.notify_all();
                }
                continue;
            }
            // Windows also reports the folder around each change, which would have all of it scanned.
            if cfg!(windows) && event.kind == EventKind::Modify(ModifyKind::Any) && path.is_dir() {
                continue;
            }
            for (root, inbox) in inboxes.iter() {
                let Ok(relative) = path.strip_prefix(root) else { continue };
                let names: Vec<_> = relative.iter().map(std::ffi::OsStr::as_encoded_bytes).collect();
                if !names.iter().rev().skip(1).any(|name| crate::hidden::is_git_data(name)) {
                    inbox.add(Some(names.join(&b'/')));
                }
            }
        }
    }
}
