//! Taking in a second copy: its histories, its memory, and what its settings kept out of them.
//!
//! Nothing that is here is replaced. Clients, the audit log and the other settings stay in the copy.

use std::{
    cmp::Reverse,
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use belay_history::{HistoryCopy, Scrutiny, Store};

use super::entry;
use crate::{
    Error, Result,
    api::{Caller, ImportBackup, ImportResult, Imported, ImportedEntry, Moment},
    app::{
        Engine,
        backup::{self, CopyFolder},
        moves, settings,
    },
    db::{KnownRepo, OtherDatabase, RepoRow},
    repos::no_folder,
    text::counted,
};

/// Among the histories: the one that is being copied in.
const UNFINISHED: &str = "importing.tmp";

pub fn import(engine: &Engine, request: ImportBackup, caller: Caller) -> Result<Imported> {
    let folder = backup::full_path(engine, &request.folder)?;
    let _alone = engine.backups.alone();
    let mut copies = CopyFolder::all_in(&folder)?;
    copies.retain(|copy| copy.database().exists());
    if copies.is_empty() {
        return Err(Error::new(format!("{} holds no finished backup", folder.display()))
            .next("Name the folder that was backed up to."));
    }
    copies.sort_by_cached_key(|copy| Reverse(copy.manifest().ok().and_then(|manifest| manifest.time)));
    let mut entries = Vec::new();
    for copy in &copies {
        let taken = take_copy(engine, copy, caller);
        entries.extend(taken.unwrap_or_else(|error| vec![entry(copy.0.display().to_string(), Err(error))]));
    }
    engine.chores.repos_changed();
    moves::update_notices(engine);
    engine.db.back_up()?;
    Ok(Imported { entries })
}

fn take_copy(engine: &Engine, copy: &CopyFolder, caller: Caller) -> Result<Vec<ImportedEntry>> {
    copy.manifest()?;
    let other = OtherDatabase::read(&copy.database(), &engine.home().run_dir())?;
    // First, so that recording never takes in what the person had kept out.
    let mut entries = Vec::from_iter(take_exclusions(engine, &other.exclude, caller)?);
    let mut ids_here = HashMap::new();
    for theirs in &other.repos {
        let RepoRow { id, name, history, worktree_of, .. } = &theirs.row;
        if Path::new(history).file_name() != Some(history.as_ref()) {
            entries.push(entry(name, Err(Error::new(format!("{history:?} is not the name of a history")))));
            continue;
        }
        let mut sources = [vec![copy.history(history)], copy.set_aside_of(history)].concat();
        sources.retain(|source| HistoryCopy::at(source).has_snapshots());
        if sources.is_empty() && theirs.is_watched {
            entries.push(entry(name, Ok((ImportResult::Unchanged, "the copy has no snapshot of it".into()))));
        }
        for source in sources {
            let family = worktree_of.and_then(|main| ids_here.get(&main).copied());
            let taken =
                Arrival { engine, other: &other, theirs, family }.take(&source).map(|(here, result, detail)| {
                    ids_here.entry(*id).or_insert(here);
                    (result, detail)
                });
            entries.push(entry(name, taken));
        }
    }
    if copy.0.file_name() != CopyFolder::of_home(&copy.0, &engine.db.home_id()?).0.file_name() {
        let left =
            "another home wrote it, so no backup or purge from here changes it. Delete it once you have a new one";
        entries.push(entry(copy.0.display().to_string(), Ok((ImportResult::Unchanged, left.into()))));
    }
    Ok(entries)
}

/// A negated pattern would open what is closed here, so it is left behind.
fn take_exclusions(engine: &Engine, theirs: &[String], caller: Caller) -> Result<Option<ImportedEntry>> {
    let ours = engine.config().history.exclude.clone();
    let new: Vec<_> = theirs.iter().filter(|it| !it.starts_with('!') && !ours.contains(it)).cloned().collect();
    if new.is_empty() {
        return Ok(None);
    }
    settings::edit(engine, caller, |config| config.history.exclude.extend(new.clone()))?;
    Ok(Some(entry("history.exclude", Ok((ImportResult::Imported, format!("added {}", new.join(", ")))))))
}

/// One repository of a copy, on its way in.
struct Arrival<'a> {
    engine: &'a Engine,
    other: &'a OtherDatabase,
    theirs: &'a KnownRepo,
    /// For a worktree: the id that its repository has here.
    family: Option<i64>,
}

