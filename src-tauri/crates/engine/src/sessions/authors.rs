//! The one answer to who made a change.

use std::collections::HashMap;

use belay_history::{RepoPath, Snapshot};

use super::SessionStore;
use crate::Result;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    /// The project's own git, in a switch, a stash, a pull or a reset.
    Git,
    /// Belay applied it for this session, or the session's hooks reported the file.
    Session(String),
    /// Belay applied it for a client that had no session.
    Client,
    /// It was saved while this session was credited, perhaps by the person.
    During(String),
    Person,
}

/// Answers for one repository. It keeps what it has read, so it is for one question.
pub struct Authors<'a> {
    sessions: &'a SessionStore,
    reported: HashMap<String, Vec<RepoPath>>,
}

impl SessionStore {
    pub fn authors(&self) -> Authors<'_> {
        Authors { sessions: self, reported: HashMap::new() }
    }
}

impl Authors<'_> {
    pub fn of(&mut self, snapshot: &Snapshot, path: &RepoPath) -> Result<Author> {
        let is_certain = snapshot.certain.contains(path);
        Ok(match &snapshot.credit.session {
            _ if snapshot.kind.is_from_git() => Author::Git,
            // The watcher often stores an edit before the hook that reports it arrives.
            Some(id) if is_certain || self.has_reported(id, path)? => Author::Session(id.clone()),
            Some(id) => Author::During(id.clone()),
            None if is_certain => Author::Client,
            None => Author::Person,
        })
    }

    /// Whether a session's hooks have named this file as one that it edited.
    pub fn has_reported(&mut self, session: &str, path: &RepoPath) -> Result<bool> {
        if !self.reported.contains_key(session) {
            let db = &self.sessions.db;
            let paths = db.session_with_id(session)?.map(|session| db.reported_edits(session.number)).transpose()?;
            self.reported.insert(session.to_owned(), paths.unwrap_or_default());
        }
        Ok(self.reported[session].contains(path))
    }
}
