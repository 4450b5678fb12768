//! Reading and replacing a file that another program reads.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Map, Value};

use super::{json, toml};
use crate::{Error, Result};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Is in every file that is Belay's alone, and tells it from one of the person's that has the same name.
pub const SIGNATURE: &str = "Written by `belay connect`, and removed by `belay disconnect`.";

/// A file that holds nothing of the person's. Its text holds [`SIGNATURE`].
#[derive(Clone)]
pub struct OwnFile {
    pub path: PathBuf,
    pub text: String,
}

/// The edits that both formats have. Each takes a file's text and gives the new one, or why it cannot.
pub struct Format {
    pub read: fn(&str) -> Result<Value, String>,
    pub set_entry: SetEntry,
    pub insert: Insert,
    pub remove_key: Remove,
    pub remove_empty: Remove,
}

type SetEntry = fn(&str, &str, &Map<String, Value>) -> Result<String, String>;
type Insert = fn(&str, &[String], &str, &Value) -> Result<String, String>;
type Remove = fn(&str, &[String], &str) -> Result<String, String>;

impl Format {
    pub fn of(path: &Path) -> Self {
        if path.extension().is_some_and(|extension| extension == "toml") {
            use toml::*;
            Self { read, set_entry, insert, remove_key, remove_empty: remove_key }
        } else {
            use json::*;
            Self { read, set_entry, insert, remove_key, remove_empty }
        }
    }
}

#[derive(Clone)]
pub struct SettingsFile {
    pub path: PathBuf,
    /// `None` when there is no such file yet.
    found: Option<String>,
    /// The text to edit, without a byte-order mark; `None` while there is to be no such file.
    text: Option<String>,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let found = read_if_present(&path)?;
        Ok(Self { path, text: found.as_deref().map(|text| unmarked(text).to_owned()), found })
    }

    pub fn left_alone(&self, reason: impl std::fmt::Display) -> Error {
        Error {
            message: format!("{} was left alone: {reason}", self.path.display()),
            next_step: Some("Correct that and try again, or paste what `belay connect CLIENT --print` shows."),
        }
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// What it says now; null if nothing.
    pub fn content(&self) -> Result<Value> {
        (Format::of(&self.path).read)(self.text()).map_err(|reason| self.left_alone(reason))
    }

    /// What it said before it was edited; nothing if there was no such file.
    pub fn content_found(&self) -> Option<Value> {
        (Format::of(&self.path).read)(unmarked(self.found.as_deref()?)).ok()
    }

    pub fn is_edited(&self) -> bool {
        self.found.as_deref().map(unmarked) != self.text.as_deref()
    }

    pub fn is_belays_own(&self) -> bool {
        self.found.as_ref().is_some_and(|text| text.contains(SIGNATURE)) || self.text().contains(SIGNATURE)
    }

    pub fn edit(&mut self, change: impl FnOnce(Format, &str) -> Result<String, String>) -> Result<()> {
        let text = change(Format::of(&self.path), self.text()).map_err(|reason| self.left_alone(reason))?;
        self.set(Some(text))
    }

    /// Refuses a change that `save` could not make, so that several files change together or not at all.
    pub fn set(&mut self, text: Option<String>) -> Result<()> {
        self.text = text;
        if self.is_edited() && fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(self.left_alone("it is read-only"));
        }
        Ok(())
    }

    pub fn backup_path(&self) -> PathBuf {
        self.path.with_added_extension("belay-backup")
    }

    /// Keeps a copy of the person's file as it was found, if there was one.
    pub fn back_up(&self) -> Result<Option<PathBuf>> {
        let Some(old) = self.found.as_ref().filter(|_| !self.is_belays_own()) else { return Ok(None) };
        let path = self.backup_path();
        belay_system::replace(&path, old.as_bytes()).map_err(Error::file("write", &path))?;
        Ok(Some(path))
    }

    /// Replaces or removes the file in one step. A new one is private to the user, because it may hold a token.
    /// A running assistant takes no lock that we could share: what it writes between the last comparison and the
    /// rename is lost.
    pub fn save(&self) -> Result<()> {
        let target = link_target(&self.path);
        let marked = self.found.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        let stage = |text: &str| {
            fs::create_dir_all(target.parent().unwrap_or(&target))?;
            let staged =
                belay_system::stage(&target, [if marked { BYTE_ORDER_MARK } else { "" }, text].concat().as_bytes())?;
            if self.found.is_some() {
                staged.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
            }
            // The slow part comes before the comparison.
            staged.as_file().sync_all()?;
            io::Result::Ok(staged)
        };
        let staged = self.text.as_deref().map(stage).transpose().map_err(Error::file("write", &self.path))?;
        if read_if_present(&self.path)? != self.found {
            return Err(self.left_alone("another program changed it just now"));
        }
        match staged {
            Some(staged) => belay_system::replace_with(staged, &target).map_err(Error::file("write", &self.path)),
            None => fs::remove_file(&self.path).map_err(Error::file("remove", &self.path)),
        }
    }
}

/// What a settings file says, for a look that changes nothing. Null if it is missing or broken.
pub fn peek(path: &Path) -> Value {
    SettingsFile::read(path.into()).and_then(|file| file.content()).unwrap_or_default()
}

fn unmarked(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK)
}

fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error {
            next_step: Some("Make sure that you can open it, and that it is saved as UTF-8."),
            ..Error::file("read", path)(error)
        }),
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
