//! Keeping the copy in `backup_to` fresh, and saying when it is not.

use std::{path::Path, time::Duration};

use belay_history::Scrutiny;

use super::{CopyFolder, check_place, full_path, update};
use crate::{
    Result,
    api::{BackupStatus, Event, Moment},
    app::{Engine, upkeep},
    db::BackupRow,
    text::counted,
    threads::Woken,
};

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);
/// A backup that failed may have written gigabytes first.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(10 * 60);

#[derive(Clone, PartialEq)]
pub enum Missed {
    /// That is usual for a disk that is plugged in now and then.
    FolderAway(String),
    Failed(String),
}

/// `backup_to`, as the database knows it.
fn hourly_folder(engine: &Engine) -> Option<String> {
    let written = engine.config().history.backup_to.clone();
    let full = || full_path(engine, written.as_ref()).map_or(written.clone(), |path| path.to_string_lossy().into());
    (!written.is_empty()).then(full)
}

pub fn keep_up_to_date(engine: &Engine) {
    let (mut failed_at, mut shown) = (None, status(engine));
    loop {
        let folder = hourly_folder(engine);
        let is_resting = failed_at.is_some_and(|time| engine.clock.now().since(time) < REST_AFTER_FAILURE);
        if let Some(folder) = folder.as_ref().filter(|_| !is_resting) {
            let missed = back_up_if_due(engine, folder).unwrap_or_else(|error| Some(Missed::Failed(error.message)));
            failed_at = matches!(missed, Some(Missed::Failed(_))).then(|| engine.clock.now());
            *engine.backups.missed.lock() = missed.map(|missed| (folder.clone(), missed));
        }
        if std::mem::replace(&mut shown, status(engine)) != shown {
            engine.events.emit(Event::Status);
        }
        let rest = if folder.is_some() { upkeep::pace(engine) } else { Duration::MAX };
        match engine.backups.bell.wait(&engine.threads, rest) {
            Some(Woken::ByRing) => failed_at = None,
            Some(Woken::ByTime | Woken::Nudged) => {}
            None => return,
        }
    }
}

fn back_up_if_due(engine: &Engine, folder: &str) -> Result<Option<Missed>> {
    let (row, now) = (engine.db.backup_in(folder)?, engine.clock.now());
    if row.erasures == 0 && row.time.is_some_and(|time| time <= now && now.since(time) < HOUR) {
        return Ok(None);
    }
    let path = full_path(engine, Path::new(folder))?;
    if !path.is_dir() {
        return Ok(Some(Missed::FolderAway("the folder is not there".into())));
    } else if row.time.is_some() && !CopyFolder::of_home(&path, &engine.db.home_id()?).exists() {
        // An unplugged disk can leave an empty folder behind, and a copy in that would be on the home's own disk.
        let why = "the folder lacks the copy, so its disk seems to be away; a backup by hand starts a new one";
        return Ok(Some(Missed::FolderAway(why.into())));
    }
    check_place(engine, &path)?;
    let week = |time: Moment| time.since(Moment(0)).as_secs() / WEEK.as_secs();
    let scrutiny = if row.time.map(week) == Some(week(now)) { Scrutiny::NewestSnapshot } else { Scrutiny::EveryByte };
    update(engine, &path, scrutiny).map(|_| None)
}

fn missed_in(engine: &Engine, folder: &str) -> Option<Missed> {
    engine.backups.missed.lock().clone().filter(|(missed, _)| missed == folder).map(|(_, why)| why)
}

/// Never touches the other disk.
pub fn status(engine: &Engine) -> Option<BackupStatus> {
    let hourly = hourly_folder(engine);
    let BackupRow { folder, time, erasures, mut notes } = match &hourly {
        Some(folder) => engine.db.backup_in(folder).ok()?,
        None => engine.db.backups().ok()?.into_iter().find(|row| row.time.is_some())?,
    };
    let missed = hourly.as_ref().and_then(|folder| missed_in(engine, folder));
    let longest = if hourly.is_some() { DAY } else { WEEK };
    if erasures > 0 {
        notes.push("The copy still holds what was purged, forgotten or deleted since, until the next backup.".into());
    }
    Some(BackupStatus {
        is_overdue: time.map_or(missed.is_some(), |time| engine.clock.now().since(time) > longest),
        problem: missed.map(|(Missed::FolderAway(why) | Missed::Failed(why))| why),
        is_hourly: hourly.is_some(),
        last: time,
        folder,
        notes,
    })
}

/// Only of `backup_to`: a copy that was made once by hand must not nag for ever.
pub fn problem(engine: &Engine) -> Option<String> {
    let BackupStatus { folder, last, is_overdue, problem, .. } = status(engine).filter(|status| status.is_hourly)?;
    let has_failed = matches!(missed_in(engine, &folder), Some(Missed::Failed(_)));
    let standing = match last {
        _ if !is_overdue && !has_failed => return None,
        None => "has not been made".to_owned(),
        Some(_) if !is_overdue => "could not be brought up to date".to_owned(),
        Some(last) => {
            let days = engine.clock.now().since(last).as_secs() / DAY.as_secs();
            format!("is overdue, and {} old", counted(days, "day"))
        }
    };
    Some(format!(
        "The second copy in {folder} {standing}{}.",
        problem.map(|why| format!(": {why}")).unwrap_or_default()
    ))
}
