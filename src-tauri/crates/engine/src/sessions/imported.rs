//! Sessions from past conversations. They have words, files' names and results, and no snapshots.

use std::path::Path;

use belay_assistants::{Deed, HOOK_PATIENCE, PastEvent};
use belay_gate::random_hex;
use belay_history::RepoPath;

use super::{
    ChangedFiles, SessionStore, Work, as_stored,
    commands::stored_command,
    conversation::{PROMPT_NOT_STORED, PROMPT_UNSEEN},
};
use crate::{
    Error, Result,
    api::Moment,
    db::{ImportedPart, ImportedSoFar, ImportedTurn, Turn},
    repos::{Repo, real_path},
};

/// A conversation as its transcript has it.
pub struct Transcript<'a> {
    pub client: &'a str,
    pub conversation: &'a str,
    /// Where its relative paths start.
    pub folder: &'a Path,
    pub branch: Option<&'a str>,
    /// Oldest first.
    pub events: &'a [PastEvent],
}

impl Work {
    /// Refuses an imported one, for whatever needs its snapshots.
    pub fn recorded(self) -> Result<Self> {
        if !self.session.is_imported {
            return Ok(self);
        }
        let (id, client) = (self.id(), &self.session.client);
        Err(Error::new(format!(
            "{id} was imported from a transcript of {client}, so it has no snapshots to compare, restore or undo"
        ))
        .next("`recall` with its id tells what it did. If Belay was recording then, give a time in its place."))
    }
}

impl SessionStore {
    /// Stores what a transcript holds beyond `so_far`, and answers whether there was any. What was read before is never
    /// read again, so text that was deleted since stays deleted.
    pub fn import(&self, repo: &Repo, transcript: &Transcript<'_>, so_far: Option<ImportedSoFar>) -> Result<bool> {
        let Transcript { client, conversation, events, branch, .. } = *transcript;
        let events = &events[events.partition_point(|event| so_far.is_some_and(|it| event.time <= it.until.0))..];
        let Some(first) = events.first() else { return Ok(false) };
        let mut turns = self.turns_from(repo, &Transcript { events, ..*transcript })?;
        // A conversation that was resumed under a new id begins with a copy of the old one's turns. A hook dates a
        // prompt a moment apart from the transcript.
        let known = self.db.starts_of_turns(repo.id, client, Moment(first.time))?;
        let is_known = |turn: &ImportedTurn| {
            known.iter().any(|(started, is_imported, prompt)| {
                let is_near = started.0.abs_diff(turn.started.0) <= HOOK_PATIENCE.as_millis() as u64;
                if *is_imported {
                    *started == turn.started
                } else {
                    is_near && (prompt.is_none() || *prompt == turn.prompt)
                }
            })
        };
        turns.retain(|turn| !is_known(turn));
        let goal = match turns.iter().find(|turn| turn.is_prompted) {
            Some(turn) => turn.prompt.as_deref().unwrap_or(PROMPT_NOT_STORED),
            None => PROMPT_UNSEEN,
        };
        let id = &format!("session-{}", random_hex::<5>());
        self.db.add_imported(&ImportedPart {
            repo: repo.id,
            client,
            conversation,
            so_far,
            id,
            goal,
            branch,
            turns: &turns,
        })
    }

    /// What lies outside the repository and its worktrees is left out, as are hidden and purged files.
    fn turns_from(&self, repo: &Repo, transcript: &Transcript<'_>) -> Result<Vec<ImportedTurn>> {
        let (config, hidden) = (self.settings.config(), self.settings.hidden());
        let purged = repo.store()?.purged(&config.history.include)?;
        let family = self.repos.family_of(repo);
        let inside = |path: &Path| {
            let path = real_path(&transcript.folder.join(path));
            let from_roots = family.iter().filter_map(|member| path.strip_prefix(&member.root).ok());
            let path = from_roots.min_by_key(|path| path.components().count())?;
            // Claude Code deletes its worktrees when it is done with them.
            Some(path.strip_prefix(".claude/worktrees").map_or(path.to_owned(), |rest| rest.iter().skip(1).collect()))
        };
        let is_open = |path: &RepoPath| {
            hidden.reason(path.as_bytes(), false).is_none() && !purged.iter().any(|gone| path.starts_with(gone))
        };
        let mut turns = Vec::new();
        for events in transcript.events.chunk_by(|_, next| !matches!(next.deed, Deed::Asked(_))) {
            let mut turn = ImportedTurn { started: Moment(events[0].time), ..ImportedTurn::default() };
            for PastEvent { time, deed } in events {
                turn.ended = Moment(*time);
                match deed {
                    Deed::Asked(words) => {
                        (turn.is_prompted, turn.prompt) = (true, config.memory.store_prompts.then(|| as_stored(words)));
                    }
                    Deed::Said(_) => {}
                    Deed::Edited(path) => {
                        let path = inside(path).and_then(|path| RepoPath::from_path(&path).ok()).filter(is_open);
                        turn.edits.extend(path.map(|path| (path, Moment(*time))));
                    }
                    Deed::Ran { command, folder, exit_code, failed, output } => {
                        let ran = belay_shell::Ran { line: command, exit_code: *exit_code, failed: *failed, output };
                        turn.commands.extend(
                            inside(folder).map(|folder| stored_command(repo, &hidden, &folder, &ran, Moment(*time))),
                        );
                    }
                }
            }
            // Words that more work followed did not close the turn: it was interrupted.
            if let Some(PastEvent { deed: Deed::Said(words), .. }) = events.last() {
                turn.closing_words = Some(as_stored(words));
            }
            turns.push(turn);
        }
        Ok(turns)
    }

    /// What its edit tools named. What its commands changed is not known.
    pub fn files_of_imported(&self, turn: &Turn) -> Result<ChangedFiles> {
        let edits = self.db.imported_edits(turn.session, turn.number)?;
        let (own, last_change) = (edits.iter().map(|it| it.0.to_string()).collect(), edits.iter().map(|it| it.1).max());
        Ok(ChangedFiles { own, last_change, ..ChangedFiles::default() })
    }
}
