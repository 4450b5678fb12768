use std::fmt;
use std::io;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

/// No system opens a longer path, or stores a longer name.
const LONGEST_PATH: usize = 4096;
const LONGEST_NAME: usize = 255;

/// Says why a path (relative to the root, separated by `/`; `true` for a folder) is closed to assistants, if it is.
pub type Closed<'a> = &'a dyn Fn(&[u8], bool) -> Option<String>;

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("the path {path:?} {problem}")]
    Malformed { path: String, problem: &'static str },
    #[error("{path} is closed to assistants: {reason}")]
    Closed { path: SafePath, reason: String },
    #[error("{link} is a link that leads out of the repository")]
    Outside { link: SafePath },
    #[error("{0} is not a folder")]
    NotAFolder(SafePath),
    #[error("{0} is not a regular file")]
    NotAFile(SafePath),
    #[error("{path} is larger than {limit} bytes")]
    TooLarge { path: SafePath, limit: u64 },
    #[error("{path} holds more than {limit} files")]
    TooMany { path: SafePath, limit: usize },
    #[error("could not read {path}: {source}")]
    Read { path: SafePath, source: io::Error },
}

impl PathError {
    pub(crate) fn reading(path: &SafePath) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.clone(), source }
    }
}

/// Relative to the root and separated by `/`, with no `.` or `..`. The default is the root itself.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SafePath(Vec<u8>);

impl SafePath {
    /// Checks the text alone, and drops `.` parts and spare separators. An empty text or `.` is the root.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, PathError> {
        let text = text.as_ref();
        let is_separator = |byte: &u8| *byte == b'/' || (cfg!(windows) && *byte == b'\\');
        let names: Vec<_> = text.split(is_separator).filter(|name| !matches!(*name, b"" | b".")).collect();
        let problem = if text.len() > LONGEST_PATH {
            "is longer than 4,096 bytes"
        } else if names.iter().any(|name| name.chars().count() > LONGEST_NAME) {
            "has a name longer than 255 characters"
        } else if text.contains(&0) {
            "contains a NUL byte"
        } else if text.first().is_some_and(is_separator) {
            "is absolute, and must be relative to the repository"
        } else if names.contains(&b"..".as_slice()) {
            "contains `..`, which could lead out of the repository"
        } else if let Some(problem) = names.iter().filter(|_| cfg!(windows)).find_map(|name| windows_problem(name)) {
            problem
        } else {
            return Ok(Self(names.join(&b'/')));
        };
        Err(PathError::Malformed { path: text.chars().take(200).collect(), problem })
    }

    /// Refuses a closed path, also in a spelling that some file system would take for one. It needs no disk, so it
    /// serves for past snapshots too.
    pub fn ensure_open(&self, is_folder: bool, closed: Closed) -> Result<(), PathError> {
        if self.is_root() {
            return Ok(());
        }
        let plain = self.names().map(plain_name).collect::<Vec<_>>().join("/");
        let other = (plain.as_bytes() != self.0).then_some(plain.as_bytes());
        match closed(&self.0, is_folder).or_else(|| closed(other?, is_folder)) {
            Some(reason) => Err(PathError::Closed { path: self.clone(), reason }),
            None => Ok(()),
        }
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Relative to the root, for the operating system.
    pub fn to_path(&self) -> PathBuf {
        self.names().map(|name| name.to_path_lossy()).collect()
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'/').filter(|name| !name.is_empty())
    }

    /// The last name; empty for the root.
    pub fn name(&self) -> &[u8] {
        self.names().next_back().unwrap_or_default()
    }

    /// The folder that holds this path. The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0.rsplit_once_str("/").map(|(parent, _)| parent.to_vec()).unwrap_or_default())
    }

    /// The folders above this path, nearest first, without the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.0.rfind_iter("/").map(|end| Self(self.0[..end].to_vec()))
    }

    /// Whether this is `folder` itself or lies beneath it.
    pub fn starts_with(&self, folder: &Self) -> bool {
        let mut names = self.names();
        folder.names().all(|name| names.next() == Some(name))
    }

    /// Where this path, which lies in `from`, comes to be when `from` moves to `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Self {
        self.names().skip(from.names().count()).fold(to.clone(), |path, name| path.join(name))
    }

    /// The same folder, with the last name of `other`.
    pub fn named_like(&self, other: &Self) -> Self {
        self.parent().join(other.name())
    }

    /// For comparing as a file system that ignores case would.
    pub(crate) fn folded(&self) -> Vec<u8> {
        self.0.to_lowercase()
    }

    pub(crate) fn join(&self, name: &[u8]) -> Self {
        Self(if self.is_root() { name.to_vec() } else { [&self.0, name].join(&b'/') })
    }
}

fn windows_problem(name: &[u8]) -> Option<&'static str> {
    let stem = name.split(|byte| *byte == b'.').next()?.trim_ascii_end().to_ascii_uppercase();
    let numbered = |device: &[u8]| {
        stem.strip_prefix(device).is_some_and(|rest| matches!(rest, [b'0'..=b'9'] | [0xc2, 0xb9 | 0xb2 | 0xb3]))
    };
    if name.contains(&b':') {
        Some("names a drive or a stream")
    } else if name.ends_with(b".") || name.ends_with(b" ") {
        Some("has a name that ends in a dot or a space, which Windows drops")
    } else if matches!(&*stem, b"CON" | b"PRN" | b"AUX" | b"NUL" | b"CONIN$" | b"CONOUT$")
        || numbered(b"COM")
        || numbered(b"LPT")
    {
        Some("names a device")
    } else {
        None
    }
}

/// A name without what NTFS, HFS+ or APFS would overlook in it. Linux mounts these too, so it applies everywhere.
pub(crate) fn plain_name(name: &[u8]) -> String {
    let kept: String = name
        .chars()
        .take_while(|c| *c != ':')
        .filter_map(|c| match c {
            '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}' => None,
            '\u{17f}' => Some('s'),
            '\u{212a}' => Some('k'),
            '\\' => Some('/'),
            _ => Some(c),
        })
        .collect();
    match kept.trim_matches('/').trim_end_matches(['.', ' ']) {
        "" => "_".into(),
        short if short.eq_ignore_ascii_case("git~1") => ".git".into(),
        plain => plain.into(),
    }
}

impl fmt::Display for SafePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.is_root() { ".".into() } else { self.0.to_str_lossy() })
    }
}

impl fmt::Debug for SafePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_bstr().fmt(f)
    }
}
