//! `start_session`, `checkpoint` and `end_session`.

use belay_history::{Checkpoint, Checkpointed, Credit};
use serde::Deserialize;
use serde_json::json;

use super::{Remark, Session, as_stored, current, same_assistant};
use crate::{
    Client, Engine, Error, Result,
    api::Outcome,
    database::Queries,
    repos::Repo,
    text::one_line,
    tools::{ToolAnswer, ToolCall},
};

/// A subject that `git log --oneline` can show.
const LONGEST_TITLE: usize = 200;

#[derive(Deserialize)]
struct StartArguments {
    description: String,
}

pub fn start_session(call: &ToolCall<'_>) -> Result<ToolAnswer> {
    let ToolCall { engine, client, repo, .. } = call;
    let StartArguments { description } = call.arguments()?;
    let (session, verb) = start_or_join(engine, repo, client, &description)?;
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

/// Where the assistant's hooks have opened a session already, this is the same work.
fn start_or_join(engine: &Engine, repo: &Repo, client: &Client, goal: &str) -> Result<(Session, &'static str)> {
    let hooked = |session: &Session| session.conversation.is_some() && same_assistant(&session.client, &client.name);
    let Some(session) = super::open_in(engine, repo)?.into_iter().find(hooked) else {
        return Ok((super::start(engine, repo, &client.name, goal, None)?, "Started"));
    };
    if !goal.trim().is_empty() {
        engine
            .db
            .durably(|db| db.run("UPDATE sessions SET goal = ? WHERE number = ?", (as_stored(goal), session.number)))?;
    }
    session.revised(engine)?;
    super::resume(repo, &session)?;
    Ok((session, "Joined"))
}

#[derive(Deserialize)]
struct CheckpointArguments {
    title: String,
    message: Option<String>,
    author: Option<String>,
}

pub fn checkpoint(call: &ToolCall<'_>) -> Result<ToolAnswer> {
    let ToolCall { engine, client, repo, .. } = call;
    let CheckpointArguments { title, message, author } = call.arguments()?;
    let title = one_line(&as_stored(&title), LONGEST_TITLE);
    if title.is_empty() {
        return Err(Error::new("the title is empty").next("Say in a few words what was done."));
    }
    let session = current(engine, repo, &client.name)?;
    let credit = session.as_ref().map_or(Credit { session: None, client: Some(client.name.clone()) }, Session::credit);
    let message = message.as_deref().map(as_stored).filter(|message| !message.is_empty());
    let remark = format!("{title}\n{}", message.as_deref().unwrap_or_default());
    let author = author.map(|author| one_line(&author, 100)).filter(|author| !author.is_empty());
    let Checkpointed { id, unchanged } =
        repo.recorder()?.checkpoint(Checkpoint { title: title.clone(), message, author, credit })?;
    let text = if unchanged {
        format!("Nothing has changed since the last checkpoint, {id}; no new one was made.")
    } else {
        if let Some(session) = session {
            session.remark(engine, Remark::Checkpoint, remark.trim_end())?;
        }
        format!("Checkpoint {id} in {}: {title}", repo.name)
    };
    let structured = json!({ "commitHash": id, "unchanged": unchanged, "message": text });
    Ok(ToolAnswer { text, structured: Some(structured), is_error: false })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndArguments {
    session_id: String,
    commit_hash: Option<String>,
    outcome: Option<Outcome>,
    notes: Option<String>,
}

/// Ending twice is no error: the answer to the first call may have been lost, or the session may have expired.
pub fn end_session(engine: &Engine, client: &Client, arguments: EndArguments) -> Result<ToolAnswer> {
    let session = super::named(engine, &arguments.session_id)?;
    let repo = engine.repo_by_id(session.repo).filter(|repo| client.may_use(repo));
    let repo = repo.ok_or_else(|| super::session::unknown(&session.id))?;
    if session.client != client.name
        && !(session.conversation.is_some() && same_assistant(&session.client, &client.name))
    {
        return Err(Error::new(format!("{} belongs to the client {}", session.id, session.client))
            .next("End only the sessions that you started."));
    }
    super::conclude(engine, &session, arguments.outcome, arguments.notes.as_deref(), arguments.commit_hash.as_deref())?;
    super::end(engine, &repo, &session)?;
    let text = match session.ended {
        Some(_) => format!("Session {} had already ended. What you said of it is kept.", session.id),
        None => format!("Ended session {}.", session.id),
    };
    let structured = json!({ "success": true, "sessionId": session.id, "message": text });
    Ok(ToolAnswer { text, structured: Some(structured), is_error: false })
}
