//! `belay hook`: passes on what an assistant reports, and never stands in its way.

mod event;
mod outcome;

use std::io::{self, Read};
use std::sync::mpsc;
use std::time::Duration;

use belay_engine::Home;
use belay_engine::api::{HookEvent, HookMoment};
use belay_server::Owner;
use serde_json::{Value, json};

use crate::output;

/// The person waits for as long as a hook runs. An engine that is this busy still gets the event, but is not waited for.
const PATIENCE: Duration = Duration::from_secs(3);

/// Codex gives the last hook of a conversation one second.
const PATIENCE_AT_END: Duration = Duration::from_millis(700);

/// An edit's event holds the whole file. One past this size is dropped, not held in memory.
const LARGEST_INPUT: u64 = 64 * 1024 * 1024;

const NOT_RUNNING: &str = "Belay is not running, so this folder is not recorded and has no history to offer. \
                           The person can open the Belay app or run `belay serve`.";

pub fn run(home: Home, assistant: &str) {
    let assistant = assistant.to_owned();
    let Some(event) = within(PATIENCE, move || event::parse(&assistant, &read_input()?)).flatten() else { return };
    let patience = if event.moment == HookMoment::End { PATIENCE_AT_END } else { PATIENCE };
    let sent = event.clone();
    let briefing = within(patience, move || match Owner::connect(&home) {
        Ok(owner) => owner.call(sent).ok()?.briefing,
        Err(_) => Some(NOT_RUNNING.into()),
    });
    if let Some(reply) = reply(&event, briefing.flatten()) {
        drop(output::bytes(format!("{reply}\n").as_bytes()));
    }
}

fn read_input() -> Option<Value> {
    let mut bytes = Vec::new();
    io::stdin().take(LARGEST_INPUT).read_to_end(&mut bytes).ok()?;
    // On Windows, PowerShell puts a byte-order mark first.
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    serde_json::from_str(&text).ok()
}

/// Never a permission decision: "allow" would skip the assistant's own question to the person.
fn reply(event: &HookEvent, briefing: Option<String>) -> Option<Value> {
    Some(match (&event.moment, event.assistant.as_str()) {
        (HookMoment::Start, "cursor") => json!({ "additional_context": briefing? }),
        (HookMoment::Start, _) => {
            json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": briefing? } })
        }
        (HookMoment::Prompt { .. }, "cursor") => json!({ "continue": true }),
        _ => return None,
    })
}

/// Nothing if the work takes longer, or panics. Its thread ends with the process.
fn within<T: Send + 'static>(patience: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, result) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work()))).ok()?;
    result.recv_timeout(patience).ok()
}
