//! A scratch copy of the project that can be turned into any snapshot.
//!
//! What history does not record, such as `node_modules`, is copied in and never linked: tests write caches there.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use belay_gate::Stop;
use belay_history::{Entry, Hidden, Mode, RepoPath, SnapshotId, Store, Version};
use bstr::ByteSlice;

use super::leaks;
use crate::{Error, Result};

/// Enough for the dependencies of a large project. Beyond it lie data sets, which could fill the disk.
const MOST_COPIED: u64 = 4 << 30;
/// Python and some build tools compare file times in whole seconds, and would reuse what an earlier step compiled.
const TIME_STEP: Duration = Duration::from_secs(1);

/// Marks of a cache, and of a build folder whose absolute paths would build from the live folder and into it.
const NOT_PORTABLE: &[&str] = &["CACHEDIR.TAG", "CMakeCache.txt", "build.ninja"];

pub(super) struct Copy<'a> {
    pub root: PathBuf,
    live: &'a Path,
    store: &'a Store,
    hidden: &'a Hidden,
    stop: &'a Stop,
    /// Each file of the present snapshot, with the size and time that it had once written.
    written: HashMap<RepoPath, (Version, Option<(u64, SystemTime)>)>,
    clock: SystemTime,
    /// Links and editable installs that led into the live folder, and now lead into the copy.
    pub redirected: Vec<PathBuf>,
    /// What was too large or unreadable.
    pub missing: Vec<PathBuf>,
}

impl<'a> Copy<'a> {
    pub fn new(root: PathBuf, live: &'a Path, store: &'a Store, hidden: &'a Hidden, stop: &'a Stop) -> Self {
        let (written, redirected, missing) = Default::default();
        Self { root, live, store, hidden, stop, written, clock: SystemTime::UNIX_EPOCH, redirected, missing }
    }

    /// Copies what lies in the live folder but not in the snapshot `now`.
    pub fn bring_unrecorded(&mut self, now: SnapshotId) -> Result<()> {
        let files: HashSet<_> = self.store.files(now, None)?.iter().map(|entry| entry.path.to_path()).collect();
        let folders: HashSet<_> = files.iter().flat_map(|file| file.ancestors().skip(1)).chain(["".as_ref()]).collect();
        let mut unrecorded = Vec::new();
        for folder in &folders {
            let inside = fs::read_dir(self.live.join(folder)).into_iter().flatten().flatten();
            let inside = inside.map(|entry| folder.join(entry.file_name()));
            unrecorded.extend(inside.filter(|path| !files.contains(path) && !folders.contains(path.as_path())));
        }
        let mut listed: Vec<_> = unrecorded.into_iter().map(|path| (self.list(&path, false), path)).collect();
        listed.sort_by_cached_key(|(files, _)| files.iter().map(|(_, size)| size).sum::<u64>());
        let mut room = MOST_COPIED;
        for (files, top) in listed {
            let Some(left) = room.checked_sub(files.iter().map(|(_, size)| size).sum()) else {
                self.missing.push(top);
                continue;
            };
            room = left;
            for (path, _) in files.iter().take_while(|_| !self.stop.is_stopped()) {
                match self.bring(path) {
                    Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => {
                        self.missing.push(path.clone());
                    }
                    result => result.map_err(Error::file("copy", &self.live.join(path)))?,
                }
            }
        }
        Ok(())
    }

    /// The files and links worth copying at or under `path`, with their sizes.
    fn list(&self, path: &Path, in_dependencies: bool) -> Vec<(PathBuf, u64)> {
        let full = self.live.join(path);
        let (Ok(found), Ok(name)) = (full.symlink_metadata(), RepoPath::from_path(path)) else { return Vec::new() };
        // Packages bring certificates of their own, which only look like secrets.
        if !in_dependencies && self.hidden.reason(name.as_bytes(), found.is_dir()).is_some() {
            return Vec::new();
        }
        if !found.is_dir() {
            return Vec::from_iter((found.is_file() || found.is_symlink()).then(|| (path.to_owned(), found.len())));
        }
        let holds_dependencies = name.file_name() == b"node_modules" || full.join("pyvenv.cfg").exists();
        let is_cache = name.file_name() == b"__pycache__" || NOT_PORTABLE.iter().any(|mark| full.join(mark).exists());
        if (is_cache && !holds_dependencies && !in_dependencies) || self.stop.is_stopped() {
            return Vec::new();
        }
        let inside = fs::read_dir(&full).into_iter().flatten().flatten();
        inside
            .flat_map(|entry| self.list(&path.join(entry.file_name()), in_dependencies || holds_dependencies))
            .collect()
    }

