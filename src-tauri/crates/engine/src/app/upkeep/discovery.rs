//! Finding the repositories under `project_roots`, and each watched repository's worktrees.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use belay_history::{
    Note, Reason, RecordingState, RepoPath,
    worktrees::{common_dir_of, git_dir_of, linked_to},
};

use crate::{
    Result,
    app::{Engine, moves},
    home,
    repos::{Repo, real_path},
    threads::Woken,
};

/// How many folders deep a repository may lie under a root.
const DEEPEST: usize = 6;
/// A search of the roots is followed by this many times its length of rest, so that a large one stays cheap.
const REST_FACTOR: u32 = 2000;
const LONGEST_REST: Duration = Duration::from_secs(10 * 60);
/// While a repository is being read, its worktrees wait for its objects.
const WHILE_READING: Duration = Duration::from_millis(200);

pub fn keep_looking(engine: &Engine) {
    note_nested_worktrees(engine);
    let chore = &engine.chores.discovery;
    let (mut next_search, mut root_problems, mut was_woken) = (Instant::now(), Vec::new(), Some(Woken::ByRing));
    let mut looks = moves::Looks::default();
    while let Some(woken) = was_woken {
        if woken == Woken::ByRing || Instant::now() >= next_search {
            let started = Instant::now();
            let (found, problems) = search_roots(engine);
            next_search = Instant::now() + (started.elapsed() * REST_FACTOR).min(LONGEST_REST);
            root_problems = problems;
            root_problems.extend(found.iter().filter_map(|root| watch_found(engine, root).err()).map(|it| it.message));
        }
        let (mut problems, mut rest) = (root_problems.clone(), super::pace(engine));
        for repo in engine.repos.all() {
            match repo.recorder().map(|recorder| recorder.state()) {
                Ok(RecordingState::Reading) => rest = WHILE_READING,
                state => problems.extend(follow_worktrees(engine, &repo, state.ok())),
            }
        }
        problems.extend(looks.take_those_due(engine));
        chore.report(engine, problems);
        was_woken = chore.bell.wait(&engine.threads, rest);
    }
}

/// The repositories under the roots, main worktrees first, and what stood in the way.
fn search_roots(engine: &Engine) -> (Vec<PathBuf>, Vec<String>) {
    let (mut found, mut problems) = (Vec::new(), Vec::new());
    let (user_home, own_home) = (real_path(&engine.options.machine.user_home), real_path(engine.home().data_dir()));
    for written in &engine.config().projects.project_roots {
        let root = home::expand(written, Some(&user_home));
        if !root.is_absolute() || !root.is_dir() {
            problems.push(format!("project_roots names {written}, which is not the full path of an existing folder."));
            continue;
        }
        let mut folders = vec![(real_path(&root), 0)];
        while let Some((folder, depth)) = folders.pop().filter(|_| !engine.threads.is_stopping()) {
            // A home folder that is a repository of dotfiles cannot be watched, but the projects in it can.
            let is_repository = folder != user_home && git_dir_of(&folder).is_some();
            if is_repository {
                found.push(folder.clone());
            }
            // What is nested in a repository is recorded as its files. A root is searched either way.
            if (depth == 0 || !is_repository) && depth < DEEPEST && folder != own_home {
                folders.extend(searchable_in(&folder).map(|inner| (inner, depth + 1)));
            }
        }
    }
    found.sort_by_cached_key(|root| (main_worktree(root).is_some(), root.clone()));
    (found, problems)
}

fn searchable_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_searchable = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.as_encoded_bytes().starts_with(b".")
            && name != "node_modules"
            && !entry.path().join("CACHEDIR.TAG").exists()
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter(is_searchable).map(|entry| entry.path())
}

fn watch_found(engine: &Engine, root: &Path) -> Result<()> {
    moves::follow_to(engine, root, None)?;
    // A worktree is watched, or left alone, together with its repository.
    let goes_with_main = main_worktree(root).map(|main| engine.repos.is_new(&main)).transpose()? == Some(false);
    if !goes_with_main && !engine.threads.is_stopping() && engine.repos.is_new(root)? {
        engine.repos.admit(root, None, None)?;
    }
    Ok(())
}

