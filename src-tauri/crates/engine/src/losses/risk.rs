//! What could not come back, for whoever must decide whether to ask first.

use std::path::{Path, PathBuf};

use belay_gate::Digest;
use belay_history::Reason;
use belay_spares::AtRisk;

use super::Losses;
use crate::repos::Repo;

impl Losses {
    /// What lies at or under `path`, which is absolute and inside the repository, and is neither held by history or a
    /// spare nor mere dependencies, caches or build output. Where Belay cannot tell, that is `path` itself.
    pub fn at_risk(&self, repo: &Repo, path: &Path) -> Vec<AtRisk> {
        let whole = |path: &Path| {
            let bytes = |metadata: std::fs::Metadata| if metadata.is_file() { metadata.len() } else { 0 };
            Vec::from_iter(
                path.symlink_metadata().ok().map(|metadata| AtRisk { path: path.to_owned(), bytes: bytes(metadata) }),
            )
        };
        let Ok(relative) = path.strip_prefix(&repo.root) else { return whole(path) };
        let target = bstr::join("/", relative.iter().map(|name| name.as_encoded_bytes()));
        let mut tops = Vec::new();
        let visit = |left_out: &[u8], reason: &Reason| {
            let is_disposable =
                matches!(reason, Reason::Dependencies | Reason::EditorFile | Reason::Special | Reason::Worktree);
            if is_within(left_out, &target)
                && !is_disposable
                && !(*reason == Reason::Ignored && belay_spares::is_generated(left_out))
            {
                tops.push((left_out.to_vec(), reason.clone()));
            } else if is_within(&target, left_out) && !is_disposable {
                tops.push((target.clone(), reason.clone()));
            }
        };
        if !repo.recorder().is_ok_and(|recorder| recorder.visit_left_out(&target, visit)) {
            return whole(path);
        }
        let found = self.with(repo, |keeper| {
            let dot_git = repo.root.join(".git");
            let reaches_git = (target.is_empty() || is_within(&target, b".git")) && dot_git.is_dir();
            let mut found = match reaches_git && !keeper.spares.holds_repository() {
                true => whole(if target.is_empty() { &dot_git } else { path }),
                false => Vec::new(),
            };
            self.with_rules(repo, |rules| {
                for (top, reason) in &tops {
                    let counts_generated = matches!(reason, Reason::GitData | Reason::Unreadable(_));
                    keeper.spares.add_at_risk(top, counts_generated, rules, &mut found);
                }
                Ok(found)
            })
        });
        found.unwrap_or_else(|_| whole(path))
    }

    /// Takes spares, within the cap, of absolute paths outside the watched folders that a command is about to destroy.
    /// Their loss is listed in `repo`. Says whether all of it is held.
    pub fn hold_elsewhere(&self, repo: &Repo, paths: &[PathBuf]) -> bool {
        let now = self.clock.now().0;
        let hold = |keeper: &mut super::Keeper| {
            self.with_rules(repo, |rules| Ok(keeper.spares.hold_elsewhere(paths, rules, now)?))
        };
        !repo.is_paused() && self.with(repo, hold).unwrap_or(false)
    }

    /// Whether a file in the repository had a spare with this content at the last look.
    pub fn holds(&self, repo: &Repo, path: &[u8], digest: Digest) -> bool {
        let slot = self.keepers.lock().get(&repo.id).cloned();
        slot.is_some_and(|slot| slot.lock().as_ref().is_some_and(|keeper| keeper.spares.holds(path, digest)))
    }
}

fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
}
