//! Reading and replacing a file that belongs to another program.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct SettingsFile {
    pub path: PathBuf,
    /// `None` when there is no such file yet.
    found: Option<String>,
    /// The text to edit, without a byte-order mark.
    pub text: String,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let found = read_if_present(&path)?;
        let text = found.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK).to_owned();
        Ok(Self { path, found, text })
    }

    pub fn left_alone(&self, reason: impl std::fmt::Display) -> Error {
        Error::new(format!("{} was left alone: {reason}", self.path.display()))
            .next("Correct that and try again, or paste what `belay connect CLIENT --print` shows.")
    }

    pub fn is_edited(&self) -> bool {
        self.found.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK) != self.text
    }

    /// Refuses an edit that `save` could not make, so that several files change together or not at all.
    pub fn check_writable(&self) -> Result<()> {
        if self.is_edited() && fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(self.left_alone("it is read-only"));
        }
        Ok(())
    }

    /// Replaces the file in one step, and gives the path of the copy kept of the old one.
    /// A running assistant takes no lock that we could share: what it writes between the last
    /// comparison and the rename is lost.
    pub fn save(&self) -> Result<Option<PathBuf>> {
        let target = link_target(&self.path);
        let failed = |cause: io::Error| Error::file("write", &self.path)(cause);
        let marked = self.found.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        let staged =
            stage(&target, &[if marked { BYTE_ORDER_MARK } else { "" }, &self.text].concat()).map_err(failed)?;

        let mut backup = None;
        if let Some(old) = &self.found {
            let path = self.path.with_added_extension("belay-backup");
            stage(&path, old).and_then(|copy| Ok(copy.persist(&path)?)).map_err(failed)?;
            fs::metadata(&target)
                .and_then(|old| staged.as_file().set_permissions(old.permissions()))
                .map_err(failed)?;
            backup = Some(path);
        }
        if read_if_present(&self.path)? != self.found {
            return Err(self.left_alone("another program changed it just now"));
        }
        staged.persist(&target).map_err(|error| failed(error.error))?;
        Ok(backup)
    }
}

fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => {
            Err(Error::file("read", path)(error).next("Make sure that you can open it, and that it is saved as UTF-8."))
        }
    }
}

/// Follows links to the end, whether or not a file is there yet. Reading has already ruled out a loop.
fn link_target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    path
}

/// A finished file beside `path`, private to the user because it may hold tokens.
fn stage(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}