/// Archives a worktree that is gone, or watches a repository's new ones. Gives what went wrong.
fn follow_worktrees(engine: &Engine, repo: &Repo, state: Option<RecordingState>) -> Vec<String> {
    let mut outcomes = Vec::new();
    if repo.worktree_of.is_some() {
        outcomes.push(engine.repos.set_archived(repo, !repo.root.exists()));
    }
    if state.is_some() {
        outcomes.extend(linked_to(&repo.root).chain(nested_in(repo)).map(|root| watch_worktree(engine, &root)));
    }
    outcomes
        .into_iter()
        .filter_map(Result::err)
        .map(|error| format!("A worktree of {}: {}", repo.name, error.message))
        .collect()
}

/// For a linked worktree, the folder of the repository that it belongs to.
fn main_worktree(root: &Path) -> Option<PathBuf> {
    common_dir_of(root).filter(|common| common.ends_with(".git"))?.parent().map(Path::to_owned)
}

/// The worktrees that a repository's recorder has met inside its folder, whichever repository they are linked to.
fn nested_in(repo: &Repo) -> impl Iterator<Item = PathBuf> {
    let left_out = repo.recorder().map(|recorder| recorder.status().left_out).unwrap_or_default();
    let worktrees = left_out.into_iter().filter(|(_, reason)| *reason == Reason::Worktree);
    worktrees.map(|(path, _)| repo.root.join(path.to_path())).filter(|root| common_dir_of(root).is_some())
}

/// The watched repository whose memory the linked worktree at `root` joins: its own, or else the one whose recording
/// leaves it out for being a worktree.
pub fn repository_of(engine: &Engine, root: &Path) -> Option<Arc<Repo>> {
    let (root, common) = (real_path(root), common_dir_of(root)?);
    let own = engine.repos.all().into_iter().find(|repo| git_dir_of(&repo.root).as_ref() == Some(&common));
    own.or_else(|| {
        let around = engine.repos.holding(root.parent()?)?;
        // A scan that is due may be the first to meet it.
        around.recorder().ok()?.snapshot(Note::default()).ok()?;
        let is_left_out = nested_in(&around).any(|nested| nested == root);
        is_left_out.then_some(around)
    })
}

/// Starts recording a linked worktree, unless it is known, or goes with no repository that is being recorded.
fn watch_worktree(engine: &Engine, root: &Path) -> Result<()> {
    moves::follow_to(engine, root, None)?;
    if !engine.repos.is_new(root)? || engine.threads.is_stopping() {
        return Ok(());
    }
    let Some(main) = repository_of(engine, root).filter(|main| !main.is_paused()) else {
        return Ok(());
    };
    match engine.repos.admit(root, None, Some(&main)) {
        // Unless another hook, or the search, came first.
        Err(error) if engine.repos.is_new(root)? => Err(error),
        _ => Ok(()),
    }
}

/// The repository that records `path`, for a hook. A worktree that has not been found yet is watched and read first,
/// and one that is not watched belongs to no repository, not even to one around it.
pub fn repo_recording(engine: &Engine, path: &Path) -> Option<Arc<Repo>> {
    let path = real_path(path);
    let Some(worktree) = path.ancestors().find(|folder| common_dir_of(folder).is_some()) else {
        return engine.repos.holding(&path).or_else(|| moves::follow_to_around(engine, &path));
    };
    if let Err(error) = watch_worktree(engine, worktree) {
        tracing::warn!(%error, "could not watch a hook's worktree");
    }
    let repo = engine.repos.holding(&path).filter(|repo| repo.root.starts_with(worktree))?;
    // If reading fails, the hook's next step says why.
    repo.recorder().and_then(|recorder| Ok(recorder.wait_until_read()?)).ok();
    Some(repo)
}

/// Tells the histories around each worktree of it: an earlier Belay recorded its files there too.
fn note_nested_worktrees(engine: &Engine) {
    let all = engine.repos.all();
    let is_or_was_worktree =
        |repo: &&Arc<Repo>| common_dir_of(&repo.root).is_some() || (repo.worktree_of.is_some() && !repo.root.exists());
    for worktree in all.iter().filter(is_or_was_worktree) {
        for around in &all {
            let folder = worktree.root.strip_prefix(&around.root).ok().and_then(|path| RepoPath::from_path(path).ok());
            if let (Some(folder), Ok(store)) = (folder, around.store())
                && let Err(error) = store.note_worktree(folder)
            {
                tracing::warn!(%error, "could not note a worktree");
            }
        }
    }
}
