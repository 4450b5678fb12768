//! The server over real sockets, with hand-written requests. The official SDKs are tried in the project's `tests/`.

mod cancel;
mod http;
mod mcp;
mod owner;
mod released;

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::Arc,
};

use belay_engine::{Engine, Home, Options, api::*, connect::Machine};
use belay_server::Server;
use belay_testkit::Project;
use serde_json::{Value, json};

struct Served {
    engine: Engine,
    server: Option<Server>,
    /// Such as `127.0.0.1:4000`.
    address: String,
    token: String,
    project: Project,
}

impl Served {
    fn start() -> Self {
        Self::with_home("belay")
    }

    fn with_home(name: &str) -> Self {
        let project = Project::with([("a.txt", "a\n")]);
        let engine = Engine::open(Options {
            home: Home::at(project.beside(name)),
            machine: Machine::under(&project.home()),
            front: Front::Headless,
            environment: std::env::vars_os().filter(|(name, _)| name == "PATH").chain(project.git_env()).collect(),
            clock: Arc::new(jiff::Timestamp::now),
            zone: jiff::tz::TimeZone::UTC,
            logs: false,
        })
        .unwrap();
        let server = Server::start(engine.clone(), Some(0)).unwrap();
        let repo = engine.call(Caller::Window, AddRepo { path: project.root().into(), name: None }).unwrap().name;
        engine.call(Caller::Window, WaitUntilRead { repo }).unwrap();
        let address = server.url().split('/').nth(2).unwrap().into();
        let mut served = Self { engine, server: Some(server), address, token: String::new(), project };
        served.token = served.token_for("tester", Access::default());
        served
    }

    fn token_for(&self, name: &str, access: Access) -> String {
        self.engine.call(Caller::Window, AddClient { name: name.into(), access }).unwrap().token
    }

    /// Sends a request as it is written; `headers` take the place of the usual ones, and an empty one is left out.
    fn send(&self, request_line: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let (bearer, length) = (format!("Bearer {}", self.token), body.len().to_string());
        let usual = [
            ("Host", self.address.as_str()),
            ("Authorization", &bearer),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Length", &length),
        ];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let sent = usual.chain(headers).filter(|(_, value)| !value.is_empty());
        let head: String = sent.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        // The server may answer, and close, before it has read a request that is too large.
        let _ = stream.write_all(format!("{request_line} HTTP/1.0\r\n{head}\r\n{body}").as_bytes());
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        let answer = String::from_utf8(answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    /// The JSON-RPC answer to one request.
    fn rpc(&self, token: &str, method: &str, params: Value) -> Value {
        self.rpc_as(1, token, method, params)
    }

    fn rpc_as(&self, id: u32, token: &str, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string();
        let (_, body) = self.send("POST /mcp", &[("Authorization", &format!("Bearer {token}"))], &request);
        let last = body.lines().rfind(|line| line.contains('{')).unwrap();
        serde_json::from_str(last.trim_start_matches("data: ")).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some(server) = self.server.take() {
            server.stop();
        }
        self.engine.stop();
    }
}
