//! `start_session`, `checkpoint` and `end_session`.

use belay_history::{Checkpoint, Checkpointed, Credit};
use serde_json::json;

use super::{SessionStore, as_stored, is_conversation_of};
use crate::{
    Error, Result,
    api::Outcome,
    db::{Client, Remark, Session},
    repos::Repo,
    schema::{Argument, Shape, ToolAnswer, ToolArguments, tool},
    text::{clip, one_line},
};

/// A subject that `git log --oneline` can show.
const LONGEST_TITLE: usize = 200;
/// A SHA-256 in hexadecimal digits.
const LONGEST_HASH: usize = 64;

/// A tool that touches only Belay's own record of one repository.
pub trait SessionTool: ToolArguments {
    fn call(self, sessions: &SessionStore, client: &Client, repo: &Repo) -> Result<ToolAnswer>;
}

tool! {
    /// Call before you change code, so that the work is remembered and can be undone as one. Needs no approval.
    #[tool("start_session", Session)]
    pub struct StartSession {
        /// The goal
        description: String,
    }
}

impl SessionTool for StartSession {
    fn call(self, sessions: &SessionStore, client: &Client, repo: &Repo) -> Result<ToolAnswer> {
        let (session, verb) = start_or_join(sessions, repo, client, &self.description)?;
        let mut text = format!(
            "{verb} session {} in {}. Call checkpoint after each step, and end_session when you finish.",
            session.id, repo.name
        );
        let mut facts = json!({ "sessionId": session.id });
        if let Some(note) = repo.present()?.note {
            text += &format!("\n{note}");
            facts["note"] = note.into();
        }
        Ok(ToolAnswer { text, structured: Some(facts), is_error: false })
    }
}

/// Where the assistant's hooks have opened a session already, this is the same work.
fn start_or_join(sessions: &SessionStore, repo: &Repo, client: &Client, goal: &str) -> Result<(Session, &'static str)> {
    let _one_at_a_time = repo.sessions_changing.lock();
    let mut open = sessions.db.open_sessions(repo.id)?;
    open.retain(|session| is_conversation_of(session, &client.name));
    // Where it is not known which conversation calls, the one that was last active is likeliest. Its goal is kept.
    let known = sessions.current(repo, &client.name)?.filter(|session| session.conversation.is_some());
    let Some(session) = known.clone().or(open.into_iter().next()) else {
        return Ok((sessions.start(repo, &client.name, goal, None)?, "Started"));
    };
    if known.is_some() && !goal.trim().is_empty() {
        sessions.db.set_session_goal(session.number, &as_stored(goal))?;
    }
    sessions.revised(&session)?;
    sessions.update_credit(repo, Some(&session))?;
    Ok((session, "Joined"))
}

tool! {
    /// Name the present state in Belay's history, after each step. Does not touch the project's own git.
    #[tool("checkpoint", Session)]
    pub struct MakeCheckpoint {
        /// What was done
        title: String,
        /// Why
        message: Option<String>,
        author: Option<String>,
    }
}

impl SessionTool for MakeCheckpoint {
    fn call(self, sessions: &SessionStore, client: &Client, repo: &Repo) -> Result<ToolAnswer> {
        let title = one_line(&as_stored(&self.title), LONGEST_TITLE);
        if title.is_empty() {
            return Err(Error::new("the title is empty").next("Say in a few words what was done."));
        }
        let session = sessions.current(repo, &client.name)?;
        let credit =
            session.as_ref().map_or(Credit { session: None, client: Some(client.name.clone()) }, Session::credit);
        let message = self.message.as_deref().map(as_stored).filter(|message| !message.is_empty());
        let remark = format!("{title}\n{}", message.as_deref().unwrap_or_default());
        let author = self.author.map(|author| one_line(&author, 100)).filter(|author| !author.is_empty());
        let Checkpointed { id, unchanged } =
            repo.recorder()?.checkpoint(Checkpoint { title: title.clone(), message, author, credit })?;
        let text = if unchanged {
            format!("Nothing has changed since the last checkpoint, {id}; no new one was made.")
        } else {
            if let Some(session) = session {
                sessions.remark(&session, Remark::Checkpoint, remark.trim_end())?;
            }
            format!("Checkpoint {id} in {}: {title}", repo.name)
        };
        let structured = json!({ "commitHash": id, "unchanged": unchanged, "message": text });
        Ok(ToolAnswer { text, structured: Some(structured), is_error: false })
    }
}

tool! {
    /// End a session, and say how it went. Later conversations recall your notes.
    #[tool("end_session", Session, on_no_repo)]
    pub struct EndSession {
        session_id as "sessionId": String,
        /// The last checkpoint
        commit_hash as "commitHash": Option<String>,
        outcome: Option<Outcome>,
        /// What was learned: the cause, the fix, what did not work
        notes: Option<String>,
    }
}

impl Argument for Outcome {
    const SHAPE: Shape = Shape::OneOf(&[Self::Worked.as_str(), Self::Failed.as_str(), Self::Abandoned.as_str()]);
}

impl EndSession {
    /// Ending twice is no error: the answer to the first call may have been lost, or the session may have expired.
    pub fn call(self, sessions: &SessionStore, client: &Client) -> Result<ToolAnswer> {
        let Session { id, repo, .. } = sessions.work_named(&self.session_id)?.session;
        let repo = sessions.repos.by_id(repo).filter(|repo| repo.is_open_to(client));
        let repo = repo.ok_or_else(|| super::unknown(&self.session_id))?;
        sessions.expire_in(&repo)?;
        let session = sessions.named(&id)?;
        if session.client != client.name && !is_conversation_of(&session, &client.name) {
            return Err(Error::new(format!("{} belongs to the client {}", session.id, session.client))
                .next("End only the sessions that you started."));
        }
        let notes = self.notes.as_deref().map(as_stored);
        let commit_hash = self.commit_hash.as_deref().map(|hash| clip(hash, LONGEST_HASH));
        sessions.db.set_session_claims(session.number, self.outcome, notes.as_deref(), commit_hash.as_deref())?;
        sessions.revised(&session)?;
        sessions.end(&repo, &session)?;
        let text = match session.ended {
            Some(_) => format!("Session {} had already ended. What you said of it is kept.", session.id),
            None => format!("Ended session {}.", session.id),
        };
        let structured = json!({ "success": true, "sessionId": session.id, "message": text });
        Ok(ToolAnswer { text, structured: Some(structured), is_error: false })
    }
}
