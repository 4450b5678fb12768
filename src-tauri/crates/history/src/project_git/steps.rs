//! What git did since the last look, as steps in order, each with the files that it concerns.

use std::rc::Rc;

use super::position::{Entry, Place, Position, object_id};
use super::query::{Diff, Query};
use crate::{Kind, Result};

/// Each step costs a process and perhaps two snapshots. After a long stop, earlier ones count as one checkout.
const MOST_STEPS: usize = 32;
/// Git does not say which stash it applied, so this many are tried, at three processes each.
const MOST_STASHES: usize = 10;
/// Nor which branch it squashed.
const MOST_BRANCHES: &str = "--count=6";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Act {
    /// HEAD moved to content that someone had put in the folder. A revert is one too.
    Commit,
    /// HEAD moved, and git wrote the files that differ. If forced, it may have put others back as well.
    Checkout { may_force: bool },
    /// HEAD moved or stayed. The reflog does not say whether files were written.
    Reset,
    /// Changes were put aside.
    Stash(Stashing),
    /// These changes may have been merged into the folder, from a stash or another branch.
    Apply { is_likely: bool },
    /// A merge, a rebase or a cherry-pick wrote these files and stopped.
    Merge,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stashing {
    /// Of everything, which shows in HEAD's reflog as a reset.
    Whole,
    /// By a rebase or a merge, which brings it back by itself.
    Automatic,
    /// Of some paths, or in another worktree, since all share one list of stashes.
    Unconfirmed,
}

impl Act {
    pub fn moves_head(self) -> bool {
        matches!(self, Self::Commit | Self::Checkout { .. } | Self::Reset)
    }
}

#[derive(Clone)]
pub(super) struct Step {
    pub act: Act,
    pub kind: Kind,
    pub subject: String,
    pub from: Place,
    pub to: Place,
    pub files: Rc<Diff>,
    /// A reset has left no branch or tag that leads to `from`, or to a copy of its work.
    pub drops_commit: bool,
}

#[derive(Default)]
pub(super) struct Steps {
    pub list: Vec<Step>,
    /// What a merge of any kind has written since the last look, against HEAD.
    pub auto_merge: Rc<Diff>,
    /// What a merge that had stopped at the last look had written by then.
    pub earlier_merge: Diff,
}

impl Position {
    /// Whether git has done more than commit. This starts no process.
    pub fn may_have_written(&self) -> bool {
        let (old, new) = (&self.recorded, &self.present);
        self.entries.iter().any(|entry| classify(entry).0 != Act::Commit || is_merge_commit(entry))
            || !old.all_stashes().eq(new.all_stashes())
            || self.new_auto_merge().is_some()
            || self.new_squash().is_some()
            || self.may_have_squashed()
    }

    /// A `merge --squash` that was committed at once leaves only this sign: it wrote the commit's parent to `ORIG_HEAD`.
    fn may_have_squashed(&self) -> bool {
        let new =
            self.present.original_head.as_ref().filter(|_| self.present.original_head != self.recorded.original_head);
        let Some((head, _)) = new.and_then(|it| it.split_once(' ')) else { return false };
        let parents = [&self.recorded.place.commit].into_iter().chain(self.entries.iter().map(|entry| &entry.commit));
        parents
            .zip(&self.entries)
            .any(|(parent, entry)| parent.as_deref() == Some(head) && entry.message.starts_with("commit: "))
    }

    fn new_auto_merge(&self) -> Option<&str> {
        self.present.auto_merge.as_deref().filter(|_| self.present.auto_merge != self.recorded.auto_merge)
    }

    fn new_squash(&self) -> Option<&str> {
        self.present.squashed.as_deref().filter(|_| self.present.squashed != self.recorded.squashed)
    }
}

/// The act, and the kind and first words of the snapshot that it would make.
fn classify(entry: &Entry) -> (Act, Kind, &'static str) {
    let action = entry.message.split_once(": ").map_or(&*entry.message, |(action, _)| action);
    let checkout = Act::Checkout { may_force: action.ends_with("(abort)") };
    match action.split(' ').next().unwrap_or_default() {
        // This commits a person's resolution of a conflict.
        _ if action.ends_with("(continue)") => (Act::Commit, Kind::Save, ""),
        "checkout" | "clone" => (Act::Checkout { may_force: true }, Kind::BranchSwitch, "Switch to"),
        "pull" | "initial" => (checkout, Kind::Pull, "Pull into"),
        "merge" => (checkout, Kind::Pull, "Merge into"),
        "rebase" => (checkout, Kind::Pull, "Rebase"),
        "cherry-pick" => (checkout, Kind::Pull, "Cherry-pick onto"),
        "reset" => (Act::Reset, Kind::Reset, "Reset"),
        _ => (Act::Commit, Kind::Save, ""),
    }
}

fn is_merge_commit(entry: &Entry) -> bool {
    entry.message.starts_with("commit (merge)")
}

impl Place {
    fn name(&self) -> String {
        self.branch.clone().unwrap_or_else(|| format!("{:.10}", self.commit.as_deref().unwrap_or_default()))
    }
}

impl Step {
    /// A step that leaves HEAD at `place`.
    fn at(place: &Place, act: Act, kind: Kind, subject: String, files: Rc<Diff>) -> Self {
        Self { act, kind, subject, from: place.clone(), to: place.clone(), files, drops_commit: false }
    }
}

impl Steps {
    pub fn read(position: &Position, query: Query) -> Result<Self> {
        let (old, new) = (&position.recorded, &position.present);
        let mut steps = Self::default();
        for (mut step, is_merge_commit) in moves(position) {
            let (from, to) = (step.from.commit.as_deref(), step.to.commit.as_deref());
            if let (true, Some(from), Some(to)) = (is_merge_commit, from, to) {
                steps.list.push(merged_in(&step.from, brought_by(query, from, &format!("{to}^2"))?));
            } else if let (Act::Commit, true, Some(from), Some(to)) = (step.act, position.may_have_squashed(), from, to)
            {
                for tip in other_branches(query, to)? {
                    steps.list.push(merged_in(&step.from, brought_by(query, from, &tip)?));
                }
            }
            if let (Act::Reset, Some(left), Some(to)) = (step.act, from, to) {
                step.drops_commit = left != to && !is_kept(query, left, to)?;
            }
            step.files = query.diff(from, to)?.into();
            steps.list.push(step);
        }
        let pushed = new.all_stashes().filter(|stash| !old.all_stashes().any(|other| other == *stash));
        for stash in pushed.take(MOST_STASHES).collect::<Vec<_>>().into_iter().rev() {
            steps.add_stash(Stash::read(query, stash)?, new.autostash.as_ref() == Some(stash), &new.place);
        }
        if let Some(tree) = position.new_auto_merge() {
            steps.auto_merge = query.diff(new.place.commit.as_deref(), Some(tree))?.into();
        }
        if let Some(tree) = old.auto_merge.as_deref().filter(|_| old.is_merging) {
            steps.earlier_merge = query.diff(old.place.commit.as_deref(), Some(tree))?;
        }
        if new.is_merging && position.new_auto_merge().is_some() {
            let subject = format!("Merge into {}", new.place.name());
            steps.list.push(Step::at(&new.place, Act::Merge, Kind::Pull, subject, steps.auto_merge.clone()));
        } else if let Some(commit) = position.new_squash() {
            steps.list.push(merged_in(&new.place, query.diff(new.place.commit.as_deref(), Some(commit))?));
        }
        steps.add_applied_stashes(position, query)?;
        Ok(steps)
    }

    /// Puts a stash where HEAD was at its base.
    fn add_stash(&mut self, Stash { base, files }: Stash, is_automatic: bool, end: &Place) {
        let step = |place: &Place, stashing| {
            Step::at(place, Act::Stash(stashing), Kind::Stash, "Stash changes".to_owned(), files.clone())
        };
        let is_its_reset = |it: &Step| it.act == Act::Reset && it.from.commit == base && it.to.commit == base;
        let without_reset = if is_automatic { Stashing::Automatic } else { Stashing::Unconfirmed };
        if let Some(reset) = self.list.iter_mut().find(|it| is_its_reset(it) && !is_automatic) {
            *reset = step(&reset.from, Stashing::Whole);
        } else if let Some(at) = self.list.iter().position(|it| it.from.commit == base && it.act.moves_head()) {
            self.list.insert(at, step(&self.list[at].from, without_reset));
        } else if end.commit == base {
            self.list.push(step(end, without_reset));
        }
    }

    /// No record says when a stash was applied, so each is tried before every commit or newer stash, and at the end.
    fn add_applied_stashes(&mut self, position: &Position, query: Query) -> Result<()> {
        let (old, new) = (&position.recorded, &position.present);
        let dropped =
            old.all_stashes().filter(|stash| !new.stashes.contains(stash) && new.autostash.as_ref() != Some(stash));
        let tried = match position.new_auto_merge() {
            Some(_) if new.is_merging => 0,
            // A stash of untracked files alone merges nothing.
            Some(_) if self.auto_merge.is_empty() => 1,
            Some(_) => MOST_STASHES,
            None => 0,
        };
        let mut applied = Vec::new();
        let dropped = dropped.take(MOST_STASHES).map(|stash| (stash, true));
        for (stash, is_likely) in dropped.chain(new.stashes.iter().take(tried).map(|stash| (stash, false))) {
            applied.push((Act::Apply { is_likely }, Stash::read(query, stash)?.files));
        }
        let apply = |place: &Place, (act, files): &(Act, Rc<Diff>)| {
            Step::at(place, *act, Kind::Stash, "Apply a stash".to_owned(), files.clone())
        };
        for step in std::mem::take(&mut self.list) {
            let may_precede = |(act, _): &&(Act, _)| match step.act {
                Act::Commit => true,
                // A stash that is still listed may be this very one.
                Act::Stash(_) => *act == Act::Apply { is_likely: true },
                _ => false,
            };
            self.list.extend(applied.iter().filter(may_precede).map(|it| apply(&step.from, it)));
            self.list.push(step);
        }
        self.list.extend(applied.iter().map(|it| apply(&new.place, it)));
        Ok(())
    }
}

/// The changes that merging `other` into `into` brings.
fn brought_by(query: Query, into: &str, other: &str) -> Result<Diff> {
    query.diff(query.lines(&["merge-base", into, other])?.pop().as_deref(), Some(other))
}

/// The tips of the newest branches that neither lead to `commit` nor are part of it.
fn other_branches(query: Query, commit: &str) -> Result<Vec<String>> {
    newest_branches(query, &["--no-merged", commit, "--no-contains", commit])
}

fn newest_branches(query: Query, filter: &[&str]) -> Result<Vec<String>> {
    let newest = ["--sort=-committerdate", MOST_BRANCHES, "--format=%(objectname)", "refs/heads", "refs/remotes"];
    query.lines(&[&["for-each-ref"], filter, &newest].concat())
}

/// Whether a branch or a tag leads to the commit `left`, or a branch has copies of all that it adds to `base`.
fn is_kept(query: Query, left: &str, base: &str) -> Result<bool> {
    let holders = ["for-each-ref", "--count=1", "--contains", left, "refs/heads", "refs/tags", "refs/remotes"];
    if !query.lines(&holders)?.is_empty() {
        return Ok(true);
    }
    for tip in newest_branches(query, &["--no-merged", base])? {
        if query.lines(&["cherry", &tip, left, base])?.iter().all(|line| line.starts_with('-')) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn merged_in(place: &Place, files: Diff) -> Step {
    Step::at(place, Act::Apply { is_likely: false }, Kind::Pull, format!("Merge into {}", place.name()), files.into())
}

/// HEAD's moves, without their files, and whether each is the commit that ends a merge.
fn moves(position: &Position) -> Vec<(Step, bool)> {
    // The reflog names branches only as it leaves them, so the walk goes backwards.
    let (mut moves, mut to) = (Vec::<(Step, bool)>::new(), position.present.place.clone());
    for (at, entry) in position.entries.iter().enumerate().rev() {
        let left = entry.message.strip_prefix("checkout: moving from ").and_then(|it| it.split(' ').next());
        let from = match at.checked_sub(1) {
            None => position.recorded.place.clone(),
            Some(before) => Place {
                branch: left.map_or(to.branch.clone(), |name| object_id(name).is_none().then(|| name.to_owned())),
                commit: position.entries[before].commit.clone(),
            },
        };
        let (act, kind, words) = classify(entry);
        let is_full = moves.len() == MOST_STEPS;
        match moves.last_mut() {
            Some((later, is_merge)) if is_full => {
                (later.act, later.kind, *is_merge) = (Act::Checkout { may_force: true }, Kind::BranchSwitch, false);
                (later.subject, later.from) = (format!("Switch to {}", later.to.name()), from.clone());
            }
            Some((later, false))
                if (later.act, later.kind) == (act, kind) && act != Act::Reset && !is_merge_commit(entry) =>
            {
                later.from = from.clone();
            }
            _ => {
                let subject = format!("{words} {}", to.name());
                moves.push((
                    Step { act, kind, subject, from: from.clone(), to, files: Rc::default(), drops_commit: false },
                    is_merge_commit(entry),
                ));
            }
        }
        to = from;
    }
    moves.reverse();
    moves
}

struct Stash {
    base: Option<String>,
    /// Against `base`, with the untracked files.
    files: Rc<Diff>,
}

impl Stash {
    fn read(query: Query, id: &str) -> Result<Self> {
        // A stash that was dropped may be gone altogether.
        let parents = query.lines(&["rev-parse", &format!("{id}^@")])?;
        let Some(base) = parents.first() else { return Ok(Self { base: None, files: Rc::default() }) };
        let mut files = query.diff(Some(base), Some(id))?;
        files.append(&mut query.diff(None, parents.get(2).map(String::as_str))?);
        Ok(Self { base: Some(base.clone()), files: files.into() })
    }
}
