//! Which of the refs and stashes that went away are losses, and which are ordinary work.

use belay_system::GitJob;
use bstr::ByteSlice;

use super::Tips;
use crate::{
    Item, Result, Spares,
    files::{beginning, lines},
    refresh::Noticed,
};

/// Each file of a change costs two runs of git, and these say enough about the rest.
const MOST_COMPARED: usize = 20;

impl Spares {
    /// The mirror must hold the objects of both.
    pub(super) fn lost_between(&self, old: &Tips, new: &Tips) -> Result<Noticed> {
        let (git, mut lost) = (self.git_in(&self.mirror_dir()), Noticed::default());
        // Where the mirror holds only unpushed work, the project has the rest.
        let git = git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", super::put_back::as_alternate(&self.dot_git()));
        for (name, object) in old.refs.iter().filter(|(name, object)| new.refs.get(*name) != Some(object)) {
            let input = format!("{object}\n{}", new.excluded());
            let listed = git.feed(&["rev-list", "--boundary", "--stdin"], input.as_bytes())?;
            let listed = listed.to_str_lossy();
            let commits = listed.lines().filter(|line| !line.starts_with('-')).count() as u64;
            let base = listed.lines().find_map(|line| line.strip_prefix('-'));
            // A branch that went on to other commits was amended or rebased. One that only went back was not.
            let is_rewritten = new.refs.get(name).is_some_and(|now| base != Some(now));
            if commits == 0 && (new.refs.contains_key(name) || !name.starts_with("refs/tags/")) {
                continue;
            }
            // As after a squashed merge, or a reset that kept the changes.
            let is_quiet =
                commits == 0 || is_rewritten || base.is_some_and(|base| self.is_in_the_files(&git, &[&[base, object]]));
            let item = Item::Ref { name: name.clone(), object: object.clone(), commits, existed: true };
            if is_quiet { &mut lost.quiet } else { &mut lost.told }.push(item);
        }
        // Oldest first, which is the order in which they are put back.
        for (object, message) in old.stashes.iter().rev().filter(|old| new.stashes.iter().all(|new| new.0 != old.0)) {
            let (base, untracked) = (format!("{object}^1"), format!("{object}^3"));
            let was_popped = self.is_in_the_files(&git, &[&[&base, object], &["--root", &untracked]]);
            let item = Item::Stash { object: object.clone(), message: message.clone(), existed: true };
            if was_popped { &mut lost.quiet } else { &mut lost.told }.push(item);
        }
        Ok(lost)
    }

    /// Whether the working files have the changes that these arguments of `diff-tree` name, if they name any.
    fn is_in_the_files(&self, git: &GitJob, diffs: &[&[&str]]) -> bool {
        let options = ["diff-tree", "-r", "-z", "--no-renames", "--no-commit-id"];
        let raw = diffs
            .iter()
            .filter_map(|diff| git.output(&[&options[..], diff].concat()).ok())
            .flatten()
            .collect::<Vec<u8>>();
        let fields: Vec<_> = raw.split_str("\0").collect();
        let blob = |id: &[u8]| git.output(&["cat-file", "blob", &id.to_str_lossy()]).unwrap_or_default();
        let is_applied = |change: &[&[u8]]| {
            let [_, _, old, new, status] = change[0].fields().collect::<Vec<_>>()[..] else { return false };
            let path = self.root.join(change[1].to_path_lossy());
            if status == b"D" || !path.exists() {
                return (status == b"D") != path.exists();
            }
            let (old, new, now) = (blob(old), blob(new), beginning(&path));
            let (old_lines, new_lines, lines_now) = (lines(&old), lines(&new), lines(&now));
            let added = new_lines.difference(&old_lines).map(|line| lines_now.contains(line));
            let edits: Vec<_> =
                added.chain(old_lines.difference(&new_lines).map(|line| !lines_now.contains(line))).collect();
            new == now || edits.iter().filter(|is_made| **is_made).count() * 2 > edits.len()
        };
        fields.len() > 1 && fields.chunks_exact(2).take(MOST_COMPARED).all(is_applied)
    }
}
