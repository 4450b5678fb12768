//! Git's linked worktrees, as its link files tell of them. Asking git itself every few seconds would not be idle.

use std::fs;
use std::path::{Path, PathBuf};

/// Where git keeps the data of the repository or worktree whose top folder is `root`.
pub fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    Some(linked(&dot_git).unwrap_or(dot_git)).filter(|dir| dir.join("HEAD").exists())
}

/// If `root` is the top folder of a linked worktree: where git keeps the data of the repository that it belongs to.
pub fn common_dir_of(root: &Path) -> Option<PathBuf> {
    linked(&linked(&root.join(".git"))?.join("commondir"))
}

/// The top folders of the linked worktrees of the repository at `root`.
pub fn linked_to(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = git_dir_of(root).into_iter().flat_map(|dir| fs::read_dir(dir.join("worktrees"))).flatten().flatten();
    entries.filter_map(|entry| {
        let worktree = linked(&entry.path().join("gitdir"))?.parent()?.to_owned();
        // The link must lead back: a copied repository still lists the worktrees of its original.
        (git_dir_of(&worktree)? == dunce::canonicalize(entry.path()).ok()?).then_some(worktree)
    })
}

/// The path that one of git's link files holds, which may be relative to the file's folder.
fn linked(file: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(Some(file).filter(|file| file.is_file())?).ok()?;
    let path = text.strip_prefix("gitdir: ").unwrap_or(&text).trim_end_matches(['\r', '\n']);
    dunce::canonicalize(file.parent()?.join(path)).ok()
}
