use belay_engine::api::{Access, Mode, ToolSet};
use serde_json::{Value, json};

use crate::Served;

fn tool_names(served: &Served, token: &str) -> Vec<String> {
    let listed = served.rpc(token, "tools/list", json!({}));
    listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

#[test]
fn the_server_names_itself_and_its_words_fit_what_clients_show() {
    let served = Served::start();
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let greeting = &served.rpc(&served.token, "initialize", hello)["result"];
    assert_eq!(greeting["serverInfo"]["name"], "belay");
    let instructions = greeting["instructions"].as_str().unwrap();
    assert!(instructions.len() < 2048 && instructions.find("\n\n").unwrap() <= 512);
    let listed = served.rpc(&served.token, "tools/list", json!({}))["result"].to_string();
    assert!(listed.len() <= 14_000, "{}", listed.len());
    assert!(["$ref", "$schema", "\"null\"", "format"].iter().all(|trap| !listed.contains(trap)));
}

#[test]
fn a_client_is_offered_only_what_it_may_use() {
    let served = Served::start();
    let reader = served.token_for("reader", Access { mode: Mode::ReadOnly, ..Access::default() });
    let historian = served.token_for("historian", Access { tools: ToolSet::History, ..Access::default() });
    let (all, reading) = (tool_names(&served, &served.token), tool_names(&served, &reader));
    assert_eq!((all.len(), &all[..12]), (21, &reading[..]));
    assert_eq!(tool_names(&served, &historian)[12..], ["restore", "undo_session", "find_breaking_change"]);
    let write = json!({ "name": "write_file", "arguments": { "repo": "project", "path": "b", "content": "" } });
    for token in [reader, historian] {
        assert_eq!(served.rpc(&token, "tools/call", write.clone())["result"]["structuredContent"]["status"], "refused");
    }
}

#[test]
fn a_read_answers_in_text_alone_and_a_failure_is_a_result() {
    let served = Served::start();
    let call = |name: &str, arguments: Value| {
        served.rpc(&served.token, "tools/call", json!({ "name": name, "arguments": arguments }))
    };
    let read = &call("read_file", json!({ "repo": "project", "path": "a.txt" }))["result"];
    assert!(read["structuredContent"].is_null() && read["isError"] == false, "{read}");
    assert_eq!(call("read_file", json!({ "repo": "other", "path": "a.txt" }))["result"]["isError"], true);
    for owners in ["approve", "add_repo", "save_settings"] {
        assert_eq!(call(owners, json!({}))["error"]["code"], -32602);
        assert_eq!(served.rpc(&served.token, owners, json!({}))["error"]["code"], -32601);
        assert_eq!(served.send(&format!("POST /api/{owners}"), &[], "{}").0, 404);
    }
}
