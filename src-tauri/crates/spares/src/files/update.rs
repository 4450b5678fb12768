//! Compares the spares of files with the disk, and takes new ones.

use std::{
    collections::HashSet,
    fs::Metadata,
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Candidates, Lack,
    content::beginning,
    find::{Found, MOST_FILES, walk},
    generated::is_disposable,
    judge::{Tolerance, is_destroyed},
};
use crate::{
    Item, Look, Means, Place, Refresh, Result, Rules, Spares,
    catalog::{Live, room_for},
    disk::{self, Stamp},
    refresh::Noticed,
};

/// An editor may take a file away for a moment while it saves.
const SAVING: Duration = Duration::from_millis(100);
/// A file over this size that keeps changing would slow every command if it were copied each time.
const LARGE: u64 = 4 << 20;
const LARGE_COPY_INTERVAL_MS: i64 = 60_000;
/// A secret up to this size gets its spare even when losses take up all the room.
const SMALL_SECRET: u64 = 64 << 10;
/// Copying more files than this would outlast the hook that waits for it.
const MOST_ELSEWHERE: usize = 5000;

/// An SQLite database and its log make sense only together, so neither may be left older than the other.
fn is_one_of_a_databases_files(path: &Path) -> bool {
    belay_system::DATABASE_LOG_ENDINGS.iter().any(|ending| {
        let mut log = path.as_os_str().to_owned();
        log.push(ending);
        path.to_string_lossy().ends_with(ending) || Path::new(&log).exists()
    })
}

impl Spares {
    /// With no `candidates`, it only looks after the spares that there are.
    pub(crate) fn update_files(&mut self, candidates: Option<Candidates>, refresh: &Refresh, noticed: &mut Noticed) {
        let knows_candidates = candidates.is_some();
        let mut found = candidates.map_or_else(Found::default, |it| self.find(it, refresh.rules, refresh.look));
        let (mut gone, mut has_waited) = (Vec::new(), refresh.cause.is_some());
        for (place, live) in self.catalog.live.clone() {
            if found.files.contains_key(&place) {
                continue;
            }
            let path = place.on_disk(&self.root);
            if matches!(disk::standing(&path), Ok(None)) && !std::mem::replace(&mut has_waited, true) {
                std::thread::sleep(SAVING);
            }
            match disk::standing(&path) {
                Ok(Some(metadata)) if belay_system::is_placeholder(&metadata) => {}
                Ok(Some(metadata)) if metadata.is_file() || metadata.is_symlink() => {
                    let is_ours = matches!(place, Place::Elsewhere(_))
                        || !knows_candidates
                        || found.passed_over(place.as_bytes());
                    // What history has come to record keeps its spare until it changes, in case it is ignored again.
                    if is_ours {
                        found.files.insert(place, metadata);
                    } else if !Self::is_copy_of(&live.spare, &path, &metadata) {
                        self.catalog.live.remove(&place);
                        noticed.quiet.push(Item::File { place, was: Some(live.spare), is_overwritten: true });
                    }
                }
                Ok(_) => gone.push((place, live)),
                Err(_) => {}
            }
        }
        gone.iter().for_each(|(place, _)| _ = self.catalog.live.remove(place));
        let leaving = gone.iter().map(|(_, live)| live.spare.bytes).sum();
        let arrived = self.take_changed(&mut found, leaving, refresh, noticed);
        if knows_candidates {
            self.lacks = found.lacks;
        }
        gone.retain(|(_, live)| !arrived.contains(&live.spare.digest));
        let is_missed = |(place, live): &(Place, Live)| {
            live.spare.bytes > 0
                && (matches!(place, Place::Elsewhere(_))
                    || (refresh.rules.is_secret)(place.as_bytes())
                    || !(is_disposable(place.as_bytes(), &beginning(&self.content_of(&live.spare)))
                        || (refresh.is_in_history)(live.spare.digest)))
        };
        let list = if gone.iter().any(is_missed) { &mut noticed.told } else { &mut noticed.quiet };
        list.extend(gone.into_iter().map(|(place, live)| Item::File {
            place,
            was: Some(live.spare),
            is_overwritten: false,
        }));
    }

