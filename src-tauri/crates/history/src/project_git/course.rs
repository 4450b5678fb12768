//! One file's way through git's steps, from its last recorded version to the one on disk.
//!
//! Git's records leave much open: a reset may be soft or hard, and a stash that was pushed and popped leaves no
//! trace. Where they do, the reading wins that needs the smallest edit to reach what the file is next known to hold.

use super::content::{Contents, Held, Merged};
use super::query::Conversion;
use super::steps::{Act, Stashing, Step};

/// A file's new version at one step: git's own write, or someone's edit just before it.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub step: usize,
    pub is_gits: bool,
    pub held: Held,
    /// It replaced uncommitted work.
    pub sweeps: bool,
}

/// What is known about one file. The lists run in step with `steps`.
pub(super) struct Course<'a> {
    pub steps: &'a [Step],
    pub contents: &'a Contents<'a>,
    pub conversion: Conversion,
    pub old: Held,
    pub new: Held,
    /// What HEAD has before each step, and after the last.
    pub heads: Vec<Held>,
    /// Each step's change to this file, before and after.
    pub changes: Vec<Option<[Held; 2]>>,
    /// The resets that are known to have left this file alone.
    pub is_soft: Vec<bool>,
    /// What a merge of any kind has written since the last look.
    pub auto_merge: Option<Held>,
    /// `old` is something that git wrote and has not committed, and so is nobody's work.
    pub is_old_gits: bool,
    /// Git's index had it at the last look.
    pub was_staged: bool,
}

/// What became of a file's content at a step that may have replaced it.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    /// Its uncommitted changes were merged into HEAD's new version.
    Carried,
    Replaced,
}

/// What the file is next known to hold, and what git alone would have it hold by then.
#[derive(Clone, Copy)]
struct Sight {
    seen: Held,
    head: Held,
}

