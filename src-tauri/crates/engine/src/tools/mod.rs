//! The tools that assistants call, whatever carries the call.

mod catalogue;
mod list_repos;
mod schema;

use std::sync::Arc;

pub use belay_gate::Stop;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use catalogue::{INSTRUCTIONS, TOOLS};
pub use schema::{Class, Tool};

use crate::{Client, Engine, Error, Result, actions, clients, memory, reads, repos::Repo, sessions, settings, stats};

pub type Arguments = Map<String, Value>;

/// Some clients show a model only `structured` and others only `text`, so the two hold the same facts.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolAnswer {
    pub text: String,
    pub structured: Option<Value>,
    pub is_error: bool,
}

impl From<Error> for ToolAnswer {
    fn from(error: Error) -> Self {
        Self { text: format!("Error: {error}"), structured: None, is_error: true }
    }
}

/// A call on one repository, whose arguments fit the tool's schema.
pub(crate) struct ToolCall<'a> {
    pub engine: &'a Engine,
    pub client: &'a Client,
    pub repo: Arc<Repo>,
    pub arguments: Arguments,
    /// Set once the caller no longer waits for the answer.
    pub gone: &'a Stop,
}

impl ToolCall<'_> {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(T::deserialize(&self.arguments)?)
    }
}

/// What a read tool answers.
pub(crate) struct Reading {
    pub text: String,
    /// The size of the whole files that the answer covers, for the statistics.
    pub whole_file_bytes: u64,
}

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

impl Engine {
    /// A failure is an answer too. This blocks while a write waits for the person, up to `approval_wait_seconds`.
    pub fn call_tool(&self, client: &Client, tool: &'static Tool, mut arguments: Arguments, gone: &Stop) -> ToolAnswer {
        settings::refresh(self);
        // Reads go on while the database cannot be written, as on a full disk.
        if let Err(error) = clients::note_call(self, client).and_then(|()| sessions::expire(self)) {
            tracing::warn!(%error, "could not note a call");
        }
        let checked = check_offered(tool, client).and_then(|()| tool.check(&mut arguments));
        let given = arguments.get("repo").and_then(Value::as_str).unwrap_or_default().to_owned();
        let on_repo = |arguments| -> Result<ToolCall<'_>> {
            let repo = self.repo_for(client, &given)?;
            let _ = sessions::note_activity(self, &repo, &client.name);
            Ok(ToolCall { engine: self, client, repo, arguments, gone })
        };
        if tool.needs_approval() {
            return match checked.and_then(|()| on_repo(arguments)) {
                Ok(call) => actions::call(tool.name, call),
                Err(error) => actions::refuse(self, client, tool.name, &given, error),
            };
        }
        let answer = checked.and_then(|()| match tool.name {
            "list_repos" => list_repos::list_repos(self, client, &arguments),
            "end_session" => sessions::tools::end_session(self, client, serde_json::from_value(arguments.into())?),
            name => answer_on_repo(name, &on_repo(arguments)?),
        });
        answer.unwrap_or_else(ToolAnswer::from)
    }

    /// Ends a request of this client's whose call was cancelled. Work that has begun goes on.
    pub fn withdraw(&self, client: &Client, token: &str) {
        actions::withdraw(self, &client.name, token);
    }
}

fn check_offered(tool: &Tool, client: &Client) -> Result<()> {
    if tool.is_offered_to(client) {
        return Ok(());
    }
    let why = if client.mode == crate::api::Mode::ReadOnly { "is read-only" } else { "has only the history tools" };
    Err(Error::new(format!("the client {} {why}, so it cannot use {}", client.name, tool.name))
        .next("The person can change that in Belay's window, under Assistants."))
}

fn answer_on_repo(tool: &str, call: &ToolCall<'_>) -> Result<ToolAnswer> {
    let reading = match tool {
        "start_session" => return sessions::tools::start_session(call),
        "checkpoint" => return sessions::tools::checkpoint(call),
        "recall" => memory::recall(call),
        "search_history" => memory::search_history(call),
        "what_changed" => reads::what_changed(call),
        "git_command" => reads::git_command(call),
        "list_files" => reads::list_files(call),
        "read_file" => reads::read_file(call),
        "search_files" => reads::search_files(call),
        _ => Err(Error::new(format!("there is no tool {tool}"))),
    }?;
    if let Err(error) = stats::count(call, tool, &reading) {
        tracing::warn!(%error, "could not count an answer");
    }
    Ok(ToolAnswer { text: reading.text, structured: None, is_error: false })
}
