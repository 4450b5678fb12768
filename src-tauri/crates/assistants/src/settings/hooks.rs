//! The settings that make an assistant run `belay hook`.

use std::path::PathBuf;

use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::Value;

use super::file::OwnFile;
use super::footprint::Place;
use super::json;
use super::rules::Setting;

/// `belay hook` gives up by itself sooner. This only replaces defaults of a minute and more.
pub const TIMEOUT_SECONDS: u64 = 10;

/// Ends a hook's line, in `sh` and in PowerShell, for an assistant that refuses whatever a hook fails on. It would
/// otherwise refuse everything once Belay was uninstalled.
pub const NEVER_FAIL: &str = "; exit 0";

pub enum Hooks {
    /// Listed by event under `"hooks"`, beside the person's.
    Listed(HookList),
    /// `command` is the text in each file that runs this Belay.
    Own { files: Vec<OwnFile>, command: String },
}

pub struct HookList {
    pub file: PathBuf,
    /// What runs this Belay, without [`NEVER_FAIL`].
    pub command: String,
    /// What the file's `"version"` must be, if it needs one.
    pub version: Option<u64>,
    /// Belay's members of each event's list.
    pub members: Vec<(&'static str, Value)>,
}

/// An event, the tools that it is wanted for (all where that is empty), and its time-out in the assistant's own unit.
pub type Wanted = (&'static str, &'static str, Option<u64>);

impl HookList {
    /// Each member is a group of handlers, of which Belay's has one.
    pub fn grouped(file: PathBuf, command: String, wanted: &[Wanted]) -> Self {
        Self::new(file, command, wanted, |handler| serde_json::json!({ "hooks": [handler] }))
    }

    /// Each member is a handler.
    pub fn flat(file: PathBuf, command: String, wanted: &[Wanted]) -> Self {
        Self::new(file, command, wanted, |handler| handler)
    }

    pub(super) fn version_setting(&self) -> Option<Setting> {
        Some(Setting::Key { place: Place::new(&self.file, &["version"]), value: serde_json::json!(self.version?) })
    }

    fn new(file: PathBuf, command: String, wanted: &[Wanted], wrap: fn(Value) -> Value) -> Self {
        let member = |&(event, matcher, timeout): &Wanted| {
            let mut handler = serde_json::json!({ "type": "command", "command": command });
            if let Some(timeout) = timeout {
                handler["timeout"] = serde_json::json!(timeout);
            }
            let mut member = wrap(handler);
            if !matcher.is_empty() {
                member["matcher"] = serde_json::json!(matcher);
            }
            (event, member)
        };
        let members = wanted.iter().map(member).collect();
        Self { members, file, command: command.trim_end_matches(NEVER_FAIL).into(), version: None }
    }
}

/// One of Belay's handlers in an assistant's settings, from wherever Belay was installed then.
pub struct Installed<'a> {
    pub event: &'a str,
    /// Its group's place in the event's list, and its own in the group.
    pub position: (usize, usize),
    /// Without [`NEVER_FAIL`].
    pub command: &'a str,
}

pub fn installed<'a>(settings: &'a Value, assistant: &str) -> Vec<Installed<'a>> {
    let mut found = Vec::new();
    for (event, members) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, member) in members.as_array().into_iter().flatten().enumerate() {
            let handlers = member["hooks"].as_array().map_or(std::slice::from_ref(member), Vec::as_slice);
            found.extend(handlers.iter().enumerate().filter_map(|(place, handler)| {
                Some(Installed { event, position: (group, place), command: our_command(handler, assistant)? })
            }));
        }
    }
    found
}

/// Makes Belay's members of the lists exactly `wanted`.
pub fn set(text: &str, assistant: &str, wanted: &[(&str, Value)]) -> Result<String, String> {
    json::edit(text, |root| {
        let events = json::object(root, "hooks")?;
        for (event, member) in wanted {
            let list = json::list(&events, event)?;
            // Codex forgets its trust in a hook that has moved, so one that is right stays where it is.
            if !list.elements().iter().any(|found| found.to_serde_value().as_ref() == Some(member)) {
                list.append(json::input(member));
            }
        }
        remove_others(&events, assistant, wanted);
        Ok(())
    })
}

fn remove_others(events: &CstObject, assistant: &str, wanted: &[(&str, Value)]) {
    for event in events.properties() {
        let name = event.decoded_name().unwrap_or_default();
        let mut unseen: Vec<_> = wanted.iter().filter(|(event, _)| *event == name).map(|(_, member)| member).collect();
        for member in event.array_value().iter().flat_map(|list| list.elements()) {
            match unseen.iter().position(|wanted| member.to_serde_value().as_ref() == Some(wanted)) {
                Some(at) => drop(unseen.remove(at)),
                None => take_out(member, assistant),
            }
        }
    }
}

/// Removes Belay's handlers from a group, and the group if it held no other.
fn take_out(group: CstNode, assistant: &str) {
    let is_ours = |node: &CstNode| node.to_serde_value().is_some_and(|value| our_command(&value, assistant).is_some());
    let handlers = match group.as_object().and_then(|group| group.array_value("hooks")) {
        Some(handlers) => handlers.elements(),
        None => vec![group.clone()],
    };
    if !handlers.is_empty() && handlers.iter().all(is_ours) {
        group.remove();
    } else {
        handlers.into_iter().filter(is_ours).for_each(CstNode::remove);
    }
}

fn our_command<'a>(handler: &'a Value, assistant: &str) -> Option<&'a str> {
    let command = handler["command"].as_str()?.trim_end_matches(NEVER_FAIL);
    let start = command.strip_suffix(assistant)?.strip_suffix(" hook ")?;
    let program = start.split(" --home ").next()?.trim_end_matches(['"', '\'']).trim_end_matches(".exe");
    (program.rsplit(['/', '\\']).next() == Some("belay")).then_some(command)
}
