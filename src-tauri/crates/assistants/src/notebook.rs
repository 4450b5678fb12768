//! What Belay remembers about each assistant, in small files that a hook can use while the engine is stopped.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::settings::Footprint;
use crate::{Error, Product, Result};

/// More than the conversations that one assistant has going at a time. One that is forgotten is told again.
const MOST_MARKS: usize = 64;

/// How exact "last heard" is. Hooks come many times a second, and most should write nothing.
const HEARD_WITHIN_MILLISECONDS: u64 = 60_000;

pub struct Notebook {
    folder: PathBuf,
    name: &'static str,
}

impl Notebook {
    /// `data` is the folder in which Belay stores.
    pub fn of(product: &dyn Product, data: &Path) -> Self {
        Self { folder: data.join("assistants"), name: product.name() }
    }

    fn path(&self, kind: &str) -> PathBuf {
        self.folder.join(self.name).with_extension(kind)
    }

    /// The client whose rights the allow rules in the assistant's settings were written for.
    pub fn client(&self) -> Result<Option<String>> {
        Ok(self.footprint()?.and_then(|footprint| footprint.client))
    }

    /// Nothing if the assistant is not connected, or was connected by a Belay that kept no record.
    pub(crate) fn footprint(&self) -> Result<Option<Footprint>> {
        let path = self.path("json");
        let unreadable = |cause: io::Error| Error {
            next_step: Some("Delete that file, and take Belay's allow rules out of the assistant's settings yourself."),
            ..Error::file("read", &path)(cause)
        };
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|cause| unreadable(cause.into())),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(unreadable(cause)),
        }
    }

    pub(crate) fn keep_footprint(&self, footprint: &Footprint) -> Result<()> {
        let path = self.path("json");
        let write = || {
            fs::create_dir_all(&self.folder)?;
            belay_system::replace(&path, &serde_json::to_vec_pretty(footprint)?)
        };
        write().map_err(Error::file("write", &path))
    }

    /// When one of its hooks last ran, in milliseconds since 1970.
    pub fn last_heard(&self) -> Option<i64> {
        fs::read_to_string(self.path("heard")).ok()?.parse().ok()
    }

    /// Answers whether that changed [`Self::last_heard`].
    pub fn note_heard(&self, now: i64) -> io::Result<bool> {
        if self.last_heard().is_some_and(|then| now.abs_diff(then) < HEARD_WITHIN_MILLISECONDS) {
            return Ok(false);
        }
        self.jot("heard", &now.to_string()).map(|()| true)
    }

    /// That the old hooks ran says nothing of new ones.
    pub(crate) fn forget_heard(&self) {
        drop(fs::remove_file(self.path("heard")));
    }

    /// Whether something that should happen once, such as a conversation's briefing, has happened.
    pub fn is_marked(&self, mark: &str) -> bool {
        self.marks().iter().any(|other| other == mark)
    }

    /// Of two hooks that do this at the same moment one may lose, and its thing then happens again.
    pub fn set_marked(&self, mark: &str, marked: bool) -> io::Result<()> {
        let mut marks = self.marks();
        if marks.iter().any(|other| other == mark) == marked {
            return Ok(());
        }
        marks.retain(|other| other != mark);
        if marked {
            marks.insert(0, mark.to_owned());
            marks.truncate(MOST_MARKS);
        }
        self.jot("marks", &serde_json::to_string(&marks)?)
    }

    fn marks(&self) -> Vec<String> {
        fs::read(self.path("marks")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Replaces a file that a crash may as well lose, so nothing is flushed while the assistant waits.
    fn jot(&self, kind: &str, text: &str) -> io::Result<()> {
        if !self.folder.exists() {
            fs::create_dir(&self.folder)?;
        }
        let path = self.path(kind);
        belay_system::rename_temporary(belay_system::stage(&path, text.as_bytes())?, &path)
    }

    pub(crate) fn erase(&self) {
        for kind in ["json", "heard", "marks"] {
            drop(fs::remove_file(self.path(kind)));
        }
    }
}
