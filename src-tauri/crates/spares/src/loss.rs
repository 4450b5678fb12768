//! What was destroyed, by whom, and what it was.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use belay_gate::Digest;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

/// What one command destroyed, or what was found gone at one look.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub id: String,
    /// In milliseconds since 1970, as is `expires`.
    pub time: i64,
    pub expires: i64,
    /// Nothing if no assistant is known to have been at work.
    pub cause: Option<Cause>,
    /// Ordinary work, such as the person's edit. It can come back, but nobody is told of it.
    pub is_quiet: bool,
    /// It is kept until it expires, and never makes room for another.
    pub is_pinned: bool,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub client: String,
    pub session: Option<String>,
    pub turn: Option<i64>,
    pub means: Means,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Means {
    Command,
    Edit,
    /// The loss is what a rescue replaced, so bringing it back undoes that rescue.
    Rescue,
}

/// One thing as it was. Where a rescue made something, "as it was" is its absence.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
    /// The files that history records, as in this snapshot. The caller brings those back.
    Folder {
        snapshot: String,
    },
    /// The whole `.git`.
    Repository {
        existed: bool,
    },
    /// A branch or a tag, by its full name. `commits` counts those that nothing else leads to.
    Ref {
        name: String,
        object: String,
        commits: u64,
        existed: bool,
    },
    Stash {
        object: String,
        message: String,
        existed: bool,
    },
    File {
        place: Place,
        was: Option<Spare>,
        is_overwritten: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// Relative to the project's root, separated by `/`.
    Inside(#[serde(with = "name")] BString),
    /// Absolute.
    Elsewhere(#[serde(with = "name")] BString),
}

/// One version of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spare {
    pub digest: Digest,
    pub bytes: u64,
    pub mode: u32,
    /// That of the folder around it, which may be all that keeps it private.
    #[serde(default)]
    pub folder_mode: Option<u32>,
    /// Its content is then its target.
    pub is_link: bool,
}

impl Place {
    pub fn as_bytes(&self) -> &[u8] {
        let (Self::Inside(path) | Self::Elsewhere(path)) = self;
        path
    }

    pub(crate) fn on_disk(&self, root: &Path) -> PathBuf {
        root.join(self.as_bytes().to_path_lossy())
    }

    /// The path that the `exclude` setting is matched against.
    pub fn for_patterns(&self) -> Vec<u8> {
        match self {
            Self::Inside(path) => path.to_vec(),
            Self::Elsewhere(path) => {
                let path = path.to_path_lossy();
                let names = path.components().filter(|part| matches!(part, std::path::Component::Normal(_)));
                bstr::join("/", names.map(|name| name.as_os_str().as_encoded_bytes()))
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().as_bstr().fmt(f)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder { .. } => f.write_str("the project's files"),
            Self::Repository { .. } => f.write_str("the git repository (.git)"),
            Self::Ref { name, commits, .. } => {
                match name.strip_prefix("refs/tags/") {
                    Some(tag) => write!(f, "the tag {tag}")?,
                    None => write!(f, "the branch {}", name.trim_start_matches("refs/heads/"))?,
                }
                match commits {
                    0 => Ok(()),
                    1 => f.write_str(" (1 commit)"),
                    _ => write!(f, " ({commits} commits)"),
                }
            }
            Self::Stash { message, .. } => write!(f, "the stash \"{message}\""),
            Self::File { place, .. } => place.fmt(f),
        }
    }
}

impl Item {
    pub(crate) fn spare(&self) -> Option<Spare> {
        if let Self::File { was, .. } = self { *was } else { None }
    }

    /// Without saying how it was destroyed.
    pub fn unmarked(mut self) -> Self {
        if let Self::File { is_overwritten, .. } = &mut self {
            *is_overwritten = false;
        }
        self
    }

    pub fn place(&self) -> Option<&Place> {
        if let Self::File { place, .. } = self { Some(place) } else { None }
    }

    pub(crate) fn needs_git(&self) -> bool {
        matches!(self, Self::Repository { .. } | Self::Ref { .. } | Self::Stash { .. })
    }
}

/// A file's name need not be UTF-8, and JSON's strings must be.
mod name {
    use bstr::{BString, ByteSlice, ByteVec};
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(name: &BString, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&name.escape_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BString, D::Error> {
        Ok(Vec::unescape_bytes(String::deserialize(deserializer)?).into())
    }
}
