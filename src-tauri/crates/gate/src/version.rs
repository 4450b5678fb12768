//! What stands at a path, in a form that can be compared later.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha1::{Digest as _, Sha1};

/// Names some content. It is hashed as history hashes it, so that the two compare without reading either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 20]);

impl Digest {
    pub fn of(content: &[u8]) -> Self {
        Self(start(content.len() as u64).chain_update(content).finalize().into())
    }

    pub fn of_stream(mut content: impl Read, length: u64) -> io::Result<Self> {
        let mut hasher = start(length);
        let mut buffer = vec![0; length.clamp(1, 1 << 16) as usize];
        loop {
            match content.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                count => hasher.update(&buffer[..count]),
            }
        }
    }
}

fn start(length: u64) -> Sha1 {
    Sha1::new().chain_update(format!("blob {length}\0"))
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    File,
    Executable,
    /// Its content is its target.
    Link,
    /// Its digest covers the names and the content of all that it holds.
    Folder,
    /// A socket, a pipe or a device, which has no content.
    Special,
}

impl Kind {
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    pub kind: Kind,
    pub digest: Digest,
}

impl Version {
    /// Equal but for the executable bit, which some file systems do not keep.
    pub fn same(a: Option<Self>, b: Option<Self>) -> bool {
        let key = |version: Self| (if version.kind.is_file() { Kind::File } else { version.kind }, version.digest);
        a.map(key) == b.map(key)
    }
}
