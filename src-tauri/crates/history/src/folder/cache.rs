//! What a restart need not find out again: the index, and the paths that the project's git tracks. Both are only
//! caches. A stale index is brought up to date from the trees; stale paths and any damaged file are dropped.

use std::io::Write;

use git2::Oid;

use super::index::{Index, Known};
use super::stamp::Stamp;
use crate::error::During;
use crate::store::durable;
use crate::{BlobId, Mode, Reason, Result, Store, Version};

pub(crate) const FILE: &str = "stat-cache";
const MAGIC: &[u8] = b"belay stat cache 1\n";
const TRACKED_FILE: &str = "tracked-cache";
const TRACKED_MAGIC: &[u8] = b"belay tracked cache 1\n";
const MODES: [Mode; 3] = [Mode::File, Mode::Executable, Mode::Link];

impl Index {
    /// The index of `tree`, with all that the cache still knows about its files.
    pub fn load(store: &Store, tree: Option<Oid>) -> Result<Self> {
        let Some(tree) = tree else { return Ok(Self::default()) };
        let cached = Self::cached(store);
        let (mut index, changes) =
            match cached.and_then(|(old, index)| Some((index, store.diff(Some(old), tree).ok()?))) {
                Some(usable) => usable,
                None => (Self::default(), store.diff(None, tree)?),
            };
        index.follow(&changes);
        Ok(index)
    }

    /// The index as it was last saved, and the tree that it described.
    pub fn cached(store: &Store) -> Option<(Oid, Self)> {
        decode(&std::fs::read(store.own_file(FILE)).ok()?)
    }

    pub fn save(&self, store: &Store, tree: Oid) -> Result<()> {
        write(store, FILE, &self.encode(tree))
    }

    /// Allocates it afresh. After a large scan it lies among what that has freed, and keeps those pages in use.
    pub fn repack(&mut self) {
        let bytes = self.encode(Oid::ZERO_SHA1);
        let reasons: Vec<_> = std::mem::take(self).left_out.into_values().collect();
        (_, *self) = decode(&bytes).expect("it was just encoded");
        self.left_out.values_mut().zip(reasons).for_each(|(place, reason)| *place = reason);
    }

    fn encode(&self, tree: Oid) -> Vec<u8> {
        fn count(bytes: &mut Vec<u8>, count: usize) {
            bytes.extend((count as u32).to_le_bytes());
        }
        fn text(bytes: &mut Vec<u8>, text: &[u8]) {
            count(bytes, text.len());
            bytes.extend(text);
        }
        let mut bytes = [MAGIC, tree.as_bytes(), &self.device.to_le_bytes()].concat();
        count(&mut bytes, self.folders.len());
        for (path, folder) in &self.folders {
            text(&mut bytes, path);
            bytes.extend(folder.rules.to_le_bytes());
            count(&mut bytes, folder.files().len());
            for (name, known) in folder.files() {
                text(&mut bytes, name);
                bytes.extend([known.version.mode as u8, known.is_exception.into()]);
                bytes.extend(known.version.blob.as_bytes());
                bytes.extend(known.stamp.0.to_le_bytes());
            }
        }
        count(&mut bytes, self.left_out.len());
        self.left_out.keys().for_each(|path| text(&mut bytes, path));
        self.folders.values().for_each(|folder| bytes.extend(folder.listing.to_le_bytes()));
        sealed(bytes)
    }
}

/// The packed paths that were saved under this digest of git's index.
pub(super) fn load_tracked(store: &Store, digest: u64) -> Option<Vec<u8>> {
    let bytes = std::fs::read(store.own_file(TRACKED_FILE)).ok()?;
    Some(unsealed(&bytes)?.strip_prefix(TRACKED_MAGIC)?.strip_prefix(&digest.to_le_bytes())?.to_vec())
}

pub(super) fn save_tracked(store: &Store, digest: u64, packed: &[u8]) -> Result<()> {
    write(store, TRACKED_FILE, &sealed([TRACKED_MAGIC, &digest.to_le_bytes(), packed].concat()))
}

fn write(store: &Store, name: &str, bytes: &[u8]) -> Result<()> {
    let (path, mut file) = (store.own_file(name), durable::temporary_in(&store.own_file(""))?);
    file.write_all(bytes).during("write", &path)?;
    durable::rename(file, &path)
}

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn unsealed(bytes: &[u8]) -> Option<&[u8]> {
    let (bytes, crc) = bytes.split_last_chunk()?;
    (crc32fast::hash(bytes).to_le_bytes() == *crc).then_some(bytes)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn count(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(self.array()?) as usize)
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.0.split_off(..length)
    }
}

fn decode(bytes: &[u8]) -> Option<(Oid, Index)> {
    let mut reader = Reader(unsealed(bytes)?.strip_prefix(MAGIC)?);
    let tree = Oid::from_bytes(&reader.array::<20>()?).ok()?;
    let mut index = Index { device: u64::from_le_bytes(reader.array()?), ..Index::default() };
    for _ in 0..reader.count()? {
        let folder = index.folders.entry(reader.text()?.to_vec()).or_default();
        folder.rules = u64::from_le_bytes(reader.array()?);
        for _ in 0..reader.count()? {
            let (name, [mode, is_exception]) = (reader.text()?, reader.array()?);
            let version = Version { mode: *MODES.get(usize::from(mode))?, blob: BlobId::from_bytes(reader.array()?) };
            let stamp = Stamp(u64::from_le_bytes(reader.array()?));
            folder.push(name, Known { version, stamp, is_exception: is_exception == 1 });
        }
        folder.shrink_to_fit();
    }
    // The first scan finds the real reasons.
    let left_out = (0..reader.count()?).map(|_| Some((reader.text()?.to_vec(), Reason::Ignored)));
    index.left_out = left_out.collect::<Option<_>>()?;
    // An earlier Belay's cache ends before these.
    index.folders.values_mut().for_each(|folder| folder.listing = reader.array().map_or(0, u64::from_le_bytes));
    Some((tree, index))
}
