//! Hands each of the system's events to the recorders whose folders it lies in.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use notify::EventKind;
use notify::event::ModifyKind;
use parking_lot::RwLock;

use super::WatchMode;
use super::inbox::Inbox;
use super::markers::Markers;
use crate::folder::spelling::Spelling;
use crate::hidden::is_git_data;
use crate::path::split;

pub(super) struct Routes {
    pub mode: WatchMode,
    pub markers: Markers,
    pub all: RwLock<Vec<Arc<Route>>>,
    pub on_delivery: RwLock<Option<Box<dyn Fn() + Send + Sync>>>,
    panics: AtomicU64,
}

/// The way to one recorder.
pub(super) struct Route {
    pub root: PathBuf,
    pub inbox: Arc<Inbox>,
    /// Digests of the folders whose events it wants, where one watch reports the whole tree.
    folders: RwLock<HashSet<u64>>,
}

impl Route {
    pub fn new(root: PathBuf, inbox: Arc<Inbox>) -> Arc<Self> {
        Arc::new(Self { root, inbox, folders: RwLock::default() })
    }

    /// What its watch is registered under. Windows names nothing else when that watch overflows.
    pub fn key(&self) -> u64 {
        Spelling::EXACT.digest(self.root.as_os_str().as_encoded_bytes())
    }

    /// The root starts the list afresh, since all else is then named again before it is listed.
    pub fn want(&self, folders: &[&[u8]]) {
        let mut wanted = self.folders.write();
        if folders.contains(&&b""[..]) {
            wanted.clear();
        }
        wanted.extend(folders.iter().map(|folder| Spelling::LOOSE.digest(folder)));
    }

    /// Where in the root to look after an event at `path`, if anywhere.
    fn place_of(&self, path: &Path, mode: WatchMode) -> Option<Vec<u8>> {
        let names = path.strip_prefix(&self.root).ok()?.iter().map(std::ffi::OsStr::as_encoded_bytes);
        let names: Vec<_> = names.take_while(|name| mode == WatchMode::Folders || !may_be_short_name(name)).collect();
        let place = names.join(&b'/');
        let is_wanted = match mode {
            WatchMode::Folders => !names.iter().rev().skip(1).any(|name| is_git_data(name)),
            _ => self.folders.read().contains(&Spelling::LOOSE.digest(split(&place).0)),
        };
        is_wanted.then_some(place)
    }
}

/// Windows may report a path by names such as `PROGRA~1`, which no listing has.
fn may_be_short_name(name: &[u8]) -> bool {
    name.len() <= 12
        && name.windows(2).any(|pair| pair[0] == b'~' && pair[1].is_ascii_digit())
        && !name.iter().any(u8::is_ascii_lowercase)
}

impl Routes {
    pub fn new(marker_dir: &Path, mode: WatchMode) -> Self {
        let (all, on_delivery, panics) = Default::default();
        Self { mode, markers: Markers::new(marker_dir, mode), all, on_delivery, panics }
    }

    pub fn panics(&self) -> u64 {
        self.panics.load(Ordering::SeqCst)
    }

    /// Wakes every recorder. Each finds the count changed, subscribes again and scans for what it missed.
    pub fn note_panic(&self) {
        self.panics.fetch_add(1, Ordering::SeqCst);
        self.note_gap(&[], None);
    }

    pub fn deliver(&self, event: notify::Result<notify::Event>) {
        self.on_delivery.read().iter().for_each(|hook| hook());
        match event {
            Err(error) => self.note_gap(&error.paths, error.user_data()),
            // FSEvents gives a reason when it has dropped events from the whole stream, whatever path it names.
            Ok(event) if event.need_rescan() && event.info().is_some() => self.note_gap(&[], None),
            Ok(event) if event.need_rescan() => self.note_gap(&event.paths, event.user_data()),
            Ok(event) => {
                // Windows also reports the folder around each change, which would have all of it scanned.
                let may_be_echo = cfg!(windows) && event.kind == EventKind::Modify(ModifyKind::Any);
                for path in event.paths.iter().filter(|path| !self.markers.hear(path)) {
                    for route in self.all.read().iter() {
                        if let Some(place) = route.place_of(path, self.mode)
                            && !(may_be_echo && path.is_dir())
                        {
                            route.inbox.add(Some(place));
                        }
                    }
                }
            }
        }
    }

    /// Events were lost under `paths`, or else by the watch with this key, or else anywhere.
    fn note_gap(&self, paths: &[PathBuf], key: Option<u64>) {
        for route in self.all.read().iter() {
            let is_wholly_lost = match paths {
                [] => key.is_none_or(|key| key == route.key()),
                paths => paths.iter().any(|path| route.root.starts_with(path)),
            };
            if is_wholly_lost {
                route.inbox.add(None);
            } else {
                let places = paths.iter().filter_map(|path| route.place_of(path, self.mode));
                places.for_each(|place| route.inbox.add(Some(place)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use notify::Event;
    use notify::event::Flag;

    use super::*;

    /// What the projects `one` and `two`, which record their roots and `src`, hear of an event. `*` is a gap.
    fn heard_of(event: impl FnOnce(&Route) -> Event) -> [String; 2] {
        let markers = tempfile::tempdir().unwrap();
        let routes = Routes::new(markers.path(), WatchMode::Tree);
        let projects = ["/one", "/two"].map(|root| Route::new(root.into(), Arc::default()));
        projects.iter().for_each(|route| route.want(&[b"", b"src"]));
        routes.all.write().extend(projects.clone());
        routes.deliver(Ok(event(&projects[0])));
        projects.map(|route| {
            let dirty = route.inbox.take();
            let paths = dirty.paths.iter().map(|path| format!("/{}", String::from_utf8_lossy(path)));
            paths.chain(dirty.has_gap.then(|| "*".to_owned())).collect()
        })
    }

    fn change_at(path: &str) -> [String; 2] {
        heard_of(|_| Event::new(EventKind::Any).add_path(path.into()))
    }

    fn overflow() -> Event {
        Event::new(EventKind::Other).set_flag(Flag::Rescan)
    }

    #[test]
    fn only_what_happens_in_a_recorded_folder_is_passed_on() {
        assert_eq!(change_at("/one/src/a"), ["/src/a", ""]);
        assert_eq!(change_at("/one/node_modules"), ["/node_modules", ""]);
        assert_eq!(change_at("/one/node_modules/p/index.js"), ["", ""]);
        assert_eq!(change_at("/one/.git/index"), ["", ""]);
    }

    #[test]
    fn another_spelling_of_a_folder_is_passed_on() {
        assert_eq!(change_at("/one/SRC/a"), ["/SRC/a", ""]);
        assert_eq!(change_at("/one/src/LONGFO~1/a"), ["/src", ""]);
    }

    #[test]
    fn lost_events_have_only_those_scanned_that_they_were_for() {
        assert_eq!(heard_of(|one| overflow().set_user_data(one.key())), ["*", ""]);
        assert_eq!(heard_of(|_| overflow().add_path("/one/src".into())), ["/src", ""]);
        assert_eq!(heard_of(|_| overflow().add_path("/one/node_modules/p".into())), ["", ""]);
        assert_eq!(heard_of(|_| overflow().add_path("/".into())), ["*", "*"]);
        assert_eq!(heard_of(|_| overflow().add_path("/one".into()).set_info("rescan: kernel dropped")), ["*", "*"]);
        assert_eq!(heard_of(|_| overflow()), ["*", "*"]);
    }
}
