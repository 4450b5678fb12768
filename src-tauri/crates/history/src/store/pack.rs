//! Writing git's pack and index files (version 2), for batches too large to flush object by object.

use std::cell::RefCell;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid};
use libdeflater::{CompressionLvl, Compressor};
use sha1::{Digest, Sha1};
use tempfile::NamedTempFile;

use super::durable;
use crate::Result;
use crate::error::During;

const INDEX_HEADER: &[u8] = b"\xfftOc\0\0\0\x02";
const PACK_HEADER: &[u8] = b"PACK\0\0\0\x02";
/// An index entry at or past this offset points into a table of 64-bit offsets.
const LARGE_OFFSET: u64 = 1 << 31;
const BUFFER: usize = 1 << 20;

thread_local! {
    static COMPRESSOR: RefCell<Compressor> = RefCell::new(Compressor::new(CompressionLvl::new(1).expect("a valid level")));
}

/// An object as a pack holds it. Making one is the slow part, and needs no lock.
pub(crate) struct Packed {
    id: Oid,
    bytes: Vec<u8>,
    crc: u32,
}

impl Packed {
    pub fn new(id: Oid, kind: ObjectType, content: &[u8]) -> Self {
        let code: u8 = match kind {
            ObjectType::Commit => 1,
            ObjectType::Tree => 2,
            ObjectType::Tag => 4,
            ObjectType::Blob | ObjectType::Any => 3,
        };
        let mut bytes = vec![code << 4 | (content.len() & 0xf) as u8];
        let mut size = content.len() >> 4;
        while size > 0 {
            *bytes.last_mut().expect("the header has a byte") |= 0x80;
            bytes.push((size & 0x7f) as u8);
            size >>= 7;
        }
        let header = bytes.len();
        COMPRESSOR.with_borrow_mut(|compressor| {
            bytes.resize(header + compressor.zlib_compress_bound(content.len()), 0);
            let length = compressor.zlib_compress(content, &mut bytes[header..]).expect("the bound is enough");
            bytes.truncate(header + length);
        });
        Self { id, crc: crc32fast::hash(&bytes), bytes }
    }
}

pub(crate) struct PackWriter {
    folder: PathBuf,
    file: BufWriter<NamedTempFile>,
    length: u64,
    entries: Vec<(Oid, u32, u64)>,
}

impl PackWriter {
    pub fn create(folder: PathBuf) -> Result<Self> {
        let mut file = BufWriter::with_capacity(BUFFER, durable::temporary_in(&folder)?);
        let header = [PACK_HEADER, &[0; 4]].concat();
        file.write_all(&header).during("write a pack in", &folder)?;
        Ok(Self { folder, file, length: header.len() as u64, entries: Vec::new() })
    }

    pub fn append(&mut self, object: &Packed) -> Result<()> {
        self.file.write_all(&object.bytes).during("write a pack in", &self.folder)?;
        self.entries.push((object.id, object.crc, self.length));
        self.length += object.bytes.len() as u64;
        Ok(())
    }

    /// Puts the pack in place, durably. Git sees it once its index appears, which is last.
    pub fn finish(mut self) -> Result<()> {
        let folder = &self.folder;
        let mut file =
            self.file.into_inner().map_err(io::IntoInnerError::into_error).during("write a pack in", folder)?;
        let checksum = seal(&mut file, self.entries.len() as u32).during("write a pack in", folder)?;
        let path = folder.join(format!("pack-{}.pack", Oid::from_bytes(&checksum)?));
        durable::rename(file, &path)?;
        self.entries.sort_unstable();
        durable::replace(&path.with_extension("idx"), &index(&self.entries, &checksum))
    }
}

/// The header's count is known only at the end, so the checksum takes a pass of its own.
fn seal(file: &mut NamedTempFile, count: u32) -> io::Result<[u8; 20]> {
    file.seek(io::SeekFrom::Start(PACK_HEADER.len() as u64))?;
    file.write_all(&count.to_be_bytes())?;
    file.rewind()?;
    let checksum = checksum(&mut *file)?;
    file.write_all(&checksum)?;
    file.as_file().sync_all()?;
    Ok(checksum)
}

fn checksum(mut content: impl Read) -> io::Result<[u8; 20]> {
    let (mut hasher, mut buffer) = (Sha1::new(), vec![0; BUFFER]);
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().into()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

fn index(sorted: &[(Oid, u32, u64)], pack_checksum: &[u8]) -> Vec<u8> {
    let mut bytes = INDEX_HEADER.to_vec();
    for first in 0..=u8::MAX {
        bytes.extend((sorted.partition_point(|(id, ..)| id.as_bytes()[0] <= first) as u32).to_be_bytes());
    }
    bytes.extend(sorted.iter().flat_map(|(id, ..)| id.as_bytes()));
    bytes.extend(sorted.iter().flat_map(|(_, crc, _)| crc.to_be_bytes()));
    let mut large = Vec::new();
    for &(.., offset) in sorted {
        let mut entry = offset;
        if offset >= LARGE_OFFSET {
            entry = LARGE_OFFSET | (large.len() / 8) as u64;
            large.extend(offset.to_be_bytes());
        }
        bytes.extend((entry as u32).to_be_bytes());
    }
    bytes.extend(large);
    bytes.extend(pack_checksum);
    bytes.extend(Sha1::digest(&bytes));
    bytes
}

/// The objects that a pack's index lists, or `None` if it is not an index.
pub(crate) fn listed(index: &[u8]) -> Option<Vec<Oid>> {
    let (fan_out, ids) = index.strip_prefix(INDEX_HEADER)?.split_at_checked(256 * 4)?;
    let count = u32::from_be_bytes(*fan_out.last_chunk()?) as usize;
    ids.get(..count * 20)?.chunks(20).map(|id| Oid::from_bytes(id).ok()).collect()
}

/// Whether a pack or an index still matches the checksum that ends it.
pub(crate) fn is_intact(path: &Path) -> Result<bool> {
    let check = || {
        let mut file = std::fs::File::open(path)?;
        let Some(length) = file.metadata()?.len().checked_sub(20) else { return Ok(false) };
        let (actual, mut stated) = (checksum((&mut file).take(length))?, [0; 20]);
        file.read_exact(&mut stated)?;
        Ok(actual == stated)
    };
    check().during("read", path)
}
