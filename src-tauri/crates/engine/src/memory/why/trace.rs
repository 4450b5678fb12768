//! Follows a line back through a history, to the snapshot in which it was written or first seen.
//!
//! | a line that came into its file | goes back to |
//! |---|---|
//! | in place of lines with the same wording | those |
//! | by git or a restore, or as its file was recorded again | where the file last had it |
//! | with the very version of its file that git had put aside | that version |
//! | as another file lost it | that file |
//! | shortly before or after the same author took it out somewhere | there |

use std::{collections::HashSet, rc::Rc};

use belay_history::{Change, Kind, RepoPath, Snapshot};

use super::{
    lines::{MOVED_BETWEEN, MOVED_WITHIN},
    past::{Memo, Past, Spot},
};
use crate::{
    Result,
    sessions::{Author, Means},
};

/// The longest time between the cut and the paste of one move.
const MOVE_SECONDS: u64 = 30 * 60;
/// How many changes on either side are searched for the other half of a move.
const MOVE_CHANGES: i64 = 5000;
/// Of the changes that may have removed a line, only the nearest are read.
const MOST_TRIED: usize = 40;

/// What happened to a line, short of being rewritten.
#[derive(Clone, PartialEq)]
pub enum Passage {
    Reformatted,
    PutBack,
    MovedFrom(RepoPath),
}

pub struct Trail {
    pub origin: Spot,
    /// Newest first, each with the line as it left it. What git did is not among them.
    pub passages: Vec<(Passage, Spot)>,
}

/// How a line came into its file.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Edited,
    Restored,
    ByGit,
    /// Belay did not see the file just before.
    Unseen,
}

impl Arrival {
    pub fn of(snapshot: &Snapshot, path: &RepoPath) -> Self {
        match snapshot.kind {
            Kind::First | Kind::Imported => Self::Unseen,
            _ if snapshot.parents.is_empty() || snapshot.taken_in.iter().any(|it| path.starts_with(it)) => Self::Unseen,
            kind if kind.is_from_git() => Self::ByGit,
            Kind::Restore => Self::Restored,
            _ => Self::Edited,
        }
    }
}

pub struct Tracer<'a> {
    past: &'a Past<'a>,
    renames: Memo<i64, Rc<[Change]>>,
}

impl<'a> Tracer<'a> {
    pub fn new(past: &'a Past<'a>) -> Self {
        Self { past, renames: Memo::default() }
    }

    /// A line that a formatter joined from several is as new as the newest of them.
    pub fn trail(&self, spot: Spot) -> Result<Trail> {
        let (mut open, mut seen) = (vec![Trail { origin: spot, passages: Vec::new() }], HashSet::new());
        let mut newest: Option<Trail> = None;
        while let Some(Trail { origin, mut passages }) = open.pop() {
            let spot = self.past.arrival(&origin)?;
            if !seen.insert((spot.seq, spot.path.clone(), spot.index)) {
                continue;
            }
            let arrival = Arrival::of(&*self.past.snapshot(spot.seq)?, &spot.path);
            match self.sources(&spot, arrival)? {
                Some((passage, sources)) => {
                    if matches!(arrival, Arrival::Edited | Arrival::Restored) {
                        passages.push((passage, spot));
                    }
                    open.extend(sources.into_iter().map(|origin| Trail { origin, passages: passages.clone() }));
                }
                None if newest.as_ref().is_some_and(|it| it.origin.seq >= spot.seq) => {}
                None => newest = Some(Trail { origin: spot, passages }),
            }
        }
        Ok(newest.expect("each source lies in an earlier snapshot, so some line has none"))
    }

    /// Where a line that has just come into its file was before, if anywhere.
    fn sources(&self, spot: &Spot, arrival: Arrival) -> Result<Option<(Passage, Vec<Spot>)>> {
        let (seq, old) = (spot.seq - 1, self.past.text(spot.seq - 1, &spot.path)?);
        if seq == 0 {
            return Ok(None);
        }
        if let Some(lines) = spot.text.reformatted_from(spot.index, &old) {
            let earlier = |index| Spot { seq, path: spot.path.clone(), text: old.clone(), index };
            return Ok(Some((Passage::Reformatted, lines.into_iter().map(earlier).collect())));
        }
        if old.lines.is_empty()
            && let Some(path) = self.renamed_from(spot)?
        {
            return Ok(Some((Passage::MovedFrom(path.clone()), vec![Spot { seq, path, ..spot.clone() }])));
        }
        let Some(index) = spot.text.with_words(spot.index, &old) else { return Ok(None) };
        let spot = &Spot { index, ..spot.clone() };
        let changes = self.past.changes_holding(&spot.path, &spot.text.words(index))?;
        for removal in changes.iter().filter(|it| **it < spot.seq).take(MOST_TRIED) {
            if (arrival != Arrival::Edited || self.is_checked_out_again(*removal, spot)?)
                && let Some(sources) = self.removed_by(*removal, &spot.path, spot)?
            {
                return Ok(Some((Passage::PutBack, sources)));
            }
        }
        self.moved_from(spot, arrival)
    }