    /// Gives the content that has come to a new path, as that of a renamed file does.
    fn take_changed(
        &mut self,
        found: &mut Found,
        leaving: u64,
        refresh: &Refresh,
        noticed: &mut Noticed,
    ) -> HashSet<belay_gate::Digest> {
        let rules = refresh.rules;
        let rank = |place: &Place, bytes: u64| (!(rules.is_secret)(place.as_bytes()), bytes);
        let mut files: Vec<_> = std::mem::take(&mut found.files).into_iter().collect();
        files.sort_by_cached_key(|(place, metadata)| rank(place, metadata.len()));
        let mut room = rules.most_bytes.saturating_sub(room_for(self.catalog.lost_spares(true)) + leaving);
        let (mut arrived, mut files_left) = (HashSet::new(), MOST_FILES);
        for (place, metadata) in files {
            let (old, is_inside) = (self.catalog.live.get(&place).copied(), matches!(place, Place::Inside(_)));
            // A spare that it had stays as it is.
            if belay_system::is_placeholder(&metadata) {
                found.lacks.extend(old.is_none().then(|| (place.as_bytes().to_vec(), Lack::Placeholder)));
                continue;
            }
            let is_unchanged = old.is_some_and(|old| old.stamp == Some(Stamp::of(&metadata)));
            let fits = metadata.len() <= room || (metadata.len() <= SMALL_SECRET && !rank(&place, 0).0);
            let lack = if is_inside && files_left == 0 { Some(Lack::TooMany) } else { (!fits).then_some(Lack::NoRoom) };
            if lack.is_none() {
                (room, files_left) = (room.saturating_sub(metadata.len()), files_left - usize::from(is_inside));
            }
            if is_unchanged && (lack.is_none() || !is_inside) {
                continue;
            }
            let path = place.on_disk(&self.root);
            let is_same = old.is_some_and(|old| is_unchanged || Self::is_copy_of(&old.spare, &path, &metadata));
            let is_loss = old.is_some_and(|old| !is_same && self.is_overwrite_a_loss(&place, &old, &path, refresh));
            let is_too_soon =
                |old: Live| refresh.now - old.taken < LARGE_COPY_INTERVAL_MS && refresh.look != Look::Owner;
            let may_wait = lack.is_none() && !is_same && !is_loss && metadata.len() > LARGE;
            if may_wait && old.is_some_and(is_too_soon) && !is_one_of_a_databases_files(&path) {
                continue;
            }
            let (stamp, is_output) =
                (Stamp::if_settled(&metadata), refresh.cause.is_some_and(|it| it.means == Means::Command));
            let new = match (lack, old) {
                (Some(lack), _) => Err(lack),
                (None, Some(old)) if is_same => {
                    Ok(Live { spare: crate::Spare { mode: disk::mode(&metadata), ..old.spare }, stamp, ..old })
                }
                (None, _) => match self.take(&path, &metadata) {
                    Ok(spare) => Ok(Live {
                        spare,
                        stamp,
                        taken: refresh.now,
                        is_output: is_output && old.is_none_or(|old| old.is_output),
                    }),
                    Err(error) => Err(Lack::Failed(error.to_string())),
                },
            };
            if let Some(old) = old.filter(|_| !is_same) {
                let item = Item::File { place: place.clone(), was: Some(old.spare), is_overwritten: true };
                if is_loss { &mut noticed.told } else { &mut noticed.quiet }.push(item);
            }
            match new {
                Ok(live) => {
                    arrived.extend((!is_same).then_some(live.spare.digest));
                    self.catalog.live.insert(place, live);
                }
                Err(lack) => {
                    self.catalog.live.remove(&place);
                    found.lacks.extend(is_inside.then(|| (place.as_bytes().to_vec(), lack)));
                }
            }
        }
        arrived
    }

    fn is_overwrite_a_loss(&self, place: &Place, old: &Live, path: &Path, refresh: &Refresh) -> bool {
        let is_precious = matches!(place, Place::Elsewhere(_)) || (refresh.rules.is_secret)(place.as_bytes());
        let tolerance = match refresh.cause.map(|cause| cause.means) {
            Some(Means::Command) if is_precious => Tolerance::AnyLine,
            Some(Means::Command) if !old.is_output => Tolerance::MostLines,
            Some(Means::Edit) if !old.is_output || is_precious => Tolerance::MostLines,
            _ => return false,
        };
        let before = beginning(&self.content_of(&old.spare));
        (is_precious || !is_disposable(place.as_bytes(), &before)) && is_destroyed(&before, &beginning(path), tolerance)
    }

    /// Takes spares of absolute paths outside the project, the small files first. Says whether all of it is held.
    /// They are looked after like the others until [`Self::release_elsewhere`].
    pub fn hold_elsewhere(&mut self, paths: &[PathBuf], rules: &Rules, now: i64) -> Result<bool> {
        if rules.life.is_zero() {
            return Ok(false);
        }
        let (mut files, mut is_whole) = (Vec::<(Place, Metadata)>::new(), true);
        for path in paths {
            let top = disk::with_links_resolved(path).into_os_string().into_encoded_bytes();
            let is_wanted = |_: &[u8], folder: Option<&Path>| !folder.is_some_and(rules.is_dependency);
            is_whole &= walk(&self.root, &top, &is_wanted, &mut |path, metadata| {
                files.extend((!metadata.is_dir()).then(|| (Place::Elsewhere(path.into()), metadata)));
                if files.len() > MOST_ELSEWHERE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        files.sort_by_key(|(_, metadata)| metadata.len());
        let live = self.catalog.live.values().map(|live| live.spare);
        let mut room = rules.most_bytes.saturating_sub(room_for(live.chain(self.catalog.lost_spares(true))));
        for (place, metadata) in files {
            let path = place.on_disk(&self.root);
            if self.catalog.live.get(&place).is_some_and(|live| Self::is_copy_of(&live.spare, &path, &metadata)) {
                continue;
            }
            let may_take = metadata.len() <= room && !(rules.is_barred)(&place.for_patterns(), false);
            match may_take.then(|| self.take(&path, &metadata)) {
                Some(Ok(spare)) => {
                    room = room.saturating_sub(spare.bytes);
                    let stamp = Stamp::if_settled(&metadata);
                    self.catalog.live.insert(place, Live { spare, stamp, taken: now, is_output: false });
                }
                _ => is_whole = false,
            }
        }
        self.commit().map(|()| is_whole)
    }

    /// Lets go of the spares outside the project whose originals are still there.
    pub fn release_elsewhere(&mut self) -> Result<()> {
        self.catalog.live.retain(|place, _| matches!(place, Place::Inside(_)));
        self.commit()
    }
}
