use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use super::placeholder::is_placeholder;
use super::stamp::Stamp;
use crate::{BlobId, Mode, Reason, Version};

/// A file as it was read from the folder.
pub(crate) struct Content {
    pub bytes: Vec<u8>,
    pub version: Version,
    pub stamp: Stamp,
    /// Nothing for a link, and on Windows.
    pub permissions: Option<u32>,
}

/// Reads a file or a link. `None` if it is gone, or a folder took its place.
/// `known` gives the executable bit where the file system has none.
pub(crate) fn read(path: &Path, max_bytes: u64, known: Option<Mode>) -> Result<Option<Content>, Reason> {
    try_read(path, max_bytes, known).unwrap_or_else(|shortage| Err(Reason::Unreadable(shortage.to_string())))
}

/// Like [`read`], for a snapshot. A shortage of descriptors or memory is no fact about the file, and so is an error.
pub(crate) fn try_read(
    path: &Path,
    max_bytes: u64,
    known: Option<Mode>,
) -> io::Result<Result<Option<Content>, Reason>> {
    let started = SystemTime::now();
    let attempt = || {
        let mut metadata = path.symlink_metadata()?;
        let mut bytes = Vec::new();
        if metadata.is_symlink() {
            bytes = fs::read_link(path)?.into_os_string().into_encoded_bytes();
            // As git stores it, and as a restore looks for it.
            if cfg!(windows) {
                bytes = bstr::ByteSlice::replace(&bytes[..], "\\", "/");
            }
        } else if metadata.is_file() && metadata.len() <= max_bytes && !is_placeholder(&metadata) {
            let file = open(path)?;
            metadata = file.metadata()?;
            if metadata.is_file() {
                bytes.reserve_exact(metadata.len().min(max_bytes) as usize + 1);
                file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
            }
        }
        Ok((metadata, bytes))
    };
    Ok(match attempt() {
        Err(error) => problem(error)?.map_or(Ok(None), Err),
        Ok((metadata, _)) if metadata.is_dir() => Ok(None),
        Ok((metadata, _)) if !metadata.is_file() && !metadata.is_symlink() => Err(Reason::Special),
        Ok((metadata, bytes)) if metadata.is_file() && metadata.len().max(bytes.len() as u64) > max_bytes => {
            Err(Reason::TooLarge)
        }
        Ok((metadata, _)) if metadata.is_file() && is_placeholder(&metadata) => Err(Reason::Placeholder),
        Ok((metadata, bytes)) => {
            // The stamp is from before the read, so a write during it shows as a change next time.
            let version = Version { mode: mode(&metadata, known), blob: BlobId::of(&bytes) };
            #[cfg(unix)]
            let permissions = metadata.is_file().then(|| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o777);
            #[cfg(not(unix))]
            let permissions = None;
            Ok(Some(Content { bytes, version, stamp: Stamp::if_settled(&metadata, started), permissions }))
        }
    })
}

/// Why a path could not be read, or `None` if it simply is not there any more. A shortage stays an error.
pub(crate) fn problem(error: io::Error) -> io::Result<Option<Reason>> {
    match error.kind() {
        _ if belay_system::is_shortage(&error) => Err(error),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(None),
        _ => Ok(Some(Reason::Unreadable(error.to_string()))),
    }
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // A link or a pipe may have taken the file's place since it was looked at.
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed(),
        );
    }
    options.read(true).open(path)
}

fn mode(metadata: &Metadata, known: Option<Mode>) -> Mode {
    #[cfg(unix)]
    let is_executable = Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0);
    #[cfg(not(unix))]
    let is_executable = None;
    match is_executable.or(known.map(|mode| mode == Mode::Executable)) {
        _ if metadata.is_symlink() => Mode::Link,
        Some(true) => Mode::Executable,
        _ => Mode::File,
    }
}

/// Git's test: a NUL among the first 8,000 bytes.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}
