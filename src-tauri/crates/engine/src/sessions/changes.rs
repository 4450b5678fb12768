//! The single changes that lead from one snapshot to a later one.

use std::collections::{HashMap, HashSet};

use belay_history::{Change, RepoPath, Snapshot, SnapshotId, Store, Version};

use crate::{Error, Result, api::Moment, text};

/// The snapshots after `from`, up to and including `to`, oldest first.
pub fn snapshots_between(store: &Store, from: SnapshotId, to: SnapshotId) -> Result<Vec<Snapshot>> {
    let start = store.snapshot(from)?;
    let mut snapshots = Vec::new();
    for snapshot in store.back_from(to) {
        match snapshot? {
            snapshot if snapshot.id == start.id => {
                snapshots.reverse();
                return Ok(snapshots);
            }
            snapshot if snapshot.time < start.time => break,
            snapshot => snapshots.push(snapshot),
        }
    }
    Err(Error::new(format!("snapshot {} is later than snapshot {}", from.short(), to.short()))
        .next("Give the earlier one as `since` or `good`."))
}

/// The saves after `since`, up to `now`, oldest first.
pub fn saves_after(store: &Store, since: Moment, now: SnapshotId) -> Result<Vec<Snapshot>> {
    let is_later = |snapshot: &belay_history::Result<Snapshot>| {
        !snapshot.as_ref().is_ok_and(|it| it.parents.is_empty() || Moment::from(it.time) <= since)
    };
    let mut saves = store.back_from(now).take_while(is_later).collect::<Result<Vec<_>, _>>()?;
    saves.reverse();
    Ok(saves)
}

/// Where among the snapshots' times the moment lies at which the clock said `reading`. It says `now` at present.
/// That is `reading` itself unless the clock was set back, since their times only ever rise.
pub fn time_among_snapshots(store: &Store, reading: Moment, now: Moment) -> Result<Moment> {
    let Some(tips) = store.tips()? else { return Ok(reading) };
    let mut later = now;
    for snapshot in store.back_from(tips.now) {
        let snapshot = snapshot?;
        let taken = Moment::from(snapshot.taken_at());
        let is_before_setting_back = taken.since(later) > Snapshot::MOST_AHEAD.unsigned_abs();
        if taken <= reading || is_before_setting_back {
            return Ok(reading.max(snapshot.time.into()));
        }
        later = taken;
    }
    Ok(reading)
}

/// What changed in the folder between the snapshot before `snapshot` and it. A file that only began or ceased to be
/// recorded did not change.
pub fn changes_in(store: &Store, snapshot: &Snapshot) -> Result<Vec<Change>> {
    let differences = differences_in(store, snapshot)?.into_iter();
    Ok(differences.filter(|(_, kind)| *kind == Difference::Change).map(|(change, _)| change).collect())
}

/// Why a file differs between two snapshots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Difference {
    Change,
    /// It is still there, but ignored, too large or thinned out.
    LeftOut,
    /// It was there before, and is recorded from here on.
    TakenIn,
}

pub(super) fn differences_in(store: &Store, snapshot: &Snapshot) -> Result<Vec<(Change, Difference)>> {
    let parent = snapshot.parents.last().copied();
    let changes = store.changes_by_path(parent, snapshot.id)?;
    // The thinning of format 1 marked only the snapshots that lack a file, and not the one where it is back.
    let parent = parent.filter(|_| changes.iter().any(|change| change.old.is_none()));
    let was_left_out = parent.map(|parent| store.snapshot(parent)).transpose()?.map(|parent| parent.left_out);
    let left_out: HashSet<_> = snapshot.left_out.iter().collect();
    let taken_in: HashSet<_> = snapshot.taken_in.iter().chain(was_left_out.iter().flatten()).collect();
    let is_in = |marked: &HashSet<&RepoPath>, path: &RepoPath| {
        marked.contains(path) || marked.iter().any(|folder| path.starts_with(folder))
    };
    let kind = |change: &Change| match (change.old, change.new) {
        (None, _) if is_in(&taken_in, &change.path) => Difference::TakenIn,
        (_, None) if is_in(&left_out, &change.path) => Difference::LeftOut,
        _ => Difference::Change,
    };
    Ok(changes.into_iter().map(|change| (kind(&change), change)).map(|(kind, change)| (change, kind)).collect())
}

/// A version's text. An absent or binary file has none.
pub fn text_of(store: &Store, version: Option<Version>) -> Result<String> {
    let bytes = version.map(|version| store.blob(version.blob)).transpose()?.unwrap_or_default();
    Ok(text::decode(&bytes).unwrap_or_default().into_owned())
}

/// Each line whose number of copies changed, in the file's order, with the difference. None for a binary file.
pub fn changed_lines(store: &Store, old: Option<Version>, new: Option<Version>) -> Result<Vec<(String, i64)>> {
    let (old, new) = (text_of(store, old)?, text_of(store, new)?);
    Ok(lines_between(&old, &new).into_iter().map(|(line, delta)| (line.to_owned(), delta)).collect())
}

pub fn lines_between<'a>(old: &'a str, new: &'a str) -> Vec<(&'a str, i64)> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    // A small edit leaves most of a file alone, and comparing is cheaper than hashing.
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let [old, new] = [&old, &new].map(|lines| &lines[start..lines.len() - end]);
    let mut deltas = HashMap::<&str, i64>::new();
    for (lines, step) in [(old, -1), (new, 1)] {
        for line in lines {
            *deltas.entry(line).or_default() += step;
        }
    }
    new.iter().chain(old).filter_map(|line| deltas.remove_entry(line)).filter(|(_, delta)| *delta != 0).collect()
}
