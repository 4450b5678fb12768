//! One home's copy on the other disk.
//!
//! | in `belay-ID/` | holds |
//! |---|---|
//! | `backup.json` | The [`Manifest`] |
//! | `belay.db` | The database. It is replaced last, so it names no snapshot that the histories lack |
//! | `history/NAME.git` | Each history |
//! | `set-aside/NAME.git/TIME.git` | An earlier copy of a history that has since lost snapshots |

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, api::Moment, home::make_private_dir};

/// Raised when an older Belay could no longer read or add to a copy.
const FORMAT: u32 = 1;
const MANIFEST: &str = "backup.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// When the last backup that was finished began.
    pub time: Option<Moment>,
    /// The number of the last deletion of a history that has been carried out here.
    pub deletions: i64,
}

pub struct CopyFolder(pub PathBuf);

impl CopyFolder {
    pub fn of_home(folder: &Path, home_id: &str) -> Self {
        Self(folder.join(format!("belay-{home_id}")))
    }

    /// The copy that `folder` is, or those that it holds.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let inside = fs::read_dir(folder).map_err(Error::file("read", folder))?.flatten().map(|entry| entry.path());
        Ok(inside.chain([folder.to_owned()]).map(Self).filter(Self::exists).collect())
    }

    pub fn exists(&self) -> bool {
        self.0.join(MANIFEST).is_file()
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("belay.db")
    }

    pub fn history(&self, name: &str) -> PathBuf {
        self.0.join("history").join(name)
    }

    fn set_aside_folder(&self) -> PathBuf {
        self.0.join("set-aside")
    }

    /// Makes the folder if need be, and clears what a backup that was cut short left in it.
    pub fn open(&self) -> Result<Manifest> {
        if !self.0.is_dir() {
            fs::create_dir(&self.0).map_err(Error::file("create", &self.0))?;
            // FAT and exFAT have no permissions, and refuse this.
            make_private_dir(&self.0).ok();
            belay_system::flush_name(&self.0).map_err(Error::file("flush", &self.0))?;
        }
        for leftover in children(&self.0).filter(|path| path.extension().is_some_and(|it| it == "tmp")) {
            fs::remove_file(&leftover).map_err(Error::file("delete", &leftover))?;
        }
        if !self.exists() {
            self.write_manifest(&Manifest { format: FORMAT, time: None, deletions: 0 })?;
        }
        self.manifest()
    }

    pub fn manifest(&self) -> Result<Manifest> {
        #[derive(Deserialize)]
        struct AnyFormat {
            format: u32,
        }
        let path = self.0.join(MANIFEST);
        let json = fs::read(&path).map_err(Error::file("read", &path))?;
        if serde_json::from_slice(&json).is_ok_and(|AnyFormat { format }| format > FORMAT) {
            let newer = format!("{} was written by a newer Belay", self.0.display());
            return Err(Error::new(newer).next("Upgrade Belay. Nothing was changed."));
        }
        // Without it, the copy is only checked more closely, and deletions are carried out again.
        Ok(serde_json::from_slice(&json).unwrap_or(Manifest { format: FORMAT, time: None, deletions: 0 }))
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        let path = self.0.join(MANIFEST);
        belay_system::replace(&path, &serde_json::to_vec(manifest)?).map_err(Error::file("write", &path))
    }

    pub fn delete_history(&self, name: &str) -> Result<()> {
        for path in [self.history(name), self.set_aside_folder().join(name)] {
            // Without its refs, a history that is half deleted counts as empty and not as damaged.
            let deleted = fs::remove_file(path.join("packed-refs")).or(Ok(())).and_then(|()| fs::remove_dir_all(&path));
            match deleted {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                other => other.and_then(|()| flush_parent(&path)).map_err(Error::file("delete", &path))?,
            }
        }
        Ok(())
    }

    pub fn set_aside(&self, name: &str, now: Moment) -> Result<()> {
        let (history, folder) = (self.history(name), self.set_aside_folder().join(name));
        fs::create_dir_all(&folder)
            .and_then(|()| belay_system::rename(&history, &folder.join(format!("{}.git", now.0))))
            .map_err(Error::file("set aside", &history))
    }

    /// Newest first.
    pub fn set_aside_of(&self, name: &str) -> Vec<PathBuf> {
        let mut copies: Vec<_> = children(&self.set_aside_folder().join(name)).filter(|path| path.is_dir()).collect();
        copies.sort_by(|one, other| other.cmp(one));
        copies
    }
}

fn flush_parent(path: &Path) -> io::Result<()> {
    belay_system::flush(path.parent().unwrap_or(path))
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