impl Course<'_> {
    /// In order. Whatever still differs from `new` after these is an edit.
    pub fn writes(&self) -> Vec<Write> {
        let (mut writes, mut held) = (Vec::<Write>::new(), self.old);
        for (at, step) in self.steps.iter().enumerate() {
            let edit = |held| Write { step: at, is_gits: false, held, sweeps: false };
            let by_git = |held, sweeps| Write { step: at, is_gits: true, held, sweeps };
            let found = match (step.act, self.changes[at]) {
                (Act::Commit, Some([_, committed])) => vec![edit(committed)],
                (Act::Merge, Some([_, merged])) => vec![by_git(merged, false)],
                (Act::Apply { is_likely }, Some(change)) => {
                    self.applied(at, held, change, is_likely).map(|it| by_git(it, false)).into_iter().collect()
                }
                (Act::Stash(stashing), Some([base, stashed])) => {
                    let (seen, sweeps) = (self.sight(at).seen, stashing != Stashing::Automatic);
                    // A stash of some hunks holds less than the file did.
                    let is_partial = ![base, stashed].contains(&held) && seen != base;
                    let may_have_held_it = held == stashed || stashing != Stashing::Unconfirmed;
                    if is_partial && self.merge([stashed, held, base]) == Merged::Clean(seen) {
                        vec![by_git(seen, sweeps)]
                    } else if may_have_held_it && self.fate(at, stashed) == Fate::Replaced {
                        vec![edit(stashed), by_git(base, sweeps)]
                    } else {
                        Vec::new()
                    }
                }
                (Act::Checkout { .. } | Act::Reset, _) => {
                    self.moved(at, held).map(|(it, sweeps)| by_git(it, sweeps)).into_iter().collect()
                }
                (_, None) => Vec::new(),
            };
            for write in found {
                if std::mem::replace(&mut held, write.held) != write.held {
                    writes.push(write);
                }
            }
        }
        writes.extend(self.change_of_line_ends(held));
        writes
    }

    /// What a checkout or a reset wrote over `held`, and whether that swept work away.
    fn moved(&self, at: usize, held: Held) -> Option<(Held, bool)> {
        let (before, after, sight) = (self.heads[at], self.heads[at + 1], self.sight(at));
        let (is_touched, is_reset) = (self.changes[at].is_some(), self.steps[at].act == Act::Reset);
        let is_gits = self.is_old_gits && held == self.old;
        let is_untracked = before.is_none() && after.is_none() && !self.was_staged && !is_gits;
        if held == after || is_untracked || self.is_soft[at] {
            return None;
        }
        if held == before && !is_reset {
            return Some((after, false));
        }
        if !is_touched && !is_reset {
            let step = &self.steps[at];
            let may_force = is_gits || step.act == Act::Checkout { may_force: true };
            // A new branch is seldom forced, so there only a file that is exactly as committed counts.
            let is_new_branch = step.from.commit == step.to.commit && step.from.branch != step.to.branch;
            let is_reset_later = self.steps[at..].iter().any(|it| it.act == Act::Reset);
            if !may_force || is_reset_later || (is_new_branch && sight.seen != sight.head) {
                return None;
            }
        }
        match self.fate(at, held) {
            Fate::Replaced => Some((after, held != before && !is_gits)),
            Fate::Carried if is_touched && !is_reset => match self.merge([before, held, after]) {
                Merged::Clean(merged) => Some((merged, false)),
                Merged::Conflict => Some((sight.seen, false)),
            },
            Fate::Carried | Fate::Kept => None,
        }
    }

    fn fate(&self, at: usize, held: Held) -> Fate {
        let (Sight { seen, head }, before) = (self.sight(at), self.heads[at]);
        if seen == held {
            return Fate::Kept;
        }
        if seen == head || seen == self.heads[at + 1] {
            return Fate::Replaced;
        }
        let distance = |other| self.contents.distance(other, seen);
        let if_carried = match self.merge([before, held, head]) {
            Merged::Clean(merged) if merged == head => u64::MAX,
            Merged::Clean(merged) => distance(merged),
            Merged::Conflict if self.has_new_markers(held, seen) => 0,
            Merged::Conflict => u64::MAX,
        };
        let if_replaced = distance(head).min(distance(self.heads[at + 1]));
        let readings = [(distance(held), Fate::Kept), (if_carried, Fate::Carried), (if_replaced, Fate::Replaced)];
        readings.into_iter().min_by_key(|(distance, _)| *distance).map_or(Fate::Kept, |(_, fate)| fate)
    }

    /// What merging a change into `held` wrote, if the file shows that this happened.
    fn applied(&self, at: usize, held: Held, [base, theirs]: [Held; 2], is_likely: bool) -> Option<Held> {
        let next = (at..self.steps.len()).find(|at| !matches!(self.steps[*at].act, Act::Apply { .. } | Act::Merge));
        // Only a commit or a stash of this file shows that the merge came before it. Otherwise it is tried again later.
        if next.is_some_and(|at| self.changes[at].is_none()) {
            return None;
        }
        // The last merge is the only one whose result git keeps.
        let (seen, auto_merge) = (self.sight(at).seen, self.auto_merge.filter(|_| next.is_none()));
        let is_nearer = |other| self.contents.distance(other, seen) < self.contents.distance(held, seen);
        let Merged::Clean(merged) = self.merge([base, held, theirs]) else {
            // A reset makes git forget that result, and leaves it in the file.
            let written = auto_merge.or(is_likely.then_some(seen));
            // A merge driver such as `union` leaves no markers.
            let is_by_driver = auto_merge.is_some_and(|it| it == seen || is_nearer(it));
            return written.filter(|it| is_by_driver || *it == theirs || self.has_new_markers(held, *it));
        };
        (seen != held && (merged == seen || auto_merge == Some(merged) || (is_likely && is_nearer(merged))))
            .then_some(merged)
    }

    /// A file that git took away and brought back has git's line ends, whichever it had before.
    fn change_of_line_ends(&self, held: Held) -> Option<Write> {
        let step = self.steps.iter().rposition(|step| step.act != Act::Commit)?;
        let is_rewritten = self.conversion == Conversion::Crlf
            && held != self.new
            && Some(self.contents.rewritten(held?, self.conversion)?) == self.new;
        is_rewritten.then_some(Write { step, is_gits: true, held: self.new, sweeps: false })
    }

    fn sight(&self, at: usize) -> Sight {
        let later = (at + 1..self.steps.len()).find_map(|at| match (self.steps[at].act, self.changes[at]?) {
            (Act::Commit | Act::Stash(_), [_, seen]) => Some(Sight { seen, head: self.heads[at] }),
            (Act::Merge, [_, merged]) => Some(Sight { seen: merged, head: merged }),
            _ => None,
        });
        later.unwrap_or(Sight { seen: self.new, head: self.heads[self.steps.len()] })
    }

    fn merge(&self, versions: [Held; 3]) -> Merged {
        self.contents.merge(versions, self.conversion)
    }

    fn has_new_markers(&self, before: Held, after: Held) -> bool {
        self.contents.has_conflict_markers(after) && !self.contents.has_conflict_markers(before)
    }
}
