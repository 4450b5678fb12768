use std::collections::BTreeMap;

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
    /// Sorted by name.
    pub files: Vec<(Box<[u8]>, Known)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Known {
    pub version: Version,
    pub stamp: Stamp,
    /// Recorded only because git tracks it, which can end without any rule changing.
    pub is_exception: bool,
}

impl Folder {
    fn position(&self, name: &[u8]) -> Result<usize, usize> {
        self.files.binary_search_by(|(other, _)| (**other).cmp(name))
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
            .flat_map(|(path, folder)| folder.files.iter().map(|(name, known)| (join(path, name), known.version)))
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
        let Some(folder) = self.folders.get_mut(parent) else { return };
        match (folder.position(name), known) {
            (Ok(at), Some(known)) => folder.files[at].1 = known,
            (Ok(at), None) => drop(folder.files.remove(at)),
            (Err(at), Some(known)) => folder.files.insert(at, (name.into(), known)),
            (Err(_), None) => {}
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