impl Arrival<'_> {
    /// Gives its id here, and what to tell. Each step is found again by an import that follows one which was cut short.
    fn take(&self, source: &Path) -> Result<(i64, ImportResult, String)> {
        let history = match self.history_that_continues(source) {
            Some(history) => history,
            None => self.copy_in(source)?,
        };
        let Some(ours) = self.engine.db.known_repos()?.into_iter().find(|ours| ours.row.history == history) else {
            return self.add(history).map(|(id, detail)| (id, ImportResult::Imported, detail));
        };
        let (id, here) = (ours.row.id, format!("its history is here already, as {}", ours.row.name));
        Ok(match self.take_memory(id)? {
            0 if !ours.is_watched => (id, ImportResult::Unchanged, format!("{here}, which was removed")),
            0 => (id, ImportResult::Unchanged, here),
            sessions => (id, ImportResult::Imported, format!("{}; {here}", counted(sessions, "session"))),
        })
    }

    fn histories(&self) -> PathBuf {
        self.engine.home().histories()
    }

    /// One that is damaged or cannot be read does not count, and the copy then comes in beside it.
    fn history_that_continues(&self, source: &Path) -> Option<String> {
        let stored = fs::read_dir(self.histories()).into_iter().flatten().flatten();
        let names = stored.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| name != UNFINISHED);
        let (copy, mut likeliest_first) =
            (HistoryCopy::at(source), [self.theirs.row.history.clone()].into_iter().chain(names));
        likeliest_first.find(|name| copy.is_continued_by(&self.histories().join(name)).unwrap_or(false))
    }

    fn copy_in(&self, source: &Path) -> Result<String> {
        let unfinished = self.histories().join(UNFINISHED);
        if unfinished.exists() {
            fs::remove_dir_all(&unfinished).map_err(Error::file("delete", &unfinished))?;
        }
        backup::copy_history(self.engine, source, &unfinished, Scrutiny::NewestSnapshot)
            .inspect_err(|_| drop(fs::remove_dir_all(&unfinished)))?;
        let name = self.engine.repos.unused_history_name(&self.theirs.row.path)?;
        let history = self.histories().join(&name);
        belay_system::rename(&unfinished, &history)
            .and_then(|()| belay_system::flush(&self.histories()))
            .map_err(Error::file("write", &history))?;
        Ok(name)
    }

    /// Adds the repository for a history that is in place. If its folder is being recorded already, the copy takes it
    /// over only from a history that began after the copy's ended.
    fn add(&self, history: String) -> Result<(i64, String)> {
        let (engine, theirs) = (self.engine, &self.theirs.row);
        let (root, store) = (Path::new(&theirs.path), Store::open(self.histories().join(&history))?);
        let ids = store.ids_since(None)?.ids;
        let ended = Moment::from(store.snapshot(store.resolve("now")?)?.time);
        let holder = engine.db.known_repos()?.into_iter().find(|ours| ours.row.path == theirs.path);
        let recording = engine.repos.at(root);
        let begun = recording.as_ref().map(|repo| beginning_of(&repo.git_dir).unwrap_or(engine.clock.now()));
        let older = recording.as_ref().filter(|_| begun < Some(ended));
        let is_fit = !root.exists() || engine.repos.watchable(root).is_ok_and(|real| real == root);
        let row = RepoRow {
            name: engine.repos.free_name(&theirs.name),
            path: if is_fit && holder.is_none() { theirs.path.clone() } else { no_folder(&theirs.path, &history) },
            worktree_of: older.map(|repo| repo.family()).or(self.family),
            archived: theirs.archived || older.is_some(),
            history,
            ..theirs.clone()
        };
        let id = engine.db.add_known_repo(&KnownRepo { row: row.clone(), is_watched: self.theirs.is_watched })?;
        let sessions = self.take_memory(id);
        let mut facts = Vec::new();
        if self.theirs.is_watched {
            engine.repos.load_anew(RepoRow { id, ..row });
        }
        if self.theirs.is_watched && is_fit && holder.is_some() && older.is_none() {
            let name = recording.as_ref().map(|repo| repo.name.as_str());
            facts.extend(moves::take_over(engine, id, root, name)?);
            if let (Some(younger), Some(begun)) = (recording.and_then(|repo| engine.repos.by_id(repo.id)), begun) {
                // If the history was lost and the database was not, these belong to the one that has come back.
                engine.db.pass_sessions_on(younger.id, id, begun)?;
                [younger.id, id].into_iter().try_for_each(|id| self.index_anew(id))?;
            }
        }
        let held = format!("{} and {}", counted(ids.len(), "snapshot"), counted(sessions?, "session"));
        facts.insert(0, format!("{held}. {}", self.standing(id)?));
        Ok((id, facts.join(" ")))
    }

    fn standing(&self, id: i64) -> Result<String> {
        let KnownRepo { row: RepoRow { name, path, worktree_of, .. }, is_watched } = self.engine.db.known_repo(id)?;
        let theirs = &self.theirs.row.path;
        Ok(if !is_watched {
            format!("It had been removed, and comes back if you add {path} again.")
        } else if Path::new(&path).is_dir() {
            format!("{path} is recorded as {name}.")
        } else if worktree_of.is_some() {
            format!("It is readable as {name}, and records nothing.")
        } else {
            let name = shell_words::quote(&name);
            format!(
                "{theirs} cannot be recorded here. Relink it to the project's folder. `belay relink {name} PATH` does so."
            )
        })
    }

    fn take_memory(&self, id: i64) -> Result<usize> {
        let engine = self.engine;
        let sessions = engine.db.take_memory(self.other, self.theirs.row.id, id)?;
        if sessions > 0 {
            engine.sessions.judge_old_commands()?;
            self.index_anew(id)?;
        }
        // Before recording starts, so that what has changed since the backup is not put down to its open sessions.
        if engine.repos.by_id(id).is_none()
            && let Some(repo) = engine.repos.ever_with_worktrees(id)?.first()
        {
            engine.sessions.expire_while_stopped(repo)?;
        }
        Ok(sessions)
    }

    fn index_anew(&self, id: i64) -> Result<()> {
        let Some(repo) = self.engine.repos.ever_with_worktrees(id)?.into_iter().next() else { return Ok(()) };
        self.engine.reads.indexes.of(&repo).discard()?;
        self.engine.repos.timeline_changed(&repo);
        Ok(())
    }
}

fn beginning_of(git_dir: &Path) -> Option<Moment> {
    let store = Store::open(git_dir).ok()?;
    Some(store.snapshot(*store.ids_since(None).ok()?.ids.first()?).ok()?.time.into())
}
