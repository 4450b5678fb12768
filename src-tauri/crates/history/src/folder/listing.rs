//! The names in one folder: from the disk, or from the index where the folder's own stamp shows that they are the same.

use std::borrow::Cow;
use std::fs::{self, DirEntry, File, Metadata};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::index::Index;
use super::stamp::{Stamp, is_coarse, mix_bytes};
use crate::path::{join, within};

/// Elsewhere a file cannot be looked at through its open folder, and recalling would be slower than listing.
const CAN_RECALL: bool = cfg!(target_os = "linux");

pub(super) struct Listing<'a> {
    /// Sorted by name.
    entries: Vec<Entry<'a>>,
    /// Of the folder's stamp and the names; 0 if the stamp proves nothing.
    pub digest: u64,
    /// The open folder, if the names were recalled.
    recalled_in: Option<File>,
}

pub(super) struct Entry<'a> {
    pub name: Cow<'a, [u8]>,
    pub is_dir: bool,
    listed: Option<DirEntry>,
}

impl<'a> Listing<'a> {
    pub fn read(folder: &Path) -> io::Result<Self> {
        // The stamp is from before the listing, so a change during it shows next time.
        let (started, metadata) = (SystemTime::now(), CAN_RECALL.then(|| folder.symlink_metadata()).transpose()?);
        let named = |entry: DirEntry| Entry {
            name: entry.file_name().into_encoded_bytes().into(),
            is_dir: entry.file_type().is_ok_and(|kind| kind.is_dir()),
            listed: Some(entry),
        };
        let mut entries = fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        // A listing made while files are being renamed can hold a name twice.
        entries.dedup_by(|a, b| a.name == b.name);
        let digest = metadata.map_or(0, |metadata| digest(&metadata, started, &entries));
        Ok(Self { entries, digest, recalled_in: None })
    }

    /// The recorded files and folders at `path`, if they are all that `folder` held when it was last listed, and its
    /// stamp is still the same. Making, removing or renaming anything in a folder changes its stamp.
    pub fn recall(folder: &Path, path: &[u8], index: &'a Index) -> Option<Self> {
        let known = index.folders.get(path).filter(|known| CAN_RECALL && known.listing != 0)?;
        let start = join(path, b"").len();
        let inner = within(&index.folders, path).filter_map(|(path, _)| path.get(start..));
        let folders = inner.filter(|name| !name.is_empty() && !name.contains(&b'/')).map(|name| (name, true));
        let names = known.files().map(|(name, _)| (name, false)).chain(folders);
        let mut entries: Vec<_> =
            names.map(|(name, is_dir)| Entry { name: name.into(), is_dir, listed: None }).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let opened = super::read::open(folder).ok()?;
        let digest = digest(&opened.metadata().ok()?, SystemTime::now(), &entries);
        (digest == known.listing).then_some(Self { entries, digest, recalled_in: Some(opened) })
    }

    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    pub fn find(&self, name: &[u8]) -> Option<&Entry<'a>> {
        self.entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok().map(|at| &self.entries[at])
    }

    pub fn stamp(&self, entry: &Entry) -> Option<Stamp> {
        let Some(listed) = &entry.listed else { return Stamp::in_folder(self.recalled_in.as_ref()?, &entry.name) };
        // NTFS brings a listing's sizes and times up to date only when the file is closed.
        let metadata = if cfg!(windows) { listed.path().symlink_metadata() } else { listed.metadata() };
        metadata.ok().map(|metadata| Stamp::of(&metadata))
    }
}

fn digest(folder: &Metadata, listed_at: SystemTime, entries: &[Entry]) -> u64 {
    match Stamp::if_settled(folder, listed_at) {
        // Not every system that writes to a FAT drive keeps the times of its folders.
        stamp if stamp == Stamp::UNKNOWN || is_coarse(folder) => 0,
        stamp => entries.iter().fold(stamp.0, |state, entry| mix_bytes(state ^ u64::from(entry.is_dir), &entry.name)),
    }
}
