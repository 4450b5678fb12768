//! From the paths that history leaves out to the files that may get a spare, at a bounded cost.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    fs::Metadata,
    ops::ControlFlow,
    path::Path,
};

use bstr::ByteSlice;

use super::generated::{ending, is_generated};
use crate::{Look, Place, Rules, Spares, disk, disk::Stamp};

/// Each spared file is looked at before every command, at about 2 µs apiece.
pub(super) const MOST_FILES: usize = 2000;
/// More ignored files than this with one ending, or in one ignored folder, were not made by hand.
const CROWD: usize = 1000;

/// Why something has no spare.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Lack {
    #[error("it does not fit under max_spare_mb")]
    NoRoom,
    #[error("there are too many such files for each to have a spare")]
    TooMany,
    #[error("it could not be copied: {0}")]
    Failed(String),
    #[error("it is only in the cloud, and is not downloaded")]
    Placeholder,
    #[error("it is a repository inside the project, or its data lies outside it")]
    OtherRepository,
    #[error("it is on another drive than Belay's data, so only what no remote has is kept")]
    OnlyUnpushed,
}

/// The files and folders that history leaves out and that may get spares.
#[derive(Clone, Default)]
pub struct Candidates {
    secrets: Vec<Vec<u8>>,
    /// By their ending: how many there are, and the first of them.
    others: HashMap<Vec<u8>, (usize, Vec<Vec<u8>>)>,
    repositories: Vec<Vec<u8>>,
}

impl Candidates {
    pub fn add_secret(&mut self, path: &[u8]) {
        self.secrets.push(path.to_vec());
    }

    /// An ignored path, or a file that is too large for history.
    pub fn add(&mut self, path: &[u8]) {
        if is_generated(path) {
            return;
        }
        match self.others.get_mut(ending(path)) {
            Some((count, paths)) => {
                *count += 1;
                paths.extend((*count <= CROWD).then(|| path.to_vec()));
            }
            None => drop(self.others.insert(ending(path).to_vec(), (1, vec![path.to_vec()]))),
        }
    }

    /// Another repository's data, which gets none.
    pub fn add_repository(&mut self, path: &[u8]) {
        self.repositories.push(path.to_vec());
    }
}

#[derive(Default)]
pub(super) struct Found {
    pub files: BTreeMap<Place, Metadata>,
    pub lacks: Vec<(Vec<u8>, Lack)>,
    /// The folders that were not gone through, and the endings that were passed over.
    unlisted: BTreeSet<Vec<u8>>,
    crowds: BTreeSet<Vec<u8>>,
}

impl Found {
    /// Whether a file is missing from `files` only because there were too many around it.
    pub fn passed_over(&self, path: &[u8]) -> bool {
        self.crowds.contains(ending(path))
            || path.find_iter("/").map(|end| &path[..end]).chain([path]).any(|above| self.unlisted.contains(above))
    }
}

impl Spares {
    pub(super) fn find(&mut self, candidates: Candidates, rules: &Rules, look: Look) -> Found {
        let mut found = Found::default();
        found.lacks.extend(candidates.repositories.into_iter().map(|path| (path, Lack::OtherRepository)));
        let mut kinds: Vec<_> = candidates.others.into_iter().collect();
        // The rarer its kind, the likelier that a person made it.
        kinds.sort_by(|a, b| (a.1.0, &a.0).cmp(&(b.1.0, &b.0)));
        let mut tops = candidates.secrets;
        for (ending, (count, mut paths)) in kinds {
            if count > CROWD {
                found
                    .lacks
                    .push((if ending.is_empty() { b"*".into() } else { [b"*.", &ending[..]].concat() }, Lack::TooMany));
                found.crowds.insert(ending);
                // Folders are among the names with no ending, and lie near the top.
                paths.retain(|path| !path.contains(&b'/') && self::ending(path).is_empty());
            }
            tops.extend(paths);
        }
        let was_crowded = std::mem::take(&mut self.crowded);
        self.walked.clear();
        let mut looks_left = 2 * MOST_FILES;
        for top in tops {
            let (mut files, mut folders, mut looks) = (Vec::new(), Vec::new(), 0);
            let is_skipped = looks_left == 0 || (look == Look::Step && was_crowded.contains(&top));
            let is_whole = !is_skipped
                && walk(&self.root, &top, &|path, on_disk| is_wanted(rules, path, on_disk), &mut |path, metadata| {
                    looks += 1;
                    if metadata.is_dir() {
                        folders.push((self.root.join(path.to_path_lossy()), Stamp::if_settled(&metadata)));
                    } else {
                        files.push((path.to_vec(), metadata));
                    }
                    if looks > CROWD { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
            if is_whole {
                looks_left = looks_left.saturating_sub(looks);
            } else {
                // A secret that is put among so many is most likely put at their top.
                folders.truncate(1);
                files.retain(|(path, _)| (rules.is_secret)(path));
                self.crowded.extend((looks_left > 0).then(|| top.clone()));
                found.lacks.push((top.clone(), Lack::TooMany));
                found.unlisted.insert(top);
            }
            self.walked.extend(folders);
            found.files.extend(files.into_iter().map(|(path, metadata)| (Place::Inside(path.into()), metadata)));
        }
        found
    }
}

/// `folder` is where it is on the disk, if it is one.
fn is_wanted(rules: &Rules, path: &[u8], folder: Option<&Path>) -> bool {
    !is_disposable_path(rules, path, folder) && !(rules.is_barred)(path, folder.is_some())
}

/// Dependencies, caches and build output.
pub(super) fn is_disposable_path(rules: &Rules, path: &[u8], folder: Option<&Path>) -> bool {
    folder.is_some_and(rules.is_dependency) || (is_generated(path) && !(rules.is_secret)(path))
}

/// Shows `visit` each wanted file, link and folder at or under `top`, the shallow ones first. False if it broke off.
pub(super) fn walk(
    root: &Path,
    top: &[u8],
    is_wanted: &dyn Fn(&[u8], Option<&Path>) -> bool,
    visit: &mut dyn FnMut(&[u8], Metadata) -> ControlFlow<()>,
) -> bool {
    let mut waiting = VecDeque::from([top.to_vec()]);
    while let Some(path) = waiting.pop_front() {
        let on_disk = root.join(path.to_path_lossy());
        let Ok(metadata) = on_disk.symlink_metadata() else { continue };
        let is_folder = metadata.is_dir();
        if !(is_folder || metadata.is_file() || metadata.is_symlink())
            || !is_wanted(&path, is_folder.then_some(&on_disk))
        {
            continue;
        }
        let is_here = !belay_system::is_placeholder(&metadata);
        if visit(&path, metadata).is_break() {
            return false;
        }
        if is_folder && is_here {
            let inner =
                disk::entries(&on_disk).map(|entry| [&path, &b"/"[..], entry.file_name().as_encoded_bytes()].concat());
            // Build output is known by its name, and costs no look at the disk.
            waiting.extend(inner.filter(|path| !is_generated(path) || is_wanted(path, None)));
        }
    }
    true
}
