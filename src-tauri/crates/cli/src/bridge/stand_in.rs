//! Answers in Belay's place when it cannot. A client that fails to start a server shows the model nothing and
//! never tries again, so the handshake and the tool list succeed, and each call says what is wrong.

use serde_json::{Value, json};

use super::error;
use super::http::{Failure, VERSION_KEY};

const INTERNAL_ERROR: i64 = -32603;
const METHOD_NOT_FOUND: i64 = -32601;

const STATELESS_VERSION: &str = "2026-07-28";
/// The revisions that start with `initialize`, newest first.
const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub fn answer(request: &Value, failure: &Failure) -> Value {
    let cause = match failure {
        Failure::NotRunning => {
            "Belay is not running. Ask the person to open the Belay app, or to run `belay serve`, and then call again."
        }
        Failure::Unanswered => {
            "Belay stopped before it answered. Ask the person to open the Belay app, or to run `belay serve`. \
             Then repeat the call: a confirm_token never acts twice."
        }
        Failure::BadToken => {
            "Belay does not know the token in BELAY_TOKEN. Ask the person to run `belay doctor`, \
             or to make a new one with `belay client add NAME`."
        }
        Failure::Rejected(cause) => &format!("Belay rejected the request with {cause}"),
    };
    let (id, params) = (&request["id"], &request["params"]);
    let is_down = matches!(failure, Failure::NotRunning | Failure::Unanswered);
    let server = json!({ "name": "belay", "version": env!("CARGO_PKG_VERSION") });
    let mut result = match request["method"].as_str().unwrap_or_default() {
        "tools/call" => json!({ "content": [{ "type": "text", "text": cause }], "isError": true }),
        _ if !is_down => return error(id, INTERNAL_ERROR, cause),
        "initialize" => json!({
            "protocolVersion": HANDSHAKE_VERSIONS.into_iter().find(|known| params["protocolVersion"] == *known)
                .unwrap_or(HANDSHAKE_VERSIONS[0]),
            "capabilities": { "tools": {} },
            "serverInfo": server,
            "instructions": belay_server::INSTRUCTIONS,
        }),
        "server/discover" => json!({
            "supportedVersions": [STATELESS_VERSION],
            "capabilities": { "tools": {} },
            "_meta": { "io.modelcontextprotocol/serverInfo": server },
            "instructions": belay_server::INSTRUCTIONS,
        }),
        "tools/list" => json!({ "tools": belay_server::all_tools() }),
        "ping" => json!({}),
        _ => return error(id, METHOD_NOT_FOUND, cause),
    };
    if !params["_meta"][VERSION_KEY].is_null() {
        result["resultType"] = json!("complete");
        if request["method"] != "tools/call" {
            result["ttlMs"] = json!(0);
            result["cacheScope"] = json!("private");
        }
    }
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}
