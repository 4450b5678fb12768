//! The content of spare files, each under its digest.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use belay_gate::Digest;

use crate::{Spare, Spares, disk};

/// No more of a file is compared to judge a change. Hand-made text is shorter.
const LONGEST_COMPARED: u64 = 1 << 20;

impl Spares {
    pub(crate) fn contents(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub(crate) fn content_of(&self, spare: &Spare) -> PathBuf {
        self.contents().join(spare.digest.to_string())
    }

    /// Copies a file or a link. The system clones it where the file system can.
    pub(crate) fn take(&self, path: &Path, metadata: &Metadata) -> io::Result<Spare> {
        disk::refuse_placeholder(metadata)?;
        belay_system::make_private_dir(&self.folder)?;
        belay_system::make_private_dir(&self.contents())?;
        let mut copy = belay_system::temporary_beside(&self.contents().join("new"))?;
        let bytes = if metadata.is_symlink() {
            let target = fs::read_link(path)?.into_os_string().into_encoded_bytes();
            copy.write_all(&target).map(|()| target.len() as u64)?
        } else {
            io::copy(&mut File::open(path)?, copy.as_file_mut())?
        };
        copy.rewind()?;
        let digest = Digest::of_stream(copy.as_file(), bytes)?;
        let folder_mode = path.parent().and_then(|folder| folder.metadata().ok()).map(|folder| disk::mode(&folder));
        let spare = Spare { digest, bytes, mode: disk::mode(metadata), folder_mode, is_link: metadata.is_symlink() };
        if !self.content_of(&spare).exists() {
            belay_system::rename_temporary(copy, &self.content_of(&spare))?;
        }
        Ok(spare)
    }

    pub(crate) fn is_intact(&self, spare: &Spare) -> bool {
        let digest = File::open(self.content_of(spare)).and_then(|file| Digest::of_stream(file, spare.bytes));
        digest.is_ok_and(|digest| digest == spare.digest)
    }

    /// Whether the file at `path` has the content of `spare`.
    pub(crate) fn is_copy_of(spare: &Spare, path: &Path, metadata: &Metadata) -> bool {
        let digest = || match spare.is_link {
            true => fs::read_link(path).map(|target| Digest::of(target.as_os_str().as_encoded_bytes())),
            false => Digest::of_stream(File::open(path)?, spare.bytes),
        };
        let is_alike =
            if spare.is_link { metadata.is_symlink() } else { metadata.is_file() && metadata.len() == spare.bytes };
        is_alike && !belay_system::is_placeholder(metadata) && digest().is_ok_and(|digest| digest == spare.digest)
    }
}

/// The beginning of an ordinary file, or nothing.
pub(crate) fn beginning(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() && !belay_system::is_placeholder(&metadata)) {
        File::open(path).and_then(|file| file.take(LONGEST_COMPARED).read_to_end(&mut bytes)).ok();
    }
    bytes
}
