#[cfg(unix)]
mod commands;
mod commits;
mod encodings;
mod endings;
mod files;
mod grants;
mod restarts;
mod restores;
mod sandbox;
mod tokens;

use std::{collections::BTreeMap, fs, path::PathBuf};

use belay_engine::{
    Client,
    api::*,
    tools::{self, Stop},
};
use belay_testkit::{Project, files_under, utf16};
use serde_json::{Value, json};

use crate::world::{REPO, World, assert_has};

/// A world with a client in `click` mode and one in `chat` mode.
struct Gate {
    world: World,
    clicker: Client,
    talker: Client,
}

impl std::ops::Deref for Gate {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Gate {
    fn with(files: &[(&str, &str)]) -> Self {
        Self::on(Project::with(files.iter().copied()))
    }

    fn on(project: Project) -> Self {
        let world = World::on(project);
        let gate =
            Self { clicker: world.add_client("clicker", Access::default()), talker: world.client.clone(), world };
        gate.configure("");
        gate
    }

    /// With these settings, a call whose token is not approved answers `pending` at once.
    fn configure(&self, settings: &str) {
        self.world.configure(&format!("{settings}\n[server]\napproval_wait_seconds = 0\n"));
    }

    fn without_spares(self) -> Self {
        let mut config = self.owner(GetSettings {}).config;
        config.history.spare_days = 0;
        self.owner(SaveSettings { config });
        self
    }

    fn restart(&mut self, meanwhile: impl FnOnce(&World)) {
        self.world.restart(meanwhile);
        self.owner(WaitUntilRead { repo: REPO.into() });
    }

    fn call(&self, client: &Client, tool: &str, arguments: Value) -> Value {
        let answer = self.call_as(client, tool, arguments);
        let Some(facts) = answer.structured else { return answer.text.into() };
        if let Some(status) = facts["status"].as_str() {
            assert_eq!(answer.is_error, !["pending", "running", "done", "already_done"].contains(&status));
            for name in ["summary", "next_step", "confirm_token", "output"] {
                assert!(answer.text.contains(facts[name].as_str().unwrap_or_default()), "the text lacks {name}");
            }
        }
        facts
    }

    /// The first call, which must give a token.
    #[track_caller]
    fn ask(&self, client: &Client, tool: &str, arguments: Value) -> Asked {
        let answer = self.call(client, tool, arguments);
        assert_eq!(answer["status"], "pending", "{answer}");
        let token = answer["confirm_token"].as_str().unwrap().into();
        Asked { client: client.clone(), tool: tool.into(), token, answer }
    }

    /// One call with the token.
    fn poll(&self, asked: &Asked) -> Value {
        self.call(&asked.client, &asked.tool, json!({ "confirm_token": asked.token }))
    }

    /// Calls with the token for as long as the answer is `running`.
    fn redeem(&self, asked: &Asked) -> Value {
        belay_testkit::wait_for_some("the result", || Some(self.poll(asked)).filter(|it| it["status"] != "running"))
    }

    /// Both calls of the client in `chat` mode, which must succeed.
    #[track_caller]
    fn act(&self, tool: &str, arguments: Value) -> Value {
        let answer = self.redeem(&self.ask(&self.talker, tool, arguments));
        assert_eq!(answer["status"], "done", "{answer}");
        answer
    }

    /// Why a first call is refused, which it must be with no token and no prompt.
    #[track_caller]
    fn refusal(&self, tool: &str, arguments: Value) -> String {
        let waiting = self.waiting();
        let answer = self.call(&self.clicker, tool, arguments);
        assert_eq!((&answer["status"], &answer["confirm_token"]), (&json!("refused"), &Value::Null), "{answer}");
        assert_eq!(self.waiting(), waiting);
        answer["summary"].as_str().unwrap().into()
    }

    fn approve(&self, asked: &Asked) {
        self.owner(Approve { confirm_token: asked.token.clone(), ..Approve::default() });
    }

    fn preview(&self, asked: &Asked) -> Preview {
        self.owner(GetPreview { confirm_token: asked.token.clone() })
    }

    /// The tokens that the person is being asked about.
    fn waiting(&self) -> Vec<String> {
        self.owner(GetPending {}).pending.into_iter().map(|request| request.confirm_token).collect()
    }

    /// The audit log's events, oldest first.
    fn audit(&self) -> Vec<String> {
        self.owner(GetAudit::default()).audit.into_iter().rev().map(|row| row.event).collect()
    }

    /// Every file's bytes, `.git` and temporary files included.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_under(self.project.root())
    }
}

struct Asked {
    client: Client,
    tool: String,
    token: String,
    answer: Value,
}

fn write(path: &str, content: &str) -> Value {
    json!({ "path": path, "content": content })
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({ "edits": [{ "path": path, "old_text": old, "new_text": new }] })
}

#[track_caller]
fn assert_says(text: impl ToString, part: &str) {
    assert_has(&text.to_string(), &[part]);
}
