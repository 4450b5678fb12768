//! A second copy of the histories and the database, on another disk. Spares are never part of it.
//!
//! While it copies, a backup holds only [`Backups::alone`], for which nothing waits but another backup or an import.

mod folder;
mod hourly;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use belay_gate::Stop;
use belay_history::{Copied, HistoryCopy, Note, Scrutiny};
use cap_fs_ext::MetadataExt;
pub use folder::CopyFolder;
pub use hourly::{keep_up_to_date, problem, status};
use parking_lot::{Mutex, MutexGuard};
use tempfile::NamedTempFile;

use super::{Engine, repos::expanded_path};
use crate::{
    Error, Result,
    api::{BackedUp, Backup, Event},
    db::{BackupRow, RepoRow},
    repos::real_path,
    threads::Bell,
};

#[derive(Default)]
pub struct Backups {
    alone: Mutex<()>,
    /// Ends the copying of the history whose turn it is.
    stop: Mutex<Stop>,
    bell: Bell,
    /// The last hourly backup that was not made: its folder, and why.
    missed: Mutex<Option<(String, hourly::Missed)>>,
}

impl Backups {
    pub fn look_again(&self) {
        self.bell.ring();
    }

    pub fn cut_short(&self) {
        self.stop.lock().stop();
    }

    pub fn alone(&self) -> MutexGuard<'_, ()> {
        self.alone.lock()
    }
}

/// Brings the history in `to` up to date with the one in `from`, unless the engine stops. Hold [`Backups::alone`].
pub fn copy_history(engine: &Engine, from: &Path, to: &Path, scrutiny: Scrutiny) -> Result<Copied> {
    let copy = HistoryCopy::at(to).with_git_env(engine.repos.git_env());
    *engine.backups.stop.lock() = copy.stop();
    if engine.threads.is_stopping() {
        return Err(Error::new("Belay is stopping"));
    }
    Ok(copy.update(from, scrutiny)?)
}

/// After something was deleted for good. Says which copies still hold it.
pub fn note_erasure(engine: &Engine) -> Result<Vec<String>> {
    engine.db.note_erasure()?;
    engine.backups.look_again();
    engine.events.emit(Event::Status);
    let tell = |row: BackupRow| format!("The second copy in {} holds it until the next backup there.", row.folder);
    Ok(engine.db.backups()?.into_iter().map(tell).collect())
}

/// As the database knows it. This does not touch the other disk, which may hang.
pub fn full_path(engine: &Engine, given: &Path) -> Result<PathBuf> {
    let folder: PathBuf = expanded_path(engine, given).components().collect();
    if !folder.is_absolute() {
        return Err(Error::new(format!("{} is not a full path", given.display())).next("Give the folder's full path."));
    }
    Ok(folder)
}

pub fn back_up(engine: &Engine, request: Backup) -> Result<BackedUp> {
    let folder = full_path(engine, &request.folder)?;
    check_place(engine, &folder)?;
    // Only the last folder is made: with the one above missing, the disk is probably not there.
    match fs::create_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let above = folder.parent().unwrap_or(&folder).display();
            return Err(Error::new(format!("there is no folder {above}")).next("Plug the disk in, or check the path."));
        }
        Err(_) if folder.is_dir() => {}
        Err(_) if folder.exists() => return Err(Error::file("back up to", &folder)("it is not a folder")),
        made => made.map_err(Error::file("create", &folder))?,
    }
    for recorder in engine.repos.all().iter().filter(|repo| !repo.is_stuck()).filter_map(|repo| repo.recorder().ok()) {
        // What cannot be recorded just now shows in the status, and what is stored is still worth copying.
        recorder.snapshot(Note::default()).ok();
    }
    update(engine, &folder, Scrutiny::EveryByte)
}

fn check_place(engine: &Engine, folder: &Path) -> Result<()> {
    let copy = real_path(&CopyFolder::of_home(folder, &engine.db.home_id()?).0);
    let inside = match engine.repos.holding(&copy) {
        Some(repo) => format!("the repository {}, whose history would record the copy", repo.name),
        None if copy.starts_with(real_path(engine.home().data_dir())) => "Belay's own home".into(),
        None => return Ok(()),
    };
    Err(Error::new(format!("{} is inside {inside}", folder.display())).next("Choose a folder on another disk."))
}

