//! Renames that take two saves: an assistant writes the file under its new name, and deletes the old one later.

use std::{collections::HashSet, time::Duration};

use belay_history::{Change, Kind, RepoPath, Snapshot, Store};

use super::Index;
use crate::{Error, Result};

/// The two halves lie no further apart than this, which leaves room for mending the file's imports in between.
const MOST_SAVES_APART: i64 = 20;
const LONGEST_APART: Duration = Duration::from_secs(10 * 60);
/// A snapshot of more files is a tool's work, and no half of one rename.
const MOST_FILES: u64 = 50;

pub(super) struct Rename {
    pub from: RepoPath,
    pub to: RepoPath,
    /// Of the snapshot in which the new name began.
    pub seq: i64,
}

fn may_hold_a_half(snapshot: &Snapshot) -> bool {
    snapshot.files <= MOST_FILES && snapshot.kind != Kind::First && !snapshot.kind.is_from_git()
}

/// A file that only began or ceased to be recorded is none.
fn is_half(change: &Change, snapshot: &Snapshot) -> bool {
    let is_by_a_rule = snapshot.left_out.iter().chain(&snapshot.taken_in).any(|path| change.path.starts_with(path));
    change.old.is_some() != change.new.is_some() && !is_by_a_rule
}

impl Index<'_> {
    /// Those whose second half is among the `changes` of this snapshot.
    pub(super) fn renames_ended_by(
        &self,
        store: &Store,
        (seq, snapshot): (i64, &Snapshot),
        changes: &[Change],
    ) -> Result<Vec<Rename>> {
        if !may_hold_a_half(snapshot) || !changes.iter().any(|change| is_half(change, snapshot)) {
            return Ok(Vec::new());
        }
        let (earlier, mut renames) = (self.halves_before(store, seq, changes)?, Vec::new());
        for is_added in [true, false] {
            let own = changes.iter().filter(|change| is_half(change, snapshot) && change.new.is_some() == is_added);
            let others = earlier.iter().map(|(_, change)| change).filter(|change| change.new.is_some() != is_added);
            for Change { path: to, old_path, .. } in store.pair_edited_moves(own.chain(others).cloned().collect())? {
                let Some(from) = old_path else { continue };
                let began = earlier.iter().find(|(_, change)| change.path == to).map(|(seq, _)| *seq);
                // A file that came after the new name began was its copy, and not its origin.
                if began.map_or(Ok(true), |seq| Ok::<_, Error>(store.entry(self.place(seq)?.id, &from)?.is_some()))? {
                    renames.push(Rename { from, to, seq: began.unwrap_or(seq) });
                }
            }
        }
        Ok(renames)
    }

    /// The files that came or went shortly before `seq`, and have stayed so.
    fn halves_before(&self, store: &Store, seq: i64, changes: &[Change]) -> Result<Vec<(i64, Change)>> {
        let (mut halves, mut seen) = (Vec::new(), HashSet::new());
        let mut is_latest = |change: &Change| {
            let is_edit = change.old_path.is_none() && change.old.is_some() && change.new.is_some();
            seen.extend(change.old_path.clone());
            !is_edit && seen.insert(change.path.clone())
        };
        changes.iter().for_each(|change| _ = is_latest(change));
        let since = self.place(seq)?.time.minus(LONGEST_APART);
        for seq in ((seq - MOST_SAVES_APART).max(2)..seq).rev() {
            let place = self.place(seq)?;
            let snapshot = store.snapshot(place.id)?;
            if place.time < since || !may_hold_a_half(&snapshot) {
                break;
            }
            let changes = store.changes_with_edited_moves(Some(self.place(seq - 1)?.id), place.id)?;
            halves.extend(changes.into_iter().filter(|it| is_latest(it) && is_half(it, &snapshot)).map(|it| (seq, it)));
        }
        Ok(halves)
    }
}
