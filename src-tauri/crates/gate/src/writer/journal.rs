//! The record of a write in progress, and the two ways out of it: back, or forward once it is marked as done.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{SafePath, Sandbox, Version, Written};

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    root: PathBuf,
    id: String,
    pub items: Vec<Item>,
    pub new_folders: BTreeSet<SafePath>,
    prune: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub path: SafePath,
    /// For a move.
    pub from: Option<SafePath>,
    /// The nearest folder that exists already, and so is on the same file system. It takes the temporary files.
    pub anchor: SafePath,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Temporary {
    Old,
    New,
}

/// How things stand after a write that did not end in the usual way.
#[derive(Debug, Default)]
pub struct Recovered {
    /// The write had taken effect in full, and only needed tidying.
    pub completed: bool,
    /// Left as they are, because someone changed them after the write did.
    pub changed_since: Vec<SafePath>,
    /// What could not be put back or tidied. The journal is then kept, for another try.
    pub problems: Vec<String>,
    /// For a completed write. Its journal lasts as long as this does.
    pub written: Option<Written>,
}

impl fmt::Display for Recovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.completed { "all files had been written" } else { "the files were rolled back" })?;
        if !self.changed_since.is_empty() {
            let paths: Vec<_> = self.changed_since.iter().map(SafePath::to_string).collect();
            write!(f, ", but for those that changed since ({})", paths.join(", "))?;
        }
        self.problems.iter().take(10).try_for_each(|problem| write!(f, "; {problem}"))
    }
}

/// Settles the write that left `journal` behind. It can itself be interrupted and run again.
/// On an error, such as a project on a drive that is not mounted, the journal stays.
pub fn recover(journal: &Path) -> io::Result<Recovered> {
    let mut values = serde_json::Deserializer::from_reader(BufReader::new(File::open(journal)?));
    let record = match Journal::deserialize(&mut values) {
        Ok(record) => record,
        // Nothing is touched before the journal is whole.
        Err(error) if error.is_eof() => return fs::remove_file(journal).map(|()| Recovered::default()),
        Err(error) => return Err(error.into()),
    };
    let sandbox = Sandbox::open(&record.root).map_err(io::Error::other)?;
    Ok(match bool::deserialize(&mut values) {
        Ok(true) => {
            let tidied = record.tidy(&sandbox, &|| Ok(()));
            Recovered { written: Some(Written::new(journal, tidied.problems.clone())), ..tidied }
        }
        _ => record.roll_back(&sandbox, journal),
    })
}

impl Journal {
    pub fn new(sandbox: &Sandbox, items: Vec<Item>, new_folders: BTreeSet<SafePath>, prune: bool) -> Self {
        Self { root: sandbox.root().to_owned(), id: crate::tokens::random_hex::<6>(), items, new_folders, prune }
    }

    pub fn save(&self, file: &Path) -> io::Result<()> {
        let mut out = BufWriter::new(File::create_new(file)?);
        let mut write = || {
            serde_json::to_writer(&mut out, self)?;
            out.flush()?;
            out.get_ref().sync_all()?;
            belay_system::flush_name(file)
        };
        write().inspect_err(|_| drop(fs::remove_file(file)))
    }

    pub fn mark_done(file: &Path) -> io::Result<()> {
        let mut out = File::options().append(true).open(file)?;
        out.write_all(b"\ntrue\n")?;
        out.sync_all()
    }

    /// History knows these names, and never records them.
    pub fn temporary(&self, index: usize, which: Temporary) -> SafePath {
        self.items[index].anchor.join(format!(".belay-{}-{index}-{which:?}.tmp", self.id).to_lowercase().as_bytes())
    }

    pub fn tidy(&self, sandbox: &Sandbox, between_steps: &dyn Fn() -> io::Result<()>) -> Recovered {
        let mut recovered = Recovered { completed: true, ..Recovered::default() };
        for (index, item) in self.items.iter().enumerate().filter(|(_, item)| item.before.is_some()) {
            // It is too late to stop.
            let _ = between_steps();
            let old = self.temporary(index, Temporary::Old);
            if let Err(error) = remove(sandbox, &old) {
                recovered.problems.push(format!("could not remove {old}: {error}"));
            }
            if self.prune && item.after.is_none() {
                let _ = item.path.ancestors().all(|folder| remove_if_empty(sandbox, &folder));
            }
        }
        recovered
    }

    pub fn roll_back(&self, sandbox: &Sandbox, file: &Path) -> Recovered {
        let mut recovered = Recovered::default();
        let mut undo_all = |deletions: bool| {
            for (index, item) in self.items.iter().enumerate().filter(|(_, item)| item.after.is_none() == deletions) {
                match self.undo(sandbox, index) {
                    Ok(true) => {}
                    Ok(false) => recovered.changed_since.push(item.path.clone()),
                    Err(error) => recovered.problems.push(format!("could not put back {}: {error}", item.path)),
                }
            }
        };
        undo_all(false);
        for folder in self.new_folders.iter().rev() {
            remove_if_empty(sandbox, folder);
        }
        undo_all(true);
        if recovered.problems.is_empty()
            && let Err(error) = fs::remove_file(file)
        {
            recovered.problems.push(format!("could not remove the journal: {error}"));
        }
        recovered
    }

    /// Gives `false` if someone has changed the path since. What it replaced then goes, as was approved.
    fn undo(&self, sandbox: &Sandbox, index: usize) -> Result<bool, Box<dyn Error>> {
        let item = &self.items[index];
        let place = sandbox.place(&item.path)?;
        let is_ours = || Ok::<_, Box<dyn Error>>(Version::same(sandbox.version(&item.path)?, item.after));
        let is_absent = place.as_ref().map(|place| place.metadata()).transpose()?.flatten().is_none();
        if let Some(from) = &item.from {
            return match (place, sandbox.place(from)?) {
                (_, Some(source)) if source.metadata()?.is_some() => Ok(true),
                (Some(place), Some(source)) if is_ours()? => Ok(place.rename_to(&source).map(|()| true)?),
                _ => Ok(false),
            };
        }
        let (new, old) = (self.temporary(index, Temporary::New), self.temporary(index, Temporary::Old));
        let never_placed = sandbox.existing(&new)?.is_some();
        let undone = match (sandbox.existing(&old)?, place) {
            (Some((old, _)), Some(place)) if is_absent || (!never_placed && is_ours()?) => {
                if item.before.is_some_and(|before| before.kind == crate::Kind::Folder) {
                    place.remove()?;
                }
                old.rename_to(&place).map(|()| true)?
            }
            (Some(_), _) => never_placed,
            (None, _) if item.before.is_some() || never_placed || is_absent => true,
            (None, Some(place)) if is_ours()? => place.remove().map(|()| true)?,
            (None, _) => false,
        };
        remove(sandbox, &old)?;
        remove(sandbox, &new)?;
        Ok(undone)
    }
}

fn remove(sandbox: &Sandbox, path: &SafePath) -> io::Result<()> {
    sandbox.place(path)?.map_or(Ok(()), |place| place.remove())
}

fn remove_if_empty(sandbox: &Sandbox, folder: &SafePath) -> bool {
    matches!(sandbox.place(folder), Ok(Some(place)) if place.dir.remove_dir(&place.name).is_ok())
}