/// One history that cannot be copied keeps no other out, but the backup does not count as made.
fn update(engine: &Engine, folder: &Path, scrutiny: Scrutiny) -> Result<BackedUp> {
    let (_alone, began) = (engine.backups.alone(), engine.clock.now());
    let (copy, key) = (CopyFolder::of_home(folder, &engine.db.home_id()?), folder.to_string_lossy());
    let mut manifest = copy.open()?;
    // When the home's own disk is full its database takes no writes, and the histories are wanted all the more.
    let mut failures = Vec::from_iter(engine.db.begin_backup(&key).err().map(|error| error.message));
    let before = engine.db.backup_in(&key)?;
    let database = stage_database(engine, &copy);
    for (number, history) in engine.db.histories_deleted_after(manifest.deletions)? {
        copy.delete_history(&history)?;
        manifest.deletions = number;
        copy.write_manifest(&manifest)?;
    }
    let is_beside_home = device(folder).is_some_and(|it| Some(it) == device(engine.home().data_dir()));
    let mut done =
        BackedUp { is_beside_home, copy: copy.0.display().to_string(), histories: 0, updated: 0, notes: Vec::new() };
    for row in engine.db.known_repos()?.into_iter().map(|known| known.row) {
        match update_history(engine, &copy, &row, scrutiny) {
            Ok(copied) => done.updated += u64::from(copied == Copied::Updated),
            Err(error) => failures.push(format!("{}: {}", row.name, error.message)),
        }
        done.histories += u64::from(HistoryCopy::at(copy.history(&row.history)).has_snapshots());
        done.notes.extend(copy.set_aside_of(&row.history).iter().map(|earlier| {
            format!(
                "The history of {} has lost snapshots that its copy held, so that copy is kept in {}. No purge \
                 reaches it. Import the backup to get them back, or delete that folder.",
                row.name,
                earlier.display()
            )
        }));
    }
    let path = copy.database();
    let stored = database.and_then(|file| belay_system::replace_with(file, &path).map_err(Error::file("write", &path)));
    failures.extend(stored.err().map(|error| error.message));
    if !failures.is_empty() {
        failures.dedup();
        return Err(Error::new(format!("the copy in {key} is not up to date: {}", failures.join("; ")))
            .next("What it holds is sound. Mend that, and back up again."));
    }
    manifest.time = Some(began);
    copy.write_manifest(&manifest)?;
    engine.db.finish_backup(&BackupRow { time: Some(began), notes: done.notes.clone(), ..before })?;
    engine.backups.missed.lock().take_if(|(missed, _)| *missed == key);
    engine.events.emit(Event::Status);
    Ok(done)
}

fn device(folder: &Path) -> Option<u64> {
    let open = cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok()?;
    Some(open.dir_metadata().ok()?.dev())
}

/// By way of the home's own backup, so that a slow disk holds up nothing in the database.
fn stage_database(engine: &Engine, copy: &CopyFolder) -> Result<NamedTempFile> {
    engine.db.back_up()?;
    let (mut backup, path) = (engine.db.open_backup()?, copy.database());
    let mut staged = belay_system::temporary_beside(&path).map_err(Error::file("write", &path))?;
    io::copy(&mut backup, &mut staged).map_err(Error::file("write", &path))?;
    Ok(staged)
}

fn update_history(engine: &Engine, copy: &CopyFolder, row: &RepoRow, scrutiny: Scrutiny) -> Result<Copied> {
    let (from, to) = (engine.home().histories().join(&row.history), copy.history(&row.history));
    match copy_history(engine, &from, &to, scrutiny)? {
        Copied::OriginalLacksSnapshots => {
            copy.set_aside(&row.history, engine.clock.now())?;
            copy_history(engine, &from, &to, scrutiny)
        }
        copied => Ok(copied),
    }
}
