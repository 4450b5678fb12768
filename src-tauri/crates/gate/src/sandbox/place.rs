use std::io::{self, Read};
use std::path::{Path, PathBuf};

use belay_system::{is_placeholder_at, when_free};
use bstr::ByteSlice;
use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use super::{PathError, SafePath};
use crate::{Digest, Kind, Version};

/// A folder is read whole to learn its version, which must stay quick.
const MOST_FILES: usize = 200_000;
/// Inside a folder, a larger file is known by its size and time, for the same reason. So is one that reading would
/// download.
const LARGEST_HASHED: u64 = 64 << 20;

/// One name in an open folder. Nothing here follows a link.
pub(crate) struct Place {
    pub dir: Dir,
    pub name: PathBuf,
}

impl Place {
    pub fn new(dir: Dir, name: &[u8]) -> Self {
        Self { dir, name: name.to_path_lossy().into_owned() }
    }

    pub fn metadata(&self) -> io::Result<Option<Metadata>> {
        match self.dir.symlink_metadata(&self.name) {
            // Nothing can stand under a name that the file system rejects.
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidFilename) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn link_target(&self) -> io::Result<PathBuf> {
        self.dir.read_link_contents(&self.name)
    }

    pub fn rename_to(&self, other: &Self) -> io::Result<()> {
        self.rename_if(other, || Ok(true)).map(drop)
    }

    /// Gives `false` unless `may` agrees. It is asked anew after each wait, as whoever had a file open may have written.
    pub fn rename_if(&self, other: &Self, may: impl Fn() -> io::Result<bool>) -> io::Result<bool> {
        when_free(
            || if may()? { self.dir.rename(&self.name, &other.dir, &other.name).map(|()| true) } else { Ok(false) },
        )
    }

    /// Removes whatever stands here, if anything.
    pub fn remove(&self) -> io::Result<()> {
        when_free(|| match self.metadata()? {
            Some(metadata) if metadata.is_dir() => self.dir.remove_dir_all(&self.name),
            Some(_) => self.dir.remove_file_or_symlink(&self.name),
            None => Ok(()),
        })
    }

    /// The name as the folder lists it. It differs where the file system accepts other spellings: another case, another
    /// Unicode form, a short name. Asking the disk covers them all, whatever is mounted here.
    pub fn name_on_disk(&self, metadata: &Metadata) -> io::Result<Vec<u8>> {
        let names = self.dir.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        let identity = |metadata: &Metadata| (MetadataExt::dev(metadata), MetadataExt::ino(metadata));
        let is_this = |name: &&_| self.dir.symlink_metadata(name).is_ok_and(|it| identity(&it) == identity(metadata));
        let name = names.iter().find(|name| **name == self.name.as_os_str());
        let name = name.or_else(|| names.iter().find(|name| name.eq_ignore_ascii_case(&self.name)));
        match name.or_else(|| names.iter().find(is_this)) {
            Some(name) => Ok(name.as_encoded_bytes().to_vec()),
            None => Err(io::Error::other("its folder does not list it under any name")),
        }
    }

    pub fn read(&self, path: &SafePath, metadata: &Metadata, limit: u64) -> Result<(Version, Vec<u8>), PathError> {
        let kind = kind(metadata);
        let mut bytes = Vec::new();
        let too_large = || PathError::TooLarge { path: path.clone(), limit };
        match kind {
            Kind::Folder | Kind::Special => return Err(PathError::NotAFile(path.clone())),
            Kind::Link => bytes = self.link_bytes().map_err(PathError::reading(path))?,
            _ if metadata.len() > limit => return Err(too_large()),
            _ => {
                let read = self.open().and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut bytes));
                if read.map_err(PathError::reading(path))? as u64 > limit {
                    return Err(too_large());
                }
            }
        }
        Ok((Version { kind, digest: Digest::of(&bytes) }, bytes))
    }

    pub fn survey(
        &self,
        root: &Path,
        path: &SafePath,
        metadata: &Metadata,
    ) -> Result<(Version, Vec<(SafePath, Version)>), PathError> {
        if !metadata.is_dir() {
            let version = self.leaf(metadata).map_err(PathError::reading(path))?;
            return Ok((version, vec![(path.clone(), version)]));
        }
        let mut leaves = Vec::new();
        if !self.walk(root, path, &mut leaves)? {
            return Err(PathError::TooMany { path: path.clone(), limit: MOST_FILES });
        }
        let mut listing = Vec::new();
        for (leaf, version) in &leaves {
            listing.extend_from_slice(leaf.moved(path, &SafePath::default()).as_bytes());
            listing.push(0);
            listing.extend_from_slice(&version.digest.0);
        }
        Ok((Version { kind: Kind::Folder, digest: Digest::of(&listing) }, leaves))
    }

    /// Gives `false` once there are too many leaves.
    fn walk(&self, root: &Path, path: &SafePath, leaves: &mut Vec<(SafePath, Version)>) -> Result<bool, PathError> {
        let dir = self.dir.open_dir_nofollow(&self.name).map_err(PathError::reading(path))?;
        let names = dir.entries().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<_> = names.map_err(PathError::reading(path))?;
        names.sort();
        let mut place = Self { dir, name: PathBuf::new() };
        for name in names {
            let path = path.join(name.as_encoded_bytes());
            place.name = name.into();
            let Some(metadata) = place.metadata().map_err(PathError::reading(&path))? else { continue };
            if metadata.is_dir() {
                if !place.walk(root, &path, leaves)? {
                    return Ok(false);
                }
            } else if metadata.len() > LARGEST_HASHED || is_placeholder_at(&root.join(path.to_path())) {
                let stamp = format!("{} {:?}", metadata.len(), metadata.modified().ok());
                leaves.push((path, Version { kind: kind(&metadata), digest: Digest::of(stamp.as_bytes()) }));
            } else {
                let version = place.leaf(&metadata).map_err(PathError::reading(&path))?;
                leaves.push((path, version));
            }
            if leaves.len() > MOST_FILES {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn leaf(&self, metadata: &Metadata) -> io::Result<Version> {
        let kind = kind(metadata);
        let digest = match kind {
            Kind::File | Kind::Executable => Digest::of_stream(self.open()?, metadata.len())?,
            Kind::Link => Digest::of(&self.link_bytes()?),
            Kind::Folder | Kind::Special => Digest([0; 20]),
        };
        Ok(Version { kind, digest })
    }

    fn link_bytes(&self) -> io::Result<Vec<u8>> {
        let target = self.link_target()?.into_os_string().into_encoded_bytes();
        Ok(if cfg!(windows) { target.replace("\\", "/") } else { target })
    }

    fn open(&self) -> io::Result<File> {
        // Not blocking, or a pipe put in the file's place would hang the reader.
        when_free(|| {
            self.dir.open_with(&self.name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
        })
    }
}

fn kind(metadata: &Metadata) -> Kind {
    #[cfg(unix)]
    if metadata.is_file() && cap_std::fs::MetadataExt::mode(metadata) & 0o100 != 0 {
        return Kind::Executable;
    }
    match metadata.file_type() {
        it if it.is_symlink() => Kind::Link,
        it if it.is_dir() => Kind::Folder,
        it if it.is_file() => Kind::File,
        _ => Kind::Special,
    }
}
