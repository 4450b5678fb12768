use std::collections::BTreeMap;
use std::ops::Range;

use super::stamp::Stamp;
use crate::path::{join, split, with_folders};
use crate::{Change, Reason, Version};

/// The files of the newest snapshot, with what is needed to tell without reading them that they are unchanged.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Index {
    /// Every recorded folder by its path, the root and empty ones too.
    pub folders: BTreeMap<Vec<u8>, Folder>,
    /// What exists and is not recorded as it is. A folder stands for all that it holds.
    pub left_out: BTreeMap<Vec<u8>, Reason>,
    /// The device that the root was last seen on.
    pub device: u64,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Folder {
    /// A digest of the rules that its files were admitted under; 0 if unknown.
    pub rules: u64,
    /// A digest of its stamp and of all the names in it, when it was last listed; 0 if unknown.
    pub listing: u64,
    /// Sorted by name, each with the place of its name in `names`.
    files: Vec<(Range<u32>, Known)>,
    /// One allocation for each name would double the index, and pin the pages that a scan has freed around them.
    names: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Known {
    pub version: Version,
    pub stamp: Stamp,
    /// Recorded only because git tracks it, which can end without any rule changing.
    pub is_exception: bool,
}

impl Folder {
    fn name(&self, place: &Range<u32>) -> &[u8] {
        &self.names[place.start as usize..place.end as usize]
    }

    fn position(&self, name: &[u8]) -> Result<usize, usize> {
        self.files.binary_search_by(|(place, _)| self.name(place).cmp(name))
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (&[u8], &Known)> {
        self.files.iter().map(|(place, known)| (self.name(place), known))
    }

    pub fn set(&mut self, name: &[u8], known: Option<Known>) {
        match (self.position(name), known) {
            (Ok(at), Some(known)) => self.files[at].1 = known,
            (Ok(at), None) => {
                let (gone, _) = self.files.remove(at);
                self.names.drain(gone.start as usize..gone.end as usize);
                self.move_names(at, |place| place - name.len() as u32);
            }
            (Err(at), Some(known)) => {
                let start = self.files.get(at).map_or(self.names.len() as u32, |(next, _)| next.start);
                self.names.splice(start as usize..start as usize, name.iter().copied());
                self.move_names(at, |place| place + name.len() as u32);
                self.files.insert(at, (start..start + name.len() as u32, known));
            }
            (Err(_), None) => {}
        }
    }

    /// Adds a file whose name comes after all others.
    pub fn push(&mut self, name: &[u8], known: Known) {
        let start = self.names.len() as u32;
        self.names.extend(name);
        self.files.push((start..self.names.len() as u32, known));
    }

    fn move_names(&mut self, from: usize, moved: impl Fn(u32) -> u32) {
        self.files[from..].iter_mut().for_each(|(place, _)| *place = moved(place.start)..moved(place.end));
    }

    pub fn shrink_to_fit(&mut self) {
        self.files.shrink_to_fit();
        self.names.shrink_to_fit();
    }

    pub fn file(&self, name: &[u8]) -> Option<&Known> {
        self.position(name).ok().map(|at| &self.files[at].1)
    }
}

impl Index {
    pub fn file(&self, path: &[u8]) -> Option<&Known> {
        let (folder, name) = split(path);
        self.folders.get(folder)?.file(name)
    }

    pub fn files(&self) -> impl Iterator<Item = (Vec<u8>, Version)> {
        self.folders
            .iter()
            .flat_map(|(path, folder)| folder.files().map(|(name, known)| (join(path, name), known.version)))
    }

    pub fn len(&self) -> usize {
        self.folders.values().map(|folder| folder.files.len()).sum()
    }

    /// Makes the next scan read the file at `path`, if there is one.
    pub fn distrust(&mut self, path: &[u8]) {
        if let Some(known) = self.file(path).copied() {
            self.set(path, Some(Known { stamp: Stamp::UNKNOWN, ..known }));
        }
    }

    pub fn set(&mut self, path: &[u8], known: Option<Known>) {
        let (parent, name) = split(path);
        if known.is_some() && !self.folders.contains_key(parent) {
            for folder in with_folders(parent).chain([&b""[..]]) {
                self.folders.entry(folder.to_vec()).or_default();
            }
        }
        if let Some(folder) = self.folders.get_mut(parent) {
            folder.set(name, known);
        }
    }

    /// Takes in changes that were not seen on disk. Their files are judged and read again.
    pub fn follow(&mut self, changes: &[Change]) {
        for change in changes {
            let known = change.new.map(|version| Known { version, stamp: Stamp::UNKNOWN, is_exception: true });
            self.set(change.path.as_bytes(), known);
        }
    }

    /// Why `path`, or a folder above it, is left out.
    pub fn reason(&self, path: &[u8]) -> Option<&Reason> {
        with_folders(path).find_map(|path| self.left_out.get(path))
    }
}
