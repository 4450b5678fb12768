//! Finding the repositories under `project_roots`, and each watched repository's worktrees.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use belay_history::State;

use crate::{
    Engine, Result, home,
    repos::{self, Repo, real_path},
};

/// How many folders deep a repository may lie under a root.
const DEEPEST: usize = 6;
/// A search of the roots is followed by this many times its length of rest, so that a large one stays cheap.
const REST_FACTOR: u32 = 2000;
const LONGEST_REST: Duration = Duration::from_secs(10 * 60);
/// While a repository is being read, its worktrees wait for its objects.
const WHILE_READING: Duration = Duration::from_millis(200);

pub fn keep_looking(engine: &Engine) {
    let chore = &engine.upkeep.discovery;
    let (mut next_search, mut root_problems, mut was_woken) = (Instant::now(), Vec::new(), Some(true));
    while let Some(must_search) = was_woken {
        if must_search || Instant::now() >= next_search {
            let started = Instant::now();
            let (found, problems) = search_roots(engine);
            next_search = Instant::now() + (started.elapsed() * REST_FACTOR).min(LONGEST_REST);
            root_problems = problems;
            root_problems.extend(found.iter().filter_map(|root| watch_found(engine, root).err()).map(|it| it.message));
        }
        let (mut problems, mut rest) = (root_problems.clone(), super::pace(engine));
        for repo in engine.all_repos() {
            match repo.recorder().map(|recorder| recorder.state()) {
                Ok(State::Reading) => rest = WHILE_READING,
                state => problems.extend(follow_worktrees(engine, &repo, state.ok())),
            }
        }
        chore.report(engine, problems);
        was_woken = chore.bell.wait(engine, rest);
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
        while let Some((folder, depth)) = folders.pop().filter(|_| !engine.is_stopping()) {
            // A home folder that is a repository of dotfiles cannot be watched, but the projects in it can.
            let is_repository = folder != user_home && admin_dir(&folder).is_some();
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

fn is_new(engine: &Engine, root: &Path) -> Result<bool> {
    Ok(engine.all_repos().iter().all(|repo| repo.root != root) && !repos::was_removed(engine, root)?)
}

fn watch_found(engine: &Engine, root: &Path) -> Result<()> {
    // A worktree is watched, or left alone, together with its repository.
    let goes_with_main = main_worktree(root).map(|main| is_new(engine, &main)).transpose()? == Some(false);
    if !goes_with_main && !engine.is_stopping() && is_new(engine, root)? {
        repos::admit(engine, root, None, None)?;
    }
    Ok(())
}

/// Archives a worktree that is gone, or watches a repository's new ones. Gives what went wrong.
fn follow_worktrees(engine: &Engine, repo: &Repo, state: Option<State>) -> Vec<String> {
    let mut outcomes = Vec::new();
    if repo.worktree_of.is_some() {
        outcomes.push(repos::set_archived(engine, repo, !repo.root.exists()));
    } else if state.is_some() && !repo.paused.load(Ordering::Relaxed) {
        outcomes.extend(worktrees_of(&repo.root).map(|root| match is_new(engine, &root)? && !engine.is_stopping() {
            true => repos::admit(engine, &root, None, Some(repo)).map(drop),
            false => Ok(()),
        }));
    }
    outcomes
        .into_iter()
        .filter_map(Result::err)
        .map(|error| format!("A worktree of {}: {}", repo.name, error.message))
        .collect()
}

/// The path that one of git's link files holds, which may be relative to the file's folder.
fn linked(file: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(Some(file).filter(|file| file.is_file())?).ok()?;
    let path = text.strip_prefix("gitdir: ").unwrap_or(&text).trim_end_matches(['\r', '\n']);
    dunce::canonicalize(file.parent()?.join(path)).ok()
}

/// Where git keeps the data of the worktree at `root`. Files are read, since asking git every few seconds is not idle.
fn admin_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    Some(linked(&dot_git).unwrap_or(dot_git)).filter(|dir| dir.join("HEAD").exists())
}

/// For a linked worktree, the folder of the repository that it belongs to.
fn main_worktree(root: &Path) -> Option<PathBuf> {
    let common = linked(&admin_dir(root)?.join("commondir")).filter(|common| common.ends_with(".git"))?;
    common.parent().map(Path::to_owned)
}

fn worktrees_of(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = admin_dir(root).into_iter().flat_map(|dir| fs::read_dir(dir.join("worktrees"))).flatten().flatten();
    entries.filter_map(|entry| {
        let worktree = linked(&entry.path().join("gitdir"))?.parent()?.to_owned();
        // The link must lead back: a copied repository still lists the worktrees of its original.
        (admin_dir(&worktree)? == real_path(&entry.path())).then_some(worktree)
    })
}