    /// Whether the file is, byte for byte, what git put aside in the snapshot `removal`. `git checkout BRANCH -- FILE`
    /// brings that back, and shows in no reflog.
    fn is_checked_out_again(&self, removal: i64, spot: &Spot) -> Result<bool> {
        let (past, snapshot) = (self.past, self.past.snapshot(removal)?);
        let blob_at = |seq| past.blob_in(past.index.place(seq)?.id, &spot.path);
        let is_put_aside = snapshot.kind.is_from_git() && !snapshot.throws_away(&spot.path);
        Ok(is_put_aside
            && blob_at(removal - 1)? == blob_at(spot.seq)?
            && !matches!(past.author(spot.seq, &spot.path, spot.line(), true)?, Author::Assistant(_, Means::Edit)))
    }

    fn renamed_from(&self, spot: &Spot) -> Result<Option<RepoPath>> {
        let renames = self.renames.get(spot.seq, || {
            let snapshot = self.past.snapshot(spot.seq)?;
            let changes = self.past.store.changes(snapshot.parents.last().copied(), snapshot.id)?;
            Ok(changes.into_iter().filter(|change| change.old_path.is_some()).collect())
        })?;
        let old_path = renames.iter().find(|change| change.path == spot.path).and_then(|it| it.old_path.clone());
        Ok(old_path.filter(|path| self.past.is_open(path)))
    }

    fn moved_from(&self, spot: &Spot, arrival: Arrival) -> Result<Option<(Passage, Vec<Spot>)>> {
        let (past, words) = (self.past, spot.text.words(spot.index));
        let own = past.changes_to(&spot.path)?.iter().find(|change| change.seq == spot.seq).map(|change| change.id);
        let Some(own) = own.filter(|_| !words.is_empty()) else { return Ok(None) };
        let mut near = past.index.changes_holding(&words, own - MOVE_CHANGES..=own + MOVE_CHANGES)?;
        near.retain(|id| *id != own);
        near.sort_by_key(|id| id.abs_diff(own));
        let time = past.index.place(spot.seq)?.time;
        for id in near.into_iter().take(MOST_TRIED) {
            let Some((seq, path)) = past.index.change_numbered(id)? else { continue };
            let is_near = past.index.place(seq)?.time.0.abs_diff(time.0) <= MOVE_SECONDS * 1000;
            if !is_near || !past.is_open(&path) || (path == spot.path && seq > spot.seq) {
                continue;
            }
            let Some(mut sources) = self.removed_by(seq, &path, spot)? else { continue };
            if seq != spot.seq {
                let remover = past.author(seq, &path, sources[0].line(), false)?;
                let writer = past.author(spot.seq, &spot.path, spot.line(), true)?;
                if arrival == Arrival::Unseen || !is_one_author(&remover, &writer) {
                    continue;
                }
            }
            if seq > spot.seq {
                // It was copied first and deleted afterwards, so it must have been there already.
                let text = past.text(spot.seq - 1, &path)?;
                let earlier = |it: &Spot| {
                    let index = it.text.same_in(it.index, &text)?;
                    Some(Spot { seq: spot.seq - 1, path: path.clone(), text: text.clone(), index })
                };
                sources = sources.iter().filter_map(earlier).collect();
            }
            if !sources.is_empty() {
                return Ok(Some((
                    if path == spot.path { Passage::PutBack } else { Passage::MovedFrom(path) },
                    sources,
                )));
            }
        }
        Ok(None)
    }

    /// The lines with the wording of `spot` that the snapshot `seq` took out of a file, as they stood just before.
    fn removed_by(&self, seq: i64, path: &RepoPath, spot: &Spot) -> Result<Option<Vec<Spot>>> {
        let (old, new) = (self.past.text(seq - 1, path)?, self.past.text(seq, path)?);
        let least = if *path == spot.path { MOVED_WITHIN } else { MOVED_BETWEEN };
        let lines = spot.text.find(spot.index, &old, |at| new.lacks(&old, at), least);
        let earlier = |index| Spot { seq: seq - 1, path: path.clone(), text: old.clone(), index };
        Ok(lines.map(|lines| lines.into_iter().map(earlier).collect()))
    }
}

/// A turn may write the new file with an edit, and delete the old one with a command.
fn is_one_author(a: &Author, b: &Author) -> bool {
    match (a, b) {
        (Author::Assistant(a, _), Author::Assistant(b, _)) => a == b,
        _ => a == b,
    }
}
