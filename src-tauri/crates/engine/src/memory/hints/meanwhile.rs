//! Who changed which files between two snapshots.

use std::collections::{BTreeMap, BTreeSet};

use belay_history::{Change, RepoPath, SnapshotId};

use super::{Hint, Listener};
use crate::{
    Result,
    api::HintKind,
    db::Actor,
    memory::wording::some_files,
    repos::Repo,
    sessions::{Author, Means, changes_in},
    text::one_line,
};

/// Only the newest saves are read for their authors. The files are all named.
const MOST_SAVES: usize = 100;
/// What the files may take of a hint, in bytes.
const ROOM: usize = 330;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    Person,
    Assistant(Actor),
    Client(String),
    Unknown,
    Git,
}

/// The files that differ between two snapshots and that assistants may know of, and who had a hand in each.
pub struct Interval {
    pub changes: Vec<Change>,
    pub files: BTreeMap<Who, BTreeSet<RepoPath>>,
    /// Whoever made the newest of those changes.
    pub last: Option<Who>,
}

impl Interval {
    pub fn of(listener: &Listener<'_>, repo: &Repo, from: SnapshotId, to: SnapshotId) -> Result<Self> {
        let (reads, store) = (listener.reads, repo.store()?);
        let (from, hidden) = (store.snapshot(store.follow_or_nearest(from)?)?, reads.settings.hidden());
        let to = store.follow_or_nearest(to)?;
        let mut changes = store.changes_by_path(Some(from.id), to)?;
        changes.retain(|change| hidden.reason(change.path.as_bytes(), false).is_none());
        let mut unexplained: BTreeSet<_> = changes.iter().map(|change| change.path.clone()).collect();
        let (changed, mut saves) = (unexplained.clone(), Vec::new());
        for snapshot in store.back_from(to).take(if changed.is_empty() { 0 } else { MOST_SAVES }) {
            match snapshot? {
                snapshot if snapshot.time > from.time => saves.insert(0, snapshot),
                _ => break,
            }
        }
        let (authors, mut files, mut last) =
            (reads.sessions.authors(repo, &saves)?, BTreeMap::<_, BTreeSet<_>>::new(), None);
        for save in &saves {
            let authors = authors.of(save);
            for path in changes_in(&store, save)?.into_iter().map(|it| it.path).filter(|path| changed.contains(path)) {
                unexplained.remove(&path);
                for share in authors.shares(&path) {
                    let who = last.insert(Who::from(share.author)).clone();
                    files.entry(who).or_default().insert(path.clone());
                }
            }
        }
        // With all saves read, the rest only began or ceased to be recorded.
        if saves.len() == MOST_SAVES && !unexplained.is_empty() {
            files.entry(Who::Unknown).or_default().extend(unexplained);
        }
        Ok(Self { changes, files, last })
    }

    /// As in "the person changed a.ts, b.ts; codex (session-3fa9c01b7e/2) changed c.ts".
    pub fn told(&self, listener: &Listener<'_>) -> Result<String> {
        // Of one session, the last turn stands for all.
        let mut by_name = BTreeMap::<Who, (String, BTreeSet<&RepoPath>)>::new();
        for (who, files) in &self.files {
            let key = if let Who::Assistant(actor) = who {
                Who::Assistant(Actor { turn: None, ..*actor })
            } else {
                who.clone()
            };
            let (name, all) = by_name.entry(key).or_default();
            *name = who.name(listener)?;
            all.extend(files);
        }
        let room = ROOM / by_name.len().max(1);
        let parts = by_name
            .values()
            .map(|(name, files)| format!("{name} changed {}", some_files(files, room.saturating_sub(name.len()))));
        Ok(parts.collect::<Vec<_>>().join("; "))
    }
}

impl From<Author> for Who {
    fn from(author: Author) -> Self {
        match author {
            Author::Person => Self::Person,
            Author::Git | Author::Assistant(_, Means::Sweep) => Self::Git,
            Author::Assistant(actor, _) => Self::Assistant(actor),
            Author::Client(client) => Self::Client(client),
            Author::Unknown(_) => Self::Unknown,
        }
    }
}

impl Who {
    fn name(&self, listener: &Listener<'_>) -> Result<String> {
        Ok(match self {
            Self::Person => "the person".into(),
            Self::Git => "git".into(),
            Self::Unknown => "someone".into(),
            Self::Client(client) => one_line(client, 30),
            Self::Assistant(actor) if actor.session == listener.turn.session => "this conversation".into(),
            Self::Assistant(actor) => match listener.work_of(*actor)? {
                Some(work) => format!("{} ({})", one_line(&work.session.client, 30), work.id()),
                None => "an assistant".into(),
            },
        })
    }
}

/// At a prompt: what others have changed since the conversation last looked.
pub fn since_last_turn(listener: &Listener<'_>) -> Result<Option<Hint>> {
    let Listener { reads, repo, turn } = listener;
    let Some(last) = reads.db.turn(turn.session, turn.number - 1)? else { return Ok(None) };
    let (Some(end), Some(work)) = (last.end_snapshot, listener.work_of(last.actor())?) else { return Ok(None) };
    let mut interval = Interval::of(listener, repo, end, turn.start_snapshot)?;
    let is_own = |who: &Who| matches!(who, Who::Assistant(actor) if actor.session == turn.session);
    interval.files.retain(|who, _| !is_own(who));
    // Others work on while a turn runs. What git or an unknown hand did then may well be the turn's own doing.
    let mut during = Interval::of(listener, repo, last.start_snapshot, end)?.files;
    during.retain(|who, _| !is_own(who) && !matches!(who, Who::Git | Who::Unknown));
    let (since, edge) = if during.is_empty() { (end, "") } else { (last.start_snapshot, " began") };
    during.into_iter().for_each(|(who, files)| interval.files.entry(who).or_default().extend(files));
    if interval.files.is_empty() {
        return Ok(None);
    }
    let (id, since) = (work.id(), repo.store()?.follow_or_nearest(since)?.short());
    let text = format!(
        "since this conversation's last turn ({id}){edge}, {}. `what_changed` with since={since} has the diff.",
        interval.told(listener)?
    );
    Ok(Some(Hint { kind: HintKind::ChangedMeanwhile, evidence: turn.number, about: Some(id), text }))
}
