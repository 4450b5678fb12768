//! Feeds each snapshot's changes to the attempts, under the name of whoever made them.
//!
//! This runs behind the text index. It stops before a snapshot whose author an awaited hook could still change.

use std::{collections::BTreeMap, time::Instant};

use belay_history::{Change, Kind, Snapshot, SnapshotId, Store};

use super::{
    Index,
    attempts::{self, Effect, FileLines},
};
use crate::{
    Result,
    api::{Event, Moment},
    db::{Actor, Queries, StepKind},
    sessions::{Author, Means, Share, changed_lines, changes_in},
};

/// One transaction's worth.
const SNAPSHOTS_AT_ONCE: usize = 100;
/// A snapshot of more files is generated, or a formatter's. Each of its files is followed as one whole, unread.
const MOST_FILES_READ: usize = 200;

impl Index<'_> {
    /// Whether the attempts hold every snapshot up to this time.
    pub fn is_judged_up_to(&self, time: Moment) -> Result<bool> {
        let sql = "SELECT time FROM snapshots WHERE seq = (SELECT judged + 1 FROM progress)";
        Ok(self.db()?.value::<Moment>(sql, [])?.is_none_or(|next| next > time))
    }

    /// Answers how many snapshots could be judged, and are not yet.
    pub(super) fn judge_until(&self, deadline: Instant) -> Result<i64> {
        let (store, sessions) = (self.repo.store()?, &self.indexes.sessions);
        loop {
            let Some(_reader) = self.file.reader.try_lock_until(deadline) else { return Ok(1) };
            let (judged, read, known_claim): (i64, i64, i64) =
                self.db()?.query_row("SELECT judged, seq, claim FROM progress", [], |row| row.try_into())?;
            let judged_time =
                self.db()?.value("SELECT time FROM snapshots WHERE seq = ?", [judged])?.unwrap_or_default();
            let (late_claims, last_claim) = sessions.claims_made_after(self.repo, known_claim, judged_time)?;
            let settled = sessions.settled_until(self.repo)?.unwrap_or(Moment(i64::MAX));
            let sql = "SELECT id FROM snapshots WHERE seq > ? AND seq <= ? AND time <= ? ORDER BY seq LIMIT ?";
            let ids: Vec<[u8; 20]> = self.db()?.column(sql, (judged, read, settled, SNAPSHOTS_AT_ONCE))?;
            if ids.is_empty() && late_claims.is_empty() {
                return self.db()?.run("UPDATE progress SET claim = ?1 WHERE claim != ?1", [last_claim]).map(|_| 0);
            } else if Instant::now() >= deadline {
                return Ok((read - judged).max(1));
            }

            let mut observed = Vec::new();
            for claim in late_claims {
                let sql = "SELECT seq, id FROM snapshots WHERE time = ? ORDER BY seq LIMIT 1";
                let Some((seq, id)) = self.db()?.first(sql, [claim.time], |row| row.try_into())? else { continue };
                let snapshot = [store.snapshot(SnapshotId::from_bytes(id))?];
                let mut changes = changes_in(&store, &snapshot[0])?;
                changes.retain(|change| change.path == claim.path);
                let authors = sessions.authors(self.repo, &snapshot)?;
                let shares = |change: &Change| authors.of(&snapshot[0]).shares(&change.path);
                for (effect, files) in self.effects(&store, &snapshot[0], &changes, shares)? {
                    // What it did to other sessions' lines was counted when the snapshot was first judged.
                    if let Effect::Attempt { session, turn, means: Some(_) } = effect {
                        observed.push((seq, Effect::LateClaim { session, turn }, files));
                    }
                }
            }
            let mut snapshots =
                ids.iter().map(|id| store.snapshot(SnapshotId::from_bytes(*id))).collect::<Result<Vec<_>, _>>()?;
            // Whether git's changes matter depends on all before them, so they start a transaction.
            snapshots.truncate(
                snapshots.iter().skip(1).position(|it| it.kind.is_from_git()).map_or(usize::MAX, |at| at + 1),
            );
            let authors = sessions.authors(self.repo, &snapshots)?;
            let has_changes = |(_, snapshot): &(i64, &Snapshot)| !matches!(snapshot.kind, Kind::First | Kind::Imported);
            for (seq, snapshot) in (judged + 1..).zip(&snapshots).filter(has_changes) {
                let (changes, authors) = (changes_in(&store, snapshot)?, authors.of(snapshot));
                let effects = self.effects(&store, snapshot, &changes, |change| authors.shares(&change.path))?;
                observed.extend(effects.into_iter().map(|(effect, files)| (seq, effect, files)));
            }

            let mut db = self.db()?;
            let (db, mut verdicts_changed) = (db.transaction()?, false);
            for (seq, effect, files) in &observed {
                verdicts_changed |= attempts::observe(&db, *seq, effect, files)?;
            }
            db.run("UPDATE progress SET judged = ?, claim = ?", (judged + snapshots.len() as i64, last_claim))?;
            db.commit()?;
            if verdicts_changed {
                self.indexes.events.emit(Event::Timeline { repo: self.repo.name.clone() });
            }
        }
    }

    /// The lines that one snapshot changed, by what they mean for attempts.
    fn effects(
        &self,
        store: &Store,
        snapshot: &Snapshot,
        changes: &[Change],
        shares: impl Fn(&Change) -> Vec<Share>,
    ) -> Result<BTreeMap<Effect, Vec<FileLines>>> {
        let (hidden, mut effects) = (self.indexes.settings.hidden(), BTreeMap::<_, Vec<_>>::new());
        let is_read = changes.len() <= MOST_FILES_READ;
        for change in changes {
            let shares = shares(change);
            let effect = |share: &Share| self.effect_of(snapshot, change, &share.author);
            let by_share = shares.iter().map(effect).collect::<Result<Vec<_>>>()?;
            if by_share == [Effect::Moved] && !attempts::has_lines_taken_back(&*self.db()?, &change.path)? {
                continue;
            }
            // A secret that `include` records stays out of the words, which assistants search.
            let is_closed = hidden.reason(change.path.as_bytes(), false).is_some();
            let lines = if is_closed || !is_read { Vec::new() } else { changed_lines(store, change.old, change.new)? };
            for (share, effect) in shares.iter().zip(by_share) {
                let own: Vec<_> =
                    lines.iter().filter(|(line, delta)| share.lines.has(line, *delta > 0)).cloned().collect();
                if shares.len() == 1 || !own.is_empty() {
                    effects.entry(effect).or_default().push(FileLines { change: change.clone(), lines: own });
                }
            }
        }
        Ok(effects)
    }

    fn effect_of(&self, snapshot: &Snapshot, change: &Change, author: &Author) -> Result<Effect> {
        let id_of = |actor: Actor| {
            Ok(self.indexes.sessions.work_of(Actor { turn: None, ..actor })?.map(|work| work.session.id))
        };
        let (session, turn, means) = match author {
            _ if snapshot.throws_away(&change.path) => return Ok(Effect::Edit),
            _ if snapshot.kind.is_from_git() => return Ok(Effect::Moved),
            Author::Assistant(actor, means @ (Means::Edit | Means::Command)) => {
                (id_of(*actor)?, actor.turn, Some(*means))
            }
            Author::Unknown(suspects) => {
                let unwatched = suspects.iter().filter(|(_, kind)| *kind == StepKind::Unwatched);
                let ids = unwatched.map(|(actor, _)| id_of(*actor)).collect::<Result<Vec<_>>>()?;
                (ids.into_iter().min_by_key(|id| *id != snapshot.credit.session).flatten(), None, None)
            }
            _ => (None, None, None),
        };
        Ok(session.map_or(Effect::Edit, |session| Effect::Attempt { session, turn, means }))
    }
}
