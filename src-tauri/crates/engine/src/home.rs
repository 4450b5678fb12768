//! Where Belay keeps what it stores.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

pub use belay_system::{make_private_dir, private_file};

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
}

impl Home {
    /// Everything in one folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { config: folder.clone(), data: folder }
    }

    /// The folder named by `BELAY_HOME`, or else the platform's config and data folders.
    pub fn from_environment() -> Result<Self> {
        if let Some(folder) = std::env::var_os("BELAY_HOME").filter(|folder| !folder.is_empty()) {
            return std::path::absolute(&folder).map(Self::at).map_err(Error::file("find", folder.as_ref()));
        }
        let folders = directories::ProjectDirs::from("", "", "Belay").ok_or_else(|| {
            Error::new("this user has no home folder").next("Set BELAY_HOME to the folder where Belay should store.")
        })?;
        Ok(Self { config: folders.config_dir().into(), data: folders.data_local_dir().into() })
    }

    pub fn config_dir(&self) -> &Path {
        &self.config
    }

    pub fn data_dir(&self) -> &Path {
        &self.data
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.data.join("belay.db")
    }

    pub fn logs(&self) -> PathBuf {
        self.data.join("logs")
    }

    /// Holds one bare repository for each watched folder.
    pub fn histories(&self) -> PathBuf {
        self.data.join("history")
    }

    /// Holds one search index for each history. Any of them can be deleted, and is built again.
    pub fn indexes(&self) -> PathBuf {
        self.data.join("index")
    }

    /// Holds the spares of each watched folder: copies of its ignored files, its secrets and its `.git`.
    pub fn spares(&self) -> PathBuf {
        self.data.join("spares")
    }

    /// Holds what matters only while an engine runs: its lock, its socket and the watcher's markers.
    pub fn run_dir(&self) -> PathBuf {
        self.data.join("run")
    }

    /// Creates the folders, closed to other users, and takes the lock that the system drops when the process ends.
    pub(crate) fn claim(&self) -> Result<File> {
        for folder in [
            &self.config,
            &self.data,
            &self.logs(),
            &self.histories(),
            &self.indexes(),
            &self.spares(),
            &self.run_dir(),
        ] {
            make_private_dir(folder).map_err(Error::file("create", folder))?;
        }
        let path = self.run_dir().join("engine.lock");
        let lock = private_file().write(true).create(true).open(&path).map_err(Error::file("open", &path))?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(fs::TryLockError::WouldBlock) => {
                Err(Error::new(format!("another Belay is already running on {}", self.data.display())).next(
                    "Use that one, stop it, or set BELAY_HOME to another folder. `belay status` shows its address.",
                ))
            }
            Err(fs::TryLockError::Error(cause)) => Err(Error::file("lock", &path)(cause)),
        }
    }
}

/// A path as people write it in settings, where a leading `~` is their home folder.
pub fn expand(path: &str, user_home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix('~'), user_home) {
        (Some(""), Some(home)) => home.into(),
        (Some(rest), Some(home)) if rest.starts_with(['/', '\\']) => home.join(&rest[1..]),
        _ => path.into(),
    }
}
