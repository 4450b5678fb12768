//! What Belay must know of an assistant.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::events::{Heard, Unreadable};
use crate::past::Transcripts;
use crate::settings::{Hooks, Rule};
use crate::{GuardLevel, Guarding, Machine, Ruling};

/// How an assistant reaches this Belay.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub url: &'a str,
    pub token: &'a str,
}

impl Link<'_> {
    pub(crate) fn headers(&self) -> Value {
        json!({ "Authorization": format!("Bearer {}", self.token) })
    }
}

/// One assistant. The methods with a body are for what only some assistants have.
pub trait Product: Sync {
    /// Its name on the command line, and as a client.
    fn name(&self) -> &'static str;

    fn title(&self) -> &'static str;

    /// How the name of a client that stands for it begins, in lower case: people call a client "Claude Code" too.
    fn nickname(&self) -> &'static str {
        self.name()
    }

    /// The folder that it makes when it first runs.
    fn folder(&self, machine: &Machine) -> PathBuf;

    /// The file in which it lists MCP servers: TOML if it is named so, and otherwise JSON.
    fn servers_file(&self, machine: &Machine) -> PathBuf;

    /// Files that [`Self::servers_file`] may have named when Belay was connected.
    fn former_servers_files(&self, _: &Machine) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The top-level key under which it lists servers.
    fn section(&self) -> &'static str {
        "mcpServers"
    }

    /// Belay's entry in that list: an object.
    fn entry(&self, machine: &Machine, link: Link<'_>) -> Value;

    /// The settings that let it call these tools of Belay's without asking. Nothing where it has no such setting.
    fn rules(&self, _: &Machine, _tools: &[&str]) -> Option<Vec<Rule>> {
        None
    }

    /// The settings that make it run `belay hook`.
    fn hooks(&self, _: &Machine, _: GuardLevel) -> Option<Hooks> {
        None
    }

    /// The files in which a change could switch Belay's hooks off.
    fn hook_files(&self, machine: &Machine) -> Vec<PathBuf> {
        match self.hooks(machine, GuardLevel::Off) {
            Some(Hooks::Listed(list)) => vec![list.file],
            Some(Hooks::Own { files, .. }) => files.into_iter().map(|file| file.path).collect(),
            None => Vec::new(),
        }
    }

    /// Nothing unless Belay can read its past conversations.
    fn transcripts(&self) -> Option<&'static dyn Transcripts> {
        None
    }

    /// Nothing unless its hooks can stop a tool.
    fn guarding(&self) -> Option<Guarding> {
        None
    }

    /// What the hook that was given this input prints, in place of [`Self::reply`].
    fn rule(&self, _: &Value, _: &Ruling) -> Value {
        Value::Null
    }

    /// What the person must still do, as far as its settings show, before it runs the hooks that are installed.
    /// `is_heard` says whether one of them has run since they were last changed.
    fn obstacle(&self, _: &Machine, _is_heard: bool) -> Option<String> {
        None
    }

    /// Whether it also runs the hooks in other assistants' settings, so that one event can come twice.
    fn borrows_hooks(&self) -> bool {
        false
    }

    /// Whether a hook runs before each command. Without one, Belay cannot tell a command's changes from the person's.
    fn announces_commands(&self) -> bool {
        true
    }

    /// For one that borrows hooks: whether this input, which came through the hook of `owner`, is its own.
    fn sent(&self, _owner: &dyn Product, _: &Value) -> bool {
        false
    }

    /// What a hook's input says.
    fn read(&self, _: &Machine, _: &Value) -> Result<Heard, Unreadable> {
        Err(Unreadable::NoHooks)
    }

    /// What the hook prints, with `context` for the model where that event can carry any.
    /// Never a permission decision: "allow" would skip the assistant's own question to the person.
    fn reply(&self, _: &Value, _context: Option<&str>) -> Option<Value> {
        None
    }
}
