//! The barrier: a file is created, and once its event has come, so have the events of all earlier writes.
//!
//! Git's fsmonitor and Watchman put such a file into the project or its `.git`. Belay may write to neither, so its
//! markers lie in a folder of its own, whose events travel the same way as the projects':
//!
//! - inotify has one queue for all watches.
//! - FSEvents has one stream for all watches, which is in order for one drive. Watchman has seen events come after
//!   their marker during a large checkout, so a marker is believed only while the project is calm.
//! - Windows gives each watch a request of its own, and completes them on one thread in order. What happens between a
//!   request's end and the next request is held back, and may be overtaken by one marker but not by a second.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::WatchMode;

pub(super) struct Markers {
    /// What is watched for them.
    pub watched: PathBuf,
    folder: PathBuf,
    /// If a marker takes longer than this, a scan is the quicker way to be sure.
    patience: Duration,
    last_made: AtomicU64,
    heard: Mutex<Heard>,
    changed: Condvar,
}

#[derive(Default)]
struct Heard {
    newest: u64,
    /// The last that was waited for in vain. Until it or a later one comes, none is waited for.
    missed: u64,
}

impl Markers {
    pub fn new(marker_dir: &Path, mode: WatchMode) -> Self {
        // A tree's watch that misses what happens in the folders beneath it, as Wine's does, must miss the markers too.
        let (inner, patience) = match mode {
            WatchMode::Folders => (None, Duration::from_secs(1)),
            WatchMode::Tree | WatchMode::TreeAndScan => (Some("markers"), Duration::from_millis(300)),
        };
        let within = |folder: &Path| folder.iter().chain(inner.map(AsRef::as_ref)).collect::<PathBuf>();
        fs::create_dir_all(within(marker_dir)).ok();
        let watched = dunce::canonicalize(marker_dir).unwrap_or_else(|_| marker_dir.to_owned());
        let (last_made, heard, changed) = Default::default();
        Self { folder: within(&watched), watched, patience, last_made, heard, changed }
    }

    /// Takes in an event's path, and says whether it was a marker's.
    pub fn hear(&self, path: &Path) -> bool {
        let is_marker = path.parent() == Some(&self.folder);
        if is_marker && let Some(number) = path.file_name().and_then(|name| name.to_str()?.parse().ok()) {
            let mut heard = self.heard.lock();
            // A higher one was left by an earlier run.
            if number <= self.last_made.load(Ordering::SeqCst) {
                heard.newest = heard.newest.max(number);
                self.changed.notify_all();
            }
        }
        is_marker
    }

    /// Makes a marker, and says whether its event came.
    pub fn pass(&self) -> bool {
        // A later marker was made after this call began, so it serves as well as this one.
        let number = self.last_made.fetch_add(1, Ordering::SeqCst) + 1;
        let marker = self.folder.join(number.to_string());
        if fs::File::create_new(&marker).map(drop).and(fs::remove_file(&marker)).is_err() {
            return false;
        }
        let mut heard = self.heard.lock();
        if heard.newest >= heard.missed
            && self.changed.wait_while_for(&mut heard, |heard| heard.newest < number, self.patience).timed_out()
        {
            heard.missed = number;
        }
        heard.newest >= number
    }
}
