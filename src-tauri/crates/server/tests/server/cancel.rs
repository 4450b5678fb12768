//! A cancelled call, message by message. The official SDKs cancel in the project's `tests/`.

use std::{io::Write, net::TcpStream, thread};

use belay_engine::api::*;
use belay_testkit::wait_for;
use serde_json::{Value, json};

use crate::Served;

impl Served {
    /// Calls `write_file` under `id`, and gives the structured answer.
    fn write(&self, id: u32, mut arguments: Value) -> Value {
        arguments["repo"] = "project".into();
        let params = json!({ "name": "write_file", "arguments": arguments });
        self.rpc_as(id, &self.token, "tools/call", params)["result"]["structuredContent"].clone()
    }

    fn ask(&self, id: u32) -> Value {
        json!({ "confirm_token": self.write(id, json!({ "path": "a.txt", "content": "new" }))["confirm_token"] })
    }

    fn cancel(&self, token: &str, id: u32) {
        let message = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
        let bearer = format!("Bearer {token}");
        assert_eq!(self.send("POST /mcp", &[("Authorization", &bearer)], &message.to_string()).0, 202);
    }

    fn pending(&self) -> usize {
        self.engine.call(Caller::Window, GetPending {}).unwrap().pending.len()
    }

    fn approve(&self, asked: &Value) -> belay_engine::Result<Done> {
        let confirm_token = asked["confirm_token"].as_str().unwrap().into();
        self.engine.call(Caller::Window, Approve { confirm_token, leave_out: None, grant_minutes: None })
    }
}

#[test]
fn a_cancelled_call_is_withdrawn_whichever_message_arrives_first() {
    let served = Served::start();
    let asked = served.ask(1);
    let answer = thread::scope(|scope| {
        let call = scope.spawn(|| served.write(2, asked.clone()));
        served.cancel(&served.token, 2);
        call.join().unwrap()
    });
    assert_eq!(answer["status"], "denied");
    assert!(answer["summary"].as_str().unwrap().contains("cancelled"), "{answer}");
    assert!(served.approve(&asked).is_err());

    let asked = served.ask(3);
    served.cancel(&served.token, 4);
    assert_eq!(served.write(4, asked)["status"], "denied");
    assert_eq!(served.project.read("a.txt"), "a\n");
}

#[test]
fn a_first_call_that_is_cancelled_leaves_no_prompt() {
    let served = Served::start();
    served.cancel(&served.token, 1);
    served.ask(1);
    assert_eq!(served.pending(), 0);
}

#[test]
fn a_cancellation_after_the_answer_withdraws_nothing_and_a_click_alone_writes_nothing() {
    let served = Served::start();
    let asked = served.ask(1);
    served.cancel(&served.token, 1);
    served.approve(&asked).unwrap();
    assert_eq!(served.project.read("a.txt"), "a\n");
    assert_eq!(served.write(2, asked)["status"], "done");
}

#[test]
fn only_the_caller_can_cancel_and_only_by_the_calls_id() {
    let served = Served::start();
    let (asked, other) = (served.ask(1), served.token_for("other", Access::default()));
    for (token, id) in [(&other, 1), (&other, 2), (&served.token, 3)] {
        served.cancel(token, id);
    }
    served.approve(&asked).unwrap();
    assert_eq!(served.write(2, asked.clone())["status"], "done");
    served.cancel(&served.token, 2);
    assert_eq!(served.write(4, asked)["status"], "already_done");
}

#[test]
fn work_that_has_begun_outlasts_a_cancellation() {
    let served = Served::start();
    let (reached, at_step) = std::sync::mpsc::channel();
    let (go_on, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    served.engine.on_write_step(move || {
        reached.send(()).ok();
        held.lock().unwrap().recv().ok();
        Ok(())
    });
    let asked = served.ask(1);
    served.approve(&asked).unwrap();
    thread::scope(|scope| {
        let call = scope.spawn(|| served.write(2, asked.clone()));
        at_step.recv().unwrap();
        served.cancel(&served.token, 2);
        assert_eq!(call.join().unwrap()["status"], "running");
    });
    drop(go_on);
    assert_eq!(served.write(3, asked)["status"], "done");
    assert_eq!(served.project.read("a.txt"), "new");
}

#[test]
fn a_closed_connection_is_no_cancellation_in_the_2025_revisions() {
    let served = Served::start();
    let asked = served.ask(1);
    let arguments = json!({ "repo": "project", "confirm_token": asked["confirm_token"] });
    let params = json!({ "name": "write_file", "arguments": arguments, "_meta": { "progressToken": 1 } });
    let body = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params }).to_string();
    let head = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25\r\nContent-Length: {}",
        served.token,
        body.len()
    );
    let mut stream = TcpStream::connect(&served.address).unwrap();
    write!(stream, "{head}\r\n\r\n{body}").unwrap();
    let mut seen = [0; 4096];
    wait_for("the call to wait", || {
        stream.peek(&mut seen).is_ok_and(|count| String::from_utf8_lossy(&seen[..count]).contains("progress"))
    });
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    // The server closes its side once it has let go of the call.
    std::io::read_to_string(stream).unwrap();
    served.approve(&asked).unwrap();
    let status = served.write(3, asked)["status"].clone();
    assert!(status == "done" || status == "already_done", "{status}");
}
