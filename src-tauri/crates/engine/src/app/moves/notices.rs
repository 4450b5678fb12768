//! What the person is told of moves: those that Belay followed, and those that it only suspects.

use std::{path::Path, time::Duration};

use belay_history::{BlobId, RecordingState};

use crate::{
    Error, Result,
    api::{Event, FolderMove, Moment},
    app::Engine,
    repos::{Repo, real_path},
};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// For so long after a move, a new folder at the old path is pointed out.
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);
const FILES_COMPARED: usize = 40;

pub fn update_notices(engine: &Engine) {
    let mut compared = engine.moves.compared.lock();
    let all = engine.repos.all();
    let mut notices = followed(engine).unwrap_or_default();
    let is_offline = |repo: &Repo| repo.recorder().is_ok_and(|recorder| recorder.state() == RecordingState::Offline);
    let own_folders = all.iter().filter(|repo| repo.worktree_of.is_none());
    let (gone, there): (Vec<_>, Vec<_>) = own_folders.partition(|repo| is_offline(repo) || !repo.root.exists());
    compared.retain(|(earlier, _), _| gone.iter().any(|repo| repo.id == *earlier));
    for (earlier, later) in gone.iter().flat_map(|earlier| there.iter().map(move |later| (earlier, later))) {
        let pair = (earlier.id, later.id);
        // Until some of its files are recorded this fails, and is tried again.
        if !compared.contains_key(&pair)
            && let Ok(is_alike) = may_be_its_successor(later, earlier)
        {
            compared.insert(pair, is_alike);
        }
        notices.extend((compared.get(&pair) == Some(&true)).then(|| suspected(earlier, later)));
    }
    if std::mem::replace(&mut *engine.moves.notices.lock(), notices.clone()) != notices {
        engine.events.emit(Event::Status);
    }
}

fn followed(engine: &Engine) -> Result<Vec<FolderMove>> {
    let (now, mut notices) = (engine.clock.now(), Vec::new());
    for (id, from, time) in engine.db.moves_after(now.minus(WEEK))? {
        let Some(repo) = engine.repos.by_id(id) else { continue };
        let (name, to, old) = (&repo.name, repo.root.display().to_string(), Path::new(&from));
        let mut message = format!("{name} was moved from {from} to {to}, and its history has followed.");
        if old.is_dir() && real_path(old) == old && engine.repos.is_new(old)? {
            message += &format!(
                " The folder that is now at {from} is not recorded. `belay add {}` records it, and `{}` takes the \
                 history back there.",
                shell_words::quote(&from),
                relink_command(name, &from)
            );
        } else if now.since(time) > DAY {
            continue;
        }
        notices.push(FolderMove { repo: name.clone(), from, to, is_followed: true, message });
    }
    Ok(notices)
}

fn suspected(earlier: &Repo, later: &Repo) -> FolderMove {
    let (repo, from, to) = (earlier.name.clone(), earlier.root.display().to_string(), later.root.display().to_string());
    let message = format!(
        "{from} is gone, and {to} looks like it, but has a history of its own. If it is the same project, `{}` carries \
         on there with the history of {repo}.",
        relink_command(&repo, &to)
    );
    FolderMove { repo, from, to, is_followed: false, message }
}

fn relink_command(repo: &str, path: &str) -> String {
    shell_words::join(["belay", "relink", repo, path])
}

/// A second clone that was recorded long before the first one went is not.
fn may_be_its_successor(later: &Repo, earlier: &Repo) -> Result<bool> {
    let store = earlier.store()?;
    let last = Moment::from(store.snapshot(store.resolve("now")?)?.time);
    // That file is written once, when a history is begun.
    let begun = later.git_dir.join("HEAD").metadata().and_then(|file| file.modified());
    let begun = begun.ok().and_then(|time| jiff::Timestamp::try_from(time).ok()).map(Moment::from);
    Ok(begun.is_none_or(|begun| begun >= last.minus(DAY)) && resembles(later, earlier)?)
}

/// Whether most of the files in `later` have a content that the history of `earlier` has seen. Its newest snapshot
/// would not do: a move to another disk ends by deleting every file.
pub(super) fn resembles(later: &Repo, earlier: &Repo) -> Result<bool> {
    let (store, history, empty) = (later.store()?, earlier.store()?, BlobId::of(b""));
    let mut files = store.files(store.resolve("now")?, None)?;
    files.retain(|file| file.blob != empty);
    if files.is_empty() {
        return Err(Error::new(format!("{} holds no files", later.root.display())).next("Check the path."));
    }
    let sample: Vec<_> = files.iter().step_by(files.len().div_ceil(FILES_COMPARED)).collect();
    let known = sample.iter().filter(|file| history.blob_size(file.blob).is_ok()).count();
    Ok(known * 2 >= sample.len())
}
