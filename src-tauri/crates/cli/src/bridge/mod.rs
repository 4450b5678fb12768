//! `belay stdio`: carries each line of stdin to the running Belay over HTTP, and its answers to stdout.
//!
//! The server keeps no sessions, so each message travels alone and a restart between two costs nothing.

mod calls;
mod http;
mod stand_in;

use std::io::{self, BufRead, Read};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use belay_engine::Home;
use serde_json::{Value, json};

use crate::output;
use calls::Calls;

/// A script that pipes requests in gets their answers, and a call that waits for a click does not keep us alive.
const LINGER: Duration = Duration::from_secs(3);

/// Above the server's own limit, which gives the better error. This one only bounds memory.
const LONGEST_LINE: u64 = 64 * 1024 * 1024;

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;

struct Bridge {
    home: Home,
    token: String,
    /// What `initialize` agreed on. Later protocol revisions name theirs in each request.
    agreed_version: OnceLock<String>,
    calls: Calls,
}

pub fn run(home: Home) -> Result<()> {
    let token =
        std::env::var("BELAY_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
    let token =
        token.context("BELAY_TOKEN is not set\nMake a token with `belay client add NAME`, and put it there.")?;
    let bridge = Arc::new(Bridge { home, token, agreed_version: OnceLock::new(), calls: Calls::new() });
    let (in_flight, all_answered) = mpsc::channel::<()>();
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if stdin.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            send(&error(&Value::Null, INVALID_REQUEST, "the message is too large"));
            continue;
        }
        let text = encoding_rs::UTF_8.decode_with_bom_removal(line.trim_ascii()).0;
        match serde_json::from_str::<Value>(&text) {
            Ok(mut message) if message.is_object() => {
                let call = bridge.calls.relabel(&mut message);
                // A call that waits for a click must not hold up the next.
                let (bridge, in_flight) = (bridge.clone(), in_flight.clone());
                std::thread::Builder::new().spawn(move || {
                    bridge.carry(&message, call);
                    drop(in_flight);
                })?;
            }
            Ok(_) => send(&error(&Value::Null, INVALID_REQUEST, "a message is one JSON object")),
            Err(_) if text.is_empty() => {}
            Err(cause) => send(&error(&Value::Null, PARSE_ERROR, &format!("the line is not JSON: {cause}"))),
        }
    }
    drop(in_flight);
    all_answered.recv_timeout(LINGER).ok();
    Ok(())
}

impl Bridge {
    /// `call` is the id under which the client knows this message, if it is a tool call.
    fn carry(&self, message: &Value, call: Option<Value>) {
        let is_request = message.get("id").is_some() && message.get("method").is_some();
        let mut answer = match self.post(message, send) {
            _ if !is_request => return,
            Ok(answer) => answer,
            Err(failure) => stand_in::answer(message, &failure),
        };
        if message["method"] == "initialize"
            && let Some(version) = answer["result"]["protocolVersion"].as_str()
        {
            self.agreed_version.get_or_init(|| version.into());
        }
        if let Some(id) = call {
            if !self.calls.finish(&id) {
                return;
            }
            answer["id"] = id;
        }
        send(&answer);
    }
}

/// A client that has closed our stdout is about to close our stdin too.
fn send(message: &Value) {
    drop(output::bytes(format!("{message}\n").as_bytes()));
}

fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
