//! One message's trip over streamable HTTP.

use std::io::{BufRead, BufReader};

use base64::prelude::{BASE64_STANDARD, Engine};
use belay_engine::api::GetStatus;
use belay_server::Owner;
use serde_json::Value;

use super::Bridge;

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

pub enum Failure {
    NotRunning,
    /// The request may have been acted on.
    Unanswered,
    BadToken,
    Rejected(String),
}

impl Bridge {
    /// Gives the answer, and hands what comes before it, such as progress, to `notify`.
    pub fn post(&self, message: &Value, notify: impl Fn(&Value)) -> Result<Value, Failure> {
        // Asked each time, so that the token never goes to whatever took the port of a Belay that stopped.
        let status = Owner::connect(&self.home).ok().and_then(|owner| owner.call(GetStatus {}).ok());
        let url = status.map(|status| status.url).filter(|url| !url.is_empty()).ok_or(Failure::NotRunning)?;
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let mut request = agent
            .post(url)
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Accept", "application/json, text/event-stream")
            .content_type("application/json");

        let params = &message["params"];
        let version = params["_meta"][VERSION_KEY].as_str().or(self.agreed_version.get().map(String::as_str));
        for (header, value) in [
            ("MCP-Protocol-Version", version.filter(|_| message["method"] != "initialize")),
            ("Mcp-Method", message["method"].as_str()),
            ("Mcp-Name", params["name"].as_str().or(params["uri"].as_str())),
        ] {
            if let Some(value) = value {
                request = request.header(header, header_value(value));
            }
        }

        let response = request.send(message.to_string()).map_err(|_| Failure::Unanswered)?;
        let status = response.status();
        let mut body = response.into_body();
        if status == 401 {
            return Err(Failure::BadToken);
        }
        if body.mime_type() == Some("text/event-stream") {
            // Belay writes each event's JSON on one line.
            for line in BufReader::new(body.into_reader()).lines().map_while(Result::ok) {
                match line.strip_prefix("data:").and_then(|data| serde_json::from_str::<Value>(data).ok()) {
                    Some(event) if event.get("method").is_none() => return Ok(event),
                    Some(event) => notify(&event),
                    None => {}
                }
            }
            return Err(Failure::Unanswered);
        }
        let text = std::io::read_to_string(body.as_reader()).map_err(|_| Failure::Unanswered)?;
        match serde_json::from_str::<Value>(&text) {
            Ok(mut answer) if answer.get("jsonrpc").is_some() => {
                // An error about the request as a whole may come without its id, and the client would wait for ever.
                answer["id"] = message["id"].clone();
                Ok(answer)
            }
            _ => Err(Failure::Rejected(format!("{status}: {}", text.trim()))),
        }
    }
}

/// MCP's form for a value that a header cannot hold as it is.
fn header_value(value: &str) -> String {
    if value.bytes().all(|byte| byte.is_ascii_graphic()) && !value.starts_with("=?") {
        value.into()
    } else {
        format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
    }
}
