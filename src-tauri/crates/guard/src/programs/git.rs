//! The commands of git that throw away working files. Repositories are read with a library, and git is not run.

use std::path::{Path, PathBuf};

use belay_shell::wrappers::after_options;
use git2::{Pathspec, PathspecFlags, Repository, StatusOptions};

use super::Arguments;
use crate::{
    Effect,
    disk::{self, real_path},
    rehearsal::{Printed, Rehearsal, UNKNOWN, text_of},
};

/// A repository, and where in it the command stands.
struct Checkout {
    repository: Repository,
    root: PathBuf,
}

impl Rehearsal<'_> {
    pub(super) fn git(&mut self, words: &[String]) -> Printed {
        let command = after_options(words, "-C -c --git-dir --work-tree");
        for pair in words[..words.len() - command.len()].windows(2).filter(|pair| pair[0] == "-C") {
            self.change_folder(&pair[1]);
        }
        let (verb, rest) = command.split_first()?;
        let arguments = Arguments::of(rest, "-e --exclude --source -s -b -B -o --push-option");
        let (operands, is_forced) = (&arguments.operands[..], arguments.has("-f --force"));
        let followed = match verb.as_str() {
            "clean" | "push" | "rm" if arguments.has("-n --dry-run --cached") => return None,
            "clean" => self.clean(&arguments),
            "push" => self.push(&arguments),
            "reset" if arguments.has("--hard") => self.discard(&[]),
            "checkout" | "switch" if is_forced || arguments.has("--discard-changes") => self.discard(&[]),
            "restore" if arguments.has("--staged -S") && !arguments.has("--worktree -W") => return None,
            "checkout" | "restore" if !operands.is_empty() && self.scope.cwd.is_some() => self.discard(operands),
            "rm" if is_forced => self.discard(operands),
            "worktree" if is_forced && operands.first() == Some(&"remove") => {
                self.change_folder(operands.get(1)?);
                self.discard(&[]).and(self.clean(&Arguments::of(&["-dx".into()], "")))
            }
            "clone" => {
                let name = operands.last()?;
                self.make_folder(if name.contains(':') {
                    name.rsplit('/').next()?.trim_end_matches(".git")
                } else {
                    name
                });
                return None;
            }
            "rev-parse" if arguments.has("--show-toplevel") => return Some(vec![text_of(&self.checkout()?.root)]),
            "ls-files" | "diff" if self.may_destroy => return self.listed(verb, &arguments),
            _ => return None,
        };
        // Where there is no repository, git does nothing.
        if followed.is_none() && (self.scope.cwd.is_none() || self.checkout().is_some()) {
            self.unclear(&format!("git {verb}"), None);
        }
        None
    }

    pub(super) fn repository(&self) -> Option<Repository> {
        Repository::discover(self.scope.cwd.as_ref()?).ok()
    }

    fn checkout(&self) -> Option<Checkout> {
        let repository = self.repository()?;
        Some(Checkout { root: real_path(repository.workdir()?), repository })
    }

    /// Paths as git takes them, counted from the root. One that cannot be worked out stands for all.
    fn specs(&self, checkout: &Checkout, words: &[&str]) -> Vec<String> {
        let from_root = |word: &&str| {
            let path = real_path(&self.path(word).filter(|_| !word.starts_with(':'))?);
            Some(text_of(path.strip_prefix(&checkout.root).ok()?)).filter(|spec| !spec.is_empty())
        };
        words.iter().map(|word| from_root(word).unwrap_or("*".into())).collect()
    }

    /// Changes that are not committed.
    fn discard(&mut self, paths: &[&str]) -> Option<()> {
        let (checkout, mut options) = (self.checkout()?, StatusOptions::new());
        for spec in self.specs(&checkout, paths) {
            options.pathspec(spec);
        }
        for changed in &checkout.repository.statuses(Some(options.exclude_submodules(true))).ok()? {
            self.destroy(checkout.root.join(&*String::from_utf8_lossy(changed.path_bytes())), Effect::Overwrite);
        }
        Some(())
    }

    fn clean(&mut self, arguments: &Arguments<'_>) -> Option<()> {
        let checkout = self.checkout()?;
        let has_paths = !arguments.operands.is_empty();
        let chosen = Pathspec::new(self.specs(&checkout, if has_paths { &arguments.operands } else { &["."] })).ok()?;
        let kept = Pathspec::new(arguments.values("-e --exclude").map(|pattern| pattern.trim_matches('/'))).ok()?;
        let index = checkout.repository.index().ok()?;
        let mut doomed = Vec::new();
        let saw_all = disk::walk(&checkout.root, self.surroundings.deadline, |path, kind| {
            let fits = |spec: &Pathspec, path: &str| spec.matches_path(Path::new(path), PathspecFlags::DEFAULT);
            let name = path.rsplit('/').next().unwrap_or(path);
            let is_kept = arguments.has("-e --exclude") && (fits(&kept, path) || fits(&kept, name));
            if name == ".git" || is_kept || index.get_path(Path::new(path), 0).is_some() {
                return false;
            }
            let full = checkout.root.join(path);
            if kind.is_dir() && (index.find_prefix(format!("{path}/")).is_ok() || !fits(&chosen, path)) {
                return true;
            }
            let is_another_repository =
                kind.is_dir() && full.join(".git").exists() && arguments.values("-f --force").count() < 2;
            if !fits(&chosen, path) || is_another_repository || (kind.is_dir() && !has_paths && !arguments.has("-d")) {
                return false;
            }
            if !arguments.has("-x") {
                let is_ignored = checkout.repository.is_path_ignored(path).unwrap_or(false);
                if kind.is_dir() && !is_ignored {
                    return true;
                } else if is_ignored != arguments.has("-X") {
                    return false;
                }
            }
            doomed.push(full);
            false
        });
        doomed.into_iter().for_each(|path| self.destroy(path, Effect::Delete));
        saw_all.then_some(())
    }

    /// All that `git ls-files` or `git diff --name-only` could print.
    fn listed(&self, verb: &str, arguments: &Arguments<'_>) -> Printed {
        if arguments.has("-o --others") {
            return Some(vec![format!("./{UNKNOWN}")]);
        }
        let checkout = self.checkout().filter(|_| verb == "ls-files" || arguments.has("--name-only"))?;
        let chosen =
            Pathspec::new(self.specs(&checkout, if verb == "diff" { &[] } else { &arguments.operands })).ok()?;
        let index = checkout.repository.index().ok()?;
        let paths = index.iter().map(|entry| PathBuf::from(&*String::from_utf8_lossy(&entry.path)));
        let paths = paths.filter(|path| chosen.matches_path(path, PathspecFlags::DEFAULT));
        Some(paths.map(|path| text_of(&checkout.root.join(path))).collect())
    }
}
