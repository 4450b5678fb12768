//! Knowing a folder again in another place, and pointing a repository there.

use std::{
    io,
    path::Path,
    sync::{Arc, atomic::Ordering},
    time::UNIX_EPOCH,
};

use cap_fs_ext::MetadataExt;

use super::{
    Repo, Repos,
    admission::{being_removed, path_text},
};
use crate::{
    Result,
    api::Event,
    db::{FolderIdentity, NewPlace, RepoRow},
};

/// Nothing where the file system keeps no time of birth: an inode alone is soon another folder's.
fn born(folder: &Path) -> Option<i64> {
    folder.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}

fn inode(folder: &Path) -> Option<i64> {
    let open = cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority()).ok()?;
    Some(open.dir_metadata().ok()?.ino().cast_signed())
}

/// The path of a repository that has no folder, because another one has taken it over. Nothing is ever there.
pub fn no_folder(path: &str, history: &str) -> String {
    format!("{path} ({history})")
}

impl Repos {
    /// Remembers which folder is at a repository's path now.
    pub fn note_identity(&self, repo: &Repo) -> Result<()> {
        let Some((born, inode)) = born(&repo.root).zip(inode(&repo.root)) else { return Ok(()) };
        self.db.set_folder_identity(repo.id, FolderIdentity { born, inode })
    }

    /// The repository, watched or not, whose very folder this is, if that is no longer at its own path.
    pub fn moved_to(&self, folder: &Path) -> Result<Option<RepoRow>> {
        let Some(born) = born(folder) else { return Ok(None) };
        let same = self.db.folders_born_at(born)?.into_iter().find(|(_, known)| inode(folder) == Some(*known));
        let Some(row) = same.map(|(id, _)| self.db.known_repo(id)).transpose()?.map(|known| known.row) else {
            return Ok(None);
        };
        // A link may have been left behind, or only the name's case have changed.
        let has_left = match dunce::canonicalize(&row.path) {
            Ok(real) => real == folder && real != Path::new(&row.path),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        Ok(has_left.then_some(row))
    }

    /// Gives a repository another path, and perhaps another name. One that was watched at that path joins it as an
    /// archived worktree does, so that its history stays readable. Gives the watched repositories that changed.
    pub fn move_to(&self, id: i64, root: &Path, name: Option<&str>) -> Result<Vec<Arc<Repo>>> {
        let (earlier, path) = (self.db.known_repo(id)?.row.path, path_text(root)?);
        let folders = [Path::new(&earlier), root];
        let mut leaving = self.leaving.lock();
        if let Some(busy) = folders.iter().find(|folder| leaving.contains(**folder)) {
            return Err(being_removed(busy));
        }
        leaving.extend(folders.map(Path::to_owned));
        drop(leaving);
        let changed = self.store_move(id, path, name).map(|rows| rows.into_iter().map(|row| self.load_anew(row)));
        let changed = changed.map(Vec::from_iter);
        self.leaving.lock().retain(|folder| !folders.contains(&folder.as_path()));
        changed
    }

    /// Gives the rows of the watched repositories that changed.
    fn store_move(&self, id: i64, path: &str, name: Option<&str>) -> Result<Vec<RepoRow>> {
        let before = self.db.known_repos()?;
        let own = self.db.known_repo(id)?.row;
        let holder = before.iter().map(|known| &known.row).find(|row| row.path == path && row.id != id);
        if let Some(name) = name {
            self.check_name_is_free(name, |repo| repo.id == id || holder.is_some_and(|holder| holder.id == repo.id))?;
        }
        let name = name.unwrap_or(&own.name);
        let displaced = holder.map(|row| {
            let is_taken = row.name.to_lowercase() == name.to_lowercase();
            let name = if is_taken { self.free_name(&format!("{name}-meanwhile")) } else { row.name.clone() };
            (row.id, name, no_folder(path, &row.history))
        });
        let displaced = displaced.as_ref().map(|(id, name, path)| NewPlace { id: *id, name, path });
        self.db.move_repo(NewPlace { id, name, path }, displaced)?;
        let watched = self.db.watched_repos()?.into_iter();
        Ok(watched.filter(|row| before.iter().all(|known| known.row != *row)).collect())
    }

    /// Starts a repository as the database has it, in place of the one that was listed with its id.
    pub fn load_anew(&self, row: RepoRow) -> Arc<Repo> {
        let repo = Repo::new(row, &self.options.home);
        if let Some(earlier) = self.by_id(repo.id) {
            // Its stopping is no failure.
            earlier.failure_told.store(true, Ordering::Relaxed);
            earlier.stop("it is being pointed at its new folder");
        }
        self.start(&repo);
        let mut list = self.list.write();
        match list.iter_mut().find(|listed| listed.id == repo.id) {
            Some(listed) => *listed = repo.clone(),
            None => list.push(repo.clone()),
        }
        drop(list);
        // The recorder's first reports may have found no listener.
        let _ = self.reports.0.send((repo.id, belay_history::Event::Status));
        self.timeline_changed(&repo);
        self.events.emit(Event::Status);
        if let Err(error) = self.note_identity(&repo).and_then(|()| self.label_history(&repo)) {
            tracing::warn!(repo.name, %error, "could not note where the folder is");
        }
        repo
    }
}
