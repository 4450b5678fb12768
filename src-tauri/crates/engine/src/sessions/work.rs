//! A whole session or one of its turns, and the changes that are its own.

use std::collections::HashMap;

use belay_history::{Change, Kind, RepoPath, SnapshotId, Store, Version};

use super::{
    Author, Lines, Means, SessionStore, Share,
    changes::{Difference, differences_in},
    snapshots_between,
};
use crate::{
    Error, Result,
    api::Moment,
    db::{Actor, Session, StepKind, Turn},
    repos::Repo,
    text::counted,
};

/// What `SESSION` or `SESSION/N` names.
#[derive(Debug, Clone)]
pub struct Work {
    pub session: Session,
    pub turn: Option<Turn>,
}

/// A change to one file between the edges of a [`Work`].
pub struct WorkChange {
    pub change: Change,
    pub time: Moment,
    pub kind: Kind,
    pub shares: Vec<Share>,
    /// False if history does not hold what the file was just before, so that `change.old` says nothing.
    pub is_old_known: bool,
}

impl Work {
    pub fn id(&self) -> String {
        self.turn
            .as_ref()
            .map_or_else(|| self.session.id.clone(), |turn| format!("{}/{}", self.session.id, turn.number))
    }

    /// A turn's own prompt, or a session's goal.
    pub fn asked(&self) -> &str {
        self.turn.as_ref().map_or(&self.session.goal, |turn| turn.prompt.as_deref().unwrap_or("(no prompt is stored)"))
    }

    /// Its first snapshot as it was given out, and when it started.
    pub fn start(&self) -> (SnapshotId, Moment) {
        self.turn
            .as_ref()
            .map_or((self.session.start_snapshot, self.session.started), |turn| (turn.start_snapshot, turn.started))
    }

    /// Its last snapshot and when it ended, unless it is still going on.
    pub fn end(&self) -> Option<(SnapshotId, Moment)> {
        self.turn
            .as_ref()
            .map_or(self.session.end_snapshot.zip(self.session.ended), |turn| turn.end_snapshot.zip(turn.ended))
    }

    pub fn includes(&self, actor: Actor) -> bool {
        actor.session == self.session.number && self.turn.as_ref().is_none_or(|turn| actor.turn == Some(turn.number))
    }

    /// How it made a change, if it certainly did.
    pub fn means(&self, author: &Author) -> Option<Means> {
        if let Author::Assistant(actor, means) = author { self.includes(*actor).then_some(*means) } else { None }
    }

    /// Whether its undo takes back this author's changes: its own, and those made while no hook told what it did.
    pub fn may_undo(&self, author: &Author) -> bool {
        self.means(author).is_some() || self.suspected_in(author) == Some(StepKind::Unwatched)
    }

    /// The kind of step that it was in, if it may have made a change. Of several, an unwatched one.
    pub fn suspected_in(&self, author: &Author) -> Option<StepKind> {
        let Author::Unknown(suspects) = author else { return None };
        let own = suspects.iter().filter(|(actor, _)| self.includes(*actor)).map(|(_, kind)| *kind);
        own.max_by_key(|kind| *kind == StepKind::Unwatched)
    }
}

impl SessionStore {
    pub fn find_work(&self, id: &str) -> Result<Option<Work>> {
        let (session, number) = id.split_once('/').map_or((id, None), |(session, number)| (session, Some(number)));
        let Some(session) = self.db.session_with_id(session)? else { return Ok(None) };
        let Some(number) = number else { return Ok(Some(Work { session, turn: None })) };
        match self.db.turn(session.number, number.parse().unwrap_or(0))? {
            Some(turn) => Ok(Some(Work { session, turn: Some(turn) })),
            None => {
                let turns = self.db.last_turn(session.number, None)?.map_or(0, |turn| turn.number);
                Err(Error::new(format!("there is no turn \"{id}\": {} has {}", session.id, counted(turns, "turn")))
                    .next("Turns are counted from 1. `belay sessions` and `recall` show them."))
            }
        }
    }

    /// One that has snapshots.
    pub fn work_named(&self, id: &str) -> Result<Work> {
        self.find_work(id)?.ok_or_else(|| super::unknown(id))?.recorded()
    }

    pub fn work_of(&self, actor: Actor) -> Result<Option<Work>> {
        let turn = actor.turn.map(|number| self.db.turn(actor.session, number)).transpose()?.flatten();
        Ok(self.db.session_numbered(actor.session)?.map(|session| Work { session, turn }))
    }

    /// Every change from its start to its end, or to `now`, by whomever, oldest first. Where thinning has taken a file's
    /// versions out, the changes on both sides of the gap are joined if one author made both.
    pub fn changes_during(&self, repo: &Repo, work: &Work, now: SnapshotId) -> Result<Vec<WorkChange>> {
        if work.session.is_imported {
            return Ok(Vec::new());
        }
        let store = repo.store()?;
        let snapshots =
            snapshots_between(&store, store.follow_or_nearest(work.start().0)?, last_snapshot(&store, work, now)?)?;
        let authors = self.authors(repo, &snapshots)?;
        let (mut changes, mut gaps) = (Vec::new(), HashMap::<RepoPath, (Option<Version>, Vec<Share>)>::new());
        for snapshot in &snapshots {
            let (authors, time, kind) = (authors.of(snapshot), snapshot.time.into(), snapshot.kind);
            for (mut change, difference) in differences_in(&store, snapshot)? {
                let (mut shares, mut is_old_known) = (authors.shares(&change.path), true);
                match (difference, gaps.remove(&change.path)) {
                    (Difference::Change, _) => {}
                    (Difference::LeftOut, _) => {
                        gaps.insert(change.path, (change.old, shares));
                        continue;
                    }
                    (Difference::TakenIn, Some((old, first))) if old != change.new => {
                        is_old_known = first.iter().map(|it| &it.author).eq(shares.iter().map(|it| &it.author));
                        change.old = old;
                        shares.extend(
                            first.into_iter().filter(|_| !is_old_known).map(|it| Share { lines: Lines::All, ..it }),
                        );
                    }
                    (Difference::TakenIn, _) => continue,
                }
                changes.push(WorkChange { change, time, kind, shares, is_old_known });
            }
        }
        Ok(changes)
    }
}

fn last_snapshot(store: &Store, work: &Work, now: SnapshotId) -> Result<SnapshotId> {
    Ok(work.end().map_or(Ok(now), |(end, _)| store.follow_or_nearest(end))?)
}
