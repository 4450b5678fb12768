//! The life of a turn: it starts with a prompt, and ends with closing words, the next prompt or its session.

use belay_history::{Checkpoint, SnapshotId, Store};

use super::{SessionStore, as_stored};
use crate::{
    Result,
    api::Moment,
    db::{Actor, NewTurn, Session, Turn},
    repos::Repo,
    text::one_line,
};

/// A subject that `git log --oneline` can show.
const LONGEST_TITLE: usize = 100;

/// The folder as one snapshot holds it. The time orders it among the others.
#[derive(Debug, Clone, Copy)]
pub(super) struct FolderState {
    pub snapshot: SnapshotId,
    pub time: Moment,
}

impl FolderState {
    pub fn at(repo: &Repo, snapshot: SnapshotId) -> Result<Self> {
        let store = repo.store().or_else(|_| Store::open(&repo.git_dir))?;
        Ok(Self { snapshot, time: store.snapshot(snapshot)?.time.into() })
    }

    /// The state that the folder had at `time`, which is no later than this one's. Before history began, its first.
    pub fn back_to(self, store: &Store, time: Moment) -> Result<Self> {
        let mut state = self;
        for snapshot in store.back_from(self.snapshot) {
            let snapshot = snapshot?;
            state = Self { snapshot: snapshot.id, time: snapshot.time.into() };
            if state.time <= time {
                break;
            }
        }
        Ok(state)
    }
}

impl SessionStore {
    /// `start` is the state before any of its work.
    pub(super) fn start_turn(
        &self,
        repo: &Repo,
        session: &Session,
        prompt: Option<&str>,
        started: Moment,
        start: FolderState,
    ) -> Result<Turn> {
        self.stop_running_turns(repo, session, start)?;
        // From its first turn on, hooks tell what a session does.
        self.db.cut_steps_off(Actor { session: session.number, turn: None }, start.time)?;
        let (start_snapshot, since) = (start.snapshot, start.time);
        self.db.add_turn(NewTurn { repo: repo.id, session: session.number, prompt, started, start_snapshot, since })
    }

    /// Ends what was interrupted, for which no hook comes. It ended when it was last heard, unless it left a step open.
    pub(super) fn stop_running_turns(&self, repo: &Repo, session: &Session, now: FolderState) -> Result<()> {
        for mut turn in self.db.running_turns(repo.id)?.into_iter().filter(|turn| turn.session == session.number) {
            let left_open = self.settle_open_steps(repo, &turn, now)?;
            let last = repo.store().and_then(|store| now.back_to(&store, turn.heard));
            let end = if left_open { now } else { last.unwrap_or(now) };
            (turn.ended, turn.end_snapshot, turn.heard) =
                (Some(session.active.max(turn.started)), Some(end.snapshot), end.time);
            self.db.update_turn(&turn)?;
        }
        Ok(())
    }

    /// Ends a turn with its closing words, and marks its work on the main line.
    pub(super) fn end_turn(
        &self,
        repo: &Repo,
        session: &Session,
        mut turn: Turn,
        words: Option<&str>,
        now: FolderState,
    ) -> Result<()> {
        let words = words.map(as_stored).filter(|words| !words.is_empty());
        turn.closing_words = words.clone().or(turn.closing_words);
        let was_running = turn.ended.is_none();
        if was_running {
            self.settle_open_steps(repo, &turn, now)?;
            (turn.ended, turn.end_snapshot, turn.heard) = (Some(self.clock.now()), Some(now.snapshot), now.time);
        }
        self.db.update_turn(&turn)?;
        // A turn that only talked leaves no mark.
        if was_running && now.time > turn.since {
            // Never the prompt: what is in git cannot be deleted with the session's text.
            let title = one_line(
                words.as_deref().and_then(|words| words.lines().next()).unwrap_or("End of turn"),
                LONGEST_TITLE,
            );
            let message = words.filter(|words| *words != title);
            repo.recorder()?.checkpoint(Checkpoint { title, message, author: None, credit: session.credit() })?;
        }
        self.update_credit(repo, None)
    }

    /// Notes that a turn's step reaches from `since` to `now`. A late hook can move either of the turn's edges.
    pub(super) fn stretch_turn(&self, repo: &Repo, actor: Actor, since: Moment, now: FolderState) -> Result<()> {
        let Some(mut turn) = actor.turn.map(|number| self.db.turn(actor.session, number)).transpose()?.flatten() else {
            return Ok(());
        };
        let store = repo.store()?;
        if since < turn.since {
            let start = now.back_to(&store, since)?;
            (turn.start_snapshot, turn.since) = (start.snapshot, start.time);
            let session = self.db.session_numbered(turn.session)?.filter(|_| turn.number == 1);
            if let Some(session) = session
                && Moment::from(store.snapshot(store.follow_or_nearest(session.start_snapshot)?)?.time) > start.time
            {
                self.db.set_session_start(session.number, start.snapshot)?;
            }
        }
        if now.time > turn.heard {
            (turn.heard, turn.end_snapshot) = (now.time, turn.ended.map(|_| now.snapshot));
            if turn.ended.is_some()
                && self.db.last_turn(turn.session, None)?.is_some_and(|last| last.number == turn.number)
            {
                self.db.extend_ended_session(turn.session, now.snapshot)?;
            }
        }
        self.db.update_turn(&turn)?;
        self.db.revise_turns_after(repo.id, since)
    }
}