    fn bring(&mut self, path: &Path) -> io::Result<()> {
        let (from, to) = (self.live.join(path), self.make_room(path)?);
        if from.is_symlink() {
            return self.link(path, &fs::read_link(from)?);
        }
        fs::copy(from, &to)?;
        if leaks::redirect(&to, self.live, &self.root)? {
            self.redirected.push(path.to_owned());
        }
        Ok(())
    }

    /// Makes the recorded files those of `snapshot`, also where a command changed them. Other files stay, as in
    /// `git bisect`, so that builds remain incremental.
    pub fn check_out(&mut self, snapshot: SnapshotId) -> Result<()> {
        let mut files = self.store.files(snapshot, None)?;
        files.retain(|entry| self.hidden.reason(entry.path.as_bytes(), false).is_none());
        let wanted: HashSet<_> = files.iter().map(|entry| &entry.path).collect();
        let gone: Vec<_> = self.written.extract_if(|path, _| !wanted.contains(path)).collect();
        for (path, _) in gone {
            let full = self.make_room(&path.to_path()).map_err(Error::file("remove", &path.to_path()))?;
            // An empty folder would still be a package to Python.
            let _ = full.ancestors().skip(1).take_while(|folder| *folder != self.root).try_for_each(fs::remove_dir);
        }
        self.clock = SystemTime::now().max(self.clock + TIME_STEP);
        for entry in files.iter().take_while(|_| !self.stop.is_stopped()) {
            let full = self.root.join(entry.path.to_path());
            if self.written.get(&entry.path) != Some(&(entry.version(), stamp(&full))) {
                self.write(entry, &self.store.blob(entry.blob)?).map_err(Error::file("write", &full))?;
                self.written.insert(entry.path.clone(), (entry.version(), stamp(&full)));
            }
        }
        Ok(())
    }

    fn write(&mut self, entry: &Entry, content: &[u8]) -> io::Result<()> {
        let path = entry.path.to_path();
        let full = self.make_room(&path)?;
        if entry.mode == Mode::Link {
            return self.link(&path, &content.to_path_lossy());
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if entry.mode == Mode::Executable { 0o755 } else { 0o644 },
        );
        let mut file = options.write(true).create_new(true).open(full)?;
        file.write_all(content)?;
        file.set_modified(self.clock)
    }

    /// Clears `path`, and makes every folder above it a real one, so that nothing is written through a link.
    fn make_room(&self, path: &Path) -> io::Result<PathBuf> {
        let mut full = self.root.clone();
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            full.push(part);
            let is_last = parts.peek().is_none();
            match full.symlink_metadata() {
                Ok(found) if found.is_dir() && !is_last => continue,
                Ok(found) if found.is_dir() => fs::remove_dir_all(&full)?,
                // Windows removes a link to a folder as a folder.
                Ok(_) => fs::remove_file(&full).or_else(|_| fs::remove_dir(&full))?,
                Err(_) => {}
            }
            if !is_last {
                fs::create_dir(&full)?;
            }
        }
        Ok(full)
    }

    /// Makes a link that leads to the copy where the original leads into the live folder, and else to the same place.
    fn link(&mut self, path: &Path, target: &Path) -> io::Result<()> {
        let mut leads_to = self.live.join(path);
        leads_to.pop();
        for part in dunce::simplified(target).components() {
            match part {
                Component::ParentDir => drop(leads_to.pop()),
                Component::CurDir => {}
                part => leads_to.push(part),
            }
        }
        // It may also come back by way of a link outside, as after `npm link`.
        if !leads_to.starts_with(self.live) {
            leads_to =
                dunce::canonicalize(&leads_to).ok().filter(|real| real.starts_with(self.live)).unwrap_or(leads_to);
        }
        let new_target = match leads_to.strip_prefix(self.live) {
            Ok(inside) => {
                self.redirected.extend(target.is_absolute().then(|| path.to_owned()));
                self.root.join(inside)
            }
            Err(_) => leads_to.clone(),
        };
        let link = self.root.join(path);
        #[cfg(unix)]
        return std::os::unix::fs::symlink(new_target, link);
        #[cfg(windows)]
        if leads_to.is_dir() {
            std::os::windows::fs::symlink_dir(new_target, link)
        } else {
            std::os::windows::fs::symlink_file(new_target, link)
        }
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let found = path.symlink_metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}
