//! Keeps paths inside one folder, and away from what is closed in it.

mod path;
mod place;

use std::collections::VecDeque;
use std::io;
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::Dir;

pub(crate) use path::plain_name;
pub use path::{Closed, PathError, SafePath};
pub(crate) use place::Place;

use crate::Version;

/// As in Linux; more means a loop.
const MOST_LINKS: usize = 40;

/// What [`Sandbox::resolve`] does if the last name is a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Last {
    /// The path stands for the link's target, as in reading or editing.
    Follow,
    /// The path stands for the link, as in moving or deleting.
    Keep,
}

/// A handle on a folder. Only [`Self::resolve`] follows links. All else walks down from the handle one name at a time
/// and follows none, so a link that is swapped in later leads nowhere.
pub struct Sandbox {
    handle: Dir,
    root: PathBuf,
}

impl Sandbox {
    pub fn open(root: &Path) -> Result<Self, PathError> {
        let open = || {
            let root = dunce::canonicalize(root)?;
            Ok(Self { handle: Dir::open_ambient_dir(&root, cap_std::ambient_authority())?, root })
        };
        open().map_err(PathError::reading(&SafePath::default()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where an assistant's path really leads: with no link in it, and spelled as on the disk. It need not exist.
    pub fn resolve(&self, text: &str, last: Last, closed: Closed) -> Result<SafePath, PathError> {
        let asked = SafePath::parse(text)?;
        let mut ahead: VecDeque<Vec<u8>> = asked.names().map(Vec::from).collect();
        let (mut real, mut link, mut links, mut is_folder) = (SafePath::default(), asked.clone(), 0, true);
        // Before the disk is asked, so that no error tells what a closed folder holds.
        asked.parent().ensure_open(true, closed)?;
        while let Some(name) = ahead.pop_front() {
            if name == b".." {
                if real.is_root() {
                    return Err(PathError::Outside { link });
                }
                (real, is_folder) = (real.parent(), true);
                continue;
            }
            real.ensure_open(true, closed)?;
            let path = real.join(&name);
            let Some((place, metadata)) = self.existing(&path)? else {
                (real, is_folder) = (path, false);
                continue;
            };
            let path = real.join(&place.name_on_disk(&metadata).map_err(PathError::reading(&path))?);
            if !metadata.is_symlink() || (ahead.is_empty() && last == Last::Keep) {
                if !ahead.is_empty() && !metadata.is_dir() {
                    path.ensure_open(false, closed)?;
                    return Err(PathError::NotAFolder(path));
                }
                (real, is_folder) = (path, metadata.is_dir());
                continue;
            }
            path.ensure_open(false, closed)?;
            links += 1;
            if links > MOST_LINKS {
                return Err(PathError::Malformed { path: asked.to_string(), problem: "runs into a loop of links" });
            }
            let target = place.link_target().map_err(PathError::reading(&path))?;
            link = path;
            let relative = match dunce::simplified(&target).strip_prefix(&self.root) {
                Ok(inside) => {
                    real = SafePath::default();
                    inside
                }
                Err(_) => &target,
            };
            is_folder = true;
            for component in relative.components().rev() {
                match component {
                    Component::CurDir => {}
                    Component::RootDir | Component::Prefix(_) => return Err(PathError::Outside { link }),
                    name => ahead.push_front(name.as_os_str().as_encoded_bytes().to_vec()),
                }
            }
        }
        asked.ensure_open(is_folder, closed)?;
        real.ensure_open(is_folder, closed)?;
        Ok(real)
    }

    pub fn exists(&self, path: &SafePath) -> Result<bool, PathError> {
        Ok(self.existing(path)?.is_some())
    }

    /// Whether `path` is a file that has another name too. A write replaces the file, which parts the two.
    pub fn is_hard_linked(&self, path: &SafePath) -> bool {
        matches!(self.existing(path), Ok(Some((_, metadata))) if metadata.is_file() && MetadataExt::nlink(&metadata) > 1)
    }

    /// What stands at `path` now, if anything. For a folder this reads all that it holds.
    pub fn version(&self, path: &SafePath) -> Result<Option<Version>, PathError> {
        Ok(self.survey(path)?.map(|(version, _)| version))
    }

    /// As [`Self::version`], with every file, link and special file at or beneath `path`, in order.
    #[expect(clippy::type_complexity, reason = "a version and its parts")]
    pub fn survey(&self, path: &SafePath) -> Result<Option<(Version, Vec<(SafePath, Version)>)>, PathError> {
        self.existing(path)?.map(|(place, metadata)| place.survey(&self.root, path, &metadata)).transpose()
    }

    /// A file's bytes or a link's target, with the version of exactly those bytes.
    pub fn read(&self, path: &SafePath, limit: u64) -> Result<Option<(Version, Vec<u8>)>, PathError> {
        self.existing(path)?.map(|(place, metadata)| place.read(path, &metadata, limit)).transpose()
    }

    /// The full path of a real folder, for a program to run in.
    pub fn folder_path(&self, path: &SafePath) -> Result<PathBuf, PathError> {
        match self.folder(path).map_err(PathError::reading(path))? {
            Some(_) => Ok(self.root.components().chain(path.to_path().components()).collect()),
            None => Err(PathError::NotAFolder(path.clone())),
        }
    }

    /// `None` unless every name on the way is a real folder.
    pub(crate) fn folder(&self, path: &SafePath) -> io::Result<Option<Dir>> {
        let (found, dir) = self.deepest_folder(path)?;
        Ok((found == *path).then_some(dir))
    }

    /// The longest start of `path` that consists of real folders.
    pub(crate) fn deepest_folder(&self, path: &SafePath) -> io::Result<(SafePath, Dir)> {
        let (mut found, mut dir) = (SafePath::default(), self.handle.try_clone()?);
        for name in path.names() {
            let place = Place::new(dir, name);
            match place.dir.open_dir_nofollow(&place.name) {
                Ok(inner) => (found, dir) = (found.join(name), inner),
                Err(error) if place.metadata()?.is_some_and(|metadata| metadata.is_dir()) => return Err(error),
                Err(_) => return Ok((found, place.dir)),
            }
        }
        Ok((found, dir))
    }

    /// `None` if the folder that would hold `path` is not there.
    pub(crate) fn place(&self, path: &SafePath) -> io::Result<Option<Place>> {
        Ok(self.folder(&path.parent())?.map(|dir| Place::new(dir, if path.is_root() { b"." } else { path.name() })))
    }

    pub(crate) fn existing(&self, path: &SafePath) -> Result<Option<(Place, cap_std::fs::Metadata)>, PathError> {
        let Some(place) = self.place(path).map_err(PathError::reading(path))? else { return Ok(None) };
        Ok(place.metadata().map_err(PathError::reading(path))?.map(|metadata| (place, metadata)))
    }
}
