//! Reading objects through libgit2.

use std::path::PathBuf;
use std::sync::Once;

use git2::{ConfigLevel, ObjectType, Oid, Repository};
use sha1::{Digest, Sha1};

use super::Store;
use crate::{BlobId, Error, Result};

/// Open handles on the repository. Each serves one thread at a time.
#[derive(Default)]
pub(super) struct Handles {
    idle: Vec<Repository>,
    /// Raised when packs change, so that a handle that remembers a deleted pack is never used again.
    generation: u64,
}

pub(crate) fn hash(kind: ObjectType, content: &[u8]) -> Oid {
    let digest = Sha1::new().chain_update(format!("{kind} {}\0", content.len())).chain_update(content).finalize();
    Oid::from_bytes(&digest).expect("SHA-1 gives 20 bytes")
}

impl BlobId {
    /// The id that `content` has, or would have, in a history.
    pub fn of(content: &[u8]) -> Self {
        Self(hash(ObjectType::Blob, content))
    }
}

#[expect(unsafe_code, reason = "libgit2's process-wide options have no safe setter")]
pub(super) fn configure_library() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Its cache would grow to 256 MB, and `Store::object` checks hashes several times faster.
        git2::opts::enable_caching(false);
        git2::opts::strict_hash_verification(false);
        for level in [ConfigLevel::ProgramData, ConfigLevel::System, ConfigLevel::XDG, ConfigLevel::Global] {
            // SAFETY: every repository is opened after this `Once` has finished, so nothing reads the paths meanwhile.
            unsafe { git2::opts::set_search_path(level, "") }.ok();
        }
    });
}

impl Store {
    pub(crate) fn with_repository<T>(&self, work: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
        let (idle, generation) = {
            let mut handles = self.0.handles.lock();
            (handles.idle.pop(), handles.generation)
        };
        let repository = idle.map_or_else(|| Repository::open_bare(self.git_dir()), Ok)?;
        let result = work(&repository);
        let mut handles = self.0.handles.lock();
        if handles.generation == generation {
            handles.idle.push(repository);
        }
        result
    }

    /// Gives back the open files and the memory that reading took. The next read opens them again.
    pub fn close_files(&self) {
        let mut handles = self.0.handles.lock();
        handles.generation += 1;
        handles.idle.clear();
    }

    pub(crate) fn has_open_files(&self) -> bool {
        !self.0.handles.lock().idle.is_empty()
    }

    /// An object's content, checked against its id.
    pub(crate) fn object(&self, id: Oid, kind: ObjectType) -> Result<Vec<u8>> {
        match self.object_of_guest(id).map_or_else(|| self.any_object(id), Ok)? {
            (found, content) if found == kind => Ok(content),
            (found, _) => Err(Error::UnknownRevision(format!("{id}, which is a {found}"))),
        }
    }

    /// Only what is on the disk.
    pub(crate) fn any_object(&self, id: Oid) -> Result<(ObjectType, Vec<u8>)> {
        let read = || self.with_repository(|git| Ok(git.odb()?.read(id).map(|it| (it.kind(), it.data().to_vec()))));
        let (kind, content) = match read()? {
            Ok(object) => object,
            // Packing may have moved the object between the lookup and the read.
            Err(_) => {
                self.close_files();
                read()?.map_err(|error| unreadable(id, error))?
            }
        };
        if hash(kind, &content) != id {
            return Err(Error::Damaged(format!("object {id} does not match its id")));
        }
        Ok((kind, content))
    }

    pub fn blob(&self, blob: BlobId) -> Result<Vec<u8>> {
        self.object(blob.0, ObjectType::Blob)
    }

    pub fn blob_size(&self, blob: BlobId) -> Result<u64> {
        match self.with_repository(|git| Ok(git.odb()?.read_header(blob.0)?)) {
            Ok((size, _)) => Ok(size as u64),
            Err(_) => Ok(self.blob(blob)?.len() as u64),
        }
    }

    pub(crate) fn loose_path(&self, id: Oid) -> PathBuf {
        let hex = id.to_string();
        self.git_dir().join("objects").join(&hex[..2]).join(&hex[2..])
    }

    pub(crate) fn pack_folder(&self) -> PathBuf {
        self.git_dir().join("objects").join("pack")
    }
}

fn unreadable(id: Oid, error: git2::Error) -> Error {
    match error.class() {
        git2::ErrorClass::Os | git2::ErrorClass::NoMemory => error.into(),
        _ => Error::Damaged(format!("object {id} cannot be read ({})", error.message())),
    }
}
